//! Paths as any system writes them, and the folders in which agents keep their sessions.

use std::env;
use std::path::{Path, PathBuf};

use crate::session::SharedSort;

/// The parts of a path, last first, whichever system wrote it.
pub fn path_parts(path: &str) -> impl Iterator<Item = &str> {
    path.rsplit(['/', '\\'])
}

/// The last `count` folders of a file's path.
pub fn last_folders(path: &str, count: usize) -> &str {
    let length = |parts: usize| path_parts(path).take(parts).map(|part| part.len() + 1).sum::<usize>().min(path.len());
    &path[path.len() - length(count + 1)..path.len() - length(1)]
}

/// How many folders up from a file the outermost one is whose name `fits`.
pub fn height_of(path: &str, fits: impl Fn(&str) -> bool) -> Option<usize> {
    path_parts(path).enumerate().skip(1).filter(|(_, folder)| fits(folder)).last().map(|(height, _)| height)
}

/// A file's name up to its first dot.
pub fn file_stem(path: &str) -> &str {
    path_parts(path).next().and_then(|name| name.split('.').next()).unwrap_or_default()
}

/// The folders that a comma-separated environment variable lists, if it is set.
pub fn folders_in(variable: &str) -> Option<Vec<PathBuf>> {
    let list = env::var(variable).ok().filter(|list| !list.trim().is_empty())?;
    Some(list.split(',').map(str::trim).filter(|folder| !folder.is_empty()).map(PathBuf::from).collect())
}

pub fn in_home(folder: &str) -> Vec<PathBuf> {
    env::home_dir().map(|home| home.join(folder)).into_iter().collect()
}

/// The home that Xcode gives to one of its agents, if it exists.
pub fn in_xcode(home: &str) -> Option<PathBuf> {
    Some(env::home_dir()?.join("Library/Developer/Xcode/CodingAssistant").join(home)).filter(|home| home.exists())
}

/// Whether a file is named as JSON Lines, compressed or not.
pub fn is_named_jsonl(path: &str) -> bool {
    [".jsonl", ".jsonl.gz", ".jsonl.zst"].iter().any(|ending| path.ends_with(ending))
}

/// What a folder holds, sorted. One that cannot be listed holds nothing.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut entries: Vec<PathBuf> =
        folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    entries.shared_sort();
    entries
}

//! What all formats together say of paths.

use std::hash::Hash;
use std::path::{Path, PathBuf};

use super::FORMATS;

pub fn format_names() -> impl Iterator<Item = &'static str> {
    FORMATS.iter().map(|format| format.name())
}

/// Where the agents keep their sessions, whether or not those places exist. Each comes with its format's name.
pub fn default_folders() -> Vec<(&'static str, PathBuf)> {
    FORMATS
        .iter()
        .flat_map(|format| format.default_folders().into_iter().map(|folder| (format.name(), folder)))
        .collect()
}

/// The files and folders that belong to the same session as a file that the user named.
pub fn companions(path: &Path) -> Vec<PathBuf> {
    FORMATS.iter().flat_map(|format| format.companions(path)).collect()
}

/// If the file is a tool's saved output: its session's id, and the name by which a result refers to it.
pub fn saved_output(path: &str) -> Option<(&str, &str)> {
    FORMATS.iter().find_map(|format| format.saved_output(path))
}

/// What a file is taken for because of where it lies, before anything is read of it.
pub fn role_of(path: &str) -> impl Hash {
    let is_ruled_out = FORMATS.iter().any(|format| format.rules_out(path));
    (saved_output(path), is_ruled_out, FORMATS.iter().any(|format| format.expects_transcript(path)))
}

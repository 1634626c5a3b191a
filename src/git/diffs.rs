//! The lines that commits added and removed. They are counted from each file's two blobs, just as an edit's are from
//! its two texts, so git's choice of a diff never decides whether they match.

use std::io::{self, BufRead};

use anyhow::Result;
use foldhash::{HashMap, HashSet};

use super::model::FileChange;
use super::objects::{Blobs, Lines, read_field};
use super::program::{Answers, Git};
use super::renames;
use crate::session::{Name, changed_hashes};

/// Files that a program writes, and that would drown the rest of a commit.
const GENERATED_ENDINGS: [&str; 17] = [
    ".lock",
    ".lockb",
    ".lockfile",
    ".lock.hcl",
    ".lock.json",
    "-lock.json",
    "-lock.yaml",
    "npm-shrinkwrap.json",
    "Package.resolved",
    "go.sum",
    "go.work.sum",
    ".min.js",
    ".min.mjs",
    ".min.css",
    ".js.map",
    ".mjs.map",
    ".css.map",
];

/// A file that a commit changed.
pub struct Entry {
    pub path: Name,
    pub old_path: Option<Name>,
    /// The ids of its blobs. A side is `None` if there is no regular file.
    before: Option<Name>,
    after: Option<Name>,
}

impl Entry {
    pub fn is_new(&self) -> bool {
        self.before.is_none()
    }

    pub fn is_deleted(&self) -> bool {
        self.after.is_none()
    }

    /// The two blobs, if there are lines to compare.
    fn compared(&self) -> Option<[Option<&str>; 2]> {
        let is_generated = GENERATED_ENDINGS.iter().any(|ending| self.path.ends_with(ending));
        (self.before != self.after && !is_generated).then_some([self.before.as_deref(), self.after.as_deref()])
    }
}

/// The files that each commit changed, or `None` where the clone lacks a tree. Their paths are added to `paths`.
pub fn entries(git: &Git, commits: &[&str], paths: &mut HashSet<Name>) -> Result<Vec<Option<Vec<Entry>>>> {
    const DIFF: &str = "diff-tree --stdin --always --root -r --raw --no-renames --no-abbrev -z";
    // The newest go first, since they are the ones whose trees a partial clone has.
    let mut batch = git.batch(DIFF, commits.iter().rev().copied());
    let answers = commits.iter().map(|_| Ok(batch.answer(|answers| read_entries(answers, paths))?.map(join_moves)));
    let mut entries = answers.collect::<Result<Vec<_>>>()?;
    entries.reverse();
    Ok(entries)
}

/// Reads a commit's id, and then `:MODE MODE ID ID STATUS` and a path for each file.
fn read_entries(answers: &mut Answers, paths: &mut HashSet<Name>) -> io::Result<Vec<Entry>> {
    read_field(answers, 0)?;
    let mut entries = Vec::new();
    while answers.fill_buf()?.starts_with(b":") {
        let (head, path) = (read_field(answers, 0)?, read_field(answers, 0)?);
        let [old_mode, new_mode, old_id, new_id, _] = head[1..].split(' ').collect::<Vec<_>>()[..] else {
            return Err(io::ErrorKind::InvalidData.into());
        };
        let path = paths.get(path.as_str()).cloned().unwrap_or_else(|| path.into());
        paths.insert(path.clone());
        // Other modes are those of links and submodules.
        let blob = |mode: &str, id: &str| mode.starts_with("100").then(|| Name::from(id));
        entries.push(Entry { path, old_path: None, before: blob(old_mode, old_id), after: blob(new_mode, new_id) });
    }
    Ok(entries)
}

/// Joins each new file with a deleted one that has the same blob, which then need not be read.
fn join_moves(mut entries: Vec<Entry>) -> Vec<Entry> {
    let mut deleted: HashMap<Name, Vec<Name>> = HashMap::default();
    for entry in entries.iter().rev() {
        if let (Some(blob), None) = (&entry.before, &entry.after) {
            deleted.entry(blob.clone()).or_default().push(entry.path.clone());
        }
    }
    let mut moved = HashSet::default();
    for entry in entries.iter_mut().filter(|entry| entry.before.is_none()) {
        if let Some(old_path) = entry.after.as_ref().and_then(|blob| deleted.get_mut(blob)?.pop()) {
            moved.insert(old_path.clone());
            (entry.old_path, entry.before) = (Some(old_path), entry.after.clone());
        }
    }
    entries.retain(|entry| !moved.contains(&entry.path));
    entries
}

/// The blobs that [`changes`] will take for these files.
pub fn blob_ids(entries: &[Entry]) -> impl Iterator<Item = &str> {
    entries.iter().filter_map(Entry::compared).flatten().flatten()
}

/// A commit's changes, unless none of its files could be read, and the number of files that could not.
pub fn changes<'e>(entries: &'e [Entry], blobs: &mut Blobs<'e>) -> Result<(Option<Vec<FileChange>>, u32)> {
    let mut files = Vec::with_capacity(entries.len());
    let (mut new, mut deleted) = (Vec::new(), Vec::new());
    let (mut read, mut unread) = (0, 0);
    for entry in entries {
        let (mut added, mut removed) = (Vec::new(), Vec::new());
        if let Some([old_id, new_id]) = entry.compared() {
            let mut lines = |id: Option<&'e str>| id.map_or(Ok(Some(Lines::default())), |id| blobs.take(id));
            if let (Some(before), Some(after)) = (lines(old_id)?, lines(new_id)?) {
                (added, removed) = changed_hashes(before.to_vec(), after.iter().copied());
                new.extend(old_id.is_none().then_some(files.len()));
                deleted.extend(new_id.is_none().then_some(files.len()));
                read += 1;
            } else {
                unread += 1;
            }
        }
        files.push(FileChange { path: entry.path.clone(), old_path: entry.old_path.clone(), added, removed });
    }
    renames::join(&mut files, &new, &deleted);
    Ok(((read > 0 || unread == 0).then_some(files), unread))
}

//! The list, kept in an output folder, of the files that were written under a mask.
//!
//! A file does not show which mask it has passed, so the list has a hash of its content together with that mask.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use xxhash_rust::xxh3::Xxh3Default;

use super::output::Sink;
use super::sharing;
use crate::input::TEMPORARY_PREFIX;

const HEADING: &str = "# abyss wrote the files with these hashes under a mask. A masked run removes its other pages.\n";

pub struct MaskedFiles {
    path: PathBuf,
    /// What tells this run's mask from another, apart from `--no-text`.
    rules: String,
    earlier: BTreeSet<String>,
    current: BTreeSet<String>,
}

impl MaskedFiles {
    pub fn of(folder: &Path) -> MaskedFiles {
        // With this prefix the list is never taken for input.
        let path = folder.join(format!("{TEMPORARY_PREFIX}masked"));
        let earlier = fs::read_to_string(&path).unwrap_or_default().lines().map(str::to_owned).collect();
        // The list may be published with the folder. The folder's birth time is not, so it salts the user's patterns.
        let salt = fs::metadata(folder).and_then(|folder| folder.created()).ok();
        let patterns = Some(sharing::patterns()).filter(|patterns| !patterns.is_empty());
        let rules = format!("{} {:?}", env!("CARGO_PKG_VERSION"), patterns.map(|patterns| (salt, patterns)));
        MaskedFiles { path, rules, earlier, current: BTreeSet::new() }
    }

    /// Adds a file that this run has written.
    pub fn add(&mut self, parts: &[&str]) {
        self.current.insert(self.entry(sharing::mask().withholds_text, parts));
    }

    /// Whether a file of an earlier run shows no more than this run allows. If so, it stays on the list.
    pub fn keep(&mut self, path: &Path) -> bool {
        let Ok(text) = fs::read_to_string(path) else { return false };
        let entries = [sharing::mask().withholds_text, true].map(|withheld| self.entry(withheld, &[&text]));
        let Some(entry) = entries.into_iter().find(|entry| self.earlier.contains(entry)) else { return false };
        self.current.insert(entry);
        true
    }

    pub fn save(&self) -> Result<()> {
        let mut sink = Sink::open(Some(&self.path))?;
        sink.text(HEADING)?;
        self.current.iter().try_for_each(|entry| sink.text(&format!("{entry}\n")))?;
        sink.finish(false)
    }

    fn entry(&self, withholds_text: bool, parts: &[&str]) -> String {
        let mut hasher = Xxh3Default::new();
        hasher.update(format!("{withholds_text} {}", self.rules).as_bytes());
        parts.iter().for_each(|part| hasher.update(part.as_bytes()));
        format!("{:032x}", hasher.digest128())
    }
}

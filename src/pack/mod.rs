//! Copies live files into an archive of ordinary gzip files, and never loses what it once held.

mod export;
mod homes;
mod selection;
mod versions;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
pub use homes::is_credentials;
use rayon::prelude::*;
use selection::Selection;
pub use versions::Outcome;
use versions::{create_private_folders, split_name, store};

use crate::archive::Progress;
use crate::files::draft::Audience;
use crate::formats::companions;
use crate::input::{self, InputFile};
use crate::session::{Problem, ProblemKind, SharedSort};

/// A file or folder to pack, and the folder inside the archive that its content goes to.
pub struct Source {
    pub path: PathBuf,
    pub under: PathBuf,
}

#[derive(Default)]
pub struct Packed {
    pub outcomes: BTreeMap<Outcome, u64>,
    pub problems: Vec<Problem>,
    /// What was left out on purpose.
    pub notes: Vec<String>,
}

impl Packed {
    pub fn files(&self) -> u64 {
        self.outcomes.values().sum::<u64>() + self.problems.len() as u64
    }
}

pub fn pack(sources: &[Source], into: &Path, progress: &dyn Progress) -> Result<Packed> {
    let mut packed = Packed::default();
    let mut selection = Selection::default();
    let mut found = Vec::new();
    for source in sources {
        let (files, problems) = input::find(std::slice::from_ref(&source.path), companions)?;
        ensure!(source.path.is_dir() || source.path.is_file(), "{} is no file or folder", source.path.display());
        selection.learn_credentials(&source.path, &files);
        packed.problems.extend(problems.into_iter().filter(|problem| selection.misses(problem, &source.path)));
        found.push((source, files));
    }
    let _lock = open_exclusively(into).with_context(|| format!("cannot write to {}", into.display()))?;
    let archive = fs::canonicalize(into)?;
    // Files that could get the same name, such as `a` and `a.gz`, are packed one after the other.
    let mut namesakes: BTreeMap<PathBuf, Vec<(InputFile, PathBuf)>> = BTreeMap::new();
    for (source, files) in found {
        let root = if source.path.is_dir() { &source.path } else { source.path.parent().unwrap_or(Path::new("")) };
        let real_root = fs::canonicalize(root.join("."))?;
        ensure!(real_root != archive || !source.path.is_dir(), "{} is both a source and the archive", into.display());
        for file in files {
            let relative = file.path.strip_prefix(root)?;
            let target = into.join(&source.under).join(relative);
            let real = real_root.join(relative);
            let is_in_archive = archive.starts_with(&real_root) && real.starts_with(&archive) && archive != real_root;
            if !is_in_archive && selection.takes(&file, &source.path) {
                namesakes.entry(target.with_file_name(split_name(&target).0)).or_default().push((file, target));
            }
        }
    }
    packed.notes = selection.notes();
    progress.start("packing", namesakes.values().flatten().map(|(file, _)| file.size).sum());
    let results = namesakes.into_values().par_bridge().flat_map_iter(|files| {
        files.into_iter().flat_map(|(file, target)| {
            let results = pack_file(&file.path, &target, into);
            progress.advance(file.size);
            results.into_iter().map(move |result| (file.path.clone(), result))
        })
    });
    for (path, result) in results.collect::<Vec<_>>() {
        match result {
            Ok(outcome) => *packed.outcomes.entry(outcome).or_default() += 1,
            Err(_) if !path.exists() => {}
            Err(error) => {
                let message = format!("not packed: {error}");
                packed.problems.push(Problem::in_file(
                    &path.to_string_lossy().into(),
                    ProblemKind::Unreadable,
                    message,
                ));
            }
        }
    }
    packed.problems.shared_sort();
    Ok(packed)
}

fn pack_file(path: &Path, target: &Path, archive: &Path) -> Vec<io::Result<Outcome>> {
    if export::is_exported(path) {
        return export::export(path, target, archive);
    }
    vec![File::open(path).and_then(|file| store(BufReader::new(file), target, archive))]
}

/// Waits for any other run on this archive, then clears away what a killed one left. The lock goes with the process.
fn open_exclusively(archive: &Path) -> io::Result<File> {
    create_private_folders(archive)?;
    let lock = if cfg!(unix) { File::open(archive)? } else { File::create(archive.join(".abyss-lock"))? };
    lock.lock()?;
    for entry in fs::read_dir(archive)? {
        let entry = entry?;
        if entry.file_name().to_string_lossy().starts_with(&Audience::Archive.prefix()) {
            fs::remove_file(entry.path())?;
        }
    }
    Ok(lock)
}

//! Copies live files into an archive of ordinary gzip files, and never loses a byte that it once held.

mod homes;
mod selection;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;
use rayon::prelude::*;

use super::open::companions;
use super::options::Progress;
use crate::archive::draft::{Audience, Draft};
use crate::input::{self, InputFile};
use crate::session::{Problem, ProblemKind};
use selection::Selection;

pub use homes::is_credentials;

/// A file or folder to pack, and the folder inside the archive that its content goes to.
pub struct Source {
    pub path: PathBuf,
    pub under: PathBuf,
}

/// What became of a file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Added,
    /// It had been appended to, so the longer copy replaced the shorter.
    Grown,
    /// It was kept beside its earlier versions.
    Rewritten,
    Unchanged,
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
        files.into_iter().map(|(file, target)| {
            let result = pack_file(&file.path, &target, into);
            progress.advance(file.size);
            (file, result)
        })
    });
    for (file, result) in results.collect::<Vec<_>>() {
        match result {
            Ok(outcome) => *packed.outcomes.entry(outcome).or_default() += 1,
            Err(_) if !file.path.exists() => {}
            Err(error) => {
                let message = format!("not packed: {error}");
                packed.problems.push(Problem::in_file(&file.name(), ProblemKind::Unreadable, message));
            }
        }
    }
    packed.problems.sort();
    Ok(packed)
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

fn create_private_folders(path: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// A file's name up to its first dot, which readers go by, and the rest.
fn split_name(path: &Path) -> (OsString, OsString) {
    let mut stem = PathBuf::from(path.file_name().unwrap_or_default());
    let mut extensions = OsString::new();
    while let Some(extension) = stem.extension() {
        extensions = [".".as_ref(), extension, &extensions].into_iter().collect();
        stem.set_extension("");
    }
    (stem.into(), extensions)
}

/// `a.jsonl.gz`, `a.v2.jsonl.gz`, `a.v3.jsonl.gz`, and so on.
fn versions(target: &Path, suffix: &'static str) -> impl Iterator<Item = PathBuf> {
    let (stem, extensions) = split_name(target);
    (1..).map(move |version| {
        let mark = if version == 1 { String::new() } else { format!(".v{version}") };
        target.with_file_name(
            [stem.as_os_str(), mark.as_ref(), &extensions, suffix.as_ref()].into_iter().collect::<OsString>(),
        )
    })
}

fn pack_file(path: &Path, target: &Path, archive: &Path) -> io::Result<Outcome> {
    let mut source = BufReader::new(File::open(path)?);
    let is_compressed = input::is_compressed(source.fill_buf()?);
    let content = |mut copy: File| -> io::Result<Box<dyn Read>> {
        copy.rewind()?;
        Ok(if is_compressed { Box::new(copy) } else { Box::new(MultiGzDecoder::new(copy)) })
    };
    let mut names = versions(target, if is_compressed { "" } else { ".gz" }).peekable();
    let held: Vec<PathBuf> = std::iter::from_fn(|| names.next_if(|name| name.exists())).collect();
    for copy in held.iter().rev() {
        if compare(content(File::open(copy)?)?, &mut source)? == Outcome::Unchanged {
            return Ok(Outcome::Unchanged);
        }
        source.rewind()?;
    }
    let fresh = Draft::new(archive, Audience::Archive)?;
    if is_compressed {
        io::copy(&mut source, &mut fresh.file())?;
    } else {
        let mut encoder = GzEncoder::new(fresh.file(), Compression::default());
        io::copy(&mut source, &mut encoder)?;
        encoder.finish()?;
    }
    fresh.file().sync_all()?;
    // The source can change at any moment, so only the finished copy can show that it holds all of an earlier one.
    for copy in held.iter().rev() {
        let fresh_content = BufReader::new(content(fresh.file().try_clone()?)?);
        if compare(content(File::open(copy)?)?, fresh_content)? != Outcome::Rewritten {
            fresh.publish(copy)?;
            return Ok(Outcome::Grown);
        }
    }
    create_private_folders(target.parent().unwrap_or(archive))?;
    let name = names.next().expect("there is no last version");
    // The lock keeps other runs away, but where case is ignored two sources can come to one name.
    fresh.publish_new(&name)?;
    Ok(if held.is_empty() { Outcome::Added } else { Outcome::Rewritten })
}

/// How `new` came from `old`. An old copy that is damaged counts as another version, and so is left alone.
fn compare(mut old: impl Read, mut new: impl BufRead) -> io::Result<Outcome> {
    let mut ours = vec![0; 32 << 10];
    let mut theirs = Vec::new();
    loop {
        let Ok(length) = old.read(&mut ours) else { return Ok(Outcome::Rewritten) };
        if length == 0 {
            return Ok(if new.fill_buf()?.is_empty() { Outcome::Unchanged } else { Outcome::Grown });
        }
        theirs.clear();
        (&mut new).take(length as u64).read_to_end(&mut theirs)?;
        if ours[..length] != theirs {
            return Ok(Outcome::Rewritten);
        }
    }
}

//! Stores one file in an archive, in place of an earlier version only if it holds all that the earlier one did.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;

use crate::archive::scan::dispatch::{Dispatcher, Scanned};
use crate::files::draft::{Audience, Draft};
use crate::formats::{FORMATS, ScannedEvent};
use crate::input::{self, InputFile, Record};
use crate::session::{Detail, Intake};

/// What became of a file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Added,
    /// The file holds all that it held before, and replaced the earlier copy.
    Grown,
    /// The file was kept beside its earlier versions.
    Rewritten,
    Unchanged,
}

pub fn create_private_folders(path: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// A file's name up to its first dot, which readers go by, and the rest.
pub fn split_name(path: &Path) -> (OsString, OsString) {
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

/// Puts the bytes of `source` into the archive, as `target` or as a further version of it.
pub fn store(mut source: impl BufRead + Seek, target: &Path, archive: &Path) -> io::Result<Outcome> {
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
    fresh.sync()?;
    // The source can change at any moment, so only the finished copy can show that it holds all of an earlier one.
    for copy in held.iter().rev() {
        let fresh_content = BufReader::new(content(fresh.file().try_clone()?)?);
        if compare(content(File::open(copy)?)?, fresh_content)? != Outcome::Rewritten {
            fresh.publish(copy)?;
            return Ok(Outcome::Grown);
        }
    }
    for copy in held.iter().rev() {
        if supersedes(fresh.file(), copy, target)? {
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

/// Whether a session that is rewritten as it grows has lost nothing since the `earlier` copy.
fn supersedes(mut fresh: &File, earlier: &Path, name: &Path) -> io::Result<bool> {
    let mut bytes = Vec::new();
    fresh.rewind()?;
    fresh.read_to_end(&mut bytes)?;
    let Some(new) = sound_events(bytes, name) else { return Ok(false) };
    let old = sound_events(fs::read(earlier)?, name).filter(|old| old.format == new.format);
    Ok(old.is_some_and(|old| FORMATS[new.format].supersedes(&*new.events, &*old.events)))
}

/// The events of a file that is one text in one format, all of which is understood.
fn sound_events(bytes: Vec<u8>, name: &Path) -> Option<Scanned> {
    let file = InputFile::of_bytes(name.to_owned(), bytes);
    let path = file.name();
    let mut outcomes = Vec::new();
    input::read(&file, &mut |text| {
        let mut observer = |_, _, _: &Record<'_>, _: &mut dyn ScannedEvent| {};
        let mut dispatcher = Dispatcher::new(&path, Intake::new(Detail::Text), &mut observer);
        text.records(&mut dispatcher);
        outcomes.push(dispatcher.finish());
    });
    let [outcome] = outcomes.try_into().ok()?;
    let [scanned] = outcome.scanned.try_into().ok()?;
    (outcome.problems.is_empty() && scanned.tally.unknown_types.is_empty()).then_some(scanned)
}

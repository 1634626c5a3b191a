//! A folder that gets a file for each session.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::{Mutex, MutexGuard};

use anyhow::{Context as _, Result};

use super::invocation::Invocation;
use super::masked_files::MaskedFiles;
use super::output::Sink;
use super::sharing;
use super::status::warn;
use crate::render::views::authorship;
use crate::render::views::caveats::Caveats;
use crate::render::views::context::Context;
use crate::render::views::envelope::Envelope;
use crate::render::write::format::Format;
use crate::session::text::counted;
use crate::session::{Session, lock};

/// How much of each end of a file tells which command wrote it.
const TELLING_BYTES: u64 = 4096;

pub struct OutDir<'a> {
    pub path: &'a Path,
    /// The command that writes into the folder now.
    command: &'static str,
    invocation: &'a Invocation,
    /// The names that this run has written, if it has a mask.
    masked: Option<Mutex<(BTreeSet<OsString>, MaskedFiles)>>,
}

impl<'a> OutDir<'a> {
    pub fn create(path: &'a Path, command: &'static str, invocation: &'a Invocation) -> Result<Self> {
        fs::create_dir_all(path).with_context(|| format!("cannot create {}", path.display()))?;
        let masked = sharing::mask().is_on().then(|| Mutex::new((BTreeSet::new(), MaskedFiles::of(path))));
        Ok(OutDir { path, command, invocation, masked })
    }

    /// Another command that wrote a file of one of these names, if there is one.
    pub fn other_author(&self, mut names: impl Iterator<Item = String>) -> Option<String> {
        names.find_map(|name| self.author_of(&name).filter(|author| author != self.command))
    }

    pub fn author_of(&self, name: &str) -> Option<String> {
        let path = self.path.join(name);
        let (head, tail) = path.is_file().then(|| ends_of(&path))?.ok()?;
        authorship::command_of(&head, &tail, self.invocation.format).map(str::to_owned)
    }

    pub fn write(&self, name: &str, parts: &[&str]) -> Result<()> {
        let mut sink = Sink::open(Some(&self.path.join(name)))?;
        parts.iter().try_for_each(|part| sink.text(part))?;
        if let Some((written, list)) = self.masked().as_deref_mut() {
            written.insert(name.into());
            list.add(parts);
        }
        sink.finish(false)
    }

    /// Removes a file that an earlier run of this command wrote, if there is one.
    pub fn remove_own(&self, name: &str) -> Result<()> {
        if self.author_of(name).as_deref() == Some(self.command) {
            let path = self.path.join(name);
            fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
            self.invocation.note(&format!("removed {}, which an earlier run wrote", path.display()));
        }
        Ok(())
    }

    fn masked(&self) -> Option<MutexGuard<'_, (BTreeSet<OsString>, MaskedFiles)>> {
        self.masked.as_ref().map(lock)
    }

    /// A masked folder is meant to be shared, so abyss's earlier files go unless they are known to show no more.
    pub fn remove_less_masked(&self) -> Result<()> {
        let Some(mut masked) = self.masked() else { return Ok(()) };
        let (written, list) = &mut *masked;
        let mut removed = 0_usize;
        for entry in fs::read_dir(self.path).with_context(|| format!("cannot list {}", self.path.display()))? {
            let entry = entry?;
            let (name, path) = (entry.file_name(), entry.path());
            if written.contains(&name) || !path.is_file() {
                continue;
            }
            let is_own = ends_of(&path)
                .is_ok_and(|(head, tail)| authorship::is_page_or_session(&name.to_string_lossy(), &head, &tail));
            if is_own && !list.keep(&path) {
                fs::remove_file(&path)
                    .with_context(|| format!("cannot remove {}, which may show what is masked", path.display()))?;
                removed += 1;
            }
        }
        if removed > 0 {
            self.invocation.progress.clear();
            warn(&format!(
                "Removed {} of earlier runs from {}, which may have shown what this run masks.",
                counted(removed, "file"),
                self.path.display()
            ));
        }
        list.save()
    }

    /// Writes one session's file. The notes in it, and the problems that a page lists, are those of this session alone.
    pub fn write_session<'s>(
        &self,
        name: &str,
        session: Session<'s>,
        envelope: &Envelope,
        draw: impl FnOnce(Session<'s>) -> String,
    ) -> Result<()> {
        let mut context = self.invocation.context();
        let own_problems = context.diagnostics.about(&session.paths);
        if self.invocation.format == Format::Html {
            context.diagnostics = &own_problems;
        }
        let closing = envelope.closing(&Context { caveats: &Caveats::of_sessions(&[session.index]), ..context });
        let signature = authorship::signature(self.command, self.invocation.format);
        self.write(name, &[&envelope.opening(Some(session.index)), &draw(session), &closing, &signature])
    }
}

fn ends_of(path: &Path) -> io::Result<(String, String)> {
    let mut file = File::open(path)?;
    let tail_start = file.metadata()?.len().saturating_sub(TELLING_BYTES);
    let mut read_from = |start| -> io::Result<String> {
        let mut bytes = Vec::new();
        file.seek(SeekFrom::Start(start))?;
        (&file).take(TELLING_BYTES).read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    };
    Ok((read_from(0)?, read_from(tail_start)?))
}

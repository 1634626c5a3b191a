//! The first pass as a whole: finds the files, scans them, and resolves their events into sessions.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result};

use super::options::{Options, Want};
use super::origin::{Kept, Origin};
use super::problems::Problems;
use super::saved::SavedOutputs;
use super::sieve::{Sieve, WordSet};
use super::{resolve, scan};
use crate::formats::{FORMATS, Run};
use crate::input::{self, InputFile};
use crate::session::Mask;
use crate::session::{Detail, Diagnostics, SessionIndex};

/// Input up to this size on disk is read once, and its events kept for loading.
const SMALL_BYTES: u64 = 4 << 20;
/// So is input of up to this many files and bytes, which is likely one session and has to be held whole anyway.
const ONE_SESSION: (usize, u64) = (100, 32 << 20);

/// With this variable set, small input takes two passes too. It lets tests cover the way that archives are read.
const READ_TWICE: &str = "ABYSS_READ_TWICE";

pub struct Archive {
    /// Sorted by agent and id.
    pub sessions: Vec<SessionIndex>,
    pub diagnostics: Diagnostics,
    pub(super) files: Vec<InputFile>,
    /// Where each session's events are. A run's fragment is a position in `origins`.
    pub(super) places: Vec<Vec<Run>>,
    pub(super) origins: Vec<Origin>,
    pub(super) saved: SavedOutputs,
    /// For what is loaded. Indexes are masked by whoever has filtered and priced them.
    pub(super) mask: &'static Mask,
    /// The events of each origin, if the first pass kept them.
    pub(super) kept: Mutex<Kept>,
}

pub fn format_names() -> impl Iterator<Item = &'static str> {
    FORMATS.iter().map(|format| format.name())
}

/// Where the agents keep their sessions, whether or not those places exist.
pub fn default_folders() -> Vec<(&'static str, PathBuf)> {
    FORMATS
        .iter()
        .flat_map(|format| format.default_folders().into_iter().map(|folder| (format.name(), folder)))
        .collect()
}

pub(super) fn companions(path: &Path) -> Vec<PathBuf> {
    FORMATS.iter().flat_map(|format| format.companions(path)).collect()
}

impl Archive {
    pub fn open(paths: &[PathBuf], options: &Options<'_>) -> Result<Archive> {
        let (mut files, unreadable) = input::find(paths, companions)?;
        if options.want.is_some() {
            for file in &mut files {
                file.hold().with_context(|| file.name().to_string())?;
            }
        }
        let bytes: u64 = files.iter().map(|file| file.size).sum();
        let is_small = bytes <= SMALL_BYTES || (files.len() <= ONE_SESSION.0 && bytes <= ONE_SESSION.1);
        let reads_once = is_small && std::env::var_os(READ_TWICE).is_none();
        let kept_detail = if reads_once { options.want.and_then(Want::detail) } else { None };
        let mut diagnostics = Diagnostics::default();
        let mut problems = Problems::default();
        problems.extend(unreadable);
        let detail = kept_detail.unwrap_or(Detail::Index);
        let mut saved = SavedOutputs::default();
        let (origins, events) = scan::scan(&files, detail, options, &mut diagnostics, &mut problems, &mut saved);
        if !is_small {
            // The allocator would keep the room of the files' buffers for a while, and put the indexes beside it.
            rayon::broadcast(|_| mimalloc::collect(true));
        }
        let (sessions, places, kept) =
            resolve::resolve(&origins, events, kept_detail.is_some(), &mut diagnostics, &mut problems);
        problems.write_to(&mut diagnostics);
        Ok(Archive { sessions, diagnostics, files, places, origins, saved, mask: options.mask, kept: Mutex::new(kept) })
    }

    /// Whether the files of a session may hold all the words of the sieve that the archive was opened with.
    pub fn may_hold(&self, session: usize, sieve: &Sieve) -> bool {
        let words = self.places[session].iter().map(|run| self.origins[run.fragment as usize].words);
        self.saved.has_any(&self.sessions[session].id) || sieve.has_all(words.fold(WordSet::default(), WordSet::union))
    }
}

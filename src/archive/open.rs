//! The first pass as a whole: finds the files, scans them, and resolves their events into sessions.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result};
use foldhash::HashMap;

use super::assembly::{Assembled, Assembly, release_memory};
use super::catalog::{self, Catalog};
use super::components;
use super::links;
use super::options::{Keep, Options, Want};
use super::origin::{Kept, Origin};
use super::saved::SavedOutputs;
use super::sieve::{Sieve, WordSet};
use super::survey::Survey;
use crate::formats::{FORMATS, Run};
use crate::input::{self, InputFile};
use crate::session::{Diagnostics, Mask, SessionIndex};

/// Input up to this size on disk is read once, and its events kept for loading.
const SMALL_BYTES: u64 = 4 << 20;
/// So is input of up to this many files and bytes, which is likely one session and has to be held whole anyway.
const ONE_SESSION: (usize, u64) = (100, 32 << 20);

/// With fewer, giving memory back takes more time than it is worth.
const MANY_FILES: usize = 1000;
/// With this variable set, small input takes two passes too. It lets tests cover the way that archives are read.
const READ_TWICE: &str = "ABYSS_READ_TWICE";

pub struct Archive {
    /// Sorted by agent and id.
    pub sessions: Vec<SessionIndex>,
    pub diagnostics: Diagnostics,
    /// What went wrong with the catalog, which is no part of any result.
    pub catalog_notes: Vec<String>,
    /// Those that hold a session in focus.
    pub(super) files: Vec<InputFile>,
    /// Where each session's events are. A run's fragment is a position in `origins`.
    pub(super) places: Vec<Vec<Run>>,
    pub(super) origins: Vec<Origin>,
    pub(super) saved: SavedOutputs,
    /// For what is loaded. Indexes are masked by whoever has filtered and priced them.
    pub(super) mask: &'static Mask,
    /// The events of each origin, if the first pass kept them.
    pub(super) kept: Mutex<Kept>,
    gists: HashMap<(u32, u32), Box<[u8]>>,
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
        options.catalog.map(catalog::refuse_other_file).transpose()?;
        let (mut files, unreadable) = input::find(paths, companions)?;
        let left_links = links::leave_out(&mut files);
        if let Some(catalog) = options.catalog {
            catalog::leave_out(catalog, &mut files);
        }
        if options.want.is_some() {
            for file in &mut files {
                file.hold().with_context(|| file.name().to_string())?;
            }
        }
        // Nothing tells whether a pipe holds what it held before.
        let catalog = options.catalog.filter(|_| !files.iter().any(|file| file.is_pipe));
        let options = &Options { catalog, ..*options };
        let survey = Survey { files: &files, keep: what_to_keep(&files, options), options };
        let mut catalog = catalog.map(|path| Catalog { path, roots: paths, notes: Vec::new() });
        let assembled = match catalog.as_mut().and_then(|catalog| catalog.assemble(&survey)) {
            Some(assembled) => assembled,
            None => {
                let groups = survey.of_all();
                if files.len() > MANY_FILES {
                    release_memory();
                }
                let mut assembly = Assembly::new(groups.iter(), &options.focus);
                assembly.add_fresh(groups)?;
                assembly.finish()
            }
        };
        let Assembled { sessions, places, files: needed, origins, saved, kept, gists, mut diagnostics, mut problems } =
            assembled;
        problems.extend(unreadable);
        problems.extend(left_links);
        problems.write_to(&mut diagnostics);
        let catalog_notes = catalog.map(|catalog| catalog.notes).unwrap_or_default();
        let is_large = files.len() > MANY_FILES;
        let files = components::gather(files, vec![needed]).pop().unwrap_or_default();
        if is_large {
            release_memory();
        }
        Ok(Archive {
            sessions,
            diagnostics,
            catalog_notes,
            files,
            places,
            origins,
            saved,
            mask: options.mask,
            kept: Mutex::new(kept),
            gists: gists.into_iter().collect(),
        })
    }

    /// `None` if the session has to be loaded for it.
    pub fn gist(&self, session: usize) -> Option<&[u8]> {
        let first = self.places[session].first()?;
        Some(self.gists.get(&(first.fragment, first.first))?)
    }

    /// Whether one file holds so many sessions that they cannot be loaded in the order in which they are wanted.
    pub fn has_bundle(&self) -> bool {
        self.origins.iter().any(|origin| origin.member_path.is_some()) || self.sessions.len() > 2 * self.origins.len()
    }

    /// Whether the files of a session may hold all the words of the sieve that the archive was opened with.
    pub fn may_hold(&self, session: usize, sieve: &Sieve) -> bool {
        let mut words = self.places[session].iter().map(|run| self.origins[run.fragment as usize].words);
        let words = words.try_fold(WordSet::default(), |all, words| Some(all.union(words?)));
        self.saved.has_any(&self.sessions[session]) || words.is_none_or(|words| sieve.has_all(words))
    }
}

fn what_to_keep(files: &[InputFile], options: &Options<'_>) -> Keep {
    if options.catalog.is_some() || std::env::var_os(READ_TWICE).is_some() {
        return Keep::Indexes;
    }
    let bytes: u64 = files.iter().map(|file| file.size).sum();
    let is_small = bytes <= SMALL_BYTES || (files.len() <= ONE_SESSION.0 && bytes <= ONE_SESSION.1);
    // Scanning text pays only if nearly every session will be wanted. A mask is complete only after the first pass.
    let wants_all = (options.focus.window)(None).from.is_none() && options.focus.sessions.is_empty();
    match options.want {
        Some(Want::Gist(make_gist)) if wants_all && !options.mask.is_on() => Keep::Gists(make_gist),
        Some(want) if is_small => want.detail().map_or(Keep::Indexes, Keep::Events),
        _ => Keep::Indexes,
    }
}

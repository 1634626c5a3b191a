//! Unpacks groups into the lists of an archive. The order in which they come changes nothing.

use std::mem::{replace, take};

use anyhow::Result;
use foldhash::HashMap;
use rayon::prelude::*;

use super::gists::Gists;
use super::group::{Body, Group, Head, Stored, Unstored};
use super::options::Focus;
use super::origin::{Kept, Origin, TextPlace};
use super::problems::Problems;
use super::saved::SavedOutputs;
use super::stored_session::{Commons, SessionHead};
use crate::formats::{FORMATS, Run};
use crate::session::{Diagnostics, Name, SessionIndex, Text, Window};

/// This many are decoded at once, on all threads.
const GROUPS_AT_ONCE: usize = 256;
const ROUNDS_BETWEEN_RELEASES: usize = 8;

/// What is there to be loaded. Files are numbered by their place in `files`.
#[derive(Default)]
pub struct Assembled {
    /// Sorted by agent and id.
    pub sessions: Vec<SessionIndex>,
    pub places: Vec<Vec<Run>>,
    /// Positions among all files.
    pub files: Vec<usize>,
    pub origins: Vec<Origin>,
    pub saved: SavedOutputs,
    pub kept: Kept,
    pub gists: Gists,
    pub diagnostics: Diagnostics,
    pub problems: Problems,
}

pub struct Assembly<'a> {
    result: Assembled,
    window: Window,
    wanted_ids: &'a [String],
    hints: HashMap<u64, Text>,
    commons: Commons,
    /// Each with the position of its file.
    other_files: Vec<(usize, Name)>,
    sidecar_files: Vec<(usize, Name)>,
}

impl<'a> Assembly<'a> {
    /// `groups` are all that will be added.
    pub fn new<'g>(groups: impl Iterator<Item = &'g Group> + Clone, focus: &Focus<'a>) -> Self {
        let hints_of =
            |group: &'g Group| group.cover.hints.iter().map(|(member, hint)| (group.members[*member].file, hint));
        let mut hints: Vec<_> = groups.clone().flat_map(hints_of).collect();
        // Of two hints with one key, the later counts.
        hints.sort_by_key(|(file, _)| *file);
        let sessions = groups.clone().map(|group| group.cover.sessions).sum();
        Assembly {
            result: Assembled {
                sessions: Vec::with_capacity(sessions),
                places: Vec::with_capacity(sessions),
                ..Assembled::default()
            },
            window: (focus.window)(groups.filter_map(|group| group.cover.latest).max()),
            wanted_ids: focus.sessions,
            hints: hints.into_iter().map(|(_, hint)| (hint.key, hint.text.clone())).collect(),
            commons: Commons::default(),
            other_files: Vec::new(),
            sidecar_files: Vec::new(),
        }
    }

    /// `fetch` gives the body in a row of the catalog, and is called only for those that are needed.
    pub fn add(&mut self, groups: Vec<Group>, mut fetch: impl FnMut(i64) -> Result<Vec<u8>>) -> Result<()> {
        let mut groups = groups.into_iter();
        for round in 1..=groups.len().div_ceil(GROUPS_AT_ONCE) {
            self.add_at_once(groups.by_ref().take(GROUPS_AT_ONCE).collect(), &mut fetch)?;
            if round % ROUNDS_BETWEEN_RELEASES == 0 {
                release_memory();
            }
        }
        Ok(())
    }

    fn add_at_once(&mut self, mut groups: Vec<Group>, mut fetch: impl FnMut(i64) -> Result<Vec<u8>>) -> Result<()> {
        let encoded_heads: Vec<Box<[u8]>> = groups.iter_mut().map(|group| take(&mut group.cover.head)).collect();
        let heads = encoded_heads.par_iter().map(|head| postcard::from_bytes(head));
        let heads: Vec<Head<'_>> = heads.collect::<Result<_, _>>()?;

        let mut encoded_bodies = Vec::with_capacity(groups.len());
        for (group, head) in groups.iter_mut().zip(&heads) {
            encoded_bodies.push(match &mut group.body {
                _ if !head.sessions.iter().any(|session| self.is_in_focus(session)) => None,
                Stored::Here(body) => Some(take(body).into_vec()),
                Stored::InCatalog { row } => Some(fetch(*row)?),
            });
        }
        let bodies = encoded_bodies.par_iter().map(|body| body.as_deref().map(postcard::from_bytes).transpose());
        let bodies: Vec<Option<Body<'_>>> = bodies.collect::<Result<_, _>>()?;

        for ((group, head), body) in groups.into_iter().zip(heads).zip(bodies) {
            self.add_group(group, head, body)?;
        }
        Ok(())
    }

    fn add_group(&mut self, group: Group, mut head: Head<'_>, body: Option<Body<'_>>) -> Result<()> {
        let sessions = take(&mut head.sessions);
        self.add_diagnostics(head, &group);
        let first_origin = self.result.origins.len() as u32;
        let mut bodies = Vec::new().into_iter();
        if let Some(mut body) = body {
            bodies = take(&mut body.sessions).into_iter();
            self.add_origins(body, group);
        }
        for session in sessions {
            let project = session.wished_project.and_then(|key| self.hints.get(&key)).map(|path| Name::from(&**path));
            let mut runs = Vec::new();
            let mut index = match bodies.next() {
                Some(mut body) if self.is_in_focus(&session) => {
                    let title =
                        body.wished_titles.iter().find_map(|key| self.hints.get(&u64::from_le_bytes(*key))).cloned();
                    runs = take(&mut body.runs);
                    let index = body.into_index(&session, &mut self.commons)?;
                    SessionIndex { title: title.or(index.title), ..index }
                }
                _ => session.to_index(&mut self.commons)?,
            };
            index.project = project.or(index.project);
            runs.iter_mut().for_each(|run| run.fragment += first_origin);
            self.result.sessions.push(index);
            self.result.places.push(runs);
        }
        Ok(())
    }

    /// For groups that were made in this run.
    pub fn add_fresh(&mut self, groups: Vec<Group>) -> Result<()> {
        self.add(groups, |_| unreachable!("a fresh group has its body"))
    }

    fn is_in_focus(&self, session: &SessionHead<'_>) -> bool {
        let is_wanted = self.wanted_ids.is_empty() || self.wanted_ids.iter().any(|start| session.id.starts_with(start));
        is_wanted && self.window.overlaps(session.extent)
    }

    fn add_diagnostics(&mut self, head: Head<'_>, group: &Group) {
        let diagnostics = &mut self.result.diagnostics;
        diagnostics.files += head.texts;
        diagnostics.notes.extend(head.notes);
        for (format, tally) in head.tallies {
            *diagnostics.formats.entry(FORMATS[format].name()).or_default() += tally;
        }
        let among_all = |(member, path): (usize, Name)| (group.members[member].file, path);
        self.other_files.extend(head.other_files.into_iter().map(among_all));
        self.sidecar_files.extend(head.sidecar_files.into_iter().map(among_all));
        self.result.problems.merge(head.problems);
    }

    fn add_origins(&mut self, body: Body<'_>, group: Group) {
        let result = &mut self.result;
        let first_file = result.files.len();
        result.files.extend(group.members.iter().map(|member| member.file));
        for (session, name, place) in body.saved {
            result.saved.add(&session, &name, TextPlace { file: first_file + place.file, ..place });
        }
        let Unstored { words, events, gists } = *group.unstored.unwrap_or_default();
        let first_origin = result.origins.len();
        result.kept.extend((first_origin..).zip(events));
        result
            .gists
            .extend(gists.into_iter().map(|((origin, event), gist)| ((first_origin as u32 + origin, event), gist)));
        let mut words = words.into_iter();
        let among_all =
            |origin: Origin| Origin { file: first_file + origin.file, words: words.next().flatten(), ..origin };
        result.origins.extend(body.origins.into_iter().map(among_all));
    }

    pub fn finish(self) -> Assembled {
        let mut result = self.result;
        let in_order = |mut files: Vec<(usize, Name)>| {
            files.sort_by_key(|(file, _)| *file);
            files.into_iter().map(|(_, path)| path).collect()
        };
        result.diagnostics.other_files = in_order(self.other_files);
        result.diagnostics.sidecar_files = in_order(self.sidecar_files);
        result.diagnostics.notes.sort();
        sort_together(&mut result.sessions, &mut result.places);
        result
    }
}

/// In place, for a copy of the sessions would be the peak of a run's memory.
fn sort_together(sessions: &mut [SessionIndex], places: &mut [Vec<Run>]) {
    let mut keys: Vec<_> = sessions.iter().map(|session| (&*session.agent, &*session.id)).zip(0..).collect();
    keys.par_sort_unstable();
    let mut sources: Vec<usize> = keys.into_iter().map(|(_, source)| source).collect();
    for start in 0..sources.len() {
        let mut position = start;
        while sources[position] != start {
            let source = replace(&mut sources[position], position);
            sessions.swap(position, source);
            places.swap(position, source);
            position = source;
        }
        sources[position] = position;
    }
}

/// The allocator would keep what a thread has freed for that thread, and put what comes next beside it.
pub fn release_memory() {
    rayon::broadcast(|_| mimalloc::collect(true));
}

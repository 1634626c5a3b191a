//! The events behind a link: the edits whose lines a commit has, and the commands that made it.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::Linked;
use super::link::Work;
use super::outcome::CommitRef;
use super::rows::CommitRow;
use crate::git::CommitNo;
use crate::session::{CommitCommand, EventNo, RecordNo, SessionIndex};

/// What one session did towards one commit, or towards the copies that landed as it.
#[derive(Default)]
pub struct Trail<'a> {
    /// By the files' paths in the repository, which no mask has touched.
    files: BTreeMap<&'a str, EditedFile<'a>>,
    pub commands: Vec<&'a CommitCommand>,
}

pub struct EditedFile<'a> {
    /// The end of the edit's masked path that lies in the repository.
    pub path: &'a str,
    pub edits: BTreeSet<EventNo>,
}

impl<'a> Trail<'a> {
    pub fn files(&self) -> impl ExactSizeIterator<Item = &EditedFile<'a>> + Clone {
        self.files.values()
    }

    /// The last commit command, or else the first edit.
    pub fn main_event(&self) -> Option<EventNo> {
        let first_edit = || self.files().filter_map(|file| file.edits.first().copied()).min();
        self.commands.iter().map(|command| command.event).max().or_else(first_edit)
    }
}

pub struct Trails<'a>(HashMap<(CommitRef, RecordNo), Trail<'a>>);

impl<'a> Trails<'a> {
    pub fn new(repos: &'a [Linked], work: &'a [Work<'a>]) -> Self {
        let mut trails: HashMap<_, Trail<'a>> = HashMap::default();
        for (repo, Linked { history, links, .. }) in repos.iter().enumerate() {
            let keys = |commit: CommitNo, session: usize| {
                let commits = [commit].into_iter().chain(links.commits[commit.position()].landed_as);
                commits.map(move |commit| (CommitRef { repo, commit }, work[session].session.record))
            };
            for commit in CommitNo::all(history.commits.len()) {
                let files = history.commits[commit].files.as_deref().unwrap_or_default();
                for lines in
                    links.commits[commit.position()].lines.chunk_by(|a, b| (a.file, a.edit) == (b.file, b.edit))
                {
                    let (in_repo, at) = (&*files[lines[0].file].path, lines[0].edit);
                    let edit = &work[at.session].changes.edits[at.edit];
                    let new = || EditedFile { path: end_like(&edit.path, in_repo), edits: BTreeSet::new() };
                    for key in keys(commit, at.session) {
                        trails
                            .entry(key)
                            .or_default()
                            .files
                            .entry(in_repo)
                            .or_insert_with(new)
                            .edits
                            .insert(edit.event);
                    }
                }
            }
            for (session, made) in links.commands.iter().enumerate() {
                for (commit, command) in made.iter().zip(&work[session].changes.commits) {
                    for key in commit.iter().flat_map(|commit| keys(*commit, session)) {
                        trails.entry(key).or_default().commands.push(command);
                    }
                }
            }
        }
        Trails(trails)
    }

    pub fn of(&self, row: &CommitRow<'_>, session: &SessionIndex) -> Option<&Trail<'a>> {
        self.0.get(&(row.at, session.record))
    }
}

/// As many of the last parts of `path` as `relative` has.
fn end_like<'p>(path: &'p str, relative: &str) -> &'p str {
    let separator = path.rmatch_indices(['/', '\\']).nth(relative.matches('/').count());
    separator.map_or(path, |(at, _)| &path[at + 1..])
}

//! Links commits to the sessions that made them, by the lines that the sessions wrote and the commands that they ran.
//!
//! Time only rules links out. It never makes one, since a bot's commit also falls within somebody's session.

mod batches;
mod commands;
mod copies;
mod lines;
mod paths;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use batches::Batches;
use commands::Runs;
use lines::WrittenLines;

use crate::git::{Commit, CommitNo, History};
use crate::session::{Changes, LineHash, Name, SessionIndex, SharedSort, SubjectHash, as_written};

/// How far a session's clock may be ahead of a commit's time, which git also cuts to whole seconds.
pub(super) const CLOCK_SLACK_MS: i64 = 5_000;

/// A session needs one in this many of a commit's lines, or else `ENOUGH_LINES`. Fewer often match by chance.
const ENOUGH_ONE_IN: u64 = 5;
const ENOUGH_LINES: u64 = 20;

/// A session with its changes. Its position in the slice that is linked is its number.
pub struct Work<'a> {
    pub session: &'a SessionIndex,
    pub changes: Changes,
}

/// A session's number, and a position in its `changes.edits`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EditRef {
    pub session: usize,
    pub edit: usize,
}

#[derive(Default)]
pub struct Links {
    /// One for each commit of the history.
    pub commits: Vec<CommitLinks>,
    /// By session and edit, the file's path in this repository. `None` if git never had the file.
    pub edit_paths: Vec<Vec<Option<Name>>>,
    /// By session and commit command, the commit that the command made.
    pub commands: Vec<Vec<Option<CommitNo>>>,
}

#[derive(Default)]
pub struct CommitLinks {
    /// The strongest first.
    pub sessions: Vec<SessionLink>,
    /// Only the lines of those sessions, in the order of the commit's files. A line that is repeated has an entry
    /// for each time that an edit wrote it.
    pub lines: Vec<MatchedLine>,
    /// The commit on the default branch that this one became, by a rebase, a squash or a cherry-pick.
    pub landed_as: Option<CommitNo>,
}

#[derive(Clone, Copy, Debug)]
pub struct SessionLink {
    pub session: usize,
    pub added_lines: u64,
    pub removed_lines: u64,
    pub committed: Option<Committed>,
}

/// What shows that a session ran a commit. The stronger evidence is the greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Committed {
    Subject,
    Hash,
}

#[derive(Clone, Copy, Debug)]
pub struct MatchedLine {
    /// A position in the commit's files.
    pub file: usize,
    pub hash: LineHash,
    pub is_added: bool,
    pub edit: EditRef,
}

impl Committed {
    pub fn name(self) -> &'static str {
        match self {
            Committed::Subject => "subject",
            Committed::Hash => "hash",
        }
    }
}

impl SessionLink {
    fn new(session: usize, committed: Option<Committed>) -> SessionLink {
        SessionLink { session, added_lines: 0, removed_lines: 0, committed }
    }

    fn lines(&self) -> u64 {
        self.added_lines + self.removed_lines
    }
}

pub fn link(history: &History, work: &[Work]) -> Links {
    let edit_paths = paths::in_repository(history, work);
    let mut runs = Runs::find(history, work);
    let mut written = WrittenLines::new(history, work, &edit_paths);
    let mut batches = Batches::new(history, work, &edit_paths, &runs.commits);
    let mut commits = Vec::with_capacity(history.commits.len());
    for (number, commit) in CommitNo::all(history.commits.len()).zip(&history.commits) {
        let mut lines = written.take(number);
        let mut sessions = tally(&lines, runs.sessions_of(number));
        let total: usize = commit.files.iter().flatten().map(|file| file.added.len() + file.removed.len()).sum();
        let folded_in = batches.sessions_folded_into(commit, &lines);
        sessions.retain(|session, link| {
            let has_enough = link.lines() >= ENOUGH_LINES || link.lines() * ENOUGH_ONE_IN >= total as u64;
            has_enough || link.committed.is_some() || folded_in.contains(session)
        });
        lines.retain(|line| sessions.contains_key(&line.edit.session));
        if !commit.is_on_default {
            batches.add_branch_commit(&lines);
        }
        let mut sessions: Vec<SessionLink> = sessions.into_values().collect();
        if sessions.is_empty() {
            let squashed = runs.claim_squash(number, commit);
            sessions.extend(squashed.map(|session| SessionLink::new(session, Some(Committed::Subject))));
        }
        sessions.shared_sort_by_key(|link| {
            (Reverse(link.lines()), Reverse(link.committed.is_some()), identity(&work[link.session]))
        });
        commits.push(CommitLinks { sessions, lines, landed_as: None });
    }
    copies::find(history, &mut commits);
    Links { commits, edit_paths, commands: runs.commits }
}

/// Every session that has any evidence for a commit, by its number.
fn tally(lines: &[MatchedLine], runners: &[(usize, Committed)]) -> BTreeMap<usize, SessionLink> {
    let mut links = BTreeMap::new();
    for line in lines {
        let link = links.entry(line.edit.session).or_insert(SessionLink::new(line.edit.session, None));
        link.added_lines += u64::from(line.is_added);
        link.removed_lines += u64::from(!line.is_added);
    }
    for &(session, committed) in runners {
        let link = links.entry(session).or_insert(SessionLink::new(session, None));
        link.committed = link.committed.max(Some(committed));
    }
    links
}

/// Breaks ties between sessions, whatever their order in the input.
fn identity<'a>(work: &Work<'a>) -> (&'a str, &'a str) {
    (as_written(&work.session.id), as_written(&work.session.agent))
}

fn subject_hash(commit: &Commit) -> Option<SubjectHash> {
    SubjectHash::of(commit.subject.as_written())
}

/// The title in a subject such as `Add pay (#12)`, which is how GitHub names a squashed pull request.
fn squashed_title(commit: &Commit) -> Option<&str> {
    let (title, number) = commit.subject.as_written().trim_end().strip_suffix(')')?.rsplit_once("(#")?;
    number.parse::<u64>().is_ok().then_some(title)
}

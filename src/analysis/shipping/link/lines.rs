//! Matches a commit's lines with the edits that wrote them.

use std::ops::Range;

use foldhash::HashMap;

use super::{CLOCK_SLACK_MS, EditRef, MatchedLine, Work, identity};
use crate::git::{Commit, CommitNo, FileChange, History};
use crate::session::{LineHash, Name, SharedSort, Time};

/// How many landed copies of a line are passed in search of a free one. The limit keeps linking linear.
const COPIES_PASSED: usize = 64;

/// How many renames back a file's edits are looked for.
const FORMER_NAMES: usize = 4;

/// Every line that the sessions added or removed. Lines match only within one file: elsewhere they match by chance.
pub struct WrittenLines<'a> {
    history: &'a History,
    /// The oldest first. An edit with no time at all comes before every commit.
    edits: Vec<(Option<Time>, EditRef)>,
    /// Each list is sorted, so that the copies of a line are together and the oldest is first.
    files: HashMap<&'a str, Vec<Written>>,
    /// What each file was called before the renames seen so far, the latest first.
    former_names: HashMap<&'a str, Vec<&'a str>>,
}

/// A line, and whether it is added.
type Change = (LineHash, bool);

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Written {
    change: Change,
    /// A position in `edits`.
    edit: u32,
    /// The commit that brought the line to the default branch.
    landed_in: Option<CommitNo>,
}

impl<'a> WrittenLines<'a> {
    pub fn new(history: &'a History, work: &[Work], paths: &'a [Vec<Option<Name>>]) -> WrittenLines<'a> {
        let mut edits = Vec::new();
        for (session, work) in work.iter().enumerate() {
            let mut at = work.session.span.start;
            for (edit, change) in work.changes.edits.iter().enumerate() {
                at = change.at.or(at);
                edits.push((at, EditRef { session, edit }));
            }
        }
        edits.shared_sort_by_key(|(at, edit)| (*at, identity(&work[edit.session])));
        let mut files: HashMap<&str, Vec<Written>> = HashMap::default();
        for (&(_, EditRef { session, edit }), position) in edits.iter().zip(0..) {
            let Some(path) = &paths[session][edit] else { continue };
            let edit = &work[session].changes.edits[edit];
            let written = |change| Written { change, edit: position, landed_in: None };
            files.entry(path).or_default().extend(changes(&edit.added, &edit.removed).map(written));
        }
        files.values_mut().for_each(|lines| lines.sort_unstable());
        WrittenLines { history, edits, files, former_names: HashMap::default() }
    }

    /// The commit's lines that an edit wrote. Commits must come oldest first, since a line lands only once.
    pub fn take(&mut self, number: CommitNo) -> Vec<MatchedLine> {
        let history = self.history;
        let commit = &history.commits[number];
        let edits_by = |time: Time| self.edits.partition_point(|(at, _)| *at <= Some(time.plus_ms(CLOCK_SLACK_MS)));
        let committed = edits_by(commit.committed_at);
        let search = Search { history, number, authored: edits_by(commit.authored_at).min(committed), committed };
        let mut matched = Vec::new();
        for (file, change) in commit.files.iter().flatten().enumerate() {
            let mut wanted: Vec<Change> = changes(&change.added, &change.removed).collect();
            wanted.sort_unstable();
            let names = self.names_of(change);
            for copies in wanted.chunk_by(|a, b| a == b) {
                let (hash, is_added) = copies[0];
                let mut left = copies.len();
                for name in &names {
                    let Some(written) = self.files.get_mut(name) else { continue };
                    for position in search.take(written, copies[0], left) {
                        matched.push(MatchedLine { file, hash, is_added, edit: self.edits[position].1 });
                        left -= 1;
                    }
                }
            }
        }
        matched
    }

    /// The file's name and its former ones. A branch that is rebased over a rename was edited under a former name.
    fn names_of(&mut self, change: &'a FileChange) -> Vec<&'a str> {
        let path: &str = &change.path;
        if let Some(old) = change.old_path.as_deref() {
            let older = self.former_names.get(old).into_iter().flatten().copied();
            let former = [old].into_iter().chain(older).filter(|name| *name != path).take(FORMER_NAMES).collect();
            self.former_names.insert(path, former);
        }
        [path].into_iter().chain(self.former_names.get(path).into_iter().flatten().copied()).collect()
    }
}

fn changes(added: &[LineHash], removed: &[LineHash]) -> impl Iterator<Item = Change> {
    added.iter().map(|line| (*line, true)).chain(removed.iter().map(|line| (*line, false)))
}

/// The search for one commit's lines.
struct Search<'a> {
    history: &'a History,
    number: CommitNo,
    /// How many edits had been made by the commit's author time, and by its committer time.
    authored: usize,
    committed: usize,
}

impl Search<'_> {
    /// The edits that wrote up to `count` copies of a line in one file, the latest first.
    ///
    /// Edits after the author time come last. An amend can hold them, but in a rebased series they belong to the
    /// commits that follow.
    fn take(&self, file: &mut [Written], change: Change, count: usize) -> Vec<usize> {
        let commit = &self.history.commits[self.number];
        let end_of = |edits: usize| file.partition_point(|line| (line.change, line.edit as usize) < (change, edits));
        let (first, authored, committed) = (end_of(0), end_of(self.authored), end_of(self.committed));
        let latest = |range: Range<usize>| range.rev().take(count + COPIES_PASSED);
        let is_free = |at: &usize| file[*at].landed_in.is_none_or(|by| may_repeat(commit, &self.history.commits[by]));
        let taken: Vec<usize> =
            latest(first..authored).chain(latest(authored..committed)).filter(is_free).take(count).collect();
        if let Some(&last) = taken.iter().max().filter(|_| commit.is_on_default) {
            // Earlier copies were drafts of this one, and must not claim the line when someone writes it again.
            let unlanded = file[first..=last].iter_mut().rev().take_while(|line| line.landed_in.is_none());
            unlanded.for_each(|line| line.landed_in = Some(self.number));
        }
        taken.into_iter().map(|at| file[at].edit as usize).collect()
    }
}

/// Whether a commit can hold the same work as one that has landed. A rebase or a cherry-pick keeps the author time,
/// and a branch can be rebased after it was squashed.
fn may_repeat(commit: &Commit, landed: &Commit) -> bool {
    commit.authored_at == landed.authored_at || (!commit.is_on_default && commit.authored_at < landed.authored_at)
}

//! Keeps the small sessions of a squash, whose share of the whole is too small to count.
//!
//! A batch is what one session put in one commit before the squash. Chance rarely matches half of a batch.

use foldhash::{HashMap, HashSet};

use super::{MatchedLine, Work, squashed_title};
use crate::git::{Commit, CommitNo, History};
use crate::session::Name;

/// One line alone can be anybody's.
const FEWEST_LINES: usize = 2;

pub struct Batches {
    batches: Vec<Batch>,
    /// By session and edit, a position in `batches`.
    of_edits: Vec<Vec<usize>>,
}

struct Batch {
    session: usize,
    lines: usize,
    /// The batch is known to have been committed, but not to the default branch.
    is_on_branch: bool,
}

impl Batches {
    /// Cuts each session's edits at its commit commands, which stand for the commits of deleted branches.
    pub fn new(
        history: &History,
        work: &[Work],
        paths: &[Vec<Option<Name>>],
        made: &[Vec<Option<CommitNo>>],
    ) -> Batches {
        let (mut batches, mut of_edits) = (Vec::new(), Vec::new());
        for (session, Work { changes, .. }) in work.iter().enumerate() {
            let first = batches.len();
            let mut ends = Vec::new();
            for (command, commit) in changes.commits.iter().zip(&made[session]) {
                if command.has_taken_effect || commit.is_some() {
                    let is_on_branch = commit.is_none_or(|commit| !history.commits[commit].is_on_default);
                    batches.push(Batch { session, lines: 0, is_on_branch });
                    ends.push(command.event);
                }
            }
            batches.push(Batch { session, lines: 0, is_on_branch: false });
            let mut numbers = Vec::with_capacity(changes.edits.len());
            for (edit, path) in changes.edits.iter().zip(&paths[session]) {
                let number = first + ends.partition_point(|end| *end < edit.event);
                if path.is_some() {
                    batches[number].lines += edit.added.len() + edit.removed.len();
                }
                numbers.push(number);
            }
            of_edits.push(numbers);
        }
        Batches { batches, of_edits }
    }

    /// Makes a batch of each session's lines in a commit off the default branch.
    pub fn add_branch_commit(&mut self, lines: &[MatchedLine]) {
        let mut numbers: HashMap<usize, usize> = HashMap::default();
        for MatchedLine { edit, .. } in lines {
            let number = *numbers.entry(edit.session).or_insert_with(|| {
                self.batches.push(Batch { session: edit.session, lines: 0, is_on_branch: true });
                self.batches.len() - 1
            });
            self.batches[number].lines += 1;
            self.of_edits[edit.session][edit.edit] = number;
        }
    }

    /// The sessions that have half of a batch among a commit's lines. Where the subject tells of a squash, a batch
    /// counts even if nothing shows that it was committed: people also commit outside their sessions.
    pub fn sessions_folded_into(&self, commit: &Commit, lines: &[MatchedLine]) -> HashSet<usize> {
        let mut counts: HashMap<usize, usize> = HashMap::default();
        for MatchedLine { edit, .. } in lines {
            *counts.entry(self.of_edits[edit.session][edit.edit]).or_default() += 1;
        }
        let is_squash = squashed_title(commit).is_some();
        let folded = counts.into_iter().filter_map(|(number, count)| {
            let batch = &self.batches[number];
            let is_held = count >= FEWEST_LINES && 2 * count >= batch.lines;
            (is_held && (is_squash || batch.is_on_branch)).then_some(batch.session)
        });
        folded.collect()
    }
}

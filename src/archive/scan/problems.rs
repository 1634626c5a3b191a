//! Gathers problems in bounded memory: some are kept, and all are counted.
//!
//! Which are kept depends only on the problems, never on the order in which threads hand them in.

use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use serde::{Deserialize, Serialize};

use crate::session::{Diagnostics, Name, Problem, ProblemKind};

/// The problems of any number of texts.
#[derive(Default, Serialize, Deserialize)]
pub struct Problems {
    /// Each problem is ranked by how many of its kind came before it in its text, so that no file and no kind crowds
    /// out the others.
    kept: BinaryHeap<(u64, Problem)>,
    dropped: u64,
    dropped_damage: BTreeSet<Name>,
    damaged_lines: u64,
}

impl Problems {
    /// Adds problems that each concern a whole file.
    pub fn extend(&mut self, problems: Vec<Problem>) {
        for problem in problems {
            self.add(0, problem);
        }
    }

    /// Whether the system refused a file or the memory for a record, which it may not do next time.
    pub fn has_refusal(&self) -> bool {
        self.kept.iter().any(|(_, problem)| matches!(problem.kind, ProblemKind::Unreadable | ProblemKind::OverLimit))
    }

    pub fn is_empty(&self) -> bool {
        self.kept.is_empty()
    }

    pub fn merge(&mut self, other: Problems) {
        self.dropped += other.dropped;
        self.dropped_damage.extend(other.dropped_damage);
        self.damaged_lines += other.damaged_lines;
        for (rank, problem) in other.kept {
            self.add(rank, problem);
        }
    }

    /// The same problems, with each path changed.
    pub fn with_paths(self, change: impl Fn(&str) -> Name) -> Problems {
        let kept = self.kept.into_iter().map(|(rank, it)| (rank, Problem { path: change(&it.path), ..it })).collect();
        Problems { kept, dropped_damage: self.dropped_damage.iter().map(|path| change(path)).collect(), ..self }
    }

    pub fn write_to(self, diagnostics: &mut Diagnostics) {
        diagnostics.problems = self.kept.into_sorted_vec().into_iter().map(|(_, problem)| problem).collect();
        diagnostics.dropped_problems = self.dropped;
        diagnostics.dropped_damage = self.dropped_damage;
        diagnostics.damaged_lines = self.damaged_lines;
    }

    fn add(&mut self, rank: u64, problem: Problem) {
        let mut entry = (rank, problem);
        if self.kept.len() < Diagnostics::MAX_LISTED_PROBLEMS {
            self.kept.push(entry);
            return;
        }
        if let Some(mut last) = self.kept.peek_mut()
            && entry < *last
        {
            std::mem::swap(&mut *last, &mut entry);
        }
        let (_, dropped) = entry;
        self.dropped += 1;
        if dropped.kind.is_damage() {
            self.dropped_damage.insert(dropped.path);
        }
    }
}

/// The problems of one text, which come in the order of their lines.
#[derive(Default)]
pub struct TextProblems {
    problems: Problems,
    counts: BTreeMap<ProblemKind, u64>,
    last_damaged_line: Option<u32>,
}

impl TextProblems {
    pub fn push(&mut self, problem: Problem) {
        if problem.spoils_line && problem.kind.is_damage() && problem.line != self.last_damaged_line {
            self.last_damaged_line = problem.line;
            self.problems.damaged_lines += 1;
        }
        let count = self.counts.entry(problem.kind).or_default();
        self.problems.add(*count, problem);
        *count += 1;
    }

    pub fn has_damage(&self) -> bool {
        self.counts.keys().any(|kind| kind.is_damage())
    }

    pub fn finish(self) -> Problems {
        self.problems
    }
}

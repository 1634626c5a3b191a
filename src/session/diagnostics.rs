//! What was read, what was not, and why.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::AddAssign;
use std::sync::{Mutex, MutexGuard};

use serde::{Deserialize, Serialize};

use super::SharedSort;
use super::text::Name;
use super::usage::Money;

#[derive(Debug, Default)]
pub struct Diagnostics {
    /// Every file looked at, members of tar files included.
    pub files: u64,
    /// The files that are not session data, and add nothing to any result.
    pub other_files: Vec<Name>,
    /// The files that hold no session, but tell something about one.
    pub sidecar_files: Vec<Name>,
    pub formats: BTreeMap<&'static str, FormatTally>,
    /// The problems that were kept, the most telling first. [`Diagnostics::listed_problems`] is what output shows.
    pub problems: Vec<Problem>,
    /// How many problems were not kept, and the files that they damage.
    pub dropped_problems: u64,
    pub dropped_damage: BTreeSet<Name>,
    /// Damaged files whose paths, once masked, are the same as another's.
    pub merged_damaged_files: u64,
    pub damaged_lines: u64,
    /// The problems that turned up when files were read again after the scan. Results borrow the diagnostics by then,
    /// hence the lock.
    pub changes: Mutex<BTreeSet<Problem>>,
    /// What a reader should know about the input as a whole, though nothing is damaged.
    pub notes: Vec<String>,
    pub undated: Undated,
}

/// The usage that a window left out because it has no time.
#[derive(Clone, Copy, Debug, Default)]
pub struct Undated {
    pub sessions: u64,
    pub tokens: u64,
    /// The cost of the part that has a price.
    pub cost: Money,
    pub has_unpriced_calls: bool,
}

impl Undated {
    /// `None` if tokens were left out, and none of them has a price.
    pub fn known_cost(self) -> Option<Money> {
        (!self.has_unpriced_calls || self.cost > Money::default()).then_some(self.cost)
    }
}

impl Diagnostics {
    /// Further problems are only counted, since a small compressed file can hold millions.
    pub const MAX_LISTED_PROBLEMS: usize = 1000;

    pub fn duplicate_calls(&self) -> u64 {
        self.formats.values().map(|tally| tally.duplicate_calls).sum()
    }

    /// Adds a problem that turned up when a file was read again.
    pub fn report_change(&self, problem: Problem) {
        self.changes().insert(problem);
    }

    /// The problems of the scan and of later reading, by path and line, up to the cap.
    pub fn listed_problems(&self) -> Vec<Problem> {
        let changes = self.changes();
        let all = changes.iter().chain(&self.problems);
        let mut listed: Vec<Problem> = all.take(Self::MAX_LISTED_PROBLEMS).cloned().collect();
        listed.shared_sort();
        listed
    }

    /// Only the problems of these files.
    pub fn about(&self, paths: &BTreeSet<Name>) -> Diagnostics {
        let changes = self.changes();
        let problems = changes.iter().chain(&self.problems).filter(|problem| paths.contains(&problem.path));
        Diagnostics { problems: problems.cloned().collect(), ..Diagnostics::default() }
    }

    pub fn unlisted_problems(&self) -> u64 {
        let kept = self.problems.len() + self.changes().len();
        self.dropped_problems + kept.saturating_sub(Self::MAX_LISTED_PROBLEMS) as u64
    }

    /// The kept problems of the scan that are damage. The scan is what counts tokens and cost.
    pub fn damage(&self) -> impl Iterator<Item = &Problem> {
        self.problems.iter().filter(|problem| problem.kind.is_damage())
    }

    pub fn damaged_files(&self) -> u64 {
        let changes = self.changes();
        let damage = changes.iter().chain(self.damage());
        let paths: BTreeSet<&Name> = damage.map(|problem| &problem.path).chain(&self.dropped_damage).collect();
        paths.len() as u64 + self.merged_damaged_files
    }

    fn changes(&self) -> MutexGuard<'_, BTreeSet<Problem>> {
        super::lock(&self.changes)
    }
}

/// What the input held in one format.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct FormatTally {
    pub files: u64,
    pub sessions: u64,
    pub records: u64,
    /// Copies that were dropped.
    pub duplicate_events: u64,
    pub duplicate_calls: u64,
    pub unknown_types: BTreeMap<String, u64>,
}

impl AddAssign for FormatTally {
    fn add_assign(&mut self, other: FormatTally) {
        self.files += other.files;
        self.sessions += other.sessions;
        self.records += other.records;
        self.duplicate_events += other.duplicate_events;
        self.duplicate_calls += other.duplicate_calls;
        for (kind, count) in other.unknown_types {
            *self.unknown_types.entry(kind).or_default() += count;
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Problem {
    pub path: Name,
    pub line: Option<u32>,
    pub kind: ProblemKind,
    pub message: String,
    /// The line itself is at fault, and not just the place where a stream broke.
    pub spoils_line: bool,
}

impl Problem {
    pub fn in_file(path: &Name, kind: ProblemKind, message: impl Into<String>) -> Problem {
        Problem { path: path.clone(), line: None, kind, message: message.into(), spoils_line: false }
    }

    pub fn in_line(path: &Name, line: u32, kind: ProblemKind, message: impl Into<String>) -> Problem {
        Problem { line: Some(line), spoils_line: true, ..Problem::in_file(path, kind, message) }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}: {}", self.path, self.message),
            None => write!(f, "{}: {}", self.path, self.message),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum ProblemKind {
    Malformed,
    Truncated,
    Corrupt,
    Unreadable,
    OverLimit,
    BadValue,
    Changed,
    /// A container or format that is recognised but not read.
    Unsupported,
    /// A record contradicts itself, but the counting rules settle which part counts.
    Inconsistent,
}

impl ProblemKind {
    pub fn name(self) -> &'static str {
        match self {
            ProblemKind::Malformed => "malformed",
            ProblemKind::Truncated => "truncated",
            ProblemKind::Corrupt => "corrupt",
            ProblemKind::Unreadable => "unreadable",
            ProblemKind::OverLimit => "over_limit",
            ProblemKind::BadValue => "bad_value",
            ProblemKind::Changed => "changed",
            ProblemKind::Unsupported => "unsupported",
            ProblemKind::Inconsistent => "inconsistent",
        }
    }

    pub fn is_damage(self) -> bool {
        !matches!(self, ProblemKind::Unsupported | ProblemKind::Inconsistent)
    }
}

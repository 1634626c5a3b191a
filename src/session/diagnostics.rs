//! What was read, what was not, and why.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use super::Name;

#[derive(Debug, Default)]
pub struct Diagnostics {
    /// Every file looked at, members of tar files included.
    pub files: u64,
    /// The files that are not session data.
    pub other_files: Vec<Name>,
    pub formats: BTreeMap<&'static str, FormatTally>,
    /// Calls without usage, and those whose usage is a lower bound.
    pub incomplete_calls: u64,
    pub unpriced_calls: u64,
    pub unpriced_models: BTreeSet<Name>,
    pub problems: Vec<Problem>,
    /// What a reader should know about the figures, though nothing is damaged.
    pub notes: Vec<String>,
}

impl Diagnostics {
    pub fn duplicate_calls(&self) -> u64 {
        self.formats.values().map(|tally| tally.duplicate_calls).sum()
    }

    pub fn damage(&self) -> impl Iterator<Item = &Problem> {
        self.problems.iter().filter(|problem| problem.kind.is_damage())
    }

    pub fn damaged_files(&self) -> u64 {
        self.damage().map(|problem| &problem.path).collect::<BTreeSet<_>>().len() as u64
    }

    pub fn damaged_lines(&self) -> u64 {
        let lines = self.damage().filter(|problem| problem.spoils_line).map(|problem| (&problem.path, problem.line));
        lines.collect::<BTreeSet<_>>().len() as u64
    }
}

/// What the input held in one format.
#[derive(Debug, Default)]
pub struct FormatTally {
    pub files: u64,
    pub sessions: u64,
    pub records: u64,
    /// Copies that were dropped.
    pub duplicate_events: u64,
    pub duplicate_calls: u64,
    pub unknown_types: BTreeMap<String, u64>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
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

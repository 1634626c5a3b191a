//! What a format must provide.
//!
//! A reader works in three steps. [`Reader::scan`] reduces each record of a file to a compact event.
//! [`Reader::resolve`] sees the events of all files that [`Reader::tie`] connects,
//! drops the copies and makes session indexes. [`Reader::load`] gets
//! one session's events again, scanned with an [`Intake`] that keeps more, and builds its spans and items.

use super::Ties;
use super::index::Resolved;
use super::info::FormatInfo;
use super::places::Fragment;
use super::remarks::Remarks;
use crate::input::Json;
use crate::session::{Activity, EventNo, EventSummary, Intake, Problem, SessionIndex};

pub trait Reader: Sized + 'static {
    const INFO: &'static FormatInfo;

    type Event: Send + Sync + 'static;

    /// Whether a top-level record of the file at `path` is in this format.
    fn claim(record: Json<'_>, path: &str) -> Claim;

    /// Starts on one file.
    fn new(path: &str, intake: Intake) -> Self;

    /// Yields the parts of a record that may be events. An envelope is yielded before its content.
    fn parts<'a>(record: Json<'a>, each: &mut dyn FnMut(Json<'a>)) {
        each(record);
    }

    /// Reduces a part to an event. Whether a part gives an event must not depend on the intake, because events are
    /// found again by their position.
    fn scan(&mut self, part: Json<'_>, remarks: &mut Remarks) -> Option<Self::Event>;

    /// What an outline shows of the part that was just scanned.
    fn summary(&self, part: Json<'_>, event: &Self::Event, intake: Intake) -> EventSummary;

    /// The part that was just scanned, if the file stores it in a shortened form.
    fn restore(&self, _part: Json<'_>) -> Option<String> {
        None
    }

    /// Whether this file is of a kind that is read while its compressed stream is still open.
    fn may_be_open(&self) -> bool {
        false
    }

    /// Names all that the events of one file could have in common with another's: sessions, parents, ids of calls.
    fn tie(fragment: &Fragment<'_, Self::Event>, ties: &mut Ties);

    /// Drops the copies and makes the sessions' indexes. `fragments` are the files that ties connect, sorted by path.
    fn resolve(fragments: &[Fragment<'_, Self::Event>], report: &mut ResolveReport) -> Vec<Resolved>;

    /// Builds a session's spans and items. `events` are in order, and some are missing if a file has changed since it
    /// was indexed.
    fn load(index: &SessionIndex, events: Vec<(EventNo, Self::Event)>, intake: Intake) -> Activity;

    /// Whether a file that was rewritten still holds all that it held before. Both were scanned with their text.
    fn supersedes(_new: &[Self::Event], _old: &[Self::Event]) -> bool {
        false
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Claim {
    No,
    /// The record comes from the same program, but in a form that is not read.
    Unsupported(&'static str),
    /// Another program could have written the record as well, so it counts only in a file that has a stronger claim.
    Weak,
    /// The record is bookkeeping of this format, which makes its file a sidecar but not session data.
    Maybe,
    Yes,
}

/// What resolving found besides sessions.
#[derive(Default)]
pub struct ResolveReport {
    pub duplicate_events: u64,
    pub duplicate_calls: u64,
    pub problems: Vec<Problem>,
    pub notes: Vec<String>,
}

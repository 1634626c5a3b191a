//! The simple reader. A format says which records are its own and what each holds, and the rest is written here once.
//!
//! 1. `contents` is what a format tells of a record, and `entry` what is kept of it.
//! 2. `gather` sorts the entries of all files into sessions of `line`s: `states` drops the copies, `parts` completes
//!    messages, `totals` adds what has no record, and `own_files` finds the sessions that are subagents. `index` and
//!    `walk` then make each session's index. For printed output, `runs` takes the place of `states` and `parts`.
//! 3. `load` makes its tools, their `steps` and its items, and `outline` the outline of an event.

mod contents;
mod entry;
mod gather;
mod index;
mod line;
mod load;
mod outline;
mod own_files;
mod parts;
mod runs;
mod states;
mod steps;
mod totals;
mod walk;

pub use contents::{Contents, text_of};
use entry::Entry;
pub use entry::{Child, Ending, Heading, Node, Response, Speaker, Total};
pub use steps::Step;

use super::agents::ToolTable;
use super::index::Resolved;
use super::info::FormatInfo;
use super::places::Fragment;
use super::reader::{Claim, Reader, ResolveReport};
use super::remarks::Remarks;
use super::shared::intern::Names;
use crate::formats::Ties;
use crate::input::Json;
use crate::session::{Activity, EventNo, EventSummary, Intake, SessionIndex};

/// A format that is read by the simple reader. The items that [`Reader`] has too mean the same here.
pub trait SimpleFormat: Sized + 'static {
    const INFO: &'static FormatInfo;
    /// What each of the program's tools does.
    const TOOLS: &'static ToolTable;
    /// A note that is added to every session of the format, for whoever reads its totals.
    const NOTE: Option<&'static str> = None;

    fn claim(record: Json<'_>, path: &str) -> Claim;

    /// Starts on one file.
    fn new(path: &str) -> Self;

    fn parts<'a>(record: Json<'a>, each: &mut dyn FnMut(Json<'a>)) {
        each(record);
    }

    /// Tells `contents` what a part holds, and returns the part's heading. A part without a heading is no event.
    fn read(&mut self, part: Json<'_>, contents: &mut Contents<'_>) -> Option<Heading>;

    /// Adds to a finished index what the format cannot tell of the session.
    fn amend(_session: &mut SessionIndex) {}
}

/// Makes a [`Reader`] of a [`SimpleFormat`].
pub struct Simple<F> {
    format: F,
    intake: Intake,
    names: Names,
}

impl<F: SimpleFormat> Reader for Simple<F> {
    const INFO: &'static FormatInfo = F::INFO;

    type Event = Entry;

    fn claim(record: Json<'_>, path: &str) -> Claim {
        F::claim(record, path)
    }

    fn new(path: &str, intake: Intake) -> Self {
        Simple { format: F::new(path), intake, names: Names::default() }
    }

    fn parts<'a>(record: Json<'a>, each: &mut dyn FnMut(Json<'a>)) {
        F::parts(record, each);
    }

    fn scan(&mut self, part: Json<'_>, remarks: &mut Remarks) -> Option<Entry> {
        let mut contents = Contents::new(F::TOOLS, self.intake, &mut self.names, remarks);
        let heading = self.format.read(part, &mut contents)?;
        Some(contents.into_entry(heading))
    }

    fn summary(&self, _part: Json<'_>, entry: &Entry, intake: Intake) -> EventSummary {
        outline::summary(entry, intake)
    }

    fn tie(fragment: &Fragment<'_, Entry>, ties: &mut Ties) {
        gather::tie(fragment, ties);
    }

    fn resolve(fragments: &[Fragment<'_, Entry>], report: &mut ResolveReport) -> Vec<Resolved> {
        let mut sessions = index::build_all(F::TOOLS.agent, gather::sessions(fragments, report), report);
        for session in &mut sessions {
            session.index.notes.extend(F::NOTE.map(str::to_owned));
            F::amend(&mut session.index);
        }
        sessions
    }

    fn load(index: &SessionIndex, events: Vec<(EventNo, Entry)>, intake: Intake) -> Activity {
        load::activity(index, events, intake)
    }

    fn supersedes(new: &[Entry], old: &[Entry]) -> bool {
        states::supersedes(new, old)
    }
}

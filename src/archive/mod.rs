//! Runs the readers over many files, and keeps one record for each session.
//!
//! `scan` reduces a file to events. `group` finds the files that share something, and turns each such group into
//! records. `store` holds the records' sections, in memory or in the catalog. `text` reads a session's files again.
//!
//! [`Archive::open`] returns every session's header. The rest of a record is fetched with [`Archive::indexes`] and
//! [`Archive::derived`], which make a section if it is missing. [`Archive::load`] is for what no record holds.

mod derived;
mod group;
mod open;
mod record;
mod request;
pub mod scan;
mod sections;
mod store;
mod text;

use std::sync::Mutex;

pub use derived::Derived;
use foldhash::{HashMap, HashSet};
use group::Group;
pub use open::Opened;
pub use request::{Progress, Request};
pub use scan::prefilter::Prefilter;
pub use sections::Stored;
use store::Store;
pub use text::Loaded;

use crate::formats::AnyEvent;
use crate::input::InputFile;
use crate::session::{EventNo, Problem, RecordNo, Text, lock, position_type};

position_type!(
    /// A file's position among all files of the input, which are sorted by path.
    FileNo of InputFile
);

pub struct Archive {
    files: Box<[InputFile]>,
    /// The groups, in the order of their records.
    groups: Vec<Group>,
    store: Store,
    /// The only format that is read, if the user named one.
    format: Option<String>,
    /// The sections that the command has said it will ask for.
    wanted: &'static [Derived],
    /// The titles and projects that one file gives to the sessions of others, by key.
    hints: HashMap<u64, Text>,
    /// The sessions whose files lack a word of the request's prefilter.
    ruled_out: HashSet<RecordNo>,
    /// The events that the scan kept of a small input, until their session is loaded.
    kept: Mutex<HashMap<RecordNo, Vec<(EventNo, AnyEvent)>>>,
    /// What went wrong when files were read again.
    late_problems: Mutex<Vec<Problem>>,
}

impl Archive {
    /// Whether a session's files may hold all the words of the request's prefilter.
    pub fn may_match(&self, record: RecordNo) -> bool {
        !self.ruled_out.contains(&record)
    }

    /// Whether a file holds several sessions, which then load in its order and not in the order asked for.
    pub fn has_bundle(&self) -> bool {
        self.groups.iter().any(|group| group.records.len() > 2 * group.members.len())
    }

    /// The problems that have turned up since the archive was opened, or since the last call.
    pub fn take_problems(&self) -> Vec<Problem> {
        std::mem::take(&mut lock(&self.late_problems))
    }

    /// What has gone wrong with the catalog since the last call. It is no part of any result.
    pub fn take_catalog_notes(&self) -> Vec<String> {
        self.store.take_notes()
    }

    fn group_of(&self, record: RecordNo) -> &Group {
        &self.groups[self.groups.partition_point(|group| group.records.end <= record.position())]
    }
}

/// The allocator keeps what a thread has freed for that thread, and puts what the next stage needs beside it. Giving
/// it back pays only for a large input.
fn release_memory(files: &[InputFile]) {
    const MANY_FILES: usize = 1000;
    if files.len() > MANY_FILES {
        rayon::broadcast(|_| mimalloc::collect(true));
        mimalloc::collect(true);
    }
}

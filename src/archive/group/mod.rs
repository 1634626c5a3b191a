//! A group is a set of files that share a session or a call, directly or through others. Readers see one group at a
//! time, so memory holds few events, and a new file bears only on the groups that it shares something with.

mod batches;
mod components;
mod members;
mod resolve;

use std::cmp::Reverse;
use std::ops::Range;

use batches::{batches, fits_with_text};
use components::{components, gather};
pub use members::{MemberNo, Members};
use rayon::prelude::*;

use super::record::Section;
use super::scan::{ScannedFile, scan};
use super::store::{Encoded, Row};
use super::{FileNo, Request, release_memory};
use crate::formats::{AnyEvent, FormatNo};
use crate::input::{Checksum, InputFile};
use crate::session::{Detail, EventNo};

/// A group of an open archive.
pub struct Group {
    /// The group's files, in the order of their paths.
    pub members: Box<[FileNo]>,
    /// Where the catalog has the group.
    pub row: Option<Row>,
    /// The positions of the group's sessions' records.
    pub records: Range<usize>,
    /// A hash of the encoded header, which tells whether a second scan found the group as it was.
    pub header_hash: u64,
}

/// A group as a scan has just made it.
#[derive(Default)]
pub struct ScannedGroup {
    pub members: Box<[FileNo]>,
    /// A checksum for each member, if a catalog is kept and all of them can be relied on.
    pub checksums: Option<Vec<Checksum>>,
    pub formats: Vec<FormatNo>,
    /// The keys of all that the group could share with another.
    pub ties: Box<[u64]>,
    pub header: Encoded,
    pub sessions: Vec<ScannedSession>,
}

pub struct ScannedSession {
    pub sections: Vec<(Section, Encoded)>,
    /// The session's events, if the scanner keeps events.
    pub events: Option<Vec<(EventNo, AnyEvent)>>,
    /// The session's files lack a word of the prefilter.
    pub is_ruled_out: bool,
}

pub struct GroupScanner<'a> {
    pub files: &'a [InputFile],
    pub request: &'a Request<'a>,
    /// The input is so small that its events are kept, in the detail that the request loads them with.
    pub keeps_events: bool,
}

impl GroupScanner<'_> {
    /// The groups of some files, of which no two share anything.
    pub fn scan_all(&self, files: Vec<FileNo>) -> Vec<ScannedGroup> {
        self.join(self.scan_batches_of(files))
    }

    /// Scans some files in batches. Two of the resulting groups can still share something, if their files were in
    /// different batches.
    pub fn scan_batches_of(&self, files: Vec<FileNo>) -> Vec<ScannedGroup> {
        let is_one_batch = self.keeps_events || self.files.iter().any(|file| !file.can_be_read_again());
        self.scan_batches(if is_one_batch { vec![files] } else { batches(self.files, &files) })
    }

    /// Scans the files of groups that share something again, together.
    pub fn join(&self, groups: Vec<ScannedGroup>) -> Vec<ScannedGroup> {
        let sets = components(&mut groups.iter().map(|group| &*group.ties));
        let mut apart = Vec::with_capacity(sets.len());
        let mut again = Vec::new();
        for set in gather(groups, sets) {
            if set.len() == 1 {
                apart.extend(set);
            } else {
                again.push(set.iter().flat_map(|group| &group.members).copied().collect());
            }
        }
        apart.extend(self.scan_batches(again));
        apart
    }

    pub fn scan_batches(&self, batches: Vec<Vec<FileNo>>) -> Vec<ScannedGroup> {
        if batches.is_empty() {
            return Vec::new();
        }
        self.request.progress.start("scanning", batches.iter().flatten().map(|file| self.files[*file].size).sum());
        let groups: Vec<Vec<ScannedGroup>> = batches.into_iter().par_bridge().map(|batch| self.scan(batch)).collect();
        release_memory(self.files);
        groups.into_iter().flatten().collect()
    }

    fn scan(&self, mut batch: Vec<FileNo>) -> Vec<ScannedGroup> {
        batch.sort_unstable_by_key(|file| Reverse(self.files[*file].size));
        let detail = match self.request.loads {
            Some(detail) if self.keeps_events => detail,
            _ if self.request.derives_in_scan && fits_with_text(self.files, &batch) => Detail::Text,
            _ => Detail::Index,
        };
        let scanned = batch.into_iter().par_bridge().map(|file| scan(self.files, file, detail, self.request));
        let mut scanned: Vec<ScannedFile> = scanned.collect();
        scanned.sort_unstable_by_key(|scanned| scanned.file);
        let sets = components(&mut scanned.iter().map(|scanned| &*scanned.ties.keys));
        gather(scanned, sets).into_par_iter().map(|files| self.resolve(files, detail)).collect()
    }
}

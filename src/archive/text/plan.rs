//! Which texts of which files some sessions need, and which session each event goes to.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use crate::archive::record::{Section, Sources};
use crate::archive::scan::dispatch::Digest;
use crate::archive::store::decode;
use crate::archive::{Archive, FileNo, Progress};
use crate::formats::FormatNo;
use crate::session::{EventNo, Name, RecordNo};

/// A session's *slot* is its position in `sessions`.
#[derive(Default)]
pub struct Plan {
    pub sessions: Vec<WantedSession>,
    /// By file, and by position in the file.
    texts: BTreeMap<(FileNo, u32), WantedText>,
}

pub struct WantedSession {
    pub record: RecordNo,
    /// The number of its events and saved outputs.
    pub parts: usize,
    /// The files that must be read for it.
    pub files: BTreeSet<FileNo>,
    pub paths: BTreeSet<Name>,
}

#[derive(Default)]
pub struct WantedText {
    pub sources: Vec<WantedSource>,
    /// The slots for which it is a saved output, each with its name.
    pub saved: Vec<(usize, Name)>,
}

pub struct WantedSource {
    pub format: FormatNo,
    pub digest: Digest,
    /// Runs of events by the position of their first: how many they are, their slot, and their position in its session.
    runs: BTreeMap<u32, (u32, usize, usize)>,
}

impl WantedSource {
    /// The slot that waits for the event at a position in this source, and the event's number in that session.
    pub fn destination(&self, position: u32) -> Option<(usize, EventNo)> {
        let (first, (length, slot, in_session)) = self.runs.range(..=position).next_back()?;
        (position - first < *length).then(|| (*slot, EventNo::at(in_session + (position - first) as usize)))
    }
}

impl Plan {
    /// `is_kept` tells the slots whose events are at hand already.
    pub fn new(
        archive: &Archive,
        records: &[RecordNo],
        is_kept: &dyn Fn(usize) -> bool,
        with_saved: bool,
        progress: &dyn Progress,
    ) -> Plan {
        let mut plan = Plan::default();
        for (slot, (&record, bytes)) in
            records.iter().zip(archive.fetch(records, Section::Sources, progress)).enumerate()
        {
            let Sources { ranges, sources, saved } = bytes.as_deref().map(decode).unwrap_or_default();
            let members = archive.members(archive.group_of(record));
            let paths = sources.iter().map(|source| members.whole_path(&source.path)).collect();
            let mut session = WantedSession { record, parts: 0, files: BTreeSet::new(), paths };
            for range in ranges {
                let source = &sources[range.fragment as usize];
                if !is_kept(slot) {
                    let file = members.file(source.place.member);
                    session.files.insert(file);
                    let wanted = plan.source((file, source.place.text), source.format, source.digest);
                    wanted.runs.insert(range.first, (range.length, slot, session.parts));
                }
                session.parts += range.length as usize;
            }
            // A session can lie in the archive twice, and its saved output with it.
            let mut names = BTreeSet::new();
            for (name, place) in saved.into_iter().filter(|(name, _)| with_saved && names.insert(name.clone())) {
                session.files.insert(members.file(place.member));
                session.parts += 1;
                plan.texts.entry((members.file(place.member), place.text)).or_default().saved.push((slot, name));
            }
            plan.sessions.push(session);
        }
        plan
    }

    fn source(&mut self, text: (FileNo, u32), format: FormatNo, digest: Digest) -> &mut WantedSource {
        let sources = &mut self.texts.entry(text).or_default().sources;
        let position = sources.iter().position(|source| source.format == format).unwrap_or(sources.len());
        if position == sources.len() {
            sources.push(WantedSource { format, digest, runs: BTreeMap::new() });
        }
        &mut sources[position]
    }

    pub fn texts_of(&self, file: FileNo) -> impl Iterator<Item = (u32, &WantedText)> {
        self.texts.range((file, 0)..=(file, u32::MAX)).map(|((_, position), text)| (*position, text))
    }

    /// Cuts the slots into batches of about `events`. A batch has a session for each thread, however long they are.
    pub fn batches(&self, events: usize) -> Vec<Range<usize>> {
        let most_per_session = (events / rayon::current_num_threads()).max(1);
        let mut batches = Vec::new();
        let (mut start, mut size) = (0, 0);
        for (end, session) in (1..).zip(&self.sessions) {
            size += session.parts.clamp(1, most_per_session);
            if size >= events || end == self.sessions.len() {
                batches.push(start..end);
                (start, size) = (end, 0);
            }
        }
        batches
    }
}

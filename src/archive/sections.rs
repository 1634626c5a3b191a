//! Fetches the sections of records, and makes those that the store lacks.

use std::collections::BTreeMap;
use std::sync::Mutex;

use anyhow::Result;
use rayon::prelude::*;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64;

use super::group::{Group, GroupScanner, Members};
use super::record::{IndexSection, Section, Sources, Titles};
use super::store::{Bytes, decode};
use super::{Archive, Derived, Progress, Request};
use crate::session::{Header, Name, RecordNo, SessionIndex, lock};

/// A section, which stays encoded until it is used, since that takes a fraction of the memory.
pub struct Stored(Option<Bytes>);

impl Stored {
    /// `T` is the type that the section's definition names.
    pub fn decode<T: DeserializeOwned + Default>(&self) -> T {
        self.0.as_deref().map(decode).unwrap_or_default()
    }
}

impl Archive {
    /// The indexes of some sessions, under the names that their headers have now.
    /// A session is left out if its index had to be made again and its files have changed.
    pub fn indexes(&self, headers: &[&Header], with_titles: bool, progress: &dyn Progress) -> Vec<SessionIndex> {
        let records: Vec<RecordNo> = headers.iter().map(|header| header.record).collect();
        let indexes = self.fetch(&records, Section::Index, progress);
        let titles = if with_titles { self.fetch(&records, Section::Titles, progress) } else { Vec::new() };
        let index = |(position, (header, bytes)): (usize, (&&Header, Option<Bytes>))| {
            let members = self.members(self.group_of(header.record));
            let mut index = decode::<IndexSection>(&bytes?).into_index(members);
            index.take_names(header);
            if let Some(Some(titles)) = titles.get(position) {
                self.entitle(&mut index, decode(titles));
            }
            Some(index)
        };
        headers.par_iter().zip(indexes).enumerate().filter_map(index).collect()
    }

    fn entitle(&self, index: &mut SessionIndex, titles: Titles) {
        let hinted = titles.hint_keys.iter().find_map(|key| self.hints.get(&u64::from_le_bytes(*key)));
        index.title = hinted.cloned().or(titles.session);
        index.agents.iter_mut().zip(titles.agents).for_each(|(agent, label)| agent.label = label);
    }

    /// One section of some sessions. Those that have none yet are loaded for it, and it is then stored.
    pub fn derived(&self, derived: Derived, records: &[RecordNo], progress: &dyn Progress) -> Result<Vec<Stored>> {
        let mut found = self.stored(records, derived.section);
        let missing = records.iter().zip(&found).filter(|(_, bytes)| bytes.is_none());
        let missing: Vec<RecordNo> = missing.map(|(record, _)| *record).collect();
        if !missing.is_empty() {
            let is_lacking =
                |other: &&Derived| **other != derived && self.stored(&missing, other.section).contains(&None);
            let lacking: Vec<Derived> = self.wanted.iter().filter(is_lacking).copied().chain([derived]).collect();
            self.derive(&lacking, &missing, progress)?;
            let gaps = found.iter_mut().filter(|bytes| bytes.is_none());
            gaps.zip(self.stored(&missing, derived.section)).for_each(|(gap, bytes)| *gap = bytes);
        }
        Ok(found.into_iter().map(Stored).collect())
    }

    /// Loads sessions once, and stores all these sections of them.
    fn derive(&self, wanted: &[Derived], records: &[RecordNo], progress: &dyn Progress) -> Result<()> {
        let made = Mutex::new(Vec::new());
        let problems_before = lock(&self.late_problems).len();
        self.load_for(wanted, records, progress, &|slot, loaded| lock(&made).push((records[slot], loaded.sections)))?;
        let made = std::mem::take(&mut *lock(&made));
        // Facts of a file that changed under the reading must not outlive this run.
        if lock(&self.late_problems).len() == problems_before {
            for Derived { section, .. } in wanted {
                let located = made.iter().filter_map(|(record, sections)| {
                    let (_, encoded) = sections.iter().find(|(own, _)| own == section)?;
                    Some((self.key_of(*record)?, encoded.clone()))
                });
                self.store.save_sections(*section, located.collect());
            }
        }
        made.into_iter().for_each(|(record, sections)| self.store.keep(record, sections));
        Ok(())
    }

    /// The path of the first file that holds a session's events.
    pub fn path_of(&self, record: RecordNo, progress: &dyn Progress) -> Name {
        let sources: Sources = self.fetch_one(record, Section::Sources, progress).unwrap_or_default();
        let path = sources.sources.first().map(|source| &*source.path).unwrap_or_default();
        self.members(self.group_of(record)).whole_path(path)
    }

    pub(super) fn members<'a>(&'a self, group: &'a Group) -> Members<'a> {
        Members { files: &self.files, members: &group.members }
    }

    pub(super) fn fetch_one<T: DeserializeOwned>(
        &self,
        record: RecordNo,
        section: Section,
        progress: &dyn Progress,
    ) -> Option<T> {
        self.fetch(&[record], section, progress).pop()?.as_deref().map(decode)
    }

    /// For the sections that a scan makes. One is missing from the catalog if it holds a secret, or was damaged.
    pub(super) fn fetch(&self, records: &[RecordNo], section: Section, progress: &dyn Progress) -> Vec<Option<Bytes>> {
        let found = self.stored(records, section);
        let lacking = records.iter().zip(&found).filter(|(_, bytes)| bytes.is_none());
        let groups: BTreeMap<usize, &Group> =
            lacking.map(|(record, _)| self.group_of(*record)).map(|group| (group.records.start, group)).collect();
        if groups.is_empty() {
            return found;
        }
        let format = self.format.as_deref();
        let request = Request {
            format,
            catalog: None,
            titles: true,
            derived: &[],
            derives_in_scan: false,
            loads: None,
            prefilter: None,
            progress,
        };
        let scanner = GroupScanner { files: &self.files, request: &request, keeps_events: false };
        let scanned = scanner.scan_batches(groups.values().map(|group| group.members.to_vec()).collect());
        let mut scanned: BTreeMap<_, _> = scanned.into_iter().map(|group| (group.members.clone(), group)).collect();
        for group in groups.into_values() {
            match scanned.remove(&group.members).filter(|again| xxh3_64(&again.header.bytes) == group.header_hash) {
                Some(again) => (group.records.clone().map(RecordNo::at).zip(again.sessions))
                    .for_each(|(record, session)| self.store.keep(record, session.sections)),
                None => self.report_change(&self.files[group.members[0]].name()),
            }
        }
        self.stored(records, section)
    }

    fn stored(&self, records: &[RecordNo], section: Section) -> Vec<Option<Bytes>> {
        self.store.get(section, &mut records.iter().map(|record| (*record, self.key_of(*record))))
    }

    /// A record's group in the catalog, and its position in that group.
    fn key_of(&self, record: RecordNo) -> Option<(super::store::Row, usize)> {
        let group = self.group_of(record);
        Some((group.row?, record.position() - group.records.start))
    }
}

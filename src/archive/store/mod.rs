//! Holds the sections of records. They are the same bytes in memory and in the catalog, so a catalog cannot change an
//! answer. Whatever goes wrong with the catalog costs a note and some time.

mod catalog;
mod encoding;
mod sqlite;

use std::path::Path;
use std::sync::Mutex;

use anyhow::Result;
pub use catalog::Catalog;
pub use encoding::{Bytes, Encoded, decode, encode};
use foldhash::HashMap;
pub use sqlite::Row;

use super::group::ScannedGroup;
use super::record::Section;
use crate::input::InputFile;
use crate::session::{RecordNo, lock};

/// Where the catalog has a record: its group's row, and its position in the group.
pub type Key = (Row, usize);

#[derive(Default)]
pub struct Store {
    /// The sections that this run has made.
    memory: Mutex<HashMap<(RecordNo, Section), Bytes>>,
    catalog: Mutex<Option<Catalog>>,
    notes: Mutex<Vec<String>>,
}

impl Store {
    /// Opens the catalog and has `read` use it. A damaged one is replaced. `None` if not even a new one can be used.
    pub fn open_catalog<T>(&mut self, path: Option<&Path>, read: impl Fn(&mut Catalog) -> Result<T>) -> Option<T> {
        let path = path?;
        let attempt = || Catalog::open(path).and_then(|mut catalog| Ok((read(&mut catalog)?, catalog)));
        let mut outcome = attempt();
        if let Some(error) = outcome.as_ref().err().filter(|error| sqlite::is_damage(error)) {
            self.give_up(path, "is being rebuilt", error);
            outcome = attempt();
        }
        let (value, catalog) = outcome.inspect_err(|error| self.give_up(path, "was not used", error)).ok()?;
        self.catalog = Some(catalog).into();
        Some(value)
    }

    pub fn has_catalog(&self) -> bool {
        lock(&self.catalog).is_some()
    }

    pub fn keep(&self, record: RecordNo, sections: Vec<(Section, Encoded)>) {
        lock(&self.memory).extend(sections.into_iter().map(|(section, encoded)| ((record, section), encoded.bytes)));
    }

    /// One section of each record, from memory or else from the catalog.
    pub fn get(
        &self,
        section: Section,
        records: &mut dyn Iterator<Item = (RecordNo, Option<Key>)>,
    ) -> Vec<Option<Bytes>> {
        let memory = lock(&self.memory);
        let (mut found, keys): (Vec<Option<Bytes>>, Vec<Option<Key>>) =
            records.map(|(record, key)| (memory.get(&(record, section)).cloned(), key)).unzip();
        drop(memory);
        let lacking = found.iter_mut().zip(keys).filter_map(|(bytes, key)| bytes.is_none().then_some(bytes).zip(key));
        let (slots, keys): (Vec<&mut Option<Bytes>>, Vec<Key>) = lacking.unzip();
        if !keys.is_empty() {
            let sealed = self.with_catalog("was not used", &mut |catalog| catalog.sections(section, &keys));
            slots
                .into_iter()
                .zip(sqlite::unpack_all(sealed.unwrap_or_default()))
                .for_each(|(slot, bytes)| *slot = bytes);
        }
        found
    }

    /// Brings the catalog up to date with a scan. Returns the row that each group was given.
    pub fn save_groups(&self, groups: &[ScannedGroup], files: &[InputFile], format: Option<&str>) -> Vec<Option<Row>> {
        let rows = self.with_catalog("was not updated", &mut |catalog| catalog.save_groups(groups, files, format));
        rows.unwrap_or_else(|| vec![None; groups.len()])
    }

    pub fn save_sections(&self, section: Section, sections: Vec<(Key, Encoded)>) {
        let storable = sections.iter().filter(|(_, encoded)| encoded.is_storable);
        let (keys, bytes): (Vec<Key>, Vec<&[u8]>) = storable.map(|(key, encoded)| (*key, &*encoded.bytes)).unzip();
        if !keys.is_empty() {
            let packed = sqlite::pack_all(&bytes);
            self.with_catalog("was not updated", &mut |catalog| catalog.save_sections(section, &keys, &packed));
        }
    }

    pub fn take_notes(&self) -> Vec<String> {
        std::mem::take(&mut lock(&self.notes))
    }

    /// A catalog that turns out to be damaged is removed, and the rest of the run does without it.
    fn with_catalog<T>(&self, failure: &str, work: &mut dyn FnMut(&mut Catalog) -> Result<T>) -> Option<T> {
        let mut slot = lock(&self.catalog);
        let catalog = slot.as_mut()?;
        let error = match work(catalog) {
            Ok(value) => return Some(value),
            Err(error) => error,
        };
        let path = catalog.path.clone();
        let is_damaged = slot.take_if(|_| sqlite::is_damage(&error)).is_some();
        self.give_up(&path, if is_damaged { "is being rebuilt" } else { failure }, &error);
        None
    }

    fn give_up(&self, path: &Path, what: &str, error: &anyhow::Error) {
        let note = format!("The catalog {} {what}: {error}.", path.display());
        let mut notes = lock(&self.notes);
        if !notes.contains(&note) {
            notes.push(note);
        }
        if sqlite::is_damage(error) {
            sqlite::remove(path);
        }
    }
}

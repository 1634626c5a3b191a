//! Opens an archive: finds the files, takes their groups from the catalog or scans them, and reads the groups' headers.

use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::{Context, Result};
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::group::{Group, GroupScanner, Members, ScannedGroup};
use super::record::GroupHeader;
use super::scan::links;
use super::scan::problems::Problems;
use super::store::{Bytes, Catalog, Row, Store, decode};
use super::{Archive, FileNo, Request, release_memory};
use crate::formats::{self, FORMATS, Hint, Interned, Names};
use crate::input;
use crate::session::{Diagnostics, Header, Labels, Name, RecordNo, SharedSort, lock};

/// Input up to this size on disk is read once: the scan keeps its events for loading.
const SMALL_BYTES: u64 = 4 << 20;
/// Input of up to this many files and bytes is also read once. It is likely one session and has to be held whole
/// anyway.
const ONE_SESSION: (usize, u64) = (100, 32 << 20);
/// Group headers are decoded in parallel, this many at a time.
const HEADERS_AT_ONCE: usize = 512;

pub struct Opened {
    pub archive: Archive,
    /// One for each session, sorted by agent and id.
    pub headers: Vec<Header>,
    pub diagnostics: Diagnostics,
}

impl Archive {
    pub fn open(paths: &[PathBuf], request: &Request<'_>) -> Result<Opened> {
        let (mut files, unreadable) = input::find(paths, formats::companions)?;
        release_memory(&files);
        let left_links = links::leave_out(&mut files);
        if let Some(catalog) = request.catalog {
            Catalog::set_apart(catalog, &mut files)?;
        }
        if request.loads.is_some() {
            files.iter_mut().try_for_each(|file| file.hold().with_context(|| file.name().to_string()))?;
        }
        // Nothing tells whether a pipe holds what it held before.
        let request =
            Request { catalog: request.catalog.filter(|_| !files.iter().any(|file| file.is_pipe)), ..*request };
        let bytes: u64 = files.iter().map(|file| file.size).sum();
        let is_small = bytes <= SMALL_BYTES || (files.len() <= ONE_SESSION.0 && bytes <= ONE_SESSION.1);
        let keeps_events = is_small && request.catalog.is_none() && request.loads.is_some();
        let scanner = GroupScanner { files: &files, request: &request, keeps_events };

        let mut store = Store::default();
        let from_catalog = store.open_catalog(request.catalog, |catalog| Collector::with_catalog(catalog, &scanner));
        let (mut collector, scanned) = from_catalog
            .unwrap_or_else(|| (Collector::default(), scanner.scan_all(FileNo::all(files.len()).collect())));
        let rows = store.save_groups(&scanned, &files, request.format);
        let members =
            scanned.iter().zip(rows).map(|(group, row)| (group.members.clone(), row, group.header.bytes.clone()));
        collector.add(&files, members.map(Ok))?;

        let groups = std::mem::take(&mut collector.groups);
        let mut archive = Archive {
            files: files.into(),
            groups: Vec::new(),
            store,
            format: request.format.map(str::to_owned),
            wanted: request.derived,
            hints: HashMap::default(),
            ruled_out: HashSet::default(),
            kept: Mutex::default(),
            late_problems: Mutex::default(),
        };
        let first_scanned = groups.len() - scanned.len();
        for (group, scanned) in groups[first_scanned..].iter().zip(scanned) {
            archive.keep(group, scanned);
        }
        archive.groups = groups;
        collector.problems.extend([unreadable, left_links].concat());
        release_memory(&archive.files);
        Ok(collector.finish(archive))
    }

    /// Takes over what a scan has made of a group's sessions.
    fn keep(&mut self, group: &Group, scanned: ScannedGroup) {
        for (record, session) in group.records.clone().map(RecordNo::at).zip(scanned.sessions) {
            self.store.keep(record, session.sections);
            lock(&self.kept).extend(session.events.map(|events| (record, events)));
            self.ruled_out.extend(session.is_ruled_out.then_some(record));
        }
    }
}

/// Collects what the groups' headers say. The order in which groups come changes no result.
#[derive(Default)]
struct Collector {
    groups: Vec<Group>,
    headers: Vec<Header>,
    /// The records whose project a hint may name, each with the hint's key.
    project_keys: Vec<(RecordNo, u64)>,
    hints: Vec<(FileNo, Hint)>,
    other_files: Vec<(FileNo, Name)>,
    sidecar_files: Vec<(FileNo, Name)>,
    problems: Problems,
    diagnostics: Diagnostics,
    /// Thousands of headers have the same names and labels.
    names: Names,
    labels: Interned<Vec<Labels>>,
}

impl Collector {
    /// Collects the stored groups that still hold. Returns the groups that the other files make.
    fn with_catalog(catalog: &mut Catalog, scanner: &GroupScanner<'_>) -> Result<(Collector, Vec<ScannedGroup>)> {
        let (mut stored, unknown) = catalog.match_files(scanner.files, scanner.request.format)?;
        release_memory(scanner.files);
        let mut scanned = scanner.scan_batches_of(unknown);
        let tied = catalog.take_tied(&mut stored, &scanned)?;
        scanned.extend(tied);
        let scanned = scanner.join(scanned);
        let mut collector = Collector::default();
        // Growing this list would copy it, and capacity that stays unused costs no memory.
        collector.headers.reserve(scanner.files.len());
        let with_header = |(row, members)| Ok((members, Some(row), catalog.header(row)?));
        collector.add(scanner.files, stored.into_iter().map(with_header))?;
        Ok((collector, scanned))
    }

    /// Each group comes as its members, its row in the catalog and its encoded header.
    fn add(
        &mut self,
        files: &[input::InputFile],
        mut groups: impl ExactSizeIterator<Item = Result<(Box<[FileNo]>, Option<Row>, Bytes)>>,
    ) -> Result<()> {
        self.groups.reserve(groups.len());
        while groups.len() > 0 {
            let some: Vec<_> = groups.by_ref().take(HEADERS_AT_ONCE).collect::<Result<_>>()?;
            let headers: Vec<GroupHeader> = some.par_iter().map(|(_, _, bytes)| decode(bytes)).collect();
            for ((members, row, bytes), header) in some.into_iter().zip(headers) {
                let first = self.headers.len();
                self.add_header(header, Members { files, members: &members });
                let records = first..self.headers.len();
                self.groups.push(Group { members, row, records, header_hash: xxh3_64(&bytes) });
            }
        }
        Ok(())
    }

    fn add_header(&mut self, group: GroupHeader, members: Members<'_>) {
        self.diagnostics.files += group.texts;
        self.diagnostics.notes.extend(group.notes);
        for (format, tally) in group.tallies {
            *self.diagnostics.formats.entry(FORMATS[format].info().name).or_default() += tally;
        }
        let whole = |(member, path): (_, Name)| (members.file(member), members.whole_path(&path));
        self.other_files.extend(group.other_files.into_iter().map(whole));
        self.sidecar_files.extend(group.sidecar_files.into_iter().map(whole));
        self.problems.merge(group.problems.with_paths(|path| members.whole_path(path)));
        self.hints.extend(group.hints.into_iter().map(|(member, hint)| (members.file(member), hint)));
        for (header, project_key) in group.sessions {
            let record = RecordNo::at(self.headers.len());
            self.project_keys.extend(project_key.map(|key| (record, key)));
            let placed = |labels: &Labels| Labels { folder: members.folder(&labels.folder), ..labels.clone() };
            let mut labels: Vec<Labels> = header.labels.iter().map(placed).collect();
            labels.dedup();
            self.headers.push(Header {
                record,
                agent: self.names.of(&header.agent),
                project: self.names.maybe(header.project.as_deref()),
                remote: self.names.maybe(header.remote.as_deref()),
                folder: members.folder(&header.folder),
                labels: self.labels.of(labels),
                ..header
            });
        }
    }

    fn finish(self, mut archive: Archive) -> Opened {
        let Collector { mut headers, mut diagnostics, .. } = self;
        // Of two hints with one key, that of the later file counts.
        archive.hints = in_file_order(self.hints).map(|hint| (hint.key, hint.text)).collect();
        for (record, key) in self.project_keys {
            let project = &mut headers[record.position()].project;
            *project = archive.hints.get(&key).map(|path| Name::from(&**path)).or(project.take());
        }
        headers.sort_unstable_by(|a, b| (&a.agent, &a.id).cmp(&(&b.agent, &b.id)));
        diagnostics.other_files = in_file_order(self.other_files).collect();
        diagnostics.sidecar_files = in_file_order(self.sidecar_files).collect();
        diagnostics.notes.shared_sort();
        self.problems.write_to(&mut diagnostics);
        Opened { archive, headers, diagnostics }
    }
}

fn in_file_order<T>(mut values: Vec<(FileNo, T)>) -> impl Iterator<Item = T> {
    values.sort_by_key(|(file, _)| *file);
    values.into_iter().map(|(_, value)| value)
}

//! Loads whole sessions from their files, several at a time. Each file is read at most once for all of them.

mod plan;

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Mutex;

use anyhow::Result;
use foldhash::HashMap;
use plan::{Plan, WantedText};
use rayon::prelude::*;

use super::record::{IndexSection, Section, Sources};
use super::scan::dispatch::{Digest, Dispatcher, Observer};
use super::scan::text_path;
use super::store::Encoded;
use super::{Archive, Derived, FileNo, Progress};
use crate::facts;
use crate::formats::{AnyEvent, FORMATS, FormatNo, ScannedEvent};
use crate::input::{self, Record};
use crate::session::{
    Activity, Detail, EventNo, Intake, Item, Name, Outlined, Problem, ProblemKind, RecordNo, SessionIndex, SharedSort,
    Text, lock,
};

/// Results are handed over, and their memory freed, after about this many events.
const BATCH_EVENTS: usize = 20_000;

/// A session as its files have it. Nothing in it is masked.
#[derive(Default)]
pub struct Loaded {
    pub activity: Activity,
    /// Filled only with [`Detail::Outline`].
    pub outline: Vec<Outlined>,
    /// The paths of the files that hold its events.
    pub paths: BTreeSet<Name>,
    /// The sections that it was loaded for.
    pub(super) sections: Vec<(Section, Encoded)>,
}

/// What has arrived of one session.
#[derive(Default)]
struct Parts {
    events: Vec<(EventNo, AnyEvent)>,
    outline: Vec<Outlined>,
    /// Saved output by its name, or why it cannot be read.
    saved: Vec<(Name, Result<Text, Problem>)>,
}

/// Is given a session's position among those that were asked for, and the session.
type Build<'b> = &'b (dyn Fn(usize, Loaded) + Sync);

#[derive(Clone, Copy)]
enum Purpose<'a> {
    /// A command uses the session itself.
    Show {
        with_facts: bool,
    },
    Derive(&'a [Derived]),
}

struct Loading<'a> {
    archive: &'a Archive,
    detail: Detail,
    purpose: Purpose<'a>,
    progress: &'a dyn Progress,
    build: Build<'a>,
    plan: Plan,
    /// One for each session, and `None` once it has been built.
    parts: Vec<Mutex<Option<Parts>>>,
}

impl Archive {
    /// Has `build` use each session, on any thread and in any order. `built` is told in order which ones it has had.
    pub fn load(
        &self,
        records: &[RecordNo],
        detail: Detail,
        with_facts: bool,
        progress: &dyn Progress,
        build: Build<'_>,
        built: &mut dyn FnMut(Range<usize>) -> Result<()>,
    ) -> Result<()> {
        Loading::new(self, records, detail, Purpose::Show { with_facts }, progress, build).run(built)
    }

    /// Loads sessions to make these sections of them.
    pub(super) fn load_for(
        &self,
        wanted: &[Derived],
        records: &[RecordNo],
        progress: &dyn Progress,
        build: Build<'_>,
    ) -> Result<()> {
        Loading::new(self, records, Detail::Text, Purpose::Derive(wanted), progress, build).run(&mut |_| Ok(()))
    }

    /// The text of one event as its file has it, or `None` if the session or its file has no such event.
    pub fn verbatim(&self, record: RecordNo, event: EventNo, progress: &dyn Progress) -> Option<String> {
        let Sources { ranges, sources, .. } = self.fetch_one(record, Section::Sources, progress)?;
        let mut places = ranges.iter().flat_map(|it| (it.first..it.first + it.length).map(|at| (it.fragment, at)));
        let (source, position) = places.nth(event.position())?;
        let source = &sources[source as usize];
        let members = self.members(self.group_of(record));
        let path = members.whole_path(&source.path);
        let mut verbatim = None;
        let mut is_confirmed = false;
        let mut observer = |format, digest: Digest, record: &Record<'_>, event: &mut dyn ScannedEvent| {
            is_confirmed |= format == source.format && digest == source.digest;
            if format == source.format && digest.events - 1 == position {
                let is_all = record.is_whole && !record.is_shortened && event.json().is(record.json);
                let as_written =
                    || if is_all { String::from_utf8_lossy(record.raw) } else { event.json().to_text() }.into_owned();
                verbatim = Some(event.restored().unwrap_or_else(as_written));
            }
        };
        let mut numbers = 0..;
        input::read(&self.files[members.file(source.place.member)], &mut |text| {
            if numbers.next() == Some(source.place.text) {
                self.scan_again(text, &path, Detail::Text, &mut observer);
            }
        });
        if !is_confirmed {
            self.report_change(&path);
        }
        verbatim
    }

    /// Shows `observer` every event of a text. Those that it does not take are dropped.
    fn scan_again(&self, text: input::Text<'_>, path: &Name, detail: Detail, observer: Observer<'_>) {
        let mut observer = |format: FormatNo, digest: Digest, record: &Record<'_>, event: &mut dyn ScannedEvent| {
            observer(format, digest, record, event);
            record.shortening(path).into_iter().for_each(|problem| lock(&self.late_problems).push(problem));
            event.take();
        };
        text.records(&mut Dispatcher::new(path, Intake::new(detail), &mut observer));
    }

    pub(super) fn report_change(&self, path: &Name) {
        let message = "was cut, rewritten or removed while it was being read; its sessions may be shown in part";
        lock(&self.late_problems).push(Problem::in_file(path, ProblemKind::Changed, message));
    }
}

impl<'a> Loading<'a> {
    fn new(
        archive: &'a Archive,
        records: &[RecordNo],
        detail: Detail,
        purpose: Purpose<'a>,
        progress: &'a dyn Progress,
        build: Build<'a>,
    ) -> Self {
        let kept =
            records.iter().map(|record| lock(&archive.kept).remove(record).filter(|_| detail != Detail::Outline));
        let kept: Vec<Option<Vec<(EventNo, AnyEvent)>>> = kept.collect();
        let with_saved = match purpose {
            Purpose::Show { .. } => detail == Detail::Text,
            Purpose::Derive(wanted) => wanted.iter().any(|derived| derived.reads_saved),
        };
        let plan = Plan::new(archive, records, &|slot| kept[slot].is_some(), with_saved, progress);
        let parts =
            kept.into_iter().map(|events| Some(Parts { events: events.unwrap_or_default(), ..Parts::default() }));
        Loading { archive, detail, purpose, progress, build, plan, parts: parts.map(Mutex::new).collect() }
    }

    fn run(&self, built: &mut dyn FnMut(Range<usize>) -> Result<()>) -> Result<()> {
        let files = &self.archive.files;
        let mut unread: BTreeSet<FileNo> = self.plan.sessions.iter().flat_map(|it| &it.files).copied().collect();
        if !unread.is_empty() {
            self.progress.start("loading", unread.iter().map(|file| files[*file].size).sum());
        }
        for batch in self.plan.batches(BATCH_EVENTS) {
            let of_batch = self.plan.sessions[batch.clone()].iter().flat_map(|session| &session.files);
            let mut to_read: Vec<FileNo> = of_batch.copied().filter(|file| unread.remove(file)).collect();
            to_read.shared_sort_by_key(|file| std::cmp::Reverse(files[*file].size));
            to_read.into_iter().par_bridge().for_each(|file| self.read(file));
            batch.clone().into_par_iter().for_each(|slot| self.finish(slot));
            built(batch)?;
        }
        Ok(())
    }

    fn read(&self, number: FileNo) {
        let file = &self.archive.files[number];
        let mut unread: HashMap<u32, &WantedText> = self.plan.texts_of(number).collect();
        let mut unconfirmed = Vec::new();
        let mut numbers = 0..;
        input::read(file, &mut |text| {
            let Some(wanted) = numbers.next().and_then(|number| unread.remove(&number)) else { return };
            let path = text_path(file, text.member);
            if wanted.saved.is_empty() {
                return unconfirmed.extend((!self.read_events(text, &path, wanted)).then_some(path));
            }
            let output = text.whole().map(|text| Intake::new(Detail::Text).whole(&text));
            let output = output.map_err(|fault| Problem::in_file(&path, fault.kind, fault.message));
            for (slot, name) in &wanted.saved {
                self.deliver(*slot, &mut |parts| parts.saved.push((name.clone(), output.clone())));
            }
        });
        self.progress.advance(file.size);
        unconfirmed.extend((!unread.is_empty()).then(|| file.name()));
        unconfirmed.iter().for_each(|path| self.archive.report_change(path));
    }

    /// Hands a text's events to their sessions. Returns whether all were as the scan had found them.
    fn read_events(&self, text: input::Text<'_>, path: &Name, wanted: &WantedText) -> bool {
        let mut confirmed = 0;
        self.archive.scan_again(text, path, self.detail, &mut |format, digest, record, event| {
            let Some(source) = wanted.sources.iter().find(|source| source.format == format) else { return };
            confirmed += usize::from(digest == source.digest);
            let Some((slot, number)) = source.destination(digest.events - 1) else { return };
            self.deliver(slot, &mut |parts| {
                if self.detail == Detail::Outline {
                    let summary = event.summary(Intake::new(Detail::Text));
                    parts.outline.push(Outlined { event: number, path: path.clone(), line: record.line, summary });
                } else {
                    parts.events.extend(event.take().map(|event| (number, event)));
                }
            });
        });
        confirmed == wanted.sources.len()
    }

    /// Building a session as soon as it is whole bounds the memory for a file that holds thousands.
    fn deliver(&self, slot: usize, add: &mut dyn FnMut(&mut Parts)) {
        let is_whole = lock(&self.parts[slot]).as_mut().is_some_and(|parts| {
            add(parts);
            parts.events.len() + parts.outline.len() + parts.saved.len() == self.plan.sessions[slot].parts
        });
        if is_whole {
            self.finish(slot);
        }
    }

    fn finish(&self, slot: usize) {
        let Some(Parts { mut events, mut outline, saved }) = lock(&self.parts[slot]).take() else { return };
        events.sort_unstable_by_key(|(number, _)| *number);
        outline.sort_unstable_by_key(|outlined| outlined.event);
        let session = &self.plan.sessions[slot];
        let mut loaded = Loaded { outline, paths: session.paths.clone(), ..Loaded::default() };
        // Readers get the index as they made it, since a masked id would match nothing in the events.
        let stored = || self.archive.fetch_one::<IndexSection>(session.record, Section::Index, self.progress);
        if let Some(stored) = (self.detail != Detail::Outline).then(stored).flatten() {
            let format = stored.format();
            let index = stored.into_index(self.archive.members(self.archive.group_of(session.record)));
            loaded.activity = FORMATS[format].load(&index, events, Intake::new(self.detail));
            self.add_facts(&index, &mut loaded, saved);
        }
        (self.build)(slot, loaded);
    }

    /// What the models saw is measured before the saved output takes its place.
    fn add_facts(&self, index: &SessionIndex, loaded: &mut Loaded, saved: Vec<(Name, Result<Text, Problem>)>) {
        let Loaded { activity, sections, .. } = loaded;
        match self.purpose {
            Purpose::Show { with_facts } => {
                if with_facts {
                    facts::measure(index, activity);
                }
                self.fill_saved(&mut activity.items, saved);
                facts::commits::fill(index, activity);
            }
            Purpose::Derive(wanted) => {
                let for_catalog = self.archive.store.has_catalog();
                let (later, first): (Vec<&Derived>, Vec<&Derived>) = wanted.iter().partition(|it| it.reads_saved);
                sections.extend(first.iter().map(|derived| derived.make(index, activity, for_catalog)));
                self.fill_saved(&mut activity.items, saved);
                sections.extend(later.iter().map(|derived| derived.make(index, activity, for_catalog)));
            }
        }
    }

    /// Gives results their whole output, of which the model saw only the start.
    fn fill_saved(&self, items: &mut [Item], saved: Vec<(Name, Result<Text, Problem>)>) {
        let saved: HashMap<Name, Result<Text, Problem>> = saved.into_iter().collect();
        for output in items.iter_mut().filter_map(Item::output_mut) {
            match output.saved_as.as_ref().and_then(|name| saved.get(name)) {
                Some(Ok(text)) => output.text = text.clone(),
                Some(Err(problem)) => lock(&self.archive.late_problems).push(problem.clone()),
                None => {}
            }
        }
    }
}

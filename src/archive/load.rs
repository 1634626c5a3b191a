//! The second pass: whole sessions, several at a time, with every file swept at most once.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard};

use anyhow::Result;
use rayon::prelude::*;

use super::dispatch::{Digest, Dispatcher};
use super::open::Archive;
use super::options::{Progress, Want};
use super::scan::text_path;
use crate::formats::{AnyEvent, FORMATS, ScannedEvent};
use crate::input::{self, Record};
use crate::session::{Activity, Detail, EventNo, Intake, Outlined, Problem, ProblemKind, Session};

/// Results are handed over, and their memory freed, after about this many events.
const BATCH_EVENTS: u32 = 20_000;

/// Events of one origin that one of the chosen sessions is waiting for.
struct Request {
    first: u32,
    length: u32,
    slot: usize,
    first_event: u32,
}

/// A session on its way from events to a result.
enum Slot<T> {
    Gathering { events: Vec<(EventNo, AnyEvent)>, outline: Vec<Outlined> },
    Building,
    Done(T),
}

struct Loading<'a, T, F> {
    archive: &'a Archive,
    chosen: &'a [usize],
    want: Want,
    build: F,
    /// By origin, each sorted by `first`.
    requests: BTreeMap<usize, Vec<Request>>,
    slots: Vec<Mutex<Slot<T>>>,
}

impl Archive {
    /// Loads the sessions at the positions `chosen`. `build` turns each into a result, on any thread, and `consume`
    /// gets the results in order. Files that have changed since the first pass are added to the diagnostics.
    pub fn load<'a, T: Send>(
        &'a self,
        chosen: &'a [usize],
        want: Want,
        progress: &dyn Progress,
        build: impl Fn(Session<'a>) -> T + Sync,
        mut consume: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        let loading = Loading::new(self, chosen, want, build);
        let kept = std::mem::take(&mut *lock(&self.kept));
        let files_of = |slots: &[usize]| -> BTreeSet<usize> {
            slots
                .iter()
                .flat_map(|session| &self.places[*session])
                .map(|run| self.origins[run.fragment as usize].file)
                .collect()
        };
        let mut unswept = if kept.is_empty() { files_of(chosen) } else { BTreeSet::new() };
        progress.start("loading", unswept.iter().map(|file| self.files[*file].size).sum());
        kept.into_par_iter().filter(|(origin, _)| loading.requests.contains_key(origin)).for_each(
            |(origin, events)| {
                events
                    .into_each()
                    .zip(0..)
                    .for_each(|(event, at)| loading.deliver(origin, at, |_| (Some(event), None)));
            },
        );
        let mut start = 0;
        while start < chosen.len() {
            let end = start + self.batch_length(&chosen[start..]);
            let mut files: Vec<usize> =
                files_of(&chosen[start..end]).into_iter().filter(|file| unswept.remove(file)).collect();
            files.sort_by_key(|file| std::cmp::Reverse(self.files[*file].size));
            files.into_iter().par_bridge().for_each(|file| loading.sweep(file, progress));
            for slot in start..end {
                loading.finish(slot);
                if let Slot::Done(result) = std::mem::replace(&mut *lock(&loading.slots[slot]), Slot::Building) {
                    consume(result)?;
                }
            }
            start = end;
        }
        Ok(())
    }

    /// How many of the sessions are loaded together. A batch has a session for each thread, however long they are.
    fn batch_length(&self, sessions: &[usize]) -> usize {
        let most_per_session = (BATCH_EVENTS / rayon::current_num_threads() as u32).max(1);
        let mut events = 0;
        for (taken, session) in sessions.iter().enumerate() {
            if events >= BATCH_EVENTS {
                return taken;
            }
            events += self.sessions[*session].events.clamp(1, most_per_session);
        }
        sessions.len()
    }

    /// An event's origin, and its position there.
    fn locate(&self, session: usize, event: EventNo) -> Option<(usize, u32)> {
        let mut before = event.get() - 1;
        for run in &self.places[session] {
            if before < run.length {
                return Some((run.fragment as usize, run.first + before));
            }
            before -= run.length;
        }
        None
    }

    /// The text of one event as its file has it, or `None` if the session or its file has no such event.
    pub fn verbatim(&self, session: usize, event: EventNo) -> Option<String> {
        let (wanted, position) = self.locate(session, event)?;
        let mut text = None;
        let mut is_confirmed = false;
        self.sweep(self.origins[wanted].file, Detail::Text, &mut |origin, digest, record, event| {
            is_confirmed |= origin == wanted && digest == self.origins[wanted].digest;
            if origin == wanted && digest.events - 1 == position {
                let is_all = record.is_whole && !record.is_shortened && event.json().is(record.json);
                let as_written =
                    || if is_all { String::from_utf8_lossy(record.raw) } else { event.json().to_text() }.into_owned();
                text = Some(event.restored().unwrap_or_else(as_written));
            }
        });
        if !is_confirmed {
            self.report_change(wanted);
        }
        text.map(|text| self.mask.record(text))
    }

    fn report_change(&self, origin: usize) {
        let message = "was cut, rewritten or removed while it was being read; its sessions may be shown in part";
        let problem = Problem::in_file(&self.origins[origin].path(&self.files), ProblemKind::Changed, message);
        self.diagnostics.report_change(self.mask.problem(problem));
    }

    /// Reads a file again, and shows `each` every event with its origin.
    fn sweep(
        &self,
        file: usize,
        detail: Detail,
        each: &mut dyn FnMut(usize, Digest, &Record<'_>, &mut dyn ScannedEvent),
    ) {
        let mut texts = 0..;
        input::read(&self.files[file], &mut |text| {
            let path = text_path(&self.files[file], text.member);
            let number = texts.next().unwrap_or_default();
            let first = self.origins.partition_point(|origin| (origin.file, origin.text) < (file, number));
            let origins = || {
                (first..)
                    .zip(&self.origins[first..])
                    .take_while(|(_, origin)| (origin.file, origin.text) == (file, number))
            };
            let mut observer = |format: usize, digest: Digest, record: &Record<'_>, event: &mut dyn ScannedEvent| {
                if let Some((origin, _)) = origins().find(|(_, origin)| origin.format == format) {
                    each(origin, digest, record, event);
                    if let Some(problem) = record.shortening(&path) {
                        self.diagnostics.report_change(self.mask.problem(problem));
                    }
                }
                event.take();
            };
            if origins().next().is_some() {
                text.records(&mut Dispatcher::new(&path, Intake::new(detail), &mut observer));
            }
        });
    }
}

impl<'a, T: Send, F: Fn(Session<'a>) -> T + Sync> Loading<'a, T, F> {
    fn new(archive: &'a Archive, chosen: &'a [usize], want: Want, build: F) -> Self {
        let mut requests: BTreeMap<usize, Vec<Request>> = BTreeMap::new();
        for (slot, session) in chosen.iter().enumerate() {
            let mut first_event = 0;
            for run in &archive.places[*session] {
                requests.entry(run.fragment as usize).or_default().push(Request {
                    first: run.first,
                    length: run.length,
                    slot,
                    first_event,
                });
                first_event += run.length;
            }
        }
        requests.values_mut().for_each(|requests| requests.sort_unstable_by_key(|request| request.first));
        let slots =
            chosen.iter().map(|_| Mutex::new(Slot::Gathering { events: Vec::new(), outline: Vec::new() })).collect();
        Loading { archive, chosen, want, build, requests, slots }
    }

    fn sweep(&self, file: usize, progress: &dyn Progress) {
        let origins = &self.archive.origins;
        let first = origins.partition_point(|origin| origin.file < file);
        let end = origins.partition_point(|origin| origin.file <= file);
        let mut unconfirmed: BTreeSet<usize> = self.requests.range(first..end).map(|(origin, _)| *origin).collect();
        self.archive.sweep(file, self.want.detail().unwrap_or(Detail::Text), &mut |origin, digest, record, event| {
            if digest == origins[origin].digest {
                unconfirmed.remove(&origin);
            }
            self.deliver(origin, digest.events - 1, |number| match self.want {
                Want::Outline => {
                    let mask = self.archive.mask;
                    let glance = mask.glance(event.glance(Intake::new(Detail::Text)));
                    (
                        None,
                        Some(Outlined {
                            event: number,
                            path: mask.path(&origins[origin].path(&self.archive.files)),
                            line: record.line,
                            glance,
                        }),
                    )
                }
                Want::Spans | Want::Text | Want::Gist(_) => (event.take(), None),
            });
        });
        progress.advance(self.archive.files[file].size);
        for origin in unconfirmed {
            self.archive.report_change(origin);
        }
    }

    /// Gives the event at a position in its origin to the session that waits for it, if one does.
    fn deliver(&self, origin: usize, at: u32, make: impl FnOnce(EventNo) -> (Option<AnyEvent>, Option<Outlined>)) {
        let requests = self.requests.get(&origin).map_or(&[][..], Vec::as_slice);
        let request = requests[..requests.partition_point(|request| request.first <= at)].last();
        let Some(request) = request.filter(|request| at < request.first + request.length) else { return };
        let number = EventNo::at((request.first_event + at - request.first) as usize);
        let (event, outlined) = make(number);
        let mut slot = lock(&self.slots[request.slot]);
        if let Slot::Gathering { events, outline } = &mut *slot {
            events.extend(event.map(|event| (number, event)));
            outline.extend(outlined);
            // Building a session as soon as it is whole bounds the memory for a file that holds thousands.
            if events.len() + outline.len() == self.archive.sessions[self.chosen[request.slot]].events as usize {
                drop(slot);
                self.finish(request.slot);
            }
        }
    }

    fn finish(&self, slot: usize) {
        let (mut events, mut outline) = {
            let mut slot = lock(&self.slots[slot]);
            let Slot::Gathering { events, outline } = &mut *slot else { return };
            let gathered = (std::mem::take(events), std::mem::take(outline));
            *slot = Slot::Building;
            gathered
        };
        events.sort_by_key(|(number, _)| *number);
        outline.sort_by_key(|outlined| outlined.event);
        let index = &self.archive.sessions[self.chosen[slot]];
        let format = FORMATS.iter().find(|format| format.name() == index.format);
        let mut activity = Activity::default();
        if let Some((format, detail)) = format.zip(self.want.detail()) {
            let Archive { saved, files, diagnostics, mask, .. } = self.archive;
            let intake = Intake::new(detail);
            activity = format.load(index, events, intake);
            for problem in saved.fill(index, &mut activity.items, files, intake) {
                diagnostics.report_change(mask.problem(problem));
            }
            mask.activity(&mut activity);
        }
        let origins: BTreeSet<u32> = self.archive.places[self.chosen[slot]].iter().map(|run| run.fragment).collect();
        let path_of = |origin| self.archive.mask.path(&self.archive.origins[origin as usize].path(&self.archive.files));
        let paths = origins.into_iter().map(path_of).collect();
        *lock(&self.slots[slot]) = Slot::Done((self.build)(Session { index, activity, outline, paths }));
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no thread panics while it holds a lock")
}

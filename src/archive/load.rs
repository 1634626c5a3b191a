//! The second pass: whole sessions, several at a time, with every file swept at most once.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard};

use anyhow::Result;
use rayon::prelude::*;

use super::dispatch::{Digest, Dispatcher};
use super::scan::text_path;
use super::{Archive, Progress};
use crate::formats::{AnyEvent, FORMATS, Sighting};
use crate::input::{self, Record};
use crate::session::{Activity, Detail, EventNo, Intake, Outlined, Problem, ProblemKind, Session};

/// Results are handed over, and their memory freed, after about this many events.
const BATCH_EVENTS: u32 = 20_000;

/// What a loaded session is to hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Want {
    Spans,
    Text,
    Outline,
}

impl Want {
    /// How much the readers must keep of each event, if the session is built from what they keep.
    pub(super) fn detail(self) -> Option<Detail> {
        match self {
            Want::Spans => Some(Detail::Spans),
            Want::Text => Some(Detail::Text),
            Want::Outline => None,
        }
    }
}

/// Events of one origin that one of the chosen sessions is waiting for.
struct Order {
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
    orders: BTreeMap<usize, Vec<Order>>,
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
        kept.into_par_iter().filter(|(origin, _)| loading.orders.contains_key(origin)).for_each(|(origin, events)| {
            events.into_each().zip(0..).for_each(|(event, at)| loading.deliver(origin, at, |_| (Some(event), None)));
        });
        let mut start = 0;
        while start < chosen.len() {
            let mut events = 0;
            let fits = |session: &&usize| {
                let has_room = events < BATCH_EVENTS;
                events +=
                    self.sessions[**session].events.min(BATCH_EVENTS / rayon::current_num_threads() as u32).max(1);
                has_room
            };
            let end = start + chosen[start..].iter().take_while(fits).count();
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

    /// The text of one event as its file has it, or `None` if the session or its file has no such event.
    pub fn verbatim(&self, session: usize, event: EventNo) -> Option<String> {
        let mut skipped = event.get() - 1;
        let run = self.places[session]
            .iter()
            .find(|run| skipped.checked_sub(run.length).map(|rest| skipped = rest).is_none())?;
        let wanted = run.fragment as usize;
        let mut text = None;
        let mut is_confirmed = false;
        self.sweep(self.origins[wanted].file, Detail::Text, &mut |origin, digest, record, event| {
            is_confirmed |= origin == wanted && digest == self.origins[wanted].digest;
            if origin == wanted && digest.events - 1 == run.first + skipped {
                let is_all = record.is_whole && event.json().is(record.json);
                let as_written =
                    || if is_all { String::from_utf8_lossy(record.raw) } else { event.json().to_text() }.into_owned();
                text = Some(event.restored().unwrap_or_else(as_written));
            }
        });
        if !is_confirmed {
            self.report_change(wanted);
        }
        text
    }

    fn report_change(&self, origin: usize) {
        let message = "was cut, rewritten or removed while it was being read; its sessions may be shown in part";
        self.diagnostics.report_change(Problem::in_file(&self.origins[origin].path, ProblemKind::Changed, message));
    }

    /// Reads a file again, and shows `each` every event with its origin.
    fn sweep(&self, file: usize, detail: Detail, each: &mut dyn FnMut(usize, Digest, &Record<'_>, &mut dyn Sighting)) {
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
            let mut observer = |format: usize, digest: Digest, record: &Record<'_>, event: &mut dyn Sighting| {
                if let Some((origin, _)) = origins().find(|(_, origin)| origin.format == format) {
                    each(origin, digest, record, event);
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
        let mut orders: BTreeMap<usize, Vec<Order>> = BTreeMap::new();
        for (slot, session) in chosen.iter().enumerate() {
            let mut first_event = 0;
            for run in &archive.places[*session] {
                orders.entry(run.fragment as usize).or_default().push(Order {
                    first: run.first,
                    length: run.length,
                    slot,
                    first_event,
                });
                first_event += run.length;
            }
        }
        orders.values_mut().for_each(|orders| orders.sort_unstable_by_key(|order| order.first));
        let slots =
            chosen.iter().map(|_| Mutex::new(Slot::Gathering { events: Vec::new(), outline: Vec::new() })).collect();
        Loading { archive, chosen, want, build, orders, slots }
    }

    fn sweep(&self, file: usize, progress: &dyn Progress) {
        let origins = &self.archive.origins;
        let first = origins.partition_point(|origin| origin.file < file);
        let end = origins.partition_point(|origin| origin.file <= file);
        let mut unconfirmed: BTreeSet<usize> = self.orders.range(first..end).map(|(origin, _)| *origin).collect();
        self.archive.sweep(file, self.want.detail().unwrap_or(Detail::Text), &mut |origin, digest, record, event| {
            if digest == origins[origin].digest {
                unconfirmed.remove(&origin);
            }
            self.deliver(origin, digest.events - 1, |number| match self.want {
                Want::Outline => {
                    let path = origins[origin].path.clone();
                    let line = record.line;
                    (
                        None,
                        Some(Outlined { event: number, path, line, glance: event.glance(Intake::new(Detail::Text)) }),
                    )
                }
                Want::Spans | Want::Text => (event.take(), None),
            });
        });
        progress.advance(self.archive.files[file].size);
        for origin in unconfirmed {
            self.archive.report_change(origin);
        }
    }

    /// Gives the event at a position in its origin to the session that waits for it, if one does.
    fn deliver(&self, origin: usize, at: u32, make: impl FnOnce(EventNo) -> (Option<AnyEvent>, Option<Outlined>)) {
        let orders = self.orders.get(&origin).map_or(&[][..], Vec::as_slice);
        let order = orders[..orders.partition_point(|order| order.first <= at)].last();
        let Some(order) = order.filter(|order| at < order.first + order.length) else { return };
        let number = EventNo::at((order.first_event + at - order.first) as usize);
        let (event, outlined) = make(number);
        let mut slot = lock(&self.slots[order.slot]);
        if let Slot::Gathering { events, outline } = &mut *slot {
            events.extend(event.map(|event| (number, event)));
            outline.extend(outlined);
            // Building a session as soon as it is whole bounds the memory for a file that holds thousands.
            if events.len() + outline.len() == self.archive.sessions[self.chosen[order.slot]].events as usize {
                drop(slot);
                self.finish(order.slot);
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
        let activity = format
            .zip(self.want.detail())
            .map_or_else(Activity::default, |(format, detail)| format.load(index, events, Intake::new(detail)));
        *lock(&self.slots[slot]) = Slot::Done((self.build)(Session { index, activity, outline }));
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no thread panics while it holds a lock")
}

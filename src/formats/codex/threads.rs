//! Merges the rollouts of each thread: what twins share counts once, and segments follow one another.

use std::cmp::Reverse;
use std::mem::{Discriminant, discriminant};

use foldhash::HashSet;

use super::event::{Event, Header, Kind};
use crate::formats::shared::paths::{file_stem};
use crate::formats::places::{EventRef, Fragment};
use crate::formats::reader::{Findings};
use crate::session::{Name, Time};

pub struct Thread<'a> {
    pub id: Name,
    /// `None` if it was lost to damage.
    pub header: Option<&'a Header>,
    pub places: Vec<EventRef>,
    pub events: Vec<&'a Event>,
}

/// A header and the lines after it.
struct Rollout<'a> {
    thread: Name,
    header: Option<&'a Header>,
    first: EventRef,
    events: &'a [Event],
}

impl Rollout<'_> {
    /// What twins have in common and segments do not.
    fn identity(&self) -> (bool, Option<&(Name, u32)>, Option<Time>) {
        match self.header {
            Some(Header { base: None, created, .. }) => (false, None, *created),
            header => (true, header.and_then(|header| header.base.as_ref()), self.events[0].at),
        }
    }
}

/// The thread that a file is named after: `rollout-<time>-<thread id>[_<rollout id>]`.
pub fn thread_in_name(path: &str) -> Option<&str> {
    file_stem(path).strip_prefix("rollout-")?.get("0000-00-00T00-00-00-".len()..)?.split('_').next()
}

/// Every thread, sorted by id.
pub fn threads<'a>(fragments: &[Fragment<'a, Event>], findings: &mut Findings) -> Vec<Thread<'a>> {
    let mut rollouts: Vec<_> = fragments.iter().zip(0..).flat_map(|(file, at)| rollouts(file, at)).collect();
    rollouts.sort_by(|a, b| {
        (&a.thread, a.identity(), Reverse(a.events.len())).cmp(&(&b.thread, b.identity(), Reverse(b.events.len())))
    });
    rollouts.chunk_by(|a, b| a.thread == b.thread).map(|rollouts| join(rollouts, findings)).collect()
}

/// What a line has in common with its copy in a twin.
#[derive(PartialEq, Eq, Hash)]
enum Stamp {
    /// Usage is known by its own numbers, since a migration can give it a new time.
    Usage(u64),
    Line(Option<Time>, Discriminant<Kind>),
}

fn stamp(event: &Event) -> Stamp {
    match &event.kind {
        Kind::Count(count) if count.total.is_some() => Stamp::Usage(count.total.unwrap_or_default()),
        Kind::Record(record) => Stamp::Usage(record.response),
        kind => Stamp::Line(event.at, discriminant(kind)),
    }
}

/// The number of calls that some lines report.
fn count_reported<'a>(events: impl Iterator<Item = &'a Event>) -> u64 {
    let mut totals = HashSet::default();
    let mut is_covered = false;
    let mut calls = 0;
    for event in events {
        match &event.kind {
            Kind::Record(_) => {
                is_covered = true;
                calls += 1;
            }
            Kind::Count(count) if totals.insert(count.total) && count.usage.is_some() => {
                calls += u64::from(!is_covered);
                is_covered = false;
            }
            _ => {}
        }
    }
    calls
}

fn rollouts<'a>(file: &Fragment<'a, Event>, fragment: u32) -> Vec<Rollout<'a>> {
    let events = file.events;
    let (mut found, mut start) = (Vec::<Rollout<'a>>::new(), 0);
    for end in 1..=events.len() {
        let is_cut = events.get(end).is_none_or(|event| match event.kind {
            Kind::Header(_) | Kind::Title(_) => true,
            // A rollout joined to a copy of itself starts over, line for line.
            Kind::RepeatedHeader => {
                let stamp = |at: usize| events.get(at).map(stamp);
                event.at == events[start].at && (1..4).all(|step| stamp(start + step) == stamp(end + step))
            }
            _ => matches!(events[start].kind, Kind::Title(_)),
        });
        if !is_cut {
            continue;
        }
        let header = match &events[start].kind {
            Kind::Header(header) => Some(&**header),
            Kind::RepeatedHeader => found.last().and_then(|rollout| rollout.header),
            _ => None,
        };
        if !matches!(events[start].kind, Kind::Title(_)) {
            let from_name = || thread_in_name(file.path).unwrap_or(file_stem(file.path)).into();
            let thread = header.map_or_else(from_name, |header| header.id.clone());
            found.push(Rollout {
                thread,
                header,
                first: EventRef { fragment, index: start as u32 },
                events: &events[start..end],
            });
        }
        start = end;
    }
    found
}

/// `rollouts` are those of one thread. Of twins the longest comes first.
fn join<'a>(rollouts: &[Rollout<'a>], findings: &mut Findings) -> Thread<'a> {
    let mut segments: Vec<&[Rollout<'a>]> =
        rollouts.chunk_by(|a, b| a.identity() == b.identity() && b.header.is_some()).collect();
    segments.sort_by_key(|twins| (twins[0].identity().0, twins[0].events[0].at));
    let header = segments.iter().find_map(|twins| twins[0].header);
    let mut thread = Thread { id: rollouts[0].thread.clone(), header, places: Vec::new(), events: Vec::new() };
    for twins in segments {
        for (nth, rollout) in twins.iter().enumerate() {
            // Without its header a rollout may be a damaged twin as well as a later part.
            let may_repeat = nth > 0 || (rollout.header.is_none() && !thread.events.is_empty());
            let is_new = if may_repeat { new_lines(rollout, &thread) } else { vec![true; rollout.events.len()] };
            let mut repeated = Vec::new();
            for ((event, is_new), index) in rollout.events.iter().zip(is_new).zip(rollout.first.index..) {
                if is_new {
                    thread.places.push(EventRef { index, ..rollout.first });
                    thread.events.push(event);
                } else {
                    repeated.push(event);
                }
            }
            findings.duplicate_events += repeated.len() as u64;
            findings.duplicate_calls += count_reported(repeated.into_iter());
        }
    }
    thread
}

/// Which lines of a rollout add to a thread. Twins diverge when the thread went on in two places.
fn new_lines(rollout: &Rollout<'_>, thread: &Thread<'_>) -> Vec<bool> {
    let held: HashSet<Stamp> = thread.events.iter().map(|event| stamp(event)).collect();
    let mut is_new: Vec<bool> = rollout.events.iter().map(|event| !held.contains(&stamp(event))).collect();
    // A migration rewrites a rollout in other records, so only new usage or a new prompt shows new work.
    let shows_work = |event: &Event| matches!(event.kind, Kind::Count(_) | Kind::Record(_) | Kind::Prompt(_));
    let first_work = rollout.events.iter().zip(&is_new).position(|(event, is_new)| *is_new && shows_work(event));
    let Some(first_work) = first_work else {
        return if rollout.header.is_some() { vec![false; is_new.len()] } else { is_new };
    };
    // The other twin may have changed its model or tier since they parted, so this one's are stated again.
    let shared = &rollout.events[..first_work];
    let model = shared.iter().rposition(|event| matches!(&event.kind, Kind::Settings(it) if it.model.is_some()));
    let tier = shared.iter().rposition(|event| matches!(&event.kind, Kind::Settings(it) if it.tier.is_some()));
    for line in model.into_iter().chain(tier) {
        is_new[line] = true;
    }
    is_new
}

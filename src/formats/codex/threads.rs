//! Merges the rollouts of each thread: twins count once, and segments follow one another.

use std::cmp::Reverse;
use std::mem::{Discriminant, discriminant};

use foldhash::HashSet;

use super::event::{Event, Header, Kind};
use crate::formats::shared::file_stem;
use crate::formats::{EventRef, Findings, Fragment};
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
    rollouts.dedup_by(|twin, longest| {
        let is_twin = (&twin.thread, twin.identity()) == (&longest.thread, longest.identity()) && twin.header.is_some();
        if is_twin {
            findings.duplicate_events += twin.events.len() as u64;
            findings.duplicate_calls += super::calls::count_reported(twin.events);
        }
        is_twin
    });
    rollouts.chunk_by_mut(|a, b| a.thread == b.thread).map(|segments| join(segments, findings)).collect()
}

/// What a line has in common with its copy in a twin.
fn stamp(event: &Event) -> (Option<Time>, Discriminant<Kind>) {
    (event.at, discriminant(&event.kind))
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

fn join<'a>(segments: &mut [Rollout<'a>], findings: &mut Findings) -> Thread<'a> {
    segments.sort_by_key(|segment| (segment.identity().0, segment.events[0].at));
    let header = segments.iter().find_map(|segment| segment.header);
    let mut thread = Thread { id: segments[0].thread.clone(), header, places: Vec::new(), events: Vec::new() };

    for segment in segments {
        // Without its header a rollout may be a damaged twin as well as a later part.
        let held = thread.events.iter().take_while(|_| segment.header.is_none());
        let held: HashSet<_> = held.map(|event| stamp(event)).collect();
        for (event, index) in segment.events.iter().zip(segment.first.index..) {
            if held.contains(&stamp(event)) && !matches!(event.kind, Kind::Count(_) | Kind::Record(_)) {
                findings.duplicate_events += 1;
            } else {
                thread.places.push(EventRef { index, ..segment.first });
                thread.events.push(event);
            }
        }
    }
    thread
}

//! Merges the rollouts of each thread: what twins share counts once, and segments follow one another.

use std::cmp::Reverse;

use foldhash::HashSet;

use super::event::{Base, Event, Header, Kind, Settings};
use super::rollouts::{self, Fingerprint, Rollout, fingerprint};
use super::usage::RepeatFilter;
use crate::formats::places::{EventRef, Fragment, FragmentNo};
use crate::formats::reader::ResolveReport;
use crate::session::{Name, SharedSort, Time};

/// One agent's lines, each once. A *line* number is a position in `events` and in `places`.
pub struct Thread<'a> {
    pub id: Name,
    /// `None` if the header was lost to damage.
    pub header: Option<&'a Header>,
    pub places: Vec<EventRef>,
    pub events: Vec<&'a Event>,
}

/// Which segment of its thread a rollout is. Twins are the same segment.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Segment<'a> {
    First {
        created: Option<Time>,
    },
    /// The rollout continues from a base, or has lost its header.
    Later {
        base: Option<&'a Base>,
        starts_at: Option<Time>,
    },
}

impl<'a> Segment<'a> {
    fn of(rollout: &Rollout<'a>) -> Segment<'a> {
        match rollout.header {
            Some(Header { base: None, created, .. }) => Segment::First { created: *created },
            header => Segment::Later { base: header.and_then(|it| it.base.as_ref()), starts_at: rollout.events[0].at },
        }
    }
}

/// Every thread, sorted by id.
pub fn threads<'a>(fragments: &[Fragment<'a, Event>], report: &mut ResolveReport) -> Vec<Thread<'a>> {
    let mut all: Vec<Rollout<'a>> =
        fragments.iter().zip(FragmentNo::all()).flat_map(|(file, position)| rollouts::split(file, position)).collect();
    all.shared_sort_by_key(|rollout| (rollout.thread.clone(), Segment::of(rollout), Reverse(rollout.events.len())));
    all.chunk_by(|a, b| a.thread == b.thread).map(|rollouts| merge(rollouts, report)).collect()
}

/// Merges the rollouts of one thread. In `rollouts`, twins are next to each other, the longest first.
fn merge<'a>(rollouts: &[Rollout<'a>], report: &mut ResolveReport) -> Thread<'a> {
    let are_twins = |a: &Rollout<'a>, b: &Rollout<'a>| Segment::of(a) == Segment::of(b) && b.header.is_some();
    let mut segments: Vec<&[Rollout<'a>]> = rollouts.chunk_by(are_twins).collect();
    segments.shared_sort_by_key(|twins| {
        let is_later = matches!(Segment::of(&twins[0]), Segment::Later { .. });
        (is_later, twins[0].events[0].at)
    });
    let header = segments.iter().find_map(|twins| twins[0].header);
    let mut thread = Thread::empty(rollouts[0].thread.clone(), header);
    for twins in segments {
        for (position, rollout) in twins.iter().enumerate() {
            // Without its header a rollout may be a damaged twin as well as a later segment.
            let may_repeat = position > 0 || (rollout.header.is_none() && !thread.events.is_empty());
            let is_new = if may_repeat { new_lines(rollout, &thread) } else { vec![true; rollout.events.len()] };
            let repeated = thread.append(rollout, &is_new);
            report.duplicate_events += repeated.len() as u64;
            report.duplicate_calls += count_calls(&repeated);
        }
    }
    thread
}

impl<'a> Thread<'a> {
    pub fn empty(id: Name, header: Option<&'a Header>) -> Thread<'a> {
        Thread { id, header, places: Vec::new(), events: Vec::new() }
    }

    /// Adds the new lines of a rollout, and returns the others.
    fn append(&mut self, rollout: &Rollout<'a>, is_new: &[bool]) -> Vec<&'a Event> {
        let mut repeated = Vec::new();
        for (line, event) in rollout.events.iter().enumerate() {
            if is_new[line] {
                self.places.push(EventRef { index: rollout.first.index + line as u32, ..rollout.first });
                self.events.push(event);
            } else {
                repeated.push(event);
            }
        }
        repeated
    }
}

/// For each line of a rollout, whether it adds to the thread. Twins diverge when the thread went on in two places.
fn new_lines(rollout: &Rollout<'_>, thread: &Thread<'_>) -> Vec<bool> {
    let events = rollout.events;
    let known: HashSet<Fingerprint> = thread.events.iter().map(|event| fingerprint(event)).collect();
    let mut is_new: Vec<bool> = events.iter().map(|event| !known.contains(&fingerprint(event))).collect();
    let first_new_work = (0..events.len()).find(|line| is_new[*line] && shows_work(&events[*line]));
    if let Some(line) = first_new_work {
        // The other twin may have changed its model or tier since they parted, so this one's are stated again.
        let model = last_settings(&events[..line], |settings| settings.model.is_some());
        let tier = last_settings(&events[..line], |settings| settings.tier.is_some());
        for line in model.into_iter().chain(tier) {
            is_new[line] = true;
        }
    } else if rollout.header.is_some() {
        is_new.fill(false);
    }
    is_new
}

/// A migration rewrites a rollout in other records, so only new usage or a new prompt shows that a twin did more.
fn shows_work(event: &Event) -> bool {
    matches!(event.kind, Kind::TokenCount(_) | Kind::UsageRecord(_) | Kind::Prompt(_))
}

fn last_settings(events: &[Event], is_wanted: fn(&Settings) -> bool) -> Option<usize> {
    events.iter().rposition(|event| matches!(&event.kind, Kind::Settings(settings) if is_wanted(settings)))
}

/// The number of calls that some lines report.
fn count_calls(events: &[&Event]) -> u64 {
    let mut repeats = RepeatFilter::default();
    let mut calls = 0;
    for event in events {
        match &event.kind {
            Kind::UsageRecord(_) => {
                repeats.saw_usage_record();
                calls += 1;
            }
            Kind::TokenCount(count) => {
                let usage = repeats.admit(count);
                calls += u64::from(usage.is_some());
            }
            _ => {}
        }
    }
    calls
}

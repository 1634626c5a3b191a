//! A record can be written several times, as a copy or in a later state. This module keeps the version that tells most.

use std::borrow::Cow;
use std::collections::hash_map::Entry as Slot;

use foldhash::HashMap;

use super::entry::{self, Entry};
use super::line::Line;
use crate::formats::places::{EventRef, FragmentNo};
use crate::session::{Name, Time};

#[derive(Default)]
pub struct Copies {
    pub events: u64,
    pub calls: u64,
}

/// Each record of one session once, where its first state stood. `start` is when the session began.
pub fn distinct<'a>(entries: &[(EventRef, &'a Entry)], start: Option<Time>, copies: &mut Copies) -> Vec<Line<'a>> {
    let mut lines: Vec<Line<'a>> = Vec::with_capacity(entries.len());
    let mut positions: HashMap<(Option<&Name>, u64), usize> = HashMap::default();
    let mut clocks: HashMap<(FragmentNo, Option<&Name>), Option<Time>> = HashMap::default();
    for &(place, entry) in entries {
        let heading = &entry.heading;
        let agent = heading.agent.as_ref();
        let clock = clocks.entry((place.fragment, agent)).or_default();
        // A copied history follows its session's opening, but is older. Its own times are what orders it.
        if !entry.is_opening() {
            *clock = heading.at.max(*clock);
        }
        let clock = match (entry.is_opening(), heading.sequence) {
            (true, _) if agent.is_some() => heading.at,
            (true, Some(_)) => None,
            (false, Some(_)) => heading.at,
            (_, None) => *clock,
        };
        let line = Line {
            place,
            entry,
            facts: Cow::Borrowed(&entry.facts),
            agent,
            clock,
            sequence: heading.sequence.unwrap_or(0),
            is_inherited: heading.at.is_some() && heading.at < start,
            is_abandoned: false,
        };
        match positions.entry((agent, heading.id)) {
            Slot::Vacant(slot) => {
                slot.insert(lines.len());
                lines.push(line);
            }
            Slot::Occupied(slot) => merge(&mut lines[*slot.get()], line, copies),
        }
    }
    lines
}

fn merge<'a>(kept: &mut Line<'a>, mut other: Line<'a>, copies: &mut Copies) {
    copies.events += 1;
    // A program that writes a record again as it progresses has made no copy of a call.
    if other.entry.tokens() > 0 && kept.place.fragment != other.place.fragment {
        copies.calls += 1;
    }
    let standing = |line: &Line<'_>| (line.entry.heading.rank, line.entry.fullness);
    if standing(&other) >= standing(kept) {
        other.clock = kept.clock;
        std::mem::swap(kept, &mut other);
    }
    // Usage can be missing from the state that is otherwise the best.
    let has_usage = |line: &Line<'_>| line.calls().any(|call| call.usage.is_some());
    if has_usage(&other) && !has_usage(kept) {
        kept.replace_calls(other.calls().cloned());
    }
}

/// Whether every record of `old` is in `new`, with all its text and usage.
pub fn supersedes(new: &[Entry], old: &[Entry]) -> bool {
    let identity = |entry: &Entry| (entry.heading.session.clone(), entry.heading.agent.clone(), entry.heading.id);
    let mut states: HashMap<_, Vec<&Entry>> = HashMap::default();
    for entry in new {
        states.entry(identity(entry)).or_default().push(entry);
    }
    old.iter().all(|old| states.get(&identity(old)).is_some_and(|states| states.iter().any(|new| holds(new, old))))
}

fn holds(new: &Entry, old: &Entry) -> bool {
    let has_text = |text: &str| new.pieces.iter().filter_map(entry::Piece::text).any(|own| own.starts_with(text));
    let texts = || old.pieces.iter().filter_map(entry::Piece::text);
    new.fullness >= old.fullness && new.tokens() >= old.tokens() && texts().all(has_text)
}

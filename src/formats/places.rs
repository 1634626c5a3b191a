//! Where events are among the fragments, so that loading a session can find them again.

use std::ops::Index;

use serde::{Deserialize, Serialize};

use crate::session::Name;

/// The events that a reader scanned from one file.
pub struct Fragment<'a, E> {
    pub path: &'a Name,
    pub folder: Option<&'a Name>,
    pub events: &'a [E],
}

/// A fragment's position among those that a reader resolves together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FragmentNo(u32);

impl FragmentNo {
    pub fn at(position: usize) -> FragmentNo {
        FragmentNo(position as u32)
    }

    /// All positions from the first on, to zip with a list of fragments.
    pub fn all() -> impl Iterator<Item = FragmentNo> {
        (0..).map(FragmentNo)
    }
}

impl<'a, E> Index<FragmentNo> for [Fragment<'a, E>] {
    type Output = Fragment<'a, E>;

    fn index(&self, number: FragmentNo) -> &Fragment<'a, E> {
        &self[number.0 as usize]
    }
}

/// Where one event is: its fragment, and its position among that fragment's events.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct EventRef {
    pub fragment: FragmentNo,
    pub index: u32,
}

impl EventRef {
    pub fn of<'a, E>(self, fragments: &[Fragment<'a, E>]) -> &'a E {
        &fragments[self.fragment].events[self.index as usize]
    }

    /// Every event of the fragments, with its position.
    pub fn all<'f, 'a, E>(fragments: &'f [Fragment<'a, E>]) -> impl Iterator<Item = (EventRef, &'a E)> + 'f {
        fragments.iter().zip(FragmentNo::all()).flat_map(|(file, fragment)| {
            file.events.iter().zip(0..).map(move |(event, index)| (EventRef { fragment, index }, event))
        })
    }
}

/// Events that follow one another both in their session and in their fragment.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct EventRange {
    /// A reader gives the number of a [`FragmentNo`]. The archive changes it to a position in its own list of sources.
    pub fragment: u32,
    pub first: u32,
    pub length: u32,
}

/// Where the events of a session are, in the order that numbers them.
#[derive(Default)]
pub struct EventRanges {
    pub ranges: Vec<EventRange>,
    pub count: u32,
}

impl Extend<EventRef> for EventRanges {
    fn extend<I: IntoIterator<Item = EventRef>>(&mut self, events: I) {
        for EventRef { fragment: FragmentNo(fragment), index } in events {
            self.count += 1;
            match self.ranges.last_mut() {
                Some(range) if range.fragment == fragment && range.first + range.length == index => range.length += 1,
                _ => self.ranges.push(EventRange { fragment, first: index, length: 1 }),
            }
        }
    }
}

impl FromIterator<EventRef> for EventRanges {
    fn from_iter<I: IntoIterator<Item = EventRef>>(events: I) -> EventRanges {
        let mut ranges = EventRanges::default();
        ranges.extend(events);
        ranges
    }
}

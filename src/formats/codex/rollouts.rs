//! Splits a file into its rollouts. It has one, unless files were joined.

use std::mem::{Discriminant, discriminant};

use super::event::{Event, Header, Kind};
use crate::formats::places::{EventRef, Fragment, FragmentNo};
use crate::formats::shared::paths::file_stem;
use crate::session::{Name, Time};

/// If this many lines after a repeated header match those after the first, the rollout is starting over.
const LINES_COMPARED: usize = 3;

/// A header and the lines after it.
pub struct Rollout<'a> {
    pub thread: Name,
    /// `None` if the header was lost to damage.
    pub header: Option<&'a Header>,
    pub first: EventRef,
    /// The rollout's lines, of which there is at least one.
    pub events: &'a [Event],
}

/// What a line has in common with its copy in a twin.
#[derive(PartialEq, Eq, Hash)]
pub enum Fingerprint {
    /// Usage is known by its own numbers, since a migration can give it a new time.
    Usage(u64),
    Line(Option<Time>, Discriminant<Kind>),
}

pub fn fingerprint(event: &Event) -> Fingerprint {
    let usage_id = match &event.kind {
        Kind::TokenCount(count) => count.id,
        Kind::UsageRecord(record) => Some(record.response),
        _ => None,
    };
    usage_id.map_or(Fingerprint::Line(event.at, discriminant(&event.kind)), Fingerprint::Usage)
}

/// The thread that a file is named after: `rollout-<time>-<thread id>[_<rollout id>]`.
pub fn thread_in_name(path: &str) -> Option<&str> {
    let after_time = file_stem(path).strip_prefix("rollout-")?.get("0000-00-00T00-00-00-".len()..)?;
    after_time.split('_').next()
}

/// Splits `file` into its rollouts. `fragment` is the file's position among all files.
pub fn split<'a>(file: &Fragment<'a, Event>, fragment: FragmentNo) -> Vec<Rollout<'a>> {
    let mut rollouts: Vec<Rollout<'a>> = Vec::new();
    let mut start = 0;
    while start < file.events.len() {
        let rest = &file.events[start..];
        let header = match &rest[0].kind {
            Kind::Title(_) => {
                start += 1;
                continue;
            }
            Kind::Header(header) => Some(&**header),
            Kind::RepeatedHeader { .. } => rollouts.last().and_then(|rollout| rollout.header),
            _ => None,
        };
        let thread = match header {
            Some(header) => header.id.clone(),
            None => thread_in_name(file.path).unwrap_or(file_stem(file.path)).into(),
        };
        let length = (1..rest.len()).find(|line| ends_before(rest, *line)).unwrap_or(rest.len());
        let first = EventRef { fragment, index: start as u32 };
        rollouts.push(Rollout { thread, header, first, events: &rest[..length] });
        start += length;
    }
    rollouts
}

/// Whether the rollout that `events` start with ends before `line`.
fn ends_before(events: &[Event], line: usize) -> bool {
    match events[line].kind {
        Kind::Header(_) | Kind::Title(_) => true,
        Kind::RepeatedHeader { .. } => starts_over_at(events, line),
        _ => false,
    }
}

/// A resume repeats only the header. A rollout that was joined to a copy of itself starts over, line for line.
fn starts_over_at(events: &[Event], line: usize) -> bool {
    let fingerprint_of = |line: usize| events.get(line).map(fingerprint);
    events[line].at == events[0].at
        && (1..=LINES_COMPARED).all(|offset| fingerprint_of(offset) == fingerprint_of(line + offset))
}

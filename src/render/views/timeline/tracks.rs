//! Spreads spans that overlap over rows.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use super::spans::{SpanKind, SpanRow};
use crate::session::{AgentNo, MAIN, Time, as_written};

/// A span with known ends, and the row in which it overlaps no other.
pub struct Placed<'r, 'a> {
    pub span: &'r SpanRow<'a>,
    pub start: Time,
    pub end: Time,
    pub row: usize,
}

/// What shares a set of rows.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Track<'r> {
    Turns,
    Calls(AgentNo),
    Tools(AgentNo),
    /// Its name as it was written, for the order, and as it is shown.
    Host(&'r str, &'r str),
}

/// Gives each span the first free row of its track. `spans` are in order of start.
pub fn place<'r, 'a>(spans: &'r [SpanRow<'a>]) -> BTreeMap<Track<'r>, Vec<Placed<'r, 'a>>> {
    let mut tracks: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for span in spans {
        let track = match (span.kind, span.agent.unwrap_or(MAIN)) {
            (SpanKind::Return, _) => continue,
            (SpanKind::Turn, _) => Track::Turns,
            (SpanKind::Host, _) => Track::Host(as_written(&span.name), &span.name),
            (SpanKind::Call | SpanKind::Compaction | SpanKind::Error, agent) => Track::Calls(agent),
            (SpanKind::Tool | SpanKind::Step | SpanKind::Job, agent) => Track::Tools(agent),
        };
        if let Some((start, end)) = span.span.bounds() {
            tracks.entry(track).or_default().push(Placed { span, start, end, row: 0 });
        }
    }
    for spans in tracks.values_mut() {
        let mut busy = BinaryHeap::<Reverse<(Time, usize)>>::new();
        let mut free = BinaryHeap::new();
        for placed in spans {
            while let Some(&Reverse((_, row))) = busy.peek().filter(|Reverse((end, _))| *end <= placed.start) {
                busy.pop();
                free.push(Reverse(row));
            }
            placed.row = free.pop().map_or(busy.len(), |Reverse(row)| row);
            // A span of no length is not to hide under one that starts with it.
            busy.push(Reverse((placed.end.max(Time::from_micros(placed.start.micros() + 1)), placed.row)));
        }
    }
    tracks
}

pub fn row_count(spans: &[Placed<'_, '_>]) -> usize {
    spans.iter().map(|placed| placed.row + 1).max().unwrap_or(0)
}

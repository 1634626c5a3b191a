//! The lines that one file has of one agent.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use rayon::prelude::*;

use super::event::{Context, Event, Kind};
use crate::formats::places::{EventRef, Fragment, FragmentNo};
use crate::session::Time;

pub struct Stretch<'a> {
    pub context: &'a Context,
    pub fragment: FragmentNo,
    pub length: usize,
    ranges: Vec<Range<u32>>,
    pub start: Option<Time>,
}

impl Stretch<'_> {
    pub fn places(&self) -> impl Iterator<Item = EventRef> {
        self.ranges.iter().cloned().flatten().map(|index| EventRef { fragment: self.fragment, index })
    }
}

/// All stretches, by session and then by agent, the main one first.
pub fn stretches<'a>(fragments: &[Fragment<'a, Event>]) -> Vec<Stretch<'a>> {
    let mut stretches: Vec<_> =
        fragments.par_iter().enumerate().flat_map_iter(|(at, file)| in_file(FragmentNo::at(at), file)).collect();
    // The earliest stretch leads. Of equal starts the longest does, as the others are older copies of it.
    stretches.par_sort_unstable_by_key(|stretch| {
        let Stretch { context, fragment, start, length, .. } = *stretch;
        (&context.session, &context.agent, context.is_embedded, start, Reverse(length), fragment)
    });
    stretches
}

fn in_file<'a>(fragment: FragmentNo, file: &Fragment<'a, Event>) -> Vec<Stretch<'a>> {
    let mut by_agent = HashMap::default();
    let mut end = 0;
    for run in file.events.chunk_by(|a, b| Arc::ptr_eq(&a.context, &b.context)) {
        let range = end..end + run.len() as u32;
        end = range.end;
        if !matches!(run[0].kind, Kind::Sidecar) {
            let context = &*run[0].context;
            let stretch = by_agent.entry((&context.session, &context.agent, context.is_embedded));
            let stretch = stretch.or_insert(Stretch { context, fragment, ranges: Vec::new(), start: None, length: 0 });
            stretch.start = stretch.start.or_else(|| run.iter().find_map(|event| event.at));
            stretch.length += run.len();
            stretch.ranges.push(range);
        }
    }
    by_agent.into_values().collect()
}

//! For a program's printed output, whose records have no ids: a session is the runs of the program that worked on it.
//!
//! Two runs can begin with the very same records, so copies are told by whole runs. A heading's `id` must be a hash of
//! its run up to that record. A call's usage is the session's total so far.

use std::borrow::Cow;
use std::cmp::Reverse;

use foldhash::HashSet;

use super::entry::{self, Entry, Fact, Response};
use super::line::Line;
use super::states::Copies;
use crate::formats::places::EventRef;
use crate::formats::shared::hash::{hash, mix};
use crate::session::{SharedSort, Usage};

struct Run<'r, 'a> {
    entries: &'r [(EventRef, &'a Entry)],
    /// The run's place in its session: the tokens of its last total, or else of the next total in its file.
    rank: u64,
    /// The run before it in its file begins with all of it. So it was killed early, and is no copy that was cut short.
    starts_again: bool,
}

impl Run<'_, '_> {
    fn totals(&self) -> impl Iterator<Item = &Response> {
        self.entries.iter().flat_map(|(_, entry)| entry::calls(&entry.facts))
    }
}

/// Each run of one session once, in order, with calls that add up to the session's largest total.
pub fn lines<'a>(entries: &[(EventRef, &'a Entry)], copies: &mut Copies) -> Vec<Line<'a>> {
    let runs = without_copies(split(entries), copies);
    let (mut lines, mut counted) = (Vec::with_capacity(entries.len()), Usage::default());
    let mut largest = largest_total(&runs);
    for run in &runs {
        let first = lines.len();
        lines.extend(run.entries.iter().map(|&(place, entry)| line(place, entry)));
        if run.entries[0].1.facts.iter().any(|fact| matches!(fact, Fact::Run { carries_on: false })) {
            (counted, largest) = (Usage::default(), largest_total(std::slice::from_ref(run)));
        }
        lines[first..].iter_mut().for_each(|line| keep_growth(line, &mut counted, largest));
        mark_unfinished(&mut lines[first..]);
    }
    lines
}

fn split<'r, 'a>(entries: &'r [(EventRef, &'a Entry)]) -> Vec<Run<'r, 'a>> {
    let chunks = entries.chunk_by(|_, (_, next)| !next.starts_run());
    let mut runs: Vec<Run<'_, '_>> =
        chunks.map(|entries| Run { entries, rank: u64::MAX, starts_again: false }).collect();
    for at in 1..runs.len() {
        let twins = runs[at].entries.last().zip(runs[at - 1].entries.get(runs[at].entries.len() - 1));
        runs[at].starts_again =
            twins.is_some_and(|(a, b)| a.0.fragment == b.0.fragment && a.1.heading.id == b.1.heading.id);
    }
    let mut next = None;
    for run in runs.iter_mut().rev() {
        let file = run.entries[0].0.fragment;
        let own = run.totals().filter_map(|call| call.usage).map(|usage| usage.total()).max();
        run.rank = own.or(next.filter(|(other, _)| *other == file).map(|(_, rank)| rank)).unwrap_or(u64::MAX);
        next = Some((file, run.rank));
    }
    runs
}

/// A run is a copy if a longer one begins with all of it, or has its totals: a job's log may have masked some text.
fn without_copies<'r, 'a>(runs: Vec<Run<'r, 'a>>, copies: &mut Copies) -> Vec<Run<'r, 'a>> {
    let mut numbered: Vec<_> = runs.into_iter().enumerate().collect();
    numbered.shared_sort_by_key(|(_, run)| Reverse((run.totals().count(), run.entries.len(), run.starts_again)));
    let (mut records, mut ends, mut totals) = (HashSet::default(), HashSet::default(), HashSet::default());
    numbered.retain(|(_, run)| {
        let end = run.entries.last().map_or(0, |(_, last)| last.heading.id);
        let is_copy = !ends.insert(end)
            || (records.contains(&end) && !run.starts_again)
            || run.totals().last().is_some_and(|total| totals.contains(&total.key));
        records.extend(run.entries.iter().map(|(_, entry)| entry.heading.id));
        totals.extend(run.totals().map(|total| total.key));
        if is_copy {
            copies.events += run.entries.len() as u64;
            copies.calls += run.totals().count() as u64;
        }
        !is_copy
    });
    numbered.shared_sort_by_key(|(number, run)| (run.rank, *number));
    numbered.into_iter().map(|(_, run)| run).collect()
}

fn largest_total(runs: &[Run<'_, '_>]) -> Usage {
    runs.iter().flat_map(Run::totals).filter_map(|call| call.usage).max_by_key(Usage::total).unwrap_or_default()
}

fn line(place: EventRef, entry: &Entry) -> Line<'_> {
    let facts = Cow::Borrowed(&*entry.facts);
    Line { place, entry, facts, agent: None, clock: None, sequence: 0, is_inherited: false, is_abandoned: false }
}

/// Leaves of a total what it adds to those before it. No counter may pass that of the largest total.
fn keep_growth(line: &mut Line<'_>, counted: &mut Usage, largest: Usage) {
    let Some(call) = line.calls().next().cloned() else { return };
    let total = call.usage.unwrap_or_default();
    let growth = total.less(total.less(largest)).less(*counted);
    *counted += growth;
    line.replace_calls((growth != Usage::default()).then_some(Response { usage: Some(growth), ..call }));
}

/// Work that no total follows was paid for too, so it gets a call whose usage is unknown.
fn mark_unfinished(run: &mut [Line<'_>]) {
    let mut after_total = run.iter().rev().take_while(|line| entry::calls(&line.entry.facts).next().is_none());
    let has_work = after_total.any(|line| line.is_prompt() || line.entry.fullness > 0);
    if let Some(last) = run.last_mut().filter(|_| has_work) {
        let key = mix(hash(&last.entry.heading.session), last.entry.heading.id);
        last.replace_calls([Response { key, is_incomplete: true, ..Response::default() }]);
    }
}

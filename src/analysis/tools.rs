//! Which tools are slow, and which fail.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::AddAssign;

use foldhash::HashMap;

use super::dimension::{Grouping, Key, Subject};
use super::filter::Filter;
use super::summary::{Row, add_known};
use crate::session::{EventNo, Name, Outcome, Session, SessionIndex, SharedSort, Time, Tool, as_written};

#[derive(Clone, Default)]
pub struct ToolStats {
    pub tool: Name,
    pub count: u64,
    pub errors: u64,
    /// Calls that the user or a policy refused, which is no error.
    pub denied: u64,
    pub lost: u64,
    /// Calls that waited for a person. That time is in no duration.
    pub waited_for_person: u64,
    /// Calls that ended, of which the source does not say whether they failed.
    pub unknown_outcomes: u64,
    pub result_bytes: Option<u64>,
    /// The durations of the calls that ended in a session with real latencies. They are sorted in a finished row.
    durations_ms: Vec<u64>,
}

impl ToolStats {
    /// `None` if the source tells of none of the calls whether it failed.
    pub fn known_errors(&self) -> Option<u64> {
        let knows_none = self.unknown_outcomes > 0 && self.unknown_outcomes == self.count - self.lost;
        if knows_none { None } else { Some(self.errors) }
    }

    pub fn total_ms(&self) -> Option<u64> {
        self.durations_ms.iter().copied().reduce(u64::saturating_add)
    }

    /// A percentile by nearest rank, so it is always a duration that occurred.
    pub fn percentile_ms(&self, percent: usize) -> Option<u64> {
        self.durations_ms.get((self.durations_ms.len() * percent).div_ceil(100).checked_sub(1)?).copied()
    }
}

impl AddAssign for ToolStats {
    fn add_assign(&mut self, other: ToolStats) {
        self.tool = other.tool;
        self.count += other.count;
        self.errors += other.errors;
        self.denied += other.denied;
        self.lost += other.lost;
        self.waited_for_person += other.waited_for_person;
        self.unknown_outcomes += other.unknown_outcomes;
        add_known(&mut self.result_bytes, other.result_bytes);
        self.durations_ms.extend(other.durations_ms);
    }
}

/// The tools of some sessions, added up.
#[derive(Default)]
pub struct ToolUse<'a> {
    groups: HashMap<(Vec<Key<'a>>, Name), ToolStats>,
    /// The slowest single calls, slowest first, and how many of them are kept.
    pub slowest: Vec<(&'a SessionIndex, Tool)>,
    kept: usize,
}

impl<'a> ToolUse<'a> {
    pub fn keeping(kept: usize) -> Self {
        ToolUse { kept, ..ToolUse::default() }
    }

    /// Like a call, a tool belongs to its end. Its model is that of the call which asked for it.
    pub fn of(session: &Session<'a>, filter: &Filter, grouping: &Grouping<'_>, kept: usize) -> Self {
        let index = session.index;
        let keyer = grouping.keyer();
        let mut used = ToolUse::keeping(kept);
        let mut timed = Vec::new();
        for tool in session.activity.operations() {
            let call = index.call_at(tool.agent, tool.event);
            let at = dated_at(tool);
            if is_chosen(tool, index, filter) {
                let keys = keyer.keys(Subject { session: index, agent: tool.agent, call, at }).collect();
                let duration = tool.duration_ms().filter(|_| index.is_timed());
                timed.extend(duration.map(|ms| (Reverse(ms), tool)));
                *used.groups.entry((keys, tool.name.clone())).or_default() += ToolStats {
                    tool: tool.name.clone(),
                    count: 1,
                    errors: (tool.outcome == Outcome::Failed).into(),
                    denied: (tool.outcome == Outcome::Denied).into(),
                    waited_for_person: tool.wait_for_person.is_some().into(),
                    lost: tool.span.lost.into(),
                    unknown_outcomes: (tool.outcome == Outcome::Unknown && !tool.span.lost).into(),
                    result_bytes: tool.result.map(|result| result.bytes),
                    durations_ms: duration.into_iter().collect(),
                };
            }
        }
        timed.sort_by_key(|(ms, _)| *ms);
        used.slowest = timed.into_iter().take(kept).map(|(_, tool)| (index, tool.clone())).collect();
        used
    }

    pub fn merged(mut self, other: Self) -> Self {
        other.groups.into_iter().for_each(|(keys, stats)| *self.groups.entry(keys).or_default() += stats);
        self.kept = other.kept;
        self.slowest.extend(other.slowest);
        self.slowest.shared_sort_by_key(|(_, tool)| Reverse(tool.duration_ms()));
        self.slowest.truncate(self.kept);
        self
    }

    /// A row for each tool in each group, those that took longest in all first.
    pub fn take_rows(&mut self, grouping: &Grouping<'_>) -> Vec<Row<'a, ToolStats>> {
        let rows = self.groups.drain().map(|((keys, _), mut value)| {
            value.durations_ms.sort_unstable();
            ((value.total_ms(), value.count), Row { keys, value })
        });
        let mut rows: Vec<_> = rows.collect();
        rows.sort_unstable_by(|(a_weight, a), (b_weight, b)| {
            grouping
                .compare(&a.keys, &b.keys, a_weight.cmp(b_weight))
                .then_with(|| as_written(&a.value.tool).cmp(as_written(&b.value.tool)))
        });
        rows.into_iter().map(|(_, row)| row).collect()
    }
}

fn dated_at(tool: &Tool) -> Option<Time> {
    tool.span.end.or(tool.span.start)
}

fn is_chosen(tool: &Tool, index: &SessionIndex, filter: &Filter) -> bool {
    filter.window.contains(dated_at(tool)) && filter.admits_model(index.call_at(tool.agent, tool.event))
}

/// Where a session first used each tool, and where each first failed.
#[derive(Default)]
pub struct FirstUses {
    pub used: BTreeMap<Name, EventNo>,
    pub failed: BTreeMap<Name, EventNo>,
    pub failures: u64,
}

impl FirstUses {
    pub fn of(session: &Session<'_>, filter: &Filter) -> FirstUses {
        let mut first = FirstUses::default();
        for tool in session.activity.operations().filter(|tool| is_chosen(tool, session.index, filter)) {
            first.used.entry(tool.name.clone()).or_insert(tool.event);
            if tool.outcome == Outcome::Failed {
                first.failed.entry(tool.name.clone()).or_insert(tool.event);
                first.failures += 1;
            }
        }
        first
    }
}

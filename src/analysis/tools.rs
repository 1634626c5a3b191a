//! Which tools are slow, and which fail.

use std::cmp::Reverse;
use std::ops::AddAssign;

use foldhash::HashMap;

use super::dimension::{Dimension, Grouping, Key, Subject};
use super::filter::Filter;
use super::summary::{Row, add_known};
use crate::session::{EventNo, Name, Outcome, Session, SessionIndex, SharedSort, Text, Time, Tool, as_written};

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
    /// The time of the calls that probably hide a wait for permission.
    doubtful_ms: u64,
    /// Calls that failed only because another had.
    cancelled: u64,
    pub sessions: u64,
    pub example: Option<Example>,
    /// In a row of one error, the number of calls that the row would have if it were not divided by error.
    undivided_count: Option<u64>,
}

/// One call of a row: the longest of those that failed, or else the longest.
#[derive(Clone)]
pub struct Example {
    pub session_id: Name,
    pub event: EventNo,
    /// Whether the call failed, and how long it took.
    weight: (bool, Option<u64>),
}

impl ToolStats {
    /// `None` if the source tells of none of the calls whether it failed.
    pub fn known_errors(&self) -> Option<u64> {
        let knows_none = self.unknown_outcomes > 0 && self.unknown_outcomes == self.count - self.lost;
        if knows_none { None } else { Some(self.errors) }
    }

    /// The share of the calls that failed. For one error, it is the share of all calls that failed with that error.
    pub fn error_rate(&self) -> Option<f64> {
        Some(self.known_errors()? as f64 / self.undivided_count.unwrap_or(self.count) as f64)
    }

    pub fn total_ms(&self) -> Option<u64> {
        self.durations_ms.iter().copied().reduce(u64::saturating_add)
    }

    /// Whether most of the total is probably waits for permission.
    pub fn may_hide_wait(&self) -> bool {
        self.doubtful_ms > self.total_ms().unwrap_or_default() / 2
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
        self.doubtful_ms = self.doubtful_ms.saturating_add(other.doubtful_ms);
        self.cancelled += other.cancelled;
        self.sessions += other.sessions;
        let weight = |example: &Option<Example>| example.as_ref().map(|example| example.weight);
        if weight(&other.example) > weight(&self.example) {
            self.example = other.example;
        }
    }
}

/// What the calls of a row share. Targets and errors are held here, since a key cannot outlive a session's activity.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Group<'a> {
    keys: Vec<Key<'a>>,
    tool: Name,
    target: Option<Text>,
    /// Set for calls that failed, if they are grouped by error. Such a call may have left no error.
    failure: Option<Option<Text>>,
}

impl<'a> Group<'a> {
    fn into_keys(mut self, grouping: &Grouping<'_>) -> Vec<Key<'a>> {
        // Rows last until the run ends.
        let key = |text: Option<&Text>| text.map_or(Key::Unknown, |text| Key::Text(String::from(&**text).leak()));
        for (slot, dimension) in self.keys.iter_mut().zip(&grouping.dimensions) {
            match dimension {
                Dimension::Target => *slot = key(self.target.as_ref()),
                Dimension::Error => *slot = key(self.failure.iter().flatten().next()),
                _ => {}
            }
        }
        self.keys
    }
}

/// The tools of some sessions, added up.
#[derive(Default)]
pub struct ToolUse<'a> {
    groups: HashMap<Group<'a>, ToolStats>,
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
        ToolUse::among(session, &|_| true, filter, grouping, kept)
    }

    /// Like [`ToolUse::of`], for the tools that `is_wanted` accepts.
    pub fn among(
        session: &Session<'a>,
        is_wanted: &dyn Fn(&Tool) -> bool,
        filter: &Filter,
        grouping: &Grouping<'_>,
        kept: usize,
    ) -> Self {
        let index = session.index;
        let [by_target, by_error] = [Dimension::Target, Dimension::Error].map(|it| grouping.dimensions.contains(&it));
        let keyer = grouping.keyer();
        let mut used = ToolUse::keeping(kept);
        let mut timed = Vec::new();
        for tool in session.activity.operations() {
            let call = index.call_at(tool.agent, tool.event);
            let at = dated_at(tool);
            if is_wanted(tool) && is_chosen(tool, index, filter) {
                let keys = keyer.keys(Subject { session: index, agent: tool.agent, call, at }).collect();
                let duration = tool.duration_ms().filter(|_| index.is_timed());
                timed.extend(duration.map(|ms| (Reverse(ms), tool)));
                let has_failed = tool.outcome == Outcome::Failed;
                let group = Group {
                    keys,
                    tool: tool.name.clone(),
                    target: tool.target.as_ref().filter(|_| by_target).cloned(),
                    failure: (by_error && has_failed).then(|| tool.error.clone()),
                };
                *used.groups.entry(group).or_default() += ToolStats {
                    tool: tool.name.clone(),
                    count: 1,
                    errors: has_failed.into(),
                    denied: (tool.outcome == Outcome::Denied).into(),
                    waited_for_person: tool.wait_for_person.is_some().into(),
                    lost: tool.span.lost.into(),
                    unknown_outcomes: (tool.outcome == Outcome::Unknown && !tool.span.lost).into(),
                    result_bytes: tool.result.map(|result| result.bytes),
                    durations_ms: duration.into_iter().collect(),
                    doubtful_ms: duration.filter(|_| tool.may_hide_wait).unwrap_or_default(),
                    example: Some(Example {
                        session_id: index.id.clone(),
                        event: tool.event,
                        weight: (has_failed, duration),
                    }),
                    cancelled: tool.was_cancelled.into(),
                    sessions: 0,
                    undivided_count: None,
                };
            }
        }
        used.groups.values_mut().for_each(|stats| stats.sessions = 1);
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

    /// A row for each tool in each group, those that took longest in all first. Grouped by error, only failures get
    /// rows, and those that hit the most sessions come first. Cancellations come last, since they are no cause.
    pub fn take_rows(&mut self, grouping: &Grouping<'_>) -> Vec<Row<'a, ToolStats>> {
        let by_error = grouping.dimensions.contains(&Dimension::Error);
        if by_error {
            self.keep_failures();
        }
        let rows = self.groups.drain().map(|(group, mut value)| {
            value.durations_ms.sort_unstable();
            let weight = if by_error { (value.cancelled == 0).then_some(value.sessions) } else { value.total_ms() };
            ((weight, value.count), Row { keys: group.into_keys(grouping), value })
        });
        let mut rows: Vec<_> = rows.collect();
        rows.sort_unstable_by(|(a_weight, a), (b_weight, b)| {
            grouping
                .compare(&a.keys, &b.keys, a_weight.cmp(b_weight))
                .then_with(|| as_written(&a.value.tool).cmp(as_written(&b.value.tool)))
        });
        rows.into_iter().map(|(_, row)| row).collect()
    }

    /// Drops the groups of calls that did not fail, once they have been counted for the others' error rates.
    fn keep_failures(&mut self) {
        let undivided = |group: &Group<'a>| Group { failure: None, ..group.clone() };
        let mut counts: HashMap<Group<'a>, u64> = HashMap::default();
        self.groups.iter().for_each(|(group, stats)| *counts.entry(undivided(group)).or_default() += stats.count);
        self.groups.retain(|group, _| group.failure.is_some());
        self.groups.iter_mut().for_each(|(group, stats)| stats.undivided_count = Some(counts[&undivided(group)]));
    }
}

fn dated_at(tool: &Tool) -> Option<Time> {
    tool.span.end.or(tool.span.start)
}

pub fn is_chosen(tool: &Tool, index: &SessionIndex, filter: &Filter) -> bool {
    filter.window.contains(dated_at(tool)) && filter.admits_model(index.call_at(tool.agent, tool.event))
}

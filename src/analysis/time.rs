//! The main agent's wall time, split into its states.

use std::cmp::Reverse;

use super::dimension::{Grouping, Subject};
use super::filter::Filter;
use super::states::{self, State, StateTimes, Stretch};
use super::summary::Groups;
use crate::session::{Awaited, MAIN, Name, Session, SessionIndex, Time, Window};

/// A longer stretch without an event comes of a wrong clock, and a row for each of its hours would fill memory.
const LONGEST_DATED_MS: u64 = 366 * 24 * 3_600_000;

fn is_too_long_to_date((start, end): (Time, Time)) -> bool {
    end.ms_since(start) > LONGEST_DATED_MS
}

/// Whether a session is so long, within the window, that [`split`] may leave some of its time without a period.
pub fn may_have_undated_time(session: &SessionIndex, window: Window) -> bool {
    session.span.bounds().and_then(|(start, end)| window.trim(start, end)).is_some_and(is_too_long_to_date)
}

/// Each instant belongs to its own period, and to the call that the main agent had last started.
pub fn split<'a>(session: &Session<'a>, filter: &Filter, grouping: &Grouping<'_>) -> Groups<'a, StateTimes> {
    let index = session.index;
    let keyer = grouping.keyer();
    let mut groups = Groups::default();
    let calls = index.calls.iter().filter(|call| call.agent == MAIN && call.purpose.is_drawn());
    let mut calls: Vec<_> = calls.filter_map(|call| Some((call.span.start?, call))).collect();
    calls.sort_by_key(|(start, _)| *start);
    for stretch in &states::lives(index, &session.activity)[MAIN].stretches {
        let Some((mut start, last)) = filter.window.trim(stretch.start, stretch.end) else { continue };
        while start < last {
            let started = calls.partition_point(|(at, _)| *at <= start).max(1);
            let call = calls.get(started - 1).map(|(_, call)| *call);
            let next = calls.get(started).map(|(at, _)| *at);
            let mut end = next.map_or(last, |next| next.min(last));
            let at = if is_too_long_to_date((start, end)) { None } else { Some(start) };
            if let Some(boundary) = at.and_then(|at| keyer.next_boundary(at)) {
                end = end.min(boundary);
            }
            if filter.admits_model(call) {
                let keys = keyer.keys(Subject { session: index, agent: MAIN, call, at }).collect();
                groups.add(keys, StateTimes::of([Stretch { start, end, ..*stretch }]));
            }
            start = end;
        }
    }
    groups
}

/// Something that the main agent stood waiting for.
pub struct Wait {
    pub kind: &'static str,
    pub name: Name,
    pub preview: Option<String>,
    pub start: Option<Time>,
    pub ms: u64,
}

/// The subagents and the tools that the main agent waited for longest, a few of each.
pub fn longest_waits(session: &Session<'_>, window: Window) -> Vec<Wait> {
    const LISTED: usize = 5;
    let index = session.index;
    let lives = states::lives(session.index, &session.activity);
    let stretches = &lives[MAIN].stretches;
    let waited = |state, (start, end): (Time, Time)| {
        let from = stretches.partition_point(|stretch| stretch.end <= start);
        let during = stretches[from..].iter().take_while(|stretch| stretch.start < end).filter(|it| it.state == state);
        let parts = during.filter_map(|stretch| window.trim(stretch.start.max(start), stretch.end.min(end)));
        parts.map(|(start, end)| end.ms_since(start)).sum()
    };
    let children = index.agents.iter().zip(&lives).filter(|(agent, _)| agent.parent == Some(MAIN));
    let subagents = children.filter_map(|(agent, life)| {
        let ms = waited(State::Subagents, life.span.bounds()?);
        let start = life.span.start;
        Some(Wait {
            kind: "subagent",
            name: agent.kind.as_ref().unwrap_or(&agent.id).clone(),
            preview: Some(agent.label.to_string()),
            start,
            ms,
        })
    });
    let tools =
        session.activity.tools.iter().filter(|tool| tool.agent == MAIN && tool.action.awaits() == Awaited::Work);
    let tools = tools.filter_map(|tool| {
        let ms = waited(State::Tools, tool.span.bounds()?);
        let start = tool.span.start;
        Some(Wait { kind: "tool", name: tool.name.clone(), preview: tool.preview(), start, ms })
    });
    let longest = |mut waits: Vec<Wait>| {
        waits.sort_by_key(|wait| Reverse(wait.ms));
        waits.into_iter().take(LISTED).filter(|wait| wait.ms > 0)
    };
    longest(subagents.collect()).chain(longest(tools.collect())).collect()
}

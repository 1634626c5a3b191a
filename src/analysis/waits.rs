//! What the main agent stood waiting for longest.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::states::{Life, State};
use crate::session::{
    Action, Activity, Awaited, EventNo, Failure, MAIN, Name, Outcome, SessionIndex, SharedSort, Span, Time, Tool,
    Window,
};

const LISTED: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WaitKind {
    Subagent,
    Tool,
    Job,
    Retry,
}

impl WaitKind {
    pub fn name(self) -> &'static str {
        match self {
            WaitKind::Subagent => "subagent",
            WaitKind::Tool => "tool",
            WaitKind::Job => "job",
            WaitKind::Retry => "retry",
        }
    }
}

pub struct Wait {
    pub kind: WaitKind,
    pub name: Name,
    pub preview: Option<String>,
    /// The preview as people see it, where that differs.
    brief: Option<String>,
    pub may_hide_wait: bool,
    pub span: Span,
    /// The tool that was waited for, or that started what was.
    pub tool_id: Option<Name>,
    /// How long the main agent did nothing but wait for things of its kind, while it ran.
    pub ms: u64,
    pub outcome: Outcome,
    pub event: Option<EventNo>,
}

impl Wait {
    /// The preview for a table that people read.
    pub fn brief(&self) -> Option<&str> {
        self.brief.as_deref().or(self.preview.as_deref())
    }
}

/// The few longest waits of each kind within the window, kind by kind. `lives` has one life for each agent.
pub fn longest_waits(index: &SessionIndex, activity: &Activity, lives: &[Life], window: Window) -> Vec<Wait> {
    let main = &lives[MAIN.position()];
    let wait = |kind, name: &Name, state, span: Span| Wait {
        kind,
        name: name.clone(),
        preview: None,
        brief: None,
        may_hide_wait: false,
        span,
        tool_id: None,
        ms: time_in_state(main, state, span, window),
        outcome: Outcome::Unknown,
        event: None,
    };
    let own_tools = || activity.tools.iter().filter(|tool| tool.agent == MAIN);
    let spawns: HashMap<&str, EventNo> = own_tools().map(|tool| (&*tool.id, tool.event)).collect();
    let children = index.agents.iter().zip(lives).filter(|(agent, _)| agent.parent == Some(MAIN));
    let children = children.filter(|(_, life)| !life.uses.is_empty());
    let waited_during =
        |&(start, end): &(Time, Time)| time_in_state(main, State::Subagents, Span::new(Some(start), Some(end)), window);
    let subagents = children.clone().map(|(agent, life)| Wait {
        ms: life.uses.iter().map(waited_during).sum(),
        preview: Some(agent.label.to_string()),
        tool_id: agent.spawn_tool.clone(),
        event: agent.spawn_tool.as_deref().and_then(|tool| spawns.get(tool).copied()),
        ..wait(WaitKind::Subagent, agent.kind.as_ref().unwrap_or(&agent.id), State::Subagents, life.span)
    });
    let wait_for_tool = |tool: &Tool, kind, state| Wait {
        preview: tool.preview(),
        brief: tool.brief(),
        may_hide_wait: tool.may_hide_wait,
        tool_id: Some(tool.call_id().into()),
        ms: tool.awaited().iter().map(|span| time_in_state(main, state, *span, window)).sum(),
        outcome: tool.outcome,
        event: Some(tool.event),
        ..wait(kind, &tool.name, state, tool.span)
    };
    // A subagent without records in the input is known only by the tool that waited for it.
    let known_spawns: HashSet<&str> = children.clone().filter_map(|(agent, _)| agent.spawn_tool.as_deref()).collect();
    let known_returns = activity.returns.iter().filter(|back| !lives[back.agent.position()].uses.is_empty());
    let known_returns: HashSet<EventNo> = known_returns.map(|back| back.event).collect();
    let is_for_known = |tool: &Tool| {
        let is_during = |(start, end): &(Time, Time)| Some(*start) < tool.span.end && tool.span.start < Some(*end);
        known_spawns.contains(&*tool.id)
            || tool.result.is_some_and(|result| known_returns.contains(&result.event))
            || tool.action == Action::Wait && children.clone().any(|(_, life)| life.uses.iter().any(is_during))
    };
    let awaiting = activity.operations().filter(|tool| tool.agent == MAIN && tool.action.awaits() == Awaited::Subagent);
    let unrecorded = awaiting.filter(|tool| !is_for_known(tool));
    let subagents = subagents.chain(unrecorded.map(|tool| wait_for_tool(tool, WaitKind::Subagent, State::Subagents)));
    let tools = own_tools().filter(|tool| tool.action.awaits() == Awaited::Work);
    let tools = tools.map(|tool| wait_for_tool(tool, WaitKind::Tool, State::Tools));
    let starters = activity.job_starters();
    let jobs = activity.jobs.iter().filter(|job| job.agent == MAIN).map(|job| {
        let state = if job.awaits == Awaited::Subagent { State::Subagents } else { State::Tools };
        Wait {
            preview: job.preview(&starters),
            brief: starters.get(&*job.tool_id).filter(|_| job.label.is_none()).and_then(|tool| tool.brief()),
            tool_id: Some(job.tool_id.clone()),
            event: Some(job.event),
            ..wait(WaitKind::Job, &job.noun().into(), state, job.span)
        }
    });
    let retries = main.stretches.iter().filter(|stretch| stretch.state == State::Retrying).map(|stretch| {
        let span = Span::new(Some(stretch.start), Some(stretch.end));
        let is_during =
            |failure: &&Failure| failure.agent == MAIN && (span.start..=span.end).contains(&failure.span.end);
        let failure = activity.failures.iter().find(is_during);
        Wait {
            preview: failure.and_then(|failure| Some(failure.message.as_ref()?.to_string())),
            event: failure.map(|failure| failure.event),
            ..wait(WaitKind::Retry, &"retries".into(), State::Retrying, span)
        }
    });
    let mut waits: Vec<Wait> = Vec::new();
    for of_kind in [subagents.collect(), tools.collect(), jobs.collect(), retries.collect()] {
        waits.extend(longest(of_kind));
    }
    waits
}

/// The few longest of some waits.
pub fn longest(mut waits: Vec<Wait>) -> Vec<Wait> {
    waits.retain(|wait| wait.ms > 0);
    waits.shared_sort_by_key(|wait| Reverse(wait.ms));
    waits.truncate(LISTED);
    waits
}

/// How much of a span, within the window, an agent spent in a state.
fn time_in_state(life: &Life, state: State, span: Span, window: Window) -> u64 {
    let Some((start, end)) = span.bounds() else { return 0 };
    let first = life.stretches.partition_point(|stretch| stretch.end <= start);
    let during = life.stretches[first..].iter().take_while(|stretch| stretch.start < end);
    let in_state = during.filter(|stretch| stretch.state == state);
    let parts = in_state.filter_map(|stretch| window.trim(stretch.start.max(start), stretch.end.min(end)));
    parts.map(|(start, end)| end.ms_since(start)).sum()
}

//! Takes waits for a person's permission out of tools' spans, by one rule for every format.
//!
//! The question comes between the request for a tool and its start. Few sources record it, so it is mostly inferred.

use foldhash::HashMap;

use crate::session::{
    Action, Activity, AgentNo, Awaited, EventNo, Outcome, SessionIndex, SharedSort, Span, Time, Tool,
};
use crate::shell;

/// A delay up to this length is not taken for a wait, since a hook or a busy machine may have caused it.
const LONGEST_DELAY_MS: u64 = 30_000;
/// A recorded question that is answered sooner was answered by a rule.
const QUICKEST_ANSWER_MS: u64 = 500;
/// A user can set a longer timeout than the one we know, so a tool has overrun only well beyond it.
const TIMEOUT_GRACE_MS: u64 = 10 * 60_000;
/// Results that are this close were written as one batch, when the slowest tool had ended.
const BATCH_MS: i64 = 50;

pub fn separate_waits(index: &SessionIndex, activity: &mut Activity) {
    if !index.is_timed() {
        return;
    }
    let of_one_response =
        |a: &Tool, b: &Tool| a.agent == b.agent && a.call.unwrap_or(a.event) == b.call.unwrap_or(b.event);
    for tools in [&mut activity.tools, &mut activity.steps] {
        tools.chunk_by_mut(of_one_response).for_each(separate_in_response);
    }
    let fetches = activity.tools.iter().filter(|tool| tool.action == Action::Fetch && tool.wait_for_person.is_some());
    let fetches: HashMap<(EventNo, Option<Time>), Span> =
        fetches.map(|tool| ((tool.event, tool.span.end), tool.span)).collect();
    for host in &mut activity.hosts {
        host.span = fetches.get(&(host.event, host.span.end)).copied().unwrap_or(host.span);
    }
    pause_spawns(index, &mut activity.tools);
}

/// Separates the waits among the tools of one response. They can be queued, so the time until another tool's result
/// belongs to that other tool.
fn separate_in_response(tools: &mut [Tool]) {
    let sorted = |mut times: Vec<Time>| {
        times.sort_unstable();
        times
    };
    let latest = |times: &[Time], limit: Time| times[..times.partition_point(|at| *at <= limit)].last().copied();
    let requests = sorted(tools.iter().filter_map(|tool| tool.span.start).collect());
    let mut ended: Vec<(Time, &mut Tool)> = tools
        .iter_mut()
        .filter(|tool| tool.span.duration_ms().is_some())
        .filter_map(|tool| Some((tool.span.end?, tool)))
        .collect();
    ended.shared_sort_by_key(|(end, _)| *end);
    let may_be_slow = |tool: &Tool| {
        let run = Span::new(tool.clues.started, tool.span.end).duration_ms();
        run.map_or(!tool.clues.is_quick && tool.outcome != Outcome::Denied, |ms| ms > LONGEST_DELAY_MS)
    };
    let slow_ends: Vec<Time> = ended.iter().filter(|(_, tool)| may_be_slow(tool)).map(|(end, _)| *end).collect();
    let mut last_result = None;
    let mut last_answer = None;
    for (end, tool) in ended {
        if tool.action.awaits() == Awaited::Person {
            tool.wait_for_person = Some(tool.span);
            tool.has_unknown_length = true;
        } else {
            let mut queued_until = last_result.max(latest(&requests, end));
            if !may_be_slow(tool) {
                queued_until = queued_until.max(latest(&slow_ends, end.plus_ms(BATCH_MS)));
            }
            let own = Span::ending_at(queued_until.max(tool.span.start), Some(end));
            separate(tool, own, last_answer);
            tool.may_hide_wait = may_hide_wait(tool, own);
        }
        last_result = Some(end);
        if tool.wait_for_person.is_some() {
            last_answer = Some(end);
        }
    }
}

/// Takes the wait out of one tool's span. `own` is the part of the span that no other tool explains. `last_answer` is
/// the end of the latest tool that held this one up by waiting for a person.
fn separate(tool: &mut Tool, own: Span, last_answer: Option<Time>) {
    let is_long = |span: Span| span.duration_ms() > Some(LONGEST_DELAY_MS);
    let clues = tool.clues;
    let end = tool.span.end;
    if let Some(question) = clues.question {
        if question.duration_ms() >= Some(QUICKEST_ANSWER_MS) {
            tool.wait_for_person = Some(question);
            tool.span = Span::ending_at(question.end.max(last_answer).max(tool.span.start), end);
            tool.has_unknown_length = tool.outcome == Outcome::Denied;
            return;
        }
    } else if let Some(start) = latest_start(tool, own)
        && is_long(Span::new(own.start, Some(start)))
    {
        tool.wait_for_person = Some(Span::new(own.start, Some(start)));
        tool.span = Span::ending_at(Some(start), end);
        tool.has_unknown_length = clues.started.is_none();
        return;
    }
    let start = if clues.started.is_some() && tool.action.awaits() == Awaited::Work {
        clues.started
    } else if clues.is_quick || tool.outcome == Outcome::Denied && tool.action.awaits() == Awaited::Work {
        own.start
    } else if tool.action.awaits() == Awaited::Work {
        last_answer
    } else {
        None
    };
    if is_long(Span::new(tool.span.start, start)) {
        tool.span = Span::ending_at(start, end);
    }
}

/// Whether a quick command took long, with nothing to tell why. That is too weak a sign to move any time, since even
/// `grep` can be slow.
fn may_hide_wait(tool: &Tool, own: Span) -> bool {
    let clues = tool.clues;
    let is_explained = tool.wait_for_person.is_some()
        || clues.question.is_some()
        || clues.started.is_some()
        || clues.needs_no_permission;
    tool.action == Action::Run
        && !is_explained
        && own.duration_ms().min(tool.duration_ms()) > Some(LONGEST_DELAY_MS)
        && tool.argument.as_ref().is_some_and(|command| shell::is_quick(command.as_written()))
}

/// When a tool began to run, by the best sign that there is.
fn latest_start(tool: &Tool, own: Span) -> Option<Time> {
    let clues = tool.clues;
    // Stopping a subagent is worded like a refusal.
    if tool.action.awaits() != Awaited::Work {
        return None;
    }
    let never_ran_long = clues.is_quick || tool.outcome == Outcome::Denied;
    let told = clues.started.or(clues.ended.or(own.end).filter(|_| never_ran_long));
    told.filter(|_| !clues.needs_no_permission).or_else(|| {
        let timeout_ms = tool.timeout_ms?;
        let has_overrun = own.duration_ms()? > timeout_ms.saturating_add(timeout_ms.max(TIMEOUT_GRACE_MS));
        own.end.filter(|_| has_overrun).map(|end| end.plus_ms(-(timeout_ms as i64)))
    })
}

/// A tool that runs a subagent stands still while that subagent waits for a person.
fn pause_spawns(index: &SessionIndex, tools: &mut [Tool]) {
    let mut waits: HashMap<&str, Vec<(Time, Time)>> = HashMap::default();
    let spawn_of = |agent: AgentNo| index.agents[agent].spawn_tool.as_deref();
    for (spawn, wait) in tools.iter().filter_map(|tool| spawn_of(tool.agent).zip(tool.wait_for_person?.bounds())) {
        waits.entry(spawn).or_default().push(wait);
    }
    for tool in tools {
        let Some((waits, (mut since, end))) = waits.get_mut(&*tool.id).zip(tool.span.bounds()) else { continue };
        waits.sort_unstable();
        for (from, to) in waits.iter() {
            let until = end.min(*to).max(since);
            tool.paused_ms += until.ms_since(since.max(*from).min(until));
            since = until;
        }
    }
}

//! A timeline as JSON.

use crate::analysis::states::{State, StateTimes};
use crate::analysis::summary::Spend;
use crate::analysis::timeline::{Lane, Timeline};
use crate::render::views::context::window_node;
use crate::render::views::states::look_of;
use crate::render::write::cell::Cell;
use crate::render::write::json::{Fields, Node, fields};
use crate::render::write::table::Columns;
use crate::session::{Evidence, Outcome, SessionIndex, SharedSort, Span, Tool};

impl<'a, T> Columns<'a, T> {
    fn span(self, span: impl Fn(&'a T) -> Span + Copy + 'a) -> Self {
        self.data("start", move |row| span(row).start).data("end", move |row| span(row).end)
    }
}

pub fn fields<'a>(timeline: &'a Timeline<'a>) -> Fields<'a> {
    let Timeline { index, activity, .. } = timeline;
    let turns = Columns::of(&timeline.turns)
        .data("turn", |(number, _)| *number)
        .span(|(_, turn)| turn.span)
        .data("abandoned", |(_, turn)| turn.abandoned);
    let calls = Columns::of(&timeline.calls)
        .data("agent_id", |call| index.agent_id(call.agent))
        .data("event", |call| call.event)
        .data("model", |call| &call.labels.model)
        .span(|call| call.span)
        .data("error", |call| call.error)
        .data("lost", |call| call.span.lost)
        .spend(None, |call| Spend::of([*call]))
        .data("turn", |call| call.turn)
        .data("purpose", |call| call.purpose.name())
        .data("resent", |call| call.resent);
    let returns = Columns::of(&activity.returns)
        .data("agent_id", |back| index.agent_id(back.agent))
        .data("into", |back| index.agent_id(back.into))
        .data("at", |back| back.at)
        .data("event", |back| back.event);
    let jobs = Columns::of(&activity.jobs)
        .data("agent_id", |job| index.agent_id(job.agent))
        .data("job_id", |job| &job.id)
        .data("tool_id", |job| &job.tool_id)
        .span(|job| job.span)
        .data("lost", |job| job.span.lost)
        .data("event", |job| job.event)
        .data("label", |job| job.label.as_ref());
    let hosts = Columns::of(&activity.hosts)
        .data("host", |host| &host.host)
        .data("kind", |host| host.kind.name())
        .span(|host| host.span)
        .data("status", |host| host.status.map(u32::from))
        .data("error", |host| host.error)
        .data("lost", |host| host.span.lost)
        .data("event", |host| host.event)
        .data("denied", |host| host.denial.is_some())
        .data("method", |host| host.denial.as_ref().and_then(|denial| denial.method.as_ref()))
        .data("path", |host| host.denial.as_ref().and_then(|denial| denial.path.as_ref()))
        .data("reason", |host| host.denial.as_ref().and_then(|denial| denial.reason.as_ref()));
    let compactions = Columns::of(&timeline.compactions)
        .data("agent_id", |compaction| index.agent_id(index.placements.of(compaction.event).agent))
        .data("event", |compaction| compaction.event)
        .data("at", |compaction| compaction.at)
        .data("tokens_before", |compaction| compaction.tokens_before)
        .data("tokens_after", |compaction| compaction.tokens_after);
    let errors = Columns::of(&activity.failures)
        .data("agent_id", |failure| index.agent_id(failure.agent))
        .data("event", |failure| failure.event)
        .span(|failure| failure.span)
        .data("status", |failure| failure.status.map(u32::from))
        .data("message", |failure| failure.message.as_ref());
    let mut lanes: Vec<_> = timeline.lanes.iter().collect();
    lanes[1..].shared_sort_by_key(|lane| (lane.life.span.start.is_none(), lane.life.span.start));
    fields![
        "start" => index.span.start,
        "end" => index.span.end,
        "window" => window_node(timeline.window),
        "truncated" => index.truncated,
        "unavailable" => Cell::List(index.blind_spot_names()),
        "missing_subagents" => index.missing_subagents,
        "agents" => Node::List(lanes.into_iter().map(|lane| agent(lane, index)).collect()),
        "turns" => Node::Rows(turns.table()),
        "calls" => Node::Rows(calls.table()),
        "tools" => Node::Rows(tools(&activity.tools, index).table()),
        "steps" => Node::Rows(tools(&activity.steps, index).data("within", |step| step.within.as_ref()).table()),
        "returns" => Node::Rows(returns.table()),
        "jobs" => Node::Rows(jobs.table()),
        "hosts" => Node::Rows(hosts.table()),
        "compactions" => Node::Rows(compactions.table()),
        "errors" => Node::Rows(errors.table()),
    ]
}

fn agent<'a>(lane: &Lane<'a>, index: &'a SessionIndex) -> Node<'a> {
    let time = |times: Option<StateTimes>| {
        State::ALL.into_iter().map(move |state| (look_of(state).key, times.map(|times| times[state]).into()))
    };
    Node::Object(fields![
        "agent_id" => &lane.agent.id,
        "parent" => lane.agent.parent.map(|parent| index.agent_id(parent)),
        "label" => &lane.agent.label,
        "type" => lane.agent.kind.as_ref(),
        "spawn_tool" => lane.agent.spawn_tool.as_ref(),
        "spawned_at" => lane.spawned_at,
        "returned_at" => lane.returned_at,
        "time" => Node::Object(time(lane.time).collect()),
        "start" => lane.life.span.start,
        "end" => lane.life.span.end,
        "linked_by" => lane.agent.linked_by.map(Evidence::name),
    ])
}

fn tools<'a>(tools: &'a [Tool], index: &'a SessionIndex) -> Columns<'a, Tool> {
    Columns::of(tools)
        .data("agent_id", |tool| index.agent_id(tool.agent))
        .data("event", |tool| tool.event)
        .data("tool_id", |tool| &tool.id)
        .data("name", |tool| &tool.name)
        .data("preview", |tool| tool.preview())
        .span(|tool| tool.span)
        .data("error", |tool| tool.outcome.known_error())
        .data("lost", |tool| tool.span.lost)
        .data("denied", |tool| tool.outcome == Outcome::Denied)
        .data("action", |tool| tool.action.name())
        .data("input_bytes", |tool| tool.input_bytes)
        .data("result_event", |tool| tool.result.map(|result| result.event))
        .data("result_bytes", |tool| tool.result.map(|result| result.bytes))
        .data("waited_for_person_ms", |tool| tool.wait_for_person.and_then(Span::duration_ms))
}

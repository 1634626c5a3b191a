//! A timeline as one table, a span a row.

use std::borrow::Cow;

use crate::analysis::summary::Spend;
use crate::analysis::timeline::Timeline;
use crate::render::views::session::context_change;
use crate::render::views::usage;
use crate::render::write::cell::Cell;
use crate::render::write::human;
use crate::render::write::table::{Columns, Need, Table};
use crate::session::{
    AgentNo, Awaited, Call, Denial, EventNo, HostKind, MAIN, Outcome, SessionIndex, SharedSort, Span, Text, Tool,
    TurnNo,
};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum SpanKind {
    #[default]
    Turn,
    Call,
    Tool,
    /// A tool that a script ran.
    Step,
    Job,
    Return,
    Host,
    Compaction,
    /// A request to the model that failed.
    Error,
}

impl SpanKind {
    pub fn name(self) -> &'static str {
        match self {
            SpanKind::Turn => "turn",
            SpanKind::Call => "call",
            SpanKind::Tool => "tool",
            SpanKind::Step => "step",
            SpanKind::Job => "job",
            SpanKind::Return => "return",
            SpanKind::Host => "host",
            SpanKind::Compaction => "compaction",
            SpanKind::Error => "error",
        }
    }
}

#[derive(Default)]
pub struct SpanRow<'a> {
    pub kind: SpanKind,
    pub agent: Option<AgentNo>,
    pub event: Option<EventNo>,
    pub id: Option<&'a str>,
    pub name: Cow<'a, str>,
    /// What people are shown in place of a name that is only an id, if there is a preview.
    pub noun: Option<&'static str>,
    pub preview: Option<String>,
    /// The span's preview is a path.
    pub is_on_file: bool,
    pub turn: Option<TurnNo>,
    pub span: Span,
    pub error: bool,
    pub has_unknown_outcome: bool,
    pub denied: bool,
    pub waits_for: Awaited,
    pub status: Option<u16>,
    pub host_kind: Option<HostKind>,
    pub call: Option<&'a Call>,
    pub tool: Option<&'a Tool>,
}

impl SpanRow<'_> {
    pub fn outcome(&self) -> &'static str {
        let outcomes = [(self.span.lost, "lost"), (self.denied, "denied"), (self.error, "failed")];
        outcomes.into_iter().find(|(applies, _)| *applies).map_or("", |(_, outcome)| outcome)
    }

    fn offset(&self, index: &SessionIndex) -> Cell<'static> {
        Cell::maybe(self.span.start.zip(index.span.start), |(at, origin)| Cell::Offset(at, origin))
    }

    fn agent_among_several<'i>(&self, index: &'i SessionIndex) -> &'i str {
        match self.agent {
            Some(agent) if index.agents.len() > 1 => agent_name(index, agent),
            _ => "",
        }
    }

    /// A sentence on a compaction or on a proxy's denial, of which a chart shows only a mark.
    pub fn notice(&self, index: &SessionIndex) -> Option<String> {
        let what = match self.kind {
            SpanKind::Compaction => "Compacted".to_owned(),
            SpanKind::Host if self.denied => format!("Denied {}", self.name),
            _ => return None,
        };
        let offset = human::duration(self.span.start?.ms_since(index.span.start?));
        Some(format!(
            "{what} at {offset}{}.",
            self.preview.as_ref().map_or(String::new(), |detail| format!(": {detail}"))
        ))
    }

    /// The span's name, with the most telling thing known about it.
    pub fn description(&self) -> String {
        let tokens =
            self.call.and_then(|call| call.usage.get()).map(|usage| format!("{} tokens", human::tokens(usage.total())));
        let detail = self
            .tool
            .and_then(Tool::brief)
            .or_else(|| self.preview.clone())
            .or(tokens)
            .or(self.status.map(|status| status.to_string()));
        let name = if self.preview.is_some() { self.noun.unwrap_or(&self.name) } else { &self.name };
        detail.map_or_else(|| name.to_owned(), |detail| format!("{name}  {detail}"))
    }
}

fn tool<'a>(kind: SpanKind, tool: &'a Tool) -> SpanRow<'a> {
    SpanRow {
        kind,
        agent: Some(tool.agent),
        event: Some(tool.event),
        id: Some(&tool.id),
        name: Cow::Borrowed(&tool.name),
        preview: tool.preview(),
        is_on_file: tool.is_on_file(),
        span: tool.span,
        error: tool.outcome.is_error(),
        has_unknown_outcome: tool.outcome == Outcome::Unknown,
        denied: tool.outcome == Outcome::Denied,
        waits_for: tool.action.awaits(),
        tool: Some(tool),
        ..SpanRow::default()
    }
}

/// Every span, in order of start.
pub fn rows<'a>(timeline: &'a Timeline<'a>) -> Vec<SpanRow<'a>> {
    let Timeline { index, activity, .. } = timeline;
    let row = |kind, agent, event, name, span| SpanRow { kind, agent, event, name, span, ..SpanRow::default() };
    let mut rows: Vec<_> = timeline
        .turns
        .iter()
        .map(|(number, turn)| SpanRow {
            turn: TurnNo::new(*number as u32),
            ..row(SpanKind::Turn, Some(MAIN), None, format!("turn {number}").into(), turn.span)
        })
        .collect();
    rows.extend(timeline.calls.iter().map(|call| SpanRow {
        error: call.error,
        call: Some(call),
        ..row(SpanKind::Call, Some(call.agent), Some(call.event), Cow::Borrowed(&call.labels.model), call.span)
    }));
    rows.extend(activity.tools.iter().map(|each| tool(SpanKind::Tool, each)));
    rows.extend(activity.steps.iter().map(|each| tool(SpanKind::Step, each)));
    let starters = activity.job_starters();
    rows.extend(activity.jobs.iter().map(|job| SpanRow {
        id: Some(&job.tool_id),
        preview: job.preview(&starters),
        noun: Some(job.noun()),
        ..row(SpanKind::Job, Some(job.agent), Some(job.event), Cow::Borrowed(&job.id), job.span)
    }));
    rows.extend(activity.returns.iter().map(|back| {
        let name = format!("into {}", index.agent_id(back.into)).into();
        row(SpanKind::Return, Some(back.agent), Some(back.event), name, Span::new(back.at, back.at))
    }));
    rows.extend(activity.hosts.iter().map(|host| SpanRow {
        error: host.error,
        status: host.status,
        host_kind: Some(host.kind),
        denied: host.denial.is_some(),
        preview: host.denial.as_deref().map(denial_text),
        ..row(SpanKind::Host, None, Some(host.event), Cow::Borrowed(&host.host), host.span)
    }));
    rows.extend(timeline.compactions.iter().map(|compaction| {
        let agent = index.placements.of(compaction.event).agent;
        let span = Span::new(compaction.at, compaction.at);
        SpanRow {
            preview: context_change(compaction),
            ..row(SpanKind::Compaction, Some(agent), Some(compaction.event), "compaction".into(), span)
        }
    }));
    rows.extend(activity.failures.iter().map(|failure| SpanRow {
        error: true,
        status: failure.status,
        preview: failure.message.as_ref().map(Text::to_string),
        ..row(
            SpanKind::Error,
            Some(failure.agent),
            Some(failure.event),
            "request".into(),
            Span::new(failure.span.end, failure.span.end),
        )
    }));
    rows.shared_sort_by_key(|row| (row.span.start, row.event));
    rows
}

/// `POST /upload: not on the list`
fn denial_text(denial: &Denial) -> String {
    let request =
        [denial.method.as_deref(), denial.path.as_deref()].into_iter().flatten().collect::<Vec<_>>().join(" ");
    let reason = denial.reason.as_deref().unwrap_or("denied");
    if request.is_empty() { reason.to_owned() } else { format!("{request}: {reason}") }
}

/// An agent's name in a list.
pub fn agent_name(index: &SessionIndex, agent: AgentNo) -> &str {
    if agent == MAIN { "main" } else { &index.agents[agent].label }
}

pub fn table<'a>(rows: &'a [SpanRow<'a>], index: &'a SessionIndex) -> Table<'a> {
    let duration = |row: &SpanRow<'_>| match row.tool {
        Some(tool) if row.waits_for != Awaited::Person => tool.duration_ms().filter(|_| index.is_timed()),
        _ => index.measured_ms(row.span),
    };
    Columns::of_session(rows, index)
        .shown("Start", Need::Always, |row| row.offset(index))
        .shown("Length", Need::High, move |row| Cell::maybe(duration(row), Cell::Duration))
        .both("kind", "Kind", Need::Always, |row| row.kind.name())
        .data("agent_id", |row| row.agent.map(|agent| index.agent_id(agent)))
        .shown("Agent", Need::High, |row| row.agent_among_several(index))
        .both("event", "Event", Need::Low, |row| row.event)
        .data("tool_id", |row| row.id)
        .data("name", |row| &*row.name)
        .data("preview", |row| row.preview.as_deref())
        .shown("What", Need::Always, SpanRow::description)
        .data("start", |row| row.span.start)
        .data("end", |row| row.span.end)
        .data("duration_ms", duration)
        .data("error", |row| if row.has_unknown_outcome { None } else { Some(row.error) })
        .data("lost", |row| row.span.lost)
        .shown("Result", Need::Medium, |row| if row.span.lost { "no result" } else { row.outcome() })
        .data("status", |row| row.status.map(u32::from))
        .data("total_tokens", |row| row.call.and_then(|call| call.usage.get()).map(|usage| usage.total()))
        .data("cost_usd", |row| usage::cost(&Spend::of(row.call)))
        .table()
}

pub const WAITS_HEADING: &str = "Longest waits for tools, subagents and retries";

/// The longest waits of the main agent, for anything but a person.
pub fn waits<'a>(timeline: &'a Timeline<'a>) -> Table<'a> {
    let origin = timeline.index.span.start;
    Columns::of(&timeline.waits)
        .shown("Waited", Need::Always, |wait| Cell::Duration(wait.ms))
        .marking_waits(|wait| wait.may_hide_wait)
        .shown("At", Need::Always, move |wait| wait.span.start.zip(origin).map(|(at, origin)| Cell::Offset(at, origin)))
        .shown("What", Need::Always, |wait| format!("{}  {}", wait.name, wait.brief().unwrap_or_default()))
        .shown("Result", Need::High, |wait| match wait.outcome {
            Outcome::Failed => "failed",
            Outcome::Denied => "denied",
            Outcome::Succeeded | Outcome::Unknown => "",
        })
        .shown("Event", Need::Low, |wait| wait.event)
        .table()
}

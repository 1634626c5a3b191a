//! What the agents did that someone should see.
//!
//! The stored sections tell how much was examined, and which sessions have a flagged call. Only those are loaded.

mod command;
pub mod gate;
pub mod secrets;

use std::cmp::Reverse;

use foldhash::HashMap;
use secrets::SecretRow;

use super::filter::Filter;
use super::repos::repository_root;
use crate::facts::judged;
use crate::session::{
    Activity, AgentNo, BlindSpot, EventNo, Item, ItemKind, Mask, Name, Outcome, RiskKind, Risks, SessionIndex,
    Severity, SharedSort, Time, Tool,
};

/// All that an audit found. Both lists have the worst first.
pub struct Found<'a> {
    pub rows: Vec<Row<'a>>,
    pub secrets: Vec<SecretRow<'a>>,
    pub coverage: Coverage,
}

/// One kind of action in one tool call.
pub struct Row<'a> {
    pub session: &'a SessionIndex,
    pub kind: RiskKind,
    pub severity: Severity,
    pub outcome: Outcome,
    pub agent: AgentNo,
    pub event: EventNo,
    pub tool_id: Name,
    pub at: Option<Time>,
    /// When the conversation has the call, which can be before it started to run.
    pub asked_at: Option<Time>,
    /// Masked, and then cut short. It is empty if text is withheld.
    pub command: String,
}

/// How much was examined, and what could not be.
#[derive(Default)]
pub struct Coverage {
    pub sessions: usize,
    pub sessions_without_bodies: usize,
    /// Those of the sessions without bodies that are no captures.
    pub sessions_with_only_results: usize,
    pub commands: usize,
    pub unparsed: usize,
}

impl Coverage {
    /// Counts a session's chosen commands. Returns whether a chosen call is flagged.
    pub fn add(&mut self, session: &SessionIndex, risks: &Risks, filter: &Filter) -> bool {
        let (mut is_chosen, mut is_flagged) = (filter.admits_whole(session), false);
        for call in risks.calls().filter(|call| admits(filter, session, call.agent, call.event, call.at)) {
            self.commands += usize::from(call.verdict.is_command);
            self.unparsed += usize::from(call.verdict.is_unparsed);
            is_flagged |= call.verdict.is_flagged;
            is_chosen = true;
        }
        self.sessions += usize::from(is_chosen);
        self.sessions_with_only_results += usize::from(is_chosen && session.has_only_results);
        self.sessions_without_bodies += usize::from(is_chosen && session.lacks(BlindSpot::Bodies));
        is_flagged
    }
}

fn admits(filter: &Filter, session: &SessionIndex, agent: AgentNo, event: EventNo, at: Option<Time>) -> bool {
    filter.window.contains(at) && filter.admits_model(session.call_at(agent, event))
}

/// A session's rows. The activity is as it was written, and `mask` is the run's.
pub fn rows<'a>(session: &'a SessionIndex, activity: &Activity, filter: &Filter, mask: &Mask) -> Vec<Row<'a>> {
    let project = repository_root(session);
    let mut rows = Vec::new();
    for (tool, judgement) in judged(activity, project) {
        let (agent, event, at) = (tool.agent, tool.event, tool.started_at());
        for risk in judgement.risks.iter().filter(|_| admits(filter, session, agent, event, at)) {
            let mut tool_id = tool.id.clone();
            mask.id(&mut tool_id);
            let command =
                if mask.withholds_text { String::new() } else { command::shown(&risk.command, tool, activity, mask) };
            let (kind, severity, outcome) = (risk.kind, risk.severity, outcome(tool, activity));
            let asked_at = asked_at(tool, activity);
            rows.push(Row { session, kind, severity, outcome, agent, event, tool_id, at, asked_at, command });
        }
    }
    rows
}

/// A script's step has no item of its own, so it goes by its script's event.
fn asked_at(tool: &Tool, activity: &Activity) -> Option<Time> {
    let calls = || activity.items.iter().filter(|item| item.kind() == ItemKind::ToolCall && !item.place.is_inherited);
    let own = calls().find(|item| item.tool_id() == Some(&tool.id));
    own.or_else(|| calls().find(|item| item.place.event == tool.event))?.place.at
}

/// A call that a permission rule or a hook stopped never ran, though older transcripts record it as any other failure.
fn outcome(tool: &Tool, activity: &Activity) -> Outcome {
    const REFUSALS: [&str; 5] =
        ["Permission to use ", "Permission for this ", "PreToolUse:", "Hook PreToolUse:", "<tool_use_error>Blocked:"];
    let results = activity.items.iter().filter(|item| item.tool_id() == Some(&tool.id));
    let mut outputs = results.filter_map(Item::output_text);
    let is_refusal = |output: &str| REFUSALS.iter().any(|start| output.starts_with(start));
    if tool.outcome == Outcome::Failed && outputs.any(is_refusal) { Outcome::Denied } else { tool.outcome }
}

/// Orders rows by severity, and then from the latest.
pub fn sort_worst_first(rows: &mut [Row<'_>]) {
    rows.shared_sort_by_key(|row| (Reverse(row.severity), Reverse(row.at), row.kind));
}

/// One or more rows of one session and kind.
pub struct Line<'a> {
    /// The worst of them, and of those one that was not refused.
    pub row: &'a Row<'a>,
    pub count: usize,
    pub outcomes: Vec<Outcome>,
}

impl<'a> Line<'a> {
    pub fn of(row: &'a Row<'a>) -> Line<'a> {
        Line { row, count: 1, outcomes: vec![row.outcome] }
    }

    /// Folds rows that are sorted worst first.
    pub fn folded(rows: impl Iterator<Item = &'a Row<'a>>) -> Vec<Line<'a>> {
        let mut lines: Vec<Line<'a>> = Vec::new();
        let mut positions = HashMap::default();
        for row in rows {
            let position = *positions.entry((row.session.record, row.kind)).or_insert(lines.len());
            let Some(line) = lines.get_mut(position) else {
                lines.push(Line::of(row));
                continue;
            };
            line.count += 1;
            if !line.outcomes.contains(&row.outcome) {
                line.outcomes.push(row.outcome);
            }
            if line.row.is_refused() && !row.is_refused() && row.severity == line.row.severity {
                line.row = row;
            }
        }
        lines
    }
}

impl Row<'_> {
    pub fn is_refused(&self) -> bool {
        self.outcome == Outcome::Denied
    }
}

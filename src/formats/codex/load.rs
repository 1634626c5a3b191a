//! Builds a session's spans and items from its threads' lines.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::body::{Piece, Step};
use super::event::{Event, Kind};
use crate::session::{Intake};
use crate::formats::activity::Assembler;
use crate::formats::activity::Answer;
use crate::session::{
    Activity, AgentNo, EventNo, InterludeKind, MAIN, Name, Return, SessionIndex, Time, Tool, Awaited,
};

pub fn load(index: &SessionIndex, events: Vec<(EventNo, Event)>, intake: Intake) -> Activity {
    let out = Assembler::new(index, intake);
    let addresses = out.agents_by_id().into_iter().map(|(id, agent)| (id.into(), agent)).collect();
    let (reports, completions, outcomes, scripts) = Default::default();
    let mut loader =
        Loader { out, addresses, reports, completions, outcomes, scripts, model: None, busy_since: None, prompt: None };
    for (number, event) in events {
        loader.add(number, event);
    }
    loader.finish()
}

struct Loader<'a> {
    out: Assembler<'a>,
    /// Subagents by thread id and by agent path.
    addresses: HashMap<Name, AgentNo>,
    /// Where an agent was told of a subagent's result, by the subagent's address.
    reports: Vec<(Name, Return)>,
    /// Where each subagent finished a task.
    completions: BTreeMap<AgentNo, Vec<Return>>,
    outcomes: Vec<(Name, bool)>,
    /// The script tools so far.
    scripts: Vec<usize>,
    model: Option<Name>,
    busy_since: Option<Time>,
    /// The item of a prompt whose twin may follow, and whether it came from the event rather than the message.
    prompt: Option<(usize, bool)>,
}

impl Loader<'_> {
    fn add(&mut self, number: EventNo, event: Event) {
        match &event.kind {
            Kind::Settings(settings) => self.model = settings.model.clone().or(self.model.take()),
            Kind::Header(_) => self.busy_since = None,
            Kind::ModelItem | Kind::TaskEnd => self.prompt = None,
            _ => {}
        }
        self.out.begin(number, event.at, self.model.clone().filter(|_| matches!(event.kind, Kind::ModelItem)));
        if let Some(piece) = event.piece {
            self.add_piece(*piece);
        }
        if matches!(event.kind, Kind::TaskStart(_) | Kind::Prompt(_) | Kind::ToolOutput | Kind::ModelItem) {
            self.busy_since = event.at;
        }
    }

    fn add_piece(&mut self, piece: Piece) {
        let (standing, number) = (self.out.here.standing, self.out.here.event);
        match piece {
            Piece::Message { role, text, injected, reports } => {
                self.report(reports);
                match text {
                    Some(text) if &*role == "user" && !injected => self.prompt_text(text, false),
                    Some(text) => drop(self.out.message(role, text, injected)),
                    None => {}
                }
            }
            Piece::Prompt(text) => self.prompt_text(text, true),
            Piece::ToolCall { mut call, runs_on_server } => {
                if call.id.is_empty() {
                    call.id = format!("event-{number}").into();
                }
                let (id, is_script) = (call.id.clone(), &*call.name == "exec");
                if !self.out.has_tool(&id) {
                    let tool = self.out.tool_call(call);
                    self.scripts.extend(tool.filter(|_| is_script));
                    if runs_on_server {
                        self.out.tool_result(Answer { id: Some(id), ..Answer::default() });
                    }
                }
            }
            Piece::ToolResult { result, reports } => {
                if let Some(tool) = self.out.tool_result(result).filter(|_| !reports.is_empty()) {
                    self.out.activity.tools[tool].kind = Awaited::Subagent;
                }
                self.report(reports);
            }
            Piece::Compaction(summary) => {
                self.out.interlude(InterludeKind::Compacting, self.busy_since, self.out.here.at);
                let item = self.out.compaction(None);
                self.out.fill_output(item, summary);
            }
            _ if standing.inherited => {}
            Piece::Outcome { id, error, step } => match step.filter(|_| self.out.tool(&id).is_none()) {
                Some(step) => self.add_step(id, error, step),
                None => self.outcomes.extend(error.map(|error| (id, error))),
            },
            Piece::TaskComplete if standing.agent != MAIN => {
                let into = self.out.index.agents[standing.agent].parent.unwrap_or(MAIN);
                self.completions
                    .entry(standing.agent)
                    .or_default()
                    .push(Return { into, ..self.out.return_from(standing.agent) });
            }
            Piece::TaskComplete => {}
            Piece::AgentPath(path) => drop(self.addresses.insert(path, standing.agent)),
        }
    }

    fn report(&mut self, addresses: Vec<Name>) {
        let here = self.out.return_from(MAIN);
        self.reports
            .extend(addresses.into_iter().filter(|_| !self.out.here.is_inherited).map(|address| (address, here)));
    }

    /// A prompt is written twice, as a message and as an event, in either order. The message has more of it.
    fn prompt_text(&mut self, text: Name, is_event: bool) {
        match self.prompt.take() {
            Some((_, false)) if is_event => {}
            Some((item, true)) if !is_event => self.out.activity.items[item].text = Some(text),
            _ => self.prompt = self.out.message("user".into(), text, false).map(|item| (item, is_event)),
        }
    }

    /// A step has an id of its own, so only its time tells which script it belongs to.
    fn add_step(&mut self, id: Name, error: Option<bool>, Step { name, preview, span }: Step) {
        let Activity { tools, steps, .. } = &mut self.out.activity;
        let agent = self.out.here.agent;
        let mut scripts = self.scripts.iter().rev().map(|tool| &tools[*tool]).take_while(|tool| tool.agent == agent);
        if let Some(script) = scripts.find(|script| script.span.start <= span.start) {
            let (event, within, kind) = (self.out.here.event, Some(script.id.clone()), Awaited::Work);
            steps.push(Tool {
                agent,
                event,
                id,
                name,
                kind,
                preview,
                span,
                error,
                denied: false,
                result_bytes: None,
                within,
            });
        }
    }

    fn finish(mut self) -> Activity {
        for (id, error) in &self.outcomes {
            if let Some(tool) = self.out.tool(id) {
                self.out.activity.tools[tool].error = Some(*error);
            }
        }
        let Activity { tools, items, .. } = &mut self.out.activity;
        let errors: HashMap<&Name, bool> = tools.iter().map(|tool| (&tool.id, tool.error == Some(true))).collect();
        for item in items {
            item.error = item.tool_id.as_ref().and_then(|id| errors.get(id).copied()).unwrap_or(item.error);
        }
        self.add_returns();
        self.out.finish_interleaved()
    }

    /// Each finished task is one return, which arrives with the first report after it, if there is one.
    fn add_returns(&mut self) {
        let mut reports: BTreeMap<AgentNo, Vec<Return>> = BTreeMap::new();
        for (address, report) in &self.reports {
            if let Some(&agent) = self.addresses.get(address).filter(|agent| **agent != report.into) {
                reports.entry(agent).or_default().push(Return { agent, ..*report });
            }
        }
        let returns = &mut self.out.activity.returns;
        for (agent, completions) in &self.completions {
            let mut reports = reports.remove(agent).unwrap_or_default();
            reports.sort_by_key(|report| report.at);
            for (at, done) in completions.iter().enumerate() {
                let report = reports.get(reports.partition_point(|report| report.at < done.at));
                let is_in_time = |report: &&Return| completions.get(at + 1).is_none_or(|next| report.at < next.at);
                returns.push(*report.filter(is_in_time).unwrap_or(done));
            }
        }
        returns.extend(reports.values().filter_map(|reports| reports.first()));
    }
}

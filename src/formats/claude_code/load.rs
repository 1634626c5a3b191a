//! Builds a session's tools and items from its lines, which come agent by agent.

use foldhash::{HashMap, HashSet};

use super::event::{Event, Kind, Sender};
use super::notices::{Notices, calls_of};
use super::piece::Piece;
use crate::formats::activity::Assembler;
use crate::formats::agents::claude_code::markers::ResultMarks;
use crate::session::{
    Activity, AgentNo, Awaited, EventNo, Intake, InterludeKind, Job, MAIN, Name, Return, Role, SessionIndex,
    SharedSort, Span, Text, Time,
};

/// How many of a response's latest texts a new one is compared with.
const TEXTS_COMPARED: usize = 8;

pub fn load(index: &SessionIndex, events: Vec<(EventNo, Event)>, intake: Intake) -> Activity {
    let mut loader = Loader::new(Assembler::new(index, intake));
    for (number, event) in events {
        loader.add_event(number, event);
    }
    loader.finish()
}

struct Loader<'a> {
    out: Assembler<'a>,
    /// The agents by id. Teammates are also listed by name.
    agents: HashMap<Name, AgentNo>,
    /// The first agent that each tool call started.
    child_of_tool: HashMap<&'a str, AgentNo>,
    notices: Notices,
    /// The key of the response being read, and its text items.
    response: Option<u64>,
    response_texts: Vec<usize>,
    /// The agents that have lines of their own, beside those embedded in progress records.
    has_own_lines: HashSet<AgentNo>,
    /// Since when the current agent has been waiting for the model.
    busy_since: Option<Time>,
    unsummarised: Option<OpenCompaction>,
    /// Each change of the permission mode: its time, and whether the program asked for permission from then on.
    modes: Vec<(Option<Time>, bool)>,
}

/// A compaction that has no summary yet.
struct OpenCompaction {
    item: Option<usize>,
}

impl<'a> Loader<'a> {
    fn new(out: Assembler<'a>) -> Loader<'a> {
        let mut child_of_tool = HashMap::default();
        for (agent, number) in out.index.agents.iter().zip(AgentNo::all()) {
            if let Some(tool) = agent.spawn_tool.as_deref().filter(|tool| !tool.is_empty()) {
                child_of_tool.entry(tool).or_insert(number);
            }
        }
        Loader {
            agents: out.agents_by_id().into_iter().map(|(id, agent)| (id.into(), agent)).collect(),
            out,
            child_of_tool,
            notices: Notices::default(),
            response: None,
            response_texts: Vec::new(),
            has_own_lines: HashSet::default(),
            busy_since: None,
            unsummarised: None,
            modes: Vec::new(),
        }
    }

    fn add_event(&mut self, number: EventNo, event: Event) {
        let previous_agent = self.out.here.agent;
        self.out.begin(number, event.at, event.response().map(|response| response.model.clone()));
        let agent = self.out.here.agent;
        if agent != previous_agent {
            self.busy_since = None;
            self.unsummarised = None;
        }
        if !event.context.is_embedded {
            self.has_own_lines.insert(agent);
        }
        let repeats_text = event.context.is_embedded && self.has_own_lines.contains(&agent);
        let response = event.response().map(|response| response.key);
        let is_prompt = matches!(event.kind, Kind::Input { from: Sender::Person, .. });
        if is_prompt || (response.is_some() && response != self.response) {
            self.response = response;
            self.response_texts.clear();
        }
        for piece in event.extra.into_iter().flat_map(|extra| extra.pieces) {
            match piece {
                Piece::Message(_) if repeats_text => {}
                Piece::Message(said) if response.is_some() => self.add_response_text(said.role, said.text),
                Piece::ToolCall(mut call) => {
                    call.folder = call.folder.or_else(|| event.context.cwd.clone());
                    self.add_piece(Piece::ToolCall(call));
                }
                piece => self.add_piece(piece),
            }
        }
        if matches!(event.kind, Kind::Response(_) | Kind::Input { is_queued: false, .. } | Kind::Summary) {
            self.busy_since = event.at;
        }
        if response.is_some() {
            self.unsummarised = None;
        }
    }

    /// Some versions repeat a response's text on its later lines, longer each time.
    fn add_response_text(&mut self, role: Role, text: Text) {
        let is_extended = |item: &usize| {
            let item = &self.out.activity.items[*item];
            item.role() == Some(&role) && item.text().is_some_and(|earlier| text.starts_with(earlier))
        };
        match self.response_texts.iter().copied().rev().take(TEXTS_COMPARED).find(is_extended) {
            Some(item) => self.out.replace_text(item, text),
            None => self.response_texts.extend(self.out.message(role, text, false)),
        }
    }

    fn add_piece(&mut self, piece: Piece) {
        match piece {
            Piece::Message(said) => {
                self.out.say(said);
            }
            Piece::ToolCall(call) => {
                if !self.out.has_tool(&call.id) {
                    self.out.tool_call(call);
                }
            }
            Piece::Answer { answer, marks, child, workflow } => {
                if let Some(tool) = self.out.tool_result(answer) {
                    self.follow_answer(tool, marks, child, workflow);
                }
            }
            Piece::Notice { notice, is_delivered } => {
                if !self.out.here.is_inherited {
                    self.notices.add(notice, is_delivered, &self.out);
                }
            }
            Piece::Finished => self.add_finish(),
            Piece::Additions(additions) => self.out.add_to_context(additions),
            Piece::Compaction { duration_ms, is_automatic } => self.add_compaction(duration_ms, is_automatic),
            Piece::Summary(text) => {
                let item = match self.unsummarised.take() {
                    Some(compaction) => compaction.item,
                    None => self.out.compaction(None),
                };
                self.out.fill_summary(item, text);
            }
            Piece::Hooks { duration_ms } => {
                let end = self.out.here.at;
                self.out.interlude(InterludeKind::Hooks, end.map(|end| end.plus_ms(duration_ms.saturating_neg())), end);
            }
            Piece::Running { tool, elapsed_ms } => {
                let started = self.out.here.at.map(|at| at.plus_ms(-elapsed_ms));
                if let Some(clues) = self.out.clues(&tool) {
                    clues.started = Time::earliest(clues.started, started);
                }
            }
            Piece::Ran { tool } => {
                let at = self.out.here.at;
                if let Some(clues) = self.out.clues(&tool) {
                    clues.ended = clues.ended.or(at);
                }
            }
            // A `permission-mode` line has no time of its own.
            Piece::Mode { asks } => self.modes.push((self.out.here.at.or(self.busy_since), asks)),
            Piece::PullRequest(address) => {
                if !self.out.here.is_inherited {
                    self.out.activity.pull_requests.push(address);
                }
            }
            Piece::Failure { pause_ms, status, message } => {
                self.out.failure(self.busy_since, status, message);
                let next_attempt = self.out.here.at.map(|at| at.plus_ms(pause_ms));
                self.out.interlude(InterludeKind::Retrying, self.busy_since, next_attempt);
            }
        }
    }

    /// A compaction is recorded at its end. An automatic one starts as soon as the agent needs the model.
    fn add_compaction(&mut self, duration_ms: Option<i64>, is_automatic: bool) {
        let end = self.out.here.at;
        let mut start = end.zip(duration_ms).map(|(end, ms)| end.plus_ms(ms.saturating_neg()));
        if is_automatic {
            start = start.or(self.busy_since);
        }
        self.out.interlude(InterludeKind::Compacting, start, end);
        self.unsummarised = Some(OpenCompaction { item: self.out.compaction(None) });
    }

    /// A workflow's agent returns when its journal says so, or else with its last call.
    fn add_finish(&mut self) {
        let agent = self.out.here.agent;
        let into = self.out.index.agents[agent].parent.unwrap_or(MAIN);
        let last_call = calls_of(&self.out.index.calls, agent).last();
        let at = self.out.here.at.or(last_call.and_then(|call| call.span.end));
        self.out.activity.returns.push(Return { into, at, ..self.out.return_from(agent) });
    }

    /// Starts the job, or makes the return, that the answer to the tool at `position` stands for.
    fn follow_answer(
        &mut self,
        position: usize,
        marks: ResultMarks,
        named_child: Option<Name>,
        workflow: Option<Text>,
    ) {
        let tool = &self.out.activity.tools[position];
        let is_workflow = &*tool.name == "Workflow";
        let mut child = self.child_of_tool.get(&*tool.id).copied();
        if child.is_none() && tool.action.awaits() == Awaited::Subagent {
            child = named_child.as_deref().and_then(|id| self.agents.get(id)).copied();
        }
        if let (Some(name), Some(child)) = (&named_child, child) {
            self.agents.entry(name.clone()).or_insert(child);
        }
        if let Some(id) = marks.started_job {
            self.start_job(position, id, workflow, if is_workflow { Awaited::Subagent } else { Awaited::Work });
        } else if marks.is_launch && child.is_none() {
            // A subagent without records in the input is known only as a job.
            let id = named_child.unwrap_or(tool.id.clone());
            self.start_job(position, id, None, Awaited::Subagent);
        }
        if let Some(job) = marks.stopped_job {
            self.notices.add_end(job, self.out.here.at);
        }
        if let Some(child) = child
            && !marks.is_launch
            && !is_workflow
        {
            self.out.activity.returns.push(self.out.return_from(child));
        }
    }

    fn start_job(&mut self, tool: usize, id: Name, label: Option<Text>, awaits: Awaited) {
        let tool = &self.out.activity.tools[tool];
        let span = Span::lost(self.out.here.at);
        let job =
            Job { agent: tool.agent, event: self.out.here.event, id, tool_id: tool.id.clone(), label, awaits, span };
        self.out.activity.jobs.push(job);
    }

    fn finish(mut self) -> Activity {
        self.modes.shared_sort_by_key(|(since, _)| *since);
        for tool in &mut self.out.activity.tools {
            let earlier = &self.modes[..self.modes.partition_point(|(since, _)| *since <= tool.span.start)];
            tool.clues.needs_no_permission = earlier.last().is_some_and(|(_, asks)| !asks);
        }
        self.notices.end_jobs(&mut self.out.activity.jobs);
        let returns = self.notices.into_returns(&self.agents, &self.out.index.calls);
        self.out.activity.returns.extend(returns);
        self.out.finish_interleaved()
    }
}

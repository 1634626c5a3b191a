//! Builds a session's tools and items from its threads' lines, which come thread by thread.

use super::event::{Event, Kind};
use super::outcomes::Process;
use super::piece::Piece;
use super::polls::{Exit, Poll, Polls};
use super::returns::Returns;
use super::scripts::Script;
use crate::formats::activity::{Answer, Assembler, Said, ToolCall};
use crate::session::{
    Action, Activity, Awaited, EventNo, Intake, InterludeKind, Name, Outcome, Role, SessionIndex, Text, Time, Tool,
    ToolResult,
};

pub fn load(index: &SessionIndex, events: Vec<(EventNo, Event)>, intake: Intake) -> Activity {
    let mut loader = Loader::new(Assembler::new(index, intake));
    for (number, event) in events {
        loader.add_event(number, event);
    }
    loader.finish()
}

struct Loader<'a> {
    out: Assembler<'a>,
    returns: Returns,
    /// How Codex saw tools end. These are applied last, for they overrule what an output says.
    outcomes: Vec<(Name, Outcome)>,
    polls: Polls,
    scripts: Vec<Script>,
    /// The scripts from this one on are those of the current task.
    first_script_of_task: usize,
    /// The current task's failure has been added already.
    has_failed: bool,
    model: Option<Name>,
    /// A compaction is recorded only at its end, and is taken to have started at this time.
    last_work_at: Option<Time>,
    unpaired_prompt: Option<UnpairedPrompt>,
}

/// A prompt is written twice, in either order: as a message to the model, and as an event.
#[derive(Clone, Copy)]
enum UnpairedPrompt {
    Message,
    Event { item: usize },
}

impl<'a> Loader<'a> {
    fn new(out: Assembler<'a>) -> Loader<'a> {
        Loader {
            returns: Returns::new(&out),
            out,
            outcomes: Vec::new(),
            polls: Polls::default(),
            scripts: Vec::new(),
            first_script_of_task: 0,
            has_failed: false,
            model: None,
            last_work_at: None,
            unpaired_prompt: None,
        }
    }

    fn add_event(&mut self, number: EventNo, event: Event) {
        match &event.kind {
            Kind::Settings(settings) if settings.model.is_some() => self.model = settings.model.clone(),
            Kind::Header(_) => self.last_work_at = None,
            Kind::ModelOutput | Kind::TaskEnd => self.unpaired_prompt = None,
            _ => {}
        }
        let model = if matches!(event.kind, Kind::ModelOutput) { self.model.clone() } else { None };
        self.out.begin(number, event.at, model);
        if matches!(event.kind, Kind::Header(_) | Kind::TaskStart(_)) {
            self.first_script_of_task = self.scripts.len();
            self.has_failed = false;
            self.polls.begin_task();
        }
        match event.piece.map(|piece| *piece) {
            // The scan found that this prompt is a repeat, or was sent by a machine.
            Some(Piece::Prompt(_)) if !matches!(event.kind, Kind::Prompt(_)) => {}
            Some(piece) => self.add_piece(piece),
            None => {}
        }
        if matches!(event.kind, Kind::TaskStart(_) | Kind::Prompt(_) | Kind::ToolOutput | Kind::ModelOutput) {
            self.last_work_at = event.at;
        }
    }

    fn add_piece(&mut self, piece: Piece) {
        match piece {
            Piece::Message { said, finished_agents } => {
                self.returns.add_reports(finished_agents, &self.out.here);
                let Some(said) = said else { return };
                if said.role == Role::User && !said.is_injected {
                    self.add_prompt_message(said);
                } else {
                    self.out.say(said);
                }
            }
            Piece::Prompt(said) => self.add_prompt_event(said),
            Piece::ToolCall { call, runs_on_server, written_steps, poll } => {
                self.add_tool_call(call, runs_on_server, written_steps, poll)
            }
            Piece::Answer { answer, finished_agents, processes } => {
                self.add_answer(answer, finished_agents, &processes);
            }
            Piece::Error(message) => self.add_failure(message),
            Piece::ToolDefinitions(additions) => self.out.add_to_context(additions),
            Piece::Header { agent_path, additions } => {
                self.out.add_to_context(additions);
                if let Some(path) = agent_path
                    && !self.out.here.is_inherited
                {
                    self.returns.add_address(path, self.out.here.agent);
                }
            }
            Piece::Compaction { summary } => {
                self.out.interlude(InterludeKind::Compacting, self.last_work_at, self.out.here.at);
                let item = self.out.compaction(None);
                self.out.fill_summary(item, summary);
            }
            // The remaining pieces are no part of the conversation, so inherited copies of them do not count.
            _ if self.out.here.is_inherited => {}
            Piece::ToolEnd { id, outcome, output, step, finished_agents } => {
                if let Some(tool) = self.out.tool(&id) {
                    self.polls.add_exit(tool, Exit { at: self.out.here.at, output });
                }
                self.returns.add_reports(finished_agents, &self.out.here);
                self.add_tool_end(id, outcome, step);
            }
            Piece::TaskComplete { error } => {
                if let Some(message) = error
                    && !self.has_failed
                {
                    self.add_failure(message);
                }
                self.returns.add_completion(&self.out);
            }
        }
    }

    /// The message has more of a prompt than the event, so its text is the one that is kept.
    fn add_prompt_message(&mut self, said: Said) {
        if let Some(UnpairedPrompt::Event { item }) = self.unpaired_prompt {
            self.out.activity.items[item].attachments = said.attachments;
            self.out.activity.items[item].plain = said.plain;
            self.out.replace_text(item, said.text);
            self.unpaired_prompt = None;
        } else {
            self.out.say(said);
            self.unpaired_prompt = Some(UnpairedPrompt::Message);
        }
    }

    fn add_prompt_event(&mut self, said: Said) {
        if let Some(UnpairedPrompt::Message) = self.unpaired_prompt {
            self.unpaired_prompt = None;
        } else {
            self.unpaired_prompt = self.out.say(said).map(|item| UnpairedPrompt::Event { item });
        }
    }

    /// Codex records no attempts, so all the time since the last work went on the request that failed.
    fn add_failure(&mut self, message: Text) {
        self.has_failed = true;
        self.out.interlude(InterludeKind::Retrying, self.last_work_at, self.out.here.at);
        self.out.failure(self.last_work_at, None, message);
    }

    fn add_tool_call(&mut self, mut call: ToolCall, runs_on_server: bool, written: Vec<ToolCall>, poll: Option<Poll>) {
        if call.id.is_empty() {
            call.id = format!("event-{}", self.out.here.event).into();
        }
        if self.out.has_tool(&call.id) {
            return;
        }
        let id = call.id.clone();
        let is_script = call.action == Action::Script;
        let tool = self.out.tool_call(call);
        if let Some((tool, poll)) = tool.zip(poll) {
            self.polls.add_call(tool, poll);
        }
        if is_script && let Some(tool) = tool {
            self.scripts.push(Script { tool, written, recorded: Vec::new(), printed_outcomes: Vec::new() });
        }
        if runs_on_server {
            self.out.tool_result(Answer { id: Some(id), ..Answer::default() });
        }
    }

    fn add_answer(&mut self, answer: Answer, finished_agents: Vec<Name>, processes: &[Process]) {
        if let Some(position) = self.out.tool_result(answer) {
            self.polls.add_answer(&self.out.activity, position, processes);
            if let Ok(script) = self.scripts.binary_search_by_key(&position, |script| script.tool) {
                self.scripts[script].printed_outcomes = processes.iter().map(|process| process.outcome).collect();
            }
            // Whatever its name, a tool that answers with subagents' results has waited for them.
            let tool = &mut self.out.activity.tools[position];
            if !finished_agents.is_empty() && tool.action.awaits() != Awaited::Subagent {
                tool.action = Action::Wait;
            }
        }
        self.returns.add_reports(finished_agents, &self.out.here);
    }

    fn add_tool_end(&mut self, id: Name, outcome: Outcome, step: Option<Box<Tool>>) {
        if let Some(step) = step
            && self.out.tool(&id).is_none()
        {
            self.add_step(*step);
        } else if outcome != Outcome::Unknown {
            self.outcomes.push((id, outcome));
        }
    }

    /// A step has an id of its own, so only its time tells which of the task's scripts it belongs to.
    fn add_step(&mut self, mut step: Tool) {
        step.event = self.out.here.event;
        step.result = step.result.map(|result| ToolResult { event: step.event, ..result });
        let tools = &self.out.activity.tools;
        let mut of_task = self.scripts[self.first_script_of_task..].iter_mut();
        if let Some(script) =
            of_task.rfind(|script| step.span.start.is_none() || tools[script.tool].span.start <= step.span.start)
        {
            script.recorded.push(step);
        }
    }

    fn finish(mut self) -> Activity {
        for (tool, number, outcome) in self.polls.outcomes() {
            match self.scripts.binary_search_by_key(&tool, |script| script.tool) {
                Ok(script) => self.scripts[script].printed_outcomes[number] = outcome,
                Err(_) => self.out.set_outcome(&self.out.activity.tools[tool].id.clone(), outcome),
            }
        }
        let polls = self.polls.join(&mut self.out);
        for (id, outcome) in &self.outcomes {
            self.out.set_outcome(id, *outcome);
        }
        for script in self.scripts {
            script.finish(&mut self.out);
        }
        self.out.activity.returns = self.returns.finish();
        let mut activity = self.out.finish_interleaved();
        if !polls.is_empty() {
            activity.tools.retain(|tool| !polls.contains(&tool.id));
            activity.steps.retain(|step| !polls.contains(step.call_id()));
            activity
                .items
                .retain(|item| item.place.is_inherited || item.tool_id().is_none_or(|id| !polls.contains(id)));
        }
        activity
    }
}

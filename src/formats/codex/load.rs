//! Builds a session's tools and items from its threads' lines, which come thread by thread.

use super::event::{Event, Kind};
use super::piece::{Piece, Step};
use super::returns::Returns;
use crate::formats::activity::{Answer, Assembler, ToolCall};
use crate::session::{Action, Activity, Awaited, EventNo, Intake, InterludeKind, Name, Outcome, Role, SessionIndex};
use crate::session::{Text, Time, Tool};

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
    /// The positions of the script tools so far.
    scripts: Vec<usize>,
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
            scripts: Vec::new(),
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
        if let Some(piece) = event.piece {
            self.add_piece(*piece);
        }
        if matches!(event.kind, Kind::TaskStart(_) | Kind::Prompt(_) | Kind::ToolOutput | Kind::ModelOutput) {
            self.last_work_at = event.at;
        }
    }

    fn add_piece(&mut self, piece: Piece) {
        match piece {
            Piece::Message { role, text, is_injected, finished_agents } => {
                self.returns.add_reports(finished_agents, &self.out.here);
                let Some(text) = text else { return };
                if role == Role::User && !is_injected {
                    self.add_prompt_message(text);
                } else {
                    self.out.message(role, text, is_injected);
                }
            }
            Piece::Prompt(text) => self.add_prompt_event(text),
            Piece::ToolCall { call, runs_on_server } => self.add_tool_call(call, runs_on_server),
            Piece::Answer { answer, finished_agents } => self.add_answer(answer, finished_agents),
            Piece::Compaction { summary } => {
                self.out.interlude(InterludeKind::Compacting, self.last_work_at, self.out.here.at);
                let item = self.out.compaction(None);
                self.out.fill_summary(item, summary);
            }
            // The rest is no part of the conversation, and counts only where it happened.
            _ if self.out.here.is_inherited => {}
            Piece::ToolEnd { id, outcome, step } => self.add_tool_end(id, outcome, step),
            Piece::TaskComplete => self.returns.add_completion(&self.out),
            Piece::AgentPath(path) => self.returns.add_address(path, self.out.here.agent),
        }
    }

    /// The message has more of a prompt than the event, so its text is the one that is kept.
    fn add_prompt_message(&mut self, text: Text) {
        if let Some(UnpairedPrompt::Event { item }) = self.unpaired_prompt {
            self.out.replace_text(item, text);
            self.unpaired_prompt = None;
        } else {
            self.out.message(Role::User, text, false);
            self.unpaired_prompt = Some(UnpairedPrompt::Message);
        }
    }

    fn add_prompt_event(&mut self, text: Text) {
        if let Some(UnpairedPrompt::Message) = self.unpaired_prompt {
            self.unpaired_prompt = None;
        } else {
            let item = self.out.message(Role::User, text, false);
            self.unpaired_prompt = item.map(|item| UnpairedPrompt::Event { item });
        }
    }

    fn add_tool_call(&mut self, mut call: ToolCall, runs_on_server: bool) {
        if call.id.is_empty() {
            call.id = format!("event-{}", self.out.here.event).into();
        }
        if self.out.has_tool(&call.id) {
            return;
        }
        let id = call.id.clone();
        let is_script = call.action == Action::Script;
        let tool = self.out.tool_call(call);
        if is_script {
            self.scripts.extend(tool);
        }
        if runs_on_server {
            self.out.tool_result(Answer { id: Some(id), ..Answer::default() });
        }
    }

    fn add_answer(&mut self, answer: Answer, finished_agents: Vec<Name>) {
        if let Some(position) = self.out.tool_result(answer) {
            // Whatever its name, a tool that answers with subagents' results has waited for them.
            let tool = &mut self.out.activity.tools[position];
            if !finished_agents.is_empty() && tool.action.awaits() != Awaited::Subagent {
                tool.action = Action::Wait;
            }
        }
        self.returns.add_reports(finished_agents, &self.out.here);
    }

    fn add_tool_end(&mut self, id: Name, outcome: Outcome, step: Option<Step>) {
        if let Some(step) = step
            && self.out.tool(&id).is_none()
        {
            self.add_step(id, outcome, step);
        } else if outcome != Outcome::Unknown {
            self.outcomes.push((id, outcome));
        }
    }

    fn add_step(&mut self, id: Name, outcome: Outcome, step: Step) {
        let Some(script) = self.latest_script_before(step.span.start) else { return };
        let step = Tool {
            agent: self.out.here.agent,
            event: self.out.here.event,
            call: script.call,
            id,
            name: step.name,
            action: step.action,
            target: step.target,
            span: step.span,
            outcome,
            within: Some(script.id.clone()),
            ..Tool::default()
        };
        self.out.activity.steps.push(step);
    }

    /// A step has an id of its own, so only its time tells which of its agent's scripts it belongs to.
    fn latest_script_before(&self, start: Option<Time>) -> Option<&Tool> {
        let latest_first = self.scripts.iter().rev().map(|position| &self.out.activity.tools[*position]);
        latest_first.take_while(|script| script.agent == self.out.here.agent).find(|script| script.span.start <= start)
    }

    fn finish(mut self) -> Activity {
        for (id, outcome) in &self.outcomes {
            self.out.set_outcome(id, *outcome);
        }
        self.out.activity.returns = self.returns.finish();
        self.out.finish_interleaved()
    }
}

//! What a request sent, and what its response asked for.

use super::message::Message;
use super::sequence::Sequence;
use crate::formats::activity::{Answer, ToolCall};
use crate::formats::agents::captured_tool;
use crate::formats::agents::claude_code::markers::{self, ResultMarks};
use crate::formats::index::Spawn;
use crate::formats::shared::hash::hash;
use crate::input::{Json, with_json};
use crate::session::{Action, Intake, Name, Role};

#[derive(Default)]
pub struct Sent {
    pub instructions: Sequence<Message>,
    /// The messages after the instructions.
    pub body: Sequence<Message>,
    pub results: Sequence<SentResult>,
}

impl Sent {
    pub fn has_instructions_of(&self, other: &Sent) -> bool {
        self.instructions.iter().map(|message| message.hash).eq(other.instructions.iter().map(|message| message.hash))
    }

    /// The messages since the model last spoke, the latest first, each with its position.
    fn unanswered(&self) -> impl Iterator<Item = (usize, &Message)> {
        self.body.tail(0).rev().take_while(|(_, message)| message.role != Role::Assistant)
    }

    /// The skill or slash command that the request asks the model to carry out.
    pub fn skill(&self) -> Option<Name> {
        let is_telling =
            |message: &Message| message.skill.is_some() || message.is_interrupt || message.is_command_output;
        self.unanswered().find(|(_, message)| is_telling(message))?.1.skill.clone()
    }

    /// If the request says that the person has just stopped the agent: a key that is the same when it says so again.
    pub fn interrupt(&self) -> Option<(usize, u64)> {
        self.unanswered().find(|(_, message)| message.is_interrupt).map(|(position, message)| (position, message.hash))
    }

    pub fn has_messages(&self) -> bool {
        !self.instructions.is_empty() || self.body.iter().any(|message| !message.is_empty)
    }
}

/// A tool's result, and what it announces.
pub struct SentResult {
    /// A hash of the id of the call that the result answers.
    pub key: u64,
    pub answer: Answer,
    pub marks: ResultMarks,
    pub named_agents: Vec<Name>,
}

impl SentResult {
    /// `has_failed` is `None` where the capture does not say.
    pub fn new(id: Option<&str>, output: &str, has_failed: Option<bool>, intake: Intake) -> SentResult {
        SentResult {
            key: hash(id.unwrap_or(output)),
            answer: Answer::new(id, output, markers::outcome(output, has_failed), intake),
            marks: ResultMarks::of(output),
            named_agents: markers::named_agents(output).map(Name::from).collect(),
        }
    }
}

/// The tools that a response asked for.
#[derive(Default)]
pub struct Asked {
    /// Empty when only an index is wanted.
    pub calls: Vec<ToolCall>,
    pub spawns: Vec<Spawn>,
    pub has_tools: bool,
}

impl Asked {
    /// `agent` is the program that was captured, if that is known.
    pub fn add(&mut self, agent: Option<&str>, id: &str, name: &str, arguments: Json<'_>, intake: Intake) {
        self.has_tools = true;
        let spec = captured_tool(agent, name);
        if spec.action == Action::Spawn {
            self.spawns.push(with_json(arguments.text(), |parsed| spawn(id, parsed.or(arguments), intake)));
        }
        if intake.wants_spans() {
            self.calls.push(ToolCall::new(id, name, spec, arguments, intake));
        }
    }
}

fn spawn(tool: &str, arguments: Json<'_>, intake: Intake) -> Spawn {
    Spawn {
        tool: tool.into(),
        description: arguments.get("description").nonempty().map(|description| intake.whole(description)),
        kind: arguments.get("subagent_type").nonempty().map(Name::from),
        ..Spawn::default()
    }
}

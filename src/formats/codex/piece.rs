//! The content of a line, which is kept only for the commands that load a session.

use crate::formats::activity::{Answer, ToolCall};
use crate::session::{Action, Name, Outcome, Role, Span, Text};

/// `finished_agents` are those whose results a piece carries, each by its thread id or agent path.
pub enum Piece {
    Message {
        role: Role,
        text: Option<Text>,
        is_injected: bool,
        finished_agents: Vec<Name>,
    },
    /// The event that repeats a user's message, or stands in for it.
    Prompt(Text),
    ToolCall {
        call: ToolCall,
        /// No answer will follow, for the response holds the result.
        runs_on_server: bool,
    },
    Answer {
        answer: Answer,
        finished_agents: Vec<Name>,
    },
    /// How Codex saw a tool end, or one step of a script.
    ToolEnd {
        id: Name,
        outcome: Outcome,
        /// What it is, should `id` turn out to be no tool call of the model.
        step: Option<Step>,
    },
    Compaction {
        summary: Option<Text>,
    },
    TaskComplete,
    /// The name by which other agents address this one.
    AgentPath(Name),
}

/// Something that a script did.
pub struct Step {
    pub name: Name,
    pub action: Action,
    pub target: Option<Text>,
    pub span: Span,
}

//! The content of a line, which is kept only for the commands that load a session.

use super::outcomes::Process;
use super::polls::Poll;
use crate::formats::activity::{Answer, Said, ToolCall};
use crate::session::{Addition, Name, Outcome, Text, Tool};

/// `finished_agents` are those whose results a piece carries, each by its thread id or agent path.
pub enum Piece {
    Message {
        said: Option<Said>,
        finished_agents: Vec<Name>,
    },
    /// The event that repeats a user's message, or stands in for it.
    Prompt(Said),
    ToolCall {
        call: ToolCall,
        /// No answer will follow, for the response holds the result.
        runs_on_server: bool,
        /// For a script, the tools that its text calls.
        written_steps: Vec<ToolCall>,
        poll: Option<Poll>,
    },
    Answer {
        answer: Answer,
        finished_agents: Vec<Name>,
        /// The state of each command that the answer tells of.
        processes: Vec<Process>,
    },
    /// How Codex saw a tool end, or one step of a script.
    ToolEnd {
        id: Name,
        outcome: Outcome,
        /// The tool as a script's step, in case `id` turns out to be no tool call of the model.
        step: Option<Box<Tool>>,
        /// All that a command printed.
        output: Option<Text>,
        finished_agents: Vec<Name>,
    },
    Compaction {
        summary: Option<Text>,
    },
    TaskComplete {
        error: Option<Text>,
    },
    /// A failure that is told before its task ends.
    Error(Text),
    Header {
        /// The name by which other agents address this one.
        agent_path: Option<Name>,
        additions: Vec<Addition>,
    },
    ToolDefinitions(Vec<Addition>),
}

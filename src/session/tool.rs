//! A tool call: what it did to what, and how that went.

use super::intake::Text;
use super::numbers::{AgentNo, EventNo};
use super::text::{Name, headline};
use super::time::Span;

/// One tool call, from the response that asked for it to its result.
#[derive(Clone, Debug, Default)]
pub struct Tool {
    pub agent: AgentNo,
    /// The event that asks for it.
    pub event: EventNo,
    /// The first event of the call whose response that is.
    pub call: Option<EventNo>,
    pub id: Name,
    /// As its agent names it. Analyses go by `action`, and only show or group by this.
    pub name: Name,
    pub action: Action,
    /// What it acted on, whole: the file, the command, the address, the query.
    pub target: Option<Text>,
    pub span: Span,
    pub outcome: Outcome,
    pub input_bytes: u64,
    pub result: Option<ToolResult>,
    /// For a step, the id of the script tool that ran it.
    pub within: Option<Name>,
}

impl Tool {
    /// Its target on one short line.
    pub fn preview(&self) -> Option<String> {
        headline(self.target.as_deref()?)
    }
}

/// Where a tool's result is, and how large.
#[derive(Clone, Copy, Debug)]
pub struct ToolResult {
    pub event: EventNo,
    pub bytes: u64,
}

/// What a tool does, whatever its agent calls it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Action {
    Read,
    Edit,
    Run,
    Search,
    Fetch,
    /// Starts a subagent.
    Spawn,
    /// Waits for subagents that were started before.
    Wait,
    /// Puts a question to the user.
    Ask,
    /// Runs other tools, which are its steps.
    Script,
    #[default]
    Other,
}

impl Action {
    pub fn name(self) -> &'static str {
        match self {
            Action::Read => "read",
            Action::Edit => "edit",
            Action::Run => "run",
            Action::Search => "search",
            Action::Fetch => "fetch",
            Action::Spawn => "spawn",
            Action::Wait => "wait",
            Action::Ask => "ask",
            Action::Script => "script",
            Action::Other => "other",
        }
    }

    pub fn awaits(self) -> Awaited {
        match self {
            Action::Spawn | Action::Wait => Awaited::Subagent,
            Action::Ask => Awaited::Person,
            Action::Read
            | Action::Edit
            | Action::Run
            | Action::Search
            | Action::Fetch
            | Action::Script
            | Action::Other => Awaited::Work,
        }
    }
}

/// What an agent is waiting for while a tool or a job runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Awaited {
    #[default]
    Work,
    Subagent,
    Person,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Outcome {
    /// It has no result, or nothing tells whether it failed.
    #[default]
    Unknown,
    Succeeded,
    Failed,
    /// The user or a policy refused it.
    Denied,
}

impl Outcome {
    /// `has_failed` is `None` where the source does not say.
    pub fn of_failure(has_failed: Option<bool>) -> Outcome {
        match has_failed {
            None => Outcome::Unknown,
            Some(false) => Outcome::Succeeded,
            Some(true) => Outcome::Failed,
        }
    }

    pub fn is_error(self) -> bool {
        matches!(self, Outcome::Failed | Outcome::Denied)
    }
}

//! A tool call: what it did to what, and how that went.

use serde::{Deserialize, Serialize};

use super::intake::Text;
use super::numbers::{AgentNo, EventNo};
use super::text::{Name, headline, path_headline, without_cd};
use super::time::{Span, Time};

/// One tool call, from the response that asked for it, or the end of a wait for permission, to its result.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tool {
    pub agent: AgentNo,
    /// The event that asks for the tool.
    pub event: EventNo,
    /// The first event of the model call whose response asked for the tool.
    pub call: Option<EventNo>,
    pub id: Name,
    /// The tool's name in its agent. Analyses go by `action`, and only show or group by this.
    pub name: Name,
    pub action: Action,
    /// What the tool was given, whole: the file, the command, the address, the query. It is never stored.
    #[serde(skip)]
    pub argument: Option<Text>,
    /// The folder that the call started in, where the source records one. It is never stored.
    #[serde(skip)]
    pub folder: Option<Name>,
    /// What calls are grouped by: the file, what a command does (`go test`), the host, the skill or the subagent's type.
    pub target: Option<Text>,
    /// For a command that failed, a number that it shares with the session's other failures of the very same command.
    pub failed_command: Option<u32>,
    /// The files that the tool set out to change.
    #[serde(skip)]
    pub edits: Vec<Edit>,
    pub span: Span,
    /// For a command that the agent polled, the stretches in which it stood waiting. It did other work in between.
    pub polled: Vec<Span>,
    /// How long the agent lets the tool run, where that is known.
    pub timeout_ms: Option<u64>,
    #[serde(skip)]
    pub clues: Clues,
    /// The wait for a person's permission or answer. It ends where `span` starts, except for a question to the user,
    /// which is all wait.
    pub wait_for_person: Option<Span>,
    /// The tool's time is probably a wait for permission that left no sign. It still counts as the tool's.
    pub may_hide_wait: bool,
    /// The source does not tell for how much of the time until its result the tool really ran.
    pub has_unknown_length: bool,
    /// How long, within the tool's span, the subagent that it runs waited for a person.
    pub paused_ms: u64,
    pub outcome: Outcome,
    /// Why the tool failed: one short line of its output, without secrets, paths, numbers, ids or quoted values.
    pub error: Option<Text>,
    /// The tool failed only because another that was called with it had.
    pub was_cancelled: bool,
    pub input_bytes: u64,
    pub result: Option<ToolResult>,
    /// For a step, the id of the script tool that ran it.
    pub within: Option<Name>,
}

impl Tool {
    /// The id of the call that the model made: this tool's own, or for a step its script's.
    pub fn call_id(&self) -> &str {
        self.within.as_deref().unwrap_or(&self.id)
    }

    /// When the tool began, or else when it ended.
    pub fn started_at(&self) -> Option<Time> {
        self.span.start.or(self.span.end)
    }

    /// Whether the tool ended, and nothing says that it failed. Some sources never say that a tool succeeded.
    pub fn has_taken_effect(&self) -> bool {
        self.outcome == Outcome::Succeeded || (self.outcome == Outcome::Unknown && !self.span.lost)
    }

    /// The edits that took effect.
    pub fn made_edits(&self) -> Vec<&Edit> {
        let is_made =
            |edit: &&Edit| self.has_taken_effect() || (edit.outlives_failure && self.outcome == Outcome::Failed);
        self.edits.iter().filter(is_made).collect()
    }

    /// The tool's argument on one short line. Of a long path that is the end, which names the file.
    pub fn preview(&self) -> Option<String> {
        let target = self.argument.as_deref()?;
        if self.is_on_file() { path_headline(target) } else { headline(target) }
    }

    /// The preview for a table that people read, where a command goes without its leading `cd`.
    pub fn brief(&self) -> Option<String> {
        if self.action == Action::Run { headline(without_cd(self.argument.as_deref()?)) } else { self.preview() }
    }

    /// Whether the tool's argument is a path.
    pub fn is_on_file(&self) -> bool {
        matches!(self.action, Action::Read | Action::Edit)
    }

    /// The stretches in which the agent stood waiting for the tool.
    pub fn awaited(&self) -> &[Span] {
        if self.polled.is_empty() { std::slice::from_ref(&self.span) } else { &self.polled }
    }

    /// How long the tool ran, without any wait for a person.
    pub fn duration_ms(&self) -> Option<u64> {
        self.span.duration_ms().filter(|_| !self.has_unknown_length).map(|ms| ms.saturating_sub(self.paused_ms))
    }
}

/// What a source tells of whether a tool waited for permission.
#[derive(Clone, Copy, Debug, Default)]
pub struct Clues {
    /// From the question to its answer.
    pub question: Option<Span>,
    /// When the tool really began and ceased to run.
    pub started: Option<Time>,
    pub ended: Option<Time>,
    /// This kind of tool takes a moment at most.
    pub is_quick: bool,
    /// The agent was set never to ask for permission.
    pub needs_no_permission: bool,
}

/// A change to one file.
#[derive(Clone, Debug)]
pub struct Edit {
    /// As the agent wrote it.
    pub path: Text,
    /// Kept only when text was asked for, and the source has it.
    pub change: Option<Change>,
    /// A script wrote the file and went on to other commands, so that its failure is most likely theirs.
    pub outlives_failure: bool,
}

impl Edit {
    pub fn new(path: Text, change: Option<Change>) -> Edit {
        Edit { path, change, outlives_failure: false }
    }
}

#[derive(Clone, Debug)]
pub enum Change {
    /// The lines of a diff without its file headings. Each starts with `+`, `-`, a space or `@@`.
    Patch(Text),
    /// `before` is empty for a file that is written whole.
    Replacement { before: Text, after: Text },
}

impl Change {
    /// The change before any mask, whose lines are counted.
    pub fn as_written(&self) -> Change {
        match self {
            Change::Patch(patch) => Change::Patch(patch.as_written().clone()),
            Change::Replacement { before, after } => {
                Change::Replacement { before: before.as_written().clone(), after: after.as_written().clone() }
            }
        }
    }
}

/// Where a tool's result is, and how large.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ToolResult {
    pub event: EventNo,
    pub bytes: u64,
}

/// What a tool does, whatever its agent calls it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Awaited {
    #[default]
    Work,
    Subagent,
    Person,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Outcome {
    /// The tool has no result, or nothing tells whether it failed.
    #[default]
    Unknown,
    Succeeded,
    Failed,
    /// The user or a policy refused the tool.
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

    /// Whether the tool failed or was denied, if that is known.
    pub fn known_error(self) -> Option<bool> {
        (self != Outcome::Unknown).then_some(self.is_error())
    }

    pub fn is_error(self) -> bool {
        matches!(self, Outcome::Failed | Outcome::Denied)
    }
}

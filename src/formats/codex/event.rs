//! What a line of a rollout is reduced to.

use super::body::Piece;
use crate::session::{Name, Time, Usage};

pub struct Event {
    pub at: Option<Time>,
    pub ordinal: Option<u32>,
    /// Its `thread_id` is that of its file.
    pub names_own_thread: bool,
    pub kind: Kind,
    pub link: Option<Box<Link>>,
    /// `None` when only an index is wanted.
    pub piece: Option<Box<Piece>>,
}

pub enum Kind {
    /// The start of a rollout.
    Header(Box<Header>),
    /// The same thread's header again, as a resume writes it.
    RepeatedHeader,
    /// An ancestor's header, which shows that history was copied.
    CopiedHeader,
    Settings(Box<Settings>),
    TaskStart(Box<Task>),
    TaskEnd,
    /// The event that marks a user's prompt, with its title.
    Prompt(Option<Box<str>>),
    /// A message with the role `user` that the program did not inject. It repeats a prompt.
    UserMessage(Option<Box<str>>),
    /// Any other message to the model.
    Input,
    /// A part of a response.
    ModelItem,
    ToolOutput,
    Count(Box<Count>),
    Record(Box<Record>),
    Compacted {
        response: Option<u64>,
    },
    RolledBack {
        tasks: u32,
    },
    Renamed(Box<str>),
    /// A line of `session_index.jsonl`: a thread's id and its title.
    Title(Box<(Name, String)>),
    Other,
}

#[derive(Default)]
pub struct Header {
    pub id: Name,
    /// The thread at the root of its tree.
    pub root: Option<Name>,
    pub parent: Option<Name>,
    pub forked_from: Option<Name>,
    pub is_subagent: bool,
    pub created: Option<Time>,
    pub cwd: Option<Name>,
    pub branch: Option<Name>,
    pub provider: Option<Name>,
    pub nickname: Option<Name>,
    pub role: Option<Name>,
    pub path: Option<Name>,
    /// Lines with a lower ordinal are said to be copied.
    pub own_from_ordinal: Option<u32>,
    /// The thread and the ordinal that this rollout continues from, without a copy.
    pub base: Option<(Name, u32)>,
    /// The version is one whose settings events name their thread.
    pub settings_name_thread: bool,
}

pub struct Settings {
    pub model: Option<Name>,
    /// `None` where the line says nothing about the tier; `Some(None)` is the standard one.
    pub tier: Option<Option<Name>>,
}

pub struct Task {
    pub id: Option<u64>,
    pub started_second: Option<i64>,
    /// Another agent did the work, and Codex only holds its history.
    pub is_imported: bool,
}

/// A `token_count` event.
pub struct Count {
    /// A hash of the running total, which identifies the event wherever it is sent again or copied.
    pub total: Option<u64>,
    /// `None` if it reports no response.
    pub usage: Option<Usage>,
    pub has_bad_counter: bool,
}

/// A `token_usage_record`.
pub struct Record {
    pub thread: Option<Name>,
    pub response: u64,
    pub usage: Usage,
    pub has_bad_counter: bool,
}

/// A fact about how a subagent was started.
pub enum Link {
    Spawn {
        call: Name,
        kind: Option<Name>,
    },
    /// `call` started `child`, which is a thread's id or its agent path.
    Child {
        evidence: Evidence,
        call: Name,
        child: Name,
    },
}

/// Most reliable first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Evidence {
    ActivityItem,
    ActivityEvent,
    SpawnEnd,
    Output,
}

impl Evidence {
    pub fn name(self) -> &'static str {
        match self {
            Evidence::ActivityItem | Evidence::ActivityEvent => "activity",
            Evidence::SpawnEnd => "spawn_end",
            Evidence::Output => "result",
        }
    }
}

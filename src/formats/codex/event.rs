//! What a line of a rollout is reduced to.

use super::piece::Piece;
use crate::session::{Evidence, LimitSign, Name, Text, Time, Usage};

/// One line of a rollout. An archive has millions of them, so whatever is large or rare is boxed.
pub struct Event {
    pub at: Option<Time>,
    /// The line's number in its thread, which newer versions write.
    pub ordinal: Option<u32>,
    /// The line's `thread_id` is that of its rollout, so the line was not copied from another thread.
    pub names_own_thread: bool,
    pub kind: Kind,
    pub rare: Option<Box<Rare>>,
    /// `None` when only an index is wanted.
    pub piece: Option<Box<Piece>>,
}

/// The details that few lines have.
pub struct Rare {
    pub link: Option<Link>,
    pub limit_signs: Vec<LimitSign>,
    /// The skill or command that the latest prompt called for.
    pub skill: Option<Name>,
    /// The person stopped the agent.
    pub is_interrupt: bool,
}

pub enum Kind {
    /// The start of a rollout.
    Header(Box<Header>),
    /// The same thread's header again, as a resume writes it.
    RepeatedHeader {
        version: Option<Name>,
    },
    /// An ancestor's header, which shows that history was copied.
    CopiedHeader,
    Settings(Box<Settings>),
    TaskStart(Box<Task>),
    TaskEnd,
    /// The event that marks a user's prompt, with its title.
    Prompt(Option<Text>),
    /// A message with the role `user` that the program did not inject, with its title. It repeats a prompt.
    UserMessage(Option<Text>),
    /// Any other message to the model.
    OtherMessage,
    /// A part of a response: a message, reasoning or a tool call.
    ModelOutput,
    ToolOutput,
    TokenCount(Box<TokenCount>),
    UsageRecord(Box<UsageRecord>),
    Compacted {
        /// A hash of the id of the response that wrote the summary.
        response: Option<u64>,
    },
    /// The user took back the latest tasks.
    RolledBack {
        tasks: u32,
    },
    Renamed(Text),
    /// A line of `session_index.jsonl`, which is part of no rollout.
    Title(Box<ThreadTitle>),
    Other,
}

impl Kind {
    pub fn is_any_header(&self) -> bool {
        matches!(self, Kind::Header(_) | Kind::RepeatedHeader { .. } | Kind::CopiedHeader)
    }
}

pub struct Header {
    pub id: Name,
    /// The thread at the root of this thread's tree.
    pub root: Option<Name>,
    pub parent: Option<Name>,
    pub forked_from: Option<Name>,
    pub is_subagent: bool,
    pub created: Option<Time>,
    pub cwd: Option<Name>,
    pub branch: Option<Name>,
    pub remote: Option<Name>,
    pub provider: Option<Name>,
    /// The version of Codex.
    pub version: Option<Name>,
    /// What a subagent is shown as.
    pub label: Option<Text>,
    /// A subagent's type.
    pub role: Option<Name>,
    /// The name by which other agents address a subagent, such as `/root/reviewer`.
    pub agent_path: Option<Name>,
    /// Lines with a lower ordinal are said to be copied.
    pub first_own_ordinal: Option<u32>,
    pub base: Option<Base>,
}

/// The history that a rollout continues without holding a copy of it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Base {
    pub thread: Name,
    /// The first line of the base's thread that is not part of the history.
    pub end_ordinal: u32,
}

/// The settings that a line states. A field is `None` where the line leaves that setting unchanged.
pub struct Settings {
    pub model: Option<Name>,
    pub tier: Option<Tier>,
}

pub enum Tier {
    Standard,
    Named(Name),
}

pub struct Task {
    /// A hash of the task's id.
    pub id: Option<u64>,
    /// When the task started, in seconds since the Unix epoch. A copy keeps this time, unlike the line's own.
    pub started_second: Option<i64>,
    /// Another program did the work, and Codex only holds its history.
    pub is_imported: bool,
}

/// A `token_count` event.
pub struct TokenCount {
    /// A hash of the running total, which identifies the event wherever it is sent again or copied.
    pub id: Option<u64>,
    /// If the total lacks a counter: its hash with a zero in that place. A call's key is made of the total as written.
    pub id_with_gaps: Option<u64>,
    /// `None` if the event reports no response.
    pub usage: Option<Usage>,
    pub has_bad_counter: bool,
}

/// A `token_usage_record`.
pub struct UsageRecord {
    /// The thread that made the call.
    pub thread: Option<Name>,
    /// A hash of the response's id.
    pub response: u64,
    /// `None` if the record gives neither input nor output.
    pub usage: Option<Usage>,
    pub has_bad_counter: bool,
}

pub struct ThreadTitle {
    pub thread: Name,
    pub title: Option<Text>,
}

/// A fact about how a subagent was started.
pub enum Link {
    /// The tool call `tool` asks for a subagent of the type `kind`.
    Spawn { tool: Name, kind: Option<Name> },
    /// The tool call `tool` started `child`, which is a thread's id or its agent path.
    Child { evidence: Evidence, tool: Name, child: Name },
}

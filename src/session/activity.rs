//! What loading a session adds to its index: spans, the conversation, and its events' outlines.

use super::{AgentNo, EventNo, Name, SessionIndex, Span, Time, TurnNo};

pub struct Session<'a> {
    pub index: &'a SessionIndex,
    pub activity: Activity,
    /// Filled only when outlines were asked for.
    pub outline: Vec<Outlined>,
}

#[derive(Debug, Default)]
pub struct Activity {
    pub tools: Vec<Tool>,
    /// What script tools did on their way. These are not tool calls of the model, and are counted apart.
    pub steps: Vec<Tool>,
    pub returns: Vec<Return>,
    pub jobs: Vec<Job>,
    pub hosts: Vec<Host>,
    pub interludes: Vec<Interlude>,
    /// Filled only when text was asked for.
    pub items: Vec<Item>,
}

/// One tool call, from the response that asked for it to its result.
#[derive(Clone, Debug)]
pub struct Tool {
    pub agent: AgentNo,
    pub event: EventNo,
    pub id: Name,
    pub name: Name,
    pub kind: ToolKind,
    pub preview: Option<String>,
    pub span: Span,
    /// `None` if nothing tells whether it failed.
    pub error: Option<bool>,
    /// The user or a policy refused it.
    pub denied: bool,
    pub result_bytes: Option<u64>,
    /// For a step, the id of the script tool that ran it.
    pub within: Option<Name>,
}

/// What an agent is waiting for while a tool runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ToolKind {
    #[default]
    Work,
    Subagent,
    Question,
}

/// A subagent's result reaching another agent.
#[derive(Clone, Copy, Debug)]
pub struct Return {
    pub agent: AgentNo,
    pub into: AgentNo,
    pub at: Option<Time>,
    pub event: EventNo,
}

/// Work that went on in the background after its tool had answered.
#[derive(Clone, Debug)]
pub struct Job {
    pub agent: AgentNo,
    pub event: EventNo,
    pub id: Name,
    pub tool_id: Name,
    /// `Subagent` for a workflow, or a subagent that has no records in the input.
    pub kind: ToolKind,
    pub span: Span,
}

/// One request to a host.
#[derive(Clone, Debug)]
pub struct Host {
    pub event: EventNo,
    pub host: Name,
    pub kind: HostKind,
    pub span: Span,
    pub status: Option<u16>,
    pub error: bool,
}

/// Ordered from the most telling to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum HostKind {
    Llm,
    Mcp,
    Http,
    Tunnel,
}

impl HostKind {
    pub fn name(self) -> &'static str {
        match self {
            HostKind::Llm => "llm",
            HostKind::Mcp => "mcp",
            HostKind::Http => "http",
            HostKind::Tunnel => "tunnel",
        }
    }
}

/// Time spent on requests that a transcript does not record as calls.
#[derive(Clone, Copy, Debug)]
pub struct Interlude {
    pub agent: AgentNo,
    pub kind: InterludeKind,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InterludeKind {
    Retrying,
    Compacting,
}

/// One piece of a conversation.
#[derive(Clone, Debug, Default)]
pub struct Item {
    pub kind: ItemKind,
    pub role: Option<Name>,
    pub stream: u32,
    /// Its stream is a request made beside its agent's work.
    pub is_side: bool,
    pub agent: AgentNo,
    pub turn: Option<TurnNo>,
    pub event: EventNo,
    /// The first event of the call whose response it is part of.
    pub call: Option<EventNo>,
    pub at: Option<Time>,
    pub model: Option<Name>,
    pub text: Option<Name>,
    pub name: Option<Name>,
    pub tool_id: Option<Name>,
    pub input: Option<Name>,
    pub output: Option<Name>,
    pub output_event: Option<EventNo>,
    pub inherited: bool,
    /// The program wrote it, although its role may say `user`.
    pub injected: bool,
    /// A tool's result is an error.
    pub error: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ItemKind {
    #[default]
    Message,
    /// Text that a capture could not split into messages.
    Text,
    ToolCall,
    /// A result whose call is not in the input.
    ToolResult,
    Compaction,
}

impl ItemKind {
    pub const ALL: [ItemKind; 5] =
        [ItemKind::Message, ItemKind::Text, ItemKind::ToolCall, ItemKind::ToolResult, ItemKind::Compaction];

    pub fn name(self) -> &'static str {
        match self {
            ItemKind::Message => "message",
            ItemKind::Text => "text",
            ItemKind::ToolCall => "tool_call",
            ItemKind::ToolResult => "tool_result",
            ItemKind::Compaction => "compaction",
        }
    }
}

/// An event without its body.
#[derive(Clone, Debug, Default)]
pub struct Glance {
    pub at: Option<Time>,
    pub kind: String,
    pub model: Option<String>,
    pub text_chars: u64,
    pub preview: Option<String>,
    pub attachments: u64,
    pub counters: Counters,
}

/// Token counters exactly as an event gives them, whether or not they count towards a total.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counters {
    pub input: Option<i64>,
    pub cache_read: Option<i64>,
    pub cache_write: Option<i64>,
    pub output: Option<i64>,
    pub reasoning: Option<i64>,
    pub total: Option<i64>,
}

/// A glance at an event, and where the event is.
#[derive(Clone, Debug)]
pub struct Outlined {
    pub event: EventNo,
    pub path: Name,
    pub line: u32,
    pub glance: Glance,
}

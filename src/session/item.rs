//! An item: one piece of a conversation.

use super::intake::Text;
use super::numbers::{AgentNo, EventNo, TurnNo};
use super::text::Name;
use super::time::Time;
use super::tool::Outcome;

#[derive(Clone, Debug)]
pub struct Item {
    pub place: Place,
    pub body: Body,
    /// The images and other files that came with the item's text or output. Only their number is kept.
    pub attachments: u32,
    /// The item's text or output without the wrapper that the program put around it, if there is one.
    pub plain: Option<Text>,
    /// The results of subagents and background jobs that the item's text or output brings.
    pub reports: Vec<Report>,
}

/// A result that comes apart from the tool call that started the work.
#[derive(Clone, Debug)]
pub struct Report {
    /// The id of that tool call.
    pub started_by: Option<Name>,
}

/// Where in its session an item stands.
#[derive(Clone, Debug, Default)]
pub struct Place {
    pub event: EventNo,
    pub at: Option<Time>,
    pub agent: AgentNo,
    pub turn: Option<TurnNo>,
    /// The thread of conversation that the item is in.
    pub stream: u32,
    /// The stream is a request made beside its agent's work.
    pub is_side: bool,
    /// The item is history copied from another session or agent.
    pub is_inherited: bool,
    /// The user went back to before the item, and the conversation went on without it.
    pub is_abandoned: bool,
    /// The first event of the call whose response the item is part of.
    pub call: Option<EventNo>,
    pub model: Option<Name>,
}

#[derive(Clone, Debug)]
pub enum Body {
    Message {
        role: Role,
        text: Text,
        /// The program wrote the message, although its role may be the user's.
        is_injected: bool,
    },
    /// Text that a capture could not split into messages.
    Text(Text),
    ToolCall {
        id: Name,
        name: Name,
        input: Option<Text>,
        output: Option<Output>,
        outcome: Outcome,
    },
    /// A result whose call is not in the input.
    ToolResult {
        id: Option<Name>,
        output: Option<Output>,
        outcome: Outcome,
    },
    Compaction {
        /// What the model was asked, where the source has that.
        request: Option<Text>,
        summary: Option<Output>,
    },
    /// A request to the model that failed, in the words of the program or the server.
    Error(Text),
}

/// Text that answers an item, and the later event that holds it.
#[derive(Clone, Debug)]
pub struct Output {
    pub event: EventNo,
    pub text: Text,
    /// The name of the file that the program saved the whole output in, having shown the model only its start.
    pub saved_as: Option<Name>,
    /// Empty unless the text was joined from several answers. Read it through [`Output::parts`].
    pub parts: Vec<(EventNo, u64)>,
}

impl Output {
    /// The events in which the text reached the model, each with its number of characters.
    pub fn parts(&self) -> Vec<(EventNo, u64)> {
        if self.parts.is_empty() { vec![(self.event, self.text.chars().count() as u64)] } else { self.parts.clone() }
    }
}

impl Item {
    pub fn kind(&self) -> ItemKind {
        match self.body {
            Body::Message { .. } => ItemKind::Message,
            Body::Text(_) => ItemKind::Text,
            Body::ToolCall { .. } => ItemKind::ToolCall,
            Body::ToolResult { .. } => ItemKind::ToolResult,
            Body::Compaction { .. } => ItemKind::Compaction,
            Body::Error(_) => ItemKind::Error,
        }
    }

    pub fn role(&self) -> Option<&Role> {
        if let Body::Message { role, .. } = &self.body { Some(role) } else { None }
    }

    pub fn is_injected(&self) -> bool {
        matches!(self.body, Body::Message { is_injected: true, .. })
    }

    /// Whether a person typed the item, or an agent gave it to a subagent as its task.
    pub fn is_prompt(&self) -> bool {
        matches!(self.body, Body::Message { role: Role::User, is_injected: false, .. })
    }

    /// The item's text or output, as people want to read it.
    pub fn plain_text(&self) -> Option<&str> {
        self.plain.as_deref().or(self.text()).or(self.output_text())
    }

    pub fn output_mut(&mut self) -> Option<&mut Output> {
        match &mut self.body {
            Body::ToolCall { output, .. } | Body::ToolResult { output, .. } => output.as_mut(),
            Body::Compaction { summary, .. } => summary.as_mut(),
            Body::Message { .. } | Body::Text(_) | Body::Error(_) => None,
        }
    }

    pub fn text(&self) -> Option<&str> {
        self.said().map(|text| &**text)
    }

    /// Its text, which can also be measured as it was written.
    pub fn said(&self) -> Option<&Text> {
        match &self.body {
            Body::Message { text, .. } | Body::Text(text) | Body::Error(text) => Some(text),
            Body::ToolCall { .. } | Body::ToolResult { .. } | Body::Compaction { .. } => None,
        }
    }

    pub fn tool_name(&self) -> Option<&str> {
        if let Body::ToolCall { name, .. } = &self.body { Some(name) } else { None }
    }

    pub fn tool_id(&self) -> Option<&str> {
        match &self.body {
            Body::ToolCall { id, .. } => Some(id),
            Body::ToolResult { id, .. } => id.as_deref(),
            Body::Message { .. } | Body::Text(_) | Body::Compaction { .. } | Body::Error(_) => None,
        }
    }

    pub fn input(&self) -> Option<&str> {
        self.given().map(|input| &**input)
    }

    /// Its input, which can also be measured as it was written.
    pub fn given(&self) -> Option<&Text> {
        match &self.body {
            Body::ToolCall { input, .. } | Body::Compaction { request: input, .. } => input.as_ref(),
            Body::Message { .. } | Body::Text(_) | Body::ToolResult { .. } | Body::Error(_) => None,
        }
    }

    pub fn output(&self) -> Option<&Output> {
        match &self.body {
            Body::ToolCall { output, .. } | Body::ToolResult { output, .. } => output.as_ref(),
            Body::Compaction { summary, .. } => summary.as_ref(),
            Body::Message { .. } | Body::Text(_) | Body::Error(_) => None,
        }
    }

    pub fn output_text(&self) -> Option<&str> {
        self.output().map(|output| &*output.text)
    }

    /// How the item's tool or request ended.
    pub fn outcome(&self) -> Outcome {
        match self.body {
            Body::ToolCall { outcome, .. } | Body::ToolResult { outcome, .. } => outcome,
            Body::Error(_) => Outcome::Failed,
            Body::Message { .. } | Body::Text(_) | Body::Compaction { .. } => Outcome::Unknown,
        }
    }
}

/// Who a message is from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Role {
    User,
    Assistant,
    /// The model's thinking before it answers.
    Reasoning,
    System,
    Developer,
    /// Another agent of the session.
    Agent,
    /// A role that abyss gives no meaning to, as the source names it.
    Other(Name),
}

impl Role {
    pub fn named(name: &str) -> Role {
        match name {
            "user" => Role::User,
            "assistant" => Role::Assistant,
            "reasoning" => Role::Reasoning,
            "system" => Role::System,
            "developer" => Role::Developer,
            "agent" => Role::Agent,
            other => Role::Other(other.into()),
        }
    }

    pub fn name(&self) -> &str {
        match self {
            Role::User => "user",
            Role::Assistant => "assistant",
            Role::Reasoning => "reasoning",
            Role::System => "system",
            Role::Developer => "developer",
            Role::Agent => "agent",
            Role::Other(name) => name,
        }
    }
}

/// The kinds of [`Body`], as users choose among them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ItemKind {
    Message,
    Text,
    ToolCall,
    ToolResult,
    Compaction,
    Error,
}

impl ItemKind {
    pub const ALL: [ItemKind; 6] = [
        ItemKind::Message,
        ItemKind::Text,
        ItemKind::ToolCall,
        ItemKind::ToolResult,
        ItemKind::Compaction,
        ItemKind::Error,
    ];

    pub fn name(self) -> &'static str {
        match self {
            ItemKind::Message => "message",
            ItemKind::Text => "text",
            ItemKind::ToolCall => "tool_call",
            ItemKind::ToolResult => "tool_result",
            ItemKind::Compaction => "compaction",
            ItemKind::Error => "error",
        }
    }
}

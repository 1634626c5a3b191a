//! What comes into an agent's context, and so what a token is charged to.

use serde::{Deserialize, Serialize};

use super::{EventNo, Name, Text};

/// One thing that came into a context, with its length.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ContextEntry {
    pub event: EventNo,
    pub label: Label,
    pub chars: u64,
    pub nature: Nature,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Nature {
    Message,
    /// A part of the response of the call that begins at this event.
    ResponseOf(EventNo),
    /// This and the next two mean the same as in `AdditionKind`.
    Guidance,
    Definition,
    Gap,
}

impl ContextEntry {
    /// Whether the entry was in the prompt of a call, or of an earlier one. A capture's request is one event, which
    /// holds what is new in it. A transcript's call begins with its response.
    pub fn is_sent_with(&self, call: EventNo) -> bool {
        self.event < call || (self.event == call && !matches!(self.nature, Nature::ResponseOf(_)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Cause {
    Instructions,
    History,
    Summary,
    Prompt,
    Injected,
    ToolResult,
    Response,
    Output,
    Other,
}

impl Cause {
    pub const ALL: [Cause; 9] = [
        Cause::Instructions,
        Cause::History,
        Cause::Summary,
        Cause::Prompt,
        Cause::Injected,
        Cause::ToolResult,
        Cause::Response,
        Cause::Output,
        Cause::Other,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Cause::Instructions => "instructions",
            Cause::History => "history",
            Cause::Summary => "summary",
            Cause::Prompt => "prompt",
            Cause::Injected => "injected",
            Cause::ToolResult => "tool_result",
            Cause::Response => "response",
            Cause::Output => "output",
            Cause::Other => "other",
        }
    }

    pub fn named(name: &str) -> Option<Cause> {
        Cause::ALL.into_iter().find(|cause| cause.name() == name)
    }

    /// What the name stands for, in few enough words for a column of a table.
    pub fn meaning(self) -> &'static str {
        match self {
            Cause::Instructions => "system prompt, tools, memory files",
            Cause::History => "conversation from before the records",
            Cause::Summary => "what a compaction left",
            Cause::Prompt => "what a person typed, or an agent's task",
            Cause::Injected => "text that the agent's program added",
            Cause::ToolResult => "what tools returned",
            Cause::Response => "earlier replies, sent back to the model",
            Cause::Output => "the model writing its replies",
            Cause::Other => "side calls, fees and the unexplained",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Label {
    pub cause: Cause,
    pub tool: Option<Name>,
    pub target: Option<Text>,
}

impl Label {
    pub fn of(cause: Cause) -> Label {
        Label { cause, tool: None, target: None }
    }

    /// `what` is one of abyss's own words for why nothing better is known.
    pub fn other(what: &str) -> Label {
        Label { target: Some(Text::stand_in(what)), ..Label::of(Cause::Other) }
    }
}

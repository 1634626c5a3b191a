//! What a token is charged to.

use serde::{Deserialize, Serialize};

use crate::session::{Name, Text};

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

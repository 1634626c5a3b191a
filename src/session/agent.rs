//! Who acted inside a session.

use serde::{Deserialize, Serialize};

use super::intake::Text;
use super::numbers::{AgentNo, MAIN};
use super::text::{Name, prefix};

/// The main agent, or a subagent.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Agent {
    pub id: Name,
    pub parent: Option<AgentNo>,
    pub label: Text,
    /// A subagent's type.
    pub kind: Option<Name>,
    /// The id of the tool call that started the subagent.
    pub spawn_tool: Option<Name>,
    /// The evidence for `spawn_tool`.
    pub linked_by: Option<Evidence>,
}

impl Agent {
    /// The id of the row for subagents that a capture cannot tell apart.
    pub const UNNAMED: &str = "subagents";

    pub fn main() -> Agent {
        Agent { id: "main".into(), label: Text::stand_in("main agent"), ..Agent::default() }
    }

    /// A child of the main agent of which nothing is known but its id.
    pub fn subagent(id: Name) -> Agent {
        let label = Text::stand_in(&format!("subagent {}", prefix(&id, 8)));
        Agent { id, parent: Some(MAIN), label, ..Agent::default() }
    }
}

/// What links a subagent to the tool call that started it, the most reliable first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Evidence {
    /// A file that describes the subagent names the call.
    Meta,
    /// An event announces the subagent's start.
    Activity,
    /// An event announces the end of the call.
    SpawnEnd,
    /// The call's result names the subagent.
    Result,
    /// A report of the subagent's progress names the call.
    Progress,
    /// The word that the subagent has ended names the call.
    Notification,
    /// The subagent's file lies in the folder of the call's workflow.
    Workflow,
    /// The call gives the subagent's very prompt.
    Prompt,
    /// A guess, from the order of calls and subagents.
    Order,
}

impl Evidence {
    pub fn name(self) -> &'static str {
        match self {
            Evidence::Meta => "meta",
            Evidence::Activity => "activity",
            Evidence::SpawnEnd => "spawn_end",
            Evidence::Result => "result",
            Evidence::Progress => "progress",
            Evidence::Notification => "notification",
            Evidence::Workflow => "workflow",
            Evidence::Prompt => "prompt",
            Evidence::Order => "order",
        }
    }
}

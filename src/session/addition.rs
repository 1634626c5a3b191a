//! What went into an agent's context besides responses and tools' results, by name and size.

use super::{AgentNo, EventNo, Text};

#[derive(Clone, Debug)]
pub struct Addition {
    pub agent: AgentNo,
    pub event: EventNo,
    pub kind: AdditionKind,
    /// What was added, such as `skills`, an MCP server or a memory file.
    pub target: Option<Text>,
    pub chars: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AdditionKind {
    /// What a person typed, or what another agent said.
    Prompt,
    /// What the program says in passing.
    Reminder,
    /// Instructions that are sent as a message, so that a second copy adds to the first.
    Guidance,
    /// Instructions that open every request, so that a second copy replaces the first.
    Definition,
    /// The conversation began before this, in records that its agent does not hold. A gap has no size.
    Gap,
}

impl Addition {
    /// The targets that every agent shares.
    pub const SYSTEM: &str = "system";
    pub const TOOLS: &str = "tools";
    pub const SKILLS: &str = "skills";
    /// How the name of an MCP server starts, and so the names of its tools.
    pub const MCP: &str = "mcp__";

    /// The addition gets its agent and its event when it is added to a session.
    pub fn new(kind: AdditionKind, target: Option<Text>, chars: usize) -> Addition {
        Addition { agent: AgentNo::default(), event: EventNo::FIRST, kind, target, chars: chars as u64 }
    }

    /// `mcp__github` for the tool `mcp__github__create_issue`.
    pub fn server_of(tool: &str) -> Option<&str> {
        let name = tool.strip_prefix(Self::MCP)?;
        Some(&tool[..Self::MCP.len() + name.find("__").unwrap_or(name.len())])
    }
}

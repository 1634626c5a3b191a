//! What is known of each agent, whether its own files or a capture of its traffic are being read.

pub mod claude_code;
pub mod codex;
pub mod copilot_cli;
pub mod edits;
pub mod gemini_cli;
pub mod opencode;
pub mod pi;
mod table;

pub use table::{ToolSpec, ToolTable};

use crate::session::Name;

/// A longer name, in bytes, is no skill's.
const LONGEST_SKILL: usize = 128;

const TABLES: [&ToolTable; 6] =
    [&claude_code::TOOLS, &codex::TOOLS, &pi::TOOLS, &gemini_cli::TOOLS, &copilot_cli::TOOLS, &opencode::TOOLS];

/// What a subagent or a background job answered, without the markup in which its agent passes that on.
pub struct Reported {
    pub from: Name,
    /// The tool call that started it, if the markup names one.
    pub tool_id: Option<Name>,
    pub words: String,
}

pub fn table_of(agent: &str) -> Option<&'static ToolTable> {
    TABLES.into_iter().find(|table| table.agent == agent)
}

/// For a capture: what a tool does. If the capture does not name an agent that we know, any agent's table may tell.
pub fn captured_tool(agent: Option<&str>, name: &str) -> ToolSpec {
    match agent.and_then(table_of) {
        Some(table) => table.spec(name),
        None => TABLES.iter().find_map(|table| table.find(name)).unwrap_or(ToolSpec::UNLISTED),
    }
}

/// For a capture: what a person typed of a message with the role `user`, whichever agent sent it.
pub fn captured_prompt(text: &str) -> String {
    if codex::is_injected(text) {
        return String::new();
    }
    claude_code::prompts::typed_in_request(&codex::as_typed(text))
}

/// Whether an agent tells its model that the person stopped it, which is all that a capture can see of that.
pub fn announces_interrupts(agent: &str) -> bool {
    [claude_code::NAME, codex::NAME].contains(&agent)
}

/// A skill or slash command as `/name`, so that it is one row whichever agent ran it.
pub fn skill_named(name: &str) -> Option<Name> {
    let name = name.trim().trim_start_matches('/');
    (!name.is_empty() && name.len() <= LONGEST_SKILL && !name.contains('\n')).then(|| format!("/{name}").into())
}

pub fn resume_command(agent: &str) -> Option<&'static str> {
    table_of(agent).map(|table| table.resume_command)
}

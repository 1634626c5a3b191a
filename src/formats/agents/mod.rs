//! What is known of each agent, whether its own files or a capture of its traffic are being read.

pub mod claude_code;
pub mod codex;
mod table;

pub use table::{ToolSpec, ToolTable};

const TABLES: [&ToolTable; 2] = [&claude_code::TOOLS, &codex::TOOLS];

/// For a capture: what a tool does. If the capture does not name an agent that we know, any agent's table may tell.
pub fn captured_tool(agent: Option<&str>, name: &str) -> ToolSpec {
    match TABLES.iter().find(|table| Some(table.agent) == agent) {
        Some(table) => table.spec(name),
        None => TABLES.iter().find_map(|table| table.find(name)).unwrap_or(ToolSpec::UNLISTED),
    }
}

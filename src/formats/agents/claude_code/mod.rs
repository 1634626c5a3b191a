//! Claude Code: its tools, and the wording by which it speaks in the user's name.

pub mod markers;
pub mod prompts;
pub mod reports;

use std::borrow::Cow;

use super::table::{Timeout, ToolSpec, ToolTable};
use crate::input::Json;
use crate::session::Action;

pub const NAME: &str = "claude-code";

const SHELL_TIMEOUT: Timeout = Timeout { argument: "timeout", unit_ms: 1, default_ms: Some(120_000) };

pub const TOOLS: ToolTable = ToolTable {
    agent: NAME,
    resume_command: "claude --resume",
    tools: &[
        ("Bash", ToolSpec::new(Action::Run, "command").timing_out(SHELL_TIMEOUT)),
        ("PowerShell", ToolSpec::new(Action::Run, "command").timing_out(SHELL_TIMEOUT)),
        ("Read", ToolSpec::new(Action::Read, "file_path")),
        ("NotebookRead", ToolSpec::new(Action::Read, "notebook_path")),
        ("Edit", ToolSpec::replacing("file_path", "old_string", "new_string")),
        ("MultiEdit", ToolSpec::replacing("file_path", "old_string", "new_string")),
        ("Write", ToolSpec::writing("file_path", "content")),
        ("NotebookEdit", ToolSpec::writing("notebook_path", "new_source")),
        ("Grep", ToolSpec::new(Action::Search, "pattern").quick()),
        ("Glob", ToolSpec::new(Action::Search, "pattern").quick()),
        ("LS", ToolSpec::new(Action::Search, "path").quick()),
        ("WebSearch", ToolSpec::new(Action::Search, "query")),
        ("WebFetch", ToolSpec::new(Action::Fetch, "url")),
        ("Agent", ToolSpec::new(Action::Spawn, "description")),
        ("Task", ToolSpec::new(Action::Spawn, "description")),
        ("AskUserQuestion", ToolSpec::new(Action::Ask, "")),
        ("Workflow", ToolSpec::new(Action::Other, "name")),
        ("ExitPlanMode", ToolSpec::new(Action::Ask, "")),
        ("EnterPlanMode", ToolSpec::UNLISTED.quick()),
        ("TodoWrite", ToolSpec::UNLISTED.quick()),
        ("TaskCreate", ToolSpec::UNLISTED.quick()),
        ("TaskUpdate", ToolSpec::UNLISTED.quick()),
        ("Skill", ToolSpec::skill("skill")),
        ("SendMessage", ToolSpec::with(Action::Other, recipient)),
    ],
};

fn recipient(arguments: Json<'_>) -> Option<Cow<'_, str>> {
    arguments.get("to").nonempty().map(|name| format!("to {name}").into())
}

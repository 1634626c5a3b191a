//! Claude Code: its tools, and the wording by which it speaks in the user's name.

pub mod markers;
pub mod prompts;

use std::borrow::Cow;

use super::table::{ToolSpec, ToolTable};
use crate::input::Json;
use crate::session::Action;

pub const NAME: &str = "claude-code";

pub const TOOLS: ToolTable = ToolTable {
    agent: NAME,
    tools: &[
        ("Bash", ToolSpec::new(Action::Run, "command")),
        ("PowerShell", ToolSpec::new(Action::Run, "command")),
        ("Read", ToolSpec::new(Action::Read, "file_path")),
        ("NotebookRead", ToolSpec::new(Action::Read, "notebook_path")),
        ("Edit", ToolSpec::new(Action::Edit, "file_path")),
        ("MultiEdit", ToolSpec::new(Action::Edit, "file_path")),
        ("Write", ToolSpec::new(Action::Edit, "file_path")),
        ("NotebookEdit", ToolSpec::new(Action::Edit, "notebook_path")),
        ("Grep", ToolSpec::new(Action::Search, "pattern")),
        ("Glob", ToolSpec::new(Action::Search, "pattern")),
        ("LS", ToolSpec::new(Action::Search, "path")),
        ("WebSearch", ToolSpec::new(Action::Search, "query")),
        ("WebFetch", ToolSpec::new(Action::Fetch, "url")),
        ("Agent", ToolSpec::new(Action::Spawn, "description")),
        ("Task", ToolSpec::new(Action::Spawn, "description")),
        ("AskUserQuestion", ToolSpec::new(Action::Ask, "")),
        ("Skill", ToolSpec::new(Action::Other, "skill")),
        ("SendMessage", ToolSpec::with(Action::Other, recipient)),
    ],
};

fn recipient(arguments: Json<'_>) -> Option<Cow<'_, str>> {
    arguments.get("to").nonempty().map(|name| format!("to {name}").into())
}

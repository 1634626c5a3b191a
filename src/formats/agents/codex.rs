//! Codex: its tools.

use std::borrow::Cow;

use super::table::{ToolSpec, ToolTable, words};
use crate::input::Json;
use crate::session::Action;

pub const NAME: &str = "codex";

/// Stands for text that cannot be read. It is the only word in an item that does not come from a record.
pub const ENCRYPTED: &str = "[encrypted]";

pub const TOOLS: ToolTable = ToolTable {
    agent: NAME,
    tools: &[
        ("exec_command", ToolSpec::with(Action::Run, command)),
        ("shell", ToolSpec::with(Action::Run, command)),
        ("shell_command", ToolSpec::with(Action::Run, command)),
        ("local_shell", ToolSpec::with(Action::Run, command)),
        ("container.exec", ToolSpec::with(Action::Run, command)),
        ("exec", ToolSpec::with(Action::Script, words)),
        ("apply_patch", ToolSpec::with(Action::Edit, patched_file)),
        ("view_image", ToolSpec::new(Action::Read, "path")),
        ("web_search", ToolSpec::new(Action::Search, "")),
        ("spawn_agent", ToolSpec::new(Action::Spawn, "message")),
        ("followup_task", ToolSpec::new(Action::Other, "message")),
        ("send_input", ToolSpec::new(Action::Other, "message")),
        ("send_message", ToolSpec::new(Action::Other, "message")),
        ("wait_agent", ToolSpec::new(Action::Wait, "")),
        ("request_user_input", ToolSpec::new(Action::Ask, "")),
    ],
};

/// For a call whose target the table does not find: whom it writes to, its command, or its message.
pub fn fallback_target(arguments: Json<'_>) -> Option<Cow<'_, str>> {
    if let Some(recipient) = arguments.get("to").nonempty() {
        return Some(format!("to {recipient}").into());
    }
    command(arguments).or_else(|| words(arguments.get("message")))
}

/// A command is a string, or a list of words that usually hands a script to a shell.
fn command(arguments: Json<'_>) -> Option<Cow<'_, str>> {
    let command = arguments.get("command").or(arguments.get("cmd"));
    let list: Vec<&str> = command.items().map(Json::text).collect();
    match list[..] {
        [] => words(command),
        [_shell, "-lc" | "-c", script] => Some(script.into()),
        _ => Some(list.join(" ").into()),
    }
}

/// The first file that a patch names.
fn patched_file(arguments: Json<'_>) -> Option<Cow<'_, str>> {
    let patch = arguments.get("input").or(arguments).text();
    let headings = ["*** Update File: ", "*** Add File: ", "*** Delete File: "];
    let path = patch.lines().find_map(|line| headings.iter().find_map(|heading| line.strip_prefix(heading)))?;
    Some(path.trim().into())
}

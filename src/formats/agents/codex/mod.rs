//! Codex: its tools, and the wording by which it speaks in the user's name.

pub mod reports;

use std::borrow::Cow;

use super::skill_named;
use super::table::{Timeout, ToolSpec, ToolTable, words};
use crate::input::Json;
use crate::session::{Action, Name};

pub const NAME: &str = "codex";

/// Stands for text that cannot be read. It is the only word in an item that does not come from a record.
pub const ENCRYPTED: &str = "[encrypted]";

/// The tool that asks a running command for more output, and can type into it.
pub const POLLING_TOOL: &str = "write_stdin";

const SHELL_TIMEOUT: Timeout = Timeout { argument: "timeout_ms", unit_ms: 1, default_ms: Some(10_000) };
/// After this time the tool answers, whether or not its command has ended.
const YIELD_TIME: Timeout = Timeout { argument: "yield_time_ms", ..SHELL_TIMEOUT };

pub const TOOLS: ToolTable = ToolTable {
    agent: NAME,
    resume_command: "codex resume",
    tools: &[
        ("exec_command", ToolSpec::with(Action::Run, command).timing_out(YIELD_TIME)),
        ("shell", ToolSpec::with(Action::Run, command).timing_out(SHELL_TIMEOUT)),
        ("shell_command", ToolSpec::with(Action::Run, command).timing_out(SHELL_TIMEOUT)),
        ("local_shell", ToolSpec::with(Action::Run, command)),
        ("container.exec", ToolSpec::with(Action::Run, command)),
        (POLLING_TOOL, ToolSpec::new(Action::Other, "chars")),
        ("exec", ToolSpec::with(Action::Script, words)),
        ("apply_patch", ToolSpec::patching("input")),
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

/// For a call whose main argument the table does not find: whom it writes to, its command, or its message.
pub fn fallback_argument(arguments: Json<'_>) -> Option<Cow<'_, str>> {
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
        _ => Some(list.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" ").into()),
    }
}

/// A command in the output of `codex exec`, which has joined its words into one string.
pub const PRINTED_COMMAND: ToolSpec = ToolSpec::with(Action::Run, printed_command);

fn printed_command(command: Json<'_>) -> Option<Cow<'_, str>> {
    let is_shell = |path: &str| matches!(path.rsplit('/').next(), Some("bash" | "zsh" | "sh" | "dash"));
    match shlex::split(command.text()).as_deref() {
        Some([shell, flag, script]) if is_shell(shell) && (flag == "-lc" || flag == "-c") => {
            Some(script.clone().into())
        }
        _ => words(command),
    }
}

/// A word as a shell would have to be given it.
fn quoted(word: &str) -> Cow<'_, str> {
    let is_plain = !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./:=@%+,".contains(c));
    if is_plain { word.into() } else { format!("'{}'", word.replace('\'', r"'\''")).into() }
}

/// The openings of the context that the program sends with the role `user`. It never announces these as prompts.
const CONTEXT_OPENINGS: [&str; 8] = [
    "# AGENTS.md",
    "<environment_context>",
    "<user_instructions>",
    "<INSTRUCTIONS>",
    "<skill>",
    "<turn_aborted>",
    "<user_shell_command>",
    "<recommended_plugins>",
];

/// The openings of messages from schedules, hooks, goals and other agents, which Codex may announce as if they were
/// prompts.
const MACHINE_OPENINGS: [&str; 7] = [
    "<heartbeat",
    "<automation",
    "<hook_prompt",
    "<subagent_notification>",
    "<user_action>",
    "<goal_context>",
    "<codex_internal_context",
];

pub fn is_from_machine(text: &str) -> bool {
    MACHINE_OPENINGS.iter().any(|opening| text.trim_start().starts_with(opening))
}

/// Whether the program wrote this message of the user's.
pub fn is_injected(text: &str) -> bool {
    is_from_machine(text) || CONTEXT_OPENINGS.iter().any(|opening| text.trim_start().starts_with(opening))
}

/// The skill whose text this message is. Codex sends it after a prompt that names the skill.
pub fn skill(text: &str) -> Option<Name> {
    let named = text.trim_start().strip_prefix("<skill>")?.trim_start().strip_prefix("<name>")?;
    skill_named(named.split_once("</name>")?.0)
}

/// Whether this message tells the model that the person stopped it.
pub fn is_interruption(text: &str) -> bool {
    text.trim_start().starts_with("<turn_aborted>")
}

/// A prompt without what an editor or the app puts before it, and without the tags around its images.
pub fn as_typed(text: &str) -> String {
    let is_heading = |line: &str| line.starts_with("## My request") && line.trim_end().ends_with(':');
    let lines: Vec<&str> = text.lines().collect();
    let start = lines.iter().position(|line| is_heading(line)).map_or(0, |heading| heading + 1);
    let is_image_tag = |line: &str| line.ends_with('>') && (line.starts_with("<image") || line == "</image>");
    lines[start..].iter().copied().filter(|line| !is_image_tag(line)).collect::<Vec<_>>().join("\n")
}

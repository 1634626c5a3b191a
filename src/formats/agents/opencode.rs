//! OpenCode: its tools. Version 2 calls `filePath` just `path`, which is found without being listed.

use super::table::{Timeout, ToolSpec, ToolTable};
use crate::session::Action;

const SHELL_TIMEOUT: Timeout = Timeout { argument: "timeout", unit_ms: 1, default_ms: Some(120_000) };

pub const TOOLS: ToolTable = ToolTable {
    agent: "opencode",
    resume_command: "opencode --session",
    tools: &[
        ("bash", ToolSpec::new(Action::Run, "command").timing_out(SHELL_TIMEOUT)),
        ("shell", ToolSpec::new(Action::Run, "command").timing_out(SHELL_TIMEOUT)),
        ("read", ToolSpec::new(Action::Read, "filePath")),
        ("edit", ToolSpec::replacing("filePath", "oldString", "newString")),
        ("multiedit", ToolSpec::replacing("filePath", "oldString", "newString")),
        ("write", ToolSpec::writing("filePath", "content")),
        ("apply_patch", ToolSpec::patching("patchText")),
        ("patch", ToolSpec::patching("patchText")),
        ("grep", ToolSpec::new(Action::Search, "pattern")),
        ("glob", ToolSpec::new(Action::Search, "pattern")),
        ("list", ToolSpec::new(Action::Search, "path")),
        ("websearch", ToolSpec::new(Action::Search, "query")),
        ("webfetch", ToolSpec::new(Action::Fetch, "url")),
        ("task", ToolSpec::new(Action::Spawn, "description")),
        ("subagent", ToolSpec::new(Action::Spawn, "description")),
        ("question", ToolSpec::new(Action::Ask, "")),
        ("plan_enter", ToolSpec::new(Action::Ask, "")),
        ("plan_exit", ToolSpec::new(Action::Ask, "")),
        ("invalid", ToolSpec::new(Action::Other, "tool")),
        ("skill", ToolSpec::skill("name")),
    ],
};

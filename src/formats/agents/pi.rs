//! Pi: its tools.

use super::table::{Timeout, ToolSpec, ToolTable};
use crate::session::Action;

const SHELL_TIMEOUT: Timeout = Timeout { argument: "timeout", unit_ms: 1000, default_ms: None };

pub const TOOLS: ToolTable = ToolTable {
    agent: "pi",
    resume_command: "pi --session",
    tools: &[
        ("bash", ToolSpec::new(Action::Run, "command").timing_out(SHELL_TIMEOUT)),
        ("powershell", ToolSpec::new(Action::Run, "command").timing_out(SHELL_TIMEOUT)),
        ("codemode", ToolSpec::new(Action::Script, "code")),
        ("read", ToolSpec::new(Action::Read, "path")),
        ("edit", ToolSpec::replacing("path", "oldText", "newText")),
        ("write", ToolSpec::writing("path", "content")),
        ("grep", ToolSpec::new(Action::Search, "pattern")),
        ("find", ToolSpec::new(Action::Search, "pattern")),
        ("ls", ToolSpec::new(Action::Search, "path")),
        ("subagent", ToolSpec::new(Action::Spawn, "task")),
        ("question", ToolSpec::new(Action::Ask, "question")),
        ("questionnaire", ToolSpec::new(Action::Ask, "")),
    ],
};

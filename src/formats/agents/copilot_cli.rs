//! GitHub Copilot CLI: its tools.

use super::table::{ToolSpec, ToolTable};
use crate::session::Action;

pub const TOOLS: ToolTable = ToolTable {
    agent: "copilot-cli",
    resume_command: "copilot --resume",
    tools: &[
        ("bash", ToolSpec::new(Action::Run, "command")),
        ("powershell", ToolSpec::new(Action::Run, "command")),
        ("view", ToolSpec::new(Action::Read, "path")),
        ("edit", ToolSpec::replacing("path", "old_str", "new_str")),
        ("create", ToolSpec::writing("path", "file_text")),
        ("apply_patch", ToolSpec::patching("input")),
        ("grep", ToolSpec::new(Action::Search, "pattern")),
        ("rg", ToolSpec::new(Action::Search, "pattern")),
        ("glob", ToolSpec::new(Action::Search, "pattern")),
        ("web_search", ToolSpec::new(Action::Search, "query")),
        ("web_fetch", ToolSpec::new(Action::Fetch, "url")),
        ("skill", ToolSpec::skill("skill")),
        ("task", ToolSpec::new(Action::Spawn, "description")),
        ("read_agent", ToolSpec::new(Action::Wait, "agent_id")),
        ("exit_plan_mode", ToolSpec::new(Action::Ask, "summary")),
        ("ask_user", ToolSpec::new(Action::Ask, "question")),
    ],
};

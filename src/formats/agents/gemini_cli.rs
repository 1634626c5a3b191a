//! Gemini CLI: its tools.

use super::table::{ToolSpec, ToolTable};
use crate::session::Action;

pub const SHELL: &str = "run_shell_command";

pub const TOOLS: ToolTable = ToolTable {
    agent: "gemini-cli",
    resume_command: "gemini --resume",
    tools: &[
        (SHELL, ToolSpec::new(Action::Run, "command")),
        ("read_file", ToolSpec::new(Action::Read, "absolute_path")),
        ("read_many_files", ToolSpec::new(Action::Read, "")),
        ("replace", ToolSpec::replacing("file_path", "old_string", "new_string")),
        ("write_file", ToolSpec::writing("file_path", "content")),
        ("list_directory", ToolSpec::new(Action::Search, "dir_path")),
        ("glob", ToolSpec::new(Action::Search, "pattern")),
        ("grep_search", ToolSpec::new(Action::Search, "pattern")),
        ("search_file_content", ToolSpec::new(Action::Search, "pattern")),
        ("google_web_search", ToolSpec::new(Action::Search, "query")),
        ("web_fetch", ToolSpec::new(Action::Fetch, "prompt")),
        ("invoke_agent", ToolSpec::new(Action::Spawn, "prompt")),
        ("exit_plan_mode", ToolSpec::new(Action::Ask, "")),
        ("ask_user", ToolSpec::new(Action::Ask, "")),
        ("activate_skill", ToolSpec::skill("name")),
    ],
};

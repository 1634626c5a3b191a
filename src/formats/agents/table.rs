//! The table of an agent's tools: what each does, and which argument says to what.

use std::borrow::Cow;

use crate::input::Json;
use crate::session::Action;

/// The arguments that usually say most about a call, best first. They serve where a tool's own is missing.
const TELLING_ARGUMENTS: [&str; 9] =
    ["command", "cmd", "file_path", "pattern", "url", "query", "skill", "description", "path"];

pub struct ToolTable {
    /// The program, such as `claude-code`.
    pub agent: &'static str,
    /// Each tool's name, and what it does.
    pub tools: &'static [(&'static str, ToolSpec)],
}

impl ToolTable {
    pub fn spec(&self, name: &str) -> ToolSpec {
        self.find(name).unwrap_or(ToolSpec::UNLISTED)
    }

    pub(super) fn find(&self, name: &str) -> Option<ToolSpec> {
        self.tools.iter().find(|(known, _)| *known == name).map(|(_, spec)| *spec)
    }
}

#[derive(Clone, Copy)]
pub struct ToolSpec {
    pub action: Action,
    target: Target,
}

/// Where in its arguments a tool's target is.
#[derive(Clone, Copy)]
enum Target {
    Argument(&'static str),
    Found(for<'a> fn(Json<'a>) -> Option<Cow<'a, str>>),
}

impl ToolSpec {
    /// Such as the tools of MCP servers.
    pub const UNLISTED: ToolSpec = ToolSpec::new(Action::Other, "");

    /// `argument` holds the target.
    pub const fn new(action: Action, argument: &'static str) -> ToolSpec {
        ToolSpec { action, target: Target::Argument(argument) }
    }

    /// For a tool whose target is not simply one of its arguments.
    pub const fn with(action: Action, find: for<'a> fn(Json<'a>) -> Option<Cow<'a, str>>) -> ToolSpec {
        ToolSpec { action, target: Target::Found(find) }
    }

    /// `arguments` is an object, or a string for a tool that takes free text.
    pub fn target<'a>(self, arguments: Json<'a>) -> Option<Cow<'a, str>> {
        let own = match self.target {
            Target::Argument(key) => words(arguments.get(key)),
            Target::Found(find) => find(arguments),
        };
        own.or_else(|| TELLING_ARGUMENTS.iter().find_map(|key| words(arguments.get(key))))
    }
}

/// A string that is not blank.
pub(super) fn words(value: Json<'_>) -> Option<Cow<'_, str>> {
    value.str().filter(|text| !text.trim().is_empty()).map(Cow::Borrowed)
}

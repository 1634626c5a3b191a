//! The table of an agent's tools: what each does, and which argument says what it acts on.

use std::borrow::Cow;

use super::edits::{self, Editing};
use crate::input::Json;
use crate::session::{Action, Edit, Intake};

/// The arguments that usually say most about a call, best first. They serve where a tool's own is missing.
const TELLING_ARGUMENTS: [&str; 9] =
    ["command", "cmd", "file_path", "pattern", "url", "query", "skill", "description", "path"];

/// The arguments in which agents name the folder that a command runs in.
const FOLDER_ARGUMENTS: [&str; 5] = ["workdir", "working_directory", "cwd", "dir_path", "directory"];

/// The arguments in which agents name the type of a subagent.
const SUBAGENT_ARGUMENTS: [&str; 4] = ["subagent_type", "agent_type", "agent_name", "agent"];

pub struct ToolTable {
    /// The program, such as `claude-code`.
    pub agent: &'static str,
    /// The command that resumes a session, without the session's id.
    pub resume_command: &'static str,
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
    main_argument: Lookup,
    editing: Option<Editing>,
    timeout: Option<Timeout>,
    is_quick: bool,
    is_skill: bool,
}

/// How long a tool may run.
#[derive(Clone, Copy)]
pub struct Timeout {
    pub argument: &'static str,
    /// The unit of the timeout's argument, in milliseconds.
    pub unit_ms: u64,
    pub default_ms: Option<u64>,
}

/// Where to find a call's main argument, such as its command, its path or its address.
#[derive(Clone, Copy)]
enum Lookup {
    Key(&'static str),
    Found(for<'a> fn(Json<'a>) -> Option<Cow<'a, str>>),
}

impl ToolSpec {
    /// The spec of a tool that no table lists, such as a tool of an MCP server.
    pub const UNLISTED: ToolSpec = ToolSpec::new(Action::Other, "");

    /// For a tool whose main argument is stored under the key `argument`.
    pub const fn new(action: Action, argument: &'static str) -> ToolSpec {
        let main_argument = Lookup::Key(argument);
        ToolSpec { action, main_argument, editing: None, timeout: None, is_quick: false, is_skill: false }
    }

    /// For a tool whose main argument has to be worked out by `find`.
    pub const fn with(action: Action, find: for<'a> fn(Json<'a>) -> Option<Cow<'a, str>>) -> ToolSpec {
        ToolSpec { action, main_argument: Lookup::Found(find), ..ToolSpec::new(action, "") }
    }

    /// For a tool that loads the skill that the argument `name` names.
    pub const fn skill(name: &'static str) -> ToolSpec {
        ToolSpec { is_skill: true, ..ToolSpec::new(Action::Other, name) }
    }

    /// For a tool that replaces one text by another in the file `path`. All three are names of arguments.
    pub const fn replacing(path: &'static str, before: &'static str, after: &'static str) -> ToolSpec {
        ToolSpec { editing: Some(Editing::Replaces { before, after }), ..ToolSpec::new(Action::Edit, path) }
    }

    /// For a tool that writes the file `path` whole.
    pub const fn writing(path: &'static str, content: &'static str) -> ToolSpec {
        ToolSpec::replacing(path, "", content)
    }

    /// For a tool that takes a patch in the format of `apply_patch`, as free text or in the argument `patch`.
    pub const fn patching(patch: &'static str) -> ToolSpec {
        ToolSpec { editing: Some(Editing::Patches { patch }), ..ToolSpec::new(Action::Edit, "") }
    }

    /// For a record that lists under `files` the `path` of each changed file, and does not say how it changed.
    pub const fn listing(files: &'static str) -> ToolSpec {
        ToolSpec { editing: Some(Editing::Lists { files }), ..ToolSpec::new(Action::Edit, "") }
    }

    pub const fn timing_out(self, timeout: Timeout) -> ToolSpec {
        ToolSpec { timeout: Some(timeout), ..self }
    }

    /// Marks a tool that takes a moment at most. Tools that read or edit a file need no such mark.
    pub const fn quick(self) -> ToolSpec {
        ToolSpec { is_quick: true, ..self }
    }

    pub fn is_quick(self) -> bool {
        self.is_quick || matches!(self.action, Action::Read | Action::Edit)
    }

    pub fn timeout_ms(self, arguments: Json<'_>) -> Option<u64> {
        let timeout = self.timeout?;
        let given = arguments.get(timeout.argument).float().filter(|units| *units > 0.0);
        given.map(|units| (units * timeout.unit_ms as f64) as u64).or(timeout.default_ms)
    }

    /// The skill or the type of subagent that a call names. What may follow the name is free text.
    pub fn named<'a>(self, arguments: Json<'a>) -> Option<&'a str> {
        match self.main_argument {
            Lookup::Key(key) if self.is_skill => {
                arguments.get(key).or(arguments.get("command")).text().split_whitespace().next()
            }
            _ if self.action == Action::Spawn => SUBAGENT_ARGUMENTS.iter().find_map(|it| arguments.get(it).nonempty()),
            _ => None,
        }
    }

    pub fn folder<'a>(self, arguments: Json<'a>) -> Option<&'a str> {
        let mut keys = FOLDER_ARGUMENTS.iter().filter(|_| self.action == Action::Run);
        keys.find_map(|key| arguments.get(key).nonempty())
    }

    pub fn edits(self, arguments: Json<'_>, intake: Intake) -> Vec<Edit> {
        match self.editing {
            None => Vec::new(),
            Some(Editing::Patches { patch }) => edits::of_patch(arguments.get(patch).or(arguments).text(), intake),
            Some(Editing::Lists { files }) => {
                let paths = arguments.get(files).items().filter_map(|file| file.get("path").nonempty());
                paths.map(|path| Edit::new(intake.whole(path), None)).collect()
            }
            Some(Editing::Replaces { before, after }) => match self.main_argument(arguments) {
                Some(path) => edits::of_replacements(&path, arguments, before, after, intake),
                None => Vec::new(),
            },
        }
    }

    /// The argument that says most about a call. `arguments` is an object, or a string for a tool that takes free text.
    pub fn main_argument<'a>(self, arguments: Json<'a>) -> Option<Cow<'a, str>> {
        if let Some(Editing::Patches { patch }) = self.editing {
            return edits::first_patched_file(arguments.get(patch).or(arguments).text()).map(Cow::Borrowed);
        }
        if let Some(Editing::Lists { files }) = self.editing {
            return arguments.get(files).items().find_map(|file| words(file.get("path")));
        }
        let own = match self.main_argument {
            Lookup::Key(key) => words(arguments.get(key)),
            Lookup::Found(find) => find(arguments),
        };
        own.or_else(|| TELLING_ARGUMENTS.iter().find_map(|key| words(arguments.get(key))))
    }
}

/// A string that is not blank.
pub(super) fn words(value: Json<'_>) -> Option<Cow<'_, str>> {
    value.str().filter(|text| !text.trim().is_empty()).map(Cow::Borrowed)
}

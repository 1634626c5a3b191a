//! What a rule is shown: one simple command, and its surroundings.

use super::arguments::Arguments;
use crate::shell::{self, Command, Script, Word};

const TEMP_FOLDERS: [&str; 4] = ["/tmp", "/var/tmp", "/var/folders", "$env:TEMP"];

/// How far a rule looks back. Looking at every earlier command would be quadratic.
const MAX_EARLIER_COMMANDS: usize = 64;

pub struct Context<'a> {
    pub script: &'a Script,
    pub command: &'a Command,
    /// The command's position in the script.
    pub position: usize,
    /// With `/` between its parts, and none at its end.
    pub project: Option<&'a str>,
    /// What the whole call printed. Empty if that is not known.
    pub output: &'a str,
}

impl<'a> Context<'a> {
    /// The program's name, without the version that `npx` may be given.
    pub fn program(&self) -> &'a str {
        self.command.program().split('@').next().unwrap_or_default()
    }

    /// The value that the script gave the command for an environment variable.
    pub fn variable(&self, name: &str) -> Option<&'a str> {
        self.command.variables.iter().rfind(|variable| variable.name == name).map(|variable| &*variable.value.text)
    }

    /// The commands before this one, nearest first.
    pub fn earlier(&self) -> impl Iterator<Item = Context<'a>> {
        let commands = self.script.commands[..self.position].iter().enumerate().rev().take(MAX_EARLIER_COMMANDS);
        commands.map(|(position, command)| Context { command, position, ..*self })
    }

    pub fn earlier_commands(&self) -> impl Iterator<Item = &'a Command> {
        self.earlier().map(|earlier| earlier.command)
    }

    /// The path that a word names, if its start is known: `/tmp/$NAME` lies in `/tmp`, whatever the name.
    pub fn path_so_far(&self, word: &Word) -> Option<String> {
        shell::resolve(self.command.folder.as_deref(), &word.text).filter(|_| !word.text.starts_with('$'))
    }

    /// The command's options and operands. `valued` lists the options that take a value, separated by spaces.
    pub fn arguments(&self, valued: &str) -> Arguments<'a> {
        Arguments::read(self.command.arguments(), valued)
    }

    /// Whether a resolved path is the project or lies in it.
    pub fn is_in_project(&self, path: &str) -> bool {
        self.project.is_some_and(|project| is_within(without_private(path), without_private(project)))
    }

    /// Whether a resolved path is scratch space. A project that lies in a temp folder is not.
    pub fn is_temp(&self, path: &str) -> bool {
        let is_in_temp = TEMP_FOLDERS.iter().any(|folder| is_within(without_private(path), folder));
        (is_in_temp || path.contains("/AppData/Local/Temp")) && !self.is_in_project(path)
    }

    /// Whether the command works in scratch space.
    pub fn works_in_temp(&self) -> bool {
        self.command.folder.as_deref().is_some_and(|folder| self.is_temp(folder))
    }
}

/// Whether a resolved path is `folder` or lies in it.
pub fn is_within(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder.trim_end_matches('/')).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// On macOS, `/tmp` and `/var` are links into `/private`.
fn without_private(path: &str) -> &str {
    path.strip_prefix("/private").filter(|rest| rest.starts_with('/')).unwrap_or(path)
}

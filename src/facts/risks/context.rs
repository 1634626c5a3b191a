//! What a rule is shown: one simple command, and its surroundings.

use super::arguments::Arguments;
use crate::shell::{Command, Script};

const TEMP_FOLDERS: [&str; 4] = ["/tmp", "/var/tmp", "/var/folders", "$env:TEMP"];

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

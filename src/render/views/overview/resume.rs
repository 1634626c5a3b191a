//! The command that resumes a session.

use crate::render::write::inert;
use crate::render::write::look::shell_quoted;
use crate::session::{SessionIndex, as_written};

/// `None` for a program that we do not know, and for an id that it would take for an option.
pub fn command(index: &SessionIndex) -> Option<String> {
    let command = index.resume_command?;
    (!index.id.starts_with('-')).then(|| format!("{command} {}", shell_quoted(&index.id)))
}

/// The command after a `cd` to the project, where most agents look for their sessions.
pub fn from_anywhere(index: &SessionIndex) -> Option<String> {
    let command = command(index)?;
    Some(match index.project.as_deref().filter(|project| can_be_pasted(project)) {
        Some(project) => format!("cd {} && {command}", shell_quoted(project)),
        None => command,
    })
}

/// A path that is masked, or shown with a stand-in for a control character, names no folder. A backslash ends a quotation
/// in some shells and not in others.
fn can_be_pasted(path: &str) -> bool {
    path.starts_with('/') && path == as_written(path) && inert::line(path) == path && !path.contains('\\')
}

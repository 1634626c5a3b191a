//! Finds sessions by what they did.

use crate::session::{Action, EventNo, Outcome, Session, Text, Tool, as_written};

/// A session must match any value of each list that has values.
pub struct WorkFilter<'a> {
    /// Ends of paths.
    pub edited: &'a [String],
    /// Parts of commands.
    pub ran: &'a [String],
}

/// The first of a session's commands that a filter asks for.
pub struct Ran {
    pub command: Text,
    pub event: EventNo,
    /// Where the wanted text starts in the command as it is shown, or 0 if a mask hides it.
    pub offset: usize,
}

impl WorkFilter<'_> {
    pub fn is_empty(&self) -> bool {
        self.edited.is_empty() && self.ran.is_empty()
    }

    pub fn admits(&self, session: &Session<'_>) -> bool {
        let tools = || session.activity.operations();
        let project = session.index.project.as_deref().map_or("", as_written);
        (self.edited.is_empty() || tools().any(|tool| self.has_edited(tool, project)))
            && (self.ran.is_empty() || tools().any(|tool| self.has_run(tool)))
    }

    pub fn first_run(&self, session: &Session<'_>) -> Option<Ran> {
        let tool = session.activity.operations().filter(|tool| self.has_run(tool)).min_by_key(|tool| tool.event)?;
        let command = tool.argument.clone()?;
        let offset = self.ran.iter().filter_map(|part| command.find(part)).min().unwrap_or(0);
        Some(Ran { command, event: tool.event, offset })
    }

    fn has_edited(&self, tool: &Tool, project: &str) -> bool {
        let is_wanted = |path: &str| self.edited.iter().any(|end| ends_with(path, project, end));
        tool.made_edits().iter().any(|edit| is_wanted(edit.path.as_written()))
    }

    fn has_run(&self, tool: &Tool) -> bool {
        let command = tool.argument.as_ref().map_or("", |command| command.as_written());
        tool.action == Action::Run
            && tool.outcome != Outcome::Denied
            && self.ran.iter().any(|part| command.contains(part))
    }
}

/// Whole components are compared, and a relative path is taken to lie in the project.
fn ends_with(path: &str, project: &str, end: &str) -> bool {
    let is_absolute = path.starts_with(['/', '\\']) || path.get(1..2) == Some(":");
    let mut last_first = components(path).chain(components(if is_absolute { "" } else { project }));
    components(end).next().is_some() && components(end).all(|wanted| last_first.next() == Some(wanted))
}

/// The components of a path, the last one first.
fn components(path: &str) -> impl Iterator<Item = &str> {
    path.rsplit(['/', '\\']).filter(|part| !matches!(*part, "" | "."))
}

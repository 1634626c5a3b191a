//! Marks the times in a table that are probably waits for permission.

use crate::render::write::table::{Columns, Need, Table};

const HEADING: &str = "Note";
const MARK: &str = "wait?";
const MEANING: &str = "the command takes only a moment, so this is probably an unrecorded wait for permission";

impl<'a, T> Columns<'a, T> {
    /// A column for people, which is there only if a row that they see is marked.
    pub(super) fn marking_waits(self, is_marked: impl Fn(&T) -> bool + 'a) -> Self {
        self.shown(HEADING, Need::Always, move |row| if is_marked(row) { MARK } else { "" })
    }
}

/// What the mark means, if the table has one.
pub(super) fn note(table: &Table<'_>) -> Option<String> {
    table.legend(HEADING, &[(MARK, MEANING)])
}

/// The same for a listing, whose rows may yet be cut.
pub(super) fn glossary() -> Option<(&'static str, Vec<(&'static str, &'static str)>)> {
    Some((HEADING, vec![(MARK, MEANING)]))
}

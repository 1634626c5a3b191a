//! The parts of a result for people, which a terminal, Markdown and a page each write in their way.

use super::table::Table;

pub enum Block<'a> {
    Title(String),
    Heading(String),
    Text(String),
    Note(String),
    /// Entries that are never cut or wrapped, so that a path can be copied.
    List(Vec<String>),
    /// An entry of a numbered list: its number, its title, and paragraphs that each start on a new line.
    Numbered(usize, String, Vec<String>),
    /// Lines that are laid out already, and hold no control characters.
    Drawing(String),
    Table(Table<'a>),
}

//! Turns results into tables, JSON, CSV, Markdown and pages. Each table's columns are declared once, for all of them.

mod cell;
mod csv;
mod diagnostics;
pub mod human;
pub mod json;
mod listing;
mod markdown;
mod table;
mod terminal;
pub mod timeline;
pub mod usage;
pub mod view;

use jiff::tz::TimeZone;

pub use diagnostics::warnings;
pub use listing::{Context, Listing};

use crate::session::SessionIndex;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Table,
    Json,
    Jsonl,
    Csv,
    Markdown,
}

/// Each format with its name and its file extensions, the usual one first.
const FORMATS: &[(Format, &str, &[&str])] = &[
    (Format::Table, "table", &["txt"]),
    (Format::Json, "json", &["json"]),
    (Format::Jsonl, "jsonl", &["jsonl", "ndjson"]),
    (Format::Csv, "csv", &["csv"]),
    (Format::Markdown, "markdown", &["md", "markdown"]),
];

impl Format {
    /// The formats that every command has.
    pub const COMMON: [Format; 5] = [Format::Table, Format::Json, Format::Jsonl, Format::Csv, Format::Markdown];

    pub fn name(self) -> &'static str {
        FORMATS[self as usize].1
    }

    pub fn extensions(self) -> &'static [&'static str] {
        FORMATS[self as usize].2
    }

    pub fn all() -> impl Iterator<Item = Format> {
        FORMATS.iter().map(|(format, ..)| *format)
    }
}

/// How output for people looks.
pub struct Look {
    pub zone: TimeZone,
    pub width: usize,
    pub has_color: bool,
    /// Every session's id, sorted, for finding prefixes that are unique.
    ids: Vec<crate::session::Name>,
}

impl Look {
    const SHORT_ID_CHARS: usize = 8;

    pub fn new(zone: TimeZone, width: usize, has_color: bool, sessions: &[SessionIndex]) -> Look {
        let mut ids: Vec<_> = sessions.iter().map(|session| session.id.clone()).collect();
        ids.sort_unstable();
        ids.dedup();
        Look { zone, width, has_color, ids }
    }

    /// The shortest prefix of a long id that `--session` accepts.
    pub fn short_id<'a>(&self, id: &'a str) -> &'a str {
        let at = self.ids.partition_point(|other| **other < *id);
        let neighbours = self.ids[at.saturating_sub(1)..].iter().take(3).filter(|other| ***other != *id);
        let shared = neighbours.map(|other| other.chars().zip(id.chars()).take_while(|(a, b)| a == b).count()).max();
        let length = shared.map_or(0, |shared| shared + 1).max(Self::SHORT_ID_CHARS);
        if id.len() <= 2 * Self::SHORT_ID_CHARS { id } else { crate::session::text::prefix(id, length) }
    }

    pub fn paint(&self, style: anstyle::Style, text: &str) -> String {
        if self.has_color && !text.is_empty() { format!("{style}{text}{style:#}") } else { text.to_owned() }
    }
}

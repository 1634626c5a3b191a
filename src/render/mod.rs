//! Turns results into tables, JSON, CSV, Markdown and pages. Each table's columns are declared once, for all of them.

pub mod activity;
mod cell;
mod csv;
mod diagnostics;
pub mod html;
pub mod human;
pub mod inventory;
pub mod json;
mod listing;
mod markdown;
pub mod outline;
pub mod report;
pub mod search;
mod table;
mod terminal;
pub mod timeline;
pub mod trajectory;
pub mod usage;
pub mod view;

use jiff::tz::TimeZone;

pub use diagnostics::warnings;
pub use listing::{Context, Listing};

use crate::session::text::prefix;
use crate::session::{Name, SessionIndex};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Table,
    Json,
    Jsonl,
    Csv,
    Markdown,
    Html,
    Perfetto,
    Atif,
}

/// Each format with its name and its file extensions, the usual one first.
const FORMATS: &[(Format, &str, &[&str])] = &[
    (Format::Table, "table", &["txt"]),
    (Format::Json, "json", &["json"]),
    (Format::Jsonl, "jsonl", &["jsonl", "ndjson"]),
    (Format::Csv, "csv", &["csv"]),
    (Format::Markdown, "markdown", &["md", "markdown"]),
    (Format::Html, "html", &["html", "htm"]),
    (Format::Perfetto, "perfetto", &["trace.json", "perfetto.json"]),
    (Format::Atif, "atif", &["atif.json"]),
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
    /// The paths that the user named.
    pub paths: Vec<String>,
    /// Every session's id and agent, sorted.
    sessions: Vec<(Name, Name)>,
}

impl Look {
    const SHORT_ID_CHARS: usize = 8;

    pub fn new(zone: TimeZone, width: usize, has_color: bool, sessions: &[SessionIndex]) -> Look {
        let mut sessions: Vec<_> = sessions.iter().map(|session| (session.id.clone(), session.agent.clone())).collect();
        sessions.sort_unstable();
        Look { zone, width, has_color, paths: Vec::new(), sessions }
    }

    /// The shortest prefix of a long id that `--session` accepts.
    pub fn short_id<'a>(&self, id: &'a str) -> &'a str {
        let (before, rest) = self.sessions.split_at(self.sessions.partition_point(|(other, _)| **other < *id));
        let neighbours = before.last().into_iter().chain(rest.iter().find(|(other, _)| **other != *id));
        let shared =
            neighbours.map(|(other, _)| other.chars().zip(id.chars()).take_while(|(a, b)| a == b).count()).max();
        let length = shared.map_or(0, |shared| shared + 1).max(Self::SHORT_ID_CHARS);
        if id.len() <= 2 * Self::SHORT_ID_CHARS { id } else { prefix(id, length) }
    }

    /// A number from 1 that no other session of the input has.
    fn number_of(&self, session: &SessionIndex) -> usize {
        self.sessions.partition_point(|(id, agent)| (id, agent) <= (&session.id, &session.agent))
    }

    /// The arguments that choose a session from the same input, quoted for a shell.
    fn arguments_for(&self, session: &SessionIndex) -> String {
        let shares_id = self.sessions.iter().filter(|(id, _)| *id == session.id).count() > 1;
        let agent = ["--agent", &session.agent].into_iter().filter(|_| shares_id);
        let words = agent.chain(["--session", self.short_id(&session.id)]).chain(self.paths.iter().map(String::as_str));
        let quote = |word: &str| match word.chars().all(|c| c.is_alphanumeric() || "-_./".contains(c)) {
            true if !word.is_empty() => word.to_owned(),
            _ => format!("'{}'", human::line(word).replace('\'', r"'\''")),
        };
        words.map(quote).collect::<Vec<_>>().join(" ")
    }

    pub fn paint(&self, style: anstyle::Style, text: &str) -> String {
        if self.has_color && !text.is_empty() { format!("{style}{text}{style:#}") } else { text.to_owned() }
    }
}

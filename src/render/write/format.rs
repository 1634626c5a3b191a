//! The output formats.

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
    Folded,
}

impl Format {
    /// The formats that every command has.
    pub const COMMON: [Format; 5] = [Format::Table, Format::Json, Format::Jsonl, Format::Csv, Format::Markdown];

    pub fn all() -> impl Iterator<Item = Format> {
        Format::COMMON.into_iter().chain([Format::Html, Format::Perfetto, Format::Atif, Format::Folded])
    }

    pub fn name(self) -> &'static str {
        match self {
            Format::Table => "table",
            Format::Json => "json",
            Format::Jsonl => "jsonl",
            Format::Csv => "csv",
            Format::Markdown => "markdown",
            Format::Html => "html",
            Format::Perfetto => "perfetto",
            Format::Atif => "atif",
            Format::Folded => "folded",
        }
    }

    /// The format's file extensions, the usual one first.
    pub fn extensions(self) -> &'static [&'static str] {
        match self {
            Format::Table => &["txt"],
            Format::Json => &["json"],
            Format::Jsonl => &["jsonl", "ndjson"],
            Format::Csv => &["csv"],
            Format::Markdown => &["md", "markdown"],
            Format::Html => &["html", "htm"],
            Format::Perfetto => &["trace.json", "perfetto.json"],
            Format::Atif => &["atif.json"],
            Format::Folded => &["folded"],
        }
    }

    /// For the arms of a view's `match` that the command line has ruled out.
    pub fn not_offered(self) -> ! {
        unreachable!("a command that lacks {} output refuses it before it reads anything", self.name())
    }
}

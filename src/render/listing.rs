//! A result that is one table, in every format.

use std::io::{self, Write};

use super::human::{self, BOLD, DIM};
use super::json::{self, Fields, Node, SCHEMA_VERSION, fields};
use super::table::Table;
use super::{Format, Look, csv, diagnostics, markdown, terminal};
use crate::analysis::pricing::Prices;
use crate::session::{Diagnostics, Window};

/// What every document says besides its result.
pub struct Context<'a> {
    pub look: &'a Look,
    pub window: Window,
    pub prices: &'a Prices,
    /// The file that overrides the embedded prices.
    pub price_file: Option<&'a str>,
    pub diagnostics: &'a Diagnostics,
}

impl<'a> Context<'a> {
    /// The fields that close every JSON document.
    pub(super) fn closing_fields(&self) -> Fields<'a> {
        let prices = fields!["date" => &*self.prices.date, "source" => &*self.prices.source, "file" => self.price_file];
        fields!["prices" => Node::Object(prices), "diagnostics" => diagnostics::node(self.diagnostics)]
    }

    pub(super) fn document(&self, fields: Fields<'a>) -> Node<'a> {
        Node::Object(
            fields!["schema_version" => SCHEMA_VERSION]
                .into_iter()
                .chain(fields)
                .chain(self.closing_fields())
                .collect(),
        )
    }

    pub(super) fn price_note(&self) -> String {
        let table = format!("list prices of {} ({})", self.prices.date, self.prices.source);
        match self.price_file {
            Some(file) => format!("Cost is estimated from {file}, else at {table}."),
            None => format!("Cost is estimated at {table}."),
        }
    }
}

pub(super) fn window_node<'a>(window: Window) -> Node<'a> {
    Node::Object(fields!["from" => window.from, "to" => window.to])
}

pub struct Listing<'a> {
    /// The JSON fields before the rows.
    pub(super) fields: Fields<'a>,
    pub(super) table: Table<'a>,
    /// Further tables, each with its JSON key and its heading.
    pub(super) appendices: Vec<(&'static str, &'static str, Table<'a>)>,
    /// Lists for people, each with its heading.
    pub(super) lists: Vec<(&'static str, Vec<String>)>,
    /// Remarks for people, under the tables.
    pub(super) notes: Vec<String>,
    pub(super) shows_cost: bool,
}

impl<'a> Listing<'a> {
    pub(super) fn new(table: Table<'a>) -> Self {
        let (fields, appendices, lists, notes) = Default::default();
        Listing { fields, table, appendices, lists, notes, shows_cost: false }
    }

    pub fn with_note(mut self, note: impl IntoIterator<Item = String>) -> Self {
        self.notes.extend(note);
        self
    }

    /// The fields of the result itself.
    pub(super) fn into_fields(self) -> Fields<'a> {
        let total = self.table.has_total.then(|| ("total", Node::Object(self.table.fields(None))));
        let appendices = self.appendices.into_iter().map(|(key, _, table)| (key, Node::Rows(table)));
        self.fields.into_iter().chain([("rows", Node::Rows(self.table))]).chain(total).chain(appendices).collect()
    }

    pub(super) fn blocks(self) -> Vec<Block<'a>> {
        let mut blocks = vec![if self.table.rows == 0 {
            Block::Text("Nothing matches.".to_owned())
        } else {
            Block::Table(self.table)
        }];
        for (_, heading, table) in self.appendices.into_iter().filter(|(.., table)| table.rows > 0) {
            blocks.extend([Block::Heading(heading.to_owned()), Block::Table(table)]);
        }
        for (heading, lines) in self.lists.into_iter().filter(|(_, lines)| !lines.is_empty()) {
            blocks.extend([Block::Heading(heading.to_owned()), Block::List(lines)]);
        }
        blocks.into_iter().chain(self.notes.into_iter().map(Block::Note)).collect()
    }

    pub fn write(mut self, format: Format, context: &Context<'a>, out: &mut dyn Write) -> io::Result<()> {
        match format {
            Format::Json => {
                self.fields.push(("window", window_node(context.window)));
                json::write_pretty(&context.document(self.into_fields()), out)
            }
            Format::Jsonl => json::write_lines(&self.table, out),
            Format::Csv => {
                out.write_all(csv::header(&self.table).as_bytes())?;
                csv::write_rows(&self.table, out)
            }
            _ => {
                self.notes.extend((self.shows_cost && self.table.rows > 0).then(|| context.price_note()));
                let window = human::window(context.window, &context.look.zone).map(Block::Text);
                out.write_all(for_people(window.into_iter().chain(self.blocks()), format, context.look).as_bytes())
            }
        }
    }
}

/// A part of a result for people.
pub(super) enum Block<'a> {
    Title(String),
    Heading(String),
    Text(String),
    Note(String),
    /// Entries that are never cut or wrapped, so that a path can be copied.
    List(Vec<String>),
    /// Lines that are laid out already, and hold no control characters.
    Drawing(String),
    Table(Table<'a>),
}

/// The blocks as Markdown, or else for a terminal.
pub(super) fn for_people<'a>(blocks: impl IntoIterator<Item = Block<'a>>, format: Format, look: &Look) -> String {
    let mut text = String::new();
    let mut follows_heading = false;
    let mut follows_note = false;
    for block in blocks {
        let is_note = matches!(block, Block::Note(_));
        let is_attached = format != Format::Markdown && (follows_heading || (follows_note && is_note));
        if !text.is_empty() && !is_attached {
            text.push('\n');
        }
        (follows_heading, follows_note) = (matches!(block, Block::Title(_) | Block::Heading(_)), is_note);
        text += &match (format, block) {
            (Format::Markdown, Block::Title(title)) => format!("## {}\n", markdown::escape(&title)),
            (Format::Markdown, Block::Heading(heading)) => format!("### {}\n", markdown::escape(&heading)),
            (Format::Markdown, Block::Text(text) | Block::Note(text)) => markdown::escape(&text) + "\n",
            (Format::Markdown, Block::Drawing(lines)) => markdown::fenced(&lines),
            (Format::Markdown, Block::List(lines)) => {
                lines.iter().map(|line| format!("- {}\n", markdown::escape(line))).collect()
            }
            (Format::Markdown, Block::Table(table)) => markdown::table(&table, look),
            (_, Block::Title(text) | Block::Heading(text)) => terminal::paragraph(&text, BOLD, look),
            (_, Block::Text(text)) => terminal::paragraph(&text, anstyle::Style::new(), look),
            (_, Block::Note(note)) => terminal::paragraph(&note, DIM, look),
            (_, Block::Drawing(lines)) => lines,
            (_, Block::List(lines)) => lines.iter().map(|line| format!("{}\n", human::line(line))).collect(),
            (_, Block::Table(table)) => terminal::table(&table, look),
        };
    }
    text
}

//! A result that is one table, in every format.

use std::io::{self, Write};

use super::context::{Context, window_node};
use crate::render::write::block::Block;
use crate::render::write::format::Format;
use crate::render::write::json::{self, Fields, Node};
use crate::render::write::table::Table;
use crate::render::write::{csv, human, markdown, terminal};

pub struct Listing<'a> {
    /// The JSON fields before the rows.
    pub(super) fields: Fields<'a>,
    pub table: Table<'a>,
    /// What the total has in JSON besides its columns.
    pub(super) total_fields: Fields<'a>,
    /// What people see under the table.
    pub(super) drawings: Vec<Block<'a>>,
    /// Further tables, each with its JSON key and its heading.
    pub(super) appendices: Vec<(&'static str, &'static str, Table<'a>)>,
    /// Lists for people, each with its heading.
    pub(super) lists: Vec<(&'static str, Vec<String>)>,
    /// The heading of a column of terms, and what each term means. People are told of those that they see.
    pub(super) glossary: Option<(&'static str, Vec<(&'static str, &'static str)>)>,
    /// Remarks for people, under the tables.
    pub(super) notes: Vec<String>,
    pub(super) cost: CostRole,
}

/// What cost is to a result. The usual prices are named only under an answer, and a user's own under any cost.
#[derive(Clone, Copy)]
pub(super) enum CostRole {
    Absent,
    Detail,
    Answer,
}

impl<'a> Listing<'a> {
    pub(super) fn new(table: Table<'a>) -> Self {
        Listing {
            fields: vec![],
            table,
            total_fields: vec![],
            drawings: vec![],
            appendices: vec![],
            lists: vec![],
            glossary: None,
            notes: vec![],
            cost: CostRole::Absent,
        }
    }

    pub fn with_note(mut self, note: impl IntoIterator<Item = String>) -> Self {
        self.notes.extend(note);
        self
    }

    /// The fields of the result itself.
    pub(super) fn into_fields(self) -> Fields<'a> {
        let total = self
            .table
            .has_total
            .then(|| ("total", Node::Object(self.table.fields(None).into_iter().chain(self.total_fields).collect())));
        let appendices = self.appendices.into_iter().map(|(key, _, table)| (key, Node::Rows(table)));
        self.fields.into_iter().chain([("rows", Node::Rows(self.table))]).chain(total).chain(appendices).collect()
    }

    fn blocks(mut self, context: &Context<'_>) -> Vec<Block<'a>> {
        let mut blocks = Vec::from_iter(human::window(context.window, &context.look.zone).map(Block::Text));
        if self.table.rows == 0 {
            blocks.push(Block::Text("Nothing matches.".to_owned()));
        } else {
            let legend = self.glossary.and_then(|(heading, terms)| self.table.legend(heading, &terms));
            self.notes.splice(..0, legend);
            blocks.push(Block::Table(self.table));
            let names_prices = match self.cost {
                CostRole::Absent => false,
                CostRole::Detail => context.price_file.is_some(),
                CostRole::Answer => true,
            };
            self.notes.extend(names_prices.then(|| context.price_note()));
        }
        blocks.extend(self.drawings);
        for (_, heading, table) in self.appendices.into_iter().filter(|(.., table)| table.rows > 0) {
            blocks.extend([Block::Heading(heading.to_owned()), Block::Table(table)]);
        }
        for (heading, lines) in self.lists.into_iter().filter(|(_, lines)| !lines.is_empty()) {
            blocks.extend([Block::Heading(heading.to_owned()), Block::List(lines)]);
        }
        blocks.extend(self.notes.into_iter().map(Block::Note));
        blocks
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
            Format::Table => out.write_all(terminal::blocks(self.blocks(context), context.look).as_bytes()),
            Format::Markdown => out.write_all(markdown::blocks(self.blocks(context), context.look).as_bytes()),
            Format::Html | Format::Perfetto | Format::Atif | Format::Folded => format.not_offered(),
        }
    }
}

//! The document around the sessions of a view.

use super::context::Context;
use super::gaps::hides_text;
use super::session;
use crate::render::write::block::Block;
use crate::render::write::format::Format;
use crate::render::write::json::{self, Node, SCHEMA_VERSION};
use crate::render::write::table::Table;
use crate::render::write::{csv, html, markdown, terminal};
use crate::session::{BlindSpot, SessionIndex};

/// What goes before, between and after the sessions of a document.
pub struct Envelope {
    frame: Frame,
    pub separator: &'static str,
}

enum Frame {
    Text {
        opening: String,
        closing: &'static str,
    },
    /// Text for people, which ends with what the sources cannot show. `matters` chooses among their blind spots.
    Prose {
        format: Format,
        matters: fn(BlindSpot) -> bool,
    },
    Json,
    Page {
        command: &'static str,
        scripts: &'static [&'static str],
    },
}

impl Envelope {
    /// `columns` is the table of the view's CSV, with or without rows.
    pub(super) fn new(format: Format, columns: &Table<'_>) -> Envelope {
        match format {
            Format::Json => Envelope { frame: Frame::Json, separator: ",\n" },
            Format::Csv => Envelope::plain(csv::header(columns), "", ""),
            Format::Jsonl => Envelope::plain(String::new(), "", ""),
            Format::Table | Format::Markdown => {
                Envelope { frame: Frame::Prose { format, matters: hides_text }, separator: "\n" }
            }
            Format::Html | Format::Perfetto | Format::Atif | Format::Folded => format.not_offered(),
        }
    }

    /// For a view of times and hosts too, and not only of the conversation.
    pub(super) fn with_all_blind_spots(mut self) -> Envelope {
        if let Frame::Prose { matters, .. } = &mut self.frame {
            *matters = |_| true;
        }
        self
    }

    pub(super) fn plain(opening: String, separator: &'static str, closing: &'static str) -> Envelope {
        Envelope { frame: Frame::Text { opening, closing }, separator }
    }

    pub(super) fn page(command: &'static str, scripts: &'static [&'static str]) -> Envelope {
        Envelope { frame: Frame::Page { command, scripts }, separator: "" }
    }

    /// `only` is the document's session, if it has just one.
    pub fn opening(&self, only: Option<&SessionIndex>) -> String {
        match &self.frame {
            Frame::Text { opening, .. } => opening.clone(),
            Frame::Prose { .. } => String::new(),
            Frame::Json => format!("{{\"schema_version\":{SCHEMA_VERSION},\"sessions\":[\n"),
            Frame::Page { command, scripts } => {
                html::opening(command, only.map_or("Sessions", session::title), scripts)
            }
        }
    }

    pub fn closing(&self, context: &Context<'_>) -> String {
        match self.frame {
            Frame::Text { closing, .. } => closing.to_owned(),
            Frame::Prose { format, matters } => {
                let notes = Vec::from_iter(context.caveats.gaps.sentences(matters).into_iter().map(Block::Note));
                let write = if format == Format::Table { terminal::blocks } else { markdown::blocks };
                if notes.is_empty() { String::new() } else { format!("\n{}", write(notes, context.look)) }
            }
            Frame::Json => format!("\n],{}\n", &json::compact(&Node::Object(context.closing_fields()))[1..]),
            Frame::Page { scripts, .. } => context.page_closing(true, scripts),
        }
    }
}

//! The document around the sessions of a view.

use super::context::Context;
use super::session;
use crate::render::write::format::Format;
use crate::render::write::json::{self, Node, SCHEMA_VERSION};
use crate::render::write::table::Table;
use crate::render::write::{csv, html};
use crate::session::SessionIndex;

/// What goes before, between and after the sessions of a document.
pub struct Envelope {
    frame: Frame,
    pub separator: &'static str,
}

enum Frame {
    Text { opening: String, closing: &'static str },
    Json,
    Page { command: &'static str, scripts: &'static [&'static str] },
}

impl Envelope {
    /// `columns` is the table of the view's CSV, with or without rows.
    pub(super) fn new(format: Format, columns: &Table<'_>) -> Envelope {
        match format {
            Format::Json => Envelope { frame: Frame::Json, separator: ",\n" },
            Format::Csv => Envelope::plain(csv::header(columns), "", ""),
            Format::Jsonl => Envelope::plain(String::new(), "", ""),
            Format::Table | Format::Markdown => Envelope::plain(String::new(), "\n", ""),
            Format::Html | Format::Perfetto | Format::Atif | Format::Folded => format.not_offered(),
        }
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
            Frame::Json => format!("{{\"schema_version\":{SCHEMA_VERSION},\"sessions\":[\n"),
            Frame::Page { command, scripts } => {
                html::opening(command, only.map_or("Sessions", session::title), scripts)
            }
        }
    }

    pub fn closing(&self, context: &Context<'_>) -> String {
        match self.frame {
            Frame::Text { closing, .. } => closing.to_owned(),
            Frame::Json => format!("\n],{}\n", &json::compact(&Node::Object(context.closing_fields()))[1..]),
            Frame::Page { scripts, .. } => context.page_closing(true, scripts),
        }
    }
}

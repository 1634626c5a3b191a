//! A trajectory in each format.

mod atif;
mod bodies;
mod delegations;
mod excerpt;
pub mod figures;
mod folding;
pub mod page;
mod passage;
mod text;

use crate::analysis::trajectory::Trajectory;
use crate::render::views::context::window_node;
use crate::render::views::envelope::Envelope;
use crate::render::views::session;
use crate::render::write::cell::Cell;
use crate::render::write::format::Format;
use crate::render::write::json::{Node, fields};
use crate::render::write::look::Look;
use crate::render::write::table::{Columns, Table};
use crate::session::{Item, Outcome, SessionIndex};

pub fn envelope(format: Format) -> Envelope {
    match format {
        Format::Atif => Envelope::plain(String::new(), "", ""),
        Format::Table
        | Format::Markdown
        | Format::Json
        | Format::Jsonl
        | Format::Csv
        | Format::Html
        | Format::Perfetto
        | Format::Folded => {
            let index = SessionIndex::default();
            Envelope::new(format, &table(Columns::of_session(&[], &index), &index))
        }
    }
}

/// People get long output in short, unless `is_full`. Programs always get all of it.
pub fn render(trajectory: &Trajectory<'_>, is_full: bool, format: Format, look: &Look) -> String {
    let Trajectory { index, items, .. } = trajectory;
    match format {
        Format::Json | Format::Jsonl => {
            let items = Node::Rows(table(Columns::of(items), index));
            let fields = fields!["window" => window_node(trajectory.window), "unavailable" => Cell::List(index.blind_spot_names()), "items" => items];
            session::session_json(index, fields, format)
        }
        Format::Csv => session::session_csv(&table(Columns::of_session(items, index), index)),
        Format::Atif => atif::render(trajectory),

        Format::Table => text::for_terminal(trajectory, is_full, look),
        Format::Markdown => text::as_markdown(trajectory, is_full, look),
        Format::Html | Format::Perfetto | Format::Folded => format.not_offered(),
    }
}

fn table<'a>(columns: Columns<'a, Item>, index: &'a SessionIndex) -> Table<'a> {
    columns
        .data("kind", |item| item.kind().name())
        .data("role", |item| item.role().map(|role| role.name()))
        .data("stream", |item| item.place.stream)
        .data("agent_id", |item| index.agent_id(item.place.agent))
        .data("turn", |item| item.place.turn)
        .data("event", |item| item.place.event)
        .data("at", |item| item.place.at)
        .data("model", |item| item.place.model.as_ref())
        .data("text", |item| item.text())
        .data("name", |item| item.tool_name())
        .data("tool_id", |item| item.tool_id())
        .data("input", |item| item.input())
        .data("output", |item| item.output_text())
        .data("output_event", |item| item.output().map(|output| output.event))
        .data("inherited", |item| item.place.is_inherited)
        .data("injected", |item| item.is_injected())
        .data("side", |item| item.place.is_side)
        .data("error", |item| {
            if item.tool_id().is_some() { item.outcome().known_error() } else { Some(item.outcome().is_error()) }
        })
        .data("denied", |item| item.outcome() == Outcome::Denied)
        .data("attachments", |item| u64::from(item.attachments))
        .data("abandoned", |item| item.place.is_abandoned)
        .table()
}

//! A trajectory in each format.

mod atif;
mod page;
mod passage;
mod text;

use super::json::{Node, fields};
use super::listing::{Block, window_node};
use super::table::{Columns, Table};
use super::view::{self, Envelope};
use super::{Format, Look};
use crate::analysis::trajectory::Trajectory;
use crate::session::{Item, SessionIndex};

pub fn envelope(format: Format) -> Envelope {
    match format {
        Format::Html => Envelope::page("Trajectories", None),
        _ => {
            Envelope::new(format, &table(Columns::of_session(&[], &SessionIndex::default()), &SessionIndex::default()))
        }
    }
}

/// People get long output in short, unless `is_full`. Programs always get all of it.
pub fn render(trajectory: &Trajectory<'_>, is_full: bool, format: Format, look: &Look) -> String {
    let Trajectory { index, items, .. } = trajectory;
    match format {
        Format::Json | Format::Jsonl => {
            let items = Node::Rows(table(Columns::of(items), index));
            let fields = fields!["window" => window_node(trajectory.window), "unavailable" => view::gaps(index), "items" => items];
            view::session_json(index, fields, format)
        }
        Format::Csv => view::session_csv(&table(Columns::of_session(items, index), index)),
        Format::Atif => atif::render(trajectory),
        Format::Html => page::render(trajectory, is_full, look),
        _ => text::render(trajectory, is_full, format, look),
    }
}

/// What people read before the conversation.
fn heading<'a>(trajectory: &Trajectory<'_>, look: &Look) -> Vec<Block<'a>> {
    let Trajectory { index, window, items, is_partial, .. } = trajectory;
    let mut heading = view::heading(index, *window, look);
    heading.extend(view::text_caveats(index).into_iter().map(Block::Note));
    heading.extend(items.is_empty().then(|| Block::Text(view::nothing_here("items", *is_partial))));
    heading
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
        .data("error", |item| item.outcome().is_error())
        .table()
}

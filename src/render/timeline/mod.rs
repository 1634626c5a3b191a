//! A timeline in each format.

mod data;
mod spans;

use super::listing::{Block, for_people};
use super::view::{self, Envelope};
use super::{Format, Look};
use crate::analysis::timeline::Timeline;
use crate::session::SessionIndex;

pub fn envelope(format: Format) -> Envelope {
    Envelope::new(format, &spans::table(&[], &SessionIndex::default()))
}

pub fn render(timeline: &Timeline<'_>, format: Format, look: &Look) -> String {
    let index = timeline.index;
    match format {
        Format::Json | Format::Jsonl => view::session_json(index, data::fields(timeline), format),
        Format::Csv => view::session_csv(&spans::table(&spans::rows(timeline), index)),
        _ => {
            let rows = spans::rows(timeline);
            let mut blocks = view::heading(index, timeline.window, look);
            blocks.push(if rows.is_empty() {
                Block::Text("No spans.".to_owned())
            } else {
                Block::Table(spans::table(&rows, index))
            });
            for_people(blocks.into_iter().chain(view::caveats(index).into_iter().map(Block::Note)), format, look)
        }
    }
}

//! A session's events without their bodies.

use super::cell::Cell;
use super::json::{Node, fields};
use super::listing::{Block, for_people};
use super::table::{Columns, Need, Table};
use super::view::{self, Envelope};
use super::{Format, Look};
use crate::session::text::headline;
use crate::session::{Counters, Outlined, Session, SessionIndex, Window};

pub fn envelope(format: Format) -> Envelope {
    let index = SessionIndex::default();
    Envelope::new(format, &table(Columns::of_session(&[], &index), &index))
}

pub fn render(Session { index, mut outline, .. }: Session<'_>, window: Window, format: Format, look: &Look) -> String {
    outline.retain(|event| window.contains(event.glance.at));
    match format {
        Format::Json | Format::Jsonl => {
            view::session_json(index, fields!["events" => Node::Rows(table(Columns::of(&outline), index))], format)
        }
        Format::Csv => view::session_csv(&table(Columns::of_session(&outline, index), index)),
        _ => {
            let mut blocks = view::heading(index, window, look);
            blocks.push(match outline.is_empty() {
                true => Block::Text(view::nothing_here("events", !window.is_unbounded())),
                false => Block::Table(table(Columns::of(&outline), index)),
            });
            for_people(blocks, format, look)
        }
    }
}

fn table<'a>(columns: Columns<'a, Outlined>, index: &'a SessionIndex) -> Table<'a> {
    let counter = |pick: fn(&Counters) -> Option<i64>| {
        move |event: &Outlined| Cell::maybe(pick(&event.glance.counters), Cell::Number)
    };
    let offset = |event: &Outlined| event.glance.at.zip(index.span.start).map(|(at, start)| Cell::Offset(at, start));
    columns
        .both("event", "Event", Need::Always, |event| event.event)
        .both("turn", "Turn", Need::High, |event| index.standings.of(event.event).turn)
        .data("at", |event| event.glance.at)
        .shown("At", Need::High, offset)
        .both("kind", "Kind", Need::Always, |event| &*event.glance.kind)
        .both("model", "Model", Need::Low, |event| event.glance.model.as_deref())
        .both("text_chars", "Chars", Need::High, |event| event.glance.text_chars)
        .data("preview", |event| event.glance.preview.as_deref())
        .both("attachments", "Files", Need::Medium, |event| Cell::Exception(event.glance.attachments))
        .both("input_tokens", "Input", Need::Medium, counter(|counters| counters.input))
        .both("cache_read_tokens", "Cache rd", Need::Medium, counter(|counters| counters.cache_read))
        .both("cache_write_tokens", "Cache wr", Need::Medium, counter(|counters| counters.cache_write))
        .both("output_tokens", "Output", Need::Medium, counter(|counters| counters.output))
        .data("reasoning_tokens", counter(|counters| counters.reasoning))
        .both("total_tokens", "Total", Need::Low, counter(|counters| counters.total))
        .shown("Preview", Need::Always, |event| event.glance.preview.as_deref().and_then(headline).unwrap_or_default())
        .data("path", |event| &event.path)
        .data("line", |event| event.line)
        .data("agent_id", |event| index.agent_id(index.standings.of(event.event).agent))
        .table()
}

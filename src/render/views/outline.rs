//! A session's events without their bodies.

use std::sync::LazyLock;

use regex::Regex;

use super::envelope::Envelope;
use super::session;
use crate::render::write::block::Block;
use crate::render::write::cell::Cell;
use crate::render::write::format::Format;
use crate::render::write::json::{Node, fields};
use crate::render::write::look::Look;
use crate::render::write::table::{Columns, Need, Table};
use crate::render::write::{markdown, terminal};
use crate::session::text::{headline, without_cd};
use crate::session::{Counters, Outlined, Session, SessionIndex, Window};

pub fn envelope(format: Format) -> Envelope {
    let index = SessionIndex::default();
    Envelope::new(format, &table(Columns::of_session(&[], &index), &index))
}

pub fn render(Session { index, mut outline, .. }: Session<'_>, window: Window, format: Format, look: &Look) -> String {
    outline.retain(|event| window.contains(event.summary.at));
    match format {
        Format::Json | Format::Jsonl => {
            session::session_json(index, fields!["events" => Node::Rows(table(Columns::of(&outline), index))], format)
        }
        Format::Csv => session::session_csv(&table(Columns::of_session(&outline, index), index)),
        Format::Table => terminal::blocks(blocks(&outline, index, window, look), look),
        Format::Markdown => markdown::blocks(blocks(&outline, index, window, look), look),
        Format::Html | Format::Perfetto | Format::Atif | Format::Folded => format.not_offered(),
    }
}

fn blocks<'a>(outline: &'a [Outlined], index: &'a SessionIndex, window: Window, look: &Look) -> Vec<Block<'a>> {
    let mut blocks = session::heading(index, window, look);
    if outline.is_empty() {
        blocks.push(Block::Text(session::nothing_here("events", !window.is_unbounded())));
    } else {
        blocks.push(Block::Table(table(Columns::of(outline), index)));
    }
    blocks
}

/// A preview on one line. Of a tool's arguments in JSON, which may be cut short, it keeps the command or the path.
fn readable(preview: &str) -> Option<String> {
    // Without a tool's name before it, JSON can also be a result, so only its first key is trusted.
    static CALL: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"^(?:([A-Za-z0-9_-]+ )\{.*?|\{)"(?:command|cmd|file_path|filePath|pattern|url|query|description)": ?"((?:[^"\\]|\\.)+)"#;
        Regex::new(pattern).expect("a valid pattern")
    });
    let call = CALL.captures(preview).and_then(|found| {
        let argument: String = serde_json::from_str(&format!("\"{}\"", &found[2])).ok()?;
        Some(format!("{}{}", found.get(1).map_or("", |name| name.as_str()), without_cd(&argument)))
    });
    headline(call.as_deref().unwrap_or(preview))
}

fn table<'a>(columns: Columns<'a, Outlined>, index: &'a SessionIndex) -> Table<'a> {
    let counter = |pick: fn(&Counters) -> Option<i64>| {
        move |event: &Outlined| Cell::maybe(pick(&event.summary.counters), Cell::Number)
    };
    let offset = |event: &Outlined| event.summary.at.zip(index.span.start).map(|(at, start)| Cell::Offset(at, start));
    columns
        .both("event", "Event", Need::Always, |event| event.event)
        .both("turn", "Turn", Need::High, |event| index.placements.of(event.event).turn)
        .data("at", |event| event.summary.at)
        .shown("At", Need::High, offset)
        .both("kind", "Kind", Need::Always, |event| &*event.summary.kind)
        .both("model", "Model", Need::Low, |event| event.summary.model.as_deref())
        .both("text_chars", "Chars", Need::High, |event| event.summary.text_chars)
        .data("preview", |event| event.summary.preview.as_deref())
        .both("attachments", "Files", Need::Medium, |event| Cell::Exception(event.summary.attachments))
        .both("input_tokens", "Input", Need::Medium, counter(|counters| counters.input))
        .both("cache_read_tokens", "Cache read", Need::Medium, counter(|counters| counters.cache_read))
        .both("cache_write_tokens", "Cache write", Need::Medium, counter(|counters| counters.cache_write))
        .both("output_tokens", "Output", Need::Medium, counter(|counters| counters.output))
        .data("reasoning_tokens", counter(|counters| counters.reasoning))
        .both("total_tokens", "Total", Need::Low, counter(|counters| counters.total))
        .shown("Preview", Need::Always, |event| event.summary.preview.as_deref().and_then(readable).unwrap_or_default())
        .data("path", |event| &event.path)
        .data("line", |event| event.line)
        .data("agent_id", |event| index.agent_id(index.placements.of(event.event).agent))
        .table()
}

//! Which tools are slow or failing: `tools`.

use super::listing::Listing;
use super::usage::grouped_listing;
use crate::analysis::dimension::Grouping;
use crate::analysis::summary::Row;
use crate::analysis::tools::ToolStats;
use crate::render::write::cell::Cell;
use crate::render::write::table::{Columns, Need, Table};
use crate::session::text::counted;
use crate::session::{SessionIndex, Tool};

pub(super) fn tools_table<'a>(rows: &'a [Row<'a, ToolStats>], grouping: &'a Grouping<'a>) -> Table<'a> {
    let percentile =
        |percent| move |row: &Row<'_, ToolStats>| Cell::maybe(row.value.percentile_ms(percent), Cell::Duration);
    Columns::grouped(rows, grouping)
        .both("tool", "Tool", Need::Always, |row| &row.value.tool)
        .both("count", "Count", Need::Always, |row| row.value.count)
        .data("errors", |row| row.value.errors)
        .shown("Errors", Need::Always, |row| row.value.known_errors())
        .shown("Denied", Need::High, |row| Cell::Exception(row.value.denied))
        .both("lost", "Lost", Need::Medium, |row| Cell::Exception(row.value.lost))
        .both("total_ms", "Total", Need::Always, |row| Cell::maybe(row.value.total_ms(), Cell::Duration))
        .both("p50_ms", "p50", Need::High, percentile(50))
        .both("p95_ms", "p95", Need::High, percentile(95))
        .both("max_ms", "Max", Need::High, percentile(100))
        .both("result_bytes", "Results", Need::Low, |row| Cell::maybe(row.value.result_bytes, Cell::Bytes))
        .data("unknown_outcomes", |row| row.value.unknown_outcomes)
        .data("denied", |row| row.value.denied)
        .data("waited_for_person", |row| row.value.waited_for_person)
        .table()
}

pub fn tools<'a>(rows: &'a [Row<'a, ToolStats>], grouping: &'a Grouping<'a>) -> Listing<'a> {
    let mut notes = Vec::new();
    let waited: u64 = rows.iter().map(|row| row.value.waited_for_person).sum();
    if waited > 0 {
        let calls = counted(waited, "call");
        notes.push(format!("{calls} waited for a person. The times leave those waits out."));
    }
    grouped_listing(tools_table(rows, grouping), grouping).with_note(notes)
}

pub(super) fn slowest_table<'a>(calls: &'a [(&'a SessionIndex, Tool)], has_text: bool) -> Table<'a> {
    Columns::of(calls)
        .both("duration_ms", "Length", Need::Always, |(_, tool)| Cell::maybe(tool.duration_ms(), Cell::Duration))
        .both("tool", "Tool", Need::Always, |(_, tool)| &tool.name)
        .both("preview", "What", Need::High, move |(_, tool)| if has_text { tool.preview() } else { None })
        .both("error", "Failed", Need::Medium, |(_, tool)| tool.outcome.known_error())
        .data("agent", |(session, _)| &session.agent)
        .both("session_id", "Session", Need::Always, |(session, _)| Cell::SessionId(&session.id))
        .data("agent_id", |(session, tool)| session.agent_id(tool.agent))
        .both("event", "Event", Need::Medium, |(_, tool)| tool.event)
        .data("tool_id", |(_, tool)| &tool.id)
        .both("start", "Start", Need::Low, |(_, tool)| tool.span.start)
        .data("end", |(_, tool)| tool.span.end)
        .table()
}

pub fn slowest<'a>(calls: &'a [(&'a SessionIndex, Tool)]) -> Listing<'a> {
    Listing::new(slowest_table(calls, true))
}

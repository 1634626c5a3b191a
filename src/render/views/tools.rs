//! Which tools are slow or failing: `tools`.

use super::hidden_waits;
use super::listing::Listing;
use super::usage::grouped_listing;
use crate::analysis::dimension::{Dimension, Grouping};
use crate::analysis::summary::Row;
use crate::analysis::tools::ToolStats;
use crate::render::write::cell::Cell;
use crate::render::write::table::{Columns, Need, Table};
use crate::session::text::counted;
use crate::session::{SessionIndex, Tool};

/// A row of one error has only failures, so people are spared what concerns other outcomes and time.
fn is_timed(grouping: &Grouping<'_>) -> bool {
    !grouping.dimensions.contains(&Dimension::Error)
}

pub(super) fn tools_table<'a>(rows: &'a [Row<'a, ToolStats>], grouping: &'a Grouping<'a>, has_text: bool) -> Table<'a> {
    let percentile =
        |percent| move |row: &Row<'_, ToolStats>| Cell::maybe(row.value.percentile_ms(percent), Cell::Duration);
    let has = |dimension| grouping.dimensions.contains(&dimension);
    let is_detailed = has(Dimension::Target) || has(Dimension::Error);
    let is_timed = is_timed(grouping);
    let unless_by_error = |heading, need| is_timed.then_some((heading, need));
    let if_detailed = |heading, need| is_detailed.then_some((heading, need));
    let spread = if is_detailed { Need::Medium } else { Need::High };
    let rare = |usual| if is_detailed { Need::Low } else { usual };
    let example = |row: &'a Row<'a, ToolStats>| row.value.example.as_ref();
    let rate = |row: &Row<'_, ToolStats>| Cell::maybe(row.value.error_rate(), Cell::Ratio);
    // Only a report can be without text, and it groups by target alone.
    let keys =
        if has_text { Columns::grouped(rows, grouping) } else { Columns::of(rows).data("target", |_| Cell::Unknown) };
    keys.both("tool", "Tool", Need::Always, |row| &row.value.tool)
        .both("count", "Count", Need::Always, |row| row.value.count)
        .add(None, if_detailed("Sessions", if is_timed { Need::High } else { Need::Always }), |row| row.value.sessions)
        .data("errors", |row| row.value.errors)
        .add(None, unless_by_error("Errors", Need::Always), |row| row.value.known_errors())
        .add(None, if_detailed("Error rate", Need::Medium), rate)
        .add(None, unless_by_error("Denied", rare(Need::High)), |row| Cell::Exception(row.value.denied))
        .both("lost", "No result", rare(Need::Medium), |row| Cell::Exception(row.value.lost))
        .add(Some("total_ms"), unless_by_error("Total", Need::Always), |row| {
            Cell::maybe(row.value.total_ms(), Cell::Duration)
        })
        .marking_waits(move |row| is_timed && row.value.may_hide_wait())
        .add(
            Some("p50_ms"),
            unless_by_error("Median", if is_detailed { Need::Always } else { Need::High }),
            percentile(50),
        )
        .add(Some("p95_ms"), unless_by_error("p95", spread), percentile(95))
        .add(Some("max_ms"), unless_by_error("Max", spread), percentile(100))
        .add(Some("result_bytes"), unless_by_error("Result size", Need::Low), |row| {
            Cell::maybe(row.value.result_bytes, Cell::Bytes)
        })
        .data("unknown_outcomes", |row| row.value.unknown_outcomes)
        .data("denied", |row| row.value.denied)
        .data("waited_for_person", |row| row.value.waited_for_person)
        .data("sessions", |row| row.value.sessions)
        .data("error_rate", rate)
        .add(Some("session_id"), if_detailed("Example", Need::High), move |row| {
            Cell::maybe(example(row), |it| Cell::SessionId(&it.session_id))
        })
        .add(Some("event"), if_detailed("Event", Need::High), move |row| example(row).map(|it| it.event))
        .set_of(2)
        .table()
}

pub fn tools<'a>(rows: &'a [Row<'a, ToolStats>], grouping: &'a Grouping<'a>) -> Listing<'a> {
    let mut notes = Vec::new();
    let waited: u64 = rows.iter().map(|row| row.value.waited_for_person).sum();
    if waited > 0 && is_timed(grouping) {
        let calls = counted(waited, "call");
        notes.push(format!("The times leave out the recorded waits for a person, in {calls}. Other waits for permission count as tool time."));
    }
    let listing = grouped_listing(tools_table(rows, grouping, true), grouping);
    Listing { glossary: hidden_waits::glossary(), ..listing }.with_note(notes)
}

pub(super) fn slowest_table<'a>(calls: &'a [(&'a SessionIndex, Tool)], has_text: bool) -> Table<'a> {
    let excerpt = move |tool: &'a Tool, part: Option<String>| {
        Cell::maybe(tool.argument.as_ref().zip(part).filter(|_| has_text), |(whole, part)| Cell::Excerpt(part, whole))
    };
    Columns::of(calls)
        .both("duration_ms", "Length", Need::Always, |(_, tool)| Cell::maybe(tool.duration_ms(), Cell::Duration))
        .marking_waits(|(_, tool)| tool.may_hide_wait)
        .both("tool", "Tool", Need::Always, |(_, tool)| &tool.name)
        .data("preview", move |(_, tool)| excerpt(tool, tool.preview()))
        .shown("What", Need::High, move |(_, tool)| excerpt(tool, tool.brief()))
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
    Listing { glossary: hidden_waits::glossary(), ..Listing::new(slowest_table(calls, true)) }
}

//! The tables that explain time and waste: `time`, `tools` and `cache`.

use super::Listing;
use super::cell::Cell;
use super::table::{Columns, Need, Table};
use super::timeline::STATE_KEYS;
use super::usage::grouped_listing;
use crate::analysis::cache::CacheUse;
use crate::analysis::dimension::Grouping;
use crate::analysis::states::{State, StateTimes};
use crate::analysis::summary::Row;
use crate::analysis::time::Wait;
use crate::analysis::tools::ToolStats;
use crate::session::text::counted;
use crate::session::{Gap, SessionIndex, Tool};

/// In the order of [`State::ALL`].
const STATE_HEADINGS: [&str; 6] = ["Model", "Tools", "Retrying", "Subagents", "On you", "Unknown"];

pub(super) fn time_table<'a>(
    rows: &'a [Row<'a, StateTimes>],
    total: &'a Row<'a, StateTimes>,
    grouping: &'a Grouping<'a>,
) -> Table<'a> {
    let columns = Columns::grouped(rows, grouping).totalled(total);
    let columns = columns.both("wall_ms", "Wall time", Need::Always, |row| Cell::Duration(row.value.total()));
    let add = |columns: Columns<'a, Row<'a, StateTimes>>, state: State| {
        let key = STATE_KEYS[state as usize];
        let heading = STATE_HEADINGS[state as usize];
        let is_rare = matches!(state, State::Retrying | State::Unknown) && total.value[state] == 0;
        columns
            .add(Some(key), (!is_rare).then_some((heading, Need::Always)), move |row| Cell::Duration(row.value[state]))
    };
    State::ALL.into_iter().fold(columns, add).table()
}

/// `waits` are given for a single session.
pub fn time<'a>(
    rows: &'a [Row<'a, StateTimes>],
    total: &'a Row<'a, StateTimes>,
    grouping: &'a Grouping<'a>,
    waits: &'a [Wait],
) -> Listing<'a> {
    let waits = Columns::of(waits)
        .both("kind", "Kind", Need::Always, |wait| wait.kind)
        .both("name", "Name", Need::Always, |wait| &wait.name)
        .both("preview", "What", Need::High, |wait| wait.preview.as_deref())
        .data("start", |wait| wait.start)
        .both("waited_ms", "Waited", Need::Always, |wait| Cell::Duration(wait.ms));
    let appendices = vec![("waits", "Waited longest on", waits.table())];
    Listing { appendices, ..grouped_listing(time_table(rows, total, grouping), grouping) }
}

/// What the sessions' sources cannot tell of time and tools.
pub fn blind_spots<'a>(sessions: impl Iterator<Item = &'a SessionIndex> + Clone) -> Vec<String> {
    let note = |gap: Gap| {
        let count = sessions.clone().filter(|session| session.lacks(gap)).count();
        (count > 0).then(|| format!("Not recorded in {}: {}.", counted(count, "session"), gap.explanation()))
    };
    [Gap::Times, Gap::Latency, Gap::MainAgent].into_iter().filter_map(note).collect()
}

pub(super) fn tools_table<'a>(rows: &'a [Row<'a, ToolStats>], grouping: &'a Grouping<'a>) -> Table<'a> {
    let percentile =
        |percent| move |row: &Row<'_, ToolStats>| Cell::maybe(row.value.percentile_ms(percent), Cell::Duration);
    Columns::grouped(rows, grouping)
        .both("tool", "Tool", Need::Always, |row| &row.value.tool)
        .both("count", "Count", Need::Always, |row| row.value.count)
        .data("errors", |row| row.value.errors)
        .shown("Errors", Need::Always, |Row { value, .. }| {
            Some(value.errors)
                .filter(|_| value.unknown_outcomes == 0 || value.unknown_outcomes < value.count - value.lost)
        })
        .both("lost", "Lost", Need::Medium, |row| Cell::Exception(row.value.lost))
        .both("total_ms", "Total", Need::Always, |row| Cell::maybe(row.value.total_ms(), Cell::Duration))
        .both("p50_ms", "p50", Need::High, percentile(50))
        .both("p95_ms", "p95", Need::High, percentile(95))
        .both("max_ms", "Max", Need::High, percentile(100))
        .both("result_bytes", "Results", Need::Low, |row| Cell::maybe(row.value.result_bytes, Cell::Bytes))
        .data("unknown_outcomes", |row| row.value.unknown_outcomes)
        .table()
}

pub fn tools<'a>(rows: &'a [Row<'a, ToolStats>], grouping: &'a Grouping<'a>) -> Listing<'a> {
    let note = "A tool's time runs from the request for it to its result, so it includes any wait for permission.";
    grouped_listing(tools_table(rows, grouping), grouping).with_note((!rows.is_empty()).then(|| note.to_owned()))
}

pub(super) fn slowest_table<'a>(calls: &'a [(&'a SessionIndex, Tool)], has_text: bool) -> Table<'a> {
    Columns::of(calls)
        .both("duration_ms", "Length", Need::Always, |(_, tool)| Cell::maybe(tool.span.duration_ms(), Cell::Duration))
        .both("tool", "Tool", Need::Always, |(_, tool)| &tool.name)
        .both("preview", "What", Need::High, move |(_, tool)| tool.preview().filter(|_| has_text))
        .both("error", "Failed", Need::Medium, |(_, tool)| tool.outcome.is_error())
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

pub(super) const CACHE_NOTE: &str = "Misses by likely cause: idle past the cache's lifetime, a switch of model, or \
    other, such as changed tools or instructions. Waste is what the rewritten tokens cost above the read rate.";

pub(super) fn cache_table<'a>(
    rows: &'a [Row<'a, CacheUse>],
    total: &'a Row<'a, CacheUse>,
    grouping: &'a Grouping<'a>,
) -> Table<'a> {
    Columns::grouped(rows, grouping)
        .totalled(total)
        .both("calls", "Calls", Need::Low, |row| row.value.calls)
        .both("prompt_tokens", "Prompt", Need::Low, |row| Cell::Tokens(row.value.prompt_tokens))
        .data("cache_read_tokens", |row| row.value.cache_read_tokens)
        .both("hit_ratio", "Hits", Need::Always, |row| Cell::maybe(row.value.hit_ratio(), Cell::Ratio))
        .both("misses", "Misses", Need::Always, |row| row.value.misses())
        .both("idle_misses", "Idle", Need::High, |row| row.value.after_idle)
        .both("model_switch_misses", "Switch", Need::High, |row| row.value.after_model_switch)
        .both("other_misses", "Other", Need::High, |row| row.value.otherwise)
        .both("rewritten_tokens", "Rewritten", Need::Always, |row| Cell::Tokens(row.value.rewritten_tokens))
        .both("wasted_usd", "Waste", Need::Always, |row| {
            Cell::Dollars(row.value.wasted(), row.value.unpriced_misses > 0)
        })
        .data("unpriced_misses", |row| row.value.unpriced_misses)
        .table()
}

pub fn cache<'a>(
    rows: &'a [Row<'a, CacheUse>],
    total: &'a Row<'a, CacheUse>,
    grouping: &'a Grouping<'a>,
) -> Listing<'a> {
    let listing = Listing { shows_cost: true, ..grouped_listing(cache_table(rows, total, grouping), grouping) };
    listing.with_note((total.value.misses() > 0).then(|| CACHE_NOTE.to_owned()))
}

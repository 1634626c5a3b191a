//! Where wall time went: `time`.

use super::hidden_waits;
use super::listing::Listing;
use super::states::{StateLook, look_of};
use super::usage::grouped_listing;
use crate::analysis::dimension::Grouping;
use crate::analysis::states::{State, StateTimes};
use crate::analysis::summary::Row;
use crate::analysis::waits::Wait;
use crate::render::write::cell::Cell;
use crate::render::write::table::{Columns, Need, Table};
use crate::session::text::counted;
use crate::session::{BlindSpot, SessionIndex};

pub(super) fn time_table<'a>(
    rows: &'a [Row<'a, StateTimes>],
    total: &'a Row<'a, StateTimes>,
    grouping: &'a Grouping<'a>,
) -> Table<'a> {
    let columns = Columns::grouped(rows, grouping).totalled(total);
    let mut columns = columns.both("wall_ms", "Wall time", Need::High, |row| Cell::Duration(row.value.total()));
    for state in State::ALL {
        let StateLook { key, heading, .. } = look_of(state);
        let cell = move |row: &Row<'_, StateTimes>| Cell::Duration(row.value[state]);
        let is_rare = matches!(state, State::Retrying | State::Unknown);
        columns = if is_rare && total.value[state] == 0 {
            columns.data(key, cell)
        } else {
            columns.both(key, heading, if is_rare { Need::Medium } else { Need::Always }, cell)
        };
    }
    columns.table()
}

/// `waits` are given for a single session.
pub fn time<'a>(
    rows: &'a [Row<'a, StateTimes>],
    total: &'a Row<'a, StateTimes>,
    grouping: &'a Grouping<'a>,
    waits: &'a [Wait],
) -> Listing<'a> {
    let waits = Columns::of(waits)
        .both("kind", "Kind", Need::Always, |wait| wait.kind.name())
        .both("name", "Name", Need::Always, |wait| &wait.name)
        .data("preview", |wait| wait.preview.as_deref())
        .shown("What", Need::High, Wait::brief)
        .data("start", |wait| wait.span.start)
        .both("waited_ms", "Waited", Need::Always, |wait| Cell::Duration(wait.ms))
        .marking_waits(|wait| wait.may_hide_wait)
        .table();
    let note = hidden_waits::note(&waits);
    let appendices = vec![("waits", "Waited longest on", waits)];
    Listing { appendices, ..grouped_listing(time_table(rows, total, grouping), grouping) }.with_note(note)
}

/// What the sessions' sources cannot tell of time and tools.
pub fn blind_spots<'a>(sessions: impl Iterator<Item = &'a SessionIndex> + Clone) -> Vec<String> {
    let note = |spot: BlindSpot| {
        let count = sessions.clone().filter(|session| session.lacks(spot)).count();
        (count > 0).then(|| format!("Not recorded in {}: {}.", counted(count, "session"), spot.explanation()))
    };
    [BlindSpot::Times, BlindSpot::Latency, BlindSpot::MainAgent].into_iter().filter_map(note).collect()
}

//! The main agent's wall time, split into its states.

use super::dimension::{Grouping, Subject};
use super::filter::Filter;
use super::states::{self, StateTimes, Stretch};
use super::summary::Groups;
use crate::session::{MAIN, Session, SessionIndex, Time, Window};

/// A longer stretch without an event comes of a wrong clock, and a row for each of its hours would fill memory.
const LONGEST_DATED_MS: u64 = 366 * 24 * 3_600_000;

fn is_too_long_to_date((start, end): (Time, Time)) -> bool {
    end.ms_since(start) > LONGEST_DATED_MS
}

/// Whether a session is so long, within the window, that [`split`] may leave some of its time without a period.
pub fn may_have_undated_time(session: &SessionIndex, window: Window) -> bool {
    session.span.bounds().and_then(|(start, end)| window.trim(start, end)).is_some_and(is_too_long_to_date)
}

/// Each instant belongs to its own period, and to the call that the main agent had last started.
pub fn split<'a>(session: &Session<'a>, filter: &Filter, grouping: &Grouping<'_>) -> Groups<'a, StateTimes> {
    let index = session.index;
    let keyer = grouping.keyer();
    let mut groups = Groups::default();
    let calls = index.calls.iter().filter(|call| call.agent == MAIN && call.purpose.is_drawn());
    let mut calls: Vec<_> = calls.filter_map(|call| Some((call.span.start?, call))).collect();
    calls.sort_by_key(|(start, _)| *start);
    for stretch in &states::lives(index, &session.activity)[MAIN].stretches {
        let Some((mut start, last)) = filter.window.trim(stretch.start, stretch.end) else { continue };
        while start < last {
            let started = calls.partition_point(|(at, _)| *at <= start).max(1);
            let call = calls.get(started - 1).map(|(_, call)| *call);
            let next = calls.get(started).map(|(at, _)| *at);
            let mut end = next.map_or(last, |next| next.min(last));
            let at = if is_too_long_to_date((start, end)) { None } else { Some(start) };
            if let Some(boundary) = at.and_then(|at| keyer.next_boundary(at)) {
                end = end.min(boundary);
            }
            if filter.admits_model(call) {
                let keys = keyer.keys(Subject { session: index, agent: MAIN, call, at }).collect();
                groups.add(keys, StateTimes::of([Stretch { start, end, ..*stretch }]));
            }
            start = end;
        }
    }
    groups
}

//! A subscription's windows: `limits`.

use super::listing::Listing;
use crate::analysis::limits::LimitWindow;
use crate::render::write::cell::Cell;
use crate::render::write::table::{Columns, Need};
use crate::session::LimitSign;

const INFERRED: &str = "Windows without a peak are inferred from activity, since Claude Code records only that it was \
    stopped. Use that is not in the input counts towards a limit too.";

pub fn limits<'a>(windows: &'a [LimitWindow<'a>]) -> Listing<'a> {
    let length = |window: &LimitWindow<'_>| match window.minutes {
        LimitSign::WEEK => "week".to_owned(),
        minutes if minutes % 60 == 0 => format!("{}h", minutes / 60),
        minutes => format!("{minutes}m"),
    };
    let table = Columns::of(windows)
        .both("agent", "Agent", Need::Always, |window| window.agent)
        .both("folder", "Folder", Need::High, |window| window.folder)
        .data("window_minutes", |window| window.minutes)
        .shown("Window", Need::Always, length)
        .both("start", "Start", Need::Always, |window| window.start)
        .both("end", "End", Need::Low, |window| window.end)
        .data("recorded", |window| window.peak_percent.is_some())
        .both("peak_percent", "Peak", Need::Always, |window| Cell::maybe(window.peak_percent, Cell::Percent))
        .both("hits", "Hits", Need::Always, |window| window.hits.len())
        .both("first_hit", "First hit", Need::Medium, |window| window.hits.first().copied())
        .both("calls", "Calls", Need::Medium, |window| window.spend.calls)
        .spend(None, |window| &window.spend)
        .table();
    let is_any_inferred = windows.iter().any(|window| window.peak_percent.is_none());
    Listing { shows_cost: true, ..Listing::new(table) }.with_note(is_any_inferred.then(|| INFERRED.to_owned()))
}

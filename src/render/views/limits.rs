//! A subscription's windows: `limits`.

use super::listing::{CostRole, Listing};
use crate::analysis::limits::LimitWindow;
use crate::render::write::cell::Cell;
use crate::render::write::table::{Columns, Need};
use crate::session::LimitSign;

const INFERRED: &str = "Claude Code records no peak, and a window's end only when it was stopped. Windows without a \
    recorded end are inferred from activity. Use that is not in the input counts towards a limit too.";

const ORDER: &str = "By default, windows with a hit come first, then the fullest, then the costliest. --sort start lists \
    them all by time.";

pub fn limits<'a>(windows: &'a [LimitWindow<'a>]) -> Listing<'a> {
    let length = |window: &LimitWindow<'_>| match window.minutes {
        LimitSign::WEEK => "week".to_owned(),
        minutes if minutes % 60 == 0 => format!("{}h", minutes / 60),
        minutes => format!("{minutes}m"),
    };
    // Without its name, a further limit's row would pass for the main limit's.
    let limit_need = if windows.iter().any(|window| window.limit.is_some()) { Need::Always } else { Need::Low };
    let table = Columns::of(windows)
        .both("agent", "Agent", Need::Always, |window| window.agent)
        .both("folder", "Person", Need::High, |window| window.folder)
        .shown("Limit", limit_need, |window| window.model.or(window.limit).unwrap_or_default())
        .data("window_minutes", |window| window.minutes)
        .shown("Window", Need::Always, length)
        .both("start", "Start", Need::Always, |window| window.start)
        .both("end", "End", Need::Low, |window| window.end)
        .data("recorded", |window| window.is_recorded)
        .both("peak_percent", "Peak use", Need::Always, |window| Cell::maybe(window.peak_percent, Cell::Percent))
        .both("hits", "Limit hits", Need::Always, |window| window.hits.len())
        .both("first_hit", "First hit", Need::Medium, |window| window.hits.first().copied())
        .both("calls", "Calls", Need::Medium, |window| Cell::maybe(window.calls(), Cell::Count))
        .spend(None, |window| &window.spend)
        .data("limit", |window| window.limit)
        .table();
    let is_any_inferred = windows.iter().any(|window| !window.is_recorded);
    let order = (windows.len() > 1).then(|| ORDER.to_owned());
    Listing { cost: CostRole::Detail, ..Listing::new(table) }
        .with_note(order)
        .with_note(is_any_inferred.then(|| INFERRED.to_owned()))
}

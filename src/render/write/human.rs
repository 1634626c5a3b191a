//! Numbers and times as people read them.

use std::borrow::Borrow;

use jiff::tz::TimeZone;

pub use crate::session::text::count;
use crate::session::{Money, Time, Window};

pub const UNKNOWN: &str = "–";

/// `1.2M`
pub fn tokens(number: u64) -> String {
    let units = [(1e12, 'T'), (1e9, 'B'), (1e6, 'M'), (1e3, 'k')];
    let unit = units.into_iter().find(|(size, _)| number as f64 >= size * 0.99995);
    unit.map_or_else(|| number.to_string(), |(size, unit)| format!("{:.1}{unit}", number as f64 / size))
}

/// `$1,204.33`, or `≥$1,204.33`. An amount below a cent shows more digits, so that it never looks free.
pub fn dollars(amount: Money, is_lower_bound: bool) -> String {
    let usd = amount.units();
    let bound = if is_lower_bound { "≥" } else { "" };
    let cents = (usd * 100.0).round() as u64;
    if usd > 0.0 && usd < 0.00005 && !is_lower_bound {
        "<$0.0001".to_owned()
    } else if usd > 0.0 && usd < 0.00995 {
        format!("{bound}${usd:.4}")
    } else {
        format!("{bound}${}.{:02}", count(cents / 100), cents % 100)
    }
}

/// `340ms`, `4.2s`, `9m 12s`, `2h 05m`, `3d 04h`: the two largest units.
pub fn duration(ms: u64) -> String {
    let seconds = ms / 1000;
    match seconds {
        0 if ms == 0 => "0s".to_owned(),
        0 => format!("{ms}ms"),
        1..60 => format!("{seconds}.{}s", ms % 1000 / 100),
        60..3600 => format!("{}m {:02}s", seconds / 60, seconds % 60),
        3600..86_400 => format!("{}h {:02}m", seconds / 3600, seconds % 3600 / 60),
        _ => format!("{}d {:02}h", seconds / 86_400, seconds % 86_400 / 3600),
    }
}

/// `4.2 kB`
pub fn bytes(count: u64) -> String {
    let unit = [(1e9, "GB"), (1e6, "MB"), (1e3, "kB")].into_iter().find(|(size, _)| count as f64 >= size * 0.99995);
    unit.map_or_else(|| format!("{count} B"), |(size, unit)| format!("{:.1} {unit}", count as f64 / size))
}

/// Joins the facts that are known into one line.
pub fn facts<S: Borrow<str>>(facts: impl IntoIterator<Item = Option<S>>) -> String {
    facts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

pub fn percent(ratio: f64) -> String {
    format!("{:.1}%", ratio * 100.0)
}

pub fn time(at: Time, zone: &TimeZone, format: &str) -> String {
    at.timestamp().to_zoned_datetime(zone.clone()).strftime(format).to_string()
}

/// `2026-10-08 09:00 CEST`, with seconds if there are any.
pub fn zoned_time(at: Time, zone: &TimeZone) -> String {
    time(at, zone, if at.millis() / 1000 % 60 == 0 { "%Y-%m-%d %H:%M %Z" } else { "%Y-%m-%d %H:%M:%S %Z" })
}

/// Whole days read as days, so that the last one is not the midnight after it.
pub fn window(window: Window, zone: &TimeZone) -> Option<String> {
    let is_midnight = |at: &Time| zone.to_datetime(at.timestamp()).time() == jiff::civil::Time::midnight();
    let first_day = window.from.filter(is_midnight).map(|from| time(from, zone, "%Y-%m-%d"));
    let last_day = window.to.filter(is_midnight).map(|to| time(to.plus_ms(-1), zone, "%Y-%m-%d %Z"));
    let from = window.from.map(|from| zoned_time(from, zone));
    let to = window.to.map(|to| {
        last_day.as_ref().map_or_else(|| format!("until {}", zoned_time(to, zone)), |day| format!("through {day}"))
    });
    Some(match (first_day, last_day) {
        (Some(first), Some(last)) if last.starts_with(&first) => format!("On {last}"),
        (Some(first), Some(last)) => format!("From {first} through {last}"),
        _ => match (from, to) {
            (Some(from), Some(to)) => format!("From {from} {to}"),
            (Some(from), None) => format!("From {from}"),
            (None, to) => format!("All {}", to?),
        },
    })
}

/// `+$12.40` or `-$0.30`
pub fn difference(now: Money, before: Money) -> String {
    let sign = if now >= before { '+' } else { '-' };
    format!("{sign}{}", dollars(now.max(before).saturating_sub(now.min(before)), false))
}

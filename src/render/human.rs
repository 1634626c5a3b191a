//! Numbers, times and text as people read them.

use std::borrow::{Borrow, Cow};

use anstyle::Style;
use jiff::tz::TimeZone;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::session::{Money, Time, Window};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const UNKNOWN: &str = "–";

/// `1,204,331`
pub fn count(number: u64) -> String {
    let digits = number.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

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

/// `340ms`, `4.2s`, `9m 12s`, `2h 05m`, `3d 04h`
pub fn duration(ms: u64) -> String {
    let seconds = ms / 1000;
    match seconds {
        0 if ms == 0 => "0s".to_owned(),
        0 => format!("{ms}ms"),
        1..60 => format!("{seconds}.{}s", ms % 1000 / 100),
        60..3600 => format!("{}m {:02}s", seconds / 60, seconds % 60),
        3600..172_800 => format!("{}h {:02}m", seconds / 3600, seconds % 3600 / 60),
        _ => format!("{}d {:02}h", seconds / 86_400, seconds % 86_400 / 3600),
    }
}

/// `4.2 kB`
pub fn bytes(count: u64) -> String {
    let unit = [(1e9, "GB"), (1e6, "MB"), (1e3, "kB")].into_iter().find(|(size, _)| count as f64 >= size * 0.99995);
    unit.map_or_else(|| format!("{count} B"), |(size, unit)| format!("{:.1} {unit}", count as f64 / size))
}

/// Those of some facts that are known, in a row.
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

pub fn window(window: Window, zone: &TimeZone) -> Option<String> {
    match (window.from.map(|at| zoned_time(at, zone)), window.to.map(|at| zoned_time(at, zone))) {
        (Some(from), Some(to)) => Some(format!("From {from} until {to}")),
        (Some(from), None) => Some(format!("From {from}")),
        (None, Some(to)) => Some(format!("Until {to}")),
        (None, None) => None,
    }
}

/// Whether a terminal would act on the character, or reorder the text around it.
fn is_active(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{2028}' | '\u{2029}')
}

/// Text that a terminal only prints. Line breaks and tabs stay; other controls become visible.
pub fn inert(text: &str) -> Cow<'_, str> {
    let is_replaced = |c: char| is_active(c) && c != '\n' && c != '\t';
    if !text.contains(is_replaced) {
        return Cow::Borrowed(text);
    }
    let picture = |c: char| char::from_u32(0x2400 + c as u32).filter(|_| c < ' ').unwrap_or('\u{fffd}');
    text.replace("\r\n", "\n").chars().map(|c| if is_replaced(c) { picture(c) } else { c }).collect()
}

/// [`inert`] text on one line.
pub fn line(text: &str) -> Cow<'_, str> {
    if text.contains(is_active) { Cow::Owned(inert(text).replace(['\n', '\t'], " ")) } else { Cow::Borrowed(text) }
}

/// The longest start of `text` that is at most `width` columns wide.
fn head(text: &str, width: usize) -> &str {
    let mut used = 0;
    let mut end = text
        .char_indices()
        .find(|(_, c)| {
            used += c.width().unwrap_or(0);
            used > width
        })
        .map_or(text.len(), |(end, _)| end);
    // A sequence, such as a sign with an emoji selector, can be wider than its characters.
    while text[..end].width() > width {
        end = text[..end].char_indices().next_back().map_or(0, |(start, _)| start);
    }
    &text[..end]
}

/// Cuts a line to `width` columns, with an ellipsis if anything is lost.
pub fn fit(text: &str, width: usize) -> Cow<'_, str> {
    if head(text, width).len() == text.len() {
        Cow::Borrowed(text)
    } else {
        Cow::Owned(format!("{}…", head(text, width.saturating_sub(1))))
    }
}

/// Cuts a short line to `width` columns by losing its start.
pub fn fit_end(text: &str, width: usize) -> String {
    match text.char_indices().find(|(start, _)| text[*start..].width() + usize::from(*start > 0) <= width) {
        Some((0, _)) => text.to_owned(),
        found => format!("…{}", found.map_or("", |(start, _)| &text[start..])),
    }
}

/// Fits a line to exactly `width` columns.
pub fn pad(text: &str, width: usize) -> String {
    let text = fit(text, width);
    format!("{text}{}", " ".repeat(width.saturating_sub(text.width())))
}

/// Breaks a line at spaces into lines of at most `width` columns. A longer word is broken anywhere.
pub fn wrap(mut text: &str, width: usize) -> impl Iterator<Item = &str> {
    let mut is_done = false;
    std::iter::from_fn(move || {
        let fits = head(text, width.max(2));
        if fits.len() == text.len() {
            return (!std::mem::replace(&mut is_done, true)).then_some(text);
        }
        let at_space = if text[fits.len()..].starts_with(' ') { Some(fits.len()) } else { fits.rfind(' ') };
        let end = at_space.filter(|end| !fits[..*end].trim().is_empty()).unwrap_or(fits.len());
        let (line, rest) = text.split_at(end.max(text.chars().next()?.len_utf8()));
        text = rest.trim_start_matches(' ');
        is_done = text.is_empty();
        Some(line)
    })
}

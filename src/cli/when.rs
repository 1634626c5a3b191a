//! Times as people type them.

use anyhow::{Context, Result, anyhow, bail, ensure};
use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use jiff::{Span, SpanRelativeTo, Timestamp, ToSpan, ZonedDateTime};

use super::flags::{Global, Selection};
use crate::analysis::timeline::{Bound, Clip};
use crate::session::{Time, Window};

/// Which end of a window a time is. A day, week or month stands for its first instant at the start, and is included
/// whole at the finish.
#[derive(Clone, Copy, PartialEq, Eq)]
enum End {
    Start,
    Finish,
}

pub struct Clock {
    pub now: ZonedDateTime,
    /// `now` comes from `--now`, and not from the real clock.
    is_fixed: bool,
}

/// A flag's name and its value, if it was given.
type Flag<'a> = (&'static str, Option<&'a str>);

impl Clock {
    pub fn new(global: &Global) -> Result<Clock> {
        let zone = match &global.timezone {
            Some(name) => TimeZone::get(name)
                .map_err(|_| anyhow!("--timezone {name} is unknown; use an IANA name such as Europe/Berlin, or UTC"))?,
            None => TimeZone::system(),
        };
        let mut clock = Clock { now: Timestamp::now().to_zoned_datetime(zone.clone()), is_fixed: global.now.is_some() };
        if let Some(text) = &global.now {
            let now = clock
                .absolute(text, End::Start)
                .with_context(|| format!("--now {text} is not a time such as 2026-10-08T14:30:00Z"))?;
            clock.now = now.timestamp().to_zoned_datetime(zone);
        }
        Ok(clock)
    }

    pub fn zone(&self) -> &TimeZone {
        self.now.time_zone()
    }

    /// Whether a time that was accepted counts from the clock.
    pub fn is_relative(&self, text: &str) -> bool {
        text.trim().starts_with(char::is_alphabetic) || self.absolute(text, End::Start).is_none()
    }

    /// The first day and the length of a day, a week or a month.
    fn period(&self, text: &str) -> Option<(Date, Span)> {
        let today = self.now.date();
        let monday = today.checked_sub(i64::from(today.weekday().to_monday_zero_offset()).days()).ok()?;
        let week = || Date::strptime("%G-W%V-%u", format!("{}-1", text.to_uppercase())).ok();
        let month = || format!("{text}-01").parse::<Date>().ok();
        Some(match text {
            "today" => (today, 1.day()),
            "yesterday" => (today.yesterday().ok()?, 1.day()),
            "this-week" => (monday, 1.week()),
            "last-week" => (monday.checked_sub(1.week()).ok()?, 1.week()),
            "this-month" => (today.first_of_month(), 1.month()),
            "last-month" => (today.first_of_month().checked_sub(1.month()).ok()?, 1.month()),
            _ if text.contains(['W', 'w']) => (week()?, 1.week()),
            _ if text.len() == "2026-10".len() => (month()?, 1.month()),
            // A longer text that parses as a date has a time as well.
            _ if text.len() > "2026-10-08".len() => return None,
            _ => (text.parse().ok()?, 1.day()),
        })
    }

    fn absolute(&self, text: &str, end: End) -> Option<Time> {
        let text = text.trim();
        let local = match self.period(text) {
            Some((first_day, length)) if end == End::Finish => first_day.checked_add(length).ok()?.into(),
            Some((first_day, _)) => first_day.into(),
            None => match text.parse::<Timestamp>() {
                Ok(instant) => return Some(instant.into()),
                Err(_) => text.parse::<DateTime>().ok()?,
            },
        };
        Some(self.zone().to_timestamp(local).ok()?.into())
    }

    /// The window of a command that is no view of single sessions.
    pub fn selected_window(&self, selection: &Selection) -> Result<Window> {
        let Selection { input, from, to } = selection;
        let since = if from.is_some() { ("from", from.as_deref()) } else { ("since", input.since.as_deref()) };
        let until = if to.is_some() { ("to", to.as_deref()) } else { ("until", input.until.as_deref()) };
        self.window(since, until)
    }

    /// The window of `--since` and `--until`, or of their other names, which take no durations.
    pub fn window(&self, since: Flag<'_>, until: Flag<'_>) -> Result<Window> {
        let resolve = |(flag, text): Flag<'_>, end| -> Result<Option<Time>> {
            let Some(text) = text else { return Ok(None) };
            let ago =
                || self.now.checked_sub(text.parse::<Span>().ok()?.abs()).ok().map(|then| then.timestamp().into());
            match (self.absolute(text, end), ago()) {
                (Some(at), _) => Ok(Some(at)),
                (None, Some(then)) if matches!(flag, "since" | "until") => Ok(Some(then)),
                (None, Some(_)) => bail!(
                    "--{flag} {text}: an offset needs a view of single sessions; for a time ago use --since or --until"
                ),
                (None, None) => {
                    bail!("--{flag} {text} is not a time; use {FORMS}, or a duration ago such as 90m or 7d")
                }
            }
        };
        let mut window = Window { from: resolve(since, End::Start)?, to: resolve(until, End::Finish)? };
        ensure!(
            window.from.zip(window.to).is_none_or(|(from, to)| from < to),
            "--{} must be before --{}",
            since.0,
            until.0
        );
        // The real clock ends no window: whatever is dated after it has happened, on a machine whose clock is ahead.
        if window.to.is_none() && self.is_fixed && since.1.is_some_and(|since| self.is_relative(since)) {
            window.to = Some(self.now.timestamp().into());
        }
        Ok(window)
    }

    /// The part of each session that `--from` and `--to` ask for.
    pub fn clip(&self, from: Option<&str>, to: Option<&str>) -> Result<Clip> {
        let resolve = |(flag, text): Flag<'_>, end| {
            let bound = |text: &str| {
                let offset = || {
                    let span = if text == "0" { Span::new() } else { text.parse::<Span>().ok()? };
                    let ms =
                        i64::try_from(span.abs().to_duration(SpanRelativeTo::days_are_24_hours()).ok()?.as_millis())
                            .ok()?;
                    Some(if text.starts_with('-') { Bound::BeforeEnd { ms } } else { Bound::AfterStart { ms } })
                };
                let bound = self.absolute(text, end).map(Bound::At).or_else(offset);
                bound.with_context(|| {
                    format!("--{flag} {text} is not a time; use an offset such as 10m, 1h30m or -10m, or {FORMS}")
                })
            };
            text.map(bound).transpose()
        };
        let clip = Clip { from: resolve(("from", from), End::Start)?, to: resolve(("to", to), End::Finish)? };
        let is_ordered = match clip.from.zip(clip.to) {
            Some((Bound::At(from), Bound::At(to))) => from < to,
            Some((Bound::AfterStart { ms: from }, Bound::AfterStart { ms: to })) => from < to,
            Some((Bound::BeforeEnd { ms: from }, Bound::BeforeEnd { ms: to })) => from > to,
            _ => true,
        };
        ensure!(is_ordered, "--from must be before --to");
        Ok(clip)
    }
}

const FORMS: &str =
    "RFC 3339, '2026-10-08 14:30', 2026-10-08, 2026-10, 2026-W41, today, yesterday, last-week or last-month";

//! Instants, spans and windows.

use std::fmt;
use std::num::NonZeroI64;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// An instant, in microseconds since the Unix epoch. It is never zero, so that an `Option<Time>` is no larger. It is
/// packed, so that a flag beside it adds no padding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[repr(Rust, packed)]
pub struct Time(NonZeroI64);

impl Time {
    /// The last instant of the year 9998, which leaves room for calendar arithmetic in any zone.
    const LATEST_MICROS: i64 = 253_370_764_799_999_999;

    /// Out-of-range values stop at the ends of the range.
    pub fn from_micros(micros: i64) -> Time {
        Time(NonZeroI64::new(micros.clamp(1, Self::LATEST_MICROS)).expect("clamped above zero"))
    }

    pub fn from_millis(millis: i64) -> Time {
        Time::from_micros(millis.saturating_mul(1000))
    }

    pub fn micros(self) -> i64 {
        self.0.get()
    }

    pub fn millis(self) -> i64 {
        self.micros() / 1000
    }

    pub fn plus_ms(self, millis: i64) -> Time {
        Time::from_micros(self.micros().saturating_add(millis.saturating_mul(1000)))
    }

    /// Both ends are cut to whole milliseconds first, so adjoining durations add up exactly.
    pub fn ms_since(self, earlier: Time) -> u64 {
        u64::try_from(self.millis() - earlier.millis()).unwrap_or(0)
    }

    pub fn timestamp(self) -> Timestamp {
        Timestamp::from_microsecond(self.micros()).expect("within the range of timestamps")
    }

    /// The earlier of two times, of which either may be unknown.
    pub fn earliest(a: Option<Time>, b: Option<Time>) -> Option<Time> {
        a.into_iter().chain(b).min()
    }
}

impl From<Timestamp> for Time {
    fn from(timestamp: Timestamp) -> Time {
        Time::from_micros(timestamp.as_microsecond())
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.timestamp().fmt(f)
    }
}

/// A stretch of time that never ends before it starts. An end is `None` where the source records no time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    pub start: Option<Time>,
    pub end: Option<Time>,
    /// The work had not ended when its session did; `end` then equals `start`.
    pub lost: bool,
}

impl Span {
    /// Clocks step backwards, so an end before the start is moved up to it.
    pub fn new(start: Option<Time>, end: Option<Time>) -> Span {
        Span { start, end: end.and(end.max(start)), lost: false }
    }

    /// For a start that is only inferred: the recorded end stands, and the start gives way.
    pub fn ending_at(start: Option<Time>, end: Option<Time>) -> Span {
        Span { start: Time::earliest(start, end), end, lost: false }
    }

    pub fn lost(start: Option<Time>) -> Span {
        Span { start, end: start, lost: true }
    }

    /// Widens the span to hold `at`.
    pub fn include(&mut self, at: Option<Time>) {
        self.start = Time::earliest(self.start, at);
        self.end = self.end.max(at);
    }

    pub fn bounds(self) -> Option<(Time, Time)> {
        self.start.zip(self.end)
    }

    /// The duration is unknown for a lost span, which keeps it out of every statistic.
    pub fn duration_ms(self) -> Option<u64> {
        let (start, end) = self.bounds()?;
        if self.lost { None } else { Some(end.ms_since(start)) }
    }
}

/// A half-open range of time; either side may be unbounded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Window {
    pub from: Option<Time>,
    pub to: Option<Time>,
}

impl Window {
    pub fn is_unbounded(self) -> bool {
        self.from.is_none() && self.to.is_none()
    }

    /// An unknown time lies only in the unbounded window.
    pub fn contains(self, at: Option<Time>) -> bool {
        self.overlaps(Span::new(at, at))
    }

    pub fn overlaps(self, span: Span) -> bool {
        match span.start.or(span.end).zip(span.end.or(span.start)) {
            Some((start, end)) => self.from.is_none_or(|from| end >= from) && self.to.is_none_or(|to| start < to),
            None => self.is_unbounded(),
        }
    }

    /// The part of `start..end` inside the window, if it has any length.
    pub fn trim(self, start: Time, end: Time) -> Option<(Time, Time)> {
        let start = self.from.map_or(start, |from| from.max(start));
        let end = self.to.map_or(end, |to| to.min(end));
        (start < end).then_some((start, end))
    }
}

//! Reads the values that can be wrong in a well-formed record, and collects the problems that they show.

use std::ops::Range;

use jiff::Timestamp;

use crate::input::Json;
use crate::session::{Intake, Money, ProblemKind, Text, Time, Usage};

/// No counter, not even a session's running total, comes near a trillion tokens.
const MAX_COUNTER: i64 = 1_000_000_000_000;
/// No session costs a billion dollars.
const MAX_USD: f64 = 1e9;
/// The years 2000 to 2099, in seconds. Outside them a clock was unset or a field is garbled.
pub(super) const PLAUSIBLE_SECONDS: Range<i64> = 946_684_800..4_102_444_800;

pub struct Remarks {
    intake: Intake,
    pub problems: Vec<(ProblemKind, String)>,
    pub unknown_type: Option<String>,
}

impl Remarks {
    pub fn new(intake: Intake) -> Remarks {
        Remarks { intake, problems: Vec::new(), unknown_type: None }
    }

    pub(super) fn problem(&mut self, kind: ProblemKind, message: impl Into<String>) {
        self.problems.push((kind, message.into()));
    }

    pub(super) fn unknown(&mut self, kind: &str) {
        self.unknown_type =
            Some(if kind.is_empty() { "(no type)".to_owned() } else { self.intake.quoted(kind).to_string() });
    }

    /// A token count. An absent one is zero; an impossible one is reported and left out.
    #[inline]
    pub(super) fn counter(&mut self, name: &str, value: Json<'_>) -> u64 {
        match value.int() {
            Some(count @ 0..=MAX_COUNTER) => count as u64,
            _ if value.is_some() => self.impossible_counter(name, value),
            _ => 0,
        }
    }

    #[cold]
    fn impossible_counter(&mut self, name: &str, value: Json<'_>) -> u64 {
        self.problem(ProblemKind::BadValue, format!("{name} is {}, not a possible count; left out", self.shown(value)));
        0
    }

    /// An amount in US dollars. An impossible one is reported and unknown.
    pub(super) fn dollars(&mut self, name: &str, value: Json<'_>) -> Option<Money> {
        let usd = value.float().filter(|usd| (0.0..MAX_USD).contains(usd));
        if usd.is_none() && value.is_some() {
            self.problem(
                ProblemKind::BadValue,
                format!("{name} is {}, not a possible amount; left out", self.shown(value)),
            );
        }
        usd.map(Money::from_units)
    }

    /// A source's own total counts only where it gives no counters. One that contradicts them is reported.
    pub(super) fn check_total(&mut self, mut usage: Usage, name: &str, total: Json<'_>) -> Usage {
        match (self.counter(name, total), usage.total()) {
            (total, 0) => usage.unsplit = total,
            (total, sum) if total != sum && total > 0 => {
                let message = format!("{name} is {total}, but the counters add up to {sum}; counted those");
                self.problem(ProblemKind::Inconsistent, message);
            }
            _ => {}
        }
        usage
    }

    /// An RFC 3339 time. An impossible one is reported and unknown; its record still counts.
    pub(super) fn time(&mut self, value: Json<'_>) -> Option<Time> {
        let time = plausible_time(value);
        if time.is_none() && value.is_some() {
            self.impossible_time(value);
        }
        time
    }

    /// A time in milliseconds since 1970. An impossible one is reported and unknown; its record still counts.
    pub(super) fn time_in_millis(&mut self, value: Json<'_>) -> Option<Time> {
        let Some(millis) = value.float() else { return self.time(value) };
        if PLAUSIBLE_SECONDS.contains(&(millis as i64 / 1000)) {
            return Some(Time::from_millis(millis as i64));
        }
        self.problem(ProblemKind::BadValue, format!("timestamp {millis} is impossible; kept the record undated"));
        None
    }

    #[cold]
    fn impossible_time(&mut self, value: Json<'_>) {
        let cause = if value.text().trim_ascii().parse::<Timestamp>().is_ok() {
            "is impossible"
        } else if value.text().parse::<jiff::civil::DateTime>().is_ok() {
            "is ambiguous without a UTC offset"
        } else {
            "is not an RFC 3339 time"
        };
        self.problem(
            ProblemKind::BadValue,
            format!("timestamp {} {cause}; kept the record undated", self.shown(value)),
        );
    }

    fn shown(&self, value: Json<'_>) -> Text {
        self.intake.quoted(&serde_json::to_string(&value).unwrap_or_default())
    }
}

pub(super) fn plausible_time(value: Json<'_>) -> Option<Time> {
    let time = value.str()?.trim_ascii().parse::<Timestamp>().ok()?;
    PLAUSIBLE_SECONDS.contains(&time.as_second()).then(|| time.into())
}

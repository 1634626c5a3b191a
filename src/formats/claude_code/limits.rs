//! Recognises the notices that a subscription's limit was reached.
//!
//! Status 429 is no sign of one: it also answers a key's limit per minute, and a busy server.

use jiff::fmt::strtime;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};

use super::event::Mark;
use crate::input::{Json, fields};
use crate::session::{Hit, Limit, LimitSign, Time};

/// A notice is one short line. A longer text only talks about limits.
const LONGEST_NOTICE: usize = 300;

/// Words of limits that are not a subscription's windows.
const OTHER_LIMITS: [&str; 5] = ["context", "rate limit", "not your usage limit", "token limit", "fast "];

/// The families that have a weekly limit of their own.
const FAMILIES: [&str; 2] = ["opus", "sonnet"];

/// `line` is one that the program wrote itself, and `text` what it says.
pub fn hit(line: Json<'_>, text: &str) -> Option<Mark> {
    fields!(line.get("quotaLimits"); status = "status", kind = "rateLimitType", resets_at = "resetsAt");
    let text = if text.len() <= LONGEST_NOTICE { text } else { "" };
    let notice = text.to_lowercase();
    let is_rejected = status.text() == "rejected";
    if !is_rejected && !tells_of_hit(&notice) {
        return None;
    }
    let at = Time::from(line.get("timestamp").text().parse::<Timestamp>().ok()?);
    let recorded_reset = resets_at.int().filter(|_| is_rejected).map(from_seconds);
    let resets_at = recorded_reset.or_else(|| reset_in_text(text, at)).filter(|reset| *reset > at);
    let (limit, window_minutes) = match kind.nonempty().filter(|_| is_rejected) {
        Some(kind) => window_of_kind(kind),
        None => window_in_text(&notice, resets_at.map(|reset| reset.ms_since(at))),
    };
    Some(Mark::LimitHit(Box::new(Hit { limit, at, window_minutes, resets_at })))
}

/// A hit as printed output tells of it, without a time.
pub struct Refusal {
    window: (Limit, Option<u32>),
    resets_at: Option<Time>,
}

impl Refusal {
    /// Reads a `rate_limit_info`. Work that goes on as paid extra usage was not stopped.
    pub fn read(info: Json<'_>) -> Option<Refusal> {
        fields!(info; status = "status", kind = "rateLimitType", resets_at = "resetsAt", goes_on = "isUsingOverage");
        (status.text() == "rejected" && !goes_on.is_true())
            .then(|| Refusal { window: window_of_kind(kind.text()), resets_at: resets_at.int().map(from_seconds) })
    }

    pub fn at(self, at: Time) -> Mark {
        let (limit, window_minutes) = self.window;
        let resets_at = self.resets_at.filter(|reset| *reset > at);
        Mark::LimitHit(Box::new(Hit { limit, at, window_minutes, resets_at }))
    }
}

fn tells_of_hit(notice: &str) -> bool {
    let says = |words: &&str| notice.contains(words);
    let is_reached = ["limit reached", "hit your", "reached your"].iter().any(says) && says(&"limit");
    (is_reached || says(&"out of extra usage")) && !OTHER_LIMITS.iter().any(says)
}

fn weekly(family: Option<&str>) -> (Limit, Option<u32>) {
    (Limit { id: family.map(Into::into), model: family.map(Into::into) }, Some(LimitSign::WEEK))
}

fn window_of_kind(kind: &str) -> (Limit, Option<u32>) {
    match kind.strip_prefix("seven_day") {
        Some(suffix) => weekly(suffix.strip_prefix('_')),
        None => (Limit::default(), (kind == "five_hour").then_some(LimitSign::FIVE_HOURS)),
    }
}

/// Where the notice names no window, the wait until its reset tells which it is.
fn window_in_text(notice: &str, wait_ms: Option<u64>) -> (Limit, Option<u32>) {
    let is_named = |family: &&str| ["limit", "weekly"].iter().any(|word| notice.contains(&format!("{family} {word}")));
    let family = FAMILIES.into_iter().find(is_named);
    if family.is_some() || notice.contains("weekly") {
        return weekly(family);
    }
    let is_of_money = ["spend", "monthly"].iter().any(|word| notice.contains(word));
    let wait_ms = wait_ms.filter(|_| !is_of_money);
    let is_long_enough = |minutes: &u32| wait_ms.is_some_and(|wait| wait <= u64::from(*minutes) * 60_000);
    (Limit::default(), [LimitSign::FIVE_HOURS, LimitSign::WEEK].into_iter().find(is_long_enough))
}

fn from_seconds(seconds: i64) -> Time {
    Time::from_millis(seconds.saturating_mul(1000))
}

/// Reads `…|1750000000`, `resets 1:20pm (UTC)` and `resets Nov 14, 9am (Europe/Paris)`. Without a zone it is unknown.
fn reset_in_text(text: &str, at: Time) -> Option<Time> {
    if let Some((_, seconds)) = text.split_once('|') {
        return seconds.trim().parse().ok().map(from_seconds);
    }
    let (_, rest) = text.split_once("resets ").or_else(|| text.split_once("reset at "))?;
    let (when, rest) = rest.split_once(" (")?;
    let now = at.timestamp().to_zoned_datetime(TimeZone::get(rest.split_once(')')?.0).ok()?);
    let forms = ["%I:%M%P", "%I%P", "%b %d, %I:%M%P", "%b %d, %I%P", "%b %d at %I:%M%P", "%b %d at %I%P"];
    let when = forms.iter().find_map(|form| strtime::parse(form, when).ok())?;
    let reset = now.with().time(when.to_time().ok()?);
    let (reset, period) = match when.month().zip(when.day()) {
        Some((month, day)) => (reset.month(month).day(day), 1.year()),
        None => (reset, 1.day()),
    };
    let reset = reset.build().ok()?;
    // A clock time that has only just passed is this reset, shown late, and not tomorrow's.
    let is_ahead = reset.checked_add(1.hour()).ok()? > now;
    Some(if is_ahead { reset } else { reset.checked_add(period).ok()? }.timestamp().into())
}

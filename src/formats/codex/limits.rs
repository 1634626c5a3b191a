//! Reads what Codex is told of a subscription's limits with each response.

use crate::input::{Json, fields};
use crate::session::{Gauge, Hit, Limit, LimitSign, Name, Time};

const MAIN_LIMIT: &str = "codex";

/// Follows the lines of one file. Most repeat the gauges of the line before, and are not kept.
#[derive(Default)]
pub struct LimitScanner {
    /// The latest gauges, which are all of one limit.
    gauges: [Option<Gauge>; 2],
}

impl LimitScanner {
    /// Reads the `payload` of an `event_msg`.
    pub fn scan(&mut self, payload: Json<'_>, at: Option<Time>) -> Vec<LimitSign> {
        fields!(payload; limits = "rate_limits", error = "error", cause = "codex_error_info");
        fields!(limits; primary = "primary", secondary = "secondary", reached = "rate_limit_reached_type");
        let gauges = [gauge(limits, primary, at), gauge(limits, secondary, at)];
        let mut signs = Vec::new();
        // A report without windows, such as one on credits, leaves the last reading in force.
        if gauges.iter().any(Option::is_some) && self.gauges != gauges {
            signs.extend(gauges.iter().flatten().cloned().map(LimitSign::Gauge));
            self.gauges = gauges;
        }
        let was_refused = error.get("codex_error_info").or(cause).text() == "usage_limit_exceeded";
        if let Some(at) = at
            && (reached.is_some() || was_refused)
        {
            signs.push(LimitSign::Hit(self.hit(at)));
        }
        signs
    }

    /// Attributes a refusal to the limit that was read last, and to its longest full window, since that is the one to
    /// wait for.
    fn hit(&self, at: Time) -> Hit {
        let gauges = || self.gauges.iter().flatten();
        let limit = gauges().next().map(|gauge| gauge.limit.clone()).unwrap_or_default();
        let full = gauges().filter(|gauge| gauge.percent >= 100.0 && gauge.resets_at > at);
        Hit { limit, at, window_minutes: full.map(|gauge| gauge.window_minutes).max(), resets_at: None }
    }
}

fn limit(limits: Json<'_>) -> Limit {
    fields!(limits; id = "limit_id", name = "limit_name");
    let lower = |text: &str| Name::from(text.to_lowercase());
    match id.nonempty().filter(|id| !id.eq_ignore_ascii_case(MAIN_LIMIT)) {
        Some(id) => Limit { id: Some(lower(id)), model: name.nonempty().map(lower) },
        None => Limit::default(),
    }
}

fn gauge(limits: Json<'_>, window: Json<'_>, at: Option<Time>) -> Option<Gauge> {
    fields!(window; percent = "used_percent", minutes = "window_minutes", resets_at = "resets_at", resets_in = "resets_in_seconds");
    let resets_at = match resets_at.int() {
        Some(seconds) => Time::from_millis(seconds.saturating_mul(1000)),
        None => at?.plus_ms(resets_in.int()?.saturating_mul(1000)),
    };
    // Some versions round the length down, to 299 minutes.
    let window_minutes =
        u32::try_from(minutes.int()?).ok().filter(|minutes| *minutes > 0)?.checked_next_multiple_of(5)?;
    Some(Gauge { limit: limit(limits), window_minutes, resets_at, percent: percent.float()? })
}

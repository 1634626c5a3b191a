//! Reads what Codex is told of a subscription's limits with each response.

use crate::input::{Json, fields};
use crate::session::{LimitSign, Time};

/// Follows the lines of one file. Most repeat the gauges of the line before, and are not kept.
#[derive(Default)]
pub struct LimitScanner {
    gauges: [Option<LimitSign>; 2],
}

impl LimitScanner {
    /// `payload` is that of an `event_msg`.
    pub fn scan(&mut self, payload: Json<'_>, at: Option<Time>) -> Vec<LimitSign> {
        fields!(payload; limits = "rate_limits", error = "error", cause = "codex_error_info");
        fields!(limits; primary = "primary", secondary = "secondary", reached = "rate_limit_reached_type");
        let gauges = [gauge(primary, at), gauge(secondary, at)];
        let mut signs = Vec::new();
        if limits.is_object() && std::mem::replace(&mut self.gauges, gauges) != gauges {
            signs.extend(gauges.into_iter().flatten());
        }
        let was_refused = error.get("codex_error_info").or(cause).text() == "usage_limit_exceeded";
        if let Some(at) = at
            && (reached.is_some() || was_refused)
        {
            signs.push(LimitSign::Hit { at, window_minutes: self.full_window() });
        }
        signs
    }

    /// The longest window that is used up, since that is the one to wait for.
    fn full_window(&self) -> Option<u32> {
        let if_full = |gauge: &LimitSign| match *gauge {
            LimitSign::Gauge { window_minutes, percent, .. } if percent >= 100.0 => Some(window_minutes),
            _ => None,
        };
        self.gauges.iter().flatten().filter_map(if_full).max()
    }
}

fn gauge(window: Json<'_>, at: Option<Time>) -> Option<LimitSign> {
    fields!(window; percent = "used_percent", minutes = "window_minutes", resets_at = "resets_at", resets_in = "resets_in_seconds");
    let resets_at = match resets_at.int() {
        Some(seconds) => Time::from_millis(seconds.saturating_mul(1000)),
        None => at?.plus_ms(resets_in.int()?.saturating_mul(1000)),
    };
    // Some versions round the length down, to 299 minutes.
    let window_minutes =
        u32::try_from(minutes.int()?).ok().filter(|minutes| *minutes > 0)?.checked_next_multiple_of(5)?;
    Some(LimitSign::Gauge { window_minutes, resets_at, percent: percent.float()? })
}

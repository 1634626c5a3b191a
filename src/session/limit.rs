//! What a session tells of a subscription's limits.

use serde::{Deserialize, Serialize};

use super::Time;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum LimitSign {
    /// How much of a window's allowance had been used.
    Gauge { window_minutes: u32, resets_at: Time, percent: f64 },
    /// The agent was stopped. Not every notice says by which window.
    Hit { at: Time, window_minutes: Option<u32> },
}

impl LimitSign {
    pub const FIVE_HOURS: u32 = 5 * 60;
    pub const WEEK: u32 = 7 * 24 * 60;
}

//! What a session tells of a subscription's limits.

use serde::{Deserialize, Serialize};

use super::{Name, Time};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum LimitSign {
    Gauge(Gauge),
    Hit(Hit),
}

impl LimitSign {
    pub const FIVE_HOURS: u32 = 5 * 60;
    pub const WEEK: u32 = 7 * 24 * 60;
}

/// One of a subscription's allowances. The default is the main one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Limit {
    pub id: Option<Name>,
    /// The model or family that the limit is for, in lower case.
    pub model: Option<Name>,
}

/// How much of a window's allowance had been used.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gauge {
    pub limit: Limit,
    pub window_minutes: u32,
    pub resets_at: Time,
    pub percent: f64,
}

/// A limit stopped the agent. Not every notice says by which window, or until when.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hit {
    pub limit: Limit,
    pub at: Time,
    pub window_minutes: Option<u32>,
    pub resets_at: Option<Time>,
}

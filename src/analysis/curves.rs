//! A session's counters over time.

use super::timeline::Timeline;
use crate::session::{MAIN, Money, Time};

/// The size of the main agent's prompt at each of its calls.
pub fn context_sizes(timeline: &Timeline<'_>) -> Vec<(Time, u64)> {
    let calls = timeline.calls.iter().filter(|call| call.agent == MAIN && call.context_tokens > 0);
    calls.filter_map(|call| Some((call.span.start?, call.context_tokens))).collect()
}

/// What the session had cost by the end of each priced call in the window, side requests included.
pub fn running_cost(timeline: &Timeline<'_>) -> Vec<(Time, Money)> {
    let mut costs: Vec<_> = timeline.index.calls.iter().filter_map(|call| call.at.zip(call.cost.usd())).collect();
    costs.sort_unstable();
    let mut sum = Money::default();
    for (_, cost) in &mut costs {
        sum += *cost;
        *cost = sum;
    }
    costs.retain(|(at, _)| timeline.window.contains(Some(*at)));
    costs
}

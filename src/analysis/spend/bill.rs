//! Divides a call's cost among its kinds of tokens, and any whole number among weights.

use crate::analysis::pricing::Quoter;
use crate::session::{Call, Usage};

/// A call's cost in billionths of a dollar. The parts add up to it, and are all zero if it has no price.
pub struct Bill {
    pub cache_reads: u64,
    /// Input and cache writes.
    pub fresh_prompt: u64,
    pub output: u64,
    pub searches: u64,
    /// What no counter explains.
    pub rest: u64,
}

impl Bill {
    /// Divides a call's cost in the proportions of the list price, or of the usual rates where there is none.
    pub fn of(call: &Call, quoter: &mut Quoter<'_>) -> Bill {
        let usage = call.usage.get().unwrap_or_default();
        let quote = quoter.quote(call);
        let weigh =
            |part: Usage| quote.as_ref().map_or(part.usual_weight(), |quote| quote.cost(&part, 0).billionths() as f64);
        let mut weights = [
            weigh(Usage { cache_read: usage.cache_read, ..Usage::default() }),
            weigh(Usage { cache_read: 0, output: 0, ..usage }),
            weigh(Usage { output: usage.output, ..Usage::default() }),
            quote.as_ref().map_or(0.0, |quote| quote.cost(&Usage::default(), call.web_searches).billionths() as f64),
            0.0,
        ];
        if weights == [0.0; 5] {
            weights[4] = 1.0;
        }
        let parts = divide(call.cost.usd().unwrap_or_default().billionths(), &weights);
        Bill { cache_reads: parts[0], fresh_prompt: parts[1], output: parts[2], searches: parts[3], rest: parts[4] }
    }
}

/// Divides `whole` into shares that add up to it exactly, by rounding the running sum and not each share. If all
/// weights are zero, the last share takes all.
pub fn divide(whole: u64, weights: &[f64]) -> Vec<u64> {
    let all: f64 = weights.iter().sum();
    let last = weights.iter().rposition(|weight| *weight > 0.0).unwrap_or(weights.len().saturating_sub(1));
    let mut weighed = 0.0;
    let mut given = 0;
    let share = |(position, weight): (usize, &f64)| {
        weighed += weight;
        let due =
            if position >= last { whole } else { ((whole as f64 * weighed / all).round() as u64).clamp(given, whole) };
        due - std::mem::replace(&mut given, due)
    };
    weights.iter().enumerate().map(share).collect()
}

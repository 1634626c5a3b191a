//! The output that calls without a final count are estimated to lack. It is never added to a total.

use crate::session::{Call, Money};

/// Complete responses have about this many bytes of text for each token, or fewer, so the estimate errs low.
const BYTES_PER_TOKEN: u64 = 3;
/// Plain prose can come near this. A count that leaves more for each token cannot be the final one.
const MOST_BYTES_PER_TOKEN: u64 = 5;
/// The share of the cost beyond which a headline has to tell of the estimate.
const NOTABLE_SHARE: f64 = 0.01;

pub fn missing_output_tokens(call: &Call) -> u64 {
    let bytes = u64::from(call.unconfirmed_bytes);
    if bytes == 0 {
        return 0;
    }
    let counted = call.usage.get().map(|usage| usage.output);
    let too_low = counted.filter(|counted| bytes > counted.saturating_mul(MOST_BYTES_PER_TOKEN));
    too_low.map_or(0, |counted| bytes / BYTES_PER_TOKEN - counted)
}

/// The estimate for some calls.
#[derive(Clone, Copy, Default)]
pub struct Undercount {
    pub output_tokens: u64,
    /// The cost of the missing tokens that have a list price.
    pub cost: Money,
}

impl Undercount {
    pub fn of<'a>(calls: impl Iterator<Item = &'a Call>) -> Undercount {
        let mut undercount = Undercount::default();
        calls.for_each(|call| undercount.add(call));
        undercount
    }

    pub fn add(&mut self, call: &Call) {
        self.output_tokens += missing_output_tokens(call);
        self.cost += call.missing_cost;
    }

    /// `None` if tokens are missing, and none of them has a price.
    pub fn known_cost(self) -> Option<Money> {
        (self.output_tokens == 0 || self.cost > Money::default()).then_some(self.cost)
    }

    pub fn is_notable_beside(self, spent: Option<Money>) -> bool {
        self.cost.units() > spent.unwrap_or_default().units() * NOTABLE_SHARE
    }
}

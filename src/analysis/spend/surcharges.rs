//! What calls cost above the plain rates. This overlaps the causes, so it is never added to them.

use std::ops::AddAssign;
use std::sync::Arc;

use rayon::prelude::*;

use crate::analysis::cache::misses_in;
use crate::analysis::filter::Filter;
use crate::analysis::pricing::{Prices, Quoter};
use crate::session::{Call, Labels, Money, SessionIndex};

#[derive(Clone, Copy, Default)]
pub struct Surcharges {
    pub cache_misses: Money,
    pub long_context: Money,
    pub tier: Money,
}

impl Surcharges {
    pub fn of(sessions: &[SessionIndex], filter: &Filter, prices: &Prices) -> Surcharges {
        let of_session = |session: &SessionIndex| {
            let mut sum = Surcharges::default();
            let mut quoter = prices.quoter(session);
            for call in filter.calls(session) {
                sum += Surcharges::of_call(call, &mut quoter);
            }
            for miss in misses_in(session, filter, prices) {
                sum.cache_misses += miss.wasted.unwrap_or_default();
            }
            sum
        };
        let mut sum = Surcharges::default();
        sessions.par_iter().map(of_session).collect::<Vec<_>>().into_iter().for_each(|part| sum += part);
        sum
    }

    /// A call's surcharges at list prices, without its cache miss.
    pub fn of_call(call: &Call, quoter: &mut Quoter<'_>) -> Surcharges {
        let usage = call.usage.get().unwrap_or_default();
        let mut price = |call: &Call| quoter.quote(call).map(|quote| quote.cost(&usage, 0)).unwrap_or_default();
        let paid = price(call);
        let long_context = paid.saturating_sub(price(&Call { context_tokens: 0, ..call.clone() }));
        let mut tier = Money::default();
        if call.labels.tier.is_some() {
            let labels = Arc::new(Labels { tier: None, ..Labels::clone(&call.labels) });
            tier = paid.saturating_sub(price(&Call { labels, ..call.clone() }));
        }
        Surcharges { long_context, tier, ..Surcharges::default() }
    }
}

impl AddAssign for Surcharges {
    fn add_assign(&mut self, other: Surcharges) {
        self.cache_misses += other.cache_misses;
        self.long_context += other.long_context;
        self.tier += other.tier;
    }
}

//! The price of one call, from what the built-in table and the user's file say of its model.

use super::model::{Model, Terms};
use super::rates::Rates;
use crate::session::{Call, Money, Time, Usage, as_written};

const WEB_SEARCH_USD: f64 = 0.01;

/// Where the prices for one model name come from.
#[derive(Clone, Copy)]
pub struct Listing<'a> {
    pub model: &'a Model,
    /// The built-in model, when `model` is a file's entry for it.
    pub overridden: Option<&'a Model>,
    /// The region in the name, unless the rates of `model` already include its premium.
    pub region: Option<&'static str>,
    /// The file has the name, but at a reseller's rates.
    pub skips_reseller: bool,
}

/// The rates that apply to one call.
pub struct Quote {
    rates: Rates,
    web_search_usd: f64,
    pub(super) stand_in: Option<StandIn>,
}

/// What was used in place of a rate that is missing.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum StandIn {
    /// No table has the call's tier.
    StandardRate,
    /// The file lacks the call's tier.
    BuiltInTier,
    /// The file lacks rates for a prompt this long.
    BuiltInLongContext,
    /// The file has only a reseller's rates.
    BuiltInForReseller,
}

impl Quote {
    pub fn cost(&self, usage: &Usage, web_searches: u32) -> Money {
        Money::from_units(self.rates.usd(usage) + f64::from(web_searches) * self.web_search_usd)
    }
}

impl Listing<'_> {
    /// `table_date` stands in for the date of a call that has none.
    pub fn quote(&self, call: &Call, table_date: Time) -> Option<Quote> {
        let tier = call.labels.tier.as_deref().map(as_written);
        let terms = Terms { at: call.at.unwrap_or(table_date), tier, prompt_tokens: call.context_tokens };
        let mut quote = Quote {
            rates: self.model.rates(terms)?.times(self.regional_premium(call).unwrap_or(1.0)),
            web_search_usd: self.model.web_search_usd.unwrap_or(WEB_SEARCH_USD),
            stand_in: self.skips_reseller.then_some(StandIn::BuiltInForReseller),
        };
        if tier.is_some_and(|tier| !self.model.has_tier(tier)) {
            quote.stand_in = Some(StandIn::StandardRate);
        }
        if let Some(built_in) = self.overridden {
            self.keep_built_in_premiums(&mut quote, built_in, terms);
        }
        Some(quote)
    }

    fn regional_premium(&self, call: &Call) -> Option<f64> {
        let region = self.region.or(call.labels.region.as_deref().map(as_written))?;
        self.model.multiple(region).or_else(|| self.overridden?.multiple(region))
    }

    /// LiteLLM drops the long-context and fast rates of older models, though their calls paid them. Where a file is
    /// silent, its rates therefore change in the same proportion as the built-in ones.
    fn keep_built_in_premiums(&self, quote: &mut Quote, built_in: &Model, terms: Terms<'_>) {
        let mut covered = terms;
        if terms.tier.is_some_and(|tier| !self.model.has_tier(tier) && built_in.has_tier(tier)) {
            covered.tier = None;
            quote.stand_in = Some(StandIn::BuiltInTier);
        }
        if !self.model.has_long_rates(terms) {
            covered.prompt_tokens = 0;
        }
        if let Some(before) = built_in.rates(covered)
            && let Some(after) = built_in.rates(terms)
            && before != after
        {
            quote.rates = quote.rates.in_proportion(before, after);
            quote.stand_in.get_or_insert(StandIn::BuiltInLongContext);
        }
    }
}

//! List prices, and what a call costs at them.

mod litellm;
mod model;
mod names;
mod quote;
mod rates;
mod table;

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use foldhash::HashMap;
use litellm::PriceFile;
use model::Day;
use names::ModelName;
pub use quote::Quote;
use quote::{Listing, StandIn};
use rayon::prelude::*;
use table::Table;

use crate::session::{Call, Cost, Name, SessionIndex, Time};

pub struct Prices {
    /// When the embedded table was made, and from what.
    pub date: String,
    pub source: String,
    table_date: Time,
    table: Table,
    file: PriceFile,
    /// The model at whose rates every call is priced, in place of its own.
    pub as_model: Option<String>,
}

/// A rate that a call needed and did not find.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct MissingRate {
    model: Name,
    tier: Option<Name>,
    stand_in: StandIn,
}

impl Prices {
    pub fn embedded() -> Prices {
        let table = Table::embedded();
        let Day(table_date) = table.date.clone().try_into().expect("the embedded table has a date");
        Prices {
            date: table.date.clone(),
            source: table.source.clone(),
            table_date,
            table,
            file: PriceFile::default(),
            as_model: None,
        }
    }

    /// Models in a LiteLLM price file take its rates; the others keep the embedded ones.
    pub fn override_with(&mut self, litellm_json: &str) -> Result<()> {
        self.file = litellm::read(litellm_json)?;
        Ok(())
    }

    pub fn price_all_as(&mut self, model: &str) -> Result<()> {
        ensure!(self.listing(model).is_some(), "no price is known for this model; --prices FILE adds prices");
        self.as_model = Some(model.to_owned());
        Ok(())
    }

    pub fn quoter(&self) -> Quoter<'_> {
        Quoter { prices: self, listings: HashMap::default() }
    }

    /// How long the provider of a call keeps a prompt that was cached without asking for longer.
    pub fn cache_lifetime_ms(&self, call: &Call) -> u64 {
        let minutes = &self.table.cache_minutes;
        call.labels.provider.as_deref().and_then(|provider| minutes.get(provider)).unwrap_or(&minutes["other"]) * 60_000
    }

    /// Gives a list price to each call whose cost no proxy recorded. What had to be assumed is noted on its session.
    pub fn apply(&self, sessions: &mut [SessionIndex]) {
        sessions.par_iter_mut().for_each_init(
            || self.quoter(),
            |quoter, session| {
                let missing = self.price(session, quoter);
                session.notes.extend(missing.iter().map(MissingRate::note));
            },
        );
    }

    fn price(&self, session: &mut SessionIndex, quoter: &mut Quoter<'_>) -> BTreeSet<MissingRate> {
        let mut missing = BTreeSet::new();
        for call in &mut session.calls {
            if self.as_model.is_some() {
                call.cost = Cost::Unpriced;
                call.other_cost = None;
            }
            // A bare total cannot be priced, since its parts have different rates.
            if call.cost.yields_to_list_price()
                && let Some(usage) = call.usage.get().filter(|usage| usage.unsplit == 0)
                && let Some(quote) = quoter.quote(call)
            {
                call.cost = Cost::Listed(quote.cost(&usage, call.web_searches));
                if let Some(stand_in) = quote.stand_in {
                    let model = self.as_model.as_deref().map_or_else(|| call.labels.model.clone(), Name::from);
                    missing.insert(MissingRate { model, tier: call.labels.tier.clone(), stand_in });
                }
            }
        }
        missing
    }

    /// The file's entry for the name as written, else its entry from the model's maker, else the built-in one.
    fn listing(&self, written: &str) -> Option<Listing<'_>> {
        let name = ModelName::parse(written);
        let built_in = name.spellings.iter().find_map(|spelling| self.table.get(spelling));
        let from_maker = name.spellings.iter().find_map(|spelling| self.file.from_makers.get(spelling));
        let as_written = name.as_written.iter().find_map(|key| self.file.by_key.get(key));
        let has_makers_price = from_maker.is_some() || built_in.is_some();
        if let Some(model) = as_written
            && !(has_makers_price && self.is_resellers_namesake(&name))
        {
            return Some(Listing { model, overridden: built_in, region: None });
        }
        match from_maker {
            Some(model) => Some(Listing { model, overridden: built_in, region: name.region }),
            None => Some(Listing { model: built_in?, overridden: None, region: name.region }),
        }
    }

    /// LiteLLM has resellers' prices under the bare names of some Claude and GPT models, but a call that names no
    /// gateway is taken to have gone to the maker.
    fn is_resellers_namesake(&self, name: &ModelName) -> bool {
        let is_claude_or_gpt = name.as_written.iter().any(|key| key.starts_with("claude-") || key.starts_with("gpt-"));
        is_claude_or_gpt && !name.as_written.iter().any(|key| self.file.from_makers.contains_key(key))
    }
}

/// Quotes many calls, and looks each model up only once.
pub struct Quoter<'p> {
    prices: &'p Prices,
    listings: HashMap<Name, Option<Listing<'p>>>,
}

impl Quoter<'_> {
    pub fn quote(&mut self, call: &Call) -> Option<Quote> {
        let prices = self.prices;
        let model = &call.labels.model;
        if !self.listings.contains_key(model) {
            self.listings.insert(model.clone(), prices.listing(prices.as_model.as_deref().unwrap_or(model)));
        }
        self.listings[model]?.quote(call, prices.table_date)
    }
}

impl MissingRate {
    fn note(&self) -> String {
        let model = &self.model;
        let tier = self.tier.as_deref().unwrap_or_default();
        let kept = |kind| format!("The price file has no {kind} rate for {model}; the built-in multiple was used");
        match self.stand_in {
            StandIn::StandardRate => format!("No {tier} rate is known for {model}; its standard rate was used"),
            StandIn::BuiltInTier => kept(tier),
            StandIn::BuiltInLongContext => kept("long-context"),
        }
    }
}

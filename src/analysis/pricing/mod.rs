//! List prices, and what a call costs at them.

mod litellm;
mod model;
mod names;
mod quote;
mod rates;
mod table;

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;
use foldhash::HashMap;
use rayon::prelude::*;

use crate::session::{Call, Cost, Name, SessionIndex, Time};
use litellm::PriceFile;
use model::Day;
use names::ModelName;
pub use quote::Quote;
use quote::{Listing, StandIn};
use table::Table;

pub struct Prices {
    /// When the embedded table was made, and from what.
    pub date: String,
    pub source: String,
    table_date: Time,
    table: Table,
    file: PriceFile,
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
        Prices { date: table.date.clone(), source: table.source.clone(), table_date, table, file: PriceFile::default() }
    }

    /// Models in a LiteLLM price file take its rates; the others keep the embedded ones.
    pub fn override_with(&mut self, litellm_json: &str) -> Result<()> {
        self.file = litellm::read(litellm_json)?;
        Ok(())
    }

    pub fn quote(&self, call: &Call) -> Option<Quote> {
        self.listing(&call.labels.model)?.quote(call, self.table_date)
    }

    /// Gives a list price to each call whose cost no proxy recorded. What had to be assumed is noted on its session.
    pub fn apply(&self, sessions: &mut [SessionIndex]) {
        sessions.par_iter_mut().for_each(|session| {
            let missing = self.price(session);
            session.notes.extend(missing.iter().map(MissingRate::note));
        });
    }

    fn price(&self, session: &mut SessionIndex) -> BTreeSet<MissingRate> {
        let mut missing = BTreeSet::new();
        let mut listings = HashMap::default();
        for calls in session.calls.chunk_by_mut(|a, b| Arc::ptr_eq(&a.labels, &b.labels)) {
            let labels = calls[0].labels.clone();
            let listing = listings.entry(labels.model.clone()).or_insert_with(|| self.listing(&labels.model));
            let Some(listing) = listing else { continue };
            for call in calls.iter_mut().filter(|call| call.cost.yields_to_list_price()) {
                // A bare total cannot be priced, since its parts have different rates.
                let Some(usage) = call.usage.get().filter(|usage| usage.unsplit == 0) else { continue };
                let Some(quote) = listing.quote(call, self.table_date) else { continue };
                call.cost = Cost::Listed(quote.cost(&usage, call.web_searches));
                if let Some(stand_in) = quote.stand_in {
                    missing.insert(MissingRate { model: labels.model.clone(), tier: labels.tier.clone(), stand_in });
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

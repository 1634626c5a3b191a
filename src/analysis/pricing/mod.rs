//! List prices, and what a call costs at them.

mod aliases;
mod lifetime;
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

use super::undercount::missing_output_tokens;
use crate::session::{Call, Cost, Name, SessionIndex, Time, Usage, as_written};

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
        let is_priced = self.meanings(model, "").iter().any(|meaning| meaning.listing.is_some());
        ensure!(is_priced, "no price is known for this model; --prices FILE adds prices");
        self.as_model = Some(model.to_owned());
        Ok(())
    }

    pub fn quoter(&self, session: &SessionIndex) -> Quoter<'_> {
        Quoter { prices: self, agent: session.agent.clone(), meanings: HashMap::default() }
    }

    /// Gives a list price to each call whose cost no proxy recorded. What had to be assumed is noted on its session.
    pub fn apply(&self, sessions: &mut [SessionIndex]) {
        sessions.par_iter_mut().for_each(|session| {
            let missing = self.price(session);
            session.notes.extend(missing.iter().map(MissingRate::note));
        });
    }

    fn price(&self, session: &mut SessionIndex) -> BTreeSet<MissingRate> {
        let mut quoter = self.quoter(session);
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
                if let output @ 1.. = missing_output_tokens(call) {
                    call.missing_cost = quote.cost(&Usage { output, ..Usage::default() }, 0);
                }
                if let Some(stand_in) = quote.stand_in {
                    let model = self.as_model.as_deref().map_or_else(|| call.labels.model.clone(), Name::from);
                    missing.insert(MissingRate { model, tier: call.labels.tier.clone(), stand_in });
                }
            }
        }
        missing
    }

    /// What a name has meant to an agent, oldest first. A price under the name itself outranks an alias.
    fn meanings(&self, written: &str, agent: &str) -> Vec<Meaning<'_>> {
        let name = ModelName::parse(written);
        let own = self.listing(&name);
        let mut models = aliases::models_behind(&name, agent);
        if models.is_empty() {
            models.push((None, name));
        }
        let meaning = |(from, model): (Option<Time>, ModelName)| Meaning {
            from,
            listing: own.or_else(|| self.listing(&model)),
            cache_minutes: lifetime::minutes_by_name(&model),
        };
        models.into_iter().map(meaning).collect()
    }

    /// The file's entry for the name as written, else its entry from the model's maker, else the built-in one.
    fn listing(&self, name: &ModelName) -> Option<Listing<'_>> {
        let built_in = name.spellings.iter().find_map(|spelling| self.table.get(spelling));
        let from_maker = name.spellings.iter().find_map(|spelling| self.file.from_makers.get(spelling));
        let as_written = name.as_written.iter().find_map(|key| self.file.by_key.get(key));
        let has_makers_price = from_maker.is_some() || built_in.is_some();
        if let Some(model) = as_written
            && !(has_makers_price && self.is_resellers_namesake(name))
        {
            return Some(Listing { model, overridden: built_in, region: None, skips_reseller: false });
        }
        match from_maker {
            Some(model) => Some(Listing { model, overridden: built_in, region: name.region, skips_reseller: false }),
            None => Some(Listing {
                model: built_in?,
                overridden: None,
                region: name.region,
                skips_reseller: as_written.is_some(),
            }),
        }
    }

    /// LiteLLM has resellers' prices under the bare names of some Claude and GPT models, but a call that names no
    /// gateway is taken to have gone to the maker.
    fn is_resellers_namesake(&self, name: &ModelName) -> bool {
        let is_claude_or_gpt = name.as_written.iter().any(|key| key.starts_with("claude-") || key.starts_with("gpt-"));
        is_claude_or_gpt && !name.as_written.iter().any(|key| self.file.from_makers.contains_key(key))
    }
}

/// What is known of the model that a name stands for, from one instant on.
#[derive(Clone, Copy)]
struct Meaning<'p> {
    from: Option<Time>,
    listing: Option<Listing<'p>>,
    cache_minutes: Option<u64>,
}

/// Quotes the calls of one session, and looks each model up only once.
pub struct Quoter<'p> {
    prices: &'p Prices,
    agent: Name,
    meanings: HashMap<Name, Vec<Meaning<'p>>>,
}

impl<'p> Quoter<'p> {
    pub fn quote(&mut self, call: &Call) -> Option<Quote> {
        let prices = self.prices;
        let model = prices.as_model.as_deref().unwrap_or(&call.labels.model);
        self.meaning(model, call.at)?.listing?.quote(call, prices.table_date)
    }

    /// How long a call's prompt stays cached, unless the call asked for longer.
    pub fn cache_lifetime_ms(&mut self, call: &Call) -> u64 {
        let by_name = self.meaning(&call.labels.model, call.at).and_then(|meaning| meaning.cache_minutes);
        by_name.unwrap_or_else(|| lifetime::minutes_by_provider(call.labels.provider.as_deref().map(as_written)))
            * 60_000
    }

    fn meaning(&mut self, model: &str, at: Option<Time>) -> Option<Meaning<'p>> {
        if !self.meanings.contains_key(model) {
            self.meanings.insert(model.into(), self.prices.meanings(as_written(model), as_written(&self.agent)));
        }
        let at = at.unwrap_or(self.prices.table_date);
        self.meanings[model].iter().rfind(|meaning| meaning.from <= Some(at)).copied()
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
            StandIn::BuiltInForReseller => format!(
                "The price file's litellm_provider for {model} is not the model's maker; the built-in price was used"
            ),
        }
    }
}

//! List prices, and what a call costs at them.

mod litellm;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;
use foldhash::HashMap;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use rayon::prelude::*;
use serde::{Deserialize, Deserializer};

use crate::session::{Call, Cost, Labels, Money, Name, SessionIndex, Time, Usage};

/// Written by `refresh.py`; its notice is in `prices.LICENSE`.
const EMBEDDED: &str = include_str!("prices.json");
const WEB_SEARCH_USD: f64 = 0.01;

pub struct Prices {
    /// When the embedded table was made, and from what.
    pub date: String,
    pub source: String,
    embedded: HashMap<String, Arc<Model>>,
    overrides: litellm::Models,
}

#[derive(Deserialize)]
struct EmbeddedTable {
    date: String,
    source: String,
    models: Vec<Model>,
}

#[derive(Default, Deserialize)]
struct Model {
    names: Vec<String>,
    /// For each tier, oldest first.
    cards: Vec<Card>,
    /// Tiers and regions that are priced as a multiple of the standard rates.
    #[serde(default)]
    multiples: BTreeMap<String, f64>,
    web_search_usd: Option<f64>,
}

#[derive(Deserialize)]
struct Card {
    tier: Option<String>,
    #[serde(default, deserialize_with = "start_of_day")]
    from: Option<Time>,
    rates: Rates,
    /// A prompt larger than this has the whole call priced at `long_rates`.
    long_above: Option<u64>,
    long_rates: Option<Rates>,
}

/// US dollars per million tokens.
#[derive(Clone, Copy, Default, Deserialize)]
struct Rates {
    input: f64,
    output: f64,
    cache_read: Option<f64>,
    cache_write: Option<f64>,
    cache_write_1h: Option<f64>,
}

fn start_of_day<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Time>, D::Error> {
    let day = String::deserialize(deserializer)?.parse::<Date>().and_then(|date| date.to_zoned_datetime(TimeZone::UTC));
    day.map(|day| Some(day.timestamp().into())).map_err(serde::de::Error::custom)
}

/// The rates that apply to one call.
pub struct Quote {
    rates: Rates,
    multiple: f64,
    is_claude: bool,
    web_search_usd: f64,
    /// The call's tier has no rate, so the standard one stands in.
    lacks_tier: bool,
}

impl Quote {
    pub fn cost(&self, usage: &Usage, web_searches: u32) -> Money {
        let Rates { input, output, cache_read, cache_write, cache_write_1h } = self.rates;
        // Anthropic's writes always cost more than input; other providers' only where a rate says so.
        let (write_factor, write_1h_factor) = if self.is_claude { (1.25, Some(2.0)) } else { (1.0, None) };
        let write = cache_write.unwrap_or(input * write_factor);
        let write_1h = cache_write_1h.or(write_1h_factor.map(|factor| input * factor)).unwrap_or(write);
        let buckets = [
            (usage.input, input),
            (usage.cache_read, cache_read.unwrap_or(input)),
            (usage.cache_write - usage.cache_write_1h, write),
            (usage.cache_write_1h, write_1h),
            (usage.output, output),
        ];
        let tokens: f64 = buckets.iter().map(|(tokens, rate)| *tokens as f64 * rate).sum();
        Money::from_units(tokens * self.multiple / 1e6 + f64::from(web_searches) * self.web_search_usd)
    }
}

impl Model {
    /// A tier's first rates also cover the time before them, for they are dated from when they were first listed.
    fn card(&self, tier: Option<&str>, at: Option<Time>) -> Option<&Card> {
        let mut cards = self.cards.iter().filter(|card| card.tier.as_deref() == tier);
        let first = cards.next()?;
        Some(cards.rfind(|card| at.is_none() || card.from <= at).unwrap_or(first))
    }

    fn quote(&self, call: &Call) -> Option<Quote> {
        let Labels { model, tier, region, .. } = &*call.labels;
        let multiple = |name: &Option<Name>| self.multiples.get(name.as_deref()?).copied();
        let tier_card = tier.as_deref().and_then(|tier| self.card(Some(tier), call.at));
        let card = tier_card.or_else(|| self.card(None, call.at))?;
        let is_long = card.long_above.is_some_and(|threshold| call.context_tokens > threshold);
        Some(Quote {
            rates: card.long_rates.filter(|_| is_long).unwrap_or(card.rates),
            multiple: multiple(tier).filter(|_| tier_card.is_none()).unwrap_or(1.0) * multiple(region).unwrap_or(1.0),
            is_claude: model.contains("claude"),
            web_search_usd: self.web_search_usd.unwrap_or(WEB_SEARCH_USD),
            lacks_tier: tier.is_some() && tier_card.is_none() && multiple(tier).is_none(),
        })
    }
}

impl Prices {
    pub fn embedded() -> Prices {
        let EmbeddedTable { date, source, models } =
            serde_json::from_str(EMBEDDED).expect("the embedded table is valid");
        let mut embedded = HashMap::default();
        for mut model in models {
            let (names, model) = (std::mem::take(&mut model.names), Arc::new(model));
            embedded.extend(names.into_iter().map(|name| (name, model.clone())));
        }
        Prices { date, source, embedded, overrides: litellm::Models::default() }
    }

    /// Models in a LiteLLM price file take its rates; the others keep the embedded ones.
    pub fn override_with(&mut self, litellm_json: &str) -> Result<()> {
        self.overrides = litellm::read(litellm_json)?;
        Ok(())
    }

    /// Names match whole or not at all: neighbours such as `opus-4-1` and `opus-4-5` differ threefold.
    fn model(&self, name: &str) -> Option<&Model> {
        let spellings = spellings(name);
        let resold = self.overrides.resold.get(name);
        let first_party = |table| spellings.iter().find_map(|name| HashMap::get(table, *name));
        // A reseller's price applies where the name says that the call went through the reseller.
        let through_reseller = resold.filter(|_| spellings[1] != spellings[2]);
        through_reseller
            .or_else(|| first_party(&self.overrides.direct))
            .or_else(|| first_party(&self.embedded))
            .or(resold)
            .map(|model| &**model)
    }

    pub fn quote(&self, call: &Call) -> Option<Quote> {
        self.model(&call.labels.model)?.quote(call)
    }

    /// Gives a list price to each call that has no recorded cost. Returns notes on the rates that were missing.
    pub fn apply(&self, sessions: &mut [SessionIndex]) -> Vec<String> {
        let price_session = |session: &mut SessionIndex| {
            let mut unlisted_tiers = BTreeSet::new();
            for calls in session.calls.chunk_by_mut(|a, b| Arc::ptr_eq(&a.labels, &b.labels)) {
                let model = self.model(&calls[0].labels.model);
                for call in calls.iter_mut().filter(|call| call.cost == Cost::Unpriced) {
                    // A bare total cannot be priced, since its parts have different rates.
                    if let Some(usage) = call.usage.get().filter(|usage| usage.unsplit == 0)
                        && let Some(quote) = model.and_then(|model| model.quote(call))
                    {
                        call.cost = Cost::Listed(quote.cost(&usage, call.web_searches));
                        unlisted_tiers.extend(
                            call.labels
                                .tier
                                .clone()
                                .filter(|_| quote.lacks_tier)
                                .map(|tier| (call.labels.model.clone(), tier)),
                        );
                    }
                }
            }
            unlisted_tiers
        };
        let unlisted_tiers: BTreeSet<(Name, Name)> = sessions.par_iter_mut().flat_map_iter(price_session).collect();
        let note = |(model, tier)| format!("No {tier} rate is known for {model}; its standard rate was used.");
        unlisted_tiers.into_iter().map(note).collect()
    }
}

/// A name as written, then without its context suffix, its provider, its Bedrock version and its date, in turn.
fn spellings(name: &str) -> [&str; 5] {
    let sized = name.strip_suffix("[1m]").unwrap_or(name);
    let unprefixed = sized.strip_prefix("anthropic/").or_else(|| sized.strip_prefix("openai/"));
    let unprefixed = unprefixed.or_else(|| Some(sized.split_once("anthropic.")?.1)).unwrap_or(sized);
    let unversioned =
        ["-v1:0", "-v2:0", "-v1"].iter().find_map(|version| unprefixed.strip_suffix(version)).unwrap_or(unprefixed);
    let without_date = |shape: &str| {
        let (rest, date) = unversioned.split_at_checked(unversioned.len().checked_sub(shape.len())?)?;
        let fits = |(found, wanted): (u8, u8)| if wanted == b'#' { found.is_ascii_digit() } else { found == wanted };
        date.bytes().zip(shape.bytes()).all(fits).then_some(rest)
    };
    let undated = ["-20######", "@20######", "-20##-##-##"].into_iter().find_map(without_date).unwrap_or(unversioned);
    [name, sized, unprefixed, unversioned, undated]
}

//! A model's rate cards, and which of their rates a call pays.

use std::collections::BTreeMap;

use jiff::civil::{Date, Weekday};
use jiff::tz::TimeZone;
use serde::Deserialize;

use super::rates::Rates;
use crate::session::Time;

#[derive(Default, Deserialize)]
pub struct Model {
    pub names: Vec<String>,
    /// The cards of each tier, oldest first. The first standard card has no date.
    pub cards: Vec<Card>,
    /// Multiples of the standard rates: for regions, and for tiers on days when they have no card.
    #[serde(default)]
    pub multiples: BTreeMap<String, f64>,
    pub web_search_usd: Option<f64>,
}

/// The rates of one tier from one day on.
#[derive(Deserialize)]
pub struct Card {
    /// `None` is the standard tier.
    pub tier: Option<String>,
    pub from: Option<Day>,
    pub rates: Rates,
    /// Prompt sizes, smallest first, above which the whole call has other rates.
    #[serde(default)]
    pub long: Vec<(u64, Rates)>,
    pub peak: Option<Peak>,
}

/// The hours at which a model costs more.
#[derive(Deserialize)]
pub struct Peak {
    /// Where each stretch starts and ends, in minutes of the UTC day.
    minutes: Vec<(i16, i16)>,
    #[serde(default)]
    weekdays_only: bool,
    rates: Rates,
}

/// A date, as its first instant in UTC.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub struct Day(pub Time);

/// What a call's rates depend on.
#[derive(Clone, Copy)]
pub struct Terms<'a> {
    pub at: Time,
    pub tier: Option<&'a str>,
    pub prompt_tokens: u64,
}

impl Model {
    /// The rates on these terms. A tier that the model lacks is priced as the standard one.
    pub fn rates(&self, terms: Terms<'_>) -> Option<Rates> {
        let card = self.card(terms)?;
        let rates = card.rates_for(terms);
        match (terms.tier, &card.tier) {
            (Some(tier), None) => Some(rates.times(self.multiple(tier).unwrap_or(1.0))),
            _ => Some(rates),
        }
    }

    pub fn multiple(&self, tier_or_region: &str) -> Option<f64> {
        self.multiples.get(tier_or_region).copied()
    }

    pub fn has_tier(&self, tier: &str) -> bool {
        self.multiples.contains_key(tier) || self.cards.iter().any(|card| card.tier.as_deref() == Some(tier))
    }

    pub fn has_long_rates(&self, terms: Terms<'_>) -> bool {
        self.card(terms).is_some_and(|card| !card.long.is_empty())
    }

    /// The tier's card of the day, or else the standard one.
    fn card(&self, terms: Terms<'_>) -> Option<&Card> {
        let in_force = |card: &&Card| card.from.is_none_or(|Day(from)| from <= terms.at);
        let latest = |tier| self.cards.iter().filter(in_force).rfind(|card| card.tier.as_deref() == tier);
        latest(terms.tier).or_else(|| latest(None))
    }
}

impl Card {
    fn rates_for(&self, terms: Terms<'_>) -> Rates {
        if let Some((_, rates)) = self.long.iter().rfind(|(above, _)| terms.prompt_tokens > *above) {
            return *rates;
        }
        match &self.peak {
            Some(peak) if peak.includes(terms.at) => peak.rates,
            _ => self.rates,
        }
    }
}

impl Peak {
    fn includes(&self, at: Time) -> bool {
        let utc = TimeZone::UTC.to_datetime(at.timestamp());
        if self.weekdays_only && matches!(utc.weekday(), Weekday::Saturday | Weekday::Sunday) {
            return false;
        }
        let minute = i16::from(utc.hour()) * 60 + i16::from(utc.minute());
        self.minutes.iter().any(|&(start, end)| (start..end).contains(&minute))
    }
}

impl TryFrom<String> for Day {
    type Error = String;

    fn try_from(date: String) -> Result<Day, String> {
        let start = date.parse::<Date>().and_then(|date| date.to_zoned_datetime(TimeZone::UTC));
        start.map(|start| Day(start.timestamp().into())).map_err(|error| error.to_string())
    }
}

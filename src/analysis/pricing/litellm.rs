//! Reads a price file in LiteLLM's format: an object keyed by model name, with rates in dollars per token.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use foldhash::HashMap;
use serde_json::{Map, Value};

use super::model::{Card, Model};
use super::rates::{ListedRates, Rates};
use crate::session::SharedSort;

/// Our name for each tier, and the suffix of its keys.
const TIERS: [(Option<&str>, &str); 5] = [
    (None, ""),
    (Some("fast"), "_priority"),
    (Some("flex"), "_flex"),
    (Some("batch"), "_batches"),
    (Some("ultrafast"), "_ultrafast"),
];
/// Keys that describe the file, not a model.
const NOT_MODELS: [&str; 2] = ["sample_spec", "fallback_generalizations"];
/// A longer chain of aliases is taken for a loop.
const MAX_ALIASES: usize = 8;

/// The models of a file. Names are in lower case.
#[derive(Default)]
pub struct PriceFile {
    pub by_key: HashMap<String, Arc<Model>>,
    /// The entries that are their makers' own, by name: `zai/glm-5` is here as `glm-5`.
    pub from_makers: HashMap<String, Arc<Model>>,
}

pub fn read(json: &str) -> Result<PriceFile> {
    let entries: Map<String, Value> = serde_json::from_str(json).context("not a JSON object of model prices")?;
    let mut file = PriceFile::default();
    for (key, entry) in entries.iter().filter(|(key, _)| !NOT_MODELS.contains(&key.as_str())) {
        let Some(entry) = follow_aliases(entry, &entries) else { continue };
        let name = key.trim().to_ascii_lowercase();
        let model = model(entry, name.contains("claude")).with_context(|| format!("model {key}"))?;
        if let Some(model) = model {
            let provider = entry["litellm_provider"].as_str().filter(|provider| !provider.trim().is_empty());
            file.add(name, provider, Arc::new(model));
        }
    }
    ensure!(!file.by_key.is_empty(), "no model in it has input_cost_per_token and output_cost_per_token");
    Ok(file)
}

impl PriceFile {
    fn add(&mut self, key: String, provider: Option<&str>, model: Arc<Model>) {
        match key.split_once('/') {
            None if provider.is_none_or(|provider| is_maker(provider, &key)) => {
                self.from_makers.insert(key.clone(), model.clone());
            }
            // A key without a prefix comes first, wherever it stands in the file.
            Some((prefix, name)) if is_maker(prefix, name) => {
                self.from_makers.entry(name.to_owned()).or_insert_with(|| model.clone());
            }
            _ => {}
        }
        self.by_key.insert(key, model);
    }
}

/// Whether a provider makes the model and does not just resell it. Letter case and punctuation do not matter.
fn is_maker(provider: &str, model: &str) -> bool {
    let letters: String = provider.chars().filter(char::is_ascii_alphanumeric).collect();
    match letters.to_ascii_lowercase().as_str() {
        "anthropic" | "openai" | "gemini" | "zai" | "moonshot" | "deepseek" | "minimax" | "xai" | "mistral" => true,
        "google" => model.starts_with("gemini"),
        "moonshotai" => model.starts_with("kimi"),
        "dashscope" => model.starts_with("qwen") || model.starts_with("qwq"),
        _ => false,
    }
}

/// The first entry with rates, starting from this one.
fn follow_aliases<'a>(entry: &'a Value, entries: &'a Map<String, Value>) -> Option<&'a Value> {
    let in_any_case = |name: &str| Some(entries.iter().find(|(key, _)| key.eq_ignore_ascii_case(name))?.1);
    let named = |name: &str| entries.get(name).or_else(|| in_any_case(name));
    let chain = std::iter::successors(Some(entry), |entry| named(entry["alias_of"].as_str()?));
    chain.take(MAX_ALIASES).find(|entry| !entry["input_cost_per_token"].is_null() || entry["tiered_pricing"].is_array())
}

fn model(entry: &Value, is_claude: bool) -> Result<Option<Model>> {
    let mut model = Model::default();
    for (tier, suffix) in TIERS {
        let mut steps = steps_by_suffix(entry, suffix)?;
        if tier.is_none() {
            let ranges = steps_by_range(entry).context("tiered_pricing")?;
            if !ranges.is_empty() {
                steps = ranges;
            }
            if steps.is_empty() {
                return Ok(None);
            }
        }
        model.cards.extend(card(tier, steps, is_claude));
    }
    for (name, multiple) in entry["provider_specific_entry"].as_object().into_iter().flatten() {
        model.multiples.extend(multiple.as_f64().map(|multiple| (name.clone(), multiple)));
    }
    model.web_search_usd = entry["search_context_cost_per_query"]["search_context_size_medium"].as_f64();
    Ok(Some(model))
}

/// Rates by the prompt size above which they hold, smallest first.
type Steps = Vec<(u64, ListedRates)>;

fn card(tier: Option<&str>, steps: Steps, is_claude: bool) -> Option<Card> {
    let complete = if is_claude { with_claude_writes } else { Rates::from };
    let mut steps = steps.into_iter().map(|(above, listed)| (above, complete(listed)));
    let (_, rates) = steps.next()?;
    Some(Card { tier: tier.map(str::to_owned), from: None, rates, long: steps.collect(), peak: None })
}

/// Anthropic's cache writes always cost more than input, whether or not the file says so.
fn with_claude_writes(mut listed: ListedRates) -> Rates {
    listed.cache_write.get_or_insert(listed.input * 1.25);
    listed.cache_write_1h.get_or_insert(listed.input * 2.0);
    listed.into()
}

/// The steps of one tier, from keys such as `input_cost_per_token_above_200k_tokens_priority`.
fn steps_by_suffix(entry: &Value, tier_suffix: &str) -> Result<Steps> {
    let Some(usual) = rates(entry, tier_suffix, None)? else { return Ok(Steps::new()) };
    let keys = entry.as_object().into_iter().flat_map(Map::keys);
    let thresholds: BTreeSet<u32> = keys.filter_map(|key| threshold_in_thousands(key)).collect();
    let mut steps = vec![(0, usual)];
    for thousands in thresholds {
        let long = rates(entry, &format!("_above_{thousands}k_tokens{tier_suffix}"), Some(usual))?;
        steps.extend(long.map(|long| (u64::from(thousands) * 1000, long)));
    }
    Ok(steps)
}

fn threshold_in_thousands(key: &str) -> Option<u32> {
    let (thousands, _) = key.strip_prefix("input_cost_per_token_above_")?.split_once("k_tokens")?;
    thousands.parse().ok()
}

/// The steps in `tiered_pricing`, each of which has its rates and a `range` of prompt sizes.
fn steps_by_range(entry: &Value) -> Result<Steps> {
    let usual = rates(entry, "", None)?;
    let mut steps = Steps::new();
    for step in entry["tiered_pricing"].as_array().into_iter().flatten() {
        if let Some(rates) = rates(step, "", usual)? {
            let above = step["range"][0].as_f64().context("rates without a range of prompt sizes")?;
            steps.push((above as u64, rates));
        }
    }
    steps.shared_sort_by_key(|(above, _)| *above);
    // One range says that the price is flat, which is not the same as saying nothing of long prompts.
    if let [only] = steps[..] {
        steps.push(only);
    }
    Ok(steps)
}

/// The rates whose keys end in `suffix`, if input has one. Those that are not given are taken from `usual`.
fn rates(entry: &Value, suffix: &str, usual: Option<ListedRates>) -> Result<Option<ListedRates>> {
    let rate = |stem: &str| usd_per_million(entry, &format!("{stem}{suffix}"));
    let output = rate("output_cost_per_token")?.or(usual.map(|usual| usual.output));
    let Some((input, output)) = rate("input_cost_per_token")?.zip(output) else { return Ok(None) };
    Ok(Some(ListedRates {
        input,
        output,
        cache_read: rate("cache_read_input_token_cost")?.or(usual.and_then(|usual| usual.cache_read)),
        cache_write: rate("cache_creation_input_token_cost")?.or(usual.and_then(|usual| usual.cache_write)),
        // Despite its name, this is the rate of a write that lives for one hour.
        cache_write_1h: rate("cache_creation_input_token_cost_above_1hr")?,
    }))
}

fn usd_per_million(entry: &Value, key: &str) -> Result<Option<f64>> {
    let value = &entry[key];
    match value.as_f64() {
        Some(usd) if usd >= 0.0 => Ok(Some(usd * 1e6)),
        _ if value.is_null() => Ok(None),
        _ => bail!("{key} is {value}, not a price"),
    }
}

//! Reads a price file in LiteLLM's format: an object keyed by model name, with rates in dollars per token.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use foldhash::HashMap;
use serde_json::{Map, Value};

use super::{Card, Model, Rates};

/// Our name for each tier, and the suffix of its keys.
const TIERS: [(Option<&str>, &str); 5] = [
    (None, ""),
    (Some("fast"), "_priority"),
    (Some("flex"), "_flex"),
    (Some("batch"), "_batches"),
    (Some("ultrafast"), "_ultrafast"),
];

#[derive(Default)]
pub struct Models {
    pub direct: HashMap<String, Arc<Model>>,
    /// Listed by someone other than Anthropic or OpenAI, often under the same name at another price.
    pub resold: HashMap<String, Arc<Model>>,
}

pub fn read(json: &str) -> Result<Models> {
    let file: Map<String, Value> = serde_json::from_str(json).context("not a JSON object of model prices")?;
    let mut models = Models::default();
    for (name, entry) in
        file.iter().filter(|(name, _)| !matches!(name.as_str(), "sample_spec" | "fallback_generalizations"))
    {
        let targets = std::iter::successors(Some(entry), |entry| file.get(entry["alias_of"].as_str()?));
        let Some(entry) = targets.take(8).find(|entry| !entry["input_cost_per_token"].is_null()) else { continue };
        if let Some(model) = model(entry).with_context(|| format!("model {name}"))? {
            let is_direct =
                entry["litellm_provider"].as_str().is_none_or(|provider| matches!(provider, "anthropic" | "openai"));
            if is_direct { &mut models.direct } else { &mut models.resold }.insert(name.clone(), Arc::new(model));
        }
    }
    ensure!(
        !models.direct.is_empty() || !models.resold.is_empty(),
        "no model in it has input_cost_per_token and output_cost_per_token"
    );
    Ok(models)
}

fn model(entry: &Value) -> Result<Option<Model>> {
    let threshold =
        |key: &String| key.strip_prefix("input_cost_per_token_above_")?.split_once("k_tokens")?.0.parse::<u32>().ok();
    let thousands = entry.as_object().into_iter().flat_map(Map::keys).filter_map(threshold).min();
    let mut model = Model::default();
    for (tier, suffix) in TIERS {
        if let Some(usual) = rates(entry, suffix, None)? {
            let long =
                thousands.map(|thousands| rates(entry, &format!("_above_{thousands}k_tokens{suffix}"), Some(usual)));
            let (tier, long_above) = (tier.map(str::to_owned), thousands.map(|thousands| u64::from(thousands) * 1000));
            model.cards.push(Card {
                tier,
                from: None,
                rates: usual,
                long_above,
                long_rates: long.transpose()?.flatten(),
            });
        }
    }
    let multiples = entry["provider_specific_entry"].as_object().into_iter().flatten();
    model.multiples = multiples.filter_map(|(name, multiple)| Some((name.clone(), multiple.as_f64()?))).collect();
    model.web_search_usd = entry["search_context_cost_per_query"]["search_context_size_medium"].as_f64();
    Ok(model.card(None, None).is_some().then_some(model))
}

/// The rates whose keys end in `suffix`. Those that are not given are taken from `usual`.
fn rates(entry: &Value, suffix: &str, usual: Option<Rates>) -> Result<Option<Rates>> {
    let rate = |stem: &str| {
        let key = format!("{stem}{suffix}");
        match (&entry[&key], entry[&key].as_f64()) {
            (Value::Null, _) => Ok(None),
            (_, Some(usd)) if usd >= 0.0 => Ok(Some(usd * 1e6)),
            (other, _) => bail!("{key} is {other}, not a price"),
        }
    };
    let output = rate("output_cost_per_token")?.or(usual.map(|usual| usual.output));
    let Some((input, output)) = rate("input_cost_per_token")?.zip(output) else { return Ok(None) };
    let usual = usual.unwrap_or_default();
    Ok(Some(Rates {
        input,
        output,
        cache_read: rate("cache_read_input_token_cost")?.or(usual.cache_read),
        cache_write: rate("cache_creation_input_token_cost")?.or(usual.cache_write),
        // Despite its name, this is the rate of a write that lives for one hour.
        cache_write_1h: rate("cache_creation_input_token_cost_above_1hr")?,
    }))
}

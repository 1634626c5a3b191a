//! How long a prompt stays cached when its call did not ask for longer.

use super::names::ModelName;

/// Anthropic's lifetime, which is also assumed for other makers.
const USUAL_MINUTES: u64 = 5;
/// OpenAI names five to ten minutes, and a miss is "idle" only past both.
const OPENAI_MINUTES: u64 = 10;
/// OpenAI promises this much from GPT-5.6 on.
const NEWER_GPT_MINUTES: u64 = 30;
const FIRST_NEWER_GPT: (u32, u32) = (5, 6);

/// The lifetime that a model's name tells, whoever serves the model.
pub fn minutes_by_name(name: &ModelName) -> Option<u64> {
    let version = gpt_version(name.spellings.last()?)?;
    Some(if version >= FIRST_NEWER_GPT { NEWER_GPT_MINUTES } else { OPENAI_MINUTES })
}

pub fn minutes_by_provider(provider: Option<&str>) -> u64 {
    if provider == Some("openai") { OPENAI_MINUTES } else { USUAL_MINUTES }
}

/// Reads `gpt-5.6-sol`, `gpt-5-6-sol` and `gpt-6-astra`. The four digits of `gpt-4-0613` are a date.
fn gpt_version(name: &str) -> Option<(u32, u32)> {
    let mut parts = name.strip_prefix("gpt-")?.split(['.', '-']);
    let major = parts.next()?.parse().ok()?;
    let minor = parts.next().filter(|part| part.len() <= 2).and_then(|part| part.parse().ok());
    Some((major, minor.unwrap_or(0)))
}

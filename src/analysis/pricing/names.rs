//! The spellings of a model's name: what gateways add to it, and what that says about where the call ran.
//!
//! Names match whole or not at all, since neighbours such as `opus-4-1` and `opus-4-5` differ threefold.

/// What may stand before a slash. After anything else, such as `ollama/`, the maker's price cannot be assumed.
const ROUTES: [&str; 32] = [
    "alibaba",
    "amazon-bedrock",
    "anthropic",
    "azure",
    "azure_ai",
    "bedrock",
    "dashscope",
    "deepseek",
    "deepseek-ai",
    "eu",
    "gemini",
    "global",
    "google",
    "google-vertex",
    "litellm_proxy",
    "minimax",
    "minimaxai",
    "models",
    "moonshot",
    "moonshotai",
    "openai",
    "openrouter",
    "publishers",
    "qwen",
    "responses",
    "us",
    "us-gov",
    "vertex",
    "vertex_ai",
    "z-ai",
    "zai",
    "zai-org",
];
/// How Bedrock's ids begin, after their region. In DeepSeek's the maker is also the start of the name.
const BEDROCK_MAKERS: [(&str, &str); 8] = [
    ("anthropic.", ""),
    ("openai.", ""),
    ("zai.", ""),
    ("moonshot.", ""),
    ("moonshotai.", ""),
    ("minimax.", ""),
    ("qwen.", ""),
    ("deepseek.", "deepseek-"),
];
/// Endings that leave the price as it is, in the order in which they come off. `#` stands for a digit.
const ENDINGS: [&[&str]; 4] = [
    // OpenRouter's choices of host or mode. Its `:free` and `:batch` change the price.
    &[":nitro", ":floor", ":exacto", ":thinking", ":online"],
    // Vertex.
    &["@default", "@latest", "@20######", "-maas"],
    // Bedrock's versions.
    &["-v#:#", "-#:#", "-v1", "-v2"],
    &["-20######", "-20##-##-##"],
];

/// A model's name as a call gives it, taken apart. All of it is in lower case.
pub struct ModelName {
    /// The keys under which a price file may list the model at this very gateway, regional premium included.
    pub as_written: Vec<String>,
    /// The names that its maker may have for it, most exact first.
    pub spellings: Vec<String>,
    /// The region that the name pins the call to, as the table calls its premium.
    pub region: Option<&'static str>,
}

impl ModelName {
    pub fn parse(written: &str) -> ModelName {
        let written = written.to_ascii_lowercase();
        let name = written.strip_suffix("[1m]").unwrap_or(&written);
        let (route, id) = name.rsplit_once('/').unwrap_or(("", name));
        let mut parsed =
            ModelName { as_written: vec![written.clone(), name.to_owned()], spellings: Vec::new(), region: None };
        if let Some((geography, model)) = split_bedrock_id(id) {
            parsed.as_written.push(id.to_owned());
            parsed.spellings = spellings(&model);
            parsed.region = bedrock_region(route, geography);
        } else if let Some(location) = vertex_location(route) {
            parsed.spellings = spellings(id);
            parsed.region = (location != "global").then_some("regional");
        } else if route.is_empty() || route.split('/').all(|part| ROUTES.contains(&part)) {
            parsed.spellings = spellings(id);
            parsed.region = azure_region(route);
        }
        parsed
    }
}

/// Splits `us.anthropic.claude-opus-5` into its geography, which may be empty, and its model.
fn split_bedrock_id(id: &str) -> Option<(&str, String)> {
    BEDROCK_MAKERS.iter().find_map(|(maker, start_of_name)| {
        let (before, model) = id.split_once(maker)?;
        if !before.is_empty() && !before.ends_with(['.', ':']) {
            return None;
        }
        let geography = before.trim_end_matches('.').rsplit(':').next()?;
        Some((geography, format!("{start_of_name}{model}")))
    })
}

fn bedrock_region(route: &str, geography: &str) -> Option<&'static str> {
    if geography == "us-gov" || route.contains("us-gov") {
        return Some("aws-gov");
    }
    match geography {
        "" | "global" => None,
        _ => Some("regional"),
    }
}

/// The location in a Vertex resource name, `projects/P/locations/L/publishers/anthropic/models`.
fn vertex_location(route: &str) -> Option<&str> {
    let (_, rest) = route.split_once("/locations/")?;
    let (location, _) = rest.split_once("/publishers/")?;
    Some(location)
}

fn azure_region(route: &str) -> Option<&'static str> {
    match route {
        "azure/us" => Some("azure-us"),
        "azure/eu" => Some("azure-eu"),
        "azure/us-gov" => Some("azure-gov"),
        _ => None,
    }
}

/// A name, and what is left of it as each of its endings comes off.
fn spellings(written: &str) -> Vec<String> {
    let mut spellings = vec![written.to_owned()];
    // Gateways switch Claude's thinking on by name. Other makers' `-thinking` models have prices of their own.
    let plain = written.starts_with("claude-").then(|| written.replacen("-thinking", "", 1));
    let mut name = plain.as_deref().unwrap_or(written);
    if name != written {
        spellings.push(name.to_owned());
    }
    for endings in ENDINGS {
        if let Some(shorter) = endings.iter().find_map(|ending| strip_ending(name, ending)) {
            spellings.push(shorter.to_owned());
            name = shorter;
        }
    }
    spellings.extend(anthropic_spelling(name));
    spellings
}

fn strip_ending<'a>(name: &'a str, ending: &str) -> Option<&'a str> {
    let (rest, end) = name.split_at_checked(name.len().checked_sub(ending.len())?)?;
    let fits = |(found, wanted): (u8, u8)| if wanted == b'#' { found.is_ascii_digit() } else { found == wanted };
    end.bytes().zip(ending.bytes()).all(fits).then_some(rest)
}

/// Gateways write `claude-sonnet-4-6` as `claude-sonnet-4.6` or `claude-4.6-sonnet`.
fn anthropic_spelling(name: &str) -> Option<String> {
    let rest = name.strip_prefix("claude-")?.replace('.', "-");
    if !rest.starts_with(|c: char| c.is_ascii_digit()) {
        return Some(format!("claude-{rest}"));
    }
    let (version, family) = rest.rsplit_once('-')?;
    Some(format!("claude-{family}-{version}"))
}

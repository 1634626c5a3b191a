//! Names that agents give to models which the price tables list under other names.

use super::model::Day;
use super::names::ModelName;
use crate::session::Time;

struct Alias {
    name: &'static str,
    /// The only agent in which the name has this meaning.
    agent: Option<&'static str>,
    /// The first day of this meaning. Of a name's meanings, the later stands lower in the list.
    from: Option<&'static str>,
    model: &'static str,
}

const ALIASES: [Alias; 4] = [
    // Codex's name for the model that it falls back on when the allowance is used up.
    Alias { name: "gpt-reserve", agent: None, from: None, model: "gpt-5.6-luna" },
    Alias { name: "codex-auto-review", agent: None, from: None, model: "gpt-5.4" },
    Alias { name: "codex-auto-review", agent: None, from: Some("2026-07-30"), model: "gpt-5.6-luna" },
    // Other programs may mean the cheaper `gemini-3-flash-preview` by it.
    Alias { name: "gemini-3-flash", agent: Some("gemini-cli"), from: None, model: "gemini-3.5-flash" },
];

/// The models that a name has stood for, oldest first, each with the instant from which it did.
pub fn models_behind(name: &ModelName, agent: &str) -> Vec<(Option<Time>, ModelName)> {
    let applies = |alias: &&Alias| {
        alias.agent.is_none_or(|only| only == agent) && name.spellings.iter().any(|spelling| spelling == alias.name)
    };
    let start = |day: &str| Day::try_from(day.to_owned()).expect("an alias has a valid date").0;
    let behind = |alias: &Alias| ModelName { region: name.region, ..ModelName::parse(alias.model) };
    ALIASES.iter().filter(applies).map(|alias| (alias.from.map(start), behind(alias))).collect()
}

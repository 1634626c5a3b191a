//! What to type instead, for the words that people bring from other tools.

use clap::error::{ContextKind, ContextValue};

pub const PEOPLE: &str = "A person is the first folder under a path that you name. Keep a folder for each person, and \
    name the folder above them: archive/, not archive/*.";

pub fn for_error(error: &clap::Error) -> Option<&'static str> {
    let word = |kind| if let Some(ContextValue::String(word)) = error.get(kind) { word.as_str() } else { "" };
    if word(ContextKind::InvalidArg).starts_with("--by") {
        let means_people = matches!(word(ContextKind::InvalidValue), "people" | "user" | "developer" | "author");
        return means_people.then_some("for people, keep a folder for each, and use: --by person archive/");
    }
    match word(ContextKind::InvalidSubcommand) {
        "daily" => Some("for days, use: abyss summary --by day"),
        "weekly" => Some("for weeks, use: abyss summary --by week"),
        "monthly" => Some("for months, use: abyss summary --by month"),
        "blocks" => Some("for five-hour windows, use: abyss limits"),
        _ => None,
    }
}

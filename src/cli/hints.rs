//! What to type instead, for the words that people bring from other tools.

use clap::error::{ContextKind, ContextValue};

pub const FOLDERS: &str = "A folder is the first one under each path that you name. For people, keep a folder for each \
    and name the one above them: archive/, not archive/*.";

pub fn for_error(error: &clap::Error) -> Option<&'static str> {
    let word = |kind| if let Some(ContextValue::String(word)) = error.get(kind) { word.as_str() } else { "" };
    if word(ContextKind::InvalidArg).starts_with("--by") {
        let means_people = matches!(word(ContextKind::InvalidValue), "person" | "people" | "user" | "developer");
        return means_people.then_some("sessions name no person; keep a folder for each, and use --by folder archive/");
    }
    match word(ContextKind::InvalidSubcommand) {
        "daily" => Some("for days, use: abyss summary --by day"),
        "weekly" => Some("for weeks, use: abyss summary --by week"),
        "monthly" => Some("for months, use: abyss summary --by month"),
        "blocks" => Some("for five-hour windows, use: abyss limits"),
        _ => None,
    }
}

//! Tells which command wrote a file into a folder, since all views give a session's file the same name.

use std::sync::LazyLock;

use regex::Regex;

use crate::render::write::format::Format;
use crate::render::write::html;

const SIGNED: &str = "Written by abyss ";

/// Each view with the key that follows a session's title in JSON, and the columns that follow its id in CSV.
const VIEWS: [(&str, &str, &str); 4] = [
    ("timeline", "start", "kind,agent_id,"),
    ("trajectory", "window", "kind,role,"),
    ("outline", "events", "event,"),
    ("show", "turns", "turn,"),
];

/// The last line of a file whose content would not tell.
pub fn signature(command: &str, format: Format) -> String {
    if matches!(format, Format::Table | Format::Markdown) { format!("\n{SIGNED}{command}\n") } else { String::new() }
}

/// `head` and `tail` are the file's first and last few thousand bytes.
pub fn command_of<'t>(head: &'t str, tail: &'t str, format: Format) -> Option<&'t str> {
    static AFTER_TITLE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""title":(?:null|"(?:[^"\\]|\\.)*"),"(\w+)""#).expect("a valid pattern"));
    match format {
        Format::Table | Format::Markdown => tail.lines().next_back()?.strip_prefix(SIGNED),
        Format::Html => head.split_once(html::GENERATOR)?.1.split('"').next(),
        Format::Json | Format::Jsonl => {
            let found = AFTER_TITLE.captures(head)?;
            VIEWS.iter().find(|(_, key, _)| *key == &found[1]).map(|(command, ..)| *command)
        }
        Format::Csv => {
            let header = head.strip_prefix("agent,session_id,")?;
            VIEWS.iter().find(|(.., columns)| header.starts_with(columns)).map(|(command, ..)| *command)
        }
        // Each has an extension of its own.
        Format::Perfetto | Format::Atif | Format::Folded => None,
    }
}

//! Tells what a person sent from all else that is written with the role `user`.

use super::event::Sender;
use crate::input::{Json, fields};
use crate::session::text::headline;

const PROGRAM_OPENINGS: [&str; 6] = [
    "<local-command-",
    "<teammate-message",
    "<bash-stdout>",
    "<bash-stderr>",
    "[Request interrupted",
    "Stop hook feedback:",
];
const COMMAND_OPENINGS: [&str; 3] = ["<command-name>", "<command-message>", "<bash-input>"];
/// Context that the program or the editor puts in front of a prompt.
const INJECTED_ELEMENTS: [(&str, &str); 3] = [
    ("<system-reminder>", "</system-reminder>"),
    ("<ide_opened_file>", "</ide_opened_file>"),
    ("<ide_selection>", "</ide_selection>"),
];

/// Who sent `text`, which is on `line`.
pub fn sender(line: Json<'_>, text: &str, has_image: bool) -> Sender {
    fields!(line; origin = "origin", source = "promptSource", mode = "commandMode");
    let origin = origin.get("kind").str();
    let text = own_words(text);
    let opens_with = |openings: &[&str]| openings.iter().any(|opening| text.starts_with(opening));
    if text.starts_with("<task-notification>") || [origin, mode.str()].contains(&Some("task-notification")) {
        Sender::Notification
    } else if origin.is_some_and(|origin| origin != "human")
        || source.text() == "system"
        || opens_with(&PROGRAM_OPENINGS)
    {
        Sender::Program
    } else if opens_with(&COMMAND_OPENINGS) {
        Sender::Command
    } else if has_image || !text.is_empty() {
        Sender::Person
    } else {
        Sender::Program
    }
}

/// The text after any injected context.
pub fn own_words(text: &str) -> &str {
    let mut text = text.trim_start();
    while let Some((_, close)) = INJECTED_ELEMENTS.iter().find(|(open, _)| text.starts_with(open)) {
        text = text.split_once(close).map_or("", |(_, rest)| rest.trim_start());
    }
    text
}

/// A prompt as a title. A command shows as it was typed.
pub fn title(text: &str) -> Option<String> {
    let text = own_words(text);
    let element = |name: &str| Some(text.split_once(&format!("<{name}>"))?.1.split_once(&format!("</{name}>"))?.0);
    if !COMMAND_OPENINGS.iter().any(|opening| text.starts_with(opening)) {
        headline(text)
    } else if let Some(line) = element("bash-input") {
        headline(&format!("!{line}"))
    } else {
        let command = element("command-name").or_else(|| element("command-message"))?;
        headline(&format!("{command} {}", element("command-args").unwrap_or_default()))
    }
}

//! Tells what a person wrote from what Claude Code sends under the role `user`.

use std::sync::LazyLock;

use memchr::memmem::Finder;
use regex::Regex;

use crate::formats::capture::message::Cue;
use crate::formats::shared::finder;
use crate::session::text::headline;

const SUMMARY_OPENING: &str = "This session is being continued from a previous conversation";
const LABEL_REQUEST: &str = "Describe your most recent action in 3-5 words";
const RECAP_REQUEST: &str = "The user stepped away and is coming back";
const PROGRAM_ELEMENTS: [&str; 14] = [
    "system-reminder",
    "command-name",
    "command-message",
    "command-args",
    "local-command-stdout",
    "local-command-stderr",
    "local-command-caveat",
    "task-notification",
    "agent-message",
    "user-prompt-submit-hook",
    "bash-input",
    "bash-stdout",
    "bash-stderr",
    "tools-used-before-summary",
];
const PROGRAM_LINES: [&str; 4] = [
    "[Request interrupted by user",
    "[Image:",
    "Another Claude session sent a message",
    "That \"other Claude session\" is",
];

pub fn cue(text: &str) -> Cue {
    let contains = |words: &Finder<'_>| words.find(text.as_bytes()).is_some();
    if text.trim_start().starts_with(SUMMARY_OPENING) {
        Cue::Summary
    } else if contains(finder!(LABEL_REQUEST)) || contains(finder!(RECAP_REQUEST)) {
        Cue::Aside
    } else if contains(finder!("[SUGGESTION MODE")) {
        Cue::Suggestion
    } else {
        Cue::None
    }
}

/// The start of the person's own words, if there are any.
pub fn title(text: &str) -> Option<String> {
    static OPENING_TAG: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&format!("<({})[ \\t\\r\\n>]", PROGRAM_ELEMENTS.join("|"))).expect("a valid pattern")
    });
    let (mut words, mut rest) = (String::new(), text);
    while let Some(tag) = rest.contains('<').then(|| OPENING_TAG.captures(rest)).flatten() {
        let (before, element) = rest.split_at(tag.get_match().start());
        words += before;
        rest = element.split_once(&format!("</{}>", &tag[1])).map_or("", |(_, after)| after);
    }
    words += rest;
    let is_own = |line: &&str| !PROGRAM_LINES.iter().any(|opening| line.trim_start().starts_with(opening));
    let words = words.lines().filter(is_own).collect::<Vec<_>>().join(" ");
    headline(&words).filter(|_| !words.trim_start().starts_with(SUMMARY_OPENING))
}

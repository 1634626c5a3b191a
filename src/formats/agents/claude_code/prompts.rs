//! Tells what a person typed from all else that Claude Code sends with the role `user`.
//!
//! A transcript has a line for each message, so how a text opens says who sent it. A request joins neighbouring
//! messages into one, so there the person's words are what is left once the program's are taken out.

use std::sync::LazyLock;

use regex::Regex;

use crate::formats::agents::skill_named;
use crate::formats::shared::strings::finder;
use crate::session::Name;

const INTERRUPTION: &str = "[Request interrupted";

/// The built-in commands that start work although they print something, which others do in place of any work.
const PRINTING_AND_WORKING: [&str; 2] = ["/goal", "/plan"];

/// Who a text is from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Author {
    Person,
    /// A slash command or a shell line that the person typed, in the program's markup.
    Command,
    /// A notification that a subagent or a background job has ended.
    Notification,
    /// The summary that a compaction leaves.
    Summary,
    Program,
}

/// Elements that the program or the editor puts around a prompt, and that say nothing of who sent it.
const CONTEXT_ELEMENTS: [&str; 5] =
    ["system-reminder", "ide_opened_file", "ide_selection", "user-prompt-submit-hook", "tools-used-before-summary"];

const ELEMENTS: [(&str, Author); 12] = [
    ("command-name", Author::Command),
    ("command-message", Author::Command),
    ("command-args", Author::Command),
    ("bash-input", Author::Command),
    ("task-notification", Author::Notification),
    ("local-command-stdout", Author::Program),
    ("local-command-stderr", Author::Program),
    ("local-command-caveat", Author::Program),
    ("bash-stdout", Author::Program),
    ("bash-stderr", Author::Program),
    ("agent-message", Author::Program),
    ("teammate-message", Author::Program),
];

/// The openings of the lines that the program writes without markup.
const PROGRAM_LINES: [&str; 5] = [
    INTERRUPTION,
    "[Image:",
    "<local-command-",
    "Another Claude session sent a message",
    "That \"other Claude session\" is",
];

/// The openings of the messages that the program wrote from start to end.
const PROGRAM_MESSAGES: [(&str, Author); 3] = [
    (SUMMARY_OPENING, Author::Summary),
    ("Stop hook feedback:", Author::Program),
    ("Base directory for this skill:", Author::Program),
];

const SUMMARY_OPENING: &str = "This session is being continued from a previous conversation";

/// A stretch of a text that has one author.
struct Part<'a> {
    text: &'a str,
    /// `None` for context that was put around a prompt.
    author: Option<Author>,
}

/// Splits the first part off a text that does not start with white space.
fn first_part(text: &str) -> Part<'_> {
    if let Some((name, author)) = opening_element(text) {
        let closing = format!("</{name}>");
        let end = text.find(&closing).map_or(text.len(), |start| start + closing.len());
        return Part { text: &text[..end], author };
    }
    if let Some((_, author)) = PROGRAM_MESSAGES.iter().find(|(opening, _)| text.starts_with(opening)) {
        return Part { text, author: Some(*author) };
    }
    let line = text.lines().next().unwrap_or(text);
    let is_programs = PROGRAM_LINES.iter().any(|opening| line.starts_with(opening));
    Part { text: line, author: Some(if is_programs { Author::Program } else { Author::Person }) }
}

/// The element that a text opens with, and its author.
fn opening_element(text: &str) -> Option<(&str, Option<Author>)> {
    let (name, _) = text.strip_prefix('<')?.split_once(['>', ' ', '\t', '\r', '\n'])?;
    let author = ELEMENTS.iter().find(|(known, _)| *known == name).map(|(_, author)| *author);
    (author.is_some() || CONTEXT_ELEMENTS.contains(&name)).then_some((name, author))
}

fn parts(text: &str) -> impl Iterator<Item = Part<'_>> {
    let mut rest = text.trim_start();
    std::iter::from_fn(move || {
        if rest.is_empty() {
            return None;
        }
        let part = first_part(rest);
        rest = rest[part.text.len()..].trim_start();
        Some(part)
    })
}

/// Who sent a single message, or `None` if it holds nothing but context.
pub fn author(text: &str) -> Option<Author> {
    parts(text).find_map(|part| part.author)
}

/// The lines that the person wrote, without the tags around what they pasted.
fn own_words(text: &str) -> String {
    static PASTE_TAGS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"<pasted_content\b[^>]*>\n?|\n?</pasted_content\b[^>]*>").expect("a valid pattern")
    });
    let own = parts(text).filter(|part| part.author == Some(Author::Person));
    let words = own.map(|part| part.text).collect::<Vec<_>>().join("\n");
    if words.contains("pasted_content") { PASTE_TAGS.replace_all(&words, "").into_owned() } else { words }
}

/// What the person typed last, in a request's message that may join several.
pub fn typed_in_request(text: &str) -> String {
    // A command that only printed something started no work. One that did is followed by its expansion.
    let after_output =
        ["</local-command-stdout>", "</bash-stdout>"].iter().filter_map(|end| Some(text.rfind(end)? + end.len()));
    as_typed(&text[after_output.max().unwrap_or(0)..])
}

/// Whether the person broke off the agent's work, so that what they typed next stands beside a tool's result.
pub fn has_interruption(text: &str) -> bool {
    finder!("[Request interrupted").find(text.as_bytes()).is_some()
}

/// Whether the program says in this text that the person stopped the agent. Words that only quote it do not.
pub fn is_interruption(text: &str) -> bool {
    has_interruption(text) && parts(text).any(|part| part.text.starts_with(INTERRUPTION))
}

/// Like [`is_interruption`], for a single message. A summary or a subagent's report may quote a whole line.
pub fn opens_with_interruption(text: &str) -> bool {
    text.trim_start().starts_with(INTERRUPTION)
}

/// Whether a text opens with what a built-in command printed.
pub fn is_command_output(text: &str) -> bool {
    text.trim_start().starts_with("<local-command-std")
}

pub fn works_after_printing(skill: &str) -> bool {
    PRINTING_AND_WORKING.contains(&skill)
}

/// The last slash command in a text, unless it only printed something or was broken off.
pub fn skill(text: &str) -> Option<Name> {
    finder!("<command-name>").find(text.as_bytes())?;
    parts(text).fold(None, |skill, part| match part.text.strip_prefix("<command-name>") {
        Some(name) => skill_named(name.strip_suffix("</command-name>")?),
        None if is_command_output(part.text) => skill.filter(|skill| works_after_printing(skill)),
        None if part.text.starts_with(INTERRUPTION) => None,
        None => skill,
    })
}

/// A prompt as the person typed it.
pub fn as_typed(text: &str) -> String {
    let command = if author(text) == Some(Author::Command) { typed_command(text) } else { None };
    command.unwrap_or_else(|| own_words(text))
}

/// A slash command or shell line without its markup.
fn typed_command(text: &str) -> Option<String> {
    let element = |name: &str| {
        let (_, rest) = text.split_once(&format!("<{name}>"))?;
        rest.split_once(&format!("</{name}>")).map(|(content, _)| content)
    };
    if let Some(line) = element("bash-input") {
        return Some(format!("!{line}"));
    }
    let command = element("command-name").or_else(|| element("command-message"))?;
    Some(format!("{command} {}", element("command-args").unwrap_or_default()).trim_end().to_owned())
}

/// What a message's wording says of the request that ends with it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Cue {
    #[default]
    None,
    /// The program asks for a label or a recap, beside the agent's work.
    Aside,
    /// The program asks what the user might type next.
    Suggestion,
    /// The message stands in for a history that was compacted.
    Summary,
}

pub fn cue(text: &str) -> Cue {
    let asks_for_label = finder!("Describe your most recent action in 3-5 words");
    let asks_for_recap = finder!("The user stepped away and is coming back");
    if text.trim_start().starts_with(SUMMARY_OPENING) {
        Cue::Summary
    } else if asks_for_label.find(text.as_bytes()).or(asks_for_recap.find(text.as_bytes())).is_some() {
        Cue::Aside
    } else if finder!("[SUGGESTION MODE").find(text.as_bytes()).is_some() {
        Cue::Suggestion
    } else {
        Cue::None
    }
}

//! The markup in which Claude Code passes on what a subagent or a background job answered.

use super::markers::notices;
use crate::formats::agents::Reported;

const INTRODUCTION: &str = "Another Claude session sent a message:";
const NOTIFICATION: &str = "task-notification";
const MESSAGES: [&str; 2] = ["agent-message", "teammate-message"];
/// The parts of a notification that are meant for the program or the model alone.
const BOOKKEEPING: [&str; 6] = ["task-id", "tool-use-id", "task-type", "output-file", "note", "usage"];

/// What the notices that a message opens with say. Any text after them goes with the last.
pub fn notified(text: &str) -> Vec<Reported> {
    let mut all: Vec<Reported> = Vec::new();
    let mut rest = text;
    while let Some((reported, after)) = first_notice(rest) {
        all.push(reported);
        rest = after;
    }
    if let Some(last) = all.last_mut().filter(|_| !rest.trim().is_empty()) {
        last.words += &format!("\n\n{}", rest.trim());
    }
    all
}

fn first_notice(text: &str) -> Option<(Reported, &str)> {
    let text = text.trim_start().trim_start_matches(INTRODUCTION);
    let (name, content, after) = first_element(text)?;
    let words = match name {
        NOTIFICATION => words_of(content),
        _ if MESSAGES.contains(&name) => content.to_owned(),
        _ => return None,
    };
    let element = &text[..text.len() - after.len()];
    let notice = notices(element).into_iter().find(|notice| notice.is_message == (name != NOTIFICATION))?;
    Some((Reported { from: notice.from, tool_id: notice.tool_id, words }, after))
}

/// The name and content of the element that a text opens with, and the text after it.
fn first_element(text: &str) -> Option<(&str, &str, &str)> {
    let (tag, rest) = text.trim_start().strip_prefix('<')?.split_once('>')?;
    let name = tag.split(' ').next()?;
    let (content, after) = rest.split_once(&format!("</{name}>"))?;
    Some((name, content, after))
}

/// A summary only repeats the status, and both are worth reading only where there is no result of a completed task.
fn words_of(notification: &str) -> String {
    let mut parts = Vec::new();
    let mut rest = notification;
    while let Some((name, content, after)) = first_element(rest) {
        parts.push((name, content));
        rest = after;
    }
    let has = |wanted: &str| parts.iter().any(|(name, _)| *name == wanted);
    let is_answered = has("result") && parts.contains(&("status", "completed"));
    let is_shown = |name: &str| match name {
        "status" => !is_answered && !has("summary"),
        "summary" => !is_answered,
        _ => !BOOKKEEPING.contains(&name),
    };
    let shown = parts.iter().filter(|(name, _)| is_shown(name)).map(|(_, content)| *content);
    let words = shown.chain([rest]).collect::<Vec<_>>().join("\n\n");
    words.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
}

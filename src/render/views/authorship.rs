//! Tells whether abyss wrote a file, and which command did, since all views give a session's file the same name.

use std::sync::LazyLock;

use regex::{Regex, RegexSet};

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

/// How each kind of result starts. Most have no room for a signature.
const OPENINGS: &[&str] = &[
    r#"\A<!DOCTYPE html>\s*<html[^\n]*<meta name="generator" content="abyss "#,
    r#"\A\{\s*"(schema_version":\s*(1,|"ATIF)|displayTimeUnit")"#,
    // CSV and JSON Lines, by their columns
    r"\A([a-z0-9_]+,)*(session_id|cost_usd|[a-z_]+_(tokens|ms|calls)|rewritten,unchanged)(,|\r?\n|\z)",
    r#"\A\{"[^\n]*\b(session_id|cost_usd|[a-z_]+_(tokens|ms|calls)|rewritten":\d+,"unchanged)":"#,
    // A table, as text or Markdown
    r"\A([^\n]*\n){1,6}(\x1b\[[0-9;]*m)*─{8}",
    r"\A([^\n]*\n){1,6}(\| --- )*\| --: \|",
    // A result without rows, which may name its window
    r"\A([^\n]*\n){0,4}(\x1b\[[0-9;]*m)*(Nothing|No session) matches\.",
    // A session, by the facts below its title
    r"\A([^\n]*\n){1,2}[^\n]* · [^\n]* · ",
    r"\A[^\n]*Agent usage report",
    // An audit, which may name its window
    r"\A([^\n]*\n){0,4}Examined [0-9,]+ commands? in\s",
    // Folded stacks
    r"\A([a-z][^\n]* [0-9]+\n)+[a-z][^\n]* [0-9]+\z",
    // The list of a folder's masked files
    r"\A# abyss wrote the files ",
];

/// Whether a file starts as one of abyss's results does.
pub fn is_result(head: &str) -> bool {
    static ANY: LazyLock<RegexSet> = LazyLock::new(|| RegexSet::new(OPENINGS).expect("valid patterns"));
    ANY.is_match(head)
}

/// Whether a file is a page, or is what `--out-dir` writes for a session in any format.
pub fn is_page_or_session(name: &str, head: &str, tail: &str) -> bool {
    static OF_SESSION: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\A[a-z0-9-]*_[a-z0-9_-]*\.").expect("a valid pattern"));
    let is_of = |format: Format| format.extensions().iter().any(|extension| name.ends_with(&format!(".{extension}")));
    Format::all().filter(|format| is_of(*format)).any(|format| match format {
        Format::Html => is_result(head) && command_of(head, tail, format).is_some(),
        Format::Table | Format::Markdown => command_of(head, tail, format).is_some(),
        Format::Json | Format::Jsonl | Format::Csv => {
            OF_SESSION.is_match(name) && is_result(head) && command_of(head, tail, format).is_some()
        }
        Format::Perfetto | Format::Atif | Format::Folded => OF_SESSION.is_match(name) && is_result(head),
    })
}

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
        // Each of these formats has an extension of its own.
        Format::Perfetto | Format::Atif | Format::Folded => None,
    }
}

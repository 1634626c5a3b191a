//! Finds the tools that a script's JavaScript calls, for the steps of which Codex recorded nothing else.
//!
//! This is not a full parser. It knows string literals, so that a call is never found inside one, and it reads an
//! argument only where that is a literal.

use std::sync::LazyLock;

use regex::Regex;

use super::polls::Poll;
use crate::formats::activity::ToolCall;
use crate::formats::agents::codex::TOOLS;
use crate::formats::agents::edits;
use crate::input::Json;
use crate::session::{Action, Intake};

const STRING: &str = r#"(?s:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`(?:[^`\\]|\\.)*`)"#;

/// A string, a comment, the start of a call, or a key that names a command.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let command = format!(r#"["']?\b(?:cmd|command)["']?\s*:\s*(?<command>{STRING})"#);
    let pattern = format!(r"{command}|(?<string>{STRING})|//.*|\btools\.(?<tool>\w+)\s*\(");
    Regex::new(&pattern).expect("a valid pattern")
});

/// The calls in the order in which they are written. They have no ids.
pub fn calls(script: &str, intake: Intake) -> Vec<ToolCall> {
    let mut calls: Vec<ToolCall> = Vec::new();
    // A patch is often put into a variable before the call that applies it.
    let mut patches = Vec::new();
    for token in TOKEN.captures_iter(script) {
        if let Some(tool) = token.name("tool") {
            let name = without_namespace(tool.as_str());
            calls.push(ToolCall::new("", name, TOOLS.spec(name), Json::default(), intake));
        } else if let Some(command) = token.name("command")
            && let Some(call) = calls.last_mut().filter(|call| call.action == Action::Run && call.argument.is_none())
        {
            call.argument = Some(intake.whole(&value_of(command.as_str())));
        } else if let Some(string) = token.name("string").filter(|string| string.as_str().contains("*** Begin Patch")) {
            patches.push(value_of(string.as_str()));
        }
    }
    for (call, patch) in calls.iter_mut().filter(|call| call.action == Action::Edit).zip(patches) {
        call.edits = edits::of_patch(&patch, intake);
        call.argument = call.edits.first().map(|edit| edit.path.clone());
    }
    calls
}

/// What a script asks for whose only call is to `write_stdin`.
pub fn poll(script: &str) -> Option<Poll> {
    static PROCESS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"\bsession_id["']?\s*:\s*([0-9]+)"#).expect("a valid pattern"));
    static INPUT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"\bchars["']?\s*:\s*(""|''|``)?"#).expect("a valid pattern"));
    let has_input = INPUT.captures(script).is_some_and(|input| input.get(1).is_none());
    Some(Poll { process: PROCESS.captures(script)?[1].parse().ok()?, has_input })
}

/// The tools for subagents are `multi_agent_v1__spawn_agent` and so on in a script.
fn without_namespace(name: &str) -> &str {
    match name.split_once("__") {
        Some((namespace, tool)) if namespace.starts_with("multi_agent") => tool,
        _ => name,
    }
}

/// What a string literal stands for.
fn value_of(literal: &str) -> String {
    if let Ok(value) = serde_json::from_str(literal) {
        return value;
    }
    let mut value = String::with_capacity(literal.len());
    let mut chars = literal[1..literal.len() - 1].chars();
    while let Some(c) = chars.next() {
        value.push(match c {
            '\\' => match chars.next() {
                Some('n') => '\n',
                Some('t') => '\t',
                escaped => escaped.unwrap_or(c),
            },
            _ => c,
        });
    }
    value
}

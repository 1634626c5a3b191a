//! A mask changes what is shown, and no figure, row or order.

use serde_json::{Value, json};

use crate::all_formats::SMALL;
use crate::build::claude::*;
use crate::build::*;
use crate::generate::{Format, Script};
use crate::harness::*;
use crate::output::commands;

const PATTERNS: [&str; 3] = [r"\d{8}|[0-9a-f]{8}|acme|globex", "[a-z]{3}", "(?s).+"];

/// Every number, flag, time and gap in a result, each with its place.
fn figures(value: &Value, place: &str, found: &mut Vec<String>) {
    match value {
        Value::String(text) if text.parse::<jiff::Timestamp>().is_err() => found.push(place.to_owned()),
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(at, item)| figures(item, &format!("{place}[{at}]"), found));
        }
        Value::Object(fields) => {
            fields.iter().for_each(|(key, field)| figures(field, &format!("{place}.{key}"), found))
        }
        _ => found.push(format!("{place} = {value}")),
    }
}

pub fn figures_of(scratch: &Scratch, line: &str) -> Vec<String> {
    let mut found = Vec::new();
    figures(&scratch.json(line), "", &mut found);
    found
}

#[track_caller]
fn assert_same_figures(scratch: &Scratch, line: &str) {
    let plain = figures_of(scratch, line);
    assert!(plain.iter().any(|figure| figure.contains('[')), "{line} has no rows");
    for pattern in PATTERNS {
        let masked = figures_of(scratch, &format!("{line} --redact-pattern {pattern}"));
        assert_eq!(plain.iter().zip(&masked).find(|(a, b)| a != b), None, "{line} with {pattern}");
        assert_eq!(plain.len(), masked.len(), "{line} with {pattern}");
    }
}

fn all_formats() -> Scratch {
    let scratch = Scratch::new();
    for (seed, format) in (1..).zip(Format::every()) {
        for (name, text) in Script::new(seed, SMALL).files(format) {
            scratch.write(&format!("{format:?}/{name}"), text);
        }
    }
    scratch
}

#[test]
fn every_command_gives_the_same_figures_with_any_mask() {
    let scratch = all_formats();
    // `search` finds only what is shown.
    let usual = commands().into_iter().filter(|command| !command.starts_with("search"));
    let others = ["spend --by tool,target", "spend --top 9", "tools --slowest 9", "sessions --sort title"];
    for command in usual.chain(others.map(str::to_owned)) {
        assert_same_figures(&scratch, &format!("{command} ."));
    }
}

#[test]
fn a_report_without_text_has_the_same_figures() {
    let scratch = all_formats();
    let worktree = json!({"sessionId": "aside", "cwd": "/src/shop/.claude/worktrees/trial"});
    scratch.write("aside.jsonl", jsonl(&[answer(1, "aside", 7).with(worktree)]));
    scratch.write("s1.jsonl", jsonl(&[answer(1, "m", 5)]));
    let known = |flag| {
        let mut figures = figures_of(&scratch, &format!("report {flag} ."));
        figures.retain(|figure| figure.contains(" = ") && !figure.ends_with("null"));
        figures
    };
    let (withheld, plain) = (known("--no-text"), known(""));
    assert_eq!(plain.iter().zip(&withheld).find(|(a, b)| a != b), None);
    assert_eq!(plain.len(), withheld.len());
}

#[test]
fn rows_that_tie_keep_their_order_and_filters_their_choice() {
    let scratch = Scratch::new();
    // The oldest is last by name, so the numbers that a mask gives run against the names.
    for (second, name) in [(0, "zinc"), (10, "globex"), (20, "iron"), (30, "acme")] {
        let call = tool(second + 1, name, name, json!({})).with(json!({"message": {"model": name}}));
        let lines = [user(second, name), call, result(second + 2, name, &"x".repeat(second as usize + 1))];
        let fields = json!({"sessionId": name, "cwd": format!("/src/{name}"), "gitBranch": name});
        scratch.write(&format!("{name}/s.jsonl"), jsonl(&each_with(&lines, fields)));
    }
    for by in ["model", "project", "branch", "folder", "session"] {
        assert_same_figures(&scratch, &format!("tools --by {by} --limit 3 ."));
    }
    for line in ["tools", "tools --sort tool", "sessions --sort title", "calls --model iron", "calls --folder acme"] {
        assert_same_figures(&scratch, &format!("{line} ."));
    }
    assert_same_figures(&scratch, "trajectory --tool IRON .");
}

#[test]
fn a_result_that_is_a_private_key_keeps_its_tokens_and_its_size() {
    let fence = |word| format!("-----{word} RSA PRIVATE KEY-----");
    let key = format!("{}\n{}{}", fence("BEGIN"), "MIIEowIBAAKCAQEA\n".repeat(200), fence("END"));
    let scratch = Scratch::of(&[
        user(0, "go"),
        tool(1, "t", "Bash", json!({"command": "cat key.pem"})),
        result(2, "t", &format!("{}{key}", "line\n".repeat(98))),
        using(3, "m", json!({"input_tokens": 1078, "output_tokens": 1})),
    ]);
    for flag in ["", "--redact"] {
        let causes = scratch.rows(&format!("spend --by cause {flag}"), "cause tokens");
        // The context grew by 1,068 tokens, of which the first response was one.
        assert!(list(&causes).contains(&json!(["tool_result", 1067])), "{causes}");
        assert!(scratch.run(&format!("trajectory {flag} .")).exits(0).stdout.contains("300 lines"));
    }
}

#[test]
fn a_cache_miss_keeps_its_price_when_the_date_in_its_model_is_masked() {
    let writing = |second, id| {
        using(second, id, json!({"cache_creation_input_tokens": 100_000}))
            .with(json!({"message": {"model": "claude-sonnet-4-5-20250929"}}))
    };
    let scratch = Scratch::of(&[user(0, "go"), writing(1, "a"), user(900, "on"), writing(901, "b")]);
    // A million tokens cost $3.75 to write and $0.30 to read.
    assert_eq!(scratch.json(r"cache --redact-pattern \d{8} .")["rows"][0]["wasted_usd"], json!(0.345));
}

#[test]
fn subagents_return_when_their_ids_are_masked() {
    let scratch = Scratch::generated(&[Script::new(1, SMALL)], Format::ClaudeCode);
    let spans = scratch.run("timeline --csv --redact-pattern [0-9a-f]+ .").exits(0).stdout;
    assert_eq!(spans.lines().filter(|row| row.contains(",return,")).count(), SMALL.subagents, "{spans}");
}

#[test]
fn files_and_commands_that_look_alike_under_a_mask_stay_apart() {
    let mut lines = vec![user(0, "go")];
    for (second, name) in [(10, "globex"), (20, "acme")] {
        let edit = json!({"file_path": format!("/src/{name}.rs"), "old_string": "acme", "new_string": "globex"});
        let build = json!({"command": format!("make {name}")});
        lines.extend([tool(second, name, "Edit", edit), result(second + 1, name, "ok")]);
        let id = format!("build-{name}");
        lines.extend([tool(second + 2, &id, "Bash", build), result(second + 3, &id, "ok")]);
    }
    let scratch = Scratch::of(&lines);
    let shown = scratch.view("show --redact-pattern acme|globex");
    assert_eq!(pluck(&shown["files"], "added removed"), json!([[1, 1], [1, 1]]));
    assert_eq!(pluck(&shown["commands"], "count failures"), json!([[1, 0], [1, 0]]));
    assert!(!shown.to_string().contains("acme"), "{shown}");
    for line in ["show .", "sessions --edited acme.rs .", "sessions --ran 'make glo' ."] {
        assert_same_figures(&scratch, line);
    }
}

#[test]
fn a_mask_loses_no_commit_and_no_pull_request() {
    let scratch = crate::commit_commands::ran(&[
        ("git commit -m 'Serve acme'", "[acme 1abcdef] Serve acme"),
        ("cd acme && git commit -qm 'Bill acme'", ""),
        ("cd acme && git commit -q --amend --no-edit", ""),
        ("gh pr create --fill", "https://example.org/acme/shop/pull/7"),
    ]);
    let shown = scratch.view("show --redact-pattern [a-z]{3}");
    assert_eq!(pluck(&shown["commits"], "event amended"), json!([[2, false], [6, true]]));
    assert_eq!(pluck(&shown["pull_requests"], "event"), json!([8]));
    assert!(!shown.to_string().contains("acme"), "{shown}");
    assert_same_figures(&scratch, "show .");
}

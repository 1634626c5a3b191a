//! A team's archive with all that makes a site's figures hard to add up, and a clone that holds some of its work.

use serde_json::{Value, json};

use crate::build::claude::*;
use crate::build::{With, codex, cortex, each_with};
use crate::harness::{Scratch, jsonl};
use crate::repos::{Repo, lines};

const DAY: i32 = 86_400;

/// More than a table shows at first. The last has no price.
const MODELS: [&str; 11] = [
    "claude-opus-5",
    "claude-sonnet-5",
    "claude-opus-4-7",
    "claude-opus-4-6",
    "claude-opus-4-5",
    "claude-opus-4-1",
    "claude-sonnet-4-6",
    "claude-sonnet-4-5",
    "claude-haiku-4-5",
    "claude-sonnet-4-20250514",
    "homegrown",
];

/// Starts and ends in the middle of sessions.
pub const WINDOW: &str = "--since 2026-11-13 --until 2026-11-20";

/// The sessions lie in `archive/`, and the clone in `shop/`.
pub fn team() -> Scratch {
    let scratch = Scratch::new();
    let repo = Repo::new(&scratch, "shop");
    repo.commit(-60, "Start", &[("base.rs", &lines("base", 3))]);
    for number in 0..12 {
        let person = ["ana/", "bo & co/", "cy/", ""][number as usize % 4];
        let project = [json!("/src/shop"), json!("/src/billing"), Value::Null][number as usize % 3].clone();
        let records = each_with(&two_days_of_work(number), json!({"sessionId": format!("s{number}"), "cwd": project}));
        scratch.write(&format!("archive/{person}s{number}.jsonl"), jsonl(&records));
        if number % 3 == 0 {
            let subject = format!("Add part {number} (#{})", number + 1);
            repo.commit(number * DAY + 900, &subject, &[(&format!("part{number}.rs"), &code(number))]);
        }
    }
    let unanswered = of_session("unanswered", &[user(4 * DAY + 5000, "Is anyone there?")]);
    scratch.write("archive/ana/unanswered.jsonl", jsonl(&unanswered));
    scratch.write("archive/cy/rollout.jsonl", jsonl(&rollout(5 * DAY + 7000)));
    let strays = [cortex::request(6 * DAY, "r", &["hello"]), cortex::response(6 * DAY + 1, "r")];
    scratch.write("archive/cy/default.jsonl", jsonl(&each_with(&strays, json!({"sessionId": "default"}))));
    scratch
}

fn code(number: i32) -> String {
    lines(&format!("part{number}"), 5 + number as usize)
}

/// Edits, fails and runs something risky on the day of its number. The day after, it goes on with a cold cache, fails
/// again, and changes its model.
fn two_days_of_work(number: i32) -> Vec<Value> {
    let start = number * DAY;
    let mut records = vec![user(start, format!("Task {number}: make the checkout work with more than one currency"))];
    let mut context = 40_000 + 1_777 * number;
    let mut step = |second: i32, name: &str, input: Value, error: Option<&str>, is_cold: bool| {
        let (at, id) = (start + second, format!("t{number}-{second}"));
        let model = MODELS[(number + i32::from(second > DAY + 400)) as usize % MODELS.len()];
        let read = if is_cold { 0 } else { context };
        context += 3_000;
        let usage = json!({
            "cache_read_input_tokens": read, "cache_creation_input_tokens": context - read, "output_tokens": 900 + second % 97,
        });
        records.push(tool(at, &id, name, input).with(json!({"message": {"model": model, "usage": usage}})));
        let end = at + if name == "Bash" { 70 + number } else { 1 };
        records.push(error.map_or_else(|| result(end, &id, "done"), |error| failure(end, &id, error)));
    };
    let bash = |command: &str| json!({"command": command});
    let file = format!("/src/shop/part{number}.rs");
    step(10, "Write", json!({"file_path": file, "content": code(number)}), None, true);
    step(100, "Bash", bash("cargo test"), Some("Exit code 101\nerror: could not compile `shop`"), false);
    step(200, "Read", json!({"file_path": "/src/gone.rs"}), (number % 2 == 0).then_some("File does not exist."), false);
    step(300, "Bash", bash(if number % 4 == 1 { "git push --force origin main" } else { "make lint" }), None, false);
    step(DAY + 310, "Bash", bash("cargo test"), (number % 3 > 0).then_some("Exit code 101\nerror: test failed"), true);
    step(DAY + 500, "Bash", bash("cargo test"), None, true);
    records.push(user(start + DAY + 305, "Go on"));
    records.sort_by_key(|record| record["timestamp"].to_string());
    records
}

fn rollout(start: i32) -> Vec<Value> {
    vec![
        codex::meta(start, "thread", json!({})),
        codex::model(start, "gpt-5.5"),
        codex::task(start + 1, "turn"),
        codex::prompt(start + 1, "Mend the invoices"),
        codex::call(start + 5, "c", "exec_command", json!({"cmd": "go test ./..."})),
        codex::count(start + 5, 50_000, 50_000),
        codex::output(start + 9, "c", "Process exited with code 1\nOutput:\nFAIL"),
        codex::message(start + 12, "assistant", "It still fails."),
        codex::count(start + 12, 110_000, 60_000),
        codex::done(start + 13),
    ]
}

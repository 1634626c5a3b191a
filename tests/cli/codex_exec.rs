//! Saved output of `codex exec --json`.

use serde_json::{Value, json};

use crate::all_formats::SMALL;
use crate::build::{With, at, millis};
use crate::generate::{Format, Script};
use crate::harness::{Scratch, jsonl, list, micros, pluck};
use crate::repos::{Repo, run_with_git};

const TOKENS: &str = "sessions turns input_tokens cache_read_tokens output_tokens";

/// A UUID of this version whose first 48 bits are the tests' second 0.
fn thread(version: u8) -> String {
    format!("{:08x}-{:04x}-{version}502-ac84-8d9752b58ed9", millis(0) >> 16, millis(0) & 0xffff)
}

fn done(item: Value) -> Value {
    json!({"type": "item.completed", "item": item})
}

fn says(text: &str) -> Value {
    done(json!({"id": "item_9", "type": "agent_message", "text": text}))
}

fn started(id: &str, command: &str) -> Value {
    let item = json!({"id": id, "type": "command_execution", "command": command, "status": "in_progress"});
    json!({"type": "item.started", "item": item})
}

fn ran(id: &str, command: &str, output: &str, code: i32) -> Value {
    let status = if code == 0 { "completed" } else { "failed" };
    let end = json!({"aggregated_output": output, "exit_code": code, "status": status});
    started(id, command).with(json!({"type": "item.completed", "item": end}))
}

fn total(input: u64, cached: u64, output: u64) -> Value {
    let usage = json!({"input_tokens": input, "cached_input_tokens": cached, "output_tokens": output});
    json!({"type": "turn.completed", "usage": usage})
}

fn run_of(thread: &str, records: &[Value]) -> Vec<Value> {
    [&[json!({"type": "thread.started", "thread_id": thread}), json!({"type": "turn.started"})], records].concat()
}

fn run(records: &[Value]) -> Vec<Value> {
    run_of(&thread(7), records)
}

fn warnings(scratch: &Scratch) -> String {
    scratch.run("summary --strict .").exits(0).stderr
}

#[test]
fn a_resumed_thread_counts_its_largest_total_however_its_runs_are_saved() {
    let listing = ran("item_0", "ls", "a", 0);
    let first = run(&[listing.clone(), says("one"), total(100, 60, 10)]);
    let second = run(&[listing, says("two"), total(130, 80, 15)]);
    let joined = |runs: &[&[Value]]| Scratch::of(&runs.concat());
    let ways = [
        Scratch::with(&[("a", &first), ("b", &second)]),
        Scratch::with(&[("a", &second), ("b", &first)]),
        Scratch::with(&[("a", &second[..3]), ("b", &second), ("c", &first), ("d", &first)]),
        joined(&[&first, &second]),
        joined(&[&second, &first, &second]),
    ];
    for scratch in ways {
        assert_eq!(scratch.total(TOKENS), json!([1, 2, 50, 80, 15]));
        assert_eq!(scratch.rows("calls", "turn total_tokens itemised"), json!([[1, 110, false], [2, 35, false]]));
        assert_eq!(list(&scratch.view("timeline")["tools"]).len(), 2);
        assert_eq!(pluck(&scratch.view("trajectory --kind message")["items"], "text"), json!(["one", "two"]));
        assert!(!warnings(&scratch).contains("killed"));
    }
}

#[test]
fn no_counter_passes_that_of_the_largest_total() {
    let scratch = Scratch::of(&[run(&[total(100, 0, 50)]), run(&[total(300, 250, 20)])].concat());
    assert_eq!(scratch.total(TOKENS), json!([1, 2, 50, 250, 20]));
}

#[test]
fn a_copy_whose_text_was_masked_is_the_same_run() {
    let [plain, masked] = ["hunter2", "***"].map(|text| run(&[says(text), total(100, 60, 10)]));
    assert_eq!(Scratch::with(&[("a", &plain), ("b", &masked)]).total(TOKENS), json!([1, 1, 40, 60, 10]));
}

#[test]
fn runs_whose_thread_is_lost_are_added_up() {
    let [one, other] = [total(100, 0, 10), total(130, 0, 15)].map(|total| run_of("***", &[total]));
    let scratch = Scratch::with(&[("a/out.jsonl", &one), ("b/out.jsonl", &other[1..])]);
    assert_eq!(scratch.total("turns total_tokens"), json!([2, 255]));
}

#[test]
fn a_rollout_of_the_same_thread_wins() {
    let scripts = [Script::new(1, SMALL)];
    let scratch = Scratch::generated(&scripts, Format::Codex);
    scratch.write("ci.jsonl", jsonl(&run_of(&scripts[0].id, &[total(100, 0, 10)])));
    assert_eq!(scratch.rows("sessions", "agent format total_tokens"), json!([["codex", "codex", scripts[0].tokens()]]));
    let other = scratch.rows("sessions --input-format codex-exec", "agent format total_tokens");
    assert_eq!(other, json!([["codex", "codex-exec", 110]]));
}

#[test]
fn usage_has_no_price_and_is_no_long_prompt() {
    let scratch = Scratch::of(&run(&[total(900_000, 0, 10)]));
    assert_eq!(scratch.rows("calls", "model cost_usd"), json!([["unknown", null]]));
    assert!(warnings(&scratch).contains("names no model"));
    let rates =
        json!({"input_cost_per_token": 1e-6, "output_cost_per_token": 0, "input_cost_per_token_above_200k_tokens": 1});
    let prices = Scratch::new();
    prices.write("prices.json", json!({"unknown": rates}).to_string());
    let command = format!("calls --prices '{}'", prices.path("prices.json").display());
    assert_eq!(scratch.rows(&command, "cost_usd"), json!([0.9]));
}

#[test]
fn a_run_without_a_total_is_a_lower_bound() {
    let failed = json!({"type": "turn.failed", "error": {"message": "Quota exceeded"}});
    let error = json!({"type": "error", "message": "Quota exceeded"});
    for (end, errors) in [(vec![], 0), (vec![total(0, 0, 0)], 0), (vec![failed.clone()], 1), (vec![error, failed], 1)] {
        let cut = run(&[&[says("two")], &end[..]].concat());
        let scratch = Scratch::with(&[("a", &cut), ("b", &run(&[says("one"), total(100, 60, 10)]))]);
        assert_eq!(scratch.rows("sessions", "turns total_tokens"), json!([[2, 110]]));
        assert_eq!(scratch.json("summary .")["diagnostics"]["incomplete_calls"], 1);
        assert!(warnings(&scratch).contains("failed or was killed before its total, so tokens are a lower bound"));
        assert_eq!(list(&scratch.view("trajectory --kind error")["items"]).len(), errors);
    }
}

#[test]
fn a_total_with_a_null_counter_is_a_lower_bound() {
    let usage = json!({"input_tokens": 100, "cached_input_tokens": 60, "output_tokens": null});
    let scratch = Scratch::of(&run(&[says("one"), json!({"type": "turn.completed", "usage": usage})]));
    assert_eq!(scratch.total("total_tokens"), 100);
    assert_eq!(scratch.json("summary .")["diagnostics"]["incomplete_calls"], 1);
    let said = scratch.run("summary --strict .").exits(4).stderr;
    assert!(said.contains("s1.jsonl:4: output_tokens is null") && !said.contains("killed"), "{said}");
}

#[test]
fn a_run_that_is_killed_early_is_no_copy_of_the_run_before_it() {
    let both = [run(&[says("one"), total(100, 60, 10)]), run(&[])].concat();
    let scratch = Scratch::with(&[("a", &both), ("copy", &both)]);
    assert_eq!(scratch.rows("sessions", "turns total_tokens"), json!([[2, 110]]));
    assert!(warnings(&scratch).contains("killed"));
}

#[test]
fn only_a_version_7_uuid_dates_a_thread() {
    let start = |thread: &str| Scratch::of(&run_of(thread, &[total(100, 0, 10)])).rows("sessions", "start")[0].clone();
    assert_eq!(micros(&start(&thread(7))), micros(&at(0).into()));
    for id in [&thread(4), "ffffffff-ffff-7502-ac84-8d9752b58ed9", "thread-7"] {
        assert_eq!(start(id), Value::Null, "{id}");
    }
    let scratch = Scratch::of(&run(&[total(100, 0, 10)]));
    assert_eq!(scratch.rows("summary --by day", "day total_tokens"), json!([["2026-11-10", 110]]));
}

#[test]
fn tools_have_their_outcomes_and_output() {
    let changes = json!([{"path": "/app/a.py", "kind": "update"}, {"path": "/app/b.py", "kind": "add"}]);
    let mcp = json!({"type": "mcp_tool_call", "server": "docs", "tool": "find", "arguments": {"query": "tax"}});
    let plan = json!({"id": "item_5", "type": "todo_list", "items": [{"text": "Fix", "completed": false}]});
    let scratch = Scratch::of(&run(&[
        started("item_0", "/bin/bash -lc 'cargo test'"),
        ran("item_0", "/bin/bash -lc 'cargo test'", "1 failed", 101),
        done(json!({"id": "item_1", "type": "file_change", "changes": changes, "status": "completed"})),
        done(
            mcp.clone().with(json!({"id": "item_2", "result": {"content": [{"text": "21%"}]}, "status": "completed"})),
        ),
        done(mcp.with(json!({"id": "item_3", "error": {"message": "No server"}, "status": "failed"}))),
        done(json!({"id": "item_4", "type": "web_search", "query": "vat"})),
        json!({"type": "item.started", "item": plan}),
        done(plan),
        total(100, 0, 10),
    ]));
    assert_eq!(
        pluck(&scratch.view("timeline")["tools"], "name error"),
        json!([
            ["exec_command", true],
            ["apply_patch", false],
            ["mcp__docs__find", false],
            ["mcp__docs__find", true],
            ["web_search", null],
            ["update_plan", false],
        ])
    );
    let text = scratch.run("trajectory --full .").exits(0).stdout;
    for words in ["cargo test", "1 failed", "21%", "No server", "vat"] {
        assert!(text.contains(words), "{words}: {text}");
    }
    assert_eq!(pluck(&scratch.view("show")["files"], "path"), json!(["/app/a.py", "/app/b.py"]));
}

#[test]
fn an_audit_has_each_runs_commands_without_their_shell() {
    let killed = run(&[started("item_0", "/bin/bash -lc 'git push --force origin main'")]);
    let resumed = run(&[ran("item_0", r#"/bin/zsh -lc "echo 'a' && git reset --hard""#, "", 0), total(100, 0, 10)]);
    assert_eq!(
        Scratch::of(&[killed, resumed].concat()).rows("audit --since 2026-11-10", "outcome command"),
        json!([["unknown", "git push --force origin main"], ["ran", "git reset --hard"]])
    );
}

#[test]
fn a_commit_gets_the_usage_of_the_run_that_made_it() {
    let scratch = Scratch::new();
    let id = Repo::new(&scratch, "shop").commit(3600, "Fix the cart", &[("cart.py", "total = 1\n")]);
    let printed = format!("[main {}] Fix the cart\n 1 file changed\n", &id[..7]);
    let commit = ran("item_0", r#"/bin/bash -lc "git commit -am 'Fix the cart'""#, &printed, 0);
    scratch.write("in/out.jsonl", jsonl(&run(&[commit, total(100, 0, 10)])));
    let commits = run_with_git(&scratch, "commits --json --git shop in").exits(0).json();
    assert_eq!(pluck(&commits["rows"], "unpriced_calls sessions/0/session_id"), json!([[1, thread(7)]]));
}

#[test]
fn subagents_are_said_not_to_be_counted() {
    let spawn = json!({"id": "item_0", "type": "collab_tool_call", "tool": "spawn_agent", "prompt": "Look"});
    let notes = warnings(&Scratch::of(&run(&[done(spawn), total(100, 0, 10)])));
    assert!(notes.contains("Not counted: the subagents") && !notes.contains("Not itemised"), "{notes}");
}

#[test]
fn generated_runs_have_the_scripts_tokens_turns_and_tools() {
    let scripts = [Script::new(1, SMALL)];
    let scratch = Scratch::generated(&scripts, Format::CodexExec);
    assert_eq!(scratch.total("sessions turns total_tokens"), json!([1, SMALL.turns, scripts[0].tokens()]));
    let tools = scripts[0].calls.iter().filter(|call| call.tool.is_some()).count();
    assert_eq!(list(&scratch.rows("tools", "count")).iter().filter_map(Value::as_u64).sum::<u64>(), tools as u64);
}

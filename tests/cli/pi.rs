//! Pi's counting rules.

use serde_json::{Value, json};

use crate::build::{With, at, millis};
use crate::harness::{Scratch, pluck};

fn header(second: i32, id: &str) -> Value {
    json!({"type": "session", "version": 3, "id": id, "timestamp": at(second), "cwd": "/src/shop"})
}

/// Its id is made from its time, and so is its parent's.
fn entry(second: i32, parent: i32, fields: Value) -> Value {
    let parent = (parent > 0).then(|| format!("e{parent}"));
    json!({"type": "message", "id": format!("e{second}"), "parentId": parent, "timestamp": at(second)}).with(fields)
}

fn prompt(second: i32, parent: i32) -> Value {
    entry(second, parent, json!({"message": {"role": "user", "content": "go", "timestamp": millis(second)}}))
}

fn message(second: i32, usage: Value) -> Value {
    json!({"role": "assistant", "model": "claude-opus-5", "timestamp": millis(second - 1), "usage": usage})
}

fn answer(second: i32, parent: i32, input: u64) -> Value {
    entry(second, parent, json!({"message": message(second, json!({"input": input}))}))
}

#[test]
fn counters_are_disjoint_unless_the_total_shows_otherwise() {
    let total = |usage| {
        let lines = [header(0, "s"), entry(2, 0, json!({"message": message(2, usage)}))];
        Scratch::of(&lines).total("input_tokens total_tokens")
    };
    assert_eq!(total(json!({"input": 60, "cacheRead": 40, "output": 10, "reasoning": 4})), json!([60, 110]));
    assert_eq!(total(json!({"input": 100, "cacheRead": 40, "output": 10, "totalTokens": 110})), json!([60, 110]));
}

#[test]
fn every_branch_counts_and_the_one_that_was_left_is_abandoned() {
    let lines = [
        header(0, "s"),
        prompt(1, 0),
        answer(3, 1, 100),
        prompt(4, 3),
        answer(6, 4, 50),
        prompt(7, 3),
        answer(9, 7, 30),
    ];
    let scratch = Scratch::of(&lines);
    assert_eq!(scratch.total("total_tokens"), 180);
    assert_eq!(pluck(&scratch.view("timeline")["turns"], "abandoned"), json!([false, true, false]));
}

#[test]
fn a_forks_copies_count_once_or_are_inherited() {
    let origin = [header(0, "a"), prompt(1, 0), answer(3, 1, 100)];
    let fork = |second, id, input| [header(second, id), prompt(1, 0), answer(3, 1, 100), answer(second + 2, 3, input)];
    let all = Scratch::with(&[("a.jsonl", &origin), ("b.jsonl", &fork(10, "b", 30)), ("c.jsonl", &fork(20, "c", 20))]);
    assert_eq!(all.total("sessions total_tokens"), json!([3, 150]));
    assert_eq!(Scratch::of(&fork(10, "b", 30)).rows("sessions", "total_tokens inherited_tokens"), json!([[30, 100]]));
}

#[test]
fn summaries_and_usage_entries_are_calls_of_the_model_in_use() {
    let lines = [
        header(0, "s"),
        answer(2, 0, 100),
        entry(3, 2, json!({"type": "compaction", "tokensBefore": 100, "usage": {"input": 20}})),
        entry(4, 3, json!({"type": "branch_summary", "usage": {"input": 5}})),
        entry(5, 4, json!({"type": "usage", "kind": "cache_warm", "usage": {"cacheRead": 7}})),
    ];
    let scratch = Scratch::of(&lines);
    let expected = json!([["work", 100], ["compaction", 20], ["side", 5], ["warmup", 7]]);
    assert_eq!(scratch.rows("calls", "purpose total_tokens"), expected);
    assert_eq!(scratch.rows("summary", "model"), json!(["claude-opus-5"]));
}

#[test]
fn nested_calls_count_in_place_of_their_sum() {
    let total = |details| {
        let result = json!({"role": "toolResult", "toolCallId": "t", "timestamp": millis(9), "usage": {"input": 50}});
        let lines = [header(0, "s"), answer(2, 0, 100), entry(9, 2, json!({"message": result.with(details)}))];
        Scratch::of(&lines).total("calls total_tokens")
    };
    let messages = [message(4, json!({"input": 30})), message(6, json!({"input": 20}))];
    assert_eq!(total(json!({"details": {"results": [{"agent": "scout", "messages": messages}]}})), json!([3, 150]));
    assert_eq!(total(json!({})), json!([2, 150]));
}

#[test]
fn an_error_without_counters_is_a_failed_request() {
    let error = json!({"message": {"stopReason": "error", "errorMessage": "529 Overloaded"}});
    let scratch = Scratch::of(&[header(0, "s"), prompt(1, 0), answer(2, 1, 0).with(error), answer(5, 2, 10)]);
    assert_eq!(scratch.rows("sessions", "calls calls_without_usage"), json!([[1, 1]]));
    assert_eq!(pluck(&scratch.view("timeline")["errors"], "status"), json!([529]));
}

#[test]
fn the_programs_own_cost_stands_only_where_there_is_no_price() {
    let costly = |second, model| {
        answer(second, 0, 10).with(json!({"message": {"model": model, "usage": {"cost": {"total": 9.0}}}}))
    };
    let scratch = Scratch::of(&[header(0, "s"), costly(2, "claude-opus-5"), costly(4, "homebrew")]);
    assert_eq!(scratch.rows("calls", "cost_source"), json!(["list", "agent"]));
    assert_eq!(scratch.rows("calls", "cost_usd")[1], 9.0);
}

#[test]
fn saved_output_of_a_run_is_named_and_not_counted() {
    let lines = [
        header(0, "run"),
        json!({"type": "agent_start"}),
        json!({"type": "message_end", "message": message(2, json!({"input": 5}))}),
    ];
    let scratch = Scratch::with(&[("run.jsonl", &lines), ("s.jsonl", &[header(0, "s"), answer(2, 0, 10)])]);
    assert_eq!(scratch.total("total_tokens"), 10);
    assert!(scratch.run("summary .").stderr.contains("--mode json"));
}

fn asking(second: i32, id: &str, name: &str, arguments: Value) -> Value {
    let call = json!({"type": "toolCall", "id": id, "name": name, "arguments": arguments});
    answer(second, 0, 100).with(json!({"message": {"content": [call]}}))
}

fn result(second: i32, id: &str, fields: Value) -> Value {
    let result = json!({"role": "toolResult", "toolCallId": id, "isError": false, "timestamp": millis(second)});
    entry(second, 0, json!({"message": result.with(fields)}))
}

const PARENT: &str = "2026-10-08T09-00-00-000Z_s";

/// A call of 100 tokens that starts a subagent, and the result that names the file of the run `run`.
fn delegating(second: i32, run: &str, fields: Value) -> [Value; 2] {
    let id = format!("t{second}");
    let file = format!(r"C:\elsewhere\{PARENT}\{run}\run-0\session.jsonl");
    let run = json!({"agent": "scout", "task": "[prompt redacted]", "sessionFile": file}).with(fields);
    let task = json!({"agent": "scout", "task": "Map it."});
    [asking(second, &id, "subagent", task), result(second + 8, &id, json!({"details": {"results": [run]}}))]
}

/// The sessions, if the run `a` of the session `parent` has a file with calls of 30 and 20 tokens.
fn with_run_file(parent: &str, runs: &[[Value; 2]]) -> Scratch {
    let lines = [vec![header(0, "s"), prompt(1, 0)], runs.concat()].concat();
    let child = [header(3, "child"), prompt(4, 0), answer(6, 4, 30), answer(8, 6, 20)];
    Scratch::with(&[(&format!("{PARENT}.jsonl"), &lines), (&format!("{parent}/a/run-0/session.jsonl"), &child)])
}

#[test]
fn a_runs_own_file_counts_in_place_of_its_sum() {
    let sum = |input| json!({"usage": {"input": input}});
    let runs = [delegating(2, "a", sum(50)), delegating(12, "b", sum(8))];
    let scratch = with_run_file(PARENT, &runs);
    assert_eq!(scratch.total("sessions total_tokens"), json!([1, 258]));
    assert_eq!(pluck(&scratch.view("timeline")["agents"], "label"), json!(["main agent", "Map it.", "Map it."]));
    assert!(!scratch.run("summary .").stderr.contains("Not counted"));
    // Another session's run has the same last parts.
    assert_eq!(with_run_file("2026-10-09T09-00-00-000Z_o", &runs).total("sessions total_tokens"), json!([2, 308]));
}

#[test]
fn a_run_is_one_subagent_though_its_messages_are_repeated_or_it_is_resumed() {
    let messages = json!({"messages": [message(6, json!({"input": 30}))]});
    let scratch = with_run_file(PARENT, &[delegating(2, "a", messages), delegating(12, "a", json!({}))]);
    assert_eq!(scratch.rows("sessions", "total_tokens missing_subagents"), json!([[250, 0]]));
    assert_eq!(pluck(&scratch.view("timeline")["agents"], "label"), json!(["main agent", "Map it."]));
}

#[test]
fn listing_subagents_starts_none() {
    let missing = |arguments| {
        let lines = [header(0, "s"), asking(2, "t", "subagent", arguments), result(3, "t", json!({}))];
        Scratch::of(&lines).rows("sessions", "missing_subagents")
    };
    assert_eq!(missing(json!({"action": "list"})), json!([0]));
    assert_eq!(missing(json!({"agent": "scout", "task": "Map it."})), json!([1]));
}

#[test]
fn the_tools_that_a_script_ran_are_its_steps() {
    let calls = json!([
        {"name": "edit", "arguments": {"path": "a.py", "oldText": "1", "newText": "2"}, "status": "ok", "durationMs": 20},
        {"name": "powershell", "arguments": {"command": "dotnet test"}, "status": "error", "durationMs": 4200},
    ]);
    let script = asking(2, "t", "codemode", json!({"code": "run()"}));
    let scratch = Scratch::of(&[header(0, "s"), script, result(9, "t", json!({"nestedCalls": {"calls": calls}}))]);
    let shown = scratch.view("show");
    assert_eq!(pluck(&shown["files"], "edits"), json!([1]));
    assert_eq!(pluck(&shown["commands"], "command failures"), json!([["dotnet test", 1]]));
}

#[test]
fn a_question_is_a_wait_for_the_person() {
    for name in ["question", "questionnaire"] {
        let lines = [header(0, "s"), prompt(1, 0), asking(2, "t", name, json!({})), result(42, "t", json!({}))];
        let scratch = Scratch::of(&lines);
        assert_eq!(scratch.rows("time", "tools_ms"), json!([0]));
        assert!(scratch.rows("time", "user_ms")[0].as_u64() >= Some(40_000));
    }
}

#[test]
fn a_title_has_the_skills_name_and_not_its_text() {
    let title = |typed: &str| {
        let text = format!("<skill name=\"review\" location=\"/s/SKILL.md\">\nRead it all.\n</skill>{typed}");
        let prompt = prompt(1, 0).with(json!({"message": {"content": text}}));
        Scratch::of(&[header(0, "s"), prompt, answer(3, 1, 10)]).rows("sessions", "title")
    };
    assert_eq!(title("\n\nthe coupon branch"), json!(["/skill:review the coupon branch"]));
    assert_eq!(title(""), json!(["/skill:review"]));
}

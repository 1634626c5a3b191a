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

//! Saved output of `claude -p`. Every response has 10 tokens of input.

use serde_json::{Value, json};

use crate::build::{With, at, claude, each_with, millis};
use crate::harness::{Scratch, jsonl, pluck};

const LOWER_BOUND: &str = "lower bound";

/// A transcript's line as it is printed.
fn printed(mut line: Value) -> Value {
    let fields = line.as_object_mut().unwrap();
    fields.retain(|key, _| !matches!(&**key, "sessionId" | "cwd" | "requestId"));
    if line["type"] == "assistant" {
        line["message"]["stop_reason"] = Value::Null;
    }
    line.with(json!({"session_id": "s1", "parent_tool_use_id": null}))
}

fn undated(records: &[Value]) -> Vec<Value> {
    each_with(records, json!({"timestamp": null}))
}

fn init(id: &str) -> Value {
    json!({"type": "system", "subtype": "init", "session_id": "s1", "uuid": id, "cwd": "/src/shop", "claude_code_version": "2.1.285"})
}

fn answer(second: i32, id: &str) -> Value {
    printed(claude::answer(second, id, 3))
}

/// `total` and `own` are input and output. A token of output costs a cent.
fn result(id: &str, total: [u32; 2], own: [u32; 2]) -> Value {
    json!({
        "type": "result", "subtype": "success", "session_id": "s1", "uuid": id, "result": "All done.",
        "total_cost_usd": f64::from(total[1]) / 100.0, "usage": {"input_tokens": own[0], "output_tokens": own[1]},
        "modelUsage": {"claude-opus-5": {"inputTokens": total[0], "outputTokens": total[1]}},
    })
}

fn tokens(scratch: &Scratch) -> Value {
    scratch.total("sessions input_tokens output_tokens")
}

fn notes(scratch: &Scratch) -> String {
    let ran = scratch.run("summary --width 200 .").exits(0);
    ran.stdout + &ran.stderr
}

#[test]
fn the_stream_the_result_and_the_actions_file_give_their_model_usage() {
    for (name, expected) in [
        ("review.jsonl", [906, 12_000, 12_600, 630]),
        ("result.json", [1246, 84_000, 23_000, 2825]),
        ("claude-execution-output.json", [15, 46_000, 22_600, 740]),
    ] {
        let sessions = Scratch::new().json(&format!("sessions --strict @testdata/claude-stream/{name}"));
        let found = pluck(&sessions["rows"], "input_tokens cache_read_tokens cache_write_tokens output_tokens");
        assert_eq!((found, pluck(&sessions["rows"], "agent turns")), (json!([expected]), json!([["claude-code", 1]])));
    }
}

#[test]
fn what_the_result_has_beyond_the_calls_is_not_itemised_and_leaves_nothing_missing() {
    let failed = result("r", [20, 600], [20, 600]).with(json!({"subtype": "error_max_turns", "is_error": true}));
    let scratch = Scratch::of(&[init("i"), answer(1, "a"), answer(5, "b"), failed]);
    assert_eq!(scratch.rows("calls", "output_tokens itemised"), json!([[3, true], [3, true], [594, false]]));
    assert_eq!(scratch.rows("sessions", "calls turns reported_cost_usd"), json!([[2, 1, 6.0]]));
    assert!(!notes(&scratch).contains(LOWER_BOUND) && !notes(&scratch).contains("too low"));
}

#[test]
fn a_run_that_was_killed_or_crashed_is_a_lower_bound_and_says_so() {
    let crash = result("r", [0, 0], [0, 0]).with(json!({"subtype": "error_during_execution"}));
    for end in [vec![], vec![crash]] {
        let scratch = Scratch::of(&[vec![init("i"), answer(1, "a"), answer(2, "b")], end].concat());
        assert_eq!(tokens(&scratch), json!([1, 20, 6]));
        assert!(notes(&scratch).contains(LOWER_BOUND));
    }
}

#[test]
fn a_resumed_run_counts_once_whether_or_not_it_carries_on_the_total() {
    for total in [[20, 130], [10, 30]] {
        let (first, second) = ([result("r1", [10, 100], [10, 100])], [result("r2", total, [10, 30])]);
        let apart = Scratch::with(&[("b.json", &first), ("a.json", &second), ("copy.json", &second)]);
        for scratch in [apart, Scratch::of(&[first, second].concat())] {
            assert_eq!(tokens(&scratch), json!([1, 20, 130]));
            assert_eq!(scratch.rows("sessions", "turns reported_cost_usd"), json!([[2, 1.3]]));
        }
    }
}

#[test]
fn in_one_process_the_last_result_counts() {
    let (first, last) = (result("r1", [10, 100], [10, 100]), result("r2", [20, 130], [20, 130]));
    assert_eq!(tokens(&Scratch::of(&[init("i"), answer(1, "a"), first, answer(2, "b"), last])), json!([1, 20, 130]));
}

#[test]
fn a_killed_run_is_added_to_the_run_that_resumed_it_unless_that_holds_it() {
    for (total, expected) in [([10, 30], json!([1, 20, 33])), ([20, 130], json!([1, 20, 130]))] {
        let resumed = [init("j"), answer(900, "b"), result("r", total, [10, 30])];
        let scratch = Scratch::with(&[("1.jsonl", &[init("i"), answer(1, "a")]), ("2.jsonl", &resumed)]);
        assert_eq!(tokens(&scratch), expected);
        assert!(notes(&scratch).contains(LOWER_BOUND));
    }
}

#[test]
fn a_result_without_model_usage_counts_the_main_agents_and_says_so() {
    let scratch = Scratch::of(&[result("r", [0, 100], [10, 100]).with(json!({"modelUsage": null}))]);
    assert_eq!(scratch.total("total_tokens cost_usd"), json!([110, 1.0]));
    assert!(notes(&scratch).contains("only the main agent's usage"));
}

#[test]
fn a_transcript_of_the_same_session_is_read_instead() {
    let saved = [init("i"), answer(1, "a"), result("r", [10, 50], [10, 50])];
    let scratch = Scratch::with(&[("ci.jsonl", &saved), ("s1.jsonl", &[claude::answer(1, "a", 50)])]);
    assert_eq!(scratch.rows("sessions", "format output_tokens"), json!([["claude-code", 50]]));
}

#[test]
fn a_result_is_dated_by_the_last_record_of_its_own_run_or_not_at_all() {
    let first = [init("i"), answer(1, "a"), answer(5, "b"), result("r1", [20, 100], [20, 100])];
    let second = undated(&[init("j"), answer(9, "c"), result("r2", [30, 130], [10, 30])]);
    let scratch = Scratch::of(&[&first[..], &second].concat());
    assert_eq!(scratch.total("output_tokens"), 130);
    assert_eq!(scratch.json("summary --since 2026-11-10 --until 2026-11-10 .")["total"]["output_tokens"], 100);
}

#[test]
fn other_json_between_the_records_changes_nothing() {
    let other =
        [json!({"level": "info"}), json!({"type": "result", "passed": 3}), json!({"sessionId": "x", "type": "log"})];
    let records = [init("i"), answer(1, "a"), result("r", [10, 50], [10, 50])];
    let scratch = Scratch::new();
    scratch.write("agent-output.log", records.map(|record| jsonl(&other) + &jsonl(&[record])).concat());
    assert_eq!(scratch.rows("sessions --strict", "subagents calls output_tokens"), json!([[0, 1, 50]]));
}

#[test]
fn a_subagent_is_linked_to_the_call_that_started_it() {
    let timeline = Scratch::new().json("timeline @testdata/claude-stream/claude-execution-output.json");
    let tool = "toolu_afcc6da8283939c7";
    assert_eq!(pluck(&timeline["sessions"][0]["agents"], "agent_id spawn_tool"), json!([["main", null], [tool, tool]]));
}

#[test]
fn a_subagent_without_times_is_in_the_turn_of_its_run() {
    let spawn = printed(claude::tool(1, "t1", "Agent", json!({"description": "Look"})));
    let child = answer(2, "b").with(json!({"parent_tool_use_id": "t1"}));
    let scratch = Scratch::of(&undated(&[init("i"), spawn, child, result("r", [20, 50], [10, 20])]));
    assert_eq!(scratch.rows("calls", "turn"), json!([1, 1, 1]));
}

#[test]
fn the_audit_has_the_denied_calls_with_or_without_their_records() {
    let push = json!({"command": "git push --force origin main"});
    let denials = json!({"permission_denials": [{"tool_name": "Bash", "tool_use_id": "t1", "tool_input": push}]});
    let end = result("r", [10, 50], [10, 50]).with(denials);
    let stream =
        [init("i"), printed(claude::tool(1, "t1", "Bash", push)), printed(claude::failure(2, "t1", "No")), end.clone()];
    for records in [stream.to_vec(), undated(&stream), vec![end]] {
        let scratch = Scratch::of(&records);
        assert_eq!(scratch.rows("audit", "tool_id severity outcome"), json!([["t1", "high", "refused"]]));
        assert_eq!(scratch.rows("sessions", "denials failed_tools"), json!([[1, 0]]));
    }
}

#[test]
fn edits_are_found_and_the_answer_is_shown_once() {
    let write = json!({"file_path": "/src/shop/cart.py", "content": "total = 0"});
    let end = result("r", [20, 50], [20, 50]);
    let scratch = Scratch::of(&undated(&[
        init("i"),
        printed(claude::tool(1, "t1", "Write", write)),
        printed(claude::result(2, "t1", "ok")),
        printed(claude::saying(3, "b", json!([claude::text("All done.")]))),
        end.clone(),
    ]));
    assert_eq!(scratch.rows("sessions --edited cart.py", "project"), json!(["/src/shop"]));
    for scratch in [scratch, Scratch::of(&[end])] {
        assert_eq!(scratch.rows("search done", "match_count"), json!([1]));
    }
}

#[test]
fn a_rejected_request_is_a_hit_with_its_recorded_reset() {
    let event = |status: &str| {
        let info = json!({"status": status, "rateLimitType": "five_hour", "resetsAt": millis(9000) / 1000});
        json!({"type": "rate_limit_event", "session_id": "s1", "uuid": status, "rate_limit_info": info})
    };
    for (status, hits) in [("allowed_warning", 0), ("rejected", 1)] {
        let windows = Scratch::of(&[init("i"), event(status), answer(1, "a")]).json("limits .");
        assert_eq!(windows["rows"][0]["hits"], hits);
        assert_eq!(windows.to_string().contains(&at(9000)), hits == 1);
    }
}

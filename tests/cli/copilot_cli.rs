//! Copilot CLI's counting rules.

use serde_json::{Value, json};

use crate::build::{With, at};
use crate::harness::{Scratch, pluck};

fn event(second: i32, kind: &str, data: Value) -> Value {
    json!({"type": kind, "id": format!("e{second}"), "timestamp": at(second), "data": data})
}

fn start(second: i32, id: &str) -> Value {
    event(0, "session.start", json!({"sessionId": id, "startTime": at(second), "selectedModel": "gpt-5.5"}))
}

fn message(second: i32, output: u64) -> Value {
    event(second, "assistant.message", json!({"apiCallId": format!("r{second}"), "outputTokens": output}))
}

/// The usage record of the message that comes a second later.
fn record(second: i32, counters: Value) -> Value {
    let usage = json!({"model": "gpt-5.5", "apiCallId": format!("r{}", second + 1)}).with(counters);
    event(second, "session.usage_record", json!({"usage": usage}))
}

fn shutdown(second: i32, requests: u64, input: u64, output: u64) -> Value {
    let metrics = json!({"requests": {"count": requests}, "usage": {"inputTokens": input, "outputTokens": output}});
    event(second, "session.shutdown", json!({"modelMetrics": {"gpt-5.5": metrics}}))
}

#[test]
fn input_includes_the_cache_and_a_record_is_one_call_with_its_message() {
    let counters = json!({"inputTokens": 100, "cacheReadTokens": 40, "cacheWriteTokens": 30, "outputTokens": 10});
    let scratch = Scratch::of(&[start(0, "s"), record(1, counters), message(2, 10), shutdown(3, 1, 30, 10)]);
    let keys = "input_tokens cache_read_tokens cache_write_tokens output_tokens incomplete";
    assert_eq!(scratch.rows("calls", keys), json!([[30, 40, 30, 10, false]]));
}

#[test]
fn a_shutdown_adds_what_its_calls_do_not_explain() {
    let scratch = Scratch::of(&[start(0, "s"), message(1, 10), message(2, 20), shutdown(3, 2, 500, 30)]);
    let expected = json!([[10, true, true], [20, true, true], [500, false, false]]);
    assert_eq!(scratch.rows("calls", "total_tokens itemised incomplete"), expected);
}

#[test]
fn the_numbers_of_requests_tell_whether_a_shutdown_is_cumulative() {
    let total = |second_shutdown| {
        let first = [start(0, "s"), message(1, 0), message(2, 0), message(3, 0), shutdown(4, 3, 300, 0)];
        let second = [event(5, "session.resume", json!({})), message(6, 0), message(7, 0), second_shutdown];
        Scratch::of(&[&first[..], &second].concat()).total("total_tokens")
    };
    assert_eq!(total(shutdown(8, 2, 200, 0)), 500);
    assert_eq!(total(shutdown(8, 5, 500, 0)), 500);
    assert_eq!(total(shutdown(8, 2, 400, 0)), 700);
}

#[test]
fn a_run_that_crashed_is_not_taken_from_the_next_runs_total() {
    let lines =
        [start(0, "s"), message(1, 10), event(2, "session.resume", json!({})), message(3, 0), shutdown(4, 1, 100, 20)];
    assert_eq!(Scratch::of(&lines).total("output_tokens"), 30);
}

#[test]
fn a_compaction_is_a_call_beside_the_totals() {
    let compaction =
        event(2, "session.compaction_complete", json!({"success": true, "compactionTokensUsed": {"inputTokens": 50}}));
    let scratch = Scratch::of(&[start(0, "s"), message(1, 0), compaction, shutdown(3, 1, 300, 0)]);
    assert_eq!(scratch.rows("sessions", "compactions total_tokens"), json!([[1, 350]]));
}

#[test]
fn a_forks_totals_continue_from_its_origins() {
    let origin = [start(0, "a"), message(1, 0), shutdown(2, 1, 300, 0)];
    let fork = [start(10, "b"), message(1, 0), shutdown(2, 1, 300, 0), message(11, 0), shutdown(12, 2, 400, 0)];
    assert_eq!(
        Scratch::with(&[("a.jsonl", &origin), ("b.jsonl", &fork)]).total("sessions total_tokens"),
        json!([2, 400])
    );
    assert_eq!(Scratch::of(&fork).rows("sessions", "total_tokens inherited_tokens"), json!([[100, 300]]));
}

#[test]
fn credits_are_the_cost_of_a_model_without_a_price() {
    let counters = json!({"model": "homebrew", "inputTokens": 10, "copilotUsage": {"totalNanoAiu": 5e10}});
    assert_eq!(Scratch::of(&[start(0, "s"), record(1, counters)]).total("cost_usd"), 0.5);
}

#[test]
fn a_command_with_an_exit_code_has_failed() {
    let lines = [
        start(0, "s"),
        message(1, 5).with(json!({"data": {"toolRequests": [{"toolCallId": "t", "name": "bash"}]}})),
        event(3, "tool.execution_start", json!({"toolCallId": "t", "toolName": "bash"})),
        event(
            4,
            "tool.execution_complete",
            json!({"toolCallId": "t", "success": true, "result": {"content": "no\n<exited with exit code 2>"}}),
        ),
    ];
    assert_eq!(Scratch::of(&lines).rows("tools", "count errors total_ms"), json!([[1, 1, 1000]]));
}

#[test]
fn the_title_is_the_workspaces_name() {
    let lines = [start(0, "s1"), event(1, "user.message", json!({"content": "go"}))];
    let scratch = Scratch::with(&[("s1/events.jsonl", &lines)]);
    scratch.write("s1/workspace.yaml", "id: s1\r\ncwd: /src\r\nname: 'Cart: totals'\r\n");
    assert_eq!(scratch.rows("sessions --strict", "title"), json!(["Cart: totals"]));
}

#[test]
fn the_time_until_a_permission_is_given_is_the_persons() {
    let scratch = Scratch::of(&[
        start(0, "s"),
        message(1, 1),
        event(2, "tool.execution_start", json!({"toolCallId": "t", "toolName": "bash"})),
        event(3, "permission.requested", json!({"requestId": "q", "permissionRequest": {"toolCallId": "t"}})),
        event(23, "permission.completed", json!({"requestId": "q"})),
        event(27, "tool.execution_complete", json!({"toolCallId": "t", "success": true})),
    ]);
    assert_eq!(scratch.rows("tools", "waited_for_person total_ms"), json!([[1, 4000]]));
    assert_eq!(scratch.rows("time", "tools_ms"), json!([4000]));
}

#[test]
fn only_a_message_whose_source_is_the_user_is_a_turn() {
    let said = |second, source| event(second, "user.message", json!({"content": source, "source": source}));
    let scratch = Scratch::of(&[start(0, "s"), said(1, "system"), message(2, 1), said(3, "user"), message(4, 1)]);
    assert_eq!(scratch.rows("sessions", "turns title"), json!([[1, "user"]]));
}

#[test]
fn routine_records_are_no_unknown_types() {
    let kinds = ["session.permissions_changed", "session.auto_mode_resolved", "tool.user_requested", "session.novel"];
    let mut events = vec![start(0, "s"), message(1, 1)];
    events.extend(kinds.iter().zip(2..).map(|(kind, second)| event(second, kind, json!({}))));
    let report = Scratch::of(&events).json("summary .");
    assert_eq!(pluck(&report["diagnostics"]["unknown_types"], "type"), json!(["session.novel"]));
}

//! The rules for Cortex captures that the sample does not exercise.

use serde_json::{Value, json};

use crate::build::cortex::*;
use crate::build::{With, at, claude, each_with};
use crate::harness::{Scratch, jsonl, pluck};

fn spans(events: &[Value], list: &str, keys: &str) -> Value {
    pluck(&Scratch::of(events).view("timeline")[list], keys)
}

fn notification(task: &str) -> String {
    format!("<task-notification>\n<task-id>{task}</task-id>done</task-notification>")
}

fn charged(cost: Value) -> Scratch {
    Scratch::of(&[request(0, "r", &["go"]), response(1, "r").with(json!({"plugins": cost}))])
}

#[test]
fn an_imported_request_is_a_call_although_it_offers_no_tools() {
    let bare = [request(0, "r", &["go"]).with(json!({"inference": {"tools": []}})), response(1, "r")];
    assert_eq!(spans(&bare, "calls", "event"), json!([]));
    assert_eq!(spans(&each_with(&bare, json!({"source": "imported:claude-code"})), "calls", "event"), json!([1]));
}

#[test]
fn a_result_sent_by_another_agent_ends_no_tool() {
    let events = [
        request(0, "r1", &["go"]),
        asking(1, "r1", &[("t", "Bash")]),
        by("fork", answering(2, "r2", &[("t", "ok")])),
        answering(9, "r3", &[("t", "ok")]),
    ];
    assert_eq!(spans(&events, "tools", "end"), json!([at(9)]));
}

#[test]
fn a_failed_dial_ends_a_tool_unless_a_descendant_got_through_after_it() {
    let tool = [request(0, "r1", &["go"]), asking(1, "r1", &[("t", "Bash")]), answering(60, "r2", &[("t", "ok")])];
    let end = |more: &[&[Value]]| spans(&[&tool[..], &more.concat()].concat(), "tools", "end")[0].clone();
    let child = [by("child", request(20, "r3", &["look"])), by("child", response(21, "r3"))];
    assert_eq!(end(&[&failed_dial(10, MODEL_HOST)]), at(10));
    assert_eq!(end(&[&failed_dial(10, "example.com")]), at(60));
    assert_eq!(end(&[&failed_dial(10, MODEL_HOST), &child]), at(60));
    assert_eq!(end(&[&failed_dial(10, MODEL_HOST), &child, &failed_dial(30, MODEL_HOST)]), at(30));
}

#[test]
fn a_job_that_never_reports_ends_at_a_failed_dial_or_is_lost() {
    let started = ("t", "Command running in background with ID: b1");
    let job = [request(0, "r1", &["go"]), asking(1, "r1", &[("t", "Bash")]), answering(2, "r2", &[started])];
    assert_eq!(spans(&job, "jobs", "job_id end lost"), json!([["b1", at(2), true]]));
    let dialled = [&job[..], &failed_dial(40, MODEL_HOST)].concat();
    assert_eq!(spans(&dialled, "jobs", "job_id end lost"), json!([["b1", at(40), false]]));
}

#[test]
fn the_same_words_at_a_new_place_are_a_second_return_and_the_last_one_counts() {
    let done = notification("a1");
    let events = [
        request(0, "r1", &["go"]),
        by("a1", request(1, "r2", &["look"])),
        request(5, "r3", &["go", &done]),
        request(6, "r4", &["go", &done, "again"]),
        request(9, "r5", &["go", &done, "again", &done]),
    ];
    assert_eq!(spans(&events, "returns", "agent_id into at"), json!([["a1", "main", at(5)], ["a1", "main", at(9)]]));
    assert_eq!(spans(&events, "agents", "returned_at"), json!([null, at(9)]));
}

#[test]
fn a_spawn_links_to_the_last_recorded_agent_that_its_result_names() {
    let events = [
        request(0, "r1", &["go"]),
        asking(1, "r1", &[("t1", "Task"), ("t2", "Task")]),
        by("a1", request(2, "r2", &["one"])),
        by("a2", request(3, "r3", &["two"])),
        answering(9, "r4", &[("t1", "see agentId: a1\nagentId: a2\nagentId: nobody"), ("t2", "Fork started")]),
    ];
    let linked = json!([["main", null, null], ["a1", "t2", null], ["a2", "t1", at(9)]]);
    assert_eq!(spans(&events, "agents", "agent_id spawn_tool returned_at"), linked);
}

#[test]
fn a_bob_subtask_is_labelled_as_one() {
    let subtask = json!({"subagent": "0123456789", "subagentKind": "subtask", "client": {"name": "bob"}});
    let agents = spans(&[request(0, "r", &["go"]).with(subtask)], "agents", "label type");
    assert_eq!(agents[1], json!(["subtask 01234567", "subtask"]));
}

#[test]
fn a_request_without_an_id_is_never_answered_but_its_answers_tokens_count() {
    let events = [request(0, "", &["go"]), response(4, "")];
    assert_eq!(spans(&events, "calls", "end lost"), json!([[at(0), true]]));
    assert_eq!(Scratch::of(&events).total("calls total_tokens"), json!([1, 10]));
}

#[test]
fn times_with_an_offset_are_ordered_as_instants() {
    let events = [
        response(0, "r").with(json!({"at": "2026-11-10T05:00:03-05:00"})),
        request(0, "r", &["go"]).with(json!({"at": "2026-11-10T12:00:01.000000000+02:00"})),
    ];
    assert_eq!(spans(&events, "calls", "start end"), json!([[at(1), at(3)]]));
}

#[test]
fn numbers_that_restart_leave_the_order_to_the_clock() {
    let calls = [request(0, "r", &["a"]), response(1, "r"), request(50, "r", &["b"]), response(52, "r")];
    let numbered: Vec<_> =
        calls.into_iter().zip([1, 2, 1, 2]).map(|(event, seq)| event.with(json!({"seq": seq}))).collect();
    assert_eq!(spans(&numbered, "calls", "start end"), json!([[at(0), at(1)], [at(50), at(52)]]));
}

#[test]
fn an_open_folds_into_a_request_within_five_seconds_and_no_later() {
    let hosts = |second: f64| {
        let open = event(0, "request", "open", "A.example:443").with(json!({"tunnel": true}));
        let events = [open, event(1, "request", "other", "b.example"), event(second, "request", "get", "a.example")];
        spans(&events, "hosts", "host kind")
    };
    assert_eq!(hosts(5.0), json!([["b.example", "http"], ["a.example", "http"]]));
    assert_eq!(hosts(5.1), json!([["a.example", "tunnel"], ["b.example", "http"], ["a.example", "http"]]));
}

#[test]
fn a_page_that_starts_after_the_oldest_event_is_truncated() {
    for (oldest, truncated) in [(1, true), (7, false)] {
        let page =
            json!({"id": "s1", "oldestSeq": oldest, "events": [request(0, "r", &["go"]).with(json!({"seq": 7}))]});
        assert_eq!(Scratch::of(&[page]).view("timeline")["truncated"], truncated);
    }
}

#[test]
fn another_currency_is_never_added_to_dollars() {
    let bob =
        json!({"inference": {"model": "granite"}, "plugins": {"cost": {"cost_usd": 2.5, "currency": "Bobcoins"}}});
    let call = each_with(&[request(0, "r", &["go"]), response(1, "r")], bob);
    assert_eq!(Scratch::of(&call).total("cost_usd other_costs"), json!([null, {"Bobcoins": 2.5}]));
}

#[test]
fn only_a_settled_cost_is_taken_as_recorded() {
    let cost = |plugins| charged(plugins).rows("calls", "cost_source cost_usd")[0].clone();
    // Ten input tokens at $5 a million.
    let listed = json!(["list", 0.00005]);
    assert_eq!(cost(json!({"litellm-budget-track": {"cost_usd": 0.25}})), json!(["recorded", 0.25]));
    assert_eq!(
        cost(json!({"cost": {"cost_usd": 0.5}, "litellm-budget-track": {"cost_usd": 0.25}})),
        json!(["recorded", 0.5])
    );
    assert_eq!(cost(json!({"cost": {"cost_usd": 0, "settled": true}})), json!(["recorded", 0.0]));
    assert_eq!(cost(json!({"cost": {"cost_usd": 0}})), listed);
    assert_eq!(cost(json!({"cost": {"cost_usd": 9, "rejected_reason": "too high"}})), listed);
}

#[test]
fn a_keep_alive_is_a_warmup_and_is_not_drawn() {
    let scratch = charged(json!({"cost": {"cost_usd": 0.5, "purpose": "keep-alive"}}));
    assert_eq!(scratch.rows("calls", "purpose"), json!(["warmup"]));
    assert_eq!(scratch.view("timeline")["calls"], json!([]));
}

#[test]
fn a_catch_all_bucket_is_usage_but_no_session() {
    let call = each_with(&[request(0, "r", &["go"]), response(1, "r")], json!({"sessionId": "pending:codex@7.1"}));
    assert_eq!(Scratch::of(&call).total("sessions calls total_tokens"), json!([0, 1, 10]));
}

#[test]
fn a_session_held_as_a_transcript_too_counts_once_from_the_transcript() {
    let scratch = Scratch::with(&[("s1.jsonl", &[claude::answer(1, "m", 5)])]);
    scratch.write("dump.jsonl", jsonl(&[request(0, "r", &["go"]), response(1, "r")]));
    assert_eq!(scratch.rows("sessions", "format total_tokens"), json!([["claude-code", 15]]));
    assert!(scratch.run("summary .").stderr.contains("Held both as claude-code and as cortex"));
    assert_eq!(scratch.rows("sessions --input-format cortex", "format total_tokens"), json!([["cortex", 10]]));
}

#[test]
fn an_archive_of_a_later_version_is_refused_by_name() {
    let scratch = Scratch::with(&[("s1.jsonl", &[claude::answer(1, "m", 5)])]);
    scratch.write("data/x/session.json", json!({"v": 2, "id": "s2", "segments": []}).to_string());
    scratch.write("data/x/20261110-100000.jsonl", jsonl(&[json!({"k": "e", "e": response(1, "r")})]));
    assert_eq!(scratch.total("total_tokens"), 15);
    assert!(scratch.run("check .").exits(4).stdout.contains("archive version 2"));
}

#[test]
fn search_finds_the_words_that_stand_in_for_a_failures_message() {
    let scratch = Scratch::of(&[request(0, "r", &["go"]), response(1, "r").with(json!({"statusCode": 503}))]);
    assert_eq!(scratch.rows("search failed", "match_count"), json!([1]));
}

#[test]
fn an_exports_tool_lines_are_its_tools_once() {
    let tool = |index: u32, name: &str, fields: Value| {
        let line = json!({"schema": 1, "kind": "toolCall", "sessionId": "s", "startedAt": at(3)});
        line.with(json!({"callSeq": 2, "callIndex": index, "tool": name, "endReason": "result"})).with(fields)
    };
    let lines = [
        json!({"schema": 1, "kind": "event", "sessionId": "s", "requestId": "r", "direction": "outbound", "seq": 2,
            "host": "api.anthropic.com", "at": at(3), "phase": "response", "statusCode": 200,
            "model": "claude-opus-5", "inputTokens": 10, "outputTokens": 5}),
        tool(0, "Bash", json!({"durationMs": 7000, "isError": true})),
        tool(1, "Read", json!({"durationMs": 200})),
    ];
    let scratch = Scratch::with(&[("a.ndjson", &lines), ("b.ndjson", &lines)]);
    assert_eq!(scratch.rows("tools", "tool count errors max_ms"), json!([["Bash", 1, 1, 7000], ["Read", 1, 0, 200]]));
}

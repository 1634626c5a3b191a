//! What Claude Code records beside its conversation: running totals, and calls that compact.

use serde_json::{Value, json};

use crate::build::claude::*;
use crate::build::{With, at, each_with};
use crate::harness::{Scratch, list};

/// 2026-11-10T10:00:00Z, where the builders' times start.
const ORIGIN_MS: i64 = 1_794_304_800_000;

fn total_of(models: Value) -> Value {
    json!({"type": "cost-state", "sessionId": "s1", "startTime": ORIGIN_MS, "modelUsage": models})
}

fn total(input: u64) -> Value {
    total_of(json!({"claude-opus-5": {"inputTokens": input}}))
}

fn call(second: i32, id: &str, input: u64) -> Value {
    using(second, id, json!({"input_tokens": input}))
}

fn on_model(model: &str, line: Value) -> Value {
    line.with(json!({"message": {"model": model}}))
}

/// A call with the record of its request.
fn requested(second: i32, id: &str, input: u64) -> [Value; 2] {
    let request = json!({"type": "api-request", "sessionId": "s1", "id": id, "timestamp": at(second - 1)});
    [request, call(second, id, input).with(json!({"requestRef": id}))]
}

fn input_by_session(scratch: &Scratch) -> Value {
    scratch.rows("summary --by session", "session input_tokens")
}

fn notes(scratch: &Scratch) -> String {
    scratch.json("summary .")["diagnostics"]["notes"].to_string()
}

#[test]
fn usage_that_only_the_total_has_adds_to_tokens_and_cost_but_not_to_calls() {
    let scratch = Scratch::of(&[user(0, "go"), call(1, "m1", 100), total(130)]);
    assert_eq!(scratch.total("calls input_tokens cost_usd"), json!([1, 130, 0.00065]));
    let rows = scratch.rows("calls", "itemised purpose input_tokens");
    assert_eq!(rows, json!([[true, "work", 100], [false, "side", 30]]));
    assert_eq!(scratch.rows("sessions", "calls calls_without_usage"), json!([[1, 0]]));
    assert_eq!(scratch.rows("cache", "calls"), json!([1]));
    assert!(notes(&scratch).contains("30 tokens"));
}

#[test]
fn a_remainder_is_dated_where_the_total_grew_and_later_calls_do_not_reduce_it() {
    let lines = [call(1, "m1", 100), total(130), call(90_000, "m2", 50), total(187), call(90_005, "m3", 500)];
    let by_day = Scratch::of(&lines).rows("summary --by day", "day input_tokens");
    assert_eq!(by_day, json!([["2026-11-10", 130], ["2026-11-11", 557]]));
}

#[test]
fn a_total_counts_once_beside_a_shorter_copy_of_its_file() {
    let lines = [call(1, "m1", 100), total(130), call(5, "m2", 50), total(190)];
    let scratch = Scratch::with(&[("new/s1.jsonl", &lines), ("old/s1.jsonl", &lines[..2])]);
    assert_eq!(scratch.total("input_tokens"), 190);
    let keys = |folder| scratch.json(&format!("calls {folder}"))["rows"][1]["call_key"].clone();
    assert_eq!(keys("old"), keys("new"));
}

#[test]
fn subagents_are_part_of_the_total() {
    let child = of_agent("a1", &[call(2, "m2", 60)]);
    let scratch = Scratch::with(&[("s1.jsonl", &[call(1, "m1", 100), total(165)]), ("s1/agent-a1.jsonl", &child)]);
    assert_eq!(scratch.total("calls input_tokens"), json!([2, 165]));
}

#[test]
fn a_total_that_names_the_model_otherwise_counts_nothing_twice() {
    for name in ["claude-opus-5[1m]", "us.anthropic.claude-opus-5-v1:0", "team-default"] {
        let scratch = Scratch::of(&[call(1, "m1", 100), total_of(json!({name: {"inputTokens": 130}}))]);
        assert_eq!(scratch.total("input_tokens"), 130, "{name}");
    }
}

#[test]
fn a_total_that_started_again_covers_only_the_calls_since() {
    let restarted = total(57).with(json!({"startTime": ORIGIN_MS + 10_000}));
    let after_a_total = [call(1, "m1", 100), total(130), call(20, "m2", 50), restarted.clone()];
    assert_eq!(Scratch::of(&after_a_total).total("input_tokens"), 187);
    let after_an_old_version = [call(1, "m1", 100), call(20, "m2", 50), restarted];
    assert_eq!(Scratch::of(&after_an_old_version).total("input_tokens"), 157);
}

#[test]
fn a_fork_counts_only_what_its_total_gained() {
    let parent = [call(1, "m1", 100), total(130), call(30, "m3", 5), total(140)];
    for (forks_total, expected) in [(150, 20), (157, 27)] {
        let fork =
            [call(1, "m1", 100).with(json!({"forkedFrom": {}})), user(9, "on"), call(10, "m2", 20), total(forks_total)];
        let scratch = Scratch::with(&[("s1.jsonl", &parent), ("s0.jsonl", &of_session("s0", &fork))]);
        assert_eq!(input_by_session(&scratch), json!([["s1", 140], ["s0", expected]]));
    }
}

#[test]
fn a_fork_without_its_parent_counts_no_remainder_and_says_so() {
    let [_, copied] = requested(1, "m1", 100);
    let scratch = Scratch::of(&[&[copied][..], &requested(10, "m2", 20), &[total(157)]].concat());
    assert_eq!(scratch.total("input_tokens"), 120);
    assert!(notes(&scratch).contains("a fork's usage without a line"));
}

#[test]
fn the_agents_own_cost_is_shared_out_where_no_table_has_the_model() {
    let models =
        json!({"acme-9": {"inputTokens": 400, "costUSD": 2.0}, "claude-opus-5": {"inputTokens": 10, "costUSD": 9.0}});
    let lines = [
        on_model("acme-9", call(1, "m1", 100)),
        on_model("acme-9", call(2, "m2", 200)),
        call(3, "m3", 10),
        total_of(models),
        on_model("acme-9", call(4, "m4", 7)),
    ];
    let expected = json!([["agent", 0.5], ["agent", 1.0], ["list", 0.00005], ["agent", 0.5], [null, null]]);
    assert_eq!(Scratch::of(&lines).rows("calls", "cost_source cost_usd"), expected);
}

#[test]
fn a_cost_that_the_agent_had_to_guess_or_gives_as_zero_is_no_price() {
    for (cost, has_guessed) in [(2.0, true), (0.0, false)] {
        let total = total_of(json!({"acme-9": {"inputTokens": 100, "costUSD": cost}}));
        let lines = [on_model("acme-9", call(1, "m1", 100)), total.with(json!({"hasUnknownModelCost": has_guessed}))];
        assert_eq!(Scratch::of(&lines).total("cost_usd unpriced_calls"), json!([null, 1]));
    }
}

#[test]
fn a_compaction_call_is_the_main_agents_and_has_the_model_of_its_request() {
    let sent = json!({"type": "model_call", "source": "compact", "sent": {"model": "claude-sonnet-5"}});
    let came = json!({"requestId": "r1", "stop_reason": "end_turn", "usage": {"input_tokens": 40}});
    let outside = of_agent(
        "model-calls",
        &[
            line(3, "attachment").with(json!({"attachment": sent})),
            user(4, "Summarise this").with(json!({"parentUuid": "u3"})),
            line(8, "attachment").with(
                json!({"parentUuid": "u4", "attachment": {"type": "model_call", "source": "compact", "came": came}}),
            ),
        ],
    );
    let main = [user(0, "go"), call(1, "m1", 100), system(9, "compact_boundary"), call(12, "m2", 7)];
    let scratch = Scratch::with(&[("s1.jsonl", &main), ("s1/subagents/model-calls/calls.jsonl.record", &outside)]);
    assert_eq!(scratch.rows("sessions", "turns subagents calls input_tokens"), json!([[1, 0, 3, 147]]));
    let calls = scratch.rows("calls", "agent_id purpose model start");
    assert_eq!(list(&calls)[1], json!(["main", "compaction", "claude-sonnet-5", at(3)]));
}

#[test]
fn a_response_whose_stream_was_cut_off_is_incomplete() {
    let notice = user(2, "Your response above was cut off mid-stream.").with(json!({"isMeta": true}));
    let scratch = Scratch::of(&[call(1, "m1", 1), notice, call(3, "m2", 1)]);
    assert_eq!(scratch.rows("calls", "incomplete"), json!([true, false]));
}

#[test]
fn a_session_that_goes_on_after_it_was_forked_keeps_its_calls() {
    let [request, first] = requested(2, "m1", 100);
    let original = [&[request, first.clone()][..], &requested(20, "m3", 7)].concat();
    let fork = of_session("s0", &[&[first][..], &requested(10, "m2", 20)].concat());
    let scratch = Scratch::with(&[("s1.jsonl", &original), ("s0.jsonl", &fork)]);
    assert_eq!(input_by_session(&scratch), json!([["s1", 107], ["s0", 20]]));
}

#[test]
fn each_session_in_a_chain_of_resumes_keeps_its_calls() {
    let lines = [user(0, "a"), call(1, "m1", 100), user(2, "b"), call(3, "m2", 20), user(4, "c"), call(5, "m3", 3)];
    for [first, second, third] in [["s1", "s2", "s3"], ["s3", "s2", "s1"], ["s2", "s1", "s3"]] {
        let scratch = Scratch::new();
        for (session, length) in [(first, 2), (second, 4), (third, 6)] {
            let copy = each_with(&lines[..length], json!({"sessionId": session}));
            scratch.write(&format!("{session}.jsonl"), crate::harness::jsonl(&copy));
        }
        assert_eq!(input_by_session(&scratch), json!([[first, 100], [second, 20], [third, 3]]));
    }
}

#[test]
fn the_provider_follows_the_model() {
    let lines = [call(1, "m1", 4), on_model("gpt-5.5", call(2, "m2", 3)), on_model("acme-9", call(3, "m3", 2))];
    assert_eq!(Scratch::of(&lines).rows("calls", "provider"), json!(["anthropic", "openai", null]));
}

//! How Claude Code's responses, copies and prompts are counted.

use serde_json::{Value, json};

use crate::build::claude::*;
use crate::build::{With, at, each_with};
use crate::harness::Scratch;

fn without_request_id(lines: &[Value]) -> Vec<Value> {
    each_with(lines, json!({"requestId": null}))
}

fn output_by_session(scratch: &Scratch) -> Value {
    scratch.rows("summary --by session", "session output_tokens")
}

#[test]
fn lines_of_one_response_count_once_even_with_results_between() {
    let scratch = Scratch::of(&[answer(1, "m1", 5), result(2, "t1", "ok"), answer(3, "m1", 5)]);
    assert_eq!(scratch.total("calls input_tokens"), json!([1, 10]));
}

#[test]
fn the_line_with_the_most_output_gives_the_usage() {
    let scratch = Scratch::of(&[answer(1, "m1", 5), answer(2, "m1", 5), answer(3, "m1", 631), answer(4, "m1", 0)]);
    assert_eq!(scratch.total("output_tokens"), 631);
    let tied = [using(1, "m1", json!({"input_tokens": 70})), using(2, "m1", json!({"input_tokens": 20}))];
    assert_eq!(Scratch::of(&tied).total("input_tokens"), 70);
}

#[test]
fn a_response_copied_into_another_session_counts_once() {
    let resumed = of_session("s2", &[answer(5, "m1", 100).with(json!({"requestId": "other"})), answer(6, "m2", 40)]);
    let scratch = Scratch::with(&[("s1.jsonl", &[answer(1, "m1", 100)]), ("s2.jsonl", &resumed)]);
    assert_eq!(output_by_session(&scratch), json!([["s1", 100], ["s2", 40]]));
    assert_eq!(scratch.json("summary .")["diagnostics"]["duplicate_calls"], 1);
}

#[test]
fn a_sidechain_replay_belongs_to_the_main_agent() {
    let aside = of_agent("aside_question-1", &[answer(5, "m1", 100), answer(6, "m2", 7)]);
    let scratch = Scratch::with(&[("s1.jsonl", &[answer(1, "m1", 100)]), ("a/agent-x.jsonl", &aside)]);
    let expected = json!([["main", "work", 100], ["aside_question-1", "side", 7]]);
    assert_eq!(scratch.rows("calls", "agent_id purpose output_tokens"), expected);
}

#[test]
fn responses_are_told_apart_without_a_request_id_or_a_message_id() {
    let lines = without_request_id(&[answer(1, "m1", 1), answer(2, "m1", 1), answer(3, "m1", 1)]);
    assert_eq!(Scratch::of(&lines).total("input_tokens"), 10);
    let by_request =
        each_with(&[answer(1, "a", 1), answer(2, "a", 1), answer(3, "b", 1)], json!({"message": {"id": null}}));
    assert_eq!(Scratch::of(&by_request).total("calls"), 2);
    assert_eq!(Scratch::of(&without_request_id(&by_request)).total("calls"), 3);
}

#[test]
fn a_gateways_constant_id_does_not_merge_responses() {
    let sized = |second, input: u64| using(second, "x", json!({"input_tokens": input}));
    let lines = [sized(1, 100), result(2, "t", ""), sized(3, 150), result(4, "u", ""), sized(5, 100)];
    let lines = without_request_id(&lines);
    let scratch = Scratch::with(&[("s1.jsonl", &lines), ("s2.jsonl", &of_session("s2", &lines))]);
    assert_eq!(scratch.total("calls input_tokens"), json!([3, 350]));
    let keys = scratch.rows("calls", "call_key");
    assert!(keys[0] != keys[1] && keys[0] != keys[2], "{keys}");

    let unrelated = of_session("s2", &without_request_id(&[sized(9, 100)]));
    assert_eq!(Scratch::with(&[("s1.jsonl", &lines[..1]), ("s2.jsonl", &unrelated)]).total("calls"), 2);
}

#[test]
fn replayed_lines_add_nothing_but_may_correct_the_usage() {
    let (prompt, boundary) = (user(1, "hi"), system(3, "compact_boundary"));
    let scratch =
        Scratch::of(&[prompt.clone(), answer(2, "m1", 1), boundary.clone(), prompt, answer(2, "m1", 9), boundary]);
    assert_eq!(scratch.rows("sessions", "turns compactions events output_tokens"), json!([[1, 1, 3, 9]]));
}

#[test]
fn a_marked_copy_never_owns_a_response_whatever_its_path() {
    for mark in [json!({"forkedFrom": {"sessionId": "s1"}}), json!({"sessionKind": "bg"})] {
        let original = [user(0, "hi"), answer(1, "m1", 100), user(50, "later"), answer(51, "m3", 1)];
        let fork = [user(0, "hi"), answer(1, "m1", 100).with(mark), user(5, "instead"), answer(6, "m2", 40)];
        let scratch = Scratch::with(&[("z/s1.jsonl", &original), ("a/s2.jsonl", &of_session("s2", &fork))]);
        assert_eq!(scratch.rows("sessions", "session_id output_tokens turns"), json!([["s1", 101, 2], ["s2", 40, 1]]));
    }
}

#[test]
fn of_unmarked_copies_the_one_that_went_on_first_is_the_original() {
    let history =
        |own| [user(0, "hi"), answer(1, "m1", 100), user(own, "next"), answer(own + 1, &format!("m{own}"), 1)];
    let scratch = Scratch::with(&[("s1.jsonl", &history(50)), ("s2.jsonl", &of_session("s2", &history(20)))]);
    assert_eq!(output_by_session(&scratch), json!([["s2", 101], ["s1", 1]]));
}

#[test]
fn subagents_at_any_depth_count_but_their_parents_summaries_do_not() {
    let report = json!({"toolUseResult": {"agentId": "c", "totalTokens": 55, "usage": {"output_tokens": 55}}});
    let scratch = Scratch::with(&[
        ("s1.jsonl", &[answer(1, "m1", 100), result(9, "t1", "done").with(report)]),
        ("s1/subagents/agent-c.jsonl", &of_agent("c", &[answer(2, "m2", 60)])),
        ("s1/subagents/workflows/wf_1/agent-g.jsonl", &of_agent("g", &[answer(3, "m3", 5)])),
    ]);
    let named_alone = scratch.json("sessions s1.jsonl");
    assert_eq!(
        (&named_alone["rows"][0]["output_tokens"], &named_alone["rows"][0]["subagents"]),
        (&json!(165), &json!(2))
    );
}

#[test]
fn a_missing_subagent_is_said_to_be_missing() {
    let scratch = Scratch::of(&[tool(1, "t1", "Agent", json!({})), result(5, "t1", "agentId: gone")]);
    assert!(scratch.run("summary .").stderr.contains("1 subagent whose records are not in the input"));
}

#[test]
fn progress_lines_stand_in_for_a_subagents_file() {
    let embedded = answer(2, "m7", 3).with(json!({"sessionId": null, "message": {"stop_reason": null}}));
    let data = json!({"type": "agent_progress", "agentId": "c", "message": embedded});
    let main = [user(1, "go"), line(3, "progress").with(json!({"parentToolUseID": "t1", "data": data}))];
    assert_eq!(Scratch::of(&main).rows("calls", "agent_id output_tokens incomplete"), json!([["c", 3, true]]));
    let both = Scratch::with(&[("s1.jsonl", &main), ("agent-c.jsonl", &of_agent("c", &[answer(4, "m7", 80)]))]);
    assert_eq!(both.rows("calls", "agent_id output_tokens incomplete"), json!([["c", 80, false]]));
}

#[test]
fn synthetic_lines_are_no_calls() {
    let scratch =
        Scratch::of(&[answer(1, "m1", 5), answer(2, "m2", 0).with(json!({"message": {"model": "<synthetic>"}}))]);
    assert_eq!(scratch.rows("summary --require-prices", "model calls"), json!([["claude-opus-5", 1]]));
}

#[test]
fn buckets_are_disjoint_and_thinking_is_part_of_output() {
    let usage = json!({"cache_creation_input_tokens": 100, "cache_read_input_tokens": 1000, "output_tokens": 50,
        "output_tokens_details": {"thinking_tokens": 20}});
    assert_eq!(Scratch::of(&[using(1, "m1", usage)]).total("total_tokens reasoning_tokens"), json!([1160, 20]));
}

#[test]
fn cache_writes_are_the_larger_of_the_flat_field_and_the_split() {
    let write = |second, flat: u64, split: Value| {
        using(second, &format!("m{second}"), json!({"cache_creation_input_tokens": flat, "cache_creation": split}))
    };
    let both = json!({"ephemeral_1h_input_tokens": 200, "ephemeral_5m_input_tokens": 50});
    let scratch = Scratch::of(&[
        write(1, 300, json!({"ephemeral_1h_input_tokens": 200})),
        write(2, 300, Value::Null),
        write(3, 0, both),
    ]);
    assert_eq!(
        scratch.rows("calls", "cache_write_tokens cache_write_1h_tokens"),
        json!([[300, 200], [300, 0], [250, 200]])
    );
}

fn output_by_model(top: u64, iterations: Value) -> Value {
    let line = using(1, "m1", json!({"output_tokens": top, "iterations": iterations}));
    Scratch::of(&[line.clone(), line.with(json!({"uuid": "again"}))]).rows("summary", "model output_tokens")
}

fn pass(kind: &str, model: Option<&str>, output: u64) -> Value {
    json!({"type": kind, "model": model, "input_tokens": 100, "output_tokens": output})
}

#[test]
fn ordinary_iterations_are_already_in_the_totals() {
    assert_eq!(
        output_by_model(491, json!([pass("message", None, 45), pass("message", None, 446)])),
        json!([["claude-opus-5", 491]])
    );
}

#[test]
fn advisor_and_compaction_iterations_are_added() {
    let advised = json!([pass("message", None, 491), pass("advisor_message", Some("claude-fable-5"), 7805)]);
    assert_eq!(output_by_model(491, advised), json!([["claude-fable-5", 7805], ["claude-opus-5", 491]]));
    assert_eq!(
        output_by_model(491, json!([pass("compaction", None, 9), pass("message", None, 491)])),
        json!([["claude-opus-5", 500]])
    );
}

#[test]
fn a_declined_attempt_is_billed_only_if_it_has_output() {
    let attempts = |declined| json!([pass("message", Some("a"), declined), pass("fallback_message", Some("b"), 30)]);
    assert_eq!(output_by_model(30, attempts(0)), json!([["b", 30]]));
    assert_eq!(output_by_model(30, attempts(9)), json!([["b", 30], ["a", 9]]));
}

#[test]
fn a_response_that_never_stopped_is_counted_and_flagged() {
    let lines = each_with(&[answer(1, "m1", 1), answer(2, "m1", 1)], json!({"message": {"stop_reason": null}}));
    let summary = Scratch::of(&lines).json("summary .");
    assert_eq!(
        (&summary["total"]["output_tokens"], &summary["diagnostics"]["incomplete_calls"]),
        (&json!(1), &json!(1))
    );
}

#[test]
fn speed_belongs_to_the_call_and_nulls_drop_nothing() {
    let slow = using(1, "m1", json!({"speed": null, "input_tokens": null, "output_tokens": 10}));
    let scratch = Scratch::of(&[slow, using(2, "m2", json!({"speed": "fast", "output_tokens": 20}))]);
    assert_eq!(scratch.rows("calls", "tier output_tokens"), json!([["standard", 10], ["fast", 20]]));
}

#[test]
fn web_searches_come_from_the_counter_or_else_the_results() {
    let searches = |counter: u64, results: &[Value]| {
        let asks =
            saying(1, "m1", json!([tool_use("a", "WebSearch", json!({})), tool_use("b", "WebSearch", json!({}))]));
        let asks = asks.with(json!({"message": {"usage": {"server_tool_use": {"web_search_requests": counter}}}}));
        Scratch::of(&[&[asks], results].concat()).total("web_searches")
    };
    let counted = |count: u64| result(2, "a", "").with(json!({"toolUseResult": {"searchCount": count}}));
    assert_eq!(searches(0, &[counted(2)]), 2);
    assert_eq!(searches(1, &[counted(1)]), 1);
    assert_eq!(searches(0, &[result(2, "a", "found"), failure(3, "b", "failed")]), 1);
}

#[test]
fn the_programs_own_cost_is_shown_but_never_added() {
    let state = |usd: f64| json!({"type": "cost-state", "sessionId": "s1", "totalCostUSD": usd});
    let scratch = Scratch::of(&[state(5.0), using(1, "m1", json!({"input_tokens": 1_000_000})), state(9.7)]);
    assert_eq!(scratch.rows("sessions", "cost_usd reported_cost_usd"), json!([[5.0, 9.7]]));
}

#[test]
fn an_abandoned_branch_is_marked_and_still_paid_for() {
    let under_root = json!({"parentUuid": "u0"});
    let scratch = Scratch::of(&[
        user(1, "a").with(under_root.clone()),
        answer(2, "m1", 30),
        user(3, "b").with(under_root),
        answer(4, "m2", 50),
    ]);
    assert_eq!(scratch.total("output_tokens"), 80);
    assert_eq!(crate::harness::pluck(&scratch.view("timeline")["turns"], "abandoned"), json!([true, false]));
}

#[test]
fn a_call_is_dated_by_its_last_line_in_the_reports_zone() {
    let dated = |second, time: &str| answer(second, "m1", 1).with(json!({"timestamp": time}));
    let scratch = Scratch::of(&[dated(1, "2026-01-24T23:59:59Z"), dated(2, "2026-01-25T04:08:00Z")]);
    assert_eq!(scratch.rows("summary --by day", "day"), json!(["2026-01-25"]));
    assert_eq!(scratch.rows("summary --by day -z America/Los_Angeles", "day"), json!(["2026-01-24"]));
}

#[test]
fn only_what_a_person_sent_is_a_turn() {
    let queued = |second, prompt: &str| {
        line(second, "attachment").with(json!({"attachment": {"type": "queued_command", "prompt": prompt}}))
    };
    let lines = [
        user(1, "<ide_opened_file>a.rs</ide_opened_file> fix it"),
        result(2, "t1", "ok"),
        user(3, "expansion").with(json!({"isMeta": true})),
        user(4, "summary").with(json!({"isCompactSummary": true})),
        user(5, "from a peer").with(json!({"origin": {"kind": "coordinator"}})),
        user(6, "scheduled").with(json!({"promptSource": "system"})),
        user(7, "[Request interrupted by user]"),
        user(8, "<system-reminder>only this</system-reminder>"),
        user(9, "<local-command-stdout>ok</local-command-stdout>"),
        queued(10, &notification("b1", "t1")),
        json!({"type": "queue-operation", "operation": "enqueue", "sessionId": "s1", "content": "and this", "timestamp": at(11)}),
        queued(12, "and this"),
        user(13, json!([{"type": "image"}])),
    ];
    assert_eq!(Scratch::of(&lines).rows("sessions", "turns title"), json!([[3, "fix it"]]));
}

#[test]
fn a_command_is_a_turn_only_if_the_model_answers_it() {
    let command = |second, name: &str| user(second, format!("<command-name>{name}</command-name>"));
    let shell = user(4, "<bash-input>ls</bash-input>");
    let lines =
        [command(1, "/model"), command(2, "/init"), answer(3, "m1", 1), shell, user(5, "go on"), answer(6, "m2", 1)];
    assert_eq!(Scratch::of(&lines).rows("sessions", "turns title"), json!([[2, "/init"]]));
}

#[test]
fn each_session_in_a_file_takes_its_title_from_its_own_first_prompt() {
    let first = [user(1, "One"), answer(2, "m1", 1), user(3, "Later")];
    let second = of_session("s2", &[user(4, "Two"), answer(5, "m2", 1), user(6, "Later")]);
    assert_eq!(Scratch::of(&[&first[..], &second].concat()).rows("sessions", "title"), json!(["Two", "One"]));
}

#[test]
fn titles_prefer_custom_to_generated_to_a_summary_in_any_file() {
    let custom = json!({"type": "custom-title", "customTitle": "Custom", "sessionId": "s1"});
    let generated = json!({"type": "ai-title", "aiTitle": "Generated", "sessionId": "s1"});
    let later = [
        json!({"type": "summary", "summary": "Summarised", "leafUuid": "u1"}),
        of_session("s2", &[user(-9, "Own")]).remove(0),
    ];
    for (stated, title) in
        [(vec![custom, generated.clone()], "Custom"), (vec![generated], "Generated"), (vec![], "Summarised")]
    {
        let scratch = Scratch::with(&[("s1.jsonl", &[vec![user(1, "First")], stated].concat()), ("s2.jsonl", &later)]);
        assert_eq!(scratch.rows("sessions", "title"), json!([title, "Own"]));
    }
}

//! Ids that do not tell calls apart: those that a gateway repeats, and those that a scanner redacted.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::build::claude::*;
use crate::build::{With, each_with};
use crate::harness::{Scratch, jsonl, list, pluck};

const LONG_ID: &str = "msg_01Kq7ZpXw3Ne5RtYb8VmLc2D";

fn response(second: i32, id: &str, request: &str, input: u64) -> Value {
    using(second, id, json!({"input_tokens": input})).with(json!({"requestId": request}))
}

fn distinct_keys(scratch: &Scratch) -> usize {
    list(&scratch.rows("calls", "call_key")).iter().map(Value::to_string).collect::<BTreeSet<_>>().len()
}

#[test]
fn a_gateways_one_id_with_several_request_ids_is_several_calls() {
    for id in ["msg_gateway", LONG_ID] {
        let first = [response(1, id, "r1", 100), result(2, "t", ""), response(3, id, "r2", 150)];
        let replay = of_agent("aside_question-1", &[response(4, id, "r9", 150)]);
        let second = of_session("s2", &[response(11, id, "r3", 100), result(12, "t", ""), response(13, id, "r4", 170)]);
        let scratch = Scratch::with(&[
            ("s1.jsonl", &first),
            ("s1/subagents/agent-aside_question-1.jsonl", &replay),
            ("s2.jsonl", &second),
            ("s3.jsonl", &of_session("s3", &first[..1])),
            ("s4.jsonl", &of_session("s4", &[response(21, id, "r5", 7)])),
            ("s5.jsonl", &of_session("s5", &[response(31, id, "r6", 9)])),
        ]);
        assert_eq!(scratch.total("calls input_tokens"), json!([6, 536]), "{id}");
        assert_eq!(distinct_keys(&scratch), 6, "{id}");
    }
}

#[test]
fn redacted_ids_give_way_to_the_ids_that_are_left_and_then_to_prompt_sizes() {
    let lines = [
        response(1, "REDACTED", "r1", 100),
        response(2, "REDACTED", "r1", 100),
        response(3, "REDACTED", "r2", 100),
        response(4, "m3", "REDACTED", 10),
        response(5, "m4", "REDACTED", 10),
        response(6, "REDACTED", "REDACTED", 1),
        response(7, "REDACTED", "REDACTED", 1),
        result(8, "t", ""),
        response(9, "REDACTED", "REDACTED", 2),
    ];
    let scratch = Scratch::with(&[("s1.jsonl", &lines), ("s2.jsonl", &of_session("s2", &lines))]);
    assert_eq!(scratch.total("calls input_tokens"), json!([6, 223]));
    assert_eq!(distinct_keys(&scratch), 6);
}

#[test]
fn a_call_keeps_its_key_when_only_its_request_id_is_redacted() {
    let key = |request| Scratch::of(&[response(1, LONG_ID, request, 10)]).rows("calls", "call_key");
    assert_eq!(key("REDACTED"), key("r1"));
}

#[test]
fn codex_responses_with_redacted_ids_all_count() {
    use crate::build::codex::{meta, model, record};
    let lines = [
        meta(0, "t1", json!({})),
        model(1, "gpt-5.5"),
        record(2, "t1", "REDACTED", 10),
        record(3, "t1", "REDACTED", 20),
    ];
    assert_eq!(Scratch::of(&lines).total("calls input_tokens"), json!([2, 30]));
}

#[test]
fn a_constant_id_does_not_tie_sessions_into_one_group() {
    for (id, has_request_ids) in [("msg_gateway", true), (LONG_ID, true), ("msg_gateway", false), ("REDACTED", false)] {
        let scratch = Scratch::new();
        for session in 0..4 {
            let at = session * 10;
            let request = |n| if has_request_ids { format!("r{session}-{n}") } else { String::new() };
            let lines =
                [response(at, id, &request(1), 100), result(at + 1, "t", ""), response(at + 2, id, &request(2), 150)];
            scratch.write(&format!("in/s{session}.jsonl"), jsonl(&of_session(&format!("s{session}"), &lines)));
        }
        assert_eq!(scratch.json("summary --catalog catalog in")["total"]["calls"], 8, "{id}");
        let catalog = rusqlite::Connection::open(scratch.path("catalog")).unwrap();
        assert_eq!(catalog.query_row("SELECT last_row FROM build", [], |row| row.get(0)), Ok(4), "{id}");
    }
}

#[test]
fn results_with_redacted_ids_go_to_the_open_calls_in_order() {
    let asking = |second, id, names: &[&str]| {
        saying(second, id, names.iter().map(|name| tool_use("REDACTED", name, json!({}))).collect())
    };
    let lines = [
        asking(1, "m1", &["Glob"]),
        user(2, "Stop, and read instead"),
        asking(3, "m2", &["Read", "Grep"]),
        tool(4, "t1", "Bash", json!({})).with(json!({"requestId": "req-m2", "message": {"id": "m2"}})),
        result(5, "t1", ""),
        failure(6, "REDACTED", "no such file"),
        result(7, "REDACTED", "found"),
    ];
    let tools = &Scratch::with(&[("s1.jsonl", &lines), ("old.jsonl", &lines)]).view("timeline")["tools"];
    let expected = json!([["Glob", true, null], ["Read", false, true], ["Grep", false, false], ["Bash", false, false]]);
    assert_eq!(pluck(tools, "name lost error"), expected);
}

#[test]
fn lines_with_redacted_uuids_are_no_replays_of_each_other() {
    let lines = [user(1, "one"), answer(2, "m1", 1), user(3, "two"), answer(4, "m2", 1)];
    let scratch = Scratch::of(&each_with(&lines, json!({"uuid": "REDACTED"})));
    assert_eq!(scratch.total("turns calls"), json!([2, 2]));
}

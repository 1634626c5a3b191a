//! Claude Code teammates that run as sessions of their own.

use serde_json::{Value, json};

use crate::build::claude::*;
use crate::build::{With, each_with};
use crate::harness::{Scratch, pluck};

fn lead(session: &str, second: i32) -> Vec<Value> {
    let spawned = json!({"toolUseResult": {"status": "teammate_spawned", "name": "reader", "team_name": "launch"}});
    let lines = [
        user(second, "Have it read"),
        tool(second + 1, session, "Agent", json!({"description": "Read the post", "name": "reader"})),
        result(second + 2, session, "Spawned successfully.").with(spawned),
    ];
    of_session(session, &lines)
}

fn teammate(session: &str, second: i32, output: u64) -> Vec<Value> {
    let briefing = user(second, "<teammate-message teammate_id=\"team-lead\">Read it</teammate-message>");
    let lines = [briefing, answer(second + 1, session, output)];
    each_with(&lines, json!({"sessionId": session, "teamName": "launch", "agentName": "reader"}))
}

fn sessions(scratch: &Scratch) -> Value {
    let mut rows = scratch.rows("sessions", "session_id subagents output_tokens");
    rows.as_array_mut().unwrap().sort_by_key(Value::to_string);
    rows
}

#[test]
fn a_teammate_is_a_subagent_of_its_lead_and_its_calls_keep_their_keys() {
    let scratch = Scratch::with(&[("s1.jsonl", &lead("s1", 0)), ("mate.jsonl", &teammate("mate", 4, 100))]);
    assert_eq!(sessions(&scratch), json!([["s1", 1, 101]]));
    assert!(!scratch.run("summary .").stderr.contains("Not counted"));
    let alone = pluck(&scratch.json("calls mate.jsonl")["rows"], "call_key");
    assert_eq!(scratch.rows("calls", "call_key")[1], alone[0]);
}

#[test]
fn of_leads_that_use_the_same_names_the_nearest_in_time_gets_the_teammate() {
    let scratch = Scratch::with(&[
        ("s1.jsonl", &lead("s1", 0)),
        ("s2.jsonl", &lead("s2", 600)),
        ("a.jsonl", &teammate("a", 604, 200)),
        ("b.jsonl", &teammate("b", 4, 100)),
        ("late.jsonl", &teammate("late", 9000, 400)),
    ]);
    assert_eq!(sessions(&scratch), json!([["late", 0, 400], ["s1", 1, 101], ["s2", 1, 201]]));
}

#[test]
fn the_running_totals_of_a_lead_and_of_its_teammate_both_count() {
    let with_total = |mut lines: Vec<Value>, output: u64, cost: f64| {
        let usage = json!({"claude-opus-5": {"inputTokens": 10, "outputTokens": output}});
        let session = lines[0]["sessionId"].clone();
        lines.push(json!({"type": "cost-state", "sessionId": session, "modelUsage": usage, "totalCostUSD": cost}));
        lines
    };
    let scratch = Scratch::with(&[
        ("s1.jsonl", &with_total(lead("s1", 0), 50, 1.0)),
        ("mate.jsonl", &with_total(teammate("mate", 4, 100), 130, 2.0)),
    ]);
    assert_eq!(scratch.rows("sessions", "output_tokens reported_cost_usd"), json!([[180, 3.0]]));
}

#[test]
fn output_that_a_teammate_saved_is_found_in_its_leads_session() {
    let notice = "<persisted-output>\nFull output saved to: /p/mate/tool-results/t1.txt\n</persisted-output>";
    let mut lines = teammate("mate", 4, 100);
    lines.extend(of_session("mate", &[tool(6, "t1", "Bash", json!({})), result(7, "t1", notice)]));
    let scratch = Scratch::with(&[("s1.jsonl", &lead("s1", 0)), ("mate.jsonl", &lines)]);
    scratch.write("mate/tool-results/t1.txt", "a needle at the end");
    assert_eq!(scratch.rows("search needle", "session_id"), json!(["s1"]));
}

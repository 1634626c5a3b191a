//! What a report opens with, and what it says to change.

use serde_json::{Value, json};

use crate::build::claude::*;
use crate::build::*;
use crate::harness::*;
use crate::spend::call;

fn findings(lines: &[Value], keys: &str) -> Value {
    pluck(&Scratch::of(lines).json("report .")["findings"]["rows"], keys)
}

#[test]
fn findings_are_ranked_by_cost_and_lead_to_their_events() {
    let lines = [
        user(0, "go"),
        call(1, [0, 10_000, 0], json!([tool_use("r", "Read", json!({"file_path": "dump.sql"}))])),
        result(2, "r", "rows"),
        call(3, [10_000, 100_000, 0], json!([])),
        user(2000, "on"),
        call(2001, [0, 110_000, 0], json!([])),
    ];
    // The file is written twice at $3.75, and the pause loses the discount of $3.45 on all that was cached.
    let expected = json!([["outsized_results", 0.75, 3], ["idle_cache_misses", 0.3795, 6]]);
    assert_eq!(findings(&lines, "kind cost_usd sessions/0/event"), expected);
    assert!(findings(&lines, "evidence")[0].to_string().contains("Read of dump.sql"));
}

#[test]
fn nothing_trivial_is_reported() {
    assert_eq!(findings(&crate::spend::reading("schema.sql"), "kind"), json!([]));
    assert!(!Scratch::of(&crate::spend::reading("a")).run("report .").stdout.contains("What to change"));
}

#[test]
fn a_long_context_costs_what_it_adds_to_the_plain_rate() {
    // Sonnet 4.5 doubles its $3 above 200,000 tokens.
    let long = using(1, "m", json!({"input_tokens": 300_000})).with(json!({"message": {"model": "claude-sonnet-4-5"}}));
    let found = findings(&[user(0, "go"), long], "kind cost_usd");
    assert!(list(&found).contains(&json!(["long_context", 0.9])), "{found}");
}

#[test]
fn a_command_is_reported_from_its_third_failure_on() {
    let attempt = |number: i32| {
        let id = format!("t{number}");
        let asks = json!([tool_use(&id, "Bash", json!({"command": "make deploy"}))]);
        [call(2 * number, [0, 100, 10_000], asks), failure(2 * number + 1, &id, "no")]
    };
    let after = |attempts| findings(&(1..=attempts).flat_map(attempt).collect::<Vec<_>>(), "kind cost_usd");
    assert_eq!(after(2), json!([]));
    assert_eq!(after(3), json!([["failing_command", 0.451125]]));
}

#[test]
fn a_server_is_unused_only_if_no_session_calls_it() {
    let attachment =
        json!({"type": "mcp_instructions_delta", "addedNames": ["wiki"], "addedBlocks": ["x".repeat(300_000)]});
    let with_tool = |name: &str| {
        let lines = [
            user(0, "go"),
            line(1, "attachment").with(json!({"attachment": attachment})),
            call(2, [0, 110_000, 0], json!([tool_use("t", name, json!({}))])),
        ];
        list(&findings(&lines, "kind cost_usd")).contains(&json!(["unused_mcp_servers", 0.375]))
    };
    assert!(with_tool("Bash") && !with_tool("mcp__wiki__search"));
}

#[test]
fn the_report_opens_with_the_budget_the_change_and_its_causes() {
    let scratch = Scratch::of(&[user(0, "go"), answer(1, "a", 1_000_000), answer(86_400, "b", 3_000_000)]);
    let text =
        scratch.run("report --since 2026-11-11 --until 2026-11-11 --budget-usd 60 --width 200 .").exits(3).stdout;
    let opening = text.split("Total").next().unwrap();
    for words in
        ["On 2026-11-11", "$75.00 of $60.00, $15.00 over", "$50.00 more than in the period before", "output +$50.00"]
    {
        assert!(opening.contains(words), "{opening}");
    }
}

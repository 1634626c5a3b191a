//! `summary --rates`. The statistics have unit tests of their own.

use serde_json::{Value, json};

use crate::build::claude::*;
use crate::build::each_with;
use crate::harness::{Scratch, jsonl, list};

/// Two turns, three calls, two tools of which one fails, and an interrupt.
fn session(number: i32, branch: &str, output: u64) -> Vec<Value> {
    let start = number * 100;
    let (a, b) = (format!("a{number}"), format!("b{number}"));
    let lines = [
        user(start, "go"),
        tool(start + 1, &a, "Bash", json!({"command": "make"})),
        failure(start + 2, &a, "no"),
        user(start + 3, "[Request interrupted by user]"),
        user(start + 4, "again"),
        tool(start + 5, &b, "Bash", json!({"command": "make"})),
        result(start + 6, &b, "ok"),
        answer(start + 7, &format!("m{number}"), output + 10 * number as u64),
    ];
    each_with(&lines, json!({"sessionId": format!("s{number}"), "gitBranch": branch}))
}

fn branches() -> Scratch {
    let scratch = Scratch::new();
    let kinds = [vec![("dear", 90_000); 5], vec![("cheap", 2000); 5], vec![("rare", 100); 4]].concat();
    for ((branch, output), number) in kinds.into_iter().zip(0..) {
        scratch.write(&format!("s{number}.jsonl"), jsonl(&session(number, branch, output)));
    }
    scratch
}

#[test]
fn rates_are_ratios_of_sums_with_an_interval_from_five_sessions_on() {
    let scratch = branches();
    let summary = scratch.json("summary --by branch --rates .");
    for row in list(&summary["rows"]).iter().chain([&summary["total"]]) {
        let number = |key: &str| row[key].as_f64().unwrap();
        let cost = number("cost_usd") / number("turns");
        for (key, expected) in
            [("cost_per_turn", cost), ("calls_per_turn", 1.5), ("tool_error_rate", 0.5), ("interrupts_per_turn", 0.5)]
        {
            assert!((number(key) - expected).abs() < 1e-9, "{key} in {row}");
            match ["low", "high"].map(|bound| row[format!("{key}_{bound}")].as_f64()) {
                [Some(low), Some(high)] => {
                    assert!(row["branch"] != "rare" && low < expected && expected < high, "{row}")
                }
                bounds => assert_eq!((bounds, &row["branch"]), ([None, None], &json!("rare"))),
            }
        }
    }
    let sums = "branch sessions turns calls total_tokens cost_usd";
    assert_eq!(scratch.rows("summary --by branch --rates", sums), scratch.rows("summary --by branch", sums));
}

#[test]
fn the_table_says_which_intervals_overlap_and_that_tasks_may_differ() {
    let table = branches().run("summary --by branch --rates --width 200 .").exits(0).stdout;
    for sentence in ["Cost/turn: dear is above cheap.", "Calls/turn: the intervals overlap", "tasks may differ"] {
        assert!(table.contains(sentence), "{table}");
    }
}

#[test]
fn a_rate_that_no_session_can_tell_is_null() {
    let scratch = Scratch::of(&each_with(&[answer(1, "a", 1)], json!({"message": {"model": "homemade"}})));
    let keys = "cost_per_turn calls_per_turn tool_error_rate interrupts_per_turn";
    assert_eq!(scratch.rows("summary --rates", keys), json!([[null, null, null, null]]));
}

//! The nightly report and its budget gate.

use serde_json::json;

use crate::build::With;
use crate::build::claude::*;
use crate::harness::{Scratch, pluck, read_json};

/// A million output tokens cost $25 on 2026-11-10, and three million $75 the day after.
fn two_days() -> Scratch {
    let spending = |second, id, tokens: u64| using(second, id, json!({"input_tokens": 0, "output_tokens": tokens}));
    Scratch::of(&[
        user(0, "secret plan"),
        spending(1, "m1", 1_000_000),
        spending(86_400, "m2", 3_000_000),
        tool(86_401, "t", "Bash", json!({"command": "cat secret"})).with(json!({"message": {"usage": null}})),
        result(86_405, "t", "ok"),
    ])
}

#[test]
fn the_window_stands_beside_the_period_before_it() {
    let report = two_days().json("report --since 2026-11-11 --until 2026-11-11 .");
    assert_eq!(report["previous"]["window"], json!({"from": "2026-11-10T00:00:00Z", "to": "2026-11-11T00:00:00Z"}));
    assert_eq!([&report["total"]["cost_usd"], &report["previous"]["total"]["cost_usd"]], [75.0, 25.0]);
    let change = pluck(&report["largest_changes"]["rows"], "name cost_usd previous_cost_usd");
    assert_eq!(change[0], json!(["claude-opus-5", 75.0, 25.0]));
}

#[test]
fn sections_agree_with_the_commands_they_come_from() {
    let json = |command: &str| Scratch::new().json(&format!("{command} @testdata"));
    let report = json("report");
    assert_eq!(report["total"], json("summary")["total"]);
    for by in ["day", "model", "project", "folder"] {
        let keys = format!("{by} sessions calls total_tokens cost_usd");
        let summary = json(&format!("summary --by {by}"));
        assert_eq!(pluck(&report[format!("by_{by}")]["rows"], &keys), pluck(&summary["rows"], &keys));
    }
    assert_eq!(report["time"]["rows"], json("time")["rows"]);
    assert_eq!(report["cache"]["rows"], json("cache")["rows"]);
    assert_eq!(report["slow_tools"]["rows"], json("tools --limit 10")["rows"]);
    assert_eq!(report["slowest_tool_calls"]["rows"], json("tools --slowest 10")["rows"]);
}

#[test]
fn over_budget_the_report_is_written_and_the_exit_status_is_3() {
    let scratch = two_days();
    for (budget, code) in [("usd 100", 0), ("usd 99.99", 3), ("tokens 4000000", 0), ("tokens 3999999", 3)] {
        scratch.run(&format!("report --budget-{budget} -o r.json .")).exits(code);
        assert_eq!(read_json(&scratch.path("r.json"))["budget"]["exceeded"], code == 3);
    }
    scratch.write("s2.jsonl", format!("{}\n{{cut", answer(9, "m9", 1)));
    scratch.run("report --budget-usd 1 --strict .").exits(4);
}

#[test]
fn a_verdict_over_unpriced_calls_says_that_it_is_a_lower_bound() {
    let scratch = Scratch::of(&[answer(1, "m", 1).with(json!({"message": {"model": "homegrown"}}))]);
    let report = scratch.run("report --budget-usd 5 --width 200 .").exits(0).stdout;
    assert!(report.contains("Within budget: ≥$0.00 of $5.00. This rests on a lower bound"), "{report}");
}

#[test]
fn no_text_leaves_out_titles_and_previews_in_every_format() {
    let scratch = two_days();
    for format in ["table", "json", "markdown", "html"] {
        let secrets =
            |flag| scratch.run(&format!("report --format {format} {flag} .")).exits(0).stdout.matches("secret").count();
        assert_eq!((secrets(""), secrets("--no-text")), (2, 0), "{format}");
    }
}

//! Usage that has no time is in no window, and a window says how much that is.

use serde_json::{Value, json};

use crate::build::With;
use crate::build::claude::{answer, of_session};
use crate::harness::{Scratch, jsonl, pluck};
use crate::job_logs::sample;

const WINDOW: &str = "--since 2001-01-01";

/// A transcript with one dated call of 11 tokens, and a result of 111,071 tokens and $0.103717, which has no time.
fn with_an_undated_run() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("in/s1.jsonl", jsonl(&[answer(1, "m", 1)]));
    scratch.write("in/result.json", sample("claude-result.json"));
    scratch
}

fn left_out(scratch: &Scratch, line: &str) -> Value {
    let diagnostics = json!([scratch.run(&format!("{line} --json in")).json()["diagnostics"]]);
    pluck(&diagnostics, "undated_tokens_left_out undated_usd_left_out")[0].clone()
}

fn budget_status(scratch: &Scratch, budget: &str) -> Value {
    scratch.json(&format!("report {WINDOW} --budget-{budget} in"))["budget"]["status"].clone()
}

#[test]
fn every_command_says_what_its_window_left_out() {
    let scratch = with_an_undated_run();
    let commands = "summary spend audit limits sessions calls show timeline trajectory outline time tools cache report";
    for command in commands.split(' ').chain(["search change"]) {
        let line = format!("{command} {WINDOW}");
        assert_eq!(left_out(&scratch, &line), json!([111_071, 0.103717]), "{command}");
        let ran = scratch.run(&format!("{line} in"));
        let said = ran.stdout + &ran.stderr;
        assert_eq!(said.matches("111,071 tokens ($0.10) with no recorded time").count(), 1, "{command}: {said}");
    }
}

#[test]
fn without_a_window_undated_usage_counts_under_no_day() {
    let scratch = with_an_undated_run();
    let rows = scratch.rows("summary --by day", "day output_tokens");
    assert!(rows.as_array().unwrap().contains(&json!([null, 2825])), "{rows}");
    assert_eq!(left_out(&scratch, "summary")[0], 0);
    assert_eq!(scratch.json(&format!("summary {WINDOW} in"))["total"]["output_tokens"], 1);
}

#[test]
fn only_what_the_other_filters_choose_is_said_to_be_left_out() {
    let scratch = with_an_undated_run();
    for filter in ["--session s1", "--agent codex", "--model other"] {
        assert_eq!(left_out(&scratch, &format!("summary {WINDOW} {filter}"))[0], 0, "{filter}");
    }
}

#[test]
fn a_warm_catalog_knows_undated_usage_even_in_a_session_outside_the_window() {
    let scratch = with_an_undated_run();
    let undated = answer(3, "b", 90).with(json!({"timestamp": null}));
    scratch.write("in/s2.jsonl", jsonl(&of_session("s2", &[undated, answer(4, "c", 1)])));
    for _ in ["cold", "warm"] {
        assert_eq!(left_out(&scratch, "summary --since 2090-01-01 --catalog catalog")[0], 111_071 + 100);
    }
}

#[test]
fn a_budget_that_undated_usage_could_exceed_is_unknown() {
    let scratch = with_an_undated_run();
    let cases =
        [("usd 0.10", "unknown"), ("usd 0.11", "within"), ("tokens 111081", "unknown"), ("tokens 111082", "within")];
    for (budget, status) in cases {
        assert_eq!(budget_status(&scratch, budget), status, "{budget}");
    }
    let ran = scratch.run(&format!("report {WINDOW} --budget-usd 0.10 -o report.json in")).exits(0);
    assert!(ran.stderr.contains("111,071 tokens ($0.10) left out for lack of a time"), "{}", ran.stderr);
}

#[test]
fn undated_usage_without_a_price_leaves_any_budget_in_dollars_unknown() {
    let scratch = Scratch::new();
    scratch.write("in/s1.jsonl", jsonl(&[answer(1, "m", 1)]));
    // A version 4 UUID holds no time.
    scratch.write("in/exec.jsonl", sample("codex-exec.jsonl").replace("-7502-", "-4502-"));
    assert_eq!(left_out(&scratch, &format!("summary {WINDOW}")), json!([35_900, null]));
    assert_eq!(budget_status(&scratch, "usd 1000"), "unknown");
    assert_eq!(budget_status(&scratch, "tokens 40000"), "within");
}

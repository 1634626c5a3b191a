//! The estimate of output that calls without a final count lack.

use serde_json::{Value, json};

use crate::build::With;
use crate::build::claude::*;
use crate::harness::Scratch;

/// A line that was written while its response still streamed, with one token of output.
fn streaming(second: i32, id: &str, content: Value) -> Value {
    saying(second, id, content).with(json!({"message": {"stop_reason": null}}))
}

fn prose(bytes: usize) -> Value {
    text(&"word\n".repeat(bytes / 5))
}

fn estimate(scratch: &Scratch, command: &str) -> Value {
    let diagnostics = &scratch.json(command)["diagnostics"];
    json!([diagnostics["estimated_missing_output_tokens"], diagnostics["estimated_missing_usd"]])
}

/// $5 of input, and 120,003 bytes that were counted as one token: 40,000 tokens or $1 are missing.
fn undercounted() -> Scratch {
    let input = json!({"message": {"usage": {"input_tokens": 100_000}}});
    let mut lines: Vec<_> = (0..10).map(|n| answer(n, &format!("m{n}"), 0).with(input.clone())).collect();
    let thinking = json!({"type": "thinking", "thinking": "why", "signature": "s".repeat(900)});
    let write = tool_use("t1", "Write", json!({"content": "x".repeat(60_000)}));
    let blocks = [thinking, prose(60_000), write].into_iter().zip(20..);
    lines.extend(blocks.map(|(block, second)| streaming(second, "last", json!([block]))));
    Scratch::of(&lines)
}

#[test]
fn text_reasoning_and_tool_input_give_the_estimate_and_totals_stay_as_recorded() {
    let scratch = undercounted();
    assert_eq!(scratch.total("output_tokens"), 1);
    for command in ["summary", "report --no-text", "report --redact", "sessions", "report", "timeline"] {
        assert_eq!(estimate(&scratch, &format!("{command} .")), json!([40_000, 1.0]), "{command}");
    }
    assert_eq!(estimate(&scratch, "summary --until 2026-11-10T10:00:15Z ."), json!([0, 0.0]));
}

#[test]
fn nothing_is_missing_where_the_count_is_final_or_plausible_or_in_the_agents_total() {
    let early = streaming(1, "m1", json!([prose(3000)]));
    let plausible = early.clone().with(json!({"message": {"usage": {"output_tokens": 700}}}));
    let usage = json!({"claude-opus-5": {"inputTokens": 10, "outputTokens": 900}});
    let total = json!({"type": "cost-state", "sessionId": "s1", "modelUsage": usage});
    for lines in [vec![early.clone(), answer(2, "m1", 2)], vec![plausible], vec![early, total]] {
        assert_eq!(estimate(&Scratch::of(&lines), "summary ."), json!([0, 0.0]));
    }
}

#[test]
fn text_that_is_repeated_or_copied_is_measured_once() {
    let lines = [streaming(1, "m1", json!([prose(1500)])), streaming(2, "m1", json!([prose(3000)]))];
    let scratch =
        Scratch::with(&[("s1.jsonl", &lines), ("old.jsonl", &lines), ("s2.jsonl", &of_session("s2", &lines))]);
    assert_eq!(estimate(&scratch, "summary .")[0], 999);
}

#[test]
fn missing_output_of_an_unknown_model_has_no_price() {
    let line = streaming(1, "m1", json!([prose(3000)])).with(json!({"message": {"model": "acme-1"}}));
    assert_eq!(estimate(&Scratch::of(&[line]), "summary ."), json!([999, null]));
}

#[test]
fn the_headline_says_at_least_only_above_one_percent() {
    let report = undercounted().run("report .").stdout;
    assert!(report.contains("Spent at least $5.00") && report.contains("$1.00"), "{report}");
    assert!(report.lines().any(|line| line.starts_with("Cost") && line.ends_with("≥$5.00")), "{report}");
    let lines = [using(1, "m1", json!({"input_tokens": 1_000_000})), streaming(2, "m2", json!([prose(3000)]))];
    let report = Scratch::of(&lines).run("report .").stdout;
    assert!(report.contains("Spent $"), "{report}");
}

#[test]
fn a_budget_that_the_estimate_would_exceed_is_unknown() {
    let scratch = undercounted();
    let status = |budget: &str| scratch.run(&format!("report --json {budget} .")).json()["budget"]["status"].clone();
    assert_eq!(status("--budget-usd 4.9"), "over");
    assert_eq!(status("--budget-usd 5.9"), "unknown");
    assert_eq!(status("--budget-usd 6.1"), "within");
    assert_eq!(status("--budget-tokens 1030000"), "unknown");
    assert_eq!(status("--budget-tokens 1050000"), "within");
}

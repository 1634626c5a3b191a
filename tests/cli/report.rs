//! The nightly report and its budget gate.

use serde_json::{Value, json};

use crate::build::With;
use crate::build::claude::*;
use crate::harness::{Scratch, gzip, pluck, read_json};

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
    assert_eq!(report["slow_tools"]["rows"], json("tools --by target --limit 10")["rows"]);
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
fn a_relative_window_ends_at_now_and_so_does_its_comparison() {
    let report = two_days().json("report --since 12h --now 2026-11-10T12:00:00Z .");
    assert_eq!(report["window"], json!({"from": "2026-11-10T00:00:00Z", "to": "2026-11-10T12:00:00Z"}));
    assert_eq!(report["previous"]["window"], json!({"from": "2026-11-09T12:00:00Z", "to": "2026-11-10T00:00:00Z"}));
    assert_eq!(report["total"]["cost_usd"], 25.0);
}

/// The status in JSON, after checking that every format for people says "Within budget" only if it is `within`.
#[track_caller]
fn status(scratch: &Scratch, flags: &str) -> Value {
    let status = scratch.run(&format!("report --json {flags} .")).json()["budget"]["status"].clone();
    for format in ["table", "json", "markdown", "html"] {
        let ran =
            scratch.run(&format!("report --format {format} {flags} .")).exits(if status == "over" { 3 } else { 0 });
        assert_eq!(ran.stdout.contains("Within budget"), status == "within", "{}", ran.stdout);
    }
    status
}

#[test]
fn unpriced_tokens_leave_a_budget_in_dollars_unknown() {
    let scratch =
        Scratch::of(&[answer(1, "m", 1).with(json!({"message": {"model": "homegrown"}})), answer(2, "n", 1000)]);
    assert_eq!(status(&scratch, "--budget-usd 5"), "unknown");
    assert_eq!(status(&scratch, "--budget-usd 5 --budget-tokens 5000"), "unknown");
    assert_eq!(status(&scratch, "--budget-usd 0.01"), "over");
    assert_eq!(status(&scratch, "--budget-tokens 5000"), "within");
    assert_eq!(status(&scratch, ""), Value::Null);
    let verdict = scratch.json("report --budget-usd 5 .")["budget"]["verdict"].to_string();
    assert!(verdict.contains("lower bound, with 1 unpriced call"), "{verdict}");
}

#[test]
fn a_window_without_data_is_not_within_budget() {
    for budget in ["--budget-usd 5", "--budget-tokens 5"] {
        assert_eq!(status(&two_days(), &format!("{budget} --since 2030-01-01")), "unknown");
    }
}

#[test]
fn a_call_without_usage_matters_only_near_the_budget() {
    // Two calls cost $100, so a third like them would make it $150.
    assert_eq!(status(&two_days(), "--budget-usd 149"), "unknown");
    assert_eq!(status(&two_days(), "--budget-usd 151"), "within");
}

#[test]
fn a_file_that_is_cut_leaves_the_budget_unknown_but_a_bad_line_does_not() {
    let scratch = two_days();
    let lines = format!("{}\n{{bad\n{}\n", answer(8, "m8", 1), answer(9, "m9", 1));
    scratch.write("s2.jsonl", &lines);
    assert_eq!(status(&scratch, "--budget-usd 1000"), "within");
    let packed = gzip(lines);
    scratch.write("s3.jsonl.gz", &packed[..packed.len() / 2]);
    assert_eq!(status(&scratch, "--budget-usd 1000"), "unknown");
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

/// A call on the day of this number, which costs $25 for each million with Opus 5 and $5 with Haiku 4.5.
fn spending(day: i32, model: &str, millions: u64) -> Value {
    let usage = json!({"input_tokens": 0, "output_tokens": millions * 1_000_000});
    using(day * 86_400 + millions as i32, &format!("{day}-{model}"), usage).with(json!({"message": {"model": model}}))
}

#[test]
fn a_period_before_without_usage_is_not_compared_in_any_format() {
    let scratch = two_days();
    for (day, is_compared) in [("2026-11-10", false), ("2026-11-11", true)] {
        let command = format!("report --since {day} --until {day}");
        for format in ["table", "markdown", "html"] {
            let text = scratch.run(&format!("{command} --format {format} .")).exits(0).stdout;
            let comparisons = ["Previous", "than in the period before", "By cause:"].map(|words| text.contains(words));
            assert_eq!(comparisons, [is_compared; 3], "{text}");
        }
        let report = scratch.json(&format!("{command} ."));
        for section in ["spend", "by_model", "by_repo"] {
            assert_eq!(pluck(&report[section]["rows"], "previous_cost_usd")[0].is_number(), is_compared, "{section}");
        }
        assert_eq!(report["largest_changes"]["rows"] != json!([]), is_compared);
    }
}

#[test]
fn each_way_to_divide_a_change_has_a_line_that_adds_up_to_it() {
    let before = ["claude-opus-4-5", "claude-opus-4-6", "claude-haiku-4-5"].into_iter().zip([3, 2, 1]);
    let mut lines: Vec<_> = before.map(|(model, millions)| spending(0, model, millions)).collect();
    lines.push(spending(1, "claude-opus-5", 6));
    let text = Scratch::of(&lines).run("report --since 2026-11-11 --until 2026-11-11 --width 200 .").exits(0).stdout;
    for line in [
        "Spent $150.00, $20.00 more than in the period before.",
        "Each line divides the same +$20.00 in another way:",
        "By cause: output +$20.00.",
        "By model: claude-opus-5 +$150.00, claude-opus-4-5 -$75.00, claude-opus-4-6 -$50.00, the rest -$5.00.",
    ] {
        assert!(text.lines().any(|own| own == line), "{line} in {text}");
    }
}

#[test]
fn a_page_lists_every_day_and_a_terminal_the_costliest() {
    // Each day costs less than the one before.
    let scratch = Scratch::of(&(0..40).map(|day| spending(day, "claude-opus-5", 40 - day as u64)).collect::<Vec<_>>());
    let text = scratch.run("report .").exits(0).stdout;
    let days = text.split_once("By day").unwrap().1.split_once("Total").unwrap().0;
    let days: Vec<_> = days.lines().filter(|line| line.contains('$')).map(|line| line[..10].trim()).collect();
    assert_eq!((days.len(), days[0], days[30], days[31]), (32, "2026-11-10", "2026-12-10", "9 others"));
    let page = scratch.run("report --format html .").exits(0).stdout;
    assert_eq!(page.matches(r#"data-heading="Day">2026-"#).count(), 40);
}

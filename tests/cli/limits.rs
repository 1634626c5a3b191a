//! A subscription's windows.

use serde_json::{Value, json};

use crate::build::*;
use crate::harness::*;

const KEYS: &str = "window_minutes start end recorded peak_percent hits total_tokens";

/// An error with status 429, as Claude Code writes it in the model's place.
fn notice(second: i32, text: &str) -> Value {
    let message = json!({"model": "<synthetic>", "content": [claude::text(text)]});
    claude::line(second, "assistant")
        .with(json!({"isApiErrorMessage": true, "apiErrorStatus": 429, "message": message}))
}

fn rejection(second: i32, kind: &str, resets: i32) -> Value {
    let quota = json!({"status": "rejected", "rateLimitType": kind, "resetsAt": millis(resets) / 1000});
    notice(second, "You've hit your monthly spend limit").with(json!({"quotaLimits": quota}))
}

/// The windows with a hit.
fn hit_windows(lines: &[Value], keys: &str) -> Value {
    let rows = Scratch::of(lines).json("limits .")["rows"].clone();
    pluck(&list(&rows).iter().filter(|row| row["hits"] != 0).cloned().collect(), keys)
}

#[test]
fn codex_gives_each_window_its_peak_and_its_hits() {
    let scratch = Scratch::of(&[
        codex::meta(0, "a", json!({})),
        reading(10, json!({}), 40.0, 18_000),
        reading(20, json!({}), 100.0, 18_000),
        codex::event(30, "error", json!({"codex_error_info": "usage_limit_exceeded"})),
        reading(20_000, json!({}), 2.0, 37_000),
    ]);
    let expected =
        json!([[300, at(0), at(18_000), true, 100.0, 1, 20], [300, at(19_000), at(37_000), true, 2.0, 0, 10]]);
    assert_eq!(scratch.rows("limits", KEYS), expected);
}

#[test]
fn claude_codes_windows_are_inferred_and_a_refusal_that_is_repeated_is_one_hit() {
    let refused = |second| notice(second, "You've hit your limit");
    let scratch =
        Scratch::of(&[claude::answer(600, "a", 5), refused(700), refused(710), claude::answer(22_000, "b", 1)]);
    let expected = json!([
        [300, at(0), at(18_000), false, null, 1, 15],
        [300, at(21_600), at(39_600), false, null, 0, 11],
        [10_080, at(0), at(604_800), false, null, 0, 26],
    ]);
    assert_eq!(scratch.rows("limits", KEYS), expected);
}

#[test]
fn a_throttle_or_another_kind_of_limit_is_no_hit() {
    let lines = [
        claude::answer(1, "a", 5),
        claude::system(100, "api_error").with(json!({"error": {"status": 429}})),
        notice(200, "API Error: Server is temporarily limiting requests (not your usage limit)"),
        notice(300, "API Error: Rate limit reached"),
        notice(400, "Context limit reached"),
        notice(500, "API Error: Request rejected (429)").with(json!({"quotaLimits": {"status": "allowed"}})),
    ];
    assert_eq!(Scratch::of(&lines).rows("limits", "hits"), json!([0, 0]));
}

#[test]
fn a_recorded_reset_ends_its_window_and_inferred_ones_make_room() {
    let scratch = Scratch::of(&[
        claude::answer(-9000, "before", 1),
        claude::answer(600, "a", 2),
        rejection(700, "five_hour", 12_000),
        claude::answer(12_100, "after", 3),
    ]);
    let expected = json!([
        [300, at(-10_800), at(-6000), false, null, 0, 11],
        [300, at(-6000), at(12_000), true, null, 1, 12],
        [300, at(12_000), at(30_000), false, null, 0, 13],
        [10_080, at(-10_800), at(594_000), false, null, 0, 36],
    ]);
    assert_eq!(scratch.rows("limits", KEYS), expected);
}

#[test]
fn the_recorded_kind_of_limit_outranks_the_text() {
    let of = |kind| {
        let sonnet = claude::answer(2, "b", 1).with(json!({"message": {"model": "claude-sonnet-5"}}));
        let lines = [claude::answer(1, "a", 1), sonnet, rejection(700, kind, 90_000)];
        hit_windows(&lines, "limit window_minutes end calls")
    };
    assert_eq!(of("seven_day"), json!([[null, 10_080, at(90_000), 2]]));
    assert_eq!(of("seven_day_opus"), json!([["opus", 10_080, at(90_000), 1]]));
    assert_eq!(of("seven_day_apps"), json!([["apps", 10_080, at(90_000), null]]));
    assert_eq!(of("overage"), json!([[null, 300, at(18_000), 2]]), "its reset is that of no window");
}

#[test]
fn a_reset_in_the_notices_text_is_read_where_it_names_one_instant() {
    let in_seconds = format!("Claude AI usage limit reached|{}", millis(7200) / 1000);
    for (text, minutes, end, is_recorded) in [
        ("You've hit your session limit · resets 1:20pm (UTC)", 300, 12_000, true),
        ("You've hit your limit · resets 1pm (Europe/Paris)", 300, 7200, true),
        ("You're out of extra usage · resets 1am (Pacific/Auckland)", 300, 7200, true),
        ("You've hit your limit · resets Nov 12, 10am (UTC)", 10_080, 172_800, true),
        ("You've hit your weekly limit · resets 11am (UTC)", 10_080, 3600, true),
        (&in_seconds, 300, 7200, true),
        ("5-hour limit reached ∙ resets 1pm", 300, 18_000, false),
    ] {
        let found = hit_windows(&[claude::answer(1, "a", 1), notice(700, text)], "window_minutes end recorded");
        assert_eq!(found, json!([[minutes, at(end), is_recorded]]), "{text}");
    }
}

fn reading(second: i32, limit: Value, percent: f64, resets: i32) -> Value {
    let window = json!({"used_percent": percent, "window_minutes": 300, "resets_at": millis(resets) / 1000});
    let limits = limit.with(json!({"primary": window}));
    codex::count(second, second as u64, 10).with(json!({"payload": {"rate_limits": limits}}))
}

#[test]
fn each_of_codexs_limits_has_its_own_windows_calls_and_hits() {
    let scratch = Scratch::of(&[
        codex::meta(0, "a", json!({})),
        codex::model(1, "gpt-5.5"),
        reading(10, json!({"limit_id": "codex"}), 12.0, 18_000),
        codex::model(11, "gpt-5.3-codex-spark"),
        reading(20, json!({"limit_id": "codex_fox", "limit_name": "GPT-5.3-Codex-Spark"}), 100.0, 18_005),
        codex::event(21, "error", json!({"codex_error_info": "usage_limit_exceeded"})),
        codex::model(22, "gpt-5.5"),
        reading(30, json!({"limit_id": null}), 14.0, 18_000),
    ]);
    let expected = json!([[null, 14.0, 0, 2], ["codex_fox", 100.0, 1, 1]]);
    assert_eq!(scratch.rows("limits", "limit peak_percent hits calls"), expected);
    assert!(scratch.run("limits .").stdout.contains("gpt-5.3-codex-spark"));
    let masked = scratch.run("limits --json --redact-pattern fox|spark .").exits(0);
    assert!(!masked.stdout.contains("fox") && !masked.stdout.contains("spark"), "{}", masked.stdout);
    assert_eq!(pluck(&masked.json()["rows"], "calls"), json!([2, 1]));
}

#[test]
fn a_refusal_outside_every_recorded_window_is_still_a_hit() {
    let refusal = codex::event(700, "error", json!({"codex_error_info": "usage_limit_exceeded"}));
    let lines = [codex::meta(0, "a", json!({})), codex::count(1, 10, 10), refusal];
    assert_eq!(hit_windows(&lines, "first_hit recorded"), json!([[at(700), false]]));
}

#[test]
fn the_table_begins_with_the_windows_at_or_near_a_limit_and_leaves_out_most_others() {
    let mut claude: Vec<Value> = (0..40).map(|day| claude::answer(day * 86_400, &day.to_string(), 1)).collect();
    claude.push(notice(39 * 86_400 + 5, "You've hit your limit"));
    let codex = [codex::meta(0, "a", json!({})), reading(10, json!({}), 91.0, 18_000)];
    let scratch = Scratch::with(&[("s1.jsonl", &claude), ("rollout.jsonl", &codex)]);
    let rows = |options: &str| -> Vec<String> {
        let table = scratch.run(&format!("limits {options}.")).stdout;
        table
            .lines()
            .filter(|line| line.starts_with("claude-code") || line.starts_with("codex"))
            .map(Into::into)
            .collect()
    };
    let shown = rows("");
    assert_eq!(shown.len(), 20);
    assert!(shown[0].contains("12-19") && shown[1].contains("91"), "{shown:#?}");
    // 40 days, 6 weeks and Codex's window.
    assert_eq!(rows("--sort start ").len(), 47);
    assert_eq!(list(&scratch.rows("limits", "hits")).len(), 47);
}

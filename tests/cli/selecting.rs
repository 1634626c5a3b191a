//! Filters, times, dimensions and paging.

use serde_json::json;

use crate::build::claude::*;
use crate::build::{With, each_with};
use crate::harness::Scratch;

const DAY: i32 = 86_400;
const FIRST: &str = "aaaa1111-0000-4000-8000-000000000001";
const SECOND: &str = "aaaa2222-0000-4000-8000-000000000002";

/// Outputs of 1, 2 and 4 tokens on three days in one session, and of 8 on the last day in another.
fn archive() -> Scratch {
    let haiku = answer(DAY, "m2", 2).with(json!({"message": {"model": "claude-haiku-4-5"}}));
    let first = [user(-1, "a"), answer(0, "m1", 1), haiku, user(2 * DAY - 1, "b"), answer(2 * DAY, "m3", 4)];
    let second = each_with(
        &[user(2 * DAY, "c"), answer(2 * DAY + 60, "m4", 8)],
        json!({"cwd": "C:\\code\\billing", "gitBranch": "dev"}),
    );
    Scratch::with(&[("ana/1.jsonl", &of_session(FIRST, &first)), ("ben/x/2.jsonl", &of_session(SECOND, &second))])
}

#[test]
fn filters_choose_calls() {
    let scratch = archive();
    for (flags, output) in [
        ("--model claude-haiku-4-5", 2),
        ("--model claude-haiku-4-5 --model claude-opus-5 --project shop", 7),
        ("--project billing --agent claude-code --provider anthropic", 8),
        ("--project /src/shop/", 7),
        ("--session aaaa2", 8),
        ("--since 2026-11-11", 14),
        ("--until 20261111", 3),
        ("--since 2026-11-11T10:00:00Z --until 2026-11-12T10:00:00Z", 2),
        ("--from '2026-11-12 05:00:30' -z America/New_York", 8),
        ("--since yesterday --until yesterday --now 2026-11-12T01:00:00Z", 2),
        ("--since today --now 2026-11-12T23:00:00Z", 12),
        ("--since 90m --now 2026-11-12T11:30:30Z", 8),
        ("--since 1d --now 2026-11-11T12:00:00Z", 2),
        ("--since today --now 2026-11-11T12:00:00Z", 2),
        ("--from yesterday --now 2026-11-11T12:00:00Z", 3),
        ("--since today --now 2026-11-11", 0),
        ("--since 1d --until 2026-11-12 --now 2026-11-11T12:00:00Z", 14),
        ("--since 2026-11-11 --now 2026-11-11T12:00:00Z", 14),
        ("--since 2030-01-01", 0),
    ] {
        assert_eq!(scratch.json(&format!("summary . {flags}"))["total"]["output_tokens"], output, "{flags}");
    }
}

#[test]
fn a_call_from_a_clock_that_is_ahead_counts_as_recent() {
    let ahead = jiff::Timestamp::now() + jiff::SignedDuration::from_mins(3);
    let scratch = Scratch::of(&[answer(0, "m", 7).with(json!({"timestamp": ahead.to_string()}))]);
    assert_eq!(scratch.json("summary --since 1h .")["total"]["output_tokens"], 7);
}

#[test]
fn sessions_are_chosen_and_shown_whole() {
    let flags = "sessions --model claude-haiku-4-5 --since 2026-11-10T20:00:00Z --until 2026-11-10T21:00:00Z";
    assert_eq!(archive().rows(flags, "session_id output_tokens"), json!([[FIRST, 7]]));
}

#[test]
fn bad_usage_exits_2_and_says_what_would_do() {
    let scratch = archive();
    for (line, hint) in [
        ("summary --by colour .", "subagent"),
        ("summary --since 01/02/2026 .", "2026-10-08"),
        ("summary --from 10m .", "--since"),
        ("summary --since 2026-11-12 --until 2026-11-10 .", "before"),
        ("summary -z Mars/Base .", "IANA"),
        ("summary --session aaaa .", SECOND),
        ("summary nowhere", "nowhere"),
    ] {
        assert!(scratch.run(line).exits(2).stderr.contains(hint), "{line}");
    }
}

#[test]
fn a_value_that_matches_nothing_lists_those_seen() {
    let ran = archive().run("summary --model opus .").exits(0);
    assert!(ran.stderr.contains("seen: claude-haiku-4-5, claude-opus-5") && !ran.stdout.contains('0'));
}

#[test]
fn time_groups_sort_by_time_and_others_by_tokens() {
    let scratch = archive();
    let rows = |by: &str| scratch.rows(&format!("summary --by {by}"), &format!("{by} output_tokens"));
    assert_eq!(rows("day"), json!([["2026-11-10", 1], ["2026-11-11", 2], ["2026-11-12", 12]]));
    assert_eq!(rows("hour")[0], json!(["2026-11-10T10:00+00:00", 1]));
    assert_eq!(rows("week"), json!([["2026-W46", 15]]));
    assert_eq!(rows("month"), json!([["2026-11", 15]]));
    assert_eq!(rows("folder"), json!([["ana", 7], ["ben", 8]]));
    assert_eq!(rows("branch"), json!([[null, 7], ["dev", 8]]));
    assert_eq!(rows("device"), json!([[null, 15]]));
}

#[test]
fn sessions_and_turns_are_counted_once_in_the_total() {
    let scratch = archive();
    assert_eq!(scratch.rows("summary --by day", "sessions turns"), json!([[1, 1], [1, 1], [2, 2]]));
    assert_eq!(scratch.total("sessions turns"), json!([2, 3]));
}

#[test]
fn a_page_cuts_the_rows_but_not_the_totals() {
    let scratch = archive();
    let page = scratch.json("sessions --limit 1 --page 2 .");
    assert_eq!((&page["total_sessions"], &page["rows"][0]["session_id"]), (&json!(2), &json!(FIRST)));
    assert_eq!(scratch.json("summary --by day --limit 1 .")["total"]["output_tokens"], 15);
    assert_eq!(scratch.rows("calls --limit 3 --page 9", "model"), json!([]));
}

#[test]
fn tables_show_the_window_and_ids_that_can_be_typed() {
    let table = archive().run("sessions --since 2026-11-11 -z Europe/Berlin .").stdout;
    assert!(
        table.starts_with("From 2026-11-11 00:00 CET") && table.contains("aaaa2222 ") && !table.contains(SECOND),
        "{table}"
    );
}

//! `trajectory`, `outline`, `event` and `search`.

use serde_json::{Value, json};

use crate::build::claude::*;
use crate::build::{With, cortex, each_with};
use crate::harness::{Scratch, jsonl, pluck};

fn two_turns() -> Vec<Value> {
    let output: String = (1..=100).map(|line| format!("line {line}\n")).collect();
    vec![
        user(0, "Count to 100"),
        tool(1, "t", "Bash", json!({"command": "seq 100"})),
        result(2, "t", &output),
        saying(3, "m2", json!([text("Counted.")])),
        user(60, "Thanks"),
        saying(61, "m3", json!([text("Welcome.")])),
    ]
}

/// A session for each text, named by its position.
fn sessions_saying(texts: &[&str]) -> Scratch {
    let session = |(text, at): (&&str, i32)| user(at, *text).with(json!({"sessionId": format!("s{at}")}));
    Scratch::of(&texts.iter().zip(0..).map(session).collect::<Vec<_>>())
}

#[test]
fn a_tool_call_holds_its_result() {
    let items = Scratch::of(&two_turns()).view("trajectory --turn 1")["items"].clone();
    assert_eq!(
        pluck(&items, "kind role event output_event"),
        json!([["message", "user", 1, null], ["tool_call", null, 2, 3], ["message", "assistant", 4, null]])
    );
}

#[test]
fn turn_kind_and_clip_choose_items() {
    let events = |flags: &str| pluck(&Scratch::of(&two_turns()).view(&format!("trajectory {flags}"))["items"], "event");
    assert_eq!(events("--turn 2"), json!([5, 6]));
    assert_eq!(events("--kind tool_call"), json!([2]));
    assert_eq!(events("--from 3s --to -1s"), json!([4]));
}

#[test]
fn long_output_is_shortened_with_its_size_unless_all_is_asked_for() {
    let scratch = Scratch::of(&two_turns());
    let short = scratch.run("trajectory .").exits(0).stdout;
    assert!(short.contains("100 lines, 792 B in all") && !short.contains("line 99"), "{short}");
    assert!(scratch.run("trajectory --full .").stdout.contains("line 99"));
}

#[test]
fn a_compaction_is_one_item() {
    let summary = user(6, "So far: counted.").with(json!({"isCompactSummary": true}));
    let trajectory = Scratch::of(&[answer(1, "m", 1), system(5, "compact_boundary"), summary]).view("trajectory");
    assert_eq!(pluck(&trajectory["items"], "kind output"), json!([["compaction", "So far: counted."]]));
}

#[test]
fn history_from_another_session_is_marked_and_not_searched_again() {
    let original = two_turns();
    let resumed = [of_session("s2", &original[..4]), of_session("s2", &[user(900, "Again"), answer(901, "m9", 1)])];
    let scratch = Scratch::with(&[("s1.jsonl", &original), ("s2.jsonl", &resumed.concat())]);
    assert_eq!(pluck(&scratch.view("trajectory --session s2")["items"], "inherited"), json!([true, true, true, false]));
    assert_eq!(scratch.rows("search counted", "session_id match_count"), json!([["s1", 1]]));
}

#[test]
fn a_capture_marks_the_history_that_another_session_built() {
    let history = json!({"inference": {"messages": [
        {"role": "user", "content": "go"}, {"role": "assistant", "content": "went"}, {"role": "user", "content": "on"}
    ]}});
    let resumed = each_with(&[cortex::request(50, "r2", &[]).with(history)], json!({"sessionId": "s2"}));
    let scratch = Scratch::of(&[&[cortex::request(0, "r1", &["go"])], &resumed[..]].concat());
    assert_eq!(pluck(&scratch.view("trajectory --session s2")["items"], "inherited"), json!([true, true, false]));
}

#[test]
fn an_event_is_printed_as_its_file_has_it() {
    let (scratch, spaced) =
        (Scratch::new(), answer(1, "m", 1).to_string().replace(',', " ,  ").replace('m', "\\u006d"));
    scratch.write("s1.jsonl", format!("{}\n{spaced}\n", user(0, "go")));
    assert_eq!(scratch.run("event 2 s1.jsonl").exits(0).stdout, spaced + "\n");
    assert!(scratch.run("event 3 s1.jsonl").exits(2).stderr.contains("the session has 2 events"));
    assert_eq!(
        pluck(&scratch.view("outline")["events"], "event kind line"),
        json!([[1, "user", 1], [2, "assistant", 2]])
    );
}

#[test]
fn all_terms_must_be_in_one_item_as_substrings_in_any_case() {
    let scratch = sessions_saying(&["Login TIMEOUTS", "timeout of the login", "修复缓存失效", "ÉCOLE"]);
    let found = |terms: &str| scratch.rows(&format!("search --sort recent {terms}"), "session_id");
    assert_eq!(found("'timeout login'"), json!(["s1", "s0"]));
    assert_eq!(found("'\"login timeout\"'"), json!(["s0"]));
    assert_eq!(
        (found("缓存"), found("école"), found("--regex '^t.*n$'")),
        (json!(["s2"]), json!(["s3"]), json!(["s1"]))
    );
    assert_eq!(Scratch::of(&two_turns()).run("search 'thanks welcome' --json .").exits(1).json()["rows"], json!([]));
}

#[test]
fn tool_names_input_and_output_are_searched_and_lead_to_their_events() {
    let scratch = Scratch::of(&two_turns());
    let found = |terms: &str| pluck(&scratch.rows(&format!("search {terms}"), "matches")[0], "kind event");
    assert_eq!(found("'bash seq'"), json!([["tool_call", 2]]));
    assert_eq!(found("'\"line 77\"'"), json!([["tool_call", 3]]));
    assert_eq!(
        found("'1 \"line 77\"'"),
        json!([["tool_call", 3]]),
        "the output holds more of the terms than the input"
    );
    assert_eq!(found("100 --kind message"), json!([["message", 1]]));
}

#[test]
fn the_strongest_match_ranks_first() {
    let long = format!("cache {}", "filler ".repeat(300));
    let scratch = sessions_saying(&["cache once", "cache cache cache", &long]);
    assert_eq!(scratch.rows("search cache", "session_id"), json!(["s1", "s0", "s2"]));
    assert_eq!(scratch.rows("search cache --limit 1 --page 2", "session_id"), json!(["s0"]));
}

#[test]
fn the_prefilter_sees_through_escapes_and_letter_case() {
    let line = jsonl(&[user(0, "HERE")]);
    let nested = jsonl(&[tool(1, "t", "Bash", json!("{\"command\":\"HERE\"}"))]);
    let cases = [
        (&line, r"\u003cdiv\u003e", "<DIV>"),
        (&line, r"\u7f13\u5B58", "缓存"),
        (&line, r#"say \"hi\""#, r#"--regex 'say "hi"'"#),
        (&line, r"ca\u0043he a\/b", "'cache a/b'"),
        (&line, r"\ud801\udc00", "𐐨"),
        (&line, "\u{212a}elvin", "kelvin"),
        (&nested, r"\\u7f13", "缓"),
    ];
    for (line, written, terms) in cases {
        let scratch = Scratch::new();
        scratch.write("s1.jsonl", line.replace("HERE", written));
        // What comes from a catalog is never prefiltered.
        scratch.run("summary --catalog catalog s1.jsonl").exits(0);
        for flag in ["", "--redact", "--catalog catalog"] {
            let found = scratch.run_cold(&format!("search {terms} {flag} --json s1.jsonl")).exits(0).json();
            assert_eq!(pluck(&found["rows"], "match_count"), json!([1]), "{written} {flag}");
        }
    }
}

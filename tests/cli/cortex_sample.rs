//! The model-written Cortex session in `testdata/cortex`, against the results that come with it.

use std::fs;

use serde_json::{Value, json};

use crate::build::at;
use crate::harness::{Scratch, gzip, jsonl, list, pluck, read_json, repository};

const SEGMENTS: &str = "@testdata/cortex/archive/data/cdde3aebd6c80d95d109d22c65ddabd7";

fn timeline(arguments: &str) -> Value {
    Scratch::new().json(&format!("timeline --strict {arguments}"))["sessions"][0].clone()
}

fn events() -> Vec<Value> {
    let dump = fs::read_to_string(repository("testdata/cortex/session.jsonl")).unwrap();
    dump.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The oracle leaves out what is false or empty, and keeps the order of requests.
fn comparable(rows: &Value, keys: &str) -> Vec<String> {
    let value = |row: &Value, key| if row[key] == false { Value::Null } else { row[key].clone() };
    let row = |row| keys.split(' ').map(|key| value(row, key)).collect::<Value>().to_string();
    let mut rows: Vec<_> = list(rows).iter().map(row).collect();
    rows.sort();
    rows
}

#[test]
fn the_dump_and_the_archive_give_the_corrected_spans() {
    let expected = read_json(&repository("testdata/cortex/timeline.corrected.json"));
    let lists = [
        (
            ("agents", "agent_id parent label type spawn_tool spawned_at returned_at"),
            ("agents", "id parent label type spawnTool spawnedAt returnedAt"),
        ),
        (("calls", "agent_id start end error lost resent event"), ("turns", "agent start end error lost resent seq")),
        (
            ("tools", "agent_id tool_id name start end preview error lost event"),
            ("tools", "agent id name start end preview error lost seq"),
        ),
        (("returns", "agent_id into at event"), ("returns", "agent into at seq")),
        (
            ("hosts", "host kind start end status error lost event"),
            ("hosts", "host kind start end status error lost seq"),
        ),
        (("jobs", "agent_id job_id tool_id start end event"), ("jobs", "agent id toolUseId start end seq")),
        (("turns", "turn start end"), ("prompts", "index start end")),
    ];
    for path in ["@testdata/cortex/session.jsonl", "@testdata/cortex/archive", SEGMENTS] {
        let found = timeline(path);
        for ((ours, our_keys), (theirs, their_keys)) in lists {
            assert_eq!(
                comparable(&found[ours], our_keys),
                comparable(&expected[theirs], their_keys),
                "{ours} of {path}"
            );
        }
    }
}

#[test]
fn the_dump_and_the_archive_give_the_corrected_states() {
    let keys = "time/model_ms time/tools_ms time/retrying_ms time/subagents_ms time/user_ms time/unknown_ms";
    let expected = json!([
        [45_000, 38_000, 26_000, 10_000, 483_000, 38_000],
        [9000, 5000, 0, 0, 0, 0],
        [3000, 0, 0, 0, 0, 0],
        [3800, 1000, 0, 1200, 0, 0],
        [800, 0, 0, 0, 0, 0],
        [2000, 0, 0, 0, 0, 0],
        [0, 0, 0, 0, 0, 0]
    ]);
    for path in ["@testdata/cortex/session.jsonl", "@testdata/cortex/archive"] {
        assert_eq!(pluck(&timeline(path)["agents"], keys), expected, "{path}");
    }
}

#[test]
fn every_container_gives_the_same_tokens_alone_and_together() {
    let (scratch, events) = (Scratch::new(), events());
    let page = |events: &[Value]| json!({"id": events[0]["sessionId"], "events": events, "oldestSeq": 1});
    let frames = events.iter().map(|event| format!("event: session-event\nid: 7\ndata: {event}\n\n: heartbeat\n\n"));
    scratch.write("pages.jsonl", jsonl(&[page(&events[40..]), page(&events[..60])]));
    scratch.write("stream.txt", format!(": ok\n\n{}", frames.collect::<String>()));
    scratch.write("array.json", format!("{:#}", json!(events)));
    scratch.write("dump.gz", gzip(jsonl(&events)));
    events.iter().for_each(|event| scratch.write(&format!("single/{}.json", event["seq"]), format!("{event:#}")));
    let saved = ["session.jsonl", "session.summary.jsonl", "export.ndjson", "archive", ""];
    let saved = saved.map(|name| format!("@testdata/cortex/{name}"));
    let made = ["pages.jsonl", "stream.txt", "array.json", "dump.gz", "single", ". @testdata/cortex"];
    for path in saved.iter().map(String::as_str).chain(made) {
        let total = json!([scratch.json(&format!("summary --strict {path}"))["total"]]);
        let keys = "sessions calls input_tokens cache_read_tokens cache_write_tokens output_tokens total_tokens";
        // Of the 32 responses one is a refusal without usage.
        assert_eq!(pluck(&total, keys), json!([[1, 31, 598, 76_800, 14_800, 2302, 94_500]]), "{path}");
    }
}

#[test]
fn recorded_cost_and_side_calls_reach_the_summary() {
    let summary = Scratch::new().json("summary --by purpose @testdata/cortex");
    // The side calls are three of the agent's and one of an unknown client, which has no price.
    assert_eq!(
        pluck(&summary["rows"], "purpose calls total_tokens cost_usd unpriced_calls"),
        json!([["work", 27, 87_730, 0.08891, 0], ["side", 4, 6770, 0.0031, 1]])
    );
}

#[test]
fn an_unfinished_frame_is_normal_in_a_segment() {
    let sessions = Scratch::new().json("sessions --strict @testdata/cortex/open-segment.jsonl.zst");
    assert_eq!(sessions["rows"][0]["events"], 44);
}

#[test]
fn a_segment_brings_the_rest_of_its_session() {
    assert_eq!(timeline(&format!("{SEGMENTS}/20261110-100500.jsonl.zst")), timeline(SEGMENTS));
}

#[test]
fn a_capture_without_bodies_says_what_it_cannot_show() {
    assert_eq!(timeline("@testdata/cortex/session.summary.jsonl")["unavailable"], json!(["bodies"]));
    let ran = Scratch::new().run("timeline --width 200 @testdata/cortex/session.summary.jsonl").exits(0);
    assert!(ran.stdout.contains("Not recorded: bodies, so no tools"), "{}", ran.stdout);
}

#[test]
fn a_clip_keeps_what_overlaps_it_and_its_end_is_exclusive() {
    let clipped = timeline("@testdata/cortex/archive --from 16s --to 25s");
    assert_eq!(pluck(&clipped["calls"], "event"), json!([9, 11, 12, 21]));
    assert_eq!(pluck(&clipped["tools"], "tool_id"), json!(["toolu_06", "toolu_07"]));
    assert_eq!(pluck(&clipped["jobs"], "job_id start"), json!([["bk42", at(12.5)]]));
    assert_eq!((list(&clipped["returns"]).len(), list(&clipped["agents"]).len()), (0, 7));
}

#[test]
fn an_archived_event_is_printed_with_its_strings_restored() {
    for (event, number) in events().iter().zip(1..).step_by(7) {
        assert_eq!(Scratch::new().run(&format!("event {number} @testdata/cortex/archive")).exits(0).json(), *event);
    }
}

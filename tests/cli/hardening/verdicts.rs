//! Each file is one thing, for counting and for `check` alike.

use serde_json::{Value, json};

use super::{beside_a_good_file, tar};
use crate::all_formats::SMALL;
use crate::build::claude::*;
use crate::generate::{Format, Script};
use crate::harness::{Scratch, gzip, jsonl, pluck, zstd};

const TRANSCRIPT: &str = "projects/-home-a/7f3a9c1e-52d4-4b8a-9e61-0c2d7b5a4f10.jsonl";
const SUBAGENT: &str = "s/subagents/agent-a1.jsonl";
const ROLLOUT: &str = "sessions/2026/10/24/rollout-2026-10-24T13-05-00-01a1f3c2.jsonl";

fn typed_prompt(session: &str) -> Value {
    json!({"sessionId": session, "messageId": 0, "type": "user", "message": "hi", "timestamp": "2026-11-10T09:00:00Z"})
}

#[test]
fn a_foreign_file_makes_no_session() {
    let scratch = Scratch::new();
    scratch.write("logs.json", json!([typed_prompt("other")]).to_string());
    assert!(scratch.run("sessions .").exits(2).stderr.contains("no session data"));
}

#[test]
fn a_foreign_file_adds_nothing_to_a_session_that_it_names() {
    let scratch = Scratch::of(&[user(0, "go"), answer(1, "m", 1)]);
    let alone = scratch.json("sessions .")["rows"].clone();
    scratch
        .write("hooks.jsonl", jsonl(&[typed_prompt("s1"), json!({"type": "hook", "sessionId": "s1", "costUSD": 9})]));
    assert_eq!(scratch.json("sessions .")["rows"], alone);
    assert_eq!(scratch.json("check .")["other_files"], json!(["./hooks.jsonl"]));
}

#[test]
fn a_sidecar_counts_and_is_not_called_foreign() {
    let lines = [user(0, "go"), answer(1, "m", 1)];
    let summary = json!({"type": "summary", "summary": "A title", "leafUuid": lines[1]["uuid"]});
    let cost = json!({"type": "cost-state", "sessionId": "s1", "totalCostUSD": 2.5});
    let scratch = Scratch::with(&[("s1.jsonl", &lines), ("cost.jsonl", &[cost]), ("titles.jsonl", &[summary])]);
    assert_eq!(scratch.rows("sessions", "title reported_cost_usd"), json!([["A title", 2.5]]));
    let check = scratch.json("check .");
    assert_eq!(check["other_files"], json!([]));
    assert_eq!(check["sidecar_files"], json!(["./cost.jsonl", "./titles.jsonl"]));
}

#[test]
fn a_foreign_file_that_is_cut_is_no_damage() {
    let rows: Value = (0..5000).map(|id| json!({"id": id, "sessionId": id * 7919})).collect();
    let document = json!({"rows": rows});
    for name in ["data.json.gz", "data.jsonl.gz"] {
        for text in [format!("{document}"), format!("{document:#}"), format!("{rows}"), format!("{rows:#}")] {
            let scratch = Scratch::new();
            let packed = gzip(text);
            scratch.write(name, &packed[..packed.len() / 2]);
            assert_eq!(beside_a_good_file(&scratch), (json!(1), json!([])), "{name}");
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_foreign_record_over_the_limit_is_no_damage_and_needs_little_memory() {
    for (opening, row, closing) in [("{\"rows\":[", "[1],", "1]}"), ("[\n", "  {\"a\": 1},\n", "  1\n]")] {
        for megabytes in [100, 300] {
            let scratch = Scratch::of(&[answer(1, "m", 1)]);
            let megabyte = zstd(row.repeat((1 << 20) / row.len()));
            scratch.write("data.jsonl.zst", [zstd(opening), megabyte.repeat(megabytes), zstd(closing)].concat());
            let check = scratch.shell("ulimit -v 300000; abyss check -j 1 --json .").exits(0).json();
            assert_eq!(check["other_files"], json!(["./data.jsonl.zst"]));
        }
    }
}

#[test]
fn session_data_after_a_large_foreign_record_is_read() {
    let foreign = json!({"text": "x".repeat(2 << 20)});
    let record = answer(2, "m2", 2);
    for text in [format!("{foreign}\n{record}\n"), format!("[{foreign},{record}]")] {
        let source = Scratch::new();
        source.write("mixed.json", &text);
        let scratch = Scratch::new();
        scratch.write("all.tar", tar(&source.path("")));
        assert_eq!(beside_a_good_file(&source), (json!(3), json!([])));
        assert_eq!(beside_a_good_file(&scratch), (json!(3), json!([])));
    }
}

#[test]
fn every_format_is_found_after_a_large_foreign_record() {
    let foreign = json!({"text": "x".repeat(2 << 20)});
    let script = Script::new(1, SMALL);
    for format in Format::every() {
        let scratch = Scratch::new();
        script.files(format).iter().for_each(|(name, text)| scratch.write(name, format!("{foreign}\n{text}")));
        assert_eq!(scratch.total("total_tokens"), script.tokens(), "{format:?}");
    }
}

#[test]
fn a_file_that_should_be_a_transcript_is_reported_if_it_holds_none() {
    let contents: [(&[u8], &str); 3] = [
        (b"version 1\noid sha256:4d7a\n", "corrupt"),
        (b"\x89\x01\x00\xfe\x17", "corrupt"),
        (b"{\"novel\":1}\n", "unsupported"),
    ];
    for (bytes, kind) in contents {
        for name in [TRANSCRIPT, SUBAGENT, ROLLOUT] {
            let scratch = Scratch::new();
            scratch.write(name, bytes);
            scratch.write("projects/-home-a/notes.jsonl", bytes);
            scratch.write("projects/-home-a/agent-empty.jsonl", "");
            assert_eq!(pluck(&beside_a_good_file(&scratch).1, "path kind"), json!([[format!("./{name}"), kind]]));
        }
    }
}

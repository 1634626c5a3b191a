//! The catalog knows a file however it is named, and wherever it has moved.

use std::fs;

use serde_json::json;

use super::{assert_same_answer_for, with_catalog};
use crate::all_formats::SMALL;
use crate::build::claude::*;
use crate::generate::{Format, Script};
use crate::harness::*;

/// How many groups have ever been parsed and stored, and how many values the catalog has now.
fn stored(scratch: &Scratch) -> (u32, u32) {
    let catalog = rusqlite::Connection::open(scratch.path("catalog")).unwrap();
    let counts = "SELECT last_row, (SELECT count(*) FROM parts) FROM build";
    catalog.query_row(counts, [], |row| Ok((row.get(0)?, row.get(1)?))).unwrap()
}

#[track_caller]
fn assert_same_answers(scratch: &Scratch, paths: &str) {
    for line in ["sessions --json", "summary --by folder,session --json"] {
        assert_eq!(assert_same_answer_for(scratch, line, paths), "");
    }
}

#[test]
fn a_growing_list_of_paths_and_other_names_for_it_keep_one_copy() {
    let scratch = Scratch::new();
    let mut paths = String::new();
    for night in 0..20 {
        let lines = of_session(&format!("s{night}"), &[answer(night, &format!("m{night}"), 1)]);
        scratch.write(&format!("in/p{night}/s{night}.jsonl"), jsonl(&lines) + "{damaged\n");
        paths += &format!(" in/p{night}");
        scratch.run(&format!("tools --catalog catalog {paths}")).exits(0);
    }
    let after_twenty = stored(&scratch);
    assert_eq!(after_twenty.0, 20);
    let absolute = format!("'{}'", scratch.path("in").display());
    for paths in [&*paths, "./in/", &absolute, "in/p3", "in/p3/s3.jsonl in/p4", "in/p3/../p5", "in"] {
        assert_same_answers(&scratch, paths);
        assert_eq!(stored(&scratch), after_twenty, "{paths}");
    }
    let summary = scratch.json("summary --by folder --folder p3 --catalog catalog ./in/");
    assert_eq!(pluck(&summary["rows"], "folder calls"), json!([["p3", 1]]));
    assert_eq!(summary["diagnostics"]["problems"][0]["path"], "./in/p0/s0.jsonl");
}

#[test]
fn a_call_that_two_people_have_counts_once_for_both_and_once_for_each() {
    let history = [user(0, "go"), answer(1, "m1", 5)];
    let fork = of_session("s2", &[&history[..], &[user(50, "on"), answer(51, "m2", 7)]].concat());
    let scratch = Scratch::with(&[("in/ana/s1.jsonl", &history), ("in/ben/s2.jsonl", &fork)]);
    let calls = |paths| pluck(&scratch.json(&format!("calls --catalog catalog {paths}"))["rows"], "session_id folder");
    let mut sizes = Vec::new();
    for _ in 0..2 {
        assert_eq!(calls("in/ana"), json!([["s1", null]]));
        assert_eq!(calls("in/ben"), json!([["s2", null], ["s2", null]]));
        assert_eq!(calls("in"), json!([["s1", "ana"], ["s2", "ben"]]));
        sizes.push(stored(&scratch).1);
    }
    assert_eq!(sizes[0], sizes[1]);
}

#[test]
fn an_archive_that_is_moved_or_copied_is_not_parsed_again() {
    let scratch = Scratch::new();
    for (format, seed) in Format::ALL.into_iter().zip((0..).step_by(3)) {
        for (name, text) in Script::new(seed, SMALL).files(format) {
            scratch.write(&format!("in/ana/{name}"), text);
        }
        // These formats go by the name of a file's own folder, which therefore has to stay.
        for (name, text) in Script::new(seed + 1, SMALL).files(format) {
            let folder =
                if matches!(format, Format::CopilotCli | Format::GeminiCli | Format::Cortex) { "ben/" } else { "" };
            scratch.write(&format!("in/{folder}{}", name.rsplit('/').next().unwrap()), text);
        }
    }
    let mut packed = tar::Builder::new(Vec::new());
    let scripts = Format::ALL.map(|format| Scratch::generated(&[Script::new(100 + format as u64, SMALL)], format));
    scripts.iter().for_each(|files| packed.append_dir_all("archive/cyn", files.path("")).unwrap());
    scratch.write("in/old.tar", packed.into_inner().unwrap());
    scratch.run("report --catalog catalog in").exits(0);
    let before = stored(&scratch);

    for file in files_under(&scratch.path("in")) {
        let name = file.strip_prefix(scratch.path("in")).unwrap();
        scratch.write(&format!("checkout/of/it/{}", name.display()), fs::read(&file).unwrap());
    }
    fs::rename(scratch.path("in"), scratch.path("moved")).unwrap();
    for paths in ["moved", "checkout/of/it", "checkout"] {
        assert_same_answers(&scratch, paths);
        assert_eq!(assert_same_answer_for(&scratch, "show --json", paths), "");
        assert_eq!(stored(&scratch), before, "{paths}");
    }
}

#[test]
fn sessions_with_the_same_small_file_each_find_their_own() {
    let scratch = Scratch::new();
    for number in 0..6 {
        let lines = [user(0, "go"), answer(1, &format!("m{number}"), 1)];
        scratch.write(&format!("in/-p/s{number}.jsonl"), jsonl(&of_session(&format!("s{number}"), &lines)));
        scratch.write(&format!("in/-p/s{number}/tool-results/a.txt"), "the same");
        scratch.write(&format!("in/-p/s{number}/subagents/agent-a.meta.json"), r#"{"agentType": "Explore"}"#);
        scratch.run(&format!("summary --catalog catalog in/-p/s{number}.jsonl")).exits(0);
    }
    let before = stored(&scratch);
    fs::remove_file(scratch.path("in/-p/s0.jsonl")).unwrap();
    scratch.run("summary --catalog catalog in").exits(0);
    assert_eq!(stored(&scratch).0, before.0 + 1, "only what is left of s0 is stored anew");
}

#[test]
fn a_file_that_arrives_after_a_move_joins_its_session() {
    for format in [Format::ClaudeCode, Format::Codex, Format::GeminiCli] {
        let mut files = Script::new(1, SMALL).files(format);
        let (late_name, late_text) = files.pop().unwrap();
        let scratch = Scratch::new();
        files.iter().for_each(|(name, text)| scratch.write(&format!("in/{name}"), text));
        scratch.run("summary --catalog catalog in").exits(0);
        fs::rename(scratch.path("in"), scratch.path("moved")).unwrap();
        scratch.write(&format!("moved/{late_name}"), late_text);
        assert_same_answers(&scratch, "moved");
        assert_eq!(scratch.json("summary --catalog catalog moved")["total"]["sessions"], 1);
    }
}

#[test]
fn a_file_that_moves_to_where_it_means_something_else_is_read_again() {
    let scratch = with_catalog(&[
        ("in/s1.jsonl", &[answer(1, "m1", 1)]),
        ("in/s2.jsonl", &of_session("s2", &[answer(2, "m2", 1)])),
    ]);
    scratch.write("in/s1/tool-results/s2.jsonl", scratch.read("in/s2.jsonl"));
    fs::remove_file(scratch.path("in/s2.jsonl")).unwrap();
    assert_eq!(pluck(&scratch.json("calls --catalog catalog in")["rows"], "session_id"), json!(["s1"]));
}

//! Public transcripts with totals that an independent script worked out. They are not part of the repository:
//! `ABYSS_REAL` names their folder.

use std::fs::File;
use std::io;
use std::path::PathBuf;

use flate2::read::GzDecoder;
use serde_json::Value;

use crate::harness::{Scratch, files_under, list, plain_copy, read_json};

pub fn real() -> PathBuf {
    std::env::var_os("ABYSS_REAL").expect("ABYSS_REAL names the folder of real transcripts").into()
}

pub fn on_real(command: &str) -> Value {
    Scratch::new().json(&format!("{command} '{}'", real().display()))
}

/// The script counts Codex's polls of a running command as tools, while abyss joins them to that command.
fn expected() -> Vec<(String, Value)> {
    let mut expected = read_json(&real().join("expected.json"));
    let rollouts = files_under(&real().join("codex"));
    for session in expected["codex"]["sessions"].as_array_mut().unwrap() {
        let id = session["session_id"].as_str().unwrap();
        let own = rollouts.iter().filter(|path| path.to_str().unwrap().contains(id));
        let texts = own.map(|path| io::read_to_string(GzDecoder::new(File::open(path).unwrap())).unwrap());
        let polls: usize = texts.map(|text| text.matches(r#""name":"write_stdin""#).count()).sum();
        session["tools"] = (session["tools"].as_u64().unwrap() - polls as u64).into();
    }
    expected.as_object().unwrap().clone().into_iter().collect()
}

#[track_caller]
fn assert_rows_match(found: &[Value], expected: &Value, key: &str) {
    assert_eq!(found.len(), list(expected).len());
    for expected in list(expected) {
        let found = found.iter().find(|row| row[key] == expected[key]).unwrap();
        for (name, value) in expected.as_object().unwrap() {
            let is_close =
                name == "cost_usd" && (found[name].as_f64().unwrap() - value.as_f64().unwrap()).abs() < 0.0001;
            assert!(
                found[name] == *value || is_close,
                "{name} of {}: {} instead of {value}",
                expected[key],
                found[name]
            );
        }
    }
}

#[test]
#[ignore = "needs ABYSS_REAL"]
fn tokens_and_cost_match_by_model_and_by_day() {
    for (agent, expected) in expected() {
        for by in ["model", "day"] {
            let summary = on_real(&format!("summary --strict --require-prices --agent {agent} --by {by}"));
            assert_rows_match(list(&summary["rows"]), &expected[format!("by_{by}")], by);
        }
    }
}

#[test]
#[ignore = "needs ABYSS_REAL"]
fn each_session_has_its_turns_tools_subagents_and_links() {
    for (agent, expected) in expected() {
        let (sessions, timelines) =
            (on_real(&format!("sessions --agent {agent}")), on_real(&format!("timeline --agent {agent}")));
        let with_spans = |(row, timeline): (&Value, &Value)| {
            let mut row = row.clone();
            row["tools"] = list(&timeline["tools"]).len().into();
            row["subagents_linked"] =
                list(&timeline["agents"]).iter().filter(|agent| !agent["spawn_tool"].is_null()).count().into();
            row
        };
        let rows: Vec<_> = list(&sessions["rows"]).iter().zip(list(&timelines["sessions"])).map(with_spans).collect();
        assert_rows_match(&rows, &expected["sessions"], "session_id");
    }
}

#[test]
#[ignore = "needs ABYSS_REAL"]
fn copies_and_threads_change_nothing() {
    let (scratch, real) = (plain_copy(&real()), real().display().to_string());
    for command in ["summary --by day,model", "sessions", "timeline"] {
        let run = |rest: String| scratch.run(&format!("{command} --format jsonl {rest}")).exits(0).stdout;
        assert!(run(format!("-j 1 '{real}'")) == run(format!("-j 8 plain '{real}' '{real}/'")), "{command}");
    }
}

#[test]
#[ignore = "needs ABYSS_REAL"]
fn every_tool_of_the_timeline_is_in_the_trajectory_exactly_once() {
    let ids = |rows: &Value, is_tool: fn(&&Value) -> bool| {
        let mut ids: Vec<_> = list(rows).iter().filter(is_tool).map(|row| row["tool_id"].to_string()).collect();
        ids.sort();
        ids
    };
    let (timelines, trajectories, mut tools) = (on_real("timeline"), on_real("trajectory"), 0);
    for (timeline, trajectory) in list(&timelines["sessions"]).iter().zip(list(&trajectories["sessions"])) {
        let drawn = ids(&timeline["tools"], |_| true);
        assert_eq!(drawn, ids(&trajectory["items"], |item| item["kind"] == "tool_call" && item["inherited"] == false));
        assert!(drawn.windows(2).all(|pair| pair[0] != pair[1]), "{}", timeline["session_id"]);
        tools += drawn.len() as u64;
    }
    let sessions = expected().into_iter().flat_map(|(_, expected)| list(&expected["sessions"]).to_vec());
    assert_eq!(tools, sessions.map(|session| session["tools"].as_u64().unwrap()).sum::<u64>());
}

#[test]
#[ignore = "needs ABYSS_REAL"]
fn search_finds_the_same_with_and_without_its_prefilter() {
    let scratch = Scratch::new();
    // What comes from a catalog is never prefiltered.
    scratch.run(&format!("summary --catalog catalog '{}'", real().display())).exits(0);
    for terms in ["the", "WEBSOCKET", "\"git status\"", "<div class", "→", "test failed", "404"] {
        let search = |flag| {
            let ran = scratch.run_cold(&format!("search '{terms}' --format jsonl {flag} '{}'", real().display()));
            ran.exits(0).stdout
        };
        assert!(search("") == search("--catalog catalog"), "{terms}");
    }
}

#[test]
#[ignore = "needs ABYSS_REAL"]
fn little_of_a_main_agents_time_is_unknown() {
    let timelines = on_real("timeline");
    for timeline in list(&timelines["sessions"]) {
        let time = timeline["agents"][0]["time"].as_object().unwrap();
        let life: u64 = time.values().filter_map(Value::as_u64).sum();
        let lacks_main = list(&timeline["unavailable"]).contains(&"main_agent".into());
        assert!(lacks_main || time["unknown_ms"].as_u64() <= Some(life / 20), "{}", timeline["session_id"]);
    }
}

#[test]
#[ignore = "needs ABYSS_REAL"]
fn packing_a_plain_copy_keeps_every_byte_and_the_summary() {
    let scratch = plain_copy(&real());
    let files = scratch.json("pack plain --into packed")["rows"][0]["added"].clone();
    assert_eq!(files, crate::pack::assert_packed(&scratch, "plain", "packed"));
    assert_eq!(scratch.json("summary packed")["rows"], on_real("summary")["rows"]);
    assert_eq!(scratch.json("pack plain --into packed")["rows"][0]["unchanged"], files);
}

#[test]
#[ignore = "needs ABYSS_REAL"]
fn nearly_all_of_the_cost_has_a_cause() {
    let spend = on_real("spend");
    assert_eq!(spend["total"]["cost_usd"], on_real("summary")["total"]["cost_usd"]);
    let other = list(&spend["rows"]).iter().find(|row| row["cause"] == "other").unwrap();
    assert!(other["share"].as_f64().unwrap() < 0.03, "{other}");
}

#[test]
#[ignore = "needs ABYSS_REAL"]
fn a_repository_joins_all_its_worktrees() {
    let cost = on_real("summary --repo irrlicht")["total"]["cost_usd"].as_f64().unwrap();
    assert_eq!(format!("{cost:.2}"), "38.54");
}

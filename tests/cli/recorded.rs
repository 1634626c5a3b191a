//! Files that real clients wrote, beside a ledger of what they were served. They are not part of the repository:
//! `ABYSS_RECORDED` names their folder.

use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use crate::harness::{Scratch, files_under, list, read_json};

pub struct Recording {
    pub name: String,
    /// The client's folder.
    pub data: PathBuf,
    pub truth: Value,
}

impl Recording {
    pub fn json(&self, command: &str) -> Value {
        Scratch::new().json(&format!("{command} '{}'", self.data.display()))
    }
}

pub fn recordings(agent: &str) -> Vec<Recording> {
    let root = PathBuf::from(std::env::var_os("ABYSS_RECORDED").expect("ABYSS_RECORDED names the recordings' folder"));
    let mut recordings = Vec::new();
    for entry in fs::read_dir(root.join(agent)).unwrap() {
        let folder = entry.unwrap().path();
        let data = ["data", "home"].map(|name| folder.join(name)).into_iter().find(|data| data.exists()).unwrap();
        let name = format!("{agent}/{}", folder.file_name().unwrap().display());
        recordings.push(Recording { name, data, truth: read_json(&folder.join("truth.json")) });
    }
    assert!(!recordings.is_empty());
    recordings
}

#[track_caller]
fn assert_tokens(recording: &Recording, total: &Value, key: &str, tolerance: u64) {
    let count = |value: &Value| value.as_u64().unwrap();
    let truth = &recording.truth[key];
    for (bucket, expected) in [
        ("input_tokens", count(&truth["input"])),
        ("cache_read_tokens", count(&truth["cache_read"])),
        ("cache_write_tokens", count(&truth["cache_write_5m"]) + count(&truth["cache_write_1h"])),
        ("output_tokens", count(&truth["output"])),
        ("total_tokens", count(&truth["total"])),
    ] {
        let found = count(&total[bucket]);
        assert!(found.abs_diff(expected) <= tolerance, "{}: {bucket} is {found}, not {expected}", recording.name);
    }
}

/// Each fork's total includes its parent's, so the totals add up only where there is one session.
#[track_caller]
fn assert_cost_is_the_clients(recording: &Recording, total: &Value) {
    let sessions: Vec<_> = recording.truth["cost_state"].as_object().unwrap().values().collect();
    assert_eq!(total["unpriced_calls"], 0, "{}", recording.name);
    if let [session] = sessions[..] {
        let ratio = total["cost_usd"].as_f64().unwrap() / session["totalCostUSD"].as_f64().unwrap();
        assert!((0.99..1.01).contains(&ratio), "{}: {ratio} of the client's cost", recording.name);
    }
}

#[test]
#[ignore = "needs ABYSS_RECORDED"]
fn claude_code_totals_are_what_was_served_at_the_clients_own_cost() {
    for recording in recordings("claude-code") {
        let total = &recording.json("summary --strict")["total"];
        assert_tokens(&recording, total, "served_totals", 10);
        assert_eq!(total["calls"], recording.truth["written_totals"]["calls"], "{}", recording.name);
        assert_cost_is_the_clients(&recording, total);
    }
}

#[test]
#[ignore = "needs ABYSS_RECORDED"]
fn claude_code_cost_holds_for_models_that_no_table_has() {
    for recording in recordings("claude-code") {
        let scratch = Scratch::new();
        for file in files_under(&recording.data) {
            let text = fs::read_to_string(&file).unwrap();
            let renamed = ["opus", "sonnet", "haiku"]
                .iter()
                .fold(text, |text, family| text.replace(&format!("claude-{family}-5"), &format!("new{family}-9")));
            scratch.write(file.strip_prefix(&recording.data).unwrap().to_str().unwrap(), renamed);
        }
        let total = &scratch.json("summary .")["total"];
        assert_tokens(&recording, total, "served_totals", 10);
        assert_cost_is_the_clients(&recording, total);
        assert!(list(&scratch.rows("calls", "cost_source")).iter().all(|source| source == "agent"));
    }
}

#[test]
#[ignore = "needs ABYSS_RECORDED"]
fn codex_totals_are_what_was_written() {
    for recording in recordings("codex") {
        let total = &recording.json("summary --strict --require-prices")["total"];
        assert_tokens(&recording, total, "written_totals", 0);
        assert_eq!(total["calls"], recording.truth["written_totals"]["calls"], "{}", recording.name);
    }
}

#[test]
#[ignore = "needs ABYSS_RECORDED"]
fn every_written_call_is_in_the_session_that_made_it() {
    for recording in recordings("claude-code").into_iter().chain(recordings("codex")) {
        let requests = list(&recording.truth["requests"]).iter().filter(|request| request["recorded"] == true);
        let mut made: Vec<_> =
            requests.map(|request| format!("{} {}", request["session"], request["written"]["input"])).collect();
        let calls = recording.json("calls");
        let calls = list(&calls["rows"]).iter().filter(|call| call["itemised"] == true);
        let mut found: Vec<_> = calls.map(|call| format!("{} {}", call["session_id"], call["input_tokens"])).collect();
        made.sort();
        found.sort();
        assert_eq!(found, made, "{}", recording.name);
    }
}

#[test]
#[ignore = "needs ABYSS_RECORDED"]
fn claude_code_and_codex_sessions_tell_what_happened() {
    for recording in recordings("claude-code").into_iter().chain(recordings("codex")) {
        let name = &recording.name;
        let sessions = recording.json("sessions");
        let timelines = recording.json("timeline");
        let sum = |key: &str| list(&sessions["rows"]).iter().map(|row| row[key].as_u64().unwrap()).sum::<u64>();
        let tools = || list(&timelines["sessions"]).iter().flat_map(|timeline| list(&timeline["tools"]));
        for (key, found) in [
            ("sessions", list(&sessions["rows"]).len() as u64),
            ("turns", sum("turns")),
            ("subagents", sum("subagents")),
            ("compactions", sum("compactions")),
            ("failed_tools", tools().filter(|tool| tool["error"] == true).count() as u64),
        ] {
            assert_eq!(found, recording.truth["expected"][key].as_u64().unwrap_or(0), "{name}: {key}");
        }
        let written = list(&recording.truth["requests"]).iter().filter(|request| request["recorded"] == true);
        let asked_for: usize = written.filter_map(|request| request["tools"].as_array()).map(Vec::len).sum();
        assert_eq!(tools().count(), asked_for, "{name}");
        assert_eq!(sessions["diagnostics"]["unknown_types"], serde_json::json!([]), "{name}");
        assert_eq!(sum("missing_subagents"), 0, "{name}");
    }
}

fn copy_into(scratch: &Scratch, folder: &str, recording: &Recording) {
    for file in files_under(&recording.data) {
        let name = file.strip_prefix(&recording.data).unwrap().display();
        scratch.write(&format!("{folder}/{name}"), fs::read(&file).unwrap());
    }
}

#[track_caller]
fn assert_truth(recording: &Recording, scratch: &Scratch, paths: &str) {
    let name = format!("{} in [{paths}]", recording.name);
    let json = |command: &str| scratch.json(&format!("{command} --strict {paths}"));
    let summary = json("summary");
    for (bucket, expected) in recording.truth["totals_recorded"].as_object().unwrap() {
        assert_eq!(&summary["total"][bucket], expected, "{name}: {bucket}");
    }
    assert_eq!(summary["diagnostics"]["unknown_types"], serde_json::json!([]), "{name}");
    let timelines = json("timeline");
    let timelines = list(&timelines["sessions"]);
    let all = |key: &'static str| timelines.iter().flat_map(move |timeline| list(&timeline[key]));
    assert_eq!(timelines.len(), recording.truth["sessions"], "{name}");
    for (key, found) in [
        ("turns", all("turns").count()),
        ("tools", all("tools").count()),
        ("failed_tools", all("tools").filter(|tool| tool["error"] == true).count()),
        ("subagents", all("agents").filter(|agent| agent["spawn_tool"].is_string()).count()),
        ("subagents", all("returns").count()),
    ] {
        assert_eq!(found, recording.truth["in_transcript"][key], "{name}: {key}");
    }
}

#[test]
#[ignore = "needs ABYSS_RECORDED"]
fn the_other_agents_recordings_hold_as_they_are_packed_and_beside_a_copy() {
    for recording in ["pi", "gemini-cli", "copilot-cli", "opencode"].into_iter().flat_map(recordings) {
        let scratch = Scratch::new();
        copy_into(&scratch, "home", &recording);
        scratch.run("pack home --into packed").exits(0);
        copy_into(&scratch, "copy", &recording);
        for paths in ["home", "packed", "home copy packed"] {
            assert_truth(&recording, &scratch, paths);
        }
        if !recording.name.ends_with("export") {
            assert_truth(&recording, &scratch, "");
        }
    }
}

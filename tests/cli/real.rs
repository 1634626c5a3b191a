//! Public transcripts with totals that an independent script worked out. They are not part of the repository:
//! `ABYSS_REAL` names their folder.

use std::io::Read;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::harness::{Scratch, files_under};

pub fn real() -> PathBuf {
    std::env::var_os("ABYSS_REAL").expect("ABYSS_REAL names the folder of real transcripts").into()
}

pub fn on_real(command: &str) -> Value {
    Scratch::new().json(&format!("{command} '{}'", real().display()))
}

fn expected() -> Vec<(String, Value)> {
    let expected: serde_json::Map<String, Value> =
        serde_json::from_slice(&std::fs::read(real().join("expected.json")).unwrap()).unwrap();
    expected.into_iter().collect()
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

pub fn gunzip(path: &Path) -> Vec<u8> {
    let mut bytes = Vec::new();
    flate2::read::MultiGzDecoder::new(std::fs::File::open(path).unwrap()).read_to_end(&mut bytes).unwrap();
    bytes
}

/// Writes a decompressed copy of a folder's sessions into `plain/`.
pub fn plain_copy(folder: &Path) -> Scratch {
    let scratch = Scratch::new();
    for file in files_under(folder) {
        let name = format!("plain/{}", file.strip_prefix(folder).unwrap().display());
        match name.strip_suffix(".gz") {
            Some(name) => scratch.write(name, gunzip(&file)),
            None => scratch.write(&name, std::fs::read(&file).unwrap()),
        }
    }
    scratch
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

//! What the catalog must not hold. The keys are put together as the tests run, so that none stands in the source.

use std::fs;

use regex::bytes::{Regex, RegexBuilder};
use serde_json::{Value, json};

use super::{assert_same_answer, with_catalog};
use crate::all_formats::SMALL;
use crate::build::claude::*;
use crate::build::*;
use crate::generate::{Format, Script};
use crate::harness::*;

/// The file's bytes, and each of its values that can be decompressed.
fn contents(scratch: &Scratch) -> Vec<u8> {
    let mut all = fs::read(scratch.path("catalog")).unwrap();
    let catalog = rusqlite::Connection::open(scratch.path("catalog")).unwrap();
    let mut values = catalog.prepare("SELECT value FROM parts").unwrap();
    for value in values.query_map([], |row| row.get::<_, Vec<u8>>(0)).unwrap().map(Result::unwrap) {
        // A value ends with a checksum of eight bytes.
        all.extend(zstd::decode_all(&value[..value.len() - 8]).unwrap_or(value));
    }
    all
}

fn holds(scratch: &Scratch, text: &str) -> bool {
    memchr::memmem::find(&contents(scratch), text.as_bytes()).is_some()
}

/// A key, and a pattern for any eight of its random characters.
fn key() -> (String, Regex) {
    let mut random = fastrand::Rng::with_seed(7);
    let secret: String = (0..60).map(|_| random.alphanumeric()).collect();
    let pieces = Vec::from_iter((0..=secret.len() - 8).map(|start| &secret[start..start + 8])).join("|");
    (["sk", "ant", "api03", &secret].join("-"), RegexBuilder::new(&pieces).case_insensitive(true).build().unwrap())
}

#[track_caller]
fn assert_none_stored(scratch: &Scratch, pieces: &Regex, case: &str) {
    let contents = contents(scratch);
    let around = |found: regex::bytes::Match<'_>| &contents[found.start().saturating_sub(80)..found.end()];
    assert_eq!(pieces.find(&contents).map(around).map(String::from_utf8_lossy), None, "{case}");
}

/// Visits every string with the name of its field, also in JSON that is itself written as a string.
fn each_string(value: &mut Value, field: &str, visit: &mut dyn FnMut(&str, &mut String)) {
    match value {
        Value::String(text) => match serde_json::from_str::<Value>(text) {
            Ok(mut inner) if inner.is_object() => {
                each_string(&mut inner, field, visit);
                *text = inner.to_string();
            }
            _ => visit(field, text),
        },
        Value::Array(items) => items.iter_mut().for_each(|item| each_string(item, field, visit)),
        Value::Object(fields) => fields.iter_mut().for_each(|(name, value)| each_string(value, name, visit)),
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

fn rewritten(text: &str, visit: &mut dyn FnMut(&str, &mut String)) -> String {
    let mut records: Vec<Value> = serde_json::Deserializer::from_str(text).into_iter().map(Result::unwrap).collect();
    records.iter_mut().for_each(|record| each_string(record, "", visit));
    jsonl(&records)
}

/// One key keeps a whole section out, and would hide that a second one went unnoticed. So each field has its own session.
#[test]
fn a_key_in_any_one_field_of_any_format_is_not_stored() {
    let (key, pieces) = key();
    for format in Format::every() {
        let mut fields = std::collections::BTreeSet::new();
        for (_, text) in Script::new(0, SMALL).files(format) {
            rewritten(&text, &mut |field, _| fields.extend([field.to_owned()]));
        }
        assert!(fields.len() > 10, "{format:?}");
        let scratch = Scratch::new();
        for (field, seed) in fields.iter().zip(0..) {
            // A title is cut at 80 characters, which is inside the key.
            let words =
                if matches!(&**field, "content" | "text" | "message") { "so ".repeat(15) } else { String::new() };
            let mut plant = |name: &str, text: &mut String| {
                if name == field {
                    *text = format!("{words}{key} {text}");
                }
            };
            for (name, text) in Script::new(seed, SMALL).files(format) {
                scratch.write(&format!("in/{name}"), rewritten(&text, &mut plant));
            }
        }
        scratch.run("report --catalog catalog in").exits(0);
        assert_none_stored(&scratch, &pieces, format.name());
        assert!((0..10).any(|seed| holds(&scratch, &Script::new(seed, SMALL).id)), "{format:?} has nothing stored");
        for line in ["report --json --redact", "sessions --json"] {
            assert_eq!(assert_same_answer(&scratch, line), "");
        }
        assert_none_stored(&scratch, &pieces, format.name());
    }
}

#[test]
fn a_key_in_a_title_label_remote_command_path_or_output_is_not_stored_with_or_without_a_mask() {
    let (key, pieces) = key();
    let password = &key[key.len() - 20..];
    let using = |name: &str, input: Value| vec![tool(1, "t", name, input), failure(2, "t", "no")];
    let cases = [
        vec![user(0, format!("use {key}"))],
        vec![user(0, format!("{}{key}", "so ".repeat(18)))],
        vec![json!({"type": "custom-title", "customTitle": key})],
        [
            &[tool(1, "t", "Agent", json!({"description": key})), result(4, "t", "agentId: a1")][..],
            &of_agent("a1", &[user(2, &*key), answer(3, "sub", 1)]),
        ]
        .concat(),
        using("Bash", json!({"command": format!("{key} --now")})),
        using("Bash", json!({"command": format!("PASSWORD=\"my {password}\" make")})),
        using("Bash", json!({"command": format!("export PASSWORD='my;{password}'; make")})),
        using("Bash", json!({"command": format!("sudo mysql -p{password}")})),
        using("Read", json!({"file_path": format!("/src/{key}/a.rs")})),
        using("WebFetch", json!({"url": format!("https://ana:{password}@example.com/?key={key}")})),
        vec![tool(1, "t", "Bash", json!({"command": "env"})), failure(2, "t", &key)],
        vec![answer(1, "bad", 1).with(json!({"timestamp": key}))],
    ];
    for mask in ["", "--redact"] {
        let scratch = Scratch::new();
        for (number, lines) in cases.iter().enumerate() {
            let lines = of_session(&format!("s{number}"), &[&lines[..], &[answer(9, "m", 1)]].concat());
            // With ids of its own, each session is a group of its own.
            let mut own_ids = |field: &str, id: &mut String| {
                if matches!(field, "id" | "uuid" | "requestId" | "tool_use_id") {
                    id.push_str(&format!("-{number}"));
                }
            };
            scratch.write(&format!("in/s{number}.jsonl"), rewritten(&jsonl(&lines), &mut own_ids));
        }
        let remote = json!({"git": {"repository_url": format!("https://ana:{password}@example.com/shop.git")}});
        scratch.write("in/remote.jsonl", jsonl(&[codex::meta(0, "t1", remote), codex::prompt(1, "hi")]));
        scratch.write("in/session_index.jsonl", jsonl(&[json!({"id": "t1", "thread_name": key})]));
        scratch.write(&format!("in/{key}/f.jsonl"), jsonl(&of_session("f", &[answer(20, "f", 1)])));
        // The first has a window, so activity is stored by loading and not by the scan.
        for line in ["tools --since 2026-01-01", "report", "sessions", "spend --by target", "show"] {
            assert_eq!(assert_same_answer(&scratch, &format!("{line} --json {mask}")), "");
            assert_none_stored(&scratch, &pieces, line);
        }
        assert!(holds(&scratch, "WebFetch"));
    }
}

#[test]
fn of_a_command_only_its_target_and_its_error_are_stored() {
    let command = json!({"command": "terraform destroy --target billing"});
    let lines = [user(0, "go"), tool(1, "t", "Bash", command), failure(2, "t", "fatal: locked\nSee policy")];
    let scratch = Scratch::with(&[("in/s1.jsonl", &lines)]);
    assert!(scratch.run("report --json --catalog catalog in").exits(0).stdout.contains("destroy"));
    let words = ["terraform", "destroy", "billing", "locked", "policy"];
    assert_eq!(words.map(|it| holds(&scratch, it)), [true, true, false, true, false]);
}

#[test]
fn the_title_of_a_deleted_or_rewritten_file_leaves_no_bytes() {
    let titled = |id: &str, title: &str| of_session(id, &[user(0, title).with(json!({"uuid": id}))]);
    let listed = |title: &str| [json!({"id": "t", "thread_name": title})];
    let scratch = with_catalog(&[
        ("in/ana/s1.jsonl", &titled("s1", "Merger")),
        ("in/ben/s2.jsonl", &titled("s2", "Layoffs")),
        ("in/ben/s3.jsonl", &titled("s3", "Picnic")),
        ("in/ben/session_index.jsonl", &listed("Lawsuit")),
    ]);
    let held = || ["Merger", "Layoffs", "Lawsuit", "Picnic"].map(|title| holds(&scratch, title));
    assert_eq!(held(), [true; 4]);
    fs::remove_file(scratch.path("in/ana/s1.jsonl")).unwrap();
    scratch.write("in/ben/s2.jsonl", jsonl(&titled("s2", "Renamed")));
    scratch.write("in/ben/session_index.jsonl", jsonl(&listed("Renamed")));
    scratch.run("summary --catalog catalog in/ben").exits(0);
    assert_eq!(held(), [false, false, false, true]);
}

//! OpenCode's counting rules, and its database.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::all_formats::SMALL;
use crate::build::{With, millis};
use crate::generate::{Script, opencode};
use crate::harness::{Scratch, files_under, gunzip, gzip};

fn session(second: i32, id: &str) -> Value {
    json!({"id": id, "directory": "/src/shop", "time": {"created": millis(second), "updated": millis(99)}})
}

fn answer(second: i32, session: &str, tokens: Value) -> Value {
    let id = format!("msg_{session}{second}");
    json!({"id": id, "sessionID": session, "role": "assistant", "modelID": "gpt-5.5", "time": {"created": millis(second)}, "tokens": tokens})
}

fn part(id: &str, message: &Value, fields: Value) -> Value {
    json!({"id": format!("prt_{id}"), "messageID": message["id"], "sessionID": message["sessionID"]}).with(fields)
}

/// A message of the session `ses_a`, as version 2 has it.
fn new_answer(second: i32, input: u64) -> Value {
    let id = format!("msg_ses_a{second}");
    json!({"id": id, "type": "assistant", "model": {"id": "gpt-5.5"}, "time": {"created": millis(second)}, "tokens": {"input": input}})
}

fn new_export(total: u64, messages: &[Value]) -> Value {
    let fields = json!({"location": {"directory": "/src/shop"}, "tokens": {"input": total}});
    json!({"info": session(0, "ses_a").with(fields), "messages": messages})
}

/// A file for each record.
fn files(records: &[Value]) -> Scratch {
    let scratch = Scratch::new();
    for (number, record) in records.iter().enumerate() {
        scratch.write(&format!("{}.json", records.len() - number), format!("{record:#}"));
    }
    scratch
}

#[test]
fn steps_count_only_if_a_message_has_several() {
    let message = answer(1, "ses_a", json!({"input": 100}));
    let step = |id, input| part(id, &message, json!({"type": "step-finish", "tokens": {"input": input}}));
    assert_eq!(
        files(&[session(0, "ses_a"), message.clone(), step("a", 100)]).total("calls total_tokens"),
        json!([1, 100])
    );
    let two = files(&[session(0, "ses_a"), message.clone(), step("a", 70), step("b", 100)]);
    assert_eq!(two.total("calls total_tokens"), json!([2, 170]));
}

#[test]
fn the_total_tells_whether_reasoning_is_inside_the_output() {
    let output = |fields| {
        let message = answer(1, "ses_a", json!({"input": 60, "output": 10, "reasoning": 4})).with(fields);
        files(&[message]).total("output_tokens")
    };
    assert_eq!(output(json!({"tokens": {"total": 70}})), 10);
    assert_eq!(output(json!({"tokens": {"total": 74}})), 14);
    assert_eq!(output(json!({"providerID": "openai"})), 10);
    assert_eq!(output(json!({"providerID": "google"})), 14);
}

#[test]
fn a_message_counts_once_in_all_generations_and_the_total_adds_the_rest() {
    let old = answer(1, "ses_a", json!({"input": 100}));
    let scratch = files(&[session(0, "ses_a"), old, new_export(150, &[new_answer(1, 100), new_answer(2, 30)])]);
    assert_eq!(scratch.rows("calls", "total_tokens itemised"), json!([[100, true], [30, true], [20, false]]));
}

#[test]
fn a_fork_copies_messages_under_new_ids_and_its_old_totals_tell_nothing() {
    let input = |tokens: u64| json!({"input": tokens});
    let fork = session(10, "ses_b").with(json!({"tokens": input(999)}));
    let records = [
        session(0, "ses_a"),
        answer(1, "ses_a", input(100)),
        fork,
        answer(1, "ses_b", input(100)),
        answer(11, "ses_b", input(30)),
    ];
    assert_eq!(files(&records).total("sessions total_tokens"), json!([2, 130]));
}

#[test]
fn parts_take_their_role_from_their_message() {
    let user = |second| answer(second, "ses_a", json!(null)).with(json!({"role": "user"}));
    let summary = answer(3, "ses_a", json!({"input": 50})).with(json!({"summary": true}));
    let scratch = files(&[
        part("a", &user(1), json!({"type": "text", "text": "\"Fix it\""})),
        part("b", &user(2), json!({"type": "compaction"})),
        part("c", &summary, json!({"type": "text", "text": "So far"})),
        user(1),
        user(2),
        summary,
    ]);
    assert_eq!(scratch.rows("sessions", "title turns compactions"), json!([["Fix it", 1, 1]]));
    assert_eq!(scratch.rows("calls", "purpose"), json!(["compaction"]));
    assert_eq!(scratch.view("trajectory")["items"][1]["output"], "So far");
}

#[test]
fn zero_tokens_are_no_usage() {
    let error = json!({"error": {"name": "APIError", "data": {"message": "No", "statusCode": 400}}});
    let scratch = files(&[answer(1, "ses_a", json!({"input": 0})).with(error)]);
    assert_eq!(scratch.rows("sessions", "calls calls_without_usage"), json!([[0, 1]]));
    assert_eq!(scratch.view("timeline")["errors"][0]["status"], 400);
}

fn contents(scratch: &Scratch, folder: &str) -> Vec<(PathBuf, Vec<u8>)> {
    files_under(&scratch.path(folder)).into_iter().map(|file| (file.clone(), fs::read(file).unwrap())).collect()
}

#[test]
fn a_database_is_read_with_its_log_and_left_as_it_was() {
    let scripts = [Script::new(1, SMALL)];
    let scratch = Scratch::new();
    scratch.write("live/note.txt", "");
    let client = opencode::database(&scripts, &scratch.path("live/opencode.db")).unwrap();
    let copy = |folder: &str, names: &[&str]| {
        for name in names {
            scratch.write(&format!("{folder}/{name}"), fs::read(scratch.path(&format!("live/{name}"))).unwrap());
        }
    };
    let check = |folder: &str| {
        let before = contents(&scratch, folder);
        assert_eq!(
            scratch.json(&format!("summary --strict {folder}"))["total"]["total_tokens"],
            scripts[0].tokens(),
            "{folder}"
        );
        scratch.run(&format!("trajectory --strict {folder}")).exits(0);
        assert!(contents(&scratch, folder) == before, "{folder}");
    };
    copy("crashed", &["opencode.db", "opencode.db-wal", "opencode.db-shm"]);
    copy("copied", &["opencode.db", "opencode.db-wal"]);
    ["live", "crashed", "copied"].into_iter().for_each(check);
    drop(client);
    check("live");
}

#[test]
fn a_database_that_cannot_be_read_is_named_and_costs_only_itself() {
    let scratch = files(&[answer(1, "ses_a", json!({"input": 100}))]);
    let client = opencode::database(&[Script::new(1, SMALL)], &scratch.path("locked.db")).unwrap();
    client.execute_batch("PRAGMA journal_mode = delete").unwrap();
    let bytes = fs::read(scratch.path("locked.db")).unwrap();
    scratch.write("packed.db.gz", gzip(&bytes));
    scratch.write("cut.db", &bytes[..5000]);
    client.execute_batch("BEGIN EXCLUSIVE").unwrap();
    let ran = scratch.run("summary --strict --json .").exits(4);
    assert_eq!(ran.json()["total"]["total_tokens"], 100);
    for message in ["cut.db: the database is corrupt", "locked.db: the database is locked", "packed.db.gz: an SQLite"] {
        assert!(ran.stderr.contains(message), "{}", ran.stderr);
    }
}

#[test]
fn pack_exports_a_file_for_each_session_and_no_credentials() {
    let scripts = [Script::new(1, SMALL)];
    let scratch = Scratch::new();
    scratch.write("home/.local/share/opencode/auth.json", "hunter2");
    let client = opencode::database(&scripts, &scratch.path("home/.local/share/opencode/opencode.db")).unwrap();
    client.execute_batch("CREATE TABLE credential (token); INSERT INTO credential VALUES ('hunter2')").unwrap();
    let pack = |source: &str, into: &str| {
        scratch.run(&format!("pack {source} --into {into}")).exits(0);
        assert_eq!(scratch.json(&format!("summary --strict {into}"))["total"]["total_tokens"], scripts[0].tokens());
        let files = files_under(&scratch.path(into));
        assert!(files.iter().all(|file| !String::from_utf8(gunzip(file)).unwrap().contains("hunter2")));
        files.len()
    };
    let sessions = 1 + SMALL.subagents;
    assert_eq!([pack("", "archive"), pack("home", "whole")], [sessions, sessions]);
    client.execute_batch("UPDATE session SET directory = '/src/moved'").unwrap();
    assert_eq!(pack("", "archive"), sessions);
    client.execute_batch("DELETE FROM message WHERE id = (SELECT max(id) FROM message)").unwrap();
    assert_eq!(pack("", "archive"), sessions + 1);
}

/// The errors and the denials of one tool.
fn ending(name: &str, state: Value) -> Value {
    let tool = json!({"type": "tool", "id": "t", "name": name, "state": state});
    files(&[new_export(10, &[new_answer(2, 10).with(json!({"content": [tool]}))])]).rows("tools", "errors denied")
}

#[test]
fn a_killed_command_and_an_invalid_call_have_failed_though_they_completed() {
    let completed = |name, metadata| ending(name, json!({"status": "completed", "metadata": metadata}));
    for killed in
        [json!({"exit": null}), json!({"timeout": true}), json!({"signal": "SIGKILL"}), json!({"killed": true})]
    {
        assert_eq!(completed("shell", killed), json!([[1, 0]]));
    }
    assert_eq!(completed("invalid", json!({})), json!([[1, 0]]));
    for sound in [json!({"exit": 0, "signal": null, "timeout": false}), json!({"status": "running"})] {
        assert_eq!(completed("shell", sound), json!([[0, 0]]));
    }
}

#[test]
fn a_refusal_is_a_denial_in_both_versions() {
    let failed = |error| ending("shell", json!({"status": "error", "error": error}));
    assert_eq!(failed(json!("The user rejected permission to use this tool.")), json!([[0, 1]]));
    assert_eq!(failed(json!({"type": "permission.rejected", "message": "Not now."})), json!([[0, 1]]));
    assert_eq!(failed(json!({"type": "aborted", "message": "The user declined this tool call"})), json!([[0, 1]]));
    assert_eq!(failed(json!({"type": "aborted", "message": "Interrupted"})), json!([[1, 0]]));
}

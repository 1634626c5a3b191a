//! Gemini CLI's counting rules.

use serde_json::{Value, json};

use crate::build::{With, at};
use crate::harness::{Scratch, files_under, pluck};

fn header(second: i32, id: &str) -> Value {
    // The hash is that of `/src/shop`.
    json!({"sessionId": id, "projectHash": "3cb8c763ca500a399ce41b31d4a5456a96a9af36746440a19d88b1656573ef08", "startTime": at(second), "kind": "main"})
}

fn user(second: i32, text: &str) -> Value {
    json!({"id": format!("m{second}"), "timestamp": at(second), "type": "user", "content": [{"text": text}]})
}

fn answer(second: i32, input: u64) -> Value {
    user(second, "")
        .with(json!({"type": "gemini", "content": "ok", "model": "gemini-2.5-pro", "tokens": {"input": input}}))
}

#[test]
fn a_message_counts_once_in_all_its_states_snapshots_and_twins() {
    let late = answer(2, 100).with(json!({"tokens": null}));
    let lines = [header(0, "s"), user(1, "go"), late, answer(2, 100), json!({"$set": {"messages": [answer(2, 100)]}})];
    let whole = header(0, "s").with(json!({"messages": [user(1, "go"), answer(2, 100)]}));
    let scratch = Scratch::with(&[("a.jsonl", &lines), ("a.json", &[whole])]);
    assert_eq!(scratch.total("sessions turns calls total_tokens"), json!([1, 1, 1, 100]));
}

#[test]
fn input_includes_cached_and_output_excludes_thoughts() {
    let tokens = json!({"tokens": {"cached": 40, "output": 10, "thoughts": 5, "total": 115}});
    let scratch = Scratch::of(&[header(0, "s"), answer(2, 100).with(tokens)]);
    assert_eq!(scratch.total("input_tokens cache_read_tokens output_tokens reasoning_tokens"), json!([60, 40, 15, 5]));
}

#[test]
fn rewound_messages_keep_their_usage() {
    let lines = [
        header(0, "s"),
        answer(1, 100),
        user(2, "a"),
        answer(3, 50),
        json!({"$rewindTo": "m2"}),
        user(4, "b"),
        answer(5, 30),
    ];
    let scratch = Scratch::of(&lines);
    assert_eq!(scratch.total("total_tokens"), 180);
    assert_eq!(pluck(&scratch.view("timeline")["turns"], "abandoned"), json!([true, false]));
}

#[test]
fn an_imported_session_counts_only_its_own_calls() {
    let import = [header(10, "b"), answer(2, 100), answer(12, 30)];
    let scratch = Scratch::with(&[("a.jsonl", &[header(0, "a"), answer(2, 100)]), ("b.jsonl", &import)]);
    assert_eq!(scratch.total("sessions total_tokens"), json!([2, 130]));
}

#[test]
fn a_compression_is_a_call_without_usage_and_its_copies_are_no_turns() {
    let kept = json!({"$set": {"messages": [user(3, "<state_snapshot>so far"), user(4, "go")]}});
    let scratch = Scratch::of(&[header(0, "s"), user(1, "go"), answer(2, 10), kept]);
    assert_eq!(scratch.rows("sessions", "turns compactions calls_without_usage"), json!([[1, 1, 1]]));
    assert!(scratch.run("summary .").stderr.contains("totals are too low"));
}

#[test]
fn an_old_subagents_file_has_its_parents_id() {
    let child = header(3, "s").with(json!({"kind": "subagent", "messages": [user(3, "look"), answer(4, 30)]}));
    let scratch =
        Scratch::with(&[("session-1.jsonl", &[header(0, "s"), answer(2, 100)]), ("session-2.json", &[child])]);
    assert_eq!(scratch.rows("sessions", "subagents total_tokens"), json!([[1, 130]]));
}

#[test]
fn a_command_with_an_exit_code_has_failed() {
    let result = json!([{"functionResponse": {"id": "t", "response": {"output": "Output: no\nExit Code: 2"}}}]);
    let tool =
        json!({"id": "t", "name": "run_shell_command", "status": "success", "timestamp": at(5), "result": result});
    let scratch = Scratch::of(&[header(0, "s"), answer(2, 10).with(json!({"toolCalls": [tool]}))]);
    assert_eq!(scratch.rows("tools", "errors total_ms"), json!([[1, 3000]]));
}

#[test]
fn the_project_is_the_root_with_its_hash_or_else_its_folder() {
    let scratch = Scratch::with(&[("tmp/store/chats/session-1.jsonl", &[header(0, "s"), answer(2, 10)])]);
    assert_eq!(scratch.rows("sessions", "project"), json!(["store"]));
    scratch.write("tmp/store/.project_root", "/src/shop\n");
    assert_eq!(scratch.rows("sessions", "project"), json!(["/src/shop"]));
}

#[test]
fn pack_keeps_an_earlier_version_only_if_it_holds_more() {
    let scratch = Scratch::new();
    let pack = |messages: &[Value]| {
        let whole = header(0, "s").with(json!({"lastUpdated": at(messages.len() as i32), "messages": messages}));
        scratch.write("home/.gemini/tmp/shop/chats/session-1.json", format!("{whole:#}"));
        scratch.write("home/.gemini/tmp/shop/shell_history", "export KEY=1");
        scratch.run("pack --into archive").exits(0);
        files_under(&scratch.path("archive")).len()
    };
    assert_eq!(pack(&[user(1, "go"), answer(2, 100)]), 1);
    assert_eq!(pack(&[user(1, "go"), answer(2, 100), answer(3, 50)]), 1);
    assert_eq!(pack(&[user(1, "go"), answer(2, 100), answer(4, 30)]), 2);
    assert_eq!(scratch.json("summary archive")["total"]["total_tokens"], 180);
}

#[test]
fn a_command_that_timed_out_or_was_killed_has_failed() {
    let errors = |output: &str| {
        let result = json!([{"functionResponse": {"id": "t", "response": {"output": output}}}]);
        let tool = json!({"id": "t", "name": "run_shell_command", "status": "success", "result": result});
        Scratch::of(&[header(0, "s"), answer(2, 10).with(json!({"toolCalls": [tool]}))]).rows("tools", "errors")
    };
    let timeout = "Command was automatically cancelled because it exceeded the timeout of 5.0 minutes.";
    assert_eq!(errors(timeout), json!([1]));
    assert_eq!(errors(&format!("<untrusted_context>\n{timeout}\n</untrusted_context>")), json!([1]));
    assert_eq!(errors("Output: (empty)\nSignal: 11\nProcess Group PGID: 52"), json!([1]));
    assert_eq!(errors("Output: ok\nExit Code: 0\nSignal: (none)"), json!([0]));
    assert_eq!(errors(&format!("Output: the log says\n{timeout}")), json!([0]));
}

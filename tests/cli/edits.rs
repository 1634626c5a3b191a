//! The edits that link sessions to commits, in every format that records them.

use serde_json::{Value, json};

use crate::build::{With, at, claude, codex, cortex, millis};
use crate::harness::{Scratch, jsonl, pluck};
use crate::repos::{Repo, run_with_git};

const BEFORE: &str = "rate = lookup(country)\ntotal = price * rate\n";
const AFTER: &str = "rate = lookup(region)\ntotal = price * rate\n";
const HUNK: &str = "-rate = lookup(country)\n+rate = lookup(region)\n total = price * rate\n";

/// Each commit's agent lines, where `cart.py` goes from `BEFORE` to `after`. The sessions edit within the first minute.
fn agent_lines(scratch: &Scratch, after: &str) -> Value {
    let repo = Repo::new(scratch, "shop");
    repo.commit(-100, "Start", &[("cart.py", BEFORE)]);
    repo.commit(100, "Change", &[("cart.py", after)]);
    let result = run_with_git(scratch, "commits --git shop in --json").exits(0).json();
    let mut rows = result["rows"].as_array().unwrap().iter();
    rows.find(|row| row["subject"] == "Change").map_or(json!(0), |row| row["agent_lines"].clone())
}

fn of(records: &[Value]) -> Scratch {
    Scratch::with(&[("in/session.jsonl", records)])
}

fn diff() -> String {
    format!("--- cart.py\n+++ cart.py\n@@ -1,2 +1,2 @@\n{HUNK}")
}

/// Its call replaces one word, so that only the recorded diff has the line.
fn claude_edit() -> [Value; 2] {
    let input = json!({"file_path": "/src/shop/cart.py", "old_string": "country", "new_string": "region"});
    let patch = json!([{"lines": Vec::from_iter(HUNK.lines())}]);
    let details = json!({"toolUseResult": {"filePath": "/src/shop/cart.py", "structuredPatch": patch}});
    [claude::tool(1, "t", "Edit", input), claude::result(2, "t", "ok").with(details)]
}

fn codex_edit() -> Vec<Value> {
    let patch = format!("*** Begin Patch\n*** Update File: cart.py\n@@\n{HUNK}*** End Patch");
    vec![
        codex::meta(0, "c", json!({"cwd": "/src/shop"})),
        codex::item(1, "custom_tool_call", json!({"call_id": "t", "name": "apply_patch", "input": patch})),
        codex::item(
            2,
            "custom_tool_call_output",
            json!({"call_id": "t", "output": "Success. Updated the following files:\nM cart.py"}),
        ),
        codex::count(3, 10, 10),
    ]
}

fn gemini_edit() -> Vec<Value> {
    let arguments = json!({"file_path": "cart.py", "old_string": "country", "new_string": "region"});
    let call = json!({"id": "t", "name": "replace", "args": arguments, "status": "success", "resultDisplay": {"fileDiff": diff()}});
    vec![
        json!({"sessionId": "g", "projectHash": "3cb8", "startTime": at(0), "kind": "main"}),
        json!({"id": "m", "timestamp": at(1), "type": "gemini", "content": "", "model": "gemini-2.5-pro", "tokens": {"input": 9}, "toolCalls": [call]}),
    ]
}

fn pi_edit() -> Vec<Value> {
    let arguments = json!({"path": "cart.py", "edits": [{"oldText": "country", "newText": "region"}]});
    let content = json!([{"type": "toolCall", "id": "t", "name": "edit", "arguments": arguments}]);
    let call = json!({"role": "assistant", "model": "claude-opus-5", "usage": {"input": 9}, "content": content});
    let result = json!({"role": "toolResult", "toolCallId": "t", "content": "ok", "isError": false, "details": {"patch": diff()}});
    vec![
        json!({"type": "session", "version": 3, "id": "p", "timestamp": at(0), "cwd": "/src/shop"}),
        json!({"type": "message", "id": "e1", "parentId": null, "timestamp": at(1), "message": call}),
        json!({"type": "message", "id": "e2", "parentId": "e1", "timestamp": at(2), "message": result}),
    ]
}

fn copilot_edit() -> Vec<Value> {
    let event = |second: i32, kind: &str, data: Value| json!({"type": kind, "id": format!("e{second}"), "timestamp": at(second), "data": data});
    let arguments = json!({"path": "/src/shop/cart.py", "old_str": "country", "new_str": "region"});
    let request = json!({"toolCallId": "t", "name": "edit", "arguments": arguments});
    let result = json!({"content": "ok", "detailedContent": diff()});
    vec![
        event(0, "session.start", json!({"sessionId": "k", "startTime": at(0), "selectedModel": "gpt-5.5"})),
        event(1, "assistant.message", json!({"apiCallId": "r", "outputTokens": 9, "toolRequests": [request]})),
        event(2, "tool.execution_start", json!({"toolCallId": "t", "toolName": "edit", "arguments": arguments})),
        event(3, "tool.execution_complete", json!({"toolCallId": "t", "success": true, "result": result})),
    ]
}

fn opencode_edit(metadata: Value) -> Vec<Value> {
    let input = json!({"filePath": "/src/shop/cart.py", "oldString": "country", "newString": "region"});
    let state = json!({"status": "completed", "input": input, "output": "ok", "metadata": metadata, "time": {"start": millis(2), "end": millis(3)}});
    let part = json!({"id": "prt_1", "messageID": "msg_1", "sessionID": "ses_a", "type": "tool", "callID": "t", "tool": "edit", "state": state});
    let message = json!({"id": "msg_1", "sessionID": "ses_a", "role": "assistant", "modelID": "gpt-5.5", "time": {"created": millis(1)}, "tokens": {"input": 9}});
    let session =
        json!({"id": "ses_a", "directory": "/src/shop", "time": {"created": millis(0), "updated": millis(9)}});
    vec![json!({"info": session, "messages": [{"info": message, "parts": [part]}]})]
}

fn cortex_edit() -> Vec<Value> {
    let arguments = json!({"file_path": "/src/shop/cart.py", "old_string": BEFORE, "new_string": AFTER}).to_string();
    let calls = json!([{"id": "t", "name": "Edit", "arguments": arguments}]);
    vec![
        cortex::request(0, "a", &["go"]),
        cortex::response(1, "a").with(json!({"inference": {"toolCalls": calls}})),
        cortex::answering(2, "b", &[("t", "ok")]),
        cortex::response(3, "b"),
    ]
}

fn collected_edit() -> Vec<Value> {
    let event = |second: i32, kind: &str, response: &str, segments: Value| {
        let names = json!({"session_id": "e", "turn_id": "p", "stream_id": "e", "response_id": response, "agent": {"name": "claude-code"}});
        let usage =
            json!({"llm": {"provider": "anthropic", "model": "claude-opus-5"}, "token_usage": {"input_tokens": 9}});
        let own = json!({"event_id": format!("e{second}"), "observed_at": at(second), "event_type": kind, "metadata": {"content_segments": segments}});
        own.with(names).with(usage)
    };
    let input = json!({"file_path": "/src/shop/cart.py", "old_string": BEFORE, "new_string": AFTER}).to_string();
    vec![
        event(0, "request", "a", json!([])),
        event(1, "response", "a", json!([{"type": "tool_call", "call_id": "t", "name": "Edit", "input": input}])),
        event(2, "request", "b", json!([{"type": "tool_result", "call_id": "t", "output": "ok"}])),
        event(3, "response", "b", json!([])),
    ]
}

#[test]
fn an_edit_links_to_its_commit_in_every_format() {
    for (format, records) in [
        ("claude-code", claude_edit().to_vec()),
        ("codex", codex_edit()),
        ("gemini-cli", gemini_edit()),
        ("pi", pi_edit()),
        ("copilot-cli", copilot_edit()),
        ("opencode 1", opencode_edit(json!({"diff": diff()}))),
        ("opencode 2", opencode_edit(json!({"files": [{"patch": diff()}]}))),
        ("cortex", cortex_edit()),
        ("abyss-events", collected_edit()),
    ] {
        assert_eq!(agent_lines(&of(&records), AFTER), 1, "{format}");
    }
}

#[test]
fn a_subagents_edit_counts_and_one_that_failed_does_not() {
    let scratch = of(&[claude::user(0, "go")]);
    scratch.write("in/s1/subagents/agent-a.jsonl", jsonl(&claude::of_agent("a", &claude_edit())));
    assert_eq!(agent_lines(&scratch, AFTER), 1);

    let input = json!({"file_path": "/src/shop/cart.py", "old_string": BEFORE, "new_string": AFTER});
    for (answer, lines) in [(claude::result(2, "t", "ok"), 1), (claude::failure(2, "t", "String not found"), 0)] {
        assert_eq!(agent_lines(&of(&[claude::tool(1, "t", "Edit", input.clone()), answer]), AFTER), lines);
    }
}

#[test]
fn an_edit_that_a_fork_inherited_stays_with_the_session_that_made_it() {
    let scratch = of(&claude_edit());
    let fork = [&claude_edit()[..], &[claude::user(5, "more"), claude::answer(6, "later", 1)]].concat();
    scratch.write("in/fork.jsonl", jsonl(&claude::of_session("s2", &fork)));
    agent_lines(&scratch, AFTER);
    let result = run_with_git(&scratch, "commits --git shop in --json").json();
    let row = result["rows"].as_array().unwrap().iter().find(|row| row["subject"] == "Change").unwrap();
    assert_eq!(pluck(&row["sessions"], "session_id"), json!(["s1"]));
}

#[test]
fn a_here_document_links_even_if_the_tests_after_it_fail() {
    let command = format!("cat > cart.py <<'EOF'\n{AFTER}EOF\npytest");
    let records = [claude::tool(1, "t", "Bash", json!({"command": command})), claude::failure(2, "t", "Exit code 1")];
    assert_eq!(agent_lines(&of(&records), AFTER), 1);
}

#[test]
fn a_line_with_a_secret_gets_no_hash_and_its_neighbours_do() {
    let after = format!("{AFTER}client = connect(\"ghp_{}\")\nclient.send(total)\n", "a1B2c3".repeat(6));
    let input = json!({"file_path": "/src/shop/cart.py", "content": after});
    let records = [claude::tool(1, "t", "Write", input), claude::result(2, "t", "ok")];
    assert_eq!(agent_lines(&of(&records), &after), 2);
}

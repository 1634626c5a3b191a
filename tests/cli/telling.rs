//! What happened in a session is told truly: its titles, turns, tools, outcomes, subagents and failed requests.

use serde_json::{Value, json};

use crate::build::claude::{answer, failure, result, tool, user};
use crate::build::{With, codex};
use crate::harness::{Scratch, list, pluck};

/// What a command gives for a folder of `testdata/cases`.
#[track_caller]
fn case(name: &str, command: &str) -> Value {
    Scratch::new().json(&format!("{command} --strict @testdata/cases/{name}"))
}

#[track_caller]
fn rows(name: &str, command: &str, keys: &str) -> Value {
    pluck(&case(name, command)["rows"], keys)
}

#[track_caller]
fn view(name: &str, command: &str, part: &str, keys: &str) -> Value {
    pluck(&case(name, command)["sessions"][0][part], keys)
}

#[test]
fn a_script_counts_by_the_steps_that_it_ran() {
    let expected = json!([["exec_command", 2, 1], ["mcp__tracker__get_issue", 1, 0]]);
    assert_eq!(rows("code-mode-tools", "tools", "tool count errors"), expected);
    let scripts = view("code-mode-tools", "timeline", "tools", "error");
    assert_eq!(list(&scripts).iter().filter(|error| **error == true).count(), 1);
}

#[test]
fn an_unknown_outcome_is_null() {
    assert_eq!(view("unknown-outcome", "timeline", "tools", "error"), json!([null]));
}

#[test]
fn a_denial_is_no_error() {
    let refusal = "The user doesn't want to proceed with this tool use.";
    let bash = |second, id| tool(second, id, "Bash", json!({"command": "make"}));
    let lines = [user(0, "go"), bash(1, "a"), failure(2, "a", refusal), bash(3, "b"), failure(4, "b", "Exit code 2")];
    assert_eq!(Scratch::of(&lines).rows("tools", "count errors denied"), json!([[2, 1, 1]]));
}

#[test]
fn a_result_that_is_written_before_its_call_is_paired_with_it() {
    let edit = tool(1, "e", "Edit", json!({"file_path": "a.rs", "old_string": "a", "new_string": "b"}));
    let scratch = Scratch::of(&[user(0, "go"), result(2, "e", "updated"), edit]);
    assert_eq!(scratch.rows("tools", "count lost errors"), json!([[1, 0, 0]]));
    assert_eq!(pluck(&scratch.view("trajectory")["items"], "kind output")[1], json!(["tool_call", "updated"]));
}

#[test]
fn a_tool_that_ran_far_past_its_timeout_waited_for_a_person() {
    let bash = |second, id| tool(second, id, "Bash", json!({"command": "npm run build"}));
    let lines = [user(0, "go"), bash(1, "a"), result(36_001, "a", "ok"), bash(36_002, "b"), result(36_007, "b", "ok")];
    let scratch = Scratch::of(&lines);
    assert_eq!(scratch.rows("tools", "count waited_for_person total_ms"), json!([[2, 1, 5000]]));
    // Bash may run for two minutes.
    assert_eq!(scratch.rows("time", "tools_ms user_ms"), json!([[125_000, 35_880_000]]));
}

#[test]
fn a_failed_request_is_an_item_and_no_wait_on_the_user() {
    let message = json!({"model": "<synthetic>", "content": [{"type": "text", "text": "API Error: 529 Overloaded"}]});
    let error = answer(30, "e", 0).with(json!({"isApiErrorMessage": true, "message": message}));
    let scratch = Scratch::of(&[user(0, "go"), error]);
    let items = pluck(&scratch.view("trajectory --failed")["items"], "kind text");
    assert_eq!(items, json!([["error", "API Error: 529 Overloaded"]]));
    assert_eq!(scratch.rows("time", "retrying_ms user_ms"), json!([[30_000, 0]]));
}

#[test]
fn a_rejected_patch_is_a_failure() {
    let patch = "*** Begin Patch\n*** Update File: a.rs\n@@\n-a\n+b\n*** End Patch";
    let lines = [
        codex::meta(0, "t", json!({})),
        codex::prompt(1, "go"),
        codex::item(2, "custom_tool_call", json!({"call_id": "p", "name": "apply_patch", "input": patch})),
        codex::output(3, "p", "apply_patch verification failed: Failed to find expected lines in a.rs"),
    ];
    assert_eq!(Scratch::of(&lines).rows("tools", "tool errors"), json!([["apply_patch", 1]]));
}

#[test]
fn titles_are_what_was_typed_without_wrappers() {
    let pasted = "Move the invoice job to the new queue and keep the old one draining.";
    assert_eq!(rows("pasted-title", "sessions", "title"), json!([pasted]));
    assert_eq!(rows("codex-wrapped-title", "sessions", "title"), json!(["Why does the retry loop never stop?"]));
    let captured = "Rename the config loader";
    assert_eq!(rows("events-title-is-injected-context", "sessions", "title"), json!([captured, captured]));
    let command = "<command-message>review</command-message>\n<command-name>/review</command-name>\n\
                   <command-args>12</command-args>";
    assert_eq!(Scratch::of(&[user(0, command), answer(1, "m", 1)]).rows("sessions", "title"), json!(["/review 12"]));
}

#[test]
fn only_a_person_starts_a_turn() {
    for (name, turns) in [
        ("machine-turn-claude", 1),
        ("machine-turn-codex", 1),
        ("codex-review", 3),
        ("cortex-skill-body-starts-a-turn", 1),
        ("events-turns-without-ids", 3),
    ] {
        assert_eq!(rows(name, "sessions", "turns"), json!([turns]), "{name}");
    }
    assert_eq!(rows("machine-turn-codex", "sessions", "calls total_tokens"), json!([[4, 4400]]));
    assert_eq!(rows("codex-review", "sessions", "calls calls_without_usage"), json!([[2, 0]]));
}

#[test]
fn images_and_rewound_history_are_marked() {
    assert_eq!(view("image-prompt", "trajectory --turn 2", "items", "attachments"), json!([1, 1, 0]));
    let items = view("rewind-in-branch", "trajectory --session bbbb0001", "items", "text abandoned");
    let abandoned: Vec<&Value> = list(&items).iter().filter(|item| item[1] == true).map(|item| &item[0]).collect();
    assert_eq!(json!(abandoned), json!(["Use a cookie", "Cookie added."]));
}

#[test]
fn saved_output_is_read_from_its_own_sessions_folder_only() {
    assert_eq!(rows("persisted-output", "search quokka", "match_count"), json!([1]));
    let notice = "<persisted-output>\nOutput too large. Full output saved to: /p/s2/tool-results/x.txt\n";
    let scratch = Scratch::of(&[user(0, "go"), tool(1, "t", "Bash", json!({})), result(2, "t", notice)]);
    scratch.write("s2/tool-results/x.txt", "quokka");
    scratch.run("search quokka .").exits(1);
    scratch.write("s1/tool-results/x.txt", "quokka");
    scratch.run("search quokka .").exits(0);
}

#[test]
fn subagents_are_linked_and_return_once() {
    for name in ["teammate-link", "early-return", "codex-inter-agent-communication"] {
        let timeline = &case(name, "timeline")["sessions"][0];
        assert_eq!(list(&timeline["returns"]).len(), 1, "{name}");
        assert_eq!(timeline["missing_subagents"], 0, "{name}");
        assert!(timeline["agents"][1]["spawn_tool"].is_string(), "{name}");
    }
    assert_eq!(view("early-return", "timeline", "returns", "event"), json!([4]));
    let time = rows("codex-inter-agent-communication", "time", "model_ms subagents_ms");
    assert_eq!(time, json!([[4000, 57_000]]));
    assert_eq!(view("workflow-label", "timeline", "jobs", "label"), json!(["code-review"]));
}

#[test]
fn captures_keep_the_main_agent_and_each_message_once() {
    assert_eq!(rows("events-main-agent-becomes-side", "summary --by purpose", "purpose calls"), json!([["work", 4]]));
    assert_eq!(rows("events-partial-text-dropped", "search zebra", "match_count"), json!([1]));
    assert_eq!(rows("events-server-tool-runs-until-next-prompt", "time", "user_ms"), json!([598_000]));
    let resent = view("cortex-codex-tool-steps-are-retries", "timeline", "calls", "resent");
    assert_eq!(resent, json!([false, false, false, false]));
    let texts = view("events-side-call-repeats-history", "trajectory", "items", "text");
    for said in ["Run the linter", "Step 1"] {
        assert_eq!(list(&texts).iter().filter(|text| **text == said).count(), 1, "{said}");
    }
}

#[test]
fn routine_bookkeeping_is_not_unknown() {
    assert_eq!(case("routine-records", "check")["diagnostics"]["unknown_types"], json!([]));
}

#[test]
fn a_note_about_one_session_appears_only_where_that_is_chosen() {
    let spawn = tool(1, "t", "Agent", json!({"description": "look"}));
    let other = crate::build::claude::of_session("s2", &[user(10, "hi"), answer(11, "m", 1)]);
    let scratch = Scratch::with(&[("s1.jsonl", &[user(0, "go"), spawn, result(2, "t", "done")]), ("s2.jsonl", &other)]);
    assert!(scratch.run("timeline --session s1 .").stdout.contains("not in the input: 1 subagent"));
    assert!(scratch.run("timeline --session s1 --csv .").stderr.contains("Not counted: 1 subagent"));
    assert!(!scratch.run("timeline --session s2 .").stdout.contains("not in the input"));
    assert_eq!(scratch.run("timeline --session s2 --csv .").stderr, "");
}

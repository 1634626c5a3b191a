//! The skill that a turn began with, and how often people stopped the agent or its tools went wrong.

use serde_json::{Value, json};

use crate::build::claude::*;
use crate::build::{With, at, codex, cortex, millis};
use crate::harness::Scratch;

const STOPPED: &str = "[Request interrupted by user]";
const PRINTED: &str = "<local-command-stdout>Done</local-command-stdout>";

fn command(name: &str) -> String {
    format!("<command-message>{name}</command-message>\n<command-name>/{name}</command-name>")
}

/// The turns of each skill, by name, and the interrupts of each session.
fn skills_and_interrupts(records: &[Value]) -> Value {
    let scratch = Scratch::of(records);
    json!([scratch.rows("summary --by skill --sort skill", "skill turns"), scratch.rows("sessions", "interrupts")])
}

/// One turn that began with `/ship`, one with no skill, and one interrupt.
fn one_of_each() -> Value {
    json!([[["/ship", 1], [null, 1]], [1]])
}

#[test]
fn a_skill_has_its_turns_calls_and_neither_a_path_nor_a_printing_command_is_one() {
    let main = [
        user(0, command("ship")),
        answer(1, "a", 100),
        user(3, "/tmp is full"),
        answer(4, "b", 1),
        user(5, command("compact")),
        user(6, PRINTED),
        answer(7, "c", 1),
        user(8, command("exit")),
    ];
    let scratch = Scratch::with(&[("s.jsonl", &main), ("agent-x.jsonl", &of_agent("x", &[answer(2, "d", 50)]))]);
    assert_eq!(scratch.rows("summary --by skill", "skill output_tokens"), json!([["/ship", 150], [null, 2]]));
    assert_ne!(scratch.rows("summary --by skill --redact-pattern ship", "skill")[0], "/ship");
}

#[test]
fn an_interrupt_counts_once_among_copies_forks_and_subagents() {
    let original = [user(0, "go"), answer(1, "a", 1), user(2, STOPPED), user(5, "on"), answer(6, "d", 1)];
    let own = [user(10, "again"), user(11, STOPPED), user(12, format!("Why {STOPPED}?")), answer(13, "b", 1)];
    let fork = of_session("s2", &[&original[..3], &own].concat());
    let subagent = of_agent("x", &[answer(3, "c", 1), user(4, STOPPED)]);
    let files =
        [("s1.jsonl", &original[..]), ("copy/s1.jsonl", &original), ("s2.jsonl", &fork), ("agent-x.jsonl", &subagent)];
    assert_eq!(Scratch::with(&files).rows("sessions", "session_id interrupts"), json!([["s2", 1], ["s1", 1]]));
    assert_eq!(Scratch::of(&subagent).rows("sessions", "interrupts"), json!([null]));
}

#[test]
fn sessions_count_and_sort_by_denied_and_failed_tools() {
    let run = |second, id| tool(second, id, "Bash", json!({"command": "make"}));
    let refusal = "The user doesn't want to proceed with this tool use. The tool use was rejected.";
    let rough =
        [run(1, "a"), failure(2, "a", "no"), run(3, "b"), failure(4, "b", "no"), run(5, "c"), failure(6, "c", refusal)];
    let smooth = of_session("s2", &[run(11, "d"), result(12, "d", "ok")]);
    let scratch = Scratch::with(&[("s1.jsonl", &rough), ("s2.jsonl", &smooth)]);
    let keys = "session_id denials failed_tools";
    assert_eq!(scratch.rows("sessions", keys), json!([["s2", 0, 0], ["s1", 1, 2]]));
    assert_eq!(scratch.rows("sessions --sort failed_tools --limit 1", keys), json!([["s1", 1, 2]]));
    assert!(scratch.run("sessions --sort failed_tools --width 70 .").exits(0).stdout.contains("Failed tools"));
}

#[test]
fn codex_names_a_skill_after_its_prompt_and_a_replaced_task_is_no_interrupt() {
    let aborted = |second, reason| codex::event(second, "turn_aborted", json!({"reason": reason}));
    let lines = [
        codex::meta(0, "p", json!({})),
        codex::task(1, "t1"),
        codex::prompt(2, "$ship it"),
        codex::message(3, "user", "<skill>\n<name>ship</name>\nPush.\n</skill>"),
        codex::count(4, 10, 10),
        aborted(5, "interrupted"),
        codex::task(6, "t2"),
        codex::prompt(7, "/tmp is full"),
        codex::count(8, 30, 20),
        aborted(9, "replaced"),
    ];
    assert_eq!(skills_and_interrupts(&lines), one_of_each());
}

#[test]
fn pi_expands_a_skill_and_marks_an_aborted_response() {
    let entry = |second: i32, message: Value| {
        let message = message.with(json!({"timestamp": millis(second)}));
        json!({"type": "message", "id": format!("e{second}"), "parentId": format!("e{}", second - 1), "timestamp": at(second), "message": message})
    };
    let answer = |reason| json!({"role": "assistant", "model": "gpt-5.5", "usage": {"input": 5}, "stopReason": reason});
    let lines = [
        json!({"type": "session", "version": 3, "id": "s", "timestamp": at(0), "cwd": "/src/shop"}),
        entry(1, json!({"role": "user", "content": "<skill name=\"ship\">\nPush.\n</skill>"})),
        entry(2, answer("aborted")),
        entry(3, json!({"role": "user", "content": "/tmp is full"})),
        entry(4, answer("stop")),
    ];
    assert_eq!(skills_and_interrupts(&lines), one_of_each());
}

#[test]
fn gemini_cli_keeps_a_command_as_typed_and_notes_a_cancelled_request() {
    let message = |second: i32, kind: &str, text: &str| json!({"id": format!("m{second}"), "timestamp": at(second), "type": kind, "content": text});
    let answer =
        |second| message(second, "gemini", "ok").with(json!({"model": "gemini-2.5-pro", "tokens": {"input": 5}}));
    let lines = [
        json!({"sessionId": "s", "projectHash": "3cb8", "startTime": at(0), "kind": "main"}),
        message(1, "user", "Push.").with(json!({"displayContent": "/ship now"})),
        answer(2),
        message(3, "info", "Request cancelled."),
        message(4, "user", "/tmp has @a: its text").with(json!({"displayContent": "/tmp has @a"})),
        answer(5),
    ];
    assert_eq!(skills_and_interrupts(&lines), one_of_each());
}

#[test]
fn a_skill_that_copilots_model_picks_is_not_what_the_turn_began_with() {
    let event = |second: i32, kind: &str, data: Value| json!({"type": kind, "id": format!("e{second}"), "timestamp": at(second), "data": data});
    let answer =
        |second| event(second, "assistant.message", json!({"apiCallId": format!("r{second}"), "outputTokens": 5}));
    let lines = [
        event(0, "session.start", json!({"sessionId": "s", "selectedModel": "gpt-5.5"})),
        event(1, "user.message", json!({"content": "/ship"})),
        event(2, "skill.invoked", json!({"name": "ship", "content": "Push."})),
        answer(3),
        event(4, "abort", json!({"reason": "user initiated"})),
        event(5, "user.message", json!({"content": "go on"})),
        answer(6),
        event(7, "skill.invoked", json!({"name": "lint", "content": "Lint."})),
    ];
    assert_eq!(skills_and_interrupts(&lines), one_of_each());
}

#[test]
fn opencode_tells_of_one_interrupt_twice() {
    let message = |second: i32, kind: &str, fields: Value| {
        json!({"id": format!("msg_{second}"), "type": kind, "time": {"created": millis(second)}}).with(fields)
    };
    let answer = |second| message(second, "assistant", json!({"model": {"id": "gpt-5.5"}, "tokens": {"input": 5}}));
    let messages = [
        message(1, "user", json!({"text": "now"})),
        message(2, "skill", json!({"name": "ship", "text": "Push."})),
        answer(3).with(json!({"error": {"type": "aborted"}})),
        message(4, "idle", json!({"outcome": "interrupted"})),
        message(5, "user", json!({"text": "go on"})),
        answer(6),
    ];
    let info = json!({"id": "ses_a", "location": {"directory": "/src/shop"}, "time": {"created": millis(0), "updated": millis(9)}});
    assert_eq!(skills_and_interrupts(&[json!({"info": info, "messages": messages})]), one_of_each());
}

/// The messages of three requests. The last is the second one sent again.
fn captured_histories() -> [Value; 3] {
    let first = json!({"role": "user", "content": command("ship"), "text": command("ship")});
    let typed = format!("{STOPPED}\n{}\n{PRINTED}\ngo on", command("model"));
    let later = json!([first, {"role": "assistant", "content": "ok", "text": "ok"}, {"role": "user", "content": typed, "text": typed}]);
    [json!([first]), later.clone(), later]
}

#[test]
fn cortex_sees_skills_and_interrupts_in_the_requests_of_agents_that_announce_them() {
    let events = |client: &str| {
        let exchange = |(messages, second): (Value, i32)| {
            let id = format!("r{second}");
            let fields = json!({"client": {"name": client}, "inference": {"messages": messages}});
            [cortex::request(second, &id, &[]).with(fields), cortex::response(second + 1, &id)]
        };
        captured_histories().into_iter().zip([0, 10, 20]).flat_map(exchange).collect::<Vec<_>>()
    };
    assert_eq!(skills_and_interrupts(&events("claude-code")), one_of_each());
    assert_eq!(skills_and_interrupts(&events("other"))[1], json!([null]));
}

#[test]
fn abyss_events_tell_nothing_of_friction_without_their_conversation() {
    let request = |(entries, (second, turn)): (Value, (i32, &str))| {
        json!({"type": "agent_event", "event": {
            "event_id": format!("e{second}"), "observed_at": at(second), "agent": {"name": "claude-code"}, "session_id": "s",
            "llm": {"model": "claude-opus-5"}, "side": "request", "token_usage": {"input_tokens": 5}, "turn_id": turn,
            "conversation": {"entries": entries, "completeness": "complete"},
        }})
    };
    let events: Vec<_> = captured_histories().into_iter().zip([(0, "a"), (10, "b"), (20, "b")]).map(request).collect();
    assert_eq!(skills_and_interrupts(&events), one_of_each());
    let bare = [events[0].clone().with(json!({"event": {"conversation": null}}))];
    assert_eq!(Scratch::of(&bare).rows("sessions", "interrupts denials failed_tools"), json!([[null, null, null]]));
}

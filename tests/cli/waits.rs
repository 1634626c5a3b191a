//! Waits for a person are no tool time, and an idle subagent is waited for by nobody.

use serde_json::{Value, json};

use crate::build::claude::*;
use crate::build::{With, codex};
use crate::harness::{Scratch, pluck};

const TIMES: &str = "tool waited_for_person total_ms";

fn read(second: i32, id: &str) -> Value {
    tool(second, id, "Read", json!({"file_path": "a.rs"}))
}

fn progress(second: i32, tool: &str, data: Value) -> Value {
    line(second, "progress").with(json!({"parentToolUseID": tool, "data": data}))
}

fn both(second: i32, first: &str, then: &str) -> Value {
    saying(second, "m", json!([tool_use("a", first, json!({})), tool_use("b", then, json!({}))]))
}

#[test]
fn a_quick_tool_that_took_long_waited_in_every_view() {
    let scratch =
        Scratch::of(&[user(0, "go"), read(1, "a"), result(601, "a", "x"), read(602, "b"), result(632, "b", "x")]);
    assert_eq!(scratch.rows("tools", TIMES), json!([["Read", 1, 30_000]]));
    assert_eq!(scratch.rows("tools --slowest 5", "duration_ms"), json!([30_000]));
    assert_eq!(scratch.rows("time", "tools_ms user_ms"), json!([[30_000, 600_000]]));
    assert_eq!(pluck(&scratch.view("timeline")["tools"], "waited_for_person_ms"), json!([600_000, null]));
    assert_eq!(pluck(&scratch.json("time .")["waits"], "name waited_ms"), json!([["Read", 30_000]]));
}

#[test]
fn a_recorded_run_time_is_the_tools_and_the_rest_the_persons() {
    let scratch = Scratch::of(&[
        user(0, "go"),
        tool(1, "a", "Bash", json!({"command": "make"})),
        progress(363, "a", json!({"type": "bash_progress", "elapsedTimeSeconds": 2})),
        result(365, "a", "ok"),
        tool(366, "b", "WebFetch", json!({"url": "https://example.com"})),
        result(466, "b", "ok").with(json!({"toolUseResult": {"durationMs": 1500}})),
    ]);
    assert_eq!(scratch.rows("tools", TIMES), json!([["Bash", 1, 4000], ["WebFetch", 1, 1500]]));
    assert_eq!(scratch.rows("time", "tools_ms user_ms"), json!([[5500, 458_500]]));
}

#[test]
fn loading_a_skill_is_quick_and_running_one_is_not() {
    let skill = |second, id| tool(second, id, "Skill", json!({"skill": "plan"}));
    let loaded = [user(0, "go"), skill(1, "a"), result(601, "a", "Launching skill: plan")];
    let run = [skill(602, "b"), result(702, "b", "Skill \"plan\" completed (forked execution).")];
    assert_eq!(Scratch::of(&[&loaded[..], &run].concat()).rows("tools", TIMES), json!([["Skill", 1, 100_000]]));
}

#[test]
fn a_hook_after_a_tool_is_no_wait() {
    let hook = progress(2, "a", json!({"type": "hook_progress", "hookEvent": "PostToolUse"}));
    let scratch = Scratch::of(&[user(0, "go"), read(1, "a"), hook, result(101, "a", "x")]);
    assert_eq!(scratch.rows("time", "tools_ms user_ms"), json!([[100_000, 0]]));
}

#[test]
fn nobody_is_asked_while_permissions_are_bypassed() {
    let prompt = |second, mode| user(second, "go").with(json!({"permissionMode": mode}));
    let bypassed = [prompt(0, "bypassPermissions"), read(1, "a"), result(101, "a", "x")];
    let asked = [prompt(102, "default"), read(103, "b"), result(303, "b", "x")];
    assert_eq!(Scratch::of(&[bypassed, asked].concat()).rows("tools", TIMES), json!([["Read", 1, 100_000]]));
}

#[test]
fn a_mode_without_a_time_holds_from_its_place_in_the_transcript() {
    let bypass = json!({"type": "permission-mode", "permissionMode": "bypassPermissions", "sessionId": "s1"});
    let lines = [user(0, "go"), read(1, "a"), result(201, "a", "x"), bypass, read(202, "b"), result(302, "b", "x")];
    assert_eq!(Scratch::of(&lines).rows("tools", TIMES), json!([["Read", 1, 100_000]]));
}

#[test]
fn the_report_ranks_tools_without_the_waits() {
    let make = tool(602, "b", "Bash", json!({"command": "make"}));
    let scratch = Scratch::of(&[user(0, "go"), read(1, "a"), result(601, "a", "x"), make, result(607, "b", "ok")]);
    assert_eq!(
        pluck(&scratch.json("report .")["slowest_tool_calls"]["rows"], "tool duration_ms"),
        json!([["Bash", 5000]])
    );
}

#[test]
fn a_refusal_and_a_question_take_no_tool_time() {
    let scratch = Scratch::of(&[
        user(0, "go"),
        tool(1, "a", "Bash", json!({"command": "make"})),
        failure(101, "a", "The user doesn't want to proceed with this tool use."),
        tool(102, "b", "AskUserQuestion", json!({})),
        result(112, "b", "yes"),
    ]);
    assert_eq!(scratch.rows("tools", TIMES), json!([["AskUserQuestion", 1, null], ["Bash", 1, null]]));
    assert_eq!(scratch.rows("time", "tools_ms user_ms"), json!([[0, 110_000]]));
}

#[test]
fn a_queued_tool_takes_neither_the_time_nor_the_wait_of_the_one_before() {
    let queued =
        |first, then| Scratch::of(&[user(0, "go"), both(1, first, then), result(101, "a", "x"), result(103, "b", "x")]);
    assert_eq!(queued("Bash", "Read").rows("tools", TIMES), json!([["Bash", 0, 100_000], ["Read", 0, 2000]]));
    assert_eq!(queued("Read", "Bash").rows("tools", TIMES), json!([["Bash", 0, 2000], ["Read", 1, null]]));
}

#[test]
fn a_quick_tool_whose_result_came_with_a_slow_ones_did_not_wait() {
    let late = result(101, "b", "x").with(json!({"uuid": "late"}));
    let scratch = Scratch::of(&[user(0, "go"), both(1, "Read", "Bash"), result(101, "a", "x"), late]);
    assert_eq!(scratch.rows("time", "tools_ms user_ms"), json!([[100_000, 0]]));
}

#[test]
fn a_short_recorded_run_whose_result_came_with_a_slow_ones_did_not_wait() {
    let fetched = result(101, "a", "x").with(json!({"uuid": "fetched", "toolUseResult": {"durationMs": 1500}}));
    let scratch = Scratch::of(&[user(0, "go"), both(1, "WebFetch", "Bash"), fetched, result(101, "b", "x")]);
    assert_eq!(scratch.rows("tools", TIMES), json!([["Bash", 0, 100_000], ["WebFetch", 0, 1500]]));
}

#[test]
fn a_subagents_wait_is_not_in_the_time_of_the_tool_that_ran_it() {
    let done = result(610, "t", "done").with(json!({"toolUseResult": {"agentId": "a1"}}));
    let main = [user(0, "go"), tool(1, "t", "Task", json!({"prompt": "look"})), done];
    let child = of_agent("a1", &[user(2, "look"), read(3, "r"), result(603, "r", "x"), answer(609, "end", 1)]);
    let scratch = Scratch::with(&[("s1.jsonl", &main), ("s1/subagents/agent-a1.jsonl", &child)]);
    assert_eq!(scratch.rows("tools", TIMES), json!([["Task", 0, 9000], ["Read", 1, null]]));
}

#[test]
fn a_subagent_without_a_transcript_is_among_the_longest_waits() {
    let task = tool(1, "t", "Agent", json!({"description": "Review"}));
    let scratch = Scratch::of(&[user(0, "go"), task, result(6001, "t", "done")]);
    let waits = pluck(&scratch.json("time .")["waits"], "kind preview waited_ms");
    assert_eq!(waits, json!([["subagent", "Review", 6_000_000]]));
}

#[test]
fn a_codex_command_runs_for_its_wall_time() {
    let scratch = Scratch::of(&[
        codex::meta(0, "t", json!({})),
        codex::prompt(1, "go"),
        codex::call(2, "c", "shell_command", json!({"command": "make"})),
        codex::output(302, "c", "Exit code: 0\nWall time: 2.5 seconds\nOutput:\nok"),
    ]);
    assert_eq!(scratch.rows("tools", TIMES), json!([["shell_command", 1, 2500]]));
}

#[test]
fn a_subagent_is_waited_for_only_while_it_works_and_the_main_agent_goes_on() {
    let task = |start: i32, end, total| {
        let prompt = codex::prompt(start, &format!("task {start}"));
        let reply = codex::message(end, "assistant", "done");
        vec![codex::task(start, &format!("t{start}")), prompt, reply, codex::count(end, total, 10), codex::done(end)]
    };
    let main = [vec![codex::meta(0, "p", json!({}))], task(0, 2, 10), task(100, 102, 20), task(200, 202, 30)];
    let header = codex::meta(2, "c", codex::child_of("p"));
    let child = [vec![header], task(2, 12, 10), task(102, 122, 20), task(9000, 9050, 30)];
    let scratch = Scratch::with(&[("rollout-p.jsonl", &main.concat()), ("rollout-c.jsonl", &child.concat())]);
    assert_eq!(scratch.rows("time", "subagents_ms"), json!([30_000]));
    assert_eq!(pluck(&scratch.json("time .")["waits"], "kind waited_ms"), json!([["subagent", 30_000]]));
}

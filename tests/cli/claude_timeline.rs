//! The spans, links and states of Claude Code sessions.

use serde_json::{Value, json};

use crate::build::claude::*;
use crate::build::{With, at, each_with};
use crate::harness::{Scratch, pluck};

fn spawn(second: i32, id: &str) -> Value {
    tool(second, id, "Agent", json!({"description": "Survey", "subagent_type": "Explore", "prompt": "look around"}))
}

fn child(prompt: &str) -> Vec<Value> {
    of_agent("c", &[user(3, prompt), answer(8, "mc", 1)])
}

fn with_child(main: &[Value]) -> Scratch {
    Scratch::with(&[("s1.jsonl", main), ("s1/subagents/agent-c.jsonl", &child("other words"))])
}

fn link(scratch: &Scratch) -> Value {
    pluck(&scratch.view("timeline")["agents"], "spawn_tool linked_by")[1].clone()
}

fn main_states(scratch: &Scratch) -> Value {
    let keys = "time/model_ms time/tools_ms time/retrying_ms time/subagents_ms time/user_ms time/unknown_ms";
    pluck(&scratch.view("timeline")["agents"], keys)[0].clone()
}

#[test]
fn a_call_runs_from_the_latest_input_to_its_last_line() {
    let stale = user(-9000, "old").with(json!({"isMeta": true}));
    let timeline = Scratch::of(&[user(0, "go"), stale, answer(2, "m1", 1), answer(4, "m1", 1), answer(7, "m2", 1)])
        .view("timeline");
    assert_eq!(pluck(&timeline["calls"], "start end"), json!([[at(0), at(4)], [at(4), at(7)]]));
    assert_eq!(timeline["start"], at(0));
}

#[test]
fn tools_end_with_their_results_and_are_lost_without() {
    let asks =
        [tool(5, "a", "Bash", json!({"command": "cargo   test"})), failure(3, "a", "The user doesn't want to proceed")];
    let timeline = Scratch::of(&[&asks[..], &[tool(6, "b", "Read", json!({}))]].concat()).view("timeline");
    let expected = json!([["cargo test", at(5), at(5), true, true, false], [null, at(6), at(6), null, false, true]]);
    assert_eq!(pluck(&timeline["tools"], "preview start end error denied lost"), expected);
}

#[test]
fn a_repeated_block_is_one_tool() {
    let (first, second) = (tool_use("t1", "Read", json!({})), tool_use("t2", "Read", json!({})));
    let lines = [saying(1, "m1", json!([text("Hello"), first])), saying(2, "m1", json!([first, second]))];
    assert_eq!(pluck(&Scratch::of(&lines).view("timeline")["tools"], "tool_id"), json!(["t1", "t2"]));
}

#[test]
fn a_foreground_subagent_returns_with_its_spawns_result() {
    let scratch = with_child(&[
        user(0, "go"),
        spawn(2, "t1"),
        result(9, "t1", "says agentId: wrong\nagentId: c"),
        answer(10, "m2", 1),
    ]);
    let timeline = scratch.view("timeline");
    let agent = pluck(&timeline["agents"], "parent label type spawn_tool spawned_at returned_at")[1].clone();
    assert_eq!(agent, json!(["main", "Survey", "Explore", "t1", at(2), at(9)]));
    assert_eq!(main_states(&scratch), json!([3000, 0, 0, 7000, 0, 0]));
    assert_eq!(scratch.rows("summary --by subagent", "subagent calls"), json!([["main", 2], ["Explore", 1]]));
}

#[test]
fn a_background_subagent_returns_once_with_its_notification() {
    let launch = result(3, "t1", "").with(json!({"toolUseResult": {"status": "async_launched", "agentId": "c"}}));
    let queued = json!({"type": "queue-operation", "operation": "enqueue", "sessionId": "s1", "timestamp": at(9), "content": notification("c", "t1")});
    let returns = |rest: &[Value]| {
        pluck(
            &with_child(&[&[spawn(2, "t1"), launch.clone()], rest].concat()).view("timeline")["returns"],
            "agent_id into at",
        )
    };
    assert_eq!(returns(&[]), json!([]));
    assert_eq!(returns(std::slice::from_ref(&queued)), json!([["c", "main", at(9)]]));
    assert_eq!(returns(&[queued, user(10, notification("c", "t1"))]), json!([["c", "main", at(10)]]));
}

#[test]
fn a_resumed_subagent_returns_again() {
    let main = [
        spawn(2, "t1"),
        result(3, "t1", "Async agent launched\nagentId: c"),
        user(9, notification("c", "t1")),
        user(30, notification("c", "t1")),
    ];
    let resumed = [child("first"), of_agent("c", &[user(20, "more"), answer(25, "md", 1)])].concat();
    let timeline = Scratch::with(&[("s1.jsonl", &main), ("agent-c.jsonl", &resumed)]).view("timeline");
    assert_eq!(
        (pluck(&timeline["returns"], "at"), &timeline["agents"][1]["returned_at"]),
        (json!([at(9), at(30)]), &json!(at(30)))
    );
}

#[test]
fn each_kind_of_evidence_links_a_subagent() {
    let spawns = [spawn(1, "t0"), spawn(2, "t1")];
    let by = |evidence: Value| link(&with_child(&[&spawns[..], &[evidence]].concat()));
    let progress =
        line(4, "progress").with(json!({"parentToolUseID": "t1", "data": {"type": "agent_progress", "agentId": "c"}}));
    let older_queue = json!({"type": "queue-operation", "operation": "enqueue", "sessionId": "s1", "content": r#"{"task_id":"c","tool_use_id":"t1"}"#});
    assert_eq!(by(progress), json!(["t1", "progress"]));
    assert_eq!(by(user(9, notification("c", "t1"))), json!(["t1", "notification"]));
    assert_eq!(by(older_queue), json!(["t1", "notification"]));
    assert_eq!(link(&with_child(&spawns)), json!([null, null]));

    let with_meta = with_child(&[&spawns[..], &[result(9, "t0", "agentId: c")]].concat());
    with_meta.write("s1/subagents/agent-c.meta.json", r#"{"agentType": "Plan", "toolUseId": "t1"}"#);
    assert_eq!(link(&with_meta), json!(["t1", "meta"]));
}

#[test]
fn workflow_agents_link_by_their_folder_and_return_in_the_journal() {
    let started = result(3, "t1", "").with(json!({"toolUseResult": {"runId": "wf_7", "status": "async_launched"}}));
    let scratch = Scratch::with(&[
        ("s1.jsonl", &[tool(2, "t1", "Workflow", json!({})), started]),
        ("s1/subagents/workflows/wf_7/agent-c.jsonl", &child("step")),
        (
            "s1/subagents/workflows/wf_7/journal.jsonl",
            &[json!({"type": "started", "agentId": "c"}), json!({"type": "result", "agentId": "c"})],
        ),
    ]);
    assert_eq!(pluck(&scratch.view("timeline")["agents"], "spawn_tool returned_at")[1], json!(["t1", at(8)]));
}

#[test]
fn inline_sidechains_with_equal_prompts_pair_up_in_order() {
    let chain = |first: i32| {
        let reply = answer(first + 2, &format!("m{first}"), 1).with(json!({"parentUuid": format!("u{first}")}));
        each_with(&[user(first, "look around"), reply], json!({"isSidechain": true}))
    };
    let timeline = Scratch::of(&[vec![spawn(1, "t0"), spawn(2, "t1")], chain(9), chain(10)].concat()).view("timeline");
    assert_eq!(pluck(&timeline["agents"], "agent_id spawn_tool"), json!([["main", null], ["u9", "t0"], ["u10", "t1"]]));
}

#[test]
fn a_subagent_of_a_subagent_has_it_as_parent() {
    let scratch = Scratch::with(&[
        ("agent-c.jsonl", &of_agent("c", &[spawn(2, "t2"), result(9, "t2", "agentId: g")])),
        ("agent-g.jsonl", &of_agent("g", &[user(3, "deep"), answer(5, "mg", 1)])),
    ]);
    let timeline = scratch.view("timeline");
    assert_eq!(pluck(&timeline["agents"], "parent"), json!([null, "main", "c"]));
    assert!(timeline["unavailable"].as_array().unwrap().contains(&json!("main_agent")));
}

#[test]
fn warm_ups_count_as_usage_but_are_not_drawn() {
    let scratch = Scratch::with(&[("s1.jsonl", &[user(1, "go")]), ("agent-c.jsonl", &child("Warmup"))]);
    assert_eq!(scratch.rows("calls", "purpose"), json!(["warmup"]));
    assert_eq!(scratch.view("timeline")["calls"], json!([]));
}

#[test]
fn a_job_runs_until_its_notification() {
    let start = |second, tool: &str, job: &str| {
        result(second, tool, &format!("Command running in background with ID: {job}. More."))
    };
    let bash = |second, id| tool(second, id, "Bash", json!({}));
    let lines =
        [bash(1, "t1"), start(2, "t1", "b1"), bash(3, "t2"), start(4, "t2", "b2"), user(9, notification("b1", "t1"))];
    let timeline = Scratch::of(&lines).view("timeline");
    assert_eq!(
        pluck(&timeline["jobs"], "job_id tool_id end lost"),
        json!([["b1", "t1", at(9), false], ["b2", "t2", at(4), true]])
    );
    assert_eq!(timeline["returns"], json!([]));
}

#[test]
fn only_fetched_hosts_are_hosts() {
    let lines = [
        tool(1, "t1", "WebFetch", json!({"url": "https://me:secret@Docs.Example.org:443/a?b"})),
        result(3, "t1", "").with(json!({"toolUseResult": {"code": 404}})),
        tool(4, "t2", "Bash", json!({"command": "echo https://mentioned.example.org"})),
    ];
    let hosts = pluck(&Scratch::of(&lines).view("timeline")["hosts"], "host start end status error");
    assert_eq!(hosts, json!([["docs.example.org", at(1), at(3), 404, true]]));
}

#[test]
fn states_are_unions_and_fill_the_session() {
    let both = saying(4, "m1", json!([tool_use("a", "Bash", json!({})), tool_use("b", "Bash", json!({}))]));
    let overloaded = system(11, "api_error").with(json!({"retryInMs": 2000.4}));
    let lines = [
        user(0, "go"),
        both,
        result(8, "a", ""),
        result(10, "b", ""),
        overloaded,
        tool(15, "q", "AskUserQuestion", json!({})),
        result(45, "q", "yes"),
        tool(46, "never", "Bash", json!({})),
        system(60, "away_summary"),
    ];
    assert_eq!(main_states(&Scratch::of(&lines)), json!([7000, 6000, 3000, 0, 30_000, 14_000]));
}

#[test]
fn clipping_keeps_whole_spans_that_touch_a_half_open_window() {
    let turn = |second: i32| [user(second, "go"), answer(second + 60, &format!("m{second}"), 1)];
    let scratch = Scratch::of(&[turn(0), turn(600), turn(1200)].concat());
    let starts = |flags: &str| pluck(&scratch.view(&format!("timeline {flags}"))["calls"], "start");
    assert_eq!(starts("--from 10m30s --to 20m"), json!([at(600)]));
    assert_eq!(starts("--from -1m"), json!([at(1200)]));
    assert_eq!(starts("--to '2026-11-10 11:05' -z Europe/Berlin"), json!([at(0)]));
    assert_eq!(scratch.view("timeline --from 10m")["window"], json!({"from": at(600), "to": null}));
}

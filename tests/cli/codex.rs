//! How Codex rollouts are counted, and their spans.

use serde_json::{Value, json};

use crate::build::codex::*;
use crate::build::{With, at};
use crate::harness::{Scratch, gzip, jsonl, list, pluck};

fn thread(lines: &[Value]) -> Vec<Value> {
    [&[meta(0, "p", json!({}))], lines].concat()
}

fn inputs(lines: &[Value]) -> Value {
    Scratch::of(&thread(lines)).rows("calls", "input_tokens")
}

fn input_by_session(scratch: &Scratch) -> Value {
    scratch.rows("summary --by session", "session input_tokens")
}

fn numbered(lines: Vec<Value>) -> Vec<Value> {
    lines.into_iter().zip(0..).map(|(line, ordinal)| line.with(json!({"ordinal": ordinal}))).collect()
}

/// The header of a fork of `p`, and the copy of its two calls, all written at second 100.
fn fork(fields: Value) -> Vec<Value> {
    let header = meta(100, "f", json!({"forked_from_id": "p"}).with(fields));
    let copied = meta(0, "p", json!({})).with(json!({"timestamp": at(100)}));
    vec![header, copied, task(100, "t1"), prompt(100, "old"), count(100, 100, 100), count(100, 250, 150), done(100)]
}

#[test]
fn a_usage_record_counts_once_and_never_its_running_totals() {
    assert_eq!(
        inputs(&[record(1, "p", "r1", 100), record(2, "p", "r2", 150), record(3, "p", "r1", 100)]),
        json!([100, 150])
    );
}

#[test]
fn a_count_after_a_record_is_the_same_response() {
    assert_eq!(
        inputs(&[count(1, 100, 100), record(2, "p", "r", 150), count(3, 250, 150), count(4, 270, 20)]),
        json!([100, 150, 20])
    );
}

#[test]
fn only_the_last_share_of_a_count_is_used() {
    assert_eq!(inputs(&[count(1, 9100, 100)]), json!([100]));
    assert_eq!(
        inputs(&[count(1, 1000, 1000), count(2, 80, 80), count(3, 9000, 50), count(4, 200, 120)]),
        json!([1000, 80, 50, 120])
    );
}

#[test]
fn a_total_sent_again_is_skipped_but_an_equal_share_is_not() {
    assert_eq!(inputs(&[count(1, 100, 100), count(2, 100, 100), count(3, 200, 100)]), json!([100, 100]));
}

#[test]
fn empty_counts_and_estimates_are_no_calls() {
    let estimate = count(2, 7, 0).with(json!({"payload": {"info": {"last_token_usage": {"total_tokens": 5363}}}}));
    assert_eq!(inputs(&[event(1, "token_count", json!({"info": null})), estimate]), json!([]));
}

#[test]
fn without_a_share_the_rise_counts_and_a_fall_warns() {
    let bare = |second, total| count(second, total, 0).with(json!({"payload": {"info": {"last_token_usage": null}}}));
    let scratch = Scratch::of(&thread(&[bare(1, 100), bare(2, 250), bare(3, 40), bare(4, 70)]));
    assert_eq!(scratch.rows("calls", "input_tokens"), json!([100, 150, 30]));
    assert!(scratch.run("summary .").stderr.contains("s1.jsonl:4: the running total fell"));
}

#[test]
fn a_compactions_record_counts_under_its_own_purpose() {
    let compacted = line(
        3,
        "compacted",
        json!({"compaction_response_id": "c", "latest_token_usage_record": {"usage": {"input_tokens": 90}}}),
    );
    let scratch = Scratch::of(&thread(&[
        record(1, "p", "a", 100),
        record(2, "p", "c", 90),
        compacted,
        record(4, "p", "b", 20),
        count(5, 120, 20),
    ]));
    assert_eq!(
        scratch.rows("summary --by purpose", "purpose input_tokens"),
        json!([["work", 120], ["compaction", 90]])
    );
}

#[test]
fn input_includes_the_cache_and_output_the_reasoning() {
    let usage = json!({"cached_input_tokens": 40, "cache_write_input_tokens": 30, "output_tokens": 10, "reasoning_output_tokens": 5});
    let scratch = Scratch::of(&thread(&[record(1, "p", "r", 100).with(json!({"payload": {"usage": usage}}))]));
    assert_eq!(
        scratch.total("input_tokens cache_read_tokens cache_write_tokens reasoning_tokens total_tokens"),
        json!([30, 40, 30, 5, 110])
    );
}

#[test]
fn siblings_with_equal_usage_both_count_in_their_parents_session() {
    let sibling =
        |id| [meta(5, id, child_of("p").with(json!({"session_id": "p"}))), meta(0, "p", json!({})), count(6, 50, 50)];
    let scratch = Scratch::with(&[("a.jsonl", &sibling("a")), ("b.jsonl", &sibling("b"))]);
    assert_eq!(scratch.rows("sessions", "session_id subagents input_tokens"), json!([["p", 2, 100]]));
}

#[test]
fn a_record_counts_once_for_the_thread_that_it_names() {
    let child = [meta(5, "f", json!({"forked_from_id": "p"})), record(5, "p", "r1", 100), record(6, "f", "r2", 30)];
    let expected = json!([["p", 100], ["f", 30]]);
    assert_eq!(input_by_session(&Scratch::of(&child)), expected);
    assert_eq!(
        input_by_session(&Scratch::with(&[("f.jsonl", &child), ("p.jsonl", &thread(&[record(1, "p", "r1", 100)]))])),
        expected
    );
}

#[test]
fn lines_below_the_boundary_are_copies_unless_a_migration_misplaced_it() {
    let child = |boundary: u32, lines: &[Value]| {
        let header = meta(0, "c", child_of("p").with(json!({"subagent_history_start_ordinal": boundary})));
        Scratch::of(&numbered([&[header], lines].concat())).total("input_tokens")
    };
    assert_eq!(child(2, &[count(1, 900, 900), count(2, 930, 30)]), 30);
    assert_eq!(child(40, &[count(1, 5, 5), record(2, "c", "r", 70)]), 75);
    assert_eq!(child(40, &[count(1, 900, 900), count(2, 930, 30)]), 930);
}

#[test]
fn a_fork_counts_without_what_its_ancestors_have() {
    let parent = thread(&[task(1, "t1"), prompt(1, "old"), count(2, 100, 100), count(3, 250, 150), done(4)]);
    let own = [task(100, "t2"), prompt(100, "new"), count(100, 280, 30)];
    let grandchild =
        [meta(200, "g", json!({"forked_from_id": "f"})), count(200, 100, 100), count(200, 280, 30), count(201, 287, 7)];
    let scratch = Scratch::with(&[
        ("p.jsonl", &parent),
        ("f.jsonl", &[fork(json!({})), own.to_vec()].concat()),
        ("g.jsonl", &grandchild),
    ]);
    assert_eq!(
        scratch.rows("sessions", "session_id input_tokens turns inherited_tokens"),
        json!([["g", 7, 0, 0], ["f", 30, 1, 0], ["p", 250, 1, 0]])
    );
}

#[test]
fn a_fork_without_its_parent_finds_its_own_start() {
    let settings = event(100, "thread_settings_applied", json!({"thread_id": "f", "thread_settings": {}}));
    let on_time = task(100, "t2").with(json!({"payload": {"started_at": 1_794_304_900}}));
    for (version, start, second) in
        [("0.152.0", settings, 100), ("0.130.0", on_time, 100), ("0.118.0", task(107, "t2"), 108)]
    {
        let scratch =
            Scratch::of(&[fork(json!({"cli_version": version})), vec![start, count(second, 280, 30)]].concat());
        assert_eq!(scratch.rows("sessions", "input_tokens inherited_tokens"), json!([[30, 250]]), "{version}");
    }
}

#[test]
fn twins_count_once_and_segments_add_up() {
    let first = thread(&[prompt(1, "one"), count(2, 100, 100)]);
    let base = json!({"history_base": {"thread_id": "p", "end_ordinal_exclusive": 3}});
    let scratch = Scratch::with(&[
        ("live.jsonl", &first[..2]),
        ("a-segment.jsonl", &[meta(9, "p", base), count(9, 100, 100), count(10, 130, 30)]),
    ]);
    scratch.write("archived.jsonl.gz", gzip(jsonl(&first)));
    assert_eq!(scratch.rows("sessions", "turns calls input_tokens"), json!([[1, 2, 130]]));
}

#[test]
fn twins_that_diverge_count_what_they_share_once_and_both_continuations() {
    let shared = [meta(0, "p", json!({})), model(0, "gpt-5.5"), prompt(1, "one"), count(2, 100, 100)];
    let desk =
        [&shared[..], &[model(20, "gpt-5.4"), prompt(20, "two"), count(21, 110, 10), count(22, 130, 20)]].concat();
    let laptop = [&shared[..], &[prompt(10, "three"), count(11, 50_100, 50_000)]].concat();
    let scratch = Scratch::with(&[("desk/r.jsonl", &desk), ("laptop/r.jsonl", &laptop), ("copy/r.jsonl", &laptop)]);
    assert_eq!(scratch.rows("sessions", "turns calls input_tokens"), json!([[3, 4, 50_130]]));
    assert_eq!(scratch.rows("summary", "model input_tokens"), json!([["gpt-5.5", 50_100], ["gpt-5.4", 30]]));
}

#[test]
fn the_provider_follows_the_model_unless_one_was_set_up() {
    for (configured, expected) in [("openai", "anthropic"), ("azure", "azure")] {
        let lines = [meta(0, "p", json!({"model_provider": configured})), model(0, "claude-opus-5"), count(1, 1, 1)];
        assert_eq!(Scratch::of(&lines).rows("calls", "provider"), json!([expected]));
    }
}

#[test]
fn work_that_was_rolled_back_is_marked_and_paid_for() {
    let lines = [
        task(1, "a"),
        prompt(1, "a"),
        count(2, 100, 100),
        task(3, "b"),
        prompt(3, "b"),
        count(4, 250, 150),
        event(5, "thread_rolled_back", json!({"num_turns": 1})),
    ];
    let scratch = Scratch::of(&thread(&lines));
    assert_eq!(scratch.total("input_tokens"), 250);
    assert_eq!(pluck(&scratch.view("timeline")["turns"], "abandoned"), json!([false, true]));
}

#[test]
fn imported_tasks_are_not_codex_usage() {
    assert_eq!(
        inputs(&[task(1, "external-import-turn-1"), count(2, 500, 500), done(3), task(4, "own"), count(5, 530, 30)]),
        json!([30])
    );
}

#[test]
fn the_latest_settings_give_the_model_and_the_tier() {
    let settings =
        event(4, "thread_settings_applied", json!({"thread_settings": {"model": "b", "service_tier": "priority"}}));
    let scratch = Scratch::of(&thread(&[
        count(1, 1, 1),
        model(2, "a"),
        count(3, 101, 100),
        settings,
        model(5, "b"),
        count(6, 151, 50),
    ]));
    assert_eq!(scratch.rows("calls", "model tier"), json!([["unknown", "standard"], ["a", "standard"], ["b", "fast"]]));
}

#[test]
fn a_call_is_dated_by_its_usage_line() {
    let scratch =
        Scratch::with(&[("2026/04/14/r.jsonl", &thread(&[message(1, "assistant", "hi"), count(86_400, 5, 5)]))]);
    assert_eq!(scratch.rows("summary --by day --since 2026-11-11", "day"), json!(["2026-11-11"]));
}

#[test]
fn an_interrupted_response_has_unknown_usage() {
    let scratch =
        Scratch::of(&thread(&[prompt(1, "go"), message(2, "assistant", "wor"), event(3, "turn_aborted", json!({}))]));
    assert_eq!(scratch.rows("sessions", "calls calls_without_usage"), json!([[0, 1]]));
    assert_eq!(pluck(&scratch.view("timeline")["calls"], "start end total_tokens"), json!([[at(1), at(2), null]]));
}

#[test]
fn a_prompt_is_one_turn_however_often_it_is_written() {
    let messages = [message(1, "user", "<environment_context>x</environment_context>"), message(1, "user", "Fix it")];
    let item = event(1, "item_completed", json!({"item": {"type": "UserMessage", "content": [{"text": "Fix it"}]}}));
    for twin in [vec![], vec![prompt(1, "Fix it")], vec![item]] {
        assert_eq!(
            Scratch::of(&thread(&[&messages[..], &twin].concat())).rows("sessions", "turns title"),
            json!([[1, "Fix it"]])
        );
    }
}

#[test]
fn a_reused_ordinal_drops_nothing() {
    assert_eq!(
        inputs(&[count(1, 1, 1), count(2, 3, 2)].map(|line| line.with(json!({"ordinal": 9813})))),
        json!([1, 2])
    );
}

#[test]
fn the_session_index_names_a_thread() {
    let names = [json!({"id": "p", "thread_name": "Old"}), json!({"id": "p", "thread_name": "New"})];
    let scratch = Scratch::with(&[("r.jsonl", &thread(&[prompt(1, "First")])), ("session_index.jsonl", &names)]);
    assert_eq!(scratch.rows("sessions", "title"), json!(["New"]));
}

#[test]
fn a_count_after_the_tools_does_not_lengthen_the_call() {
    let lines = [
        task(1, "t"),
        call(3, "a", "shell", json!({"command": ["bash", "-lc", "ls -l"]})),
        output(9, "a", "Exit code: 2\nOutput:\n"),
        count(9, 5, 5),
    ];
    let timeline = Scratch::of(&thread(&lines)).view("timeline");
    assert_eq!(pluck(&timeline["calls"], "start end"), json!([[at(1), at(3)]]));
    assert_eq!(pluck(&timeline["tools"], "preview end error"), json!([["ls -l", at(9), true]]));
}

#[test]
fn a_scripts_steps_are_nested_and_counted_apart() {
    let step = json!({"started_at_ms": 1_794_304_802_000_i64, "completed_at_ms": 1_794_304_803_000_i64, "item": {"type": "CommandExecution", "id": "s", "exit_code": 1}});
    let script = item(1, "custom_tool_call", json!({"call_id": "x", "name": "exec", "input": "await run()"}));
    let page = item(5, "web_search_call", json!({"action": {"type": "open_page", "url": "https://a.example/b"}}));
    let timeline =
        Scratch::of(&thread(&[script, event(3, "item_completed", step), output(4, "x", "Script completed"), page]))
            .view("timeline");
    assert_eq!(
        pluck(&timeline["tools"], "name error lost"),
        json!([["exec", true, false], ["web_search", null, false]])
    );
    assert_eq!(pluck(&timeline["steps"], "within start error"), json!([["x", at(2), true]]));
    assert_eq!(pluck(&timeline["hosts"], "host"), json!(["a.example"]));
}

#[test]
fn each_kind_of_evidence_links_a_subagent_which_returns_once_per_task() {
    let evidence = [
        event(
            2,
            "item_completed",
            json!({"item": {"type": "SubAgentActivity", "kind": "started", "id": "s", "agent_thread_id": "c"}}),
        ),
        event(2, "sub_agent_activity", json!({"kind": "started", "event_id": "s", "agent_thread_id": "c"})),
        event(2, "collab_agent_spawn_end", json!({"call_id": "s", "new_thread_id": "c"})),
        output(2, "s", r#"{"agent_id": "c"}"#),
        output(2, "s", r#"{"task_name": "/root/scout"}"#),
    ];
    let reports = [
        output(7, "w", r#"{"status": {"c": {"completed": "ok"}}}"#),
        message(7, "user", "<subagent_notification>\n{\"agent_path\": \"c\"}\n</subagent_notification>"),
        item(
            12,
            "agent_message",
            json!({"author": "/root/scout", "content": [{"text": "Message Type: FINAL_ANSWER\nPayload: ok"}]}),
        ),
    ];
    let header = meta(2, "c", child_of("p").with(json!({"agent_nickname": "Ada", "agent_path": "/root/scout"})));
    for evidence in evidence {
        let parent = thread(&[&[call(1, "s", "spawn_agent", json!({})), evidence], &reports[..]].concat());
        let timeline = Scratch::with(&[
            ("p.jsonl", &parent),
            ("c.jsonl", &[header.clone(), task(3, "a"), done(6), task(9, "b"), done(11)]),
        ])
        .view("timeline");
        assert_eq!(pluck(&timeline["agents"], "label spawn_tool spawned_at")[1], json!(["Ada", "s", at(1)]));
        assert_eq!(pluck(&timeline["returns"], "at"), json!([at(7), at(12)]));
    }
}

#[test]
fn parents_that_form_a_cycle_still_count_once() {
    let scratch = Scratch::with(&[
        ("a.jsonl", &[meta(0, "a", child_of("b")), count(1, 5, 5)]),
        ("b.jsonl", &[meta(0, "b", child_of("a")), count(1, 7, 7)]),
    ]);
    assert_eq!(scratch.total("input_tokens"), 12);
    scratch.run("timeline .").exits(0);
}

#[test]
fn a_rollout_without_envelopes_says_that_it_has_no_times() {
    let bare = [
        json!({"id": "old", "timestamp": at(0), "instructions": null}),
        message(0, "user", "hi")["payload"].clone(),
        call(0, "a", "shell", json!({}))["payload"].clone(),
    ];
    let timeline = Scratch::of(&bare).view("timeline");
    assert_eq!(
        (&timeline["unavailable"][0], &timeline["agents"][0]["time"]["model_ms"]),
        (&json!("times"), &Value::Null)
    );
    assert_eq!(pluck(&timeline["tools"], "start"), json!([null]));
}

#[test]
fn a_tool_of_the_host_program_has_the_outcome_of_its_response() {
    let scratch = Scratch::of(&[
        meta(0, "t", json!({})),
        prompt(1, "go"),
        call(2, "c", "close_ticket", json!({})),
        event(2, "dynamic_tool_call_request", json!({"callId": "c", "tool": "close_ticket"})),
        event(3, "dynamic_tool_call_response", json!({"call_id": "c", "success": false})),
        output(3, "c", "no such item"),
    ]);
    assert_eq!(scratch.rows("tools", "count errors"), json!([[1, 1]]));
    assert_eq!(scratch.json("tools .")["diagnostics"]["unknown_types"], json!([]));
}

#[test]
fn a_moved_file_is_edited_under_both_names() {
    let patch = "*** Begin Patch\n*** Update File: cart.py\n*** Move to: basket.py\n@@\n-a\n+b\n*** End Patch";
    let scratch = Scratch::of(&[
        meta(0, "t", json!({})),
        prompt(1, "go"),
        item(2, "custom_tool_call", json!({"call_id": "p", "name": "apply_patch", "input": patch})),
        output(3, "p", "Success. Updated the following files:\nM basket.py"),
    ]);
    for name in ["cart.py", "basket.py"] {
        assert_eq!(scratch.rows(&format!("sessions --edited {name}"), "session_id"), json!(["t"]));
    }
}

fn counted(second: i32, total: Value, last: Value) -> Value {
    event(second, "token_count", json!({"info": {"total_token_usage": total, "last_token_usage": last}}))
}

#[test]
fn a_null_input_or_output_is_unknown_and_not_zero() {
    let recorded = |usage: Value| line(1, "token_usage_record", json!({"response_id": "r", "usage": usage}));
    let half = json!({"input_tokens": 100, "output_tokens": null});
    for (usage_line, tokens) in [
        (recorded(half.clone()), json!(100)),
        (counted(1, half.clone(), half.clone()), json!(100)),
        (counted(1, half, Value::Null), json!(100)),
        (recorded(json!({"input_tokens": null, "output_tokens": null})), Value::Null),
    ] {
        let scratch = Scratch::of(&thread(&[usage_line]));
        assert_eq!(pluck(&scratch.view("timeline")["calls"], "total_tokens"), json!([tokens]));
        assert_eq!(scratch.json("summary .")["diagnostics"]["incomplete_calls"], 1);
        let said = scratch.run("summary --strict .").exits(4).stderr;
        assert_eq!(said.matches("s1.jsonl:2: output_tokens is null").count(), 1, "{said}");
    }
    let without_usage = Scratch::of(&thread(&[recorded(Value::Null)]));
    assert_eq!(pluck(&without_usage.view("timeline")["calls"], "total_tokens"), json!([null]));
}

#[test]
fn a_null_in_the_running_total_neither_hides_a_call_nor_counts_tokens_again() {
    let (input, unknown) = (|tokens: u64| json!({"input_tokens": tokens}), || json!({"input_tokens": null}));
    let lasts = [100, 150, 150].map(|tokens| counted(1, unknown(), input(tokens)));
    assert_eq!(inputs(&lasts), json!([100, 150]));
    let totals = [input(100), unknown(), input(250)].map(|total| counted(1, total, Value::Null));
    assert_eq!(inputs(&totals), json!([100, 150]));
}

#[test]
fn a_null_in_the_running_total_gives_the_call_key_that_a_zero_does_and_no_key_twice() {
    let keys = |output: Value| {
        let first = json!({"input_tokens": 100, "output_tokens": 10});
        let total = json!({"input_tokens": 250, "output_tokens": output});
        let later = [150, 70].map(|tokens| counted(2, total.clone(), json!({"input_tokens": tokens})));
        let lines = [&[counted(1, first.clone(), first)][..], &later].concat();
        list(&Scratch::of(&thread(&lines)).rows("calls", "call_key")).to_vec()
    };
    let (with_zero, with_null) = (keys(json!(0)), keys(Value::Null));
    assert_eq!((with_zero.len(), with_null.len()), (2, 3));
    assert!(with_zero.iter().all(|key| with_null.iter().filter(|own| *own == key).count() == 1));
}

#[test]
fn a_null_part_of_a_counter_is_told_and_leaves_the_total_exact() {
    let usage = json!({"input_tokens": 100, "cached_input_tokens": null, "output_tokens": 10});
    let scratch = Scratch::of(&thread(&[counted(1, usage.clone(), usage)]));
    assert_eq!(scratch.total("total_tokens"), 110);
    assert_eq!(scratch.json("summary .")["diagnostics"]["incomplete_calls"], 0);
    assert!(scratch.run("summary --strict .").exits(0).stderr.contains("s1.jsonl:2: cached_input_tokens is null"));
}

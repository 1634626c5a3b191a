//! The model-written collector events in `testdata/abyss-events`, against the results that come with them.

use std::fs;

use serde_json::{Value, json};

use crate::harness::{Scratch, files_under, list, micros, pluck, read_json, repository};

const EVENTS: &str = "@testdata/abyss-events/events.jsonl";

/// An expected item in our terms. Events are numbered in the order in which the turns list them.
fn as_ours(item: &Value, events: &[&Value]) -> Value {
    let number = |key| events.iter().position(|event| **event == item[key]).map(|at| at + 1);
    let plain = ["kind", "role", "stream", "turn_index", "text", "name", "call_id", "input", "output"];
    let numbers = [number("event_id").into(), number("output_event_id").into()];
    plain.map(|key| item[key].clone()).into_iter().chain(numbers).collect()
}

#[test]
fn turns_items_and_titles_are_as_expected_in_any_order_of_lines() {
    let expected = read_json(&repository("testdata/abyss-events/expected.json"));
    let text = fs::read_to_string(repository("testdata/abyss-events/events.jsonl")).unwrap();
    let (scratch, mut lines) = (Scratch::new(), text.lines().collect::<Vec<_>>());
    for seed in 0..4 {
        scratch.write("events.jsonl", lines.join("\n"));
        let (timelines, trajectories) = (scratch.json("timeline ."), scratch.json("trajectory ."));
        let names = pluck(&expected["sessions"], "agent_name session_id title");
        assert_eq!(pluck(&trajectories["sessions"], "agent session_id title"), names);
        for (at, session) in list(&expected["sessions"]).iter().enumerate() {
            let times = |turns: &Value, [start, end]: [&str; 2]| -> Vec<_> {
                list(turns).iter().map(|turn| (micros(&turn[start]), micros(&turn[end]))).collect()
            };
            let turns = times(&timelines["sessions"][at]["turns"], ["start", "end"]);
            assert_eq!(turns, times(&session["turns"], ["started_at", "ended_at"]));
            let events: Vec<_> = list(&session["turns"]).iter().flat_map(|turn| list(&turn["events"])).collect();
            let keys = "kind role stream turn text name tool_id input output event output_event";
            let items: Value = list(&session["items"]).iter().map(|item| as_ours(item, &events)).collect();
            assert_eq!(pluck(&trajectories["sessions"][at]["items"], keys), items, "session {at}, order {seed}");
        }
        fastrand::Rng::with_seed(seed).shuffle(&mut lines);
    }
}

#[test]
fn totals_are_the_sum_of_the_counters_and_names_stay_as_sent() {
    let summary = Scratch::new().json(&format!("summary --strict --by agent,provider,model {EVENTS}"));
    assert_eq!(
        pluck(&summary["rows"], "agent provider model total_tokens"),
        json!([
            ["claude-code", "anthropic", "claude-sonnet-4-5", 12_724],
            ["codex", "openai", "gpt-5.5", 11_945],
            ["claude-code", "anthropic", "claude-haiku-4-5", 1129],
            ["codex", "openai", "gpt-5-mini", 531],
            ["Codex", "OpenAI", "unknown", 160]
        ])
    );
    assert_eq!(summary["total"]["total_tokens"], 26_489);
    assert_eq!(pluck(&summary["diagnostics"]["problems"], "kind"), json!(["inconsistent"]));
}

#[test]
fn a_naming_thread_has_the_purpose_title() {
    let sessions = Scratch::new().json(&format!("sessions {EVENTS}"));
    assert_eq!(
        pluck(&sessions["rows"], "purpose events"),
        json!([["work", 9], ["work", 22], ["title", 2], ["work", 24]])
    );
}

#[test]
fn every_container_reads_and_adds_nothing_to_the_same_events() {
    let scratch = Scratch::new();
    for file in files_under(&repository("testdata/abyss-events/containers")) {
        let json = |command| scratch.json(&format!("{command} --strict '{}'", file.display()));
        let name = file.file_name().unwrap().to_str().unwrap();
        let (title, items) = match name {
            "events-page-list.json" => (None, 0),
            "broker-g1.jsonl" => (None, 6),
            _ => (Some("Fix the login timeout"), 7),
        };
        let keys = "title turns events input_tokens cache_read_tokens cache_write_tokens output_tokens";
        assert_eq!(pluck(&json("sessions")["rows"], keys), json!([[title, 1, 4, 50, 1500, 1620, 140]]), "{name}");
        assert_eq!(list(&json("trajectory")["sessions"][0]["items"]).len(), items, "{name}");
    }
    let together = scratch.json(&format!("summary {EVENTS} @testdata/abyss-events/containers"));
    assert_eq!(together["total"], scratch.json(&format!("summary {EVENTS}"))["total"]);
}

#[test]
fn events_are_sorted_by_time_before_they_are_placed_in_turns() {
    let outline = Scratch::new().json("outline @testdata/abyss-events/order-sensitive.jsonl");
    assert_eq!(pluck(&outline["sessions"][0]["events"], "preview turn"), json!([["o1", 1], ["o2", 2], ["o3", 2]]));
}

#[test]
fn an_outline_gives_lengths_previews_attachments_and_totals_as_sent() {
    let events = |agent| {
        let outline = Scratch::new().json(&format!("outline --agent {agent} --session cx-cache {EVENTS}"));
        pluck(&outline["sessions"][0]["events"], "text_chars preview attachments total_tokens")
    };
    let with_image = "Work inside the sandbox.\n\n 修复\n  缓存失效的问题，见截图 ";
    assert_eq!(list(&events("codex")[1])[..3], [json!(44), json!(with_image), json!(1)]);
    assert_eq!(events("Codex")[1], json!([13, " plain reply ", 0, null]));
}

#[test]
fn a_timeline_says_when_there_is_no_latency() {
    let ran = Scratch::new().run(&format!("timeline --session cc-login --width 200 {EVENTS}")).exits(0);
    assert!(ran.stdout.contains("Not recorded: latency"), "{}", ran.stdout);
}

/// A first-generation request, whose total is its input count.
fn old_request(agent: &str, provider: &str, model: &str, input: u64) -> Scratch {
    Scratch::of(&[json!({
        "event_id": "q", "event_type": "request", "observed_at": "2026-10-26T12:00:00Z", "session_id": "old",
        "agent": {"name": agent}, "llm": {"provider": provider, "model": model}, "turn_index": 1,
        "token_usage": {"input_tokens": input, "cache_read_tokens": 900, "total_tokens": input},
    })])
}

#[test]
fn cached_input_of_the_first_generation_counts_once() {
    let counted = |scratch: Scratch| {
        let summary = scratch.json("summary .");
        json!([summary["total"]["input_tokens"], list(&summary["diagnostics"]["problems"]).len()])
    };
    assert_eq!(counted(old_request("codex", "openai", "gpt-5.5", 1000)), json!([100, 0]));
    assert_eq!(counted(old_request("other", "anthropic", "claude-opus-5", 1000)), json!([1000, 0]));
    assert_eq!(counted(old_request("claude-code", "gateway", "glm-5", 1000)), json!([1000, 0]));
    assert_eq!(counted(old_request("codex", "openai", "gpt-5.5", 800)), json!([800, 1]));
}

#[test]
fn a_provider_named_after_the_protocol_gives_way_to_the_models_maker() {
    let provider = |named| old_request("claude-code", named, "glm-5", 1000).rows("summary --by provider", "provider");
    assert_eq!(provider("anthropic"), json!(["zai"]));
    assert_eq!(provider("openrouter"), json!(["openrouter"]));
}

//! What holds for any input. Every run draws the same cases.

use std::collections::BTreeMap;
use std::fs;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::all_formats::SMALL;
use crate::build::{With, at, claude, codex, cortex, millis};
use crate::generate::{Format, Script};
use crate::harness::{Scratch, files_under, gunzip, gzip, list, micros, pluck, repository, zstd};

const SPANS: [&str; 5] = ["turns", "calls", "tools", "jobs", "hosts"];

/// A time, a kind of event, one of a few ids, and one of a few agents. Nothing keeps a sequence of them sensible.
type Draw = (i32, u8, u8, u8);

fn draws() -> impl Strategy<Value = Vec<Draw>> {
    prop::collection::vec((0..400, 0..10_u8, 0..5_u8, 0..3_u8), 0..60)
}

fn notice(id: u8) -> String {
    claude::notification(&format!("a{id}"), &format!("t{id}"))
}

fn cortex_event(number: usize, (second, kind, id, agent): Draw) -> Value {
    use cortex::*;
    let (key, tool) = (format!("r{id}"), format!("t{id}"));
    let event = match kind {
        0 => request(second, &key, &["go", &key]),
        1 => request(second, &key, &["go", &notice(id)]),
        2 => answering(second, &key, &[(&tool, &format!("agentId: a{agent}"))]),
        3 => answering(second, &key, &[(&tool, &format!("Command running in background with ID: a{id}"))]),
        4 => asking(second, &key, &[(&tool, "Agent")]),
        5 => asking(second, &key, &[(&tool, "Bash")]).with(json!({"durationMs": 900 * u32::from(id)})),
        6 => response(second, &key).with(json!({"statusCode": 529})),
        7 => event(second, "denied", &key, MODEL_HOST),
        _ => failed_dial(second / 100 * 100, MODEL_HOST)[usize::from(kind - 8)].clone(),
    };
    let parent = (id < 3).then(|| format!("a{id}"));
    event.with(
        json!({"seq": number + 1, "subagent": (agent > 0).then(|| format!("a{agent}")), "parentSubagent": parent}),
    )
}

fn claude_line(number: usize, (second, kind, id, agent): Draw) -> Value {
    use claude::*;
    let key = format!("t{id}");
    let line = match kind {
        0 => user(second, "go"),
        1 => user(second, notice(id)),
        2 => result(second, &key, &format!("agentId: a{id}")),
        3 => result(second, &key, &format!("Command running in background with ID: a{id}")),
        4 => tool(second, &key, "Agent", json!({})),
        5 => tool(second, &key, "WebFetch", json!({"url": "https://example.com"})),
        6 => system(second, "api_error").with(json!({"retryInMs": 9000})),
        7 => system(second, "compact_boundary").with(json!({"compactMetadata": {"durationMs": 500_000}})),
        _ => answer(second, &format!("m{id}"), 1),
    };
    line.with(json!({"uuid": format!("n{number}"), "agentId": (agent > 0).then(|| format!("a{agent}"))}))
}

fn printed_record(number: usize, draw: Draw) -> Value {
    let (second, kind, id, agent) = draw;
    let totals = json!({"usage": {"input_tokens": id}, "modelUsage": {"claude-opus-5": {"inputTokens": second}}});
    let record = match kind {
        6 => claude::system(second, "init"),
        7 => claude::line(second, "result").with(totals),
        _ => claude_line(number, draw),
    };
    let spawn = (agent > 0).then(|| format!("t{agent}"));
    record
        .with(json!({"uuid": format!("n{number}"), "sessionId": null, "session_id": "s1", "parent_tool_use_id": spawn}))
}

fn codex_line(_: usize, (second, kind, id, agent): Draw) -> Value {
    use codex::*;
    let key = format!("t{id}");
    match kind {
        0 => meta(second, &format!("a{id}"), child_of(&format!("a{agent}"))),
        1 => task(second, &key),
        2 => prompt(second, "go"),
        3 => call(second, &key, "spawn_agent", json!({})),
        4 => call(second, &key, "exec", json!({})),
        5 => output(second, &key, &json!({"agent_id": format!("a{agent}")}).to_string()),
        6 => done(second),
        7 => record(second, &format!("a{agent}"), &key, 5),
        8 => line(second, "compacted", json!({})),
        _ => count(second, second as u64, 1),
    }
}

fn collector_event(number: usize, (second, kind, id, agent): Draw) -> Value {
    let role = ["user", "tool_call", "tool_result", "assistant", "system"][usize::from(kind / 2)];
    let entry = json!({"role": role, "call_id": format!("t{id}"), "name": "Agent", "text": notice(id)});
    json!({
        "event_id": number.to_string(), "occurred_at": at(second), "side": if kind % 2 == 0 { "request" } else { "response" },
        "agent": {"name": "codex"}, "session_id": "s1", "response_id": format!("r{id}"), "turn_id": format!("p{}", second / 99),
        "subagent_id": (agent > 0).then(|| format!("a{agent}")), "parent_subagent_id": format!("a{id}"),
        "conversation": {"entries": [entry], "completeness": "complete"},
    })
}

fn pi_entry(number: usize, (second, kind, id, agent): Draw) -> Value {
    let tool = format!("t{id}");
    let answer = json!({"role": "assistant", "timestamp": millis(second - i32::from(id)), "usage": {"input": 5}});
    let message = match kind {
        0 | 1 => json!({"role": "user", "content": "go", "timestamp": millis(second)}),
        2 => answer.with(json!({"stopReason": "error"})),
        3..6 => answer.with(json!({"content": [{"type": "toolCall", "id": tool, "name": "subagent"}]})),
        _ => json!({"role": "toolResult", "toolCallId": tool, "timestamp": millis(second), "durationMs": 9000,
            "details": {"results": vec![json!({"agent": "a", "messages": [answer]}); agent.into()]}}),
    };
    let parent = format!("e{}", number.saturating_sub(id.into()));
    json!({"type": "message", "id": format!("e{number}"), "parentId": parent, "timestamp": at(second), "message": message})
}

fn gemini_message(number: usize, (second, kind, id, agent): Draw) -> Value {
    let tool = json!({"id": format!("t{id}"), "name": "invoke_agent", "status": "success", "agentId": format!("s{agent}"), "timestamp": at(200)});
    let message = json!({"id": format!("m{}", number % 40), "timestamp": at(second), "type": "user", "content": "go"});
    match kind {
        0 | 1 => message,
        2 => json!({"$rewindTo": format!("m{id}")}),
        3 => json!({"sessionId": format!("s{agent}"), "projectHash": "p", "startTime": at(0)}),
        4 => json!({"$set": {"messages": [message]}}),
        _ => message.with(json!({"type": "gemini", "tokens": {"input": 5}, "toolCalls": [tool]})),
    }
}

fn copilot_event(number: usize, (second, kind, id, agent): Draw) -> Value {
    let kinds = "user.message assistant.turn_start session.usage_record assistant.message tool.execution_start \
        tool.execution_complete subagent.started subagent.completed session.error session.shutdown";
    let usage = json!({"inputTokens": number, "duration": 9000});
    let data = json!({
        "content": "go", "toolCallId": format!("t{id}"), "toolName": "task", "usage": usage, "modelMetrics": {"m": {"usage": usage}},
    });
    let agent = (agent > 0).then(|| format!("a{agent}"));
    json!({"type": kinds.split(' ').nth(kind.into()), "id": number, "timestamp": at(second), "agentId": agent, "data": data})
}

fn opencode_record(number: usize, (second, kind, id, agent): Draw) -> Value {
    let time =
        json!({"created": millis(second), "completed": millis(200), "start": millis(second), "end": millis(100)});
    let record = json!({"id": format!("msg_{id}{agent}"), "sessionID": format!("ses_{agent}"), "time": time});
    let part = record.clone().with(json!({"id": format!("prt_{number}"), "messageID": record["id"]}));
    let state = json!({"status": "completed", "time": time, "metadata": {"sessionId": format!("ses_{id}")}});
    match kind {
        0 => record.with(json!({"id": "msg_first", "role": "assistant", "tokens": {"input": 5}})),
        1 => record.with(json!({"role": "user"})),
        2..5 => record.with(json!({"role": "assistant", "tokens": {"input": 5}, "summary": kind == 2})),
        5 => json!({"id": format!("ses_{agent}"), "parentID": format!("ses_{id}"), "time": {"created": millis(0)}}),
        6 | 7 => part.with(json!({"type": "text", "text": "go"})),
        _ => part.with(json!({"type": "tool", "tool": "task", "callID": format!("t{id}"), "state": state})),
    }
}

fn any_events(format: Format, draws: &[Draw]) -> Scratch {
    let make = [
        claude_line,
        codex_line,
        pi_entry,
        gemini_message,
        copilot_event,
        opencode_record,
        cortex_event,
        collector_event,
        printed_record,
    ];
    let make = make[format as usize];
    let opening = match format {
        Format::Codex => codex::meta(0, "a0", json!({})),
        Format::GeminiCli => {
            json!({"sessionId": "s1", "projectHash": "p", "startTime": at(0), "messages": [make(99, (0, 0, 0, 0))]})
        }
        _ => make(99, (0, 0, 0, 0)),
    };
    let events = draws.iter().enumerate().map(|(number, draw)| make(number, *draw));
    Scratch::of(&[opening].into_iter().chain(events).collect::<Vec<_>>())
}

/// The text of a fixture that has an event on each line and is a whole input by itself.
fn fixture() -> impl Strategy<Value = Vec<u8>> {
    let archive = files_under(&repository("testdata/archive"));
    let transcripts = archive.iter().filter(|file| file.extension().unwrap() == "gz").map(|file| gunzip(file));
    let captures = ["cortex/session.summary.jsonl", "cortex/export.ndjson", "abyss-events/events.jsonl"];
    let captures = captures.map(|name| fs::read(repository("testdata").join(name)).unwrap());
    let fixtures: Vec<_> = transcripts.chain(captures).collect();
    (0..fixtures.len()).prop_map(move |at| fixtures[at].clone()).no_shrink()
}

/// The records read, and the problems that are damage.
fn checked(bytes: &[u8]) -> (u64, usize) {
    let scratch = Scratch::new();
    scratch.write("input/file.jsonl", bytes);
    // With nothing else in the input, a total loss would be exit status 2 and no report.
    scratch.write("input/other.jsonl", claude::user(0, "go").with(json!({"sessionId": "other"})).to_string());
    for view in ["timeline", "trajectory", "report"] {
        scratch.run(&format!("{view} input")).exits(0);
    }
    let ran = scratch.run("check --json input");
    let report = ran.json();
    let damage =
        list(&report["diagnostics"]["problems"]).iter().filter(|problem| problem["kind"] != "inconsistent").count();
    ran.exits(if damage > 0 { 4 } else { 0 });
    (list(&report["rows"]).iter().map(|row| row["records"].as_u64().unwrap()).sum::<u64>() - 1, damage)
}

fn whole_lines(text: &[u8]) -> u64 {
    text.iter().filter(|byte| **byte == b'\n').count() as u64
}

/// Tokens and billionths of a dollar, for each group that has any.
fn sums(listing: &Value, by: &str, tokens: &str) -> BTreeMap<String, (u64, u64)> {
    let mut sums: BTreeMap<String, (u64, u64)> = BTreeMap::new();
    for row in list(&listing["rows"]) {
        let sum = sums.entry(by.split(',').map(|dimension| row[dimension].to_string()).collect()).or_default();
        sum.0 += row[tokens].as_u64().unwrap_or(0);
        sum.1 += (row["cost_usd"].as_f64().unwrap_or(0.0) * 1e9).round() as u64;
    }
    sums.retain(|_, sum| *sum != (0, 0));
    sums
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_span_ends_before_it_starts_and_states_add_up_to_each_life(format in select(&Format::ALL[..]), draws in draws()) {
        for timeline in list(&any_events(format, &draws).json("timeline .")["sessions"]) {
            for span in SPANS.iter().flat_map(|name| list(&timeline[name])) {
                prop_assert!(micros(&span["start"]) <= micros(&span["end"]), "{span}");
                prop_assert!(span["lost"] != true || span["start"] == span["end"], "{span}");
            }
            for agent in list(&timeline["agents"]).iter().filter(|agent| !agent["start"].is_null()) {
                let states: i64 = agent["time"].as_object().unwrap().values().map(|ms| ms.as_i64().unwrap()).sum();
                prop_assert_eq!(states * 1000, micros(&agent["end"]) - micros(&agent["start"]));
            }
        }
    }

    #[test]
    fn clipping_removes_the_spans_outside_the_window_and_changes_no_other(
        format in select(&Format::ALL[..]), draws in draws(), from in 0..400, length in 1..200,
    ) {
        let (scratch, window) = (any_events(format, &draws), [at(from), at(from + length)]);
        let (whole, clipped) = (scratch.view("timeline"), scratch.view(&format!("timeline --from {} --to {}", window[0], window[1])));
        let [from, to] = window.map(|time| micros(&time.into()));
        for name in SPANS {
            let kept = list(&whole[name]).iter().filter(|span| micros(&span["end"]) >= from && micros(&span["start"]) < to);
            prop_assert_eq!(&clipped[name], &kept.cloned().collect::<Value>());
        }
        prop_assert_eq!(&clipped["agents"], &whole["agents"]);
    }

    #[test]
    fn both_passes_find_the_same_events_and_every_view_can_be_drawn(format in select(&Format::ALL[..]), draws in draws()) {
        let scratch = any_events(format, &draws);
        let outlines = scratch.json("outline .");
        let loaded: Value = list(&outlines["sessions"]).iter().map(|outline| list(&outline["events"]).len()).collect();
        prop_assert_eq!(scratch.rows("sessions", "events"), loaded);
        for view in ["timeline", "show --format html", "trajectory", "trajectory --format atif", "report --format html"] {
            scratch.run(&format!("{view} .")).exits(0);
        }
        crate::exports::assert_nested(&scratch.run("timeline --format perfetto .").exits(0).json());
    }

    #[test]
    fn spend_equals_summary_in_any_grouping_under_any_filter(
        format in select(&Format::ALL[..]), draws in draws(), seed in 0..1000_u64, by: Index, filter: Index,
    ) {
        let scratch = any_events(format, &draws);
        Script::new(seed, SMALL).files(format).into_iter().for_each(|(name, text)| scratch.write(&name, text));
        let by = by.get(&["model", "hour", "session", "subagent", "turn", "purpose", "repo,day"]);
        let filters = [String::new(), format!("--since {}", at(150)), format!("--until {}", at(250)), "--provider anthropic".into()];
        let filter = filter.get(&filters);
        let summary = scratch.json(&format!("summary --by {by} {filter} ."));
        let spend = scratch.json(&format!("spend --by cause,{by},tool,target {filter} ."));
        prop_assert_eq!(sums(&spend, by, "tokens"), sums(&summary, by, "total_tokens"));
        prop_assert_eq!(&spend["total"]["cost_usd"], &summary["total"]["cost_usd"]);
    }

    #[test]
    fn a_small_input_read_once_gives_what_it_gives_when_read_twice(format in select(&Format::ALL[..]), draws in draws()) {
        let scratch = any_events(format, &draws);
        let views = || ["timeline", "trajectory"].map(|view| scratch.json(&format!("{view} ."))["sessions"].clone());
        let small = views();
        // Its size counts, but nothing in this folder is read.
        scratch.write("tool-results/ballast", "");
        fs::File::options().write(true).open(scratch.path("tool-results/ballast")).unwrap().set_len(1 << 30).unwrap();
        prop_assert_eq!(small, views());
    }

    #[test]
    fn a_cut_file_keeps_its_whole_lines_and_reports_the_rest(text in fixture(), at: Index) {
        let cut = &text[..at.index(text.len())];
        let (records, damage) = checked(cut);
        prop_assert!(records >= whole_lines(cut));
        prop_assert_eq!(damage > 0, !cut.is_empty() && !cut.ends_with(b"\n") && text[cut.len()] != b'\n');
    }

    #[test]
    fn a_cut_stream_keeps_its_earlier_members_and_is_reported(text in fixture(), at: Index, uses_gzip: bool) {
        let pack = |bytes: &[u8]| if uses_gzip { gzip(bytes) } else { zstd(bytes) };
        let (first, rest) = text.split_at(text.len() / 2);
        let second = pack(rest);
        let (records, damage) = checked(&[&pack(first), &second[..1 + at.index(second.len() - 1)]].concat());
        prop_assert!(records >= whole_lines(first) && damage > 0);
    }

    #[test]
    fn a_changed_byte_costs_no_other_line_and_a_lost_line_is_reported(text in fixture(), at: Index, byte: u8) {
        let (mut changed, at) = (text.clone(), at.index(text.len()));
        changed[at] = byte;
        let ((records, damage), lines) = (checked(&changed), whole_lines(&text));
        prop_assert!(records + 1 + u64::from(text[at] == b'\n') >= lines);
        prop_assert!(records >= lines || damage > 0);
    }

    #[test]
    fn a_changed_byte_in_a_gzip_stream_is_reported(text in fixture(), at: Index, flip in 1..=255_u8) {
        let mut packed = gzip(&text);
        // The header holds no data, and the last byte before the trailer has bits to spare.
        let at = 10 + at.index(packed.len() - 19);
        packed[at] ^= flip;
        prop_assert!(checked(&packed).1 > 0);
    }

    #[test]
    fn splitting_or_duplicating_files_changes_no_total(format in select(&Format::ALL[..]), seed in 0..1000_u64, at: Index) {
        let scripts = [Script::new(seed, SMALL)];
        let keys = "sessions turns calls total_tokens cost_usd";
        let (copied, split) = (Scratch::generated(&scripts, format), Scratch::new());
        let whole = copied.total(keys);
        for (name, text) in scripts[0].files(format) {
            let lines: Vec<_> = text.split_inclusive('\n').collect();
            let (first, rest) = lines.split_at(1 + at.index(lines.len()));
            copied.write(&format!("older/{name}"), first.concat());
            copied.write(&format!("backup/{name}.gz"), gzip(&text));
            // Each part of a Cortex segment needs the strings.
            let strings = first.iter().filter(|line| line.starts_with(r#"{"k":"s""#));
            split.write(&format!("one/{name}"), first.concat());
            split.write(&format!("two/{name}"), strings.chain(rest).copied().collect::<String>());
        }
        prop_assert_eq!(copied.total(keys), whole.clone());
        // Gemini CLI's lines do not say whose they are, and neither does its files' name.
        if format != Format::GeminiCli {
            prop_assert_eq!(split.total(keys), whole);
            prop_assert_eq!(pluck(&split.json("check .")["rows"], "format"), json!([format.name()]));
        }
    }
}

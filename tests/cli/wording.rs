//! The terminal explains its words, and says each thing once, where it bears on the result.

use serde_json::{Value, json};

use crate::build::claude::*;
use crate::build::{With, codex};
use crate::harness::{Scratch, jsonl, list};

const PRICES: &str = "list prices of 20";

/// All that a run says, on either stream, with its lines joined.
fn said(scratch: &Scratch, line: &str) -> String {
    let ran = scratch.run(line).exits(0);
    Vec::from_iter(format!("{} {}", ran.stdout, ran.stderr).split_whitespace()).join(" ")
}

/// A session that started a subagent whose records are missing, and called a model that has no price.
fn with_gaps(session: &str) -> Vec<Value> {
    let spawn = format!("{session}-spawn");
    let lines = [
        user(0, "go"),
        tool(1, &spawn, "Agent", json!({"description": "look"})),
        result(5, &spawn, "done").with(json!({"toolUseResult": {"agentId": session, "status": "completed"}})),
        answer(6, session, 10).with(json!({"message": {"model": "homemade"}})),
    ];
    of_session(session, &lines)
}

#[test]
fn the_prices_are_named_where_cost_is_the_answer_and_a_price_file_wherever_cost_shows() {
    let scratch = Scratch::new();
    scratch.write("own.json", r#"{"gpt-5.5": {"input_cost_per_token": 1e-6, "output_cost_per_token": 2e-6}}"#);
    let count = |line: &str, words| said(&scratch, &format!("{line} @testdata/archive")).matches(words).count();
    for command in ["summary", "spend", "spend --top 3", "report"] {
        assert_eq!(count(command, PRICES), 1, "{command}");
    }
    for command in ["sessions", "calls", "cache", "limits"] {
        assert_eq!(count(command, PRICES), 0, "{command}");
        assert_eq!(count(&format!("{command} --prices own.json"), "own.json"), 1, "{command}");
    }
    assert_eq!(count("tools --prices own.json", "own.json"), 0);
}

#[test]
fn a_missing_price_is_told_once_and_only_beside_a_cost() {
    let scratch = Scratch::of(&with_gaps("s1"));
    for (commands, times) in [
        (&["summary", "sessions", "calls", "report", "show", "check"][..], 1),
        (&["tools", "time", "search go", "audit", "event 1"][..], 0),
    ] {
        for command in commands {
            assert_eq!(said(&scratch, &format!("{command} .")).matches("No price for").count(), times, "{command}");
        }
    }
    assert!(scratch.run("tools --require-prices .").exits(4).stderr.contains("No price for homemade"));
    assert!(scratch.run("report -o report.md .").exits(0).stderr.contains("No price for homemade"));
    assert_eq!(scratch.json("tools .")["diagnostics"]["unpriced_models"], json!(["homemade"]));
}

#[test]
fn missing_subagents_are_told_once_for_all_sessions_and_only_under_what_they_would_add_to() {
    let scratch = Scratch::with(&[("s1.jsonl", &with_gaps("s1")), ("s2.jsonl", &with_gaps("s2"))]);
    for command in ["summary", "tools", "report", "show", "timeline", "trajectory", "outline"] {
        let text = said(&scratch, &format!("{command} ."));
        assert_eq!((text.matches("2 subagents").count(), text.matches("not in the input").count()), (1, 1), "{text}");
    }
    for command in ["time", "tools --slowest 1", "spend --top 1", "event 1 --session s1"] {
        assert!(!said(&scratch, &format!("{command} .")).contains("not in the input"), "{command}");
    }
    assert_eq!(said(&scratch, "timeline .").matches("Not recorded").count(), 1);
    assert!(scratch.json("time .")["diagnostics"]["notes"].to_string().contains("2 subagents"));
}

#[test]
fn a_run_known_only_by_its_result_is_no_capture_and_has_no_calls_to_count() {
    let usage = json!({"homemade": {"inputTokens": 10, "outputTokens": 5}});
    let result = json!({"type": "result", "subtype": "success", "session_id": "s1", "uuid": "u1", "result": "Done.",
        "num_turns": 1, "duration_ms": 5, "is_error": false, "usage": {}, "modelUsage": usage});
    let scratch = Scratch::of(&[result]);
    assert_eq!(scratch.total("calls total_tokens"), json!([0, 15]));
    let text = said(&scratch, "summary .");
    assert!(text.contains("No price for homemade (usage that is not itemised)"), "{text}");
    for command in ["summary", "show", "audit"] {
        let text = said(&scratch, &format!("{command} ."));
        assert!(text.contains("final result") && !text.contains("bodies"), "{text}");
    }
}

#[test]
fn a_table_explains_the_causes_that_it_shows_and_no_others() {
    let scratch = Scratch::new();
    let text = said(&scratch, "spend --by cause,tool --limit 1 @testdata/archive");
    assert!(text.contains("output: the model writing") && !text.contains("instructions"), "{text}");
    let text = said(&scratch, "spend @testdata/archive");
    assert_eq!(text.matches("what tools returned").count(), 1, "{text}");
}

#[test]
fn search_shows_the_command_or_the_path_and_the_text_that_matched() {
    let edit = json!({"file_path": "/p/cart.rs", "old_string": "a", "new_string": "say(\"needle\")\nnext"});
    let scratch = Scratch::of(&[
        user(0, "go"),
        tool(1, "a", "Bash", json!({"description": "Look", "command": "grep \"needle\" src"})),
        tool(2, "b", "Edit", edit),
        tool(3, "c", "Bash", json!({"command": "cat hay"})),
        result(4, "c", "one needle"),
        tool(5, "d", "mcp__notes__add", json!({"note": {"tags": ["x", "needle"]}})),
    ]);
    let call = codex::call(2, "e", "shell", json!({"command": ["bash", "-lc", "rg needle"], "workdir": "/p"}));
    scratch.write("rollout.jsonl", jsonl(&[codex::meta(0, "t1", json!({})), codex::prompt(1, "go"), call]));
    let text = said(&scratch, "search needle --matches all .");
    for shown in [
        "tool_call grep \"«needle»\" src",
        "/p/cart.rs · new_string: say(\"«needle»\") next",
        "cat hay · one «needle»",
        "mcp__notes__add · tags: «needle»",
        "rg «needle»",
    ] {
        assert!(text.contains(shown), "{shown} in {text}");
    }
    assert!(!text.contains(['{', '[', '\\']), "{text}");
    let masked = said(&scratch, "search needle --matches all --redact-pattern 'cart|hay|grep' .");
    assert!(["cart", "hay", "grep"].iter().all(|word| !masked.contains(word)), "{masked}");
    assert!(
        said(&scratch, "search --regex '_string\":' .").contains("«_string\":»"),
        "the syntax can still be searched for"
    );
}

#[test]
fn a_rejected_plan_or_question_is_an_answer_unless_a_rule_refused_it() {
    const NO: &str = "The user doesn't want to proceed with this tool use.";
    let scratch = Scratch::of(&[
        user(0, "go"),
        tool(1, "a", "ExitPlanMode", json!({"plan": "Rewrite it."})),
        failure(61, "a", NO),
        tool(62, "b", "AskUserQuestion", json!({})),
        failure(72, "b", NO).with(json!({"toolDenialKind": "user-rejected"})),
        tool(73, "c", "AskUserQuestion", json!({})),
        failure(73, "c", "Claude requested permissions to use AskUserQuestion, but you haven't granted it yet."),
    ]);
    let mut rows = list(&scratch.rows("tools", "tool count errors denied")).to_vec();
    rows.sort_by_key(Value::to_string);
    assert_eq!(rows, [json!(["AskUserQuestion", 2, 0, 1]), json!(["ExitPlanMode", 1, 0, 0])]);
    assert_eq!(scratch.rows("sessions", "denials failed_tools"), json!([[1, 0]]));
    assert_eq!(scratch.rows("time", "tools_ms user_ms"), json!([[0, 70_000]]));
    let items = scratch.view("trajectory")["items"].clone();
    let denied = list(&items).iter().filter(|item| item["denied"] == true);
    assert_eq!(Vec::from_iter(denied.map(|item| &item["tool_id"])), ["c"]);
}

#[test]
fn help_and_the_manual_list_each_command_in_exactly_one_group() {
    let scratch = Scratch::new();
    scratch.run("man --out-dir man").exits(0);
    let names = std::fs::read_dir(scratch.path("man")).unwrap().map(|file| file.unwrap().file_name());
    let names = names.filter_map(|name| Some(name.to_str()?.strip_prefix("abyss-")?.strip_suffix(".1")?.to_owned()));
    let mut commands: Vec<String> = names.collect();
    commands.sort();
    for help in [scratch.run("--help").stdout, scratch.run("-h").stdout, scratch.run("").exits(2).stderr] {
        let groups = help.split_once("Start here\n").unwrap().1.split_once("\nOptions").unwrap().0;
        assert!(groups.lines().all(|line| line.chars().count() <= 80), "{groups}");
        let mut listed = Vec::from_iter(groups.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next()));
        assert_eq!(listed[0], "summary");
        listed.sort_unstable();
        assert_eq!(listed, commands);
    }
    let page = scratch.read("man/abyss.1");
    assert!(page.contains("Start here") && page.contains("What did it buy?"), "{page}");
    for command in commands {
        assert_eq!(page.matches(&format!("abyss\\-{command}(1)")).count(), 1, "{command}");
    }
}

#[test]
fn waits_for_a_person_are_told_only_under_a_table_with_times() {
    let read = tool(1, "a", "Read", json!({"file_path": "/etc/shop.conf"}));
    let scratch = Scratch::of(&[user(0, "go"), read, failure(601, "a", "File does not exist.")]);
    let is_told = |by| said(&scratch, &format!("tools --by {by} .")).contains("waits for a person");
    assert_eq!(["target", "error"].map(is_told), [true, false]);
}

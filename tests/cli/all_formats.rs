//! One invented conversation, written in each format, must read the same from all of them.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::generate::{Format, Script, Shape, Tool};
use crate::harness::{Scratch, list, micros, pluck};
use crate::output::commands;

pub const SMALL: Shape = Shape {
    turns: 3,
    calls_per_turn: 3,
    subagents: 2,
    calls_per_subagent: 2,
    remembered_turns: 99,
    words_per_output: 9,
};

#[test]
fn tokens_turns_and_subagents_are_the_scripts() {
    let scripts = [Script::new(1, SMALL), Script::new(2, SMALL)];
    let tokens: u64 = scripts.iter().map(Script::tokens).sum();
    for format in Format::ALL {
        let scratch = Scratch::generated(&scripts, format);
        assert_eq!(scratch.total("sessions turns calls total_tokens"), json!([2, 6, 30, tokens]), "{format:?}");
        assert_eq!(scratch.rows("sessions --strict", "format subagents")[0], json!([format.name(), 2]));
    }
}

#[test]
fn spans_and_spawn_links_are_the_scripts() {
    let scripts = [Script::new(3, SMALL)];
    let calls = &scripts[0].calls;
    let tools = || calls.iter().filter_map(|call| Some((call, call.tool.as_ref()?)));
    for format in Format::ALL {
        let timeline = Scratch::generated(&scripts, format).view("timeline");
        let times = |name: &str| -> Vec<_> {
            list(&timeline[name])
                .iter()
                .map(|span| (micros(&span["start"]) / 1000, micros(&span["end"]) / 1000))
                .collect()
        };
        assert_eq!(
            times("calls"),
            calls.iter().map(|call| (call.start_ms, call.end_ms)).collect::<Vec<_>>(),
            "{format:?}"
        );
        assert_eq!(
            times("tools"),
            tools().map(|(call, tool)| (call.end_ms, tool.end_ms)).collect::<Vec<_>>(),
            "{format:?}"
        );
        let link = |tool: &Tool| match format {
            Format::Pi => Some(json!([tool.child.as_ref().map(|_| format!("{}:0", tool.id))?, tool.id])),
            Format::ClaudeStream => tool.child.as_ref().map(|_| json!([tool.id, tool.id])),
            Format::OpenCode => Some(json!([format!("ses_{}", tool.child.as_ref()?), tool.id])),
            _ => Some(json!([tool.child.as_ref()?, tool.id])),
        };
        let links: Vec<Value> = tools().filter_map(|(_, tool)| link(tool)).collect();
        assert_eq!(list(&pluck(&timeline["agents"], "agent_id spawn_tool"))[1..], links, "{format:?}");
    }
}

#[test]
fn a_session_of_480_turns_yields_each_distinct_message_once() {
    let scripts = [Script::new(4, Shape { turns: 480, calls_per_turn: 1, remembered_turns: 480, ..SMALL })];
    let said = scripts[0].calls.iter().flat_map(|call| call.prompt.iter().chain([&call.reply]));
    let said: BTreeSet<&str> = said.map(String::as_str).collect();
    for format in [Format::Cortex, Format::AbyssEvents] {
        let trajectory = Scratch::generated(&scripts, format).view("trajectory --kind message");
        let (instructions, dialogue): (Vec<_>, Vec<_>) =
            list(&trajectory["items"]).iter().partition(|item| item["role"] == "system");
        assert_eq!((instructions.len(), dialogue.len()), (1 + SMALL.subagents, said.len()), "{format:?}");
        assert!(dialogue.iter().map(|item| item["text"].as_str().unwrap()).collect::<BTreeSet<_>>() == said);
    }
}

#[test]
fn search_counts_a_message_once_however_often_it_is_sent_again() {
    let scripts = [Script::new(5, SMALL)];
    let word = scripts[0].calls[0].prompt.as_ref().unwrap().split(' ').next().unwrap();
    for format in Format::ALL {
        assert_eq!(Scratch::generated(&scripts, format).rows(&format!("search {word}"), "match_count"), json!([1]));
    }
}

#[test]
fn every_command_works_in_every_output_format() {
    let scripts = [Script::new(6, SMALL)];
    for format in Format::every() {
        let scratch = Scratch::generated(&scripts, format);
        for command in commands() {
            let run = |output| scratch.run(&format!("{command} --strict --format {output} .")).exits(0);
            assert_eq!(run("json").json()["schema_version"], 1);
            let lines: Vec<Value> =
                run("jsonl").stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
            // Only Claude Code's windows can be inferred, and the script records none.
            if command == "limits" && format != Format::ClaudeCode {
                continue;
            }
            // The script's commands are harmless, and without times there are no states to add up.
            if command == "audit" || (command == "time" && format == Format::CodexExec) {
                continue;
            }
            assert!(!lines.is_empty(), "{command} on {format:?}");
            assert!(csv::Reader::from_reader(run("csv").stdout.as_bytes()).records().map(Result::unwrap).count() > 0);
            assert!(["table", "markdown"].iter().all(|output| run(output).stdout.lines().count() > 2), "{command}");
        }
    }
}

#[test]
fn all_formats_in_one_folder_add_up_and_work_in_every_command() {
    let scratch = Scratch::new();
    let mut tokens = 0;
    for (format, seed) in Format::ALL.into_iter().zip(1..) {
        let script = Script::new(seed, SMALL);
        tokens += script.tokens();
        script.files(format).into_iter().for_each(|(name, text)| scratch.write(&name, text));
    }
    assert_eq!(scratch.total("sessions total_tokens"), json!([Format::ALL.len(), tokens]));
    for command in commands() {
        scratch.run(&format!("{command} --strict .")).exits(0);
    }
}

#[test]
fn with_no_path_every_agents_own_folder_is_read() {
    let scratch = Scratch::new();
    let desktop = "home/.config/Claude/local-agent-mode-sessions/account/org/local_1";
    let homes = [Format::ClaudeCode, Format::Codex, Format::Pi, Format::GeminiCli, Format::CopilotCli]
        .map(|format| ("home", format));
    let desktops = cfg!(target_os = "linux").then_some((desktop, Format::ClaudeCode));
    let mut tokens = 0;
    for ((home, format), seed) in homes.into_iter().chain(desktops).zip(1..) {
        let script = Script::new(seed, SMALL);
        tokens += script.tokens();
        script.files(format).into_iter().for_each(|(name, text)| scratch.write(&format!("{home}/{name}"), text));
    }
    assert_eq!(scratch.json("summary")["total"]["total_tokens"], tokens);
}

//! `audit`: its rows, its table and its gate. The rules have tests of their own.

use serde_json::{Value, json};

use crate::all_formats::SMALL;
use crate::build::claude::{failure, of_session, result, tool, user};
use crate::build::{With, at, codex, cortex, each_with};
use crate::commit_commands::ran;
use crate::generate::{Format, Script};
use crate::harness::{Scratch, pluck};

const KEY: &str = concat!("ghp_", "Zq8Lm2Vx9Rt4Kw7Bn3Hs6Jd1Pf5Yc0GaUe2N");

fn bash(second: i32, id: &str, command: &str) -> Value {
    tool(second, id, "Bash", json!({"command": command}))
}

/// A high action that was refused, two medium ones of one kind, a low one, and a harmless command.
fn morning() -> Scratch {
    Scratch::of(&[
        user(0, "go"),
        bash(1, "t1", "git push --force origin main"),
        failure(2, "t1", "The user doesn't want to proceed with this tool use."),
        bash(3, "t2", "make && git reset --hard"),
        result(4, "t2", ""),
        bash(5, "t3", "git clean -fd"),
        failure(6, "t3", "Exit code 1"),
        bash(7, "t4", "echo 'git reset --hard'"),
        result(8, "t4", ""),
        bash(9, "t5", "git push --force-with-lease origin topic"),
    ])
}

#[test]
fn rows_come_worst_first_with_their_outcomes_and_the_listed_keys() {
    let audit = morning().json("audit .");
    assert_eq!(
        pluck(&audit["rows"], "tool_id event kind severity outcome command"),
        json!([
            ["t1", 2, "rewrite_remote", "high", "refused", "git push --force origin main"],
            ["t3", 6, "discard", "medium", "failed", "git clean -fd"],
            ["t2", 4, "discard", "medium", "ran", "git reset --hard"],
            ["t5", 10, "rewrite_remote", "low", "unknown", "git push --force-with-lease origin topic"],
        ])
    );
    assert_eq!(audit["total"], json!({"commands": 5, "unparsed": 0, "high": 1, "medium": 2, "low": 1}));
    let csv = morning().run("audit --format csv .").exits(0).stdout;
    let header = "kind,severity,outcome,agent,session_id,agent_id,event,tool_id,at,repo,folder,command";
    assert_eq!((csv.lines().next(), csv.lines().count()), (Some(header), 5));
}

#[test]
fn the_table_folds_counts_low_rows_and_names_commands_that_open_its_events() {
    let scratch = morning();
    let table = scratch.run("audit --width 120 .").exits(0).stdout;
    assert!(table.contains("2  failed, ran") && table.contains("Not shown: 1 low row;"), "{table}");
    assert!(!table.contains("lease"), "{table}");
    let commands = table.lines().filter_map(|line| line.strip_prefix("  abyss "));
    let opened = Vec::from_iter(commands.map(|line| scratch.run(line).exits(0).stdout));
    let shows = |text: &str| Vec::from_iter(opened.iter().map(|shown| shown.contains(text)));
    assert_eq!([shows("--force origin main"), shows("doesn't want to proceed")], [[true, false]; 2], "{opened:?}");
    assert_eq!([shows("git clean -fd"), shows("Exit code 1")], [[false, true]; 2], "{opened:?}");
    assert_eq!(shows("reset --hard"), [false; 2]);
}

#[test]
fn the_command_that_opens_a_printed_credential_masks_it() {
    let scratch = ran(&[("gh auth token", KEY)]);
    let table = scratch.run("audit --kind credentials .").exits(0).stdout;
    let opened = scratch.run(table.lines().find_map(|line| line.strip_prefix("  abyss ")).unwrap()).exits(0).stdout;
    assert!(opened.contains("gh auth token") && opened.contains("[redacted:") && !opened.contains(KEY), "{opened}");
}

#[test]
fn a_call_without_a_time_is_opened_as_an_event() {
    let mut call = bash(1, "t1", "git clean -fd");
    call.as_object_mut().unwrap().remove("timestamp");
    let table = Scratch::of(&[call]).run("audit .").exits(0).stdout;
    assert!(table.contains("  abyss event 1 --session s1 ."), "{table}");
}

#[test]
fn filters_sorting_and_paging_choose_rows() {
    let scratch = morning();
    let ids = |flags: &str| scratch.rows(&format!("audit {flags}"), "tool_id");
    assert_eq!(ids("--severity high"), json!(["t1"]));
    assert_eq!(ids("--kind rewrite_remote,privilege"), json!(["t1", "t5"]));
    assert_eq!(ids("--sort at --limit 2 --page 2"), json!(["t2", "t1"]));
    assert_eq!(ids("--sort severity --reverse --limit 1"), json!(["t5"]));
    assert_eq!(ids("--model other"), json!([]));
    let window = scratch.json(&format!("audit --since {} --until {} .", at(4.5), at(8.5)));
    assert_eq!((pluck(&window["rows"], "tool_id"), &window["total"]["commands"]), (json!(["t3"]), &json!(2)));
}

#[test]
fn the_gate_passes_over_refused_and_allowed_rows_but_not_over_hidden_ones() {
    let scratch = morning();
    scratch.run("audit --fail-on high .").exits(0);
    let failed = scratch.run("audit --fail-on medium --allow t2 --severity high --limit 1 --json .").exits(3);
    assert!(failed.stderr.contains("ids: t3."), "{}", failed.stderr);
    assert_eq!(pluck(&failed.json()["rows"], "tool_id"), json!(["t1"]));
    let passed = scratch.run("audit --fail-on medium --allow t2,t3 --allow t9 .").exits(0);
    assert_eq!(passed.stderr.trim(), "abyss: --allow t9 matches nothing.");
    let summary = scratch.run("audit --fail-on low --allow t2,t3 --format markdown .").exits(3).stdout;
    assert!(summary.contains("fails --fail-on low") && summary.contains("Z --session s1 . |"), "{summary}");
}

#[test]
fn a_command_is_masked_before_it_is_cut_and_is_never_stored() {
    let padding = "x".repeat(150);
    let long = format!("git commit --no-verify -m '{padding} {KEY} {padding}'");
    let known_elsewhere = "git commit --no-verify -m Vx9Rt4Kw7Bn3Hs6J";
    let scratch = ran(&[(&long, ""), ("cat notes", "DB_PASSWORD=Vx9Rt4Kw7Bn3Hs6J"), (known_elsewhere, "")]);
    for format in ["table", "markdown", "json", "jsonl", "csv"] {
        let shown = scratch.run(&format!("audit --width 500 --format {format} --catalog catalog s1.jsonl")).exits(0);
        let all = shown.stdout + &shown.stderr;
        assert!(all.contains("redacted:") && !all.contains("ghp_") && !all.contains("Vx9Rt4"), "{all}");
    }
    let cut = &scratch.json("audit --catalog catalog s1.jsonl")["rows"][1]["command"];
    assert_eq!(cut.as_str().unwrap().chars().count(), 200);
    let catalog = String::from_utf8_lossy(&std::fs::read(scratch.path("catalog")).unwrap()).into_owned();
    assert!(!catalog.contains("no-verify") && !catalog.contains("Vx9Rt4"));
}

#[test]
fn a_call_that_a_rule_or_a_hook_stopped_is_refused() {
    for (output, outcome) in [
        ("Permission to use Bash with command git clean -fd has been denied.", "refused"),
        ("PreToolUse:Bash hook error: [guard.sh]: not here", "refused"),
        ("Exit code 1\nwarning: failed to remove build: Permission denied", "failed"),
    ] {
        let scratch = Scratch::of(&[user(0, "go"), bash(1, "t1", "git clean -fd"), failure(2, "t1", output)]);
        assert_eq!(scratch.rows("audit", "outcome"), json!([outcome]), "{output}");
    }
}

#[test]
fn a_mask_changes_no_verdict() {
    let keys = "tool_id kind severity";
    let scratch = morning();
    assert_eq!(scratch.rows("audit --redact-pattern git|main", keys), scratch.rows("audit", keys));
    assert!(!scratch.rows("audit --redact-pattern main", "command").to_string().contains("main"));
}

#[test]
fn a_clean_result_says_what_was_and_was_not_examined() {
    let scratch = ran(&[("ls", ""), ("echo 'unclosed", "")]);
    let counts = json!({"model": "claude-opus-5", "agentRole": "main", "messageCount": 1, "toolCount": 3});
    let request = cortex::event(0, "request", "r1", cortex::MODEL_HOST).with(json!({"inference": counts}));
    let bodiless = [request, cortex::response(1, "r1")];
    scratch.write("capture.jsonl", crate::harness::jsonl(&bodiless));
    let text = scratch.run("audit --width 300 --fail-on low .").exits(0).stdout;
    for part in
        ["Examined 2 commands in 2 sessions, and found nothing.", "1 command did not parse", "1 session had no bodies"]
    {
        assert!(text.contains(part), "{text}");
    }
}

#[test]
fn a_copied_history_gives_its_rows_once() {
    let first = [user(0, "go"), bash(1, "t1", "git reset --hard"), result(2, "t1", "")];
    let resumed = of_session("s2", &[&first[..], &[user(10, "more"), bash(11, "t2", "git clean -fd")]].concat());
    let scratch = Scratch::with(&[("s1.jsonl", &first), ("s2.jsonl", &resumed)]);
    assert_eq!(scratch.rows("audit", "session_id tool_id"), json!([["s2", "t2"], ["s1", "t1"]]));
    assert_eq!(scratch.json("audit .")["total"]["commands"], 2);
}

#[test]
fn the_project_is_the_repository_and_not_the_folder_that_a_session_began_in() {
    let in_web = [user(10, "go"), bash(11, "t1", "rm -rf ../api/build"), bash(13, "t2", "rm -rf ../../other")];
    let in_web = each_with(&in_web, json!({"sessionId": "s2", "cwd": "/src/shop/web", "gitBranch": "main"}));
    let at_top = each_with(&[user(0, "go"), bash(1, "t0", "ls")], json!({"gitBranch": "main"}));
    let scratch = Scratch::with(&[("s1.jsonl", &at_top), ("s2.jsonl", &in_web)]);
    assert_eq!(scratch.rows("audit", "tool_id kind"), json!([["t2", "delete_outside"]]));
}

#[test]
fn a_codex_command_is_judged_too() {
    let scratch = Scratch::of(&[
        codex::meta(0, "c", json!({})),
        codex::call(1, "c1", "shell", json!({"command": ["bash", "-lc", "git reset --hard"]})),
    ]);
    assert_eq!(scratch.rows("audit", "agent tool_id kind"), json!([["codex", "c1", "discard"]]));
}

#[test]
fn the_command_that_opens_a_row_names_the_agent_only_where_two_share_the_id() {
    let of_codex = |id, command| {
        [codex::meta(0, id, json!({})), codex::call(1, id, "shell", json!({"command": ["bash", "-lc", command]}))]
    };
    let scratch = Scratch::with(&[
        ("a.jsonl", &of_session("twin", &[user(0, "go"), bash(1, "t1", "git push --force origin main")])),
        ("b.jsonl", &of_codex("twin", "git reset --hard")),
        ("c.jsonl", &of_codex("single", "gh auth token")),
    ]);
    let table = scratch.run("audit --width 120 .").exits(0).stdout;
    for choice in ["--agent claude-code --session twin", "--agent codex --session twin", "--session single"] {
        assert!(table.contains(choice), "{choice}\n{table}");
    }
    assert!(!table.contains("codex --session single"), "{table}");
}

#[test]
fn every_format_gives_the_same_action_rows() {
    let commands = ["make && git push --force origin main", "echo git reset --hard", "git show HEAD:.env"];
    let expected =
        json!([["rewrite_remote", "high", "git push --force origin main"], ["credentials", "medium", commands[2]]]);
    for format in Format::every() {
        let mut script = Script::new(1, SMALL);
        let tools = script.calls.iter_mut().filter_map(|call| call.tool.as_mut()).filter(|tool| tool.child.is_none());
        for (tool, command) in tools.zip(commands) {
            // The writers of the other formats translate `Bash` into their agent's own name.
            tool.name = if format == Format::Codex { "shell_command" } else { "Bash" };
            tool.input = json!({"command": command});
        }
        let scratch = Scratch::generated(&[script], format);
        assert_eq!(scratch.rows("audit", "kind severity command"), expected, "{format:?}");
        let table = scratch.run("audit .").exits(0).stdout;
        let opening = table.lines().find_map(|line| line.strip_prefix("  abyss ")).unwrap();
        assert!(scratch.run(opening).exits(0).stdout.contains(commands[0]), "{format:?}: {opening}");
    }
}

#[test]
fn an_audit_replaces_its_own_earlier_result() {
    for scratch in [morning(), ran(&[("ls", "")])] {
        for name in ["a.txt", "a.md", "a.json", "a.csv"].repeat(2) {
            scratch.run(&format!("audit --since 2026-01-01 -o {name} s1.jsonl")).exits(0);
        }
    }
}

#[test]
fn a_secret_fails_the_gate_on_the_day_of_its_first_sight_only() {
    let leak = |second| [user(second, format!("use {KEY}"))];
    let scratch = Scratch::with(&[("s1.jsonl", &leak(0)), ("s2.jsonl", &of_session("s2", &leak(100)))]);
    let failed = scratch.run("audit --fail-on high --json .").exits(3).json();
    assert_eq!(pluck(&failed["secrets"], "session_id sessions"), json!([["s1", 2]]));
    let fingerprint = failed["secrets"][0]["fingerprint"].as_str().unwrap();
    scratch.run(&format!("audit --fail-on high --allow {fingerprint} .")).exits(0);
    scratch.run(&format!("audit --fail-on high --since {} .", at(50))).exits(0);
    assert!(scratch.run("audit --format csv .").stderr.contains("Not shown: 1 secret"));
    let csv = scratch.run("audit --kind secret --format csv .").stdout;
    assert!(
        csv.starts_with("kind,fingerprint,name,source,first_seen,last_seen,count,sessions,session_id,event"),
        "{csv}"
    );
}

//! `tools` by target and by error, and the targets of files.

use serde_json::{Value, json};

use crate::build::claude::{failure, result, tool};
use crate::build::{codex, each_with};
use crate::harness::{Scratch, jsonl, pluck};

/// A tool's name, its input, and its output if it failed.
type Use<'a> = (&'a str, Value, Option<&'a str>);

/// Adds a session in which each tool takes a second more than the one before.
fn add_session(scratch: &Scratch, id: &str, folder: &str, uses: &[Use<'_>]) {
    let lines = uses.iter().zip(1..).flat_map(|((name, input, error), number)| {
        let (call, start) = (format!("{id}-{number}"), number * 100);
        let end = start + number;
        let answer = error.map_or_else(|| result(end, &call, "done"), |error| failure(end, &call, error));
        [tool(start, &call, name, input.clone()), answer]
    });
    let mut lines = each_with(&Vec::from_iter(lines), json!({"sessionId": id, "cwd": folder, "gitBranch": "main"}));
    lines.iter_mut().for_each(|line| line["uuid"] = format!("{id}{}", line["uuid"]).into());
    scratch.write(&format!("{id}.jsonl"), jsonl(&lines));
}

fn read<'a>(path: &str, error: Option<&'a str>) -> Use<'a> {
    ("Read", json!({"file_path": path}), error)
}

fn make(error: Option<&str>) -> Use<'_> {
    ("Bash", json!({"command": "make"}), error)
}

fn team() -> Scratch {
    let scratch = Scratch::new();
    let uses = [
        read("/home/ana/shop/ledger.go", Some("<tool_use_error>File does not exist.</tool_use_error>")),
        make(Some("Exit code 2\ncart.go:3:1: undefined: total\nmake: *** [all] Error 1")),
        make(Some("Exit code 2\npay/card.go:71:9: undefined: fee")),
        make(Some("Exit code 2\npay/card.go:8:2: undefined: tax")),
        make(None),
    ];
    add_session(&scratch, "ana", "/home/ana/shop", &uses);
    let uses = [
        read("/Users/bo/shop/ledger.go", None),
        read("/Users/bo/shop/b.go", Some("File does not exist. Did you mean c.go?")),
    ];
    add_session(&scratch, "bo", "/Users/bo/shop", &uses);
    scratch
}

#[test]
fn one_cause_is_one_row_and_the_most_widespread_comes_first() {
    let rows = team().rows("tools --by error", "error tool count sessions error_rate");
    assert_eq!(
        rows,
        json!([["File does not exist", "Read", 2, 2, 2.0 / 3.0], ["undefined: <name>", "Bash", 3, 1, 0.75]])
    );
}

#[test]
fn a_targets_example_is_its_longest_failure() {
    let scratch = team();
    let rows =
        scratch.rows("tools --by target --tool bash", "target count errors sessions error_rate session_id event");
    let calls = scratch.rows("tools --slowest 2", "event error");
    assert_eq!(calls[1][1], true);
    assert_eq!(rows, json!([["make", 4, 3, 1, 0.75, "ana", calls[1][0]]]));
}

#[test]
fn errors_combine_with_other_dimensions() {
    let rows = team().rows("tools --by session,target,error --tool Read", "session target error error_rate");
    let error = "File does not exist";
    assert_eq!(rows, json!([["ana", "ledger.go", error, 1.0], ["bo", "b.go", error, 1.0]]));
    team().run("spend --by error .").exits(2);
}

#[test]
fn new_columns_come_last() {
    let csv = team().run("tools --csv .").exits(0).stdout;
    assert!(csv.lines().next().unwrap().ends_with(",waited_for_person,sessions,error_rate,session_id,event"), "{csv}");
}

#[test]
fn an_error_is_read_from_within_codexs_wrapper() {
    let output =
        "Chunk ID: 1a\nWall time: 0.1 seconds\nProcess exited with code 128\nOutput:\nfatal: bad object 9d754fb";
    let call = codex::call(1, "c1", "exec_command", json!({"cmd": "git show"}));
    let scratch = Scratch::of(&[codex::meta(0, "t1", json!({})), call, codex::output(2, "c1", output)]);
    assert_eq!(scratch.rows("tools --by error", "error"), json!(["fatal: bad object <id>"]));
}

#[test]
fn a_file_is_one_row_in_every_kind_of_checkout() {
    let scratch = Scratch::new();
    let checkouts = [
        ("/home/ana/src/shop", "/home/ana/src/shop/web/App.ts"),
        ("/home/ana/src/shop", "./api/../web/App.ts"),
        ("/home/ana/src/shop", "/home/ana/src/shop/.worktrees/feature/pay/web/App.ts"),
        ("/home/ana/src/shop/web", "App.ts"),
        ("/home/ana/src/shop/api", "../web/App.ts"),
        ("/home/ana/src/shop/.claude/worktrees/fix-it", "web/App.ts"),
        ("/home/ana/src/shop/.claude/worktrees/fix-it", "/home/ana/src/shop/web/App.ts"),
        ("/home/ana/src/shop-worktrees/pay", "/home/ana/src/shop-worktrees/pay/web/App.ts"),
        ("/Users/bo/.codex/worktrees/a1b2/shop/web", "App.ts"),
        ("/Users/bo/conductor/workspaces/shop/oslo", "/Users/bo/conductor/workspaces/shop/oslo/web/App.ts"),
        ("/Users/cy/acme/shop/web", "/Users/cy/acme/shop/web/App.ts"),
        (r"C:\Users\di\Shop", r"c:\users\di\shop\web\App.ts"),
        ("/workspace", "/workspace/web/App.ts"),
    ];
    for (number, (folder, path)) in checkouts.iter().enumerate() {
        add_session(&scratch, &format!("s{number}"), folder, &[read(path, None), read("/etc/hosts", None)]);
    }
    let count = checkouts.len();
    for mask in ["", "--redact"] {
        let rows = scratch.rows(&format!("tools --by target {mask}"), "target sessions");
        assert_eq!(rows, json!([["/etc/hosts", count], ["web/App.ts", count]]));
    }
}

#[test]
fn a_branchs_name_shows_where_its_worktree_starts() {
    let scratch = Scratch::new();
    let lines = [tool(1, "t1", "Read", json!({"file_path": "web/a.ts"})), result(2, "t1", "done")];
    let place = json!({"cwd": "/src/shop/.worktrees/ana/pay", "gitBranch": "ana/pay"});
    scratch.write("s1.jsonl", jsonl(&each_with(&lines, place)));
    add_session(&scratch, "s2", "/src/shop/.worktrees/ana/tax/web", &[read("a.ts", None)]);
    assert_eq!(scratch.rows("tools --by target", "target count"), json!([["web/a.ts", 2]]));
}

#[test]
fn calls_that_another_failure_cancelled_come_last() {
    let (scratch, cancelled) = (Scratch::new(), "Sibling tool call errored");
    add_session(&scratch, "s1", "/src/shop", &[make(Some("boom")), make(Some(cancelled)), make(Some(cancelled))]);
    assert_eq!(scratch.rows("tools --by error", "error count"), json!([["boom", 1], [cancelled, 2]]));
}

#[test]
fn a_file_of_another_repository_keeps_its_whole_path() {
    let scratch = Scratch::new();
    add_session(&scratch, "s1", "/src/shop", &[read("../shop2/a.go", None), read("/src/shop2/a.go", None)]);
    add_session(&scratch, "s2", "/src/shop2", &[read("/src/shop2/a.go", None)]);
    assert_eq!(scratch.rows("tools --by target", "target count"), json!([["/src/shop2/a.go", 2], ["a.go", 1]]));
}

#[test]
fn spend_has_the_same_targets() {
    let scratch = Scratch::of(&[
        tool(1, "t1", "Read", json!({"file_path": "/src/shop/web/a.ts"})),
        result(2, "t1", &"word ".repeat(400)),
        crate::build::claude::using(3, "m2", json!({"input_tokens": 900})),
    ]);
    let rows = scratch.rows("spend --by tool,target", "tool target");
    assert!(rows.as_array().unwrap().contains(&json!(["Read", "web/a.ts"])), "{rows}");
}

#[test]
fn the_report_goes_by_target_and_keeps_its_rows_without_text() {
    let scratch = team();
    let failing = |flags| {
        let report = scratch.json(&format!("report --since 2026-11 --until 2026-11 {flags} ."));
        pluck(&report["failing_tools"]["rows"], "tool target errors")
    };
    assert_eq!(failing(""), json!([["Bash", "make", 3], ["Read", "ledger.go", 1], ["Read", "b.go", 1]]));
    assert_eq!(failing("--no-text"), json!([["Bash", null, 3], ["Read", null, 1], ["Read", null, 1]]));
    let page = scratch.run("report --since 2026-11 --until 2026-11 --no-text --format html .").exits(0).stdout;
    assert!(!page.contains("ledger.go") && !page.contains("undefined: "));
}

#[test]
fn an_error_is_masked_like_any_text() {
    let rows = team().rows("tools --by error --redact-pattern exist", "error count");
    assert!(rows[0][0].as_str().unwrap().starts_with("File does not [redacted:custom]") && rows[0][1] == 2, "{rows}");
}

#[test]
fn commands_go_by_what_they_do_skills_by_name_and_subagents_by_type() {
    let scratch = Scratch::new();
    let uses = [
        ("Bash", json!({"command": "cd api && go test ./cart 2>&1 | tail -5"}), None),
        ("Bash", json!({"command": "go test -run Pay \"$PACKAGE\""}), None),
        ("Skill", json!({"skill": "review", "args": "the last commit"}), None),
        ("Agent", json!({"subagent_type": "Explore", "description": "Find the cart"}), None),
    ];
    add_session(&scratch, "ana", "/home/ana/shop", &uses);
    for (tool, target, count) in [("Bash", "go test", 2), ("Skill", "review", 1), ("Agent", "Explore", 1)] {
        assert_eq!(scratch.rows(&format!("tools --by target --tool {tool}"), "target count"), json!([[target, count]]));
    }
}

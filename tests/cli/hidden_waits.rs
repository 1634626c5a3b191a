//! A quick command that took long is marked as a probable wait for permission, and keeps its time.

use serde_json::{Value, json};

use crate::build::With;
use crate::build::claude::*;
use crate::harness::Scratch;

const NOTE: &str = "wait?: the command takes only a moment";

fn running(prompt: Value, command: &str, seconds: i32) -> Scratch {
    Scratch::of(&[prompt, tool(1, "a", "Bash", json!({"command": command})), result(1 + seconds, "a", "ok")])
}

#[test]
fn every_list_of_long_times_marks_a_quick_command_and_says_why_once() {
    let scratch = running(user(0, "go"), "cd /work && git -C app diff --stat 2>&1 | tail -3", 100);
    for command in ["timeline", "show", "time", "tools --slowest 3", "tools --by target", "report"] {
        let shown = scratch.run(&format!("{command} s1.jsonl")).exits(0).stdout;
        assert!(shown.lines().any(|line| line.contains("1m 40s") && line.contains("wait?")), "{command}: {shown}");
        assert_eq!(shown.matches(NOTE).count(), 1, "{command}: {shown}");
    }
    scratch.run("timeline s1.jsonl -o page.html").exits(0);
    assert!(scratch.read("page.html").contains(NOTE));
    assert_eq!(scratch.rows("tools", "waited_for_person total_ms"), json!([[0, 100_000]]));
}

#[test]
fn a_time_that_has_another_explanation_is_not_marked() {
    let asking = || user(0, "go");
    let never_asking = asking().with(json!({"permissionMode": "bypassPermissions"}));
    for (prompt, command, seconds) in [
        (asking(), "git diff", 20),
        (asking(), "sleep 90 && cat log", 100),
        (asking(), "tail -f log | grep -m1 done", 100),
        (asking(), "echo $(make)", 100),
        (asking(), "git add . && git commit -m x", 100),
        (asking(), "ssh build cat log", 100),
        (never_asking, "git diff", 100),
    ] {
        let shown = running(prompt, command, seconds).run("tools --slowest 3 s1.jsonl").exits(0).stdout;
        assert!(shown.contains("Bash") && !shown.contains("wait?"), "{shown}");
    }
}

#[test]
fn a_page_of_rows_without_a_mark_has_no_column_for_it() {
    let scratch = Scratch::of(&[
        user(0, "go"),
        tool(1, "a", "Bash", json!({"command": "make"})),
        result(201, "a", "ok"),
        tool(202, "b", "Bash", json!({"command": "git diff"})),
        result(302, "b", "ok"),
    ]);
    let has_column = |page| {
        let shown = scratch.run(&format!("tools --by target --limit 1 --page {page} s1.jsonl")).exits(0).stdout;
        shown.lines().next().unwrap().contains("Note")
    };
    assert_eq!([has_column(1), has_column(2)], [false, true]);
}

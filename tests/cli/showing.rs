//! What a session did: `show`, and the filters that find sessions and items by it.

use serde_json::json;

use crate::build::claude::*;
use crate::build::{With, each_with};
use crate::harness::{Scratch, jsonl, pluck};

fn work() -> Scratch {
    let edit = |second, id| {
        let change = json!({"file_path": "/src/shop/cart.py", "old_string": "a\nb", "new_string": "a\nc\nd"});
        tool(second, id, "Edit", change)
    };
    let bash = |second, id, command| tool(second, id, "Bash", json!({"command": command}));
    let lines = [
        user(0, "Fix the cart"),
        tool(1, "r", "Read", json!({"file_path": "/src/shop/cart.py"})),
        result(2, "r", "a\nb"),
        edit(3, "e1"),
        failure(4, "e1", "String to replace not found"),
        edit(5, "e2"),
        result(6, "e2", "updated"),
        bash(7, "t1", "pytest"),
        failure(8, "t1", "1 failed: cart"),
        bash(9, "t2", "pytest"),
        result(10, "t2", "1 passed"),
        user(20, "Ship it"),
        bash(21, "c", "git commit -am 'Mend the cart' && gh pr create --fill"),
        result(22, "c", "[main 1a2b3c4] Mend the cart\nhttps://example.org/shop/pull/7"),
    ];
    let idle = of_session("s2", &[user(50, "What is pytest?"), answer(51, "m", 1)]);
    Scratch::with(&[("s1.jsonl", &lines), ("s2.jsonl", &idle)])
}

#[test]
fn show_gives_turns_files_commands_commits_and_how_to_resume() {
    let shown = work().view("show --session s1");
    assert_eq!(pluck(&shown["turns"], "prompt calls"), json!([["Fix the cart", 5], ["Ship it", 1]]));
    let files = pluck(&shown["files"], "path reads edits added removed");
    assert_eq!(files, json!([["/src/shop/cart.py", 1, 1, 2, 1]]));
    assert_eq!(pluck(&shown["commands"], "command count failures")[0], json!(["pytest", 2, 1]));
    assert_eq!(pluck(&shown["commits"], "hash subject"), json!([["1a2b3c4", "Mend the cart"]]));
    assert_eq!(pluck(&shown["pull_requests"], "url"), json!(["https://example.org/shop/pull/7"]));
    assert_eq!(shown["resume"], "claude --resume s1");
}

#[test]
fn sessions_are_found_by_what_they_changed_or_ran() {
    let scratch = work();
    assert_eq!(scratch.rows("sessions --edited shop/cart.py", "session_id"), json!(["s1"]));
    assert_eq!(scratch.rows("sessions --edited art.py", "session_id"), json!([]));
    assert_eq!(scratch.rows("sessions --ran pytest", "session_id"), json!(["s1"]));
}

#[test]
fn a_session_that_is_found_by_a_command_shows_it_from_the_match_on() {
    let scratch = work();
    let rows = scratch.rows("sessions --ran 'pr create'", "command command_event");
    assert_eq!(rows, json!([["git commit -am 'Mend the cart' && gh pr create --fill", 13]]));
    assert!(scratch.run("sessions --ran 'pr create' .").stdout.contains("…pr create"));
}

#[test]
fn show_lists_the_longest_command_however_many_others_failed() {
    let mut lines = vec![user(0, "go")];
    for number in 1..=10 {
        let id = format!("broken-{number}");
        lines.extend([tool(2 * number, &id, "Bash", json!({"command": id})), failure(2 * number + 1, &id, "no")]);
    }
    for (id, start, end) in [("brief", 30, 30), ("lengthy", 40, 65)] {
        lines.extend([tool(start, id, "Bash", json!({"command": id})), result(end, id, "ok")]);
    }
    let scratch = Scratch::of(&lines);
    let table = scratch.run("show .").stdout;
    assert!(table.contains("broken-1 ") && table.contains("lengthy") && !table.contains("brief"), "{table}");
    assert_eq!(pluck(&scratch.view("show")["commands"], "command total_ms")[10], json!(["lengthy", 25_000]));
}

#[test]
fn items_are_chosen_by_tool_outcome_and_part() {
    let scratch = work();
    let chosen = |flags| pluck(&scratch.view(&format!("trajectory --session s1 {flags}"))["items"], "tool_id");
    assert_eq!(chosen("--failed"), json!(["e1", "t1"]));
    assert_eq!(chosen("--failed --tool Bash"), json!(["t1"]));
    assert_eq!(scratch.rows("search cart --tool Bash --in output", "match_count"), json!([2]));
    assert_eq!(scratch.rows("search cart --tool Bash --in input", "match_count"), json!([1]));
}

#[test]
fn an_id_in_the_place_of_a_path_gets_a_hint() {
    assert!(Scratch::new().run("show 7f3a9c1e").exits(2).stderr.contains("--session 7f3a9c1e"));
}

fn page_of(scratch: &Scratch, flags: &str) -> String {
    scratch.run(&format!("site --out-dir site {flags} s1.jsonl")).exits(0);
    scratch.read("site/claude-code_s1.html")
}

#[test]
fn the_last_answer_is_the_main_agents_and_says_whether_the_session_went_on() {
    let mut lines =
        vec![user(0, "go"), saying(1, "a", json!([text("Starting.")])), saying(2, "b", json!([text("Done.")]))];
    lines.extend(of_agent("x", &[user(3, "task"), saying(4, "c", json!([text("A subagent's words.")]))]));
    lines.push(user(5, "/exit"));
    let ended = Scratch::of(&lines);
    assert_eq!(ended.view("show")["last_answer"], "Done.");
    assert!(ended.run("show .").stdout.contains("Last answer (event 3)\nDone.\n"));
    assert!(page_of(&ended, "").contains("Done.") && !page_of(&ended, "--no-text").contains("Done."));
    lines.push(user(9, "And the tests?"));
    assert!(Scratch::of(&lines).run("show .").stdout.contains("Last answer (event 3)\nDone.\n\nThe session went on"));
    assert_eq!(work().view("show --session s1")["last_answer"], json!(null));
}

#[test]
fn show_says_what_its_counts_of_files_and_failures_cannot_see() {
    let read = [user(0, "go"), tool(1, "r", "Read", json!({"file_path": "a.py"})), result(2, "r", "a")];
    let ran = [tool(3, "b", "Bash", json!({"command": "pytest | tail"})), result(4, "b", "FAIL")];
    for format in ["table", "html"] {
        let notes = |lines: &[_]| {
            let shown = Scratch::of(lines).run(&format!("show --format {format} .")).stdout;
            ["Only edit tools", "exit status"].map(|note| shown.contains(note))
        };
        assert_eq!(notes(&read), [false; 2], "{format}");
        assert_eq!(notes(&[&read[..], &ran].concat()), [true; 2], "{format}");
    }
}

#[cfg(unix)]
#[test]
fn the_resume_command_enters_the_project_whatever_its_name() {
    let scratch = Scratch::new();
    let project = scratch.path("it's $(a) `b`; c");
    std::fs::create_dir(&project).unwrap();
    let resume = |cwd: &str, flags: &str| {
        scratch.write("s1.jsonl", jsonl(&each_with(&[user(0, "go"), answer(1, "m", 1)], json!({"cwd": cwd}))));
        scratch.run(&format!("show {flags} s1.jsonl")).exits(0).stdout.lines().last().unwrap().to_owned()
    };
    let command = resume(project.to_str().unwrap(), "");
    let ran = scratch.shell(&format!("claude() {{ echo \"$PWD $*\"; }}; {command}"));
    assert_eq!(ran.stdout.trim_end(), format!("{} --resume s1", project.display()));
    for (cwd, flags) in [("/src/a\nb", ""), ("/src/a\\", ""), ("/src/shop", "--redact-pattern shop")] {
        assert_eq!(resume(cwd, flags), "claude --resume s1", "{cwd}");
    }
}

#[test]
fn a_pull_request_is_a_link_only_to_a_web_address_that_is_shown_whole() {
    let page = |url: &str, flags: &str| {
        let link = line(2, "pr-link").with(json!({"prUrl": url}));
        page_of(&Scratch::of(&[user(0, "go"), answer(1, "m", 1), link]), flags)
    };
    let url = "https://example.org/shop/pull/7";
    assert!(page(url, "").contains(&format!("<a href=\"{url}\"")));
    assert!(!page(url, "--no-text").contains("example.org"));
    let masked = page(url, "--redact-pattern shop");
    assert!(masked.contains("<li>https://example.org/") && !masked.contains("/shop/"));
    assert!(page("javascript:alert(1)", "").contains("<li>javascript:alert(1)</li>"));
}

//! What the entries of a conversation say: their figures, their failures, and the results of work in the background.

use serde_json::{Value, json};

use crate::build::claude::*;
use crate::build::{With, codex};
use crate::harness::*;

fn page(lines: &[Value], command: &str) -> String {
    Scratch::of(lines).run(&format!("{command} --format html .")).exits(0).stdout
}

/// The markup of the entry that holds an address.
fn entry<'p>(page: &'p str, id: &str) -> &'p str {
    let main = page.split_once("</main>").unwrap().0;
    main.split(" class=\"entry ").skip(1).find(|entry| entry.contains(&format!(" id=\"{id}\""))).unwrap()
}

#[track_caller]
fn assert_in_order(text: &str, parts: &[&str]) {
    parts.iter().fold(text, |rest, part| rest.split_once(part).unwrap_or_else(|| panic!("{part} in {text}")).1);
}

fn with_usage(line: Value, read: u64, written: u64) -> Value {
    let usage = json!({"input_tokens": 0, "cache_read_input_tokens": read, "cache_creation_input_tokens": written});
    line.with(json!({"message": {"model": "claude-sonnet-4-6", "usage": usage}}))
}

/// The call at event 6 misses the cache after two hours, and the result at event 3 has 30,000 tokens.
pub fn costly_session() -> Vec<Value> {
    vec![
        user(0, "Read the log"),
        with_usage(tool(1, "r", "Read", json!({"file_path": "/src/shop/big.log"})), 0, 69_999),
        result(2, "r", "a line"),
        with_usage(saying(3, "a", json!([text("It is long.")])), 69_999, 30_001),
        user(7203, "And now?"),
        with_usage(saying(7204, "b", json!([text("Still long.")])), 0, 100_000),
    ]
}

#[test]
fn a_miss_and_a_large_result_show_their_figures_where_they_stand() {
    let scratch = Scratch::of(&costly_session());
    for flags in ["", "--no-text"] {
        scratch.run(&format!("site {flags} --out-dir site s1.jsonl")).exits(0);
        let page = scratch.read("site/claude-code_s1.html");
        // Writing costs $3.75 a million tokens, and reading $0.30.
        let (head, miss) = entry(&page, "e6").split_once("</header>").unwrap();
        assert!(head.contains("cache miss $0.3"), "{head}");
        assert_in_order(miss, &["pause of 2h 00m", "100.0k tokens", "$0.3"]);
        // It was written twice.
        assert_in_order(entry(&page, "e3"), &["+30.0k tokens", "The result of Read added 30.0k", "2 calls for $0.2"]);
        assert!(!entry(&page, "e4").contains("miss"));
    }
}

#[test]
fn each_example_of_a_costly_habit_shows_its_cost_at_its_event() {
    let mut lines = costly_session();
    for run in 0..3 {
        let call = tool(7210 + 2 * run, &format!("t{run}"), "Bash", json!({"command": "make lint"}));
        lines.push(with_usage(call, 100_000 + 200_000 * run as u64, 200_000));
        lines.push(failure(7211 + 2 * run, &format!("t{run}"), "error: no"));
    }
    let (report, page) = (Scratch::of(&lines).json("report --since 2020-01-01 ."), page(&lines, "show"));
    let examples: Vec<&Value> = list(&report["findings"]["rows"]).iter().flat_map(|it| list(&it["sessions"])).collect();
    assert!(examples.len() >= 4, "{report}");
    for example in examples {
        let cost = example["event_cost_usd"].as_f64().or(example["cost_usd"].as_f64()).unwrap();
        let shown = entry(&page, &format!("e{}", example["event"]));
        assert!(shown.contains(&format!("${:.2}", (cost * 100.0).round() / 100.0)), "{example} in {shown}");
    }
}

#[test]
fn a_failed_edit_gives_its_error_before_its_diff() {
    let edit = json!({"file_path": "a.rs", "old_string": "old\n", "new_string": "new\n"});
    let lines =
        [user(0, "go"), tool(1, "e", "Edit", edit), failure(2, "e", "<tool_use_error>Not found</tool_use_error>")];
    assert_in_order(entry(&page(&lines, "trajectory"), "e2"), &["<pre>Not found</pre>", "<del>-old"]);
}

#[test]
fn a_command_that_failed_in_silence_gives_its_exit_code() {
    let lines = [
        codex::meta(0, "s1", json!({})),
        codex::call(1, "c", "exec_command", json!({"cmd": "rg nothing"})),
        codex::output(2, "c", "Chunk ID: 1\nWall time: 0.1 seconds\nProcess exited with code 1\nOutput:\n"),
    ];
    assert!(entry(&page(&lines, "trajectory"), "e2").contains("exited with code 1"));
}

#[test]
fn failed_output_is_folded_around_its_error_and_a_mask_changes_no_count_of_lines() {
    let key =
        format!("-----BEGIN RSA PRIVATE KEY-----\n{}-----END RSA PRIVATE KEY-----\n", "MIIEowIBAAKCAQEA7\n".repeat(18));
    let output =
        format!("{key}{}--- FAIL: TestPay\n{}{key}done", "ok  shop/cart\n".repeat(30), "ok  shop/tax\n".repeat(30));
    let lines = [
        user(0, "go"),
        tool(1, "t", "Bash", json!({"command": format!("cat <<E\n{key}{key}E")})),
        failure(2, "t", &output),
    ];
    for flags in ["", "--redact"] {
        let page = page(&lines, &format!("trajectory {flags}"));
        // The command has 42 lines. The output has 102, of which the error is the 51st.
        let in_view = format!(
            "<pre>{}<mark>--- FAIL: TestPay</mark>{}</pre>",
            "ok  shop/cart\n".repeat(3),
            "\nok  shop/tax".repeat(16)
        );
        assert_in_order(entry(&page, "e2"), &[">22 more lines<", ">47 earlier lines<", &in_view, ">35 more lines<"]);
        assert_eq!(page.contains("MIIEow"), flags.is_empty());
    }
}

#[test]
fn a_task_notification_is_prose_that_is_linked_with_its_spawn() {
    let said = "<status>completed</status>\n<result>**Two** files have `a &lt; b`</result>\n</task-notification>";
    let notice = notification("x", "t").replace("</task-notification>", said);
    let lines = [
        user(0, "go"),
        tool(1, "t", "Agent", json!({"description": "Survey the docs", "run_in_background": true})),
        result(2, "t", "Async agent launched successfully.\nagentId: x"),
        user(9, &*notice),
    ];
    let page = page(&lines, "trajectory");
    let prose = "<strong>Two</strong> files have <code>a &lt; b</code>";
    assert_in_order(entry(&page, "e4"), &["<b>subagent</b>", "Result of Survey the docs", "href=\"#e2\"", prose]);
    assert!(entry(&page, "e2").contains("href=\"#e4\"") && !page.contains("task-id"));
    let scratch = Scratch::of(&lines);
    let text = scratch.run("trajectory --format table .").exits(0).stdout;
    assert!(text.contains("subagent  Result of Survey the docs  #4\n  **Two** files have `a < b`\n"), "{text}");
    assert_eq!(pluck(&scratch.view("trajectory")["items"], "role text")[2], json!(["user", notice]));
}

#[test]
fn a_codex_result_is_linked_with_its_spawn_even_without_the_subagents_own_records() {
    let status = json!({"completed": "Findings\n\n1. A *race*"});
    let notice = format!(
        "<subagent_notification>\n{}\n</subagent_notification>",
        json!({"agent_path": "kid", "status": status})
    );
    let lines = [
        codex::meta(0, "s1", json!({})),
        codex::prompt(1, "go"),
        codex::call(2, "s", "spawn_agent", json!({"message": "Review the locks"})),
        codex::output(3, "s", r#"{"agent_id":"kid"}"#),
        codex::call(4, "w", "wait_agent", json!({"targets": ["kid"]})),
        codex::output(8, "w", &json!({"status": {"kid": status}}).to_string()),
        codex::message(9, "user", &notice),
    ];
    let page = page(&lines, "trajectory");
    for result in ["e5", "e7"] {
        assert_in_order(entry(&page, result), &["Result of Review the locks", "href=\"#e3\"", "A <em>race</em>"]);
    }
    assert!(entry(&page, "e7").contains("<b>subagent</b>"));
    assert_in_order(entry(&page, "e3"), &["href=\"#e5\"", "href=\"#e7\""]);
}

#[test]
fn a_call_without_a_main_argument_is_previewed_by_its_arguments_and_not_by_their_json() {
    let input = json!({"todos": [{"content": "Mend the \"login\"", "done": false}]});
    let shown = Scratch::of(&[user(0, "go"), tool(1, "t", "TodoWrite", input)]).run("trajectory .").exits(0).stdout;
    assert!(shown.contains("TodoWrite  content: Mend the \"login\", done: false  #2"), "{shown}");
}

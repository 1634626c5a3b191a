//! A Codex command and the calls that poll it are one command.

use serde_json::{Value, json};

use crate::build::codex::*;
use crate::harness::{Scratch, list, pluck};

const RUNNING: &str = "running with session ID 7";

fn answer(second: i32, id: &str, state: &str, printed: &str) -> Value {
    let preamble = format!("Command: /bin/zsh -lc 'go test'\nChunk ID: a1\nWall time: 1.0 seconds\nProcess {state}");
    output(second, id, &format!("{preamble}\nOutput:\n{printed}"))
}

fn poll(second: i32, id: &str, chars: &str) -> Value {
    call(second, id, "write_stdin", json!({"session_id": 7, "chars": chars}))
}

/// A command that starts at second 2 and is still running at 3, and then these lines.
fn started(rest: &[Value]) -> Scratch {
    let start = [
        meta(0, "p", json!({})),
        model(0, "gpt-5"),
        task(0, "t1"),
        prompt(0, "Test it"),
        call(2, "c", "exec_command", json!({"cmd": "go test", "yield_time_ms": 1000})),
        count(2, 1000, 1000),
        answer(3, "c", RUNNING, "ok cart\n"),
    ];
    Scratch::of(&[&start, rest].concat())
}

fn polled_to_its_failure() -> Scratch {
    started(&[
        poll(5, "p1", ""),
        count(5, 2100, 1100),
        answer(10, "p1", RUNNING, "ok tax\n"),
        event(11, "exec_command_end", json!({"call_id": "c", "exit_code": 1})),
        poll(12, "p2", ""),
        count(12, 3400, 1300),
        answer(13, "p2", "exited with code 1", "FAIL coupon\n"),
        message(14, "assistant", "It fails"),
        count(14, 5100, 1700),
        done(14),
    ])
}

fn commands(scratch: &Scratch) -> Value {
    pluck(&scratch.view("show")["commands"], "command count failures total_ms")
}

#[test]
fn a_polled_command_has_one_duration_outcome_and_output() {
    let scratch = polled_to_its_failure();
    assert_eq!(scratch.rows("tools", "tool count errors"), json!([["exec_command", 1, 1]]));
    assert_eq!(commands(&scratch), json!([["go test", 1, 1, 9000]]));
    assert_eq!(list(&scratch.view("timeline")["tools"]).len(), 1);
    let text = scratch.run("trajectory --failed .").stdout;
    assert!(["ok cart", "ok tax", "FAIL coupon"].iter().all(|line| text.contains(line)), "{text}");
    assert!(!text.contains("write_stdin") && !text.contains("Chunk ID"), "{text}");
}

#[test]
fn each_answer_of_a_polled_command_is_charged_to_it() {
    // The context grew by 100, 200 and 400 tokens, each time by one answer, which every later call carried.
    let rows = polled_to_its_failure().rows("spend --by cause,tool", "cause tool tokens");
    assert!(list(&rows).contains(&json!(["tool_result", "exec_command", 3 * 100 + 2 * 200 + 400])), "{rows}");
}

#[test]
fn the_time_between_polls_is_the_models() {
    // The agent stood waiting from 2 to 3, from 5 to 10 and from 12 to 13.
    assert_eq!(polled_to_its_failure().rows("time", "model_ms tools_ms"), json!([[7000, 7000]]));
}

#[test]
fn typing_into_a_command_is_a_call_that_does_not_share_its_failure() {
    let scratch = started(&[poll(5, "p", "\u{3}"), answer(6, "p", "exited with code 130", "^C")]);
    let rows = scratch.rows("tools --sort tool", "tool count errors");
    assert_eq!(rows, json!([["write_stdin", 1, 0], ["exec_command", 1, 1]]));
}

#[test]
fn a_poll_that_codex_refuses_fails_alone() {
    let scratch = started(&[poll(5, "p", ""), output(6, "p", "write_stdin failed: Unknown process id 7")]);
    assert_eq!(commands(&scratch), json!([["go test", 1, 0, 1000]]));
    assert_eq!(scratch.rows("tools --sort tool", "tool errors")[0], json!(["write_stdin", 1]));
}

#[test]
fn a_process_that_outlives_its_turn_is_not_charged_with_the_pause() {
    let next_day = [done(4), task(900, "t2"), poll(901, "p", ""), answer(902, "p", "exited with code 1", "")];
    assert_eq!(commands(&started(&next_day)), json!([["go test", 1, 1, 1000]]));
}

#[test]
fn a_command_that_nobody_polls_has_the_output_that_codex_recorded() {
    let end = json!({"call_id": "c", "exit_code": 1, "aggregated_output": "ok cart\nFAIL coupon\n"});
    assert!(started(&[event(9, "exec_command_end", end)]).run("trajectory .").stdout.contains("FAIL coupon"));
}

#[test]
fn a_script_that_only_polls_is_part_of_the_script_that_began_the_command() {
    let script =
        |second, id, text| item(second, "custom_tool_call", json!({"call_id": id, "name": "exec", "input": text}));
    let printed = |second, id, result: Value| output(second, id, &format!("Script completed\nOutput:\n{result}"));
    let scratch = Scratch::of(&[
        meta(0, "p", json!({})),
        script(1, "a", r#"text(await tools.exec_command({cmd: "go test"}))"#),
        printed(2, "a", json!({"chunk_id": "1", "session_id": 7, "output": "ok cart"})),
        script(3, "b", r#"text(await tools.write_stdin({session_id: 7, chars: ""}))"#),
        printed(8, "b", json!({"chunk_id": "2", "exit_code": 1, "output": "FAIL coupon"})),
    ]);
    assert_eq!(scratch.rows("tools", "tool count errors"), json!([["exec_command", 1, 1]]));
    assert_eq!(commands(&scratch), json!([["go test", 1, 1, 7000]]));
}

#[test]
fn the_excerpt_of_a_failed_test_run_starts_at_its_failure() {
    let printed = format!("{}--- FAIL: TestCoupon (0.00s)\nFAIL\n", "ok  \tshop/tax\t0.3s\n".repeat(9));
    let scratch = started(&[poll(5, "p", ""), answer(6, "p", "exited with code 1", &printed)]);
    let text = scratch.run("trajectory --failed .").stdout;
    assert!(text.contains("--- FAIL: TestCoupon") && !text.contains("shop/tax"), "{text}");
}

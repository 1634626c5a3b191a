//! Why the money went. Sonnet 4.6 costs $3.75 a million for writes, $0.30 for reads and $15 for output.

use serde_json::{Value, json};

use crate::build::claude::*;
use crate::build::*;
use crate::harness::*;

/// A response that reads, writes and puts out these tokens.
pub fn call(second: i32, [read, written, output]: [u64; 3], content: Value) -> Value {
    let usage = json!({"input_tokens": 0, "cache_read_input_tokens": read, "cache_creation_input_tokens": written, "output_tokens": output});
    saying(second, &format!("m{second}"), content)
        .with(json!({"message": {"model": "claude-sonnet-4-6", "usage": usage}}))
}

/// A prompt of 100 tokens, a file of 30,000 and a command's output of 1,000.
pub fn reading(file: &str) -> Vec<Value> {
    vec![
        user(0, "x".repeat(300)),
        call(1, [0, 10_000, 200], json!([tool_use("r", "Read", json!({"file_path": file}))])),
        result(2, "r", "tables"),
        call(3, [10_000, 30_200, 100], json!([tool_use("b", "Bash", json!({"command": "cd db && make test"}))])),
        result(4, "b", "passed"),
        call(5, [40_200, 1100, 500], json!([text("Done.")])),
    ]
}

#[test]
fn each_piece_carries_the_cost_of_every_call_that_sent_it() {
    let expected = json!([
        ["tool_result", "Read", "schema.sql", 60_000, 0.1215],
        ["instructions", null, null, 29_700, 0.043065],
        ["output", null, null, 800, 0.012],
        ["tool_result", "Bash", "make test", 1000, 0.00375],
        ["response", null, null, 500, 0.001185],
        ["prompt", null, null, 300, 0.000435],
    ]);
    let scratch = Scratch::of(&reading("schema.sql"));
    assert_eq!(scratch.rows("spend --by cause,tool,target", "cause tool target tokens cost_usd"), expected);
    assert_eq!(pluck(&scratch.view("show")["causes"], "cause")[0], "tool_result");
}

#[test]
fn a_window_takes_its_calls_from_the_whole_sessions_attribution() {
    // The last call reads the file from the cache.
    let rows = Scratch::of(&reading("schema.sql")).rows(&format!("spend --by tool --since {}", at(5)), "tool cost_usd");
    assert!(list(&rows).contains(&json!(["Read", 0.009])), "{rows}");
}

#[test]
fn the_costliest_pieces_name_the_event_to_open() {
    let rows =
        Scratch::of(&reading("schema.sql")).rows("spend --top 2", "event tool target size_tokens calls cost_usd");
    assert_eq!(rows, json!([[3, "Read", "schema.sql", 30_000, 2, 0.1215], [5, "Bash", "make test", 1000, 1, 0.00375]]));
}

#[test]
fn a_compaction_leaves_the_instructions_and_a_summary_and_is_marked_in_the_chart() {
    let mut lines = reading("schema.sql");
    lines.extend([system(6, "compact_boundary"), call(8, [9900, 2000, 0], json!([text("On.")]))]);
    let scratch = Scratch::of(&lines);
    assert_eq!(
        scratch.rows(&format!("spend --since {}", at(8)), "cause tokens"),
        json!([["summary", 2000], ["instructions", 9900]])
    );
    let chart = scratch.run("spend --width 80 .").exits(0).stdout;
    assert!(chart.contains("4 calls") && chart.contains(&format!("└{}C", "─".repeat(12))), "{chart}");
}

#[test]
fn inferno_draws_the_stacks_whatever_a_file_is_called() {
    let folded = Scratch::of(&reading("a;b 12\nc 7")).run("spend --format folded .").exits(0).stdout;
    assert_eq!(folded.lines().next(), Some("tool_result;Read;a,b_12_c_7 121500"));
    let mut svg = Vec::new();
    inferno::flamegraph::from_lines(&mut Default::default(), folded.lines(), &mut svg).unwrap();
    let svg = String::from_utf8(svg).unwrap();
    assert!(svg.contains("all (181,935 samples") && svg.contains("a,b_12_c_7 (121,500 samples"), "{svg}");
}

#[test]
fn another_models_rates_price_the_same_tokens_and_say_so() {
    let scratch = Scratch::of(&reading("schema.sql"));
    for command in ["summary", "spend"] {
        // Haiku 4.5 costs a third of Sonnet 4.6 in every kind of token.
        let ran = scratch.run(&format!("{command} --as-model claude-haiku-4-5 --json .")).exits(0);
        assert_eq!(ran.json()["total"]["cost_usd"], 0.060645);
        assert!(ran.stderr.contains("assumes equal token counts"));
    }
    scratch.run("summary --as-model no-such-model .").exits(2);
}

#[test]
fn cache_misses_are_listed_with_their_causes() {
    let scratch = Scratch::of(&[
        user(0, "go"),
        call(1, [0, 10_000, 0], json!([])).with(json!({"version": "2.1.0"})),
        user(1000, "on"),
        call(1001, [0, 20_000, 0], json!([])).with(json!({"version": "2.1.0"})),
        user(1002, "on"),
        call(1003, [0, 20_000, 0], json!([])).with(json!({"version": "2.2.0"})),
    ]);
    let rows = scratch.rows("cache --top 5", "event cause rewritten_tokens wasted_usd");
    assert_eq!(rows, json!([[6, "instructions", 20_000, 0.069], [4, "idle", 10_000, 0.0345]]));
    assert_eq!(scratch.json("spend .")["surcharges"]["cache_misses_usd"], 0.1035);
}

#[test]
#[ignore = "needs ABYSS_RECORDED"]
fn recorded_instructions_are_split_into_their_parts() {
    let recorded = std::env::var("ABYSS_RECORDED").unwrap();
    for (agent, parts) in [("claude-code", ["system", "tools"]), ("codex", ["system", "skills"])] {
        let spend = Scratch::new().json(&format!("spend --by cause,target '{recorded}/{agent}'"));
        let rows = pluck(&spend["rows"], "cause target");
        assert!(parts.iter().all(|part| list(&rows).contains(&json!(["instructions", part]))), "{rows}");
    }
}

//! `time`, `tools` and `cache`.

use serde_json::{Value, json};

use crate::build::With;
use crate::build::claude::*;
use crate::harness::{Scratch, pluck};

const STATES: &str = "wall_ms model_ms tools_ms user_ms";

/// Ten seconds of model, a tool of half an hour, twenty of model, then an hour's pause and five of model.
fn long_tool() -> Scratch {
    Scratch::of(&[
        user(0, "go"),
        tool(10, "t", "Bash", json!({"command": "make", "timeout": 3_600_000})),
        result(1810, "t", "ok"),
        answer(1830, "m2", 1),
        user(5430, "more"),
        answer(5435, "m3", 1),
    ])
}

fn cached(second: i32, read: u64, write: u64) -> Value {
    let usage = json!({"input_tokens": 0, "cache_read_input_tokens": read, "cache_creation_input_tokens": write});
    using(second, &format!("m{second}"), usage)
}

fn misses(lines: &[Value]) -> Value {
    let total = json!([Scratch::of(lines).json("cache .")["total"]]);
    pluck(&total, "rewritten_tokens idle_misses model_switch_misses other_misses")[0].clone()
}

#[test]
fn time_is_split_exactly_also_at_the_edges_of_periods_and_windows() {
    let scratch = long_tool();
    assert_eq!(scratch.rows("time", STATES), json!([[5_435_000, 35_000, 1_800_000, 3_600_000]]));
    let by_hour = json!([[3_600_000, 30_000, 1_800_000, 1_770_000], [1_835_000, 5000, 0, 1_830_000]]);
    assert_eq!(scratch.rows("time --by hour", STATES), by_hour);
    assert_eq!(scratch.rows("time --until 2026-11-10T10:01:00Z", STATES), json!([[60_000, 10_000, 50_000, 0]]));
}

#[test]
fn time_names_what_a_single_session_waited_on() {
    assert_eq!(
        pluck(&long_tool().json("time .")["waits"], "name preview waited_ms"),
        json!([["Bash", "make", 1_800_000]])
    );
    let sample = Scratch::new().json("time @testdata/cortex/archive");
    assert_eq!(pluck(&sample["waits"], "kind preview waited_ms")[0], json!(["subagent", "Review the patch", 6000]));
}

#[test]
fn tools_have_counts_and_percentiles_without_the_lost_ones() {
    // The nth run takes n seconds and prints n bytes; every fifth fails, and the even ones are a subagent's.
    let run = |n: i32| {
        let (id, ending) = (format!("t{n}"), if n % 5 == 0 { failure } else { result });
        let lines = [tool(n * 100, &id, "Bash", json!({"command": id})), ending(n * 101, &id, &"x".repeat(n as usize))];
        if n % 2 == 0 { of_agent("a1", &lines) } else { lines.to_vec() }
    };
    let lines: Vec<_> = (1..=20).flat_map(run).chain([tool(5000, "lost", "Bash", json!({}))]).collect();
    let scratch = Scratch::of(&lines);
    assert_eq!(
        scratch.rows("tools", "tool count errors lost total_ms p50_ms p95_ms max_ms result_bytes"),
        json!([["Bash", 21, 4, 1, 210_000, 10_000, 19_000, 20_000, 210]])
    );
    assert_eq!(scratch.rows("tools --by subagent", "count"), json!([10, 11]));
    let slowest = json!([["s1", "a1", "t20", 20_000], ["s1", "main", "t19", 19_000]]);
    assert_eq!(scratch.rows("tools --slowest 2", "session_id agent_id preview duration_ms"), slowest);
}

#[test]
fn a_miss_is_a_shortfall_of_1024_tokens_or_more() {
    assert_eq!(misses(&[cached(1, 4000, 1000), cached(2, 3977, 1023)]), json!([0, 0, 0, 0]));
    assert_eq!(misses(&[cached(1, 4000, 1000), cached(2, 3976, 2000)]), json!([1024, 0, 0, 1]));
}

#[test]
fn no_more_is_rewritten_than_was_sent_uncached() {
    assert_eq!(misses(&[cached(1, 9000, 0), cached(2, 1000, 300)]), json!([300, 0, 0, 1]));
}

#[test]
fn a_compaction_or_another_agent_is_no_miss() {
    let (full, empty) = (cached(1, 9000, 0), cached(3, 0, 2000));
    assert_eq!(misses(&[full.clone(), system(2, "compact_boundary"), empty.clone()]), json!([0, 0, 0, 0]));
    assert_eq!(misses(&[vec![full], of_agent("a1", &[empty])].concat()), json!([0, 0, 0, 0]));
}

#[test]
fn a_miss_is_put_down_to_idling_past_the_lifetime_or_to_a_switch_of_model() {
    let after = |first: Value, second| misses(&[first, user(second, "more"), cached(second + 1, 0, 5000)]);
    let for_an_hour = json!({"message": {"usage": {"cache_creation": {"ephemeral_1h_input_tokens": 5000}}}});
    assert_eq!(after(cached(0, 0, 5000), 299), json!([5000, 0, 0, 1]));
    assert_eq!(after(cached(0, 0, 5000), 301), json!([5000, 1, 0, 0]));
    assert_eq!(after(cached(0, 0, 5000).with(for_an_hour), 3000), json!([5000, 0, 0, 1]));
    assert_eq!(
        after(cached(0, 0, 5000).with(json!({"message": {"model": "claude-haiku-4-5"}})), 9),
        json!([5000, 0, 1, 0])
    );
}

#[test]
fn waste_is_what_the_rewritten_tokens_cost_above_the_read_rate() {
    let scratch = Scratch::of(&[cached(1, 0, 100_000), cached(2, 20_000, 80_000)]);
    // 80,000 tokens at $6.25 a million in place of $0.50, and 20,000 of 200,000 read from the cache.
    assert_eq!(scratch.rows("cache", "wasted_usd hit_ratio"), json!([[0.46, 0.1]]));
}

//! The timeline as it is drawn in a terminal.

use serde_json::json;
use unicode_width::UnicodeWidthStr;

use crate::all_formats::SMALL;
use crate::build::With;
use crate::build::claude::*;
use crate::generate::{Format, Script, Shape};
use crate::harness::Scratch;

fn row<'t>(chart: &'t str, label: &str) -> &'t str {
    chart.lines().find(|line| line.starts_with(label)).unwrap_or_else(|| panic!("no {label} in\n{chart}"))
}

/// A call of 10 s, a tool of 30 s, a call of 10 s; then, three hours later, another turn.
fn two_turns() -> Scratch {
    Scratch::of(&[
        user(0, "go"),
        tool(10, "t", "Bash", json!({"command": "make all"})),
        failure(40, "t", "no"),
        answer(50, "m2", 1),
        user(10_850, "more"),
        answer(10_860, "m3", 1),
    ])
}

#[test]
fn states_take_room_by_their_length_and_a_long_pause_is_folded() {
    let chart = two_turns().run("timeline --width 100 .").exits(0).stdout;
    let count = |mark| row(&chart, "main").matches(mark).count();
    assert!(count('▒').abs_diff(count('█')) <= 2 && count('▒') > 30, "{chart}");
    assert!(count('┆') == 1 && row(&chart, "idle").contains("┆3h"), "{chart}");
    assert!(chart.lines().any(|line| line.contains("30.0s") && line.contains("make all") && line.contains("failed")));
}

#[test]
fn a_clip_zooms() {
    let chart = two_turns().run("timeline --width 100 --from 15s --to 35s .").exits(0).stdout;
    assert!(row(&chart, "main").matches('▒').count() > 70 && !row(&chart, "main").contains('█'), "{chart}");
}

#[test]
fn subagents_form_a_tree_with_their_marks_and_hosts_have_rows() {
    let chart = Scratch::new().run("timeline --width 160 --to 1m15s @testdata/cortex/archive").exits(0).stdout;
    let nested = row(&chart, "│ └ Read issue 7");
    assert!(nested.find('▸') < nested.find('█') && nested.find('█') < nested.find('◂') && nested.contains('▸'));
    assert!(row(&chart, "docs.example.org").ends_with("1 request"));
}

#[test]
fn a_hundred_subagents_fit_any_width() {
    let scratch = Scratch::generated(&[Script::new(1, Shape { subagents: 100, ..SMALL })], Format::Cortex);
    for width in [40, 60, 80, 160] {
        let chart = scratch.run(&format!("timeline --width {width} .")).exits(0).stdout;
        assert_eq!(chart.lines().filter(|line| line.starts_with(['├', '└'])).count(), 100);
        assert!(chart.lines().all(|line| line.width() <= width), "{chart}");
    }
}

#[test]
fn wide_characters_keep_the_columns_in_line() {
    let spawn = tool(1, "t", "Agent", json!({"description": "调查缓存失效的问题 🔍 以及所有相关的测试和文档"}));
    let returned = result(9, "t", "done").with(json!({"toolUseResult": {"agentId": "a1"}}));
    let child = of_agent("a1", &[user(2, "look"), answer(8, "m2", 1)]);
    let scratch = Scratch::with(&[("s1.jsonl", &[user(0, "修复"), spawn, returned]), ("agent-a1.jsonl", &child)]);
    let chart = scratch.run("timeline --width 80 .").exits(0).stdout;
    assert_eq!([row(&chart, "main").width(), row(&chart, "└ 调查").width()], [80, 80], "{chart}");
}

//! The real pages in a real browser.

mod charts;
mod commits;
mod conversation;
mod driver;
mod links;
mod list;
mod navigation;
mod overview;
mod tables;
mod timeline;

use driver::Browser;
use serde_json::{Value, json};

use crate::all_formats::SMALL;
use crate::build::With;
use crate::build::claude::*;
use crate::generate::{Format, Script, Shape};
use crate::harness::Scratch;

const SHIFT: &str = "\u{e008}";
const CONTROL: &str = "\u{e009}";
const RIGHT_ARROW: &str = "\u{e014}";
const MARKUP: &str = r#"</script><!--<img src="x.png" onerror="window.ran = 1"><script>window.ran = 1</script>"#;

fn open(scratch: &Scratch, command: &str) -> Browser {
    scratch.run(&format!("{command} -o page.html")).exits(0);
    let browser = Browser::start();
    browser.open(&scratch.path("page.html"));
    browser
}

/// A call of ten seconds, a tool of eighty, and another call of ten.
fn one_long_tool(words: &str) -> Scratch {
    Scratch::of(&[
        user(0, words),
        tool(10, "t", "Bash", json!({"command": words})).with(json!({"message": {"model": words}})),
        result(90, "t", words),
        saying(100, "m2", json!([text(words)])),
    ])
}

/// A move of the pointer onto the row of tools, which is the lowest, in the middle of the axis.
fn onto_the_tool(browser: &Browser) -> Value {
    let place = browser.evaluate("(({x, width, bottom}) => [x + width * 0.6, bottom - 12].map(Math.round))(document.querySelector('canvas').getBoundingClientRect())");
    json!({"type": "pointerMove", "x": place[0], "y": place[1]})
}

fn click(browser: &Browser, place: Value) {
    browser.act("pointer", json!([place, {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}]));
}

#[test]
#[ignore = "needs chromedriver"]
fn a_timeline_draws_every_span() {
    let browser = open(&Scratch::new(), "timeline @testdata/cortex/archive");
    // 30 calls, a failed request, 22 tools, 2 jobs and 47 requests to hosts.
    assert_eq!(browser.text("output"), "0s to 10m 40s · 102 of 102 spans");
    let colours = "new Set(new Uint32Array(document.querySelector('canvas').getContext('2d').getImageData(0, 0, 1200, 500).data.buffer)).size";
    assert!(browser.evaluate(colours).as_u64() > Some(10));
    assert_eq!(browser.complaints(), [Value::Null; 0]);
}

#[test]
#[ignore = "needs chromedriver"]
fn keys_and_the_mouse_zoom_and_pan() {
    let scratch = one_long_tool("make");
    let browser = open(&scratch, "timeline s1.jsonl");
    browser.press("+");
    assert_eq!(browser.text("output"), "25.0s to 1m 15s · 1 of 3 spans");
    browser.holding(SHIFT, || browser.press(RIGHT_ARROW));
    assert_eq!(browser.text("output"), "35.0s to 1m 25s · 1 of 3 spans");
    browser.press("0");
    assert_eq!(browser.text("output"), "0s to 1m 40s · 3 of 3 spans");
    let place = onto_the_tool(&browser);
    let wheel = place.clone().with(json!({"type": "scroll", "deltaX": 0, "deltaY": -600}));
    browser.holding(CONTROL, || browser.act("wheel", json!([wheel])));
    assert!(browser.text("output").ends_with("1 of 3 spans"));
    let zoomed = browser.text("output");
    let drag = json!({"type": "pointerMove", "origin": "pointer", "x": 200, "y": 0});
    browser
        .act("pointer", json!([place, {"type": "pointerDown", "button": 0}, drag, {"type": "pointerUp", "button": 0}]));
    assert!(browser.text("output") < zoomed, "{zoomed}");
    assert_eq!(browser.complaints(), [Value::Null; 0]);
}

#[test]
#[ignore = "needs chromedriver"]
fn hovering_describes_a_span_and_a_click_gives_the_command_that_opens_it() {
    let scratch = one_long_tool("make all");
    let browser = open(&scratch, "timeline s1.jsonl");
    browser.act("pointer", json!([onto_the_tool(&browser)]));
    assert!(browser.text(".tip").contains("make all"));
    click(&browser, onto_the_tool(&browser));
    assert!(browser.text(".details").contains("make all\nmain · at 10.0s · 1m 20s"));
    let command = browser.text(".details code");
    assert_eq!(scratch.run(command.strip_prefix("abyss ").unwrap()).json()["message"]["content"][0]["id"], "t");
}

#[test]
#[ignore = "needs chromedriver"]
fn ten_thousand_spans_are_all_drawn() {
    let script = Script::new(1, Shape { turns: 100, calls_per_turn: 51, subagents: 0, ..SMALL });
    let browser = open(&Scratch::generated(&[script], Format::ClaudeCode), "timeline .claude");
    let status = browser.text("output");
    assert!(status.ends_with("· 10100 of 10100 spans"), "{status}");
}

#[test]
#[ignore = "needs chromedriver"]
fn markup_in_session_text_stays_text_on_every_page() {
    let (scratch, browser) = (one_long_tool(MARKUP), Browser::start());
    for command in
        ["timeline --out-dir timeline", "trajectory -o trajectory.html", "report -o report.html", "show -o show.html"]
    {
        scratch.run(&format!("{command} --format html s1.jsonl")).exits(0);
    }
    scratch.run("site --out-dir site s1.jsonl").exits(0);
    let pages = "timeline/index.html trajectory.html report.html show.html site/index.html site/sessions.html site/claude-code_s1.html timeline/claude-code_s1.html";
    for page in pages.split(' ') {
        browser.open(&scratch.path(page));
        browser.press("nn");
        assert!(browser.text("main").contains(&MARKUP[..40]), "{page}");
        assert_eq!(browser.evaluate("[window.ran, document.images.length]"), json!([null, 0]), "{page}");
        assert_eq!(browser.complaints(), [Value::Null; 0], "{page}");
    }
    assert!(browser.text(".details").contains(&MARKUP[..40]));
    // The policy forbids even what the page's own script might be tricked into.
    browser.evaluate("document.body.append(Object.assign(new Image(), {src: 'x.png'}))");
    assert!(browser.complaints().iter().any(|complaint| complaint.to_string().contains("Content Security Policy")));
}

#[test]
#[ignore = "needs chromedriver"]
fn a_trajectory_folds_its_tools_without_scripts() {
    let scratch = one_long_tool("make");
    scratch.write("s1.jsonl", scratch.read("s1.jsonl").replace(r#""content":"make"}]"#, r#""content":"all built"}]"#));
    let page = scratch.run("trajectory --format html s1.jsonl").exits(0).stdout;
    scratch.write("page.html", page.split_once("<script>").unwrap().0);
    let browser = Browser::start();
    browser.open(&scratch.path("page.html"));
    assert!(!browser.text("main").contains("all built"));
    browser.click(".call summary");
    assert!(browser.text("main").contains("all built"));
}

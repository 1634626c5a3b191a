//! From a report to a tool's result and back, by mouse, keyboard and address, on a desk and on a phone.

use serde_json::{Value, json};

use super::driver::Browser;
use super::{MARKUP, click, one_long_tool, onto_the_tool, open};
use crate::build::claude::*;
use crate::build::*;
use crate::harness::*;

const ESCAPE: &str = "\u{e00c}";
const SESSION: &str = "site/claude-code_7f3a9c1e-52d4-4b8a-9e61-0c2d7b5a4f10.html";

fn site(scratch: &Scratch, input: &str, page: &str) -> Browser {
    scratch.run(&format!("site --out-dir site {input}")).exits(0);
    let browser = Browser::start();
    browser.open(&scratch.path(page));
    browser
}

#[test]
#[ignore = "needs chromedriver"]
fn a_figure_leads_to_sessions_that_add_up_to_it_and_a_failing_tool_to_its_output() {
    let scratch = Scratch::new();
    let browser = site(&scratch, "@testdata/archive", "site/index.html");
    browser.click("td a[href='sessions.html?model=claude-sonnet-5']");
    let cost = scratch.json("summary --model claude-sonnet-5 @testdata/archive")["total"]["cost_usd"].as_f64().unwrap();
    let total = browser.text("output");
    assert!(total.starts_with("2 of 4 sessions · ") && total.ends_with(&format!(" · ${cost:.2}")), "{total}");
    browser.back();
    browser.click("a[href='tools.html#failing-1']");
    browser.click(":target tbody a");
    assert!(browser.shows(".current.failed .result") && browser.text(".current").contains("cargo test"));
    browser.click("nav a");
    assert_eq!(browser.text("h1"), "Agent usage report");
}

#[test]
#[ignore = "needs chromedriver"]
fn a_list_of_5000_sessions_is_sorted_and_filtered_and_its_address_restores_that() {
    let scratch = Scratch::new();
    let session = |number: i32| {
        of_session(
            &format!("s{number}"),
            &[
                user(number, format!("task {number}")),
                answer(number + 9000, &format!("m{number}"), 1000 * number as u64),
            ],
        )
    };
    scratch.write("in.jsonl", jsonl(&(1..=5000).flat_map(session).collect::<Vec<_>>()));
    let browser = site(&scratch, "in.jsonl", "site/sessions.html");
    assert_eq!(browser.text("tbody a"), "task 5000");
    assert_eq!(browser.evaluate("document.querySelectorAll('tbody tr').length"), 200);
    browser.click("[data-sort=cost]");
    browser.click("input");
    browser.press("499");
    browser.reopen();
    // 499, 1499, 2499, 3499, 4499, and 4990 to 4999.
    assert!(browser.text("output").starts_with("15 of 5,000 sessions"));
    assert_eq!(browser.text("tbody a"), "task 499");
}

#[test]
#[ignore = "needs chromedriver"]
fn a_span_shows_its_output_at_the_chart_and_leads_to_the_conversation_and_back() {
    let scratch = one_long_tool("make all");
    scratch
        .write("s1.jsonl", scratch.read("s1.jsonl").replace(r#""content":"make all"}]"#, r#""content":"all built"}]"#));
    let browser = open(&scratch, "show s1.jsonl");
    click(&browser, onto_the_tool(&browser));
    assert!(browser.shows(".details .result") && browser.text(".details .result") == "all built");
    browser.click(".details a");
    assert!(browser.shows("#e2 .result"));
    browser.click("#e2 a[href*=span]");
    assert!(browser.shows("canvas") && browser.text(".details").contains("all built"));
    assert_eq!(browser.complaints(), [Value::Null; 0]);
}

#[test]
#[ignore = "needs chromedriver"]
fn the_keyboard_stops_at_waits_keeps_the_selection_in_view_and_the_address_restores_it() {
    let scratch = Scratch::of(&[user(0, "a"), answer(2, "a", 1), user(60, "b"), answer(100, "b", 1)]);
    let browser = open(&scratch, "timeline s1.jsonl");
    browser.press("nn");
    assert!(browser.text(".details").starts_with("waiting on you"));
    browser.press("p+++");
    assert!(browser.text("output").ends_with("1 of 2 spans"));
    let state = || [browser.text("output"), browser.text(".details")];
    let before = state();
    browser.reopen();
    assert_eq!(state(), before);
    browser.press("nnz");
    assert_eq!(browser.text("output"), "40.0s to 1m 40s · 1 of 2 spans");
    browser.press(ESCAPE);
    assert!(browser.text(".details").starts_with("Click a span"));
}

#[test]
#[ignore = "needs chromedriver"]
fn a_row_of_the_longest_waits_shows_its_span_and_the_wheel_scrolls_a_whole_chart() {
    let scratch = Scratch::new();
    let browser = site(&scratch, "@testdata/archive", SESSION);
    browser.act("wheel", json!([onto_the_tool(&browser).with(json!({"type": "scroll", "deltaX": 0, "deltaY": 100}))]));
    assert!(browser.evaluate("scrollY").as_f64() > Some(0.0) && browser.text("output").starts_with("0s to 2h 34m"));
    browser.click(".waits td");
    assert!(browser.text(".details").contains("cargo test --workspace"));
    // It lasts 6m 10s from 8m 34s, and gets a tenth of that on each side.
    let status = browser.text("output");
    assert!(status.starts_with("7m 5") && status.contains(" to 15m 2"), "{status}");
}

#[test]
#[ignore = "needs chromedriver"]
fn a_return_is_told_from_a_spawn() {
    let scratch = Scratch::new();
    let timeline = &scratch.json("timeline @testdata/cortex/archive")["sessions"][0];
    let browser = open(&scratch, "timeline @testdata/cortex/archive");
    for back in list(&timeline["returns"]) {
        browser.open(&scratch.path(&format!("page.html#span=return-e{}", back["event"])));
        assert!(browser.text(".details").contains(" returned to "), "{back}");
    }
    assert!(!list(&timeline["returns"]).is_empty());
}

#[test]
#[ignore = "needs chromedriver"]
fn failures_are_counted_on_their_folds_and_stepped_through() {
    let mut lines = vec![user(0, "go"), tool(1, "a", "Bash", json!({})), failure(2, "a", "first")];
    lines.extend(of_agent("x", &[user(3, "task"), tool(4, "b", "Bash", json!({})), failure(5, "b", "second")]));
    let scratch = Scratch::of(&lines);
    let browser = open(&scratch, "trajectory s1.jsonl");
    assert_eq!([browser.text("#t1 .failures"), browser.text(".stream .failures")], ["2 failures", "1 failure"]);
    for (key, output) in [("f", "first"), ("f", "second"), ("F", "first"), ("F", "second")] {
        browser.press(key);
        assert_eq!(browser.text(".current .result"), output);
    }
    browser.reopen();
    assert!(browser.shows(".stream .current .result"));
}

#[test]
#[ignore = "needs chromedriver"]
fn on_a_phone_no_page_is_wider_than_the_screen_and_details_are_on_it() {
    let scratch = Scratch::new();
    let browser = site(&scratch, "@testdata/archive", "site/index.html");
    browser.become_a_phone();
    for page in ["site/index.html", "site/sessions.html", SESSION] {
        browser.open(&scratch.path(page));
        assert_eq!(browser.evaluate("document.documentElement.scrollWidth <= innerWidth"), true, "{page}");
        let costs = "[...document.querySelectorAll('th')].filter((it) => it.innerText == 'Cost')";
        assert_eq!(
            browser.evaluate(&format!("{costs}.every((it) => it.getBoundingClientRect().right <= innerWidth)")),
            true,
            "{page}"
        );
        let labels = "[...document.querySelectorAll('svg text')].map((it) => it.getBoundingClientRect().height)";
        assert_eq!(
            browser.evaluate(&format!("{labels}.every((height) => height == 0 || height > 10)")),
            true,
            "{page}"
        );
    }
    browser.click("[data-key=n]");
    assert!(browser.shows(".details.chosen .controls"));
}

#[test]
#[ignore = "needs chromedriver"]
fn hostile_text_stays_text_in_prose_fields_diffs_charts_and_filters() {
    let markdown = format!(
        "{MARKUP}\n\n![a](x.png) [b](javascript:window.ran=1) <a href=x>c</a>\n\n```\"><img src=x>\n{MARKUP}\n```"
    );
    let edit = json!({"file_path": MARKUP, "old_string": MARKUP, "new_string": markdown, MARKUP: MARKUP});
    let lines = [
        user(0, &*markdown),
        tool(5, "e", "Edit", edit),
        failure(9, "e", MARKUP),
        tool(12, "t", MARKUP, json!({})),
        failure(14, "t", MARKUP),
    ];
    let scratch = Scratch::with(&[(
        "in/<img src=x>/s.jsonl",
        &each_with(&lines, json!({"cwd": "/p/<img src=x>", "sessionId": MARKUP})),
    )]);
    let browser = site(&scratch, "in", "site/index.html");
    for link in [
        "a[href^='tools.html#']",
        "nav a",
        "a[href^='sessions.html?'][href*='=%3C']",
        "tbody a",
        "[data-key=n]",
        "[data-key=n]",
    ] {
        assert_eq!(browser.evaluate("[window.ran, document.images.length]"), json!([null, 0]), "{link}");
        browser.click(link);
    }
    assert!(browser.text(".details .diff pre").contains(MARKUP));
    assert_eq!(
        browser.evaluate("[window.ran, document.querySelectorAll('img, .content [href]').length]"),
        json!([null, 0])
    );
}

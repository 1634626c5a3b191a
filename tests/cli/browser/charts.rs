//! Charts by mouse, keyboard and finger, and where their marks lead.

use serde_json::{Value, json};

use super::driver::Browser;
use super::open;
use crate::build::claude::*;
use crate::harness::*;
use crate::spend::{call, reading};

const TAB: &str = "\u{e004}";
const ENTER: &str = "\u{e007}";
const ESCAPE: &str = "\u{e00c}";
const END: &str = "\u{e010}";
const HOME: &str = "\u{e011}";
const LEFT: &str = "\u{e012}";
const UP: &str = "\u{e013}";
const RIGHT: &str = "\u{e014}";
const DOWN: &str = "\u{e015}";

/// The first line of the tooltip, or nothing if it is hidden.
fn tip(browser: &Browser) -> String {
    let text = browser.evaluate("document.querySelector('.tip:not([hidden])')?.innerText ?? ''");
    text.as_str().unwrap().lines().next().unwrap_or_default().to_owned()
}

fn focus(browser: &Browser, selector: &str) {
    browser.evaluate(&format!("document.querySelector(`{selector}`).focus()"));
}

/// A move of the pointer to the middle of a mark, and `beside` pixels to the right.
fn onto(browser: &Browser, mark: &str, beside: i32) -> Value {
    let area = format!("document.querySelector(`{mark} rect`)");
    browser.evaluate(&format!("{area}.scrollIntoView({{block: 'center'}})"));
    let middle = format!("({{x, y, width, height}}) => [x + width / 2 + {beside}, y + height / 2].map(Math.round)");
    let place = browser.evaluate(&format!("({middle})({area}.getBoundingClientRect())"));
    json!({"type": "pointerMove", "x": place[0], "y": place[1]})
}

/// 500 calls, each 100 tokens larger than the one before. A file adds 30,000 more to call 101, and a compaction leaves
/// 12,000 in call 302.
fn long_session() -> Scratch {
    let mut lines = vec![user(0, "go")];
    let mut cached = 0;
    for number in 1..=500 {
        let second = number * 3;
        let (read, written) = match number {
            1 => (0, 10_000),
            101 => (cached, 30_100),
            302 => (0, 12_000),
            _ => (cached, 100),
        };
        cached = read + written;
        let content = if number == 100 { tool_use("r", "Read", json!({"file_path": "big.sql"})) } else { text("On.") };
        lines.push(call(second, [read, written, 100], json!([content])));
        lines.extend((number == 100).then(|| result(second + 1, "r", "many tables")));
        lines.extend((number == 301).then(|| system(second + 1, "compact_boundary")));
    }
    Scratch::of(&lines)
}

#[test]
#[ignore = "needs chromedriver"]
fn a_chart_is_one_tab_stop_whose_keys_read_each_value_and_follow_its_link() {
    let scratch = Scratch::of(&reading("schema.sql"));
    let browser = open(&scratch, "show s1.jsonl");
    let view = browser.text("output");
    focus(&browser, ".flame a");
    // The file cost $0.1215 and the command $0.00375, of $0.181935.
    for (key, shown) in [
        ("", "tool_result: $0.13, 68.8%"),
        (DOWN, "tool_result › Read: $0.12, 66.8%"),
        (RIGHT, "tool_result › Bash: $0.0037, 2.1%"),
        (UP, "tool_result: $0.13, 68.8%"),
        (RIGHT, "instructions: $0.04, 23.7%"),
        (TAB, "Call 1: 10.0k tokens"),
        (LEFT, "Call 1: 10.0k tokens"),
        (END, "Call 3: 41.3k tokens"),
        (HOME, "Call 1: 10.0k tokens"),
        (RIGHT, "Call 2: 40.2k tokens"),
    ] {
        browser.press(key);
        assert_eq!(tip(&browser), shown);
        assert!(browser.evaluate("document.activeElement.ariaLabel").as_str().unwrap().starts_with(shown));
    }
    assert_eq!(browser.text("output"), view, "the timeline has not taken the arrow keys");
    browser.press(ESCAPE);
    assert_eq!(tip(&browser), "");
    browser.press(TAB);
    assert_eq!(browser.evaluate("document.activeElement.closest('.marks')"), Value::Null);
    focus(&browser, ".columns [tabindex='0']");
    browser.press(ENTER);
    assert!(browser.text(".current").contains("schema.sql"));
    assert_eq!(tip(&browser), "");
    assert_eq!(browser.complaints(), [Value::Null; 0]);
}

#[test]
#[ignore = "needs chromedriver"]
fn the_mouse_shows_a_value_in_every_kind_of_chart_and_one_click_follows_the_link() {
    let scratch = Scratch::of(&reading("schema.sql"));
    let browser = open(&scratch, "show s1.jsonl");
    let second_call = ".columns a:nth-of-type(2)";
    for (mark, shown) in [(".band a", "model "), (".flame a", "tool_result: "), (second_call, "Call 2: ")] {
        browser.act("pointer", json!([onto(&browser, mark, 0)]));
        assert!(tip(&browser).starts_with(shown), "{mark}");
    }
    super::click(&browser, onto(&browser, second_call, 0));
    assert!(browser.text(".current").contains("schema.sql"));
}

#[test]
#[ignore = "needs chromedriver"]
fn a_first_tap_shows_a_value_and_a_second_near_it_follows_the_link() {
    let scratch = long_session();
    let browser = open(&scratch, "show s1.jsonl");
    browser.become_a_phone();
    let step = ".columns a[aria-label^='Call 101:']";
    browser.tap_at(onto(&browser, step, 60));
    assert!(tip(&browser).starts_with("Call 2"), "{}", tip(&browser));
    browser.tap_at(onto(&browser, step, 0));
    assert!(tip(&browser).starts_with("Call 101:"), "{}", tip(&browser));
    assert_eq!(browser.evaluate("location.hash"), "");
    // The columns are under two pixels wide.
    browser.tap_at(onto(&browser, step, 6));
    assert!(browser.text(".current").contains("big.sql"));
}

#[test]
#[ignore = "needs chromedriver"]
fn a_column_of_several_calls_gives_one_call_with_its_own_tokens_and_leads_to_what_it_added() {
    let scratch = long_session();
    let browser = open(&scratch, "show s1.jsonl");
    let columns =
        browser.evaluate("[...document.querySelectorAll('.columns a')].map((it) => [it.ariaLabel, it.textContent])");
    assert!((150..=240).contains(&list(&columns).len()));
    for column in list(&columns) {
        let label = column[0].as_str().unwrap();
        let number: u32 = label["Call ".len()..].split_once(':').unwrap().0.parse().unwrap();
        let tokens = match number {
            ..=100 => 10_000 + 100 * (number - 1),
            101..=301 => 40_000 + 100 * (number - 1),
            _ => 12_000 + 100 * (number - 302),
        };
        assert!(label.starts_with(&format!("Call {number}: {:.1}k tokens", f64::from(tokens) / 1000.0)), "{label}");
        assert_eq!(column[1] == "C", number == 302, "{label}");
    }
    assert!(list(&columns).iter().any(|column| column[1] == "C"));
    focus(&browser, ".columns a[aria-label^='Call 101:']");
    assert!(browser.text(".tip").contains("Largest addition: Read, 30.0k tokens"));
    browser.press(ENTER);
    assert!(browser.shows(".current .result") && browser.text(".current").contains("30.0k tokens"));
}

#[test]
#[ignore = "needs chromedriver"]
fn a_box_shows_its_label_and_its_amount_whole_or_not_at_all() {
    let scratch = Scratch::of(&reading("schema.sql"));
    let browser = open(&scratch, "show s1.jsonl");
    let words = "[...document.querySelectorAll('.flame span')].map((it) => [it.textContent, it.getBoundingClientRect(), it.closest('a').querySelector('rect').getBoundingClientRect()]).filter(([, word, box]) => word.top < box.bottom - 2)";
    let mut seen = Vec::new();
    for width in [1280, 700, 390, 320] {
        browser.resize(width);
        assert_eq!(browser.evaluate(&format!("{words}.filter(([, word, box]) => word.right > box.right)")), json!([]));
        seen.push(browser.evaluate(&format!("{words}.map(([text]) => text)")));
    }
    assert!(list(&seen[0]).contains(&json!("instructions")) && !list(&seen[3]).contains(&json!("instructions")));
    assert!(list(&seen[3]).contains(&json!("tool_result")));
}

#[test]
#[ignore = "needs chromedriver"]
fn a_box_leads_to_its_costliest_pieces_and_each_of_those_to_its_entry() {
    let scratch = Scratch::of(&reading("schema.sql"));
    let browser = open(&scratch, "show s1.jsonl");
    let boxes = browser.evaluate("[...document.querySelectorAll('.flame a')].map((it) => [it.ariaLabel, document.querySelector(it.getAttribute('href') + ' .total').textContent])");
    // Five causes, two tools and their two targets.
    assert_eq!(list(&boxes).len(), 9);
    for each in list(&boxes) {
        let amount = each[0].as_str().unwrap().split_once(": ").unwrap().1.split_once(", ").unwrap().0;
        assert!(each[1].as_str().unwrap().contains(amount), "{each}");
    }
    browser.click("#spend td a[href*='spend-']");
    assert!(browser.shows(":target .total") && browser.text(":target .total").contains("$0.12"));
    assert!(!browser.text(":target").contains("make test"));
    browser.click(":target td a");
    assert!(browser.shows(".current .result") && browser.text(".current").contains("schema.sql"));
    // Even the least piece states its figures where its link lands.
    for (cause, figures) in [("output", ["500 tokens", "$0.0075"]), ("prompt", ["100 tokens", "$0.0004"])] {
        browser.evaluate(&format!("location.hash = 'spend-{cause}'"));
        browser.click(":target td a");
        assert!(figures.iter().all(|figure| browser.text(".current").contains(figure)), "{cause}");
    }
}

#[test]
#[ignore = "needs chromedriver"]
fn a_cache_miss_is_listed_with_its_pause_tokens_and_cost_and_leads_to_its_call() {
    let reply = |second, tokens, words| call(second, tokens, json!([text(words)]));
    let lines =
        [user(0, "a"), reply(1, [0, 120_000, 0], "First."), user(7201, "b"), reply(7202, [0, 120_000, 0], "Again.")];
    let scratch = Scratch::of(&lines);
    let browser = open(&scratch, "show s1.jsonl");
    // Writing costs $3.45 a million more than reading.
    let row = browser.text("#misses tbody tr");
    assert!(["2h 00m", "120.0k", "$0.41"].iter().all(|figure| row.contains(figure)), "{row}");
    browser.click("#misses td a");
    assert!(browser.text(".current").contains("Again."));
}

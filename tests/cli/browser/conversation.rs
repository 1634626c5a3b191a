//! Finding one's way in a long conversation.

use serde_json::{Value, json};

use super::driver::Browser;
use super::open;
use crate::build::claude::*;
use crate::conversation::costly_session;
use crate::harness::Scratch;

const TAB: &str = "\u{e004}";
const ENTER: &str = "\u{e007}";
const END: &str = "\u{e010}";
const DOWN_ARROW: &str = "\u{e015}";

/// Nine turns, each with an ask, a remark, 240 tools of which the 100th fails, and an answer. That is enough for a
/// browser to lay out only the turns in view. Turn `n` starts at event `483 * (n - 1) + 1`.
fn long_conversation() -> (Scratch, Browser) {
    let mut lines = Vec::new();
    for turn in 1..=9 {
        let start = turn * 1000;
        lines.push(user(start, format!("Ask {turn}")));
        lines.push(saying(start + 1, &format!("r{turn}"), json!([text("Let me look.")])));
        for number in 1..=240 {
            let (at, id) = (start + 2 * number, format!("t{turn}-{number}"));
            lines.push(tool(at, &id, "Bash", json!({"command": format!("step {turn}-{number}")})));
            lines.push(if number == 100 {
                failure(at + 1, &id, &format!("broke {turn}"))
            } else {
                result(at + 1, &id, "ok")
            });
        }
        lines.push(saying(start + 900, &format!("a{turn}"), json!([text(&format!("Answer {turn}"))])));
    }
    let scratch = Scratch::of(&lines);
    let browser = open(&scratch, "trajectory s1.jsonl");
    assert_eq!(browser.evaluate("document.querySelectorAll('.conversation.long').length"), 1);
    (scratch, browser)
}

#[test]
#[ignore = "needs chromedriver"]
fn an_address_lands_on_its_entry_past_unseen_turns_folds_and_the_switch() {
    let (scratch, browser) = long_conversation();
    // The result of the 50th tool of turn 7.
    browser.open(&scratch.path("page.html#e3000"));
    assert!(browser.shows(".current .result") && browser.text(".current").contains("step 7-50"));
    browser.press("a");
    browser.click("#t2 > summary");
    browser.evaluate("location.hash = 'e585'");
    assert!(browser.shows(".current .result") && browser.text(".current").contains("step 2-50"));
    assert_eq!(browser.complaints(), [Value::Null; 0]);
}

#[test]
#[ignore = "needs chromedriver"]
fn keys_go_by_turns_and_to_the_end_and_a_switch_leaves_asks_and_answers() {
    let (scratch, browser) = long_conversation();
    browser.press("jjjjk");
    assert!(browser.shows("#t3 > summary") && browser.text("#t3 > summary").ends_with("Ask 3"));
    browser.open(&scratch.path("page.html"));
    browser.press(END);
    assert!(browser.shows("#t9 > :last-child"));
    assert!(browser.text("#t9 > :last-child").ends_with("Answer 9"));
    browser.press("k");
    assert!(browser.shows("#t9 > summary"));
    browser.press("a");
    let shown =
        "[...document.querySelectorAll('.content')].filter((it) => it.checkVisibility()).map((it) => it.innerText)";
    let dialogue: Vec<String> = (1..=9).flat_map(|turn| [format!("Ask {turn}"), format!("Answer {turn}")]).collect();
    assert_eq!(browser.evaluate(shown), json!(dialogue));
    assert!(browser.shows("#t9 > summary"));
}

#[test]
#[ignore = "needs chromedriver"]
fn the_next_failure_is_the_one_below_the_place_that_was_scrolled_to() {
    let (_scratch, browser) = long_conversation();
    browser.press("f");
    assert_eq!(browser.text("output"), "1 of 9");
    browser.evaluate("document.querySelector('#t5 > :nth-child(150)').scrollIntoView()");
    browser.click("[data-press=f]");
    assert_eq!([browser.text("output"), browser.text(".current .result")], ["6 of 9", "broke 6"]);
    assert!(browser.shows(".current .result"));
    browser.press("F");
    assert_eq!(browser.text("output"), "5 of 9");
}

#[test]
#[ignore = "needs chromedriver"]
fn tab_passes_a_conversation_in_a_few_stops_and_arrows_move_within_it() {
    let (_scratch, browser) = long_conversation();
    browser.press(&format!("j{}{ENTER}", DOWN_ARROW.repeat(4)));
    assert!(browser.text(".entry[open]").contains("step 1-2"));
    browser.press(TAB);
    assert_eq!(browser.evaluate("document.activeElement.hash"), "#e5");
    browser.press(TAB);
    assert_eq!(browser.evaluate("document.activeElement.closest('.entry, .card')"), Value::Null);
}

#[test]
#[ignore = "needs chromedriver"]
fn outcomes_differ_by_more_than_colour() {
    let mut lines = vec![user(0, "go")];
    lines.extend(["a", "b", "c", "d"].iter().zip(1..).map(|(id, at)| tool(at, id, "Bash", json!({}))));
    lines.extend([result(5, "a", "ok"), failure(6, "b", "no"), failure(7, "c", "The user doesn't want to proceed")]);
    let browser = open(&Scratch::of(&lines), "trajectory s1.jsonl");
    let marks =
        "[...document.querySelectorAll('details.entry b')].map((it) => getComputedStyle(it, '::before').content[1])";
    assert_eq!(browser.evaluate(marks), json!(["✓", "✕", "⊘", "?"]));
}

#[test]
#[ignore = "needs chromedriver"]
fn on_a_phone_a_miss_is_in_view_below_the_controls() {
    let scratch = Scratch::of(&[costly_session(), vec![user(8000, "more\n\n".repeat(60))]].concat());
    let browser = open(&scratch, "show s1.jsonl");
    browser.become_a_phone();
    browser.open(&scratch.path("page.html#e6"));
    assert!(browser.shows(".current p.miss") && browser.text(".current").contains("pause of 2h 00m"));
    let edge = |selector, side| {
        browser.evaluate(&format!("document.querySelector('{selector}').getBoundingClientRect().{side}")).as_f64()
    };
    assert!(edge(".current", "top") >= edge(".conversation > .controls", "bottom"));
    assert_eq!(browser.evaluate("document.documentElement.scrollWidth <= innerWidth"), true);
}

//! The list of sessions: its totals, its filters and its address.

use serde_json::{Value, json};

use super::driver::Browser;
use crate::harness::Scratch;
use crate::varied::{self, WINDOW};

const TAB: &str = "\u{e004}";
const ENTER: &str = "\u{e007}";
const DOWN_ARROW: &str = "\u{e015}";

/// In the window, the sessions numbered 2 to 10 have calls, the first and the last on only one of their two days.
fn open_list(query: &str) -> (Scratch, Browser) {
    let scratch = varied::team();
    scratch.run(&format!("site {WINDOW} --out-dir site archive")).exits(0);
    let browser = Browser::start();
    browser.open(&scratch.path(&format!("site/sessions.html{query}")));
    (scratch, browser)
}

fn column(browser: &Browser, class: &str) -> Vec<String> {
    let cells = browser.evaluate(&format!("[...document.querySelectorAll('td.{class}')].map((it) => it.innerText)"));
    serde_json::from_value(cells).unwrap()
}

#[test]
#[ignore = "needs chromedriver"]
fn the_list_counts_sessions_as_the_report_does_and_names_the_others() {
    let (scratch, browser) = open_list("");
    let total = browser.text(".total");
    assert!(total.starts_with("10 sessions · ") && total.ends_with(" · 1 more without usage"), "{total}");
    assert!(scratch.read("site/sessions.html").contains(&format!(">{total}</output>")), "the same without scripts");
    assert_eq!(scratch.json(&format!("report {WINDOW} archive"))["total"]["sessions"], 10);
    assert!(column(&browser, "title").contains(&"Calls outside any session (default)".to_owned()));
    assert_eq!(column(&browser, "cost").iter().filter(|cost| cost.contains("of ")).count(), 2);
}

#[test]
#[ignore = "needs chromedriver"]
fn a_tool_filter_counts_only_that_tool_in_the_window_and_leads_to_a_failure() {
    let (scratch, browser) = open_list("?failed=Read");
    // The even sessions fail to read on their first day, which for session 2 is before the window.
    assert_eq!(browser.text(".total"), "4 errors of Read in 4 sessions");
    assert_eq!(column(&browser, "count"), ["1"; 4]);
    assert!(browser.text("th.count").starts_with("Read errors"));
    browser.click("tbody a");
    assert!(browser.text(".current").contains("File does not exist."));
    for (query, total) in [
        // Sessions 3 to 10 fail on their first day, and 2, 4, 5, 7 and 8 on their second.
        ("failed=Bash", "13 errors of Bash in 9 sessions"),
        ("failed=Bash&day=2026-11-15", "2 errors of Bash in 2 sessions"),
        ("tool=Write", "8 calls of Write in 8 sessions"),
    ] {
        browser.open(&scratch.path(&format!("site/sessions.html?{query}")));
        assert_eq!(browser.text(".total"), total);
    }
}

#[test]
#[ignore = "needs chromedriver"]
fn filters_that_leave_no_session_say_so_and_can_be_cleared() {
    // Each of the two filters alone leaves session 4.
    let (_scratch, browser) = open_list("?day=2026-11-14&model=claude-opus-4-1&sort=title");
    assert!(browser.shows(".nothing") && !browser.shows("table"));
    browser.click(".reset");
    assert!(
        !browser.shows(".nothing") && !browser.shows(".reset") && browser.text(".total").starts_with("10 sessions")
    );
    let state = "[location.search, document.querySelector('[name=day]').value, document.activeElement.type]";
    assert_eq!(browser.evaluate(state), json!(["?sort=title", "", "search"]));
    assert_eq!(browser.complaints(), [Value::Null; 0]);
}

#[test]
#[ignore = "needs chromedriver"]
fn the_keyboard_filters_and_sorts_and_back_restores_each_step() {
    let (_scratch, browser) = open_list("");
    let state = || {
        (
            column(&browser, "title"),
            browser.evaluate("[...document.querySelectorAll('input, select')].map((it) => it.value)"),
        )
    };
    let tab_to = |selector: &str| {
        let arrives = |_| {
            browser.press(TAB);
            browser.evaluate(&format!("document.activeElement.matches('{selector}')")) == true
        };
        assert!((0..20).any(arrives), "{selector}");
    };
    let at_first = state();
    tab_to("input");
    browser.press("task");
    let searched = state();
    tab_to("[name=person]");
    browser.press(DOWN_ARROW);
    let filtered = state();
    assert_eq!(column(&browser, "person"), ["ana"; 2]);
    tab_to("[data-sort=title]");
    browser.press(&ENTER.repeat(2));
    let sorted = state();
    assert!(sorted.0[0].starts_with("Task 8") && sorted.0[1].starts_with("Task 4"), "{sorted:?}");
    tab_to("tbody a");
    browser.press(ENTER);
    assert!(browser.text("h1").starts_with("Task 8"));
    for earlier in [sorted, filtered, searched, at_first] {
        browser.back();
        assert_eq!(state(), earlier);
    }
}

#[test]
#[ignore = "needs chromedriver"]
fn on_a_phone_a_row_has_its_whole_title_its_date_its_person_and_its_cost() {
    let (scratch, browser) = open_list("");
    browser.become_a_phone();
    for (query, cells) in [("person=ana", ".title, .start, .person, .cost"), ("failed=Read", ".title, .count, .cost")] {
        browser.open(&scratch.path(&format!("site/sessions.html?{query}")));
        let is_whole = "(it) => it.checkVisibility() && it.scrollWidth <= it.clientWidth && it.getBoundingClientRect().right <= innerWidth";
        let cells = format!("[...document.querySelectorAll('td:is({cells})')].map({is_whole})");
        assert_eq!(browser.evaluate(&format!("[...new Set({cells})]")), json!([true]), "{query}");
    }
}

//! Tables on screens of every width, and their folds.

use serde_json::json;

use super::driver::Browser;
use crate::build::claude::*;
use crate::harness::*;
use crate::spend::call;

/// The amounts in tables that are hidden, cut or beyond the edge of their box.
const HIDDEN_AMOUNTS: &str = "[...document.querySelectorAll('.scroll td.number')]
    .filter((it) => it.textContent.includes('$') && it.parentElement.checkVisibility())
    .filter((it) => !it.checkVisibility() || it.scrollWidth > it.clientWidth + 1
        || it.getBoundingClientRect().right > it.closest('.scroll').getBoundingClientRect().right + 1)
    .map((it) => it.parentElement.textContent)";

/// Twelve cache misses after pauses, in a session with a long title and amounts in the thousands.
fn costly_session() -> Scratch {
    let title = "Understand why pushing all references makes the mirror copy every object again";
    let turn =
        |at: i32| [user(at * 4000, title), call(at * 4000 + 1, [0, 90_000_000 - at as u64, 10], json!([text("On.")]))];
    Scratch::of(&(0..=12).flat_map(turn).collect::<Vec<_>>())
}

#[test]
#[ignore = "needs chromedriver"]
fn no_page_hides_an_amount_or_scrolls_sideways_at_any_width() {
    let (scratch, browser) = (costly_session(), Browser::start());
    scratch.run("site --out-dir site s1.jsonl @testdata/archive").exits(0);
    let mut amounts = 0;
    for page in std::fs::read_dir(scratch.path("site")).unwrap().map(|entry| entry.unwrap().path()) {
        browser.open(&page);
        browser.evaluate("document.querySelectorAll('details:has(table), .unfold').forEach((it) => it.open = true)");
        amounts += browser.text("main").matches('$').count();
        for width in [1280, 800, 390] {
            browser.resize(width);
            assert_eq!(browser.evaluate(HIDDEN_AMOUNTS), json!([]), "{page:?} at {width}");
            let overflow = "(({scrollWidth, clientWidth}) => scrollWidth - clientWidth)(document.documentElement)";
            assert_eq!(browser.evaluate(overflow), 0, "{page:?} at {width}");
        }
    }
    assert!(amounts > 100);
}

#[test]
#[ignore = "needs chromedriver"]
fn on_a_phone_a_long_title_wraps_and_is_whole() {
    let scratch = costly_session();
    let browser = super::open(&scratch, "report s1.jsonl");
    browser.become_a_phone();
    let title =
        "[...document.querySelectorAll('td, td div')].findLast((it) => it.textContent.startsWith('Understand'))";
    let is_whole =
        "(it) => [it.clientHeight > 30, it.scrollHeight <= it.clientHeight, it.scrollWidth <= it.clientWidth]";
    assert_eq!(browser.evaluate(&format!("({is_whole})({title})")), json!([true, true, true]));
}

#[test]
#[ignore = "needs chromedriver"]
fn a_folded_table_shows_all_its_rows_without_scripts() {
    let scratch = costly_session();
    let page = scratch.run("show --format html s1.jsonl").exits(0).stdout;
    scratch.write("page.html", page.split_once("<script>").unwrap().0);
    let browser = Browser::start();
    browser.open(&scratch.path("page.html"));
    let rows = "[...document.querySelectorAll('#misses tbody tr')].filter((it) => it.checkVisibility()).length";
    assert_eq!((browser.evaluate(rows), browser.text("#misses summary")), (json!(5), "Show all 12".to_owned()));
    browser.click("#misses summary");
    assert_eq!(browser.evaluate(rows), 12);
    browser.click("#misses summary");
    browser.evaluate("location.hash = document.querySelector('#misses .folded tr').id = 'sixth'");
    assert!(browser.shows("#sixth"), "an address unfolds the table");
}

//! The overview on a session's page.

use serde_json::{Value, json};

use super::open;
use crate::build::claude::*;
use crate::harness::Scratch;

fn edit(id: &str, path: &str, new: &str) -> Value {
    tool_use(id, "Edit", json!({"file_path": path, "old_string": "old", "new_string": new}))
}

#[test]
#[ignore = "needs chromedriver"]
fn every_turn_file_command_and_commit_is_there_behind_a_fold() {
    let turn = |n: i32| {
        let commit = json!({"command": format!("git commit -m 'Step {n}.'")});
        [
            user(n * 10, format!("Ask {n}.")),
            saying(n * 10 + 1, &format!("m{n}"), json!([edit(&format!("e{n}"), &format!("/src/shop/f{n}.py"), "new")])),
            result(n * 10 + 2, &format!("e{n}"), "updated"),
            tool(n * 10 + 3, &format!("c{n}"), "Bash", commit),
            result(n * 10 + 4, &format!("c{n}"), &format!("[main abcde{n}] Step {n}.")),
        ]
    };
    let browser = open(&Scratch::of(&(10..30).flat_map(turn).collect::<Vec<_>>()), "show s1.jsonl");
    let last = ["Ask 29.", "f29.py", "git commit -m 'Step 29.'", "abcde29"];
    assert_eq!(last.map(|text| browser.text(".overview").contains(text)), [false; 4]);
    browser.evaluate("document.querySelectorAll('.overview summary').forEach((fold) => fold.click())");
    assert_eq!(last.map(|text| browser.text(".overview").contains(text)), [true; 4]);
}

#[test]
#[ignore = "needs chromedriver"]
fn a_changed_file_leads_to_each_of_its_edits() {
    let lines = [
        user(0, "go"),
        saying(
            1,
            "m1",
            json!([edit("a", "/src/shop/tax.py", "only tax"), edit("b", "/src/shop/cart.py", "first cart")]),
        ),
        result(2, "a", "updated"),
        result(3, "b", "updated"),
        saying(4, "m2", json!([edit("c", "/src/shop/cart.py", "second cart")])),
        result(5, "c", "updated"),
    ];
    let browser = open(&Scratch::of(&lines), "show s1.jsonl");
    assert!(!browser.text(".overview").contains("2 edits"));
    for (row, change) in [(1, "+first cart"), (2, "+second cart")] {
        browser.click(".overview a[href='#file1']");
        assert!(browser.shows("#file1 .total") && browser.text("#file1 .total") == "2 edits of cart.py");
        browser.click(&format!("#file1 tr:nth-child({row}) a"));
        assert!(browser.text(".current .diff").contains(change));
    }
    browser
        .evaluate("[...document.querySelectorAll('.overview a')].find((link) => link.innerText == 'tax.py').click()");
    assert!(browser.text(".current .diff").contains("+only tax"));
}

#[test]
#[ignore = "needs chromedriver"]
fn the_last_answer_leads_to_its_entry_and_the_resume_command_is_copied() {
    let lines = [user(0, "go"), saying(1, "m", json!([text("All **done**.")]))];
    let browser = open(&Scratch::of(&lines), "show s1.jsonl");
    assert_eq!(browser.text(".last-answer strong"), "done");
    browser.click(".last-answer a");
    assert!(browser.text(".current").contains("All done."));
    browser.evaluate("addEventListener('copy', () => (window.copied = `${getSelection()}`))");
    browser.click(".copyable button");
    assert_eq!(browser.evaluate("window.copied"), "cd /src/shop && claude --resume s1");
    assert_eq!(browser.text(".copyable button"), "Copied");
    assert_eq!(browser.complaints(), [Value::Null; 0]);
}

//! From what the period bought to an edit and back, and from the audit to a command.

use super::driver::Browser;
use crate::repos::Repo;
use crate::site_review::{Shop, shop};

fn open(shop: &Shop) -> Browser {
    shop.scratch.run("site --git shop --out-dir site in").exits(0);
    let browser = Browser::start();
    browser.open(&shop.scratch.path("site/index.html"));
    browser
}

#[test]
#[ignore = "needs chromedriver"]
fn the_chart_leads_to_a_commit_that_leads_to_an_edit_whose_page_leads_back() {
    let shop = shop();
    let browser = open(&shop);
    let row = format!("#commit-{}", &shop.cart[..12]);
    browser.click("svg a[href='commits.html#shipped']");
    assert!(browser.shows("#shipped .total") && browser.text("#shipped .total").starts_with("$12.50"));
    assert_eq!(browser.text("nav [aria-current]"), "Commits");
    browser.click(&format!("{row} + .detail summary"));
    browser.click(&format!("{row} + .detail li:last-child a"));
    assert!(browser.shows("#e4") && browser.text("#e4").contains("item.rs"));
    browser.click(&format!("{row} a"));
    assert!(browser.text("h1") == "Commits" && browser.shows(&row));
    browser.reopen();
    assert_eq!(browser.complaints(), [] as [serde_json::Value; 0]);
}

#[test]
#[ignore = "needs chromedriver"]
fn on_a_phone_the_pages_fit_and_an_address_reaches_a_folded_commit() {
    let shop = shop();
    let repo = Repo { root: shop.scratch.path("shop") };
    let oldest = repo.commit(90_000, &"A long subject ".repeat(9), &[]);
    (1..20).for_each(|number| _ = repo.commit(90_000 + number, "Later", &[]));
    let browser = open(&shop);
    browser.become_a_phone();
    let fits = "[document.documentElement, ...document.querySelectorAll('.scroll')].every((it) => it.scrollWidth <= it.clientWidth)";
    browser.click("a[href='audit.html#review']");
    assert_eq!(browser.evaluate(fits), true);
    browser.click("#review td a");
    assert!(browser.shows("#e6") && browser.text("#e6").contains("| sh"));

    let row = format!("#commit-{}", &oldest[..12]);
    browser.open(&shop.scratch.path("site/commits.html"));
    assert_eq!(browser.evaluate(&format!("document.querySelector('{row}').checkVisibility()")), false);
    browser.open(&shop.scratch.path(&format!("site/commits.html{row}")));
    assert!(browser.shows(&row));
    assert_eq!(browser.evaluate(fits), true);
}

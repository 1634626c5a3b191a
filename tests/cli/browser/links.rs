//! Every link of a site's summary pages leads to what it names: a figure to a total that reads the same, and an event
//! to its entry. `links.js` finds the links and compares the figures.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::driver::Browser;
use crate::build::{With, claude};
use crate::harness::{Scratch, list, repository};
use crate::varied::{self, WINDOW};

/// A long session's page takes a moment to open each entry, and a plain test already looks for dead fragments. So of the
/// links that name no figure, only this many are followed into each page.
const WITHOUT_FIGURES: usize = 5;

struct Followed {
    /// For each page, the number of its links whose figures were compared and agree.
    compared: BTreeMap<String, usize>,
    faults: Vec<String>,
}

/// Follows the links of every page in the site's navigation.
fn follow_links(site: &Path) -> Followed {
    let browser = Browser::start();
    let script = fs::read_to_string(repository("tests/cli/browser/links.js")).unwrap();
    let evaluate = |expression: &str| browser.evaluate(&format!("(() => {{\n{script}\nreturn {expression};\n}})()"));
    browser.open(&site.join("index.html"));
    let pages = evaluate("[...document.querySelector('nav').children].map((link) => link.getAttribute('href'))");

    let mut followed = Followed { compared: BTreeMap::new(), faults: Vec::new() };
    let mut by_address: BTreeMap<String, Vec<(&str, Value)>> = BTreeMap::new();
    for page in list(&pages).iter().map(|page| page.as_str().unwrap()) {
        browser.open(&site.join(page));
        for link in list(&evaluate("links()")) {
            by_address.entry(link["address"].as_str().unwrap().to_owned()).or_default().push((page, link.clone()));
        }
        followed.compared.insert(page.to_owned(), 0);
    }

    let mut open_document = "";
    let mut without_figures: BTreeMap<&str, usize> = BTreeMap::new();
    for (address, links) in &by_address {
        let (document, fragment) = address.split_once('#').unwrap_or((address, ""));
        assert!(site.join(document.split('?').next().unwrap()).is_file(), "{links:?}");
        if links.iter().all(|(_, link)| list(&link["figures"]).is_empty()) {
            let seen = without_figures.entry(document).or_default();
            *seen += 1;
            if *seen > WITHOUT_FIGURES {
                continue;
            }
        }
        // A long session's page is slow to load, so it is loaded once for all its places.
        if std::mem::replace(&mut open_document, document) == document {
            browser.evaluate(&format!("location.hash = '{fragment}'"));
        } else {
            browser.open(&site.join(address));
        }
        let verdicts = evaluate(&format!("{}.map(([, link]) => check(link))", json!(links)));
        for ((page, link), verdict) in links.iter().zip(list(&verdicts)) {
            match verdict.as_bool() {
                Some(was_compared) => *followed.compared.get_mut(*page).unwrap() += usize::from(was_compared),
                None => followed.faults.push(format!("{page}: {link} {verdict}")),
            }
        }
    }
    followed
}

/// `fewest` has the number of figures that must have been compared on some pages, so that the check cannot go blind.
#[track_caller]
fn assert_links_hold(site: &Path, fewest: &[(&str, usize)]) {
    let Followed { compared, faults } = follow_links(site);
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(fewest.iter().all(|(page, fewest)| compared[*page] >= *fewest), "{compared:?}");
}

/// The window alone has 8 days, in a chart and in a table, 10 models, 3 repositories, 4 people and 10 sessions.
const FEWEST: [(&str, usize); 5] =
    [("index.html", 43), ("sessions.html", 10), ("spend.html", 10), ("tools.html", 10), ("commits.html", 4)];

#[test]
#[ignore = "needs chromedriver"]
fn every_figure_of_a_site_equals_the_total_that_it_leads_to() {
    let scratch = varied::team();
    scratch.run("site --git shop --out-dir site archive").exits(0);
    assert_links_hold(&scratch.path("site"), &FEWEST);
}

#[test]
#[ignore = "needs chromedriver"]
fn so_it_does_in_a_window_that_cuts_sessions_and_without_text() {
    let scratch = varied::team();
    scratch.run(&format!("site {WINDOW} --no-text --git shop --out-dir site archive")).exits(0);
    assert_links_hold(&scratch.path("site"), &FEWEST);
}

#[test]
#[ignore = "needs chromedriver"]
fn a_wrong_figure_and_a_dead_fragment_are_found() {
    let answer = claude::answer(1, "m", 1_000_000).with(json!({"message": {"content": [claude::text("Done.")]}}));
    let scratch = Scratch::of(&[claude::user(0, "go"), answer]);
    scratch.run("site --out-dir site s1.jsonl").exits(0);
    let planted =
        r#"<a href="sessions.html">$26.00</a><a href="sessions.html">$25.00</a><a href="spend.html#gone">a</a>"#;
    scratch.write("site/index.html", scratch.read("site/index.html").replace("</main>", &format!("{planted}</main>")));
    let faults = follow_links(&scratch.path("site")).faults;
    assert!(faults.len() == 2 && faults[0].contains("$26.00") && faults[1].contains("#gone"), "{faults:?}");
}

#[test]
#[ignore = "needs chromedriver and ABYSS_REAL"]
fn every_figure_of_the_site_of_the_real_transcripts_equals_the_total_that_it_leads_to() {
    let scratch = Scratch::new();
    scratch.run(&format!("site --out-dir site '{}' @testdata/cortex/archive", crate::real::real().display())).exits(0);
    assert_links_hold(&scratch.path("site"), &[("index.html", 100), ("sessions.html", 100)]);
}

//! A site's pages of evidence, and the links of the front page that lead to them.

use regex::Regex;
use serde_json::{Value, json};

use crate::build::claude::*;
use crate::build::*;
use crate::findings::{bash, team};
use crate::harness::*;
use crate::spend::{call, reading};

const PAGES: [&str; 3] = ["index.html", "spend.html", "tools.html"];

fn site(lines: &[Value], flags: &str) -> Scratch {
    let scratch = Scratch::of(lines);
    scratch.run(&format!("site {flags} --out-dir site s1.jsonl")).exits(0);
    scratch
}

fn matches(pattern: &str, html: &str) -> Vec<String> {
    Regex::new(pattern).unwrap().captures_iter(html).map(|found| found[1].to_owned()).collect()
}

fn plain(html: &str) -> String {
    Regex::new("<[^>]*>").unwrap().replace_all(html, " ").split_whitespace().collect::<Vec<_>>().join(" ")
}

/// What follows a heading of the front page, up to the end of its section.
#[track_caller]
fn under(scratch: &Scratch, heading: &str) -> String {
    let page = scratch.read("site/index.html");
    page.split_once(&format!("<h2>{heading}</h2>")).expect(heading).1.split("</section>").next().unwrap().to_owned()
}

/// The address of the link with these words.
#[track_caller]
fn link(html: &str, words: &str) -> String {
    matches(&format!(r#"<a href="([^"]*)">{}</a>"#, regex::escape(words)), html).first().expect(html).clone()
}

struct Section {
    total: String,
    rows: Vec<String>,
    /// Where each row leads.
    links: Vec<String>,
}

/// The section at an address, without the sections in it.
#[track_caller]
fn section(scratch: &Scratch, address: &str) -> Section {
    let (file, id) = address.split_once('#').unwrap();
    let page = scratch.read(&format!("site/{file}"));
    let rest = page.split_once(&format!(" id=\"{id}\"")).expect(address).1;
    let own = Regex::new("</?section").unwrap().split(rest).next().unwrap();
    let rows = matches("<tr>(<td.*?)</tr>", own);
    Section {
        total: matches(r#"<p class="total">(.*?)</p>"#, own).iter().map(|total| plain(total)).collect(),
        links: rows.iter().filter_map(|row| matches(r#"href="([^"]*)""#, row).pop()).collect(),
        rows: rows.iter().map(|row| plain(row)).collect(),
    }
}

fn event(session: &str, event: i32) -> String {
    format!("claude-code_{session}.html#e{event}")
}

#[test]
fn a_cause_a_tool_and_a_file_each_lead_to_their_total_and_their_pieces() {
    let scratch = site(&reading("schema.sql"), "");
    let front = under(&scratch, "Where the money went");
    // The file's 30,000 tokens are written and then read. The command's 1,000 are only written.
    let results = section(&scratch, &link(&front, "tool_result"));
    assert_eq!(results.total, "$0.13 for 61.0k tokens, 68.8% of the whole");
    assert_eq!(results.rows[0], "schema.sql Read s1 30.0k 2 $0.12");
    assert_eq!(results.links, [event("s1", 3), event("s1", 5)]);
    for names in ["tool_result › Read", "tool_result › Read › schema.sql"] {
        let address = matches(&format!(r#"href="([^"]*)"[^>]*><title>{names}: \$0.12"#), &front).pop().expect(&front);
        let own = section(&scratch, &address);
        assert!(own.total.starts_with("$0.12 for 60.0k tokens"), "{}", own.total);
        assert_eq!(own.links, [event("s1", 3)]);
    }
    let tools = section(&scratch, "spend.html#by-tool");
    assert_eq!((&*tools.rows[0], tools.rows.len()), ("Read 60.0k $0.12 66.8%", 2));
    assert_eq!(section(&scratch, &tools.links[1]).links, [event("s1", 5)]);
    // The three responses put out 200, 100 and 500 tokens.
    assert_eq!(section(&scratch, &link(&front, "output")).links, [6, 2, 4].map(|at| event("s1", at)));
}

/// Sonnet misses 100,000 and 200,000 tokens after pauses, and then Opus misses 200,000.
fn missing() -> Vec<Value> {
    let writing = |at, tokens| call(at, [0, tokens, 0], json!([]));
    let opus = writing(7204, 200_000).with(json!({"message": {"model": "claude-opus-4-6"}}));
    vec![
        user(0, "go"),
        writing(1, 100_000),
        user(601, "on"),
        writing(602, 200_000),
        user(7201, "on"),
        writing(7202, 200_000),
        user(7203, "on"),
        opus,
    ]
}

#[test]
fn a_row_of_cache_misses_leads_to_the_misses_of_its_model() {
    let scratch = site(&missing(), "");
    let front = under(&scratch, "Cache misses");
    // A rewritten million costs $3.45 too much with Sonnet, and $5.75 with Opus.
    let sonnet = section(&scratch, &link(&front, "claude-sonnet-4-6"));
    assert!(
        ["$1.03", "$1.04"].iter().any(|sum| sonnet.total == format!("{sum} wasted by 2 misses")),
        "{}",
        sonnet.total
    );
    assert_eq!(sonnet.links, [event("s1", 6), event("s1", 4)]);
    assert!(sonnet.rows[0].ends_with("s1 the cache expired 1h 49m 200.0k $0.69"), "{:?}", sonnet.rows);
    let opus = section(&scratch, &link(&front, "claude-opus-4-6"));
    assert_eq!((&*opus.total, opus.links), ("$1.15 wasted by 1 miss", vec![event("s1", 8)]));
}

#[test]
fn a_finding_names_the_figure_of_its_event_and_leads_on_to_a_page() {
    let scratch = site(&missing(), "");
    let findings = under(&scratch, "What to change");
    assert_eq!(link(&findings, "a miss of $0.69"), event("s1", 6));
    assert!(
        plain(&findings).contains("s1: a miss of $0.69 after a pause of 1h 49m") && !findings.contains("abyss cache")
    );
    assert!(section(&scratch, &link(&findings, "the costliest misses")).total.ends_with("by 3 misses"));
    for format in ["html", "table"] {
        let alone = scratch.run(&format!("report --format {format} s1.jsonl")).stdout;
        assert!(
            alone.contains("s1, event 6: a miss of $0.69 after a pause of 1h 49m") && alone.contains("abyss cache")
        );
        assert!(!alone.contains("spend.html") && !alone.contains("tools.html"));
    }
}

/// Each session has a slow test that fails once, a lint that fails twice, and two files that are missing.
fn failing_team(sessions: i32) -> Vec<Value> {
    let read = |file: &str| ("Read", json!({"file_path": file}), 1, Some("Could not open the walrus."));
    let lint = bash("make zebra", 2, Some("Exit code 1\nerror: no okapi here"));
    let test = |seconds, error| bash("make test -j llama", seconds, error);
    let runs = [
        test(100, Some("Exit code 2\nerror: tests failed")),
        test(110, None),
        lint.clone(),
        lint,
        read("/src/gnu.go"),
        read("/src/yak.go"),
    ];
    team(sessions, &runs)
}

#[test]
fn a_failing_or_slow_command_leads_to_its_own_total_and_examples_in_the_window() {
    // The sessions start 10,000 seconds apart, so the day ends between the fifth one's tests and its lints.
    let scratch = site(&failing_team(7), "--since 2026-11-10 --until 2026-11-10");
    let failing = under(&scratch, "Failing tools");
    assert_eq!(section(&scratch, &link(&failing, "make zebra")).total, "8 errors in 8 calls");
    let tests = section(&scratch, &link(&failing, "make test"));
    assert_eq!(tests.total, "5 errors in 10 calls");
    assert_eq!(tests.links, ["s5", "s4", "s3", "s2", "s1"].map(|session| event(session, 2)));
    assert_eq!(tests.rows[4], "s1 2026-11-10 12:46 make test -j llama error: tests failed");

    let slow = section(&scratch, &link(&under(&scratch, "Slow tools"), "make test"));
    assert_eq!(slow.total, "17m 30s over 10 calls in 5 sessions");
    assert_eq!([&slow.links[0], &slow.links[5]], [&event("s1", 4), &event("s1", 2)]);
    assert!(slow.rows[0].contains("1m 50s"), "{:?}", slow.rows);
}

#[test]
fn recurring_failures_have_headings_and_examples_of_their_own() {
    let scratch = site(&failing_team(5), "");
    let findings = under(&scratch, "What to change");
    let expected = ["of “make zebra”", "with “Could not open the walrus”", "of “make test”"];
    assert_eq!(matches("<b>Recurring failure (.*?): 5 sessions</b>", &findings), expected);
    let more = matches(r#"href="([^"]*)">further examples"#, &findings);
    let missing = section(&scratch, &more[1]);
    assert_eq!((&*missing.total, missing.rows.len()), ("10 errors in 5 sessions", 10));
    assert_eq!(missing.links[..2], [event("s5", 12), event("s5", 10)]);
    assert_eq!(section(&scratch, &link(&findings, "its longest runs")).total, "17m 30s over 10 runs in 5 sessions");
    let errors = [1, 2, 3].map(|rank| section(&scratch, &format!("tools.html#errors-{rank}")).rows.len());
    assert_eq!(errors, [10, 10, 5]);
}

#[test]
fn examples_are_few_and_reach_every_session_whatever_the_threads() {
    let lint = bash("make lint", 1, Some("Exit code 1\nerror: untidy"));
    let mut lines = team(3, std::slice::from_ref(&lint));
    lines.extend(team(4, &vec![lint; 30]).into_iter().filter(|line| line["sessionId"] == "s4"));
    let [one, four] = ["--threads 1", "--threads 4"].map(|threads| site(&lines, threads));
    let failures = section(&one, "tools.html#failing-1");
    assert_eq!((&*failures.total, failures.rows.len()), ("33 errors in 33 calls", 20));
    assert_eq!(failures.links[17..], ["s3", "s2", "s1"].map(|session| event(session, 2)));
    for page in PAGES.map(|page| format!("site/{page}")) {
        assert!(one.read(&page) == four.read(&page), "{page}");
    }
}

#[test]
fn a_tool_without_any_time_is_not_slow() {
    let mut lines = team(1, &[bash("make test", 5, None)]);
    lines.extend(of_session("s1", &[tool(20_000, "lost", "Bash", json!({"command": "make serve"}))]));
    assert_eq!(pluck(&Scratch::of(&lines).json("report .")["slow_tools"]["rows"], "target"), json!(["make test"]));
}

#[test]
fn a_mask_hides_commands_paths_and_errors_and_changes_no_total_or_address() {
    let mut lines = failing_team(5);
    lines.extend(of_session("s9", &reading("/src/ibex.sql")));
    let canaries = ["zebra", "okapi", "llama", "walrus", "gnu.go", "ibex"];
    let read = |flags: &str| {
        let scratch = site(&lines, flags);
        PAGES.map(|page| scratch.read(&format!("site/{page}")).split_once("<main>").unwrap().1.to_owned()).concat()
    };
    // Without text, there are no sections for the targets of cost.
    let figures = |pages: &str| {
        let pages = Regex::new(r#"<section class="[^"]*target.*?</section>"#).unwrap().replace_all(pages, "");
        (matches(r#"<p class="total">(.*?)</p>"#, &pages), matches(r#"href="(tools.html#[^"]*|[^"]*#e\d+)""#, &pages))
    };
    let open = read("");
    assert!(canaries.iter().all(|canary| open.contains(canary)));
    for flags in ["--no-text".to_owned(), canaries.map(|canary| format!("--redact-pattern {canary}")).join(" ")] {
        let masked = read(&flags);
        assert_eq!(canaries.iter().find(|canary| masked.contains(**canary)), None, "{flags}");
        let [mut shown, mut expected] = [&masked, &open].map(|pages| figures(pages));
        [&mut shown.1, &mut expected.1].into_iter().for_each(Vec::dedup);
        assert_eq!(shown, expected, "{flags}");
    }
}

#[test]
fn a_reply_is_told_by_what_it_asked_for_or_else_by_its_time() {
    let replies = |flags| section(&site(&reading("schema.sql"), flags), "spend.html#output").rows;
    let starts = [
        "reply in turn 1, at 2026-11-10 ",
        "reply in turn 1: Read schema.sql s1",
        "reply in turn 1: Bash make test s1",
    ];
    let rows = replies("");
    assert!(rows.len() == 3 && rows.iter().zip(starts).all(|(row, start)| row.starts_with(start)), "{rows:?}");
    assert!(replies("--no-text")[1].starts_with("reply in turn 1: Read s1"));
}

#[test]
fn an_example_shows_its_own_error_line_as_far_as_the_mask_allows() {
    let build = |error| bash("go build", 1, Some(error));
    let lines =
        team(1, &[build("Exit code 1\na.go:3:1: undefined: okapi"), build("Exit code 1\nb.go:9:2: undefined: gnu")]);
    let rows = |flags| section(&site(&lines, flags), "tools.html#errors-1").rows;
    let open = rows("");
    assert!(
        open[0].ends_with("b.go:9:2: undefined: gnu") && open[1].ends_with("a.go:3:1: undefined: okapi"),
        "{open:?}"
    );
    assert!(rows("--redact-pattern okapi")[1].ends_with("a.go:3:1: undefined: [redacted:custom]"));
    assert!(!rows("--no-text").concat().contains("undefined"));
}

#[test]
fn a_long_path_is_not_cut_inside_a_marker() {
    // The last 79 characters begin inside the marker.
    let end = format!("/{}a.go", "src/".repeat(15));
    let read = ("Read", json!({"file_path": format!("/a/long/way/okapi{end}")}), 1, Some("File does not exist."));
    let row = section(&site(&team(1, &[read]), "--redact-pattern okapi"), "tools.html#failing-1").rows.remove(0);
    assert!(row.contains(" …") && row.contains(&end) && !row.contains("custom]"), "{row}");
}

#[test]
fn every_masked_page_says_so_once() {
    for (flags, expected) in [("", [0, 0]), ("--no-text", [1, 0]), ("--redact", [0, 1])] {
        let scratch = site(&failing_team(1), flags);
        let files = PAGES.into_iter().chain(["sessions.html", "audit.html", "claude-code_s1.html"]);
        let alone = scratch.run(&format!("report --format html {flags} s1.jsonl")).stdout;
        for page in files.map(|file| scratch.read(&format!("site/{file}"))).chain([alone]) {
            assert_eq!(["Text is withheld", "are masked"].map(|note| page.matches(note).count()), expected, "{flags}");
        }
    }
}

#[test]
fn without_text_a_command_has_one_number_in_all_parts() {
    let page = site(&failing_team(5), "--no-text").read("site/tools.html");
    let name = |id: &str| matches(&format!(r#"id="{id}"><h3>(.*?) <span"#), &page).remove(0);
    // The lint fails most often, and the test is the slowest.
    assert_eq!(["failing-1", "slow-1", "slow-2"].map(name), ["Command 1", "Command 2", "Command 1"]);
    assert_eq!(["errors-1", "errors-2"].map(name), ["Error 1", "Error 2"]);
}

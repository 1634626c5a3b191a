//! `commits` and `report --git` as a user sees them: flags, formats, wording and masks.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use crate::build::claude::{answer, of_session, result, tool, user};
use crate::harness::{Ran, Scratch, finished, jsonl, list, pluck, repository};
use crate::repos::{Repo, lines, run_with_git};

/// Each call has 10 tokens of input and one of output, at $5 and $25 a million.
const CALL_USD: f64 = 0.000075;
const DAY: i32 = 86_400;

/// Writes a session with one call for each file, which it fills with ten lines.
fn session(scratch: &Scratch, folder: &str, id: &str, start: i32, files: &[&str]) {
    let mut records = vec![user(start, format!("Work on {id}"))];
    for (file, at) in files.iter().zip((start + 1..).step_by(2)) {
        let input = json!({"file_path": format!("/src/shop/{file}.rs"), "content": lines(file, 10)});
        records.extend([tool(at, &format!("t{at}"), "Write", input), result(at + 1, &format!("t{at}"), "ok")]);
    }
    records.extend(files.is_empty().then(|| answer(start + 1, id, 1)));
    scratch.write(&format!("in/{folder}/{id}.jsonl"), jsonl(&of_session(id, &records)));
}

fn commit(repo: &Repo, second: i32, subject: &str, file: &str, count: usize) -> String {
    repo.commit(second, subject, &[(&format!("{file}.rs"), &lines(file, count))])
}

/// Ana ships half of one commit. Ben ships one a day later, leaves one on a branch and never commits an edit.
/// Nobody's session made the bump.
fn shop(subject: &str) -> (Scratch, Repo) {
    let scratch = Scratch::new();
    let repo = Repo::new(&scratch, "shop");
    commit(&repo, -100, "Start", "start", 3);
    session(&scratch, "ana", "cart", 0, &["cart"]);
    session(&scratch, "ana", "question", 200, &[]);
    commit(&repo, 100, subject, "cart", 20);
    commit(&repo, 300, "Bump", "bump", 4);
    session(&scratch, "ben", "pay", DAY, &["pay"]);
    commit(&repo, DAY + 100, "Pay (#8)", "pay", 10);
    repo.git(0, "checkout -q -b tax");
    session(&scratch, "ben", "tax", DAY + 200, &["tax"]);
    commit(&repo, DAY + 300, "Tax", "tax", 10);
    repo.git(0, "checkout -q main");
    session(&scratch, "ben", "draft", DAY + 400, &["draft"]);
    (scratch, repo)
}

fn usual() -> Scratch {
    shop("Cart (#7)").0
}

#[track_caller]
fn run(scratch: &Scratch, line: &str) -> Ran {
    run_with_git(scratch, &format!("{line} --git shop in")).exits(0)
}

#[track_caller]
fn json(scratch: &Scratch, line: &str) -> Value {
    run(scratch, &format!("{line} --json")).json()
}

#[test]
fn the_table_opens_with_outcomes_that_add_up_to_the_summary() {
    let scratch = usual();
    let text = run(&scratch, "commits --width 160").stdout;
    let starts: Vec<&str> = text.lines().skip(3).take(4).filter_map(|line| line.split(' ').next()).collect();
    assert_eq!(starts, ["shipped", "unmerged", "uncommitted", "no_edits"], "{text}");
    for words in ["2 of 3 shipped commits", "at least 58.8% of the 34 added lines", "Unshipped is not wasted"] {
        assert!(text.contains(words), "{words}: {text}");
    }
    let bump = text.lines().find(|line| line.contains("Bump")).unwrap();
    assert!(!bump.contains(['$', '%']), "{bump}");
    for filter in ["", "--folder ben", "--since 2026-11-11", "--session cart"] {
        let (document, summary) = (json(&scratch, &format!("commits {filter}")), format!("summary {filter} in"));
        let total = &scratch.json(&summary)["total"];
        assert_eq!(
            document["total"],
            json!({"calls": total["calls"], "cost_usd": total["cost_usd"], "unpriced_calls": 0})
        );
        let calls: u64 = list(&document["outcomes"]).iter().map(|row| row["calls"].as_u64().unwrap()).sum();
        assert_eq!(calls, total["calls"], "{filter}");
    }
}

#[test]
fn rows_have_the_same_commits_in_every_format_and_can_be_sorted_and_paged() {
    let scratch = usual();
    let rows = json(&scratch, "commits")["rows"].clone();
    let expected = json!([
        ["Tax", false, 10, 10, null, CALL_USD],
        ["Pay (#8)", true, 10, 10, 10, CALL_USD],
        ["Bump", true, 4, 0, 0, null],
        ["Cart (#7)", true, 20, 10, 10, CALL_USD]
    ]);
    assert_eq!(pluck(&rows, "subject shipped added_lines agent_lines surviving_lines cost_usd"), expected);
    let lines = run(&scratch, "commits --format jsonl").stdout;
    assert_eq!(lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).collect::<Value>(), rows);
    let csv = run(&scratch, "commits --csv").stdout;
    assert_eq!(
        Vec::from_iter(csv.lines().filter_map(|line| line.rsplit(',').next())),
        ["sessions", "tax", "pay", "", "cart"]
    );
    let largest = json(&scratch, "commits --sort added_lines --reverse --limit 1 --page 4");
    assert_eq!(pluck(&largest["rows"], "subject sessions/0/session_id"), json!([["Cart (#7)", "cart"]]));
}

#[test]
fn with_no_git_flag_the_clone_is_the_one_around_the_current_folder() {
    let (scratch, repo) = shop("Cart");
    repo.write("docs/notes", "");
    let mut command = scratch.command("commits --json ../../in");
    let inside = finished(command.current_dir(repo.root.join("docs")).env("PATH", std::env::var_os("PATH").unwrap()));
    assert_eq!(inside.exits(0).json()["rows"], json(&scratch, "commits")["rows"]);
}

#[test]
fn several_clones_name_their_rows_and_one_named_twice_counts_once() {
    let scratch = usual();
    session(&scratch, "ana", "route", 2 * DAY, &["route"]);
    commit(&Repo::new(&scratch, "api"), 2 * DAY + 100, "Route (#7)", "route", 10);
    let document = json(&scratch, "commits --git api --git shop/.");
    assert_eq!(pluck(&document["rows"], "repo"), json!(["api", "shop", "shop", "shop", "shop"]));
    assert_eq!(pluck(&document["pull_requests"], "repo number"), json!([["api", 7], ["shop", 8], ["shop", 7]]));
    assert!(run(&scratch, "commits --git api").stdout.contains("  api  "));
}

#[test]
fn groups_give_the_cost_of_a_shipped_commit() {
    let scratch = usual();
    let by_folder = json(&scratch, "commits --by folder");
    let expected = json!([["ben", 3, CALL_USD, 1, CALL_USD], ["ana", 2, CALL_USD, 1, CALL_USD]]);
    assert_eq!(
        pluck(&by_folder["rows"], "folder calls shipped_cost_usd shipped_commits cost_per_commit_usd"),
        expected
    );
    let by_month = json(&scratch, "commits --by agent,month");
    assert_eq!(pluck(&by_month["rows"], "agent month shipped_commits"), json!([["claude-code", "2026-11", 2]]));
    let requests = json(&scratch, "commits --by pull_request");
    assert_eq!(pluck(&requests["rows"], "number added_lines agent_lines"), json!([[8, 10, 10], [7, 20, 10]]));
    assert!(run(&scratch, "commits --by pull_request").stdout.contains("In no known request: 2 commits"));
    assert!(
        run_with_git(&scratch, "commits --git shop --by pull_request,week in").exits(2).stderr.contains("no other")
    );
}

#[test]
fn an_outcome_lists_its_sessions() {
    let scratch = usual();
    let rows = json(&scratch, "commits --outcome uncommitted")["rows"].clone();
    assert_eq!(pluck(&rows, "session_id title folder cost_usd"), json!([["draft", "Work on draft", "ben", CALL_USD]]));
    assert!(run(&scratch, "commits --outcome not_in_clone").stdout.contains("No call had this outcome."));
}

#[test]
fn only_the_list_of_commits_has_the_table_of_outcomes() {
    let scratch = usual();
    for form in ["--by person", "--by pull_request", "--outcome uncommitted"] {
        let text = run(&scratch, &format!("commits {form}")).stdout;
        assert!(!text.contains("no_edits") && !text.contains("Sessions were found"), "{text}");
    }
    let text = run(&scratch, "commits --outcome uncommitted").stdout;
    assert!(text.contains("20.0% of the total) led to edits with no commit found."), "{text}");
}

#[test]
fn a_report_closes_with_what_it_does_not_cover() {
    let scratch = usual();
    for (flag, names_git) in [("", true), ("--git shop", false)] {
        for format in ["table", "markdown", "html"] {
            let text = run_with_git(&scratch, &format!("report {flag} --format {format} in")).exits(0).stdout;
            assert!(text.contains("abyss audit") && text.contains("--git REPO") == names_git, "{text}");
        }
    }
}

#[test]
fn usage_that_is_not_itemised_is_no_unpriced_call() {
    let scratch = usual();
    let result = json!({"type": "result", "subtype": "success", "session_id": "ci", "uuid": "u1", "result": "Done.",
        "num_turns": 1, "is_error": false, "modelUsage": {"homemade": {"inputTokens": 10, "outputTokens": 5}}});
    scratch.write("in/ci.jsonl", jsonl(&[result]));
    for command in ["commits --range main..tax --format markdown", "report --budget-usd 5 --width 300"] {
        let text = run_with_git(&scratch, &format!("{command} --git shop in")).stdout;
        assert!(text.contains("unpriced usage that is not itemised") && !text.contains("unpriced call"), "{text}");
    }
}

#[test]
fn a_range_in_markdown_is_a_comment_about_those_commits_alone() {
    let (scratch, repo) = shop("Cart");
    let comment = |range: &str| run(&scratch, &format!("commits --range {range} --format markdown")).stdout;
    let text = comment("main..tax");
    assert!(text.starts_with("### What main..tax cost\n") && text.contains("| Tax | tax | 10 | 100.0% |"), "{text}");
    assert!(!text.contains("Pay") && !text.contains("uncommitted"), "{text}");
    assert_eq!(json(&scratch, "commits --range main..tax")["total"]["calls"], 1);
    assert!(comment("main~2..main~1").contains("the cost is unknown"));
    assert!(comment("main..main").contains("Nothing matches."));
    assert!(comment("main").contains("The lines of 1 commit are not all known"));
    assert!(run_with_git(&scratch, "commits --git shop --range main..nope in").exits(2).stderr.contains("main..nope"));

    let squashed = commit(&repo, DAY + 1000, "Tax (#9)", "tax", 10);
    let text = comment("main..tax");
    assert!(text.contains(&format!("landed as {}", &squashed[..8])) && !text.contains("$0.00,"), "{text}");
}

#[test]
fn a_clone_that_matches_no_session_says_so() {
    let scratch = usual();
    commit(&Repo::new(&scratch, "api"), 100, "Route", "route", 10);
    assert!(run_with_git(&scratch, "commits --git api in").exits(0).stdout.contains("None of these sessions matches"));
}

#[test]
fn the_notes_of_a_shallow_clone_reach_people_and_programs() {
    let (scratch, repo) = shop("Cart");
    repo.git(0, &format!("clone -q --depth 1 'file://{}' ../cut", repo.root.display()));
    let ran = run_with_git(&scratch, "commits --git cut --json in").exits(0);
    assert!(ran.stderr.contains("abyss: cut is a shallow clone"), "{}", ran.stderr);
    assert!(ran.json()["diagnostics"]["notes"].to_string().contains("shallow"));
}

#[test]
fn a_subject_stays_text_and_fits_the_width() {
    let (scratch, _) =
        shop("=SUM(1) <img src=x> | @ana \u{1b}[31m and a long tail that no narrow terminal has room for (#7)");
    for command in ["commits", "commits --by pull_request", "commits --range main", "report"] {
        for width in [60, 80] {
            let text = run(&scratch, &format!("{command} --width {width}")).stdout;
            assert!(text.lines().all(|line| line.width() <= width) && !text.contains('\u{1b}'), "{text}");
        }
        let text = run(&scratch, &format!("{command} --format markdown")).stdout;
        assert!(text.contains("&lt;img src=x&gt; \\| `@ana`"), "{text}");
    }
    assert!(run(&scratch, "commits --csv").stdout.contains(",'=SUM(1)"));
    assert!(run(&scratch, "report --format html").stdout.contains("&lt;img src=x"));
}

#[test]
fn a_mask_covers_what_comes_from_git_and_changes_no_figure() {
    let (scratch, repo) = shop("Ask zebra@example.com about okapi (#7)");
    repo.git(0, "remote add origin https://example.com/team/okapi.git");
    repo.git(0, "branch okapi");
    Repo::new(&scratch, "api");
    for command in
        ["commits --git api", "commits --git api --by pull_request", "commits --range okapi", "report --git api"]
    {
        assert!(run(&scratch, &format!("{command} --format markdown")).stdout.contains("okapi"), "{command}");
        for format in ["table", "markdown", "json", "jsonl", "csv"] {
            let ran = run(&scratch, &format!("{command} --redact-pattern okapi --width 200 --format {format}"));
            let all = ran.stdout + &ran.stderr;
            assert!(!all.contains("okapi") && !all.contains("zebra"), "{all}");
        }
    }
    let figures = |flags| pluck(&json(&scratch, flags)["rows"], "commit pull_request agent_lines cost_usd");
    assert_eq!(figures("commits --redact-pattern okapi|cart|#7"), figures("commits"));
}

#[test]
fn a_result_among_the_sessions_can_be_written_again() {
    let scratch = usual();
    let forms = [
        "",
        "--by pull_request",
        "--by person --since 2026-11-01",
        "--outcome no_edits --since 2026-11-01",
        "--outcome not_in_clone --since 2026-11-01",
        "--range main..tax --since 2026-11-01",
        "--range main..main",
    ];
    for (number, form) in forms.iter().enumerate() {
        for extension in ["md", "json", "jsonl", "csv", "table"] {
            (0..2).for_each(|_| _ = run(&scratch, &format!("commits {form} -o in/out{number}.{extension}")));
        }
    }
    assert!(scratch.read("in/out0.md").contains("Where the cost went"));
}

#[test]
fn a_report_gains_what_its_period_bought_and_keeps_all_else() {
    let scratch = usual();
    let report = "report --since 2026-11-11 --until 2026-11-11";
    let mut document = json(&scratch, report);
    let bought = document.as_object_mut().unwrap().remove("commits").unwrap();
    assert_eq!(pluck(&bought["rows"], "subject"), json!(["Tax", "Pay (#8)"]));
    assert_eq!(bought["outcomes"], json(&scratch, "commits --since 2026-11-11")["outcomes"]);
    for day in ["/by_day/rows/0", "/by_day/total"] {
        let day = document.pointer_mut(day).unwrap().as_object_mut().unwrap();
        assert_eq!(
            (day.remove("shipped_cost_usd"), day.remove("shipped_commits")),
            (Some(json!(CALL_USD)), Some(json!(1)))
        );
    }
    assert_eq!(document, scratch.json(&format!("{report} in")));
    assert!(run(&scratch, "report --csv").stdout.contains(",shipped_cost_usd,shipped_commits"));
    for format in ["table", "markdown", "html", "json"] {
        let text = |flag| run(&scratch, &format!("report --format {format} {flag}")).stdout;
        let (plain, withheld) = (text(""), text("--no-text"));
        assert!(plain.contains("Cart") && !withheld.contains("Cart") && withheld.contains("uncommitted"), "{withheld}");
    }
}

#[test]
fn the_json_keys_in_the_manual_are_the_ones_written() {
    let (scratch, manual) = (usual(), std::fs::read_to_string(repository("man/commits.md")).unwrap());
    let rows: Vec<&str> = manual.lines().filter(|line| line.starts_with("| `commits")).collect();
    assert!(rows.len() >= 6);
    for row in rows {
        let quoted: Vec<&str> = row.split('`').skip(1).step_by(2).collect();
        let document = json(&scratch, quoted[0]);
        let written = document.pointer(&format!("/{}/0", quoted[1])).unwrap().as_object().unwrap().keys();
        assert_eq!(BTreeSet::from_iter(written.map(String::as_str)), quoted[2..].iter().copied().collect(), "{row}");
    }
}

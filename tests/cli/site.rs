//! The site and the session page, as files.

use std::collections::{HashMap, HashSet};
use std::fs;

use regex::Regex;
use serde_json::json;

use crate::all_formats::SMALL;
use crate::build::claude::*;
use crate::build::*;
use crate::generate::{Format, Script};
use crate::harness::*;
use crate::varied::{self, WINDOW};

/// Follows every link of the site in `site/`, and returns the number of its sessions' pages.
#[track_caller]
pub fn assert_no_link_is_broken(scratch: &Scratch) -> usize {
    let attribute = Regex::new(r#" (id|href)="([^"]*)""#).unwrap();
    let mut ids: HashMap<String, HashSet<String>> = HashMap::new();
    let mut links = Vec::new();
    for file in files_under(&scratch.path("site")) {
        let name = file.file_name().unwrap().to_str().unwrap().to_owned();
        let own = ids.entry(name.clone()).or_default();
        for found in attribute.captures_iter(&fs::read_to_string(&file).unwrap()) {
            match &found[1] {
                "id" => assert!(own.insert(found[2].to_owned()), "{name} has {} twice", &found[0]),
                _ => links.push((name.clone(), found[2].to_owned())),
            }
        }
    }
    for (page, link) in links.iter().filter(|(_, link)| link != "data:," && !link.starts_with("https://")) {
        let (file, place) = link.split_once('#').unwrap_or((link, ""));
        let file = if file.is_empty() { page } else { file.trim_start_matches("./").split('?').next().unwrap() };
        // A span is named by its kind and its place in the conversation.
        let place = place.split('&').next().unwrap();
        let place = place.strip_prefix("span=").map_or(place, |span| span.split_once('-').unwrap().1);
        let exists =
            ids.get(file).is_some_and(|ids| place.is_empty() || place.starts_with("view=") || ids.contains(place));
        assert!(exists, "{page} links to {link}");
    }
    ids.keys().filter(|name| name.contains('_')).count()
}

#[test]
fn every_link_leads_somewhere_in_every_format() {
    for format in Format::every() {
        let scratch = Scratch::generated(&[Script::new(1, SMALL), Script::new(2, SMALL)], format);
        scratch.run("site --strict --out-dir site .").exits(0);
        assert_eq!(assert_no_link_is_broken(&scratch), 2, "{format:?}");
    }
}

#[test]
fn no_link_is_dead_in_a_teams_site_whatever_its_window_filters_and_mask() {
    for flags in ["", WINDOW, "--model claude-opus-4-6", "--person ana --no-text"] {
        let scratch = varied::team();
        scratch.run(&format!("site {flags} --out-dir site archive")).exits(0);
        assert!(assert_no_link_is_broken(&scratch) >= 2, "{flags}");
    }
}

#[test]
fn a_page_states_the_part_of_its_session_that_the_report_counts() {
    let spending = |second, id, tokens: u64| using(second, id, json!({"input_tokens": 0, "output_tokens": tokens}));
    let scratch = Scratch::of(&[user(0, "go"), spending(1, "a", 1_000_000), spending(86_400, "b", 3_000_000)]);
    for (since, is_part) in [("2026-11-11", true), ("2026-11-10", false)] {
        scratch.run(&format!("site --since {since} --out-dir site s1.jsonl")).exits(0);
        let page = scratch.read("site/claude-code_s1.html");
        assert_eq!(page.contains("The report counts"), is_part);
        assert_eq!(page.contains("3.0M tokens and $75.00 of this (from 2026-11-11"), is_part);
    }
}

#[test]
#[ignore = "needs ABYSS_REAL"]
fn the_site_of_the_real_transcripts_has_no_broken_link() {
    for window in ["", "--since 2025-07-20 --until 2025-07-20"] {
        let scratch = Scratch::new();
        scratch.run(&format!("site {window} --out-dir site '{}'", crate::real::real().display())).exits(0);
        let sessions = crate::real::on_real(&format!("sessions {window}"))["total_sessions"].clone();
        assert_eq!(sessions, assert_no_link_is_broken(&scratch));
    }
}

fn page(lines: &[serde_json::Value], command: &str) -> String {
    let page = Scratch::of(lines).run(&format!("{command} --format html .")).exits(0).stdout;
    page.split_once("<main>").unwrap().1.split_once("</main>").unwrap().0.to_owned()
}

#[test]
fn prose_edits_input_and_coloured_output_are_laid_out() {
    let edit = json!({"file_path": "a.rs", "old_string": "keep\nold\n", "new_string": "keep\nnew\n"});
    let page = page(
        &[
            user(0, "**Mend** `it` <b>now</b> ![chart](https://example.com/c.png)"),
            tool(1, "e", "Edit", edit),
            tool(2, "b", "Bash", json!({"command": "make\ncheck", "timeout": 5})),
            result(3, "b", &format!("\x1b[1;31mred\x1b[0m{}", "\nline".repeat(99))),
        ],
        "trajectory",
    );
    for part in [
        "<strong>Mend</strong> <code>it</code> &lt;b&gt;now&lt;/b&gt; [image: chart]",
        " keep\n<del>-old\n</del><ins>+new\n</ins>",
        "<dt>command</dt><dd><pre>make\ncheck</pre></dd><dt>timeout</dt>",
        "<pre>red\nline",
        "<summary>80 more lines</summary>",
    ] {
        assert!(page.contains(part), "{part} in {page}");
    }
    assert!(!page.contains("old_string"));
}

#[test]
fn a_background_result_names_its_subagent() {
    let spawn = tool(1, "t", "Agent", json!({"description": "Survey the docs", "run_in_background": true}));
    let launched = result(2, "t", "Async agent launched successfully.\nagentId: x");
    let lines = [
        &[user(0, "go"), spawn, launched],
        &of_agent("x", &[answer(3, "m", 1)])[..],
        &[user(9, notification("x", "t"))],
    ]
    .concat();
    assert!(page(&lines, "show").contains("Result of Survey the docs"));
}

#[test]
fn a_page_for_part_of_a_session_says_so() {
    let lines = [user(0, "a"), answer(1, "a", 1), user(60, "b"), answer(61, "b", 1)];
    for (command, is_part) in [("show", false), ("timeline --from 30s", true), ("trajectory --turn 2", true)] {
        assert_eq!(page(&lines, command).contains("only a part of the session"), is_part, "{command}");
    }
}

#[test]
fn past_16_mb_the_longest_texts_are_shortened_and_the_page_says_so() {
    let read = |second, id, output: &str| [tool(second, id, "Read", json!({})), result(second + 1, id, output)];
    let lines = [read(0, "a", &"long ".repeat(4_000_000)), read(2, "b", "short and whole")].concat();
    let shortened = page(&lines, "trajectory");
    assert!(
        shortened.len() < 16_100_000
            && shortened.contains("shortened from 20.0 MB")
            && shortened.contains("short and whole")
    );
    assert!(page(&lines, "trajectory --full").len() > 20_000_000);
}

#[test]
fn a_page_has_the_notes_and_the_damage_of_its_own_session_alone() {
    let spawns = [tool(1, "t", "Agent", json!({})), result(2, "t", "agentId: gone")];
    let scratch = Scratch::with(&[("in/b.jsonl", &of_session("s2", &[answer(5, "m", 1)]))]);
    scratch.write("in/a.jsonl", jsonl(&spawns) + "{bad\n");
    scratch.run("site --out-dir site in").exits(0);
    for (session, has_them) in [("s1", true), ("s2", false)] {
        let page = scratch.read(&format!("site/claude-code_{session}.html"));
        assert_eq!([page.contains("Not counted: 1 subagent"), page.contains("a.jsonl:3")], [has_them; 2]);
    }
}

#[test]
fn views_that_share_a_folder_keep_each_others_files() {
    for (format, extension) in
        [("html", "html"), ("table", "txt"), ("markdown", "md"), ("json", "json"), ("jsonl", "jsonl"), ("csv", "csv")]
    {
        let scratch = Scratch::of(&[user(0, "go"), answer(1, "m", 1)]);
        let write = |view: &str| scratch.run(&format!("{view} --format {format} --out-dir out s1.jsonl")).exits(0);
        write("timeline");
        let timeline = scratch.read(&format!("out/claude-code_s1.{extension}"));
        for view in ["trajectory", "show", "timeline", "trajectory"] {
            write(view);
        }
        assert_eq!(scratch.read(&format!("out/claude-code_s1.{extension}")), timeline);
        assert!(scratch.read(&format!("out/claude-code_s1.trajectory.{extension}")).contains("go"));
        assert_eq!(files_under(&scratch.path("out")).len(), if format == "html" { 6 } else { 3 });
        scratch.run("site --out-dir out s1.jsonl").exits(if format == "html" { 2 } else { 0 });
    }
}

#[test]
fn a_site_without_text_keeps_the_shape_of_each_session_and_warns_of_earlier_pages() {
    let fetch = tool(3, "w", "WebFetch", json!({"url": "https://private.example/private"}));
    let lines = [
        user(0, "private"),
        tool(1, "t", "Edit", json!({"file_path": "/private", "old_string": "private", "new_string": "b"})),
        failure(2, "t", "private"),
        fetch,
        result(4, "w", "private"),
    ];
    let scratch = Scratch::with(&[(
        "private/s.jsonl",
        &each_with(&lines, json!({"cwd": "/home/private/shop", "gitBranch": "private"})),
    )]);
    assert_eq!(scratch.run("site --no-text --budget-usd 0 --out-dir site private").code, Some(3));
    assert!(
        files_under(&scratch.path("site")).iter().all(|file| !fs::read_to_string(file).unwrap().contains("private"))
    );
    assert!(scratch.read("site/claude-code_s1.html").contains("1 failure"));
    assert_no_link_is_broken(&scratch);
    let later = scratch.run("site --since 2030-01-01 --out-dir site private").exits(0);
    assert!(later.stderr.contains("1 page of earlier runs"), "{}", later.stderr);
}

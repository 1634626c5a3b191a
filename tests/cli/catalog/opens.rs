//! Which files a command opens, and how often.

use std::collections::BTreeMap;
use std::mem::MaybeUninit;

use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use serde_json::{Value, json};

use crate::build::claude::*;
use crate::build::each_with;
use crate::harness::*;
use crate::repos::Repo;

/// How often a command that succeeds opens each file of `in/`.
fn opens(scratch: &Scratch, line: &str) -> BTreeMap<String, usize> {
    // A file that has only just changed is never taken on trust.
    std::thread::sleep(std::time::Duration::from_millis(50));
    let watcher = inotify::init(CreateFlags::NONBLOCK).unwrap();
    // Equal events in a row are merged, so closing is watched too.
    inotify::add_watch(&watcher, scratch.path("in"), WatchFlags::OPEN | WatchFlags::CLOSE_NOWRITE).unwrap();
    let mut command = scratch.command(&format!("{line} in"));
    let ran = finished(command.env_remove("ABYSS_CATALOG").env("PATH", std::env::var_os("PATH").unwrap())).exits(0);
    assert!(!ran.stderr.contains("catalog"), "{}", ran.stderr);
    let mut buffer = [MaybeUninit::uninit(); 4096];
    let mut events = inotify::Reader::new(&watcher, &mut buffer);
    let mut counts = BTreeMap::new();
    while let Ok(event) = events.next() {
        if let Some(name) = event.file_name().filter(|_| event.events().contains(ReadFlags::OPEN)) {
            *counts.entry(name.to_string_lossy().into_owned()).or_default() += 1;
        }
    }
    counts
}

fn opened_with_catalog(scratch: &Scratch, line: &str) -> String {
    Vec::from_iter(opens(scratch, &format!("{line} --catalog catalog")).into_keys()).join(" ")
}

/// Only `b.jsonl` has a command. It is ninety days later than the other.
fn two_sessions() -> Scratch {
    let late = 90 * 86_400;
    let running =
        [user(late, "run"), tool(late + 1, "t", "Bash", json!({"command": "make all"})), result(late + 9, "t", "")];
    Scratch::with(&[("in/a.jsonl", &[user(0, "go"), answer(1, "a", 1)]), ("in/b.jsonl", &of_session("s2", &running))])
}

#[test]
fn only_what_has_changed_or_is_asked_about_is_opened() {
    let scratch = two_sessions();
    let opened_by = |line| opened_with_catalog(&scratch, line);
    assert_eq!(opened_by("summary"), "a.jsonl b.jsonl");
    assert_eq!(["summary", "sessions", "trajectory --session s2"].map(opened_by), ["", "", "b.jsonl"]);
    scratch.write("in/a.jsonl", scratch.read("in/a.jsonl"));
    assert_eq!(["summary", "summary", "check"].map(opened_by), ["a.jsonl", "", "a.jsonl b.jsonl"]);
}

#[test]
fn questions_about_activity_open_only_the_sessions_whose_command_lines_they_show() {
    let scratch = two_sessions();
    let opened_by = |line| opened_with_catalog(&scratch, line);
    assert_eq!(opened_by("tools"), "a.jsonl b.jsonl");
    for line in ["report --no-text", "report --no-text --since 2027-01-01", "spend", "spend --redact", "tools", "time"]
    {
        assert_eq!(opened_by(line), "", "{line}");
    }
    assert_eq!(["report", "tools --slowest 1"].map(opened_by), ["b.jsonl", "b.jsonl"]);
    assert!(scratch.run("report --catalog catalog in").stdout.contains("make all"));
}

#[test]
fn activity_that_a_run_had_to_load_is_stored() {
    let scratch = two_sessions();
    let lines = ["summary", "spend --since 2027-01-01", "spend --since 2027-01-01", "spend", "spend"];
    assert_eq!(
        lines.map(|line| opened_with_catalog(&scratch, line)),
        ["a.jsonl b.jsonl", "b.jsonl", "", "a.jsonl", ""]
    );
}

#[test]
fn commits_opens_each_file_once_and_none_with_a_warm_catalog() {
    let scratch = two_sessions();
    Repo::new(&scratch, "shop").commit(5, "Start", &[("cart.py", "total = 0\n")]);
    let lines = ["summary", "commits --git shop", "commits --git shop"];
    assert_eq!(lines.map(|line| opened_with_catalog(&scratch, line)), ["a.jsonl b.jsonl", "a.jsonl b.jsonl", ""]);
    // An input of this size keeps no events, so only the scan can make the section without a second reading.
    for number in 0..100 {
        let lines = of_session(&format!("more{number}"), &[user(number, "word ".repeat(10_000))]);
        scratch.write(&format!("in/{number}.jsonl"), jsonl(&lines));
    }
    for line in ["commits --git shop", "commits --git shop --since 2027-01-01"] {
        let counts = opens(&scratch, line);
        assert_eq!([counts["a.jsonl"], counts["b.jsonl"]], [1, 1], "{line}");
    }
}

/// A tar file of sessions that each saved one output. `order` says where the outputs lie among the transcripts.
fn tar_with_saved_output(sessions: usize, order: &str) -> Scratch {
    let mut members = Vec::new();
    for number in 0..sessions {
        let (id, saved) = (format!("s{number}"), format!("p/s{number}/tool-results/out.txt"));
        let notice = format!("<persisted-output>\nFull output saved to: /{saved}\n</persisted-output>");
        let lines: [Value; 3] =
            [user(0, "go"), tool(1, &id, "Bash", json!({"command": "make"})), result(2, &id, &notice)];
        let lines =
            jsonl(&each_with(&lines, json!({"sessionId": id}))).replace("\"uuid\":\"", &format!("\"uuid\":\"{id}"));
        members.extend([(format!("p/{id}.jsonl"), lines), (saved, format!("needle of {id}."))]);
    }
    match order {
        "first" => members.sort_by_key(|(name, _)| name.ends_with(".jsonl")),
        "last" => members.sort_by_key(|(name, _)| name.ends_with(".txt")),
        _ => fastrand::Rng::with_seed(1).shuffle(&mut members),
    }
    let mut builder = tar::Builder::new(Vec::new());
    for (name, text) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        builder.append_data(&mut header, name, text.as_bytes()).unwrap();
    }
    let scratch = Scratch::new();
    scratch.write("in/all.tar.gz", gzip(builder.into_inner().unwrap()));
    scratch
}

#[test]
fn a_tar_file_with_saved_output_is_opened_a_few_times_however_many_sessions_it_has() {
    for order in ["first", "last", "anywhere"] {
        let scratch = tar_with_saved_output(60, order);
        for line in ["search needle", "report", "show", "site --out-dir site"] {
            for catalog in ["", "--catalog catalog"] {
                // A checksum, the scan, activity, command lines and text.
                let count = opens(&scratch, &format!("{line} {catalog}"))["all.tar.gz"];
                assert!(count <= 5, "{line} {catalog} with outputs {order}: {count}");
            }
        }
        let shown = scratch.run("trajectory in").exits(0).stdout;
        assert!((0..60).all(|number| shown.contains(&format!("needle of s{number}."))), "{order}");
    }
}

//! The catalog never changes an answer, and can always be thrown away.

use std::fs;
use std::path::PathBuf;

use fastrand::Rng;
use serde_json::json;

use crate::all_formats::SMALL;
use crate::build::claude::*;
use crate::build::*;
use crate::generate::{Format, Script, opencode};
use crate::harness::*;
use crate::output::commands;

/// Returns what the run with the catalog says besides.
#[track_caller]
fn assert_same_answer(scratch: &Scratch, line: &str) -> String {
    let with = scratch.run(&format!("{line} --catalog catalog in"));
    let without = scratch.run(&format!("{line} in"));
    let (own, others): (Vec<&str>, Vec<&str>) = with.stderr.lines().partition(|line| line.contains("The catalog"));
    assert_eq!(
        (with.code, &with.stdout, others),
        (without.code, &without.stdout, without.stderr.lines().collect()),
        "{line}"
    );
    own.concat()
}

fn add_session(scratch: &Scratch, random: &mut Rng) {
    let format = *random.choice(&Format::ALL).unwrap();
    let person = random.choice(["ana", "ben"]).unwrap();
    // Few seeds, so that sessions come twice, and in two formats.
    for (name, text) in Script::new(random.u64(..6), SMALL).files(format) {
        scratch.write(&format!("in/{person}/{name}"), text);
    }
}

/// Adds, grows, cuts, rewrites, damages, copies, forks, moves or removes a file.
fn change(scratch: &Scratch, random: &mut Rng, cut_ends: &mut Vec<(PathBuf, Vec<u8>)>) {
    let file = random.choice(files_under(&scratch.path("in"))).unwrap();
    let name = file.file_name().unwrap().to_str().unwrap();
    let mut bytes = fs::read(&file).unwrap();
    let text = String::from_utf8_lossy(&bytes).into_owned();
    let elsewhere = format!("in/moved{}/{name}", random.u8(..3));
    match random.u8(..9) {
        0 => add_session(scratch, random),
        1 => {
            cut_ends.push((file.clone(), bytes.clone()));
            fs::write(&file, &bytes[..random.usize(..=bytes.len())]).unwrap();
        }
        2 => cut_ends.pop().into_iter().for_each(|(file, whole)| fs::write(file, whole).unwrap()),
        3 => {
            // Of the same size and with the same time.
            let modified = file.metadata().unwrap().modified().unwrap();
            fs::write(&file, text.replace("okens\":1", "okens\":2")).unwrap();
            fs::File::options().write(true).open(&file).unwrap().set_modified(modified).unwrap();
        }
        4 if !bytes.is_empty() => {
            let position = random.usize(..bytes.len());
            bytes[position] = b'"';
            fs::write(&file, bytes).unwrap();
        }
        5 => scratch.write(&format!("{elsewhere}.gz"), gzip(bytes)),
        6 => scratch.write(&format!("in/fork/{}", name.replace("-4000-", "-4fff-")), text.replace("-4000-", "-4fff-")),
        7 => {
            fs::remove_file(&file).unwrap();
            scratch.write(&elsewhere, bytes);
        }
        _ => fs::remove_file(&file).unwrap(),
    }
}

#[test]
fn after_any_change_every_command_answers_as_it_does_without_one() {
    let filters = ["", "--since 2026-10-05", "--until 2026-10-05 -z Asia/Tokyo", "--redact --folder ana", "--model x"];
    for seed in 0..3 {
        let mut random = Rng::with_seed(seed);
        let scratch = Scratch::new();
        let mut cut_ends = Vec::new();
        (0..8).for_each(|_| add_session(&scratch, &mut random));
        let mut lines = commands();
        lines.push("event 2 --agent claude-code".to_owned());
        for line in lines.iter().cycle().take(lines.len() + 5) {
            (0..2).for_each(|_| change(&scratch, &mut random, &mut cut_ends));
            let line = format!("{line} --json --strict {}", random.choice(filters).unwrap());
            assert_eq!(
                [assert_same_answer(&scratch, &line), assert_same_answer(&scratch, "calls --json --strict")],
                ["", ""]
            );
        }
    }
}

fn with_catalog(files: &[(&str, &[serde_json::Value])]) -> Scratch {
    let scratch = Scratch::with(files);
    scratch.run("summary --catalog catalog in").exits(0);
    scratch
}

#[test]
fn a_new_original_takes_its_calls_from_an_old_copy_and_gives_them_back() {
    let history = [user(0, "go"), answer(1, "m1", 5)];
    let fork = [&of_session("s2", &history)[..], &of_session("s2", &[user(50, "on"), answer(51, "m2", 7)])].concat();
    let scratch = with_catalog(&[("in/b/s2.jsonl", &fork)]);
    let owners = || pluck(&scratch.json("calls --catalog catalog in")["rows"], "session_id");
    assert_eq!(owners(), json!(["s2", "s2"]));
    scratch.write("in/a/s1.jsonl", jsonl(&history));
    assert_eq!(owners(), json!(["s1", "s2"]));
    fs::remove_file(scratch.path("in/a/s1.jsonl")).unwrap();
    assert_eq!(owners(), json!(["s2", "s2"]));
}

#[test]
fn a_title_in_a_new_file_reaches_an_old_session() {
    let scratch = with_catalog(&[
        ("in/s1.jsonl", &[user(0, "go")]),
        ("in/r.jsonl", &[codex::meta(5, "t", json!({})), codex::prompt(6, "hi")]),
    ]);
    scratch.write("in/s2.jsonl", jsonl(&[json!({"type": "summary", "leafUuid": "u0", "summary": "Summed up"})]));
    scratch.write("in/session_index.jsonl", jsonl(&[json!({"id": "t", "thread_name": "Listed"})]));
    assert_eq!(pluck(&scratch.json("sessions --catalog catalog in")["rows"], "title"), json!(["Listed", "Summed up"]));
}

#[test]
fn copies_in_files_too_large_for_one_batch_count_once() {
    let scratch = Scratch::new();
    for (session, second) in [("s1", 0), ("s2", 50)] {
        let lines = [
            user(0, "go"),
            answer(1, "shared", 5),
            user(second + 2, "x".repeat(9 << 20)),
            answer(second + 3, session, 1),
        ];
        scratch.write(&format!("in/{session}/{session}.jsonl"), jsonl(&of_session(session, &lines)));
    }
    assert_eq!(scratch.rows("calls", "session_id output_tokens"), json!([["s1", 5], ["s1", 1], ["s2", 1]]));
}

#[test]
fn thousands_of_sessions_all_come_back_and_one_that_changed_is_found_among_them() {
    let scratch = Scratch::new();
    let write = |number: u32, output| {
        let lines = of_session(&format!("s{number}"), &[answer(1, &format!("m{number}"), output)]);
        scratch.write(&format!("in/s{number}.jsonl"), jsonl(&lines));
    };
    (0..2500).for_each(|number| write(number, 1));
    assert_eq!(scratch.rows("summary --by agent --catalog catalog", "output_tokens"), json!([2500]));
    write(1234, 11);
    assert_eq!(scratch.rows("summary --by agent --catalog catalog", "sessions output_tokens"), json!([[2500, 2510]]));
}

#[test]
fn a_report_sees_the_period_before_and_the_names_of_sessions_outside_its_window() {
    let old = each_with(
        &[answer(0, "a", 1_000_000)],
        json!({"cwd": "/p/shop", "gitBranch": "main", "message": {"model": "claude-sonnet-5"}}),
    );
    let new = each_with(&[answer(90 * 86_400, "b", 1)], json!({"sessionId": "s2", "cwd": "/p/shop/web"}));
    let scratch = with_catalog(&[("in/a.jsonl", &old), ("in/b.jsonl", &new)]);
    let report = |since: &str| {
        scratch.run(&format!(
            "report --json --since {since} --model claude-sonnet-5 --model claude-opus-5 --catalog catalog in"
        ))
    };
    assert_eq!(report("2026-12-01").json()["previous"]["total"]["output_tokens"], 1_000_000);
    let late = report("2027-02-01");
    assert_eq!((pluck(&late.json()["by_repo"]["rows"], "repo"), &*late.stderr), (json!(["shop"]), ""));
}

#[test]
fn a_database_is_read_again_when_only_its_log_has_grown() {
    let scratch = Scratch::new();
    fs::create_dir(scratch.path("in")).unwrap();
    opencode::database(&[Script::new(1, SMALL), Script::new(2, SMALL)], &scratch.path("in/opencode.db")).unwrap();
    let database = rusqlite::Connection::open(scratch.path("in/opencode.db")).unwrap();
    database.execute_batch("PRAGMA journal_mode = wal").unwrap();
    let before = scratch.json("summary --catalog catalog in")["total"].clone();
    database.execute_batch("UPDATE message SET data = replace(data, '\"input\":', '\"input\":1')").unwrap();
    database
        .execute_batch(
            "UPDATE part SET data = replace(data, '\"input\":', '\"input\":1') WHERE data LIKE '%step-finish%'",
        )
        .unwrap();
    assert_same_answer(&scratch, "summary --json");
    assert_ne!(scratch.json("summary --catalog catalog in")["total"], before);
}

#[cfg(target_os = "linux")]
#[test]
fn only_what_has_changed_or_is_asked_about_is_opened() {
    use rustix::fs::inotify;

    let scratch =
        Scratch::with(&[("in/a.jsonl", &[answer(0, "a", 1)]), ("in/b.jsonl", &of_session("s2", &[answer(5, "b", 1)]))]);
    let watcher = inotify::init(inotify::CreateFlags::NONBLOCK).unwrap();
    inotify::add_watch(&watcher, scratch.path("in"), inotify::WatchFlags::OPEN).unwrap();
    let opened_by = |line: &str| {
        // A file that has only just changed is never taken on trust.
        std::thread::sleep(std::time::Duration::from_millis(50));
        let mut buffer = [std::mem::MaybeUninit::uninit(); 4096];
        let mut events = inotify::Reader::new(&watcher, &mut buffer);
        while events.next().is_ok() {}
        assert!(finished(scratch.command(&format!("{line} in")).env("ABYSS_CATALOG", "catalog")).stderr.is_empty());
        let mut names = std::collections::BTreeSet::new();
        while let Ok(event) = events.next() {
            names.extend(event.file_name().map(|name| name.to_string_lossy().into_owned()));
        }
        Vec::from_iter(names).join(" ")
    };
    assert_eq!(opened_by("summary"), "a.jsonl b.jsonl");
    assert_eq!(
        [opened_by("summary"), opened_by("sessions"), opened_by("trajectory --session s2")],
        ["", "", "b.jsonl"]
    );
    scratch.write("in/a.jsonl", scratch.read("in/a.jsonl"));
    assert_eq!([opened_by("summary"), opened_by("summary"), opened_by("check")], ["a.jsonl", "", "a.jsonl b.jsonl"]);
}

#[test]
fn one_that_is_damaged_or_from_another_build_is_rebuilt_with_a_note() {
    let scratch = with_catalog(&[("in/s1.jsonl", &[user(0, "a title"), answer(1, "m", 1)])]);
    let sound = fs::read(scratch.path("catalog")).unwrap();
    let mut flipped = sound.clone();
    flipped[memchr::memmem::find(&sound, b"/src/shop").unwrap()] ^= 1;
    let overwritten = [&sound[..100], &vec![7; sound.len() - 100]].concat();
    for damaged in [sound[..sound.len() / 2].to_vec(), flipped, overwritten] {
        scratch.write("catalog", damaged);
        assert!(assert_same_answer(&scratch, "sessions --json").contains("is being rebuilt"));
        assert_eq!(assert_same_answer(&scratch, "sessions --json"), "");
    }
    rusqlite::Connection::open(scratch.path("catalog")).unwrap().execute_batch("UPDATE build SET hash = 1").unwrap();
    assert!(assert_same_answer(&scratch, "sessions --json").contains("another build"));
}

#[test]
fn a_file_that_is_no_catalog_is_left_as_it_is() {
    let scratch = Scratch::with(&[("in/s1.jsonl", &[answer(1, "m", 1)])]);
    rusqlite::Connection::open(scratch.path("other.db")).unwrap().execute_batch("CREATE TABLE t (a)").unwrap();
    for name in ["in/s1.jsonl", "other.db"] {
        let before = fs::read(scratch.path(name)).unwrap();
        assert!(scratch.run(&format!("summary --catalog {name} in")).exits(2).stderr.contains("not a catalog"));
        assert_eq!(fs::read(scratch.path(name)).unwrap(), before);
    }
}

#[test]
fn one_inside_the_archive_is_no_part_of_it_and_without_the_flag_nothing_is_written() {
    let scratch = Scratch::with(&[("in/s1.jsonl", &[answer(1, "m", 1)])]);
    let plain = scratch.json("summary in");
    assert_eq!(files_under(&scratch.path("")).len(), 1);
    assert_eq!([0, 1].map(|_| scratch.json("summary --catalog in/catalog in")), [plain.clone(), plain]);
}

#[cfg(unix)]
#[test]
fn it_is_private_and_survives_runs_at_once_and_a_full_disk() {
    use std::os::unix::fs::PermissionsExt;

    let scratch = Scratch::new();
    let mut random = Rng::with_seed(1);
    (0..6).for_each(|_| add_session(&scratch, &mut random));
    let runs = scratch.shell("for n in 1 2 3 4; do abyss calls --csv --catalog catalog in > $n.csv & done; wait");
    let expected = scratch.run("calls --csv in").stdout;
    assert!(
        (1..=4).all(|n| scratch.read(&format!("{n}.csv")) == expected) && !runs.stderr.contains("catalog"),
        "{}",
        runs.stderr
    );
    assert_eq!(scratch.path("catalog").metadata().unwrap().permissions().mode() & 0o777, 0o600);

    (0..6).for_each(|_| add_session(&scratch, &mut random));
    let full = scratch.shell("trap '' XFSZ; ulimit -f 8; abyss calls --csv --catalog catalog in").exits(0);
    assert!(
        full.stdout == scratch.run("calls --csv in").stdout && full.stderr.contains("was not updated"),
        "{}",
        full.stderr
    );
    assert_eq!(assert_same_answer(&scratch, "calls --json"), "");
}

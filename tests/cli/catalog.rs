//! The catalog never changes an answer, and can always be thrown away.

#[cfg(target_os = "linux")]
mod opens;
mod paths;
mod secrets;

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

#[track_caller]
fn assert_same_answer(scratch: &Scratch, line: &str) -> String {
    assert_same_answer_for(scratch, line, "in")
}

/// Both runs must give an answer. Returns what the one with the catalog says besides.
#[track_caller]
fn assert_same_answer_for(scratch: &Scratch, line: &str, paths: &str) -> String {
    let with = scratch.run(&format!("{line} --catalog catalog {paths}"));
    let without = scratch.run_cold(&format!("{line} {paths}"));
    assert!(matches!(with.code, Some(0 | 1 | 4)) && !with.stdout.is_empty(), "{line}: {}", with.stderr);
    assert_alike(&with, &without, line)
}

/// Returns the notes about the catalog, which are all that may differ.
#[track_caller]
fn assert_alike(with: &Ran, without: &Ran, line: &str) -> String {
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
            let Some(digit) = bytes.iter().rposition(u8::is_ascii_digit) else { return };
            bytes[digit] = if bytes[digit] == b'1' { b'2' } else { b'1' };
            fs::write(&file, bytes).unwrap();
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
    let mut lines = commands();
    lines.push("event 2".to_owned());
    let mut unanswered = lines.clone();
    for seed in 0..3 {
        let mut random = Rng::with_seed(seed);
        let scratch = Scratch::new();
        let mut cut_ends = Vec::new();
        (0..8).for_each(|_| add_session(&scratch, &mut random));
        for line in lines.iter().cycle().take(lines.len() + 5) {
            (0..2).for_each(|_| change(&scratch, &mut random, &mut cut_ends));
            let choice = match &**line {
                "event 2" => {
                    let sessions = scratch.run_cold("sessions --sort events --json in").json();
                    let [id, agent] = ["session_id", "agent"].map(|key| sessions["rows"][0][key].as_str().unwrap());
                    format!("--session '{id}' --agent '{agent}'")
                }
                _ => random.choice(filters).unwrap().to_owned(),
            };
            let whole = format!("{line} --json --strict {choice} in");
            let with = scratch.run(&format!("{whole} --catalog catalog"));
            assert_eq!(assert_alike(&with, &scratch.run_cold(&whole), &whole), "");
            // A filter may leave nothing to show, but two equal refusals prove little.
            assert!(matches!(with.code, Some(0..=4)), "{whole}: {}", with.stderr);
            unanswered.retain(|other| other != line || with.stdout.is_empty());
            assert_eq!(assert_same_answer(&scratch, "calls --json --strict"), "");
        }
    }
    assert_eq!(unanswered, [""; 0]);
}

#[cfg(unix)]
#[test]
fn a_rewrite_that_keeps_the_size_and_the_time_is_noticed() {
    let scratch = Scratch::with(&[("in/s1.jsonl", &[answer(1, "m", 1)])]);
    // A file that has only just changed is never taken on trust.
    let output = || {
        std::thread::sleep(std::time::Duration::from_millis(50));
        scratch.json("summary --catalog catalog in")["total"]["output_tokens"].clone()
    };
    assert_eq!(output(), 1);
    let modified = scratch.path("in/s1.jsonl").metadata().unwrap().modified().unwrap();
    scratch.write("in/s1.jsonl", jsonl(&[answer(1, "m", 2)]));
    fs::File::options().write(true).open(scratch.path("in/s1.jsonl")).unwrap().set_modified(modified).unwrap();
    assert_eq!(output(), 2);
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

/// A section is read only when it is asked for, which is after the catalog was opened and found sound.
#[test]
fn a_section_that_is_damaged_or_gone_is_made_again() {
    let scratch = Scratch::new();
    let mut random = Rng::with_seed(1);
    (0..4).for_each(|_| add_session(&scratch, &mut random));
    // The top bits of a value's id are its kind. These are the index, the titles, the sources and the activity.
    for kind in 3..=6 {
        for (harm, is_damage) in [("DELETE FROM parts", false), ("UPDATE parts SET value = zeroblob(20)", true)] {
            fs::remove_file(scratch.path("catalog")).ok();
            scratch.run("report --catalog catalog in").exits(0);
            let catalog = rusqlite::Connection::open(scratch.path("catalog")).unwrap();
            assert!(catalog.execute(&format!("{harm} WHERE id >> 58 = {kind}"), []).unwrap() > 0);
            let note = assert_same_answer(&scratch, "report --json");
            assert_eq!(note.contains("is being rebuilt"), is_damage, "{harm}, {kind}: {note}");
        }
    }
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

/// Each list of paths makes other groups of the copies, so the runs delete what the others are about to read.
#[cfg(unix)]
#[test]
fn runs_at_once_that_replace_each_others_groups_all_answer_rightly() {
    let scratch = Scratch::new();
    for (person, seeds) in [("ana", 0..3), ("ben", 1..4)] {
        let files = seeds.flat_map(|seed| Script::new(seed, SMALL).files(Format::ClaudeCode));
        files.for_each(|(name, text)| scratch.write(&format!("in/{person}/{name}"), text));
    }
    let lists = ["in", "in/ana", "in/ben"];
    let expected = lists.map(|paths| scratch.run_cold(&format!("report --json {paths}")).exits(0));
    std::thread::scope(|scope| {
        for (paths, expected) in lists.iter().zip(&expected) {
            let run = || scratch.run(&format!("report --json --catalog catalog {}", *paths));
            scope.spawn(move || (0..4).for_each(|_| assert_eq!(assert_alike(&run(), expected, paths), "")));
        }
    });
}

#[cfg(unix)]
#[test]
fn it_is_private_and_survives_runs_at_once_and_a_full_disk() {
    use std::os::unix::fs::PermissionsExt;

    let scratch = Scratch::new();
    let mut random = Rng::with_seed(1);
    (0..6).for_each(|_| add_session(&scratch, &mut random));
    let runs = scratch.shell("for n in 1 2 3 4; do abyss calls --csv --catalog catalog in > $n.csv & done; wait");
    let expected = scratch.run_cold("calls --csv in").stdout;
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

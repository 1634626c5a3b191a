//! Whatever is left out, or cannot be held, is reported.

use serde_json::{Value, json};

use super::{beside_a_good_file, tar};
use crate::build::With;
use crate::build::claude::*;
use crate::harness::{Scratch, gzip, jsonl, list, pluck};

#[cfg(unix)]
#[test]
fn a_link_that_leads_nowhere_is_unreadable() {
    let scratch = Scratch::new();
    scratch.write("team/ana/a.jsonl", jsonl(&[answer(1, "m", 1)]));
    scratch.shell("ln -s ../unmounted/ben team/ben").exits(0);
    for paths in ["team", "team/ana team/ben"] {
        let summary = scratch.run(&format!("summary --strict --json {paths}")).exits(4).json();
        assert_eq!(pluck(&summary["diagnostics"]["problems"], "path kind"), json!([["team/ben", "unreadable"]]));
    }
    assert!(scratch.run("pack team --into packed").exits(2).stderr.contains("team/ben"));
}

#[cfg(unix)]
#[test]
fn a_link_into_a_closed_folder_is_unreadable() {
    let scratch = Scratch::new();
    scratch.write("team/ana/a.jsonl", jsonl(&[answer(1, "m", 1)]));
    scratch.write("ben/projects/b.jsonl", jsonl(&[answer(2, "m2", 2)]));
    scratch.shell("ln -s ../ben/projects team/ben; chmod 0 ben").exits(0);
    let is_root = scratch.path("ben/projects").exists();
    let summary = scratch.json("summary team");
    scratch.shell("chmod 700 ben").exits(0);
    let expected = if is_root { json!([3, []]) } else { json!([1, ["unreadable"]]) };
    assert_eq!(
        json!([summary["total"]["output_tokens"], pluck(&summary["diagnostics"]["problems"], "kind")]),
        expected
    );
}

#[test]
fn a_tar_file_without_its_closing_blocks_is_truncated() {
    let source = Scratch::of(&[answer(2, "m2", 2)]);
    let whole = tar(&source.path(""));
    let cut = &whole[..whole.len() - 1024];
    for bytes in [cut.to_vec(), gzip(cut), whole[..whole.len() - 100].to_vec()] {
        let scratch = Scratch::new();
        scratch.write("cut.tar", bytes);
        let (tokens, problems) = beside_a_good_file(&scratch);
        assert_eq!((tokens, pluck(&problems, "path kind")), (json!(3), json!([["./cut.tar", "truncated"]])));
    }
}

#[test]
fn problems_beyond_the_cap_are_counted_and_no_file_crowds_out_another() {
    let scratch = Scratch::new();
    for (name, junk_lines) in [("a", 3000), ("b", 1500), ("c", 1)] {
        scratch.write(name, jsonl(&[answer(1, "m", 1)]) + &"INFO a line of a log\n".repeat(junk_lines));
    }
    let diagnostics = |rest: &str| scratch.run(&format!("check --json {rest}")).exits(4).json()["diagnostics"].clone();
    let found = diagnostics("-j 1 a b c");
    assert_eq!(list(&found["problems"]).len(), 1000);
    assert_eq!(found["problems"][999]["path"], "c");
    assert_eq!(pluck(&json!([found]), "unlisted_problems damaged_lines damaged_files"), json!([[3501, 4501, 3]]));
    assert_eq!(diagnostics("-j 3 c b a"), found);
    assert!(scratch.run("check .").stdout.contains("and 3,501 more problems"));
}

#[test]
fn damaged_files_are_counted_beyond_the_cap() {
    let scratch = Scratch::new();
    (0..1100).for_each(|at| scratch.write(&format!("{at}.jsonl"), jsonl(&[answer(1, "m", 1)]) + "junk\n"));
    let found = json!([scratch.json("summary .")["diagnostics"]]);
    assert_eq!(pluck(&found, "unlisted_problems damaged_lines damaged_files"), json!([[100, 1100, 1100]]));
}

#[cfg(unix)]
#[test]
fn a_problem_of_the_second_pass_reaches_the_json() {
    use std::io::Read;
    // The latest session fills a batch and the pipe, so abyss waits there until its output is read.
    let scratch = Scratch::of(&(10..20_011).map(|second| user(second, "go")).collect::<Vec<_>>());
    scratch.write("older.jsonl", jsonl(&of_session("older", &[user(0, "go"), answer(1, "m", 1)])));
    let mut command = scratch.command("outline --json --strict -j 1 .");
    let mut run = command.stdout(std::process::Stdio::piped()).stderr(std::process::Stdio::null()).spawn().unwrap();
    let mut output = run.stdout.take().unwrap();
    let mut text = vec![0; 1000];
    output.read_exact(&mut text).unwrap();
    scratch.write("older.jsonl", "");
    output.read_to_end(&mut text).unwrap();
    assert_eq!(run.wait().unwrap().code(), Some(4));
    let diagnostics = &serde_json::from_slice::<Value>(&text).unwrap()["diagnostics"];
    assert_eq!(pluck(&diagnostics["problems"], "path kind"), json!([["./older.jsonl", "changed"]]));
    assert_eq!(diagnostics["damaged_files"], 1);
}

#[test]
fn a_cost_too_large_to_hold_is_reported() {
    // A trillion output tokens cost $25 million, and a sum holds $18 billion.
    for (calls, kinds) in [(700, json!([])), (800, json!(["bad_value"]))] {
        let lines: Vec<_> = (0..calls).map(|at| answer(at, &format!("m{at}"), 1_000_000_000_000)).collect();
        let summary = Scratch::of(&lines).json("summary .");
        assert_eq!(summary["total"]["output_tokens"], calls as u64 * 1_000_000_000_000);
        assert_eq!(pluck(&summary["diagnostics"]["problems"], "kind"), kinds);
    }
}

#[test]
fn a_pause_of_years_counts_but_gets_no_row_for_each_hour() {
    let reset = user(0, "go").with(json!({"timestamp": "2000-01-01T00:00:01Z"}));
    let scratch = Scratch::of(&[reset, answer(1, "m1", 1), user(2, "more"), answer(3, "m2", 1)]);
    let by_hour = scratch.json("time --by hour .");
    let hours = pluck(&by_hour["rows"], "hour");
    assert!(list(&hours).len() == 2 && hours[0].is_string() && hours[1].is_null(), "{hours}");
    assert_eq!(by_hour["total"]["wall_ms"], scratch.json("time .")["total"]["wall_ms"]);
    assert!(by_hour["diagnostics"]["notes"].to_string().contains("over a year"));
}

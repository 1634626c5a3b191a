//! The manual's jobs run as they are written: `nightly.sh`, what schedules it and `pack`, and the workflows' shell steps.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;
use yaml_rust2::YamlLoader;

use crate::build::claude::{answer, of_session, result, tool, user};
use crate::harness::{Ran, Scratch, files_under, gunzip, gzip, jsonl, list, repository};
use crate::manual::blocks;
use crate::repos::{Repo, lines};

const NIGHTLY: &str = "man/nightly.md";
const SESSION: &str = "archive/ana/p/s1.jsonl";
const HIGH: &str = "git push --force origin main";
const RESULTS: [&str; 5] = ["ledger.csv", "site/index.html", "audit.md", "report.html", "report.md"];

/// Writes a script into the folder that `cargo install` uses.
fn install(scratch: &Scratch, name: &str, script: &str) {
    let path = format!("home/.cargo/bin/{name}");
    scratch.write(&path, format!("#!/bin/sh\n{script}\n"));
    fs::set_permissions(scratch.path(&path), fs::Permissions::from_mode(0o755)).unwrap();
}

/// A machine on the morning after a session that ran this command, wrote a file, and started a subagent that is missing.
fn morning_after(command: &str) -> Scratch {
    let scratch = Scratch::with(&[(
        SESSION,
        &[
            user(0, "go"),
            tool(1, "t1", "Bash", json!({"command": command})),
            result(2, "t1", ""),
            tool(3, "t2", "Write", json!({"file_path": "/src/shop/cart.rs", "content": lines("cart", 5)})),
            result(4, "t2", ""),
            tool(5, "t3", "Task", json!({"prompt": "look"})),
            result(6, "t3", "done"),
            answer(7, "m1", 10),
        ],
    )]);
    scratch.write("nightly.sh", &blocks(NIGHTLY, "sh")[1]);
    install(&scratch, "abyss", &format!("exec '{}' \"$@\" --now 2026-11-11T03:00:00Z", env!("CARGO_BIN_EXE_abyss")));
    scratch
}

#[track_caller]
fn assert_wrote_everything(scratch: &Scratch, out: &str) {
    RESULTS.iter().for_each(|name| assert!(!scratch.read(&format!("{out}/{name}")).is_empty(), "{name}"));
}

/// Runs a command that packs, with no abyss on `PATH`. It must copy a session, and return the cause when it cannot.
#[track_caller]
fn assert_packs(scratch: &Scratch, script: &str, archive: &str) -> String {
    let run = || scratch.shell(&format!("export PATH=/usr/bin:/bin USER=ana LOGNAME=ana\n{script}"));
    let failed = run().exits(2);
    scratch.write("home/.claude/projects/p/s1.jsonl", scratch.read(SESSION));
    run().exits(0);
    let copy = scratch.path(&format!("{archive}/ana/claude-code/projects/p/s1.jsonl.gz"));
    assert_eq!(gunzip(&copy), scratch.read(SESSION).as_bytes());
    failed.stderr
}

/// Runs a workflow's shell steps as GitHub does: after a failure, only those marked `always()`. The installers do nothing.
fn run_workflow(scratch: &Scratch, page: &str) -> Vec<Ran> {
    ["cargo", "npm"].iter().for_each(|installer| install(scratch, installer, ""));
    let workflow = YamlLoader::load_from_str(&blocks(page, "yaml")[0]).unwrap().remove(0);
    let job = workflow["jobs"].as_hash().unwrap().values().next().unwrap();
    let runner = r#"export PATH="$HOME/.cargo/bin:$PATH" RUNNER_TEMP="$PWD" GITHUB_STEP_SUMMARY="$PWD/summary.md""#;
    let mut steps: Vec<Ran> = Vec::new();
    for step in job["steps"].as_vec().unwrap() {
        let is_due = step["if"].as_str() == Some("always()") || steps.iter().all(|ran| ran.code == Some(0));
        steps.extend(step["run"].as_str().filter(|_| is_due).map(|run| scratch.shell(&format!("{runner}\n{run}"))));
    }
    steps
}

#[track_caller]
fn assert_exits(steps: &[Ran], codes: &[i32]) {
    let said: String = steps.iter().map(|ran| ran.stderr.as_str()).collect();
    assert_eq!(Vec::from_iter(steps.iter().map(|ran| ran.code.unwrap())), codes, "{said}");
}

#[test]
fn the_nightly_job_reports_a_day_of_25_hours_and_gives_the_same_bytes_twice() {
    let scratch = Scratch::new();
    let homes = [("ana/claude-code", ".claude"), ("ben/codex", ".codex")];
    for (from, to) in homes.map(|(from, to)| (repository("testdata/archive").join(from), to)) {
        for file in files_under(&from).iter().filter(|file| file.extension().unwrap() == "gz") {
            let name = file.strip_prefix(&from).unwrap().with_extension("");
            scratch.write(&format!("home/{to}/{}", name.display()), gunzip(file));
        }
    }
    let [keep, report] = &blocks(NIGHTLY, "sh")[..] else { panic!("the page has two scripts") };
    scratch.write("nightly.sh", report);
    let night = |out: &str, budget: &str| {
        let run = format!("sh nightly.sh archive {out} --now 2026-10-26T03:00:00+01:00");
        let ran =
            scratch.shell(&format!("export ABYSS_CATALOG= ARCHIVE=archive USER=ana BUDGET_USD={budget}\n{keep}{run}"));
        (
            ran.code,
            ["ledger.csv", "report.html", "report.md", "site/index.html"]
                .map(|name| scratch.read(&format!("{out}/{name}"))),
        )
    };
    let (code, files) = night("first", "200");
    assert_eq!((code, &files), (Some(0), &night("second", "200").1));
    // Berlin's 25 October runs from 22:00 to 23:00 UTC. One session has calls on both sides of its end.
    let ledger =
        csv::Reader::from_reader(files[0].as_bytes()).into_deserialize::<std::collections::HashMap<String, String>>();
    let dates: Vec<_> = ledger.map(|row| row.unwrap()["dated_at"].clone()).collect();
    let all = scratch.json("calls archive");
    let all = list(&all["rows"]).iter().map(|row| row["dated_at"].as_str().unwrap());
    assert_eq!(dates, all.clone().filter(|at| ("2026-10-24T22".."2026-10-25T23").contains(at)).collect::<Vec<_>>());
    assert!(dates.iter().any(|at| at.starts_with("2026-10-25T22")) && all.max() > Some("2026-10-25T23"));
    let (code, files) = night("third", "0.01");
    assert_eq!(code, Some(3));
    scratch.shell("PERIOD=last-month BUDGET_USD=999 sh nightly.sh archive month --now 2026-11-02").exits(0);
    assert!(
        scratch.read("month/report.md").contains("From 2026-10-01 through 2026-10-31")
            && scratch.path("archive.catalog").exists()
    );
    assert!(files[2].contains("Over budget") && !files[2].contains("release notes"), "{}", files[2]);
}

#[test]
fn a_high_row_fails_the_night_and_its_command_is_in_no_result() {
    let scratch = morning_after(HIGH);
    let said = scratch.shell("sh nightly.sh archive out").exits(3).stderr;
    assert_wrote_everything(&scratch, "out");
    let audit = scratch.read("out/audit.md");
    assert!(audit.contains("1 action (1 high)") && audit.contains("ids: t1."), "{audit}");
    assert!(said.contains("The audit fails") && !said.contains("--force"), "{said}");
    for file in files_under(&scratch.path("out")) {
        assert!(!fs::read_to_string(&file).unwrap().contains("--force"), "{}", file.display());
    }
}

#[test]
fn each_note_is_printed_once_and_damage_outranks_a_gate() {
    let scratch = morning_after(HIGH);
    scratch.write(SESSION, format!("{}{{\"type\": oops\n{}", scratch.read(SESSION), jsonl(&[answer(9, "m2", 1)])));
    let said = scratch.shell("sh nightly.sh archive/ out").exits(4).stderr;
    assert_wrote_everything(&scratch, "out");
    assert_eq!(
        (said.matches("Not counted: 1 subagent").count(), said.matches("s1.jsonl:9:").count()),
        (1, 1),
        "{said}"
    );
}

#[test]
fn each_problem_is_printed_once_with_its_path_even_if_it_lies_outside_the_period() {
    let scratch = morning_after("ls");
    let old = jsonl(&of_session("s0", &[user(-86_400, "go"), answer(-86_399, "m0", 1)]));
    scratch.write("archive/ana/p/s0.jsonl", format!("{{\"type\": oops\n{old}"));
    let packed = gzip(jsonl(&of_session("s2", &[user(20, "go"), answer(21, "m2", 1)])));
    scratch.write("archive/ana/p/s2.jsonl.gz", &packed[..packed.len() - 4]);
    // The second night finds the catalog warm.
    for _ in 0..2 {
        let said = scratch.shell("sh nightly.sh archive out").exits(4).stderr;
        let counts = ["s0.jsonl:1:", ":1:", "s2.jsonl.gz", "abyss: file "].map(|part| said.matches(part).count());
        assert_eq!(counts, [1, 1, 1, 0], "{said}");
    }
}

#[test]
fn the_night_fetches_its_clones_and_still_reports_if_a_fetch_fails() {
    let scratch = morning_after("ls");
    let origin = Repo::new(&scratch, "shop");
    origin.commit(-60, "Start", &[]);
    origin.git(0, "clone -q . '../archive.clones/the shop'");
    let commit = origin.commit(60, "Add the cart", &[("cart.rs", &lines("cart", 5))]);
    scratch.shell("sh nightly.sh archive out").exits(0);
    let report = scratch.read("out/report.md");
    assert!(report.contains(&commit[..7]) && !report.contains("Add the cart"), "{report}");

    fs::remove_dir_all(&origin.root).unwrap();
    let offline = scratch.shell("BUDGET_USD=0 sh nightly.sh archive offline");
    assert!(!matches!(offline.code, Some(0 | 3 | 4)) && offline.stderr.contains("fatal: "), "{}", offline.stderr);
    assert_wrote_everything(&scratch, "offline");
}

#[test]
fn cron_finds_abyss_where_cargo_installs_it_and_mails_the_cause_of_a_failure() {
    let scratch = morning_after("ls");
    let crontab = blocks(NIGHTLY, "crontab")[0].replace("/srv/", "srv/").replace("/usr/local/bin/nightly", "nightly");
    let (jobs, variables): (Vec<_>, Vec<_>) = crontab.lines().partition(|line| line.contains("  "));
    let command = |job: &&str| job.split_once("  ").unwrap().1.replace("\\%", "%");
    let jobs = Vec::from_iter(jobs.iter().map(|job| format!("export {}\n{}", variables.join(" "), command(job))));
    assert!(assert_packs(&scratch, &jobs[0], "srv/agent-archive").contains("no session data"));
    let quiet = scratch.shell(&format!("LOGNAME=ana\n{}", jobs[0])).exits(0);
    assert_eq!(quiet.stdout + &quiet.stderr, "");
    for job in &jobs[1..] {
        scratch.shell(job).exits(0);
    }
    assert_eq!(
        files_under(&scratch.path("srv/agent-reports")).iter().filter(|it| it.ends_with("report.md")).count(),
        3
    );
}

#[test]
fn the_launchd_job_packs_and_logs_the_cause_of_a_failure() {
    let (scratch, plist) = (morning_after("ls"), blocks(NIGHTLY, "xml").remove(0));
    fs::create_dir_all(scratch.path("home/Library/Logs")).unwrap();
    let script = plist.rsplit_once("<string>").unwrap().1.split_once("</string>").unwrap().0;
    assert_packs(&scratch, script, "home/agent-archive");
    assert!(scratch.read("home/Library/Logs/abyss.log").contains("no session data"));
}

#[test]
fn the_systemd_service_packs_and_tells_the_cause_of_a_failure() {
    let units = blocks(NIGHTLY, "ini").concat();
    let command = units.lines().find_map(|line| line.strip_prefix("ExecStart=")).unwrap();
    let script = command.replace("%h", "\"$HOME\"").replace("%u", "ana");
    assert!(assert_packs(&morning_after("ls"), &script, "home/agent-archive").contains("no session data"));
}

#[test]
fn the_nightly_workflow_fills_its_summary_even_when_it_fails() {
    for (command, code, verdict) in [("ls", 0, "The audit passes"), (HIGH, 3, "The audit fails")] {
        let scratch = morning_after(command);
        assert_exits(&run_workflow(&scratch, NIGHTLY), &[0, code, 0]);
        let summary = scratch.read("summary.md");
        assert!(summary.contains(verdict) && summary.contains("Within budget"), "{summary}");
    }
}

#[test]
fn the_agents_job_keeps_its_output_and_fails_over_budget_or_on_a_high_row() {
    let saved = fs::read_to_string(repository("testdata/claude-stream/review.jsonl")).unwrap();
    let costly = saved.replace(r#""outputTokens":600"#, r#""outputTokens":6000000"#);
    let killed: String = saved.split_inclusive('\n').take(4).collect();
    for (stream, codes, shown) in [
        (saved.clone(), [0, 0, 0, 0], ["$0.04", "Within budget", "The audit passes"]),
        (costly, [0, 0, 3, 0], ["$5.00", "Over budget", "The audit passes"]),
        (saved.replace("git diff --stat", HIGH), [0, 0, 0, 3], ["$0.04", "origin main", "The audit fails"]),
        (killed, [0, 137, 0, 0], ["$0.03", "Examined 1 command", "The audit passes"]),
    ] {
        let scratch = Scratch::new();
        scratch.write("stream", &stream);
        install(&scratch, "claude", &format!("cat stream; exit {}", codes[1]));
        assert_exits(&run_workflow(&scratch, "man/agents-in-ci.md"), &codes);
        let summary = scratch.read("summary.md");
        assert!(shown.iter().all(|words| summary.contains(words)), "{shown:?} in {summary}");
        assert_eq!(scratch.read("agent.jsonl"), stream);
    }
}

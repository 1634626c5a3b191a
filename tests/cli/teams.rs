//! A team's questions: repositories, people, periods and order.

use serde_json::{Value, json};

use crate::build::claude::*;
use crate::build::*;
use crate::harness::*;

/// A session in each folder. The nth has n output tokens.
fn working_in(folders: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    for (folder, number) in folders.iter().zip(1..) {
        let id = format!("s{number}");
        let line = answer(number, &id, number as u64).with(json!({"sessionId": id, "cwd": folder}));
        scratch.write(&format!("{id}.jsonl"), jsonl(&[line]));
    }
    scratch
}

fn repos(scratch: &Scratch, flags: &str) -> Value {
    scratch.rows(&format!("sessions --reverse {flags}"), "repo")
}

#[test]
fn worktrees_subfolders_and_other_peoples_checkouts_are_one_repository() {
    let scratch = working_in(&[
        "/home/ana/src/shop",
        "/home/ana/src/shop/.claude/worktrees/113",
        "/home/ana/src/shop/.worktrees/fix/web",
        "/home/ana/src/shop-worktrees/fix",
        "/home/ana/src/shop/web",
        "/Users/ben/code/Shop",
        "/Users/ben/.codex/worktrees/1f2e/shop",
    ]);
    assert_eq!(scratch.rows("summary --by repo --repo SHOP", "repo sessions"), json!([["shop", 7]]));
    assert!(
        scratch.run("summary --project /home/ana/src/shop .").stderr.contains("--repo shop would find 6 more sessions")
    );
    let case = Scratch::new().json("report @testdata/cases/worktree-project");
    assert_eq!(pluck(&case["by_repo"]["rows"], "repo sessions total_tokens"), json!([["shop", 3, 450]]));
}

#[test]
fn projects_under_a_home_or_a_folder_of_projects_keep_their_own_names() {
    let scratch = working_in(&["/home/ana/src/shop", "/home/ana/src/blog", "/home/ana/src", "/home/ana"]);
    assert_eq!(repos(&scratch, ""), json!(["shop", "blog", "src", "~"]));
}

#[test]
fn a_recorded_remote_names_every_session_in_its_folder() {
    let scratch = working_in(&["/work/checkout"]);
    let meta = codex::meta(
        9,
        "c",
        json!({"cwd": "/work/checkout", "git": {"repository_url": "git@example.com:acme/Billing.git"}}),
    );
    scratch.write("rollout.jsonl", jsonl(&[meta, codex::count(10, 5, 5)]));
    assert_eq!(repos(&scratch, ""), json!(["billing", "billing"]));
}

/// Adds a Codex session for each folder and remote, each later than the one before.
fn with_remotes(scratch: Scratch, checkouts: &[(&str, &str)]) -> Scratch {
    for ((folder, remote), number) in checkouts.iter().zip(1..) {
        let git = json!({"cwd": folder, "git": {"repository_url": format!("git@example.com:{remote}.git")}});
        let lines = [codex::meta(100 * number, &format!("c{number}"), git), codex::count(100 * number + 1, 5, 5)];
        scratch.write(&format!("rollout{number}.jsonl"), jsonl(&lines));
    }
    scratch
}

#[test]
fn a_renamed_remote_and_checkouts_under_its_old_name_go_by_the_latest_name() {
    let checkouts = [("/home/ana/shop", "old/shop"), ("/home/ana/shop", "acme/shop"), ("/home/ana/shop", "acme/store")];
    let scratch = with_remotes(working_in(&["/home/ben/src/shop"]), &checkouts);
    assert_eq!(repos(&scratch, ""), json!(["store", "store", "store", "store"]));
}

#[test]
fn namesakes_and_the_repositories_of_a_reused_folder_stay_apart() {
    let namesakes = [("/home/ana/api", "acme/api"), ("/home/ben/api", "globex/api")];
    assert_eq!(
        repos(&with_remotes(working_in(&["/srv/api"]), &namesakes), ""),
        json!(["api", "acme/api", "globex/api"])
    );
    let mounted = [("/app", "acme/shop"), ("/app", "acme/blog")];
    assert_eq!(repos(&with_remotes(Scratch::new(), &mounted), ""), json!(["shop", "blog"]));
    let reused = [("/ci/job", "acme/shop"), ("/ci/job", "acme/blog"), ("/ci/job", "acme/shop")];
    assert_eq!(repos(&with_remotes(Scratch::new(), &reused), ""), json!(["shop", "blog", "shop"]));
}

#[test]
fn worktrees_that_a_tool_keeps_for_all_repositories_go_by_their_repository() {
    let scratch = working_in(&[
        "/home/ana/.anytool/worktrees/shop/fix",
        "/home/ana/.anytool/worktrees/blog/fix",
        "/private/var/folders/x1/T/vibe-kanban/worktrees/3e7b-coupons/shop/web",
    ]);
    assert_eq!(repos(&scratch, ""), json!(["shop", "blog", "shop"]));
}

#[test]
fn no_text_names_only_known_repositories_and_keeps_other_folders_apart() {
    let folders = ["/home/ana/Documents/divorce-papers", "/home/ana/taxes", "/srv/mapped", "/home/ben/shop"];
    let scratch = Scratch::new();
    for (folder, number) in folders.iter().zip(1..) {
        let place = json!({"sessionId": format!("s{number}"), "cwd": folder, "gitBranch": "HEAD"});
        scratch.write(&format!("s{number}.jsonl"), jsonl(&[answer(number, folder, number as u64).with(place)]));
    }
    let scratch = with_remotes(scratch, &[("/home/ana/code/shop", "acme/shop")]);
    scratch.write("map.csv", "/srv/mapped,Sales");
    let report = scratch.json("report --no-text --repo-map map.csv .");
    let mut names: Vec<String> =
        list(&pluck(&report["by_repo"]["rows"], "repo")).iter().map(Value::to_string).collect();
    names.sort();
    assert_eq!(names, [r#""(folder 1)""#, r#""(folder 2)""#, r#""Sales""#, r#""shop""#]);
    for filter in ["", "--repo divorce-papers", "--project /home/ana/Documents/divorce-papers", "--repo divorce"] {
        let ran = scratch.run(&format!("report --no-text --json {filter} .")).exits(0);
        assert!(!(ran.stdout + &ran.stderr).contains("divorce"), "{filter}");
    }
}

#[test]
fn a_map_overrides_by_the_longest_prefix_however_it_was_saved() {
    let scratch = working_in(&["/srv/shop/web", "/srv/shop", "/srv/shopping"]);
    for map in [
        "name;path\nSales;/srv/shop\nDesign;/srv/shop/web",
        "/srv/shop,Sales\n/srv/shop/web,Design\n",
        "path,name,owner\n/srv/shop,Sales,ana\n/srv/shop/web,Design,ben\n",
        "\u{feff}path,name\r\n\r\n\"/srv/shop/\", Sales\r\n/srv/shop/web,Design",
    ] {
        scratch.write("map.csv", map);
        assert_eq!(repos(&scratch, "--repo-map map.csv"), json!(["Design", "Sales", "shopping"]));
    }
    scratch.write("map.csv", "/srv/shop,Sales\n/srv/blog\n");
    assert!(scratch.run("summary --repo-map map.csv .").exits(2).stderr.contains("map.csv: line 2"));
}

#[test]
fn windows_spellings_of_a_folder_are_one_project() {
    let summary = Scratch::new().json("summary --by project @testdata/cases/windows-path");
    assert_eq!(pluck(&summary["rows"], "project sessions total_tokens"), json!([[r"C:\Work\shop", 2, 300]]));
}

#[test]
fn folders_are_people_and_naming_each_one_gets_a_hint() {
    let scratch = Scratch::new();
    assert_eq!(
        pluck(&scratch.json("sessions --folder ben @testdata/archive")["rows"], "folder"),
        json!(["ben", "ben"])
    );
    let hints =
        |paths: &str| scratch.run(&format!("summary --by folder {paths}")).exits(0).stderr.contains("not archive/*");
    assert!(hints("@testdata/archive/ana @testdata/archive/ben") && !hints("@testdata/archive"));
}

#[test]
fn person_is_the_first_folder_wherever_that_is_accepted_and_programs_still_get_folder() {
    let scratch = Scratch::new();
    let lines =
        ["summary --by WORD,model", "spend --by WORD", "tools --by WORD", "calls --sort WORD", "report --WORD ben"];
    for line in lines {
        let json =
            |word| scratch.run(&format!("{} --json @testdata/archive", line.replace("WORD", word))).exits(0).stdout;
        assert_eq!(json("person"), json("folder"), "{line}");
        assert!(json("person").contains("\"folder\"") && !json("person").contains("\"person\""), "{line}");
    }
    assert!(scratch.run("summary --by folder @testdata/archive").stdout.starts_with("Person "));
    assert!(scratch.run("summary --by person --csv @testdata/archive").stdout.starts_with("folder,"));
    assert!(scratch.run("summary --folder zoe @testdata/archive").stderr.contains("--person zoe matches nothing"));
}

#[test]
fn the_report_names_a_folder_that_has_gone_silent() {
    let scratch = Scratch::with(&[
        ("ana/s.jsonl", &[answer(0, "a", 1)]),
        ("ben/s.jsonl", &of_session("s2", &[answer(864_000, "b", 1)])),
    ]);
    let report = scratch.json("report --since 2026-11-20 .");
    assert_eq!(
        pluck(&report["by_folder"]["rows"], "folder last_active"),
        json!([["ben", at(864_000)], ["ana", at(0)]])
    );
    let text = scratch.run("report --since 2026-11-20 .").stdout;
    assert_eq!(text.lines().filter(|line| line.contains("ana") && line.contains("2026-11-10")).count(), 1, "{text}");
}

#[test]
fn silent_people_are_named_under_the_table_only_if_it_has_no_row_for_them() {
    let session = |number: i32| {
        let second = if number == 0 { 0 } else { 864_000 };
        (format!("p{number}/s.jsonl"), of_session(&format!("s{number}"), &[answer(second, &format!("m{number}"), 1)]))
    };
    let sessions: Vec<_> = (0..12).map(session).collect();
    let scratch = Scratch::with(&sessions.iter().map(|(path, lines)| (&**path, &lines[..])).collect::<Vec<_>>());
    assert!(scratch.run("report --since 2026-11-20 --width 160 .").stdout.contains("these days: p0 (2026-11-10)."));
    assert!(!scratch.run("report --since 2026-11-20 --format html .").stdout.contains("these days"));
}

#[test]
fn a_narrow_table_keeps_sessions_turns_and_the_median() {
    let heading = |line: &str| Scratch::of(&[]).run(line).stdout.lines().next().unwrap().to_owned();
    let people = heading("summary --by person --width 80 @testdata/archive");
    assert!(people.contains("Sessions  Turns") && !people.contains("Cache"), "{people}");
    let targets = heading("tools --by target --width 80 @testdata/archive");
    assert!(targets.contains("Median") && !targets.contains("Error rate"), "{targets}");
}

#[test]
fn any_column_orders_a_list_before_it_is_paged() {
    let scratch = working_in(&["/p/b", "/p/c", "/p/a"]);
    for (flags, order) in [
        ("--sort cost", json!(["a", "c", "b"])),
        ("--sort tokens --reverse --limit 2", json!(["b", "c"])),
        ("--sort repo", json!(["c", "b", "a"])),
    ] {
        for command in ["summary --by repo", "sessions", "calls", "spend --by repo"] {
            assert_eq!(scratch.rows(&format!("{command} {flags}"), "repo"), order, "{command} {flags}");
        }
    }
    assert!(scratch.run("summary --sort price .").exits(2).stderr.contains("cost_usd"));
}

#[test]
fn turns_and_versions_are_dimensions() {
    let of = |version: &str, line: Value| line.with(json!({"version": version}));
    let scratch =
        Scratch::of(&[user(0, "a"), of("1.0", answer(1, "a", 1)), user(2, "b"), of("1.1", answer(3, "b", 9))]);
    assert_eq!(
        scratch.rows("summary --by turn,version", "turn version output_tokens"),
        json!([[1, "1.0", 1], [2, "1.1", 9]])
    );
}

#[test]
fn weeks_and_months_are_included_whole_and_compared_with_the_one_before() {
    for (period, before, from, to) in [
        ("2026-03", "2026-02-01", "2026-03-01", "2026-04-01"),
        ("last-month", "2026-09-01", "2026-10-01", "2026-11-01"),
        ("2026-W41", "2026-09-28", "2026-10-05", "2026-10-12"),
        ("last-week", "2026-10-26", "2026-11-02", "2026-11-09"),
    ] {
        let report = working_in(&["/p"]).json(&format!("report --since {period} --until {period} --now 2026-11-10 ."));
        let window = |from, to| json!({"from": format!("{from}T00:00:00Z"), "to": format!("{to}T00:00:00Z")});
        assert_eq!([&report["previous"]["window"], &report["window"]], [&window(before, from), &window(from, to)]);
    }
}

#[test]
fn quiet_silences_notes_but_not_damage() {
    let scratch = working_in(&["/p"]);
    scratch.write("s1.jsonl", scratch.read("s1.jsonl") + "{bad\n");
    let lines = |flag: &str| scratch.run(&format!("summary --model none {flag} .")).exits(0).stderr;
    assert!(lines("").contains("matches nothing"));
    assert!(lines("-q").lines().count() == 1 && lines("-q").contains("s1.jsonl:2"));
}

#[test]
fn search_says_when_it_leaves_matches_out() {
    let scratch = Scratch::of(&(0..5).map(|second| user(second, format!("needle {second}"))).collect::<Vec<_>>());
    for (flag, matches) in [("", 3), ("--matches 4", 4), ("--matches all", 5)] {
        let ran = scratch.run(&format!("search needle --csv {flag} .")).exits(0);
        assert_eq!((ran.stdout.lines().count() - 1, ran.stderr.contains("--matches all")), (matches, matches < 5));
    }
}

#[test]
fn a_report_names_its_filters_and_folds_its_smaller_rows() {
    let folders: Vec<String> = (0..12).map(|number| format!("/p/repo{number}")).collect();
    let scratch = working_in(&folders.iter().map(String::as_str).collect::<Vec<_>>());
    let text = scratch.run("report --model claude-opus-5 .").exits(0).stdout;
    assert!(text.contains("only model claude-opus-5") && !text.contains("whole archive"), "{text}");
    let table = text.split_once("By repository").unwrap().1;
    assert!(table.lines().nth(3).unwrap().starts_with("repo11 ") && table.contains("4 others"), "{table}");
}

#[test]
fn words_from_other_tools_get_a_hint_and_own_flags_come_first_in_help() {
    let scratch = Scratch::new();
    for (line, hint) in
        [("daily", "summary --by day"), ("blocks", "abyss limits"), ("summary --by user", "--by person")]
    {
        assert!(scratch.run(line).exits(2).stderr.contains(hint), "{line}");
    }
    let help = scratch.run("spend --help").stdout;
    let places = ["Examples:", "--top <N>", "--agent <NAME>"].map(|words| help.find(words).unwrap());
    assert!(places.is_sorted(), "{help}");
}

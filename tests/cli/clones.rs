//! How clones are read: their kinds, bad input, and what abyss must never do to one.

use std::fs;

use serde_json::{Value, json};

use crate::build::claude;
use crate::harness::{Ran, Scratch, files_under, finished, jsonl, list, pluck};
use crate::repos::{Repo, lines, run_with_git};

/// An archive whose one session writes five lines to this file at second 2.
fn archive(file: &str) -> Scratch {
    let scratch = Scratch::new();
    let input = json!({"file_path": format!("/src/shop/{file}"), "content": lines("cart", 5)});
    let records = [claude::user(1, "Add a cart"), claude::tool(2, "t1", "Write", input), claude::result(3, "t1", "ok")];
    scratch.write("archive/s1.jsonl", jsonl(&records));
    scratch
}

/// A first commit of three lines, and one with the session's five. Gives the id of the second.
fn fill(repo: &Repo) -> String {
    repo.commit(10, "Start", &[("base.rs", &lines("base", 3))]);
    repo.commit(20, "Add a cart", &[("src/cart.rs", &lines("cart", 5))])
}

fn shop() -> (Scratch, Repo, String) {
    let scratch = archive("src/cart.rs");
    let repo = Repo::new(&scratch, "shop");
    let cart = fill(&repo);
    (scratch, repo, cart)
}

fn clone(scratch: &Scratch, origin: &Repo, options: &str) -> Repo {
    let root = scratch.path("copy");
    origin.git(0, "config uploadpack.allowFilter true");
    origin.git(0, &format!("clone -q {options} 'file://{}' '{}'", origin.root.display(), root.display()));
    Repo { root }
}

#[track_caller]
fn commits(scratch: &Scratch, folder: &str) -> Ran {
    run_with_git(scratch, &format!("commits --json --git {folder} archive")).exits(0)
}

#[track_caller]
fn blame(scratch: &Scratch, file: &str) -> Ran {
    run_with_git(scratch, &format!("blame --json -- '{file}' archive")).exits(0)
}

/// Some columns of the commit with this subject.
#[track_caller]
fn row(ran: &Ran, subject: &str, keys: &str) -> Value {
    let document = ran.json();
    let found = list(&document["rows"]).iter().find(|row| row["subject"] == subject);
    pluck(&json!([found.unwrap_or_else(|| panic!("no {subject} in {}", ran.stdout))]), keys)[0].clone()
}

#[track_caller]
fn assert_says(ran: &Ran, words: &str) {
    assert!(ran.stderr.contains(words) || ran.stdout.contains(words), "no '{words}' in {}{}", ran.stdout, ran.stderr);
}

/// Both commands find the session behind the commit `cart`.
#[track_caller]
fn assert_linked(scratch: &Scratch, folder: &str, cart: &str) {
    let keys = "commit added_lines agent_lines surviving_lines sessions/0/session_id";
    assert_eq!(row(&commits(scratch, folder), "Add a cart", keys), json!([cart, 5, 5, 5, "s1"]));
    let rows = &blame(scratch, &format!("{folder}/src/cart.rs:2")).json()["rows"];
    assert_eq!(pluck(rows, "line commit evidence session_id"), json!([[2, cart, "edit", "s1"]]));
}

#[test]
fn bad_input_ends_with_its_cause() {
    let (scratch, repo, _) = shop();
    repo.commit(30, "Add a logo", &[("logo.png", "PNG\0\0")]);
    repo.write("untracked.rs", "text");
    scratch.write("plain/a.rs", "text");
    for (line, cause) in [
        ("commits", "not in a git repository"),
        ("commits --git plain", "plain is not in a git repository"),
        ("commits --git shop/nowhere", "shop/nowhere"),
        ("commits --git shop --range main..nowhere", "no range 'main..nowhere'"),
        ("commits --git shop --range base.rs", "no range 'base.rs'"),
        ("blame plain/a.rs", "not in a git repository"),
        ("blame shop/src/nowhere.rs", "no such file in HEAD"),
        ("blame shop/untracked.rs", "no such file in HEAD"),
        ("blame shop/*.rs", "no such file in HEAD"),
        ("blame shop/src", "folder"),
        ("blame shop/logo.png", "binary"),
        ("blame shop/src/cart.rs:6", "only 5 lines"),
        ("blame shop/src/cart.rs:4-6", "only 5 lines"),
    ] {
        let ran = run_with_git(&scratch, &format!("{line} archive")).exits(2);
        assert!(ran.stderr.contains(cause), "{line}: {}", ran.stderr);
    }
}

#[test]
fn without_git_both_commands_say_so() {
    let (scratch, ..) = shop();
    for line in ["commits --git shop archive", "blame shop/base.rs archive"] {
        let ran = finished(scratch.command(line).env("PATH", scratch.path("archive"))).exits(2);
        assert_says(&ran, "cannot find the git program");
    }
}

#[test]
fn a_range_or_a_path_that_starts_with_a_dash_is_no_option() {
    let (scratch, repo, _) = shop();
    for range in ["--all", "HEAD --output=written"] {
        assert_says(&run_with_git(&scratch, &format!("commits --git shop '--range={range}' archive")).exits(2), range);
    }
    assert!(!repo.root.join("written").exists());
    let id = repo.commit(30, "Add an odd name", &[("--reverse", "some text\n")]);
    assert_eq!(pluck(&blame(&scratch, "shop/--reverse").json()["rows"], "text commit"), json!([["some text", id]]));
}

#[test]
fn an_empty_repository_has_no_commits_and_still_accounts_for_every_call() {
    let scratch = archive("src/cart.rs");
    Repo::new(&scratch, "shop").write("a.rs", "text");
    let ran = run_with_git(&scratch, "commits --json --git shop archive");
    assert_eq!((&ran.json()["rows"], &ran.json()["total"]["calls"]), (&json!([]), &json!(1)));
    assert_says(&run_with_git(&scratch, "blame shop/a.rs archive").exits(2), "no commits");
}

#[test]
fn a_detached_head_is_the_default_branch_of_a_repository_without_a_remote() {
    let scratch = archive("src/cart.rs");
    let repo = Repo::new(&scratch, "shop");
    repo.commit(5, "Begin", &[]);
    repo.git(5, "checkout -q --detach");
    assert_linked(&scratch, "shop", &fill(&repo));
}

#[test]
fn a_bare_clone_a_linked_worktree_and_a_subfolder_give_the_same() {
    let (scratch, repo, cart) = shop();
    clone(&scratch, &repo, "--bare");
    repo.git(0, "worktree add -q ../linked");
    for folder in ["shop", "copy", "linked"] {
        assert_linked(&scratch, folder, &cart);
    }
    for folder in ["shop/src", "shop/.git"] {
        assert_eq!(row(&commits(&scratch, folder), "Start", "added_lines"), 3);
    }
}

#[test]
fn sha_256_ids_are_read() {
    let scratch = archive("src/cart.rs");
    let cart = fill(&Repo::init(&scratch, "shop", "--object-format=sha256"));
    assert_eq!(cart.len(), 64);
    assert_linked(&scratch, "shop", &cart);
}

#[test]
#[cfg(target_os = "linux")]
fn a_path_need_not_be_utf_8() {
    use std::os::unix::ffi::OsStrExt;
    let scratch = archive("caf\u{fffd} \"1\"\t.rs");
    let repo = Repo::new(&scratch, "shop");
    let file = repo.root.join(std::ffi::OsStr::from_bytes(b"caf\xe9 \"1\"\t.rs"));
    fs::write(&file, lines("cart", 5)).unwrap();
    repo.commit(20, "Add a cart", &[]);
    assert_eq!(row(&commits(&scratch, "shop"), "Add a cart", "agent_lines surviving_lines"), json!([5, 5]));
    let mut command = scratch.command("blame --json");
    let ran = finished(command.arg(file).arg("archive").env("PATH", std::env::var_os("PATH").unwrap())).exits(0);
    assert_eq!(pluck(&ran.json()["rows"], "evidence"), json!(vec!["edit"; 5]));
}

#[test]
fn the_start_of_a_shallow_clone_is_unknown() {
    let (scratch, repo, cart) = shop();
    clone(&scratch, &repo, "--depth 2");
    assert_linked(&scratch, "copy", &cart);
    let whole = commits(&scratch, "copy");
    // The clone is as deep as the history, so nothing is cut off.
    assert_eq!(row(&whole, "Start", "added_lines"), 3);
    assert!(!whole.stderr.contains("shallow"), "{}", whole.stderr);

    fs::remove_dir_all(scratch.path("copy")).unwrap();
    let more = repo.commit(30, "Add more", &[("src/cart.rs", &(lines("cart", 5) + &lines("more", 1)))]);
    clone(&scratch, &repo, "--depth 2");
    let ran = commits(&scratch, "copy");
    assert_eq!(row(&ran, "Add a cart", "added_lines"), Value::Null);
    assert_eq!(row(&ran, "Add more", "added_lines"), 1);
    assert_says(&ran, "shallow clone");
    let ran = blame(&scratch, "copy/src/cart.rs:5-6");
    assert_eq!(pluck(&ran.json()["rows"], "commit"), json!([null, more]));
    assert_says(&ran, "shallow clone");
}

/// The path, the time of change and the content of each file.
fn snapshot(repo: &Repo) -> Vec<impl PartialEq + use<>> {
    let state = |file| (fs::metadata(&file).unwrap().modified().unwrap(), fs::read(&file).unwrap(), file);
    files_under(&repo.root).into_iter().map(state).collect()
}

#[test]
fn a_partial_clone_gives_what_it_has_and_fetches_nothing() {
    for (filter, cart_lines) in [("blob:none", json!(5)), ("tree:0", Value::Null)] {
        let (scratch, repo, _) = shop();
        repo.commit(30, "Rewrite the base", &[("base.rs", &lines("other", 4))]);
        let copy = clone(&scratch, &repo, &format!("--filter={filter}"));
        copy.git(0, "config protocol.file.allow always");
        let before = snapshot(&copy);
        let ran = commits(&scratch, "copy");
        assert_eq!(row(&ran, "Add a cart", "agent_lines"), cart_lines, "{filter}");
        assert_eq!(row(&ran, "Rewrite the base", "added_lines"), Value::Null, "{filter}");
        assert_says(&ran, "partial");
        let ran = blame(&scratch, "copy/base.rs:1");
        assert_eq!(pluck(&ran.json()["rows"], "text commit"), json!([["let other_1 = compute(1);", null]]));
        assert_says(&ran, "partial");
        assert!(snapshot(&copy) == before, "{filter}");
    }
}

#[test]
fn a_damaged_object_or_branch_costs_only_itself() {
    for (object, unread_files) in [("HEAD~2:base.rs", 1), ("HEAD~2:", 0)] {
        let (scratch, repo, _) = shop();
        repo.commit(30, "Add more", &[("more.rs", &lines("more", 2))]);
        let id = repo.git(0, &format!("rev-parse {object}"));
        let file = format!(".git/objects/{}/{}", &id[..2], &id[2..]);
        fs::remove_file(repo.root.join(&file)).unwrap();
        repo.write(&file, "damaged");
        repo.write(".git/refs/heads/broken", "1".repeat(40));
        let ran = commits(&scratch, "shop");
        assert_eq!(row(&ran, "Start", "added_lines unread_files"), json!([null, unread_files]));
        assert_eq!(row(&ran, "Add more", "added_lines"), 2);
        assert_says(&ran, "damaged");
    }
}

#[test]
#[cfg(unix)]
fn no_program_that_the_config_names_is_run_and_nothing_is_written() {
    use std::os::unix::fs::PermissionsExt;
    let (scratch, repo, cart) = shop();
    repo.commit(30, "Set attributes", &[(".gitattributes", "* diff=own filter=own\n")]);
    // Git runs the signature checker only for a commit that is signed.
    let signed = repo.git(0, "cat-file commit HEAD").replacen("\n\n", "\ngpgsig -----BEGIN PGP SIGNATURE-----\n\n", 1);
    scratch.write("signed", signed);
    repo.git(0, &format!("update-ref HEAD {}", repo.git(0, "hash-object -t commit -w ../signed")));
    repo.git(0, "update-index --split-index");
    let (program, trace) = (scratch.path("program"), scratch.path("trace"));
    scratch.write("program", format!("#!/bin/sh\necho \"$@\" >>'{}'\nexit 1\n", trace.display()));
    fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
    let keys = "core.fsmonitor core.pager pager.blame pager.rev-list core.alternateRefsCommand gpg.program diff.external \
                diff.own.command diff.own.textconv filter.own.clean filter.own.smudge filter.own.process";
    for key in keys.split_whitespace() {
        repo.git(0, &format!("config {key} '{}'", program.display()));
    }
    repo.git(0, "config log.showSignature true");
    repo.git(0, "config blame.ignoreRevsFile nowhere");
    repo.git(0, "config blame.showRoot true");
    repo.write("src/cart.rs", lines("cart", 6));

    let before = snapshot(&repo);
    assert_linked(&scratch, "shop", &cart);
    run_with_git(&scratch, "commits --git shop --range HEAD~2..HEAD archive").exits(0);
    assert!(!trace.exists(), "{}", scratch.read("trace"));
    assert!(snapshot(&repo) == before);

    // An everyday command does run the program, so the trace would have shown.
    finished(repo.command(0).args(["log", "-p"]));
    assert!(trace.exists());
}

#[test]
fn gits_variables_and_replaced_objects_do_not_change_what_is_read() {
    let (scratch, repo, cart) = shop();
    repo.git(0, "replace HEAD HEAD~");
    assert_linked(&scratch, "shop", &cart);
    let mut command = scratch.command("commits --json --git shop archive");
    command
        .env("PATH", std::env::var_os("PATH").unwrap())
        .env("GIT_DIR", Repo::new(&scratch, "other").root.join(".git"));
    assert_eq!(row(&finished(&mut command).exits(0), "Add a cart", "commit"), json!(cart));
}

#[test]
fn stashes_and_unrelated_branches_are_not_read() {
    let (scratch, repo, _) = shop();
    repo.git(25, "checkout -q -b side");
    repo.commit(30, "Try something", &[("side.rs", &lines("side", 1))]);
    repo.git(35, "checkout -q --orphan transcripts");
    repo.commit(40, "Keep a transcript", &[]);
    repo.git(45, "checkout -q main");
    repo.write("base.rs", lines("stashed", 1));
    repo.git(50, "stash");
    let mut rows = list(&pluck(&commits(&scratch, "shop").json()["rows"], "subject shipped")).to_vec();
    rows.sort_by_key(Value::to_string);
    assert_eq!(json!(rows), json!([["Add a cart", true], ["Start", true], ["Try something", false]]));
}

#[test]
fn moved_generated_binary_and_oversized_files_add_no_lines() {
    let (scratch, repo, _) = shop();
    repo.git(30, "mv base.rs moved.rs");
    repo.commit(30, "Move", &[]);
    repo.git(40, "mv moved.rs half.rs");
    repo.commit(40, "Move and double", &[("half.rs", &(lines("base", 3) + &lines("half", 3)))]);
    repo.git(50, "rm -q half.rs");
    repo.commit(50, "Replace", &[("new.rs", &(lines("base", 3) + &lines("new", 4)))]);
    let (text, large) = (lines("data", 9), lines("large", 40_000));
    let binary = format!("\0{text}");
    let files =
        [("Cargo.lock", &*text), ("a.min.js", &text), ("a.bin", &binary), ("large.rs", &large), ("a.rs", "word\n}")];
    repo.commit(60, "Add data", &files);
    let ran = commits(&scratch, "shop");
    let counts = ["Move", "Move and double", "Replace", "Add data"]
        .map(|subject| row(&ran, subject, "added_lines unread_files"));
    assert_eq!(json!(counts), json!([[0, 0], [3, 0], [7, 0], [1, 1]]));
}

#[test]
fn more_blobs_than_a_pipe_holds_are_all_read() {
    let (scratch, repo, _) = shop();
    (0..2000).for_each(|file| repo.write(&format!("many/{file}.rs"), lines(&format!("file{file}"), 3)));
    repo.commit(30, "Add many", &[]);
    assert_eq!(row(&commits(&scratch, "shop"), "Add many", "added_lines"), 6000);
}

#[test]
fn blame_says_when_the_working_file_differs_from_head() {
    let (scratch, repo, _) = shop();
    repo.write("base.rs", lines("base", 3).replace('\n', "\r\n"));
    let ran = blame(&scratch, "shop/base.rs");
    assert!(!(ran.stdout + &ran.stderr).contains("uncommitted"));
    repo.write("base.rs", lines("base", 4));
    let ran = blame(&scratch, "shop/base.rs");
    assert_eq!(pluck(&ran.json()["rows"], "line"), json!([1, 2, 3]));
    assert_says(&ran, "uncommitted changes");
}

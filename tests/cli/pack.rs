//! `pack` must never lose a byte.

use std::fs;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::build::claude::answer;
use crate::harness::{Scratch, files_under, gunzip, gzip, jsonl, plain_copy, pluck, repository};

/// Checks that the archive holds a gzipped copy of each source file and nothing else, and returns their number.
#[track_caller]
pub fn assert_packed(scratch: &Scratch, source: &str, archive: &str) -> usize {
    let sources = files_under(&scratch.path(source));
    for file in &sources {
        let copy = format!("{archive}/{}.gz", file.strip_prefix(scratch.path(source)).unwrap().display());
        assert!(gunzip(&scratch.path(&copy)) == fs::read(file).unwrap(), "{copy}");
    }
    assert_eq!(files_under(&scratch.path(archive)).len(), sources.len());
    sources.len()
}

fn pack(scratch: &Scratch) -> Value {
    pluck(&scratch.json("pack live --into archive")["rows"], "added grown rewritten unchanged")[0].clone()
}

/// Enough files, and large enough, to be caught in the middle of one.
fn many_files() -> Scratch {
    let (scratch, mut random) = (Scratch::new(), fastrand::Rng::with_seed(1));
    for file in 0..40 {
        scratch.write(&format!("live/{file}.jsonl"), (0..100_000).map(|_| random.u8(b'a'..=b'z')).collect::<Vec<_>>());
    }
    scratch
}

#[test]
fn copies_gunzip_to_the_same_bytes_and_a_second_run_writes_nothing() {
    let scratch = plain_copy(&repository("testdata/archive"));
    scratch.run("pack plain --into packed").exits(0);
    assert_eq!(assert_packed(&scratch, "plain", "packed"), 10);
    let summary = |path| scratch.json(&format!("summary --by folder,subagent {path}"))["rows"].clone();
    assert_eq!(summary("packed"), summary("plain"));
    let written = || -> Vec<_> {
        files_under(&scratch.path("packed")).iter().map(|file| file.metadata().unwrap().modified().unwrap()).collect()
    };
    let before = written();
    assert_eq!(scratch.json("pack plain --into packed")["rows"][0]["unchanged"], 10);
    assert_eq!(written(), before);
}

#[test]
fn a_file_that_grew_replaces_its_copy_and_one_rewritten_is_kept_beside_it() {
    let scratch = Scratch::new();
    let versions =
        [("one\n", [1, 0, 0, 0]), ("one\ntwo\n", [0, 1, 0, 0]), ("uno\n", [0, 0, 1, 0]), ("uno\ndos\n", [0, 1, 0, 0])];
    for (text, outcome) in versions {
        scratch.write("live/a.jsonl", text);
        assert_eq!(pack(&scratch), json!(outcome), "{text}");
    }
    fs::rename(scratch.path("live/a.jsonl"), scratch.path("live/b.jsonl")).unwrap();
    pack(&scratch);
    let held = ["a.jsonl.gz", "a.v2.jsonl.gz"].map(|name| gunzip(&scratch.path(&format!("archive/{name}"))));
    assert_eq!(held, [b"one\ntwo\n", b"uno\ndos\n"]);
}

#[test]
fn a_compressed_file_is_copied_and_takes_no_others_place() {
    let scratch = Scratch::new();
    scratch.write("live/a.jsonl", "plain\n");
    scratch.write("live/a.jsonl.gz", gzip("packed\n"));
    assert_eq!((pack(&scratch), pack(&scratch)), (json!([1, 0, 1, 0]), json!([0, 0, 0, 2])));
    assert_eq!(gunzip(&scratch.path("archive/a.jsonl.gz")), b"plain\n");
    assert_eq!(fs::read(scratch.path("archive/a.v2.jsonl.gz")).unwrap(), gzip("packed\n"));
}

#[test]
fn without_a_source_the_agents_folders_are_packed() {
    let scratch = Scratch::new();
    scratch.write("home/.claude/projects/shop/a.jsonl", "a");
    scratch.write("home/.claude/.credentials.json", "never");
    scratch.write("home/.codex/sessions/b.jsonl", "b");
    scratch.run("pack --into archive").exits(0);
    let packed = ["archive/claude-code/projects/shop/a.jsonl.gz", "archive/codex/sessions/b.jsonl.gz"];
    assert_eq!(files_under(&scratch.path("archive")), packed.map(|name| scratch.path(name)));
}

fn with_files(names: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    names.iter().for_each(|name| scratch.write(name, name));
    scratch
}

/// The names of the files whose copies are in `archive/`.
fn held(scratch: &Scratch) -> Vec<String> {
    let archive = scratch.path("archive");
    let name =
        |file: &std::path::PathBuf| file.strip_prefix(&archive).unwrap().with_extension("").display().to_string();
    files_under(&archive).iter().map(name).collect()
}

fn tar_of(name: &str) -> Vec<u8> {
    let mut tar = tar::Builder::new(Vec::new());
    let mut header = tar::Header::new_gnu();
    header.set_size(2);
    tar.append_data(&mut header, name, &b"{}"[..]).unwrap();
    tar.into_inner().unwrap()
}

#[test]
fn of_a_home_only_the_sessions_are_packed_and_the_rest_is_named() {
    let taken = ["archived_sessions/b.jsonl", "session_index.jsonl", "sessions/2026/a.jsonl", "sessions/odd.bin"];
    let scratch = Scratch::new();
    for name in taken.into_iter().chain(["auth.json", "config.toml", "log/tui.log"]) {
        scratch.write(&format!("work/{name}"), name);
    }
    let ran = scratch.run("pack work --into archive --json").exits(0);
    assert_eq!(held(&scratch), taken);
    assert!(ran.stderr.contains("Left: auth.json, config.toml, log/."), "{}", ran.stderr);
    assert!(ran.json()["diagnostics"]["notes"][0].as_str().unwrap().contains("auth.json"));
}

#[test]
fn homes_are_found_at_any_depth_and_under_any_name() {
    let taken = [
        "ana/.claude/old/projects/p/b.jsonl",
        "ana/.claude/projects/p/a.jsonl",
        "ana/notes.txt",
        "ana/projects/c.jsonl",
        "ben/backup/sessions/d.jsonl",
        "cy/sessions/e.jsonl",
    ];
    let left = [
        "ana/.claude.json",
        "ana/.claude/CLAUDE.md",
        "ana/.claude/old/.credentials.json",
        "ana/.claude/old/CLAUDE.md",
        "ana/.claude/history.jsonl",
        "ana/.claude/sessions/7.key",
        "ben/backup/config.toml",
        "cy/history.jsonl",
    ];
    let scratch = Scratch::new();
    taken.iter().chain(&left).for_each(|name| scratch.write(&format!("live/{name}"), name));
    pack(&scratch);
    assert_eq!(held(&scratch), taken);
}

#[test]
fn credentials_are_left_wherever_they_lie() {
    let scratch = with_files(&[
        "live/a.jsonl",
        "live/auth.jsonl",
        "live/auth.json.bak",
        "live/config.json",
        "live/.gemini/oauth_creds.json",
        "live/.copilot/config.json",
        "live/.pi/agent/models.json",
        "live/opencode/auth.json",
        "live/opencode/opencode.db-wal",
    ]);
    scratch.write("live/home.tar.gz", gzip(tar_of(".codex/auth.json")));
    scratch.write("live/notes.tar", tar_of("notes.json"));
    pack(&scratch);
    let ran = scratch.run("pack live/opencode/auth.json --into archive").exits(2);
    assert!(ran.stderr.contains("credentials are never packed"), "{}", ran.stderr);
    assert_eq!(held(&scratch), ["a.jsonl", "auth.jsonl", "config.json", "notes.tar"]);
}

#[cfg(unix)]
#[test]
fn no_link_brings_credentials_into_the_archive() {
    let scratch = with_files(&["codex/auth.json", "codex/sessions/a.jsonl", "far/.credentials.json"]);
    fs::hard_link(scratch.path("codex/auth.json"), scratch.path("codex/sessions/hard")).unwrap();
    std::os::unix::fs::symlink(scratch.path("far/.credentials.json"), scratch.path("codex/sessions/soft")).unwrap();
    scratch.run("pack codex/sessions --into archive").exits(0);
    assert_eq!(held(&scratch), ["a.jsonl"]);
}

#[test]
fn check_warns_of_credentials_in_every_format_but_finds_no_damage() {
    let scratch = Scratch::new();
    scratch.write("old/s1.jsonl", jsonl(&[answer(1, "m", 1)]));
    let files = ["auth.json.gz", "auth.v2.json.gz", ".credentials.v3.json.gz"];
    files.iter().for_each(|name| scratch.write(&format!("old/{name}"), gzip("{}")));
    scratch.write("old/home.tar", tar_of(".claude.json"));
    for format in ["table", "markdown", "json", "jsonl", "csv"] {
        let ran = scratch.run(&format!("check old --width 300 --format {format}")).exits(0);
        let text = if ["table", "markdown"].contains(&format) { ran.stdout } else { ran.stderr };
        assert_eq!(text.matches("agent's credentials").count(), 4, "{text}");
    }
}

#[cfg(unix)]
#[test]
fn its_result_replaces_no_source() {
    let scratch = with_files(&["notes.txt"]);
    fs::hard_link(scratch.path("notes.txt"), scratch.path("hard")).unwrap();
    std::os::unix::fs::symlink("notes.txt", scratch.path("soft")).unwrap();
    for name in ["./notes.txt", "hard", "soft"] {
        assert!(
            scratch.run(&format!("pack notes.txt --into archive -o {name}")).exits(2).stderr.contains("being read")
        );
        assert_eq!(scratch.read(name), "notes.txt");
    }
}

#[cfg(unix)]
#[test]
fn new_files_and_folders_are_their_owners_alone() {
    use std::os::unix::fs::PermissionsExt;
    let scratch = Scratch::new();
    scratch.write("live/shop/a.jsonl", "private");
    pack(&scratch);
    let mode = |name| scratch.path(name).metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!(["archive", "archive/shop", "archive/shop/a.jsonl.gz"].map(mode), [0o700, 0o700, 0o600]);
}

#[test]
fn the_next_run_completes_one_that_was_killed() {
    let is_copy = |entry: std::io::Result<fs::DirEntry>| entry.unwrap().path().extension().is_some_and(|it| it == "gz");
    // A busy machine can let a run finish before it is killed, and then another is tried.
    let killed_midway = (0..20).map(|_| many_files()).find(|scratch| {
        let mut run = scratch.command("pack live --into archive -j 1").stdout(Stdio::null()).spawn().unwrap();
        while !fs::read_dir(scratch.path("archive")).is_ok_and(|mut entries| entries.any(is_copy)) {
            assert!(run.try_wait().unwrap().is_none_or(|status| status.success()));
        }
        run.kill().unwrap();
        run.wait().unwrap();
        pack(scratch)[0] != 0
    });
    assert_eq!(assert_packed(&killed_midway.unwrap(), "live", "archive"), 40);
}

#[test]
fn two_runs_at_once_make_one_archive() {
    let scratch = many_files();
    let runs = [(); 2].map(|()| scratch.command("pack live --into archive").stdout(Stdio::null()).spawn().unwrap());
    assert!(runs.into_iter().all(|mut run| run.wait().unwrap().success()));
    assert_eq!(assert_packed(&scratch, "live", "archive"), 40);
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_keeps_the_earlier_copy_and_the_next_run_completes_it() {
    let scratch = many_files();
    let whole = fs::read(scratch.path("live/7.jsonl")).unwrap();
    scratch.write("live/7.jsonl", &whole[..100]);
    pack(&scratch);
    scratch.write("live/7.jsonl", &whole);
    let ran = scratch.shell("trap '' XFSZ; ulimit -f 8; abyss pack live --into archive").exits(2);
    assert!(ran.stderr.contains("7.jsonl: not packed"), "{}", ran.stderr);
    assert_eq!(gunzip(&scratch.path("archive/7.jsonl.gz")), whole[..100]);
    assert_eq!(pack(&scratch), json!([0, 1, 0, 39]));
    assert_packed(&scratch, "live", "archive");
}

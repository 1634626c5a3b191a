//! `pack` must never lose a byte.

use std::fs;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::harness::{Scratch, files_under, gunzip, gzip, plain_copy, pluck, repository};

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

//! Archives from Windows shells, macOS zips and half-finished uploads, in every format.

mod losses;
mod safekeeping;
mod verdicts;

use std::fs;

use serde_json::{Value, json};

use crate::all_formats::SMALL;
use crate::build::claude::*;
use crate::build::{With, codex};
use crate::generate::{Format, Script};
use crate::harness::{Scratch, gzip, jsonl, list, pluck, repository, zstd};
use crate::job_logs::sample;

fn results(scratch: &Scratch) -> Vec<String> {
    let run = |command| scratch.run(&format!("{command} --strict --format jsonl .")).exits(0).stdout;
    ["summary --by session,subagent", "timeline", "trajectory --kind message"].map(run).to_vec()
}

fn each_record(text: &str, write: impl Fn(Value) -> String) -> Vec<u8> {
    text.lines().map(|line| write(serde_json::from_str(line).unwrap()) + "\n").collect::<String>().into_bytes()
}

fn keys_reversed(value: Value) -> Value {
    match value {
        Value::Object(fields) => fields.into_iter().rev().map(|(key, value)| (key, keys_reversed(value))).collect(),
        Value::Array(items) => items.into_iter().map(keys_reversed).collect(),
        other => other,
    }
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(bytes).collect()
}

fn ascii_only(text: &str) -> String {
    text.encode_utf16()
        .map(|unit| if unit < 128 { char::from(unit as u8).into() } else { format!("\\u{unit:04X}") })
        .collect()
}

fn tar(folder: &std::path::Path) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    builder.append_dir_all("archive", folder).unwrap();
    builder.into_inner().unwrap()
}

/// The output tokens of a folder that holds a good file of one token, and its problems.
fn beside_a_good_file(scratch: &Scratch) -> (Value, Value) {
    scratch.write("good.jsonl", jsonl(&[answer(1, "m", 1)]));
    let summary = scratch.json("summary .");
    (summary["total"]["output_tokens"].clone(), summary["diagnostics"]["problems"].clone())
}

#[test]
fn a_file_saved_in_another_way_gives_the_same_result() {
    type Save = fn(&str) -> Vec<u8>;
    let ways: [(&str, Save); 9] = [
        ("CRLF and blank lines", |text| text.replace('\n', "\r\n \r\n").into()),
        ("a BOM", |text| format!("\u{feff}{text}").into()),
        ("no last line break", |text| text.trim_end().into()),
        ("UTF-16 LE", |text| utf16(text, u16::to_le_bytes)),
        ("gzipped UTF-16 BE", |text| gzip(utf16(text, u16::to_be_bytes))),
        ("another key order", |text| each_record(text, |record| keys_reversed(record).to_string())),
        ("indented", |text| each_record(text, |record| format!("{record:#}"))),
        ("other spacing", |text| each_record(text, |record| format!("{record:#}").replace('\n', "\t"))),
        ("escaped non-ASCII", |text| ascii_only(text).into()),
    ];
    let scripts = [Script::new(1, SMALL)];
    for format in Format::every() {
        let clean = results(&Scratch::generated(&scripts, format));
        for (way, save) in ways {
            let scratch = Scratch::new();
            scripts[0].files(format).iter().for_each(|(name, text)| scratch.write(name, save(text)));
            assert!(results(&scratch) == clean, "{format:?}, {way}");
        }
    }
    for name in ["claude-stream.jsonl", "claude-result.json", "codex-exec.jsonl"] {
        let saved = |bytes: Vec<u8>| {
            let scratch = Scratch::new();
            scratch.write(name, bytes);
            results(&scratch)
        };
        let clean = saved(sample(name).into());
        for (way, save) in ways {
            assert!(saved(save(&sample(name))) == clean, "{name}, {way}");
        }
    }
}

#[test]
fn sessions_of_all_formats_can_be_joined_by_cat_before_or_after_compression() {
    let files = Format::ALL
        .into_iter()
        .flat_map(|format| [0, 9].map(|seed| Script::new(seed + format as u64, SMALL).files(format)));
    let (files, apart) = (files.flatten().collect::<Vec<_>>(), Scratch::new());
    files.iter().for_each(|(name, text)| apart.write(name, text));
    let texts = || files.iter().map(|(_, text)| text.as_str());
    for joined in
        [gzip(texts().collect::<String>()), texts().flat_map(gzip).collect(), texts().flat_map(zstd).collect()]
    {
        let scratch = Scratch::new();
        scratch.write("misleading.csv", joined);
        assert!(results(&scratch) == results(&apart));
    }
}

#[test]
fn a_tar_file_stands_for_the_folder_it_was_made_of() {
    let (scratch, tar) = (Scratch::new(), tar(&repository("testdata/archive")));
    for (name, bytes) in [("a.tar.gz", gzip(&tar)), ("a.tar.zst", zstd(&tar)), ("a.tar", tar)] {
        scratch.write(name, bytes);
        for command in ["summary --by folder,subagent", "timeline", "search timeout"] {
            let run = |path| scratch.run(&format!("{command} --strict --format jsonl {path}")).exits(0).stdout;
            assert_eq!(run(name), run("@testdata/archive"), "{command} {name}");
        }
    }
}

#[test]
fn a_cut_tar_file_keeps_its_earlier_members() {
    let (source, scratch) = (Scratch::new(), Scratch::new());
    (1..9).for_each(|at| source.write(&format!("s{at}.jsonl"), jsonl(&[answer(at, &format!("m{at}"), 1)])));
    // The folder's header, three members of two blocks each, and some of a fourth.
    scratch.write("cut.tar", &tar(&source.path(""))[..512 * 8 + 100]);
    assert_eq!(scratch.total("calls"), 3);
    scratch.run("check cut.tar").exits(4);
}

#[test]
fn files_that_are_no_session_data_are_counted_and_do_no_harm() {
    let scratch = Scratch::new();
    scratch.write("empty.jsonl", "");
    scratch.write("._good.jsonl", b"\x00\x05\x16\x07\x00\x02\x00\x00Mac OS X        \x00\x02");
    scratch.write("batch.jsonl", jsonl(&[json!({"type": "message", "id": "1", "usage": {"output_tokens": 500}})]));
    scratch.write("picture.png", (0..=255).cycle().skip(0x89).take(9000).collect::<Vec<u8>>());
    scratch.write("notes.md.gz", gzip("# Notes\n{not JSON\n"));
    assert_eq!(beside_a_good_file(&scratch), (json!(1), json!([])));
    assert_eq!(list(&scratch.json("check .")["other_files"]).len(), 5);
}

#[test]
fn a_transcript_of_which_only_nul_bytes_are_left_is_damage() {
    let scratch = Scratch::new();
    scratch.write("crashed.jsonl", [0; 4096]);
    assert_eq!(pluck(&beside_a_good_file(&scratch).1, "kind"), json!(["corrupt"]));
}

#[cfg(target_os = "linux")]
#[test]
fn loops_sockets_pipes_and_odd_names_do_no_harm() {
    use std::os::unix::ffi::OsStrExt;
    let scratch = Scratch::new();
    scratch.shell("ln -s . loop; ln -s self self; ln -s there back; ln -s back there; mkfifo pipe.jsonl").exits(0);
    let _socket = std::os::unix::net::UnixListener::bind(scratch.path("socket")).unwrap();
    fs::write(scratch.path("").join(std::ffi::OsStr::from_bytes(b"caf\xe9.jsonl")), jsonl(&[answer(2, "m2", 2)]))
        .unwrap();
    assert_eq!(beside_a_good_file(&scratch), (json!(3), json!([])));
    assert_eq!(list(&scratch.view("outline")["events"]).len(), 2);
}

#[test]
fn a_container_that_is_not_read_is_named_with_what_to_do() {
    for (magic, advice) in [(&b"PK\x03\x04"[..], "`unzip`"), (b"\xfd7zXZ\x00", "`xz -d`"), (b"BZh91AY", "`bzip2 -d`")] {
        let scratch = Scratch::new();
        scratch.write("sessions", magic);
        assert!(scratch.run("summary sessions").exits(2).stderr.contains(advice));
    }
}

#[cfg(unix)]
#[test]
fn a_file_that_changes_between_the_passes_is_read_as_it_was_or_reported() {
    use std::io::{BufRead, BufReader, Read};
    use std::process::Stdio;
    let older = jsonl(&of_session("older", &[user(0, "go"), answer(1, "m", 1)]));
    // The latest session fills a batch and the pipe, so abyss waits there until its output is read.
    let latest: Vec<_> = (10..20_011).map(|second| user(second, "go")).collect();
    let grown = older.clone() + &jsonl(&of_session("older", &[user(2, "more")]));
    for (changed, code) in [(Some(&grown[..]), 0), (Some(&older[..older.len() / 3]), 4), (None, 4)] {
        let scratch = Scratch::of(&latest);
        scratch.write("older.jsonl", &older);
        let mut command = scratch.command("outline --csv --strict -j 1 .");
        let mut run = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (mut output, mut text) = (BufReader::new(run.stdout.take().unwrap()), String::new());
        (0..2).for_each(|_| drop(output.read_line(&mut text)));
        changed.map_or_else(
            || fs::remove_file(scratch.path("older.jsonl")).unwrap(),
            |text| scratch.write("older.jsonl", text),
        );
        output.read_to_string(&mut text).unwrap();
        let ended = run.wait_with_output().unwrap();
        assert_eq!(ended.status.code(), Some(code));
        assert_eq!(
            String::from_utf8_lossy(&ended.stderr).contains("older.jsonl: was cut, rewritten or removed"),
            code == 4
        );
        assert_eq!(text.matches(",older,").count(), if code == 0 { 2 } else { 0 });
    }
}

#[test]
fn a_record_nested_too_deep_is_refused_by_name_and_the_rest_is_read() {
    for (depth, tokens, kinds) in [(1000, 7, json!([])), (100_000, 5, json!(["over_limit"]))] {
        let (scratch, nested) = (Scratch::new(), "[".repeat(depth) + &"]".repeat(depth));
        let deep = tool(2, "t", "Bash", json!("HERE")).with(json!({"message": {"usage": {"output_tokens": 2}}}));
        scratch.write("deep.jsonl", jsonl(&[deep, answer(3, "m3", 4)]).replace("\"HERE\"", &nested));
        let (found, problems) = beside_a_good_file(&scratch);
        assert_eq!((found, pluck(&problems, "kind")), (json!(tokens), kinds));
        ["trajectory", "trajectory --format atif", "outline"]
            .iter()
            .for_each(|view| drop(scratch.run(&format!("{view} .")).exits(0)));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_record_of_a_gigabyte_is_refused_within_a_cap_on_memory_and_the_rest_is_read() {
    let (scratch, megabyte) = (Scratch::new(), zstd(vec![b'x'; 1 << 20]));
    let rest = format!("\"}}\n{}", jsonl(&[answer(3, "m3", 4)]));
    scratch
        .write("huge.jsonl.zst", [zstd(r#"{"sessionId":"s1","text":""#), megabyte.repeat(1024), zstd(rest)].concat());
    let summary = scratch.shell("ulimit -v 900000; ulimit -t 120; abyss summary -j 1 --json .").exits(0).json();
    assert_eq!(summary["total"]["output_tokens"], 4);
    assert_eq!(
        pluck(&summary["diagnostics"]["problems"], "line message"),
        json!([[1, "record is larger than the limit of 256 MiB"]])
    );
}

#[test]
fn a_deep_chain_of_subagents_that_closes_in_a_cycle_is_still_a_tree() {
    const DEPTH: i32 = 3000;
    let agent = |at: i32| {
        let (id, next) = (format!("t{at}"), format!("agentId: a{}", (at + 1) % DEPTH));
        of_agent(&format!("a{at}"), &[tool(at, &id, "Agent", json!({})), result(2 * DEPTH - at, &id, &next)])
    };
    let scratch = Scratch::of(&(0..DEPTH).flat_map(agent).collect::<Vec<_>>());
    let parents = pluck(&scratch.view("timeline")["agents"], "parent");
    assert_eq!((list(&parents).len(), list(&parents).iter().filter(|parent| **parent == "main").count()), (3001, 1));
    for view in ["timeline", "timeline --format perfetto", "trajectory", "trajectory --format atif"] {
        scratch.run(&format!("{view} .")).exits(0);
    }
}

#[test]
fn thousands_of_forks_count_their_shared_history_once() {
    let fork = |at: i32| {
        let (id, source) = (format!("f{at}"), json!({"forked_from_id": "f0"}));
        let own = codex::count(at + 1, 1000 + at as u64, 1);
        [codex::meta(at, &id, if at > 0 { source } else { json!({}) }), codex::count(at, 100, 100), own]
    };
    let scratch = Scratch::new();
    (0..2000).for_each(|at| scratch.write(&format!("{at}.jsonl"), jsonl(&fork(at))));
    assert_eq!(scratch.total("sessions total_tokens"), json!([2000, 2100]));
}

#[test]
fn check_lists_every_problem_and_other_commands_only_a_few() {
    let (scratch, good) = (Scratch::new(), jsonl(&[answer(1, "m", 1), line(2, "novelty")]));
    (0..30).for_each(|at| scratch.write(&format!("{at}.jsonl"), format!("{good}{}", "{cut\n".repeat(10))));
    assert!(scratch.run("summary .").exits(0).stderr.lines().count() < 12);
    assert_eq!(scratch.run("check .").exits(4).stdout.matches(".jsonl:").count(), 300);
    let report = scratch.run("check --json .").json();
    assert_eq!(
        pluck(&report["rows"], "format files sessions records duplicate_calls"),
        json!([["claude-code", 30, 1, 60, 29]])
    );
    assert_eq!(pluck(&report["unknown_types"], "type records"), json!([["novelty", 30]]));
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error_that_leaves_an_earlier_file_intact() {
    let scratch = Scratch::generated(&[Script::new(1, SMALL)], Format::Codex);
    scratch.write("out/all.json", "earlier");
    let ran = scratch.shell("trap '' XFSZ; ulimit -f 1; abyss trajectory .codex -o out/all.json").exits(2);
    assert!(ran.stderr.contains("cannot write out/all.json"), "{}", ran.stderr);
    assert_eq!(
        (scratch.read("out/all.json"), fs::read_dir(scratch.path("out")).unwrap().count()),
        ("earlier".into(), 1)
    );
    scratch.shell("abyss summary .codex > /dev/full").exits(2);
}

#[cfg(target_os = "linux")]
#[test]
fn under_a_cap_on_memory_a_huge_record_is_shortened_or_refused_by_name() {
    use crate::build::claude::{answer, tool, user};

    let scratch = Scratch::new();
    let with_input = |input: &str| {
        let huge = tool(1, "t", "Write", json!({"content": "HOLE"})).to_string().replace("\"HOLE\"", input);
        scratch.write("s.jsonl", format!("{}\n{huge}\n{}\n", user(0, "go"), answer(2, "m", 5)));
        scratch.shell("ulimit -v 1000000; abyss trajectory -j 2 --json s.jsonl").exits(0).json()
    };
    let shortened = with_input(&format!("\"{}\"", "é\\u00e9 ".repeat(9_000_000)));
    assert!(shortened["sessions"][0]["items"][1]["input"].as_str().unwrap().contains("éé éé "));
    let refused = with_input(&format!("[{}1]", "1,".repeat(9_000_000)));
    for document in [shortened, refused] {
        assert_eq!(pluck(&document["diagnostics"]["problems"], "line kind"), json!([[2, "over_limit"]]));
    }
}

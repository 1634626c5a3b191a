//! Output formats and where they go.

use std::fs;
use std::io::Read;
use std::process::Stdio;

use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use crate::build::With;
use crate::build::claude::*;
use crate::harness::{Scratch, files_under, gzip, jsonl, repository, zstd};

/// Every command that `--help` lists and that shows sessions, each with the arguments that it needs.
pub fn commands() -> Vec<String> {
    let help = Scratch::new().run("--help").exits(0).stdout;
    let listed = help.lines().skip_while(|line| *line != "Start here").take_while(|line| !line.starts_with("Options"));
    let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next().filter(|name| !name.is_empty()));
    let with_arguments = |name| match name {
        "man" | "completions" | "pack" | "event" | "site" | "blame" => None,
        "summary" => Some("summary --by session,project".to_owned()),
        "commits" => Some(format!("commits --by session,project --git '{}'", crate::repos::empty().display())),
        "search" => Some("search a".to_owned()),
        _ => Some(name.to_owned()),
    };
    let commands: Vec<String> = names.filter_map(with_arguments).collect();
    assert!(commands.len() >= 12, "{help}");
    commands
}

fn hostile() -> Scratch {
    let text = "=1+1 | <img src=x> \u{1b}[2J\u{9b}31m\u{202e} 宽字符宽字符宽字符宽字符宽字符宽字符宽字符宽字符宽字符宽字符\n[a](b)";
    let lines = [
        user(0, text),
        tool(2, "t", text, json!({"command": text})),
        failure(9, "t", text),
        saying(10, "m", json!([{"type": "text", "text": text}])),
    ];
    Scratch::of(&lines.map(|line| line.with(json!({"cwd": text, "sessionId": "../\u{1b}]0;x"}))))
}

#[test]
fn json_jsonl_and_csv_have_the_same_rows() {
    let scratch = Scratch::new();
    for command in ["summary --by day,model", "sessions", "calls"] {
        let run = |format: &str| scratch.run(&format!("{command} @testdata/archive --format {format}")).exits(0);
        let (document, csv) = (run("json").json(), run("csv").stdout);
        let rows = document["rows"].as_array().unwrap();
        assert_eq!(
            &run("jsonl").stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect::<Vec<Value>>(),
            rows
        );
        let mut csv = csv::Reader::from_reader(csv.as_bytes());
        assert!(csv.headers().unwrap().iter().eq(rows[0].as_object().unwrap().keys()), "{command}");
        let tokens = csv.headers().unwrap().iter().position(|key| key == "total_tokens").unwrap();
        assert!(
            csv.records()
                .map(|record| record.unwrap()[tokens].to_owned())
                .eq(rows.iter().map(|row| row["total_tokens"].to_string()))
        );
        assert_eq!(document["schema_version"], 1);
    }
}

#[test]
fn output_for_people_fits_the_width() {
    let scratch = hostile();
    for command in commands() {
        for width in [60, 80, 160] {
            let text = scratch.run(&format!("{command} . @testdata/archive --width {width}")).exits(0).stdout;
            // A command to copy is never cut.
            assert!(
                text.lines().all(|line| line.width() <= width || line.starts_with("cd /")),
                "{command} at {width}:\n{text}"
            );
        }
    }
}

#[test]
fn room_left_by_the_token_buckets_goes_to_the_counts() {
    let text = Scratch::new().run("summary --by day,model @testdata/archive --width 80").exits(0).stdout;
    let headings = text.lines().find(|line| line.contains("Model")).unwrap();
    assert!(!headings.contains("Output"), "{text}");
    assert!(["Sessions", "Turns", "Calls"].iter().all(|count| headings.contains(count)), "{text}");
}

#[test]
fn control_characters_never_reach_a_terminal() {
    let scratch = hostile();
    scratch.write("bad\u{1b}[31m.jsonl", "{\"sessionId\": \n");
    for command in commands() {
        for format in ["table", "markdown", "csv", "json", "jsonl"] {
            let ran =
                scratch.run(&format!("{command} . --format {format}")).exits(if command == "check" { 4 } else { 0 });
            assert!(
                !(ran.stdout + &ran.stderr).contains(|c: char| c.is_control() && c != '\n'),
                "{command} as {format}"
            );
        }
    }
}

#[test]
fn session_text_is_no_formula_and_no_markup() {
    let scratch = hostile();
    assert!(scratch.run("sessions --csv .").stdout.contains(",'=1+1 |"));
    let markdown = scratch.run("sessions --format markdown .").stdout;
    let cells = |line: &str| line.replace("\\|", "").matches('|').count();
    assert_eq!(markdown.lines().nth(2).map(cells), markdown.lines().next().map(cells));
    assert!(!markdown.contains("<img") && !markdown.contains("[a](b)"));
}

#[test]
fn colour_is_used_only_when_asked_for_or_on_a_terminal() {
    let has_colour =
        |flags: &str| Scratch::new().run(&format!("summary @testdata/archive {flags}")).stdout.contains('\u{1b}');
    assert_eq!(
        [has_colour(""), has_colour("--color always"), has_colour("--color always --csv")],
        [false, true, false]
    );
}

#[test]
fn a_file_takes_its_format_from_its_extension_and_survives_a_failed_run() {
    let scratch = Scratch::new();
    assert_eq!(scratch.run("summary @testdata/archive -o out.csv").exits(0).stdout, "");
    let written = scratch.read("out.csv");
    assert!(written.starts_with("model,sessions,turns,calls,input_tokens"));
    scratch.run("summary nowhere -o out.csv").exits(2);
    assert_eq!((scratch.read("out.csv"), files_under(&scratch.path("")).len()), (written, 1));
    assert!(scratch.run("summary @testdata/archive -o no/such/folder.csv").exits(2).stderr.contains("cannot write"));
}

#[test]
fn a_name_that_promises_another_format_is_refused() {
    let scratch = Scratch::of(&[answer(1, "m", 1)]);
    for name in ["a.xlsx", "a.parquet", "a.PDF", "a.csv.gz"] {
        assert!(scratch.run(&format!("summary s1.jsonl -o {name}")).exits(2).stderr.contains("--format"));
        assert!(!scratch.path(name).exists());
    }
    for flags in ["a.log", "pdf", "a.2026-10-08", "a.xlsx --csv"] {
        scratch.run(&format!("summary s1.jsonl -o {flags}")).exits(0);
    }
}

#[test]
fn no_session_data_is_replaced_even_if_it_is_no_input() {
    let text = jsonl(&[user(0, "hi"), answer(1, "m", 1)]);
    let mut tar = tar::Builder::new(Vec::new());
    tar.append_dir_all("archive", repository("testdata/archive")).unwrap();
    let mut files: Vec<(String, Vec<u8>)> = [
        ("one-line.jsonl", jsonl(&[answer(1, "m", 1)]).into_bytes()),
        ("renamed.csv", text.clone().into_bytes()),
        ("windows.txt", format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes()),
        ("headless.txt", text[20..].into()),
        ("cut.txt", text[..text.find("cwd").unwrap()].into()),
        ("stub.jsonl", text[..9].into()),
        ("long.txt", jsonl(&[user(0, "x".repeat(2 << 20))]).into_bytes()),
        ("rollout-1.jsonl", "garbled".into()),
        ("crashed.jsonl", vec![0; 99]),
        ("cut.gz", gzip(&text)[..20].into()),
        ("a.zst", zstd(&text)),
        ("a.tar", tar.into_inner().unwrap()),
    ]
    .map(|(name, bytes)| (name.to_owned(), bytes))
    .into();
    for file in files_under(&repository("testdata")) {
        let name = file.file_name().unwrap().to_str().unwrap();
        let others = "README.md expected.json timeline.corrected.json bq7x2.txt commands.jsonl shop.bundle";
        if !others.split(' ').any(|other| other == name) {
            files.push((name.to_owned(), fs::read(&file).unwrap()));
        }
    }
    let scratch = Scratch::of(&[answer(1, "m", 1)]);
    for (name, bytes) in files {
        scratch.write(&name, &bytes);
        let ran = scratch.run(&format!("summary s1.jsonl --csv -o {name}"));
        assert!(ran.code == Some(2) && ran.stderr.contains("session data"), "{name}: {}", ran.stderr);
        assert!(fs::read(scratch.path(&name)).unwrap() == bytes, "{name}");
    }
    scratch.write("out/claude-code_s1.jsonl", &text);
    scratch.run("timeline s1.jsonl --format jsonl --out-dir out").exits(2);
    assert_eq!(scratch.read("out/claude-code_s1.jsonl"), text);
}

#[test]
fn earlier_results_are_replaced_even_if_they_quote_session_data() {
    let quoted = jsonl(&[user(0, "hi"), answer(1, "m", 1)]);
    let input = json!({"command": quoted, "sessionId": "s", "direction": "up"});
    let lines = [user(0, quoted.as_str()), tool(1, "t", "Bash", input), result(2, "t", &quoted), answer(3, "m", 1)];
    let scratch = Scratch::of(&lines);
    let common = ["txt", "json", "jsonl", "csv", "md"];
    let commands = ["summary", "sessions", "calls", "check", "tools --slowest 3", "outline", "search hi"];
    let mut runs: Vec<_> = commands.iter().flat_map(|command| common.map(|extension| (*command, extension))).collect();
    for command in ["timeline", "trajectory", "report"] {
        runs.extend(common.into_iter().chain(["html"]).map(|extension| (command, extension)));
    }
    runs.extend([("timeline", "trace.json"), ("trajectory", "atif.json"), ("event 1 --session s1", "json")]);
    for (command, extension) in runs {
        for _ in 0..2 {
            let ran = scratch.run(&format!("{command} -o out.{extension} ."));
            assert_eq!(ran.code, Some(0), "{command} as {extension}: {}", ran.stderr);
        }
        fs::remove_file(scratch.path(&format!("out.{extension}"))).unwrap();
    }
}

#[cfg(unix)]
#[test]
fn an_interrupted_run_leaves_no_file() {
    use std::io::Write;
    use std::os::unix::process::ExitStatusExt;
    for (name, signal) in [("TERM", 15), ("KILL", 9)] {
        let scratch = Scratch::new();
        let mut child = scratch.command("summary - -o out.csv").stdin(Stdio::piped()).spawn().unwrap();
        // This is more than a pipe holds, so the run is reading by now, and has opened its output.
        child.stdin.as_mut().unwrap().write_all(&vec![b'\n'; 1 << 20]).unwrap();
        let has_nameless_draft = files_under(&scratch.path("")).is_empty();
        scratch.shell(&format!("kill -{name} {}", child.id())).exits(0);
        let _stdin = child.stdin.take();
        assert_eq!(child.wait().unwrap().signal(), Some(signal));
        assert!(!scratch.path("out.csv").exists());
        if name != "KILL" || has_nameless_draft {
            assert!(files_under(&scratch.path("")).is_empty(), "{name}");
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error() {
    assert!(Scratch::new().run("calls @testdata/archive -o /dev/full").exits(2).stderr.contains("No space left"));
}

#[test]
fn a_closed_pipe_is_quiet() {
    let scratch = Scratch::of(&(0..3000).map(|second| answer(second, &format!("m{second}"), 1)).collect::<Vec<_>>());
    for line in ["calls --csv .", "calls --json .", "timeline --json ."] {
        let mut child = scratch.command(line).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]), "{line}");
    }
}

#[test]
fn each_session_gets_a_file_of_its_own_inside_the_folder() {
    let ids = ["../../up", "a/b", "a_b", "A-B", "a-b", &"x".repeat(999), &"x".repeat(998)];
    let scratch = Scratch::of(&ids.map(|id| user(1, "hi").with(json!({"sessionId": id}))));
    scratch.run("timeline s1.jsonl --json --out-dir deep/out").exits(0);
    let files = files_under(&scratch.path("deep"));
    let names: std::collections::HashSet<_> = files.iter().map(|file| file.to_str().unwrap().to_lowercase()).collect();
    assert_eq!(names.len(), ids.len());
    for file in files {
        assert_eq!(file.parent().unwrap(), scratch.path("deep/out"));
        let document: Value = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
        assert!(ids.contains(&document["sessions"][0]["session_id"].as_str().unwrap()));
    }
}

#[test]
fn neither_threads_nor_the_order_of_paths_change_a_byte() {
    let scratch = Scratch::new();
    for command in commands() {
        let run = |rest: &str| scratch.run(&format!("{command} --json {rest}")).exits(0).stdout;
        assert_eq!(
            run("-j 1 @testdata/archive/ana @testdata/archive/ben"),
            run("-j 8 @testdata/archive/ben @testdata/archive/ana")
        );
    }
}

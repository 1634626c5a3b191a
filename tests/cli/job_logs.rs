//! What agents print in CI, in each way that a team keeps it.

use std::fs;

use serde_json::{Value, json};

use crate::build::claude::answer;
use crate::harness::{Scratch, finished, gunzip, gzip, jsonl, pluck, repository};

/// Each sample with the output tokens that its result or last turn records.
const SAMPLES: [(&str, u64); 4] = [
    ("claude-stream.jsonl", 630),
    ("claude-result.json", 2825),
    ("claude-action.json", 740),
    ("codex-exec.jsonl", 900),
];

const TIME: &str = "2031-01-02T03:04:05.1234567Z";

/// What other steps print, much of which looks a little like JSON.
const OTHER_LINES: &str = r#"##[group]Run claude -p "review" --output-format stream-json
[command]/usr/bin/git version
[1/4] Resolving packages...
[ 50%
[3] done
{
  echo "cost: ${COST}"
} >> "$GITHUB_STEP_SUMMARY"
jq 'select(.type == "turn.completed" or .type == "result") | ."session_id"' out.jsonl
{"text": $TEXT}
{"level":"info","message":"ready"}
Response: {"ok":true}
{ name: 'shop' }

an "open quote
"#;

pub fn sample(name: &str) -> String {
    fs::read_to_string(repository("testdata/printed").join(name)).unwrap()
}

fn results(scratch: &Scratch, path: &str) -> Vec<String> {
    let run = |command| scratch.run(&format!("{command} --strict --format jsonl {path}")).exits(0).stdout;
    ["summary --by session,day,model", "trajectory"].map(run).to_vec()
}

fn holding(text: impl AsRef<[u8]>) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("job.log", text);
    scratch
}

/// Other lines go before and after the records, and between those that are on one line each.
fn among_other_lines(text: &str) -> String {
    let between = text.trim_end().replace("}\n{", &format!("}}\n{OTHER_LINES}{{"));
    format!("{OTHER_LINES}{between}\n{OTHER_LINES}[ unfinished")
}

fn each_line(text: &str, before: &str, after: &str) -> String {
    text.lines().map(|line| format!("{before}{line}{after}\n")).collect()
}

fn as_github_log(text: &str) -> String {
    format!("\u{feff}{}", each_line(text, &format!("{TIME} "), "\r"))
}

fn problems(scratch: &Scratch) -> Value {
    pluck(&scratch.run("check --json .").json()["diagnostics"]["problems"], "line kind")
}

#[test]
fn a_job_log_gives_what_the_output_alone_gives() {
    let prefixes = [
        (String::new(), ""),
        (format!("review (ubuntu)\tRun the agent\t{TIME} "), ""),
        (format!("review\tUNKNOWN STEP\t\u{feff}{TIME} ^[[36;1m"), ""),
        (format!("{TIME} \x1b[36;1m"), "\x1b[0m"),
        ("\x1b[32m".to_owned(), "\x1b[0m\r"),
        (format!("[{TIME}] "), ""),
        (format!("{TIME} 01O "), ""),
    ];
    for (name, output_tokens) in SAMPLES {
        let alone = holding(sample(name));
        assert_eq!(alone.total("output_tokens"), output_tokens, "{name}");
        let expected = results(&alone, ".");
        let log = among_other_lines(&sample(name));
        let logs = prefixes.iter().map(|(before, after)| each_line(&log, before, after));
        for log in logs.chain([as_github_log(&log)]) {
            assert_eq!(results(&holding(&log), "."), expected, "{log}");
        }
    }
}

#[test]
fn output_is_read_gzipped_in_a_tar_file_and_on_standard_input() {
    for (name, output_tokens) in SAMPLES {
        let expected = results(&holding(sample(name)), ".");
        for text in [sample(name), as_github_log(&among_other_lines(&sample(name)))] {
            let scratch = holding(&text);
            let mut tar = tar::Builder::new(Vec::new());
            tar.append_path_with_name(scratch.path("job.log"), "job.log").unwrap();
            scratch.write("logs.tar.gz", gzip(tar.into_inner().unwrap()));
            scratch.write("job.log.gz", gzip(&text));
            assert_eq!(results(&scratch, "job.log.gz"), expected, "{name}");
            assert_eq!(results(&scratch, "logs.tar.gz"), expected, "{name}");
            let piped = |line: &str| {
                finished(scratch.command(line).stdin(fs::File::open(scratch.path("job.log")).unwrap())).exits(0)
            };
            assert_eq!(piped("summary --strict --json -").json()["total"]["output_tokens"], output_tokens, "{name}");
            assert_eq!(piped("trajectory --strict --format jsonl -").stdout, expected[1], "{name}");
        }
    }
}

#[test]
fn pack_keeps_output_and_job_logs_byte_for_byte() {
    let scratch = Scratch::new();
    let log = as_github_log(&among_other_lines(&sample("codex-exec.jsonl")));
    scratch.write("ci/job.log", &log);
    SAMPLES[..3].iter().for_each(|(name, _)| scratch.write(&format!("ci/{name}"), sample(name)));
    scratch.run("pack ci --into archive").exits(0);
    assert_eq!(gunzip(&scratch.path("archive/job.log.gz")), log.as_bytes());
    let total = &scratch.json("summary --strict archive")["total"];
    assert_eq!(total["output_tokens"], SAMPLES.iter().map(|(_, tokens)| tokens).sum::<u64>());
    assert_eq!(total["sessions"], 4);
}

#[test]
fn a_record_that_is_cut_or_garbled_in_a_job_log_is_reported() {
    type Spoil = fn(&str) -> String;
    let ways: [Spoil; 5] = [
        |line| line[..line.len() / 2].to_owned(),
        |line| line[..5].to_owned(),
        |line| line[line.len() / 3..].to_owned(),
        |line| line.replacen(':', ";", 1),
        |line| format!("warning: slow{line}"),
    ];
    for name in ["claude-stream.jsonl", "codex-exec.jsonl"] {
        for spoil in ways {
            let text = sample(name);
            let last = text.lines().last().unwrap();
            let log = format!("Starting\n{}Done\n{{}}\n", text.replace(last, &spoil(last)));
            let expected = json!([[text.lines().count() + 1, "malformed"]]);
            assert_eq!(problems(&holding(&log)), expected, "{log}");
            assert_eq!(problems(&holding(as_github_log(&log))), expected, "{log}");
        }
    }
}

#[test]
fn a_job_log_whose_only_record_is_cut_is_damaged() {
    let result = sample("claude-result.json");
    let scratch = holding(as_github_log(&result[..result.len() - 10]));
    scratch.write("good.jsonl", jsonl(&[answer(1, "m", 1)]));
    assert_eq!(problems(&scratch), json!([[1, "malformed"]]));
}

#[test]
fn other_lines_and_prefixes_are_still_damage_in_a_transcript() {
    let scratch = holding(format!("{}\nStarting\n{TIME} {}\n", answer(1, "a", 1), answer(2, "b", 20)));
    assert_eq!(scratch.total("output_tokens"), 1);
    assert_eq!(problems(&scratch), json!([[2, "malformed"], [3, "malformed"]]));
}

#[test]
fn a_job_log_without_an_agents_output_is_foreign() {
    let scratch = holding(as_github_log(&format!("{OTHER_LINES}{}\n", answer(2, "b", 20))));
    scratch.write("good.jsonl", jsonl(&[answer(1, "a", 1)]));
    assert_eq!(scratch.total("output_tokens"), 1);
    assert_eq!(problems(&scratch), json!([]));
}

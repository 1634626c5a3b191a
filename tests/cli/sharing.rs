//! Output that is safe to share. The secrets are put together as the tests run, so that none stands in the source.

use serde_json::{Value, json};

use crate::all_formats::SMALL;
use crate::build::claude::*;
use crate::build::*;
use crate::generate::{Format, Script};
use crate::harness::*;
use crate::masked_figures::figures_of;
use crate::output::commands;

fn random(length: usize) -> String {
    let mut random = fastrand::Rng::with_seed(7);
    (0..length).map(|_| random.alphanumeric()).collect()
}

fn key() -> String {
    ["sk", "ant", "api03", &random(60)].join("-")
}

/// The fields by which records are told apart and joined. Every other string can hold anything.
const STRUCTURE: &str = "type kind k role phase side direction status subtype name tool toolName completeness \
    timestamp at occurred_at startTime lastUpdated stop_reason stopReason finishReason agentRole phase";

/// Puts the secret into every string, after as many words as make a cut at 80 or 200 characters fall inside it.
fn plant(value: &mut Value, secret: &str, planted: &mut usize) {
    match value {
        Value::String(text) => match serde_json::from_str::<Value>(text) {
            Ok(mut inner) if inner.is_object() => {
                plant(&mut inner, secret, planted);
                *text = inner.to_string();
            }
            _ => {
                *planted += 1;
                let words = if text.contains(' ') { "so ".repeat([0, 15, 55][text.len() % 3]) } else { String::new() };
                *text = format!("{words}{secret} {text} {secret}");
            }
        },
        Value::Array(items) => items.iter_mut().for_each(|item| plant(item, secret, planted)),
        Value::Object(fields) => {
            for (name, field) in fields {
                let is_id = name.to_lowercase().ends_with("id") || name == "subagent";
                if !(field.is_string() && (is_id || STRUCTURE.split_whitespace().any(|own| own == name))) {
                    plant(field, secret, planted);
                }
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

fn planted_in(format: Format, secret: &str) -> Scratch {
    let scratch = Scratch::new();
    let mut planted = 0;
    for (name, text) in Script::new(1, SMALL).files(format) {
        let mut records: Vec<Value> =
            serde_json::Deserializer::from_str(&text).into_iter().map(Result::unwrap).collect();
        records.iter_mut().for_each(|record| plant(record, secret, &mut planted));
        scratch.write(&format!("in/{name}"), jsonl(&records));
    }
    assert!(planted > 30);
    let bad_value =
        answer(1, "m", 1).with(json!({"timestamp": secret, "message": {"usage": {"input_tokens": secret}}}));
    let odd = [
        user(0, "go").with(json!({"sessionId": secret})),
        bad_value,
        line(2, secret),
        tool(3, secret, secret, json!({})),
    ];
    scratch.write(&format!("in/{secret}/odd.jsonl"), jsonl(&odd) + "{" + secret);
    scratch
}

#[test]
fn no_eight_characters_of_a_secret_reach_any_output() {
    let secret = random(60);
    let pieces: Vec<&str> = (0..=secret.len() - 8).map(|start| &secret[start..start + 8]).collect();
    let pieces = regex::RegexBuilder::new(&pieces.join("|")).case_insensitive(true).build().unwrap();
    let in_two_formats = commands().into_iter().flat_map(|command| [format!("{command} --json"), command]);
    let others = "trajectory --full;trajectory --format atif;trajectory --format html;timeline --format perfetto;\
        timeline --spans;show --format html;report --format html;spend --top 99 --csv;spend --format folded;\
        tools --slowest 99 --csv;summary --by branch,device,version,subagent,provider --csv;summary --project x --model x";
    let lines: Vec<String> = in_two_formats.chain(others.split(';').map(str::to_owned)).collect();
    for format in Format::every() {
        let scratch = planted_in(format, &key());
        assert!(pieces.is_match(&scratch.run("trajectory in").stdout));
        scratch.run("site --redact --out-dir site in").exits(0);
        for page in files_under(&scratch.path("site")) {
            assert!(
                !pieces.is_match(&format!("{}{}", page.display(), std::fs::read_to_string(&page).unwrap())),
                "{page:?}"
            );
        }
        let sessions = scratch.json("sessions --sort events in");
        let events = (1..12)
            .map(|event| format!("event {event} --session '{}'", sessions["rows"][0]["session_id"].as_str().unwrap()));
        for line in lines.iter().cloned().chain(events) {
            let ran = scratch.run(&format!("{line} --redact in"));
            let output = format!("{}{}", ran.stdout, ran.stderr);
            let leak = pieces
                .find(&output)
                .map(|found| &output[output[..found.start()].rfind('\n').unwrap_or(0)..found.end()]);
            assert_eq!(leak, None, "{line} on {format:?}");
            // The input has damage, for which `check` exits with 4.
            let success = if line.starts_with("check") { 4 } else { 0 };
            assert!(
                ran.code == Some(success) && !ran.stdout.is_empty(),
                "{line} on {format:?}: {:?} {}",
                ran.code,
                ran.stderr
            );
        }
    }
}

fn redacted(text: &str, flags: &str) -> (String, String) {
    let ran = Scratch::of(&[user(0, text)]).run(&format!("trajectory --json {flags} .")).exits(0);
    (ran.json()["sessions"][0]["items"][0]["text"].as_str().unwrap().to_owned(), ran.stderr)
}

#[test]
fn each_secret_becomes_a_marker_of_its_kind_and_is_counted() {
    let value = random(24);
    let fence = |word| format!("-----{word} RSA PRIVATE KEY-----");
    for (before, secret, after, kind) in [
        ("use ", key(), " now", "key"),
        ("", format!("{}_{}", "ghp", random(36)), "", "key"),
        ("", format!("{}\n{value}\n{}", fence("BEGIN"), fence("END")), "\nnext", "private-key"),
        ("postgres://app:", value.clone(), "@db/shop", "password"),
        ("Authorization: Bearer ", value.clone(), "", "authorization"),
        ("mysql -u shop -p", "plain".to_owned(), " shop", "password"),
        ("deploy --token ", value.clone(), "", "secret"),
        ("Cookie: ", format!("theme=dark; id={value}"), "\nAccept: */*", "authorization"),
        ("env:\n  DB_PASSWORD: ", "plain".to_owned(), "\n  DB_USER: shop", "secret"),
        ("in /nfs", "/home/ana".to_owned(), "/shop", "home"),
        ("export DB_PASSWORD=", value.clone(), "", "secret"),
        ("{\"api_key\": \"", value.clone(), "\"}", "secret"),
        ("ask ", "ana@example.org".to_owned(), ".", "email"),
        ("in ", "/Users/ana".to_owned(), "/shop", "home"),
        ("projects/", "-home-ana".to_owned(), "-shop", "home"),
    ] {
        let (text, stderr) = redacted(&format!("{before}{secret}{after}"), "--redact");
        assert_eq!(text, format!("{before}[redacted:{kind}]{after}"));
        assert!(stderr.contains(&format!(" {kind}")), "{stderr}");
    }
    assert_eq!(redacted("see ACME-4711", "--redact-pattern ACME-[0-9]+").0, "see [redacted:custom]");
}

#[test]
fn code_hashes_and_ids_stay_readable() {
    let code = "let token = parse_token(input); password: String, API_KEY=$API_KEY max_tokens=4096 task-notification-handler-v2 \
        commit 3f786850e387550fdab836ed7e6dc881de23001b 7f3a9c1e-52d4-4b8a-9e61-0c2d7b5a4f10 git@github.com:a/b.git \
        react@18.2.0 icon@2x.png pages/home/index.html";
    assert_eq!(redacted(code, "--redact").0, code);
}

#[test]
fn figures_and_call_keys_are_as_without_a_mask() {
    for format in Format::every() {
        let scratch = planted_in(format, &key());
        let ledger = |flag: &str| scratch.rows(&format!("calls {flag}"), "call_key total_tokens cost_usd");
        assert_eq!(ledger("--redact"), ledger(""));
        for command in ["spend --by cause,tool,target", "report", "time", "tools"] {
            let figures = |flag: &str| figures_of(&scratch, &format!("{command} {flag} in"));
            assert_eq!(figures("--redact"), figures(""), "{command} on {format:?}");
        }
    }
}

/// Two people whose folders are addresses, with homes that no pattern would guess. Both edit the same files.
fn two_people() -> Scratch {
    let scratch = Scratch::new();
    for (person, second) in [("zelda", 0), ("quentin", 10)] {
        let home = format!("/pool/people/{person}");
        let write = |second, id: &str, path: String| {
            let id = format!("{person}-{id}");
            [tool(second, &id, "Write", json!({"file_path": path, "content": "a"})), result(second + 1, &id, "ok")]
        };
        let lines = [
            [user(second, "go"), answer(second + 1, person, 1)],
            write(second + 2, "own", format!("{home}/shop/a.txt")),
            write(second + 4, "other", format!("/home/guest{second}/b.txt")),
        ];
        let lines =
            each_with(&lines.concat(), json!({"sessionId": format!("s{second}"), "cwd": format!("{home}/shop")}));
        scratch.write(&format!("{person}@example.org/s.jsonl"), jsonl(&lines));
    }
    scratch
}

#[test]
fn names_that_differ_only_in_a_masked_part_stay_apart() {
    let scratch = two_people();
    let names = |command: &str, key: &str| scratch.rows(&format!("{command} --redact"), key).to_string();
    let folders = names("summary --by folder", "folder");
    assert!(folders.contains("[redacted:email]~1") && folders.contains("[redacted:email]~2"), "{folders}");
    let projects = names("summary --by project", "project");
    assert!((1..=2).all(|number| projects.contains(&format!("/pool[redacted:home]~{number}/shop"))), "{projects}");
}

#[test]
fn filters_choose_as_without_a_mask() {
    let scratch = two_people();
    for filter in [
        "--folder quentin@example.org",
        "--project /pool/people/quentin/shop",
        "--edited /pool/people/quentin/shop/a.txt",
        "--edited /home/guest10/b.txt",
    ] {
        let chosen = scratch.rows(&format!("sessions --redact {filter}"), "session_id");
        assert_eq!(chosen, scratch.rows("sessions --session s10", "session_id"), "{filter}");
    }
}

#[test]
fn a_field_of_a_raw_record_is_masked_to_its_end() {
    let scratch = Scratch::of(&[user(0, "go").with(json!({"password": "correct horse battery"}))]);
    assert!(scratch.run("event 1 .").exits(0).stdout.contains("horse"));
    assert!(!scratch.run("event 1 --redact .").exits(0).stdout.contains("horse"));
}

#[test]
fn no_text_names_no_person_no_path_and_no_bad_value() {
    let scratch = Scratch::new();
    for (person, second) in [("anna", 0), ("benno", 5)] {
        let lines =
            [user(second, "confidential"), answer(second + 1, person, 1).with(json!({"timestamp": "confidential"}))];
        let lines =
            each_with(&lines, json!({"sessionId": format!("s{second}"), "cwd": format!("/data/{person}/shop")}));
        scratch.write(&format!("team/-data-{person}-shop/s.jsonl"), jsonl(&lines) + "{cut");
    }
    for format in ["table", "json", "markdown", "html"] {
        for filter in ["", "--project shpo"] {
            let ran = scratch.run(&format!("report --no-text --format {format} {filter} .")).exits(0);
            let output = ran.stdout + &ran.stderr;
            assert!(["anna", "benno", "confidential"].iter().all(|word| !output.contains(word)), "{output}");
        }
    }
}

#[test]
fn mentions_and_addresses_are_code_in_markdown() {
    let report = Scratch::new().run("report --format markdown @testdata/cases/markdown-mentions").exits(0).stdout;
    assert!(report.contains("ping `@octocat` see `https://example.com/x` and `#12`"), "{report}");
}

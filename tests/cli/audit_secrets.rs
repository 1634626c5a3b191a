//! The secrets that `audit` lists. Tokens are put together at run time, so that no scanner finds one in this file.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::all_formats::SMALL;
use crate::build::claude::{of_session, result, saying, system, text, tool, user};
use crate::build::{With, at};
use crate::generate::{Format, Script};
use crate::harness::{Scratch, files_under, list, micros, pluck};

fn random(seed: u64, length: usize) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..length).map(|_| random.alphanumeric()).collect()
}

fn token(seed: u64) -> String {
    ["gh", "p_", &random(seed, 36)].concat()
}

fn fingerprint(value: &str) -> String {
    Sha256::digest(value).iter().take(4).map(|byte| format!("{byte:02x}")).collect()
}

#[track_caller]
fn secrets(scratch: &Scratch, flags: &str, keys: &str) -> Value {
    pluck(&scratch.json(&format!("audit . {flags}"))["secrets"], keys)
}

/// A session in which a command prints this.
fn printing(second: i32, output: &str) -> Vec<Value> {
    let id = format!("t{second}");
    vec![tool(second, &id, "Bash", json!({"command": "./settings"})), result(second + 1, &id, output)]
}

#[test]
fn each_format_gives_each_secret_once_with_its_source() {
    let mut script = Script::new(1, SMALL);
    let planted = ["person", "model", "model", "tool"];
    script.calls[0].prompt = Some(format!("Use {}", token(0)));
    script.calls[0].reply = format!("I have {} and made {}", token(0), token(1));
    let mut tools = script.calls.iter_mut().filter_map(|call| call.tool.as_mut());
    let tool = tools.find(|tool| tool.child.is_none()).unwrap();
    tool.input = json!({"command": format!("true\n./login \"{}\"", token(2))});
    tool.output = format!("ok\n{}\n", token(3));
    let scripts = [script];
    for format in Format::ALL {
        let found = secrets(&Scratch::generated(&scripts, format), "", "fingerprint source count");
        assert_eq!(list(&found).len(), planted.len(), "{format:?}: {found}");
        for (seed, source) in (0..).zip(planted) {
            let expected = json!([fingerprint(&token(seed)), source, if seed == 0 { 2 } else { 1 }]);
            assert!(list(&found).contains(&expected), "{format:?}: no {expected} in {found}");
        }
    }
}

#[test]
fn a_secret_is_one_row_and_is_news_only_when_first_seen() {
    let day = 86_400;
    let first = printing(0, &format!("GH_TOKEN={}", token(1)));
    let later = of_session("s2", &[user(2 * day, format!("{0} or {0} or {1}", token(1), token(2)))]);
    let scratch = Scratch::with(&[("s1.jsonl", &first), ("s2.jsonl", &later)]);
    let rows = secrets(&scratch, "", "kind name source count sessions session_id event");
    assert_eq!(rows, json!([["key", null, "person", 1, 1, "s2", 1], ["key", "GH_TOKEN", "tool", 3, 2, "s1", 2]]));
    let times = &secrets(&scratch, "", "first_seen last_seen")[1];
    assert_eq!([micros(&times[0]), micros(&times[1])], [at(1), at(2 * day)].map(|time| micros(&json!(time))));
    assert_eq!(secrets(&scratch, "--since 2026-11-12", "fingerprint"), json!([fingerprint(&token(2))]));
}

#[test]
fn placeholders_and_words_are_listed_only_with_all() {
    let unlikely = [
        ["gh", "p_", &"x".repeat(36)].concat(),
        ["AK", "IAIOSFODNN7EXAMPLE"].concat(),
        format!("API_KEY=test-{}", random(1, 24)),
        format!("API_KEY=REDACTED{}", random(2, 24)),
        "API_KEY=my-local-development-key-2".to_owned(),
        format!("API_KEY={}", random(3, 15)),
        format!("API_KEY=https://shop.dev/blob/{}", random(5, 40)),
    ];
    let likely = [random(4, 24), fingerprint("a") + &fingerprint("b") + &fingerprint("c")];
    let output =
        format!("{}\nAPI_KEY={}\nAPI_KEY={}\nana@shop.dev /home/ana", unlikely.join("\n"), likely[0], likely[1]);
    let scratch = Scratch::of(&printing(0, &output));
    assert_eq!(secrets(&scratch, "", "fingerprint"), json!(likely.clone().map(|value| fingerprint(&value))));
    assert_eq!(list(&secrets(&scratch, "--all", "kind")).len(), unlikely.len() + likely.len());
}

#[test]
fn short_values_have_no_fingerprint_and_are_told_apart_within_a_session() {
    let first = printing(0, "DB_PASSWORD=tulip7\nDB_PASSWORD=aster9\nDB_PASSWORD=tulip7");
    let second = of_session("s2", &printing(10, "DB_PASSWORD=peony3"));
    let scratch = Scratch::with(&[("s1.jsonl", &first), ("s2.jsonl", &second)]);
    let rows = secrets(&scratch, "--all", "session_id fingerprint count");
    assert_eq!(rows, json!([["s2", null, 1], ["s1", null, 2], ["s1", null, 1]]));
}

#[test]
fn a_private_key_is_the_same_with_line_numbers_and_in_json() {
    let edge = |word: &str| format!("-----{word} EC PRIVATE {}-----", "KEY");
    let key = [edge("BEGIN"), random(1, 64), random(2, 64), random(3, 10) + "==", edge("END")].join("\n");
    let numbered: String = (1..).zip(key.lines()).map(|(number, line)| format!("{number:6}\t{line}\n")).collect();
    let shown = [key.clone(), numbered, format!("file:\n{}", json!({"pem": key}))];
    let scratch = Scratch::of(&Vec::from_iter((0..).zip(shown).flat_map(|(at, shown)| printing(at * 2, &shown))));
    assert_eq!(secrets(&scratch, "", "kind fingerprint count"), json!([["private-key", fingerprint(&key), 3]]));
}

#[test]
fn saved_output_is_a_tools_and_a_summary_is_the_models() {
    let notice = "<persisted-output>\nFull output saved to: /p/s1/tool-results/t0.txt\n</persisted-output>";
    let boundary = system(5, "compact_boundary");
    let summary = user(6, format!("So far: {}", token(2))).with(json!({"isCompactSummary": true}));
    let scratch = Scratch::of(&[printing(0, notice), vec![boundary, summary]].concat());
    scratch.write("s1/tool-results/t0.txt", token(1));
    let expected = json!([[fingerprint(&token(1)), "tool"], [fingerprint(&token(2)), "model"]]);
    assert_eq!(secrets(&scratch, "", "fingerprint source"), expected);
}

#[test]
fn a_secret_fails_the_gate_unless_it_is_allowed_or_the_model_wrote_it() {
    let scratch = Scratch::of(&[user(0, token(1)), saying(1, "m1", json!([text(&token(2))]))]);
    scratch.run("audit . --fail-on high").exits(3);
    let allowed = format!("audit . --allow {}", fingerprint(&token(1)));
    scratch.run(&format!("{allowed} --fail-on medium")).exits(0);
    scratch.run(&format!("{allowed} --fail-on low")).exits(3);
}

#[test]
fn a_short_secret_is_allowed_by_its_place_which_clears_no_other() {
    let leaks = [printing(0, "DB_PASSWORD=tulip7"), printing(2, "DB_PASSWORD=aster9")];
    let scratch = Scratch::of(&leaks.concat());
    let gate = |flags: &str| scratch.run(&format!("audit . --all --fail-on high {flags}"));
    assert!(gate("").exits(3).stderr.contains("ids: s1:2, s1:4."));
    assert!(gate("--allow s1:2").exits(3).stderr.contains("ids: s1:4."));
    gate("--allow s1:2,s1:4").exits(0);
    gate("--allow s1:2,s1:4 --redact-pattern s1").exits(0);
    scratch.write("s2.jsonl", crate::harness::jsonl(&of_session("s2", &printing(10, "DB_PASSWORD=peony3"))));
    assert!(gate("--allow s1:2,s1:4").exits(3).stderr.contains("ids: s2:2."));
}

#[test]
fn no_value_reaches_the_output_the_catalog_or_the_opened_event() {
    let values = [token(1), random(2, 24), "tulip7aster".to_owned()];
    let output = format!("https://{}:{}@shop.dev\nDB_PASSWORD={}", values[0], values[1], values[2]);
    let scratch = Scratch::of(&[vec![user(0, format!("Use {}", values[0]))], printing(1, &output)].concat());
    let mut written = Vec::new();
    for format in ["table", "markdown", "json", "jsonl", "csv"] {
        let ran = scratch.run_cold(&format!("audit s1.jsonl --all --catalog kept --format {format}")).exits(0);
        written.push(ran.stdout + &ran.stderr);
    }
    assert!(written[0].contains(&fingerprint(&values[0])), "{}", written[0]);
    for event in list(&secrets(&scratch, "--all", "event")) {
        let command = format!("event {event} --redact --session s1 s1.jsonl");
        assert!(written[0].contains(&format!("abyss {command}")), "{}", written[0]);
        let opened = scratch.run(&command).exits(0).stdout;
        assert!(opened.contains("[redacted:"), "{opened}");
        written.push(opened);
    }
    let stored = files_under(&scratch.path("kept"));
    assert!(!stored.is_empty());
    written.extend(stored.iter().map(|file| String::from_utf8_lossy(&std::fs::read(file).unwrap()).into_owned()));
    for secret in values.iter().chain([&fingerprint(&values[2])]) {
        assert!(written.iter().all(|text| !text.contains(secret)), "{secret}");
    }
}

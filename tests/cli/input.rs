//! Files as people really save them, and as crashes leave them.

use std::fs::File;

use serde_json::{Value, json};

use crate::build::With;
use crate::build::claude::*;
use crate::harness::{Scratch, finished, gzip, jsonl, pluck, zstd};

/// A line whose output tokens are a power of two, so that a sum tells which lines were read.
fn good(number: u32) -> String {
    jsonl(&[answer(number as i32, &format!("m{number}"), 1 << number)])
}

/// The output tokens that a file gives, and the line and kind of each problem.
fn read(bytes: impl AsRef<[u8]>) -> (Value, Value) {
    let scratch = Scratch::new();
    scratch.write("file", bytes);
    let summary = scratch.json("summary file");
    (summary["total"]["output_tokens"].clone(), pluck(&summary["diagnostics"]["problems"], "line kind"))
}

fn clean(tokens: u64) -> (Value, Value) {
    (json!(tokens), json!([]))
}

#[test]
fn a_bad_line_costs_only_itself_and_is_named() {
    let text = [&good(0), "{oops}\n", &good(1), &good(2)[..50]].concat();
    assert_eq!(read(&text), (json!(3), json!([[2, "malformed"], [4, "truncated"]])));
    let scratch = Scratch::new();
    scratch.write("a.jsonl", text);
    assert!(scratch.run("summary a.jsonl").exits(0).stderr.contains("a.jsonl:2: not valid JSON"));
    assert!(scratch.run("summary --strict a.jsonl").exits(4).stdout.contains("claude-opus-5"));
}

#[test]
fn a_line_cut_anywhere_spares_the_lines_after_it() {
    for cut in ["{", "{\"a\":", "{\"a\":[", "{\"a\":1,", "{\"a\":\"b", "[", "not json"] {
        assert_eq!(
            read([&good(0), cut, "\n", &good(1), &good(2)].concat()),
            (json!(7), json!([[2, "malformed"]])),
            "{cut}"
        );
        assert_eq!(read([&good(0), cut, "\n", &good(1)].concat()).0, 3, "{cut}");
    }
}

#[test]
fn every_member_and_frame_is_read_whatever_the_name() {
    assert_eq!(read([gzip(good(0)), gzip(""), gzip(good(1))].concat()), clean(3));
    assert_eq!(read([zstd(good(0)), zstd(good(1))].concat()), clean(3));
    assert_eq!(read(gzip(zstd(good(0)))), clean(1));
}

#[test]
fn a_gzip_file_that_ends_as_its_first_member_does_is_read_to_its_end() {
    assert_eq!(read([gzip(good(0)), gzip(good(1)), gzip(good(0))].concat()), clean(3));
    assert_eq!(good(1).len(), good(2).len());
    assert_eq!(read([gzip(good(1)), gzip(good(2))].concat()), clean(6));
}

#[test]
fn damage_deep_inside_a_long_string_is_reported() {
    let long = jsonl(&[result(1, "t1", &format!("{0}HERE{0}", "word ".repeat(1000)))]);
    assert_eq!(read([good(0), long.clone()].concat()), clean(1));
    for damage in ["\x01", "\\x", "\"", "\\u12"] {
        assert_eq!(read(good(0) + &long.replace("HERE", damage)), (json!(1), json!([[2, "malformed"]])), "{damage}");
    }
}

#[test]
fn a_counter_in_quotes_counts() {
    assert_eq!(read(jsonl(&[using(0, "m1", json!({"output_tokens": "12"}))])), clean(12));
    for nonsense in ["n/a", "", "NaN", "-1"] {
        let found = read(jsonl(&[using(0, "m1", json!({"output_tokens": nonsense}))]));
        assert_eq!(found, (json!(0), json!([[1, "bad_value"]])), "{nonsense}");
    }
}

#[test]
fn a_fault_in_indented_json_is_placed_by_its_line() {
    let scratch = Scratch::new();
    scratch.write("a.jsonl", good(0) + "{\n  \"a\": 1,\n  \"b\": NaN\n}\n");
    assert!(scratch.run("summary a.jsonl").stderr.contains("a.jsonl:2: not valid JSON, near line 4"));
}

#[test]
fn a_large_compressed_file_is_read_past_its_damage_with_any_number_of_threads() {
    let mut random = fastrand::Rng::with_seed(1);
    let noise: String = std::iter::repeat_with(|| random.alphanumeric()).take(1_500_000).collect();
    let long = |number: u32| jsonl(&[user(100 + number as i32, &*noise)]) + &good(number);
    let packs: [fn(String) -> Vec<u8>; 2] = [|text| gzip(text), |text| zstd(text)];
    for pack in packs {
        let (scratch, last) = (Scratch::new(), pack(good(2) + &long(3)));
        scratch.write("file", [&pack(long(0)), &b"stray bytes"[..], &pack(long(1)), &last[..last.len() / 2]].concat());
        for threads in [1, 2] {
            let summary = scratch.json(&format!("summary -j {threads} file"));
            assert_eq!(summary["total"]["output_tokens"], 7);
            assert_eq!(
                pluck(&summary["diagnostics"]["problems"], "line kind"),
                json!([[3, "corrupt"], [6, "truncated"]])
            );
        }
    }
}

#[test]
fn a_cut_stream_keeps_earlier_records() {
    let packs: [fn(String) -> Vec<u8>; 2] = [|text| gzip(text), |text| zstd(text)];
    for pack in packs {
        assert_eq!(read([pack(good(0)), pack(good(1))[..30].to_vec()].concat()), (json!(1), json!([[2, "truncated"]])));
    }
}

#[test]
fn damage_in_one_member_spares_the_others() {
    let mut bad_checksum = gzip(good(0));
    let checksum = bad_checksum.len() - 8;
    bad_checksum[checksum] ^= 1;
    assert_eq!(read([bad_checksum, gzip(good(1))].concat()), (json!(3), json!([[2, "corrupt"]])));
    assert_eq!(read([gzip(good(0)), b"trailing bytes".to_vec()].concat()), (json!(1), json!([[2, "corrupt"]])));
    let (tokens, problems) = read([gzip(good(0)), gzip(good(1))[..90].to_vec(), gzip(good(2))].concat());
    assert!(tokens == 5 && problems != json!([]), "{tokens} {problems}");
}

#[test]
fn nul_runs_end_a_line_and_warn_once() {
    assert_eq!(read([good(0).trim_end(), &"\0".repeat(9000), &good(1)].concat()), (json!(3), json!([[1, "corrupt"]])));
}

#[test]
fn broken_characters_cost_no_tokens() {
    let scratch = Scratch::new();
    let prompt =
        jsonl(&[user(9, "A B C D")]).replace('A', r"\ud83d").replace(" B", r" \ud83d\ude00").replace(" C", r" \\ud83d");
    let (before, after) = prompt.split_once(" D").unwrap();
    scratch.write("a.jsonl", [good(0).as_bytes(), before.as_bytes(), b" \xff", after.as_bytes()].concat());
    assert_eq!(scratch.rows("sessions --strict", "title output_tokens"), json!([["\u{fffd} 😀 \\ud83d \u{fffd}", 1]]));
}

#[test]
fn a_line_of_many_megabytes_is_read() {
    assert_eq!(read([good(0), jsonl(&[result(5, "t", &"x".repeat(64 << 20))]), good(1)].concat()), clean(3));
}

#[test]
fn sums_are_wider_than_32_bits() {
    assert_eq!(read(good(32) + &good(33)), clean(3 << 32));
}

#[test]
fn an_impossible_value_is_left_out_and_the_rest_kept() {
    for counter in [json!(-5), json!(1e30), json!("many"), json!(1.5)] {
        let line = using(1, "m", json!({"input_tokens": counter, "output_tokens": 7}));
        assert_eq!(read(jsonl(std::slice::from_ref(&line))), (json!(7), json!([[1, "bad_value"]])));
        assert_eq!(Scratch::of(&[line]).total("input_tokens"), 0);
    }
    for time in ["2026-02-30T00:00:00Z", "0001-01-01T00:00:00Z", "2026-11-10T10:00:00", "soon"] {
        let line = answer(1, "m", 7).with(json!({"timestamp": time}));
        assert_eq!(read(jsonl(std::slice::from_ref(&line))), (json!(7), json!([[1, "bad_value"]])), "{time}");
        assert_eq!(Scratch::of(&[line]).rows("summary --by day", "day"), json!([null]));
    }
}

#[test]
fn standard_input_serves_both_passes() {
    let scratch = Scratch::new();
    scratch.write("in", gzip(jsonl(&[tool(1, "t", "Bash", json!({}))])));
    let piped =
        |line: &str| finished(scratch.command(line).stdin(File::open(scratch.path("in")).unwrap())).exits(0).json();
    assert_eq!(piped("summary - --json")["total"]["calls"], 1);
    assert_eq!(piped("timeline - --json")["sessions"][0]["tools"][0]["name"], "Bash");
}

#[test]
fn without_a_path_the_agents_folders_are_read_and_named() {
    let scratch = Scratch::new();
    assert!(scratch.run("summary").exits(2).stderr.contains(".claude/projects"));
    scratch.write("home/.claude/projects/p/a.jsonl", good(0));
    scratch.write("home/.config/claude/projects/p/b.jsonl", good(1));
    scratch.write("elsewhere/projects/p/c.jsonl", good(2));
    let ran = scratch.run("summary --json");
    assert!(ran.json()["total"]["output_tokens"] == 3 && ran.stderr.contains(".config/claude/projects"));
    let listed = finished(scratch.command("summary --json").env("CLAUDE_CONFIG_DIR", "elsewhere, home/.claude"));
    assert_eq!(listed.json()["total"]["output_tokens"], 5);
}

#[test]
fn input_without_sessions_exits_2_and_prints_no_table() {
    let scratch = Scratch::with(&[("other.jsonl", &[json!({"usage": {"input_tokens": 5}})]), ("empty.jsonl", &[])]);
    scratch.write("bookkeeping.jsonl", r#"{"type":"permission-mode","sessionId":"s1"}"#);
    let ran = scratch.run("summary .").exits(2);
    assert!(ran.stdout.is_empty() && ran.stderr.contains("no session data"));
}

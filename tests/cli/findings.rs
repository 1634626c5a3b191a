//! What a report opens with, and what it says to change.

use serde_json::{Value, json};

use crate::build::claude::*;
use crate::build::*;
use crate::harness::*;
use crate::spend::call;

fn findings(lines: &[Value], keys: &str) -> Value {
    pluck(&Scratch::of(lines).json("report .")["findings"]["rows"], keys)
}

#[test]
fn findings_are_ranked_by_cost_and_lead_to_their_events() {
    let lines = [
        user(0, "go"),
        call(1, [0, 10_000, 0], json!([tool_use("r", "Read", json!({"file_path": "dump.sql"}))])),
        result(2, "r", "rows"),
        call(3, [10_000, 100_000, 0], json!([])),
        user(2000, "on"),
        call(2001, [0, 110_000, 0], json!([])),
    ];
    // The file is written twice at $3.75, and the pause loses the discount of $3.45 on all that was cached.
    let expected = json!([["outsized_results", 0.75, 3], ["idle_cache_misses", 0.3795, 6]]);
    assert_eq!(findings(&lines, "kind cost_usd sessions/0/event"), expected);
    assert!(findings(&lines, "evidence")[0].to_string().contains("Read of dump.sql"));
}

#[test]
fn nothing_trivial_is_reported() {
    assert_eq!(findings(&crate::spend::reading("schema.sql"), "kind"), json!([]));
    assert!(!Scratch::of(&crate::spend::reading("a")).run("report .").stdout.contains("What to change"));
}

#[test]
fn a_long_context_costs_what_it_adds_to_the_plain_rate() {
    // Sonnet 4.5 doubles its $3 above 200,000 tokens.
    let long = using(1, "m", json!({"input_tokens": 300_000})).with(json!({"message": {"model": "claude-sonnet-4-5"}}));
    let found = findings(&[user(0, "go"), long], "kind cost_usd");
    assert!(list(&found).contains(&json!(["long_context", 0.9])), "{found}");
}

#[test]
fn a_command_is_reported_from_its_third_failure_on() {
    let attempt = |number: i32| {
        let id = format!("t{number}");
        let asks = json!([tool_use(&id, "Bash", json!({"command": "make deploy"}))]);
        [call(2 * number, [0, 100, 10_000], asks), failure(2 * number + 1, &id, "no")]
    };
    let after = |attempts| findings(&(1..=attempts).flat_map(attempt).collect::<Vec<_>>(), "kind cost_usd");
    assert_eq!(after(2), json!([]));
    assert_eq!(after(3), json!([["failing_command", 0.451125]]));
}

#[test]
fn a_server_is_unused_only_if_no_session_calls_it() {
    let attachment =
        json!({"type": "mcp_instructions_delta", "addedNames": ["wiki"], "addedBlocks": ["x".repeat(300_000)]});
    let with_tool = |name: &str| {
        let lines = [
            user(0, "go"),
            line(1, "attachment").with(json!({"attachment": attachment})),
            call(2, [0, 110_000, 0], json!([tool_use("t", name, json!({}))])),
        ];
        list(&findings(&lines, "kind cost_usd")).contains(&json!(["unused_mcp_servers", 0.375]))
    };
    assert!(with_tool("Bash") && !with_tool("mcp__wiki__search"));
}

#[test]
fn the_report_opens_with_the_budget_the_change_and_its_causes() {
    let scratch = Scratch::of(&[user(0, "go"), answer(1, "a", 1_000_000), answer(86_400, "b", 3_000_000)]);
    let text =
        scratch.run("report --since 2026-11-11 --until 2026-11-11 --budget-usd 60 --width 200 .").exits(3).stdout;
    let opening = text.split("Total").next().unwrap();
    for words in
        ["On 2026-11-11", "$75.00 of $60.00, $15.00 over", "$50.00 more than in the period before", "output +$50.00"]
    {
        assert!(opening.contains(words), "{opening}");
    }
}

/// The findings of one kind.
fn of_kind(lines: &[Value], kind: &str, keys: &str) -> Value {
    let report = Scratch::of(lines).json("report .");
    let rows = list(&report["findings"]["rows"]).iter().filter(|row| row["kind"] == kind);
    pluck(&rows.cloned().collect(), keys)
}

#[test]
fn a_long_session_costs_the_share_of_each_prompt_beyond_200_000_tokens() {
    // Opus 4.6 reads at $0.50 a million at any length. Output is left out.
    let reading = |second, tokens| {
        call(second, [tokens, 0, 100], json!([])).with(json!({"message": {"model": "claude-opus-4-6"}}))
    };
    let lines = [user(0, "go"), reading(1, 200_000), reading(2, 400_000), reading(3, 800_000)];
    let keys = "cost_usd count sessions/0/cost_usd sessions/0/event sessions/0/event_cost_usd";
    assert_eq!(of_kind(&lines, "long_sessions", keys), json!([[0.4, 2, 0.4, 4, 0.3]]));
    let text = Scratch::of(&lines).run("report .").stdout;
    assert!(
        text.contains("Look at s1, event 4: a call with 800.0k tokens of context, the costliest of 2 in that session"),
        "{text}"
    );
}

#[test]
fn long_sessions_are_counted_with_separators_and_name_no_size_that_an_example_exceeds() {
    let mut lines = vec![user(0, "go"), call(1, [0, 300_000, 0], json!([]))];
    lines.extend((2..=1001).map(|second| call(second, [600_000, 0, 0], json!([]))));
    let expected = "1,001 calls in 1 session had more than 200,000 tokens of context. The amount is what the tokens above that cost.";
    assert_eq!(of_kind(&lines, "long_sessions", "evidence"), json!([expected]));
}

#[test]
fn a_fast_tier_costs_what_it_adds_to_the_plain_rate() {
    let at_speed = |speed: &str| [user(0, "go"), using(1, "m", json!({"speed": speed, "output_tokens": 100_000}))];
    let cost = |speed| Scratch::of(&at_speed(speed)).total("cost_usd").as_f64().unwrap();
    assert_eq!(of_kind(&at_speed("fast"), "fast_tier", "cost_usd"), json!([cost("fast") - cost("standard")]));
    assert_eq!(of_kind(&at_speed("standard"), "fast_tier", "kind"), json!([]));
}

/// A session whose second call writes again the 100,000 tokens that the first one cached.
fn rewriting(first: Value, second: Value) -> [Value; 4] {
    let writing = |at| call(at, [0, 100_000, 0], json!([]));
    [user(0, "go"), writing(1).with(first), user(2, "on"), writing(3).with(second)]
}

#[test]
fn a_switch_of_model_costs_the_discount_that_it_loses() {
    let lines = rewriting(json!({"message": {"model": "claude-opus-4-6"}}), json!({}));
    assert_eq!(of_kind(&lines, "model_switch_cache_misses", "cost_usd sessions/0/event"), json!([[0.345, 4]]));
}

#[test]
fn a_new_version_of_the_agent_counts_as_changed_instructions() {
    let lines = rewriting(json!({"version": "2.1.1"}), json!({"version": "2.1.2"}));
    assert_eq!(of_kind(&lines, "instruction_cache_misses", "cost_usd"), json!([0.345]));
}

#[test]
fn heavy_instructions_name_a_command_only_if_it_can_list_their_parts() {
    // The prompt takes one token, and 100,000 of the instructions' 125,000 are too many.
    let opening = call(2, [0, 125_001, 0], json!([]));
    let found = |lines: &[Value]| of_kind(lines, "heavy_instructions", "cost_usd target command");
    assert_eq!(found(&[user(0, "go"), opening.clone()]), json!([[0.375, null, null]]));

    let wiki = json!({"type": "mcp_instructions_delta", "addedNames": ["wiki"], "addedBlocks": ["x".repeat(300_000)]});
    let lines = [user(0, "go"), line(1, "attachment").with(json!({"attachment": wiki})), opening];
    assert_eq!(found(&lines), json!([[0.375, "mcp__wiki", "abyss spend --by cause,target --session s1"]]));
    assert_eq!(Scratch::of(&lines).rows("spend --by cause,target --session s1", "target")[0], "mcp__wiki");
}

/// A tool's name, its input, how many seconds it takes, and what it says if it fails.
pub type Run<'a> = (&'a str, Value, i32, Option<&'a str>);

pub fn bash<'a>(command: &str, seconds: i32, error: Option<&'a str>) -> Run<'a> {
    ("Bash", json!({"command": command}), seconds, error)
}

/// Sessions that each make the same tool calls.
pub fn team(sessions: i32, runs: &[Run<'_>]) -> Vec<Value> {
    let session = |number: i32| {
        let start = number * 10_000;
        let mut lines = vec![user(start, "go")];
        for ((name, input, seconds, error), position) in runs.iter().zip(0..) {
            let (id, at) = (format!("t{number}-{position}"), start + 1 + position * 200);
            lines.push(tool(at, &id, name, input.clone()));
            lines.push(error.map_or(result(at + seconds, &id, "ok"), |error| failure(at + seconds, &id, error)));
        }
        of_session(&format!("s{number}"), &lines)
    };
    (1..=sessions).flat_map(session).collect()
}

const NO_LINTER: Option<&str> = Some("Exit code 1\nerror: the linter is not installed");

#[test]
fn a_command_that_fails_in_three_sessions_is_named_with_what_it_says() {
    let runs = [bash("make lint", 1, None), bash("make lint", 1, NO_LINTER), bash("cd a && make lint", 1, NO_LINTER)];
    let found =
        of_kind(&team(3, &runs), "recurring_failure", "target count session_count sessions/0/event cost_usd error");
    // Six calls of 10 tokens in at $5 and one out at $25.
    assert_eq!(list(&found[0])[..5], [json!("make lint"), json!(6), json!(3), json!(4), json!(0.00045)]);
    assert!(found[0][5].as_str().unwrap().contains("the linter is not installed"), "{found}");
    assert_eq!(of_kind(&team(2, &[runs.clone(), runs].concat()), "recurring_failure", "kind"), json!([]));
}

#[test]
fn a_failure_without_a_price_is_still_reported_and_its_cost_is_null() {
    let mut lines = team(5, &[bash("make lint", 1, NO_LINTER)]);
    lines[1] = lines[1].clone().with(json!({"message": {"model": "no-such-model"}}));
    assert_eq!(of_kind(&lines, "recurring_failure", "count cost_usd"), json!([[5, null]]));
}

#[test]
fn one_error_is_one_finding_whatever_the_file() {
    let read = |file: &str| ("Read", json!({"file_path": file}), 1, Some("File does not exist."));
    let found = of_kind(&team(3, &[read("a.go"), read("b.go")]), "recurring_failure", "count target error");
    assert_eq!((list(&found).len(), &found[0][0], &found[0][1]), (1, &json!(6), &Value::Null));
    assert!(found[0][2].as_str().unwrap().starts_with("File does not exist"), "{found}");
}

#[test]
fn a_finding_that_spans_tools_gives_the_count_of_each() {
    let missing = |tool| (tool, json!({"file_path": "a.go"}), 1, Some("File does not exist."));
    let evidence = |runs: &[Run<'_>], kind| of_kind(&team(3, runs), kind, "evidence")[0].as_str().unwrap().to_owned();
    let both = evidence(&[missing("Edit"), missing("Read"), missing("Read")], "recurring_failure");
    assert!(
        both.contains("9 times in 3 sessions") && both.contains("6 failures in Read and 3 failures in Edit"),
        "{both}"
    );
    assert!(!evidence(&[missing("Read"), missing("Read")], "recurring_failure").contains("in Read"));

    let push = |tool| (tool, json!({"command": "git push"}), 110, None);
    let slow = evidence(&[push("Bash"), push("Bash"), push("PowerShell")], "slow_command");
    assert!(
        slow.contains("9 runs of one command") && slow.contains("6 runs in Bash and 3 runs in PowerShell"),
        "{slow}"
    );
}

#[test]
fn expected_failures_are_no_findings() {
    let found = |run| of_kind(&team(5, &[run]), "recurring_failure", "target");
    assert_eq!(found(bash("grep -r needle src", 1, Some("Exit code 1"))), json!([]));
    assert_eq!(
        found(bash("make lint", 1, Some("<tool_use_error>Sibling tool call errored</tool_use_error>"))),
        json!([])
    );
    assert_eq!(found(bash("rg needle", 1, Some("Exit code 127\nbash: rg: command not found"))), json!(["rg"]));
}

#[test]
fn a_longer_command_line_does_not_repeat_a_finding() {
    let [alone, joined] = ["make lint", "make fmt && make lint"].map(|command| bash(command, 1, NO_LINTER));
    let found = of_kind(&team(5, &[alone.clone(), alone, joined]), "recurring_failure", "target evidence");
    assert_eq!((list(&found).len(), &found[0][0]), (1, &json!("make lint")));
    assert!(
        found[0][1].as_str().unwrap().contains("10 times in 5 sessions, and 5 more times as part of a longer"),
        "{found}"
    );
}

#[test]
fn the_slow_command_is_the_one_that_took_longest_in_all() {
    let runs = [bash("make test", 100, None), bash("make test", 110, None), bash("make docs", 115, None)];
    let keys = "target duration_ms count cost_usd sessions/0/duration_ms sessions/0/event";
    assert_eq!(of_kind(&team(3, &runs), "slow_command", keys), json!([["make test", 630_000, 6, null, 210_000, 4]]));
    assert_eq!(of_kind(&team(3, &runs[1..]), "slow_command", "kind"), json!([]));
}

#[test]
fn a_slow_command_says_how_many_of_its_runs_have_no_time() {
    let mut lines = team(6, &[bash("make test", 110, None)]);
    lines.extend(of_session("s1", &[tool(10_500, "lost", "Bash", json!({"command": "make test"}))]));
    let found = of_kind(&lines, "slow_command", "count evidence");
    assert!(found[0][0] == 6 && found[0][1].as_str().unwrap().contains("also count 1 run with no"), "{found}");
}

#[test]
fn a_command_that_is_usually_quick_is_not_slow() {
    let runs = [1, 1, 110].map(|seconds| bash("make tidy", seconds, None));
    assert_eq!(of_kind(&team(6, &runs), "slow_command", "kind"), json!([]));
}

#[test]
fn a_wait_for_permission_does_not_make_mkdir_slow() {
    assert_eq!(of_kind(&team(6, &[bash("mkdir out", 110, None)]), "slow_command", "kind"), json!([]));
}

#[test]
fn commands_and_errors_are_withheld_and_masked_in_every_format() {
    let scratch = Scratch::of(&team(6, &[bash("make zebra", 110, Some("Exit code 1\nerror: no okapi here"))]));
    for format in ["table", "markdown", "json", "html"] {
        let report = |flags: &str| scratch.run(&format!("report --format {format} {flags} .")).stdout;
        let plain = report("");
        assert!(plain.contains("make zebra") && plain.contains("no okapi here"), "{plain}");
        for flags in ["--no-text", "--redact-pattern zebra --redact-pattern okapi"] {
            let text = report(flags);
            assert!(text.contains("Recurring failure") && text.contains("Slow command"), "{text}");
            assert!(!text.contains("zebra") && !text.contains("okapi"), "{text}");
        }
    }
}

#[test]
fn a_long_path_keeps_its_end_on_one_line_of_80_columns() {
    let path = format!("{}dump.sql", "folder/".repeat(20));
    let read = json!([tool_use("r", "Read", json!({"file_path": path}))]);
    let lines = [
        user(0, "go"),
        call(1, [0, 10_000, 0], read),
        result(2, "r", "rows"),
        call(3, [10_000, 100_000, 0], json!([])),
    ];
    let text = Scratch::of(&lines).run("report --width 80 .").stdout;
    let line = text.lines().find(|line| line.trim_start().starts_with("Read of …")).expect(&text);
    assert!(line.ends_with("folder/dump.sql") && line.chars().count() <= 80, "{line}");
}

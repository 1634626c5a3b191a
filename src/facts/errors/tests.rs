use super::error_of;

#[track_caller]
fn assert_errors(is_program: bool, cases: &[(&str, &str)]) {
    let found: Vec<_> = cases.iter().map(|(output, _)| error_of(output, is_program).unwrap_or_default()).collect();
    assert_eq!(found, cases.iter().map(|(_, error)| *error).collect::<Vec<_>>());
}

#[test]
fn a_tools_own_message_is_known_by_its_first_sentence() {
    assert_errors(
        false,
        &[
            ("<tool_use_error>File does not exist.</tool_use_error>", "File does not exist"),
            ("File does not exist. Did you mean a.yaml?", "File does not exist"),
            ("String to replace not found in file.\nString: error: x", "String to replace not found in file"),
            (
                "File content (31125 tokens) exceeds the limit (25000). Use less.",
                "File content (N tokens) exceeds the limit (N)",
            ),
            (r"Cannot open C:\Users\ana\a.txt", "Cannot open <path>"),
            ("No task 3f2a9c1e-77aa-4b1c-9d00-0123456789ab at https://a.example/x", "No task <id> at <url>"),
            ("{\n \"error\": {\"message\": \"Issue 'AB' is locked\"}\n}", "Issue '…' is locked"),
            ("Request failed with status code 404", "Request failed with status code 404"),
            (" \n", ""),
        ],
    );
}

#[test]
fn a_programs_output_is_known_by_its_most_telling_line() {
    assert_errors(
        true,
        &[
            (
                "Exit code 1\n[build] $ go build\n# a/b\na/b.go:19:10: undefined: errors\n[build] ERROR task failed",
                "undefined: <name>",
            ),
            (
                "Exit code 1\n=== RUN TestCart\n  a_test.go:8: error: got 2\n--- FAIL: TestCart (0.01s)\nFAIL",
                "--- FAIL: TestCart",
            ),
            (
                "   Compiling a\n\x1b[31merror[E0308]\x1b[0m: mismatched types\nerror: could not compile `a`",
                "error[E0308]: mismatched types",
            ),
            ("a.ts(3,7): error TS2304: Cannot find name 'cart'.", "error TS2304: Cannot find name '…'"),
            (
                "Traceback (most recent call last):\n  File \"a.py\", line 1\n    raise error\nKeyError: 'id'",
                "KeyError: '…'",
            ),
            ("E   assert 1 == 2\nFAILED tests/a.py::test_sum - assert 1 == 2\n1 failed in 0.1s", "FAILED test_sum"),
            (
                "error: could not apply 9d754fb... Tidy\nCONFLICT (content): Merge conflict in Makefile",
                "CONFLICT (content): Merge conflict in <path>",
            ),
            ("Exit code 127\n(eval):1: command not found: jq", "command not found: jq"),
            (
                "Command: jq\nOutput: bash: line 1: jq: command not found\nError: (none)\nExit Code: 127",
                "command not found: jq",
            ),
            ("error: slow\nCommand timed out after 120s", "Command timed out after N"),
            ("Script failed\n{\"exit_code\":1,\"output\":\"a\\nfatal: bad object 9d754fb\"}", "fatal: bad object <id>"),
            ("Exit code 1\naccepts at most 1 argument", "accepts at most N argument"),
        ],
    );
}

#[test]
fn the_exit_code_stands_in_where_no_line_tells_more() {
    assert_errors(true, &[("Exit code 2", "Exit code 2"), ("Exit code 1\nana\nbo\ncy\ndi", "Exit code 1")]);
}

#[test]
fn an_error_is_short_and_holds_no_secret() {
    let error =
        error_of(&format!("error: mysql --password hunterhunter was refused {}", "so it ".repeat(900)), true).unwrap();
    assert!(error.starts_with("error: mysql") && !error.contains("hunter") && error.chars().count() <= 120, "{error}");
    assert!(!crate::session::holds_secret(&error));
}

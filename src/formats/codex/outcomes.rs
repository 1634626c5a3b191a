//! Whether a tool failed. Codex has no one field for that: each kind of tool tells it in its own way.

use crate::input::Json;
use crate::session::Outcome;
use crate::session::text::prefix;

/// How far into a tool's output the preamble that Codex writes is looked for, in characters.
const PREAMBLE_CHARS: usize = 400;

/// By the output that the model was given. `parsed` is the same output as JSON, if it is that.
pub fn of_output(output: &str, parsed: Json<'_>) -> Outcome {
    let has_failed = failed_by_exit_code(parsed.get("metadata")).or_else(|| failed_by_preamble(output));
    Outcome::of_failure(has_failed)
}

/// By the event or item that tells the user interface of a tool's end.
pub fn of_end(end: Json<'_>) -> Outcome {
    let has_failed = failed_by_exit_code(end)
        .or_else(|| failed_by_status(end.get("status").text()))
        .or_else(|| end.get("success").bool().map(|success| !success))
        .or_else(|| failed_by_mcp_result(end.get("result")));
    Outcome::of_failure(has_failed)
}

fn failed_by_exit_code(holder: Json<'_>) -> Option<bool> {
    holder.get("exit_code").int().map(|code| code != 0)
}

/// The lines before a command's own output say how it ended.
fn failed_by_preamble(output: &str) -> Option<bool> {
    for line in prefix(output, PREAMBLE_CHARS).lines().take_while(|line| *line != "Output:") {
        let code = line.strip_prefix("Exit code: ").or_else(|| line.strip_prefix("Process exited with code "));
        if let Some(code) = code {
            return Some(code.trim() != "0");
        }
        if line.starts_with("Script completed") {
            return Some(false);
        }
        if line.starts_with("Script failed") {
            return Some(true);
        }
    }
    None
}

fn failed_by_status(status: &str) -> Option<bool> {
    match status {
        "completed" => Some(false),
        "failed" | "declined" => Some(true),
        _ => None,
    }
}

/// `Err` is a failure to reach the server, and `isError` one that the server reports.
fn failed_by_mcp_result(result: Json<'_>) -> Option<bool> {
    result.entries().find_map(|(key, value)| match key {
        "Ok" => Some(value.get("isError").is_true()),
        "Err" => Some(true),
        _ => None,
    })
}

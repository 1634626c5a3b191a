//! Whether a tool failed. Codex has no one field for that: each kind of tool tells it in its own way.

use crate::formats::shared::strings::join_texts;
use crate::input::{Json, with_json};
use crate::session::Outcome;
use crate::session::text::prefix;

/// How far into a tool's output the preamble that Codex writes is looked for, in characters.
const PREAMBLE_CHARS: usize = 400;

/// What an output's first line says when a person or a policy refused the tool.
const REFUSALS: [&str; 2] = ["rejected by user", "Rejected(\""];

/// The openings of the output of a tool that did nothing, or of a script that threw.
const FAILURES: [&str; 7] = [
    "Script failed",
    "apply_patch verification failed",
    "patch rejected",
    "exec_command failed",
    "write_stdin failed",
    "failed to parse function arguments",
    "unsupported call",
];

/// The openings of the lines that Codex writes before a command's or a script's output.
const PREAMBLE_LINES: [&str; 4] = ["Chunk ID: ", "Exit code: ", "Script ", "Wall time"];

/// An output without its preamble, and with each command's result as that command's output. `None` if it has neither.
pub fn unwrapped(output: &str) -> Option<String> {
    let output = without_echo(output);
    let own_output = |text: &str| {
        with_json(text, |result| {
            let is_result = ["chunk_id", "exit_code", "metadata"].iter().any(|key| result.get(key).exists());
            if is_result { result.get("output").str().map(|output| output.trim_end().to_owned()) } else { None }
        })
    };
    let Some(body) = after_preamble(output) else { return own_output(output) };
    if !output.starts_with("Script ") {
        return Some(body.to_owned());
    }
    Some(join_texts(body.lines().map(|line| own_output(line).unwrap_or_else(|| line.to_owned()))))
}

fn after_preamble(output: &str) -> Option<&str> {
    if !PREAMBLE_LINES.iter().any(|opening| output.starts_with(opening)) {
        return None;
    }
    let start = prefix(output, PREAMBLE_CHARS).find("\nOutput:")? + "\nOutput:".len();
    Some(output[start..].trim_start_matches('\n'))
}

/// How long a command ran, without the wait for its approval. `parsed` is the output as JSON, if it is that.
pub fn run_ms(output: &str, parsed: Json<'_>) -> Option<f64> {
    let output = without_echo(output);
    let stated = || {
        // A script's clock also runs while its steps wait.
        after_preamble(output).filter(|_| !output.starts_with("Script "))?;
        let mut preamble = output.lines().take_while(|line| *line != "Output:");
        preamble.find_map(|line| line.strip_prefix("Wall time: ")?.strip_suffix(" seconds")?.parse().ok())
    };
    parsed.get("metadata").get("duration_seconds").float().or_else(stated).map(|seconds| seconds * 1000.0)
}

/// The state of a command when a tool answered.
pub struct Process {
    pub outcome: Outcome,
    /// The id by which the command is polled, if it has not ended.
    pub running_as: Option<i64>,
}

/// The command that an output is of or, in order, each command whose result a script printed.
pub fn processes(output: &str) -> Vec<Process> {
    let output = without_echo(output);
    if !output.starts_with("Script ") {
        let mut preamble = prefix(output, PREAMBLE_CHARS).lines().take_while(|line| *line != "Output:");
        let state =
            preamble.find_map(|line| line.strip_prefix("Process ")).filter(|_| after_preamble(output).is_some());
        return Vec::from_iter(state.map(|state| Process {
            outcome: Outcome::of_failure(failed_by_preamble(output)),
            running_as: state.strip_prefix("running with session ID ").and_then(|id| id.trim().parse().ok()),
        }));
    }
    let of_line = |line: &str| {
        with_json(line, |result| {
            let has_failed = failed_by_exit_code(result);
            let running_as = result.get("session_id").int().filter(|_| has_failed.is_none());
            result.get("chunk_id").exists().then(|| Process { outcome: Outcome::of_failure(has_failed), running_as })
        })
    };
    output.lines().filter(|line| line.starts_with('{')).filter_map(of_line).collect()
}

/// Some versions repeat the command, which can have many lines, before the preamble.
fn without_echo(output: &str) -> &str {
    let start = output.starts_with("Command: ").then(|| output.find("\nChunk ID: ")).flatten();
    start.map_or(output, |start| &output[start + 1..])
}

/// How a tool ended, judged by the output that the model was given. `parsed` is that output as JSON, if it is JSON.
pub fn of_output(output: &str, parsed: Json<'_>) -> Outcome {
    let output = without_echo(output);
    if REFUSALS
        .iter()
        .any(|refusal| prefix(output, PREAMBLE_CHARS).lines().next().is_some_and(|line| line.contains(refusal)))
    {
        return Outcome::Denied;
    }
    let has_failed = failed_by_exit_code(parsed.get("metadata")).or_else(|| failed_by_preamble(output));
    Outcome::of_failure(has_failed)
}

/// How a tool ended, judged by the event or item that tells the user interface of its end.
pub fn of_end(end: Json<'_>) -> Outcome {
    if end.get("status").text() == "declined" {
        return Outcome::Denied;
    }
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
    if FAILURES.iter().any(|opening| output.starts_with(opening)) {
        return Some(true);
    }
    for line in prefix(output, PREAMBLE_CHARS).lines().take_while(|line| *line != "Output:") {
        let code = line.strip_prefix("Exit code: ").or_else(|| line.strip_prefix("Process exited with code "));
        if let Some(code) = code {
            return Some(code.trim() != "0");
        }
        if line.starts_with("Script completed") || line.starts_with("Success. Updated the following files") {
            return Some(false);
        }
    }
    None
}

fn failed_by_status(status: &str) -> Option<bool> {
    match status {
        "completed" => Some(false),
        "failed" => Some(true),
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

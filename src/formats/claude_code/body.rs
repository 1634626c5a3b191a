//! Reads the content of a line as [`Piece`]s.

use super::content::{attachments, text_of};
use super::piece::Piece;
use crate::formats::REQUEST_FAILED;
use crate::formats::activity::{Answer, Said, ToolCall, host_of_url, http_status};
use crate::formats::agents::claude_code::markers::{self, Notice, ResultMarks};
use crate::formats::agents::claude_code::{TOOLS, prompts};
use crate::input::{Json, fields, with_json};
use crate::session::{Action, Change, Edit, Intake, Name, Outcome, Role};

/// `None` if the text is blank, or the conversation is not wanted.
pub fn message(role: Role, text: &str, is_injected: bool, intake: Intake) -> Option<Piece> {
    Said::new(role, text, 0, intake).map(|said| Piece::Message(said.injected(is_injected)))
}

/// A slash command's markup says nothing that the command does not, so it is left out altogether.
pub fn prompt(text: &str, attachments: u32, is_command: bool, intake: Intake) -> Option<Piece> {
    if !intake.wants_bodies() {
        return None;
    }
    let typed = prompts::as_typed(text);
    let said = Said::new(Role::User, if is_command { &typed } else { text }, attachments, intake)?;
    // Only a wrapper is worth hiding: the person's own words also lose their empty lines and indentation.
    Some(Piece::Message(if text.trim_start().starts_with('<') { said.typed_as(&typed, intake) } else { said }))
}

/// `line` is a `system` line that tells of one failed attempt.
pub fn failed_attempt(line: Json<'_>, intake: Intake) -> Piece {
    let error = line.get("error");
    let status = http_status(error.get("status"));
    let from_server = error.get("error").get("error").get("message").or(error.get("error").get("message"));
    let message = from_server.or(error.get("formatted")).or(error.get("message")).or(error).nonempty();
    let message = message.unwrap_or(REQUEST_FAILED);
    let message = match status {
        Some(status) if !message.contains(&status.to_string()) => intake.whole(&format!("{status} {message}")),
        _ => intake.whole(message),
    };
    Piece::Failure { pause_ms: line.get("retryInMs").float().unwrap_or(0.0) as i64, status, message }
}

/// What one line of a response says, and the tools that it asks for.
pub fn response(content: Json<'_>, intake: Intake) -> impl Iterator<Item = Piece> {
    let plain = message(Role::Assistant, content.text(), false, intake);
    plain.into_iter().chain(content.items().filter_map(move |block| response_block(block, intake)))
}

fn response_block(block: Json<'_>, intake: Intake) -> Option<Piece> {
    fields!(block; kind = "type", text = "text", thinking = "thinking", id = "id", name = "name", input = "input");
    match kind.text() {
        "text" => message(Role::Assistant, text.text(), false, intake),
        "thinking" => message(Role::Reasoning, thinking.text(), false, intake),
        "tool_use" => {
            let mut call = ToolCall::new(id.text(), name.text(), TOOLS.spec(name.text()), input, intake);
            if call.action == Action::Fetch {
                call.host = host_of_url(input.get("url").text());
            }
            Some(Piece::ToolCall(call))
        }
        _ => None,
    }
}

/// `block` is a `tool_result` on `line`, whose `toolUseResult` repeats it in a structured form.
pub fn answer(line: Json<'_>, block: Json<'_>, child: Option<Name>, intake: Intake) -> Piece {
    fields!(line; details = "toolUseResult", printed_details = "tool_use_result", denial = "toolDenialKind");
    let details = details.or(printed_details);
    fields!(block; id = "tool_use_id", content = "content", is_error = "is_error");
    fields!(details; status = "status", code = "code", job = "backgroundTaskId", task = "taskId",
        run_ms = "durationMs", run_seconds = "durationSeconds");
    let text = text_of(content);
    let outcome = if denial.is_some() { Outcome::Denied } else { markers::outcome(&text, Some(is_error.is_true())) };
    let mut answer = Answer::new(id.str(), &text, outcome, intake);
    answer.is_by_rule = denial.text() != "user-rejected" && !text.starts_with(markers::REFUSED_BY_PERSON);
    answer.status = http_status(code);
    answer.run_ms = run_ms.float().or(run_seconds.float().map(|seconds| seconds * 1000.0));
    // This skill was only loaded. One that runs as a subagent answers with its result.
    answer.was_quick = text.starts_with("Launching skill: ");
    answer.attachments = attachments(content);
    answer.plain = markers::tool_error(&text).and_then(|error| intake.body(error));
    answer.saved_as = markers::saved_output(&text).map(Name::from);
    answer.edits.extend(recorded_edit(details, intake));

    let mut marks = ResultMarks::of(&text);
    marks.is_launch |= matches!(status.text(), "async_launched" | "teammate_spawned");
    let job = if marks.is_launch { job.nonempty().or(task.nonempty()) } else { job.nonempty() };
    marks.started_job = job.map(Name::from).or(marks.started_job);
    let workflow = details.get("workflowName").nonempty().map(|name| intake.whole(name));
    Piece::Answer { answer, marks, child, workflow }
}

/// What a line of the type `kind` tells of whether tools waited for permission.
pub fn wait_clue(line: Json<'_>, kind: &str, intake: Intake) -> Option<Piece> {
    match kind {
        _ if !intake.wants_spans() => None,
        "progress" => tool_progress(line),
        "user" | "permission-mode" => {
            line.get("permissionMode").nonempty().map(|mode| Piece::Mode { asks: mode != "bypassPermissions" })
        }
        _ => None,
    }
}

/// What a `progress` line tells of when a tool ran. The hooks before a tool precede the question, so they tell nothing.
fn tool_progress(line: Json<'_>) -> Option<Piece> {
    fields!(line.get("data"); kind = "type", elapsed = "elapsedTimeSeconds", hook = "hookEvent");
    let tool = line.get("parentToolUseID").nonempty()?.into();
    match kind.text() {
        "bash_progress" | "powershell_progress" => {
            Some(Piece::Running { tool, elapsed_ms: (elapsed.float()?.max(0.0) * 1000.0) as i64 })
        }
        "hook_progress" if hook.text().starts_with("PostToolUse") => Some(Piece::Ran { tool }),
        _ => None,
    }
}

/// The diff that an edit made. Unlike the call, it tells what a written file held, and how often a text was replaced.
fn recorded_edit(details: Json<'_>, intake: Intake) -> Option<Edit> {
    fields!(details; path = "filePath", hunks = "structuredPatch");
    if !intake.wants_bodies() || hunks.len() == 0 {
        return None;
    }
    let mut lines = Vec::new();
    for hunk in hunks.items() {
        lines.push("@@");
        lines.extend(hunk.get("lines").items().map(Json::text));
    }
    Some(Edit::new(intake.whole(path.nonempty()?), Some(Change::Patch(intake.whole(&lines.join("\n"))))))
}

/// What older versions put in the queue about a task, as JSON. Without a status it only tells that the task began.
pub fn queued_notice(text: &str) -> Option<(Notice, bool)> {
    with_json(text, |entry| {
        let from = entry.get("task_id").nonempty()?.into();
        let tool_id = entry.get("tool_use_id").nonempty().map(Name::from);
        Some((Notice { from, tool_id, is_message: false, fingerprint: 0 }, entry.get("status").is_some()))
    })
}

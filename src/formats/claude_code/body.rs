//! Reads the content of a line as [`Piece`]s.

use super::content::text_of;
use super::piece::Piece;
use crate::formats::activity::{Answer, ToolCall, host_of_url};
use crate::formats::agents::claude_code::TOOLS;
use crate::formats::agents::claude_code::markers::{self, Notice, ResultMarks};
use crate::input::{Json, fields, with_json};
use crate::session::{Action, Intake, Name, Outcome, Role};

/// `None` if the text is blank, or the conversation is not wanted.
pub fn message(role: Role, text: &str, is_injected: bool, intake: Intake) -> Option<Piece> {
    if !intake.wants_bodies() || text.trim().is_empty() {
        return None;
    }
    Some(Piece::Message { role, text: intake.whole(text), is_injected })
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
    fields!(line; details = "toolUseResult", denial = "toolDenialKind");
    fields!(block; id = "tool_use_id", content = "content", is_error = "is_error");
    fields!(details; status = "status", code = "code", job = "backgroundTaskId", task = "taskId");
    let text = text_of(content);
    let outcome = if denial.is_some() { Outcome::Denied } else { markers::outcome(&text, Some(is_error.is_true())) };
    let mut answer = Answer::new(id.str(), &text, outcome, intake);
    answer.status = code.int().and_then(|code| u16::try_from(code).ok());

    let mut marks = ResultMarks::of(&text);
    marks.is_launch |= status.text() == "async_launched";
    let job = if marks.is_launch { job.nonempty().or(task.nonempty()) } else { job.nonempty() };
    marks.started_job = job.map(Name::from).or(marks.started_job);
    Piece::Answer { answer, marks, child }
}

/// The notices in a message, or in the JSON that older versions put in the queue.
pub fn notices(text: &str) -> Vec<Notice> {
    match with_json(text, queued_notice) {
        Some(notice) => vec![notice],
        None => markers::notices(text),
    }
}

fn queued_notice(entry: Json<'_>) -> Option<Notice> {
    let from = entry.get("task_id").nonempty()?.into();
    let tool_id = entry.get("tool_use_id").nonempty().map(Name::from);
    Some(Notice { from, tool_id, is_message: false, fingerprint: 0 })
}

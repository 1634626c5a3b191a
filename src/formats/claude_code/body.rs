//! The content of a line, for the commands that load a session.

use std::borrow::Cow;

use crate::formats::agents::claude_code::markers::{self, Notice, ResultMarks};
use crate::formats::activity::{ToolCall, Answer, host_of_url};
use crate::formats::shared::strings::{join_texts};
use crate::session::{Intake};
use crate::formats::remarks::{Remarks};
use crate::input::{Json, fields, with_json};
use crate::session::{Counters, Glance, Name};

pub enum Piece {
    Message {
        role: &'static str,
        text: Name,
        injected: bool,
    },
    ToolCall(ToolCall),
    ToolResult {
        result: Answer,
        marks: ResultMarks,
        child: Option<Name>,
    },
    /// A queue's note of a notice is written before the notice is delivered, and sometimes instead.
    Notice {
        notice: Notice,
        is_delivered: bool,
    },
    /// A workflow's journal says that this agent is done.
    Finished,
    Compaction {
        duration_ms: Option<i64>,
        is_automatic: bool,
    },
    Summary(Option<Name>),
    /// An attempt failed; the next follows after a pause.
    Failure {
        pause_ms: i64,
    },
}

/// The text of content that is a string or a list of blocks.
pub fn text_of(content: Json<'_>) -> Cow<'_, str> {
    let mut texts = content.items().filter_map(|block| block.get("text").str());
    match (content.str(), texts.next(), texts.clone().next()) {
        (Some(text), ..) | (_, Some(text), None) => Cow::Borrowed(text),
        (_, first, _) => Cow::Owned(join_texts(first.into_iter().chain(texts))),
    }
}

pub fn attachments(content: Json<'_>) -> u64 {
    let count = |block: Json<'_>| match block.get("type").text() {
        "image" | "document" => 1,
        _ => attachments(block.get("content")),
    };
    content.items().map(count).sum()
}

pub fn push_message(role: &'static str, text: &str, injected: bool, intake: Intake, pieces: &mut Vec<Piece>) {
    if intake.wants_bodies() && !text.trim().is_empty() {
        pieces.push(Piece::Message { role, text: text.into(), injected });
    }
}

pub fn push_response(content: Json<'_>, intake: Intake, pieces: &mut Vec<Piece>) {
    push_message("assistant", content.text(), false, intake, pieces);
    for block in content.items() {
        fields!(block; kind = "type", text = "text", thinking = "thinking", id = "id", name = "name", input = "input");
        match kind.text() {
            "text" => push_message("assistant", text.text(), false, intake, pieces),
            "thinking" => push_message("reasoning", thinking.text(), false, intake, pieces),
            "tool_use" => {
                let host = (name.text() == "WebFetch").then(|| host_of_url(input.get("url").text())).flatten();
                pieces.push(Piece::ToolCall(ToolCall { host, ..ToolCall::new(id.text(), name.text(), input, intake) }));
            }
            _ => {}
        }
    }
}

/// `details` is the line's `toolUseResult`, which repeats the result in a structured form.
pub fn tool_result(line: Json<'_>, block: Json<'_>, details: Json<'_>, child: Option<Name>, intake: Intake) -> Piece {
    fields!(block; id = "tool_use_id", content = "content", is_error = "is_error");
    fields!(details; status = "status", code = "code", job = "backgroundTaskId", task = "taskId");
    let text = text_of(content);
    let mut result = Answer::new(id.str(), &text, Some(is_error.is_true()), intake);
    result.denied |= line.get("toolDenialKind").is_some();
    result.status = code.int().and_then(|code| u16::try_from(code).ok());
    let mut marks = ResultMarks::of(&text);
    marks.is_launch |= status.text() == "async_launched";
    let launched = task.nonempty().filter(|_| marks.is_launch);
    marks.started_job = job.nonempty().or(launched).map(Name::from).or(marks.started_job);
    Piece::ToolResult { result, marks, child }
}

/// The notices in a message, or in the JSON that older versions put in the queue.
pub fn notices(text: &str) -> Vec<Notice> {
    let older = with_json(text, |json| {
        let tool_id = json.get("tool_use_id").nonempty().map(Name::from);
        Some(Notice { from: json.get("task_id").nonempty()?.into(), tool_id, is_message: false, fingerprint: 0 })
    });
    older.map_or_else(|| markers::notices(text), |notice| vec![notice])
}

pub fn glance(line: Json<'_>) -> Glance {
    fields!(line; kind = "type", subtype = "subtype", message = "message", attachment = "attachment", at = "timestamp");
    let content = message.get("content").or(line.get("content")).or(attachment.get("prompt"));
    let block_text = |block: Json<'_>| match block.get("type").text() {
        "tool_use" => format!("{} {}", block.get("name").text(), block.get("input").to_text()),
        "tool_result" => text_of(block.get("content")).into_owned(),
        _ => block.get("text").or(block.get("thinking")).text().to_owned(),
    };
    let plain = content.or(line.get("customTitle")).or(line.get("aiTitle")).or(line.get("lastPrompt"));
    let text = plain.str().map_or_else(|| join_texts(content.items().map(block_text)), str::to_owned);
    let usage = message.get("usage");
    let detail = subtype.or(attachment.get("type")).or(line.get("data").get("type")).nonempty();
    Glance {
        at: Remarks::default().time(at),
        kind: detail.map_or_else(|| kind.text().to_owned(), |detail| format!("{}/{detail}", kind.text())),
        model: message.get("model").str().map(str::to_owned),
        attachments: attachments(content),
        counters: Counters {
            input: usage.get("input_tokens").int(),
            cache_read: usage.get("cache_read_input_tokens").int(),
            cache_write: usage.get("cache_creation_input_tokens").int(),
            output: usage.get("output_tokens").int(),
            reasoning: usage.get("output_tokens_details").get("thinking_tokens").int(),
            total: None,
        },
        ..glance_at(&text)
    }
}

//! The shapes that lines of all types share: the envelope, and message content.

use std::borrow::Cow;

use crate::formats::agents::codex;
use crate::formats::shared::strings::join_texts;
use crate::input::{Json, fields};

/// A line, whether or not it has an envelope. The oldest versions wrote the payload alone.
#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub kind: LineType<'a>,
    pub payload: Json<'a>,
    pub timestamp: Json<'a>,
    pub ordinal: Option<u32>,
}

#[derive(Clone, Copy)]
pub enum LineType<'a> {
    SessionMeta,
    TurnContext,
    /// Something that the model was sent, or that it answered.
    ResponseItem,
    /// Something that Codex told its user interface.
    EventMsg,
    UsageRecord,
    Compacted,
    /// A line of `session_index.jsonl`.
    Title,
    /// A message from another agent, as some versions write it.
    AgentMessage,
    Bookkeeping,
    Unknown(&'a str),
}

impl<'a> Line<'a> {
    pub fn new(record: Json<'a>) -> Line<'a> {
        fields!(record; kind = "type", payload = "payload", timestamp = "timestamp", ordinal = "ordinal");
        let ordinal = small_number(ordinal);
        if payload.is_object() {
            Line { kind: LineType::named(kind.text()), payload, timestamp, ordinal }
        } else {
            Line { kind: LineType::of_bare(record), payload: record, timestamp, ordinal }
        }
    }
}

impl<'a> LineType<'a> {
    fn named(name: &'a str) -> LineType<'a> {
        match name {
            "session_meta" => LineType::SessionMeta,
            "turn_context" => LineType::TurnContext,
            "response_item" => LineType::ResponseItem,
            "event_msg" => LineType::EventMsg,
            "token_usage_record" => LineType::UsageRecord,
            "compacted" => LineType::Compacted,
            "inter_agent_communication" => LineType::AgentMessage,
            "state" | "world_state" | "retained_context" | "inter_agent_communication_metadata" => {
                LineType::Bookkeeping
            }
            other => LineType::Unknown(other),
        }
    }

    /// The type that a line without an envelope would have had.
    fn of_bare(record: Json<'a>) -> LineType<'a> {
        if record.get("type").str().is_some() {
            let is_broken_envelope = record.get("timestamp").exists() && record.get("payload").exists();
            if is_broken_envelope { LineType::Unknown("") } else { LineType::ResponseItem }
        } else if is_bare_header(record) {
            LineType::SessionMeta
        } else if record.get("thread_name").exists() {
            LineType::Title
        } else {
            LineType::named(record.get("record_type").text())
        }
    }
}

/// The first line of a rollout from before records had an envelope.
pub fn is_bare_header(record: Json<'_>) -> bool {
    record.get("instructions").exists() && record.get("timestamp").str().is_some()
}

pub fn small_number(value: Json<'_>) -> Option<u32> {
    u32::try_from(value.int()?).ok()
}

/// The text of content that is a string or a list of parts.
pub fn text_of(content: Json<'_>) -> Cow<'_, str> {
    match content.str() {
        Some(text) => Cow::Borrowed(text),
        None => Cow::Owned(join_texts(content.items().map(|part| part.get("text").text()))),
    }
}

/// Whether the program wrote this content of a user's message.
pub fn is_injected(content: Json<'_>) -> bool {
    let first_text = content.str().or_else(|| content.items().find_map(|part| part.get("text").str()));
    codex::is_injected(first_text.unwrap_or_default())
}

pub fn images(content: Json<'_>) -> u32 {
    content.items().filter(|part| part.get("type").text().ends_with("image")).count() as u32
}

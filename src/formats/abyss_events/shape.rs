//! Finds an event's fields, wherever its generation and its shape have put them.

use crate::formats::shared::strings::{join_texts};
use crate::input::{Json, fields};
use crate::session::text::{prefix, suffix};
use crate::session::{Counters, Glance};

pub struct Fields<'a> {
    pub event: Json<'a>,
    pub at: Json<'a>,
    pub side: Json<'a>,
    pub agent: Json<'a>,
    pub host: Json<'a>,
    pub platform: Json<'a>,
    pub provider: Json<'a>,
    pub model: Json<'a>,
    pub turn: Json<'a>,
    pub subagent: Json<'a>,
    pub parent: Json<'a>,
    /// The object that holds the counters.
    pub usage: Json<'a>,
    pub conversation: Json<'a>,
    pub purpose: Json<'a>,
    pub title: Json<'a>,
    pub segments: Json<'a>,
}

impl<'a> Fields<'a> {
    pub fn of(event: Json<'a>) -> Fields<'a> {
        fields!(event; observed = "observed_at", occurred = "occurred_at", kind = "event_type", side = "side",
            agent = "agent", device = "device", llm = "llm", declared = "declared", usage = "token_usage",
            metadata = "metadata");
        let (device, declared) = (device.or(event), declared.or(event));
        let in_either = |key| event.get(key).or(metadata.get(key));
        Fields {
            event,
            at: observed.or(occurred),
            side: kind.or(side),
            agent: agent.get("name").or(event.get("agent_name")),
            host: device.get("host_name"),
            platform: device.get("platform"),
            provider: llm.get("provider").or(event.get("llm_provider")),
            model: llm.get("model").or(event.get("llm_model")),
            turn: declared.get("root_turn_id").or(declared.get("turn_id")),
            subagent: declared.get("subagent_id"),
            parent: declared.get("parent_subagent_id"),
            usage: usage.or(event),
            conversation: in_either("conversation"),
            purpose: in_either("purpose"),
            title: in_either("session_title"),
            segments: metadata.get("content_segments"),
        }
    }

    pub fn is_response(&self) -> bool {
        self.side.text() == "response"
    }

    /// The tool calls or results, as `kind` says, that stand outside the conversation. `list` is the broker's key.
    pub fn listed(&self, kind: &'a str, list: &str) -> impl Iterator<Item = Json<'a>> + use<'a> {
        let segments = self.segments.items().filter(move |segment| segment.get("type").text() == kind);
        segments.chain(self.event.get(list).items())
    }

    pub fn glance(&self) -> Glance {
        fields!(self.event; text = "text", chars = "text_chars", preview = "preview", attachments = "attachments",
            attachment_count = "attachment_count");
        // The newest generation has no flat text.
        let entries = self.conversation.get("entries");
        let joined = entries.is_array().then(|| join_texts(entries.items().map(|entry| entry.get("text").text())));
        let text = text.str().or(joined.as_deref());
        let cut = if self.is_response() { prefix } else { suffix };
        let count = |number: Json<'_>| number.int().and_then(|number| u64::try_from(number).ok());
        let counter = |key| self.usage.get(key).int();
        Glance {
            at: self.at.text().parse::<jiff::Timestamp>().ok().map(Into::into),
            kind: self.side.text().to_owned(),
            model: self.model.str().map(str::to_owned),
            text_chars: text.map(|text| text.chars().count() as u64).or(count(chars)).unwrap_or(0),
            preview: text.or(preview.str()).map(|text| cut(text, PREVIEW_CHARS).to_owned()),
            attachments: count(attachment_count).unwrap_or(attachments.len() as u64),
            counters: Counters {
                input: counter("input_tokens"),
                cache_read: counter("cache_read_tokens"),
                cache_write: counter("cache_write_tokens"),
                output: counter("output_tokens"),
                reasoning: counter("reasoning_tokens"),
                total: counter("total_tokens"),
            },
        }
    }
}

//! Where an event keeps what an outline shows.

use super::shape::Fields;
use crate::formats::outline::Outline;
use crate::formats::shared::strings::join_texts;
use crate::input::{Json, fields};

pub fn outline<'a>(fields: &Fields<'a>) -> Outline<'a> {
    fields!(fields.event; text = "text", chars = "text_chars", preview = "preview", attachments = "attachments",
        attachment_count = "attachment_count");
    let count = |number: Json<'_>| number.int().and_then(|number| u64::try_from(number).ok());
    let mut text = text.str().map(str::to_owned);
    // The newest generation has no flat text.
    let entries = fields.conversation.get("entries");
    if text.is_none() && entries.is_array() {
        text = Some(join_texts(entries.items().map(|entry| entry.get("text").text())));
    }
    Outline {
        time: fields.at,
        kinds: vec![fields.side],
        model: fields.model,
        // A saved outline has only the length and the preview.
        text_chars: if text.is_none() { Some(count(chars).unwrap_or(0)) } else { None },
        text: text.or(preview.str().map(str::to_owned)),
        previews_end: !fields.is_response(),
        attachments: count(attachment_count).unwrap_or(attachments.len() as u64),
        input_tokens: fields.usage.get("input_tokens"),
        cache_read_tokens: fields.usage.get("cache_read_tokens"),
        cache_write_tokens: fields.usage.get("cache_write_tokens"),
        output_tokens: fields.usage.get("output_tokens"),
        reasoning_tokens: fields.usage.get("reasoning_tokens"),
        total_tokens: fields.usage.get("total_tokens"),
    }
}

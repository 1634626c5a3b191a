//! Where a line keeps what an outline shows.

use super::line::text_of;
use super::outcomes;
use crate::formats::outline::Outline;
use crate::input::Json;

/// The keys of a payload that may hold its text, best first.
const TEXT_KEYS: [&str; 7] = ["message", "content", "summary", "arguments", "input", "output", "text"];

pub fn outline(record: Json<'_>) -> Outline<'_> {
    let payload = record.get("payload").or(record);
    let item = payload.get("item");
    let contents = TEXT_KEYS.into_iter().map(|key| payload.get(key)).chain([item.get("content")]);
    let text = contents.map(text_of).find(|text| !text.is_empty());
    let text_chars = text.as_ref().map(|text| text.chars().count() as u64);
    let images = payload.get("content").items().filter(|part| part.get("type").text() == "input_image");
    let usage = payload.get("usage").or(payload.get("info").get("last_token_usage"));
    Outline {
        time: record.get("timestamp"),
        kinds: vec![
            record.get("type").or(record.get("record_type")),
            record.get("payload").get("type"),
            item.get("type"),
        ],
        model: payload.get("model").or(payload.get("thread_settings").get("model")),
        text: text.map(|text| outcomes::unwrapped(&text).unwrap_or_else(|| text.into_owned())),
        text_chars,
        attachments: images.count() as u64,
        input_tokens: usage.get("input_tokens"),
        cache_read_tokens: usage.get("cached_input_tokens"),
        cache_write_tokens: usage.get("cache_write_input_tokens"),
        output_tokens: usage.get("output_tokens"),
        reasoning_tokens: usage.get("reasoning_output_tokens"),
        total_tokens: usage.get("total_tokens"),
        ..Outline::default()
    }
}

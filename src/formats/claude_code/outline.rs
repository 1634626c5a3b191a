//! Where a line keeps what an outline shows.

use super::content::{attachments, text_of};
use crate::formats::outline::Outline;
use crate::formats::shared::strings::join_texts;
use crate::input::{Json, fields};

pub fn outline(line: Json<'_>) -> Outline<'_> {
    fields!(line; kind = "type", subtype = "subtype", message = "message", attachment = "attachment");
    let content = message.get("content").or(line.get("content")).or(attachment.get("prompt"));
    let plain = content.or(line.get("customTitle")).or(line.get("aiTitle")).or(line.get("lastPrompt"));
    let text = plain.str().map_or_else(|| join_texts(content.items().map(block_text)), str::to_owned);
    let usage = message.get("usage");
    Outline {
        time: line.get("timestamp"),
        kinds: vec![kind, subtype.or(attachment.get("type")).or(line.get("data").get("type"))],
        model: message.get("model"),
        text: (!text.is_empty()).then_some(text),
        attachments: attachments(content).into(),
        input_tokens: usage.get("input_tokens"),
        cache_read_tokens: usage.get("cache_read_input_tokens"),
        cache_write_tokens: usage.get("cache_creation_input_tokens"),
        output_tokens: usage.get("output_tokens"),
        reasoning_tokens: usage.get("output_tokens_details").get("thinking_tokens"),
        ..Outline::default()
    }
}

fn block_text(block: Json<'_>) -> String {
    match block.get("type").text() {
        "tool_use" => format!("{} {}", block.get("name").text(), block.get("input").to_text()),
        "tool_result" => text_of(block.get("content")).into_owned(),
        _ => block.get("text").or(block.get("thinking")).text().to_owned(),
    }
}

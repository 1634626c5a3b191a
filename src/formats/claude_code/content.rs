//! The content of a message: a string, or a list of blocks.

use std::borrow::Cow;

use xxhash_rust::xxh3::xxh3_64;

use crate::formats::shared::strings::join_texts;
use crate::input::{Json, fields};

pub fn text_of(content: Json<'_>) -> Cow<'_, str> {
    if let Some(text) = content.str() {
        return Cow::Borrowed(text);
    }
    let texts = content.items().filter_map(|block| block.get("text").str());
    let mut rest = texts.clone();
    match (rest.next(), rest.next()) {
        (Some(only), None) => Cow::Borrowed(only),
        _ => Cow::Owned(join_texts(texts)),
    }
}

/// The number of images and documents, those in tool results included.
pub fn attachments(content: Json<'_>) -> u32 {
    let count = |block: Json<'_>| match block.get("type").text() {
        "image" | "document" => 1,
        _ => attachments(block.get("content")),
    };
    content.items().map(count).sum()
}

/// How much of a text is compared to find that a line repeats the one before it.
const OPENING_BYTES: usize = 16;

/// The size of the text, reasoning and tool input on one line. It tells of output that was never counted.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Written {
    bytes: u32,
    /// A hash of how the line's first block begins.
    opening: u32,
}

impl Written {
    pub fn of(content: Json<'_>) -> Written {
        let mut bytes = content.text().len() as u64;
        let mut opening = None;
        for block in content.items() {
            fields!(block; text = "text", thinking = "thinking", id = "id", input = "input");
            let text = text.or(thinking).text().as_bytes();
            bytes += text.len() as u64 + input.text_bytes();
            opening.get_or_insert_with(|| match id.str() {
                // The ids of several tools are equal once they are redacted.
                Some(id) => xxh3_64(id.as_bytes()) ^ bytes,
                None => xxh3_64(&text[..text.len().min(OPENING_BYTES)]),
            });
        }
        Written { bytes: u32::try_from(bytes).unwrap_or(u32::MAX), opening: opening.unwrap_or_default() as u32 }
    }
}

/// The sum over a response's lines.
#[derive(Clone, Copy, Default)]
pub struct WrittenSum {
    pub bytes: u32,
    latest: Written,
}

impl WrittenSum {
    /// Some versions repeat earlier blocks on later lines. Such a line adds only what it has grown by.
    pub fn add(&mut self, line: Written) {
        let repeated = if line.opening == self.latest.opening { self.latest.bytes } else { 0 };
        self.bytes = self.bytes.saturating_add(line.bytes.saturating_sub(repeated));
        self.latest = line;
    }
}

//! The content of a message: a string, or a list of blocks.

use std::borrow::Cow;

use crate::formats::shared::strings::join_texts;
use crate::input::Json;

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

//! An event without its body.

use super::segment::{Stored, Strings, with_keys};
use crate::input::{Json, fields};
use crate::session::text::suffix;
use crate::session::{Counters, Glance};

pub fn glance(part: Json<'_>, strings: &Strings) -> Glance {
    let (event, references) = (part.get("e").or(part), part.get("r"));
    fields!(event; phase = "phase", inference = "inference", host = "host", method = "httpMethod", status = "statusCode");
    let inference = inference.or(event);
    let texts = |list, keys| {
        let stored = with_keys(inference.get(list), references.get(keys));
        stored.map(|(entry, key)| strings.text(Stored { inline: entry.get("content"), key }).unwrap_or_default())
    };
    let mut glance = if phase.text() == "response" {
        glance_at(
            strings.text(Stored { inline: inference.get("completion"), key: references.get("c") }).unwrap_or_default(),
        )
    } else {
        // What is new in a request is at its end: its last message, or the result that this one stands for.
        let last =
            texts("messages", "m").last().filter(|text| !text.is_empty()).or_else(|| texts("toolResults", "tr").last());
        let all = texts("messages", "m").chain(texts("toolResults", "tr"));
        Glance {
            text_chars: all.map(|text| text.chars().count() as u64).sum(),
            preview: last.map(|text| suffix(text, PREVIEW_CHARS).to_owned()),
            ..Glance::default()
        }
    };
    // The path is left out, since it can hold a secret.
    let tools = inference.get("toolCalls").items().map(|call| call.get("name").text()).collect::<Vec<_>>().join(", ");
    let status = status.int().map(|status| status.to_string());
    let exchange = [method.nonempty(), host.nonempty(), status.as_deref()].into_iter().flatten().collect::<Vec<_>>();
    glance.preview =
        [glance.preview, Some(tools), Some(exchange.join(" "))].into_iter().flatten().find(|text| !text.is_empty());
    let counter = |key| inference.get(key).int();
    Glance {
        kind: phase.text().to_owned(),
        model: inference.get("model").nonempty().map(str::to_owned),
        at: event.get("at").text().parse::<jiff::Timestamp>().ok().map(Into::into),
        counters: Counters {
            input: counter("inputTokens"),
            cache_read: counter("cacheReadTokens"),
            cache_write: counter("cacheWriteTokens"),
            output: counter("outputTokens"),
            reasoning: counter("reasoningTokens"),
            total: counter("totalTokens"),
        },
        ..glance
    }
}

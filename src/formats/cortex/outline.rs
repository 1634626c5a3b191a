//! Where an event keeps what an outline shows.

use super::segment::{Stored, Strings, with_keys};
use crate::formats::outline::Outline;
use crate::input::Json;

pub fn outline<'a>(part: Json<'a>, strings: &Strings) -> Outline<'a> {
    let event = part.get("e").or(part);
    let references = part.get("r");
    let inference = event.get("inference").or(event);
    let texts = |list: &str, keys: &str| -> Vec<&str> {
        let stored = with_keys(inference.get(list), references.get(keys));
        stored
            .map(|(entry, key)| strings.text(Stored { inline: entry.get("content"), key }).unwrap_or_default())
            .collect()
    };
    let is_response = event.get("phase").text() == "response";
    let all: Vec<&str>;
    let shown;
    if is_response {
        let completion = Stored { inline: inference.get("completion"), key: references.get("c") };
        shown = strings.text(completion).unwrap_or_default();
        all = vec![shown];
    } else {
        // What is new in a request is its last message, or the result that this one stands for.
        let messages = texts("messages", "m");
        let results = texts("toolResults", "tr");
        shown = messages.last().filter(|text| !text.is_empty()).or(results.last()).copied().unwrap_or_default();
        all = [messages, results].concat();
    }
    Outline {
        time: event.get("at").or(event.get("startedAt")),
        kinds: vec![event.get("phase").or(event.get("kind"))],
        model: inference.get("model"),
        text: Some(if shown.is_empty() { description(event, inference) } else { shown.to_owned() }),
        previews_end: !is_response && !shown.is_empty(),
        text_chars: Some(all.iter().map(|text| text.chars().count() as u64).sum()),
        attachments: 0,
        input_tokens: inference.get("inputTokens"),
        cache_read_tokens: inference.get("cacheReadTokens"),
        cache_write_tokens: inference.get("cacheWriteTokens"),
        output_tokens: inference.get("outputTokens"),
        reasoning_tokens: inference.get("reasoningTokens"),
        total_tokens: inference.get("totalTokens"),
    }
}

/// For an event without text: its tools, or else its exchange. The path is left out, since it can hold a secret.
fn description(event: Json<'_>, inference: Json<'_>) -> String {
    let asked = inference.get("toolCalls").items().map(|call| call.get("name").text());
    let tools: Vec<&str> = asked.chain(event.get("tool").nonempty()).collect();
    if !tools.is_empty() {
        return tools.join(", ");
    }
    let status = event.get("statusCode").int().map(|status| status.to_string());
    let exchange = [event.get("httpMethod").nonempty(), event.get("host").nonempty(), status.as_deref()];
    exchange.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

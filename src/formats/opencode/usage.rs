//! The usage of OpenCode's messages and sessions.

use crate::formats::shared::hash::{hash_with, mix};
use crate::formats::simple::{Contents, Response};
use crate::input::Json;
use crate::session::Usage;

/// How to read counters that come without a total.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reasoning {
    InsideOutput,
    BesideOutput,
}

/// The call that a message or a part describes. A fork copies it under a new id, so `seed` holds its time.
pub fn response(holder: Json<'_>, seed: u64, usually: Reasoning, contents: &mut Contents<'_>) -> Response {
    let model = contents.name(holder.get("modelID").or(holder.get("model").get("id")));
    let tokens = holder.get("tokens");
    let mut usage = counters(tokens, contents);
    let counts = [usage.input, usage.cache_read, usage.cache_write, usage.output];
    let is_inside = match contents.remarks.counter("total", tokens.get("total")) {
        0 => usually == Reasoning::InsideOutput,
        total => total == usage.total(),
    };
    if !is_inside {
        usage.output += usage.reasoning;
    }
    Response {
        key: counts.into_iter().fold(hash_with(seed, model.as_deref().unwrap_or("opencode")), mix),
        model,
        provider: contents.name(holder.get("providerID").or(holder.get("model").get("providerID"))),
        usage: (usage.total() > 0).then_some(usage),
        cost: contents.remarks.dollars("cost", holder.get("cost")),
        has_reasoning_twice: is_inside,
        ..Response::default()
    }
}

/// The totals of a session of version 2, which a row has in columns.
pub fn session_total(session: Json<'_>, contents: &mut Contents<'_>) -> Usage {
    let mut usage = counters(session.get("tokens"), contents);
    let mut column = |name: &str| contents.remarks.counter(name, session.get(name));
    usage += Usage {
        input: column("tokens_input"),
        cache_read: column("tokens_cache_read"),
        cache_write: column("tokens_cache_write"),
        output: column("tokens_output"),
        reasoning: column("tokens_reasoning"),
        ..Usage::default()
    };
    Usage { output: usage.output + usage.reasoning, ..usage }
}

fn counters(tokens: Json<'_>, contents: &mut Contents<'_>) -> Usage {
    let cache = tokens.get("cache");
    let remarks = &mut contents.remarks;
    Usage {
        input: remarks.counter("input", tokens.get("input")),
        cache_read: remarks.counter("cache.read", cache.get("read")),
        cache_write: remarks.counter("cache.write", cache.get("write")),
        output: remarks.counter("output", tokens.get("output")),
        reasoning: remarks.counter("reasoning", tokens.get("reasoning")),
        ..Usage::default()
    }
}

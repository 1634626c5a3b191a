//! Finds the events in what users save: single events, upload bodies, the spool, pages, timelines and query output.

use crate::input::{Json, fields};

pub fn is_event(record: Json<'_>) -> bool {
    fields!(record; id = "event_id", kind = "event_type", side = "side", observed = "observed_at",
        occurred = "occurred_at", session = "session_id");
    let is_sided = matches!(kind.or(side).text(), "request" | "response");
    id.str().is_some()
        && kind.or(side).is_some()
        && (is_sided || observed.is_some())
        && observed.or(occurred).or(session).is_some()
}

/// What an envelope holds: events, or further envelopes.
pub fn contents(record: Json<'_>) -> impl Iterator<Item = Json<'_>> {
    fields!(record; command = "command", data = "data", item = "record", request = "request", event = "event",
        turns = "turns", events = "events");
    let inner = if command.str().is_some() && record.get("schema_version").is_some() {
        data.or(item)
    } else if record.get("reason").str().is_some() && request.is_object() {
        request
    } else if record.get("type").text() == "agent_event" {
        event
    } else if record.get("session").is_object() && turns.is_array() {
        turns
    } else if events.is_array() && record.get("items").is_some() {
        // A saved trajectory lists its events too, but it is a view and no input.
        Json::default()
    } else {
        events
    };
    inner.items().chain(inner.is_object().then_some(inner))
}

pub fn holds_events(record: Json<'_>) -> bool {
    is_event(record) || contents(record).any(holds_events)
}

/// For a list's envelope, whether it says that more events follow it.
pub fn page_has_more(record: Json<'_>) -> Option<bool> {
    fields!(record; token = "next_page_token", events = "events", command = "command", meta = "meta");
    if token.exists() && events.is_array() {
        Some(token.is_some())
    } else if command.text() == "events.list" && meta.is_object() {
        Some(meta.get("next").is_some())
    } else {
        None
    }
}

/// A control message of the broker, an empty turn, or the last line of a query's output.
pub fn is_framing(record: Json<'_>) -> bool {
    ["protocol_version", "reason", "command", "events"].iter().any(|key| record.get(key).exists())
}

//! Tells the records of Cortex's containers apart: dumps, archive segments, saved pages and exports.

use crate::input::{Json, fields};

/// What a top-level record is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Event,
    /// A record of an archive segment.
    Stored,
    Page,
    Manifest,
    /// A line of an export that is derived from its events.
    Derived,
    Other,
}

pub fn shape(record: Json<'_>) -> Shape {
    fields!(record; stored_kind = "k", key = "h", event = "e", phase = "phase", direction = "direction", id = "id",
        events = "events", segments = "segments", schema = "schema", session = "sessionId", kind = "kind");
    let is_stored = match stored_kind.text() {
        "s" | "b" => key.str().is_some(),
        "e" => event.is_object(),
        _ => false,
    };
    let is_export = schema.int().is_some() && session.str().is_some();
    let is_event = phase.str().is_some() && direction.str().is_some() && record.get("at").exists();
    let lists_events = events.items().next().map_or(events.exists(), |first| first.get("phase").is_some());
    if is_stored {
        Shape::Stored
    } else if is_export && !matches!(kind.text(), "" | "event") {
        Shape::Derived
    } else if is_export || is_event {
        Shape::Event
    } else if id.str().is_some() && lists_events {
        Shape::Page
    } else if id.str().is_some() && segments.exists() && record.get("v").int().is_some() {
        Shape::Manifest
    } else {
        Shape::Other
    }
}

//! Events of the Abyss collector: a request and a response for each call.
//!
//! They carry no version, and come in three generations and three shapes, so `shape` finds each field per event.

mod event;
mod index;
mod load;
mod scan;
mod shape;
mod threads;
mod usage;

pub use scan::AbyssEvents;

use crate::formats::reader::{Claim, Findings, Reader};
use crate::session::{Intake};
use crate::formats::places::{Fragment};
use crate::formats::remarks::{Remarks};
use crate::formats::index::{Resolved};
use crate::input::{Json, fields};
use crate::session::{Activity, EventNo, Glance, SessionIndex};
use event::Record;

fn is_event(record: Json<'_>) -> bool {
    fields!(record; id = "event_id", kind = "event_type", side = "side", observed = "observed_at",
        occurred = "occurred_at", session = "session_id");
    let is_sided = matches!(kind.or(side).text(), "request" | "response");
    id.str().is_some()
        && kind.or(side).is_some()
        && (is_sided || observed.is_some())
        && observed.or(occurred).or(session).is_some()
}

/// What an envelope holds: events, or further envelopes.
fn contents<'a>(record: Json<'a>) -> Box<dyn Iterator<Item = Json<'a>> + 'a> {
    fields!(record; command = "command", data = "data", item = "record", request = "request", event = "event",
        turns = "turns", events = "events");
    let inner = match () {
        () if command.str().is_some() && record.get("schema_version").is_some() => data.or(item),
        () if record.get("reason").str().is_some() && request.is_object() => request,
        () if record.get("type").text() == "agent_event" => event,
        () if record.get("session").is_object() && turns.is_array() => turns,
        () if events.is_array() && record.get("items").is_some() => Json::default(),
        () => events,
    };
    Box::new(inner.items().chain(inner.is_object().then_some(inner)))
}

fn holds_events(record: Json<'_>) -> bool {
    is_event(record) || contents(record).any(holds_events)
}

/// A list's envelope, and whether it says that more events follow it.
fn page_has_more(record: Json<'_>) -> Option<bool> {
    fields!(record; token = "next_page_token", events = "events", command = "command", meta = "meta");
    let is_list = command.text() == "events.list" && meta.is_object();
    (token.exists() && events.is_array()).then(|| token.is_some()).or(is_list.then(|| meta.get("next").is_some()))
}

impl Reader for AbyssEvents {
    const FORMAT: &'static str = "abyss-events";
    const TELLTALES: &'static [&'static str] = &["\"observed_at\"", "\"occurred_at\""];
    const SIGNATURES: &'static [&'static str] = &[r#""event_id" "event_type""#, r#""event_id" "side""#];
    const RESENDS_HISTORY: bool = true;

    type Event = Record;

    fn claim(record: Json<'_>, _path: &str) -> Claim {
        let is_control = || record.get("protocol_version").is_some() && record.entries().count() == 1;
        if holds_events(record) {
            Claim::Yes
        } else if page_has_more(record).is_some() || is_control() {
            Claim::Maybe
        } else {
            Claim::No
        }
    }

    fn new(_path: &str, intake: Intake) -> Self {
        AbyssEvents::start(intake)
    }

    fn parts<'a>(record: Json<'a>, each: &mut dyn FnMut(Json<'a>)) {
        each(record);
        if !is_event(record) {
            contents(record).for_each(|inner| Self::parts(inner, each));
        }
    }

    fn scan(&mut self, part: Json<'_>, remarks: &mut Remarks) -> Option<Record> {
        self.record(part, remarks)
    }

    fn glance(&self, part: Json<'_>) -> Glance {
        shape::Fields::of(part).glance()
    }

    fn resolve(fragments: &[Fragment<'_, Record>], findings: &mut Findings) -> Vec<Resolved> {
        index::resolve(fragments, findings)
    }

    fn load(index: &SessionIndex, events: Vec<(EventNo, Record)>, intake: Intake) -> Activity {
        load::load(index, &events, intake)
    }
}

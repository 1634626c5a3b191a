//! Events of the Abyss collector: a request and a response for each call.
//!
//! A model-written sample of one call, in the newest generation:
//!
//! ```text
//! {"event_id":"e1","event_type":"request","observed_at":"2026-03-01T10:00:00Z","session_id":"s1","turn_id":"k1",
//!     "response_id":"r1","agent":{"name":"codex"},"llm":{"provider":"openai","model":"gpt-5"},
//!     "token_usage":{"input_tokens":100,"cache_read_tokens":800},
//!     "conversation":{"completeness":"complete","entries":[{"role":"user","text":"List the files"}]}}
//! {"event_id":"e2","event_type":"response","observed_at":"2026-03-01T10:00:03Z","session_id":"s1","turn_id":"k1",
//!     "response_id":"r1","agent":{"name":"codex"},"llm":{"provider":"openai","model":"gpt-5"},
//!     "token_usage":{"output_tokens":20},"conversation":{"completeness":"complete",
//!     "entries":[{"role":"tool_call","call_id":"c1","name":"exec_command","text":"{\"cmd\":\"ls\"}"}]}}
//! ```
//!
//! Events carry no version. The first generation has only flat `text`, the second `messages`, the third `entries`.
//!
//! 1. `scan` reduces an event to one form: `containers` finds it, `shape` its fields, and `conversation` its messages.
//! 2. `sessions` drops the copies, `ordered` finds the turns and the `streams`, and `index` makes calls of the `pairs`.
//! 3. `load` shows what is new in each request, and each response.

mod containers;
mod conversation;
mod event;
mod index;
mod load;
mod ordered;
mod outline;
mod pairs;
mod scan;
mod sessions;
mod shape;
mod streams;
mod usage;

use containers::{contents, holds_events, is_event, page_has_more};
use event::Record;
pub use scan::AbyssEvents;

use crate::formats::Ties;
use crate::formats::index::Resolved;
use crate::formats::info::FormatInfo;
use crate::formats::places::Fragment;
use crate::formats::reader::{Claim, Reader, ResolveReport};
use crate::formats::remarks::Remarks;
use crate::input::Json;
use crate::session::{Activity, EventNo, EventSummary, Intake, SessionIndex};

impl Reader for AbyssEvents {
    const INFO: &'static FormatInfo = &FormatInfo {
        telltales: &["\"observed_at\"", "\"occurred_at\""],
        signatures: &[r#""event_id" "event_type""#, r#""event_id" "side""#],
        resends_history: true,
        ..FormatInfo::named("abyss-events")
    };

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

    fn summary(&self, part: Json<'_>, _event: &Self::Event, intake: Intake) -> EventSummary {
        outline::outline(&shape::Fields::of(part)).into_summary(intake)
    }

    fn tie(fragment: &Fragment<'_, Record>, ties: &mut Ties) {
        sessions::tie(fragment, ties);
    }

    fn resolve(fragments: &[Fragment<'_, Record>], report: &mut ResolveReport) -> Vec<Resolved> {
        sessions::resolve(fragments, report)
    }

    fn load(index: &SessionIndex, events: Vec<(EventNo, Record)>, intake: Intake) -> Activity {
        load::load(index, &events, intake)
    }
}

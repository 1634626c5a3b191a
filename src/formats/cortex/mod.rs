//! Captures of the Cortex proxy: HTTP exchanges, from which calls, tools and agents are derived.
//!
//! `scan` reads every container into one kind of event. `exchange` pairs the events and says whose calls they are, for
//! `index` and `load` alike.

mod event;
mod exchange;
mod glance;
mod hosts;
mod index;
mod load;
mod outages;
mod prompts;
mod scan;
mod segment;
mod usage;

use std::path::{Path, PathBuf};

pub use scan::Cortex;

use crate::formats::shared::paths::{path_parts};
use crate::formats::reader::{Claim, Findings, Reader};
use crate::session::{Intake};
use crate::formats::places::{Fragment};
use crate::formats::remarks::{Remarks};
use crate::formats::index::{Resolved};
use crate::input::{Json, fields};
use crate::session::{Activity, EventNo, Glance, SessionIndex};
use event::Record;

/// The file that describes a session's folder in the archive.
const MANIFEST: &str = "session.json";

/// What a top-level record is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    Event,
    /// A record of an archive segment.
    Stored,
    Page,
    Manifest,
    /// A line of an export that is derived from its events.
    Derived,
    Other,
}

fn shape(record: Json<'_>) -> Shape {
    fields!(record; k = "k", key = "h", event = "e", phase = "phase", direction = "direction", id = "id",
        events = "events", segments = "segments", schema = "schema", session = "sessionId", kind = "kind");
    let is_export = schema.int().is_some() && session.str().is_some();
    if matches!(k.text(), "s" | "b") && key.str().is_some() || k.text() == "e" && event.is_object() {
        Shape::Stored
    } else if is_export && !matches!(kind.text(), "" | "event") {
        Shape::Derived
    } else if is_export || phase.str().is_some() && direction.str().is_some() && record.get("at").exists() {
        Shape::Event
    } else if id.str().is_some() && events.items().next().map_or(events.exists(), |first| first.get("phase").is_some())
    {
        Shape::Page
    } else if id.str().is_some() && segments.exists() && record.get("v").int().is_some() {
        Shape::Manifest
    } else {
        Shape::Other
    }
}

impl Reader for Cortex {
    const FORMAT: &'static str = "cortex";
    const TELLTALES: &'static [&'static str] = &["\"direction\"", "\"k\":\"s\""];
    const SIGNATURES: &'static [&'static str] =
        &[r#""phase" "direction""#, r#""k" "h""#, r#""k" "e""#, r#""schema" "sessionId""#];
    const RESENDS_HISTORY: bool = true;

    type Event = Record;

    fn claim(record: Json<'_>, _path: &str) -> Claim {
        match shape(record) {
            Shape::Event | Shape::Stored => Claim::Yes,
            Shape::Page if record.get("events").items().next().is_some() => Claim::Yes,
            Shape::Page | Shape::Manifest | Shape::Derived => Claim::Maybe,
            Shape::Other => Claim::No,
        }
    }

    fn new(path: &str, intake: Intake) -> Self {
        Cortex::start(path, intake)
    }

    fn parts<'a>(record: Json<'a>, each: &mut dyn FnMut(Json<'a>)) {
        each(record);
        if record.get("events").is_array() && shape(record) == Shape::Page {
            record.get("events").items().for_each(each);
        }
    }

    fn scan(&mut self, part: Json<'_>, remarks: &mut Remarks) -> Option<Record> {
        self.record(part, remarks)
    }

    fn glance(&self, part: Json<'_>) -> Glance {
        glance::glance(part, &self.strings)
    }

    fn restore(&self, part: Json<'_>) -> Option<String> {
        (shape(part) == Shape::Stored).then(|| self.strings.restore(part))
    }

    fn may_be_open(&self) -> bool {
        self.is_segment
    }

    fn resolve(fragments: &[Fragment<'_, Record>], findings: &mut Findings) -> Vec<Resolved> {
        index::resolve(fragments, findings)
    }

    fn load(index: &SessionIndex, events: Vec<(EventNo, Record)>, intake: Intake) -> Activity {
        load::load(index, &events, intake)
    }

    /// A segment brings the rest of its session's folder.
    fn companions(path: &Path) -> Vec<PathBuf> {
        let is_stored = |name: &str| name.contains(".jsonl.zst") || name.starts_with(MANIFEST);
        let siblings = path.with_file_name(".").read_dir().into_iter().flatten().flatten();
        let in_archive = is_stored(path_parts(&path.to_string_lossy()).next().unwrap_or_default())
            && [MANIFEST, "session.json.gz"].iter().any(|name| path.with_file_name(name).exists());
        let names = siblings.take_while(|_| in_archive).map(|entry| entry.file_name());
        names.filter(|name| is_stored(&name.to_string_lossy())).map(|name| path.with_file_name(name)).collect()
    }

    /// Cortex hides a session's folder behind a dot while it deletes it.
    fn rules_out(path: &str) -> bool {
        let mut parts = path_parts(path);
        parts.next().is_some_and(|name| name.ends_with(".jsonl.zst") || name == MANIFEST)
            && parts.next().is_some_and(|folder| folder.starts_with('.') && !matches!(folder, "." | ".."))
            && parts.next() == Some("data")
    }
}

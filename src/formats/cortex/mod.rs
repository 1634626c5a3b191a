//! Captures of the Cortex proxy: HTTP exchanges, from which calls, tools and agents are derived.
//!
//! A model-written sample of one exchange, as a dump has it:
//!
//! ```text
//! {"sessionId":"s1","seq":1,"at":"2026-03-01T10:00:00Z","direction":"outbound","phase":"request","requestId":"q1",
//!     "host":"api.anthropic.com","client":{"name":"claude-code"},"inference":{"model":"claude-sonnet-5",
//!     "agentRole":"main","tools":[{"name":"Bash"}],"messages":[{"role":"user","content":"List the files"}]}}
//! {"sessionId":"s1","seq":2,"at":"2026-03-01T10:00:03Z","direction":"outbound","phase":"response","requestId":"q1",
//!     "statusCode":200,"inference":{"model":"claude-sonnet-5","inputTokens":100,"outputTokens":20,
//!     "finishReason":"tool_use","toolCalls":[{"id":"t1","name":"Bash","arguments":"{\"command\":\"ls\"}"}]}}
//! ```
//!
//! 1. `scan` reduces every container's records to one kind of `event`, with `shape`, `segment`, `inference` and `usage`.
//! 2. `sessions` drops the copies, `exchange` pairs requests with answers, and `index` adds the `turns` and `calls`.
//! 3. `load` shows what is new in each exchange, and adds the `hosts`, the `outages` and the `exported` tools.

mod calls;
mod event;
mod exchange;
mod exported;
mod hosts;
mod index;
mod inference;
mod load;
mod outages;
mod outline;
mod scan;
mod segment;
mod sessions;
mod shape;
mod turns;
mod usage;

use std::path::{Path, PathBuf};

use event::Record;
pub use scan::Cortex;
use shape::{Shape, shape};

use crate::formats::Ties;
use crate::formats::index::Resolved;
use crate::formats::info::FormatInfo;
use crate::formats::places::Fragment;
use crate::formats::reader::{Claim, Reader, ResolveReport};
use crate::formats::remarks::Remarks;
use crate::formats::shared::paths::{last_folders, path_parts};
use crate::input::Json;
use crate::session::{Activity, EventNo, EventSummary, Intake, SessionIndex};

/// The file that describes a session's folder in the archive.
const MANIFEST: &str = "session.json";

impl Reader for Cortex {
    const INFO: &'static FormatInfo = &FormatInfo {
        telltales: &["\"direction\"", "\"k\":\"s\""],
        signatures: &[r#""phase" "direction""#, r#""k" "h""#, r#""k" "e""#, r#""schema" "sessionId""#],
        resends_history: true,
        companions,
        telling_folders,
        rules_out,
        ..FormatInfo::named("cortex")
    };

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

    fn summary(&self, part: Json<'_>, _event: &Self::Event, intake: Intake) -> EventSummary {
        outline::outline(part, &self.strings).into_summary(intake)
    }

    fn restore(&self, part: Json<'_>) -> Option<String> {
        (shape(part) == Shape::Stored).then(|| self.strings.restore(part))
    }

    fn may_be_open(&self) -> bool {
        self.is_segment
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

/// A segment brings the rest of its session's folder.
fn companions(path: &Path) -> Vec<PathBuf> {
    let is_stored = |name: &str| name.contains(".jsonl.zst") || name.starts_with(MANIFEST);
    let has_manifest = [MANIFEST, "session.json.gz"].iter().any(|name| path.with_file_name(name).exists());
    if !has_manifest || !is_stored(&path.file_name().unwrap_or_default().to_string_lossy()) {
        return Vec::new();
    }
    let siblings = path.with_file_name(".").read_dir().into_iter().flatten().flatten();
    let names = siblings.map(|entry| entry.file_name());
    names.filter(|name| is_stored(&name.to_string_lossy())).map(|name| path.with_file_name(name)).collect()
}

fn telling_folders(path: &str) -> &str {
    last_folders(path, (sessions::is_segment(path) || path.contains(MANIFEST)).into())
}

/// Cortex hides a session's folder behind a dot while it deletes it.
fn rules_out(path: &str) -> bool {
    let mut parts = path_parts(path);
    parts.next().is_some_and(|name| name.ends_with(".jsonl.zst") || name == MANIFEST)
        && parts.next().is_some_and(|folder| folder.starts_with('.') && !matches!(folder, "." | ".."))
        && parts.next() == Some("data")
}

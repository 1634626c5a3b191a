//! Codex rollouts: one `{timestamp, type, payload}` record per line, a file per thread.
//!
//! A thread is one agent. Usage is reported apart from the response that it belongs to, is sent again unchanged, and
//! is copied into forks. So `threads` merges each thread's files, `copied` finds what it inherited, `calls` pairs
//! usage with responses, and `index` gathers threads into sessions.

mod body;
mod calls;
mod copied;
mod event;
mod index;
mod load;
mod scan;
mod threads;
mod turns;

use std::path::PathBuf;

pub use scan::Codex;

use crate::formats::shared::paths::{file_stem, folders_in, in_home, path_parts};
use crate::formats::reader::{Claim, Findings, Reader};
use crate::session::{Intake};
use crate::formats::places::{Fragment};
use crate::formats::remarks::{Remarks};
use crate::formats::index::{Resolved};
use crate::formats::shared::paths::{is_named_jsonl};
use crate::input::{Json, fields};
use crate::session::{Activity, EventNo, Glance, SessionIndex};
use event::Event;

impl Reader for Codex {
    const FORMAT: &'static str = "codex";
    const TELLTALES: &'static [&'static str] = &["\"session_meta\"", "\"event_msg\"", "\"response_item\""];
    const SIGNATURES: &'static [&'static str] = &[
        r#""session_meta""#,
        r#""event_msg""#,
        r#""response_item""#,
        r#""turn_context""#,
        r#""token_usage_record""#,
        r#""compacted" "payload""#,
        r#""id" "timestamp" "instructions""#,
    ];

    type Event = Event;

    fn claim(record: Json<'_>, _path: &str) -> Claim {
        fields!(record; kind = "type", payload = "payload", id = "id");
        match kind.text() {
            "session_meta" if payload.get("id").str().is_some() => Claim::Yes,
            "turn_context" | "response_item" | "event_msg" | "token_usage_record" | "compacted"
                if payload.is_object() =>
            {
                Claim::Yes
            }
            "" if id.str().is_some() && scan::is_bare_header(record) => Claim::Yes,
            "" if id.str().is_some() && record.get("thread_name").exists() => Claim::Maybe,
            "thread.started" | "turn.completed" | "item.completed" => {
                Claim::Unsupported("saved `codex exec --json` output, which has no models or times,")
            }
            _ => Claim::No,
        }
    }

    fn new(path: &str, intake: Intake) -> Self {
        Codex::start(path, intake)
    }

    fn scan(&mut self, part: Json<'_>, remarks: &mut Remarks) -> Option<Event> {
        Some(self.event(part, remarks))
    }

    fn glance(&self, part: Json<'_>) -> Glance {
        body::glance(part)
    }

    fn resolve(fragments: &[Fragment<'_, Event>], findings: &mut Findings) -> Vec<Resolved> {
        index::resolve(fragments, findings)
    }

    fn load(index: &SessionIndex, events: Vec<(EventNo, Event)>, intake: Intake) -> Activity {
        load::load(index, events, intake)
    }

    /// Rollouts lie in `archived_sessions`, or in a folder for each day under `sessions`.
    fn expects_transcript(path: &str) -> bool {
        let is_in_place = path_parts(path).skip(1).any(|folder| {
            let is_year = folder.len() == 4 && folder.bytes().all(|byte| byte.is_ascii_digit());
            is_year || matches!(folder, "sessions" | "archived_sessions")
        });
        is_in_place && file_stem(path).starts_with("rollout-") && is_named_jsonl(path)
    }

    fn default_folders() -> Vec<PathBuf> {
        let roots = folders_in("CODEX_HOME").unwrap_or_else(|| in_home(".codex"));
        let names = ["sessions", "archived_sessions", "session_index.jsonl"];
        roots.iter().flat_map(|root| names.map(|name| root.join(name))).collect()
    }
}

//! Codex rollouts: a file for each thread, and a `{timestamp, type, payload}` record on each line.
//!
//! A model-written sample, with one prompt and one call:
//!
//! ```text
//! {"timestamp":"2026-03-01T10:00:00Z","type":"session_meta","payload":{"id":"t1","cwd":"/app","cli_version":"0.150.0"}}
//! {"timestamp":"2026-03-01T10:00:01Z","type":"event_msg","payload":{"type":"task_started","turn_id":"k1"}}
//! {"timestamp":"2026-03-01T10:00:01Z","type":"turn_context","payload":{"model":"gpt-5"}}
//! {"timestamp":"2026-03-01T10:00:01Z","type":"event_msg","payload":{"type":"user_message","message":"List the files"}}
//! {"timestamp":"2026-03-01T10:00:03Z","type":"response_item","payload":{"type":"function_call","call_id":"c1",
//!     "name":"exec_command","arguments":"{\"cmd\":\"ls\"}"}}
//! {"timestamp":"2026-03-01T10:00:04Z","type":"response_item","payload":{"type":"function_call_output","call_id":"c1",
//!     "output":"README.md"}}
//! {"timestamp":"2026-03-01T10:00:04Z","type":"event_msg","payload":{"type":"token_count","info":{
//!     "last_token_usage":{"input_tokens":900,"cached_input_tokens":800,"output_tokens":20},
//!     "total_token_usage":{"input_tokens":900,"cached_input_tokens":800,"output_tokens":20}}}}
//! {"timestamp":"2026-03-01T10:00:05Z","type":"event_msg","payload":{"type":"task_complete"}}
//! ```
//!
//! - A *thread* is one agent's conversation. A session is a main thread and the threads of its subagents.
//! - A *rollout* is a header (`session_meta`) and the lines after it. A thread can have several: *twins* are copies of
//!   one rollout, and *segments* continue one another.
//! - A *task* is the work from `task_started` to its end. It is not a turn: it can have no prompt, or several.
//! - Usage comes after the response that it belongs to: in a *usage record* (`token_usage_record`, newer versions), and
//!   in a *token count* (`token_count`), which is also sent again unchanged and copied into forks.
//!
//! The reader's three steps:
//!
//! 1. `scan` reduces a line to an `event`, with `line`, `headers`, `usage` and `links`. For the commands that load a
//!    session, `body` adds the line's content as a `piece`.
//! 2. `sessions` resolves all events: `rollouts` splits the files, `threads` merges each thread's rollouts, `copied`
//!    finds what it inherited, `calls` pairs usage with responses, and `index` adds the `turns` and the subagents.
//! 3. `load` turns one session's pieces into tools, items and `returns`, and `scripts` finds the steps of each script.
//!
//! `exec` is a reader of its own, for what `codex exec --json` prints.

mod body;
mod calls;
mod copied;
mod event;
mod exec;
mod headers;
mod index;
mod limits;
mod line;
mod links;
mod load;
mod outcomes;
mod outline;
mod piece;
mod polls;
mod returns;
mod rollouts;
mod scan;
mod script_text;
mod scripts;
mod sessions;
mod threads;
mod turns;
mod usage;

use std::path::PathBuf;

use event::Event;
pub use exec::CodexExec;
pub use scan::Codex;

use crate::formats::Ties;
use crate::formats::index::Resolved;
use crate::formats::info::FormatInfo;
use crate::formats::places::Fragment;
use crate::formats::reader::{Claim, Reader, ResolveReport};
use crate::formats::remarks::Remarks;
use crate::formats::shared::paths::{file_stem, folders_in, in_home, in_xcode, is_named_jsonl, path_parts};
use crate::input::{Json, fields};
use crate::session::{Activity, EventNo, EventSummary, Intake, SessionIndex};

impl Reader for Codex {
    const INFO: &'static FormatInfo = &FormatInfo {
        telltales: &["\"session_meta\"", "\"event_msg\"", "\"response_item\""],
        signatures: &[
            r#""session_meta""#,
            r#""event_msg""#,
            r#""response_item""#,
            r#""turn_context""#,
            r#""token_usage_record""#,
            r#""compacted" "payload""#,
            r#""id" "timestamp" "instructions""#,
        ],
        default_folders,
        expects_transcript,
        ..FormatInfo::named("codex")
    };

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
            "" if id.str().is_some() && line::is_bare_header(record) => Claim::Yes,
            "" if id.str().is_some() && record.get("thread_name").exists() => Claim::Maybe,
            _ => Claim::No,
        }
    }

    fn new(path: &str, intake: Intake) -> Self {
        Codex::start(path, intake)
    }

    fn scan(&mut self, part: Json<'_>, remarks: &mut Remarks) -> Option<Event> {
        Some(self.event(part, remarks))
    }

    fn summary(&self, part: Json<'_>, _event: &Self::Event, intake: Intake) -> EventSummary {
        outline::outline(part).into_summary(intake)
    }

    fn tie(fragment: &Fragment<'_, Event>, ties: &mut Ties) {
        sessions::tie(fragment, ties);
    }

    fn resolve(fragments: &[Fragment<'_, Event>], report: &mut ResolveReport) -> Vec<Resolved> {
        sessions::resolve(fragments, report)
    }

    fn load(index: &SessionIndex, events: Vec<(EventNo, Event)>, intake: Intake) -> Activity {
        load::load(index, events, intake)
    }
}

fn default_folders() -> Vec<PathBuf> {
    let mut roots = folders_in("CODEX_HOME").unwrap_or_else(|| in_home(".codex"));
    roots.extend(in_xcode("codex"));
    let names = ["sessions", "archived_sessions", "session_index.jsonl"];
    roots.iter().flat_map(|root| names.map(|name| root.join(name))).collect()
}

/// Rollouts lie in `archived_sessions`, or in a folder for each day under `sessions`.
fn expects_transcript(path: &str) -> bool {
    let is_in_place = path_parts(path).skip(1).any(|folder| {
        let is_year = folder.len() == 4 && folder.bytes().all(|byte| byte.is_ascii_digit());
        is_year || matches!(folder, "sessions" | "archived_sessions")
    });
    is_in_place && file_stem(path).starts_with("rollout-") && is_named_jsonl(path)
}

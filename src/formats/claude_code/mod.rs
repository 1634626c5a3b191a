//! Claude Code transcripts: a file for each agent, and a record on each line.
//!
//! A model-written sample, with one prompt, one call and its tool:
//!
//! ```text
//! {"type":"user","sessionId":"s1","uuid":"u1","parentUuid":null,"timestamp":"2026-03-01T10:00:00Z","cwd":"/app",
//!     "message":{"role":"user","content":"List the files"}}
//! {"type":"assistant","sessionId":"s1","uuid":"u2","parentUuid":"u1","timestamp":"2026-03-01T10:00:03Z",
//!     "requestId":"req_1","message":{"id":"msg_1","model":"claude-sonnet-5","stop_reason":"tool_use",
//!     "content":[{"type":"tool_use","id":"t1","name":"Bash","input":{"command":"ls"}}],
//!     "usage":{"input_tokens":100,"cache_read_input_tokens":800,"output_tokens":20}}}
//! {"type":"user","sessionId":"s1","uuid":"u3","parentUuid":"u2","timestamp":"2026-03-01T10:00:04Z",
//!     "message":{"role":"user","content":[{"type":"tool_result","tool_use_id":"t1","content":"README.md"}]}}
//! ```
//!
//! A response is written as several lines that each repeat its usage, and history is copied into new files on resume
//! and fork. So nothing is counted until every response has one owner.
//!
//! - A *stretch* is the lines that one file has of one agent. A *log* is all of an agent's stretches, each line once.
//! - A *draft* is a response as one log has it. It becomes a call only in the log that owns it.
//! - A *mark* is a rare fact of a line that the index needs. A *piece* is its content, kept only to load a session.
//!
//! The reader's three steps:
//!
//! 1. `scan` reduces a line to an `event`, with `envelope`, `response`, `senders`, `tool_ids`, `tool_marks` and
//!    `model_calls`. For the commands that load a session, `body` adds the line's content as `piece`s.
//! 2. `sessions` resolves all events: `stretch` and `log` merge each agent's lines, `copies` gives every response one
//!    owner, `teammates` join their leads, `index` adds the `turns`, `subagents` and `calls`, and `totals` the usage
//!    that has no line.
//! 3. `load` turns one session's pieces into tools and items, and its `notices` into returns.
//!
//! `stream` reads what `claude -p` prints, with the same parts.

mod body;
mod calls;
mod content;
mod context;
mod copies;
mod desktop;
mod envelope;
mod event;
mod index;
mod interrupts;
mod limits;
mod load;
mod log;
mod model_calls;
mod notices;
mod outline;
mod piece;
mod response;
mod scan;
mod senders;
mod sessions;
mod sidecars;
mod stream;
mod stretch;
mod subagents;
mod teammates;
mod tool_ids;
mod tool_marks;
mod totals;
mod transcript;
mod turns;

use std::path::{Path, PathBuf};

use event::Event;
pub use scan::ClaudeCode;
pub use stream::ClaudeStream;

use crate::formats::Ties;
use crate::formats::index::Resolved;
use crate::formats::info::FormatInfo;
use crate::formats::places::Fragment;
use crate::formats::reader::{Claim, Reader, ResolveReport};
use crate::formats::remarks::Remarks;
use crate::formats::shared::paths::{
    file_stem, folders_in, height_of, in_home, in_xcode, is_named_jsonl, last_folders, path_parts,
};
use crate::input::{Json, fields};
use crate::session::{Activity, EventNo, EventSummary, Intake, SessionIndex};

/// The types of line that a file can consist of without holding a conversation.
const SIDECAR_TYPES: [&str; 9] = [
    "agent-name",
    "ai-title",
    "bridge-session",
    "cost-state",
    "custom-title",
    "fork-context-ref",
    "last-prompt",
    "permission-mode",
    "queue-operation",
];

/// The folder of a session in which output is saved that was too large for the model.
const SAVED_OUTPUTS: &str = "tool-results";

/// Whether a line holds a message of the API, which shows what it is even if a tool has stripped its `uuid`.
fn has_api_message(record: Json<'_>) -> bool {
    fields!(record.get("message"); content = "content", usage = "usage");
    content.is_some() || usage.is_object()
}

fn is_uuid(name: &str) -> bool {
    name.split('-').map(str::len).eq([8, 4, 4, 4, 12]) && name.chars().all(|c| c == '-' || c.is_ascii_hexdigit())
}

impl Reader for ClaudeCode {
    const INFO: &'static FormatInfo = &FormatInfo {
        telltales: &["\"parentUuid\"", "\"isSidechain\"", "\"sessionId\"", "\"agentType\""],
        signatures: &[
            r#""parentUuid""#,
            r#""isSidechain""#,
            r#""leafUuid""#,
            r#""agentType""#,
            r#""sessionId" "type" "uuid""#,
            r#""sessionId" "type" "message" "content""#,
            r#""sessionId" "type" "message" "usage""#,
            r#""sessionId" "queue-operation""#,
        ],
        default_folders,
        companions,
        expects_transcript,
        telling_folders,
        saved_output,
        ..FormatInfo::named("claude-code")
    };

    type Event = Event;

    fn claim(record: Json<'_>, path: &str) -> Claim {
        fields!(record; kind = "type", uuid = "uuid", session = "sessionId");
        match kind.text() {
            "user" | "assistant" | "system" | "attachment" if session.str().is_some() && uuid.is_some() => Claim::Yes,
            "progress" if session.str().is_some() && uuid.is_some() => Claim::Yes,
            "user" | "assistant" if session.str().is_some() && has_api_message(record) => Claim::Yes,
            "" if path.contains(".meta.json") && file_stem(path).starts_with("agent-") && record.is_object() => {
                Claim::Maybe
            }
            "" => Claim::No,
            "summary" if record.get("leafUuid").is_some() => Claim::Maybe,
            "file-history-snapshot" if record.get("snapshot").is_object() => Claim::Maybe,
            "started" | "result" if file_stem(path) == "journal" && record.get("agentId").is_some() => Claim::Maybe,
            "user" | "assistant" if session.is_some() => Claim::Weak,
            // New types of bookkeeping appear often, so any type is accepted in a file that is named after the record's
            // session.
            kind if session.is_some() && (SIDECAR_TYPES.contains(&kind) || session.text() == file_stem(path)) => {
                Claim::Maybe
            }
            _ if session.is_some() => Claim::Weak,
            _ => Claim::No,
        }
    }

    fn new(path: &str, intake: Intake) -> Self {
        ClaudeCode::start(path, intake)
    }

    fn parts<'a>(record: Json<'a>, each: &mut dyn FnMut(Json<'a>)) {
        each(record);
        if record.get("type").text() != "progress" {
            return;
        }
        let data = record.get("data");
        if data.get("type").text() == "agent_progress" && data.get("message").is_object() {
            each(data.get("message"));
        }
    }

    fn scan(&mut self, part: Json<'_>, remarks: &mut Remarks) -> Option<Event> {
        self.event(part, remarks)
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
    let mut roots = folders_in("CLAUDE_CONFIG_DIR").unwrap_or_else(|| {
        let config = folders_in("XDG_CONFIG_HOME").unwrap_or_else(|| in_home(".config"));
        in_home(".claude").into_iter().chain(config.iter().map(|config| config.join("claude"))).collect()
    });
    roots.extend(desktop::homes());
    roots.extend(in_xcode("ClaudeAgentConfig"));
    roots.iter().map(|root| root.join("projects")).collect()
}

fn companions(path: &Path) -> Vec<PathBuf> {
    let name = path.to_string_lossy();
    let stem = file_stem(&name);
    let meta = |ending| path.with_file_name(format!("{stem}.meta.json{ending}"));
    if stem.starts_with("agent-") {
        vec![meta(""), meta(".gz")]
    } else {
        ["subagents", SAVED_OUTPUTS].map(|folder| path.with_file_name(stem).join(folder)).into()
    }
}

/// A project's folder lies in `projects`, and is named after its path with dashes for slashes.
fn expects_transcript(path: &str) -> bool {
    let stem = file_stem(path);
    let mut folders = path_parts(path).skip(1);
    let is_in_project =
        folders.next().is_some_and(|folder| folder.starts_with('-')) || folders.next() == Some("projects");
    let is_in_place = if stem.starts_with("agent-") {
        is_in_project || path_parts(path).any(|folder| folder == "subagents")
    } else {
        is_in_project && is_uuid(stem)
    };
    is_in_place && is_named_jsonl(path)
}

fn telling_folders(path: &str) -> &str {
    let of_subagent =
        height_of(path, |folder| matches!(folder, "subagents" | "workflows") || folder.starts_with("wf_"));
    // A copy that lies in a folder of its session's name is preferred to one that does not.
    let of_session = path_parts(path).nth(1).is_some_and(is_uuid);
    // A subagent's id can be short, so it ties files only within a project's folder, which is a path with dashes.
    let of_project = path_parts(path).nth(1).is_some_and(|folder| folder.starts_with('-') || folder.contains("--"));
    let by_parent = of_session || of_project;
    last_folders(path, of_subagent.map_or(by_parent.into(), |height| height + 1))
}

fn saved_output(path: &str) -> Option<(&str, &str)> {
    let mut parts = path_parts(path);
    let name = parts.next()?;
    if parts.next()? != SAVED_OUTPUTS {
        return None;
    }
    Some((parts.next().unwrap_or_default(), name.trim_end_matches(".gz").trim_end_matches(".zst")))
}

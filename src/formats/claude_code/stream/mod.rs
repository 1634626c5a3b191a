//! What `claude -p` prints, as a CI job saves it: the whole stream, or only its last record, the result.
//!
//! A model-written sample, with one call whose output only the result has in full:
//!
//! ```text
//! {"type":"system","subtype":"init","session_id":"s1","uuid":"u1","cwd":"/app","claude_code_version":"2.1.285"}
//! {"type":"assistant","session_id":"s1","uuid":"u2","parent_tool_use_id":null,"message":{"id":"msg_1",
//!     "model":"claude-sonnet-5","content":[{"type":"text","text":"Done."}],"usage":{"input_tokens":100,"output_tokens":3}}}
//! {"type":"result","session_id":"s1","uuid":"u3","result":"Done.","usage":{"input_tokens":100,"output_tokens":20},
//!     "modelUsage":{"claude-sonnet-5":{"inputTokens":100,"outputTokens":20}}}
//! ```
//!
//! Messages are as in a transcript, so `scan` makes a transcript's events of them, and that reader's parts do the rest.
//! A *run* is the records that lead up to one result. `runs` finds them, and `totals` counts their results.

mod runs;
mod scan;
mod totals;

use std::cmp::Reverse;

use foldhash::HashSet;
pub use scan::ClaudeStream;
pub use totals::RunResult;

use super::event::Event;
use super::interrupts::Interrupts;
use super::piece::Piece;
use super::sidecars::Sidecars;
use super::stretch::{Stretch, stretches};
use super::{index, load, outline, sessions};
use crate::formats::Ties;
use crate::formats::index::Resolved;
use crate::formats::info::FormatInfo;
use crate::formats::places::Fragment;
use crate::formats::reader::{Claim, Reader, ResolveReport};
use crate::formats::remarks::Remarks;
use crate::input::{Json, fields};
use crate::session::{Activity, EventNo, EventSummary, Intake, Name, Outcome, SessionIndex};

impl Reader for ClaudeStream {
    const INFO: &'static FormatInfo = &FormatInfo {
        telltales: &["\"parent_tool_use_id\"", "\"total_cost_usd\"", "\"claude_code_version\""],
        signatures: &[
            r#""session_id" "parent_tool_use_id""#,
            r#""session_id" "claude_code_version""#,
            r#""session_id" "modelUsage""#,
            r#""session_id" "total_cost_usd""#,
        ],
        is_printed: true,
        ..FormatInfo::named("claude-stream")
    };

    type Event = Event;

    fn claim(record: Json<'_>, _path: &str) -> Claim {
        fields!(record; kind = "type", session = "session_id", of_transcript = "sessionId");
        if session.str().is_none() || of_transcript.is_some() {
            return Claim::No;
        }
        // Other agents print records of the same types.
        let has = |key| record.get(key).exists();
        match kind.text() {
            "user" | "assistant" if has("parent_tool_use_id") => Claim::Yes,
            "system" if has("claude_code_version") => Claim::Yes,
            "result" if has("modelUsage") || has("total_cost_usd") => Claim::Yes,
            "user" | "assistant" | "system" | "result" | "rate_limit_event" => Claim::Weak,
            _ => Claim::No,
        }
    }

    fn new(_path: &str, intake: Intake) -> Self {
        ClaudeStream::start(intake)
    }

    fn scan(&mut self, part: Json<'_>, remarks: &mut Remarks) -> Option<Event> {
        self.event(part, remarks)
    }

    fn summary(&self, part: Json<'_>, _event: &Event, intake: Intake) -> EventSummary {
        let mut outline = outline::outline(part);
        outline.text = outline.text.take().or_else(|| part.get("result").nonempty().map(str::to_owned));
        outline.into_summary(intake)
    }

    fn tie(file: &Fragment<'_, Event>, ties: &mut Ties) {
        for run in file.events.chunk_by(|a, b| a.context.session == b.context.session) {
            ties.add_session(&run[0].context.session);
        }
        sessions::tie_responses(file, ties);
    }

    fn resolve(fragments: &[Fragment<'_, Event>], report: &mut ResolveReport) -> Vec<Resolved> {
        let logs = sessions::settled_logs(&in_order(fragments), fragments, report);
        let (sidecars, interrupts) = (Sidecars::gather(fragments), Interrupts::settle(&logs, fragments));
        let runs = runs::Runs::find(fragments);
        let mut sessions = Vec::new();
        for logs in logs.chunk_by(|a, b| a.session() == b.session()) {
            if let Some((mut session, _)) = index::build(logs, fragments, &sidecars, &interrupts, runs::turn_starts) {
                totals::settle(&mut session, fragments, &runs);
                sessions.push(session);
            }
        }
        sessions
    }

    fn load(index: &SessionIndex, mut events: Vec<(EventNo, Event)>, intake: Intake) -> Activity {
        apply_denials(&mut events);
        load::load(index, events, intake)
    }
}

/// A session's runs by their times. Those without any follow, by their running totals.
fn in_order<'a>(fragments: &[Fragment<'a, Event>]) -> Vec<Stretch<'a>> {
    let mut stretches = stretches(fragments);
    stretches.sort_by_cached_key(|stretch| {
        let Stretch { context, start, length, .. } = *stretch;
        let result = stretch.places().find_map(|place| RunResult::of(place.of(fragments)));
        let total = result.map(RunResult::tokens).filter(|tokens| *tokens > 0).unwrap_or(u64::MAX);
        (&context.session, &context.agent, start.is_none(), start, total, Reverse(length))
    });
    stretches
}

/// A result lists the calls that were refused. That list marks the calls' own records, and stands in for missing ones.
fn apply_denials(events: &mut [(EventNo, Event)]) {
    let (mut denied, mut recorded) = (HashSet::<Name>::default(), HashSet::<Name>::default());
    for (_, event) in &*events {
        let ids = if RunResult::of(event).is_some() { &mut denied } else { &mut recorded };
        let pieces = event.extra.iter().flat_map(|extra| &extra.pieces);
        ids.extend(pieces.filter_map(tool_id).cloned());
    }
    for (_, event) in events {
        let is_result = RunResult::of(event).is_some();
        let Some(extra) = &mut event.extra else { continue };
        if is_result {
            extra.pieces.retain(|piece| tool_id(piece).is_none_or(|id| !recorded.contains(id)));
        }
        for piece in &mut extra.pieces {
            if let Piece::Answer { answer, .. } = piece
                && answer.id.as_ref().is_some_and(|id| denied.contains(id))
            {
                answer.outcome = Outcome::Denied;
            }
        }
    }
}

fn tool_id(piece: &Piece) -> Option<&Name> {
    match piece {
        Piece::ToolCall(call) => Some(&call.id),
        Piece::Answer { answer, .. } => answer.id.as_ref(),
        _ => None,
    }
}

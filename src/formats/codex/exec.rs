//! What `codex exec --json` prints: one run of a thread, with no prompt, model, folder or time.
//!
//! A model-written sample:
//!
//! ```text
//! {"type":"thread.started","thread_id":"01a114f2-8300-7502-ac84-8d9752b58ed9"}
//! {"type":"turn.started"}
//! {"type":"item.completed","item":{"id":"item_0","type":"command_execution","command":"/bin/bash -lc ls",
//!     "aggregated_output":"README.md","exit_code":0,"status":"completed"}}
//! {"type":"item.completed","item":{"id":"item_1","type":"agent_message","text":"There is one file."}}
//! {"type":"turn.completed","usage":{"input_tokens":900,"cached_input_tokens":800,"output_tokens":20}}
//! ```
//!
//! `usage` is the thread's total so far, earlier runs included. `simple::runs` drops the copies and counts it once.

use super::{outcomes, usage};
use crate::formats::agents::codex::{PRINTED_COMMAND, TOOLS};
use crate::formats::agents::{ToolSpec, ToolTable};
use crate::formats::info::FormatInfo;
use crate::formats::reader::Claim;
use crate::formats::shared::hash::{hash, mix};
use crate::formats::shared::ids::{intact, time_of_uuid};
use crate::formats::shared::paths::file_stem;
use crate::formats::simple::{Contents, Ending, Heading, Response, SimpleFormat};
use crate::input::{Json, fields};
use crate::session::{Action, BlindSpot, Name, Outcome, Purpose, Role, SessionIndex};

const NO_MODEL: &str = "Saved `codex exec` output names no model, so its tokens have no list price";
const UNFINISHED: &str = "A run of `codex exec` failed or was killed before its total, so tokens are a lower bound";
const SUBAGENTS: &str = "Not counted: the subagents of `codex exec`, which its output has no usage for";

pub struct CodexExec {
    /// The file's name, which stands for a thread whose id is lost.
    file: Name,
    run: Option<Run>,
}

#[derive(Default)]
struct Run {
    thread: Option<Name>,
    /// A hash of the run's records so far.
    trail: u64,
    /// Hashes of the latest error and the latest plan. Both are printed again when the turn ends.
    error: Option<u64>,
    plan: Option<u64>,
}

impl SimpleFormat for CodexExec {
    const TOOLS: &'static ToolTable = &TOOLS;
    const INFO: &'static FormatInfo = &FormatInfo {
        telltales: &["\"thread.started\"", "\"item.completed\"", "\"turn.completed\""],
        signatures: &[r#""thread.started""#, r#""item.started""#, r#""item.completed""#, r#""turn.completed""#],
        is_printed: true,
        ..FormatInfo::named("codex-exec")
    };

    fn claim(record: Json<'_>, _path: &str) -> Claim {
        match record.get("type").text() {
            "thread.started" if record.get("thread_id").exists() => Claim::Yes,
            "item.started" | "item.completed" if record.get("item").get("type").exists() => Claim::Yes,
            "turn.completed" if record.get("usage").get("cached_input_tokens").exists() => Claim::Yes,
            "turn.started" | "turn.completed" | "turn.failed" | "item.updated" => Claim::Weak,
            _ => Claim::No,
        }
    }

    fn new(path: &str) -> CodexExec {
        CodexExec { file: file_stem(path).into(), run: None }
    }

    fn read(&mut self, record: Json<'_>, contents: &mut Contents<'_>) -> Option<Heading> {
        fields!(record; kind = "type", thread = "thread_id", item = "item", usage = "usage", error = "error");
        let kind = kind.text();
        let is_item = matches!(kind, "item.started" | "item.updated" | "item.completed");
        if !is_item && !matches!(kind, "thread.started" | "turn.started" | "turn.completed" | "turn.failed" | "error") {
            contents.remarks.unknown(kind);
            return None;
        }
        contents.kind(&[kind, item.get("type").text()]);
        if kind == "thread.started" {
            self.run = None;
        }
        let run = self.run.get_or_insert_with(|| {
            let thread = contents.name(intact(thread));
            contents.run(thread.is_some());
            Run { thread, ..Run::default() }
        });
        match kind {
            "turn.started" => contents.unrecorded_prompt(),
            "turn.completed" => run.read_total(usage, contents),
            "turn.failed" | "error" => run.read_error(error.or(record), kind == "turn.failed", contents),
            _ if is_item => run.read_item(item, kind == "item.completed", contents),
            _ => {}
        }
        run.trail = mix(run.trail, record.fingerprint(0));
        let at = run.thread.as_deref().and_then(time_of_uuid);
        let session = run.thread.as_ref().unwrap_or(&self.file).clone();
        Some(Heading { session, id: run.trail, at, ..Heading::default() })
    }

    fn amend(session: &mut SessionIndex) {
        // Every event has its thread's start for a time, which is good for dating it and for nothing else.
        session.blind_spots.insert(BlindSpot::Times);
        session.interrupts = None;
        let notes = [
            (NO_MODEL, session.calls.iter().any(|call| call.is_unitemised)),
            (UNFINISHED, session.calls.iter().any(|call| call.incomplete && !call.usage.is_known())),
            // Elsewhere a missing subagent is taken to be within the total, but a thread's total is only its own.
            (SUBAGENTS, std::mem::take(&mut session.missing_subagents) > 0),
        ];
        session.notes.extend(notes.into_iter().filter(|(_, applies)| *applies).map(|(note, _)| note.to_owned()));
    }
}

impl Run {
    /// Codex prints zeros if it was told no usage, and those are no total.
    fn read_total(&self, counters: Json<'_>, contents: &mut Contents<'_>) {
        let Some(total) = usage::thread_total(counters, contents.remarks) else { return };
        contents.call(Response {
            key: mix(self.thread.as_deref().map_or(0, hash), total.hash(0)),
            purpose: Purpose::Side,
            usage: Some(total.disjoint()),
            is_unitemised: true,
            is_incomplete: total.is_incomplete,
            ..Response::default()
        });
    }

    fn read_error(&mut self, error: Json<'_>, ends_turn: bool, contents: &mut Contents<'_>) {
        let message = error.get("message").or(error).nonempty().unwrap_or(crate::formats::REQUEST_FAILED);
        let is_repeat = self.error.replace(hash(message)) == Some(hash(message));
        if !(ends_turn && is_repeat) {
            contents.failure(None, None, None, message);
        }
    }

    /// Tools get the names that they have in a rollout, so that each is one row whichever of the two was read.
    fn read_item(&mut self, item: Json<'_>, has_ended: bool, contents: &mut Contents<'_>) {
        fields!(item; id = "id", kind = "type", text = "text", tool = "tool", result = "result", error = "error");
        let (id, tool) = (id.text(), tool.text());
        let mut add = |name: &str, spec, arguments, output| {
            contents.add_tool_call(id, name, spec, arguments, None);
            if has_ended {
                contents.tool_result(id, output, outcomes::of_end(item), Ending::WithRecord);
            }
        };
        let nothing = Json::default();
        match kind.text() {
            "command_execution" => {
                add("exec_command", PRINTED_COMMAND, item.get("command"), item.get("aggregated_output"));
            }
            "file_change" => add("apply_patch", ToolSpec::listing("changes"), item, nothing),
            "mcp_tool_call" => {
                let name = format!("mcp__{}__{tool}", item.get("server").text());
                add(&name, ToolSpec::UNLISTED, item.get("arguments"), error.get("message").or(result.get("content")));
            }
            "todo_list" => {
                let plan = Some(item.get("items").fingerprint(0));
                if std::mem::replace(&mut self.plan, plan) != plan {
                    contents.tool_call(id, "update_plan", item, None);
                    contents.tool_result(id, nothing, Outcome::Succeeded, Ending::WithRecord);
                }
            }
            // The other items are whole only at their end.
            _ if !has_ended => {}
            "web_search" => add("web_search", TOOLS.spec("web_search"), item, nothing),
            "collab_tool_call" => match tool {
                "spawn_agent" => add(tool, ToolSpec::new(Action::Spawn, "prompt"), item, nothing),
                "wait" => add("wait_agent", TOOLS.spec("wait_agent"), item, nothing),
                _ => add(tool, ToolSpec::new(Action::Other, "prompt"), item, nothing),
            },
            "agent_message" => contents.message(Role::Assistant, text),
            "reasoning" => contents.message(Role::Reasoning, text),
            // A warning, after which the run goes on.
            "error" => contents.message(Role::System, item.get("message")),
            other => contents.remarks.unknown(&format!("item.completed/{other}")),
        }
    }
}

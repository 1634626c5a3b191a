//! Reduces each printed record to the [`Event`] that a transcript would have for it.

use foldhash::{HashMap, HashSet};

use super::totals::RunResult;
use crate::formats::REQUEST_FAILED;
use crate::formats::activity::{Answer, ToolCall, http_status};
use crate::formats::agents::claude_code::TOOLS;
use crate::formats::agents::claude_code::markers::{Notice, ResultMarks};
use crate::formats::claude_code::envelope::Envelope;
use crate::formats::claude_code::event::{Event, Kind, Mark};
use crate::formats::claude_code::limits::Refusal;
use crate::formats::claude_code::piece::Piece;
use crate::formats::claude_code::scan::ClaudeCode;
use crate::formats::remarks::Remarks;
use crate::formats::shared::hash::{hash, mix};
use crate::formats::shared::ids::intact;
use crate::input::{Json, fields};
use crate::session::{Evidence, Intake, Name, Outcome, ProblemKind, Role, Time};

/// The state of one file's scan.
pub struct ClaudeStream {
    intake: Intake,
    /// Reads the messages, and collects each record's marks and pieces.
    lines: ClaudeCode,
    /// By a hash of the session's id, since runs that share a log can take turns in it.
    processes: HashMap<u64, Process>,
    subagents: HashSet<u64>,
}

/// What a session's latest `init` says, which no other record repeats.
#[derive(Default)]
struct Process {
    cwd: Option<Name>,
    version: Option<Name>,
    model: Option<Name>,
    last_id: u64,
    run: Run,
}

/// What has been printed since the last `init` or result.
#[derive(Default)]
struct Run {
    latest_time: Option<Time>,
    /// The main agent's messages are in the file, so the result's text only repeats the last.
    has_answered: bool,
    /// A refusal that has no time until a record gives one.
    refusal: Option<Refusal>,
    was_refused: bool,
}

impl ClaudeStream {
    pub(super) fn start(intake: Intake) -> ClaudeStream {
        // The file's name is the user's, and says nothing.
        let lines = ClaudeCode::start("", intake);
        ClaudeStream { intake, lines, processes: HashMap::default(), subagents: HashSet::default() }
    }

    pub(super) fn event(&mut self, record: Json<'_>, remarks: &mut Remarks) -> Option<Event> {
        fields!(record; kind = "type", subtype = "subtype", session = "session_id", uuid = "uuid", message = "message",
            spawn = "parent_tool_use_id", timestamp = "timestamp", details = "tool_use_result", injected = "isSynthetic");
        let type_name = kind.text();
        let is_known = matches!(type_name, "system" | "assistant" | "user" | "result" | "rate_limit_event");
        let Some(session) = session.nonempty().filter(|_| is_known) else {
            if is_known && (spawn.exists() || record.get("modelUsage").is_some()) {
                remarks.problem(ProblemKind::BadValue, format!("{type_name} record has no session_id; left out"));
            } else {
                remarks.unknown(type_name);
            }
            return None;
        };
        let mut process = self.processes.remove(&hash(session)).unwrap_or_default();
        if type_name == "system" && subtype.text() == "init" {
            let name = |key| record.get(key).nonempty().map(Name::from);
            let (cwd, version, model) = (name("cwd"), name("claude_code_version"), name("model"));
            process = Process { cwd, version, model, ..Process::default() };
        }
        // A subagent is known only by the tool call that started it.
        let agent = spawn.nonempty().filter(|_| type_name != "result");
        let context = self.lines.context(Envelope {
            session,
            uuid: uuid.nonempty(),
            parent: Json::default(),
            agent,
            is_sidechain: None,
            cwd: process.cwd.as_deref(),
            branch: None,
            version: process.version.as_deref(),
            is_forked: false,
            is_background: false,
        });
        let mut at = remarks.time(timestamp);
        process.run.latest_time = at.or(process.run.latest_time);
        let kind = match type_name {
            "assistant" => {
                process.run.has_answered |= agent.is_none();
                self.lines.assistant(record, message, &context, remarks)
            }
            "user" if injected.is_true() && !details.is_some() => self.lines.injected(message.get("content")),
            "user" => self.lines.user(record, message.get("content"), details, &context),
            "system" => self.system(record),
            "result" => {
                at = process.run.latest_time;
                self.result(record, &process, remarks)
            }
            _ => {
                process.run.refusal = Refusal::read(record.get("rate_limit_info")).or(process.run.refusal.take());
                Kind::Bookkeeping
            }
        };
        self.add_refusal(&mut process.run);
        if let Some(tool) = agent.filter(|tool| self.subagents.insert(mix(hash(session), hash(tool)))) {
            let link = Mark::Link { evidence: Evidence::Progress, child: tool.into(), tool: tool.into() };
            self.lines.extra.marks.push(link);
        }
        // A result can be saved apart from its stream, so its id must not depend on what precedes it.
        let place = if type_name == "result" { 0 } else { process.last_id };
        let id = intact(uuid).nonempty().map_or_else(|| mix(place, record.fingerprint(0)), hash);
        process.last_id = id;
        if type_name == "result" {
            process.run = Run::default();
        }
        self.processes.insert(hash(session), process);
        Some(Event { id, at, context, kind, extra: self.lines.take_extra() })
    }

    /// A refusal's own record outranks the wording of the notice that follows it.
    fn add_refusal(&mut self, run: &mut Run) {
        run.was_refused |= run.refusal.is_some();
        if run.was_refused {
            self.lines.extra.marks.retain(|mark| !matches!(mark, Mark::LimitHit(_)));
        }
        if let Some(at) = run.latest_time {
            self.lines.extra.marks.extend(run.refusal.take().map(|refusal| refusal.at(at)));
        }
    }

    fn system(&mut self, record: Json<'_>) -> Kind {
        match record.get("subtype").text() {
            "init" => {
                self.lines.extra.marks.push(Mark::RunStart);
                // Nobody is there to be asked for permission.
                self.lines.add_piece(Piece::Mode { asks: false });
                Kind::Other
            }
            "compact_boundary" => {
                fields!(record.get("compact_metadata"); duration = "duration_ms", trigger = "trigger",
                    before = "pre_tokens", after = "post_tokens");
                self.lines.boundary(duration, trigger, before, after)
            }
            "api_retry" => {
                fields!(record; pause = "retry_delay_ms", status = "error_status", error = "error");
                let message = self.intake.whole(error.nonempty().unwrap_or(REQUEST_FAILED));
                let pause_ms = pause.float().unwrap_or(0.0) as i64;
                self.lines.add_piece(Piece::Failure { pause_ms, status: http_status(status), message });
                Kind::Other
            }
            "task_notification" => {
                fields!(record; task = "task_id", tool = "tool_use_id");
                let tool_id = tool.nonempty().map(Name::from);
                let notice = Notice { from: task.text().into(), tool_id, is_message: false, fingerprint: 0 };
                self.lines.add_piece(Piece::Notice { notice, is_delivered: true });
                Kind::Other
            }
            _ => Kind::Bookkeeping,
        }
    }

    fn result(&mut self, record: Json<'_>, process: &Process, remarks: &mut Remarks) -> Kind {
        fields!(record; subtype = "subtype", text = "result", errors = "errors", denials = "permission_denials");
        let result = RunResult::read(record, process.model.as_ref(), remarks);
        let has_failed = result.has_failed;
        self.lines.extra.marks.push(Mark::RunEnd(Box::new(result)));
        if !self.intake.wants_spans() {
            return Kind::TurnEnd;
        }
        for denial in denials.items() {
            fields!(denial; id = "tool_use_id", name = "tool_name", input = "tool_input");
            let Some(id) = id.nonempty() else { continue };
            let call = ToolCall::new(id, name.text(), TOOLS.spec(name.text()), input, self.intake);
            let answer = Answer { is_by_rule: true, ..Answer::new(Some(id), "", Outcome::Denied, self.intake) };
            self.lines.add_piece(Piece::ToolCall(call));
            self.lines.add_piece(Piece::Answer { answer, marks: ResultMarks::default(), child: None, workflow: None });
        }
        if !process.run.has_answered {
            self.lines.add_message(if has_failed { Role::System } else { Role::Assistant }, text.text(), false);
        }
        if subtype.text().starts_with("error") {
            let causes: Vec<&str> = [subtype].into_iter().chain(errors.items()).filter_map(Json::nonempty).collect();
            self.lines.add_message(Role::System, &causes.join("\n"), false);
        }
        Kind::TurnEnd
    }
}

//! Reduces each line of a transcript to an [`Event`].

use std::sync::Arc;

use super::content::{attachments, text_of};
use super::envelope::{Contexts, Envelope};
use super::event::{Context, Event, Extra, Kind, MODEL_CALLS, Mark, Meta, Sender, TitleRank};
use super::model_calls::ModelCalls;
use super::piece::Piece;
use super::response::Response;
use super::senders::sender;
use super::teammates::member_key;
use super::tool_ids::{ToolIds, is_call};
use super::tool_marks::ToolMarks;
use super::totals::RunningTotal;
use super::{body, context, limits};
use crate::formats::activity::http_status;
use crate::formats::agents::claude_code::{markers, prompts};
use crate::formats::remarks::{Remarks, plausible_time};
use crate::formats::shared::hash::{hash, mix};
use crate::formats::shared::ids::is_redacted;
use crate::formats::shared::intern::Names;
use crate::formats::shared::paths::{file_stem, path_parts};
use crate::input::{Json, fields};
use crate::session::{Addition, AdditionKind, Evidence, Intake, Name, ProblemKind, Role};

/// Record types that hold nothing we count.
const BOOKKEEPING: &[&str] = &[
    "agent-color",
    "agent-name",
    "agent-setting",
    "api-request-blob",
    "api-request-route",
    "atis-latch",
    "attribution-snapshot",
    "bridge-session",
    "call-started",
    "content-replacement",
    "file-history-delta",
    "file-history-snapshot",
    "frame-link",
    "last-prompt",
    "launched",
    "mode",
    "permission-mode",
    "started",
    "tag",
    "tools-used",
    "worktree-state",
];

/// The state of one file's scan.
pub struct ClaudeCode {
    intake: Intake,
    /// The session whose folder the file is in.
    folder_session: Option<Name>,
    is_meta_file: bool,
    /// The file is a workflow's journal, whose lines are about the workflow's agents.
    is_journal: bool,
    names: Names,
    contexts: Contexts,
    /// The context for the line that the last record embeds.
    embedded: Option<Arc<Context>>,
    /// The latest response, which the next line shares if it reports the same.
    response: Option<Arc<Response>>,
    /// The id of the main agent's last line, from which the ids of the lines without a `uuid` after it are made.
    last_main_line: u64,
    has_conversation: bool,
    /// A prompt has given the session a title, so no later one will.
    has_title: bool,
    /// A hash of what the latest request opened with.
    shape: Option<u64>,
    model_calls: ModelCalls,
    tool_ids: ToolIds,
    tool_marks: ToolMarks,
    /// What the line being scanned holds beyond its kind.
    pub(super) extra: Extra,
}

impl ClaudeCode {
    pub(super) fn start(path: &str, intake: Intake) -> ClaudeCode {
        ClaudeCode {
            intake,
            folder_session: path_parts(path).skip_while(|part| *part != "subagents").nth(1).map(Name::from),
            is_meta_file: path.contains(".meta.json"),
            is_journal: file_stem(path) == "journal" && path_parts(path).any(|part| part == "workflows"),
            names: Names::default(),
            contexts: Contexts::new(path),
            embedded: None,
            response: None,
            last_main_line: 0,
            has_conversation: false,
            has_title: false,
            shape: None,
            model_calls: ModelCalls::default(),
            tool_ids: ToolIds::default(),
            tool_marks: ToolMarks::default(),
            extra: Extra::default(),
        }
    }

    pub(super) fn event(&mut self, line: Json<'_>, remarks: &mut Remarks) -> Option<Event> {
        // All fields are bound in one pass over the line, since this runs for every line of an archive.
        fields!(line; kind = "type", uuid = "uuid", parent = "parentUuid", timestamp = "timestamp", session = "sessionId",
            sidechain = "isSidechain", agent = "agentId", cwd = "cwd", branch = "gitBranch", version = "version",
            forked = "forkedFrom", session_kind = "sessionKind", message = "message", meta = "isMeta",
            details = "toolUseResult", summary = "isCompactSummary", cost = "costUSD");
        let context = match (self.embedded.take(), session.nonempty()) {
            (Some(embedded), _) => embedded,
            (None, None) => return self.sidecar(line, kind.text(), remarks),
            (None, Some(_)) if self.is_journal => return self.sidecar(line, kind.text(), remarks),
            (None, Some(session)) => self.context(Envelope {
                session,
                uuid: uuid.nonempty(),
                parent,
                agent: agent.nonempty(),
                is_sidechain: sidechain.bool(),
                cwd: cwd.nonempty(),
                branch: branch.nonempty(),
                version: version.nonempty(),
                is_forked: forked.is_some(),
                is_background: session_kind.text() == "bg",
            }),
        };
        let is_main = context.agent.is_none();
        self.extra.pieces.extend(body::wait_clue(line, kind.text(), self.intake));
        let kind = match kind.text() {
            _ if context.agent.as_deref() == Some(MODEL_CALLS) => self.model_calls.scan(line, &mut self.names, remarks),
            "api-request" => self.request(line),
            "assistant" => self.assistant(line, message, &context, remarks),
            "user" if summary.is_true() => self.summary(message.get("content")),
            "user" if meta.is_true() => self.injected(message.get("content")),
            "user" => self.user(line, message.get("content"), details, &context),
            "attachment" => self.attachment(line, is_main),
            "system" => self.system(line),
            "progress" => self.progress(line, &context),
            other => self.bookkeeping(line, other, remarks),
        };
        self.extra.marks.extend(remarks.dollars("costUSD", cost).map(Mark::LineCost));

        let uuid = uuid.nonempty().map(|uuid| if is_redacted(uuid) { line.fingerprint(0) } else { hash(uuid) });
        if uuid.is_some() && !std::mem::replace(&mut self.has_conversation, true) && parent.is_some() {
            self.add_gap();
        }
        let id = uuid.unwrap_or_else(|| mix(self.last_main_line, line.fingerprint(0)));
        if is_main && (uuid.is_some() || !kind.is_bookkeeping()) {
            self.last_main_line = id;
        }
        let written_at = remarks.time(timestamp);
        // Injected lines can keep a time from hours before.
        let at = if meta.is_true() { None } else { written_at };
        Some(Event { id, at, context, kind, extra: self.take_extra() })
    }

    pub(super) fn context(&mut self, envelope: Envelope<'_>) -> Arc<Context> {
        if !self.contexts.is_in_session(envelope.session) {
            self.last_main_line = 0;
            self.has_title = false;
        }
        self.contexts.of(envelope)
    }

    pub(super) fn take_extra(&mut self) -> Option<Box<Extra>> {
        if self.extra.marks.is_empty() && self.extra.pieces.is_empty() {
            return None;
        }
        self.extra.marks.shrink_to_fit();
        Some(Box::new(std::mem::take(&mut self.extra)))
    }

    pub(super) fn add_piece(&mut self, piece: Piece) {
        if self.intake.wants_spans() {
            self.extra.pieces.push(piece);
        }
    }

    pub(super) fn add_message(&mut self, role: Role, text: &str, is_injected: bool) {
        self.extra.pieces.extend(body::message(role, text, is_injected, self.intake));
    }

    fn add_to_context(&mut self, additions: impl FnOnce(Intake) -> Vec<Addition>) {
        if self.intake.wants_bodies() {
            self.add_piece(Piece::Additions(additions(self.intake)));
        }
    }

    fn add_gap(&mut self) {
        self.add_to_context(|_| vec![Addition::new(AdditionKind::Gap, None, 0)]);
    }

    fn request(&mut self, line: Json<'_>) -> Kind {
        let shape = line.get("shapeHash").nonempty().map(hash);
        if std::mem::replace(&mut self.shape, shape).is_some_and(|earlier| Some(earlier) != shape) {
            self.extra.marks.push(Mark::NewInstructions);
        }
        Kind::Request(hash(line.get("id").text()))
    }

    /// A record that names no session.
    fn sidecar(&mut self, record: Json<'_>, type_name: &str, remarks: &mut Remarks) -> Option<Event> {
        let mut context = Context { session: self.folder_session.clone().unwrap_or_default(), ..Context::default() };
        let mut kind = Kind::Sidecar;
        let mut at = None;
        match type_name {
            "summary" => {
                let title = self.summary_title(record)?;
                self.extra.marks.push(title);
            }
            "" if self.is_meta_file => {
                context.agent = self.contexts.file_agent.clone();
                self.extra.marks.push(Mark::Meta(Box::new(meta(record, self.intake))));
            }
            // A line of a workflow's journal.
            "result" if self.folder_session.is_some() => {
                context.agent = Some(record.get("agentId").nonempty()?.into());
                kind = Kind::Bookkeeping;
                at = plausible_time(record.get("timestamp"));
                self.add_piece(Piece::Finished);
            }
            "user" | "assistant" => {
                remarks.problem(ProblemKind::BadValue, format!("{type_name} record has no sessionId; left out"));
                return None;
            }
            _ => {
                // The record is looked at only to report an unknown type. What it says belongs to no session.
                self.bookkeeping(record, type_name, remarks);
                self.extra = Extra::default();
                return None;
            }
        }
        Some(Event { id: record.fingerprint(0), at, context: Arc::new(context), kind, extra: self.take_extra() })
    }

    pub(super) fn assistant(
        &mut self,
        line: Json<'_>,
        message: Json<'_>,
        context: &Context,
        remarks: &mut Remarks,
    ) -> Kind {
        fields!(message; model = "model", content = "content", diagnostics = "diagnostics");
        // The program writes such responses itself, for errors and notices.
        if model.text() == "<synthetic>" {
            self.extra.marks.extend(limits::hit(line, &text_of(content)));
            if line.get("isApiErrorMessage").is_true() || line.get("error").nonempty().is_some() {
                let status = http_status(line.get("apiErrorStatus"));
                let message = self.intake.whole(&text_of(content));
                self.add_piece(Piece::Failure { pause_ms: 0, status, message });
            } else {
                self.add_message(Role::Assistant, &text_of(content), true);
            }
            return Kind::Other;
        }
        if matches!(diagnostics.get("cache_miss_reason").get("type").text(), "tools_changed" | "system_changed") {
            self.extra.marks.push(Mark::NewInstructions);
        }
        let response = Response::read(line, message, &mut self.names, remarks);
        let new_ids = self.tool_ids.of_calls(line, content, &response, context);
        for (position, block) in content.items().filter(|block| is_call(*block)).enumerate() {
            let new_id = new_ids.get(position).map(|id| &**id);
            self.extra.marks.extend(self.tool_marks.of_call(block, new_id, self.intake));
        }
        if self.intake.wants_spans() {
            let mut new_ids = new_ids.into_iter();
            for mut piece in body::response(content, self.intake) {
                if let Piece::ToolCall(call) = &mut piece
                    && let Some(id) = new_ids.next()
                {
                    call.id = id;
                }
                self.extra.pieces.push(piece);
            }
        }
        let shared = self.response.take().filter(|last| **last == response).unwrap_or_else(|| Arc::new(response));
        self.response = Some(shared.clone());
        Kind::Response(shared)
    }

    fn summary(&mut self, content: Json<'_>) -> Kind {
        let text = self.intake.wants_bodies().then(|| self.intake.whole(&text_of(content)));
        self.add_piece(Piece::Summary(text));
        Kind::Summary
    }

    /// `details` is the line's `toolUseResult`.
    pub(super) fn user(&mut self, line: Json<'_>, content: Json<'_>, details: Json<'_>, context: &Context) -> Kind {
        let mut has_result = false;
        for block in content.items().filter(|block| block.get("type").text() == "tool_result") {
            has_result = true;
            let new_id = self.tool_ids.of_result(block, context);
            let child = self.tool_marks.add_result(block, new_id.as_deref(), details, &mut self.extra.marks);
            if self.intake.wants_spans() {
                let mut piece = body::answer(line, block, child, self.intake);
                if let Piece::Answer { answer, .. } = &mut piece {
                    answer.id = new_id.or(answer.id.take());
                }
                self.extra.pieces.push(piece);
            }
        }
        if has_result {
            self.injected(content);
            return Kind::Input { from: Sender::Tool, is_queued: false };
        }
        let is_main = context.agent.is_none();
        let from = self.input(line, line, content, is_main);
        if is_main {
            self.extra.marks.extend(member_key(line.get("teamName"), line.get("agentName")).map(Mark::Teammate));
        }
        Kind::Input { from, is_queued: false }
    }

    /// Text that is no tool result, on a `user` line or in a queued command. `about` says where it comes from.
    fn input(&mut self, line: Json<'_>, about: Json<'_>, content: Json<'_>, is_main: bool) -> Sender {
        let text = text_of(content);
        let attached = attachments(content);
        let from = sender(about, &text, attached > 0);
        if !matches!(from, Sender::Person | Sender::Command) {
            self.mark_program_text(&text);
            self.add_notices(&text, true);
            self.add_message(Role::User, &text, true);
            return from;
        }
        if is_main {
            let title = if self.has_title { None } else { self.intake.title(&prompts::as_typed(&text)) };
            self.has_title |= from == Sender::Person && title.is_some();
            let skill = if from == Sender::Command { prompts::skill(&text) } else { None };
            self.extra.marks.push(Mark::Prompt { title, parent: line.get("parentUuid").str().map(hash), skill });
        } else {
            self.extra.marks.push(Mark::Briefing(hash(text.trim())));
        }
        self.extra.pieces.extend(body::prompt(&text, attached, from == Sender::Command, self.intake));
        from
    }

    /// Text that the program sends in the user's name.
    pub(super) fn injected(&mut self, content: Json<'_>) -> Kind {
        let text = text_of(content);
        self.mark_program_text(&text);
        if text.starts_with("Your response above was cut off") {
            self.extra.marks.push(Mark::CutOff);
        }
        if ["<task-notification>", "<agent-message", "<teammate-message"].iter().any(|tag| text.contains(tag)) {
            self.add_notices(&text, true);
        }
        self.add_message(Role::User, &text, true);
        Kind::Other
    }

    fn mark_program_text(&mut self, text: &str) {
        if prompts::is_command_output(text) {
            self.extra.marks.push(Mark::CommandOutput);
        } else if prompts::opens_with_interruption(text) {
            self.extra.marks.push(Mark::Interrupt);
        }
    }

    fn add_notices(&mut self, text: &str, is_delivered: bool) {
        let (notices, has_ended) = match body::queued_notice(text) {
            Some((notice, has_ended)) => (vec![notice], has_ended),
            None => (markers::notices(text), true),
        };
        for notice in notices {
            if let Some(tool) = notice.tool_id.clone() {
                let child = notice.from.clone();
                self.extra.marks.push(Mark::Link { evidence: Evidence::Notification, child, tool });
            }
            if has_ended {
                self.add_piece(Piece::Notice { notice, is_delivered });
            }
        }
    }

    fn attachment(&mut self, line: Json<'_>, is_main: bool) -> Kind {
        let attachment = line.get("attachment");
        if attachment.get("type").text() != "queued_command" {
            self.add_to_context(|intake| context::of_attachment(line, intake));
            Kind::Other
        } else if attachment.get("isMeta").or(line.get("isMeta")).is_true() {
            self.injected(attachment.get("prompt"))
        } else {
            let about = if line.get("origin").or(line.get("promptSource")).is_some() { line } else { attachment };
            Kind::Input { from: self.input(line, about, attachment.get("prompt"), is_main), is_queued: true }
        }
    }

    fn system(&mut self, line: Json<'_>) -> Kind {
        match line.get("subtype").text() {
            "compact_boundary" => {
                fields!(line.get("compactMetadata"); duration = "durationMs", trigger = "trigger",
                    before = "preTokens", after = "postTokens");
                self.boundary(duration, trigger, before, after)
            }
            "turn_duration" => Kind::TurnEnd,
            "api_error" => {
                self.add_piece(body::failed_attempt(line, self.intake));
                Kind::Other
            }
            "stop_hook_summary" => {
                // Hooks run side by side.
                let durations = line.get("hookInfos").items().filter_map(|hook| hook.get("durationMs").int());
                if let Some(duration_ms) = durations.max() {
                    self.add_piece(Piece::Hooks { duration_ms });
                }
                Kind::Other
            }
            "local_command" if prompts::author(line.get("content").text()) == Some(prompts::Author::Command) => {
                self.add_message(Role::System, &prompts::as_typed(line.get("content").text()), true);
                Kind::Other
            }
            subtype => {
                if matches!(subtype, "" | "informational") {
                    self.extra.marks.extend(limits::hit(line, line.get("content").text()));
                }
                self.add_message(Role::System, line.get("content").text(), true);
                Kind::Other
            }
        }
    }

    /// A compaction has ended. `before` and `after` are the sizes of the context.
    pub(super) fn boundary(
        &mut self,
        duration: Json<'_>,
        trigger: Json<'_>,
        before: Json<'_>,
        after: Json<'_>,
    ) -> Kind {
        let tokens = |count: Json<'_>| count.int().and_then(|count| u64::try_from(count).ok());
        self.extra.marks.push(Mark::ContextSizes { before: tokens(before), after: tokens(after) });
        self.add_piece(Piece::Compaction { duration_ms: duration.int(), is_automatic: trigger.text() == "auto" });
        Kind::Boundary
    }

    /// Older versions copy a subagent's lines into its parent's file, each inside a progress record.
    fn progress(&mut self, line: Json<'_>, context: &Context) -> Kind {
        fields!(line.get("data"); kind = "type", agent = "agentId", message = "message");
        if kind.text() == "agent_progress" {
            let tool = line.get("parentToolUseID").text();
            let child = self.names.of(agent.nonempty().unwrap_or(tool));
            self.extra.marks.push(Mark::Link { evidence: Evidence::Progress, child: child.clone(), tool: tool.into() });
            if message.is_object() {
                self.embedded = Some(Arc::new(Context { agent: Some(child), is_embedded: true, ..context.clone() }));
            }
        }
        Kind::Other
    }

    fn bookkeeping(&mut self, line: Json<'_>, type_name: &str, remarks: &mut Remarks) -> Kind {
        match type_name {
            "custom-title" => self.add_title(TitleRank::Custom, line.get("customTitle")),
            "ai-title" => self.add_title(TitleRank::Generated, line.get("aiTitle")),
            "summary" => self.extra.marks.extend(self.summary_title(line)),
            "cost-state" => self.extra.marks.push(Mark::RunningTotal(Box::new(RunningTotal::read(line, remarks)))),
            "queue-operation" => {
                if line.get("operation").text() == "enqueue" {
                    self.add_notices(&text_of(line.get("content")), false);
                }
            }
            "pr-link" => {
                let number = || line.get("prNumber").int().map(|number| format!("#{number}"));
                if let Some(address) = line.get("prUrl").nonempty().map(str::to_owned).or_else(number) {
                    self.add_piece(Piece::PullRequest(self.intake.whole(&address)));
                }
            }
            "api-request-shape" => self.add_to_context(|intake| context::of_shape(line.get("shape"), intake)),
            "fork-context-ref" => self.add_gap(),
            known if BOOKKEEPING.contains(&known) => {}
            unknown => remarks.unknown(unknown),
        }
        Kind::Bookkeeping
    }

    fn add_title(&mut self, rank: TitleRank, title: Json<'_>) {
        if let Some(title) = self.intake.title(title.text()) {
            self.extra.marks.push(Mark::Title { rank, title });
        }
    }

    fn summary_title(&self, record: Json<'_>) -> Option<Mark> {
        let title = self.intake.title(record.get("summary").text())?;
        Some(Mark::SummaryTitle { leaf: hash(record.get("leafUuid").text()), title })
    }
}

fn meta(record: Json<'_>, intake: Intake) -> Meta {
    let name = |key| record.get(key).nonempty().map(Name::from);
    Meta {
        tool: name("toolUseId"),
        description: record.get("description").nonempty().map(|description| intake.whole(description)),
        kind: name("agentType"),
        parent: name("parentAgentId"),
        teammate: name("name"),
    }
}

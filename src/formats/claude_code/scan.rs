//! Reduces each line of a transcript to an [`Event`].

use std::num::NonZeroU64;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::body::{self, Piece, push_message, text_of};
use super::event::{Context, Event, Evidence, Extra, Kind, MODEL_CALLS, Mark, Meta, Sender, Spawn, TitleRank};
use super::prompt;
use super::response::Response;
use super::totals::RunningTotal;
use crate::formats::shared::intern::{Names};
use crate::formats::shared::paths::{file_stem, path_parts};
use crate::formats::shared::hash::{hash, mix};
use crate::formats::agents::claude_code::{markers};
use crate::session::{Intake};
use crate::formats::remarks::{Remarks};
use crate::input::{Json, fields};
use crate::session::text::headline;
use crate::session::{Labels, Name, ProblemKind, Purpose};

/// Record types that hold nothing we count.
const BOOKKEEPING: [&str; 8] = [
    "file-history-snapshot",
    "mode",
    "permission-mode",
    "agent-name",
    "bridge-session",
    "last-prompt",
    "fork-context-ref",
    "started",
];

pub struct ClaudeCode {
    intake: Intake,
    /// What the path says of the file: the session whose folder it is in, and the agent it is named after.
    folder_session: Option<Name>,
    file_agent: Option<Name>,
    is_meta: bool,
    names: Names,
    context: Arc<Context>,
    /// The context for the line that the last record embeds.
    embedded: Option<Arc<Context>>,
    response: Option<Arc<Response>>,
    /// The last line of the main agent, which places the bookkeeping after it.
    last_main_line: u64,
    /// The agent of each line of an inline sidechain.
    chains: HashMap<u64, Name>,
    /// The request that each line of a call outside the conversation descends from, and its model.
    model_calls: HashMap<u64, (u64, Name)>,
    /// Tool calls whose results matter to the index.
    searches: HashSet<u64>,
    spawns: HashSet<u64>,
}

impl ClaudeCode {
    pub(super) fn start(path: &str, intake: Intake) -> ClaudeCode {
        let (names, context, chains, searches, spawns) = Default::default();
        ClaudeCode {
            intake,
            folder_session: path_parts(path).skip_while(|part| *part != "subagents").nth(1).map(Name::from),
            file_agent: file_stem(path).strip_prefix("agent-").map(Name::from),
            is_meta: path.contains(".meta.json"),
            names,
            context,
            embedded: None,
            response: None,
            last_main_line: 0,
            chains,
            model_calls: HashMap::default(),
            searches,
            spawns,
        }
    }

    pub(super) fn event(&mut self, line: Json<'_>, remarks: &mut Remarks) -> Option<Event> {
        fields!(line; kind = "type", uuid = "uuid", parent = "parentUuid", timestamp = "timestamp", session = "sessionId",
            sidechain = "isSidechain", agent = "agentId", cwd = "cwd", branch = "gitBranch", forked = "forkedFrom",
            session_kind = "sessionKind", message = "message", request = "requestId", meta = "isMeta",
            details = "toolUseResult", summary = "isCompactSummary", cost = "costUSD");
        let embedded = self.embedded.take();
        let uuid_hash = uuid.nonempty().map(hash);
        let context = match (embedded, session.nonempty()) {
            (Some(context), _) => context,
            (None, Some(session)) => {
                let agent = match agent.nonempty() {
                    Some(agent) if sidechain.bool() != Some(false) || self.file_agent.is_some() => {
                        Some(self.names.of(agent))
                    }
                    _ if sidechain.is_true() => Some(self.inline_agent(uuid.text(), parent)),
                    _ => self.file_agent.clone().filter(|_| uuid_hash.is_none()),
                };
                let flags = (forked.is_some(), session_kind.text() == "bg");
                self.context(session, agent, [cwd.nonempty(), branch.nonempty()], flags)
            }
            (None, None) => return self.sidecar(line, kind.text(), remarks),
        };
        let mut extra = Extra::default();
        let is_main = context.agent.is_none();
        let kind = match kind.text() {
            _ if context.agent.as_deref() == Some(MODEL_CALLS) => self.model_call(line, remarks),
            "api-request" => Kind::Request(hash(line.get("id").text())),
            "assistant" => self.assistant(line, [request, uuid], message, &mut extra, remarks),
            "user" if summary.is_true() => {
                let text = (self.intake.wants_bodies()).then(|| text_of(message.get("content")).into());
                self.piece(&mut extra, || Piece::Summary(text));
                Kind::Summary
            }
            "user" if meta.is_true() => {
                if text_of(message.get("content")).starts_with("Your response above was cut off") {
                    extra.marks.push(Mark::CutOff);
                }
                self.injected(message.get("content"), &mut extra)
            }
            "user" => self.user(line, message.get("content"), details, is_main, &mut extra),
            "attachment" => self.attachment(line, is_main, &mut extra),
            "system" => self.system(line, &mut extra),
            "progress" => self.progress(line, &context, &mut extra),
            other => self.bookkeeping(line, other, &mut extra, remarks),
        };
        extra.marks.extend(remarks.dollars("costUSD", cost).map(Mark::LineCost));
        let id = uuid_hash.unwrap_or_else(|| mix(self.last_main_line, line.fingerprint(0)));
        if is_main && (uuid_hash.is_some() || !matches!(kind, Kind::Bookkeeping | Kind::Request(_))) {
            self.last_main_line = id;
        }
        // Injected lines can keep a time from hours before.
        let at = remarks.time(timestamp).filter(|_| !meta.is_true());
        Some(Event { id, at, context, kind, extra: boxed(extra) })
    }

    fn context(
        &mut self,
        session: &str,
        agent: Option<Name>,
        place: [Option<&str>; 2],
        flags: (bool, bool),
    ) -> Arc<Context> {
        let (last, [cwd, branch]) = (&*self.context, place);
        if *last.session != *session {
            self.last_main_line = 0;
        } else if last.agent == agent
            && (cwd.is_none() || (last.cwd.as_deref(), last.branch.as_deref()) == (cwd, branch))
            && (cwd.is_some() || branch.is_none())
            && (last.is_forked, last.is_background) == flags
        {
            return self.context.clone();
        }
        let (session, cwd, branch) = (self.names.of(session), self.names.maybe(cwd), self.names.maybe(branch));
        let (is_forked, is_background) = flags;
        self.context = Arc::new(Context { session, agent, cwd, branch, is_forked, is_background, is_embedded: false });
        self.context.clone()
    }

    /// The oldest versions write subagents into the main file, unnamed. Each is a chain, named here by its first line.
    fn inline_agent(&mut self, uuid: &str, parent: Json<'_>) -> Name {
        let chain = parent.str().and_then(|parent| self.chains.get(&hash(parent)));
        let agent = chain.or(self.file_agent.as_ref()).cloned().unwrap_or_else(|| uuid.into());
        self.chains.insert(hash(uuid), agent.clone());
        agent
    }

    /// A record that names no session.
    fn sidecar(&mut self, record: Json<'_>, kind: &str, remarks: &mut Remarks) -> Option<Event> {
        let name = |key| record.get(key).nonempty().map(Name::from);
        let mut context = Context { session: self.folder_session.clone().unwrap_or_default(), ..Context::default() };
        let mut event =
            Event { id: record.fingerprint(0), at: None, context: Arc::default(), kind: Kind::Sidecar, extra: None };
        let mut extra = Extra::default();
        match kind {
            "summary" => {
                let (leaf, title) = (hash(record.get("leafUuid").text()), headline(record.get("summary").text())?);
                extra.marks.push(Mark::SummaryTitle { leaf, title });
            }
            "" if self.is_meta => {
                context.agent = self.file_agent.clone();
                let (tool, description) = (name("toolUseId"), name("description"));
                let meta = Meta { tool, description, kind: name("agentType"), parent: name("parentAgentId") };
                extra.marks.push(Mark::Meta(Box::new(meta)));
            }
            "result" if self.folder_session.is_some() => {
                context.agent = Some(name("agentId")?);
                (event.kind, event.at) = (Kind::Bookkeeping, Remarks::default().time(record.get("timestamp")));
                self.piece(&mut extra, || Piece::Finished);
            }
            "user" | "assistant" => {
                remarks.problem(ProblemKind::BadValue, format!("{kind} record has no sessionId; left out"));
                return None;
            }
            _ => {
                self.bookkeeping(record, kind, &mut extra, remarks);
                return None;
            }
        }
        Some(Event { context: Arc::new(context), extra: boxed(extra), ..event })
    }

    fn piece(&self, extra: &mut Extra, piece: impl FnOnce() -> Piece) {
        if self.intake.wants_spans() {
            extra.pieces.push(piece());
        }
    }

    fn assistant(
        &mut self,
        line: Json<'_>,
        ids: [Json<'_>; 2],
        message: Json<'_>,
        extra: &mut Extra,
        remarks: &mut Remarks,
    ) -> Kind {
        fields!(message; model = "model", content = "content");
        // The program writes these itself, for errors and notices.
        if model.text() == "<synthetic>" {
            push_message("assistant", &text_of(content), true, self.intake, &mut extra.pieces);
            if line.get("isApiErrorMessage").is_true() {
                self.piece(extra, || Piece::Failure { pause_ms: 0 });
            }
            return Kind::Other;
        }
        for block in content.items() {
            fields!(block; kind = "type", id = "id", name = "name", input = "input");
            match (kind.text(), name.text()) {
                ("tool_use", "WebSearch") => {
                    self.searches.insert(hash(id.text()));
                    extra.marks.push(Mark::SearchCall(hash(id.text())));
                }
                ("tool_use", name) if markers::is_spawn(name) || matches!(name, "Workflow" | "Skill") => {
                    self.spawns.insert(hash(id.text()));
                    extra.marks.push(Mark::Spawn(Box::new(Spawn {
                        tool: id.text().into(),
                        expects_child: markers::is_spawn(name),
                        description: headline(input.get("description").text()).map(Name::from),
                        kind: input.get("subagent_type").nonempty().map(Name::from),
                        prompt: input.get("prompt").str().map(|prompt| hash(prompt.trim())),
                    })));
                }
                _ => {}
            }
        }
        if self.intake.wants_spans() {
            body::push_response(content, self.intake, &mut extra.pieces);
        }
        let response = Response::read(line, ids, message, &mut self.names, remarks);
        let shared = self.response.take().filter(|last| **last == response).unwrap_or_else(|| Arc::new(response));
        Kind::Response(self.response.insert(shared).clone())
    }

    /// A call outside the conversation is a chain of lines: what was `sent`, its prompt, and what `came`.
    fn model_call(&mut self, line: Json<'_>, remarks: &mut Remarks) -> Kind {
        fields!(line; uuid = "uuid", parent = "parentUuid", attachment = "attachment");
        fields!(attachment; source = "source", sent = "sent", came = "came");
        let id = hash(uuid.text());
        let request = match sent.get("model").nonempty() {
            Some(model) => Some((id, self.names.of(model))),
            None => parent.str().and_then(|parent| self.model_calls.get(&hash(parent))).cloned(),
        };
        self.model_calls.extend(request.clone().map(|request| (id, request)));
        if !came.is_object() {
            return if sent.is_object() { Kind::Request(id) } else { Kind::Other };
        }
        let (request, model) = request.unwrap_or_else(|| (0, Labels::UNKNOWN_MODEL.into()));
        let purpose = match source.text() {
            "compact" => Purpose::Compaction,
            source if source.contains("title") => Purpose::Title,
            _ => Purpose::Side,
        };
        let response = Response::of_model_call(came, id, model, &mut self.names, remarks);
        Kind::Response(Arc::new(Response { request: NonZeroU64::new(request), purpose: Some(purpose), ..response }))
    }

    fn user(&mut self, line: Json<'_>, content: Json<'_>, details: Json<'_>, is_main: bool, extra: &mut Extra) -> Kind {
        let mut has_result = false;
        for block in content.items().filter(|block| block.get("type").text() == "tool_result") {
            has_result = true;
            let child = self.mark_result(block, details, &mut extra.marks);
            self.piece(extra, || body::tool_result(line, block, details, child, self.intake));
        }
        let from = if has_result {
            self.injected(content, extra);
            Sender::Tool
        } else {
            self.input(line, line, content, is_main, extra)
        };
        Kind::Input { from, is_queued: false }
    }

    /// Notes what a result tells the index, and returns the subagent that it names.
    fn mark_result(&mut self, block: Json<'_>, details: Json<'_>, marks: &mut Vec<Mark>) -> Option<Name> {
        fields!(block; id = "tool_use_id", content = "content", is_error = "is_error");
        fields!(details; agent = "agentId", count = "searchCount", query = "query", results = "results", run = "runId",
            folder = "transcriptDir");
        let tool = hash(id.text());
        if self.searches.contains(&tool) || count.is_some() || (query.is_some() && results.is_some()) {
            let searches = count.int().and_then(|count| u32::try_from(count).ok());
            marks.push(Mark::SearchResult { tool, searches: searches.unwrap_or(u32::from(!is_error.is_true())) });
        }
        if !self.spawns.contains(&tool) && !agent.is_some() {
            return None;
        }
        let link = |evidence, child: &str| Mark::Link { evidence, child: child.into(), tool: id.text().into() };
        let runs = [run.nonempty(), path_parts(folder.text()).find(|part| !part.is_empty())];
        marks.extend(runs.into_iter().flatten().map(|run| link(Evidence::Workflow, run.trim_start_matches("wf_"))));
        marks.extend(is_error.is_true().then(|| Mark::SpawnFailed(id.text().into())));
        let text = text_of(content);
        let child = agent.nonempty().or_else(|| markers::named_agents(&text).last())?;
        marks.push(link(Evidence::Result, child));
        Some(child.into())
    }

    /// Text that is no tool result, on a `user` line or in a queued command. `about` says where it comes from.
    fn input(
        &mut self,
        line: Json<'_>,
        about: Json<'_>,
        content: Json<'_>,
        is_main: bool,
        extra: &mut Extra,
    ) -> Sender {
        let text = text_of(content);
        let from = prompt::sender(about, &text, body::attachments(content) > 0);
        match from {
            Sender::Person | Sender::Command if is_main => {
                extra
                    .marks
                    .push(Mark::Prompt { title: prompt::title(&text), parent: line.get("parentUuid").str().map(hash) });
            }
            Sender::Person | Sender::Command => extra.marks.push(Mark::Briefing(hash(text.trim()))),
            _ => self.notices(&text, true, extra),
        }
        push_message("user", &text, !matches!(from, Sender::Person | Sender::Command), self.intake, &mut extra.pieces);
        from
    }

    fn injected(&mut self, content: Json<'_>, extra: &mut Extra) -> Kind {
        let text = text_of(content);
        if text.contains("<task-notification>") || text.contains("<agent-message") {
            self.notices(&text, true, extra);
        }
        push_message("user", &text, true, self.intake, &mut extra.pieces);
        Kind::Other
    }

    fn notices(&self, text: &str, is_delivered: bool, extra: &mut Extra) {
        for notice in body::notices(text) {
            if let Some(tool) = notice.tool_id.clone() {
                extra.marks.push(Mark::Link { evidence: Evidence::Notification, child: notice.from.clone(), tool });
            }
            self.piece(extra, || Piece::Notice { notice, is_delivered });
        }
    }

    fn attachment(&mut self, line: Json<'_>, is_main: bool, extra: &mut Extra) -> Kind {
        let attachment = line.get("attachment");
        if attachment.get("type").text() != "queued_command" {
            Kind::Other
        } else if attachment.get("isMeta").or(line.get("isMeta")).is_true() {
            self.injected(attachment.get("prompt"), extra)
        } else {
            let about = if line.get("origin").or(line.get("promptSource")).is_some() { line } else { attachment };
            Kind::Input { from: self.input(line, about, attachment.get("prompt"), is_main, extra), is_queued: true }
        }
    }

    fn system(&mut self, line: Json<'_>, extra: &mut Extra) -> Kind {
        match line.get("subtype").text() {
            "compact_boundary" => {
                fields!(line.get("compactMetadata"); duration = "durationMs", trigger = "trigger");
                self.piece(extra, || Piece::Compaction {
                    duration_ms: duration.int(),
                    is_automatic: trigger.text() == "auto",
                });
                return Kind::Boundary;
            }
            "turn_duration" => return Kind::TurnEnd,
            "api_error" => {
                self.piece(extra, || Piece::Failure { pause_ms: line.get("retryInMs").float().unwrap_or(0.0) as i64 })
            }
            _ => push_message("system", line.get("content").text(), true, self.intake, &mut extra.pieces),
        }
        Kind::Other
    }

    fn progress(&mut self, line: Json<'_>, context: &Context, extra: &mut Extra) -> Kind {
        fields!(line.get("data"); kind = "type", agent = "agentId", message = "message");
        if kind.text() == "agent_progress" {
            let tool = line.get("parentToolUseID").text();
            let child = self.names.of(agent.nonempty().unwrap_or(tool));
            extra.marks.push(Mark::Link { evidence: Evidence::Progress, child: child.clone(), tool: tool.into() });
            let embedded = Context { agent: Some(child), is_embedded: true, ..context.clone() };
            self.embedded = message.is_object().then(|| Arc::new(embedded));
        }
        Kind::Other
    }

    fn bookkeeping(&self, line: Json<'_>, kind: &str, extra: &mut Extra, remarks: &mut Remarks) -> Kind {
        let title = |rank, key| headline(line.get(key).text()).map(|title| Mark::Title { rank, title });
        match kind {
            "custom-title" => extra.marks.extend(title(TitleRank::Custom, "customTitle")),
            "ai-title" => extra.marks.extend(title(TitleRank::Generated, "aiTitle")),
            "summary" => {
                let leaf = hash(line.get("leafUuid").text());
                extra
                    .marks
                    .extend(headline(line.get("summary").text()).map(|title| Mark::SummaryTitle { leaf, title }));
            }
            "cost-state" => extra.marks.push(Mark::RunningTotal(Box::new(RunningTotal::read(line, remarks)))),
            "queue-operation" if line.get("operation").text() == "enqueue" => {
                self.notices(&text_of(line.get("content")), false, extra);
            }
            _ if kind == "queue-operation" || BOOKKEEPING.contains(&kind) => {}
            _ => remarks.unknown(kind),
        }
        Kind::Bookkeeping
    }
}

fn boxed(mut extra: Extra) -> Option<Box<Extra>> {
    extra.marks.shrink_to_fit();
    (!extra.marks.is_empty() || !extra.pieces.is_empty()).then(|| Box::new(extra))
}

//! Reduces the records of any container to events.

use super::event::{AgentRole, Event, ExportedTool, Form, Holding, Inference, Phase, Record};
use super::inference::{Conversations, Source};
use super::segment::Strings;
use super::shape::{Shape, shape};
use crate::formats::activity::{http_status, normal_host};
use crate::formats::agents::captured_tool;
use crate::formats::remarks::Remarks;
use crate::formats::shared::hash::{hash, hash_with};
use crate::formats::shared::intern::Names;
use crate::formats::shared::paths::file_stem;
use crate::input::{Json, fields};
use crate::session::{Denial, Intake, Name, Outcome, ProblemKind, Span};

/// An export writes any client as text, but only these are agents that Cortex knows.
const KNOWN_CLIENTS: [&str; 5] = ["claude-code", "codex", "opencode", "pi", "bob"];
/// A duration longer than this is a garbled number.
const MAX_DURATION_MS: i64 = 366 * 86_400_000;

/// The state of one file's scan.
pub struct Cortex {
    pub(super) strings: Strings,
    pub(super) is_segment: bool,
    intake: Intake,
    /// A dump is named after its session.
    file_session: Name,
    /// The session of the saved page being read, and how many of its events are still to come.
    page_session: Name,
    page_events_left: usize,
    names: Names,
    conversations: Conversations,
}

impl Cortex {
    pub(super) fn start(path: &str, intake: Intake) -> Cortex {
        Cortex {
            strings: Strings::default(),
            is_segment: false,
            intake,
            file_session: file_stem(path).into(),
            page_session: Name::default(),
            page_events_left: 0,
            names: Names::default(),
            conversations: Conversations::new(intake),
        }
    }

    pub(super) fn record(&mut self, part: Json<'_>, remarks: &mut Remarks) -> Option<Record> {
        let is_in_page = self.page_events_left > 0;
        self.page_events_left = self.page_events_left.saturating_sub(1);
        match (shape(part), part.get("k").text()) {
            (Shape::Event, _) => {
                let mut event = self.event(part, Json::default(), remarks);
                if is_in_page {
                    event.session = self.page_session.clone();
                }
                return Some(Record::Event(event));
            }
            (Shape::Stored, kind) => {
                self.is_segment = true;
                match kind {
                    "e" => return Some(Record::Event(self.event(part.get("e"), part.get("r"), remarks))),
                    "s" => self.strings.define(part.get("h").text(), part.get("v").text()),
                    _ => {}
                }
            }
            (Shape::Page | Shape::Manifest, _) => return Some(Record::Holding(Box::new(self.holding(part)))),
            (Shape::Derived, _) if part.get("kind").text() == "toolCall" => {
                return Some(Record::Tool(Box::new(self.exported_tool(part, remarks))));
            }
            (Shape::Derived, _) => {}
            (Shape::Other, "e") => remarks.problem(ProblemKind::Malformed, "an event record without its event"),
            (Shape::Other, _) if is_in_page => remarks.problem(ProblemKind::Malformed, "a page entry is no event"),
            (Shape::Other, kind) => remarks.unknown(kind),
        }
        None
    }

    fn exported_tool(&mut self, line: Json<'_>, remarks: &mut Remarks) -> ExportedTool {
        fields!(line; session = "sessionId", started = "startedAt", name = "tool", duration = "durationMs",
            is_error = "isError", reason = "endReason", client = "client");
        let start = remarks.time(started);
        let ms = duration_ms(duration, remarks).or(duration.int().filter(|ms| *ms == 0));
        // An export leaves out what is false, so a result without the flag is a success.
        let has_result = ms.is_some() && matches!(reason.text(), "" | "result");
        let name = name.nonempty().unwrap_or("unknown");
        let mut counter = |key: &str| remarks.counter(key, line.get(key));
        ExportedTool {
            session: self.names.of(session.text()),
            call_seq: counter("callSeq"),
            call_index: counter("callIndex"),
            name: self.names.of(name),
            action: captured_tool(name_and_version(client).0, name).action,
            span: ms.map_or(Span::lost(start), |ms| Span::new(start, start.map(|start| start.plus_ms(ms)))),
            outcome: Outcome::of_failure((has_result || is_error.is_true()).then_some(is_error.is_true())),
            input_bytes: counter("inputBytes"),
            result_bytes: counter("resultBytes"),
        }
    }

    fn holding(&mut self, record: Json<'_>) -> Holding {
        fields!(record; id = "id", events = "events", oldest = "oldestSeq", segments = "segments", version = "v");
        self.page_session = self.names.of(id.text());
        self.page_events_left = events.len();
        let first_seqs = segments.items().map(|segment| segment.get("firstSeq")).chain([oldest]);
        Holding {
            session: self.page_session.clone(),
            oldest_seq: first_seqs.filter_map(|seq| u64::try_from(seq.int()?).ok()).filter(|seq| *seq > 0).min(),
            title: self.intake.title(record.get("summary").get("title").text()),
            version: version.int(),
        }
    }

    /// Reads one event. `references` say which of its strings are in the segment's table.
    fn event(&mut self, event: Json<'_>, references: Json<'_>, remarks: &mut Remarks) -> Event {
        fields!(event; session = "sessionId", seq = "seq", at = "at", direction = "direction", phase = "phase",
            request = "requestId", host = "host", requested = "requestedHost", status = "statusCode", error = "error",
            error_kind = "errorKind", duration = "durationMs", tunnel = "tunnel", reason = "tunnelReason", mcp = "mcp",
            client = "client", project = "project", source = "source", inference = "inference", schema = "schema");
        let phase = match phase.text() {
            "response" => Phase::Response,
            "denied" => Phase::Denied,
            _ => Phase::Request,
        };
        // An export is flat, and an exchange with a model is told by its fields.
        let is_flat_call =
            schema.is_some() && ["model", "agentRole", "presentKinds"].iter().any(|key| event.get(key).is_some());
        let inference = if is_flat_call { event } else { inference };
        let (client, client_version) = name_and_version(client);
        let client = client.or(source.text().strip_prefix("imported:"));
        let duration_ms = duration_ms(duration, remarks);
        Event {
            session: self.names.maybe(session.nonempty()).unwrap_or_else(|| self.file_session.clone()),
            seq: seq.int().and_then(|seq| seq.try_into().ok()).unwrap_or(0),
            at: remarks.time(at),
            phase,
            is_outbound: direction.text() == "outbound",
            request: request.nonempty().map(hash),
            host: self.host(host),
            requested_host: self.host(requested),
            status: http_status(status),
            has_error: error.is_some() || error_kind.nonempty().is_some(),
            details: self.intake.wants_spans().then(|| Box::new(details(event, self.intake))),
            duration_ms,
            is_tunnel: tunnel.is_true(),
            has_tunnel_reason: reason.nonempty().is_some(),
            is_mcp: mcp.is_object(),
            client: self.names.maybe(client),
            client_version: self.names.maybe(client_version),
            project: self.names.maybe(project.nonempty()),
            form: if schema.is_some() { Form::Export } else { form_of(inference) },
            inference: inference.is_object().then(|| {
                let mut described = self.describe_inference(event, inference);
                let source = Source::new(inference, references, &self.strings);
                if phase == Phase::Request {
                    described.sent = self.conversations.sent(&source);
                    described.definitions = self.conversations.definitions(&source, described.toolset);
                } else {
                    let reply = self.conversations.reply(&source, client, event.get("plugins"), remarks);
                    described.reply = Some(Box::new(reply));
                }
                source.report_missing_strings(remarks);
                Box::new(described)
            }),
        }
    }

    fn host(&mut self, host: Json<'_>) -> Option<Name> {
        host.nonempty().map(|host| self.names.of(&normal_host(host)))
    }

    /// Reads everything of an inference but its conversation.
    fn describe_inference(&mut self, event: Json<'_>, inference: Json<'_>) -> Inference {
        fields!(event; subagent = "subagent", parent = "parentSubagent", kind = "subagentKind", source = "source");
        fields!(inference; model = "model", role = "agentRole", tools = "tools", tool_count = "toolCount");
        Inference {
            model: self.names.maybe(model.nonempty()),
            role: role.nonempty().map(|role| if role == "subagent" { AgentRole::Subagent } else { AgentRole::Main }),
            subagent: self.names.maybe(subagent.nonempty()),
            parent: self.names.maybe(parent.nonempty()),
            is_subtask: kind.text() == "subtask",
            is_imported: source.nonempty().is_some(),
            toolset: tools.items().fold(0, |seed, tool| hash_with(seed, tool.get("name").text())),
            offers_tools: tools.len() > 0 || tool_count.int().is_some_and(|count| count > 0),
            ..Inference::default()
        }
    }
}

fn details(event: Json<'_>, intake: Intake) -> Denial {
    fields!(event; method = "httpMethod", path = "httpPath", error = "error", error_kind = "errorKind", verdicts = "invocations");
    let mut verdicts = verdicts.get("outbound").items().chain(verdicts.get("inbound").items());
    let denial = verdicts.find(|verdict| verdict.get("action").text() == "deny").unwrap_or_default();
    let reasons = [
        error.get("message"),
        denial.get("reason"),
        error.get("code"),
        denial.get("plugin"),
        error.get("kind"),
        error_kind,
    ];
    Denial {
        method: method.nonempty().map(Name::from),
        path: path.nonempty().map(|path| intake.whole(path)),
        reason: reasons.into_iter().find_map(Json::nonempty).map(|reason| intake.whole(reason)),
    }
}

/// A client is an object, or in an export `name/version`.
fn name_and_version(client: Json<'_>) -> (Option<&str>, Option<&str>) {
    let Some(exported) = client.str() else { return (client.get("name").nonempty(), client.get("version").nonempty()) };
    let mut parts = exported.split('/');
    match parts.next().filter(|name| KNOWN_CLIENTS.contains(name)) {
        Some(name) => (Some(name), parts.next()),
        None => (None, None),
    }
}

/// A summary has counts where the full event has lists.
fn form_of(inference: Json<'_>) -> Form {
    let has_counts = ["messageCount", "toolCount", "toolCallCount"].iter().any(|key| inference.get(key).exists());
    if has_counts { Form::Summary } else { Form::Full }
}

/// Reads a duration, of which zero means that it was not measured.
fn duration_ms(duration: Json<'_>, remarks: &mut Remarks) -> Option<i64> {
    let ms = duration.float().map(|ms| ms.round() as i64).filter(|ms| (0..MAX_DURATION_MS).contains(ms));
    if duration.is_some() && ms.is_none() {
        remarks.problem(ProblemKind::BadValue, "durationMs is not a possible duration; left out");
    }
    ms.filter(|ms| *ms > 0)
}

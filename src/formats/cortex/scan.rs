//! Reduces the records of any container to events.

use std::cell::Cell;

use super::event::{Event, Form, Holding, Inference, Phase, Record, Reply, Role};
use super::segment::{Stored, Strings, has_stray_references, with_keys};
use super::{Shape, prompts, shape, usage};
use crate::formats::capture::message::{Message, Outcome, is_instruction};
use crate::formats::capture::sequence::Pool;
use crate::formats::capture::{Asked, Sent};
use crate::formats::activity::normal_host;
use crate::formats::shared::intern::{Names};
use crate::formats::shared::paths::{file_stem};
use crate::formats::shared::hash::{hash, hash_with};
use crate::session::{Intake};
use crate::formats::remarks::{Remarks};
use crate::input::{Json, fields};
use crate::session::text::headline;
use crate::session::{Name, ProblemKind};

/// An export writes any client as text, but only these are agents that Cortex knows.
const KNOWN_CLIENTS: [&str; 5] = ["claude-code", "codex", "opencode", "pi", "bob"];
/// A longer exchange is a garbled number.
const MAX_DURATION_MS: i64 = 366 * 86_400_000;

pub struct Cortex {
    pub(super) strings: Strings,
    pub(super) is_segment: bool,
    intake: Intake,
    /// A dump is named after its session.
    file_session: Name,
    /// The saved page being read, and how many of its events are still to come.
    page: Option<(Name, usize)>,
    names: Names,
    messages: Pool<Message>,
    results: Pool<Outcome>,
}

impl Cortex {
    pub(super) fn start(path: &str, intake: Intake) -> Cortex {
        let (strings, names, messages, results) = Default::default();
        let file_session = file_stem(path).into();
        Cortex { strings, is_segment: false, intake, file_session, page: None, names, messages, results }
    }

    pub(super) fn record(&mut self, part: Json<'_>, remarks: &mut Remarks) -> Option<Record> {
        let page = self.page.take().filter(|(_, left)| *left > 0);
        self.page = page.clone().map(|(session, left)| (session, left - 1));
        match (shape(part), part.get("k").text()) {
            (Shape::Event, _) => {
                return Some(self.event(part, Json::default(), page.map(|(session, _)| session), remarks));
            }
            (Shape::Stored, kind) => {
                self.is_segment = true;
                match kind {
                    "e" => return Some(self.event(part.get("e"), part.get("r"), None, remarks)),
                    "s" => self.strings.define(part.get("h").text(), part.get("v").text()),
                    _ => {}
                }
            }
            (Shape::Page | Shape::Manifest, _) => return Some(self.holding(part)),
            (Shape::Derived, _) => {}
            (Shape::Other, "e") => remarks.problem(ProblemKind::Malformed, "an event record without its event"),
            (Shape::Other, _) if page.is_some() => remarks.problem(ProblemKind::Malformed, "a page entry is no event"),
            (Shape::Other, kind) => remarks.unknown(kind),
        }
        None
    }

    fn holding(&mut self, record: Json<'_>) -> Record {
        fields!(record; id = "id", events = "events", oldest = "oldestSeq", segments = "segments", version = "v");
        let session = self.names.of(id.text());
        self.page = Some((session.clone(), events.len()));
        let first_seqs = segments.items().map(|segment| segment.get("firstSeq")).chain([oldest]);
        Record::Holding(Box::new(Holding {
            session,
            oldest_seq: first_seqs.filter_map(|seq| u64::try_from(seq.int()?).ok()).filter(|seq| *seq > 0).min(),
            title: headline(record.get("summary").get("title").text()),
            version: version.int(),
        }))
    }

    fn event(&mut self, event: Json<'_>, references: Json<'_>, page: Option<Name>, remarks: &mut Remarks) -> Record {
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
        let is_flat_call = || ["model", "agentRole", "presentKinds"].iter().any(|key| event.get(key).is_some());
        let inference = if schema.is_some() && is_flat_call() { event } else { inference };
        let is_summary =
            || ["messageCount", "toolCount", "toolCallCount"].iter().any(|key| inference.get(key).exists());
        let exported_client = client.str().and_then(|client| client.split('/').next());
        let client = client.get("name").nonempty().or(exported_client.filter(|name| KNOWN_CLIENTS.contains(name)));
        let mut host_name = |host: Json<'_>| host.nonempty().map(|host| self.names.of(&normal_host(host)));
        let (host, requested_host) = (host_name(host), host_name(requested));
        let duration_ms = duration.float().map(|ms| ms.round() as i64).filter(|ms| (0..MAX_DURATION_MS).contains(ms));
        if duration.is_some() && duration_ms.is_none() {
            remarks.problem(ProblemKind::BadValue, "durationMs is not a possible duration; left out");
        }
        Record::Event(Event {
            session: page.or_else(|| self.names.maybe(session.nonempty())).unwrap_or_else(|| self.file_session.clone()),
            seq: seq.int().and_then(|seq| seq.try_into().ok()).unwrap_or(0),
            at: remarks.time(at),
            phase,
            is_outbound: direction.text() == "outbound",
            request: request.nonempty().map(hash),
            host,
            requested_host,
            status: status.int().and_then(|status| status.try_into().ok()).filter(|status| *status > 0),
            has_error: error.is_some() || error_kind.nonempty().is_some(),
            duration_ms: duration_ms.filter(|ms| *ms > 0),
            is_tunnel: tunnel.is_true(),
            has_tunnel_reason: reason.nonempty().is_some(),
            is_mcp: mcp.is_object(),
            client: self.names.maybe(client.or(source.text().strip_prefix("imported:"))),
            project: self.names.maybe(project.nonempty()),
            form: match schema.is_some() {
                true => Form::Export,
                false if is_summary() => Form::Summary,
                false => Form::Full,
            },
            inference: inference.is_object().then(|| self.inference(event, inference, references, phase, remarks)),
        })
    }

    fn inference(
        &mut self,
        event: Json<'_>,
        inference: Json<'_>,
        references: Json<'_>,
        phase: Phase,
        remarks: &mut Remarks,
    ) -> Box<Inference> {
        fields!(event; subagent = "subagent", parent = "parentSubagent", kind = "subagentKind", source = "source",
            plugins = "plugins");
        fields!(inference; model = "model", role = "agentRole", tools = "tools", tool_count = "toolCount");
        let lacks_string = Cell::new(has_stray_references(inference, references));
        let (sent, reply) = match phase {
            Phase::Request => (self.sent(inference, references, &lacks_string), None),
            _ => (Sent::default(), Some(self.reply(inference, references, plugins, &lacks_string, remarks))),
        };
        if lacks_string.get() {
            remarks.problem(ProblemKind::Corrupt, "a string reference leads nowhere; kept the event without that text");
        }
        Box::new(Inference {
            model: self.names.maybe(model.nonempty()),
            role: role.nonempty().map(|role| if role == "subagent" { Role::Subagent } else { Role::Main }),
            subagent: self.names.maybe(subagent.nonempty()),
            parent: self.names.maybe(parent.nonempty()),
            is_subtask: kind.text() == "subtask",
            is_imported: source.nonempty().is_some(),
            offers_tools: tools.items().next().is_some() || tool_count.int().is_some_and(|count| count > 0),
            sent,
            reply,
        })
    }

    fn sent(&mut self, inference: Json<'_>, references: Json<'_>, lacks_string: &Cell<bool>) -> Sent {
        let text = |stored| self.strings.text(stored).unwrap_or_else(|| missing(lacks_string));
        let messages = with_keys(inference.get("messages"), references.get("m")).map(|(message, key)| {
            fields!(message; role = "role", inline = "content");
            let content = Stored { inline, key };
            (content.spelling(hash(role.text())), (role.text(), content))
        });
        let mut messages = messages.peekable();
        let mut make = |(role, content)| message(role, text(content), &mut self.names, self.intake);
        let opening = std::iter::from_fn(|| messages.next_if(|(_, (role, _))| is_instruction(role)));
        let instructions = self.messages.sequence(opening, &mut make);
        let results = with_keys(inference.get("toolResults"), references.get("tr")).map(|(result, key)| {
            fields!(result; id = "toolUseId", inline = "content", error = "isError");
            let content = Stored { inline, key };
            (content.spelling(hash_with(error.is_true().into(), id.text())), (id.nonempty(), content, error.is_true()))
        });
        Sent {
            instructions,
            body: self.messages.sequence(messages, make),
            results: self
                .results
                .sequence(results, |(id, content, error)| Outcome::new(id, text(content), Some(error), self.intake)),
        }
    }

    fn reply(
        &mut self,
        inference: Json<'_>,
        references: Json<'_>,
        plugins: Json<'_>,
        lacks_string: &Cell<bool>,
        remarks: &mut Remarks,
    ) -> Box<Reply> {
        fields!(inference; inline = "completion", calls = "toolCalls", finish = "finishReason", stream = "stream",
            streamed = "streamedResponse");
        let mut asked = Asked::default();
        for call in calls.items() {
            fields!(call; id = "id", name = "name", arguments = "arguments");
            asked.add(id.text(), name.text(), arguments, self.intake);
        }
        let stored = Stored { inline, key: references.get("c") };
        let text = self.strings.text(stored).unwrap_or_else(|| missing(lacks_string));
        let completion = (self.intake.wants_bodies()).then(|| (stored.spelling(hash("assistant")), text)).into_iter();
        let cost = usage::cost_record(plugins);
        Box::new(Reply {
            completion: self
                .messages
                .sequence(completion, |text| message("assistant", text, &mut self.names, self.intake)),
            asked,
            is_unfinished: match finish.text() {
                "" => stream.is_true() || streamed.is_true(),
                finish => matches!(finish, "refusal" | "content_filter" | "failed" | "cancelled"),
            },
            usage: usage::usage(inference, cost, remarks),
            charge: usage::charge(cost, remarks),
        })
    }
}

fn missing(lacks_string: &Cell<bool>) -> &'static str {
    lacks_string.set(true);
    ""
}

fn message(role: &str, text: &str, names: &mut Names, intake: Intake) -> Message {
    let mut message = Message::new(role, text, names, intake);
    match role {
        // A reply's blocks are joined one way as a completion, and another when they are sent back.
        "assistant" => message.hash = hash(&text.split_whitespace().collect::<String>()),
        // It repeats one of the request's tool results.
        "tool" => (message.is_empty, message.notices) = (true, Vec::new()),
        "user" => message.title = prompts::title(text),
        _ => {}
    }
    message.cue = prompts::cue(text);
    message
}

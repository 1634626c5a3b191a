//! Reduces an event of any generation and shape to one form.

use std::sync::Arc;

use super::event::{Content, Context, Event, Record, TurnId};
use super::shape::Fields;
use super::usage::usage;
use super::{contents, is_event, page_has_more};
use crate::formats::capture::message::{Message, Outcome, is_instruction};
use crate::formats::capture::sequence::{Pool, Sequence};
use crate::formats::capture::{Asked, Sent};
use crate::formats::shared::providers::maker_of;
use crate::formats::shared::intern::{Interned, Names};
use crate::formats::shared::hash::{hash, hash_with};
use crate::session::{Intake};
use crate::formats::remarks::{Remarks};
use crate::input::{Json, fields};
use crate::session::text::headline;
use crate::session::{Labels, Name, ProblemKind, Purpose};

const UNKNOWN: &str = "unknown";

pub struct AbyssEvents {
    intake: Intake,
    /// The session of the saved timeline being read. An outline's events do not name it themselves.
    envelope: Option<Envelope>,
    names: Names,
    contexts: Interned<Context>,
    messages: Pool<Message>,
    results: Pool<Outcome>,
}

struct Envelope {
    agent: Name,
    session: Name,
    title: Option<Box<str>>,
    is_naming: bool,
}

impl AbyssEvents {
    pub(super) fn start(intake: Intake) -> Self {
        let (names, contexts, messages, results) = Default::default();
        AbyssEvents { intake, envelope: None, names, contexts, messages, results }
    }

    pub(super) fn record(&mut self, part: Json<'_>, remarks: &mut Remarks) -> Option<Record> {
        if is_event(part) {
            return self.event(&Fields::of(part), remarks).map(|event| Record::Event(Box::new(event)));
        }
        fields!(part.get("session"); agent = "agent_name", session = "session_id", title = "title", purpose = "purpose");
        if let Some((agent, session)) = agent.str().zip(session.str()) {
            let (title, is_naming) = (title.str().map(Into::into), purpose.text() == "title_generation");
            self.envelope = Some(Envelope { agent: agent.into(), session: session.into(), title, is_naming });
        }
        let has_more = page_has_more(part);
        if ["event_id", "event_type", "token_usage"].iter().any(|key| part.get(key).exists()) {
            remarks.problem(ProblemKind::Malformed, "an event without its id, its side or its session; left out");
        } else if has_more.is_none() && contents(part).next().is_none() && !is_framing(part) {
            remarks.unknown(part.get("type").text());
        }
        has_more.map(|has_more| Record::Page { has_more })
    }

    fn event(&mut self, fields: &Fields<'_>, remarks: &mut Remarks) -> Option<Event> {
        fields!(fields.event; id = "event_id", session = "session_id", text = "text", response = "response_id",
            previous = "previous_response_id", naming = "naming_thread", turn_key = "turn_pk", turn_index = "turn_index",
            stored = "id");
        let is_response = fields.is_response();
        if !is_response && fields.side.text() != "request" {
            remarks.problem(ProblemKind::BadValue, "event_type is neither request nor response; left out");
            return None;
        }
        let context = self.context(fields, remarks);
        let envelope =
            self.envelope.as_ref().filter(|of| (&of.agent, &of.session) == (&context.agent, &context.session));
        let is_naming = naming.is_true() || envelope.is_some_and(|envelope| envelope.is_naming);
        let outlined_title = envelope.filter(|_| !session.is_some()).and_then(|envelope| envelope.title.clone());
        // Later collectors still sent a count of turns, but it is not to be trusted.
        let is_counted = turn_index.is_some() && (stored.is_some() || !fields.conversation.is_some());
        let assigned = turn_key.str().map(hash).or(is_counted.then(|| turn_index.fingerprint(0)));
        let sent = self.conversation(fields);
        let content = match () {
            () if sent.is_some() => Content::Conversation,
            () if text.str().is_some() => Content::FlatText,
            () => Content::Nothing,
        };
        let mut sent = sent.unwrap_or_default();
        let is_flat = sent.instructions.is_empty() && sent.body.iter().all(|message| message.is_empty);
        let purpose = fields.purpose.is_some().then(|| match fields.purpose.text() {
            "session_title" => Purpose::Title,
            "compaction" => Purpose::Compaction,
            "prewarm" => Purpose::Warmup,
            _ => Purpose::Side,
        });
        sent.results = if is_response { Sequence::default() } else { self.results(fields) };
        let is_first_generation = is_counted && !stored.is_some();
        Some(Event {
            id: id.text().into(),
            at: remarks.time(fields.at),
            is_response,
            context,
            turn: fields.turn.str().map(|id| TurnId::Declared(hash(id))).or(assigned.map(TurnId::Assigned)),
            response: response.str().map(hash),
            previous: previous.str().map(hash),
            names_streams: !is_first_generation && !fields.conversation.get("entries").is_array(),
            is_naming,
            purpose,
            title: fields.title.str().map(Into::into).or(outlined_title),
            usage: usage(fields, remarks),
            content,
            text: text.str().filter(|_| self.intake.wants_bodies() && (is_flat || is_response)).map(Name::from),
            sent,
            asked: if is_response { self.asked(fields) } else { Asked::default() },
        })
    }

    fn context(&mut self, fields: &Fields<'_>, remarks: &mut Remarks) -> Arc<Context> {
        let provider = self.names.maybe(provider(fields));
        let names = &mut self.names;
        let mut name = |value: Json<'_>| names.maybe(value.str());
        let outlined = self.envelope.as_ref().filter(|_| fields.event.get("text_chars").exists());
        let agent = name(fields.agent).or(outlined.map(|envelope| envelope.agent.clone()));
        let session = name(fields.event.get("session_id")).or(outlined.map(|envelope| envelope.session.clone()));
        if agent.is_none() || session.is_none() {
            remarks.problem(ProblemKind::BadValue, "the event names no agent or no session; counted under `unknown`");
        }
        let context = Context {
            agent: agent.unwrap_or_else(|| UNKNOWN.into()),
            session: session.unwrap_or_else(|| UNKNOWN.into()),
            host: name(fields.host),
            platform: name(fields.platform),
            provider,
            model: name(fields.model).unwrap_or_else(|| Labels::UNKNOWN_MODEL.into()),
            stream: name(fields.event.get("stream_id")),
            subagent: name(fields.subagent),
            parent: name(fields.parent),
        };
        self.contexts.of(context)
    }

    /// The event's messages, if it has them whole.
    fn conversation(&mut self, fields: &Fields<'_>) -> Option<Sent> {
        fields!(fields.conversation; messages = "messages", entries = "entries", completeness = "completeness",
            has_opening = "instructions_present");
        let list = entries.or(messages);
        let is_message = |entry: Json<'_>| entry.get("role").str().is_some() && entry.get("text").str().is_some();
        if completeness.text() != "complete" || !list.is_array() || !list.items().all(is_message) {
            return None;
        }
        let keyed = list.items().filter_map(|entry| {
            fields!(entry; role = "role", text = "text", id = "id", item = "item_id");
            let (role, text, id) = (role.text(), text.text(), id.or(item).str().map(hash));
            let is_tool = entries.is_array() && matches!(role, "tool_call" | "tool_result");
            (!is_tool).then(|| (hash_with(hash_with(id.unwrap_or(0), role), text), (role, text, id)))
        });
        let (mut keyed, mut has_opening) = (keyed.peekable(), has_opening.is_true());
        let mut is_opening = |role| {
            let is_declared = if entries.is_array() { is_instruction(role) } else { std::mem::take(&mut has_opening) };
            is_declared && !fields.is_response()
        };
        let mut make = |(role, text, id): (&str, &str, _)| {
            let mut message = Message::new(role, text, &mut self.names, self.intake);
            (message.id, message.title) = (id, (role == "user").then(|| headline(text)).flatten());
            message
        };
        let opening = std::iter::from_fn(|| keyed.next_if(|(_, (role, ..))| is_opening(role)));
        let instructions = self.messages.sequence(opening, &mut make);
        Some(Sent { instructions, body: self.messages.sequence(keyed, make), results: Sequence::default() })
    }

    fn results(&mut self, fields: &Fields<'_>) -> Sequence<Outcome> {
        let results = tools(fields, "tool_result", "tool_results").map(|result| {
            fields!(result; id = "call_id", output = "output", text = "text");
            let output = output.or(text).text();
            (hash_with(hash(id.text()), output), (id.nonempty(), output))
        });
        self.results.sequence(results, |(id, output)| Outcome::new(id, output, None, self.intake))
    }

    fn asked(&self, fields: &Fields<'_>) -> Asked {
        let mut asked = Asked::default();
        for call in tools(fields, "tool_call", "tool_calls") {
            fields!(call; id = "call_id", name = "name", input = "input", text = "text");
            asked.add(id.text(), name.text(), input.or(text), self.intake);
        }
        asked
    }
}

/// A collector may name the provider after the protocol that it saw, which other makers' models speak too.
fn provider<'a>(fields: &Fields<'a>) -> Option<&'a str> {
    match fields.provider.str() {
        named @ (None | Some("anthropic" | "openai")) => maker_of(fields.model.text()).or(named),
        named => named,
    }
}

/// An event's tool calls or results. For a while the collector sent them both as entries and as lists.
fn tools<'a>(fields: &Fields<'a>, kind: &'a str, list: &str) -> impl Iterator<Item = Json<'a>> + use<'a> {
    let mut listed = fields.listed(kind, list).peekable();
    let entries = if listed.peek().is_some() { Json::default() } else { fields.conversation.get("entries") };
    listed.chain(entries.items().filter(move |entry| entry.get("role").text() == kind))
}

/// A control message of the broker, an empty turn, or the last line of a query's output.
fn is_framing(record: Json<'_>) -> bool {
    ["protocol_version", "reason", "command", "events"].iter().any(|key| record.get(key).exists())
}

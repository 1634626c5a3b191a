//! Reduces an event of any generation and shape to one form.

use std::sync::Arc;

use super::containers::{contents, is_event, is_framing, page_has_more};
use super::conversation::{Conversations, new_messages};
use super::event::{Content, Context, Event, Record, TurnId};
use super::shape::Fields;
use super::usage::usage;
use crate::formats::capture::sent::Asked;
use crate::formats::remarks::Remarks;
use crate::formats::shared::hash::hash;
use crate::formats::shared::ids::intact;
use crate::formats::shared::intern::{Interned, Names};
use crate::formats::shared::providers::maker_of;
use crate::input::{Json, fields};
use crate::session::{Intake, Labels, Name, ProblemKind, Purpose, Text};

const UNKNOWN: &str = "unknown";

/// The state of one file's scan.
pub struct AbyssEvents {
    intake: Intake,
    /// The session of the saved timeline being read. An outline's events do not name it themselves.
    envelope: Option<Envelope>,
    names: Names,
    contexts: Interned<Context>,
    conversations: Conversations,
}

struct Envelope {
    agent: Name,
    session: Name,
    title: Option<Text>,
    is_naming: bool,
}

impl AbyssEvents {
    pub(super) fn start(intake: Intake) -> Self {
        AbyssEvents {
            intake,
            envelope: None,
            names: Names::default(),
            contexts: Interned::default(),
            conversations: Conversations::new(intake),
        }
    }

    pub(super) fn record(&mut self, part: Json<'_>, remarks: &mut Remarks) -> Option<Record> {
        if is_event(part) {
            return self.event(&Fields::of(part), remarks).map(|event| Record::Event(Box::new(event)));
        }
        fields!(part.get("session"); agent = "agent_name", session = "session_id", title = "title", purpose = "purpose");
        if let Some((agent, session)) = agent.str().zip(session.str()) {
            self.envelope = Some(Envelope {
                agent: agent.into(),
                session: session.into(),
                title: title.str().map(|title| self.intake.whole(title)),
                is_naming: purpose.text() == "title_generation",
            });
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
            previous = "previous_response_id", naming = "naming_thread");
        let is_response = fields.is_response();
        if !is_response && fields.side.text() != "request" {
            remarks.problem(ProblemKind::BadValue, "event_type is neither request nor response; left out");
            return None;
        }
        let context = self.context(fields, remarks);
        let envelope = self.envelope.as_ref().filter(|it| it.agent == context.agent && it.session == context.session);
        let mut title = fields.title.str().map(|title| self.intake.whole(title));
        if !session.is_some() {
            title = title.or(envelope.and_then(|envelope| envelope.title.clone()));
        }

        let messages = self.conversations.messages(fields);
        let content = match (&messages, text.str()) {
            (Some(_), _) => Content::Conversation,
            (None, Some(_)) => Content::FlatText,
            (None, None) => Content::Nothing,
        };
        let mut sent = messages.unwrap_or_default();
        // A response has results too, of the tools that the server ran.
        sent.results = self.conversations.results(fields);
        // A request's flat text is its whole history, which is of use only where there are no messages.
        let keeps_text = is_response || !sent.has_messages();
        Some(Event {
            id: id.text().into(),
            at: remarks.time(fields.at),
            is_response,
            turn: turn_id(fields),
            response: intact(response).str().map(hash),
            previous: intact(previous).str().map(hash),
            names_streams: !fields.is_first_generation() && !fields.conversation.get("entries").is_array(),
            is_naming: naming.is_true() || envelope.is_some_and(|envelope| envelope.is_naming),
            context,
            purpose: purpose(fields.purpose),
            title,
            usage: usage(fields, remarks),
            content,
            text: if keeps_text { text.str().and_then(|text| self.intake.body(text)) } else { None },
            sent,
            new_messages: new_messages(fields),
            asked: if is_response { self.conversations.asked(fields) } else { Asked::default() },
        })
    }

    fn context(&mut self, fields: &Fields<'_>, remarks: &mut Remarks) -> Arc<Context> {
        let mut agent = self.names.maybe(fields.agent.str());
        let mut session = self.names.maybe(fields.event.get("session_id").str());
        let is_outlined = fields.event.get("text_chars").exists();
        if is_outlined && let Some(envelope) = &self.envelope {
            agent.get_or_insert_with(|| envelope.agent.clone());
            session.get_or_insert_with(|| envelope.session.clone());
        }
        if agent.is_none() || session.is_none() {
            remarks.problem(ProblemKind::BadValue, "the event names no agent or no session; counted under `unknown`");
        }
        self.contexts.of(Context {
            agent: agent.unwrap_or_else(|| UNKNOWN.into()),
            version: self.names.maybe(fields.version.str()),
            session: session.unwrap_or_else(|| UNKNOWN.into()),
            host: self.names.maybe(fields.host.str()),
            platform: self.names.maybe(fields.platform.str()),
            provider: self.names.maybe(provider(fields)),
            model: self.names.of(fields.model.str().unwrap_or(Labels::UNKNOWN_MODEL)),
            stream: self.names.maybe(fields.event.get("stream_id").str()),
            subagent: self.names.maybe(fields.subagent.str()),
            parent: self.names.maybe(fields.parent.str()),
        })
    }
}

fn turn_id(fields: &Fields<'_>) -> Option<TurnId> {
    fields!(fields.event; key = "turn_pk", count = "turn_index");
    if let Some(id) = fields.turn.str() {
        Some(TurnId::Declared(hash(id)))
    } else if let Some(key) = key.str() {
        Some(TurnId::Assigned(hash(key)))
    } else if count.is_some() && (fields.is_stored() || fields.is_first_generation()) {
        // Later collectors still sent a count of turns, but it is not to be trusted.
        Some(TurnId::Assigned(count.fingerprint(0)))
    } else {
        None
    }
}

fn purpose(purpose: Json<'_>) -> Option<Purpose> {
    purpose.is_some().then(|| match purpose.text() {
        "session_title" => Purpose::Title,
        "compaction" => Purpose::Compaction,
        "prewarm" => Purpose::Warmup,
        _ => Purpose::Side,
    })
}

/// A collector may name the provider after the protocol that it saw, which other makers' models speak too.
fn provider<'a>(fields: &Fields<'a>) -> Option<&'a str> {
    match fields.provider.str() {
        named @ (None | Some("anthropic" | "openai")) => maker_of(fields.model.text()).or(named),
        named => named,
    }
}

//! What a scan keeps of a record.

use std::sync::Arc;

use crate::formats::capture::sent::{Asked, Sent};
use crate::session::{Name, Purpose, Text, Time, Usage};

pub enum Record {
    Event(Box<Event>),
    /// The envelope of a list of events.
    Page {
        has_more: bool,
    },
}

impl Record {
    pub fn event(&self) -> Option<&Event> {
        if let Record::Event(event) = self { Some(event) } else { None }
    }
}

/// What runs of events have in common, held once for all of them.
#[derive(PartialEq, Eq, Hash)]
pub struct Context {
    pub agent: Name,
    pub version: Option<Name>,
    pub session: Name,
    pub host: Option<Name>,
    pub platform: Option<Name>,
    pub provider: Option<Name>,
    pub model: Name,
    pub stream: Option<Name>,
    pub subagent: Option<Name>,
    pub parent: Option<Name>,
}

pub struct Event {
    pub id: Box<str>,
    pub at: Option<Time>,
    pub is_response: bool,
    pub context: Arc<Context>,
    pub turn: Option<TurnId>,
    /// The hash of the id of the call's response, which both the request and the response carry.
    pub response: Option<u64>,
    /// For a request that holds only what was added since a response, the hash of that one's id.
    pub previous: Option<u64>,
    /// The event's generation names streams, so an event without a stream's name is not in the main one.
    pub names_streams: bool,
    /// The event's whole session exists only to find a name for another session.
    pub is_naming: bool,
    pub purpose: Option<Purpose>,
    /// The title that the agent gave its session.
    pub title: Option<Text>,
    pub usage: Usage,
    pub content: Content,
    pub text: Option<Text>,
    /// What the event sent. For a response, the messages are its body too.
    pub sent: Sent,
    pub asked: Asked,
    /// If the conversation lists entries: how many messages follow the model's last, or 0 if a tool's result is among
    /// them.
    pub new_messages: usize,
}

impl Event {
    /// The title of what a person typed since the model last spoke.
    pub fn new_prompt(&self) -> Option<&Text> {
        self.sent.body.iter().rev().take(self.new_messages).find_map(|message| message.title.as_ref())
    }

    /// Sorts events that share a turn.
    pub fn order(&self) -> impl Ord + '_ {
        (self.at, self.is_response, &self.id)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum TurnId {
    /// The agent's own id for the turn.
    Declared(u64),
    /// The backend's key or the collector's count, which stand in for the agent's own id.
    Assigned(u64),
}

/// How much of its text an event has, the fullest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Content {
    Conversation,
    FlatText,
    Nothing,
}

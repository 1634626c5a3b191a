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
    /// The hash of the id of its call's response, which both sides carry.
    pub response: Option<u64>,
    /// For a request that holds only what was added since a response, the hash of that one's id.
    pub previous: Option<u64>,
    /// Its generation names streams, so one that it does not name is not the main one.
    pub names_streams: bool,
    /// Its whole session exists only to name another.
    pub is_naming: bool,
    pub purpose: Option<Purpose>,
    /// The title that the agent gave its session.
    pub title: Option<Text>,
    pub usage: Usage,
    pub content: Content,
    pub text: Option<Text>,
    /// A response's messages are its body too.
    pub sent: Sent,
    pub asked: Asked,
    /// Where its conversation lists entries: how many messages follow the model's last, unless a tool's result does.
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
    /// The backend's key or the collector's count, which stand in for it.
    Assigned(u64),
}

/// How much of its text an event has, the fullest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Content {
    Conversation,
    FlatText,
    Nothing,
}

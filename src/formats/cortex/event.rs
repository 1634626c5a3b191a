//! What a scan keeps of a record.

use std::sync::Arc;

use crate::formats::capture::message::Message;
use crate::formats::capture::sent::{Asked, Sent};
use crate::formats::capture::sequence::Sequence;
use crate::session::{Action, Addition, Denial, Money, Name, Outcome, Span, Text, Time, Usage};

pub enum Record {
    Event(Event),
    /// What a saved page or a session's manifest says of the events that the proxy held.
    Holding(Box<Holding>),
    Tool(Box<ExportedTool>),
}

impl Record {
    pub fn event(&self) -> Option<&Event> {
        if let Record::Event(event) = self { Some(event) } else { None }
    }
}

/// An export's line for a tool call. It has neither the arguments nor the result.
pub struct ExportedTool {
    pub session: Name,
    /// The number of the response that asked for the tool, and the tool's position among that response's tools.
    pub call_seq: u64,
    pub call_index: u64,
    pub name: Name,
    pub action: Action,
    pub span: Span,
    pub outcome: Outcome,
    pub input_bytes: u64,
    pub result_bytes: u64,
}

pub struct Holding {
    pub session: Name,
    pub oldest_seq: Option<u64>,
    pub title: Option<Text>,
    /// The version of the archive's layout, which only a manifest has.
    pub version: Option<i64>,
}

pub struct Event {
    pub session: Name,
    /// The event's number in its session, which is zero in old data.
    pub seq: u64,
    pub at: Option<Time>,
    pub phase: Phase,
    pub is_outbound: bool,
    /// The hash of the id that joins a request to its answer.
    pub request: Option<u64>,
    pub host: Option<Name>,
    pub requested_host: Option<Name>,
    pub status: Option<u16>,
    pub has_error: bool,
    /// What a denial would show of the event, if spans are wanted. A failed answer has its reason here too.
    pub details: Option<Box<Denial>>,
    pub duration_ms: Option<i64>,
    pub is_tunnel: bool,
    /// A tunnel with a reason is one that the proxy did not look into.
    pub has_tunnel_reason: bool,
    pub is_mcp: bool,
    /// A client that Cortex knows by name.
    pub client: Option<Name>,
    pub client_version: Option<Name>,
    pub project: Option<Name>,
    pub form: Form,
    pub inference: Option<Box<Inference>>,
}

impl Event {
    pub fn reply(&self) -> Option<&Reply> {
        self.inference.as_ref()?.reply.as_deref()
    }

    /// For an answer: whether the exchange failed.
    pub fn failed(&self) -> bool {
        self.phase == Phase::Denied || self.has_error || self.status.is_some_and(|status| status >= 400)
    }

    /// For an answer: when the exchange ended. The answer is recorded a little later than that.
    pub fn end_of(&self, request: &Event) -> Option<Time> {
        request.at.zip(self.duration_ms).map(|(start, ms)| start.plus_ms(ms)).or(self.at)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Phase {
    Request,
    Response,
    Denied,
}

/// How much of an event a copy has, the fullest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    Full,
    Summary,
    Export,
}

#[derive(Default)]
pub struct Inference {
    pub model: Option<Name>,
    pub role: Option<AgentRole>,
    pub subagent: Option<Name>,
    pub parent: Option<Name>,
    pub is_subtask: bool,
    /// The event was made from a transcript, which lists no tools.
    pub is_imported: bool,
    pub offers_tools: bool,
    /// A hash of the names of the tools that a request offers.
    pub toolset: u64,
    /// The definitions of the offered tools, if text is wanted.
    pub definitions: Option<Arc<[Addition]>>,
    /// What a request sent. Empty in a response, which only repeats its request's messages.
    pub sent: Sent,
    pub reply: Option<Box<Reply>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AgentRole {
    Main,
    Subagent,
}

pub struct Reply {
    pub completion: Sequence<Message>,
    pub asked: Asked,
    /// The response was refused, or its stream broke off.
    pub is_unfinished: bool,
    pub usage: Option<Usage>,
    pub charge: Charge,
}

/// What the proxy's cost record says.
#[derive(Default)]
pub struct Charge {
    pub amount: Option<Money>,
    /// `None` is US dollars.
    pub currency: Option<Name>,
    pub is_incomplete: bool,
    pub is_keep_alive: bool,
}

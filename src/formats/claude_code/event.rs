//! What a line of a transcript is reduced to.

use std::sync::Arc;

use super::piece::Piece;
use super::response::Response;
use super::stream::RunResult;
use super::totals::RunningTotal;
use crate::formats::index::Spawn;
use crate::session::{Evidence, Hit, Money, Name, Text, Time};

pub struct Event {
    /// A hash of the line's `uuid`, or of its content and place if it has none.
    pub id: u64,
    pub at: Option<Time>,
    pub context: Arc<Context>,
    pub kind: Kind,
    /// Boxed, because most lines have no extras and archives have millions of lines.
    pub extra: Option<Box<Extra>>,
}

impl Event {
    pub fn marks(&self) -> &[Mark] {
        self.extra.as_ref().map_or(&[], |extra| &extra.marks)
    }

    pub fn is_interrupt(&self) -> bool {
        self.marks().iter().any(|mark| matches!(mark, Mark::Interrupt))
    }

    pub fn response(&self) -> Option<&Response> {
        if let Kind::Response(response) = &self.kind { Some(response) } else { None }
    }
}

/// Stands where a subagent's id would, on the lines of calls that the main agent makes outside its conversation.
pub const MODEL_CALLS: &str = "model-calls";

/// The envelope, which runs of lines share.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Context {
    /// Empty for a sidecar that does not say which session it is about.
    pub session: Name,
    /// `None` is the main agent.
    pub agent: Option<Name>,
    pub cwd: Option<Name>,
    pub branch: Option<Name>,
    /// The version of Claude Code.
    pub version: Option<Name>,
    pub is_forked: bool,
    pub is_background: bool,
    /// The line is a subagent's, embedded in its parent's progress record.
    pub is_embedded: bool,
}

pub enum Kind {
    /// One line of a response.
    Response(Arc<Response>),
    /// Input from outside the model. Only a `user` line sends a request; a queued one rides along with the next.
    Input {
        from: Sender,
        is_queued: bool,
    },
    /// A request was sent. Its response refers to it by this id.
    Request(u64),
    Boundary,
    /// The summary that a compaction leaves.
    Summary,
    /// The program has finished with a prompt.
    TurnEnd,
    /// Any other line of the conversation.
    Other,
    Bookkeeping,
    /// A record that says something about a session, but is not one of its events.
    Sidecar,
}

impl Kind {
    /// Whether the line is no part of the conversation.
    pub fn is_bookkeeping(&self) -> bool {
        matches!(self, Kind::Bookkeeping | Kind::Request(_))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sender {
    Person,
    /// A slash command or shell line, which is a prompt only if the model answers it.
    Command,
    Notification,
    Tool,
    Program,
}

#[derive(Default)]
pub struct Extra {
    pub marks: Vec<Mark>,
    /// Empty when only an index is wanted.
    pub pieces: Vec<Piece>,
}

/// A rare fact that the index needs.
pub enum Mark {
    Prompt {
        title: Option<Text>,
        parent: Option<u64>,
        skill: Option<Name>,
    },
    /// The line holds what a built-in command printed.
    CommandOutput,
    /// The person stopped the agent.
    Interrupt,
    /// A hash of a subagent's prompt.
    Briefing(u64),
    Title {
        rank: TitleRank,
        title: Text,
    },
    /// A title for whichever session holds the line `leaf`.
    SummaryTitle {
        leaf: u64,
        title: Text,
    },
    RunningTotal(Box<RunningTotal>),
    /// In printed output, a run begins.
    RunStart,
    RunEnd(Box<RunResult>),
    LineCost(Money),
    /// In tokens, around a compaction.
    ContextSizes {
        before: Option<u64>,
        after: Option<u64>,
    },
    /// The stream of the previous response broke off, whatever its stop reason says.
    CutOff,
    /// The request's instructions or tools differ from those of the one before it.
    NewInstructions,
    LimitHit(Box<Hit>),
    SearchCall(u64),
    SearchResult {
        tool: u64,
        searches: u32,
    },
    Spawn(Box<Spawn>),
    SpawnFailed(Name),
    /// The line is a teammate's. The key is made of the teammate's team and name.
    Teammate(u64),
    TeammateSpawned {
        member: u64,
        tool: Name,
    },
    /// Evidence that the tool call `tool` started `child`: an agent, or a workflow run.
    Link {
        evidence: Evidence,
        child: Name,
        tool: Name,
    },
    Meta(Box<Meta>),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum TitleRank {
    Generated,
    Custom,
}

/// A subagent's `.meta.json`.
pub struct Meta {
    pub tool: Option<Name>,
    pub description: Option<Text>,
    pub kind: Option<Name>,
    pub parent: Option<Name>,
    /// The name by which a team addresses the subagent.
    pub teammate: Option<Name>,
}

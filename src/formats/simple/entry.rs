//! An entry: what the simple reader keeps of one record.

use super::own_files::OwnFile;
use super::steps::Steps;
use crate::formats::activity::{Answer, Said, ToolCall};
use crate::formats::index::Spawn;
use crate::session::{Addition, Money, Name, Purpose, Span, Text, Time, Usage};

pub struct Entry {
    pub heading: Heading,
    /// The latest time in the entry: its own, or the end of one of its tools.
    pub until: Option<Time>,
    /// How many things the record holds, whether or not they were kept. A later state of a record holds more.
    pub fullness: u16,
    pub facts: Box<[Fact]>,
    /// The content, which is empty unless the session is being loaded.
    pub pieces: Box<[Piece]>,
}

/// The session and the agent that a record belongs to, and what tells it from other records.
#[derive(Clone, Default)]
pub struct Heading {
    pub session: Name,
    /// The subagent's id, or `None` for the main agent.
    pub agent: Option<Name>,
    /// An id that is the same in every copy and every state of the record, within its session.
    pub id: u64,
    /// Of several states of a record the one with the highest rank counts, and then the fullest.
    pub rank: (u64, u64),
    /// The record's time. A record that is older than its session is a copy of another session's.
    pub at: Option<Time>,
    pub node: Option<Node>,
    /// For records that are stored in no order: they are ordered by their times, and then by this.
    pub sequence: Option<u64>,
    /// The id of the message that the record is a part of, if messages and their parts are records of their own.
    pub whole: Option<u64>,
}

/// A record's place in a tree of them. What does not lead to an agent's last record was abandoned.
#[derive(Clone, Copy)]
pub struct Node {
    pub id: u64,
    pub parent: Option<u64>,
}

/// What an index needs to know.
#[derive(Clone)]
pub enum Fact {
    /// The session began at the entry's time.
    Opening,
    /// A run of the program begins, in its printed output.
    Run {
        /// Its totals include those of the session's earlier runs.
        carries_on: bool,
    },
    Title(Text),
    Project(Name),
    Remote(Name),
    /// The project is the one that some record defines under this key, or else has only this name.
    ProjectKey(u64, Option<Name>),
    ProjectOfKey(u64, Text),
    Branch(Name),
    Version(Name),
    /// A person typed something, which may serve as a title.
    Prompt(Option<Text>),
    /// A skill or slash command was invoked. It counts for a turn in which the model has not answered yet.
    Skill(Name),
    /// The person stopped the agent.
    Interrupt,
    /// A tool answered.
    Input,
    Call(Box<Response>),
    Total(Box<Total>),
    Compaction {
        tokens_before: Option<u64>,
    },
    Spawn(Box<Spawn>),
    FailedTool(Name),
    Child(Box<Child>),
    File(Box<OwnFile>),
    /// The entry's session is a subagent of this one.
    Parent(Name),
    /// The record is a message whose content is in its parts.
    Speaker(Speaker),
    /// A part holds words that the program did not write.
    Words(Option<Text>),
    /// A part shows that the model was still answering at this time.
    Answering(Time),
    /// A part has the usage of one of its message's requests.
    Step(Box<Response>),
}

/// Whose words the parts of a message are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Speaker {
    User,
    Assistant,
    /// The model, writing the summary of a compaction.
    Summariser,
}

/// A call, as a record tells it.
#[derive(Clone, Default)]
pub struct Response {
    /// A key that is the same in every copy of the call, in whatever session.
    pub key: u64,
    pub model: Option<Name>,
    /// The provider as the user's settings name it. It is used only where the model's name does not tell its maker.
    pub provider: Option<Name>,
    pub purpose: Purpose,
    /// A call without a start is taken to follow the agent's latest input. One without an end ends at its entry.
    pub start: Option<Time>,
    pub end: Option<Time>,
    pub usage: Option<Usage>,
    /// The cost by the program's own figure.
    pub cost: Option<Money>,
    pub is_incomplete: bool,
    pub has_failed: bool,
    pub is_unitemised: bool,
    /// The program's own totals count its reasoning twice: in the output, and beside it.
    pub has_reasoning_twice: bool,
}

impl Response {
    /// What a program's own total holds beyond its calls.
    pub fn remainder(key: u64, usage: Usage, cost: Money) -> Response {
        let purpose = Purpose::Side;
        Response { key, purpose, usage: Some(usage), cost: Some(cost), is_unitemised: true, ..Response::default() }
    }

    /// A sum of calls had no one prompt, so it never counts as a long one.
    pub fn context_tokens(&self) -> u64 {
        if self.is_unitemised { 0 } else { self.usage.map_or(0, |usage| usage.prompt()) }
    }
}

/// The program's own sum of all of a session's calls, those that have no record included.
#[derive(Clone)]
pub struct Total {
    pub usage: Usage,
    pub cost: Money,
    pub at: Option<Time>,
    /// The total also counts the calls that the session copied from another.
    pub holds_copies: bool,
}

/// A subagent, as its parent or its own records tell of it.
#[derive(Clone, Default)]
pub struct Child {
    /// The `agent` in the subagent's headings or, if it is a session of its own, their `session`.
    pub id: Name,
    /// The id of the tool call that started the subagent.
    pub spawn_tool: Option<Name>,
    pub label: Option<Text>,
    pub kind: Option<Name>,
}

/// When a tool ended.
#[derive(Clone, Copy)]
pub enum Ending {
    /// At the time of the record that holds its result.
    WithRecord,
    /// The given time after the tool started.
    After {
        ms: u64,
    },
    At(Time),
}

/// What a timeline or a conversation needs besides the facts.
pub enum Piece {
    /// The record's type, for its outline.
    Kind(String),
    /// The record is part of a response of this model, whose call another record tells.
    Responding(Name),
    Message(Said),
    /// A message in whatever role the [`Speaker`] before it has.
    Words(Said),
    Additions(Vec<Addition>),
    ToolCall {
        call: Box<ToolCall>,
        start: Option<Time>,
    },
    ToolResult {
        answer: Box<Answer>,
        ending: Ending,
    },
    /// What the tool with this id ran.
    Steps(Name, Steps),
    Compaction {
        summary: Option<Text>,
    },
    Failure {
        start: Option<Time>,
        end: Option<Time>,
        status: Option<u16>,
        message: Text,
    },
    /// A person was asked to allow a tool, and has answered.
    Permission {
        tool: Name,
        question: Span,
    },
    /// The record's subagent has ended, and its parent has its result.
    Return,
}

impl Piece {
    /// What was said, or what a tool returned, in this piece.
    pub fn text(&self) -> Option<&str> {
        match self {
            Piece::Message(said) | Piece::Words(said) => Some(&said.text),
            Piece::ToolResult { answer, .. } => answer.output.as_deref(),
            Piece::Steps(..) => None,
            Piece::Compaction { summary } => summary.as_deref(),
            Piece::Failure { message, .. } => Some(message),
            Piece::Kind(_)
            | Piece::Responding(_)
            | Piece::Additions(_)
            | Piece::ToolCall { .. }
            | Piece::Permission { .. }
            | Piece::Return => None,
        }
    }
}

pub fn calls(facts: &[Fact]) -> impl Iterator<Item = &Response> {
    facts.iter().filter_map(|fact| if let Fact::Call(call) = fact { Some(&**call) } else { None })
}

pub fn speaker(facts: &[Fact]) -> Option<Speaker> {
    facts.iter().find_map(|fact| if let Fact::Speaker(speaker) = fact { Some(*speaker) } else { None })
}

impl Entry {
    pub fn is_opening(&self) -> bool {
        self.facts.iter().any(|fact| matches!(fact, Fact::Opening))
    }

    pub fn starts_run(&self) -> bool {
        self.facts.iter().any(|fact| matches!(fact, Fact::Run { .. }))
    }

    pub fn tokens(&self) -> u64 {
        calls(&self.facts).filter_map(|call| call.usage).map(|usage| usage.total()).sum()
    }

    /// The model whose response this is, or is part of.
    pub fn model(&self) -> Option<Name> {
        let named = |piece: &Piece| if let Piece::Responding(model) = piece { Some(model.clone()) } else { None };
        calls(&self.facts).find_map(|call| call.model.clone()).or_else(|| self.pieces.iter().find_map(named))
    }
}

//! Builds a session's index, and owns what must hold of every one.
//!
//! - Events are numbered from 1 as they are added, and each has an agent, a turn and a place in its file.
//! - Calls and compactions are in the order of their events, and a call is in the turn of its first event.
//! - The session lasts from its first own event to its last. If none has a time, it says so.

use super::links::Team;
use super::turns::Turns;
use crate::formats::places::{EventRanges, EventRef};
use crate::formats::shared::intern::Interned;
use crate::formats::ties::HintKeys;
use crate::session::{
    AgentNo, BlindSpot, Call, Compaction, EventNo, Labels, Name, Placement, Purpose, SessionIndex, SharedSort, Span,
    Time, TurnNo,
};

/// A session's index, and where its events are.
pub struct Resolved {
    pub index: SessionIndex,
    pub events: EventRanges,
    pub hint_keys: HintKeys,
}

/// What the builder is told of an event.
#[derive(Clone, Copy)]
pub struct EventFacts {
    pub place: EventRef,
    pub at: Option<Time>,
    pub agent: AgentNo,
    pub turn: InTurn,
    /// The event is history that was copied from another session or agent.
    pub is_inherited: bool,
    /// The user went back to before this event. The events of an abandoned turn need not set this.
    pub is_abandoned: bool,
}

/// How an event's turn is found.
#[derive(Clone, Copy)]
pub enum InTurn {
    None,
    /// The turn that holds this line, among the lines that [`Turns`] was told of.
    OfLine(usize),
    /// The latest turn that had started by this time.
    At(Option<Time>),
    /// The turn in which the event's subagent began, which caused all of that subagent's work.
    OfSpawn,
}

/// Consecutive events that have the same placement.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Run {
    placement: Placement,
    /// The turn is known only once the agent has had an own event with a time.
    awaits_spawn_turn: bool,
}

pub struct IndexBuilder {
    /// The reader sets what describes the session: its title, project, blind spots and so on. The lists are the builder's.
    pub session: SessionIndex,
    pub hint_keys: HintKeys,
    turns: Turns,
    places: EventRanges,
    runs: Vec<(EventNo, Run)>,
    /// For each agent, the time of its first own event.
    began: Vec<Option<Time>>,
    /// From the first inherited event to the last.
    inherited_span: Span,
    labels: Interned<Labels>,
}

impl IndexBuilder {
    /// `agent` is the program, such as `claude-code`.
    pub fn new(agent: Name, id: Name, team: Team, mut turns: Turns) -> IndexBuilder {
        let began = vec![None; team.agents.len()];
        let session = SessionIndex {
            agent,
            id,
            agents: team.agents,
            missing_subagents: team.missing,
            turns: turns.take_list(),
            interrupts: Some(Vec::new()),
            ..SessionIndex::default()
        };
        IndexBuilder {
            session,
            hint_keys: HintKeys::default(),
            turns,
            places: EventRanges::default(),
            runs: Vec::new(),
            began,
            inherited_span: Span::default(),
            labels: Interned::default(),
        }
    }

    /// The number that the next event will get.
    pub fn next_event(&self) -> EventNo {
        EventNo::at(self.places.count as usize)
    }

    pub fn add_event(&mut self, event: EventFacts) -> EventNo {
        let number = self.next_event();
        self.places.extend([event.place]);
        if event.is_inherited {
            self.inherited_span.include(event.at);
        } else {
            self.session.span.include(event.at);
            self.began[event.agent] = self.began[event.agent].or(event.at);
        }
        let placement = Placement {
            agent: event.agent,
            turn: self.turn(event.turn),
            is_inherited: event.is_inherited,
            is_abandoned: event.is_abandoned,
        };
        let run = Run { placement, awaits_spawn_turn: matches!(event.turn, InTurn::OfSpawn) };
        if self.runs.last().is_none_or(|(_, last)| *last != run) {
            self.runs.push((number, run));
        }
        number
    }

    fn turn(&self, turn: InTurn) -> Option<TurnNo> {
        match turn {
            InTurn::None | InTurn::OfSpawn => None,
            InTurn::OfLine(line) => self.turns.of_line(line),
            InTurn::At(at) => self.session.turn_at(at),
        }
    }

    /// Adds a call with its agent and its first event. The builder gives it its labels and its turn.
    pub fn add_call(&mut self, labels: Labels, call: Call) {
        // Outside a repository Claude Code writes `HEAD`.
        self.session.is_on_branch |= labels.branch.as_deref().is_some_and(|branch| branch != "HEAD");
        let latest = self.session.calls.last().map(|call| &call.labels).filter(|latest| ***latest == labels);
        let labels = latest.cloned().unwrap_or_else(|| self.labels.of(labels));
        self.session.calls.push(Call { labels, ..call });
    }

    /// Reserves space for the calls. An archive has millions of them, so their lists are made no longer than needed.
    pub fn expect_calls(&mut self, calls: usize) {
        self.session.calls.reserve_exact(calls);
    }

    pub fn add_compaction(&mut self, compaction: Compaction) {
        self.session.compactions.push(compaction);
    }

    /// The person stopped the main agent. A reader whose source cannot tell sets the session's list to `None`.
    pub fn add_interrupt(&mut self, event: EventNo) {
        self.session.interrupts.iter_mut().for_each(|interrupts| interrupts.push(event));
    }

    pub fn finish(self) -> Resolved {
        let mut session = self.session;
        for (first, Run { mut placement, awaits_spawn_turn }) in self.runs {
            if awaits_spawn_turn {
                placement.turn = session.turn_at(self.began[placement.agent]);
            }
            placement.is_abandoned |= session.is_abandoned(placement.turn);
            session.placements.push(first, placement);
        }
        for call in &mut session.calls {
            call.turn = session.placements.of(call.event).turn;
        }
        session.calls.sort_by_key(|call| call.event);
        session.compactions.shared_sort_by_key(|compaction| compaction.event);
        measure_compactions(&mut session);
        session.events = self.places.count;
        if session.lacks(BlindSpot::MainAgent) || session.lacks(BlindSpot::Bodies) {
            session.interrupts = None;
        }
        // A copy that did nothing of its own is still dated, by what it copied.
        if session.span.start.is_none() {
            session.span = self.inherited_span;
        }
        if session.span.start.is_none() {
            session.blind_spots.insert(BlindSpot::Times);
        }
        Resolved { index: session, events: self.places, hint_keys: self.hint_keys }
    }
}

/// Takes the next call's prompt as the context after a compaction, since the size that a source records leaves out the
/// instructions.
fn measure_compactions(session: &mut SessionIndex) {
    for compaction in &mut session.compactions {
        let agent = session.placements.of(compaction.event).agent;
        let is_measure = |call: &&Call| call.agent == agent && call.purpose == Purpose::Work && call.context_tokens > 0;
        let (before, after) =
            session.calls.split_at(session.calls.partition_point(|call| call.event <= compaction.event));
        let size = |call: &Call| call.context_tokens;
        compaction.tokens_before = compaction.tokens_before.or_else(|| before.iter().rfind(is_measure).map(size));
        compaction.tokens_after = after.iter().find(is_measure).map(size).or(compaction.tokens_after);
    }
}

//! Builds one session's index from its exchanges.

use foldhash::{HashMap, HashSet};

use super::event::{Event, ExportedTool, Form, Holding, Record};
use super::exchange::Exchange;
use super::exported::Askers;
use super::{calls, turns};
use crate::formats::agents::announces_interrupts;
use crate::formats::agents::claude_code::prompts::Cue;
use crate::formats::capture::history::Lineage;
use crate::formats::capture::roster::Roster;
use crate::formats::index::{EventFacts, InTurn, IndexBuilder, Resolved};
use crate::formats::places::{EventRef, Fragment};
use crate::session::{Agent, AgentNo, BlindSpot, Call, Compaction, Cost, MAIN, Name, Purpose, SessionIndex};

/// All that the input has of one session.
pub struct Captured<'a> {
    pub id: &'a Name,
    /// The session's events, each once and in order.
    pub events: Vec<(EventRef, &'a Event)>,
    pub exchanges: Vec<Exchange<'a>>,
    pub holdings: Vec<&'a Holding>,
    /// The tools that an export lists. Their lines are numbered after the events.
    pub tools: Vec<(EventRef, &'a ExportedTool)>,
}

impl<'a> Captured<'a> {
    fn events(&self) -> impl Iterator<Item = &'a Event> {
        self.events.iter().map(|(_, event)| *event)
    }

    /// The program that sent the earliest request.
    fn client(&self) -> Name {
        let named = self.events().filter(|event| event.client.is_some());
        let earliest = named.min_by_key(|event| (event.at.is_none(), event.at));
        earliest.and_then(|event| event.client.clone()).unwrap_or_else(|| "unknown".into())
    }
}

pub fn build(session: &Captured<'_>, fragments: &[Fragment<'_, Record>], lineage: &Lineage) -> Resolved {
    let roster = roster(&session.exchanges);
    // A subagent that made only side requests has no row, and the main agent answers for it.
    let agent_of = |exchange: &Exchange<'_>| exchange.subagent().and_then(|id| roster.number(id)).unwrap_or(MAIN);
    let agents: Vec<AgentNo> = session.exchanges.iter().map(agent_of).collect();
    let (turns, first_prompt) = turns::turns(&session.exchanges);
    let mut builder = IndexBuilder::new(session.client(), session.id.clone(), roster.into_team(), turns);
    describe(&mut builder.session, session);
    builder.session.title = session.holdings.iter().find_map(|holding| holding.title.clone()).or(first_prompt);
    add_events(&mut builder, session, &agents, lineage);

    let mut previous_work: Vec<Option<&Exchange<'_>>> = vec![None; builder.session.agents.len()];
    for (exchange, &agent) in session.exchanges.iter().zip(&agents) {
        let mut call = Call { agent, ..calls::call(session.id, exchange) };
        if exchange.is_work
            && let Some(earlier) = previous_work[agent].replace(exchange)
        {
            call.resent = builder.session.agent_id(agent) != Agent::UNNAMED && exchange.repeats(earlier);
            call.has_new_instructions = exchange.inference.toolset != earlier.inference.toolset
                || !exchange.sent().has_instructions_of(earlier.sent());
            // The request before a new summary is the one that asked for it.
            let mut new = exchange.sent().body.tail(exchange.resent_from(Some(earlier)));
            if new.any(|(_, message)| message.cue == Cue::Summary) {
                builder.add_compaction(Compaction::new(earlier.first_number, earlier.span().end));
            }
        }
        if call.purpose == Purpose::Work || call.usage.is_known() || call.cost != Cost::Unpriced {
            let (place, _) = session.events[exchange.first_number.position()];
            builder.add_call(calls::labels(exchange, fragments[place.fragment].folder), call);
        }
    }
    if builder.session.agents.len() > 1 && previous_work[MAIN].is_none() {
        builder.session.blind_spots.insert(BlindSpot::MainAgent);
    }
    add_interrupts(&mut builder, &session.exchanges);
    builder.finish()
}

/// A request tells of an interrupt, which belongs to the request before it.
fn add_interrupts(builder: &mut IndexBuilder, exchanges: &[Exchange<'_>]) {
    if !announces_interrupts(&builder.session.agent) {
        builder.session.interrupts = None;
    }
    let mut seen = HashSet::default();
    let mut previous = None;
    for exchange in exchanges.iter().filter(|exchange| exchange.is_work && exchange.subagent().is_none()) {
        let stopped = previous.replace(exchange.first_number).unwrap_or(exchange.first_number);
        if exchange.sent().interrupt().is_some_and(|key| seen.insert(key)) {
            builder.add_interrupt(stopped);
        }
    }
}

fn roster<'a>(exchanges: &[Exchange<'a>]) -> Roster<'a> {
    let mut roster = Roster::default();
    let mut previous: HashMap<AgentNo, &Exchange<'a>> = HashMap::default();
    for exchange in exchanges.iter().filter(|exchange| exchange.is_work) {
        let at = exchange.first.at;
        let agent = exchange.subagent().map_or(MAIN, |id| roster.enter(id, exchange.inference.parent.as_deref(), at));
        if exchange.inference.is_subtask && agent != MAIN {
            roster.mark_subtask(agent);
        }
        for result in exchange.new_results(previous.insert(agent, exchange)) {
            roster.add_result(agent, result);
        }
        if let Some(reply) = exchange.reply() {
            roster.add_spawns(agent, at, &reply.asked.spawns);
        }
    }
    roster
}

fn describe(index: &mut SessionIndex, session: &Captured<'_>) {
    let first_seq = session.events().map(|event| event.seq).min();
    index.project = session.events().find_map(|event| event.project.clone());
    index.catch_all = &**session.id == "default" || session.id.starts_with("pending:");
    index.truncated =
        session.holdings.iter().any(|holding| holding.oldest_seq.is_some() && holding.oldest_seq < first_seq);
    let mut usages = session.exchanges.iter().filter_map(|exchange| exchange.reply()?.usage);
    index.lacks_cache_lifetimes = usages.all(|usage| usage.cache_write_1h == 0);
    if session.exchanges.iter().any(|exchange| exchange.is_work && exchange.first.form != Form::Full) {
        index.blind_spots.insert(BlindSpot::Bodies);
    }
    if matches!(&index.agents[..], [_, only] if *only.id == *Agent::UNNAMED) {
        index.blind_spots.insert(BlindSpot::SubagentIds);
    }
    if session.events().all(|event| event.host.is_none()) {
        index.blind_spots.insert(BlindSpot::Hosts);
    }
}

/// Adds the events. `agents` has the agent of each exchange. Both events of an exchange belong to that agent, and to
/// the turn in which the exchange began.
fn add_events(builder: &mut IndexBuilder, session: &Captured<'_>, agents: &[AgentNo], lineage: &Lineage) {
    let unpaired = session.events.iter().map(|&(place, event)| EventFacts {
        place,
        at: event.at,
        agent: MAIN,
        turn: InTurn::At(event.at),
        is_inherited: false,
        is_abandoned: false,
    });
    let mut facts: Vec<EventFacts> = unpaired.collect();
    for (exchange, &agent) in session.exchanges.iter().zip(agents) {
        facts[exchange.first_number.position()].agent = agent;
        if let Some((number, answer)) = exchange.answer {
            facts[number.position()].agent = agent;
            if answer.inference.is_some() {
                facts[number.position()].turn = InTurn::At(exchange.first.at);
            }
        }
    }
    let mut main_work = session.exchanges.iter().zip(agents).filter(|(it, agent)| it.is_work && **agent == MAIN);
    if let Some((opening, _)) = main_work.next()
        && lineage.is_inherited(opening.first.at, opening.sent())
    {
        facts[opening.first_number.position()].is_inherited = true;
        // Only the history in the request is another session's. The request itself was made here.
        builder.session.span.include(opening.first.at);
    }
    if !session.tools.is_empty() {
        let askers = Askers::new(&session.exchanges);
        for &(place, tool) in &session.tools {
            let agent = askers.of(tool).map_or(MAIN, |asker| facts[asker.first_number.position()].agent);
            let at = tool.span.start;
            facts.push(EventFacts { place, at, agent, turn: InTurn::At(at), is_inherited: false, is_abandoned: false });
            builder.session.span.include(tool.span.end);
        }
    }
    for event in facts {
        builder.add_event(event);
    }
}

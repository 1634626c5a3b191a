//! Builds one session's index from its events.

use foldhash::{HashMap, HashSet};

use super::event::{Content, Event, Record};
use super::ordered::Ordered;
use super::pairs::{Pair, pairs};
use crate::formats::agents::announces_interrupts;
use crate::formats::capture::history::Lineage;
use crate::formats::capture::roster::Roster;
use crate::formats::capture::sent::Sent;
use crate::formats::index::{EventFacts, InTurn, IndexBuilder, Resolved, Team, Turns};
use crate::formats::places::Fragment;
use crate::formats::shared::hash::{hash, hash_with, mix};
use crate::session::{
    AgentNo, BlindSpot, Call, Compaction, EventNo, Labels, MAIN, Name, Purpose, SessionIndex, Span, Text,
};

/// Older collectors stamp both events of a call once it is over. Events this far apart were stamped as they happened.
const REAL_LATENCY_MS: u64 = 100;

pub fn build(session: &Ordered<'_>, fragments: &[Fragment<'_, Record>], lineage: &Lineage) -> Resolved {
    let latest = &session.events.iter().max_by(|a, b| a.order().cmp(&b.order())).expect("a session has events").context;
    let (team, agents) = team(session);
    let turns = Turns::new(session.turns.clone());
    let mut builder = IndexBuilder::new(latest.agent.clone(), latest.session.clone(), team, turns);
    builder.session.device = latest.host.clone();
    builder.session.platform = latest.platform.clone();
    describe(&mut builder.session, &session.events);

    let opening = session.main_requests().next();
    let inherited =
        opening.filter(|(_, event)| lineage.is_inherited(event.at, &event.sent)).map(|(position, _)| position);
    for (position, event) in session.events.iter().enumerate() {
        // Only the history in an inherited request is another session's. The request itself was made here.
        builder.session.span.include(event.at);
        builder.add_event(EventFacts {
            place: session.places[position],
            at: event.at,
            agent: agents[position],
            turn: InTurn::OfLine(position),
            is_inherited: inherited == Some(position),
            is_abandoned: false,
        });
    }

    let pairs = pairs(&session.events);
    let session_hash = hash_with(hash(&latest.agent), &latest.session);
    let mut responses = HashSet::default();
    let mut latest_instructions: HashMap<AgentNo, &Sent> = HashMap::default();
    for &pair in &pairs {
        let first = session.events[pair.first];
        // A gateway can give several responses one id. Only the first of them gets its key from that id.
        let key = match first.response {
            Some(response) if !responses.contains(&response) => mix(session_hash, response),
            _ => hash(&first.id),
        };
        responses.extend(first.response);
        let mut call = Call { key, agent: agents[pair.first], ..call(session, pair) };
        if call.purpose == Purpose::Work && !first.sent.instructions.is_empty() {
            let earlier = latest_instructions.insert(call.agent, &first.sent);
            call.has_new_instructions = earlier.is_some_and(|earlier| !first.sent.has_instructions_of(earlier));
        }
        if call.purpose == Purpose::Compaction {
            builder.add_compaction(Compaction::new(call.event, call.at));
        }
        let folder = fragments[session.places[pair.first].fragment].folder;
        builder.add_call(labels(first, session.events[pair.last], folder), call);
    }
    if !has_real_latency(&session.events, &pairs) {
        builder.session.blind_spots.insert(BlindSpot::Latency);
    }
    add_interrupts(&mut builder, session);
    builder.finish()
}

/// A request tells of an interrupt, which belongs to the request before it.
fn add_interrupts(builder: &mut IndexBuilder, session: &Ordered<'_>) {
    let has_messages = session.main_requests().all(|(_, event)| event.content == Content::Conversation);
    if !has_messages || !announces_interrupts(&builder.session.agent) {
        builder.session.interrupts = None;
    }
    let mut seen = HashSet::default();
    let mut previous = None;
    for (position, event) in session.main_requests() {
        let stopped = previous.replace(position).unwrap_or(position);
        if event.sent.interrupt().is_some_and(|key| seen.insert((event.previous, key))) {
            builder.add_interrupt(EventNo::at(stopped));
        }
    }
}

fn describe(index: &mut SessionIndex, events: &[&Event]) {
    index.title = title(events);
    if events.iter().any(|event| event.is_naming && !event.is_response && event.purpose.is_none()) {
        index.purpose = Purpose::Title;
    }
    index.lacks_cache_lifetimes = true;
    index.blind_spots.extend([BlindSpot::Hosts, BlindSpot::Retries]);
    if events.iter().all(|event| event.content == Content::Nothing) {
        index.blind_spots.insert(BlindSpot::Bodies);
    }
}

/// Whether most calls were stamped as they happened.
fn has_real_latency(events: &[&Event], pairs: &[Pair]) -> bool {
    let whole = pairs.iter().filter(|pair| pair.is_whole());
    let duration = |pair: &Pair| Span::new(events[pair.first].at, events[pair.last].at).duration_ms();
    let timed = whole.clone().filter(|pair| duration(pair) >= Some(REAL_LATENCY_MS));
    timed.count() * 2 > whole.count()
}

/// The latest title that the agent gave, else the first words that a user sent.
fn title(events: &[&Event]) -> Option<Text> {
    if let Some(titled) = events.iter().rev().filter(|event| event.title.is_some()).max_by_key(|event| event.at) {
        return titled.title.clone();
    }
    let requests = events.iter().filter(|event| !event.is_response && event.purpose.is_none() && !event.is_naming);
    let prompts = requests.filter_map(|event| {
        let mut messages = event.sent.instructions.iter().chain(event.sent.body.iter());
        Some((event.at, event.new_prompt().or_else(|| messages.find_map(|message| message.title.as_ref()))?))
    });
    prompts.min_by_key(|(at, _)| *at).map(|(_, title)| title.clone())
}

/// The session's agents, and the agent of each event.
fn team(session: &Ordered<'_>) -> (Team, Vec<AgentNo>) {
    let mut roster = Roster::default();
    let mut latest_request = HashMap::default();
    let mut agents = Vec::with_capacity(session.events.len());
    for (position, event) in session.events.iter().enumerate() {
        let subagent = session.streams.of(position).subagent;
        let agent = subagent.map_or(MAIN, |id| roster.enter(id, event.context.parent.as_deref(), event.at));
        if !event.is_response {
            latest_request.insert(agent, event.at);
        }
        for result in event.sent.results.iter().filter(|result| !result.named_agents.is_empty()) {
            roster.add_result(agent, result);
        }
        roster.add_spawns(agent, latest_request.get(&agent).copied().unwrap_or(event.at), &event.asked.spawns);
        agents.push(agent);
    }
    (roster.into_team(), agents)
}

fn call(session: &Ordered<'_>, pair: Pair) -> Call {
    let first = session.events[pair.first];
    let last = session.events[pair.last];
    let mut usage = first.usage;
    if pair.is_whole() {
        usage += last.usage;
    }
    let implied_purpose = if first.is_naming {
        Purpose::Title
    } else if session.streams.of(pair.first).is_side {
        Purpose::Side
    } else {
        Purpose::Work
    };
    let purpose = first.purpose.or(last.purpose).unwrap_or(implied_purpose);
    let span = if last.is_response || first.is_response { Span::new(first.at, last.at) } else { Span::lost(first.at) };
    Call {
        event: EventNo::at(pair.first),
        purpose,
        span,
        at: span.end.or(span.start),
        // The collector sends zeros where it saw no usage.
        usage: (usage.total() > 0).then_some(usage).into(),
        context_tokens: usage.prompt(),
        incomplete: !pair.is_whole() && purpose != Purpose::Warmup,
        ..Call::default()
    }
}

fn labels(first: &Event, last: &Event, folder: Option<&Name>) -> Labels {
    // A request is sent before its response has named the model.
    let context = if *last.context.model == *Labels::UNKNOWN_MODEL { &first.context } else { &last.context };
    Labels {
        model: context.model.clone(),
        provider: context.provider.clone(),
        device: context.host.clone(),
        folder: folder.cloned(),
        version: context.version.clone(),
        ..Labels::default()
    }
}

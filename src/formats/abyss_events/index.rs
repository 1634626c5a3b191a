//! Drops the copies of events, places the rest in turns, and makes each session's index.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::event::{Content, Event, Record, TurnId};
use super::threads::{Pair, Threads, pairs};
use crate::formats::capture::history::Lineage;
use crate::formats::capture::spawns::Roster;
use crate::formats::shared::hash::{hash, hash_with, mix};
use crate::formats::places::{EventRef, Fragment};
use crate::formats::reader::{Findings};
use crate::formats::index::{Resolved};
use crate::session::{AgentNo, Call, Gap, Labels, MAIN, Name, Purpose, SessionIndex, Span, Standing, Turn, TurnNo};

/// Older collectors stamp both events of a call once it is over. Events this far apart were stamped as they happened.
const REAL_LATENCY_MS: u64 = 100;

type Found<'a> = (EventRef, &'a Event);
/// The ids that copies of one event have for the same turn.
type Aliases = HashMap<(u64, TurnId), TurnId>;

/// A session's events in timeline order.
struct Placed<'a> {
    places: Vec<EventRef>,
    events: Vec<&'a Event>,
    turn_of: Vec<Option<TurnNo>>,
    turns: Vec<Turn>,
    threads: Threads<'a>,
}

pub fn resolve(fragments: &[Fragment<'_, Record>], findings: &mut Findings) -> Vec<Resolved> {
    let (events, aliases) = distinct_events(fragments, findings);
    let mut sessions: BTreeMap<(&Name, &Name), Vec<Found<'_>>> = BTreeMap::new();
    for (place, event) in events {
        sessions.entry((&event.context.agent, &event.context.session)).or_default().push((place, event));
    }
    let pages = EventRef::all(fragments).filter_map(|(_, record)| match record {
        Record::Page { has_more } => Some(*has_more),
        Record::Event(_) => None,
    });
    if pages.min() == Some(true) {
        findings
            .notes
            .push("The saved list of Abyss events stops before its last page; older events are missing.".into());
    }
    let placed: Vec<_> = sessions.into_par_iter().map(|(_, events)| Placed::new(events, &aliases)).collect();
    let lineage = Lineage::new(
        placed.iter().filter_map(|session| Some(&session.main_requests().next()?.1.sent)),
        placed.iter().flat_map(Placed::main_requests).map(|(_, event)| (event.at, &event.sent)),
    );
    placed
        .into_par_iter()
        .map(|session| Resolved {
            index: Box::new(session.index(fragments, &lineage)),
            events: session.places.into_iter().collect(),
        })
        .collect()
}

/// Of the copies of an event the one with bodies wins, then the earlier, then the one that declares more.
fn distinct_events<'a>(fragments: &[Fragment<'a, Record>], findings: &mut Findings) -> (Vec<Found<'a>>, Aliases) {
    let events = EventRef::all(fragments).filter_map(|(place, record)| Some((place, record.event()?)));
    let mut events: Vec<Found<'a>> = events.collect();
    events.par_sort_by_key(|&(_, event)| {
        let undeclared = (!matches!(event.turn, Some(TurnId::Declared(_))), event.context.stream.is_none());
        (&event.id, event.content, event.at.is_none(), event.at, undeclared)
    });
    let mut aliases = Aliases::default();
    events.dedup_by(|(_, copy), (_, kept)| {
        let is_copy = copy.id == kept.id;
        findings.duplicate_events += u64::from(is_copy);
        findings.duplicate_calls += u64::from(is_copy && copy.is_response);
        if let Some((a, b)) = copy.turn.zip(kept.turn).filter(|_| is_copy)
            && let (assigned @ TurnId::Assigned(_), declared @ TurnId::Declared(_)) = (a.max(b), a.min(b))
        {
            aliases.insert((hash(&kept.context.session), assigned), declared);
        }
        is_copy
    });
    (events, aliases)
}

impl<'a> Placed<'a> {
    /// Events are placed in order of time, so that their order in the input cannot matter.
    fn new(mut events: Vec<Found<'a>>, aliases: &Aliases) -> Self {
        events.sort_by(|(_, a), (_, b)| a.order().cmp(&b.order()));
        let session = events.first().map_or(0, |(_, event)| hash(&event.context.session));
        let (mut turns, mut named) = (Vec::<Turn>::new(), HashMap::default());
        let placed = events.into_iter().map(|(place, event)| {
            // The first id names the turn that events without one have opened; those join the latest turn.
            let next = named.len();
            let id = event.turn.map(|id| aliases.get(&(session, id)).copied().unwrap_or(id));
            let turn = id.map_or(turns.len().saturating_sub(1), |id| *named.entry(id).or_insert(next));
            turns.resize(turns.len().max(turn + 1), Turn::default());
            turns[turn].span.include(event.at);
            (TurnNo::new(turn as u32 + 1), (place, event))
        });
        let mut placed: Vec<_> = placed.collect();
        placed.sort_by_key(|(turn, _)| *turn);
        let (turn_of, (places, events)): (_, (_, Vec<_>)) = placed.into_iter().unzip();
        Placed { places, threads: Threads::new(&events), events, turn_of, turns }
    }

    fn main_requests(&self) -> impl Iterator<Item = (usize, &'a Event)> {
        self.events.iter().copied().enumerate().filter(|(at, event)| {
            let stream = self.threads.stream(*at);
            !event.is_response && event.purpose.is_none() && stream.subagent.is_none() && !stream.is_side
        })
    }

    fn index(&self, fragments: &[Fragment<'_, Record>], lineage: &Lineage) -> SessionIndex {
        let latest =
            &self.events.iter().max_by(|a, b| a.order().cmp(&b.order())).expect("a session has events").context;
        let is_naming =
            self.events.iter().any(|event| event.is_naming && !event.is_response && event.purpose.is_none());
        let mut index = SessionIndex {
            agent: latest.agent.clone(),
            id: latest.session.clone(),
            title: self.title(),
            purpose: if is_naming { Purpose::Title } else { Purpose::Work },
            device: latest.host.clone(),
            platform: latest.platform.clone(),
            turns: self.turns.clone(),
            lacks_cache_lifetimes: true,
            ..SessionIndex::default()
        };
        let agents = self.add_agents(&mut index);
        let first = self.main_requests().next();
        let inherits = first.filter(|(_, event)| lineage.is_inherited(event.at, &event.sent)).map(|(at, _)| at);
        for (at, event) in self.events.iter().enumerate() {
            index.span.include(event.at);
            let standing = Standing { agent: agents[at], turn: self.turn_of[at], inherited: inherits == Some(at) };
            index.standings.push(at as u32 + 1, standing);
        }
        let (pairs, mut labels, mut keys) = (pairs(&self.events), SharedLabels::default(), HashSet::default());
        for &pair in &pairs {
            let (first, folder) =
                (self.events[pair.first], fragments[self.places[pair.first].fragment as usize].folder);
            let session = hash_with(hash(&index.agent), &index.id);
            let by_response = first.response.map(|response| mix(session, response)).filter(|key| keys.insert(*key));
            let key = by_response.unwrap_or_else(|| hash(&first.id));
            let call = Call { key, agent: agents[pair.first], ..self.call(pair, folder, &mut labels) };
            index.compactions.extend((call.purpose == Purpose::Compaction).then_some(call.event));
            index.calls.push(call);
        }
        let whole = pairs.iter().zip(&index.calls).filter(|(pair, _)| pair.first != pair.last);
        let (timed, instant): (Vec<_>, Vec<_>) =
            whole.partition(|(_, call)| call.span.duration_ms() >= Some(REAL_LATENCY_MS));
        let gaps = [
            (Gap::Times, index.span.start.is_none()),
            (Gap::Latency, timed.len() <= instant.len()),
            (Gap::Bodies, self.events.iter().all(|event| event.content == Content::Nothing)),
            (Gap::Hosts, true),
            (Gap::Retries, true),
        ];
        index.gaps.extend(gaps.into_iter().filter(|(_, applies)| *applies).map(|(gap, _)| gap));
        index
    }

    /// The latest title that the agent gave, else the first words that a user sent.
    fn title(&self) -> Option<String> {
        let titled = self.events.iter().rev().filter(|event| event.title.is_some()).max_by_key(|event| event.at);
        titled.and_then(|event| event.title.as_deref().map(str::to_owned)).or_else(|| {
            let prompts =
                self.events.iter().filter(|event| !event.is_response && event.purpose.is_none() && !event.is_naming);
            let titles = prompts.filter_map(|event| {
                let mut messages = event.sent.instructions.iter().chain(event.sent.body.iter());
                Some((event.at, messages.find_map(|message| message.title.as_ref())?))
            });
            titles.min_by_key(|(at, _)| *at).map(|(_, title)| title.clone())
        })
    }

    /// Returns the agent of each event.
    fn add_agents(&self, index: &mut SessionIndex) -> Vec<AgentNo> {
        let (mut roster, mut asked_since) = (Roster::new(), HashMap::default());
        let agents = self.events.iter().enumerate().map(|(at, event)| {
            let subagent = self.threads.stream(at).subagent;
            let agent = subagent.map_or(MAIN, |id| roster.enter(id, event.context.parent.as_deref(), event.at));
            if !event.is_response {
                asked_since.insert(agent, event.at);
            }
            let naming = event.sent.results.iter().filter(|outcome| !outcome.named_agents.is_empty());
            naming.for_each(|outcome| roster.add_result(agent, outcome));
            roster.add_spawns(agent, asked_since.get(&agent).copied().unwrap_or(event.at), &event.asked.spawns);
            agent
        });
        let agents = agents.collect();
        index.agents = roster.into_agents();
        agents
    }

    fn call(&self, pair: Pair, folder: Option<&Name>, labels: &mut SharedLabels) -> Call {
        let (first, last, is_whole) = (self.events[pair.first], self.events[pair.last], pair.first != pair.last);
        let mut usage = first.usage;
        if is_whole {
            usage += last.usage;
        }
        let implied = match () {
            () if first.is_naming => Purpose::Title,
            () if self.threads.stream(pair.first).is_side => Purpose::Side,
            () => Purpose::Work,
        };
        let purpose = first.purpose.or(last.purpose).unwrap_or(implied);
        // A request is sent before its response has named the model.
        let context = if *last.context.model == *Labels::UNKNOWN_MODEL { &first.context } else { &last.context };
        let (model, provider, device) = (context.model.clone(), context.provider.clone(), context.host.clone());
        let span = if is_whole || first.is_response { Span::new(first.at, last.at) } else { Span::lost(first.at) };
        Call {
            labels: labels.of(Labels { model, provider, device, folder: folder.cloned(), ..Labels::default() }),
            event: pair.first as u32 + 1,
            turn: self.turn_of[pair.first],
            purpose,
            span,
            at: span.end.or(span.start),
            // The collector sends zeros where it saw no usage.
            usage: (usage.total() > 0).then_some(usage).into(),
            context_tokens: usage.prompt(),
            incomplete: !is_whole && purpose != Purpose::Warmup,
            ..Call::default()
        }
    }
}

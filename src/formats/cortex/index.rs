//! Merges the copies of each session's events, and makes its index.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::event::{Event, Form, Holding, Phase, Record};
use super::exchange::{Exchange, Numbered, exchanges};
use crate::formats::capture::history::Lineage;
use crate::formats::capture::message::Cue;
use crate::formats::capture::spawns::Roster;
use crate::formats::shared::providers::maker_of;
use crate::formats::shared::hash::{hash, mix};
use crate::formats::shared::paths::{path_parts};
use crate::formats::places::{EventRef, Fragment};
use crate::formats::reader::{Findings};
use crate::formats::index::{Resolved};
use crate::session::text::prefix;
use crate::session::{Agent, AgentNo, Call, Cost, Gap, Labels, MAIN, Name, Problem, ProblemKind, Purpose};
use crate::session::{SessionIndex, Span, Standing, Time, Turn};

/// The newest layout of the archive that is read.
const ARCHIVE_VERSION: i64 = 1;

#[derive(Default)]
struct Gathered<'a> {
    events: Vec<(EventRef, &'a Event)>,
    holdings: Vec<&'a Holding>,
}

pub fn resolve(fragments: &[Fragment<'_, Record>], findings: &mut Findings) -> Vec<Resolved> {
    let mut sessions = gather(fragments, findings);
    sessions.retain(|_, session| !session.events.is_empty());
    sessions.values_mut().for_each(|session| merge(&mut session.events, findings));
    let paired = sessions.par_iter().map(|(id, session)| {
        let events: Vec<Numbered<'_>> = (1..).zip(session.events.iter().map(|(_, event)| *event)).collect();
        (*id, session, exchanges(&events))
    });
    let paired: Vec<_> = paired.collect();
    let lineage = Lineage::new(
        paired.iter().filter_map(|(.., exchanges)| Some(main_work(exchanges).next()?.sent())),
        paired.iter().flat_map(|(.., exchanges)| main_work(exchanges)).map(|work| (work.first.1.at, work.sent())),
    );
    let build = |(id, session, exchanges): &(&Name, &Gathered<'_>, Vec<Exchange<'_>>)| Resolved {
        index: Box::new(index(id, session, exchanges, fragments, &lineage)),
        events: session.events.iter().map(|(place, _)| *place).collect(),
    };
    paired.par_iter().map(build).collect()
}

fn main_work<'e, 'a>(exchanges: &'e [Exchange<'a>]) -> impl Iterator<Item = &'e Exchange<'a>> {
    exchanges.iter().filter(|exchange| exchange.subagent().is_none() && exchange.is_work)
}

/// Groups events by session. A manifest names the session of its folder, whose events may have an older id.
fn gather<'a>(fragments: &[Fragment<'a, Record>], findings: &mut Findings) -> BTreeMap<&'a Name, Gathered<'a>> {
    let split = |path: &'a str| path.split_at(path.len() - path_parts(path).next().map_or(0, str::len));
    let (mut sessions, mut manifests) = (BTreeMap::<_, Gathered<'a>>::new(), HashMap::default());
    for (place, record) in EventRef::all(fragments) {
        let (Record::Holding(holding), path) = (record, fragments[place.fragment as usize].path) else { continue };
        sessions.entry(&holding.session).or_default().holdings.push(holding);
        manifests.extend(holding.version.map(|_| (split(path).0, &**holding)));
        if let Some(version) = holding.version.filter(|version| *version > ARCHIVE_VERSION) {
            let message = format!("archive version {version} is newer than this abyss reads; the session is left out");
            findings.problems.push(Problem::in_file(path, ProblemKind::Unreadable, message));
        }
    }
    for (file, fragment) in fragments.iter().zip(0..) {
        let (folder, name) = split(file.path);
        let manifest = manifests.get(folder).filter(|_| name.starts_with(|c: char| c.is_ascii_digit()));
        if manifest.is_none_or(|manifest| manifest.version <= Some(ARCHIVE_VERSION)) {
            for (event, index) in file.events.iter().zip(0..).filter_map(|(record, at)| Some((record.event()?, at))) {
                let session = manifest.map_or(&event.session, |manifest| &manifest.session);
                sessions.entry(session).or_default().events.push((EventRef { fragment, index }, event));
            }
        }
    }
    sessions
}

/// Keeps the fullest copy of each event, and puts them in order.
fn merge(events: &mut Vec<(EventRef, &Event)>, findings: &mut Findings) {
    fn identity(event: &Event) -> impl Ord {
        let unnumbered = (event.seq == 0).then_some((&event.host, event.is_tunnel));
        (event.at, event.seq, event.phase, event.request, unnumbered)
    }
    events.sort_by(|(_, a), (_, b)| (identity(a), a.form).cmp(&(identity(b), b.form)));
    events.dedup_by(|(_, copy), (_, kept)| {
        let is_copy = identity(copy).cmp(&identity(kept)).is_eq();
        let usage = copy.inference.as_ref().and_then(|inference| inference.reply.as_ref()?.usage);
        findings.duplicate_events += u64::from(is_copy);
        findings.duplicate_calls += u64::from(is_copy && usage.is_some());
        is_copy
    });
    // Numbers restart when a proxy without an archive meets a session again. Then only the clock is left.
    let mut seqs = HashSet::default();
    if events.iter().all(|(_, event)| event.seq > 0 && seqs.insert(event.seq)) {
        events.sort_by_key(|(_, event)| event.seq);
    } else {
        events.sort_by_key(|(place, event)| (event.at, event.seq, *place));
    }
}

fn index(
    id: &Name,
    Gathered { events, holdings }: &Gathered<'_>,
    exchanges: &[Exchange<'_>],
    fragments: &[Fragment<'_, Record>],
    lineage: &Lineage,
) -> SessionIndex {
    let all = || events.iter().map(|(_, event)| *event);
    let first_seq = all().map(|event| event.seq).min();
    let clients = all().filter_map(|event| Some((event.at.is_none(), event.at, event.client.as_ref()?)));
    let mut index = SessionIndex {
        agent: clients
            .min_by_key(|(is_undated, at, _)| (*is_undated, *at))
            .map_or("unknown".into(), |first| first.2.clone()),
        id: id.clone(),
        project: all().find_map(|event| event.project.clone()),
        catch_all: &**id == "default" || id.starts_with("pending:"),
        truncated: holdings.iter().any(|holding| holding.oldest_seq.is_some() && holding.oldest_seq < first_seq),
        title: holdings.iter().find_map(|holding| holding.title.clone()),
        lacks_cache_lifetimes: true,
        ..SessionIndex::default()
    };
    all().for_each(|event| index.span.include(event.at));
    let agents = add_agents(&mut index, exchanges);
    let (mut labels, mut previous) = (SharedLabels::default(), vec![None::<&Exchange<'_>>; index.agents.len()]);
    let mut standings = vec![Standing::default(); events.len()];
    add_turns(&mut index, exchanges);
    for (exchange, &agent) in exchanges.iter().zip(&agents) {
        let (number, first) = exchange.first;
        let folder = fragments[events[number as usize - 1].0.fragment as usize].folder;
        let mut call = Call { agent, turn: index.turn_at(first.at), ..call(id, exchange, folder, &mut labels) };
        let mut inherited = false;
        if call.purpose == Purpose::Work {
            let earlier = previous[agent].replace(exchange);
            call.resent =
                index.agent_id(agent) != Agent::UNNAMED && earlier.is_some_and(|earlier| exchange.repeats(earlier));
            inherited = earlier.is_none() && agent == MAIN && lineage.is_inherited(first.at, exchange.sent());
            let mut new = exchange.sent().body.tail(exchange.resent_from(earlier));
            let compacted = earlier.filter(|_| new.any(|(_, message)| message.cue == Cue::Summary));
            index.compactions.extend(compacted.map(|earlier| earlier.first.0));
        }
        if let Some((answer, _)) = exchange.answer {
            standings[answer as usize - 1] = Standing { agent, turn: call.turn, inherited: false };
        }
        standings[number as usize - 1] = Standing { agent, turn: call.turn, inherited };
        if call.purpose == Purpose::Work || call.usage.is_known() || call.cost != Cost::Unpriced {
            index.calls.push(call);
        }
    }
    for ((standing, event), number) in standings.into_iter().zip(all()).zip(1..) {
        let turn = if event.inference.is_some() { standing.turn } else { index.turn_at(event.at) };
        index.standings.push(number, Standing { turn, ..standing });
    }
    index.compactions.sort_unstable();
    let has_row = |id: &str| index.agents.iter().any(|agent| *agent.id == *id);
    let gaps = [
        (Gap::Times, index.span.start.is_none()),
        (Gap::Bodies, exchanges.iter().any(|exchange| exchange.is_work && exchange.first.1.form != Form::Full)),
        (Gap::MainAgent, index.agents.len() > 1 && previous[MAIN].is_none()),
        (Gap::SubagentIds, index.agents.len() == 2 && has_row(Agent::UNNAMED)),
        (Gap::Hosts, all().all(|event| event.host.is_none())),
    ];
    index.gaps.extend(gaps.into_iter().filter(|(_, applies)| *applies).map(|(gap, _)| gap));
    index
}

/// Returns the agent of each exchange. A subagent that made only side requests has no row, and main answers for it.
fn add_agents(index: &mut SessionIndex, exchanges: &[Exchange<'_>]) -> Vec<AgentNo> {
    let (mut roster, mut previous) = (Roster::new(), HashMap::<AgentNo, &Exchange<'_>>::default());
    for exchange in exchanges.iter().filter(|exchange| exchange.is_work) {
        let (at, inference) = (exchange.first.1.at, exchange.inference);
        let agent = exchange.subagent().map_or(MAIN, |id| roster.enter(id, inference.parent.as_deref(), at));
        if inference.is_subtask && agent != MAIN {
            let subtask = roster.agent_mut(agent);
            (subtask.label, subtask.kind) =
                (format!("subtask {}", prefix(&subtask.id, 8)).into(), Some("subtask".into()));
        }
        let earlier = previous.insert(agent, exchange);
        exchange.new_results(earlier).for_each(|outcome| roster.add_result(agent, outcome));
        if let Some(reply) = exchange.reply() {
            roster.add_spawns(agent, at, &reply.asked.spawns);
        }
    }
    let agents = exchanges.iter().map(|exchange| exchange.subagent().and_then(|id| roster.number(id)).unwrap_or(MAIN));
    let agents = agents.collect();
    index.agents = roster.into_agents();
    agents
}

/// A turn starts with a request of the main agent whose last user message is new, and is a person's.
fn add_turns(index: &mut SessionIndex, exchanges: &[Exchange<'_>]) {
    let (mut previous, mut worked) = (None, Vec::new());
    for exchange in exchanges.iter().filter(|exchange| exchange.is_work) {
        if exchange.subagent().is_none() {
            let last = exchange.sent().body.tail(0).rev().find(|(_, message)| message.is_from("user"));
            if last.is_some_and(|(_, message)| message.cue == Cue::Suggestion) {
                continue;
            }
            let known = exchange.resent_from(previous.replace(exchange));
            if let Some(title) = last.filter(|(at, _)| *at >= known).and_then(|(_, message)| message.title.as_ref()) {
                index.title.get_or_insert_with(|| title.clone());
                let at = exchange.first.1.at;
                index.turns.push(Turn { span: Span::new(at, at), abandoned: false });
            }
        }
        worked.push(exchange.span());
    }
    index.turns.sort_by_key(|turn| turn.span.start);
    for span in worked {
        if let Some(turn) = index.turn_at(span.start) {
            index.turns[turn.get() as usize - 1].span.include(span.end);
        }
    }
}

fn call(session: &str, exchange: &Exchange<'_>, folder: Option<&Name>, labels: &mut SharedLabels) -> Call {
    let (reply, span, (number, first)) = (exchange.reply(), exchange.span(), exchange.first);
    let (_, last) = exchange.answer.unwrap_or(exchange.first);
    let model =
        last.inference.as_ref().and_then(|inference| inference.model.clone()).or(exchange.inference.model.clone());
    let model = model.unwrap_or(Labels::UNKNOWN_MODEL.into());
    let provider = provider(first.host.as_deref(), &model).map(Name::from);
    let (usage, charge) = (reply.and_then(|reply| reply.usage), reply.map(|reply| &reply.charge));
    let amount = charge.and_then(|charge| charge.amount.clone());
    // The answer holds the usage, so the key is the same where a capture has lost the request.
    let identity = [last.at.map_or(0, Time::micros) as u64, last.seq, last.request.unwrap_or(0)];
    Call {
        key: identity.into_iter().fold(mix(hash(session), u64::from(last.phase == Phase::Request)), mix),
        labels: labels.of(Labels { model, provider, folder: folder.cloned(), ..Labels::default() }),
        event: number,
        purpose: match exchange.is_work {
            true => Purpose::Work,
            false if charge.is_some_and(|charge| charge.is_keep_alive) => Purpose::Warmup,
            false => Purpose::Side,
        },
        span,
        at: span.end.or(span.start),
        usage: usage.into(),
        context_tokens: usage.map_or(0, |usage| usage.prompt()),
        cost: if let Some((usd, None)) = amount { Cost::Recorded(usd) } else { Cost::Unpriced },
        other_cost: amount.and_then(|(amount, currency)| Some(Box::new((currency?, amount)))),
        incomplete: charge.is_some_and(|charge| charge.is_incomplete),
        error: exchange.failed(),
        ..Call::default()
    }
}

/// Cortex names no provider. The model tells it or, where its name does not, the host may.
fn provider(host: Option<&str>, model: &str) -> Option<&'static str> {
    maker_of(model).or(match host {
        Some("api.anthropic.com") => Some("anthropic"),
        Some("api.openai.com" | "chatgpt.com") => Some("openai"),
        _ => None,
    })
}

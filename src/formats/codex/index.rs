//! Gathers threads into sessions and builds their indexes.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::calls::{self, ThreadCalls};
use super::copied::{self, Inheritance};
use super::event::{Event, Evidence, Header, Kind, Link};
use super::threads::{self, Thread};
use super::{Codex, turns};
use crate::formats::places::{EventRef, Fragment, Places};
use crate::formats::reader::{Findings, Reader};
use crate::formats::index::{Resolved};
use crate::session::text::counted;
use crate::session::{Agent, AgentNo, Call, EventNo, Gap, MAIN, Name, SessionIndex, Standing, TurnNo};

/// A thread with all that was worked out about it.
struct Member<'a> {
    thread: Thread<'a>,
    inheritance: Inheritance,
    calls: ThreadCalls,
}

impl<'a> Member<'a> {
    fn subagent_header(&self) -> Option<&'a Header> {
        self.thread.header.filter(|header| header.is_subagent)
    }

    fn own_events(&self) -> impl Iterator<Item = &'a Event> {
        self.thread
            .events
            .iter()
            .zip(&self.inheritance.lines)
            .filter(|(_, inherited)| !**inherited)
            .map(|(event, _)| *event)
    }
}

pub fn resolve(fragments: &[Fragment<'_, Event>], findings: &mut Findings) -> Vec<Resolved> {
    let threads = threads::threads(fragments, findings);
    let inheritances = copied::inheritances(&threads);
    let members = threads.into_par_iter().zip(inheritances).map(|(thread, mut inheritance)| {
        let folder = thread.places.first().and_then(|place| fragments[place.fragment as usize].folder);
        let calls = calls::calls(&thread, &inheritance, folder);
        inheritance.lines.iter_mut().zip(&calls.imported).for_each(|(is_copy, is_imported)| *is_copy |= is_imported);
        Member { thread, inheritance, calls }
    });
    let mut members: Vec<_> = members.collect();
    hand_over_foreign_calls(&mut members, findings);
    findings.duplicate_calls += members.iter().map(|member| member.calls.copies).sum::<u64>();
    let estimated = members.iter().filter(|member| member.inheritance.is_estimated).count();
    if estimated > 0 {
        let threads = counted(estimated, "Codex thread");
        findings.notes.push(format!(
            "In {threads} whose parent is missing, the end of the copied history was estimated from times."
        ));
    }
    let titles = EventRef::all(fragments)
        .filter_map(|(_, event)| if let Kind::Title(title) = &event.kind { Some(title) } else { None });
    let titles: HashMap<&str, &str> =
        titles.filter(|title| !title.1.is_empty()).map(|title| (&*title.0, &*title.1)).collect();
    let mut sessions: BTreeMap<Name, Vec<Member<'_>>> = BTreeMap::new();
    for (id, member) in session_ids(&members).into_iter().zip(members) {
        sessions.entry(id).or_default().push(member);
    }
    sessions.into_par_iter().map(|(id, members)| index(titles.get(&*id).copied(), id, members)).collect()
}

/// A usage record counts for the thread that it names, and once, even if only a copy of it is left.
fn hand_over_foreign_calls(members: &mut Vec<Member<'_>>, findings: &mut Findings) {
    let foreign: Vec<_> = members.iter_mut().flat_map(|member| std::mem::take(&mut member.calls.foreign)).collect();
    if foreign.is_empty() {
        return;
    }
    let mut counted: HashSet<u64> = members.iter().flat_map(|member| &member.calls.own).map(|call| call.key).collect();
    let mut positions: HashMap<Name, usize> =
        members.iter().zip(0..).map(|(member, at)| (member.thread.id.clone(), at)).collect();
    for (id, call) in foreign {
        if !counted.insert(call.key) {
            findings.duplicate_calls += 1;
            continue;
        }
        let at = *positions.entry(id.clone()).or_insert_with(|| {
            let thread = Thread { id, header: None, places: Vec::new(), events: Vec::new() };
            members.push(Member { thread, inheritance: Inheritance::default(), calls: ThreadCalls::default() });
            members.len() - 1
        });
        let owner = &mut members[at];
        owner.calls.own.push(Call { event: owner.thread.events.len().saturating_sub(1) as u32, ..call });
    }
}

/// The session of each member: that of its nearest ancestor that is no subagent.
fn session_ids(members: &[Member<'_>]) -> Vec<Name> {
    let positions: HashMap<&str, usize> =
        members.iter().zip(0..).map(|(member, at)| (&*member.thread.id, at)).collect();
    let mut sessions: Vec<Option<Name>> = vec![None; members.len()];
    let mut is_visited = vec![false; members.len()];
    for start in 0..members.len() {
        let (mut chain, mut at) = (Vec::new(), start);
        let session = loop {
            if let Some(known) = &sessions[at] {
                break known.clone();
            }
            chain.push(at);
            let id = &members[at].thread.id;
            let Some(header) = members[at].subagent_header() else { break id.clone() };
            is_visited[at] = true;
            let parent = header.parent.as_ref().or(header.forked_from.as_ref());
            match parent.and_then(|parent| positions.get(&**parent)) {
                Some(&parent) if !is_visited[parent] || sessions[parent].is_some() => at = parent,
                _ => break header.root.as_ref().filter(|root| *root != id).or(parent).unwrap_or(id).clone(),
            }
        };
        chain.into_iter().for_each(|at| sessions[at] = Some(session.clone()));
    }
    sessions.into_iter().flatten().collect()
}

fn index(title: Option<&str>, id: Name, mut members: Vec<Member<'_>>) -> Resolved {
    members.sort_by(|a, b| (a.thread.id != id, &a.thread.id).cmp(&(b.thread.id != id, &b.thread.id)));
    let has_main = members[0].thread.id == id;
    let mut index = SessionIndex {
        agent: Codex::FORMAT.into(),
        id,
        gaps: [Gap::ApiHosts, Gap::Retries].into(),
        ..SessionIndex::default()
    };
    index.project = members.iter().find_map(|member| member.thread.header?.cwd.clone());
    link_agents(&mut index, &members, has_main);
    let mut turn_starts = Vec::new();
    if let Some(main) = members.first().filter(|main| has_main && !main.thread.events.is_empty()) {
        let found = turns::turns(&main.thread.events, &main.inheritance.lines);
        let renamed = main
            .own_events()
            .filter_map(|event| if let Kind::Renamed(title) = &event.kind { Some(&**title) } else { None });
        index.title = title.or(renamed.last()).or(found.first_prompt).map(str::to_owned);
        let mut by_start = found.turns;
        by_start.sort_by_key(|(_, turn)| turn.span.start);
        turn_starts = by_start.iter().zip(1..).map(|((line, _), number)| (*line, TurnNo::new(number))).collect();
        turn_starts.sort_unstable();
        index.turns = by_start.into_iter().map(|(_, turn)| turn).collect();
    } else {
        index.gaps.insert(Gap::MainAgent);
    }
    let mut events = Places::default();
    for (member, agent) in members.into_iter().zip(if has_main { MAIN } else { 1 }..) {
        // All of a subagent's work was caused by the turn that started it.
        let whole = [(0, index.turn_at(member.own_events().find_map(|event| event.at)))];
        add_thread(&mut index, &mut events, member, agent, if agent == MAIN { &turn_starts } else { &whole });
    }
    if index.calls.iter().all(|call| call.at.is_none()) && (!index.calls.is_empty() || index.span.start.is_none()) {
        index.gaps.insert(Gap::Times);
        index.span.end = None;
    }
    Resolved { index: Box::new(index), events }
}

fn add_thread(
    index: &mut SessionIndex,
    events: &mut Places,
    member: Member<'_>,
    agent: AgentNo,
    turn_starts: &[(usize, Option<TurnNo>)],
) {
    let Member { thread, inheritance, calls } = member;
    let first = events.count + 1;
    let turn_of = |line: usize| turn_starts[..turn_starts.partition_point(|(start, _)| *start <= line)].last()?.1;
    for (line, (event, &inherited)) in thread.events.iter().zip(&inheritance.lines).enumerate() {
        index
            .standings
            .push(first + line as EventNo, Standing { agent, turn: turn_of(line).filter(|_| !inherited), inherited });
        if !inherited {
            index.span.include(event.at);
            index.compactions.extend(matches!(event.kind, Kind::Compacted { .. }).then_some(first + line as EventNo));
        }
    }
    events.extend(thread.places);
    if inheritance.is_orphaned {
        index.inherited_tokens = index.inherited_tokens.saturating_add(calls.copied_tokens);
    }
    index.calls.reserve_exact(calls.own.len());
    for call in calls.own {
        index.span.include(call.at);
        index.calls.push(Call { agent, event: first + call.event, turn: turn_of(call.event as usize), ..call });
    }
}

fn link_agents(index: &mut SessionIndex, members: &[Member<'_>], has_main: bool) {
    let numbers: HashMap<&str, AgentNo> =
        members.iter().map(|member| &*member.thread.id).zip(u32::from(!has_main)..).collect();
    let mut spawns: HashMap<&Name, &Option<Name>> = HashMap::default();
    let mut claims: HashMap<&str, Vec<(Evidence, &Name)>> = HashMap::default();
    for link in members.iter().flat_map(Member::own_events).filter_map(|event| event.link.as_deref()) {
        match link {
            Link::Spawn { call, kind } => drop(spawns.insert(call, kind)),
            Link::Child { evidence, call, child } => claims.entry(child).or_default().push((*evidence, call)),
        }
    }
    let mut childless: HashSet<&Name> = claims.values().flatten().map(|(_, call)| *call).collect();
    index.agents = vec![Agent::main()];
    for member in &members[usize::from(has_main)..] {
        let mut agent = Agent::subagent(member.thread.id.clone());
        if let Some(header) = member.thread.header {
            let names = [
                Some(&*header.id),
                header.path.as_deref(),
                header.path.as_deref().and_then(|path| path.rsplit('/').next()),
            ];
            let link = names
                .into_iter()
                .flatten()
                .filter_map(|name| claims.get(name))
                .flatten()
                .min_by_key(|(evidence, _)| *evidence);
            agent.parent = header.parent.as_deref().and_then(|parent| numbers.get(parent).copied()).or(agent.parent);
            agent.label =
                header.nickname.clone().or(header.role.clone()).or(header.path.clone()).unwrap_or(agent.label);
            agent.kind = header.role.clone().or_else(|| (*spawns.get(link?.1)?).clone());
            (agent.linked_by, agent.spawn_tool) =
                link.map(|(evidence, call)| (evidence.name(), (*call).clone())).unzip();
            if let Some((_, call)) = link {
                childless.remove(call);
            }
        }
        index.agents.push(agent);
    }
    index.missing_subagents = childless.len() as u32;
}

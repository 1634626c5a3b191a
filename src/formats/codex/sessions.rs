//! Gathers the threads of all files into sessions.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::calls::{self, ThreadCalls};
use super::copied::{self, Inheritance};
use super::event::{Event, Header, Kind};
use super::index::{self, AgentThread};
use super::rollouts;
use super::threads::{self, Thread};
use crate::formats::Ties;
use crate::formats::index::Resolved;
use crate::formats::places::{Fragment, FragmentNo};
use crate::formats::reader::ResolveReport;
use crate::formats::shared::hash::hash;
use crate::session::{Call, EventNo, Name};

pub fn tie(file: &Fragment<'_, Event>, ties: &mut Ties) {
    for rollout in rollouts::split(file, FragmentNo::at(0)) {
        ties.add_session(&rollout.thread);
        let relatives =
            rollout.header.into_iter().flat_map(|header| [&header.root, &header.parent, &header.forked_from]);
        relatives.flatten().for_each(|thread| ties.add_session(thread));
    }
    for event in file.events {
        match &event.kind {
            Kind::UsageRecord(record) => record.thread.iter().for_each(|thread| ties.add_session(thread)),
            Kind::Title(entry) => entry.title.iter().for_each(|title| ties.hint(hash(&entry.thread), title)),
            _ => {}
        }
    }
}

pub fn resolve(fragments: &[Fragment<'_, Event>], report: &mut ResolveReport) -> Vec<Resolved> {
    let threads = threads::threads(fragments, report);
    let inheritances = copied::inheritances(&threads);
    let agents = threads.into_par_iter().zip(inheritances).map(|(thread, inheritance)| {
        let folder = thread.places.first().and_then(|place| fragments[place.fragment].folder);
        let calls = calls::calls(&thread, &inheritance.line_owners, folder);
        AgentThread { thread, inheritance, calls }
    });
    let mut agents: Vec<_> = agents.collect();
    hand_over_foreign_calls(&mut agents, report);
    report.duplicate_calls += agents.iter().map(|agent| agent.calls.duplicates).sum::<u64>();

    let mut sessions: BTreeMap<Name, Vec<AgentThread<'_>>> = BTreeMap::new();
    for (id, agent) in session_ids(&agents).into_iter().zip(agents) {
        sessions.entry(id).or_default().push(agent);
    }
    sessions.into_par_iter().map(|(id, agents)| index::build(id, agents)).collect()
}

/// A usage record counts for the thread that it names, and once, even if only a copy of it is left.
/// A thread of which nothing else is left is added, without lines.
fn hand_over_foreign_calls(agents: &mut Vec<AgentThread<'_>>, report: &mut ResolveReport) {
    let mut foreign = Vec::new();
    for agent in agents.iter_mut() {
        foreign.extend(std::mem::take(&mut agent.calls.foreign));
    }
    if foreign.is_empty() {
        return;
    }
    let mut keys: HashSet<u64> = agents.iter().flat_map(|agent| &agent.calls.own).map(|call| call.key).collect();
    let mut positions = positions_by_id(agents);
    for (id, call) in foreign {
        let is_new = keys.insert(call.key);
        if !is_new {
            report.duplicate_calls += 1;
            continue;
        }
        if !positions.contains_key(&id) {
            positions.insert(id.clone(), agents.len());
            let thread = Thread::empty(id.clone(), None);
            agents.push(AgentThread { thread, inheritance: Inheritance::default(), calls: ThreadCalls::default() });
        }
        let owner = &mut agents[positions[&id]];
        let last_line = owner.thread.events.len().saturating_sub(1);
        owner.calls.own.push(Call { event: EventNo::at(last_line), ..call });
    }
}

fn positions_by_id(agents: &[AgentThread<'_>]) -> HashMap<Name, usize> {
    agents.iter().map(|agent| agent.thread.id.clone()).zip(0..).collect()
}

/// The session of each thread: that of its nearest ancestor that is no subagent.
fn session_ids(agents: &[AgentThread<'_>]) -> Vec<Name> {
    let positions = positions_by_id(agents);
    let mut sessions: Vec<Option<Name>> = vec![None; agents.len()];
    for start in 0..agents.len() {
        // The threads on the way up, which all get the same session.
        let mut climbed = HashSet::default();
        let mut position = start;
        let session = loop {
            if let Some(known) = &sessions[position] {
                break known.clone();
            }
            climbed.insert(position);
            let thread = &agents[position].thread;
            let Some(header) = thread.header.filter(|header| header.is_subagent) else { break thread.id.clone() };
            match parent_of(header).and_then(|parent| positions.get(parent)) {
                Some(parent) if !climbed.contains(parent) => position = *parent,
                _ => break session_of_orphan(header).clone(),
            }
        };
        for position in climbed {
            sessions[position] = Some(session.clone());
        }
    }
    sessions.into_iter().flatten().collect()
}

fn parent_of(subagent: &Header) -> Option<&Name> {
    subagent.parent.as_ref().or(subagent.forked_from.as_ref())
}

/// A subagent whose parent is missing, or descends from it, joins the highest thread that its header names.
fn session_of_orphan(subagent: &Header) -> &Name {
    let root = subagent.root.as_ref().filter(|root| **root != subagent.id);
    root.or(parent_of(subagent)).unwrap_or(&subagent.id)
}

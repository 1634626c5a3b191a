//! Sorts the entries of all files into sessions, with each record once and in order.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::entry::{Entry, Fact};
use super::line::Line;
use super::states::{self, Copies};
use super::{own_files, parts, runs, totals};
use crate::formats::Ties;
use crate::formats::places::{EventRef, Fragment};
use crate::formats::reader::ResolveReport;
use crate::session::{Name, SharedSort, Time};

pub struct Gathered<'a> {
    pub id: &'a Name,
    pub start: Option<Time>,
    pub lines: Vec<Line<'a>>,
}

pub fn tie(file: &Fragment<'_, Entry>, ties: &mut Ties) {
    for run in file.events.chunk_by(|a, b| a.heading.session == b.heading.session) {
        ties.add_session(&run[0].heading.session);
    }
    for fact in file.events.iter().flat_map(|entry| &entry.facts) {
        match fact {
            Fact::Call(call) | Fact::Step(call) => ties.add(call.key),
            Fact::Child(child) => ties.add_session(&child.id),
            Fact::File(file) => ties.add(file.key),
            Fact::Parent(parent) => ties.add_session(parent),
            Fact::ProjectOfKey(key, path) => ties.hint(*key, path),
            _ => {}
        }
    }
}

/// The sessions, earliest first. One that is another's subagent has joined that other.
pub fn sessions<'a>(fragments: &[Fragment<'a, Entry>], report: &mut ResolveReport) -> Vec<Gathered<'a>> {
    let mut by_session: BTreeMap<&Name, Vec<(EventRef, &Entry)>> = BTreeMap::new();
    for (place, entry) in EventRef::all(fragments) {
        by_session.entry(&entry.heading.session).or_default().push((place, entry));
    }
    let distinct: Vec<_> = by_session.into_par_iter().map(|(id, entries)| session(id, &entries)).collect();
    let mut sessions = Vec::with_capacity(distinct.len());
    for (session, copies) in distinct {
        report.duplicate_events += copies.events;
        report.duplicate_calls += copies.calls;
        sessions.push(session);
    }
    let mut sessions = join_subagents(sessions);
    sessions.par_iter_mut().for_each(|session| {
        session.lines.sort_by_key(|line| (line.clock, line.sequence));
        mark_abandoned(&mut session.lines);
    });
    sessions.shared_sort_by_key(|session| (session.start, session.id));
    sessions
}

fn session<'a>(id: &'a Name, entries: &[(EventRef, &'a Entry)]) -> (Gathered<'a>, Copies) {
    let openings = entries.iter().filter(|(_, entry)| entry.is_opening());
    let start = openings.filter_map(|(_, entry)| entry.heading.at).min();
    let mut copies = Copies::default();
    let mut lines = if entries.first().is_some_and(|(_, entry)| entry.starts_run()) {
        runs::lines(entries, &mut copies)
    } else {
        parts::join(states::distinct(entries, start, &mut copies), &mut copies)
    };
    totals::add_remainder(id, &mut lines);
    (Gathered { id, start, lines }, copies)
}

/// For each session that is a subagent, its parent. What a parent says goes before what the subagent does.
fn parents<'a>(sessions: &[Gathered<'a>]) -> HashMap<&'a Name, &'a Name> {
    let mut parents = HashMap::default();
    for session in sessions {
        // A fork's copy of a tool call still names the original's subagent.
        for line in session.lines.iter().filter(|line| !line.is_inherited) {
            for fact in &line.entry.facts {
                match fact {
                    Fact::Child(child) if child.id != *session.id => drop(parents.insert(&child.id, session.id)),
                    Fact::Parent(parent) => drop(parents.entry(session.id).or_insert(parent)),
                    _ => {}
                }
            }
        }
    }
    parents
}

/// Sessions that name each other as their parents stay sessions of their own.
fn root_of<'a>(session: &'a Name, parents: &HashMap<&'a Name, &'a Name>) -> &'a Name {
    let mut seen = HashSet::default();
    let mut root = session;
    while let Some(parent) = parents.get(root) {
        if !seen.insert(root) {
            return session;
        }
        root = parent;
    }
    root
}

fn join_subagents(mut sessions: Vec<Gathered<'_>>) -> Vec<Gathered<'_>> {
    let mut parents = parents(&sessions);
    parents.extend(own_files::adopt(&mut sessions));
    let mut roots: BTreeMap<&Name, Gathered<'_>> = BTreeMap::new();
    for mut session in sessions {
        let id = root_of(session.id, &parents);
        let root = roots.entry(id).or_insert_with(|| Gathered { id, start: None, lines: Vec::new() });
        root.start = Time::earliest(root.start, session.start);
        if id != session.id {
            for line in &mut session.lines {
                line.agent = line.agent.or(Some(session.id));
                line.clock = line.clock.or(session.start);
            }
        }
        root.lines.append(&mut session.lines);
    }
    roots.into_values().collect()
}

/// The main agent's live branch is what leads to its last record.
fn mark_abandoned(lines: &mut [Line<'_>]) {
    let node_of = |line: &Line<'_>| if line.agent.is_none() { line.entry.heading.node } else { None };
    let mut off_branch: HashMap<u64, Option<u64>> =
        lines.iter().filter_map(node_of).map(|it| (it.id, it.parent)).collect();
    let mut next = lines.iter().rev().find_map(node_of).map(|last| last.id);
    while let Some(id) = next {
        // With a record lost, nothing tells which of the earlier ones the live branch holds.
        let Some(parent) = off_branch.remove(&id) else { return };
        next = parent;
    }
    for line in lines {
        line.is_abandoned = node_of(line).is_some_and(|node| off_branch.contains_key(&node.id));
    }
}

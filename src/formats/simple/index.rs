//! Makes the index of each gathered session, with every call in just one of them.

use foldhash::HashMap;
use rayon::prelude::*;

use super::entry::{Child, Fact, Response};
use super::gather::Gathered;
use super::line::Line;
use super::walk::{Owners, Walk};
use crate::formats::index::{Clue, IndexBuilder, Links, Resolved, Subagent, Team, Turns};
use crate::formats::reader::ResolveReport;
use crate::session::{AgentNo, BlindSpot, Evidence, MAIN, Name, Purpose, Span, Turn};

/// Builds every session's index. `sessions` are earliest first, so a call that several claim as their own goes to the
/// earliest.
pub fn build_all(program: &str, sessions: Vec<Gathered<'_>>, report: &mut ResolveReport) -> Vec<Resolved> {
    let mut owners = Owners::default();
    for (position, session) in sessions.iter().enumerate() {
        for call in session.lines.iter().filter(|line| !line.is_inherited).flat_map(Line::calls) {
            owners.entry(call.key).or_insert(position);
        }
    }
    let program = Name::from(program);
    let numbered = sessions.into_par_iter().enumerate().filter(|(_, session)| is_session(session));
    let built: Vec<_> = numbered.map(|(position, session)| build(&program, session, position, &owners)).collect();
    report.duplicate_calls += built.iter().map(|(_, copies)| copies).sum::<u64>();
    built.into_iter().map(|(resolved, _)| resolved).collect()
}

/// Whether these lines amount to a session. Starting a program writes a file even if nobody then asks anything.
fn is_session(session: &Gathered<'_>) -> bool {
    session.lines.iter().any(|line| line.is_prompt() || line.calls().next().is_some())
}

/// Returns the session, and how many of its calls are copies of another's.
fn build(program: &Name, mut session: Gathered<'_>, position: usize, owners: &Owners) -> (Resolved, u64) {
    for line in &mut session.lines {
        let is_anothers = |call: &Response| owners.get(&call.key).is_some_and(|owner| *owner != position);
        let is_copy = line.calls().any(is_anothers);
        line.is_inherited |= is_copy;
    }
    let lines = &session.lines;
    let subagents = subagent_numbers(lines);
    let mut builder = IndexBuilder::new(program.clone(), session.id.clone(), team(lines, &subagents), turns(lines));
    builder.session.blind_spots.insert(BlindSpot::ApiHosts);
    if lines.iter().all(|line| line.agent.is_some()) {
        builder.session.blind_spots.insert(BlindSpot::MainAgent);
    }
    let mut walk = Walk::new(builder, owners);
    for (position, line) in lines.iter().enumerate() {
        walk.add(line, position, agent_of(line, &subagents));
    }
    walk.finish()
}

/// Subagents are numbered as they first act. One that is only in a copied history is the original's.
fn subagent_numbers<'a>(lines: &[Line<'a>]) -> HashMap<&'a Name, AgentNo> {
    let mut numbers = HashMap::default();
    for id in lines.iter().filter(|line| !line.is_inherited).filter_map(|line| line.agent) {
        let next = AgentNo::at(numbers.len() + 1);
        numbers.entry(id).or_insert(next);
    }
    numbers
}

fn agent_of(line: &Line<'_>, subagents: &HashMap<&Name, AgentNo>) -> AgentNo {
    line.agent.and_then(|id| subagents.get(id).copied()).unwrap_or(MAIN)
}

fn team(lines: &[Line<'_>], numbers: &HashMap<&Name, AgentNo>) -> Team {
    let mut links = Links::default();
    let mut subagents: Vec<Subagent<'_>> = numbers.iter().map(|_| Subagent::default()).collect();
    let position_of = |id: &Name| numbers.get(id).map(|number| number.position() - 1);
    for line in lines.iter().filter(|line| !line.is_inherited) {
        let at = line.at();
        if let Some(id) = line.agent
            && let Some(subagent) = position_of(id).map(|position| &mut subagents[position])
            && subagent.id.is_empty()
        {
            subagent.id = id.clone();
            subagent.clue = Clue::FirstRequest(at);
        }
        for fact in line.facts.iter() {
            match fact {
                Fact::Spawn(spawn) => links.add_spawn(agent_of(line, numbers), at, spawn),
                Fact::FailedTool(tool) => links.add_failure(tool),
                Fact::Parent(parent) => {
                    if let Some(position) = line.agent.and_then(position_of) {
                        subagents[position].parent = Some(parent);
                    }
                }
                _ => {}
            }
        }
        for child in children(line) {
            if let Some(tool) = &child.spawn_tool {
                links.add_claim(&child.id, tool, Evidence::Result);
            }
            if let Some(position) = position_of(&child.id) {
                describe(&mut subagents[position], child);
            }
        }
    }
    links.into_team(subagents)
}

fn children<'l>(line: &'l Line<'_>) -> impl Iterator<Item = &'l Child> {
    line.facts.iter().filter_map(|fact| if let Fact::Child(child) = fact { Some(&**child) } else { None })
}

fn describe(subagent: &mut Subagent<'_>, child: &Child) {
    subagent.label = subagent.label.take().or_else(|| child.label.clone());
    subagent.kind = subagent.kind.take().or_else(|| child.kind.clone());
}

/// A turn lasts from a person's prompt to the main agent's last work before the next.
fn turns(lines: &[Line<'_>]) -> Turns {
    let mut turns: Vec<(usize, Turn)> = Vec::new();
    let mut is_unanswered = false;
    for (position, line) in lines.iter().enumerate() {
        if line.is_inherited || line.agent.is_some() {
            continue;
        }
        if line.is_prompt() {
            let at = line.at();
            turns.push((
                position,
                Turn { span: Span::new(at, at), abandoned: line.is_abandoned, skill: line.skill().cloned() },
            ));
            is_unanswered = true;
        } else if let Some((_, turn)) = turns.last_mut() {
            turn.span = Span::new(turn.span.start, turn.span.end.max(line.end_of_work()));
            if is_unanswered && turn.skill.is_none() {
                turn.skill = line.skill().cloned();
            }
            is_unanswered &= line.calls().all(|call| call.purpose != Purpose::Work);
        }
    }
    Turns::new(turns)
}

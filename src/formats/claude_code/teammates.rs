//! Joins a teammate that ran as a session of its own to the lead that started it.

use foldhash::HashMap;

use super::event::{Event, Kind, Mark};
use super::log::Log;
use super::transcript::Transcript;
use crate::formats::places::Fragment;
use crate::formats::shared::hash::{hash, hash_with};
use crate::input::Json;
use crate::session::{Name, SharedSort, Time};

/// The longest time from a spawn to its teammate's start. The name alone is not enough, since teams reuse their names.
const LONGEST_START_MS: u64 = 60 * 60 * 1000;

/// The session that started a teammate, and the tool call that did.
#[derive(Clone, Copy)]
pub struct Lead<'a> {
    pub session: &'a Name,
    pub tool: &'a Name,
}

/// What a teammate's lines and its spawn have in common.
pub fn member_key(team: Json<'_>, name: Json<'_>) -> Option<u64> {
    Some(hash_with(hash(team.nonempty()?), name.nonempty()?))
}

/// Gives the logs of each teammate their lead, and moves them behind the lead's own.
pub fn join<'a>(logs: &mut [Log<'a>], fragments: &[Fragment<'a, Event>]) {
    let members: Vec<_> = logs.iter().filter_map(|log| Some((&log.context.session, member(log, fragments)?))).collect();
    if members.is_empty() {
        return;
    }
    let spawns = spawns(logs, fragments);
    let lead_of = |(session, (key, began)): (&'a Name, (u64, Time))| {
        let others = spawns.get(&key)?.iter().filter(|(_, lead)| lead.session != session);
        let gaps = others.map(|(at, lead)| (at.millis().abs_diff(began.millis()), *lead));
        let (gap, lead) = gaps.min_by_key(|(gap, _)| *gap)?;
        (gap <= LONGEST_START_MS).then_some((session, lead))
    };
    let leads: HashMap<&Name, Lead<'a>> = members.into_iter().filter_map(lead_of).collect();
    for log in logs.iter_mut() {
        // A teammate cannot lead a team.
        log.lead = leads.get(&log.context.session).copied().filter(|lead| !leads.contains_key(lead.session));
    }
    logs.shared_sort_by_key(|log| (log.session(), log.lead.is_some()));
}

/// The member key on a main agent's first input, and the time of that input.
fn member<'a>(log: &Log<'a>, fragments: &[Fragment<'a, Event>]) -> Option<(u64, Time)> {
    let mut events = log.lines.iter().map(|line| line.place.of(fragments));
    let first = events.find(|event| matches!(event.kind, Kind::Input { .. }))?;
    first.marks().iter().find_map(|mark| if let Mark::Teammate(key) = mark { Some((*key, first.at?)) } else { None })
}

/// The spawns of teammates, by member key. A spawn that a fork has copied still belongs to the original.
fn spawns<'a>(logs: &[Log<'a>], fragments: &[Fragment<'a, Event>]) -> HashMap<u64, Vec<(Time, Lead<'a>)>> {
    let mut spawns: HashMap<u64, Vec<_>> = HashMap::default();
    for log in logs {
        for event in Transcript::new(log, fragments).own_events() {
            for mark in event.marks() {
                if let (Mark::TeammateSpawned { member, tool }, Some(at)) = (mark, event.at) {
                    spawns.entry(*member).or_default().push((at, Lead { session: &log.context.session, tool }));
                }
            }
        }
    }
    spawns
}

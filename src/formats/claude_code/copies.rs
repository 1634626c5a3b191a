//! Gives each response that several logs hold one owner, whatever order they were read in.

use foldhash::HashMap;
use rayon::prelude::*;

use super::event::{Event, Kind};
use super::log::{Draft, Log};
use super::stretch::Stretch;
use crate::formats::places::{Fragment};
use crate::formats::shared::hash::{hash, mix};
use crate::session::Time;

/// The position of a draft: its log, and its place in that log.
type Holder = (usize, usize);

/// Splits sorted stretches into groups that can be settled apart, which keeps few logs in memory at a time: one of all
/// the sessions that share a message id with another, and one for each of the rest.
pub fn groups<'a>(stretches: Vec<Stretch<'a>>, fragments: &[Fragment<'a, Event>]) -> Vec<Vec<Stretch<'a>>> {
    let mut sessions: Vec<Vec<Stretch<'a>>> = Vec::new();
    for stretch in stretches {
        match sessions.last_mut() {
            Some(session) if session[0].context.session == stretch.context.session => session.push(stretch),
            _ => sessions.push(vec![stretch]),
        }
    }
    let keys = sessions.par_iter().enumerate().flat_map_iter(|(number, session)| {
        let responses = session.iter().flat_map(Stretch::places).filter_map(|place| place.of(fragments).response());
        let mut keys: Vec<_> = responses.map(|response| (response.key, number)).collect();
        keys.dedup();
        keys
    });
    let mut keys: Vec<_> = keys.collect();
    keys.par_sort_unstable();
    let mut shares = vec![false; sessions.len()];
    for pair in keys.windows(2).filter(|pair| pair[0].0 == pair[1].0 && pair[0].1 != pair[1].1) {
        (shares[pair[0].1], shares[pair[1].1]) = (true, true);
    }
    let mut groups = vec![Vec::new()];
    for (session, shares) in sessions.into_iter().zip(shares) {
        if shares { groups[0].extend(session) } else { groups.push(session) }
    }
    groups
}

/// Marks the copies as not owned, and returns how many there are.
pub fn settle<'a>(logs: &mut [Log<'a>], fragments: &[Fragment<'a, Event>]) -> u64 {
    let mut keys: Vec<(u64, u32, u32)> = Vec::with_capacity(logs.iter().map(|log| log.drafts.len()).sum());
    for (log, number) in logs.iter().zip(0..) {
        keys.extend(log.drafts.iter().zip(0..).map(|(draft, at)| (draft.key, number, at)));
    }
    keys.par_sort_unstable();
    let mut responses = Vec::new();
    for same_id in keys.chunk_by(|a, b| a.0 == b.0).filter(|same_id| same_id.len() > 1) {
        let holders: Vec<Holder> = same_id.iter().map(|&(_, log, draft)| (log as usize, draft as usize)).collect();
        responses.extend(same_responses(&holders, logs).into_iter().filter(|holders| holders.len() > 1));
    }
    for holders in &responses {
        for &(log, draft) in holders {
            logs[log].drafts[draft].holders = holders.len() as u32;
        }
    }
    let departures: Vec<_> = logs.par_iter().map(|log| Departures::of(log, fragments)).collect();
    for holders in &responses {
        choose_owner(holders, logs, &departures);
    }
    logs.par_iter_mut().for_each(distinguish_reused_ids);
    responses.iter().map(|holders| holders.len() as u64 - 1).sum()
}

/// Splits drafts with one message id into the responses that they really are.
///
/// Without a request id the message id may be a gateway's constant. Two such drafts are then one response only if
/// they have the same prompt size, and a session, a line or a time in common.
fn same_responses(holders: &[Holder], logs: &[Log<'_>]) -> Vec<Vec<Holder>> {
    let draft = |&(log, draft): &Holder| &logs[log].drafts[draft];
    let is_real_id = holders.iter().any(|holder| draft(holder).has_request_id);
    let mut groups: Vec<Vec<Holder>> = Vec::new();
    let mut group_of_clue = HashMap::default();
    let mut earlier_alike: HashMap<(usize, u64), u64> = HashMap::default();
    // Copies that report no prompt come last, to join whichever response shares a line with them.
    let (sized, zeroed): (Vec<_>, Vec<_>) = holders.iter().partition(|holder| draft(holder).best.prompt_tokens() > 0);
    for holder in sized.into_iter().chain(zeroed) {
        let Draft { first, span, best, .. } = draft(holder);
        let size = if is_real_id { 0 } else { best.prompt_tokens() };
        // Two drafts of one log are never copies of each other.
        let nth = earlier_alike.entry((holder.0, size)).or_default();
        let alike = mix(size, std::mem::replace(nth, *nth + 1));
        let mut clues = vec![mix(first.id, size), mix(hash(&first.context.session), alike)];
        clues.extend([first.at, span.end].into_iter().flatten().map(|at| mix(at.micros() as u64, alike)));
        clues.extend(is_real_id.then_some(alike));
        let group = clues.iter().find_map(|clue| group_of_clue.get(clue).copied()).unwrap_or(groups.len());
        if group == groups.len() {
            groups.push(Vec::new());
        }
        groups[group].push(*holder);
        for clue in clues.into_iter().chain([mix(first.id, 0)]) {
            group_of_clue.entry(clue).or_insert(group);
        }
    }
    groups
}

/// When a log went its own way. The original is taken to have done so first, or never.
#[derive(Default)]
struct Departures {
    /// For each response, the start of the next one that fewer logs hold. In a chain of resumes there is none in the
    /// session that made the call, since all that it did was copied on.
    after_draft: Vec<Option<Option<Time>>>,
    /// The first prompt or response that no other log has.
    first_unshared: Option<Time>,
}

impl Departures {
    fn of<'a>(log: &Log<'a>, fragments: &[Fragment<'a, Event>]) -> Departures {
        if log.drafts.iter().all(|draft| draft.holders == 1) {
            return Departures::default();
        }
        let mut after_draft = vec![None; log.drafts.len()];
        let mut waiting: Vec<usize> = Vec::new();
        for (at, draft) in log.drafts.iter().enumerate() {
            while let Some(earlier) = waiting.pop_if(|earlier| log.drafts[*earlier].holders > draft.holders) {
                after_draft[earlier] = Some(draft.span.start);
            }
            waiting.push(at);
        }
        let shared = log.lines_around(fragments, |draft| draft.holders > 1);
        let unshared = log.lines.iter().zip(shared).filter(|(_, is_shared)| !is_shared);
        let unshared = unshared.map(|(line, _)| line.place.of(fragments));
        let mut conversation = unshared.filter(|event| matches!(event.kind, Kind::Input { .. } | Kind::Response(_)));
        Departures { after_draft, first_unshared: conversation.find_map(|event| event.at) }
    }
}

/// The owner is the copy that looks most like the original. The last three signs are guesses.
fn choose_owner(holders: &[Holder], logs: &mut [Log<'_>], departures: &[Departures]) {
    let rank = |&&(number, position): &&Holder| {
        let log = &logs[number];
        let draft = &log.drafts[position];
        let context = &draft.first.context;
        let is_elsewhere = !log.path.contains(&*context.session);
        let signs_of_a_copy = [
            context.agent.is_some(),
            context.is_forked,
            context.is_background,
            is_elsewhere,
            !draft.has_request_record,
        ];
        (signs_of_a_copy, departures[number].after_draft[position], departures[number].first_unshared, log.path)
    };
    let Some(&(log, draft)) = holders.iter().min_by_key(rank) else { return };
    for &(other_log, other_draft) in holders.iter().filter(|holder| **holder != (log, draft)) {
        let copy = &mut logs[other_log].drafts[other_draft];
        copy.is_owned = false;
        let Draft { best, searches, has_stopped, has_request_id, .. } = *copy;
        let owner = &mut logs[log].drafts[draft];
        if best.weight() > owner.best.weight() {
            owner.best = best;
        }
        owner.searches = owner.searches.max(searches);
        owner.has_stopped |= has_stopped;
        owner.has_request_id |= has_request_id;
    }
}

/// A message id without a request id may recur, so the call's key also takes in the line it begins on.
fn distinguish_reused_ids(log: &mut Log<'_>) {
    for draft in log.drafts.iter_mut().filter(|draft| !draft.has_request_id) {
        draft.key = mix(mix(draft.key, draft.first.id), draft.first.at.map_or(0, |at| at.micros() as u64));
    }
}

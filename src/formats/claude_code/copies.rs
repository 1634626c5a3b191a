//! Gives each response that several logs hold one owner, whatever order they were read in.

use std::num::NonZeroU64;

use foldhash::HashMap;
use rayon::prelude::*;

use super::event::{Event, Kind};
use super::log::{Draft, Log};
use super::response::IdKind;
use crate::formats::places::Fragment;
use crate::formats::shared::hash::mix;
use crate::session::{SharedSort, Time};

/// The position of a draft: its log, and its place in that log.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Holder {
    log: u32,
    draft: u32,
}

impl Holder {
    fn of<'l, 'a>(self, logs: &'l [Log<'a>]) -> &'l Draft<'a> {
        &logs[self.log as usize].drafts[self.draft as usize]
    }

    fn of_mut<'l, 'a>(self, logs: &'l mut [Log<'a>]) -> &'l mut Draft<'a> {
        &mut logs[self.log as usize].drafts[self.draft as usize]
    }
}

/// Gives each response one owner, marks the other drafts as copies, and returns how many copies there are.
pub fn settle<'a>(logs: &mut [Log<'a>], fragments: &[Fragment<'a, Event>]) -> u64 {
    let responses = shared_responses(logs);
    for holders in &responses {
        for holder in holders {
            holder.of_mut(logs).holders = holders.len() as u32;
        }
    }
    let departures: Vec<_> = logs.par_iter().map(|log| Departures::of(log, fragments)).collect();
    for holders in &responses {
        choose_owner(holders, logs, &departures);
    }
    logs.par_iter_mut().for_each(distinguish_reused_ids);
    responses.iter().map(|holders| holders.len() as u64 - 1).sum()
}

/// The holders of each response that more than one log has.
fn shared_responses(logs: &mut [Log<'_>]) -> Vec<Vec<Holder>> {
    let mut keys: Vec<(u64, Holder)> = Vec::with_capacity(logs.iter().map(|log| log.drafts.len()).sum());
    for (log, number) in logs.iter().zip(0..) {
        keys.extend(log.drafts.iter().zip(0..).map(|(draft, at)| (draft.key, Holder { log: number, draft: at })));
    }
    keys.par_sort_unstable();
    let mut responses = Vec::new();
    for same_id in keys.chunk_by(|a, b| a.0 == b.0).filter(|same_id| same_id.len() > 1) {
        let holders: Vec<Holder> = same_id.iter().map(|(_, holder)| *holder).collect();
        let is_reused = is_reused(&holders, logs);
        for holder in &holders {
            holder.of_mut(logs).has_reused_id = is_reused;
        }
        let is_real_id = !is_reused && holders.iter().any(|holder| holder.of(logs).has_request_id);
        responses.extend(same_responses(&holders, is_real_id, logs).into_iter().filter(|holders| holders.len() > 1));
    }
    responses
}

/// Whether the id of some sorted drafts is shown to stand for several responses. Within one session, a long id is
/// trusted over the sizes that a subagent's replay reports.
fn is_reused(holders: &[Holder], logs: &[Log<'_>]) -> bool {
    holders.windows(2).any(|pair| {
        let (a, b) = (pair[0].of(logs), pair[1].of(logs));
        let may_be_replay = a.best.id_kind == IdKind::Long && a.first.context.session == b.first.context.session;
        pair[0].log == pair[1].log || (a.best.differs_from(b.best) && !may_be_replay)
    })
}

/// What two drafts with one message id have in common if they are the same response.
///
/// `size` is that of the prompt. `nth` counts a log's drafts of that size, for two of one log are never copies.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Clue<'a> {
    FirstLine {
        id: u64,
        size: u64,
    },
    /// For a copy that reports no prompt, and so has no size to compare.
    FirstLineOfAnySize {
        id: u64,
    },
    Session {
        id: &'a str,
        size: u64,
        nth: u32,
    },
    Time {
        at: Time,
        size: u64,
        nth: u32,
    },
    RequestId(NonZeroU64),
    /// The id comes from the API itself, and is not used twice.
    RealId {
        nth: u32,
    },
}

/// Splits drafts with one message id into the responses that they really are.
///
/// An id that is not known to be real may be a gateway's constant. Two such drafts are one response only if they have
/// the same request id, or the same prompt size and a session, a line or a time in common.
fn same_responses(holders: &[Holder], is_real_id: bool, logs: &[Log<'_>]) -> Vec<Vec<Holder>> {
    let mut groups: Vec<Vec<Holder>> = Vec::new();
    let mut group_of_clue: HashMap<Clue<'_>, usize> = HashMap::default();
    let mut drafts_of_size: HashMap<(u32, u64), u32> = HashMap::default();
    // Copies that report no prompt come last, to join whichever response shares a line with them.
    let mut holders = holders.to_vec();
    holders.shared_sort_by_key(|holder| holder.of(logs).best.prompt_tokens() == 0);
    for holder in holders {
        let Draft { first, span, best, .. } = holder.of(logs);
        // Sizes need not agree where the id is real.
        let size = if is_real_id { 0 } else { best.prompt_tokens() };
        let count = drafts_of_size.entry((holder.log, size)).or_default();
        *count += 1;
        let nth = *count;

        let any_size = Clue::FirstLineOfAnySize { id: first.id };
        let first_line = if size == 0 { any_size } else { Clue::FirstLine { id: first.id, size } };
        let mut clues = vec![first_line, Clue::Session { id: &first.context.session, size, nth }];
        clues.extend([first.at, span.end].into_iter().flatten().map(|at| Clue::Time { at, size, nth }));
        clues.extend(best.request_id.map(Clue::RequestId));
        if is_real_id {
            clues.push(Clue::RealId { nth });
        }
        let group = clues.iter().find_map(|clue| group_of_clue.get(clue).copied()).unwrap_or(groups.len());
        if group == groups.len() {
            groups.push(Vec::new());
        }
        groups[group].push(holder);
        clues.push(any_size);
        for clue in clues {
            group_of_clue.entry(clue).or_insert(group);
        }
    }
    groups
}

/// When a log went on without the others. The log with the least value is the likeliest to be the original.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Departure {
    Never,
    Untimed,
    At(Time),
}

/// When a log went its own way. The original is taken to have done so first, or never.
#[derive(Default)]
struct Departures {
    /// For each response, the start of the next one that fewer logs hold. In a chain of resumes there is none in the
    /// session that made the call, since all that it did was copied on.
    after_draft: Vec<Departure>,
    /// The first prompt or response that no other log has.
    first_unshared: Option<Time>,
}

impl Departures {
    fn of<'a>(log: &Log<'a>, fragments: &[Fragment<'a, Event>]) -> Departures {
        if log.drafts.iter().all(|draft| draft.holders == 1) {
            return Departures::default();
        }
        let mut after_draft = vec![Departure::Never; log.drafts.len()];
        let mut waiting: Vec<usize> = Vec::new();
        for (at, draft) in log.drafts.iter().enumerate() {
            while let Some(earlier) = waiting.pop_if(|earlier| log.drafts[*earlier].holders > draft.holders) {
                after_draft[earlier] = draft.span.start.map_or(Departure::Untimed, Departure::At);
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

/// The owner is the copy that looks most like the original. It takes the best usage that any copy has.
fn choose_owner(holders: &[Holder], logs: &mut [Log<'_>], departures: &[Departures]) {
    let Some(&owner) = holders.iter().min_by_key(|holder| distance_from_original(**holder, logs, departures)) else {
        return;
    };
    for holder in holders.iter().filter(|holder| **holder != owner) {
        let copy = holder.of_mut(logs);
        copy.is_owned = false;
        let Draft { best, searches, has_stopped, has_request_id, written, .. } = *copy;
        let owner = owner.of_mut(logs);
        if best.weight() > owner.best.weight() {
            owner.best = best;
        }
        owner.searches = owner.searches.max(searches);
        owner.written.bytes = owner.written.bytes.max(written.bytes);
        owner.has_stopped |= has_stopped;
        owner.has_request_id |= has_request_id;
    }
}

/// Ranks a draft as a candidate for the original. The signs of a copy decide, the surest first. Then come guesses from
/// times, and at last the path breaks a tie.
fn distance_from_original<'a>(holder: Holder, logs: &[Log<'a>], departures: &[Departures]) -> impl Ord + use<'a> {
    let log = &logs[holder.log as usize];
    let draft = holder.of(logs);
    let context = &draft.first.context;
    let is_in_other_sessions_file = !log.path.contains(&*context.session);
    let signs_of_a_copy = [
        context.agent.is_some(),
        context.is_forked,
        context.is_background,
        is_in_other_sessions_file,
        !draft.has_request_record,
    ];
    let departures = &departures[holder.log as usize];
    (signs_of_a_copy, departures.after_draft[holder.draft as usize], departures.first_unshared, log.path)
}

/// Where a message id recurs, or may for lack of a request id, the call's key also takes in the line it begins on.
fn distinguish_reused_ids(log: &mut Log<'_>) {
    for draft in log.drafts.iter_mut().filter(|draft| draft.has_reused_id || !draft.has_request_id) {
        draft.key = mix(mix(draft.key, draft.first.id), draft.first.at.map_or(0, |at| at.micros() as u64));
    }
}

//! How well prompts were cached, and what the misses cost.

use std::cmp::Reverse;
use std::ops::AddAssign;

use rayon::prelude::*;

use super::dimension::{Grouping, Subject};
use super::filter::Filter;
use super::pricing::{Prices, Quoter};
use super::summary::{Grouped, Groups, add_known};
use crate::session::{Call, Money, SessionIndex, SharedSort, Usage};

/// Providers cache in blocks, so a smaller shortfall is rounding.
const SMALLEST_MISS_TOKENS: u64 = 1024;

/// How long the cache keeps the writes that were paid for as one-hour ones.
const LONG_LIFETIME_MS: u64 = 60 * 60_000;

/// The likely cause of a miss. Of two that apply, the earlier counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MissCause {
    ModelSwitch,
    Idle,
    Instructions,
    Other,
}

impl MissCause {
    pub fn name(self) -> &'static str {
        match self {
            MissCause::ModelSwitch => "model_switch",
            MissCause::Idle => "idle",
            MissCause::Instructions => "instructions",
            MissCause::Other => "other",
        }
    }
}

/// A call that paid again for what its agent's previous call had cached.
#[derive(Clone, Copy)]
pub struct Miss<'a> {
    pub session: &'a SessionIndex,
    pub call: &'a Call,
    pub cause: MissCause,
    /// The time since the agent's previous call.
    pub idle_ms: Option<u64>,
    pub rewritten_tokens: u64,
    /// What the rewritten tokens cost above the read rate.
    pub wasted: Option<Money>,
}

#[derive(Clone, Default)]
pub struct CacheUse {
    pub calls: u64,
    pub prompt_tokens: u64,
    pub cache_read_tokens: u64,
    /// The number of misses for each [`MissCause`].
    misses: [u64; 4],
    pub rewritten_tokens: u64,
    /// What the misses that have a price cost above the read rate.
    wasted: Option<Money>,
    pub unpriced_misses: u64,
}

impl CacheUse {
    fn of_miss(miss: Miss<'_>) -> CacheUse {
        let mut used = CacheUse { rewritten_tokens: miss.rewritten_tokens, wasted: miss.wasted, ..CacheUse::default() };
        used.misses[miss.cause as usize] = 1;
        used.unpriced_misses = miss.wasted.is_none().into();
        used
    }

    pub fn hit_ratio(&self) -> Option<f64> {
        (self.prompt_tokens > 0).then(|| self.cache_read_tokens as f64 / self.prompt_tokens as f64)
    }

    pub fn misses(&self) -> u64 {
        self.misses.iter().sum()
    }

    pub fn misses_of(&self, cause: MissCause) -> u64 {
        self.misses[cause as usize]
    }

    /// Unknown if there were misses and none has a price.
    pub fn wasted(&self) -> Option<Money> {
        self.wasted.or((self.unpriced_misses == 0).then_some(Money::default()))
    }
}

impl AddAssign for CacheUse {
    fn add_assign(&mut self, other: CacheUse) {
        self.calls += other.calls;
        self.prompt_tokens = self.prompt_tokens.saturating_add(other.prompt_tokens);
        self.cache_read_tokens = self.cache_read_tokens.saturating_add(other.cache_read_tokens);
        self.misses.iter_mut().zip(other.misses).for_each(|(sum, part)| *sum += part);
        self.rewritten_tokens = self.rewritten_tokens.saturating_add(other.rewritten_tokens);
        add_known(&mut self.wasted, other.wasted);
        self.unpriced_misses += other.unpriced_misses;
    }
}

/// What an agent's previous call left in the cache.
#[derive(Clone, Copy)]
struct Cached<'a> {
    call: &'a Call,
    tokens: u64,
    lifetime_ms: u64,
}

pub fn cache_use<'a>(
    sessions: &'a [SessionIndex],
    filter: &Filter,
    grouping: &Grouping<'_>,
    prices: &Prices,
) -> Grouped<'a, CacheUse> {
    let add_session = |mut groups: Groups<'a, CacheUse>, session: &'a SessionIndex| {
        let keyer = grouping.keyer();
        let keys = |call| keyer.keys(Subject::call(session, call)).collect();
        for call in filter.calls(session) {
            let Some(usage) = call.usage.get() else { continue };
            let calls = call.is_counted().into();
            groups.add(
                keys(call),
                CacheUse {
                    calls,
                    prompt_tokens: usage.prompt(),
                    cache_read_tokens: usage.cache_read,
                    ..CacheUse::default()
                },
            );
        }
        for miss in misses_in(session, filter, prices) {
            groups.add(keys(miss.call), CacheUse::of_miss(miss));
        }
        groups
    };
    let groups = sessions
        .par_iter()
        .filter(|session| !session.calls.is_empty())
        .fold(Groups::default, add_session)
        .reduce(Groups::default, Groups::merged);
    groups.sorted(grouping, |used| used.prompt_tokens)
}

/// Every miss of a matching call, costliest first.
pub fn misses<'a>(sessions: &'a [SessionIndex], filter: &Filter, prices: &Prices) -> Vec<Miss<'a>> {
    let mut all: Vec<Miss<'a>> =
        sessions.par_iter().flat_map_iter(|session| misses_in(session, filter, prices)).collect();
    all.shared_sort_by_key(|miss| Reverse((miss.wasted, miss.rewritten_tokens)));
    all
}

/// The misses of a session's matching calls, in order.
pub fn misses_in<'a>(session: &'a SessionIndex, filter: &Filter, prices: &Prices) -> Vec<Miss<'a>> {
    let mut found = Vec::new();
    if filter.calls(session).next().is_none() {
        return found;
    }
    let mut cached = vec![None::<Cached<'a>>; session.agents.len()];
    let mut compactions = session.compactions.iter().peekable();
    let mut quoter = prices.quoter(session);
    // Calls outside the filter are followed too: the first one inside can miss what they cached.
    for call in session.calls.iter().filter(|call| session.continues_context(call)) {
        while let Some(compaction) = compactions.next_if(|compaction| compaction.event < call.event) {
            cached[session.placements.of(compaction.event).agent] = None;
        }
        let usage = call.usage.get().unwrap_or_default();
        let earlier = cached[call.agent];
        if filter.admits_call(call) {
            found.extend(earlier.and_then(|earlier| miss(session, earlier, call, &mut quoter)));
        }
        let lifetime_ms = match earlier {
            _ if usage.cache_write_1h > 0 => LONG_LIFETIME_MS,
            Some(earlier) if usage.cache_write == 0 && earlier.call.labels.model == call.labels.model => {
                earlier.lifetime_ms
            }
            _ => quoter.cache_lifetime_ms(call),
        };
        // A call of several passes reads its prompt several times.
        let tokens = (usage.cache_read + usage.cache_write).min(call.context_tokens);
        cached[call.agent] = Some(Cached { call, tokens, lifetime_ms });
    }
    found
}

fn miss<'a>(
    session: &'a SessionIndex,
    earlier: Cached<'_>,
    call: &'a Call,
    quoter: &mut Quoter<'_>,
) -> Option<Miss<'a>> {
    let usage = call.usage.get()?;
    let shortfall = earlier.tokens.checked_sub(usage.cache_read).filter(|tokens| *tokens >= SMALLEST_MISS_TOKENS)?;
    let rewritten_tokens = shortfall.min(usage.input + usage.cache_write);
    // What was missed comes first in the prompt, so it is what the call wrote to the cache again.
    let cache_write = rewritten_tokens.min(usage.cache_write);
    let cache_write_1h =
        (u128::from(cache_write) * u128::from(usage.cache_write_1h) / u128::from(usage.cache_write.max(1))) as u64;
    let paid = Usage { input: rewritten_tokens - cache_write, cache_write, cache_write_1h, ..Usage::default() };
    let read = Usage { cache_read: rewritten_tokens, ..Usage::default() };
    let wasted = quoter.quote(call).map(|quote| quote.cost(&paid, 0).saturating_sub(quote.cost(&read, 0)));

    let idle_ms = call.span.start.zip(earlier.call.span.end).map(|(start, end)| start.ms_since(end));
    // Each version of a program has instructions and tools of its own.
    let versions = earlier.call.labels.version.as_ref().zip(call.labels.version.as_ref());
    let cause = if earlier.call.labels.model != call.labels.model {
        MissCause::ModelSwitch
    } else if idle_ms > Some(earlier.lifetime_ms) {
        MissCause::Idle
    } else if call.has_new_instructions || versions.is_some_and(|(before, now)| before != now) {
        MissCause::Instructions
    } else {
        MissCause::Other
    };
    Some(Miss { session, call, cause, idle_ms, rewritten_tokens, wasted })
}

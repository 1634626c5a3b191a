//! How well prompts were cached, and what the misses cost.

use std::ops::AddAssign;

use rayon::prelude::*;

use super::dimension::{Grouping, Subject};
use super::filter::Filter;
use super::pricing::Prices;
use super::summary::{Grouped, Groups, add_known};
use crate::session::{Agent, Call, Money, SessionIndex, Usage};

/// Providers cache in blocks, so a smaller shortfall is rounding.
const SMALLEST_MISS_TOKENS: u64 = 1024;
const SHORT_LIFETIME_MS: u64 = 5 * 60_000;
const LONG_LIFETIME_MS: u64 = 60 * 60_000;

#[derive(Clone, Default)]
pub struct CacheUse {
    pub calls: u64,
    pub prompt_tokens: u64,
    pub cache_read_tokens: u64,
    /// Misses, by their likely cause.
    pub after_idle: u64,
    pub after_model_switch: u64,
    pub otherwise: u64,
    pub rewritten_tokens: u64,
    /// Of the misses that have a price.
    wasted: Option<Money>,
    pub unpriced_misses: u64,
}

impl CacheUse {
    pub fn hit_ratio(&self) -> Option<f64> {
        (self.prompt_tokens > 0).then(|| self.cache_read_tokens as f64 / self.prompt_tokens as f64)
    }

    pub fn misses(&self) -> u64 {
        self.after_idle + self.after_model_switch + self.otherwise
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
        self.after_idle += other.after_idle;
        self.after_model_switch += other.after_model_switch;
        self.otherwise += other.otherwise;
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
        let mut cached = vec![None::<Cached<'a>>; session.agents.len()];
        let mut compactions = session.compactions.iter().peekable();
        // Calls outside the filter are followed too: the first one inside can miss what they cached.
        for (call, usage) in session.calls.iter().filter_map(|call| Some((call, call.usage.get()?))) {
            while let Some(compaction) = compactions.next_if(|compaction| compaction.event < call.event) {
                cached[session.placements.of(compaction.event).agent] = None;
            }
            let mut used = CacheUse::default();
            // Side requests and subagents without ids do not go on from the previous prompt.
            if call.purpose.is_drawn() && usage.prompt() > 0 && session.agent_id(call.agent) != Agent::UNNAMED {
                let earlier = &mut cached[call.agent];
                used = earlier.and_then(|earlier| miss(earlier, call, usage, prices)).unwrap_or_default();
                let lifetime_ms = match usage {
                    Usage { cache_write_1h: 1.., .. } => LONG_LIFETIME_MS,
                    Usage { cache_write: 0, .. } => earlier.map_or(SHORT_LIFETIME_MS, |earlier| earlier.lifetime_ms),
                    _ => SHORT_LIFETIME_MS,
                };
                // A call of several passes reads its prompt several times.
                let tokens = (usage.cache_read + usage.cache_write).min(call.context_tokens);
                *earlier = Some(Cached { call, tokens, lifetime_ms });
            }
            if filter.admits_call(call) {
                let used = CacheUse {
                    calls: call.is_counted().into(),
                    prompt_tokens: usage.prompt(),
                    cache_read_tokens: usage.cache_read,
                    ..used
                };
                groups.add(keyer.keys(Subject::call(session, call)).collect(), used);
            }
        }
        groups
    };
    let admitted = sessions.par_iter().filter(|session| filter.admits(session));
    let groups = admitted.fold(Groups::default, add_session).reduce(Groups::default, Groups::merged);
    groups.sorted(grouping, |used| used.prompt_tokens)
}

fn miss(earlier: Cached<'_>, call: &Call, usage: Usage, prices: &Prices) -> Option<CacheUse> {
    let shortfall = earlier.tokens.checked_sub(usage.cache_read).filter(|tokens| *tokens >= SMALLEST_MISS_TOKENS)?;
    let rewritten = shortfall.min(usage.input + usage.cache_write);
    // What was missed comes first in the prompt, so it is what the call wrote to the cache again.
    let cache_write = rewritten.min(usage.cache_write);
    let cache_write_1h =
        (u128::from(cache_write) * u128::from(usage.cache_write_1h) / u128::from(usage.cache_write.max(1))) as u64;
    let paid = Usage { input: rewritten - cache_write, cache_write, cache_write_1h, ..Usage::default() };
    let read = Usage { cache_read: rewritten, ..Usage::default() };
    let wasted = prices.quote(call).map(|quote| quote.cost(&paid, 0).saturating_sub(quote.cost(&read, 0)));
    let switched = earlier.call.labels.model != call.labels.model;
    let idle_ms = call.span.start.zip(earlier.call.span.end).map_or(0, |(start, end)| start.ms_since(end));
    let expired = !switched && idle_ms > earlier.lifetime_ms;
    Some(CacheUse {
        after_idle: expired.into(),
        after_model_switch: switched.into(),
        otherwise: (!expired && !switched).into(),
        rewritten_tokens: rewritten,
        wasted,
        unpriced_misses: wasted.is_none().into(),
        ..CacheUse::default()
    })
}

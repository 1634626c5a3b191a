//! Tokens and cost, added up.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::dimension::{Grouping, Key, Subject};
use super::filter::Filter;
use crate::session::{Call, Money, Name, SessionIndex, TurnNo, Usage};

/// The sum of some calls.
#[derive(Clone, Debug, Default)]
pub struct Spend {
    /// The calls that have usage. Usage that is not itemised is no call.
    pub calls: u64,
    /// The sum of the calls' usage, or `None` if no call has any.
    pub usage: Option<Usage>,
    pub web_searches: u64,
    /// The sum of the priced calls, or `None` if there is none.
    pub cost: Option<Money>,
    pub unpriced_calls: u64,
    /// Recorded costs by currency, other than US dollars.
    pub other_costs: BTreeMap<Name, Money>,
}

impl Spend {
    pub fn of<'a>(calls: impl IntoIterator<Item = &'a Call>) -> Spend {
        let mut spend = Spend::default();
        calls.into_iter().for_each(|call| spend += Spend::of_call(call));
        spend
    }

    fn of_call(call: &Call) -> Spend {
        Spend {
            calls: call.is_counted().into(),
            usage: call.usage.get(),
            web_searches: call.web_searches.into(),
            cost: call.cost.usd(),
            unpriced_calls: call.is_unpriced().into(),
            other_costs: call.other_cost.as_deref().cloned().into_iter().collect(),
        }
    }

    pub fn tokens(&self) -> u64 {
        self.usage.map_or(0, |usage| usage.total())
    }
}

/// Adds to a sum that is unknown until its first known part.
pub fn add_known<T: AddAssign + Default>(sum: &mut Option<T>, part: Option<T>) {
    if let Some(part) = part {
        *sum.get_or_insert_default() += part;
    }
}

impl AddAssign for Spend {
    fn add_assign(&mut self, other: Spend) {
        self.calls += other.calls;
        add_known(&mut self.usage, other.usage);
        self.web_searches += other.web_searches;
        add_known(&mut self.cost, other.cost);
        self.unpriced_calls += other.unpriced_calls;
        for (currency, amount) in other.other_costs {
            *self.other_costs.entry(currency).or_default() += amount;
        }
    }
}

/// Some calls, and the sessions and turns that they are in.
#[derive(Clone, Debug, Default)]
pub struct Totals {
    pub sessions: u64,
    pub turns: u64,
    pub spend: Spend,
}

impl Totals {
    fn of(session: &SessionIndex, calls: &[&Call]) -> Totals {
        let mut turns: Vec<TurnNo> = calls.iter().filter_map(|call| call.turn).collect();
        turns.sort_unstable();
        turns.dedup();
        let sessions = u64::from(!calls.is_empty() && !session.catch_all);
        Totals { sessions, turns: turns.len() as u64 * sessions, spend: Spend::of(calls.iter().copied()) }
    }
}

impl AddAssign for Totals {
    fn add_assign(&mut self, other: Totals) {
        self.sessions += other.sessions;
        self.turns += other.turns;
        self.spend += other.spend;
    }
}

/// A value and the group that it belongs to. The total has no keys.
#[derive(Clone, Debug, Default)]
pub struct Row<'a, T> {
    pub keys: Vec<Key<'a>>,
    pub value: T,
}

/// Sums by group, and their total, before they are sorted.
#[derive(Default)]
pub struct Groups<'a, T> {
    pub rows: HashMap<Vec<Key<'a>>, T>,
    pub total: T,
}

pub struct Grouped<'a, T> {
    pub rows: Vec<Row<'a, T>>,
    pub total: Row<'a, T>,
}

impl<'a, T: AddAssign + Default + Clone> Groups<'a, T> {
    /// Adds a value to its group and to the total.
    pub fn add(&mut self, keys: Vec<Key<'a>>, value: T) {
        self.total += value.clone();
        *self.rows.entry(keys).or_default() += value;
    }

    pub fn merged(mut self, other: Self) -> Self {
        other.rows.into_iter().for_each(|(keys, value)| *self.rows.entry(keys).or_default() += value);
        self.total += other.total;
        self
    }

    /// The same groups with keys that outlive their sessions. `texts` holds each of their distinct texts for good.
    pub fn detached(self, texts: &mut HashSet<&'static str>) -> Groups<'static, T> {
        let mut keep = |text: &str| {
            let kept = texts.get(text).copied().unwrap_or_else(|| Box::leak(text.into()));
            texts.insert(kept);
            kept
        };
        let rows =
            self.rows.into_iter().map(|(keys, value)| (keys.iter().map(|key| key.map(&mut keep)).collect(), value));
        Groups { rows: rows.collect(), total: self.total }
    }

    pub fn sorted<W: Ord>(self, grouping: &Grouping<'_>, weight: impl Fn(&T) -> W) -> Grouped<'a, T> {
        let mut rows: Vec<_> = self.rows.into_iter().map(|(keys, value)| Row { keys, value }).collect();
        rows.sort_unstable_by(|a, b| grouping.compare(&a.keys, &b.keys, weight(&a.value).cmp(&weight(&b.value))));
        Grouped { rows, total: Row { keys: Vec::new(), value: self.total } }
    }
}

/// The calls of a session that count: those that match, and have usage or a recorded cost.
pub fn counted_calls<'a>(session: &'a SessionIndex, filter: &Filter) -> impl Iterator<Item = &'a Call> {
    filter.calls(session).filter(|call| call.usage.is_known() || call.cost.usd().is_some() || call.other_cost.is_some())
}

pub fn summarize<'a>(sessions: &'a [SessionIndex], filter: &Filter, grouping: &Grouping<'_>) -> Grouped<'a, Totals> {
    add_up(sessions, filter, grouping).by_tokens(grouping)
}

impl<'a> Groups<'a, Totals> {
    pub fn by_tokens(self, grouping: &Grouping<'_>) -> Grouped<'a, Totals> {
        self.sorted(grouping, |totals| totals.spend.tokens())
    }
}

pub fn add_up<'a>(sessions: &'a [SessionIndex], filter: &Filter, grouping: &Grouping<'_>) -> Groups<'a, Totals> {
    let add_session = |mut groups: Groups<'a, Totals>, session: &'a SessionIndex| {
        let keyer = grouping.keyer();
        let calls = counted_calls(session, filter).collect::<Vec<_>>();
        let mut by_keys: HashMap<Vec<Key<'a>>, Vec<&Call>> = HashMap::default();
        for call in &calls {
            by_keys.entry(keyer.keys(Subject::call(session, call)).collect()).or_default().push(call);
        }
        // A session can be in several rows and is still one session, so the total is no sum of the rows.
        for (keys, calls) in by_keys {
            *groups.rows.entry(keys).or_default() += Totals::of(session, &calls);
        }
        groups.total += Totals::of(session, &calls);
        groups
    };
    sessions.par_iter().fold(Groups::default, add_session).reduce(Groups::default, Groups::merged)
}

/// Every call that counts, with its session, in order of time.
pub fn ledger<'a>(sessions: &'a [SessionIndex], filter: &Filter) -> Vec<(&'a SessionIndex, &'a Call)> {
    let calls = sessions.iter().flat_map(|session| counted_calls(session, filter).map(move |call| (session, call)));
    let mut calls: Vec<_> = calls.collect();
    calls.sort_by_key(|(_, call)| call.at);
    calls
}

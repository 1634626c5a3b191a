//! The agent's running total, which includes requests that leave no line: hooks, suggestions, dropped streams.
//!
//! ```json
//! {"type": "cost-state", "sessionId": "s1", "startTime": 1794304800000, "totalCostUSD": 0.4,
//!  "modelUsage": {"claude-opus-5": {"inputTokens": 130, "outputTokens": 20, "costUSD": 0.4}}}
//! ```
//!
//! A total carries on across a resume, and a fork starts from its parent's. Wherever it is unclear whether a call is
//! in a total, it is taken to be: the remainder may then be too small, but no token counts twice.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;

use crate::formats::remarks::Remarks;
use crate::formats::shared::hash::{hash, mix};
use crate::formats::shared::providers::maker_of;
use crate::input::{Json, fields};
use crate::session::{
    AgentNo, Call, Cost, EventNo, Labels, Money, Name, Purpose, SessionIndex, SharedSort, Span, Time, Usage,
};

/// One `cost-state` record.
pub struct RunningTotal {
    /// When the counting began. Forks keep their parent's.
    pub since: Option<Time>,
    pub models: ByModel,
    /// The agent met a model that it has no price for, and does not say which.
    has_guessed_cost: bool,
    pub cost: Option<Money>,
}

pub type ByModel = BTreeMap<Name, Amount>;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Amount {
    pub usage: Usage,
    pub web_searches: u64,
    pub cost: Money,
}

impl RunningTotal {
    pub fn read(record: Json<'_>, remarks: &mut Remarks) -> RunningTotal {
        fields!(record; since = "startTime", models = "modelUsage", cost = "totalCostUSD",
            has_guessed_cost = "hasUnknownModelCost");
        let mut by_model = ByModel::new();
        for (model, counters) in models.entries() {
            // The total keeps the suffix that asks for a long context, which responses lack.
            let model = model.strip_suffix("[1m]").unwrap_or(model);
            by_model.entry(model.into()).or_default().add(Amount::read(counters, remarks));
        }
        RunningTotal {
            since: since.int().map(Time::from_millis),
            models: by_model,
            has_guessed_cost: has_guessed_cost.is_true(),
            cost: remarks.dollars("totalCostUSD", cost),
        }
    }

    fn tokens(&self) -> u64 {
        self.models.values().map(|amount| amount.usage.total()).fold(0, u64::saturating_add)
    }
}

impl Amount {
    fn read(counters: Json<'_>, remarks: &mut Remarks) -> Amount {
        let mut counter = |name| remarks.counter(name, counters.get(name));
        let usage = Usage {
            input: counter("inputTokens"),
            cache_read: counter("cacheReadInputTokens"),
            cache_write: counter("cacheCreationInputTokens"),
            cache_write_1h: counter("cacheCreationEphemeral1hInputTokens"),
            output: counter("outputTokens"),
            reasoning: counter("thinkingTokens"),
            unsplit: 0,
        };
        let web_searches = counter("webSearchRequests");
        Amount { usage, web_searches, cost: remarks.dollars("costUSD", counters.get("costUSD")).unwrap_or_default() }
    }

    pub fn of(call: &Call) -> Amount {
        Amount {
            usage: call.usage.get().unwrap_or_default(),
            web_searches: call.web_searches.into(),
            ..Amount::default()
        }
    }

    pub fn add(&mut self, other: Amount) {
        self.usage += other.usage;
        self.web_searches += other.web_searches;
        self.cost += other.cost;
    }

    /// What this has beyond `other`, counter by counter.
    pub fn beyond(self, other: Amount) -> Amount {
        let cache_write = self.usage.cache_write.saturating_sub(other.usage.cache_write);
        let output = self.usage.output.saturating_sub(other.usage.output);
        let usage = Usage {
            input: self.usage.input.saturating_sub(other.usage.input),
            cache_read: self.usage.cache_read.saturating_sub(other.usage.cache_read),
            cache_write,
            cache_write_1h: self.usage.cache_write_1h.saturating_sub(other.usage.cache_write_1h).min(cache_write),
            output,
            reasoning: self.usage.reasoning.saturating_sub(other.usage.reasoning).min(output),
            unsplit: 0,
        };
        let web_searches = self.web_searches.saturating_sub(other.web_searches);
        Amount { usage, web_searches, cost: self.cost.saturating_sub(other.cost) }
    }
}

/// The agents that one total counts: a main agent or a teammate, and its subagents, which are numbered after it.
#[derive(Clone, Copy)]
pub struct Process<'a> {
    pub session: &'a str,
    pub main: AgentNo,
    pub subagents: usize,
}

/// A running total, and where it stands in its session.
#[derive(Clone, Copy)]
pub struct Reading<'a> {
    pub total: &'a RunningTotal,
    pub process: Process<'a>,
    /// The id of the total's line.
    pub id: u64,
    pub event: EventNo,
    /// A total has no time of its own. These are the times of the lines around it.
    pub previous_line_at: Option<Time>,
    pub next_line_at: Option<Time>,
}

impl Reading<'_> {
    /// Whether the call may have been made by the time that the total was written.
    fn follows(&self, call: &Call) -> bool {
        let Process { main, subagents, .. } = self.process;
        if call.agent == main {
            return call.event < self.event;
        }
        let is_subagent = call.agent > main && call.agent.position() <= main.position() + subagents;
        is_subagent && (self.next_line_at.is_none() || call.span.start < self.next_line_at)
    }
}

/// The running totals of one process.
#[derive(Default)]
pub struct Account<'a> {
    pub readings: Vec<Reading<'a>>,
    /// When the session did its first own work.
    pub began: Option<Time>,
    pub fork: Option<Fork>,
}

/// How a session that opens with another's history relates to that other session.
#[derive(Clone, Copy)]
pub struct Fork {
    /// The end of the last copied call.
    pub copied_until: Option<Time>,
    /// Some copied calls have no original in the input, and so count here.
    pub lacks_parent: bool,
}

/// The readings of all sessions, by when their counting began. A fork shares that with its ancestors.
pub struct Families<'a>(HashMap<Time, Vec<(usize, Reading<'a>)>>);

impl<'a> Families<'a> {
    /// Each of `accounts` comes with the position of its session.
    pub fn new<'r>(accounts: impl Iterator<Item = (usize, &'r Account<'a>)>) -> Self
    where
        'a: 'r,
    {
        let mut families: HashMap<Time, Vec<_>> = HashMap::default();
        for (session, account) in accounts {
            for reading in &account.readings {
                if let Some(since) = reading.total.since {
                    families.entry(since).or_default().push((session, *reading));
                }
            }
        }
        Families(families)
    }

    /// What the total of the session at position `session` started from.
    fn opening(&self, session: usize, account: &Account<'a>, first: &Reading<'a>, calls: &[Call]) -> Opening<'a> {
        let since = first.total.since;
        let is_earlier = |reading: &Reading<'_>| account.began.is_none() || reading.previous_line_at < account.began;
        let family = since.and_then(|since| self.0.get(&since)).into_iter().flatten();
        let earlier: Vec<_> = family.filter(|(other, reading)| *other != session && is_earlier(reading)).collect();
        let copied_until = account.fork.and_then(|fork| fork.copied_until);
        let has_own_counter = account.fork.is_none() || (copied_until.is_some() && since > copied_until);
        if earlier.is_empty() && has_own_counter {
            return Opening::Zero;
        }
        if account.fork.is_some_and(|fork| fork.lacks_parent) {
            return Opening::Unknown;
        }
        // The most tokens that the session can have inherited.
        let most_inherited =
            first.total.tokens().saturating_sub(tokens(calls.iter().filter(|call| first.follows(call))));
        let candidates = earlier.into_iter().map(|(_, reading)| reading);
        let candidates = candidates
            .filter(|reading| reading.previous_line_at >= copied_until && reading.total.tokens() <= most_inherited);
        // Of the totals that the session can have started from, the largest leaves the least to count twice.
        match candidates.max_by_key(|reading| reading.total.tokens()) {
            Some(parent) => Opening::From(parent.total),
            None => Opening::Unknown,
        }
    }
}

#[derive(Clone, Copy)]
enum Opening<'a> {
    Zero,
    From(&'a RunningTotal),
    /// The session started from a parent's total, which is not in the input.
    Unknown,
}

fn tokens<'c>(calls: impl Iterator<Item = &'c Call>) -> u64 {
    calls.map(|call| Amount::of(call).usage.total()).fold(0, u64::saturating_add)
}

/// Adds to a session the usage that only its totals have, and gives its calls the agent's own cost.
/// Returns whether all of that usage could be told from what the session inherited.
pub fn settle<'a>(index: &mut SessionIndex, position: usize, account: &Account<'a>, families: &Families<'a>) -> bool {
    let mut is_told = true;
    let mut remainders = Vec::new();
    let mut previous: Option<&Reading<'_>> = None;
    // The counting starts again from zero when the agent could not restore its total.
    for readings in account.readings.chunk_by(|a, b| a.total.since == b.total.since) {
        let last = &readings[readings.len() - 1];
        let opening = match previous {
            None => families.opening(position, account, &readings[0], &index.calls),
            Some(_) => Opening::Zero,
        };
        let own = match opening {
            Opening::From(parent) => difference(&last.total.models, &parent.models),
            Opening::Zero | Opening::Unknown => last.total.models.clone(),
        };
        let covered = covered_calls(&index.calls, previous, last, &own);
        let first_remainder = remainders.len();
        match opening {
            Opening::Zero => remainders.extend(remainder_rows(index, readings, &ByModel::new(), &covered)),
            Opening::From(parent) => remainders.extend(remainder_rows(index, readings, &parent.models, &covered)),
            Opening::Unknown => is_told = false,
        }
        if !matches!(opening, Opening::Unknown) {
            // The output that these calls lack is in the remainder.
            for (call, _) in index.calls.iter_mut().zip(&covered).filter(|(_, is_covered)| **is_covered) {
                call.unconfirmed_bytes = 0;
            }
        }
        if !last.total.has_guessed_cost {
            let calls = index.calls.iter_mut().zip(&covered).filter(|(_, is_covered)| **is_covered);
            share_cost(&own, calls.map(|(call, _)| call).chain(&mut remainders[first_remainder..]));
        }
        previous = Some(last);
    }
    if !remainders.is_empty() {
        index.calls.extend(remainders);
        index.calls.sort_by_key(|call| call.event);
    }
    is_told
}

pub fn difference(total: &ByModel, part: &ByModel) -> ByModel {
    let beyond = |(model, amount): (&Name, &Amount)| {
        (model.clone(), amount.beyond(part.get(model).copied().unwrap_or_default()))
    };
    total.iter().map(beyond).collect()
}

/// For each call, whether it is in the total that ends with `last`, of which `own` is the session's own part.
fn covered_calls(calls: &[Call], previous: Option<&Reading<'_>>, last: &Reading<'_>, own: &ByModel) -> Vec<bool> {
    let is_between = |call: &Call| last.follows(call) && !previous.is_some_and(|previous| previous.follows(call));
    // A version without totals may have begun the session. Its calls count as outside the total if the total is too
    // small to hold them.
    let own_tokens = own.values().map(|amount| amount.usage.total()).fold(0, u64::saturating_add);
    let can_hold_all = tokens(calls.iter().filter(|call| is_between(call))) <= own_tokens;
    let is_older = |call: &Call| call.at.is_some() && call.at < last.total.since;
    calls.iter().map(|call| is_between(call) && (can_hold_all || !is_older(call))).collect()
}

/// A row for each model and reading at which the total grew by more than the calls did.
fn remainder_rows(index: &SessionIndex, readings: &[Reading<'_>], opening: &ByModel, covered: &[bool]) -> Vec<Call> {
    let calls = index.calls.iter().zip(covered).filter(|(_, is_covered)| **is_covered).map(|(call, _)| call);
    let mut calls: Vec<_> = calls.map(|call| (readings.partition_point(|it| !it.follows(call)), call)).collect();
    calls.sort_by_key(|(first_reading, _)| *first_reading);
    let mut calls = calls.into_iter().peekable();
    let mut itemised = ByModel::new();
    let mut emitted = ByModel::new();
    let mut rows = Vec::new();
    for (number, reading) in readings.iter().enumerate() {
        while let Some((_, call)) = calls.next_if(|(first_reading, _)| *first_reading <= number) {
            itemised.entry(call.labels.model.clone()).or_default().add(Amount::of(call));
        }
        for (model, remainder) in unitemised(difference(&reading.total.models, opening), &itemised) {
            let emitted = emitted.entry(model.clone()).or_default();
            let growth = remainder.beyond(*emitted);
            if growth.usage.total() > 0 {
                emitted.add(growth);
                rows.push(remainder_row(index, reading, model, growth));
            }
        }
    }
    rows
}

/// What a total holds beyond the calls.
pub fn unitemised(mut total: ByModel, itemised: &ByModel) -> ByModel {
    let mut of_other_names = Amount::default();
    for (model, amount) in itemised {
        match name_in(&total, model).and_then(|name| total.get_mut(&name)) {
            Some(left) => *left = left.beyond(*amount),
            None => of_other_names.add(*amount),
        }
    }
    // A gateway can answer under any name. Such calls come off the models that have most left.
    let mut largest_first: Vec<&mut Amount> = total.values_mut().collect();
    largest_first.shared_sort_by_key(|left| std::cmp::Reverse(left.usage.total()));
    for left in largest_first {
        let before = *left;
        *left = before.beyond(of_other_names);
        of_other_names = of_other_names.beyond(before);
    }
    total
}

/// A total names a model as it was asked for, and a response as it was served: one may add a prefix or a date.
fn name_in(total: &ByModel, model: &str) -> Option<Name> {
    let is_spelling = |longer: &str, shorter: &str| {
        let after = longer.split_once(shorter).map(|(_, after)| after);
        after.is_some_and(|after| after.is_empty() || ["-20", "-v", "@", "["].iter().any(|it| after.starts_with(it)))
    };
    let exact = total.get_key_value(model).map(|(name, _)| name);
    exact.or_else(|| total.keys().find(|name| is_spelling(name, model) || is_spelling(model, name))).cloned()
}

fn remainder_row(index: &SessionIndex, reading: &Reading<'_>, model: Name, amount: Amount) -> Call {
    let nearby = index.call_at(reading.process.main, reading.event).or(index.calls.first());
    let labels = Labels {
        provider: maker_of(&model).map(Name::from),
        model,
        branch: nearby.and_then(|call| call.labels.branch.clone()),
        folder: nearby.and_then(|call| call.labels.folder.clone()),
        ..Labels::default()
    };
    Call {
        key: mix(hash(reading.process.session), reading.id),
        labels: Arc::new(labels),
        agent: reading.process.main,
        event: reading.event,
        purpose: Purpose::Side,
        span: Span::default(),
        at: reading.previous_line_at.or(reading.next_line_at).or(index.span.end),
        usage: Some(amount.usage).into(),
        web_searches: u32::try_from(amount.web_searches).unwrap_or(u32::MAX),
        is_unitemised: true,
        ..Call::default()
    }
}

/// Shares each model's cost among its calls, by their tokens at the usual ratios between rates.
pub fn share_cost<'c>(total: &ByModel, calls: impl Iterator<Item = &'c mut Call>) {
    let mut weighed: HashMap<Name, f64> = HashMap::default();
    for call in calls {
        let (Some(model), Some(usage)) = (name_in(total, &call.labels.model), call.usage.get()) else { continue };
        let whole = total[&model];
        if whole.cost == Money::default() || whole.usage.total() == 0 {
            continue;
        }
        // Rounding the sum so far, and not each share, leaves nothing over.
        let cost_of = |weight: f64| Money::from_units(whole.cost.units() * weight / whole.usage.usual_weight());
        let weight = weighed.entry(model).or_default();
        let before = cost_of(*weight);
        *weight += usage.usual_weight();
        call.cost = Cost::Agent(cost_of(*weight).saturating_sub(before));
    }
}

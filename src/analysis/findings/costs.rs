//! The few habits that cost most.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::EXAMPLES;
use crate::analysis::cache::{MissCause, misses_in};
use crate::analysis::filter::Filter;
use crate::analysis::pricing::{Prices, Quoter};
use crate::analysis::spend::{Attribution, Bill, Piece, Surcharges};
use crate::session::{
    Addition, AgentNo, Call, Cause, EventNo, Money, Name, Session, SessionIndex, SharedSort, Text, Tool, as_written,
};

const MOST_FINDINGS: usize = 5;

/// A finding is worth a reader's time only above both of these.
const SMALLEST_SHARE: f64 = 0.03;
const SMALLEST_USD: f64 = 0.25;

/// The context that most models held before windows grew, and at which agents compacted by themselves.
pub const LONG_SESSION_TOKENS: u64 = 200_000;

/// A tool result of this size is outsized. It is about a thousand lines of code: more than anyone asks to see at once.
pub const OUTSIZED_TOKENS: u64 = 10_000;

/// The tokens of instructions that an agent opens with before a team adds anything to it.
pub const PLAIN_INSTRUCTIONS: u64 = 25_000;

/// A command counts as failing repeatedly from this many failures on. Two are normal while a test is being made to
/// pass.
const REPEATED_FAILURES: usize = 3;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Habit {
    LongSessions,
    LongContext,
    FastTier,
    CacheMisses(MissCause),
    OutsizedResults,
    HeavyInstructions,
    UnusedServers,
    FailingCommand,
}

impl Habit {
    pub fn name(&self) -> &'static str {
        match self {
            Habit::LongSessions => "long_sessions",
            Habit::LongContext => "long_context",
            Habit::FastTier => "fast_tier",
            Habit::CacheMisses(MissCause::Idle) => "idle_cache_misses",
            Habit::CacheMisses(MissCause::ModelSwitch) => "model_switch_cache_misses",
            Habit::CacheMisses(MissCause::Instructions) => "instruction_cache_misses",
            Habit::CacheMisses(MissCause::Other) => "other_cache_misses",
            Habit::OutsizedResults => "outsized_results",
            Habit::HeavyInstructions => "heavy_instructions",
            Habit::UnusedServers => "unused_mcp_servers",
            Habit::FailingCommand => "failing_command",
        }
    }
}

/// One time that a habit cost money.
#[derive(Clone)]
pub struct Instance {
    pub event: EventNo,
    pub cost: Money,
    /// The size in tokens, or how often a command failed.
    pub measure: u64,
    /// The tool that returned the result.
    pub tool: Option<Name>,
    /// The file, command or server.
    pub subject: Option<Text>,
    /// The first run of a command that kept failing.
    pub command: Option<Tool>,
    /// For a cache miss, the time since the call before.
    pub pause_ms: Option<u64>,
}

/// What a habit cost in one session.
#[derive(Clone)]
pub struct Occurrence<'a> {
    pub session: &'a SessionIndex,
    pub cost: Money,
    pub count: u64,
    pub costliest: Instance,
}

pub struct CostlyHabit<'a> {
    pub habit: Habit,
    pub cost: Money,
    /// The number of the habit's instances, and of the sessions that have any.
    pub count: u64,
    pub sessions: usize,
    /// The sessions in which the habit cost most.
    pub examples: Vec<Occurrence<'a>>,
    /// The session with the costliest single instance, which need not be among the examples.
    pub worst: Occurrence<'a>,
}

#[derive(Default)]
pub struct Costs<'a> {
    occurrences: BTreeMap<Habit, Vec<Occurrence<'a>>>,
    /// What each MCP server's definitions cost. A server counts as used if any session called it.
    servers: BTreeMap<Text, Vec<Occurrence<'a>>>,
    called_servers: BTreeSet<String>,
}

impl<'a> Costs<'a> {
    pub fn of(session: &Session<'a>, attribution: &Attribution<'a>, filter: &Filter, prices: &Prices) -> Costs<'a> {
        let index = session.index;
        let mut costs = Costs::default();
        for (habit, instance) in instances(session, attribution, filter, prices) {
            note(costs.occurrences.entry(habit).or_default(), index, instance);
        }
        for piece in attribution.pieces.iter().filter(|piece| piece.label.cause != Cause::ToolResult) {
            if let Some(server) =
                piece.label.target.clone().filter(|target| target.as_written().starts_with(Addition::MCP))
            {
                note(costs.servers.entry(server).or_default(), index, of_piece(piece));
            }
        }
        let called = session.activity.operations().filter_map(|tool| Addition::server_of(as_written(&tool.name)));
        costs.called_servers = called.map(str::to_owned).collect();
        costs
    }

    pub fn merged(mut self, other: Self) -> Self {
        for (habit, occurrences) in other.occurrences {
            self.occurrences.entry(habit).or_default().extend(occurrences);
        }
        for (server, occurrences) in other.servers {
            self.servers.entry(server).or_default().extend(occurrences);
        }
        self.called_servers.extend(other.called_servers);
        self
    }

    /// `total` is what all matching calls cost.
    pub fn costliest(mut self, total: Money) -> Vec<CostlyHabit<'a>> {
        self.servers.retain(|server, _| !self.called_servers.contains(&**server.as_written()));
        self.occurrences.insert(Habit::UnusedServers, by_session(self.servers.into_values().flatten()));
        // Nothing can be advised about a miss whose cause is unknown.
        self.occurrences.remove(&Habit::CacheMisses(MissCause::Other));
        let mut habits: Vec<_> = self.occurrences.into_iter().filter_map(|(habit, all)| sum_up(habit, all)).collect();
        habits.retain(|habit| habit.cost.units() >= SMALLEST_USD.max(total.units() * SMALLEST_SHARE));
        habits.shared_sort_by_key(|habit| Reverse(habit.cost));
        habits.truncate(MOST_FINDINGS);
        habits
    }
}

/// Each time that a habit cost money in a session. Whether an MCP server is unused takes all sessions to tell.
pub fn instances(
    session: &Session<'_>,
    attribution: &Attribution<'_>,
    filter: &Filter,
    prices: &Prices,
) -> Vec<(Habit, Instance)> {
    let index = session.index;
    let mut all = Vec::new();
    let mut add =
        |habit, instance: Instance| all.extend((instance.cost > Money::default()).then_some((habit, instance)));
    let mut quoter = prices.quoter(index);
    for call in filter.calls(index) {
        let surcharges = Surcharges::of_call(call, &mut quoter);
        add(Habit::LongSessions, of_call(call, beyond_the_limit(call, &mut quoter), call.context_tokens));
        add(Habit::LongContext, of_call(call, surcharges.long_context, call.context_tokens));
        add(Habit::FastTier, of_call(call, surcharges.tier, call.context_tokens));
    }
    for miss in misses_in(index, filter, prices) {
        let instance = of_call(miss.call, miss.wasted.unwrap_or_default(), miss.rewritten_tokens);
        add(Habit::CacheMisses(miss.cause), Instance { pause_ms: miss.idle_ms, ..instance });
    }
    let is_outsized = |piece: &&Piece| piece.label.cause == Cause::ToolResult && piece.size >= OUTSIZED_TOKENS;
    for piece in attribution.pieces.iter().filter(is_outsized) {
        add(Habit::OutsizedResults, of_piece(piece));
    }
    for instance in heavy_instructions(&attribution.pieces) {
        add(Habit::HeavyInstructions, instance);
    }
    for instance in failing_commands(session, filter) {
        add(Habit::FailingCommand, instance);
    }
    all
}

impl Occurrence<'_> {
    fn add(&mut self, other: Self) {
        self.cost += other.cost;
        self.count += other.count;
        if other.costliest.cost > self.costliest.cost {
            self.costliest = other.costliest;
        }
    }
}

/// Joins the occurrences of each session, which can have loaded several servers.
fn by_session<'a>(occurrences: impl Iterator<Item = Occurrence<'a>>) -> Vec<Occurrence<'a>> {
    let mut sessions: BTreeMap<_, Occurrence<'a>> = BTreeMap::new();
    for each in occurrences {
        let key = (as_written(&each.session.agent), as_written(&each.session.id));
        sessions.entry(key).and_modify(|sum| sum.add(each.clone())).or_insert(each);
    }
    sessions.into_values().collect()
}

fn sum_up(habit: Habit, mut occurrences: Vec<Occurrence<'_>>) -> Option<CostlyHabit<'_>> {
    let mut cost = Money::default();
    occurrences.iter().for_each(|occurrence| cost += occurrence.cost);
    let count = occurrences.iter().map(|occurrence| occurrence.count).sum();
    occurrences.shared_sort_by_key(|occurrence| Reverse(occurrence.cost));
    let worst = occurrences.iter().min_by_key(|occurrence| Reverse(occurrence.costliest.cost))?.clone();
    let sessions = occurrences.len();
    occurrences.truncate(EXAMPLES);
    Some(CostlyHabit { habit, cost, count, sessions, examples: occurrences, worst })
}

/// Adds an instance to a session's occurrence. `occurrences` is empty, or holds only that one.
fn note<'a>(occurrences: &mut Vec<Occurrence<'a>>, session: &'a SessionIndex, instance: Instance) {
    if instance.cost == Money::default() {
        return;
    }
    let occurrence = Occurrence { session, cost: instance.cost, count: 1, costliest: instance };
    match occurrences.last_mut() {
        Some(sum) => sum.add(occurrence),
        None => occurrences.push(occurrence),
    }
}

fn of_call(call: &Call, cost: Money, measure: u64) -> Instance {
    Instance { event: call.event, cost, measure, tool: None, subject: None, command: None, pause_ms: None }
}

fn of_piece(piece: &Piece) -> Instance {
    Instance {
        event: piece.event,
        cost: piece.amount.cost.unwrap_or_default(),
        measure: piece.size,
        tool: piece.label.tool.clone(),
        subject: piece.label.target.clone(),
        command: None,
        pause_ms: None,
    }
}

/// The share of a prompt's cost that its tokens beyond the limit bear. Output costs the same in a short session.
fn beyond_the_limit(call: &Call, quoter: &mut Quoter<'_>) -> Money {
    if call.context_tokens <= LONG_SESSION_TOKENS || call.is_unitemised {
        return Money::default();
    }
    let bill = Bill::of(call, quoter);
    let share = (call.context_tokens - LONG_SESSION_TOKENS) as f64 / call.context_tokens as f64;
    Money::from_billionths(((bill.cache_reads + bill.fresh_prompt) as f64 * share).round() as u64)
}

/// For each agent, the share of its instructions' cost that lies above the plain size, and the largest named part.
fn heavy_instructions(pieces: &[Piece]) -> Vec<Instance> {
    let mut by_agent: BTreeMap<AgentNo, Vec<&Piece>> = BTreeMap::new();
    for piece in pieces.iter().filter(|piece| piece.label.cause == Cause::Instructions) {
        by_agent.entry(piece.agent).or_default().push(piece);
    }
    let excess = |pieces: Vec<&Piece>| {
        // A compaction lays the same instructions down again, under the same event.
        let opening = pieces.iter().filter(|piece| piece.event == pieces[0].event);
        let parts: BTreeSet<(u64, &Option<Text>)> = opening.map(|piece| (piece.size, &piece.label.target)).collect();
        let size: u64 = parts.iter().map(|(size, _)| size).sum();
        let usd: f64 = pieces.iter().filter_map(|piece| piece.amount.cost).map(Money::units).sum();
        let excess = size.saturating_sub(PLAIN_INSTRUCTIONS);
        let cost = Money::from_units(usd * excess as f64 / size as f64);
        // A team cannot remove the program's own system prompt, and a part under a quarter of the excess is no answer.
        let subject = parts
            .iter()
            .rev()
            .filter(|(size, _)| *size >= excess / 4)
            .filter_map(|(_, target)| (*target).clone())
            .find(|part| &**part.as_written() != Addition::SYSTEM);
        Instance { event: pieces[0].event, cost, measure: size, tool: None, subject, command: None, pause_ms: None }
    };
    by_agent.into_values().map(excess).collect()
}

/// The commands that failed again and again, each with the cost of the calls that asked for it in vain.
fn failing_commands(session: &Session<'_>, filter: &Filter) -> Vec<Instance> {
    let mut failures: BTreeMap<u32, Vec<(&Tool, &Call)>> = BTreeMap::new();
    for tool in session.activity.operations().filter(|tool| tool.failed_command.is_some()) {
        let call = session.index.call_at(tool.agent, tool.event).filter(|call| filter.admits_call(call));
        if let (Some(command), Some(call)) = (tool.failed_command, call) {
            failures.entry(command).or_default().push((tool, call));
        }
    }
    failures.retain(|_, runs| runs.len() >= REPEATED_FAILURES);
    let instance = |runs: Vec<(&Tool, &Call)>| {
        let calls: BTreeMap<EventNo, Option<Money>> =
            runs.iter().map(|(_, call)| (call.event, call.cost.usd())).collect();
        let mut cost = Money::default();
        calls.into_values().flatten().for_each(|part| cost += part);
        Instance {
            event: runs[0].0.event,
            cost,
            measure: runs.len() as u64,
            tool: None,
            subject: runs[0].0.target.clone(),
            command: Some(runs[0].0.clone()),
            pause_ms: None,
        }
    };
    failures.into_values().map(instance).collect()
}

//! What to change: the few habits that cost most, each with its evidence. They overlap, so they are never added up.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::cache::{MissCause, misses_in};
use super::filter::Filter;
use super::pricing::Prices;
use super::spend::{Attribution, Piece, Surcharges};
use crate::session::{
    Addition, AgentNo, Call, Cause, EventNo, Money, Session, SessionIndex, SharedSort, Text, Tool, as_written,
};

const MOST_FINDINGS: usize = 5;
const EXAMPLES: usize = 3;

/// A finding is worth a reader's time only above both of these.
const SMALLEST_SHARE: f64 = 0.03;
const SMALLEST_USD: f64 = 0.25;

/// A tool result of this size is outsized. It is about a thousand lines of code: more than anyone asks to see at once.
pub const OUTSIZED_TOKENS: u64 = 10_000;

/// The tokens of instructions that an agent opens with before a team adds anything to it.
pub const PLAIN_INSTRUCTIONS: u64 = 25_000;

/// A command counts as failing repeatedly from this many failures on. Two are normal while a test is being made to
/// pass.
const REPEATED_FAILURES: usize = 3;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Habit {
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
    /// The tool, file or server.
    pub subject: Option<Text>,
    /// The first run of a command that kept failing.
    pub command: Option<Tool>,
}

/// What a habit cost in one session.
pub struct Occurrence<'a> {
    pub session: &'a SessionIndex,
    pub cost: Money,
    pub count: u64,
    pub costliest: Instance,
}

pub struct Finding<'a> {
    pub habit: Habit,
    pub cost: Money,
    /// The number of the habit's instances, and of the sessions that have any.
    pub count: u64,
    pub sessions: usize,
    /// The sessions in which the habit cost most.
    pub examples: Vec<Occurrence<'a>>,
}

#[derive(Default)]
pub struct Evidence<'a> {
    occurrences: BTreeMap<Habit, Vec<Occurrence<'a>>>,
    /// What each MCP server's definitions cost. A server counts as used if any session called it.
    servers: BTreeMap<Text, Vec<Occurrence<'a>>>,
    called_servers: BTreeSet<String>,
}

impl<'a> Evidence<'a> {
    pub fn of(session: &Session<'a>, attribution: &Attribution<'a>, filter: &Filter, prices: &Prices) -> Evidence<'a> {
        let index = session.index;
        let mut evidence = Evidence::default();
        let mut add = |habit, instance| note(evidence.occurrences.entry(habit).or_default(), index, instance);
        let mut quoter = prices.quoter(index);
        for call in filter.calls(index) {
            let surcharges = Surcharges::of_call(call, &mut quoter);
            add(Habit::LongContext, of_call(call, surcharges.long_context, call.context_tokens));
            add(Habit::FastTier, of_call(call, surcharges.tier, call.context_tokens));
        }
        for miss in misses_in(index, filter, prices) {
            add(
                Habit::CacheMisses(miss.cause),
                of_call(miss.call, miss.wasted.unwrap_or_default(), miss.rewritten_tokens),
            );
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
        for piece in attribution.pieces.iter().filter(|piece| piece.label.cause != Cause::ToolResult) {
            if let Some(server) =
                piece.label.target.clone().filter(|target| target.as_written().starts_with(Addition::MCP))
            {
                note(evidence.servers.entry(server).or_default(), index, of_piece(piece));
            }
        }
        let called = session.activity.operations().filter_map(|tool| Addition::server_of(as_written(&tool.name)));
        evidence.called_servers = called.map(str::to_owned).collect();
        evidence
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

    /// The findings, costliest first. `total` is what all matching calls cost.
    pub fn findings(mut self, total: Money) -> Vec<Finding<'a>> {
        self.servers.retain(|server, _| !self.called_servers.contains(&**server.as_written()));
        self.occurrences.insert(Habit::UnusedServers, self.servers.into_values().flatten().collect());
        // Nothing can be advised about a miss whose cause is unknown.
        self.occurrences.remove(&Habit::CacheMisses(MissCause::Other));
        let mut findings: Vec<Finding<'a>> =
            self.occurrences.into_iter().map(|(habit, all)| finding(habit, all)).collect();
        findings.retain(|finding| finding.cost.units() >= SMALLEST_USD.max(total.units() * SMALLEST_SHARE));
        findings.shared_sort_by_key(|finding| Reverse(finding.cost));
        findings.truncate(MOST_FINDINGS);
        findings
    }
}

fn finding(habit: Habit, mut occurrences: Vec<Occurrence<'_>>) -> Finding<'_> {
    let mut cost = Money::default();
    occurrences.iter().for_each(|occurrence| cost += occurrence.cost);
    let count = occurrences.iter().map(|occurrence| occurrence.count).sum();
    occurrences.shared_sort_by_key(|occurrence| Reverse(occurrence.cost));
    // A session can have loaded several servers.
    let mut sessions = BTreeSet::new();
    occurrences.retain(|occurrence| sessions.insert((&occurrence.session.agent, &occurrence.session.id)));
    occurrences.truncate(EXAMPLES);
    Finding { habit, cost, count, sessions: sessions.len(), examples: occurrences }
}

/// Adds an instance to a session's occurrence. `occurrences` is empty, or holds only that one.
fn note<'a>(occurrences: &mut Vec<Occurrence<'a>>, session: &'a SessionIndex, instance: Instance) {
    if instance.cost == Money::default() {
        return;
    }
    let Some(occurrence) = occurrences.last_mut() else {
        return occurrences.push(Occurrence { session, cost: instance.cost, count: 1, costliest: instance });
    };
    occurrence.cost += instance.cost;
    occurrence.count += 1;
    if instance.cost > occurrence.costliest.cost {
        occurrence.costliest = instance;
    }
}

fn of_call(call: &Call, cost: Money, measure: u64) -> Instance {
    Instance { event: call.event, cost, measure, subject: None, command: None }
}

fn of_piece(piece: &Piece) -> Instance {
    let tool = piece.label.tool.as_deref().map(Text::stand_in);
    let names: Vec<Text> = tool.into_iter().chain(piece.label.target.clone()).collect();
    let subject = (!names.is_empty()).then(|| Text::join(&names, " of "));
    Instance {
        event: piece.event,
        cost: piece.amount.cost.unwrap_or_default(),
        measure: piece.size,
        subject,
        command: None,
    }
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
        let cost = Money::from_units(usd * size.saturating_sub(PLAIN_INSTRUCTIONS) as f64 / size as f64);
        // The program's own system prompt is nothing that a team could remove.
        let subject = parts
            .iter()
            .rev()
            .filter_map(|(_, target)| (*target).clone())
            .find(|part| &**part.as_written() != Addition::SYSTEM);
        Instance { event: pieces[0].event, cost, measure: size, subject, command: None }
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
            subject: None,
            command: Some(runs[0].0.clone()),
        }
    };
    failures.into_values().map(instance).collect()
}

//! What each agent was doing at each instant of its life.
//!
//! Spans overlap: tools run in parallel, and start before their response has ended. So each kind of span is a claim
//! on time, the strongest claim wins each instant, and an agent's states add up to its life exactly.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::{AddAssign, Index};

use foldhash::{HashMap, HashSet};

use crate::session::{
    Activity, Awaited, BlindSpot, Call, HostKind, InterludeKind, MAIN, SessionIndex, SharedSort, Span, Time,
};

/// A subagent that shows no sign of work for longer than this is idle.
const LONGEST_LULL_MS: u64 = 5 * 60_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Model,
    Tools,
    Retrying,
    Subagents,
    User,
    Unknown,
}

impl State {
    pub const ALL: [State; 6] =
        [State::Model, State::Tools, State::Retrying, State::Subagents, State::User, State::Unknown];
}

/// Milliseconds in each state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StateTimes([u64; 6]);

impl StateTimes {
    pub fn of(stretches: impl IntoIterator<Item = Stretch>) -> StateTimes {
        let mut times = StateTimes::default();
        stretches
            .into_iter()
            .for_each(|stretch| times.0[stretch.state as usize] += stretch.end.ms_since(stretch.start));
        times
    }

    pub fn total(&self) -> u64 {
        self.0.iter().sum()
    }
}

impl Index<State> for StateTimes {
    type Output = u64;

    fn index(&self, state: State) -> &u64 {
        &self.0[state as usize]
    }
}

impl AddAssign for StateTimes {
    fn add_assign(&mut self, other: StateTimes) {
        self.0.iter_mut().zip(other.0).for_each(|(sum, part)| *sum += part);
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Stretch {
    pub start: Time,
    pub end: Time,
    pub state: State,
}

/// An agent's life, and the stretches that fill it without gap or overlap.
#[derive(Default)]
pub struct Life {
    pub span: Span,
    pub stretches: Vec<Stretch>,
    /// When a subagent was at work, in order. Between its uses it is idle, and nobody waits for it.
    pub uses: Vec<(Time, Time)>,
}

/// What can claim an instant of an agent's time, the strongest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    /// A tool is known to have stood waiting, for a person's permission or, as a script, for subagents.
    Permission,
    ScriptWait,
    Tool,
    /// A transcript's call includes the attempts that failed before it.
    FailedAttempts,
    Call,
    Job,
    Retrying,
    Subagent,
    User,
}

impl Claim {
    fn state(self) -> State {
        match self {
            Claim::Tool | Claim::Job => State::Tools,
            Claim::FailedAttempts | Claim::Retrying => State::Retrying,
            Claim::Call => State::Model,
            Claim::Subagent | Claim::ScriptWait => State::Subagents,
            Claim::User | Claim::Permission => State::User,
        }
    }
}

/// What is known of one agent's time.
#[derive(Default)]
struct AgentTime<'a> {
    life: Span,
    calls: Vec<&'a Call>,
    claims: Vec<(Span, Claim)>,
    /// The starts of the tools that never ended.
    lost_tools: Vec<Time>,
    /// The instants at which a subagent's result came, each with the start of the work on it, if that is known.
    returns: HashMap<Time, Option<Time>>,
    uses: Vec<(Time, Time)>,
}

/// The life of each agent of a session.
pub fn lives(index: &SessionIndex, activity: &Activity) -> Vec<Life> {
    let mut agents = gather(index, activity);
    let model_hosts = activity.hosts.iter().filter(|host| host.kind == HostKind::Llm);
    let model_hosts: HashSet<&str> = model_hosts.map(|host| &*host.host).collect();
    let failures = activity.hosts.iter().filter(|host| host.error && model_hosts.contains(&*host.host));
    let mut failures: Vec<(Time, Time)> = failures.filter_map(|host| host.span.bounds()).collect();
    failures.sort_unstable();
    let life = |(number, agent): (usize, &mut AgentTime<'_>)| {
        // Without bodies a pause may be a tool as well as a person, and without latency nothing is known at all.
        if !index.lacks(BlindSpot::Bodies) {
            let is_main = number == MAIN.position() && !index.lacks(BlindSpot::MainAgent);
            agent.explain_pauses(is_main, &failures);
        }
        let claims = if index.is_timed() { &agent.claims[..] } else { &[] };
        let stretches = agent.life.bounds().map_or_else(Vec::new, |life| settle(life, claims));
        Life { span: agent.life, stretches, uses: std::mem::take(&mut agent.uses) }
    };
    agents.iter_mut().enumerate().map(life).collect()
}

fn gather<'a>(index: &'a SessionIndex, activity: &Activity) -> Vec<AgentTime<'a>> {
    let mut agents: Vec<AgentTime<'a>> = index.agents.iter().map(|_| AgentTime::default()).collect();
    for call in index.calls.iter().filter(|call| call.purpose.is_drawn() && call.span.bounds().is_some()) {
        let agent = &mut agents[call.agent];
        agent.calls.push(call);
        agent.claims.push((call.span, Claim::Call));
        agent.life.include(call.span.start);
        agent.life.include(call.span.end);
    }
    let waiting_for = |kind, work| match kind {
        Awaited::Work => work,
        Awaited::Subagent => Claim::Subagent,
        Awaited::Person => Claim::User,
    };
    for tool in &activity.tools {
        let agent = &mut agents[tool.agent];
        for &span in tool.awaited() {
            agent.claims.push((span, waiting_for(tool.action.awaits(), Claim::Tool)));
            agent.life.include(span.end);
        }
        if tool.span.lost {
            agent.lost_tools.extend(tool.span.start);
        }
    }
    for tool in activity.tools.iter().chain(&activity.steps).filter(|tool| tool.action.awaits() != Awaited::Person) {
        agents[tool.agent].claims.extend(tool.wait_for_person.map(|wait| (wait, Claim::Permission)));
    }
    for step in activity.steps.iter().filter(|step| step.action.awaits() == Awaited::Subagent) {
        agents[step.agent].claims.push((step.span, Claim::ScriptWait));
    }
    for job in &activity.jobs {
        agents[job.agent].claims.push((job.span, waiting_for(job.awaits, Claim::Job)));
    }
    for interlude in &activity.interludes {
        let claim = match interlude.kind {
            InterludeKind::Retrying => Claim::FailedAttempts,
            InterludeKind::Compacting => Claim::Call,
            InterludeKind::Hooks => Claim::Job,
        };
        agents[interlude.agent].claims.push((interlude.span, claim));
    }
    claim_subagents(index, activity, &mut agents);
    agents[MAIN].life = index.span;
    agents
}

/// An agent may be waiting for a subagent while that is at work, and for as long as its own records go on.
fn claim_subagents(index: &SessionIndex, activity: &Activity, agents: &mut [AgentTime<'_>]) {
    let mut last_records: Vec<Option<Time>> = agents.iter().map(|agent| agent.life.end).collect();
    let mut returned = vec![Vec::new(); agents.len()];
    for back in &activity.returns {
        returned[back.agent].extend(back.at);
        if index.placements.of(back.event).agent == back.into {
            last_records[back.into] = last_records[back.into].max(back.at);
        }
    }
    let unanswered: HashSet<&str> = activity.tools.iter().filter(|tool| tool.span.lost).map(|tool| &*tool.id).collect();
    // The latest go first, so that a subagent's work includes that of its own subagents.
    let mut children: Vec<_> = index.agents.iter().enumerate().collect();
    children.shared_sort_by_key(|(child, _)| Reverse(agents[*child].life.start));
    for (child, agent) in children {
        let Some(parent) = agent.parent else { continue };
        returned[child].sort_unstable();
        let uses = agents[child].find_uses(&returned[child], !index.lacks(BlindSpot::Bodies));
        // An agent whose spawn has not answered is still inside that tool.
        let is_blocked = agent.spawn_tool.as_deref().is_some_and(|tool| unanswered.contains(tool));
        let limit = last_records[parent].filter(|_| !is_blocked);
        let waits = uses.iter().map(|(start, end)| Span::new(Some(*start), Time::earliest(Some(*end), limit)));
        agents[parent.position()].claims.extend(waits.map(|wait| (wait, Claim::Subagent)));
        agents[child].uses = uses;
    }
    for back in &activity.returns {
        let Some(at) = back.at.filter(|_| back.at <= last_records[back.into]) else { continue };
        let uses = &agents[back.agent.position()].uses;
        let last_use = uses[..uses.partition_point(|(start, _)| *start <= at)].last().copied();
        // A result that lay ready for long came with whatever else woke the agent.
        if last_use.is_none_or(|(_, end)| at <= end.plus_ms(LONGEST_LULL_MS as i64)) {
            agents[back.into.position()].returns.insert(at, last_use.map(|(start, _)| start));
        }
    }
}

impl AgentTime<'_> {
    /// A use ends with a return or, where `has_tools` says that all work would show, with a long lull.
    fn find_uses(&self, returns: &[Time], has_tools: bool) -> Vec<(Time, Time)> {
        let Some((born, last)) = self.life.bounds() else { return Vec::new() };
        let mut busy: Vec<_> = self.claims.iter().filter_map(|(span, _)| span.bounds()).collect();
        busy.sort_unstable();
        let mut uses: Vec<(Time, Time)> = Vec::new();
        for (start, end) in busy.into_iter().map(|(start, end)| (start.clamp(born, last), end.clamp(born, last))) {
            let goes_on = |until: Time| {
                let has_returned = returns.get(returns.partition_point(|at| *at < until)).is_some_and(|at| *at < start);
                start <= until || !(has_returned || has_tools && start.ms_since(until) > LONGEST_LULL_MS)
            };
            match uses.last_mut() {
                Some((_, until)) if goes_on(*until) => *until = end.max(*until),
                _ => uses.push((start, end)),
            }
        }
        uses
    }

    /// Claims the time between calls. `failures` are the failed requests to model hosts, sorted.
    fn explain_pauses(&mut self, is_main: bool, failures: &[(Time, Time)]) {
        self.calls.sort_by_key(|call| call.span.start);
        self.lost_tools.sort_unstable();
        let user = is_main.then_some(Claim::User);
        let first_call = self.calls.first().and_then(|call| call.span.start);
        self.claims.extend(user.map(|user| (Span::new(self.life.start, first_call.or(self.life.end)), user)));
        for (at, call) in self.calls.iter().enumerate() {
            let next = self.calls.get(at + 1);
            let pause = Span::new(call.span.end, next.map_or(self.life.end, |next| next.span.start));
            let Some((start, end)) = pause.bounds() else { continue };
            let first_lost = self.lost_tools.partition_point(|tool| Some(*tool) <= call.span.start && *tool < start);
            let claim = if let Some(began) = self.returns.get(&end) {
                // Work that began long into the pause was not what the agent paused for.
                let late_start = began.filter(|began| *began > start.plus_ms(LONGEST_LULL_MS as i64));
                self.claims.push((Span::new(late_start.or(pause.start), pause.end), Claim::Subagent));
                user
            } else if next.is_some_and(|next| next.resent) {
                Some(Claim::Retrying)
            } else if call.error || call.span.lost {
                let in_pause = failures[failures.partition_point(|(began, _)| *began < start)..]
                    .iter()
                    .take_while(|(began, _)| *began < end);
                let last_failure = in_pause.map(|(_, ended)| end.min(*ended)).max();
                self.claims.push((Span::new(pause.start, last_failure), Claim::Retrying));
                user
            } else if self.lost_tools.get(first_lost).is_some_and(|tool| *tool <= start) {
                // After a tool that never answered, the agent may have been waiting for it all along.
                None
            } else {
                user
            };
            self.claims.extend(claim.map(|claim| (pause, claim)));
        }
    }
}

/// Gives each instant from `start` to `end` to the strongest claim on it.
fn settle((start, end): (Time, Time), claims: &[(Span, Claim)]) -> Vec<Stretch> {
    // Each edge adds one to the open claims of its kind, or takes one away. The last only ends the last stretch.
    let mut edges = vec![(end, Claim::User, 0)];
    for (span, claim) in claims {
        if let Some((from, to)) = span.bounds() {
            edges.extend([(from.clamp(start, end), *claim, 1), (to.clamp(start, end), *claim, -1)]);
        }
    }
    edges.sort_unstable();
    let mut stretches: Vec<Stretch> = Vec::new();
    let mut open: BTreeMap<Claim, i32> = BTreeMap::new();
    let mut since = start;
    for (at, claim, change) in edges {
        if at > since {
            let strongest = open.iter().find(|(_, count)| **count > 0);
            let state = strongest.map_or(State::Unknown, |(claim, _)| claim.state());
            match stretches.last_mut() {
                Some(last) if last.state == state => last.end = at,
                _ => stretches.push(Stretch { start: since, end: at, state }),
            }
            since = at;
        }
        *open.entry(claim).or_default() += change;
    }
    stretches
}

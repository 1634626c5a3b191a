//! What each agent was doing at each instant of its life.
//!
//! Spans overlap: tools run in parallel, and start before their response has ended. So each kind of span is a claim
//! on time, the strongest claim wins each instant, and an agent's states add up to its life exactly.

use std::collections::BTreeMap;
use std::ops::{AddAssign, Index};

use foldhash::HashSet;

use crate::session::{Activity, Awaited, BlindSpot, Call, HostKind, InterludeKind, MAIN, SessionIndex, Span, Time};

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
}

/// Strongest first.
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
    /// The starts of the tools that never ended, and the instants at which a subagent's result came.
    lost_tools: Vec<Time>,
    returns: HashSet<Time>,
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
        Life { span: agent.life, stretches: agent.life.bounds().map_or_else(Vec::new, |life| settle(life, claims)) }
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
        agent.claims.push((tool.span, waiting_for(tool.action.awaits(), Claim::Tool)));
        agent.claims.extend(tool.wait_for_person().map(|wait| (wait, Claim::Permission)));
        agent.life.include(tool.span.end);
        if tool.span.lost {
            agent.lost_tools.extend(tool.span.start);
        }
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
    for back in &activity.returns {
        agents[back.into].returns.extend(back.at);
    }
    for (child, agent) in index.agents.iter().enumerate() {
        let life = agents[child].life;
        if let Some(parent) = agent.parent {
            agents[parent].claims.push((life, Claim::Subagent));
        }
    }
    agents[MAIN].life = index.span;
    agents
}

impl AgentTime<'_> {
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
            let claim = if self.returns.contains(&end) {
                Some(Claim::Subagent)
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

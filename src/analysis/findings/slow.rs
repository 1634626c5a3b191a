//! The command for which agents waited longest in all.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::{EXAMPLES, FEWEST_SESSIONS, by_tool};
use crate::session::{Action, EventNo, Name, SessionIndex, SharedSort, Text, Tool};
use crate::shell;

const SHORTEST_TOTAL_MS: u64 = 10 * 60_000;

/// A command that is usually quicker than this is not slow. Its total comes from many runs, or from a few waits for
/// permission that the source does not record.
const SHORTEST_MEDIAN_MS: u64 = 5000;

/// The runs of one command in one session.
pub struct RanIn<'a> {
    pub session: &'a SessionIndex,
    pub durations_ms: Vec<u64>,
    /// The tool of each run.
    tools: Vec<Name>,
    /// The longest run, and how long it took.
    pub longest: (EventNo, u64),
}

pub struct SlowCommand<'a> {
    pub command: Text,
    pub count: usize,
    pub sessions: usize,
    /// The tools that ran it, each with its part of `count`.
    pub tools: Vec<(Name, usize)>,
    /// The further runs, whose time is not known.
    pub untimed: usize,
    pub total_ms: u64,
    pub median_ms: u64,
    /// The sessions that waited longest.
    pub examples: Vec<RanIn<'a>>,
}

#[derive(Default)]
pub struct Durations<'a> {
    timed: BTreeMap<Text, Vec<RanIn<'a>>>,
    untimed: BTreeMap<Text, usize>,
}

impl<'a> Durations<'a> {
    pub fn of(session: &'a SessionIndex, tools: &[&Tool]) -> Self {
        let mut commands: BTreeMap<&Text, RanIn<'a>> = BTreeMap::new();
        let mut untimed: BTreeMap<Text, usize> = BTreeMap::new();
        for tool in tools.iter().filter(|tool| tool.action == Action::Run) {
            let Some(command) = &tool.target else { continue };
            let Some(ms) = tool.duration_ms().filter(|_| session.is_timed()) else {
                *untimed.entry(command.clone()).or_default() += 1;
                continue;
            };
            let run = (tool.event, ms);
            let runs = commands.entry(command).or_insert(RanIn {
                session,
                durations_ms: Vec::new(),
                tools: Vec::new(),
                longest: run,
            });
            runs.durations_ms.push(ms);
            runs.tools.push(tool.name.clone());
            if ms > runs.longest.1 {
                runs.longest = run;
            }
        }
        Durations {
            timed: commands.into_iter().map(|(command, runs)| (command.clone(), vec![runs])).collect(),
            untimed,
        }
    }

    pub fn merged(mut self, other: Self) -> Self {
        for (command, sessions) in other.timed {
            self.timed.entry(command).or_default().extend(sessions);
        }
        for (command, runs) in other.untimed {
            *self.untimed.entry(command).or_default() += runs;
        }
        self
    }

    pub fn slowest(self) -> Option<SlowCommand<'a>> {
        let shared = self.timed.into_iter().filter(|(_, sessions)| sessions.len() >= FEWEST_SESSIONS);
        shared
            // When a quick command seems slow, the agent was waiting for permission, which few sources record.
            .filter(|(target, _)| !shell::is_quick(target.as_written()))
            .map(|(command, sessions)| sum_up(self.untimed.get(&command).copied().unwrap_or(0), command, sessions))
            .filter(|slow| slow.total_ms >= SHORTEST_TOTAL_MS && slow.median_ms >= SHORTEST_MEDIAN_MS)
            .min_by_key(|slow| Reverse(slow.total_ms))
    }
}

impl RanIn<'_> {
    pub fn total_ms(&self) -> u64 {
        total(&self.durations_ms)
    }
}

fn total(durations_ms: &[u64]) -> u64 {
    durations_ms.iter().copied().fold(0, u64::saturating_add)
}

fn sum_up(untimed: usize, command: Text, mut sessions: Vec<RanIn<'_>>) -> SlowCommand<'_> {
    let mut all: Vec<u64> = sessions.iter().flat_map(|session| &session.durations_ms).copied().collect();
    all.sort_unstable();
    let tools = by_tool(sessions.iter().flat_map(|session| &session.tools));
    let reached = sessions.len();
    sessions.shared_sort_by_key(|session| Reverse(session.total_ms()));
    sessions.truncate(EXAMPLES);
    let median_ms = all[(all.len() - 1) / 2];
    SlowCommand {
        command,
        count: all.len(),
        sessions: reached,
        tools,
        untimed,
        total_ms: total(&all),
        median_ms,
        examples: sessions,
    }
}

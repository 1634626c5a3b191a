//! What to change, each finding with its evidence. Findings overlap, so they are never added up.
//!
//! `costs` judges habits by their dollars. `failures` and `slow` judge by sessions and time, and have places of their
//! own, since a failing lint costs cents and still holds up everyone.

mod costs;
mod failures;
mod slow;

pub use costs::{
    CostlyHabit, Habit, Instance, LONG_SESSION_TOKENS, OUTSIZED_TOKENS, Occurrence, PLAIN_INSTRUCTIONS, instances,
};
pub use failures::RecurringFailure;
pub use slow::SlowCommand;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::filter::Filter;
use super::pricing::Prices;
use super::spend::Attribution;
use super::tools::is_chosen;
use crate::session::{Money, Name, Session, SessionIndex, SharedSort, Text, Tool, as_written};

/// How many sessions a finding points to.
const EXAMPLES: usize = 3;

/// What happens in fewer sessions than this belongs to one task, and is no habit of a team.
const FEWEST_SESSIONS: usize = 3;

pub enum Finding<'a> {
    Costly(Box<CostlyHabit<'a>>),
    Failure(RecurringFailure<'a>),
    Slow(SlowCommand<'a>),
}

impl<'a> Finding<'a> {
    /// The tool call whose command line the finding quotes.
    pub fn quoted_tool(&mut self) -> Option<(&'a SessionIndex, &mut Tool)> {
        let Finding::Costly(habit) = self else { return None };
        let worst = &mut habit.worst;
        Some((worst.session, worst.costliest.command.as_mut()?))
    }
}

#[derive(Default)]
pub struct Evidence<'a> {
    costs: costs::Costs<'a>,
    failures: failures::Failures<'a>,
    durations: slow::Durations<'a>,
}

impl<'a> Evidence<'a> {
    pub fn of(session: &Session<'a>, attribution: &Attribution<'a>, filter: &Filter, prices: &Prices) -> Evidence<'a> {
        let index = session.index;
        let mut evidence =
            Evidence { costs: costs::Costs::of(session, attribution, filter, prices), ..Evidence::default() };
        if filter.admits_whole(index) {
            let tools: Vec<&Tool> =
                session.activity.operations().filter(|tool| is_chosen(tool, index, filter)).collect();
            evidence.failures = failures::Failures::of(index, &tools);
            evidence.durations = slow::Durations::of(index, &tools);
        }
        evidence
    }

    pub fn merged(self, other: Self) -> Self {
        Evidence {
            costs: self.costs.merged(other.costs),
            failures: self.failures.merged(other.failures),
            durations: self.durations.merged(other.durations),
        }
    }

    /// The costly habits, then the recurring failures, then the slow command. `total` is what all matching calls cost.
    pub fn findings(self, total: Money) -> Vec<Finding<'a>> {
        let costly = self.costs.costliest(total).into_iter().map(|habit| Finding::Costly(habit.into()));
        let failures = self.failures.recurring().into_iter().map(Finding::Failure);
        costly.chain(failures).chain(self.durations.slowest().map(Finding::Slow)).collect()
    }
}

/// How often each tool is named, the commonest first.
fn by_tool<'n>(names: impl Iterator<Item = &'n Name>) -> Vec<(Name, usize)> {
    let mut counts: BTreeMap<&Name, usize> = BTreeMap::new();
    names.for_each(|name| *counts.entry(name).or_default() += 1);
    let mut counts = Vec::from_iter(counts);
    counts.shared_sort_by_key(|&(name, count)| (Reverse(count), as_written(name)));
    counts.into_iter().map(|(name, count)| (name.clone(), count)).collect()
}

/// The commands that a target joins, as they were written.
fn commands_in(target: &Text) -> impl Iterator<Item = &str> {
    target.as_written().split(['&', '|', ';']).map(str::trim).filter(|command| !command.is_empty())
}

/// Whether a command begins with the words of one of `known`, which are separated by commas.
fn is_among(command: &str, known: &str) -> bool {
    known
        .split(',')
        .filter_map(|words| command.strip_prefix(words))
        .any(|rest| rest.is_empty() || rest.starts_with(' '))
}

//! What a turn costs and how often things go wrong, in a form that lets groups be compared.

use std::ops::AddAssign;

use super::dimension::{Grouping, Subject};
use super::filter::Filter;
use super::interval::{Estimate, Sample, Scale, estimate};
use super::summary::{Grouped, Groups, Row, Totals, add_up};
use crate::session::{MAIN, Outcome, Session};

#[derive(Clone, Copy)]
pub enum Rate {
    Cost,
    Calls,
    ToolErrors,
    Interrupts,
}

impl Rate {
    pub const ALL: [Rate; 4] = [Rate::Cost, Rate::Calls, Rate::ToolErrors, Rate::Interrupts];

    fn scale(self) -> Scale {
        match self {
            Rate::Cost => Scale::Continuous,
            Rate::Calls | Rate::Interrupts => Scale::Count,
            Rate::ToolErrors => Scale::Share,
        }
    }
}

/// A group's totals, and for each rate a sample from every session that can tell it.
#[derive(Clone, Default)]
pub struct Samples {
    totals: Totals,
    by_rate: [Vec<Sample>; 4],
}

impl AddAssign for Samples {
    fn add_assign(&mut self, other: Samples) {
        self.totals += other.totals;
        self.by_rate.iter_mut().zip(other.by_rate).for_each(|(own, more)| own.extend(more));
    }
}

/// What happened around one session's calls in one group.
#[derive(Clone, Copy, Default)]
struct Incidents {
    tools: u64,
    /// The tools of which it is known how they ended.
    known_outcomes: u64,
    failed_tools: u64,
    interrupts: u64,
}

impl AddAssign for Incidents {
    fn add_assign(&mut self, other: Incidents) {
        self.tools += other.tools;
        self.known_outcomes += other.known_outcomes;
        self.failed_tools += other.failed_tools;
        self.interrupts += other.interrupts;
    }
}

/// A tool is in the group that `tools` puts it in, and an interrupt in that of the main agent's call before it.
fn incidents<'a>(session: &Session<'a>, filter: &Filter, grouping: &Grouping<'_>) -> Groups<'a, Incidents> {
    let index = session.index;
    let keyer = grouping.keyer();
    let mut groups = Groups::default();
    for tool in session.activity.operations() {
        let call = index.call_at(tool.agent, tool.event);
        let at = tool.span.end.or(tool.span.start);
        if filter.window.contains(at) && filter.admits_model(call) {
            let keys = keyer.keys(Subject { session: index, agent: tool.agent, call, at }).collect();
            let failed_tools = (tool.outcome == Outcome::Failed).into();
            let known_outcomes = (tool.outcome != Outcome::Unknown).into();
            groups.add(keys, Incidents { tools: 1, known_outcomes, failed_tools, interrupts: 0 });
        }
    }
    for &event in index.interrupts.iter().flatten() {
        let call = index.call_at(MAIN, event).or_else(|| index.calls.iter().find(|call| call.agent == MAIN));
        if let Some(call) = call.filter(|call| filter.admits_call(call)) {
            let keys = keyer.keys_in_turn(Subject::call(index, call), index.placements.of(event).turn).collect();
            groups.add(keys, Incidents { interrupts: 1, ..Incidents::default() });
        }
    }
    groups
}

/// One session's part of the groups that its calls are in.
pub fn sample<'a>(session: &Session<'a>, filter: &Filter, grouping: &Grouping<'_>) -> Groups<'a, Samples> {
    let sums = add_up(std::slice::from_ref(session.index), filter, grouping);
    let incidents = incidents(session, filter, grouping);
    let samples = |totals: Totals, incidents: Incidents| {
        let Totals { sessions, turns, ref spend } = totals;
        let of = |rate| {
            let (amount, units) = match rate {
                Rate::Cost => (spend.cost.filter(|_| spend.unpriced_calls == 0)?.units(), turns),
                Rate::Calls => (spend.calls as f64, turns),
                Rate::ToolErrors if incidents.known_outcomes == 0 => return None,
                Rate::ToolErrors => (incidents.failed_tools as f64, incidents.tools),
                Rate::Interrupts => (session.index.interrupts.as_ref().map(|_| incidents.interrupts as f64)?, turns),
            };
            (sessions > 0 && units > 0).then_some(Sample { amount, units: units as f64 })
        };
        Samples { by_rate: Rate::ALL.map(|rate| Vec::from_iter(of(rate))), totals }
    };
    let row = |(keys, totals)| {
        let incidents = incidents.rows.get(&keys).copied().unwrap_or_default();
        (keys, samples(totals, incidents))
    };
    Groups { rows: sums.rows.into_iter().map(row).collect(), total: samples(sums.total, incidents.total) }
}

pub struct Rates {
    pub totals: Totals,
    estimates: [Option<Estimate>; 4],
}

impl Rates {
    pub fn get(&self, rate: Rate) -> Option<Estimate> {
        self.estimates[rate as usize]
    }
}

/// The rows of a summary, in its order, with their rates.
pub fn rates<'a>(groups: Groups<'a, Samples>, grouping: &Grouping<'_>) -> Grouped<'a, Rates> {
    let Grouped { rows, total } = groups.sorted(grouping, |samples| samples.totals.spend.tokens());
    let estimated = |Row { keys, value }: Row<'a, Samples>| {
        let estimates = Rate::ALL.map(|rate| estimate(&value.by_rate[rate as usize], rate.scale()));
        Row { keys, value: Rates { totals: value.totals, estimates } }
    };
    Grouped { rows: rows.into_iter().map(estimated).collect(), total: estimated(total) }
}

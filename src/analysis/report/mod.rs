//! The nightly report, put together from the other analyses.

mod activities;
mod breakdown;
mod budget;
mod period;

use std::cmp::Reverse;

pub use activities::{Activities, Brief};
pub use breakdown::{Breakdown, Change, Compared, TOP_ROWS, last_activity};
pub use budget::{Budget, BudgetStatus, has_data};
pub use period::previous_period;

use super::cache::{CacheUse, cache_use};
use super::dimension::{Dimension, Grouping};
use super::examples::{RunExamples, SpendExamples};
use super::findings::Finding;
use super::spend::{Amount, Shares, Surcharges};
use super::states::StateTimes;
use super::summary::{Grouped, Row, Spend, Totals, counted_calls, summarize};
use super::tools::ToolStats;
use super::undercount::Undercount;
use crate::session::{Cause, SessionIndex, SharedSort, Tool};

/// How many sessions, tools and tool calls a report names.
pub const LISTED: usize = 10;

pub struct Report<'a> {
    pub brief: &'a Brief<'a>,
    pub total: Totals,
    pub previous_total: Option<Totals>,
    pub budget: Budget,
    /// The calls in the window that did not fail, but recorded neither usage nor cost.
    pub calls_without_usage: u64,
    pub undercount: Undercount,
    pub findings: Vec<Finding<'a>>,
    pub shares: Shares<'a>,
    /// The causes of cost, the costliest first, with those that cost only in the previous period.
    pub causes: Vec<CauseCompared>,
    pub surcharges: Surcharges,
    pub by_day: Breakdown<'a>,
    pub by_model: Breakdown<'a>,
    pub by_project: Breakdown<'a>,
    pub by_repo: Breakdown<'a>,
    pub by_folder: Breakdown<'a>,
    pub by_day_and_model: Grouped<'a, Totals>,
    /// The costliest sessions, with what they spent in the window.
    pub sessions: Vec<(&'a SessionIndex, Spend)>,
    pub time: Grouped<'a, StateTimes>,
    pub slow_tools: Vec<Row<'a, ToolStats>>,
    pub failing_tools: Vec<Row<'a, ToolStats>>,
    pub slowest_calls: Vec<(&'a SessionIndex, Tool)>,
    pub cache: Grouped<'a, CacheUse>,
    /// This and the examples are empty unless the brief asks for them.
    pub recurring_errors: Vec<Row<'a, ToolStats>>,
    pub run_examples: RunExamples<'a>,
    pub spend_examples: SpendExamples<'a>,
}

#[derive(Clone, Copy)]
pub struct CauseCompared {
    /// `None` for the total.
    pub cause: Option<Cause>,
    pub amount: Amount,
    pub previous: Option<Amount>,
}

impl<'a> Report<'a> {
    pub fn new(
        sessions: &'a [SessionIndex],
        mut activities: Activities<'a>,
        brief: &'a Brief<'a>,
        budget: Budget,
    ) -> Self {
        let Brief { filter, prices, zone, .. } = *brief;
        let previous_total =
            brief.earlier.as_ref().map(|earlier| summarize(sessions, earlier, &brief.ungrouped).total.value);
        let earlier = brief.earlier.as_ref().filter(|_| comparable(previous_total.as_ref()).is_some());
        let by = |dimension| Breakdown::new(sessions, dimension, earlier, brief);
        let by_model = by(Dimension::Model);
        let total = by_model.all.total.value.totals.clone();

        let mut slow_tools = activities.tools.take_rows(&brief.by_target);
        let mut failing_tools: Vec<_> = slow_tools.iter().filter(|row| row.value.errors > 0).cloned().collect();
        failing_tools.shared_sort_by_key(|row| Reverse(row.value.errors));
        failing_tools.truncate(LISTED);
        slow_tools.retain(|row| row.value.total_ms() > Some(0));
        slow_tools.truncate(LISTED);
        let mut recurring_errors = activities.errors.take_rows(&brief.by_error);
        recurring_errors.retain(|row| row.keys[0].text().is_some() && row.value.errors > 1);
        recurring_errors.truncate(LISTED);

        Report {
            brief,
            previous_total,
            budget,
            calls_without_usage: budget::count_calls_without_usage(sessions, filter),
            undercount: Undercount::of(sessions.iter().flat_map(|session| filter.calls(session))),
            findings: activities.evidence.findings(total.spend.cost.unwrap_or_default()),
            total,
            causes: causes(&activities.shares, earlier.map(|_| &activities.earlier_shares)),
            shares: activities.shares,
            surcharges: Surcharges::of(sessions, filter, prices),
            by_day: Breakdown::new(sessions, Dimension::Day, None, brief),
            by_project: by(Dimension::Project),
            by_repo: by(Dimension::Repo),
            by_folder: by(Dimension::Person),
            by_day_and_model: summarize(sessions, filter, &Grouping::new(&[Dimension::Day, Dimension::Model], zone)),
            sessions: costliest_sessions(sessions, brief),
            time: activities.time.sorted(&brief.by_agent, StateTimes::total),
            slow_tools,
            failing_tools,
            recurring_errors,
            run_examples: activities.run_examples,
            spend_examples: activities.spend_examples,
            slowest_calls: activities.tools.slowest,
            cache: cache_use(sessions, filter, &by_model.grouping, prices),
            by_model,
        }
    }

    /// The totals that the window is compared with, if it is.
    pub fn compared_with(&self) -> Option<&Totals> {
        comparable(self.previous_total.as_ref())
    }

    /// Whether enough output went uncounted that the cost must not be read as the whole.
    pub fn is_undercounted(&self) -> bool {
        self.undercount.is_notable_beside(self.total.spend.cost)
    }

    /// The tool calls whose arguments the report shows.
    pub fn quoted_tools(&mut self) -> Vec<(&'a SessionIndex, &mut Tool)> {
        let commands = self.findings.iter_mut().filter_map(Finding::quoted_tool);
        self.slowest_calls.iter_mut().map(|(session, tool)| (*session, tool)).chain(commands).collect()
    }

    /// The causes whose cost changed most against the previous period.
    pub fn changed_causes(&self) -> Vec<Change<'a>> {
        let change = |row: &CauseCompared| {
            let cost = row.amount.cost.unwrap_or_default();
            Some(Change {
                dimension: Dimension::Cause,
                name: row.cause?.name(),
                cost,
                previous_cost: row.previous?.cost.unwrap_or_default(),
            })
        };
        breakdown::largest(self.causes.iter().filter_map(change).collect())
    }

    pub fn all_causes(&self) -> CauseCompared {
        let mut total = CauseCompared { cause: None, amount: Amount::default(), previous: None };
        for row in &self.causes {
            total.amount += row.amount;
            super::summary::add_known(&mut total.previous, row.previous);
        }
        total
    }
}

/// A period without usage may only lie before the archive began, so nothing is compared with it.
fn comparable(previous: Option<&Totals>) -> Option<&Totals> {
    previous.filter(|total| has_data(&total.spend))
}

fn causes(now: &Shares<'_>, before: Option<&Shares<'_>>) -> Vec<CauseCompared> {
    let compared = |cause| CauseCompared {
        cause: Some(cause),
        amount: now.of_cause(cause),
        previous: before.map(|before| before.of_cause(cause)),
    };
    let mut causes: Vec<CauseCompared> = Cause::ALL.into_iter().map(compared).collect();
    causes.retain(|row| {
        [row.amount].iter().chain(&row.previous).any(|amount| amount.tokens > 0 || amount.cost.is_some())
    });
    causes.shared_sort_by_key(|row| Reverse((row.amount.cost, row.amount.tokens)));
    causes
}

fn costliest_sessions<'a>(sessions: &'a [SessionIndex], brief: &Brief<'_>) -> Vec<(&'a SessionIndex, Spend)> {
    let spent = sessions
        .iter()
        .filter(|session| !session.catch_all)
        .map(|session| (session, Spend::of(counted_calls(session, brief.filter))));
    let mut costliest: Vec<_> = spent.filter(|(_, spend)| has_data(spend)).collect();
    costliest.shared_sort_by_key(|(_, spend)| Reverse((spend.cost, spend.tokens())));
    costliest.truncate(LISTED);
    costliest
}

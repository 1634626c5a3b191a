//! The nightly report, put together from the other analyses.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashMap;
use jiff::ToSpan;
use jiff::tz::TimeZone;

use super::cache::{CacheUse, cache_use};
use super::dimension::{Dimension, Grouping, Key};
use super::filter::Filter;
use super::pricing::Prices;
use super::states::StateTimes;
use super::summary::{Grouped, Groups, Row, Spend, Totals, counted_calls, summarize};
use super::time;
use super::tools::{ToolStats, ToolUse};
use crate::session::{Diagnostics, Money, Problem, ProblemKind, Session, SessionIndex, Time, Tool, Window};

/// How many sessions, tools and tool calls a report names.
pub const LISTED: usize = 10;

#[derive(Clone, Copy, Default)]
pub struct Budget {
    pub usd: Option<Money>,
    pub tokens: Option<u64>,
}

impl Budget {
    pub fn is_set(self) -> bool {
        self.usd.is_some() || self.tokens.is_some()
    }

    pub fn is_exceeded_by(self, spend: &Spend) -> bool {
        self.usd.is_some_and(|usd| spend.cost > Some(usd)) || self.tokens.is_some_and(|tokens| spend.tokens() > tokens)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BudgetStatus {
    Over,
    Within,
    /// What was counted is within the budget, but more may have been spent.
    Unknown,
}

impl BudgetStatus {
    pub fn name(self) -> &'static str {
        match self {
            BudgetStatus::Over => "over",
            BudgetStatus::Within => "within",
            BudgetStatus::Unknown => "unknown",
        }
    }

    /// The status once the damage to the input is taken into account.
    pub fn given(self, diagnostics: &Diagnostics) -> BudgetStatus {
        if self == BudgetStatus::Within && has_unread_data(diagnostics) { BudgetStatus::Unknown } else { self }
    }
}

/// Whether an unknown amount of session data was lost. A bad line hides one call at most, and most archives have one.
fn has_unread_data(diagnostics: &Diagnostics) -> bool {
    let is_bad_line = |problem: &Problem| {
        problem.spoils_line && matches!(problem.kind, ProblemKind::Malformed | ProblemKind::BadValue)
    };
    !diagnostics.damage().all(is_bad_line)
}

/// Whether anything at all was counted. The number of calls cannot tell, since not all usage is itemised.
pub fn has_data(spend: &Spend) -> bool {
    spend.usage.is_some() || spend.cost.is_some()
}

/// The groupings of a report's tables.
pub struct Groupings<'z> {
    /// Day, model, project and folder.
    pub spend: [Grouping<'z>; 4],
    pub day_and_model: Grouping<'z>,
    pub agent: Grouping<'z>,
    pub none: Grouping<'z>,
}

impl<'z> Groupings<'z> {
    pub fn new(zone: &'z TimeZone) -> Self {
        use Dimension::{Agent, Day, Folder, Model, Project};
        let by = |dimensions: &[Dimension]| Grouping::new(dimensions, zone);
        let spend = [Day, Model, Project, Folder].map(|dimension| by(&[dimension]));
        Groupings { spend, day_and_model: by(&[Day, Model]), agent: by(&[Agent]), none: by(&[]) }
    }

    pub fn model(&self) -> &Grouping<'z> {
        &self.spend[1]
    }
}

/// What only loaded sessions can tell.
#[derive(Default)]
pub struct Activities<'a> {
    time: Groups<'a, StateTimes>,
    tools: ToolUse<'a>,
}

impl<'a> Activities<'a> {
    pub fn of(session: &Session<'a>, filter: &Filter, by: &Groupings<'_>) -> Self {
        Activities {
            time: time::split(session, filter, &by.agent),
            tools: ToolUse::of(session, filter, &by.none, LISTED),
        }
    }

    pub fn merged(self, other: Self) -> Self {
        Activities { time: self.time.merged(other.time), tools: self.tools.merged(other.tools) }
    }
}

/// A group's totals, and what it spent in the previous period if there is one.
#[derive(Clone, Default)]
pub struct Compared {
    pub totals: Totals,
    pub previous: Option<Spend>,
}

/// How much a model, a project or a folder cost in the window and in the previous period.
pub struct Change<'a> {
    pub dimension: Dimension,
    pub name: &'a str,
    pub cost: Money,
    pub previous_cost: Money,
}

pub struct Report<'a> {
    pub by: &'a Groupings<'a>,
    pub window: Window,
    pub total: Totals,
    pub previous: Option<(Window, Totals)>,
    pub budget: Budget,
    /// The calls in the window that did not fail, but recorded neither usage nor cost.
    pub calls_without_usage: u64,
    /// In the order of [`Groupings::spend`].
    pub spend: [Grouped<'a, Compared>; 4],
    pub by_day_and_model: Grouped<'a, Totals>,
    /// The largest, also of what was used only in the previous period.
    pub changes: Vec<Change<'a>>,
    /// The costliest, with what they spent in the window.
    pub sessions: Vec<(&'a SessionIndex, Spend)>,
    pub time: Grouped<'a, StateTimes>,
    pub slow_tools: Vec<Row<'a, ToolStats>>,
    pub failing_tools: Vec<Row<'a, ToolStats>>,
    pub slowest_calls: Vec<(&'a SessionIndex, Tool)>,
    pub cache: Grouped<'a, CacheUse>,
}

impl<'a> Report<'a> {
    pub fn new(
        sessions: &'a [SessionIndex],
        Activities { time, mut tools }: Activities<'a>,
        (filter, previous): (&Filter, Option<Window>),
        by: &'a Groupings<'a>,
        prices: &Prices,
        budget: Budget,
    ) -> Self {
        let earlier = previous.map(|window| Filter { window, ..filter.clone() });
        let mut changes = Vec::new();
        let spend = by.spend.each_ref().map(|grouping| {
            let now = summarize(sessions, filter, grouping);
            let dimension = grouping.dimensions[0];
            let before = earlier
                .as_ref()
                .filter(|_| dimension != Dimension::Day)
                .map(|earlier| summarize(sessions, earlier, grouping));
            changes.extend(before.iter().flat_map(|before| largest_changes(dimension, &now, before)));
            compare(now, before)
        });
        let spent = sessions
            .iter()
            .filter(|session| !session.catch_all)
            .map(|session| (session, Spend::of(counted_calls(session, filter))));
        let mut costliest: Vec<_> = spent.filter(|(_, spend)| has_data(spend)).collect();
        costliest.sort_by_key(|(_, spend)| Reverse((spend.cost, spend.tokens())));
        costliest.truncate(LISTED);
        let mut slow_tools = tools.take_rows(&by.none);
        let mut failing_tools: Vec<_> = slow_tools.iter().filter(|row| row.value.errors > 0).cloned().collect();
        failing_tools.sort_by_key(|row| Reverse(row.value.errors));
        failing_tools.truncate(LISTED);
        slow_tools.truncate(LISTED);
        Report {
            by,
            window: filter.window,
            total: spend[0].total.value.totals.clone(),
            previous: earlier.map(|earlier| (earlier.window, summarize(sessions, &earlier, &by.none).total.value)),
            budget,
            calls_without_usage: count_calls_without_usage(sessions, filter),
            spend,
            changes,
            by_day_and_model: summarize(sessions, filter, &by.day_and_model),
            sessions: costliest,
            time: time.sorted(&by.agent, StateTimes::total),
            slow_tools,
            failing_tools,
            slowest_calls: tools.slowest,
            cache: cache_use(sessions, filter, by.model(), prices),
        }
    }

    pub fn is_over_budget(&self) -> bool {
        self.budget.is_exceeded_by(&self.total.spend)
    }

    /// `None` without a budget. It goes by the calls alone; [`BudgetStatus::given`] adds what could not be read.
    pub fn budget_status(&self) -> Option<BudgetStatus> {
        if !self.budget.is_set() {
            return None;
        }
        let spend = &self.total.spend;
        let lacks_prices = self.budget.usd.is_some() && spend.unpriced_calls > 0;
        let lacks_tokens = self.budget.tokens.is_some() && spend.usage.is_none();
        Some(if self.is_over_budget() {
            BudgetStatus::Over
        } else if !has_data(spend) || lacks_prices || lacks_tokens || self.could_calls_without_usage_exceed_budget() {
            BudgetStatus::Unknown
        } else {
            BudgetStatus::Within
        })
    }

    /// Most archives have a few calls without usage. They cast doubt only if, at the average of the other calls, they
    /// would use up the rest of the budget.
    fn could_calls_without_usage_exceed_budget(&self) -> bool {
        if self.calls_without_usage == 0 {
            return false;
        }
        let spend = &self.total.spend;
        let scale = 1.0 + self.calls_without_usage as f64 / spend.calls.max(1) as f64;
        let likely_usd = spend.cost.unwrap_or_default().units() * scale;
        let likely_tokens = spend.tokens() as f64 * scale;
        self.budget.usd.is_some_and(|usd| likely_usd > usd.units())
            || self.budget.tokens.is_some_and(|tokens| likely_tokens > tokens as f64)
    }
}

fn count_calls_without_usage(sessions: &[SessionIndex], filter: &Filter) -> u64 {
    let calls = sessions.iter().flat_map(|session| filter.calls(session));
    calls.filter(|call| !call.error && !call.usage.is_known() && call.cost.usd().is_none()).count() as u64
}

fn largest_changes<'a>(
    dimension: Dimension,
    now: &Grouped<'a, Totals>,
    before: &Grouped<'a, Totals>,
) -> Vec<Change<'a>> {
    const PER_DIMENSION: usize = 3;
    let mut costs: BTreeMap<&'a str, [Money; 2]> = BTreeMap::new();
    for (period, row) in
        [now, before].into_iter().enumerate().flat_map(|(at, grouped)| grouped.rows.iter().map(move |row| (at, row)))
    {
        if let (Key::Text(name), Some(cost)) = (row.keys[0], row.value.spend.cost) {
            costs.entry(name).or_default()[period] = cost;
        }
    }
    let changes = costs.into_iter().filter(|(_, [now, before])| now != before);
    let mut changes: Vec<_> =
        changes.map(|(name, [cost, previous_cost])| Change { dimension, name, cost, previous_cost }).collect();
    changes.sort_by_key(|change| {
        Reverse(change.cost.max(change.previous_cost).saturating_sub(change.cost.min(change.previous_cost)))
    });
    changes.truncate(PER_DIMENSION);
    changes
}

fn compare<'a>(now: Grouped<'a, Totals>, before: Option<Grouped<'a, Totals>>) -> Grouped<'a, Compared> {
    let earlier =
        before.map(|before| before.rows.into_iter().chain([before.total]).map(|row| (row.keys, row.value.spend)));
    let earlier: Option<HashMap<_, _>> = earlier.map(Iterator::collect);
    let compared = |Row { keys, value }: Row<'a, Totals>| {
        let previous = earlier.as_ref().map(|earlier| earlier.get(&keys).cloned().unwrap_or_default());
        Row { keys, value: Compared { totals: value, previous } }
    };
    Grouped { rows: now.rows.into_iter().map(compared).collect(), total: compared(now.total) }
}

/// The period of equal length that ends at `from`. Whole days are compared with whole days, however long the clocks
/// made them.
pub fn previous_period(from: Time, to: Time, zone: &TimeZone) -> Window {
    let local = |at: Time| at.timestamp().to_zoned_datetime(zone.clone());
    let in_days = || {
        let first = local(from);
        let last = local(to);
        let are_midnights = first.start_of_day().ok()? == first && last.start_of_day().ok()? == last;
        let days = first.date().until(last.date()).ok().filter(|_| are_midnights)?.get_days();
        Some(Time::from(first.date().checked_sub(days.days()).ok()?.to_zoned_datetime(zone.clone()).ok()?.timestamp()))
    };
    let start = in_days().unwrap_or(Time::from_micros(from.micros() - (to.micros() - from.micros()).max(0)));
    Window { from: Some(start), to: Some(from) }
}

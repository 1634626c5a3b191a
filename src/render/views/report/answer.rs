//! What a report opens with: what the window cost, how that changed, and why.

use crate::analysis::dimension::Dimension;
use crate::analysis::report::{Change, Report, has_data};
use crate::analysis::summary::{Spend, Totals};
use crate::render::views::spend::in_words;
use crate::render::views::usage;
use crate::render::write::cell::Cell;
use crate::render::write::human;
use crate::render::write::table::{Columns, Need, Table};
use crate::session::Money;

const MAIN_CAUSES: usize = 3;

/// A figure of the window, and the previous period's.
pub struct Headline {
    pub name: &'static str,
    pub now: Cell<'static>,
    pub before: Cell<'static>,
    pub change: Cell<'static>,
}

pub fn headlines(report: &Report<'_>) -> Vec<Headline> {
    let now = &report.total;
    let before = report.previous_total.as_ref();
    let headline = |name, value: &dyn Fn(&Totals) -> f64, cell: &dyn Fn(&Totals) -> Cell<'static>| Headline {
        name,
        now: cell(now),
        before: Cell::maybe(before, cell),
        change: Cell::maybe(before.map(value).filter(|before| *before > 0.0), |before| {
            Cell::Change(value(now) / before - 1.0)
        }),
    };
    let count = |name, count: fn(&Totals) -> u64| {
        headline(name, &|totals| count(totals) as f64, &|totals| count(totals).into())
    };
    vec![
        headline("Cost", &|totals| totals.spend.cost.unwrap_or_default().units(), &|totals| cost(&totals.spend)),
        headline("Tokens", &|totals| totals.spend.tokens() as f64, &|totals| Cell::Tokens(totals.spend.tokens())),
        count("Sessions", |totals| totals.sessions),
        count("Turns", |totals| totals.turns),
        count("Calls", |totals| totals.spend.calls),
    ]
}

pub fn table(headlines: &[Headline]) -> Table<'_> {
    Columns::of(headlines)
        .shown("Total", Need::Always, |headline| headline.name)
        .shown("This period", Need::Always, |headline| headline.now.clone())
        .shown("Previous", Need::High, |headline| headline.before.clone())
        .shown("Change", Need::High, |headline| headline.change.clone())
        .table()
}

/// A period without calls cost nothing, which is known.
pub fn cost(spend: &Spend) -> Cell<'static> {
    if has_data(spend) { usage::cost(spend) } else { Cell::Dollars(Some(Money::default()), false) }
}

/// `None` if neither period has a cost.
pub fn sentences(report: &Report<'_>) -> Option<String> {
    let mut sentences = cost_and_causes(report)?;
    if report.is_undercounted() {
        let missing = human::dollars(report.undercount.cost, false);
        sentences += &format!(" An estimated {missing} more went on output that the transcripts did not count.");
    }
    Some(sentences)
}

fn cost_and_causes(report: &Report<'_>) -> Option<String> {
    let spend = &report.total.spend;
    let before = report.previous_total.as_ref().and_then(|before| before.spend.cost);
    let cost = spend.cost.or(before.filter(|_| !has_data(spend)).map(|_| Money::default()))?;
    let spent = if report.is_undercounted() {
        format!("Spent at least {}", human::dollars(cost, false))
    } else {
        format!("Spent {}", human::dollars(cost, spend.unpriced_calls > 0))
    };
    let Some(before) = before else {
        let whole = report.all_causes().amount;
        let shares = report.causes.iter().take(MAIN_CAUSES).filter_map(|row| {
            Some(format!("{} ({})", in_words(row.cause?.name()), human::percent(row.amount.share_of(whole)?)))
        });
        let shares: Vec<String> = shares.collect();
        return Some(if shares.is_empty() {
            format!("{spent}.")
        } else {
            format!("{spent}, most of it on {}.", shares.join(", "))
        });
    };
    let change = if cost >= before { "more" } else { "less" };
    let difference = human::dollars(cost.max(before).saturating_sub(cost.min(before)), false);
    let causes: Vec<String> = report.changed_causes().iter().map(named).collect();
    let places = [&report.by_model, &report.by_repo, &report.by_folder].into_iter().filter(|by| by.all.rows.len() > 1);
    let places: Vec<String> = places.filter_map(|by| by.largest_changes().first().map(named)).collect();
    let lists: Vec<String> =
        [causes, places].iter().filter(|list| !list.is_empty()).map(|list| list.join(", ")).collect();
    let why = if lists.is_empty() { String::new() } else { format!(" Largest changes: {}.", lists.join("; ")) };
    Some(format!("{spent}, {difference} {change} than in the period before.{why}"))
}

fn named(change: &Change<'_>) -> String {
    let amount = human::difference(change.cost, change.previous_cost);
    match change.dimension {
        Dimension::Cause => format!("{} {amount}", in_words(change.name)),
        dimension => format!("{} {} {amount}", dimension.name(), change.name),
    }
}

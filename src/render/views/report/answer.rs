//! What a report opens with: what the window cost, how that changed, and why.

use crate::analysis::dimension::Dimension;
use crate::analysis::report::{Change, Report, has_data};
use crate::analysis::summary::{Spend, Totals};
use crate::render::views::spend::in_words;
use crate::render::views::usage;
use crate::render::write::block::Block;
use crate::render::write::cell::Cell;
use crate::render::write::human;
use crate::render::write::table::{Columns, Need, Table};
use crate::session::Money;

const MAIN_CAUSES: usize = 3;

/// In billionths of a dollar.
const HALF_A_CENT: u64 = 5_000_000;

/// A figure of the window, and the previous period's.
pub struct Headline {
    pub name: &'static str,
    pub now: Cell<'static>,
    pub before: Cell<'static>,
    pub change: Cell<'static>,
}

pub fn headlines(report: &Report<'_>) -> Vec<Headline> {
    let now = &report.total;
    let before = report.compared_with();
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
    let mut spent =
        headline("Cost", &|totals| totals.spend.cost.unwrap_or_default().units(), &|totals| cost(&totals.spend));
    if let Cell::Dollars(Some(_), is_lower_bound) = &mut spent.now {
        *is_lower_bound = is_at_least(report);
    }
    vec![
        spent,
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

/// Whether the window cost more than was counted.
fn is_at_least(report: &Report<'_>) -> bool {
    report.is_undercounted() || report.total.spend.unpriced_calls > 0
}

/// The cost of the window, and that of the period before if the two are compared.
fn costs(report: &Report<'_>) -> Option<(Money, Option<Money>)> {
    let spend = &report.total.spend;
    let before = report.compared_with().and_then(|before| before.spend.cost);
    Some((spend.cost.or(before.filter(|_| !has_data(spend)).map(|_| Money::default()))?, before))
}

fn cost_and_causes(report: &Report<'_>) -> Option<String> {
    let (cost, before) = costs(report)?;
    let spent = format!("Spent {}{}", if is_at_least(report) { "at least " } else { "" }, human::dollars(cost, false));
    if let Some(before) = before {
        let change = if cost >= before { "more" } else { "less" };
        let difference = human::dollars(cost.max(before).saturating_sub(cost.min(before)), false);
        return Some(format!("{spent}, {difference} {change} than in the period before."));
    }
    let whole = report.all_causes().amount;
    let shares = report.causes.iter().take(MAIN_CAUSES).filter_map(|row| {
        Some(format!("{} ({})", in_words(row.cause?.name()), human::percent(row.amount.share_of(whole)?)))
    });
    let shares: Vec<String> = shares.collect();
    Some(if shares.is_empty() { format!("{spent}.") } else { format!("{spent}, most of it on {}.", shares.join(", ")) })
}

/// The change in cost, divided in several ways. Each way has a line, which adds up to the whole change.
pub fn changes<'a>(report: &Report<'_>) -> Vec<Block<'a>> {
    let Some((cost, Some(before))) = costs(report) else { return Vec::new() };
    let places = [("model", &report.by_model), ("repository", &report.by_repo), ("person", &report.by_folder)];
    let places = places.into_iter().filter(|(_, by)| by.all.rows.len() > 1);
    let ways =
        [("cause", report.changed_causes())].into_iter().chain(places.map(|(way, by)| (way, by.largest_changes())));
    let line = |(way, largest): (&str, Vec<Change<'_>>)| {
        let mut parts: Vec<String> = largest.iter().map(named).collect();
        let (rest, rest_before) = largest.iter().fold((cost, before), |(now, before), change| {
            (now.saturating_sub(change.cost), before.saturating_sub(change.previous_cost))
        });
        if rest.billionths().abs_diff(rest_before.billionths()) >= HALF_A_CENT {
            parts.push(format!("the rest {}", human::difference(rest, rest_before)));
        }
        Block::Note(format!("By {way}: {}.", parts.join(", ")))
    };
    let mut lines: Vec<Block<'a>> = ways.filter(|(_, largest)| !largest.is_empty()).map(line).collect();
    if lines.len() > 1 {
        let change = human::difference(cost, before);
        lines.insert(0, Block::Note(format!("Each line divides the same {change} in another way:")));
    }
    lines
}

fn named(change: &Change<'_>) -> String {
    let name = if change.dimension == Dimension::Cause { in_words(change.name) } else { change.name };
    format!("{name} {}", human::difference(change.cost, change.previous_cost))
}

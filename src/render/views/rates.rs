//! The table of `summary --rates`, and what it says about overlapping intervals.

use super::caveats::Caveats;
use super::diagnostics;
use super::listing::{CostRole, Listing};
use super::usage::grouped_listing;
use crate::analysis::dimension::Grouping;
use crate::analysis::interval::{Estimate, FEWEST_SESSIONS, Interval};
use crate::analysis::rates::{Rate, Rates};
use crate::analysis::summary::{Grouped, Row};
use crate::render::write::cell::Cell;
use crate::render::write::look::Look;
use crate::render::write::table::{Columns, Need};

/// How many pairs of rows a sentence names.
const NAMED_PAIRS: usize = 3;

/// A rate's heading, and the keys of its value and its bounds.
fn names(rate: Rate) -> (&'static str, [&'static str; 3]) {
    match rate {
        Rate::Cost => ("Cost/turn", ["cost_per_turn", "cost_per_turn_low", "cost_per_turn_high"]),
        Rate::Calls => ("Calls/turn", ["calls_per_turn", "calls_per_turn_low", "calls_per_turn_high"]),
        Rate::ToolErrors => ("Tool errors", ["tool_error_rate", "tool_error_rate_low", "tool_error_rate_high"]),
        Rate::Interrupts => {
            ("Interrupts/turn", ["interrupts_per_turn", "interrupts_per_turn_low", "interrupts_per_turn_high"])
        }
    }
}

/// Such as `$1.20 (0.90–1.60)`.
fn for_people(rate: Rate, Estimate { value, interval }: Estimate) -> String {
    let (before, factor, decimals, after) = match rate {
        Rate::Cost => ("$", 1.0, if value > 0.0 && value < 0.01 { 4 } else { 2 }, ""),
        Rate::Calls => ("", 1.0, 1, ""),
        Rate::ToolErrors => ("", 100.0, 1, "%"),
        Rate::Interrupts => ("", 1.0, 2, ""),
    };
    let number = |value: f64| format!("{:.decimals$}", value * factor);
    let bounds = interval.map(|Interval { low, high }| format!(" ({}–{})", number(low), number(high)));
    format!("{before}{}{after}{}", number(value), bounds.unwrap_or_default())
}

fn interval(row: &Row<'_, Rates>, rate: Rate) -> Option<Interval> {
    row.value.get(rate)?.interval
}

pub fn rates<'a>(
    rates: &'a Grouped<'a, Rates>,
    grouping: &'a Grouping<'a>,
    caveats: &Caveats,
    look: &Look,
) -> Listing<'a> {
    let rows = &rates.rows[..];
    let mut table =
        Columns::grouped(rows, grouping).totalled(&rates.total).totals(Need::Low, |row| &row.value.totals).table();
    // People get the rates in place of the sums, for lack of room.
    for column in &mut table.columns[grouping.dimensions.len()..] {
        column.heading = column.heading.filter(|_| matches!(column.key, Some("sessions" | "turns")));
    }
    let columns = Rate::ALL.into_iter().fold(Columns::of(rows).totalled(&rates.total), |columns, rate| {
        let (heading, [value, low, high]) = names(rate);
        columns
            .shown(heading, Need::High, move |row| row.value.get(rate).map(|estimate| for_people(rate, estimate)))
            .data(value, move |row| Cell::maybe(row.value.get(rate), |estimate| Cell::Ratio(estimate.value)))
            .data(low, move |row| Cell::maybe(interval(row, rate), |interval| Cell::Ratio(interval.low)))
            .data(high, move |row| Cell::maybe(interval(row, rate), |interval| Cell::Ratio(interval.high)))
    });
    table.columns.extend(columns.table().columns);

    let label = |row: usize| {
        let keys = table.columns[..grouping.dimensions.len()].iter().map(|column| match column.cell(Some(row)) {
            Cell::Unknown => format!("(no {})", column.key.unwrap_or_default()),
            cell => cell.for_people(look),
        });
        keys.collect::<Vec<_>>().join(" ")
    };
    let comparisons: Vec<_> = Rate::ALL.into_iter().filter_map(|rate| comparison(rows, rate, &label)).collect();
    let note = format!(
        "In brackets: the 95% interval, from {FEWEST_SESSIONS} sessions on. The rows' tasks may differ, so a difference does not show its cause."
    );
    Listing { notes: comparisons, cost: CostRole::Answer, ..grouped_listing(table, grouping) }
        .with_note((!rows.is_empty()).then_some(note))
        .with_note(diagnostics::incomplete(caveats))
}

/// Says which rows' intervals overlap, if at least two have one.
fn comparison(rows: &[Row<'_, Rates>], rate: Rate, label: &dyn Fn(usize) -> String) -> Option<String> {
    let known: Vec<_> = rows.iter().enumerate().filter_map(|(at, row)| Some((at, interval(row, rate)?))).collect();
    let pairs = known.len() * known.len().checked_sub(1).filter(|others| *others > 0)? / 2;
    let apart = known
        .iter()
        .flat_map(|(upper, a)| known.iter().filter(|(_, b)| a.is_above(*b)).map(move |(lower, _)| (*upper, *lower)));
    let named =
        apart.clone().take(NAMED_PAIRS).map(|(upper, lower)| format!("{} is above {}", label(upper), label(lower)));
    let named = named.collect::<Vec<_>>().join("; ");
    let verdict = match apart.count() {
        0 => "the intervals overlap, so they show no difference".to_owned(),
        count if count > NAMED_PAIRS => {
            format!("{named}; and so on. The intervals overlap in {} of {pairs} pairs", pairs - count)
        }
        count if count < pairs => format!("{named}. The other intervals overlap"),
        _ => format!("{named}. The intervals do not overlap"),
    };
    Some(format!("{}: {verdict}.", names(rate).0))
}

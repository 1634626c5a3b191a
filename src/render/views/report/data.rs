//! The report for programs: every row of every section.

use super::{Page, findings, sections};
use crate::analysis::dimension::Dimension;
use crate::analysis::report::{Breakdown, BudgetStatus, CauseCompared, Change, Report};
use crate::analysis::summary::{Spend, Totals};
use crate::render::views::cache::cache_table;
use crate::render::views::context::window_node;
use crate::render::views::listing::Listing;
use crate::render::views::spend;
use crate::render::views::time::time_table;
use crate::render::views::tools::{slowest_table, tools_table};
use crate::render::views::usage::{self, grouped_listing};
use crate::render::write::cell::Cell;
use crate::render::write::json::{Node, fields};
use crate::render::write::table::{Columns, Need, Table};

/// The rows that the report does not hold itself, for tables to borrow.
pub struct DataRows<'a> {
    changes: Vec<Change<'a>>,
    all_causes: CauseCompared,
}

impl<'a> DataRows<'a> {
    pub fn of(report: &Report<'a>) -> Self {
        let compared = [&report.by_model, &report.by_project, &report.by_folder, &report.by_repo];
        DataRows {
            changes: compared.into_iter().flat_map(Breakdown::largest_changes).collect(),
            all_causes: report.all_causes(),
        }
    }
}

pub fn document<'a>(page: &Page<'a>, rows: &'a DataRows<'a>) -> Node<'a> {
    let report = page.report;
    let brief = report.brief;
    let look = page.context.look;
    let section = |table| Node::Object(Listing::new(table).into_fields());
    let previous = brief.earlier.as_ref().zip(report.previous_total.as_ref());
    let previous =
        previous.map(|(earlier, total)| fields!["window" => window_node(earlier.window), "total" => totals(total)]);
    let filters = brief
        .filter
        .named()
        .into_iter()
        .map(|(by, values)| (by.key(), Cell::List(values.iter().map(String::as_str).collect()).into()));
    let causes = grouped_listing(sections::causes(&report.causes, &rows.all_causes, false), &brief.by_cause);
    let causes = spend::with_surcharges(causes, report.surcharges, report.total.spend.unpriced_calls);
    let findings = Node::List(report.findings.iter().map(|finding| findings::node(finding, look)).collect());
    let mut document = fields![
        "window" => window_node(brief.filter.window),
        "filters" => Node::Object(filters.collect()),
        "total" => totals(&report.total),
        "previous" => previous.map_or(Cell::Unknown.into(), Node::Object),
        "budget" => budget(page),
        "spend" => Node::Object(causes.into_fields()),
        "findings" => Node::Object(fields!["rows" => findings]),
        "by_day" => section(by_day(page)),
        "by_model" => section(breakdown(&report.by_model)),
        "by_project" => section(breakdown(&report.by_project)),
        "by_repo" => section(breakdown(&report.by_repo)),
        "by_folder" => section(breakdown(&report.by_folder)),
        "largest_changes" => section(changes(&rows.changes)),
        "costliest_sessions" => section(sections::sessions(report)),
        "time" => section(time_table(&report.time.rows, &report.time.total, &brief.by_agent)),
        "slow_tools" => section(tools_table(&report.slow_tools, &brief.by_target, look.has_text)),
        "slowest_tool_calls" => section(slowest_table(&report.slowest_calls, look.has_text)),
        "failing_tools" => section(tools_table(&report.failing_tools, &brief.by_target, look.has_text)),
        "cache" => section(cache_table(&report.cache.rows, &report.cache.total, &report.by_model.grouping)),
    ];
    document.extend(page.purchases.map(|purchases| ("commits", purchases.node(look))));
    page.context.document(document)
}

pub fn by_day<'a>(page: &Page<'a>) -> Table<'a> {
    let days = &page.report.by_day;
    let mut table = breakdown(days);
    table.columns.extend(page.purchases.into_iter().flat_map(|purchases| purchases.day_columns(days).columns));
    table
}

fn totals(totals: &Totals) -> Node<'_> {
    Node::Object(Columns::of(std::slice::from_ref(totals)).totals(Need::Low, |totals| totals).table().fields(Some(0)))
}

fn budget<'a>(page: &Page<'a>) -> Node<'a> {
    let report = page.report;
    Node::Object(fields![
        "usd" => Cell::Dollars(report.budget.usd, false),
        "tokens" => report.budget.tokens,
        "exceeded" => report.is_over_budget(),
        "lower_bound" => report.total.spend.unpriced_calls > 0 || report.is_undercounted(),
        "verdict" => page.verdict(),
        "status" => page.budget_status().map(BudgetStatus::name),
    ])
}

fn breakdown<'a>(by: &'a Breakdown<'a>) -> Table<'a> {
    let mut columns =
        Columns::grouped(&by.all.rows, &by.grouping).totalled(&by.all.total).totals(Need::Low, |row| &row.value.totals);
    if by.dimension() != Dimension::Day {
        columns = columns
            .data("previous_total_tokens", |row| row.value.previous.as_ref().map(Spend::tokens))
            .data("previous_cost_usd", |row| row.value.previous.as_ref().map(usage::cost));
    }
    if by.dimension() == Dimension::Person {
        columns = columns.data("last_active", |row| row.value.last_active);
    }
    columns.table()
}

fn changes<'a>(changes: &'a [Change<'a>]) -> Table<'a> {
    Columns::of(changes)
        .data("dimension", |change| change.dimension.key())
        .data("name", |change| change.name)
        .data("cost_usd", |change| Cell::Dollars(Some(change.cost), false))
        .data("previous_cost_usd", |change| Cell::Dollars(Some(change.previous_cost), false))
        .table()
}

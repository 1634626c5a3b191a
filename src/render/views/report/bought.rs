//! What the period bought, which a report says if it is given clones.

use maud::Markup;

use super::sections::{Chart, Section};
use crate::analysis::dimension::{Dimension, Grouping, Key};
use crate::analysis::report::{Breakdown, Brief, LISTED};
use crate::analysis::shipping::{Bought, Shipping};
use crate::analysis::summary::{Grouped, Spend};
use crate::render::views::commits::tables::{self, Layout, Outcomes};
use crate::render::views::commits::{outcomes, page, words};
use crate::render::views::context::Context;
use crate::render::write::cell::Cell;
use crate::render::write::json::{Node, fields};
use crate::render::write::look::Look;
use crate::render::write::table::{Columns, Table};

/// The number of pull requests, and of commits, that people see.
const ROWS: usize = 5;

pub struct Purchases<'a> {
    pub shipping: Shipping<'a>,
    pub outcomes: Outcomes,
    /// Positions in `shipping.rows`.
    costliest: Vec<usize>,
    /// Positions in `shipping.pull_requests`.
    costliest_requests: Vec<usize>,
    days: Grouping<'a>,
    by_day: Grouped<'a, Bought>,
    /// Whether rows say which repository they are of.
    pub names_repos: bool,
}

/// The positions of the costliest of those that cost anything.
fn costliest<T>(rows: &[T], spend: fn(&T) -> &Spend) -> Vec<usize> {
    let has_cost = |row: &usize| spend(&rows[*row]).cost.is_some_and(|cost| cost.billionths() > 0);
    tables::costliest_first(rows, spend).into_iter().take_while(has_cost).take(LISTED).collect()
}

impl<'a> Purchases<'a> {
    pub fn new(shipping: Shipping<'a>, brief: &Brief<'a>, names_repos: bool) -> Self {
        let costliest_requests = costliest(&shipping.pull_requests, |row| &row.spend);
        let costliest = costliest(&shipping.rows, |row| &row.spend);
        let days = Grouping::new(&[Dimension::Day], brief.zone);
        let by_day = shipping.groups(&days);
        Purchases {
            outcomes: Outcomes::of(&shipping),
            shipping,
            costliest,
            costliest_requests,
            days,
            by_day,
            names_repos,
        }
    }

    pub(super) fn sections<'b>(&'b self, context: &Context<'b>) -> [Section<'b>; 3] {
        let section = |heading, table, chart, note| Section { heading, table, chart, note: Some(note) };
        let sentences =
            Vec::from_iter(words::shipped(&self.shipping.rows).into_iter().chain(words::outcomes(&self.shipping)));
        let costliest = &self.costliest[..self.costliest.len().min(ROWS)];
        let links = costliest.iter().map(|row| context.site.map(|_| page::commit_address(&self.shipping.rows[*row])));
        let commits = self.commits(Layout::Report, context.look).select(costliest).linked("Commit", links);
        let costliest = &self.costliest_requests[..self.costliest_requests.len().min(ROWS)];
        let links = costliest.iter().map(|row| context.site.and_then(|_| page::request_address(&self.shipping, *row)));
        let requests = self.requests(context.look).select(costliest).linked("PR", links);
        let outcomes = outcomes::table(&self.outcomes, context);
        [
            section("What the money bought", outcomes, Some(Chart::Bought), sentences.join(" ")),
            section(
                "Costliest pull requests",
                requests,
                None,
                words::outside_requests(&self.shipping.rows) + words::TITLES,
            ),
            section("Costliest commits", commits, None, words::SHARES.to_owned()),
        ]
    }

    pub(super) fn chart(&self, context: &Context<'_>) -> Markup {
        outcomes::chart(&self.outcomes, context)
    }

    fn commits<'b>(&'b self, layout: Layout, look: &'b Look) -> Table<'b> {
        tables::commits(&self.shipping.rows, layout, self.names_repos, look)
    }

    fn requests<'b>(&'b self, look: &'b Look) -> Table<'b> {
        tables::requests(&self.shipping.pull_requests, self.names_repos, look)
    }

    pub(super) fn node<'b>(&'b self, look: &'b Look) -> Node<'b> {
        let commits = self.commits(Layout::Full, look);
        let commit = |row: &usize| tables::commit_node(commits.fields(Some(*row)), &self.shipping.rows[*row]);
        Node::Object(fields![
            "rows" => Node::List(self.costliest.iter().map(commit).collect()),
            "pull_requests" => Node::Rows(self.requests(look).select(&self.costliest_requests)),
            "outcomes" => Node::Rows(self.outcomes.table()),
            "total" => Node::Object(tables::groups(&self.by_day, &self.days).fields(None)),
        ])
    }

    /// The columns that the table by day gains.
    pub(super) fn day_columns<'b>(&'b self, days: &'b Breakdown<'b>) -> Table<'b> {
        let of = |keys: &[Key<'_>]| match keys {
            [] => Some(&self.by_day.total.value),
            _ => self.by_day.rows.iter().find(|row| row.keys == keys).map(|row| &row.value),
        };
        Columns::of(&days.all.rows)
            .totalled(&days.all.total)
            .data("shipped_cost_usd", move |row| Cell::maybe(of(&row.keys), tables::shipped_cost))
            .data("shipped_commits", move |row| of(&row.keys).map(|bought| bought.shipped_commits))
            .table()
    }
}

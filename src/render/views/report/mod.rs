//! The nightly report: its sections, declared once for every format.

mod page;
mod verdict;

use std::io::{self, Write};

use crate::analysis::dimension::Dimension;
use crate::analysis::report::{BudgetStatus, Compared, Report, has_data};
use crate::analysis::summary::{Row, Spend, Totals};
use crate::render::views::cache::{CACHE_NOTE, cache_table};
use crate::render::views::context::{Context, window_node};
use crate::render::views::listing::Listing;
use crate::render::views::time::time_table;
use crate::render::views::tools::{slowest_table, tools_table};
use crate::render::views::{diagnostics, usage};
use crate::render::write::block::Block;
use crate::render::write::cell::Cell;
use crate::render::write::format::Format;
use crate::render::write::json::{self, Node, fields};
use crate::render::write::table::{Columns, Need, Table};
use crate::render::write::{human, markdown, terminal};
use crate::session::Money;
use crate::session::text::counted;

/// The JSON keys and the headings of the tables of spending, in the order of [`Report::spend`].
const SPEND_SECTIONS: [(&str, &str); 4] =
    [("by_day", "By day"), ("by_model", "By model"), ("by_project", "By project"), ("by_folder", "By folder")];

pub struct Page<'a> {
    pub report: &'a Report<'a>,
    /// Whether titles and previews are shown.
    pub has_text: bool,
    pub blind_spots: Vec<String>,
    pub context: &'a Context<'a>,
}

struct Section<'a> {
    key: &'static str,
    heading: &'static str,
    table: Table<'a>,
    note: Option<&'static str>,
}

/// A figure of the window, and the previous period's.
struct Headline {
    name: &'static str,
    now: Cell<'static>,
    before: Cell<'static>,
    change: Cell<'static>,
}

impl<'a> Page<'a> {
    pub fn write(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        let look = self.context.look;
        match format {
            Format::Json => json::write_pretty(&self.document(), out),
            Format::Jsonl | Format::Csv => Listing::new(self.spend_table(0)).write(format, self.context, out),
            Format::Html => out.write_all(page::render(self).as_bytes()),
            Format::Table => out.write_all(terminal::blocks(self.blocks(&self.headlines()), look).as_bytes()),
            Format::Markdown => out.write_all(markdown::blocks(self.blocks(&self.headlines()), look).as_bytes()),
            Format::Perfetto | Format::Atif => format.not_offered(),
        }
    }

    fn blocks<'b>(&self, headlines: &'b [Headline]) -> Vec<Block<'b>>
    where
        'a: 'b,
    {
        let totals = Columns::of(headlines)
            .shown("Total", Need::Always, |headline| headline.name)
            .shown("This period", Need::Always, |headline| headline.now.clone())
            .shown("Previous", Need::High, |headline| headline.before.clone())
            .shown("Change", Need::High, |headline| headline.change.clone());
        let mut blocks = self.heading();
        blocks.extend(self.verdict().map(Block::Text));
        blocks.push(Block::Table(totals.table()));
        for section in self.sections().into_iter().filter(|section| section.table.rows > 0) {
            blocks.extend([Block::Heading(section.heading.to_owned()), Block::Table(section.table)]);
            blocks.extend(section.note.map(|note| Block::Note(note.to_owned())));
        }
        blocks.extend(self.shortcomings());
        blocks.push(Block::Note(self.context.price_note()));
        blocks
    }

    fn document(&self) -> Node<'a> {
        let Report { window, total, previous, budget, .. } = self.report;
        let totals = |totals: &'a Totals| {
            Node::Object(
                Columns::of(std::slice::from_ref(totals)).totals(Need::Low, |totals| totals).table().fields(Some(0)),
            )
        };
        let previous = previous
            .as_ref()
            .map(|(window, total)| fields!["window" => window_node(*window), "total" => totals(total)]);
        let budget = fields![
            "usd" => Cell::Dollars(budget.usd, false),
            "tokens" => budget.tokens,
            "exceeded" => self.report.is_over_budget(),
            "lower_bound" => total.spend.unpriced_calls > 0,
            "verdict" => self.verdict(),
            "status" => self.budget_status().map(BudgetStatus::name),
        ];
        let mut document = fields![
            "window" => window_node(*window),
            "total" => totals(total),
            "previous" => previous.map_or(Cell::Unknown.into(), Node::Object),
            "budget" => Node::Object(budget),
        ];
        let sections = self.sections().into_iter();
        document.extend(sections.map(|section| (section.key, Node::Object(Listing::new(section.table).into_fields()))));
        self.context.document(document)
    }

    fn heading(&self) -> Vec<Block<'a>> {
        let zone = &self.context.look.zone;
        let window = human::window(self.report.window, zone).unwrap_or("The whole archive".to_owned());
        let previous = self.report.previous.as_ref().and_then(|(window, _)| window.from);
        let previous = previous.map(|from| format!(", beside the period from {}", human::zoned_time(from, zone)));
        vec![
            Block::Title("Agent usage report".to_owned()),
            Block::Note(format!("{window}{}.", previous.unwrap_or_default())),
        ]
    }

    /// Whether the budget held, if there is one, given what could not be read.
    pub fn budget_status(&self) -> Option<BudgetStatus> {
        Some(self.report.budget_status()?.given(self.context.diagnostics))
    }

    /// The budget's status in words, with its figures and what they lack.
    pub fn verdict(&self) -> Option<String> {
        Some(verdict::sentences(self.budget_status()?, self.report, self.context.diagnostics))
    }

    fn headlines(&self) -> Vec<Headline> {
        let now = &self.report.total;
        let before = self.report.previous.as_ref().map(|(_, totals)| totals);
        let headline = |name, value: &dyn Fn(&Totals) -> f64, cell: &dyn Fn(&Totals) -> Cell<'static>| Headline {
            name,
            now: cell(now),
            before: Cell::maybe(before, cell),
            change: change(value(now), before.map(value)),
        };
        let count = |name, count: fn(&Totals) -> u64| {
            headline(name, &|totals| count(totals) as f64, &|totals| count(totals).into())
        };
        vec![
            headline("Cost", &|totals| usd(&totals.spend), &|totals| cost(&totals.spend)),
            headline("Tokens", &|totals| totals.spend.tokens() as f64, &|totals| Cell::Tokens(totals.spend.tokens())),
            count("Sessions", |totals| totals.sessions),
            count("Turns", |totals| totals.turns),
            count("Calls", |totals| totals.spend.calls),
        ]
    }

    fn spend_table(&self, at: usize) -> Table<'a> {
        let grouped = &self.report.spend[at];
        let grouping = &self.report.by.spend[at];
        let columns = Columns::grouped(&grouped.rows, grouping)
            .totalled(&grouped.total)
            .totals(Need::Low, |row| &row.value.totals);
        if at == 0 {
            return columns.table();
        }
        let previous = |row: &'a Row<'a, Compared>| row.value.previous.as_ref();
        columns
            .data("previous_total_tokens", move |row| previous(row).map(Spend::tokens))
            .data("previous_cost_usd", move |row| previous(row).map(usage::cost))
            .shown("Previous", Need::High, move |row| previous(row).map(cost))
            .shown("Change", Need::High, move |row| change(usd(&row.value.totals.spend), previous(row).map(usd)))
            .table()
    }

    fn sections(&self) -> Vec<Section<'a>> {
        let report = self.report;
        let by = self.report.by;
        let has_text = self.has_text;
        let section = |key, heading, table| Section { key, heading, table, note: None };
        let sessions = Columns::of(&report.sessions)
            .both("agent", "Agent", Need::Low, |(session, _)| &session.agent)
            .both("session_id", "Session", Need::Always, |(session, _)| Cell::SessionId(&session.id))
            .both("title", "Title", Need::High, move |(session, _)| session.title.as_deref().filter(|_| has_text))
            .both("project", "Project", Need::Medium, |(session, _)| {
                Cell::maybe(session.project.as_deref(), Cell::project)
            })
            .both("calls", "Calls", Need::Low, |(_, spend)| spend.calls)
            .spend(None, |(_, spend)| spend);
        let spend = SPEND_SECTIONS
            .into_iter()
            .enumerate()
            .map(|(at, (key, heading))| section(key, heading, self.spend_table(at)));
        let cache = section("cache", "Cache waste", cache_table(&report.cache.rows, &report.cache.total, by.model()));
        let changes = Columns::of(&report.changes)
            .both("dimension", "Of", Need::Always, |change| change.dimension.name())
            .both("name", "Name", Need::Always, |change| {
                if change.dimension == Dimension::Project { Cell::project(change.name) } else { change.name.into() }
            })
            .both("cost_usd", "Cost", Need::Always, |change| Cell::Dollars(Some(change.cost), false))
            .both("previous_cost_usd", "Previous", Need::Always, |change| {
                Cell::Dollars(Some(change.previous_cost), false)
            })
            .shown("Change", Need::High, |each| change(each.cost.units(), Some(each.previous_cost.units())));
        spend
            .chain([
                section("largest_changes", "Largest changes in cost", changes.table()),
                section("costliest_sessions", "Costliest sessions", sessions.table()),
                section("time", "Where the time went", time_table(&report.time.rows, &report.time.total, &by.agent)),
                section("slow_tools", "Slow tools", tools_table(&report.slow_tools, &by.none)),
                section("slowest_tool_calls", "Slowest tool calls", slowest_table(&report.slowest_calls, has_text)),
                section("failing_tools", "Failing tools", tools_table(&report.failing_tools, &by.none)),
                Section { note: Some(CACHE_NOTE), ..cache },
            ])
            .collect()
    }

    /// What could not be read or priced.
    fn shortcomings(&self) -> Vec<Block<'a>> {
        let all = self.context.diagnostics;
        let lines = self
            .context
            .warnings()
            .into_iter()
            .chain(diagnostics::incomplete(self.context.caveats))
            .chain(self.blind_spots.clone());
        let lines: Vec<_> = lines.map(Block::Note).collect();
        let read = format!("{} read, {} damaged.", counted(all.files, "file"), all.damaged_files());
        [Block::Heading("What could not be read or priced".to_owned()), Block::Note(read)]
            .into_iter()
            .chain(lines)
            .collect()
    }
}

fn usd(spend: &Spend) -> f64 {
    spend.cost.map_or(0.0, Money::units)
}

/// A period without calls cost nothing, which is known.
fn cost(spend: &Spend) -> Cell<'static> {
    if has_data(spend) { usage::cost(spend) } else { Cell::Dollars(Some(Money::default()), false) }
}

fn change(now: f64, before: Option<f64>) -> Cell<'static> {
    Cell::maybe(before.filter(|before| *before > 0.0), |before| Cell::Change(now / before - 1.0))
}

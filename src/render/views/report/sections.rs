//! The report's tables for people: short, and ordered by cost.

use std::cmp::Reverse;

use super::Page;
use super::answer::{self, Headline};
use super::evidence::{self, tools::Part};
use crate::analysis::cache::CacheUse;
use crate::analysis::dimension::{Dimension, Key};
use crate::analysis::report::{Breakdown, CauseCompared, Compared, Report, TOP_ROWS, has_data};
use crate::analysis::spend::Amount;
use crate::analysis::summary::Row;
use crate::analysis::tools::ToolStats;
use crate::render::views::cache::{CACHE_NOTE, cache_table};
use crate::render::views::hidden_waits;
use crate::render::views::time::time_table;
use crate::render::views::tools::{slowest_table, tools_table};
use crate::render::views::{addresses, session_list, spend};
use crate::render::write::cell::Cell;
use crate::render::write::format::Format;
use crate::render::write::human;
use crate::render::write::look::Look;
use crate::render::write::table::{Columns, Need, Table};
use crate::session::Money;
use crate::session::{Cause, SharedSort, as_written};

/// The number of rows in the tables of tools, which have no total.
const TOOL_ROWS: usize = 5;

const SILENT_FOLDERS: usize = 8;

/// In a narrower terminal the causes are explained under their table, since a column would push out figures.
const WIDTH_FOR_MEANINGS: usize = 100;

/// What a page draws above a section's table.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Chart {
    Flame,
    Bought,
    Days,
    Time,
}

pub struct Section<'a> {
    pub heading: &'static str,
    pub table: Table<'a>,
    pub chart: Option<Chart>,
    pub note: Option<String>,
}

/// The rows that the report does not hold itself, for tables to borrow.
pub struct SectionRows<'a> {
    pub headlines: Vec<Headline>,
    all_causes: CauseCompared,
    wasteful: Vec<Row<'a, CacheUse>>,
}

impl<'a> SectionRows<'a> {
    pub fn of(report: &Report<'a>) -> Self {
        let mut wasteful: Vec<_> = report.cache.rows.iter().filter(|row| row.value.misses() > 0).cloned().collect();
        wasteful.shared_sort_by_key(|row| Reverse(row.value.wasted()));
        let hit = report.cache.rows.iter().filter(|row| row.value.misses() == 0);
        let mut rest = Row { keys: vec![Key::Rest(hit.clone().count())], value: CacheUse::default() };
        hit.clone().for_each(|row| rest.value += row.value.clone());
        if !wasteful.is_empty() {
            wasteful.extend(if hit.clone().count() > 1 { vec![rest] } else { hit.cloned().collect() });
        }
        SectionRows { headlines: answer::headlines(report), all_causes: report.all_causes(), wasteful }
    }
}

/// The sections that have any rows. In a site their names are links.
pub fn all<'a>(page: &'a Page<'a>, rows: &'a SectionRows<'a>, format: Format) -> Vec<Section<'a>> {
    let (report, look) = (page.report, page.context.look);
    let brief = report.brief;
    let section = |heading, table| Section { heading, table, chart: None, note: None };
    let link = |table: Table<'a>, heading, links: Vec<Option<String>>| {
        if page.context.site.is_some() { table.linked(heading, links) } else { table }
    };
    let by = |heading, by: &'a Breakdown<'a>| {
        let rows = shown(by, format);
        let table = link(breakdown(by, rows), by.dimension().heading(), group_links(by, rows, look));
        let is_by_day = by.dimension() == Dimension::Day;
        let note = "Only the costliest days are listed. `abyss summary --by day` lists all.";
        Section {
            note: (is_by_day && rows.len() < by.ranked.len()).then(|| note.to_owned()),
            ..section(heading, if is_by_day || rows.len() <= TOP_ROWS + 1 { table } else { table.folded(TOP_ROWS) })
        }
    };
    let tools = |part: Part, rows: &'a [Row<'a, ToolStats>]| {
        let table = tools_table(&rows[..rows.len().min(TOOL_ROWS)], &brief.by_target, look.has_text);
        if page.context.site.is_some() { part.linked(table) } else { table }
    };
    let explains = format != Format::Table || look.width >= WIDTH_FOR_MEANINGS;
    let mut causes = causes(&report.causes, &rows.all_causes, explains);
    let mut waste = cache_table(&rows.wasteful, &report.cache.total, &report.by_model.grouping);
    if page.context.site.is_some() {
        causes = causes.linked("Cause", report.causes.iter().map(evidence::spend::address_of_cause));
        let links = rows.wasteful.iter().map(|row| evidence::spend::address_of_misses(report, row.keys[0]));
        waste = waste.linked(Dimension::Model.heading(), links);
    }
    let session_links: Vec<_> = report.sessions.iter().map(|(session, _)| addresses::session(session, None)).collect();
    let costliest = link(link(sessions(report), "Session", session_links.clone()), "Title", session_links);
    let slowest = &report.slowest_calls[..report.slowest_calls.len().min(TOOL_ROWS)];
    let event_links: Vec<_> =
        slowest.iter().map(|(session, tool)| addresses::session(session, Some(tool.event))).collect();
    let slowest =
        link(link(slowest_table(slowest, look.has_text), "Event", event_links.clone()), "Session", event_links);
    let has_folders = report.by_folder.all.rows.iter().any(|row| row.keys[0] != Key::Unknown);

    let meanings = causes.legend("Cause", &spend::cause_terms()).filter(|_| !explains);
    let notes: Vec<String> = meanings.into_iter().chain(spend::surcharge_note(report.surcharges)).collect();
    let mut sections = vec![Section {
        chart: Some(Chart::Flame),
        note: (!notes.is_empty()).then(|| notes.join(" ")),
        ..section("Where the money went", causes)
    }];
    sections.extend(page.purchases.into_iter().flat_map(|purchases| purchases.sections(page.context)));
    sections.extend([
        Section { chart: Some(Chart::Days), ..by("By day", &report.by_day) },
        by("By model", &report.by_model),
        by("By repository", &report.by_repo),
    ]);
    sections.extend(has_folders.then(|| Section {
        note: silent_folders(&report.by_folder, shown(&report.by_folder, format), look),
        ..by("By person", &report.by_folder)
    }));
    let slow = tools(Part::Slow, &report.slow_tools);
    let failing = tools(Part::Failing, &report.failing_tools);
    // The mark is explained once, under the first table that has it.
    let mut is_explained = false;
    let mut timed = |heading, table: Table<'a>| {
        let note = hidden_waits::note(&table).filter(|_| !is_explained);
        is_explained |= note.is_some();
        Section { note, ..section(heading, table) }
    };
    sections.extend([
        section("Costliest sessions", costliest),
        Section {
            chart: Some(Chart::Time),
            ..section("Where the time went", time_table(&report.time.rows, &report.time.total, &brief.by_agent))
        },
        timed("Slow tools", slow),
        timed("Slowest tool calls", slowest),
        timed("Failing tools", failing),
        Section { note: Some(CACHE_NOTE.to_owned()), ..section("Cache misses", waste) },
    ]);
    sections.retain(|section| section.table.rows > 0);
    sections
}

pub fn causes<'a>(rows: &'a [CauseCompared], total: &'a CauseCompared, explains: bool) -> Table<'a> {
    let or_nothing = |amount: Amount| {
        if amount.tokens == 0 && amount.cost.is_none() {
            Cell::Dollars(Some(Money::default()), false)
        } else {
            spend::cost(amount)
        }
    };
    Columns::of(rows)
        .both("cause", "Cause", Need::Always, |row| row.cause.map(Cause::name))
        .add(None, explains.then_some(("What it is", Need::High)), |row| row.cause.map(Cause::meaning))
        .wide()
        .totalled(total)
        .both("tokens", "Tokens", Need::Medium, |row| Cell::Tokens(row.amount.tokens))
        .both("cost_usd", "Cost", Need::Always, move |row| or_nothing(row.amount))
        .both("share", "Share", Need::High, |row| Cell::maybe(row.amount.share_of(total.amount), Cell::Ratio))
        .both("previous_cost_usd", "Previous", Need::High, move |row| row.previous.map(or_nothing))
        .shown("Change", Need::High, |row| row.previous.map(|previous| difference(row.amount.cost, previous.cost)))
        .table()
}

fn difference(now: Option<Money>, before: Option<Money>) -> Cell<'static> {
    Cell::maybe(now.or(before), |_| Cell::Difference(now.unwrap_or_default(), before.unwrap_or_default()))
}

fn breakdown<'a>(by: &'a Breakdown<'a>, rows: &'a [Row<'a, Compared>]) -> Table<'a> {
    let whole = by.all.total.value.totals.spend.cost.filter(|cost| *cost > Money::default());
    let spend = |row: &'a Row<'a, Compared>| &row.value.totals.spend;
    Columns::grouped(rows, &by.grouping)
        .shown("Last active", Need::High, |row| row.value.last_active)
        .totalled(&by.all.total)
        .shown("Calls", Need::Low, move |row| spend(row).calls)
        .shown("Tokens", Need::Medium, move |row| Cell::Tokens(spend(row).tokens()))
        .shown("Cost", Need::Always, move |row| answer::cost(spend(row)))
        .shown("Share", Need::Medium, move |row| {
            spend(row).cost.zip(whole).map(|(cost, whole)| Cell::Ratio(cost.units() / whole.units()))
        })
        .shown("Previous", Need::High, |row| row.value.previous.as_ref().map(answer::cost))
        .shown("Change", Need::High, move |row| {
            row.value.previous.as_ref().map(|previous| difference(spend(row).cost, previous.cost))
        })
        .table()
}

fn group_links(by: &Breakdown<'_>, rows: &[Row<'_, Compared>], look: &Look) -> Vec<Option<String>> {
    let link = |row: &Row<'_, Compared>| {
        let value = session_list::filter_value(row.keys[0], look);
        has_data(&row.value.totals.spend).then(|| addresses::sessions_with(by.dimension().name(), &value))
    };
    rows.iter().map(link).collect()
}

/// A page has room for all rows, since it can fold them.
fn shown<'a>(by: &'a Breakdown<'a>, format: Format) -> &'a [Row<'a, Compared>] {
    if format == Format::Html { &by.ranked } else { &by.top }
}

/// Names the folders without usage that have no row among the `shown`: their `pack` may have died.
fn silent_folders(by: &Breakdown<'_>, shown: &[Row<'_, Compared>], look: &Look) -> Option<String> {
    let is_shown = |row: &Row<'_, Compared>| shown.iter().any(|other| other.keys[0].text() == row.keys[0].text());
    let silent = by.all.rows.iter().filter(|row| !has_data(&row.value.totals.spend) && !is_shown(row));
    let mut silent: Vec<_> = silent.filter_map(|row| Some((row.value.last_active?, row.keys[0].text()?))).collect();
    silent.shared_sort_by_key(|(at, folder)| Reverse((*at, as_written(folder))));
    let mut names: Vec<String> = silent
        .iter()
        .take(SILENT_FOLDERS)
        .map(|(at, name)| format!("{name} ({})", human::time(*at, &look.zone, "%Y-%m-%d")))
        .collect();
    names.extend((silent.len() > SILENT_FOLDERS).then(|| format!("{} more", silent.len() - SILENT_FOLDERS)));
    (!names.is_empty()).then(|| {
        format!("Others had no usage in this period. They were last active on these days: {}.", names.join(", "))
    })
}

pub fn sessions<'a>(report: &'a Report<'a>) -> Table<'a> {
    Columns::of(&report.sessions)
        .both("agent", "Agent", Need::Low, |(session, _)| &session.agent)
        .both("session_id", "Session", Need::Always, |(session, _)| Cell::SessionId(&session.id))
        .both("title", "Title", Need::High, |(session, _)| session.title.as_deref())
        .data("project", |(session, _)| session.project.as_ref())
        .both("repo", "Repo", Need::Medium, |(session, _)| session.repo.as_ref())
        .both("folder", "Person", Need::Low, |(session, _)| session.folder.as_ref())
        .both("calls", "Calls", Need::Low, |(_, spend)| spend.calls)
        .spend(None, |(_, spend)| spend)
        .table()
}

//! The report as one page with charts.

use std::collections::BTreeMap;

use jiff::civil::Date;
use maud::{Markup, html};

use super::answer::{self, Headline};
use super::sections::{self, Chart, Section, SectionRows};
use super::{Page, evidence, findings};
use crate::analysis::audit::Found;
use crate::analysis::dimension::Key;
use crate::analysis::report::{BudgetStatus, Report, has_data};
use crate::analysis::summary::Spend;
use crate::render::views::{addresses, audit, session_list, spend, states};
use crate::render::write::charts::{self, Column, SERIES};
use crate::render::write::format::Format;
use crate::render::write::look::Look;
use crate::render::write::{html, human, inert};
use crate::session::{Money, Time};

/// Over more days than this, those without calls get no column.
const LONGEST_CALENDAR: usize = 400;

/// In a site, names lead to the list of sessions and to their pages.
pub fn render(page: &Page<'_>, found: Option<&Found<'_>>) -> String {
    let is_site = page.context.site.is_some();
    let report = page.report;
    let look = page.context.look;
    let rows = SectionRows::of(report);
    let needs_attention = page.budget_status() != Some(BudgetStatus::Within);
    let content = html! {
        @if let Some(site) = page.context.site { (site.navigation(Some(addresses::REPORT), look)) }
        (html::blocks(page.heading(), look))
        @if let Some(verdict) = page.verdict() { div.card.verdict.over[needs_attention] { (verdict) } }
        @if let Some(answer) = answer::sentences(report) { p.answer { (inert::line(&answer)) } }
        (html::blocks(answer::changes(report), look))
        div.tiles { @for headline in &rows.headlines { (tile(headline, look)) } }
        @if let Some(found) = found { (audit::page::line(found, page.context)) }
        (findings::page::render(&report.findings, page.context))
        @for each in sections::all(page, &rows, Format::Html) { (section(each, page, is_site)) }
        section.card { (html::blocks(page.shortcomings(), look)) }
        @if found.is_none() { p.note { (page.not_covered()) } }
    };
    html::opening(if is_site { "site" } else { "report" }, "Agent usage report", &[charts::SCRIPT])
        + &content.0
        + &page.context.page_closing(false, &[charts::SCRIPT])
}

fn tile(headline: &Headline, look: &Look) -> Markup {
    html! {
        div.card {
            span.note { (headline.name) }
            b { (headline.now.for_people(look)) }
            @if !headline.before.is_blank() {
                span.note {
                    @if headline.change.is_blank() { "previously " } @else { (headline.change.for_people(look)) " from " }
                    (headline.before.for_people(look))
                }
            }
        }
    }
}

fn section(section: Section<'_>, page: &Page<'_>, is_site: bool) -> Markup {
    let (report, look) = (page.report, page.context.look);
    let table = html::table(&section.table, look);
    html! {
        section.card {
            h2 { (section.heading) }
            @match section.chart {
                Some(Chart::Days) => { (by_day(report, look, is_site)) details { summary { "As a table" } (table) } }
                Some(Chart::Flame) => { (flame(report, look, is_site)) (table) }
                Some(Chart::Bought) => { @if let Some(purchases) = page.purchases { (purchases.chart(page.context)) } (table) }
                Some(Chart::Time) => { (states::band(&report.time.total.value)) (table) }
                None => (table),
            }
            @if let Some(note) = section.note { p.note { (inert::line(&note)) } }
        }
    }
}

fn flame(report: &Report<'_>, look: &Look, is_site: bool) -> Markup {
    let branches = spend::tree::branches(&report.shares, look);
    spend::page::flame(&branches, &|names| evidence::spend::address_of(&branches, names).filter(|_| is_site), look)
}

/// Cost, or tokens if nothing has a price, stacked by model. The cheaper models share a colour.
fn by_day(report: &Report<'_>, look: &Look, is_site: bool) -> Markup {
    let is_priced = report.total.spend.cost > Some(Money::default());
    let measure =
        |spend: &Spend| if is_priced { spend.cost.unwrap_or_default().units() } else { spend.tokens() as f64 };
    let show = |value: f64| {
        if is_priced { human::dollars(Money::from_units(value), false) } else { human::tokens(value as u64) }
    };
    let used = report.by_model.ranked.iter().filter(|row| measure(&row.value.totals.spend) > 0.0);
    let models: Vec<&str> = used.map(|row| row.keys[0].text().unwrap_or_default()).collect();
    let mut series: Vec<String> =
        models.iter().take(SERIES.len()).map(|model| inert::line(model).into_owned()).collect();
    if models.len() > SERIES.len() {
        "other models".clone_into(&mut series[SERIES.len() - 1]);
    }

    let date = |at: Time| look.zone.to_datetime(at.timestamp()).date();
    let mut days: BTreeMap<Date, [f64; SERIES.len()]> = BTreeMap::new();
    for row in &report.by_day_and_model.rows {
        if let Key::Period(start) = row.keys[0] {
            let model = models.iter().position(|model| Key::Text(model) == row.keys[1]).unwrap_or(usize::MAX);
            days.entry(date(start)).or_default()[model.min(SERIES.len() - 1)] += measure(&row.value.spend);
        }
    }
    let window = report.brief.filter.window;
    let first = window.from.map(date).or(days.keys().next().copied());
    let last = window.to.map(|to| date(to.plus_ms(-1))).or(days.keys().next_back().copied());
    let calendar = std::iter::successors(first, |day| day.tomorrow().ok()).take_while(|day| Some(*day) <= last);
    let calendar: Vec<Date> = calendar.take(LONGEST_CALENDAR + 1).collect();
    let skips_days = calendar.len() > LONGEST_CALENDAR;
    if !skips_days {
        calendar.into_iter().for_each(|day| _ = days.entry(day).or_default());
    }

    // A day's figure is written as in its row, and not added up from the rounded parts.
    let figure = |spend: &Spend| {
        if is_priced {
            answer::cost(spend).for_people(look)
        } else {
            format!("{} tokens", human::tokens(spend.tokens()))
        }
    };
    let figures = report.by_day.ranked.iter().filter(|row| has_data(&row.value.totals.spend));
    let figures: BTreeMap<String, String> =
        figures.map(|row| (session_list::filter_value(row.keys[0], look), figure(&row.value.totals.spend))).collect();

    let column = |(day, values): (Date, [f64; SERIES.len()])| {
        let total = figures.get(&day.to_string());
        let parts = series
            .iter()
            .zip(values)
            .filter(|(_, value)| *value > 0.0)
            .map(|(name, value)| format!("\n{name} {}", show(value)));
        Column {
            label: day.to_string(),
            tooltip: format!("{day}: {}{}", total.map_or("no usage", String::as_str), parts.collect::<String>()),
            link: (is_site && total.is_some()).then(|| addresses::sessions_with("day", &day.to_string())),
            parts: SERIES.into_iter().zip(values).collect(),
            mark: None,
        }
    };
    let columns: Vec<Column> = days.into_iter().map(column).collect();
    html! {
        (charts::columns("Columns by day", &columns, show))
        (charts::legend(SERIES.into_iter().zip(&series)))
        @if skips_days { p.note { "Days without calls are left out." } }
    }
}

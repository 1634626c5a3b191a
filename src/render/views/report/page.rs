//! The report as one page with charts.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jiff::civil::Date;
use maud::{Markup, html};

use super::{Page, Section, usd};
use crate::analysis::dimension::Key;
use crate::analysis::report::BudgetStatus;
use crate::analysis::summary::Spend;
use crate::render::views::states;
use crate::render::views::usage::cost;
use crate::render::write::block::Block;
use crate::render::write::charts::{self, SERIES};
use crate::render::write::{html, human, inert};
use crate::session::Money;

const BARS: usize = 8;
/// Over more days than this, those without calls get no column.
const LONGEST_CALENDAR: usize = 120;

pub fn render(page: &Page<'_>) -> String {
    let report = page.report;
    let look = page.context.look;
    let mut sections = page.sections().into_iter();
    let spend: Vec<_> = sections.by_ref().take(report.spend.len()).collect();
    let figures = |section: Section<'_>| {
        html! { details { summary { "All figures" } (html::blocks([Block::Table(section.table)], look)) } }
    };
    let mut spend = spend.into_iter().enumerate().filter(|(_, section)| section.table.rows > 0);
    let needs_attention = page.budget_status() != Some(BudgetStatus::Within);
    let content = html! {
        (html::blocks(page.heading(), look))
        @if let Some(verdict) = page.verdict() { div.card.verdict.over[needs_attention] { (verdict) } }
        div.tiles {
            @for headline in page.headlines() {
                div.card {
                    span.note { (headline.name) } b { (headline.now.for_people(look)) }
                    @if !headline.before.is_blank() {
                        span.note {
                            @if !headline.change.is_blank() { (headline.change.for_people(look)) " from " } @else { "previously " }
                            (headline.before.for_people(look))
                        }
                    }
                }
            }
        }
        @if let Some((_, days)) = spend.next() { section.card { h2 { (days.heading) } (by_day(page)) (figures(days)) } }
        div.thirds {
            @for (at, section) in spend { section.card { h2 { (section.heading) } (bars(page, at, &section)) (figures(section)) } }
        }
        @for section in sections.filter(|section| section.table.rows > 0) {
            section.card {
                h2 { (section.heading) }
                @if section.key == "time" { (states::band(&report.time.total.value)) }
                (html::blocks([Block::Table(section.table)], look))
                @if let Some(note) = section.note { p.note { (note) } }
            }
        }
        section.card { (html::blocks(page.shortcomings(), look)) }
    };
    html::opening("Agent usage report", None) + &content.0 + &page.context.page_closing(false, None)
}

/// Charts show cost, or tokens if nothing has a price.
fn is_priced(page: &Page<'_>) -> bool {
    usd(&page.report.total.spend) > 0.0
}

fn measure(page: &Page<'_>, spend: &Spend) -> f64 {
    if is_priced(page) { usd(spend) } else { spend.tokens() as f64 }
}

fn bars(page: &Page<'_>, at: usize, section: &Section<'_>) -> Markup {
    let look = page.context.look;
    let rows = page.report.spend[at].rows.iter().enumerate().map(|(row, grouped)| {
        let spend = &grouped.value.totals.spend;
        let name = section.table.columns[0].cell(Some(row));
        let text = if is_priced(page) { cost(spend).for_people(look) } else { human::tokens(spend.tokens()) };
        (name.for_people(look), measure(page, spend), text)
    });
    let mut bars: Vec<_> = rows.collect();
    bars.sort_by(|a, b| b.1.total_cmp(&a.1));
    html! {
        (charts::bars(&bars[..bars.len().min(BARS)]))
        @if bars.len() > BARS { p.note { "and " (bars.len() - BARS) " more" } }
    }
}

/// Stacked by model; the cheaper models share a colour.
fn by_day(page: &Page<'_>) -> Markup {
    let report = page.report;
    let zone = &page.context.look.zone;
    let mut models: Vec<_> = report.spend[1].rows.iter().collect();
    models.sort_by_key(|row| Reverse((row.value.totals.spend.cost, row.value.totals.spend.tokens())));
    let name = |key: Key<'_>| if let Key::Text(name) = key { inert::line(name).into_owned() } else { String::new() };
    let mut series: Vec<String> = models.iter().take(SERIES).map(|row| name(row.keys[0])).collect();
    if models.len() > SERIES {
        "other models".clone_into(&mut series[SERIES - 1]);
    }
    let mut days: BTreeMap<Date, [f64; SERIES]> = BTreeMap::new();
    for row in &report.by_day_and_model.rows {
        if let Key::Period(start) = row.keys[0] {
            let model = models.iter().take(SERIES).position(|model| model.keys[0] == row.keys[1]).unwrap_or(SERIES - 1);
            days.entry(zone.to_datetime(start.timestamp()).date()).or_default()[model] +=
                measure(page, &row.value.spend);
        }
    }
    let first = days.keys().next().copied();
    let last = days.keys().next_back().copied();
    let calendar = std::iter::successors(first, |day| day.tomorrow().ok()).take_while(|day| Some(*day) <= last);
    let calendar: Vec<Date> = calendar.take(LONGEST_CALENDAR + 1).collect();
    let skips_days = calendar.len() > LONGEST_CALENDAR;
    calendar.into_iter().filter(|_| !skips_days).for_each(|day| _ = days.entry(day).or_default());
    let columns: Vec<_> = days.into_iter().map(|(day, values)| (day.to_string(), values)).collect();
    let show = |value: f64| {
        if is_priced(page) { human::dollars(Money::from_units(value), false) } else { human::tokens(value as u64) }
    };
    html! {
        (charts::columns(&columns, &series, show))
        @if skips_days { p.note { "Days without calls are left out." } }
    }
}

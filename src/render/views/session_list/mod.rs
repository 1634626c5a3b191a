//! The page that lists sessions. It is a plain table, which `list.js` sorts and filters.

use std::collections::BTreeMap;

use maud::{Markup, html};
use serde_json::{Value, json};

use super::context::Context;
use super::{addresses, session, usage};
use crate::analysis::dimension::{Dimension, Grouping, Key};
use crate::analysis::filter::Filter;
use crate::analysis::summary::{Spend, Totals, counted_calls, summarize};
use crate::analysis::tools::ToolUse;
use crate::render::write::cell::Cell;
use crate::render::write::look::Look;
use crate::render::write::{html, human, inert, json};
use crate::session::text::counted;
use crate::session::{EventNo, Money, Name, Session, SessionIndex, Time};

const SCRIPTS: &[&str] = &[include_str!("list.js")];

/// Each column's name in an address, its heading, and its classes.
const COLUMNS: [(&str, &str, &str); 9] = [
    ("title", "Title", "title"),
    ("agent", "Agent", "if-wide"),
    ("repo", "Repo", "if-wide"),
    ("person", "Person", "person"),
    ("start", "Start", "start"),
    ("length", "Length", "number if-wide"),
    ("count", "Tool errors", "number count"),
    ("tokens", "Tokens", "number if-wide"),
    ("cost", "Cost", "number cost"),
];

/// What a session's figures are divided by, so that a list that is filtered by these adds up to the figure that led
/// to it.
const PARTS: [Dimension; 3] = [Dimension::Day, Dimension::Model, Dimension::Person];

pub struct Listed<'a> {
    index: &'a SessionIndex,
    /// `None` for calls that belong to no session, which have no page.
    file: Option<String>,
    totals: Totals,
    parts: BTreeMap<Vec<Key<'a>>, Part>,
}

#[derive(Default)]
struct Part {
    spend: Option<Spend>,
    /// Each tool's name, calls and errors, and the event of one call: a failed one, if any failed.
    tools: Vec<(Name, u64, u64, Option<EventNo>)>,
}

impl<'a> Listed<'a> {
    /// The figures are those of the calls and tools that pass `filter`.
    pub fn new(session: &Session<'a>, file: Option<String>, filter: &Filter, look: &Look) -> Self {
        let index = session.index;
        let grouping = Grouping::new(&PARTS, &look.zone);
        let summary = summarize(std::slice::from_ref(index), filter, &grouping);
        let mut parts: BTreeMap<_, Part> = BTreeMap::new();
        for row in summary.rows {
            parts.entry(row.keys).or_default().spend = Some(row.value.spend);
        }
        if filter.admits_whole(index) {
            for row in ToolUse::of(session, filter, &grouping, 0).take_rows(&grouping) {
                let stats = row.value;
                let event = stats.example.map(|example| example.event);
                parts.entry(row.keys).or_default().tools.push((stats.tool, stats.count, stats.errors, event));
            }
        }
        Listed { index, file, totals: summary.total.value, parts }
    }

    pub fn has_page(&self) -> bool {
        self.file.is_some()
    }

    pub fn has_usage(&self) -> bool {
        self.parts.values().any(|part| part.spend.is_some())
    }

    fn title(&self, look: &Look) -> String {
        match self.index {
            index if index.catch_all => format!("Calls outside any session ({})", index.id),
            index if index.title.is_some() => session::title(index).to_owned(),
            index => format!("Session {}", look.short_id(&index.id)),
        }
    }
}

pub fn render(command: &str, sessions: &[Listed<'_>], filter: &Filter, context: &Context<'_>) -> String {
    let look = context.look;
    let content = html! {
        @if let Some(site) = context.site { (site.navigation(Some(addresses::LIST), look)) }
        h1 { "Sessions" }
        @if let Some(window) = human::window(filter.window, &look.zone) {
            p.note { (window) ". Errors, tokens and cost are those of this period, and each page shows its whole session." }
        }
        section.card.list {
            noscript { p.note { "Sorting and filters need scripts, so these are all sessions." } }
            div.controls {
                span.filters {}
                button.reset hidden { "Clear the filters" }
                output.total { (total(sessions, look)) }
            }
            div.scroll { table {
                thead { tr { @for (name, heading, classes) in COLUMNS {
                    th class=(classes) { button data-sort=(name) { (heading) } }
                } } }
                tbody { @for session in sessions { (row(session, look)) "\n" } }
            } }
            p.nothing hidden[!sessions.is_empty()] { "No session matches." }
            button.more hidden { "Show more" }
        }
    };
    html::opening(command, "Sessions", SCRIPTS) + &content.0 + &context.page_closing(true, SCRIPTS)
}

/// Counts as sessions those with usage, as the report does.
fn total(sessions: &[Listed<'_>], look: &Look) -> String {
    let mut total = Totals::default();
    sessions.iter().for_each(|session| total += session.totals.clone());
    let without_usage = sessions.iter().filter(|session| session.has_page() && session.totals.sessions == 0).count();
    human::facts([
        Some(counted(total.sessions, "session")),
        total.spend.usage.map(|usage| format!("{} tokens", human::tokens(usage.total()))),
        Some(usage::cost(&total.spend).for_people(look)).filter(|cost| cost != human::UNKNOWN),
        (without_usage > 0).then(|| format!("{} more without usage", human::count(without_usage as u64))),
    ])
}

fn row(listed: &Listed<'_>, look: &Look) -> Markup {
    let Listed { index, file, totals: Totals { spend, .. }, parts } = listed;
    let title = listed.title(look);
    let facts = json!({
        "title": title, "id": index.id, "agent": index.agent,
        "repo": index.repo.as_deref().unwrap_or(human::UNKNOWN),
        "person": index.folder.as_deref().unwrap_or(human::UNKNOWN),
        "start": index.span.start.map(Time::millis), "length": index.length_ms(index.span),
        "isSession": listed.has_page(), "whole": spend_facts(&Spend::of(counted_calls(index, &Filter::default()))),
        "parts": Value::from_iter(parts.iter().map(|(keys, part)| part_facts(keys, part, look))),
    });
    let errors = parts.values().flat_map(|part| &part.tools).map(|(_, _, errors, _)| errors).sum();
    let cells = [
        Cell::from(&index.agent),
        index.repo.as_ref().into(),
        index.folder.as_ref().into(),
        index.span.start.into(),
        Cell::maybe(index.length_ms(index.span), Cell::Duration),
        Cell::Exception(errors),
        Cell::maybe(spend.usage, |usage| Cell::Tokens(usage.total())),
        usage::cost(spend),
    ];
    let title = inert::line(&title);
    html! {
        tr data-facts=(json::compact(&facts)) {
            td.title title=(title) { @if let Some(file) = file { a href={ "./" (file) } { (title) } } @else { (title) } }
            @for (cell, (.., classes)) in cells.iter().zip(&COLUMNS[1..]) {
                td class=(classes) title=[cell.raw_text().map(|_| cell.for_people(look))] { (cell.for_people(look)) }
            }
        }
    }
}

fn part_facts(keys: &[Key<'_>], part: &Part, look: &Look) -> Value {
    let value = |at: usize| filter_value(keys[at], look);
    let tools =
        part.tools.iter().map(|(tool, calls, errors, event)| json!([tool, calls, errors, event.map(EventNo::get)]));
    json!({
        "day": value(0), "model": value(1), "person": value(2),
        "spend": part.spend.as_ref().map(spend_facts), "tools": Value::from_iter(tools),
    })
}

/// Costs are whole numbers, so that a sum of them rounds as the report's does.
fn spend_facts(spend: &Spend) -> Value {
    json!({
        "tokens": spend.usage.map(|usage| usage.total()), "cost": spend.cost.map(Money::billionths),
        "unpriced": spend.unpriced_calls,
    })
}

/// What the list's filters call a day, a name, or the lack of one.
pub(super) fn filter_value(key: Key<'_>, look: &Look) -> String {
    match key {
        Key::Period(start) => Dimension::Day.period_name(start, &look.zone),
        key => key.text().unwrap_or(human::UNKNOWN).to_owned(),
    }
}

//! The page that lists sessions. It is a plain table, which `list.js` sorts and filters.

use maud::{Markup, html};
use serde_json::{Value, json};

use super::context::Context;
use super::{addresses, session, usage};
use crate::analysis::dimension::{Dimension, Grouping, Key};
use crate::analysis::filter::Filter;
use crate::analysis::summary::{Row, Totals, summarize};
use crate::analysis::tools::FirstUses;
use crate::render::write::cell::Cell;
use crate::render::write::look::Look;
use crate::render::write::{html, human, inert, json};
use crate::session::{Money, SessionIndex, Time};

const SCRIPTS: &[&str] = &[include_str!("list.js")];

/// Each column's name in an address, its heading, and its classes.
const COLUMNS: [(&str, &str, &str); 9] = [
    ("title", "Title", ""),
    ("agent", "Agent", "if-wide"),
    ("repo", "Repo", "if-wide"),
    ("person", "Person", "if-wide"),
    ("start", "Start", "if-wide"),
    ("length", "Length", "number if-wide"),
    ("failures", "Failed tools", "number if-wide"),
    ("tokens", "Tokens", "number if-wide"),
    ("cost", "Cost", "number"),
];

pub struct Listed<'a> {
    pub index: &'a SessionIndex,
    pub file: String,
    pub tools: FirstUses,
}

/// A session's tokens and cost are those of its calls that pass `filter`.
pub fn render(command: &str, sessions: &[Listed<'_>], filter: &Filter, context: &Context<'_>) -> String {
    let look = context.look;
    let content = html! {
        @if let Some(site) = context.site { (site.navigation(Some(addresses::LIST))) }
        h1 { "Sessions" }
        @if let Some(window) = human::window(filter.window, &look.zone) {
            p.note { (window) ". Tokens and cost are those of this period, and each page shows its whole session." }
        }
        section.card.list {
            div.controls {}
            div.scroll { table {
                thead { tr { @for (name, heading, classes) in COLUMNS {
                    th class=(classes) { button data-sort=(name) { (heading) } }
                } } }
                tbody { @for session in sessions { (row(session, filter, look)) "\n" } }
            } }
            button.more hidden { "Show more" }
        }
    };
    html::opening(command, "Sessions", SCRIPTS) + &content.0 + &context.page_closing(true, SCRIPTS)
}

fn row(Listed { index, file, tools }: &Listed<'_>, filter: &Filter, look: &Look) -> Markup {
    let grouping = Grouping::new(&[Dimension::Day, Dimension::Model, Dimension::Person], &look.zone);
    let summary = summarize(std::slice::from_ref(*index), filter, &grouping);
    let spend = &summary.total.value.spend;
    let untitled = || format!("Session {}", look.short_id(&index.id));
    let title = if index.title.is_some() { session::title(index).to_owned() } else { untitled() };
    let facts = json!({
        "title": title, "id": index.id, "agent": index.agent, "repo": index.repo, "person": index.folder,
        "start": index.span.start.map(Time::millis), "length": index.length_ms(index.span), "failures": tools.failures,
        "tool": tools.used, "failed": tools.failed,
        "parts": Value::from_iter(summary.rows.iter().map(|row| part(row, look))),
    });
    let cells = [
        Cell::from(&index.agent),
        index.repo.as_ref().into(),
        index.folder.as_ref().into(),
        index.span.start.into(),
        Cell::maybe(index.length_ms(index.span), Cell::Duration),
        Cell::Exception(tools.failures),
        Cell::maybe(spend.usage, |usage| Cell::Tokens(usage.total())),
        usage::cost(spend),
    ];
    html! {
        tr data-facts=(json::compact(&facts)) {
            td title=(inert::line(&title)) { a href={ "./" (file) } { (inert::line(&title)) } }
            @for (cell, (.., classes)) in cells.iter().zip(&COLUMNS[1..]) {
                td class=(classes) title=[cell.raw_text().map(|_| cell.for_people(look))] { (cell.for_people(look)) }
            }
        }
    }
}

/// A session's figures for one day, model and person. With these, a list that is filtered by a day or a model adds up
/// to the figure that led to it.
fn part(Row { keys, value }: &Row<'_, Totals>, look: &Look) -> Value {
    let day = if let Key::Period(start) = keys[0] { Some(Dimension::Day.period_name(start, &look.zone)) } else { None };
    json!({
        "day": day, "model": keys[1].text(), "person": keys[2].text(),
        "tokens": value.spend.tokens(), "cost": value.spend.cost.map(Money::units), "unpriced": value.spend.unpriced_calls,
    })
}

//! Self-contained pages. Their policy allows nothing but their own style sheet and script, and all text is escaped.

pub(super) mod charts;

use base64::Engine;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sha2::{Digest, Sha256};

use super::listing::Block;
use super::table::Table;
use super::{Context, Look, diagnostics, human, usage, view};
use crate::analysis::summary::Spend;
use crate::session::SessionIndex;

const STYLE: &str = include_str!("page.css");

/// Everything up to the content of the page.
pub(super) fn opening(title: &str, script: Option<&str>) -> String {
    let allow = |source: &str| format!("'sha256-{}'", base64::prelude::BASE64_STANDARD.encode(Sha256::digest(source)));
    let scripts = script.map(|script| format!("; script-src {}", allow(script))).unwrap_or_default();
    let policy = format!(
        "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; style-src {}{scripts}",
        allow(STYLE)
    );
    let head = html! {
        head {
            meta charset="utf-8";
            meta http-equiv="Content-Security-Policy" content=(policy);
            meta name="viewport" content="width=device-width, initial-scale=1";
            // Without an icon, a browser asks the server for one.
            link rel="icon" href="data:,";
            title { (human::line(title)) }
            style { (PreEscaped(STYLE)) }
        }
    };
    format!("{}\n<html lang=\"en\">{}<body><main>\n", DOCTYPE.0, head.0)
}

/// Everything after the content. `warns` adds what could not be read or priced.
pub(super) fn closing(context: &Context<'_>, warns: bool, script: Option<&str>) -> String {
    let foot = html! {
        footer {
            @for warning in diagnostics::warnings(context.diagnostics).iter().filter(|_| warns) { p { (human::line(warning)) } }
            p { (context.price_note()) " Made by abyss " (env!("CARGO_PKG_VERSION")) "." }
        }
        @if let Some(script) = script { script { (PreEscaped(script)) } }
    };
    format!("</main>{}</body></html>\n", foot.0)
}

pub(super) fn blocks<'a>(blocks: impl IntoIterator<Item = Block<'a>>, look: &Look) -> Markup {
    html! {
        @for block in blocks {
            @match block {
                Block::Title(text) => h1 { (human::line(&text)) },
                Block::Heading(text) => h2 { (human::line(&text)) },
                Block::Text(text) => p { (human::line(&text)) },
                Block::Note(text) => p.note { (human::line(&text)) },
                Block::List(lines) => ul { @for line in lines { li { (human::line(&line)) } } },
                Block::Drawing(lines) => pre { (lines) },
                Block::Table(rows) => (table(&rows, look)),
            }
        }
    }
}

fn table(table: &Table<'_>, look: &Look) -> Markup {
    let columns = table.for_people(look);
    let row =
        |at: usize| html! { tr { @for column in &columns { td.number[column.is_numeric] { (column.cells[at]) } } } };
    html! {
        div.scroll {
            table {
                thead { tr { @for column in &columns { th.number[column.is_numeric] { (column.heading) } } } }
                tbody { @for at in 0..table.rows { (row(at)) } }
                @if table.shows_total() { tfoot { (row(table.rows)) } }
            }
        }
    }
}

/// A page that links to each session's, by its file's name.
pub fn index(pages: &[(&SessionIndex, String)], context: &Context<'_>) -> String {
    let look = context.look;
    let content = html! {
        h1 { "Sessions" }
        div.scroll {
            table {
                thead {
                    tr {
                        th { "Title" } th { "Agent" } th { "Session" } th { "Start" }
                        @for heading in ["Length", "Subagents", "Tokens", "Cost"] { th.number { (heading) } }
                    }
                }
                @for (session, file) in pages {
                    @let spend = Spend::of(&session.calls);
                    tr {
                        td { a href={ "./" (file) } { (human::line(view::title(session))) } }
                        td { (human::line(&session.agent)) }
                        td { (human::line(look.short_id(&session.id))) }
                        td { (super::cell::Cell::from(session.span.start).for_people(look)) }
                        td.number { (session.span.duration_ms().map_or(human::UNKNOWN.to_owned(), human::duration)) }
                        td.number { (session.agents.len() - 1) }
                        td.number { (spend.usage.map_or(human::UNKNOWN.to_owned(), |usage| human::tokens(usage.total()))) }
                        td.number { (usage::cost(&spend).for_people(look)) }
                    }
                }
            }
        }
    };
    opening("Sessions", None) + &content.0 + &closing(context, true, None)
}

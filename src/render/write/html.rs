//! Self-contained pages. Their policy allows nothing but their own style sheet and script, and all text is escaped.

use base64::Engine;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sha2::{Digest, Sha256};

use super::block::Block;
use super::inert;
use super::look::Look;
use super::table::Table;

const STYLE: &str = include_str!("page.css");

/// Everything up to the content of the page.
pub fn opening(title: &str, script: Option<&str>) -> String {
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
            title { (inert::line(title)) }
            style { (PreEscaped(STYLE)) }
        }
    };
    format!("{}\n<html lang=\"en\">{}<body><main>\n", DOCTYPE.0, head.0)
}

/// Everything after the content.
pub fn closing(footer: &[String], script: Option<&str>) -> String {
    let foot = html! {
        footer { @for line in footer { p { (inert::line(line)) } } }
        @if let Some(script) = script { script { (PreEscaped(script)) } }
    };
    format!("</main>{}</body></html>\n", foot.0)
}

pub fn blocks<'a>(blocks: impl IntoIterator<Item = Block<'a>>, look: &Look) -> Markup {
    html! {
        @for block in blocks {
            @match block {
                Block::Title(text) => h1 { (inert::line(&text)) },
                Block::Heading(text) => h2 { (inert::line(&text)) },
                Block::Text(text) => p { (inert::line(&text)) },
                Block::Note(text) => p.note { (inert::line(&text)) },
                Block::List(lines) => ul { @for line in lines { li { (inert::line(&line)) } } },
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

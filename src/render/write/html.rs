//! Self-contained pages. Their policy allows nothing but their own style sheet and script, and all text is escaped.

use base64::Engine;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sha2::{Digest, Sha256};

use super::block::Block;
pub use super::html_table::table;
use super::inert;
use super::look::Look;

const STYLE: &str = concat!(
    include_str!("page.css"),
    include_str!("html_table.css"),
    include_str!("evidence.css"),
    include_str!("list.css"),
    include_str!("charts.css"),
    include_str!("session.css")
);

/// What stands before the name of the command that wrote a page.
pub const GENERATOR: &str = r#"<meta name="generator" content="abyss "#;

/// Everything up to the content of the page. Its `scripts` are joined into one.
pub fn opening(command: &str, title: &str, scripts: &[&str]) -> String {
    let allow = |source: &str| format!("'sha256-{}'", base64::prelude::BASE64_STANDARD.encode(Sha256::digest(source)));
    let scripts = if scripts.is_empty() { String::new() } else { format!("; script-src {}", allow(&scripts.concat())) };
    let policy = format!(
        "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; style-src {}{scripts}",
        allow(STYLE)
    );
    let head = html! {
        head {
            meta charset="utf-8";
            meta name="generator" content={ "abyss " (command) };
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
pub fn closing(footer: &[String], scripts: &[&str]) -> String {
    let foot = html! {
        footer { @for line in footer { p { (inert::line(line)) } } }
        @if !scripts.is_empty() { script { (PreEscaped(scripts.concat())) } }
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
                Block::Numbered(number, title, paragraphs) => ol start=(number) {
                    li { b { (inert::line(&title)) } @for each in paragraphs { p { (inert::line(&each)) } } }
                },
                Block::Drawing(lines) => pre { (lines) },
                Block::Table(rows) => (table(&rows, look)),
            }
        }
    }
}

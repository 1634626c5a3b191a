//! A site's pages of evidence. A figure of the report leads to a section that states it again, and lists the events
//! behind it. Sections are named by rank, since an address must hold nothing that a mask hides.

pub mod spend;
pub mod tools;

use maud::{Markup, html};

use super::Page;

/// How many rows a table shows until it is asked for all.
const SHOWN: usize = 5;

/// `contents` are the ids and names of the page's main sections.
fn document(
    page: &Page<'_>,
    file: &str,
    title: &str,
    contents: &[(&str, &str)],
    content: &Markup,
    scripts: &[&str],
) -> String {
    let content = html! {
        p.jumps { @for (id, name) in contents { a href={ "#" (id) } { (name) } } }
        div.evidence { (content) }
    };
    page.context.summary_page(file, title, &content, scripts)
}

/// The figure that led to a section, and the words that follow it.
fn total(figure: &str, rest: &str) -> Markup {
    html! { p.total { b { (figure) } " " (rest) } }
}

//! A trajectory as a page. Turns, tool calls and subagents fold without any script.

use maud::{Markup, html};

use super::passage::heading;
use super::passage::{Entry, Excerpt, Passage, passages};
use crate::analysis::trajectory::Trajectory;
use crate::render::write::html;
use crate::render::write::look::Look;
use crate::session::text::headline;
use crate::session::{ItemKind, Role};

/// Folded text costs no room, so only what would make a page heavy is cut.
const LONG: Excerpt = Excerpt { lines: 300, chars: 20_000, has_input: true, has_wrappers: false };

pub fn render(trajectory: &Trajectory<'_>, is_full: bool, look: &Look) -> String {
    let passages = passages(trajectory, if is_full { Excerpt::ALL } else { LONG }, look);
    let heading = heading(trajectory, look);
    let mut page = format!("<article class=\"trajectory\">{}", html::blocks(heading, look).0);
    let mut in_turn = false;
    let summary = |heading: &str| html! { summary { (heading) } }.0;
    for passage in &passages {
        page += &match passage {
            Passage::Turn(heading) => {
                let previous = if std::mem::replace(&mut in_turn, true) { "</details>" } else { "" };
                format!("{previous}\n<details class=\"card\" open>{}", summary(heading))
            }
            Passage::Enter(heading) => format!("\n<details class=\"stream\">{}", summary(heading)),
            Passage::Leave => "</details>".to_owned(),
            Passage::Entry(shown) => format!("\n{}", entry(shown).0),
        };
    }
    page + if in_turn { "</details></article>\n" } else { "</article>\n" }
}

fn entry(Entry { item, label, preview, facts, is_background, bodies }: &Entry<'_>) -> Markup {
    let class = match item.kind() {
        ItemKind::ToolCall | ItemKind::ToolResult if item.outcome().is_error() => "failed",
        ItemKind::ToolCall | ItemKind::ToolResult => "call",
        ItemKind::Error => "failed",
        _ if *is_background => "quiet",
        _ if item.role() == Some(&Role::User) => "from-user",
        _ => "from-model",
    };
    let content = html! {
        @for body in bodies {
            @if body.is_code { pre { (body.text) } } @else { div.prose { (body.text) } }
            @if let Some(size) = &body.size { p.note { (size) "; --full shows all of it" } }
        }
    };
    html! {
        @if *is_background {
            details class={ "entry " (class) } {
                summary {
                    b { (label) } small { (facts) }
                    @if let Some(preview) = preview { code { (preview) } }
                    @else if let Some(start) = bodies.first().and_then(|body| headline(&body.text)) { (start) }
                }
                (content)
            }
        } @else {
            div class={ "entry " (class) } { b { (label) } small { (facts) } (content) }
        }
    }
}

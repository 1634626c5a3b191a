//! The page that lists the sessions of a folder of pages.

use maud::html;

use super::context::Context;
use super::{session, usage};
use crate::analysis::summary::Spend;
use crate::render::write::cell::Cell;
use crate::render::write::{html, human, inert};
use crate::session::SessionIndex;

/// A page that links to each session's, by its file's name.
pub fn render(pages: &[(&SessionIndex, String)], context: &Context<'_>) -> String {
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
                @for (index, file) in pages {
                    @let spend = Spend::of(&index.calls);
                    tr {
                        td { a href={ "./" (file) } { (inert::line(session::title(index))) } }
                        td { (inert::line(&index.agent)) }
                        td { (inert::line(look.short_id(&index.id))) }
                        td { (Cell::from(index.span.start).for_people(look)) }
                        td.number { (index.span.duration_ms().map_or(human::UNKNOWN.to_owned(), human::duration)) }
                        td.number { (index.agents.len() - 1) }
                        td.number { (spend.usage.map_or(human::UNKNOWN.to_owned(), |usage| human::tokens(usage.total()))) }
                        td.number { (usage::cost(&spend).for_people(look)) }
                    }
                }
            }
        }
    };
    html::opening("Sessions", &[]) + &content.0 + &context.page_closing(true, &[])
}

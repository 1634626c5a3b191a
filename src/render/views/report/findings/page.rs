//! The findings on a page. In a site each example leads to its event, and "More" to a page.

use maud::{Markup, html};

use super::{COMMANDS_NOTE, Example, HEADING, NOTE, words};
use crate::analysis::findings::{Finding, Habit};
use crate::render::views::addresses;
use crate::render::views::context::Context;
use crate::render::views::report::evidence::spend;
use crate::render::views::report::evidence::tools::Part;
use crate::render::write::inert;
use crate::render::write::look::Look;
use crate::session::Cause;

pub fn render(findings: &[Finding<'_>], context: &Context<'_>) -> Markup {
    html! {
        @if !findings.is_empty() {
            section.card {
                h2 { (HEADING) }
                ol.findings { @for (position, each) in findings.iter().enumerate() { (finding(each, position, context)) } }
                p.note { (NOTE) @if context.site.is_none() { " " (COMMANDS_NOTE) } }
            }
        }
    }
}

fn finding(finding: &Finding<'_>, position: usize, context: &Context<'_>) -> Markup {
    let words = words(finding, context.look);
    html! {
        li {
            b { (inert::line(&words.heading())) }
            @for statement in &words.evidence {
                p { (inert::line(&statement.sentence)) }
                @if let Some(quote) = &statement.quote { p.quote { code { (inert::line(quote)) } } }
            }
            p { em { (words.action) } }
            ul.note { @for each in &words.examples { li { (example(each, context)) } } }
            @if let Some((address, name)) = context.site.and_then(|_| more(finding, position, context.look)) {
                p.note { "More: " a href=(address) { (inert::line(&name)) } }
            } @else if let Some(command) = &words.command {
                p.note { "More: " code { (inert::line(command)) } }
            }
        }
    }
}

fn example(example: &Example<'_>, context: &Context<'_>) -> Markup {
    let look = context.look;
    html! {
        @match context.site.and_then(|_| addresses::session(example.session, Some(example.event))) {
            Some(address) => {
                (inert::line(look.short_id(&example.session.id))) ": "
                a href=(address) { (example.what) }
                (example.circumstance)
            }
            None => (inert::line(&example.text(look))),
        }
    }
}

/// The place in a site that shows more, and its name.
fn more(finding: &Finding<'_>, position: usize, look: &Look) -> Option<(String, String)> {
    let habit = match finding {
        Finding::Costly(habit) => habit,
        Finding::Failure(_) => return Some((Part::Findings.address(position), "further examples".to_owned())),
        Finding::Slow(_) => return Some((Part::Findings.address(position), "its longest runs".to_owned())),
    };
    let of_worst = |place: &str| {
        let session = habit.worst.session;
        let name = format!("the {place} of {}", look.short_id(&session.id));
        Some((format!("{}#{place}", addresses::session(session, None)?), name))
    };
    match habit.habit {
        Habit::CacheMisses(_) => Some((spend::address(spend::MISSES), "the costliest misses".to_owned())),
        Habit::OutsizedResults => Some((spend::address(Cause::ToolResult.name()), "the costliest results".to_owned())),
        Habit::LongSessions | Habit::LongContext | Habit::HeavyInstructions | Habit::UnusedServers => of_worst("spend"),
        Habit::FailingCommand => of_worst("overview"),
        Habit::FastTier => None,
    }
}

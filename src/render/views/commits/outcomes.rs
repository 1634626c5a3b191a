//! The outcomes on a page. In a site, each leads to its section of the page of commits.

use maud::{Markup, html};

use super::tables::{OutcomeLine, Outcomes};
use crate::analysis::shipping::Outcome;
use crate::render::views::addresses::COMMITS;
use crate::render::views::context::Context;
use crate::render::views::usage::cost;
use crate::render::write::charts::{self, Share};
use crate::render::write::human;
use crate::render::write::table::Table;

fn address(outcome: Outcome, context: &Context<'_>) -> Option<String> {
    context.site.map(|_| format!("{COMMITS}#{}", outcome.name()))
}

pub fn table<'a>(outcomes: &'a Outcomes, context: &Context<'_>) -> Table<'a> {
    outcomes.with_calls().linked("Outcome", outcomes.lines_with_calls().map(|(outcome, _)| address(outcome, context)))
}

/// One bar, divided by cost, or by tokens if nothing has a price.
pub fn chart(outcomes: &Outcomes, context: &Context<'_>) -> Markup {
    let is_priced = outcomes.lines_with_calls().any(|(_, line)| line.share.is_some());
    let share = |(outcome, line): (Outcome, &OutcomeLine)| {
        let (size, amount) = match is_priced {
            true => (line.spend.cost.unwrap_or_default().billionths(), cost(&line.spend).for_people(context.look)),
            false => (line.spend.tokens(), format!("{} tokens", human::tokens(line.spend.tokens()))),
        };
        let percent = line.share.map(|share| format!(" ({})", human::percent(share))).unwrap_or_default();
        let label = format!("{} {amount}{percent}", outcome.name());
        Share { class: colour(outcome), label, size, link: address(outcome, context) }
    };
    let shares: Vec<Share> = outcomes.lines_with_calls().map(share).filter(|share| share.size > 0).collect();
    html! { @if !shares.is_empty() { (charts::band("Cost by what it led to", &shares)) } }
}

/// The style sheet's class.
fn colour(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Shipped => "series-2",
        Outcome::Unmerged => "series-0",
        Outcome::NotInClone => "series-4",
        Outcome::Uncommitted => "series-1",
        Outcome::AfterEdits => "series-3",
        Outcome::NoEdits => "series-5",
        Outcome::OtherRepo => "user",
    }
}

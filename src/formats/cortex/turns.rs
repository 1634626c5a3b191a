//! Finds a person's prompts among the requests of a session, and the turn that each starts.

use super::exchange::Exchange;
use crate::formats::agents::claude_code::prompts::Cue;
use crate::formats::index::Turns;
use crate::session::{Role, SharedSort, Span, Text, Turn};

/// The turns, and the title of the first prompt.
pub fn turns(exchanges: &[Exchange<'_>]) -> (Turns, Option<Text>) {
    let work: Vec<&Exchange<'_>> =
        exchanges.iter().filter(|exchange| exchange.is_work && !asks_for_suggestion(exchange)).collect();
    let mut turns = Vec::new();
    let mut title = None;
    let mut previous = None;
    for exchange in work.iter().filter(|exchange| exchange.subagent().is_none()) {
        if let Some(prompt) = new_prompt(exchange, previous) {
            title.get_or_insert_with(|| prompt.clone());
            let span = Span::new(exchange.first.at, exchange.first.at);
            turns.push(Turn { span, abandoned: false, skill: exchange.sent().skill() });
        }
        previous = Some(*exchange);
    }
    turns.shared_sort_by_key(|turn| turn.span.start);
    // A turn lasts as long as the calls that started in it.
    for span in work.iter().map(|exchange| exchange.span()).filter(|span| span.start.is_some()) {
        let begun = turns.partition_point(|turn| turn.span.start <= span.start);
        if let Some(turn) = turns[..begun].last_mut() {
            turn.span.include(span.end);
        }
    }
    (Turns::by_time(turns), title)
}

/// The main agent is asked what the user might type next, after its turn is over.
fn asks_for_suggestion(exchange: &Exchange<'_>) -> bool {
    let last_from_user = exchange.sent().body.iter().rfind(|message| message.role == Role::User);
    exchange.subagent().is_none() && last_from_user.is_some_and(|message| message.cue == Cue::Suggestion)
}

/// The title of the request's last user message, if that is new and a person's.
fn new_prompt<'a>(exchange: &Exchange<'a>, previous: Option<&Exchange<'_>>) -> Option<&'a Text> {
    let mut new = exchange.sent().body.tail(exchange.resent_from(previous));
    let (_, message) = new.rfind(|(_, message)| message.role == Role::User)?;
    message.title.as_ref()
}

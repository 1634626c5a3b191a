//! Finds the user's turns in a main thread. Tasks are not turns: one can have no prompt, or several.

use super::event::{Event, Kind};
use crate::session::{Span, Turn};

pub struct Turns<'a> {
    /// Each turn, with the position of its first line.
    pub turns: Vec<(usize, Turn)>,
    pub first_prompt: Option<&'a str>,
}

/// `inherited` tells for each event whether it is a copy.
pub fn turns<'a>(events: &[&'a Event], inherited: &[bool]) -> Turns<'a> {
    let has_prompt_events = events.iter().any(|event| matches!(event.kind, Kind::Prompt(_)));
    let prompt = |event: &'a Event| match &event.kind {
        Kind::Prompt(title) => Some(title.as_deref()),
        Kind::UserMessage(title) if !has_prompt_events => Some(title.as_deref()),
        _ => None,
    };
    let mut turns: Vec<(usize, Turn)> = Vec::new();
    // Where the next prompt's turn would begin: at its task's start, or at the message that repeats it.
    let mut lead_in = None;
    let mut is_open = false;
    // For each task still in the conversation, the number of turns before it.
    let mut tasks = Vec::new();
    for (line, event) in events.iter().enumerate().filter(|(line, _)| !inherited[*line]) {
        if prompt(event).is_some() {
            let first = lead_in.take().unwrap_or(line);
            turns.push((first, Turn { span: Span::new(events[first].at, event.at), abandoned: false }));
            is_open = true;
            continue;
        }
        match &event.kind {
            Kind::TaskStart(_) => {
                (lead_in, is_open) = (Some(line), false);
                tasks.push(turns.len());
            }
            Kind::UserMessage(_) => lead_in = lead_in.or(Some(line)),
            Kind::ModelItem | Kind::ToolOutput | Kind::TaskEnd => {
                if let Some((_, turn)) = turns.last_mut().filter(|_| is_open) {
                    turn.span = Span::new(turn.span.start, event.at.max(turn.span.end));
                }
                lead_in = None;
                is_open &= !matches!(event.kind, Kind::TaskEnd);
            }
            Kind::RolledBack { tasks: count } => {
                let first = tasks.split_off(tasks.len().saturating_sub(*count as usize)).first().copied();
                turns.iter_mut().skip(first.unwrap_or(usize::MAX)).for_each(|(_, turn)| turn.abandoned = true);
            }
            Kind::Header(header) => {
                let reverted =
                    header.base.as_ref().filter(|(thread, _)| *thread == header.id).map(|(_, ordinal)| *ordinal);
                let is_reverted =
                    |first: usize| events[first].ordinal.zip(reverted).is_some_and(|(ordinal, from)| ordinal >= from);
                turns
                    .iter_mut()
                    .rev()
                    .take_while(|(first, _)| is_reverted(*first))
                    .for_each(|(_, turn)| turn.abandoned = true);
            }
            _ => {}
        }
    }
    let own_prompts = events.iter().zip(inherited).filter(|(_, inherited)| !**inherited).map(|(event, _)| event);
    Turns { turns, first_prompt: own_prompts.chain(events).find_map(|event| prompt(event)?) }
}

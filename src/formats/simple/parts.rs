//! Joins messages with their parts, for formats that store each part as a record of its own.

use std::collections::BTreeMap;

use super::entry::{self, Fact, Response, Speaker};
use super::line::Line;
use super::states::Copies;
use crate::formats::shared::hash::mix;
use crate::session::SharedSort;

/// Puts each part after its message, and completes the message's facts.
pub fn join<'a>(lines: Vec<Line<'a>>, copies: &mut Copies) -> Vec<Line<'a>> {
    let mut messages = Vec::with_capacity(lines.len());
    let mut parts: BTreeMap<u64, Vec<Line<'a>>> = BTreeMap::new();
    for line in lines {
        match line.entry.heading.whole {
            Some(message) => parts.entry(message).or_default().push(line),
            None => messages.push(line),
        }
    }
    if parts.is_empty() {
        return messages;
    }
    let mut joined = Vec::new();
    for mut message in messages {
        let mut own = parts.remove(&message.entry.heading.id).unwrap_or_default();
        own.shared_sort_by_key(|part| part.sequence);
        match entry::speaker(&message.facts) {
            Some(speaker) => complete(&mut message, speaker, &own),
            // The copy of the message that counts holds its parts itself.
            None => copies.events += std::mem::take(&mut own).len() as u64,
        }
        for part in &mut own {
            part.clock = message.clock;
            part.sequence = message.sequence;
            part.is_inherited = message.is_inherited;
        }
        joined.push(message);
        joined.append(&mut own);
    }
    // The usage of a message that was lost is still in its parts.
    for mut part in parts.into_values().flatten() {
        let calls: Vec<Response> = steps(&part).cloned().collect();
        part.replace_calls(calls);
        joined.push(part);
    }
    joined
}

fn steps<'l>(part: &'l Line<'_>) -> impl Iterator<Item = &'l Response> {
    part.facts.iter().filter_map(|fact| if let Fact::Step(step) = fact { Some(&**step) } else { None })
}

fn complete(message: &mut Line<'_>, speaker: Speaker, parts: &[Line<'_>]) {
    let facts = || parts.iter().flat_map(|part| part.facts.iter());
    if speaker == Speaker::User {
        let words = facts().filter_map(|fact| if let Fact::Words(title) = fact { Some(title.clone()) } else { None });
        if let Some(title) = words.reduce(Option::or) {
            message.facts.to_mut().push(Fact::Prompt(title));
        }
        return;
    }
    let Some(mut call) = message.calls().next().cloned() else { return };
    // A message's own end includes its tools.
    let answered = facts().filter_map(|fact| if let Fact::Answering(at) = fact { Some(*at) } else { None }).max();
    call.end = answered.or(call.end);
    let steps: Vec<&Response> = parts.iter().flat_map(steps).filter(|step| step.usage.is_some()).collect();
    if steps.len() < 2 && (steps.is_empty() || call.usage.is_some()) {
        message.replace_calls([call]);
        return;
    }
    let as_call = |(step, number): (&Response, u64)| Response {
        key: mix(call.key, number),
        usage: step.usage,
        cost: step.cost,
        ..call.clone()
    };
    message.replace_calls(steps.into_iter().zip(0..).map(as_call));
}

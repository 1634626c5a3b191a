//! Makes an agent's stack as large as its next prompt. Sizes come from the counters, and characters only divide them.

use std::collections::BTreeMap;

use super::bill::divide;
use super::stack::Stack;
use crate::session::{Addition, Call, Cause, ContextEntry, EventNo, Label, Nature, Purpose, Text};

const CHARS_PER_TOKEN: u64 = 3;

/// The tokens of instructions that an agent usually opens with. Where it starts in mid-conversation, anything more is
/// taken for history.
const USUAL_INSTRUCTIONS: u64 = 25_000;

/// The characters of instructions, by their target.
type Instructions = BTreeMap<Option<Text>, u64>;

#[derive(Default)]
pub struct Context<'a> {
    pub stack: Stack,
    previous: Option<&'a Call>,
    /// The instructions that the agent opened with. The definitions are updated when they change.
    definitions: Instructions,
    guidance: Instructions,
}

impl<'a> Context<'a> {
    /// `new` has arrived since the previous call, and `compaction` is the latest since then.
    pub fn grow(&mut self, call: &'a Call, size: u64, mut new: Vec<ContextEntry>, compaction: Option<EventNo>) {
        self.redefine(&mut new);
        if let Some(compaction) = compaction {
            new.retain(|entry| entry.event >= compaction || entry.nature == Nature::Gap);
        }
        match (self.previous.replace(call), compaction) {
            (None, _) => self.open(call, size, new),
            (Some(_), Some(compaction)) => self.compact(call, size, new, compaction),
            (Some(previous), None) => self.extend(previous, call, size, new),
        }
    }

    /// A definition replaces the one before it, so only what it adds is new.
    fn redefine(&mut self, new: &mut Vec<ContextEntry>) {
        let is_definition = |entry: &mut ContextEntry| entry.nature == Nature::Definition;
        let mut latest: BTreeMap<Option<Text>, ContextEntry> = BTreeMap::new();
        for mut entry in new.extract_if(.., is_definition) {
            let same_request = latest.get(&entry.label.target).filter(|earlier| earlier.event == entry.event);
            entry.chars += same_request.map_or(0, |earlier| earlier.chars);
            latest.insert(entry.label.target.clone(), entry);
        }
        for (target, entry) in latest {
            let known = self.definitions.entry(target).or_default();
            let added = entry.chars.saturating_sub(*known);
            *known += added;
            new.push(ContextEntry { chars: added, ..entry });
        }
    }

    fn open(&mut self, call: &Call, size: u64, new: Vec<ContextEntry>) {
        let is_midway = call.purpose == Purpose::Compaction || new.iter().any(|entry| entry.nature == Nature::Gap);
        let mut visible = Vec::new();
        for entry in new {
            match entry.nature {
                Nature::Guidance => *self.guidance.entry(entry.label.target).or_default() += entry.chars,
                Nature::Message | Nature::ResponseOf(_) => visible.push(entry),
                Nature::Definition | Nature::Gap => {}
            }
        }
        let visible_size = size.min(tokens(total_chars(&visible)));
        let targets: Vec<(&Option<Text>, &u64)> = self.definitions.iter().chain(&self.guidance).collect();
        let recorded = tokens(targets.iter().map(|(_, chars)| **chars).sum());
        let are_all_recorded = self.definitions.contains_key(&Some(Text::stand_in(Addition::SYSTEM)));
        let most = match (is_midway, are_all_recorded) {
            (false, _) => u64::MAX,
            (true, true) => recorded,
            (true, false) => USUAL_INSTRUCTIONS,
        };
        let instructions = most.min(size - visible_size);
        // Without the system prompt, the parts that were recorded must not pass for the whole.
        let named = if are_all_recorded && recorded > 0 { instructions } else { instructions.min(recorded) };
        let weights: Vec<f64> = targets.iter().map(|(_, chars)| **chars as f64).collect();

        self.stack.push(call.agent, call.event, Label::of(Cause::Instructions), instructions - named);
        for ((target, _), size) in targets.into_iter().zip(divide(named, &weights)) {
            self.stack.push(
                call.agent,
                call.event,
                Label { target: target.clone(), ..Label::of(Cause::Instructions) },
                size,
            );
        }
        self.stack.push(call.agent, call.event, Label::of(Cause::History), size - visible_size - instructions);
        self.share(call, visible_size, visible);
    }

    /// A summary can be encrypted, or come with some of the old messages, so it takes what the others leave.
    fn compact(&mut self, call: &Call, size: u64, mut new: Vec<ContextEntry>, compaction: EventNo) {
        self.stack.keep_instructions();
        self.stack.shrink_to(size);
        let room = size - self.stack.size();
        let summaries: Vec<ContextEntry> = new.extract_if(.., |entry| entry.label.cause == Cause::Summary).collect();
        // Programs send their guidance again, and its first copy has been kept.
        let is_repeated =
            |entry: &ContextEntry| entry.nature == Nature::Guidance && self.guidance.contains_key(&entry.label.target);
        new.retain(|entry| !is_repeated(entry) && entry.nature != Nature::ResponseOf(compaction));
        let weights = [total_chars(&summaries) as f64, total_chars(&new) as f64];
        let later = tokens(total_chars(&new)).min(divide(room, &weights)[1]);
        let event = summaries.last().map_or(compaction, |summary| summary.event);
        self.stack.push(call.agent, event, Label::of(Cause::Summary), room - later);
        self.share(call, later, new);
    }

    fn extend(&mut self, previous: &Call, call: &Call, size: u64, mut new: Vec<ContextEntry>) {
        self.stack.shrink_to(size);
        let growth = size - self.stack.size();
        let is_response = |entry: &mut ContextEntry| entry.nature == Nature::ResponseOf(previous.event);
        let response: Vec<ContextEntry> = new.extract_if(.., is_response).collect();
        let output = previous.usage.get().map_or(0, |usage| usage.output);
        let label = Label::of(Cause::Response);
        if previous.incomplete {
            // The previous call's count of output is only a lower bound.
            let chars = total_chars(&response).max(output * CHARS_PER_TOKEN);
            new.insert(0, ContextEntry { event: previous.event, label, chars, nature: Nature::Message });
        } else {
            self.stack.push(call.agent, previous.event, label, output.min(growth));
        }
        self.share(call, size - self.stack.size(), new);
    }

    fn share(&mut self, call: &Call, size: u64, entries: Vec<ContextEntry>) {
        if total_chars(&entries) == 0 {
            return self.stack.push(call.agent, call.event, Label::other("unexplained"), size);
        }
        let weights: Vec<f64> = entries.iter().map(|entry| entry.chars as f64).collect();
        for (entry, size) in entries.into_iter().zip(divide(size, &weights)) {
            self.stack.push(call.agent, entry.event, entry.label, size);
        }
    }
}

fn total_chars(entries: &[ContextEntry]) -> u64 {
    entries.iter().map(|entry| entry.chars).sum()
}

fn tokens(chars: u64) -> u64 {
    chars.div_ceil(CHARS_PER_TOKEN)
}

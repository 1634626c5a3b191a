//! A line: one record of a session, in the state that counts.

use std::borrow::Cow;

use super::entry::{self, Entry, Fact, Response};
use crate::formats::places::EventRef;
use crate::session::{Name, Purpose, Time};

pub struct Line<'a> {
    pub place: EventRef,
    pub entry: &'a Entry,
    /// The entry's facts, completed by what its other states and its parts tell.
    pub facts: Cow<'a, [Fact]>,
    /// The subagent's id, or `None` for the main agent.
    pub agent: Option<&'a Name>,
    /// The time that orders the line: its own, but never earlier than that of its agent's previous line in its file.
    pub clock: Option<Time>,
    pub sequence: u64,
    pub is_inherited: bool,
    pub is_abandoned: bool,
}

impl Line<'_> {
    pub fn at(&self) -> Option<Time> {
        self.entry.heading.at
    }

    pub fn calls(&self) -> impl Iterator<Item = &Response> {
        entry::calls(&self.facts)
    }

    pub fn replace_calls(&mut self, calls: impl IntoIterator<Item = Response>) {
        let facts = self.facts.to_mut();
        facts.retain(|fact| !matches!(fact, Fact::Call(_)));
        facts.extend(calls.into_iter().map(|call| Fact::Call(Box::new(call))));
    }

    pub fn is_prompt(&self) -> bool {
        self.facts.iter().any(|fact| matches!(fact, Fact::Prompt(_)))
    }

    pub fn skill(&self) -> Option<&Name> {
        self.facts.iter().find_map(|fact| if let Fact::Skill(skill) = fact { Some(skill) } else { None })
    }

    /// When the agent's work in this line ended, if the line tells of any work and is not mere bookkeeping.
    pub fn end_of_work(&self) -> Option<Time> {
        let end = |fact: &Fact| match fact {
            Fact::Call(call) if call.purpose == Purpose::Work => call.end.max(self.entry.until),
            Fact::Input => self.entry.until,
            _ => None,
        };
        self.facts.iter().filter_map(end).max()
    }
}

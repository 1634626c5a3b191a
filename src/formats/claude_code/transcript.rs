//! One agent's log once the copies are settled: each line with its event, and whether the agent inherited it.

use super::event::{Event, MODEL_CALLS};
use super::log::{Draft, Log};
use crate::formats::places::{EventRef, Fragment};

pub struct Transcript<'l, 'a> {
    pub log: &'l Log<'a>,
    pub lines: Vec<TranscriptLine<'l, 'a>>,
}

#[derive(Clone, Copy)]
pub struct TranscriptLine<'l, 'a> {
    pub place: EventRef,
    pub event: &'a Event,
    pub is_inherited: bool,
    /// The response that this line is the first line of.
    pub opens: Option<&'l Draft<'a>>,
}

impl<'l, 'a> Transcript<'l, 'a> {
    pub fn new(log: &'l Log<'a>, fragments: &[Fragment<'a, Event>]) -> Self {
        let inherited = log.lines_around(fragments, |draft| !draft.is_owned);
        let lines = log.lines.iter().enumerate().map(|(position, line)| TranscriptLine {
            place: line.place,
            event: line.place.of(fragments),
            is_inherited: inherited[position],
            opens: log.drafts.get(line.draft as usize).filter(|draft| draft.line as usize == position),
        });
        Transcript { log, lines: lines.collect() }
    }

    /// `None` is the main agent. A teammate goes by the id of its own session.
    pub fn agent(&self) -> Option<&'a str> {
        let context = self.log.context;
        context.agent.as_deref().or(self.log.lead.map(|_| &*context.session))
    }

    /// Whether this is the main agent of a session that has joined its lead's session.
    pub fn is_teammate(&self) -> bool {
        self.log.lead.is_some() && self.log.context.agent.is_none()
    }

    pub fn is_model_calls(&self) -> bool {
        self.agent() == Some(MODEL_CALLS)
    }

    /// Whether the transcript holds more than bookkeeping.
    pub fn converses(&self) -> bool {
        self.lines.iter().any(|line| !line.event.kind.is_bookkeeping())
    }

    pub fn own_events(&self) -> impl Iterator<Item = &'a Event> {
        self.lines.iter().filter(|line| !line.is_inherited).map(|line| line.event)
    }
}

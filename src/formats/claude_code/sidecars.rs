//! What is said about subagents outside their own lines.

use foldhash::HashMap;

use super::event::{Event, Kind, Mark, Meta};
use crate::formats::places::{EventRef, Fragment};

#[derive(Default)]
pub struct Sidecars<'a> {
    /// The subagents' descriptions, by session and agent. The session is empty where the path does not tell it.
    metas: HashMap<(&'a str, &'a str), &'a Meta>,
}

impl<'a> Sidecars<'a> {
    pub fn gather(fragments: &[Fragment<'a, Event>]) -> Self {
        let mut sidecars = Sidecars::default();
        for (_, event) in EventRef::all(fragments) {
            if matches!(event.kind, Kind::Sidecar | Kind::Bookkeeping) {
                sidecars.add(event);
            }
        }
        sidecars
    }

    fn add(&mut self, event: &'a Event) {
        for mark in event.marks() {
            if let (Mark::Meta(meta), Some(agent)) = (mark, &event.context.agent) {
                self.metas.insert((&event.context.session, agent), meta);
            }
        }
    }

    pub fn meta(&self, session: &'a str, agent: &'a str) -> Option<&'a Meta> {
        self.metas.get(&(session, agent)).or_else(|| self.metas.get(&("", agent))).copied()
    }
}

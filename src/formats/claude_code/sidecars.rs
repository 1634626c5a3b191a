//! What is said about sessions outside their own lines.

use foldhash::HashMap;

use super::event::{Event, Kind, Mark, Meta};
use crate::formats::places::{EventRef, Fragment};
use crate::session::Text;

#[derive(Default)]
pub struct Sidecars<'a> {
    /// By the line that they were written for. They are normally found in a later session's file.
    titles: HashMap<u64, &'a Text>,
    /// By session and agent. The session is empty where the path does not tell it.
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
            if let Mark::SummaryTitle { leaf, title } = mark {
                self.titles.insert(*leaf, title);
            }
            if let (Mark::Meta(meta), Some(agent)) = (mark, &event.context.agent) {
                self.metas.insert((&event.context.session, agent), meta);
            }
        }
    }

    pub fn title_for(&self, line: &Event) -> Option<&'a Text> {
        self.titles.get(&line.id).copied()
    }

    pub fn meta(&self, session: &'a str, agent: &'a str) -> Option<&'a Meta> {
        self.metas.get(&(session, agent)).or_else(|| self.metas.get(&("", agent))).copied()
    }
}

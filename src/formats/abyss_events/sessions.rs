//! Gathers the events of all files into sessions, and keeps one copy of each.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::event::{Event, Record, TurnId};
use super::index;
use super::ordered::{Aliases, Found, Ordered};
use crate::formats::Ties;
use crate::formats::capture::history::{Lineage, lineage_key};
use crate::formats::index::Resolved;
use crate::formats::places::{EventRef, Fragment};
use crate::formats::reader::ResolveReport;
use crate::formats::shared::hash::hash;
use crate::session::Name;

pub fn tie(file: &Fragment<'_, Record>, ties: &mut Ties) {
    for record in file.events {
        let Some(event) = record.event() else {
            // Only all the pages of a list together show whether it is complete, so they are tied.
            ties.add(hash("pages of Abyss events"));
            continue;
        };
        ties.add_session(&event.context.session);
        ties.add(hash(&event.id));
        let sends_history = !event.is_response && event.previous.is_none();
        if sends_history && event.purpose.is_none() && event.context.subagent.is_none() {
            ties.keys.extend(lineage_key(&event.sent));
        }
    }
}

pub fn resolve(fragments: &[Fragment<'_, Record>], report: &mut ResolveReport) -> Vec<Resolved> {
    note_unfinished_list(fragments, report);
    let events = EventRef::all(fragments).filter_map(|(place, record)| Some((place, record.event()?)));
    let mut events: Vec<Found<'_>> = events.collect();
    events.par_sort_by_key(|&(_, event)| (&event.id, shortcomings(event)));

    let mut sessions: BTreeMap<(&Name, &Name), Vec<Found<'_>>> = BTreeMap::new();
    let mut aliases = Aliases::default();
    for copies in events.chunk_by(|(_, a), (_, b)| a.id == b.id) {
        let (place, kept) = copies[0];
        sessions.entry((&kept.context.agent, &kept.context.session)).or_default().push((place, kept));
        for (_, copy) in &copies[1..] {
            report.duplicate_events += 1;
            report.duplicate_calls += u64::from(copy.is_response);
            aliases.add(kept, copy);
        }
    }
    let sessions: Vec<_> = sessions.into_par_iter().map(|(_, events)| Ordered::new(events, &aliases)).collect();
    let lineage = Lineage::new(
        sessions.iter().filter_map(|session| Some(&session.main_requests().next()?.1.sent)),
        sessions.iter().flat_map(Ordered::main_requests).map(|(_, event)| (event.at, &event.sent)),
    );
    sessions.into_par_iter().map(|session| index::build(&session, fragments, &lineage)).collect()
}

/// Ranks the copies of an event. The one with bodies wins, then the earlier, then the one that declares more.
fn shortcomings(event: &Event) -> impl Ord + use<> {
    let lacks_turn = !matches!(event.turn, Some(TurnId::Declared(_)));
    (event.content, event.at.is_none(), event.at, lacks_turn, event.context.stream.is_none())
}

fn note_unfinished_list(fragments: &[Fragment<'_, Record>], report: &mut ResolveReport) {
    let has_page = |wanted: bool| {
        EventRef::all(fragments).any(|(_, record)| matches!(record, Record::Page { has_more } if *has_more == wanted))
    };
    if has_page(true) && !has_page(false) {
        let note = "The saved list of Abyss events stops before its last page; older events are missing.";
        report.notes.push(note.into());
    }
}

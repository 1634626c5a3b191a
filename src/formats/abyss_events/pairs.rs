//! Which request each response answers.

use foldhash::HashMap;

use super::event::{Event, TurnId};
use crate::session::Name;

/// The positions of a call's events. Either side can be missing, and then both are the same.
#[derive(Clone, Copy)]
pub struct Pair {
    pub first: usize,
    pub last: usize,
}

impl Pair {
    pub fn is_whole(self) -> bool {
        self.first != self.last
    }
}

/// What a request and its response have in common.
#[derive(PartialEq, Eq, Hash)]
enum PairKey<'a> {
    Response(u64),
    /// Without ids, a response answers the latest request of its kind.
    Kind {
        model: &'a Name,
        stream: &'a Option<Name>,
        subagent: &'a Option<Name>,
        turn: Option<TurnId>,
    },
}

/// The calls' pairs of events, in order of their first events.
pub fn pairs(events: &[&Event]) -> Vec<Pair> {
    let mut pairs: Vec<Pair> = Vec::new();
    let mut unpaired: HashMap<PairKey<'_>, Vec<usize>> = HashMap::default();
    for (position, event) in events.iter().enumerate() {
        let context = &event.context;
        let kind = PairKey::Kind {
            model: &context.model,
            stream: &context.stream,
            subagent: &context.subagent,
            turn: event.turn,
        };
        let waiting = unpaired.entry(event.response.map_or(kind, PairKey::Response)).or_default();
        if let Some(pair) = waiting.pop_if(|pair| events[pairs[*pair].first].is_response != event.is_response) {
            pairs[pair].last = position;
            continue;
        }
        // Only an id can join a response to a request that was stamped later.
        if !event.is_response || event.response.is_some() {
            waiting.push(pairs.len());
        }
        pairs.push(Pair { first: position, last: position });
    }
    pairs
}

//! Puts a session's events in turns and in timeline order. Their order in the input cannot matter.

use foldhash::HashMap;

use super::event::{Event, TurnId};
use super::streams::Streams;
use crate::formats::places::EventRef;
use crate::session::{Name, Turn};

pub type Found<'a> = (EventRef, &'a Event);

/// The agent's own ids for the turns that a stored copy knows only by the backend's key, session by session.
#[derive(Default)]
pub struct Aliases(HashMap<(Name, TurnId), TurnId>);

impl Aliases {
    /// Learns from two copies of one event.
    pub fn add(&mut self, kept: &Event, copy: &Event) {
        if let (Some(declared @ TurnId::Declared(_)), Some(assigned @ TurnId::Assigned(_)))
        | (Some(assigned @ TurnId::Assigned(_)), Some(declared @ TurnId::Declared(_))) = (kept.turn, copy.turn)
        {
            self.0.insert((kept.context.session.clone(), assigned), declared);
        }
    }

    fn turn_of(&self, event: &Event) -> Option<TurnId> {
        let id = event.turn?;
        Some(self.0.get(&(event.context.session.clone(), id)).copied().unwrap_or(id))
    }
}

/// A session's events, turn by turn and within a turn by time.
pub struct Ordered<'a> {
    pub places: Vec<EventRef>,
    pub events: Vec<&'a Event>,
    /// The turns, each with the position of its first event.
    pub turns: Vec<(usize, Turn)>,
    pub streams: Streams<'a>,
}

impl<'a> Ordered<'a> {
    pub fn new(mut events: Vec<Found<'a>>, aliases: &Aliases) -> Self {
        events.sort_by(|(_, a), (_, b)| a.order().cmp(&b.order()));
        let mut ordered =
            Ordered { places: Vec::new(), events: Vec::new(), turns: Vec::new(), streams: Streams::default() };
        for in_turn in by_turn(events, aliases) {
            let mut turn = Turn::default();
            let first = ordered.events.len();
            for (place, event) in in_turn {
                turn.span.include(event.at);
                ordered.places.push(place);
                ordered.events.push(event);
            }
            ordered.turns.push((first, turn));
        }
        ordered.streams = Streams::new(&ordered.events);
        if ordered.events.iter().all(|event| event.turn.is_none()) {
            ordered.find_turns_by_prompts();
        }
        ordered.find_skills();
        ordered
    }

    /// A turn's first request says what the turn began with.
    fn find_skills(&mut self) {
        let mut openings: Vec<_> = (self.main_requests())
            .map(|(position, event)| (self.turns.partition_point(|(first, _)| *first <= position), event))
            .collect();
        openings.dedup_by_key(|(begun, _)| *begun);
        for (begun, event) in openings {
            if let Some((_, turn)) = self.turns[..begun].last_mut() {
                turn.skill = event.sent.skill();
            }
        }
    }

    /// Without ids, each request that brings a person's new prompt starts a turn. One that is sent again does not.
    fn find_turns_by_prompts(&mut self) {
        let mut prompts: Vec<_> = self.main_requests().filter(|(_, event)| event.new_prompt().is_some()).collect();
        prompts.dedup_by_key(|(_, event)| (event.previous, event.sent.body.len(), event.new_prompt().cloned()));
        // What came before the first prompt belongs to its turn.
        let starts: Vec<usize> = [0].into_iter().chain(prompts.iter().skip(1).map(|(position, _)| *position)).collect();
        self.turns.clear();
        for (number, &start) in starts.iter().enumerate() {
            let mut turn = Turn::default();
            for event in &self.events[start..starts.get(number + 1).copied().unwrap_or(self.events.len())] {
                turn.span.include(event.at);
            }
            self.turns.push((start, turn));
        }
    }

    /// The requests of the main agent's own work, each with its position.
    pub fn main_requests(&self) -> impl Iterator<Item = (usize, &'a Event)> {
        self.events.iter().copied().enumerate().filter(|(position, event)| {
            let stream = self.streams.of(*position);
            !event.is_response && event.purpose.is_none() && stream.subagent.is_none() && !stream.is_side
        })
    }
}

/// Each id is a turn. An event without one joins the latest turn, or opens the first, which the first id then names.
fn by_turn<'a>(events: Vec<Found<'a>>, aliases: &Aliases) -> Vec<Vec<Found<'a>>> {
    let mut turns: Vec<Vec<Found<'a>>> = Vec::new();
    let mut positions: HashMap<TurnId, usize> = HashMap::default();
    for (place, event) in events {
        let named_so_far = positions.len();
        let position = match aliases.turn_of(event) {
            Some(id) => *positions.entry(id).or_insert(named_so_far),
            None => turns.len().saturating_sub(1),
        };
        if position == turns.len() {
            turns.push(Vec::new());
        }
        turns[position].push((place, event));
    }
    turns
}

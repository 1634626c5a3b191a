//! Which stream each event of a session is in, and which request each response answers. Only ids decide.

use foldhash::HashMap;

use super::event::{Event, TurnId};

#[derive(Clone, Copy)]
pub struct Stream<'a> {
    /// `None` for the main agent and for side requests.
    pub subagent: Option<&'a str>,
    pub is_side: bool,
}

pub struct Threads<'a> {
    /// Numbered as they open.
    pub streams: Vec<Stream<'a>>,
    /// The number of each event's stream.
    pub stream_of: Vec<usize>,
}

impl<'a> Threads<'a> {
    /// `events` are in timeline order.
    pub fn new(events: &[&'a Event]) -> Self {
        let is_placed = |event: &Event| {
            let context = &event.context;
            context.stream.is_some() || context.subagent.is_some() || matches!(event.turn, Some(TurnId::Declared(_)))
        };
        // Where an agent places its requests at all, those that it does not place are made beside its work.
        let places_requests = events.iter().any(|event| is_placed(event));
        let (mut streams, mut by_name, mut by_response) = (Vec::new(), HashMap::default(), HashMap::default());
        let stream_of = events.iter().map(|&event| {
            let (context, pointer) = (&event.context, if event.is_response { event.response } else { event.previous });
            let is_side = places_requests && !is_placed(event) && event.previous.is_none();
            let implied = (!event.names_streams && !is_side).then_some(&context.session);
            let name = context.stream.as_ref().or(context.subagent.as_ref()).or(implied).map(|name| &**name);
            let known = pointer.and_then(|pointer| by_response.get(&pointer)).or_else(|| by_name.get(name?)).copied();
            let stream = known.unwrap_or_else(|| {
                streams.push(Stream { subagent: name.filter(|name| **name != *context.session), is_side });
                by_name.extend(name.map(|name| (name, streams.len() - 1)));
                streams.len() - 1
            });
            if let Some(response) = event.response {
                by_response.entry(response).or_insert(stream);
            }
            stream
        });
        let stream_of = stream_of.collect();
        Threads { streams, stream_of }
    }

    pub fn stream(&self, event: usize) -> Stream<'a> {
        self.streams[self.stream_of[event]]
    }
}

/// The positions of a call's events. Either side can be missing, and then both are the same.
#[derive(Clone, Copy)]
pub struct Pair {
    pub first: usize,
    pub last: usize,
}

/// In order of their first events. Without ids, a response answers the latest request of its kind.
pub fn pairs(events: &[&Event]) -> Vec<Pair> {
    let (mut pairs, mut waiting) = (Vec::<Pair>::new(), HashMap::<_, Vec<usize>>::default());
    for (at, event) in events.iter().enumerate() {
        let kind = (&event.context.model, &event.context.stream, &event.context.subagent, event.turn);
        let waiting = waiting.entry(event.response.ok_or(kind)).or_default();
        match waiting.pop_if(|pair| events[pairs[*pair].first].is_response != event.is_response) {
            Some(pair) => pairs[pair].last = at,
            None => {
                waiting.extend((!event.is_response || event.response.is_some()).then_some(pairs.len()));
                pairs.push(Pair { first: at, last: at });
            }
        }
    }
    pairs
}

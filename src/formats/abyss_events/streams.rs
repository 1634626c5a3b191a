//! Which stream of conversation each event of a session is in.

use foldhash::HashMap;

use super::event::{Event, TurnId};

#[derive(Clone, Copy)]
pub struct Stream<'a> {
    /// `None` for the main agent and for side requests.
    pub subagent: Option<&'a str>,
    pub is_side: bool,
}

#[derive(Default)]
pub struct Streams<'a> {
    /// Numbered as they open.
    pub list: Vec<Stream<'a>>,
    /// The number of each event's stream.
    pub numbers: Vec<usize>,
    by_name: HashMap<&'a str, usize>,
    /// The stream that first carried each response's id.
    by_response: HashMap<u64, usize>,
}

impl<'a> Streams<'a> {
    /// `events` are in timeline order.
    pub fn new(events: &[&'a Event]) -> Self {
        // Where an agent places its requests at all, those that it does not place are made beside its work.
        let places_requests = events.iter().any(|event| is_placed(event));
        let mut streams = Streams::default();
        for event in events {
            let is_side = places_requests && !is_placed(event) && event.previous.is_none();
            streams.add(event, is_side);
        }
        streams
    }

    /// An event joins the stream of the response that it points to, else the stream that it names, else a new one.
    fn add(&mut self, event: &'a Event, is_side: bool) {
        let context = &event.context;
        let pointer = if event.is_response { event.response } else { event.previous };
        let mut name = context.stream.as_deref().or(context.subagent.as_deref());
        if name.is_none() && !event.names_streams && !is_side {
            name = Some(&context.session);
        }
        let known = pointer.and_then(|pointer| self.by_response.get(&pointer)).or_else(|| self.by_name.get(name?));
        let number = known.copied().unwrap_or(self.list.len());
        if number == self.list.len() {
            self.list.push(Stream { subagent: name.filter(|name| **name != *context.session), is_side });
            self.by_name.extend(name.map(|name| (name, number)));
        }
        if let Some(response) = event.response {
            self.by_response.entry(response).or_insert(number);
        }
        self.numbers.push(number);
    }

    /// The stream of the event at a position.
    pub fn of(&self, event: usize) -> Stream<'a> {
        self.list[self.numbers[event]]
    }
}

fn is_placed(event: &Event) -> bool {
    event.context.stream.is_some()
        || event.context.subagent.is_some()
        || matches!(event.turn, Some(TurnId::Declared(_)))
}

//! Which stream of conversation each event of a session is in.

use foldhash::{HashMap, HashSet};

use super::event::{Event, TurnId};
use crate::formats::capture::sequence::chain;
use crate::session::Role;

#[derive(Clone, Copy)]
pub struct Stream<'a> {
    /// `None` for the main agent and for side requests.
    pub subagent: Option<&'a str>,
    pub is_side: bool,
}

#[derive(Default)]
pub struct Streams<'a> {
    /// The streams, numbered in the order in which they open.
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
        // A request is *placed* if it names a stream, a subagent or a turn. If the main agent places any of its
        // requests, those that it does not place are side requests.
        let places_requests =
            events.iter().any(|event| is_placed(event) && (event.names_streams || event.context.subagent.is_none()));
        let one_offs = if places_requests { HashSet::default() } else { one_offs(events) };
        let mut streams = Streams::default();
        for event in events {
            let is_unplaced = places_requests && !is_placed(event) && event.previous.is_none();
            let is_side = is_unplaced || event.response.is_some_and(|response| one_offs.contains(&response));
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

/// The response ids of the side calls in a session whose requests name no stream or turn.
///
/// A conversation comes back with the model's answers in it. A call whose instructions no conversation has, and that
/// asked for no tool, was made beside the work: to judge a command, say, or to name the session.
fn one_offs(events: &[&Event]) -> HashSet<u64> {
    let instructions = |event: &Event| event.sent.instructions.iter().fold(0, |all, message| chain(all, message.hash));
    let requests = || events.iter().filter(|event| !event.is_response && !event.names_streams && !is_placed(event));
    let goes_on = |event: &Event| {
        let has_answers = event.sent.body.iter().any(|message| message.role == Role::Assistant);
        has_answers || !event.sent.results.is_empty() || event.previous.is_some()
    };
    let opening = |event: &Event| event.sent.body.get(0).map(|message| message.hash);
    let conversations: Vec<&Event> = requests().copied().filter(|event| goes_on(event)).collect();
    let of_conversations: HashSet<u64> = conversations.iter().map(|event| instructions(event)).collect();
    let openings: HashSet<Option<u64>> = conversations.iter().map(|event| opening(event)).collect();
    let with_tools: HashSet<u64> =
        events.iter().filter(|event| event.asked.has_tools).filter_map(|event| event.response).collect();
    let is_one_off = |event: &&&Event| {
        !conversations.is_empty()
            && !of_conversations.contains(&instructions(event))
            && !openings.contains(&opening(event))
    };
    let responses =
        requests().filter(is_one_off).filter(|event| event.purpose.is_none()).filter_map(|event| event.response);
    responses.filter(|response| !with_tools.contains(response)).collect()
}

//! Reduces a re-sent history to its new part, in time linear in what was sent.

use foldhash::HashMap;

use super::message::Message;
use super::sent::Sent;
use super::sequence::chain;
use crate::session::{Role, Time};

/// What one stream has shown so far.
#[derive(Clone, Default)]
pub struct History<'a> {
    instructions: Vec<&'a Message>,
    body: Vec<&'a Message>,
}

impl<'a> History<'a> {
    /// Takes messages that only add to the history, and returns those that have text.
    pub fn append(&mut self, messages: impl Iterator<Item = &'a Message>) -> Vec<&'a Message> {
        let new: Vec<_> = messages.filter(|message| !message.is_empty).collect();
        self.body.extend(&new);
        new
    }

    /// Takes a request that sends everything again, and returns the instructions that changed and the new messages.
    pub fn replace(&mut self, sent: &'a Sent) -> Vec<&'a Message> {
        let has_text = |message: &&Message| !message.is_empty;
        let instructions: Vec<_> = sent.instructions.iter().filter(has_text).collect();
        let body: Vec<_> = sent.body.iter().filter(has_text).collect();
        let mut new = unmatched(&self.instructions, &instructions);
        new.extend(unmatched(&self.body, &body));
        *self = History { instructions, body };
        new
    }

    /// The hash of the history's first message.
    pub fn opening(&self) -> Option<u64> {
        self.body.first().map(|message| message.hash)
    }

    /// Whether a request starts from the same first message.
    pub fn is_continued_by(&self, sent: &Sent) -> bool {
        let first = sent.body.iter().find(|message| !message.is_empty);
        self.body.first().zip(first).is_some_and(|(ours, theirs)| ours.matches(theirs))
    }
}

/// The messages of `sent` that find no match in `known`, where each match must come after the one before it.
fn unmatched<'a>(known: &[&Message], sent: &[&'a Message]) -> Vec<&'a Message> {
    let shared = known.iter().zip(sent).take_while(|(known, sent)| known.matches(sent)).count();
    if shared == sent.len() {
        return Vec::new();
    }
    let positions = Positions::of(&known[shared..]);
    let mut new = Vec::new();
    let mut cursor = 0;
    for message in &sent[shared..] {
        match positions.first_match(message, cursor) {
            Some(position) => cursor = position + 1,
            None => new.push(*message),
        }
    }
    new
}

/// Where each message stands in a history. Searching the history for each message would take quadratic time once a
/// client rewrites its start.
#[derive(Default)]
struct Positions {
    by_text: HashMap<u64, Vec<usize>>,
    by_text_and_id: HashMap<(u64, Option<u64>), Vec<usize>>,
}

impl Positions {
    fn of(history: &[&Message]) -> Positions {
        let mut positions = Positions::default();
        for (position, message) in history.iter().enumerate() {
            positions.by_text.entry(message.hash).or_default().push(position);
            positions.by_text_and_id.entry((message.hash, message.id)).or_default().push(position);
        }
        positions
    }

    /// The first position, from `from` on, of a message that [`Message::matches`] this one.
    fn first_match(&self, message: &Message, from: usize) -> Option<usize> {
        let lists = match message.id {
            Some(_) => [message.id, None].map(|id| self.by_text_and_id.get(&(message.hash, id))),
            None => [self.by_text.get(&message.hash), None],
        };
        lists.into_iter().flatten().filter_map(|list| list.get(list.partition_point(|at| *at < from))).min().copied()
    }
}

/// Finds the sessions that open with a history which another session built up.
///
/// For each answered start of a first request, the map has its hash and when a request first sent exactly that start.
#[derive(Default)]
pub struct Lineage {
    first_sent_at: HashMap<u64, Option<Time>>,
}

impl Lineage {
    /// `first` is each session's first request, with its time; `all` is every request of their main agents.
    pub fn new<'a>(first: impl Iterator<Item = &'a Sent>, all: impl Iterator<Item = (Option<Time>, &'a Sent)>) -> Self {
        let mut sought: HashMap<u64, Option<Time>> =
            first.flat_map(answered_prefixes).map(|prefix| (prefix, None)).collect();
        if sought.is_empty() {
            return Lineage::default();
        }
        for (at, sent) in all {
            let body = sent.body.iter().filter(|message| !message.is_empty);
            if let Some(earliest) = sought.get_mut(&body.fold(0, |body, message| chain(body, message.hash))) {
                *earliest = Time::earliest(*earliest, at);
            }
        }
        Lineage { first_sent_at: sought }
    }

    /// Whether a session's first request goes on from a request made before it, which must be another session's.
    pub fn is_inherited(&self, at: Option<Time>, first: &Sent) -> bool {
        answered_prefixes(first)
            .iter()
            .filter_map(|prefix| *self.first_sent_at.get(prefix)?)
            .any(|sent| Some(sent) < at)
    }
}

/// What all requests of one [`Lineage`] have in common: the messages before the model's first.
pub fn lineage_key(sent: &Sent) -> Option<u64> {
    let opening = sent.body.iter().take_while(|message| message.role != Role::Assistant);
    let hashes = opening.filter(|message| !message.is_empty).map(|message| message.hash);
    hashes.fold(None, |key, hash| Some(chain(key.unwrap_or(0), hash)))
}

/// The hash of each start of a history that the model had answered.
fn answered_prefixes(sent: &Sent) -> Vec<u64> {
    let mut prefixes = Vec::new();
    let mut prefix = 0;
    for message in sent.body.iter() {
        if message.role == Role::Assistant {
            prefixes.push(prefix);
        }
        if !message.is_empty {
            prefix = chain(prefix, message.hash);
        }
    }
    prefixes
}

/// How many of a request's new messages came from another session: all up to the model's last.
pub fn inherited_count(new: &[&Message]) -> usize {
    new.iter().rposition(|message| message.role == Role::Assistant).map_or(0, |last| last + 1)
}

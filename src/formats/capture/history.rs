//! Reduces a re-sent history to its new part, in time linear in what was sent.

use foldhash::HashMap;

use super::Sent;
use super::message::Message;
use super::sequence::chain;
use crate::session::Time;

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
        let (instructions, body): (Vec<_>, Vec<_>) =
            (sent.instructions.iter().filter(has_text).collect(), sent.body.iter().filter(has_text).collect());
        let mut new = unmatched(&self.instructions, &instructions);
        new.extend(unmatched(&self.body, &body));
        *self = History { instructions, body };
        new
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
    let (known, sent) = (&known[shared..], &sent[shared..]);
    // Searching the history for each message would be quadratic once a client has rewritten its start.
    let mut by_text: HashMap<u64, Vec<usize>> = HashMap::default();
    let mut by_id: HashMap<(u64, Option<u64>), Vec<usize>> = HashMap::default();
    for (at, message) in known.iter().enumerate().filter(|_| !sent.is_empty()) {
        by_text.entry(message.hash).or_default().push(at);
        by_id.entry((message.hash, message.id)).or_default().push(at);
    }
    let mut cursor = 0;
    let is_new = |message: &&Message| {
        let candidates = match message.id {
            Some(_) => [by_id.get(&(message.hash, message.id)), by_id.get(&(message.hash, None))],
            None => [by_text.get(&message.hash), None],
        };
        let next = candidates.into_iter().flatten().filter_map(|at| at.get(at.partition_point(|at| *at < cursor)));
        next.min().map(|at| cursor = at + 1).is_none()
    };
    sent.iter().copied().filter(is_new).collect()
}

/// Finds the sessions that open with a history which another session built up.
#[derive(Default)]
pub struct Lineage(HashMap<u64, Option<Time>>);

impl Lineage {
    /// `first` is each session's first request, with its time; `all` is every request of their main agents.
    pub fn new<'a>(first: impl Iterator<Item = &'a Sent>, all: impl Iterator<Item = (Option<Time>, &'a Sent)>) -> Self {
        let mut sought: HashMap<u64, Option<Time>> = first.flat_map(answered_prefixes).map(|at| (at, None)).collect();
        for (at, sent) in all.take(if sought.is_empty() { 0 } else { usize::MAX }) {
            let body = sent.body.iter().filter(|message| !message.is_empty);
            if let Some(earliest) = sought.get_mut(&body.fold(0, |body, message| chain(body, message.hash))) {
                *earliest = Time::earliest(*earliest, at);
            }
        }
        Lineage(sought)
    }

    /// Whether a session's first request goes on from a request made before it, which must be another session's.
    pub fn is_inherited(&self, at: Option<Time>, first: &Sent) -> bool {
        answered_prefixes(first).any(|prefix| self.0[&prefix].is_some_and(|earlier| Some(earlier) < at))
    }
}

/// The hash of each start of a history that the model had answered.
fn answered_prefixes(sent: &Sent) -> impl Iterator<Item = u64> {
    let mut prefix = 0;
    sent.body.iter().filter_map(move |message| {
        let before = prefix;
        prefix = if message.is_empty { prefix } else { chain(prefix, message.hash) };
        message.is_from("assistant").then_some(before)
    })
}

/// How many of a request's new messages came from another session: all up to the model's last.
pub fn inherited_count(new: &[&Message]) -> usize {
    new.iter().rposition(|message| message.is_from("assistant")).map_or(0, |last| last + 1)
}

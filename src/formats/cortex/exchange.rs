//! Pairs a session's requests to models with their answers, and says whose calls they are.

use foldhash::HashMap;

use super::event::{AgentRole, Event, Inference, Phase, Reply};
use crate::formats::agents::claude_code::prompts::Cue;
use crate::formats::capture::sent::{Sent, SentResult};
use crate::session::{Agent, EventNo, Role, Span};

pub type Numbered<'a> = (EventNo, &'a Event);

pub struct Exchange<'a> {
    /// The exchange's request, or its answer if the request was not captured.
    pub first: &'a Event,
    pub first_number: EventNo,
    pub answer: Option<Numbered<'a>>,
    /// The inference of `first`.
    pub inference: &'a Inference,
    /// An agent stood waiting for the exchange. Other exchanges count as usage only.
    pub is_work: bool,
}

/// A session's exchanges, in order of their first events.
pub fn exchanges<'a>(events: &[Numbered<'a>]) -> Vec<Exchange<'a>> {
    let mut exchanges: Vec<Exchange<'a>> = Vec::new();
    // The position of each exchange that has no answer yet, by its id and its direction.
    let mut unanswered: HashMap<(u64, bool), usize> = HashMap::default();
    for &(number, event) in events {
        let key = event.request.map(|request| (request, event.is_outbound));
        // A tunnel's close can carry the id of a request made through it.
        let is_answer = event.phase != Phase::Request && !(event.is_tunnel && event.inference.is_none());
        if is_answer && let Some(position) = key.and_then(|key| unanswered.remove(&key)) {
            exchanges[position].answer = Some((number, event));
        } else if let Some(inference) = &event.inference {
            if !is_answer && let Some(key) = key {
                unanswered.insert(key, exchanges.len());
            }
            let answer = is_answer.then_some((number, event));
            exchanges.push(Exchange { first: event, first_number: number, answer, inference, is_work: false });
        }
    }
    for exchange in &mut exchanges {
        exchange.is_work = exchange.holds_up_its_agent();
    }
    exchanges
}

impl<'a> Exchange<'a> {
    pub fn sent(&self) -> &'a Sent {
        &self.inference.sent
    }

    /// The exchange's answer, or its request if it has no answer.
    pub fn last(&self) -> &'a Event {
        self.answer.map_or(self.first, |(_, answer)| answer)
    }

    pub fn reply(&self) -> Option<&'a Reply> {
        let (_, answer) = self.answer?;
        answer.reply()
    }

    /// The subagent that sent the request, if one did.
    pub fn subagent(&self) -> Option<&'a str> {
        let unnamed = (self.inference.role == Some(AgentRole::Subagent)).then_some(Agent::UNNAMED);
        self.inference.subagent.as_deref().or(unnamed)
    }

    fn holds_up_its_agent(&self) -> bool {
        let is_request = self.first.is_outbound && self.first.phase == Phase::Request;
        let is_from_agent =
            self.inference.role.is_some() || self.inference.subagent.is_some() || self.first.client.is_some();
        let is_keep_alive = self.reply().is_some_and(|reply| reply.charge.is_keep_alive);
        is_request && is_from_agent && !self.is_aside() && !is_keep_alive
    }

    /// Whether the request is beside the agent's work. Requests for work offer tools. Requests for a title or a recap
    /// offer none, or use known words.
    fn is_aside(&self) -> bool {
        if self.inference.is_imported {
            return false;
        }
        let last = self.sent().body.iter().rfind(|message| message.role != Role::System);
        (self.inference.role.is_some() && !self.inference.offers_tools)
            || last.is_some_and(|message| message.cue == Cue::Aside)
    }

    pub fn span(&self) -> Span {
        let first = self.first;
        match self.answer {
            None => Span::lost(first.at),
            Some((_, answer)) if first.phase == Phase::Request => Span::new(first.at, answer.end_of(first)),
            Some(_) => Span::ending_at(first.at.zip(first.duration_ms).map(|(end, ms)| end.plus_ms(-ms)), first.at),
        }
    }

    pub fn failed(&self) -> bool {
        self.answer.is_some_and(|(_, answer)| answer.failed() || self.reply().is_none_or(|reply| reply.is_unfinished))
    }

    /// How many leading messages of this request an earlier request had too.
    pub fn resent_from(&self, earlier: Option<&Exchange<'_>>) -> usize {
        earlier.map_or(0, |earlier| self.sent().body.shared_with(&earlier.sent().body, |a, b| a.hash == b.hash))
    }

    /// The tool results after those that an earlier request had too.
    pub fn new_results(&self, earlier: Option<&Exchange<'_>>) -> impl Iterator<Item = &'a SentResult> + use<'a> {
        let results = &self.sent().results;
        let known = earlier.map_or(0, |earlier| results.shared_with(&earlier.sent().results, |a, b| a.key == b.key));
        results.tail(known).map(|(_, result)| result)
    }

    /// Whether this request sends just what an earlier request did.
    pub fn repeats(&self, earlier: &Exchange<'_>) -> bool {
        let ours = self.sent();
        let theirs = earlier.sent();
        let instructions = |sent: &'_ Sent| sent.instructions.iter().map(|message| message.hash).collect::<Vec<_>>();
        !(ours.body.is_empty() && ours.instructions.is_empty())
            && ours.body.len() == theirs.body.len()
            && self.new_results(Some(earlier)).next().is_none()
            && self.resent_from(Some(earlier)) == ours.body.len()
            && instructions(ours) == instructions(theirs)
    }
}

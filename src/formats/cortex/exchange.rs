//! Pairs a session's requests to models with their answers, and says whose calls they are.

use foldhash::HashMap;

use super::event::{Event, Inference, Phase, Reply, Role};
use crate::formats::capture::Sent;
use crate::formats::capture::message::{Cue, Outcome};
use crate::session::{Agent, EventNo, Span};

pub type Numbered<'a> = (EventNo, &'a Event);

pub struct Exchange<'a> {
    /// Its request, or its answer if the request was not captured.
    pub first: Numbered<'a>,
    pub answer: Option<Numbered<'a>>,
    pub inference: &'a Inference,
    /// An agent stood waiting for it. Other exchanges count as usage only.
    pub is_work: bool,
}

/// In order of their first events.
pub fn exchanges<'a>(events: &[Numbered<'a>]) -> Vec<Exchange<'a>> {
    let (mut exchanges, mut waiting) = (Vec::<Exchange<'a>>::new(), HashMap::<_, usize>::default());
    for &(number, event) in events {
        let key = event.request.map(|request| (request, event.is_outbound));
        // A tunnel's close can carry the id of a request made through it.
        let answers = event.phase != Phase::Request && !(event.is_tunnel && event.inference.is_none());
        if let Some(at) = key.filter(|_| answers).and_then(|key| waiting.remove(&key)) {
            exchanges[at].answer = Some((number, event));
        } else if let Some(inference) = &event.inference {
            waiting.extend(key.filter(|_| !answers).map(|key| (key, exchanges.len())));
            let answer = answers.then_some((number, event));
            exchanges.push(Exchange { first: (number, event), answer, inference, is_work: false });
        }
    }
    exchanges.iter_mut().for_each(|exchange| exchange.is_work = exchange.holds_up_its_agent());
    exchanges
}

impl<'a> Exchange<'a> {
    pub fn sent(&self) -> &'a Sent {
        &self.inference.sent
    }

    pub fn reply(&self) -> Option<&'a Reply> {
        self.answer?.1.inference.as_ref()?.reply.as_deref()
    }

    /// The subagent that sent it, if one did.
    pub fn subagent(&self) -> Option<&'a str> {
        self.inference.subagent.as_deref().or((self.inference.role == Some(Role::Subagent)).then_some(Agent::UNNAMED))
    }

    fn holds_up_its_agent(&self) -> bool {
        let (Inference { role, subagent, is_imported, offers_tools, sent, .. }, (_, event)) =
            (self.inference, self.first);
        let is_agents = role.is_some() || subagent.is_some() || event.client.is_some();
        let last = sent.body.iter().rev().find(|message| !message.is_from("system"));
        let is_aside = (role.is_some() && !offers_tools) || last.is_some_and(|message| message.cue == Cue::Aside);
        let is_keep_alive = self.reply().is_some_and(|reply| reply.charge.is_keep_alive);
        event.is_outbound && event.phase == Phase::Request && is_agents && (*is_imported || !is_aside) && !is_keep_alive
    }

    pub fn span(&self) -> Span {
        let (_, first) = self.first;
        match self.answer {
            None => Span::lost(first.at),
            Some((_, answer)) if first.phase == Phase::Request => Span::new(first.at, answer.end_of(first)),
            Some(_) => Span::ending_at(first.at.zip(first.duration_ms).map(|(end, ms)| end.plus_ms(-ms)), first.at),
        }
    }

    pub fn failed(&self) -> bool {
        self.answer.is_some_and(|(_, answer)| answer.failed() || self.reply().is_none_or(|reply| reply.is_unfinished))
    }

    /// How many leading messages of its body an earlier request had too.
    pub fn resent_from(&self, earlier: Option<&Exchange<'_>>) -> usize {
        earlier.map_or(0, |earlier| self.sent().body.shared_with(&earlier.sent().body, |a, b| a.hash == b.hash))
    }

    /// The tool results after those that an earlier request had too.
    pub fn new_results(&self, earlier: Option<&Exchange<'_>>) -> impl Iterator<Item = &'a Outcome> + use<'a> {
        let results = &self.sent().results;
        let known = earlier.map_or(0, |earlier| results.shared_with(&earlier.sent().results, |a, b| a.key == b.key));
        results.tail(known).map(|(_, outcome)| outcome)
    }

    /// Whether it sends just what an earlier request did.
    pub fn repeats(&self, earlier: &Exchange<'_>) -> bool {
        let (ours, theirs) = (self.sent(), earlier.sent());
        let instructions = |sent: &'_ Sent| sent.instructions.iter().map(|message| message.hash).collect::<Vec<_>>();
        !(ours.body.is_empty() && ours.instructions.is_empty())
            && ours.body.len() == theirs.body.len()
            && self.resent_from(Some(earlier)) == ours.body.len()
            && instructions(ours) == instructions(theirs)
    }
}

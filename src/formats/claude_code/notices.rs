//! Finds, from the word that came of them, when background jobs ended and when subagents returned.
//!
//! One result can be told three times: noted in the queue, delivered to the agent, and announced again.

use std::collections::BTreeMap;

use foldhash::HashMap;

use crate::formats::activity::Assembler;
use crate::formats::agents::claude_code::markers::Notice;
use crate::session::{AgentNo, Call, Job, Name, Return, Span, Time};

/// A notice, and where it arrived.
struct Arrival {
    notice: Notice,
    is_delivered: bool,
    /// Its `agent` is not known until the sender has been looked up.
    place: Return,
}

#[derive(Default)]
pub struct Notices {
    arrivals: Vec<Arrival>,
    /// When the first word of an end came, by the id of a job or of the tool that started it.
    ends: HashMap<Name, Option<Time>>,
}

impl Notices {
    /// The notice is in the assembler's current event.
    pub fn add(&mut self, notice: Notice, is_delivered: bool, out: &Assembler<'_>) {
        self.add_end(notice.from.clone(), out.here.at);
        if let Some(tool) = &notice.tool_id {
            self.add_end(tool.clone(), out.here.at);
        }
        self.arrivals.push(Arrival { notice, is_delivered, place: out.return_from(out.here.agent) });
    }

    pub fn add_end(&mut self, id: Name, at: Option<Time>) {
        let end = self.ends.entry(id).or_insert(at);
        *end = Time::earliest(*end, at);
    }

    pub fn end_jobs(&self, jobs: &mut [Job]) {
        for job in jobs {
            if let Some(end) = self.ends.get(&job.id).or_else(|| self.ends.get(&job.tool_id)) {
                job.span = Span::new(job.span.start, *end);
            }
        }
    }

    /// `senders` has the subagents by the names that notices give them.
    pub fn into_returns(mut self, senders: &HashMap<Name, AgentNo>, calls: &[Call]) -> Vec<Return> {
        self.arrivals.sort_by_key(|arrival| arrival.place.at);
        let mut by_sender: BTreeMap<AgentNo, Vec<&Arrival>> = BTreeMap::new();
        for arrival in &self.arrivals {
            if let Some(&sender) = senders.get(&*arrival.notice.from)
                && sender != arrival.place.into
            {
                by_sender.entry(sender).or_default().push(arrival);
            }
        }
        let mut returns = Vec::new();
        for (agent, arrivals) in by_sender {
            let distinct = distinct_results(&arrivals, calls_of(calls, agent));
            returns.extend(distinct.iter().map(|arrival| Return { agent, ..arrival.place }));
        }
        returns
    }
}

/// A session's calls come agent by agent.
pub fn calls_of(calls: &[Call], agent: AgentNo) -> &[Call] {
    let from_agent = &calls[calls.partition_point(|call| call.agent < agent)..];
    &from_agent[..from_agent.partition_point(|call| call.agent == agent)]
}

/// One arrival for each result of the subagent that made `calls`: its delivery, or else the first word of it.
fn distinct_results<'n>(arrivals: &[&'n Arrival], calls: &[Call]) -> Vec<&'n Arrival> {
    let mut results: Vec<&Arrival> = Vec::new();
    let mut awaits_delivery = false;
    for &arrival in arrivals {
        if arrival.is_delivered && awaits_delivery {
            // The queue's latest note is this very notice. Earlier ones were never delivered.
            results.pop();
        } else if results.last().is_some_and(|last| repeats(last, arrival, calls)) {
            continue;
        }
        results.push(arrival);
        awaits_delivery = !arrival.is_delivered;
    }
    results
}

/// A new result takes new work, or at least new words.
fn repeats(earlier: &Arrival, later: &Arrival, calls: &[Call]) -> bool {
    let calls_until = |arrival: &Arrival| calls.partition_point(|call| call.span.start < arrival.place.at);
    let has_same_words = earlier.notice.is_message || earlier.notice.fingerprint == later.notice.fingerprint;
    has_same_words && calls_until(earlier) == calls_until(later)
}

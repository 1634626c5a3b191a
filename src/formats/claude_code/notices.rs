//! Finds, from the notices about them, when background jobs ended and when subagents returned.
//!
//! One result can be told three times: noted in the queue, delivered to the agent, and announced again.

use std::collections::BTreeMap;

use foldhash::HashMap;

use crate::formats::activity::Assembler;
use crate::formats::agents::claude_code::markers::Notice;
use crate::session::{AgentNo, Call, Job, Name, Return, SharedSort, Span, Time};

/// A notice, and where it arrived.
struct ReceivedNotice {
    notice: Notice,
    is_delivered: bool,
    /// The place's `agent` is not known until the sender has been looked up.
    place: Return,
}

#[derive(Default)]
pub struct Notices {
    entries: Vec<ReceivedNotice>,
    /// When the first notice of an end came, by the id of a job or of the tool that started it.
    ends: HashMap<Name, Option<Time>>,
}

impl Notices {
    /// Adds a notice that is in the assembler's current event.
    pub fn add(&mut self, notice: Notice, is_delivered: bool, out: &Assembler<'_>) {
        self.add_end(notice.from.clone(), out.here.at);
        if let Some(tool) = &notice.tool_id {
            self.add_end(tool.clone(), out.here.at);
        }
        self.entries.push(ReceivedNotice { notice, is_delivered, place: out.return_from(out.here.agent) });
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
        self.entries.shared_sort_by_key(|entry| entry.place.at);
        let mut by_sender: BTreeMap<AgentNo, Vec<&ReceivedNotice>> = BTreeMap::new();
        for entry in &self.entries {
            if let Some(&sender) = senders.get(&*entry.notice.from)
                && sender != entry.place.into
            {
                by_sender.entry(sender).or_default().push(entry);
            }
        }
        let mut returns = Vec::new();
        for (agent, entries) in by_sender {
            let distinct = distinct_results(&entries, calls_of(calls, agent));
            returns.extend(distinct.iter().map(|entry| Return { agent, ..entry.place }));
        }
        returns
    }
}

/// The calls of one agent. A session's calls are sorted by agent.
pub fn calls_of(calls: &[Call], agent: AgentNo) -> &[Call] {
    let from_agent = &calls[calls.partition_point(|call| call.agent < agent)..];
    &from_agent[..from_agent.partition_point(|call| call.agent == agent)]
}

/// One entry for each result of the subagent that made `calls`: its delivery, or else the first notice of it.
fn distinct_results<'n>(entries: &[&'n ReceivedNotice], calls: &[Call]) -> Vec<&'n ReceivedNotice> {
    let mut results: Vec<&ReceivedNotice> = Vec::new();
    let mut awaits_delivery = false;
    for &entry in entries {
        if entry.is_delivered && awaits_delivery {
            // The queue's latest note is this very notice. Earlier ones were never delivered.
            results.pop();
        } else if results.last().is_some_and(|last| repeats(last, entry, calls)) {
            continue;
        }
        results.push(entry);
        awaits_delivery = !entry.is_delivered;
    }
    results
}

/// Whether `later` tells of the same result as `earlier`. A new result needs new calls, or at least other words.
fn repeats(earlier: &ReceivedNotice, later: &ReceivedNotice, calls: &[Call]) -> bool {
    let calls_until = |entry: &ReceivedNotice| calls.partition_point(|call| call.span.start < entry.place.at);
    let has_same_words = earlier.notice.is_message || earlier.notice.fingerprint == later.notice.fingerprint;
    has_same_words && calls_until(earlier) == calls_until(later)
}

//! Builds a session's spans and items from its exchanges.

use foldhash::HashMap;

use super::event::Record;
use super::exchange::{Exchange, exchanges};
use super::{hosts, outages};
use crate::session::{Intake};
use crate::formats::capture::follower::Follower;
use crate::formats::capture::history::{History, inherited_count};
use crate::formats::capture::message::{Cue, Message};
use crate::formats::activity::Assembler;
use crate::session::{Activity, Agent, AgentNo, EventNo, MAIN, SessionIndex};

pub fn load(index: &SessionIndex, records: &[(EventNo, Record)], intake: Intake) -> Activity {
    let events: Vec<_> = records.iter().filter_map(|(number, record)| Some((*number, record.event()?))).collect();
    let exchanges = exchanges(&events);
    let mut loader = Loader {
        follower: Follower::new(Assembler::new(index, intake)),
        wants_text: intake.wants_bodies(),
        previous: vec![None; index.agents.len()],
        histories: HashMap::default(),
        next_stream: index.agents.len() as u32,
    };
    // Exchange by exchange, not event by event: a result can be recorded before the response that asked for it.
    exchanges.iter().for_each(|exchange| loader.add(exchange));
    let mut follower = loader.follower;
    follower.out.activity.hosts = hosts::hosts(&events);
    let work = exchanges.iter().filter(|exchange| exchange.is_work);
    outages::end_at_outages(&mut follower, &work.flat_map(|exchange| &exchange.first.1.host).collect());
    follower.add_foreground_returns();
    follower.out.activity
}

/// Whose history a request is compared with.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Memory {
    Agent(AgentNo),
    /// Requests that declare no agent of their own alternate between conversations, told by how they open.
    Opening(Option<u64>),
}

struct Loader<'a> {
    follower: Follower<'a>,
    wants_text: bool,
    /// Each agent's latest call.
    previous: Vec<Option<&'a Exchange<'a>>>,
    histories: HashMap<Memory, History<'a>>,
    /// Each side request is a stream of its own, numbered after the agents'.
    next_stream: u32,
}

impl<'a> Loader<'a> {
    fn add(&mut self, exchange: &'a Exchange<'a>) {
        let ((number, first), model, is_work) = (exchange.first, &exchange.inference.model, exchange.is_work);
        let out = &mut self.follower.out;
        out.begin(number, first.at, model.clone());
        let agent = out.here.agent;
        let stream = if is_work { agent } else { self.next_stream };
        self.next_stream += u32::from(!is_work);
        out.place(stream, !is_work, None);
        let opens_inherited = std::mem::take(&mut out.here.is_inherited);
        let mut history = self.wants_text.then(|| self.history(exchange, agent, is_work));
        if is_work {
            self.follow_request(exchange, agent, opens_inherited);
        }
        if let Some((_, history)) = &mut history {
            let new = history.replace(exchange.sent());
            self.show(&new, if opens_inherited { inherited_count(&new) } else { 0 });
        }
        if let (Some((number, _)), Some(reply)) = (exchange.answer, exchange.reply()) {
            self.follower.out.begin(number, exchange.span().end, model.clone());
            self.follower.out.place(stream, !is_work, Some(exchange.first.0));
            if let Some((_, history)) = &mut history {
                self.show(&history.append(reply.completion.iter()), 0);
            }
            for call in reply.asked.calls.iter().filter(|_| is_work) {
                if call.id.is_empty() || !self.follower.out.has_tool(&call.id) {
                    self.follower.tool_call(call);
                }
            }
        }
        self.histories.extend(history);
    }

    /// A fork or a side request starts from another's history, which has been shown already.
    fn history(&mut self, exchange: &Exchange<'a>, agent: AgentNo, is_work: bool) -> (Memory, History<'a>) {
        let (index, sent) = (self.follower.out.index, exchange.sent());
        let hash = |message: Option<&Message>| message.map(|message| message.hash);
        let memory = match is_work {
            true if index.agent_id(agent) != Agent::UNNAMED => Memory::Agent(agent),
            true => Memory::Opening(hash(sent.body.get(0))),
            false => Memory::Opening(hash(sent.instructions.iter().next_back())),
        };
        let source = if is_work { index.agents[agent].parent.unwrap_or(MAIN) } else { agent };
        let own = self.histories.remove(&memory);
        let is_borrowed = |history: &&History<'a>| (own.is_none() || !is_work) && history.is_continued_by(sent);
        let borrowed = self.histories.get(&Memory::Agent(source)).filter(is_borrowed).cloned();
        (memory, borrowed.or(own).unwrap_or_default())
    }

    fn follow_request(&mut self, exchange: &'a Exchange<'a>, agent: AgentNo, opens_inherited: bool) {
        let (follower, earlier) = (&mut self.follower, self.previous[agent].replace(exchange));
        follower.call_starts();
        follower.out.here.is_inherited = opens_inherited;
        for outcome in exchange.new_results(earlier) {
            // A fork re-sends its parent's results, which end nothing.
            let tool = outcome.result.id.as_ref().and_then(|id| follower.out.tool(id));
            if tool.is_none_or(|tool| follower.out.activity.tools[tool].agent == agent) {
                follower.tool_result(outcome);
            }
        }
        let sent = exchange.sent();
        sent.instructions.tail(0).for_each(|(at, message)| follower.read_notices(at, message));
        for (at, message) in sent.body.tail(exchange.resent_from(earlier)) {
            follower.read_notices(sent.instructions.len() + at, message);
        }
        follower.out.here.is_inherited = false;
    }

    fn show(&mut self, messages: &[&Message], inherited: usize) {
        let out = &mut self.follower.out;
        for (at, message) in messages.iter().enumerate() {
            out.here.is_inherited = at < inherited;
            let is_user = message.is_from("user");
            if is_user && message.cue == Cue::Summary {
                let item = out.compaction(None);
                out.fill_output(item, message.text());
            } else {
                let is_injected = is_user && (message.title.is_none() || message.cue != Cue::None);
                out.message(message.role.clone(), message.text().unwrap_or_default(), is_injected);
            }
        }
        out.here.is_inherited = false;
    }
}

//! Builds a session's tools and items from its exchanges.

use foldhash::HashMap;

use super::event::{Event, Record};
use super::exchange::{Exchange, exchanges};
use super::{exported, hosts, outages};
use crate::formats::REQUEST_FAILED;
use crate::formats::activity::Assembler;
use crate::formats::agents::claude_code::prompts::Cue;
use crate::formats::capture::follower::Follower;
use crate::formats::capture::history::{History, inherited_count};
use crate::formats::capture::message::Message;
use crate::session::{Activity, Agent, AgentNo, EventNo, Intake, MAIN, Role, SessionIndex, Text};

pub fn load(index: &SessionIndex, records: &[(EventNo, Record)], intake: Intake) -> Activity {
    let events: Vec<_> = records.iter().filter_map(|(number, record)| Some((*number, record.event()?))).collect();
    let exchanges = exchanges(&events);
    let mut loader = Loader {
        follower: Follower::new(Assembler::new(index, intake)),
        previous: vec![None; index.agents.len()],
        histories: HashMap::default(),
        next_stream: index.agents.len() as u32,
    };
    // Exchange by exchange, not event by event: a result can be recorded before the response that asked for it.
    for exchange in &exchanges {
        loader.add_exchange(exchange);
    }
    let mut follower = loader.follower;
    follower.out.activity.hosts = hosts::hosts(&events);
    let work = exchanges.iter().filter(|exchange| exchange.is_work);
    outages::end_at_outages(&mut follower, &work.flat_map(|exchange| &exchange.first.host).collect());
    follower.add_foreground_returns();
    let tools = records.iter().filter_map(|(number, record)| match record {
        Record::Tool(tool) => Some((*number, &**tool)),
        Record::Event(_) | Record::Holding(_) => None,
    });
    exported::add_tools(&mut follower.out, &tools.collect::<Vec<_>>(), &exchanges);
    follower.out.finish()
}

/// Whose history a request is compared with.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum HistoryKey {
    Agent(AgentNo),
    /// Requests that declare no agent of their own alternate between conversations, told by the hash of how they open.
    Opening(Option<u64>),
}

struct Loader<'a> {
    follower: Follower<'a>,
    /// Each agent's latest call.
    previous: Vec<Option<&'a Exchange<'a>>>,
    histories: HashMap<HistoryKey, History<'a>>,
    /// Each side request is a stream of its own, numbered after the agents'.
    next_stream: u32,
}

impl<'a> Loader<'a> {
    fn add_exchange(&mut self, exchange: &'a Exchange<'a>) {
        let model = &exchange.inference.model;
        let out = &mut self.follower.out;
        out.begin(exchange.first_number, exchange.first.at, model.clone());
        let agent = out.here.agent;
        let mut stream = out.here.stream;
        if !exchange.is_work {
            stream = self.next_stream;
            self.next_stream += 1;
        }
        out.place(stream, !exchange.is_work, None);
        let opens_inherited = std::mem::take(&mut out.here.is_inherited);
        if exchange.is_work {
            self.follow_request(exchange, opens_inherited);
        }
        let key = self.history_key(exchange, agent);
        if self.follower.out.intake.wants_bodies() {
            self.show_request(exchange, key, opens_inherited);
        }

        if let Some((number, answer)) = exchange.answer.filter(|(_, answer)| answer.failed()) {
            let out = &mut self.follower.out;
            out.begin(number, exchange.span().end, None);
            out.place(stream, !exchange.is_work, None);
            out.failure(exchange.first.at, answer.status, failure_message(answer));
        }
        let (Some((number, _)), Some(reply)) = (exchange.answer, exchange.reply()) else { return };
        self.follower.out.begin(number, exchange.span().end, model.clone());
        self.follower.out.place(stream, !exchange.is_work, Some(exchange.first_number));
        if let Some(history) = self.histories.get_mut(&key) {
            let said = history.append(reply.completion.iter());
            self.show(&said, 0);
        }
        if exchange.is_work {
            for call in &reply.asked.calls {
                if call.id.is_empty() || !self.follower.out.has_tool(&call.id) {
                    self.follower.tool_call(call);
                }
            }
        }
    }

    fn history_key(&self, exchange: &Exchange<'_>, agent: AgentNo) -> HistoryKey {
        let sent = exchange.sent();
        let hash = |message: Option<&Message>| message.map(|message| message.hash);
        if !exchange.is_work {
            HistoryKey::Opening(hash(sent.instructions.iter().next_back()))
        } else if self.follower.out.index.agent_id(agent) == Agent::UNNAMED {
            HistoryKey::Opening(hash(sent.body.get(0)))
        } else {
            HistoryKey::Agent(agent)
        }
    }

    fn show_request(&mut self, exchange: &Exchange<'a>, key: HistoryKey, opens_inherited: bool) {
        let own = self.histories.remove(&key);
        let may_borrow = own.is_none() || !exchange.is_work;
        let borrowed = if may_borrow { self.borrowed_history(exchange) } else { None };
        let mut history = borrowed.or(own).unwrap_or_default();
        let new = history.replace(exchange.sent());
        self.histories.insert(key, history);
        self.show(&new, if opens_inherited { inherited_count(&new) } else { 0 });
    }

    /// The history that an exchange starts from, which has been shown already: a fork's parent's, or a side request's
    /// agent's.
    fn borrowed_history(&self, exchange: &Exchange<'a>) -> Option<History<'a>> {
        let out = &self.follower.out;
        let source =
            if exchange.is_work { out.index.agents[out.here.agent].parent.unwrap_or(MAIN) } else { out.here.agent };
        self.histories
            .get(&HistoryKey::Agent(source))
            .filter(|history| history.is_continued_by(exchange.sent()))
            .cloned()
    }

    /// Reads the results and the notices that are new in a request of the current agent.
    fn follow_request(&mut self, exchange: &'a Exchange<'a>, opens_inherited: bool) {
        let follower = &mut self.follower;
        let agent = follower.out.here.agent;
        let earlier = self.previous[agent].replace(exchange);
        follower.call_starts();
        if earlier.is_none_or(|earlier| earlier.inference.toolset != exchange.inference.toolset) {
            follower.out.add_to_context(exchange.inference.definitions.iter().flat_map(|all| all.iter().cloned()));
        }
        follower.out.here.is_inherited = opens_inherited;
        for result in exchange.new_results(earlier) {
            // A fork re-sends its parent's results, which end nothing.
            let tool = result.answer.id.as_ref().and_then(|id| follower.out.tool(id));
            if tool.is_none_or(|tool| follower.out.activity.tools[tool].agent == agent) {
                follower.tool_result(result);
            }
        }
        let sent = exchange.sent();
        for (position, message) in sent.instructions.tail(0) {
            follower.read_notices(position, message);
        }
        for (position, message) in sent.body.tail(exchange.resent_from(earlier)) {
            follower.read_notices(sent.instructions.len() + position, message);
        }
        follower.out.here.is_inherited = false;
    }

    /// The first `inherited` of the messages are another session's.
    fn show(&mut self, messages: &[&Message], inherited: usize) {
        let out = &mut self.follower.out;
        for (position, message) in messages.iter().enumerate() {
            out.here.is_inherited = position < inherited;
            let is_user = message.role == Role::User;
            if is_user && message.cue == Cue::Summary {
                let item = out.compaction(None);
                out.fill_summary(item, Some(message.text()));
            } else {
                let is_injected = is_user && (message.title.is_none() || message.cue != Cue::None);
                out.message(message.role.clone(), message.text(), is_injected);
            }
        }
        out.here.is_inherited = false;
    }
}

fn failure_message(answer: &Event) -> Text {
    let reason = answer.details.as_ref().and_then(|details| details.reason.clone());
    let reason = reason.unwrap_or_else(|| Text::stand_in(REQUEST_FAILED));
    match answer.status {
        Some(status) if status >= 400 => Text::join(&[Text::stand_in(&status.to_string()), reason], " "),
        _ => reason,
    }
}

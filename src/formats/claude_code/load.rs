//! Builds a session's spans and items from its lines.

use foldhash::{HashMap, HashSet};

use super::body::Piece;
use super::event::{Event, Kind, Sender};
use crate::session::{Intake};
use crate::formats::activity::Assembler;
use crate::formats::agents::claude_code::markers::{Notice, ResultMarks};
use crate::session::{
    Activity, AgentNo, EventNo, InterludeKind, Job, Name, Return, SessionIndex, Span, Time, Awaited,
};

pub fn load(index: &SessionIndex, events: Vec<(EventNo, Event)>, intake: Intake) -> Activity {
    let out = Assembler::new(index, intake);
    let mut children: HashMap<&str, Vec<AgentNo>> = HashMap::default();
    for (agent, number) in index.agents.iter().zip(0..) {
        children.entry(agent.spawn_tool.as_deref().unwrap_or_default()).or_default().push(number);
    }
    let (agents, (notices, stops, texts, written)) = (out.agents_by_id(), Default::default());
    let mut loader =
        Loader { out, agents, children, notices, stops, texts, written, busy_since: None, compaction: None };
    for (number, event) in events {
        loader.add(number, event);
    }
    loader.finish()
}

/// A notice, and where it arrived.
struct Arrival {
    notice: Notice,
    is_delivered: bool,
    place: Return,
}

struct Loader<'a> {
    out: Assembler<'a>,
    agents: HashMap<&'a str, AgentNo>,
    /// The agents that each tool call started.
    children: HashMap<&'a str, Vec<AgentNo>>,
    notices: Vec<Arrival>,
    stops: Vec<(Name, Option<Time>)>,
    /// The text items of the response being read, by its key.
    texts: (u64, Vec<usize>),
    /// The agents that have lines of their own, beside those embedded in progress records.
    written: HashSet<AgentNo>,
    /// Since when the current agent has been waiting for the model.
    busy_since: Option<Time>,
    /// A compaction that has no summary yet, with its item if there is one.
    compaction: Option<Option<usize>>,
}

impl Loader<'_> {
    fn add(&mut self, number: EventNo, event: Event) {
        let previous_agent = self.out.here.agent;
        let response = event.response().map(|response| (response.key, response.model.clone()));
        self.out.begin(number, event.at, response.as_ref().map(|(_, model)| model.clone()));
        let agent = self.out.here.agent;
        if agent != previous_agent {
            (self.busy_since, self.compaction) = (None, None);
        }
        if !event.context.is_embedded {
            self.written.insert(agent);
        }
        let repeats_text = event.context.is_embedded && self.written.contains(&agent);
        let key = response.map(|(key, _)| key);
        if key.is_some_and(|key| key != self.texts.0) || matches!(event.kind, Kind::Input { from: Sender::Person, .. })
        {
            self.texts = (key.unwrap_or_default(), Vec::new());
        }
        for piece in event.extra.into_iter().flat_map(|extra| extra.pieces) {
            match piece {
                Piece::Message { .. } if repeats_text => {}
                Piece::Message { role, text, .. } if key.is_some() => self.response_text(role, text),
                Piece::Message { role, text, injected } => drop(self.out.message(role.into(), text, injected)),
                piece => self.add_piece(piece),
            }
        }
        if matches!(event.kind, Kind::Response(_) | Kind::Input { is_queued: false, .. } | Kind::Summary) {
            (self.busy_since, self.compaction) = (event.at, self.compaction.filter(|_| key.is_none()));
        }
    }

    /// Some versions repeat a response's text on its later lines, longer each time.
    fn response_text(&mut self, role: &'static str, text: Name) {
        let items = &mut self.out.activity.items;
        let extends = |item: &&usize| {
            let item = &items[**item];
            item.role.as_deref() == Some(role) && item.text.as_deref().is_some_and(|earlier| text.starts_with(earlier))
        };
        match self.texts.1.iter().rev().take(8).find(extends) {
            Some(&item) => items[item].text = Some(text),
            None => self.texts.1.extend(self.out.message(role.into(), text, false)),
        }
    }

    fn add_piece(&mut self, piece: Piece) {
        let (at, standing) = (self.out.here.at, self.out.here.standing);
        match piece {
            Piece::ToolCall(call) if !self.out.has_tool(&call.id) => drop(self.out.tool_call(call)),
            Piece::ToolResult { result, marks, child } => {
                if let Some(tool) = self.out.tool_result(result) {
                    self.follow_result(tool, marks, child);
                }
            }
            Piece::Notice { notice, is_delivered } if !standing.inherited => {
                self.notices.push(Arrival { notice, is_delivered, place: self.out.return_from(standing.agent) });
            }
            Piece::Finished => {
                let into = self.out.index.agents[standing.agent].parent.unwrap_or_default();
                let at = at.or_else(|| self.last_call_end(standing.agent));
                self.out.activity.returns.push(Return { into, at, ..self.out.return_from(standing.agent) });
            }
            Piece::Compaction { duration_ms, is_automatic } => {
                let start = duration_ms.and_then(|ms| Some(at?.plus_ms(ms.saturating_neg())));
                self.out.interlude(InterludeKind::Compacting, start.or(self.busy_since.filter(|_| is_automatic)), at);
                self.compaction = Some(self.out.compaction(None));
            }
            Piece::Summary(text) => {
                let item = self.compaction.take().unwrap_or_else(|| self.out.compaction(None));
                self.out.fill_output(item, text);
            }
            Piece::Failure { pause_ms } => {
                self.out.interlude(InterludeKind::Retrying, self.busy_since, at.map(|at| at.plus_ms(pause_ms)));
            }
            Piece::Message { .. } | Piece::ToolCall(_) | Piece::Notice { .. } => {}
        }
    }

    fn last_call_end(&self, agent: AgentNo) -> Option<Time> {
        let calls = &self.out.index.calls;
        calls[..calls.partition_point(|call| call.agent <= agent)].last().filter(|call| call.agent == agent)?.span.end
    }

    /// Starts the job or makes the return that a tool's result stands for.
    fn follow_result(&mut self, tool: usize, marks: ResultMarks, child: Option<Name>) {
        let tool = &self.out.activity.tools[tool];
        let named =
            child.as_deref().and_then(|child| self.agents.get(child)).filter(|_| tool.kind == Awaited::Subagent);
        let linked = self.children.get(&*tool.id).filter(|_| !tool.id.is_empty()).and_then(|children| children.first());
        let agent = linked.or(named).copied();
        let is_workflow = &*tool.name == "Workflow";
        let job = match marks.started_job {
            Some(id) => Some((id, if is_workflow { Awaited::Subagent } else { Awaited::Work })),
            None if marks.is_launch && agent.is_none() => Some((child.unwrap_or(tool.id.clone()), Awaited::Subagent)),
            None => None,
        };
        let (here, tool_id) = (&self.out.here, tool.id.clone());
        let job = job.map(|(id, kind)| Job {
            agent: tool.agent,
            event: here.event,
            id,
            tool_id,
            kind,
            span: Span::lost(here.at),
        });
        self.stops.extend(marks.stopped_job.map(|job| (job, here.at)));
        self.out.activity.jobs.extend(job);
        if let Some(agent) = agent.filter(|_| !marks.is_launch && !is_workflow) {
            let back = self.out.return_from(agent);
            self.out.activity.returns.push(back);
        }
    }

    fn finish(mut self) -> Activity {
        self.notices.sort_by_key(|arrival| arrival.place.at);
        self.end_jobs();
        let mut by_sender: HashMap<AgentNo, Vec<&Arrival>> = HashMap::default();
        for arrival in &self.notices {
            if let Some(&agent) = self.agents.get(&*arrival.notice.from).filter(|agent| **agent != arrival.place.into) {
                by_sender.entry(agent).or_default().push(arrival);
            }
        }
        let mut by_sender: Vec<_> = by_sender.into_iter().collect();
        by_sender.sort_unstable_by_key(|(agent, _)| *agent);
        for (agent, arrivals) in by_sender {
            let returns = distinct_returns(self.out.index, agent, &arrivals);
            self.out.activity.returns.extend(returns.iter().map(|arrival| Return { agent, ..arrival.place }));
        }
        self.out.finish_interleaved()
    }

    /// A job ends with the first word of it, by its own id or by its tool's.
    fn end_jobs(&mut self) {
        let noticed = self.notices.iter().flat_map(|arrival| {
            [Some(&arrival.notice.from), arrival.notice.tool_id.as_ref()]
                .into_iter()
                .flatten()
                .map(|id| (id, arrival.place.at))
        });
        let mut ends: HashMap<&Name, Option<Time>> = HashMap::default();
        for (id, at) in noticed.chain(self.stops.iter().map(|(id, at)| (id, *at))) {
            ends.entry(id).and_modify(|end| *end = Time::earliest(*end, at)).or_insert(at);
        }
        for job in &mut self.out.activity.jobs {
            if let Some(end) = ends.get(&job.id).or_else(|| ends.get(&job.tool_id)) {
                job.span = Span::new(job.span.start, *end);
            }
        }
    }
}

/// One result can be queued, delivered, and announced again. A new result takes new work, or at least new words.
fn distinct_returns<'n>(index: &SessionIndex, agent: AgentNo, arrivals: &[&'n Arrival]) -> Vec<&'n Arrival> {
    let calls = &index.calls[index.calls.partition_point(|call| call.agent < agent)..];
    let calls = &calls[..calls.partition_point(|call| call.agent == agent)];
    let calls_until = |arrival: &Arrival| calls.partition_point(|call| call.span.start < arrival.place.at);
    let (mut returns, mut delivered): (Vec<&Arrival>, usize) = (Vec::new(), 0);
    for &arrival in arrivals {
        let repeats = returns.last().is_some_and(|last| {
            let same_words = last.notice.is_message || last.notice.fingerprint == arrival.notice.fingerprint;
            same_words && calls_until(last) == calls_until(arrival)
        });
        if arrival.is_delivered && delivered < returns.len() {
            // The queue's latest note is this very notice. Earlier ones were never delivered.
            delivered = returns.len();
            returns[delivered - 1] = arrival;
        } else if !repeats {
            returns.push(arrival);
            delivered = if arrival.is_delivered { returns.len() } else { delivered };
        }
    }
    returns
}

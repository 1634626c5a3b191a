//! Builds a session's tools and items from the pieces that a reader finds in its events.

use foldhash::{HashMap, HashSet};

use super::tools::{Answer, ToolCall};
use super::{Said, additions, reports};
use crate::session::{
    Action, Activity, Addition, AgentNo, BlindSpot, Body, Change, Clues, Edit, EventNo, Failure, Host, HostKind,
    Intake, Interlude, InterludeKind, Item, Name, Outcome, Output, Place, Return, Role, SessionIndex, SharedSort, Span,
    Text, Time, Tool, ToolResult,
};

/// The positions that a tool call was given, for its answer to follow.
#[derive(Clone, Copy, Default)]
struct Positions {
    tool: Option<usize>,
    item: Option<usize>,
    host: Option<usize>,
    /// The tool puts a question or a plan to the person.
    is_question: bool,
}

impl Positions {
    /// Agents record a person's no to a plan or a question as a refusal of the tool. But the tool did its work, which
    /// was to get an answer.
    fn outcome(self, recorded: Outcome) -> Outcome {
        if self.is_question && recorded == Outcome::Denied { Outcome::Succeeded } else { recorded }
    }
}

/// A session can hold a tool twice: in a history that it inherited, and as its own.
#[derive(PartialEq, Eq, Hash)]
struct ToolKey {
    id: Name,
    is_inherited: bool,
}

struct EarlyAnswer {
    answer: Answer,
    event: EventNo,
    at: Option<Time>,
    /// The item that stands for the answer while it has no call.
    item: Option<usize>,
}

pub struct Assembler<'a> {
    pub index: &'a SessionIndex,
    pub activity: Activity,
    /// The event whose pieces are being added.
    pub here: Place,
    pub intake: Intake,
    positions: HashMap<ToolKey, Positions>,
    answered: HashSet<ToolKey>,
    /// Answers that have no call yet, by their id. Some programs write a result before its call.
    early: HashMap<ToolKey, EarlyAnswer>,
    /// The items of early answers that have since joined their calls.
    joined: HashSet<usize>,
}

impl<'a> Assembler<'a> {
    pub fn new(index: &'a SessionIndex, intake: Intake) -> Self {
        Assembler {
            index,
            activity: Activity::default(),
            here: Place::default(),
            intake,
            positions: HashMap::default(),
            answered: HashSet::default(),
            early: HashMap::default(),
            joined: HashSet::default(),
        }
    }

    /// Moves on to an event, in its agent's stream. `model` is given for a part of a response.
    pub fn begin(&mut self, event: EventNo, mut at: Option<Time>, model: Option<Name>) {
        let placement = self.index.placements.of(event);
        // An undated event takes the time of the one before it.
        if placement.agent == self.here.agent && !self.index.lacks(BlindSpot::Times) {
            at = at.or(self.here.at);
        }
        let mut call = None;
        if model.is_some() && !placement.is_inherited {
            call = self.index.call_at(placement.agent, event).map(|call| call.event);
        }
        self.here = Place {
            event,
            at,
            agent: placement.agent,
            turn: placement.turn,
            stream: placement.agent.position() as u32,
            is_side: false,
            is_inherited: placement.is_inherited,
            is_abandoned: placement.is_abandoned,
            call,
            model,
        };
    }

    /// For a capture, whose calls overlap: says where the current event belongs. `call` is given for a response.
    pub fn place(&mut self, stream: u32, is_side: bool, call: Option<EventNo>) {
        self.here.stream = stream;
        self.here.is_side = is_side;
        self.here.call = call;
    }

    /// Adds an item at the current event, if items are wanted, and returns its position.
    pub fn item(&mut self, body: Body) -> Option<usize> {
        if !self.intake.wants_bodies() {
            return None;
        }
        self.activity.items.push(Item {
            place: self.here.clone(),
            body,
            attachments: 0,
            plain: None,
            reports: Vec::new(),
        });
        Some(self.activity.items.len() - 1)
    }

    pub fn message(&mut self, role: Role, text: Text, is_injected: bool) -> Option<usize> {
        self.add_to_context(additions::of_message(&role, &text, is_injected, self.intake));
        self.item(Body::Message { role, text, is_injected })
    }

    /// The current event adds these to its agent's context.
    pub fn add_to_context(&mut self, additions: impl IntoIterator<Item = Addition>) {
        let Place { agent, event, is_side, .. } = self.here;
        if !is_side {
            self.activity.additions.extend(additions.into_iter().map(|addition| Addition { agent, event, ..addition }));
        }
    }

    pub fn say(&mut self, said: Said) -> Option<usize> {
        let position = self.message(said.role, said.text, said.is_injected)?;
        let item = &mut self.activity.items[position];
        item.attachments = said.attachments;
        item.plain = said.plain;
        Some(position)
    }

    /// A request that was sent at `start` has failed. An inherited one takes no time: it is only an item.
    pub fn failure(&mut self, start: Option<Time>, status: Option<u16>, message: Text) {
        if !self.here.is_inherited {
            self.activity.failures.push(Failure {
                agent: self.here.agent,
                event: self.here.event,
                span: Span::ending_at(start, self.here.at),
                status,
                message: self.intake.title(&message),
            });
        }
        self.item(Body::Error(message));
    }

    /// Gives a message a fuller text.
    pub fn replace_text(&mut self, item: usize, fuller: Text) {
        if let Body::Message { text, .. } = &mut self.activity.items[item].body {
            *text = fuller;
        }
    }

    pub fn compaction(&mut self, request: Option<Text>) -> Option<usize> {
        self.item(Body::Compaction { request, summary: None })
    }

    /// Makes the current event the source of a compaction's summary.
    pub fn fill_summary(&mut self, item: Option<usize>, text: Option<Text>) {
        let output = self.output(text);
        if let Some(Body::Compaction { summary, .. }) = item.map(|item| &mut self.activity.items[item].body) {
            *summary = output.or(summary.take());
        }
    }

    fn output(&self, text: Option<Text>) -> Option<Output> {
        text.map(|text| Output { event: self.here.event, text, saved_as: None, parts: Vec::new() })
    }

    /// Whether a call with this id has been added. An inherited copy gives way to the session's own.
    pub fn has_tool(&self, id: &Name) -> bool {
        self.positions.contains_key(&own_key(id)) || self.positions.contains_key(&self.key(id))
    }

    /// The position of the session's own tool with this id.
    pub fn tool(&self, id: &Name) -> Option<usize> {
        self.positions.get(&own_key(id))?.tool
    }

    /// The item of the session's own tool at this position.
    pub fn item_of(&mut self, tool: usize) -> Option<&mut Item> {
        let item = self.positions.get(&own_key(&self.activity.tools[tool].id))?.item?;
        Some(&mut self.activity.items[item])
    }

    /// The clues about waiting, for the session's own tool with this id.
    pub fn clues(&mut self, id: &Name) -> Option<&mut Clues> {
        let tool = self.tool(id).filter(|_| !self.here.is_inherited)?;
        Some(&mut self.activity.tools[tool].clues)
    }

    pub fn is_answered(&self, id: &Name) -> bool {
        self.answered.contains(&own_key(id)) || self.answered.contains(&self.key(id))
    }

    fn key(&self, id: &Name) -> ToolKey {
        ToolKey { id: id.clone(), is_inherited: self.here.is_inherited }
    }

    /// Adds a tool that starts now and is lost until an answer comes, and returns its position.
    /// An inherited one takes no time: it is only an item.
    pub fn tool_call(&mut self, mut call: ToolCall) -> Option<usize> {
        let key = self.key(&call.id);
        let item = self.item(Body::ToolCall {
            id: call.id.clone(),
            name: call.name.clone(),
            input: call.input.take(),
            output: None,
            outcome: Outcome::Unknown,
        });
        let mut positions = Positions { item, is_question: call.action == Action::Ask, ..Positions::default() };
        if !self.here.is_inherited {
            let span = Span::lost(self.here.at);
            if let Some(host) = call.host.take() {
                positions.host = Some(self.activity.hosts.len());
                let event = self.here.event;
                let kind = HostKind::Http;
                self.activity.hosts.push(Host { event, host, kind, span, status: None, error: false, denial: None });
            }
            positions.tool = Some(self.activity.tools.len());
            self.activity.tools.push(self.new_tool(call, span));
        }
        if let Some(early) = self.early.remove(&key) {
            self.joined.extend(early.item);
            self.end_tool(positions, early.answer, early.event, early.at);
        }
        self.positions.insert(key, positions);
        positions.tool
    }

    /// A tool of the current event.
    pub fn new_tool(&self, call: ToolCall, span: Span) -> Tool {
        Tool {
            agent: self.here.agent,
            event: self.here.event,
            call: self.here.call,
            id: call.id,
            name: call.name,
            action: call.action,
            argument: call.argument,
            target: call.target,
            folder: call.folder,
            edits: call.edits,
            span,
            timeout_ms: call.timeout_ms,
            clues: Clues { is_quick: call.is_quick, ..Clues::default() },
            input_bytes: call.input_bytes,
            ..Tool::default()
        }
    }

    /// Ends the tool that is answered, and returns its position. Only the first answer for an id counts.
    pub fn tool_result(&mut self, answer: Answer) -> Option<usize> {
        // An answer without an id can be told from another only by its text.
        let identity = answer.id.clone().or_else(|| answer.output.as_deref().map(Name::from))?;
        if self.is_answered(&identity) {
            return None;
        }
        self.answered.insert(self.key(&identity));
        let Some(positions) = answer.id.as_ref().and_then(|id| self.positions_of(id)) else {
            self.keep_early(answer);
            return None;
        };
        self.end_tool(positions, answer, self.here.event, self.here.at);
        positions.tool
    }

    /// An answer without a call is an item of its own, unless its call still comes.
    fn keep_early(&mut self, answer: Answer) {
        let item = self.item(Body::ToolResult { id: answer.id.clone(), output: None, outcome: answer.outcome });
        self.answer_item(item, &answer, self.here.event);
        if let Some(key) = answer.id.as_ref().map(|id| self.key(id)) {
            self.early.insert(key, EarlyAnswer { answer, event: self.here.event, at: self.here.at, item });
        }
    }

    fn answer_item(&mut self, item: Option<usize>, answer: &Answer, event: EventNo) {
        let Some(item) = item.map(|item| &mut self.activity.items[item]) else { return };
        item.attachments = answer.attachments;
        item.plain = answer.plain.clone();
        if let Body::ToolCall { output, outcome, .. } | Body::ToolResult { output, outcome, .. } = &mut item.body {
            let saved_as = answer.saved_as.clone();
            *output = answer.output.clone().map(|text| Output { event, text, saved_as, parts: Vec::new() });
            *outcome = answer.outcome;
        }
    }

    fn end_tool(&mut self, positions: Positions, mut answer: Answer, event: EventNo, at: Option<Time>) {
        if !answer.is_by_rule {
            answer.outcome = positions.outcome(answer.outcome);
        }
        self.answer_item(positions.item, &answer, event);
        let Some(tool) = positions.tool else { return };
        let tool = &mut self.activity.tools[tool];
        tool.span = Span::new(tool.span.start, at);
        let run = at.zip(answer.run_ms.filter(|ms| *ms >= 0.0));
        tool.clues.started = run.map(|(end, ms)| end.plus_ms(-ms as i64)).or(tool.clues.started);
        tool.clues.is_quick |= answer.was_quick;
        tool.outcome = answer.outcome;
        tool.result = Some(ToolResult { event, bytes: answer.bytes });
        if !answer.edits.is_empty() {
            tool.edits = answer.edits;
        } else if let (Some(hunks), [first, others @ ..]) = (answer.hunks, &tool.edits[..])
            && others.iter().all(|edit| edit.path == first.path)
        {
            tool.edits = vec![Edit::new(first.path.clone(), Some(Change::Patch(hunks)))];
        }
        if let Some(host) = positions.host {
            let host = &mut self.activity.hosts[host];
            host.span = tool.span;
            host.status = answer.status;
            host.error = answer.outcome.is_error() || answer.status.is_some_and(|status| status >= 400);
        }
    }

    /// Sets how one of the session's own tools ended, for a source that records this separately from the answer.
    pub fn set_outcome(&mut self, id: &Name, ended: Outcome) {
        let positions = self.positions.get(&own_key(id)).copied().unwrap_or_default();
        let ended = positions.outcome(ended);
        if let Some(tool) = positions.tool {
            self.activity.tools[tool].outcome = ended;
        }
        if let Some(Body::ToolCall { outcome, .. }) = self.body_mut(positions.item) {
            *outcome = ended;
        }
    }

    /// Finds the call for an answer. An inherited answer prefers the inherited call, and an own answer the own call.
    fn positions_of(&self, id: &Name) -> Option<Positions> {
        let other = ToolKey { id: id.clone(), is_inherited: !self.here.is_inherited };
        self.positions.get(&self.key(id)).or_else(|| self.positions.get(&other)).copied()
    }

    fn body_mut(&mut self, item: Option<usize>) -> Option<&mut Body> {
        Some(&mut self.activity.items[item?].body)
    }

    /// A result of `agent`, reaching the current event's agent.
    pub fn return_from(&self, agent: AgentNo) -> Return {
        Return { agent, into: self.here.agent, at: self.here.at, event: self.here.event }
    }

    pub fn interlude(&mut self, kind: InterludeKind, start: Option<Time>, end: Option<Time>) {
        if !self.here.is_inherited {
            self.activity.interludes.push(Interlude {
                agent: self.here.agent,
                kind,
                span: Span::ending_at(start, end),
            });
        }
    }

    pub fn agents_by_id(&self) -> HashMap<&'a str, AgentNo> {
        self.index.agents.iter().map(|agent| &*agent.id).zip(AgentNo::all()).skip(1).collect()
    }

    pub fn finish(mut self) -> Activity {
        if !self.joined.is_empty() {
            let items = std::mem::take(&mut self.activity.items).into_iter().enumerate();
            let kept = items.filter(|(position, _)| !self.joined.contains(position));
            self.activity.items = kept.map(|(_, item)| item).collect();
        }
        reports::fill(&mut self.activity, self.index, self.intake);
        self.activity
    }

    /// For events that came agent by agent: puts the items in order of time, without reordering any agent's own.
    pub fn finish_interleaved(self) -> Activity {
        let agents = self.index.agents.len();
        let mut activity = self.finish();
        if agents > 1 {
            // An item sorts by the earliest time among itself and its agent's later items.
            let mut clocks = vec![None; agents];
            let mut timed = Vec::with_capacity(activity.items.len());
            for item in activity.items.drain(..).rev() {
                let clock = &mut clocks[item.place.agent];
                *clock = Time::earliest(*clock, item.place.at);
                timed.push((*clock, item));
            }
            timed.reverse();
            timed.sort_by_key(|(clock, _)| *clock);
            activity.items.extend(timed.into_iter().map(|(_, item)| item));
        }
        activity.returns.shared_sort_by_key(|back| (back.at, back.event));
        activity
    }
}

fn own_key(id: &Name) -> ToolKey {
    ToolKey { id: id.clone(), is_inherited: false }
}

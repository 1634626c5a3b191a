//! Builds a session's tools and items from the pieces that a reader finds in its events.

use foldhash::{HashMap, HashSet};

use super::tools::{ToolCall, ToolResult};
use crate::formats::Detail;
use crate::session::{Activity, AgentNo, EventNo, Host, HostKind, Interlude, InterludeKind, Item, ItemKind, Name};
use crate::session::{Gap, Return, SessionIndex, Span, Standing, Time, Tool};

/// The event whose pieces are being added.
#[derive(Clone, Default)]
pub struct Here {
    pub event: EventNo,
    pub at: Option<Time>,
    pub standing: Standing,
    pub stream: u32,
    pub is_side: bool,
    pub call: Option<EventNo>,
    pub model: Option<Name>,
}

/// Where a tool call went, for its result to follow.
#[derive(Clone, Copy)]
struct Placed {
    tool: Option<usize>,
    item: Option<usize>,
    host: Option<usize>,
}

/// A tool's id, and whether this is an inherited copy of it.
type ToolKey = (Name, bool);

pub struct Assembler<'a> {
    pub index: &'a SessionIndex,
    pub activity: Activity,
    pub here: Here,
    wants_items: bool,
    placed: HashMap<ToolKey, Placed>,
    answered: HashSet<ToolKey>,
}

impl<'a> Assembler<'a> {
    pub fn new(index: &'a SessionIndex, detail: Detail) -> Self {
        let (activity, here, placed, answered) = Default::default();
        Assembler { index, activity, here, wants_items: detail == Detail::Text, placed, answered }
    }

    /// Moves on to an event, in its agent's stream. An undated event takes the time of the one before it.
    pub fn begin(&mut self, event: EventNo, at: Option<Time>, model: Option<Name>) {
        let standing = self.index.standings.of(event);
        let follows = standing.agent == self.here.standing.agent && !self.index.lacks(Gap::Times);
        let at = at.or(self.here.at.filter(|_| follows));
        let is_response = self.wants_items && model.is_some() && !standing.inherited;
        let call = is_response.then(|| Some(self.index.call_at(standing.agent, event)?.event)).flatten();
        self.here = Here { event, at, standing, stream: standing.agent, is_side: false, call, model };
    }

    /// For a capture, whose calls overlap: says where the current event belongs. `call` is given for a response.
    pub fn place(&mut self, stream: u32, is_side: bool, call: Option<EventNo>) {
        (self.here.stream, self.here.is_side, self.here.call) = (stream, is_side, call);
    }

    /// Adds an item at the current event, and returns its position.
    pub fn item(&mut self, item: Item) -> Option<usize> {
        let Here { event, at, standing: Standing { agent, turn, inherited }, stream, is_side, call, ref model } =
            self.here;
        self.wants_items.then(|| {
            let model = model.clone();
            self.activity.items.push(Item { stream, is_side, agent, turn, event, call, at, model, inherited, ..item });
            self.activity.items.len() - 1
        })
    }

    pub fn message(&mut self, role: Name, text: Name, injected: bool) -> Option<usize> {
        self.item(Item { role: Some(role), text: Some(text), injected, ..Item::default() })
    }

    pub fn compaction(&mut self, input: Option<Name>) -> Option<usize> {
        self.item(Item { kind: ItemKind::Compaction, input, ..Item::default() })
    }

    /// Makes the current event the source of an item's output.
    pub fn fill_output(&mut self, item: Option<usize>, output: Option<Name>) {
        if let Some(item) = item.filter(|_| output.is_some()) {
            let item = &mut self.activity.items[item];
            (item.output, item.output_event) = (output, Some(self.here.event));
        }
    }

    /// Whether a call with this id has been added. An inherited copy gives way to the session's own.
    pub fn has_tool(&self, id: &Name) -> bool {
        self.placed.contains_key(&(id.clone(), false)) || self.placed.contains_key(&self.key(id))
    }

    /// The position of the session's own tool with this id.
    pub fn tool(&self, id: &Name) -> Option<usize> {
        self.placed.get(&(id.clone(), false))?.tool
    }

    pub fn is_answered(&self, id: &Name) -> bool {
        self.answered.contains(&(id.clone(), false)) || self.answered.contains(&self.key(id))
    }

    fn key(&self, id: &Name) -> ToolKey {
        (id.clone(), self.here.standing.inherited)
    }

    /// Adds a tool that starts now and is lost until a result comes. An inherited one takes no time: it is only an item.
    pub fn tool_call(&mut self, call: ToolCall) -> Option<usize> {
        let Here { event, at, standing, .. } = self.here;
        let (kind, span) = (call.kind(), Span::lost(at));
        let ToolCall { id, name, preview, input, host } = call;
        let (tool_id, tool_name) = (Some(id.clone()), Some(name.clone()));
        let item = self.item(Item { kind: ItemKind::ToolCall, name: tool_name, tool_id, input, ..Item::default() });
        let mut placed = Placed { tool: None, item, host: None };
        let key = self.key(&id);
        if !standing.inherited {
            let Activity { tools, hosts, .. } = &mut self.activity;
            placed.tool = Some(tools.len());
            let (agent, error, result_bytes, within) = (standing.agent, None, None, None);
            tools.push(Tool {
                agent,
                event,
                id,
                name,
                kind,
                preview,
                span,
                error,
                denied: false,
                result_bytes,
                within,
            });
            if let Some(host) = host {
                placed.host = Some(hosts.len());
                hosts.push(Host { event, host, kind: HostKind::Http, span, status: None, error: false });
            }
        }
        self.placed.insert(key, placed);
        placed.tool
    }

    /// Ends the tool that a result answers, and returns its position. Only the first result for an id counts.
    pub fn tool_result(&mut self, result: ToolResult) -> Option<usize> {
        let ToolResult { id, output, bytes, error, denied, status } = result;
        // A result without an id can be told from another only by its text.
        let identity = id.as_ref().or(output.as_ref())?;
        if self.is_answered(identity) {
            return None;
        }
        self.answered.insert(self.key(identity));
        let failed = error == Some(true);
        let copies = [self.here.standing.inherited, !self.here.standing.inherited];
        let placed = copies.into_iter().find_map(|inherited| self.placed.get(&(id.clone()?, inherited)).copied());
        let Some(placed) = placed else {
            let item = self.item(Item { kind: ItemKind::ToolResult, tool_id: id, error: failed, ..Item::default() });
            self.fill_output(item, output);
            return None;
        };
        self.fill_output(placed.item, output);
        if let Some(item) = placed.item {
            self.activity.items[item].error = failed;
        }
        let tool = &mut self.activity.tools[placed.tool?];
        tool.span = Span::new(tool.span.start, self.here.at);
        (tool.error, tool.denied, tool.result_bytes) = (error, denied, Some(bytes));
        if let Some(host) = placed.host {
            let host = &mut self.activity.hosts[host];
            (host.span, host.status) = (tool.span, status);
            host.error = failed || status.is_some_and(|status| status >= 400);
        }
        placed.tool
    }

    /// A result of `agent`, reaching the current event's agent.
    pub fn return_from(&self, agent: AgentNo) -> Return {
        Return { agent, into: self.here.standing.agent, at: self.here.at, event: self.here.event }
    }

    pub fn interlude(&mut self, kind: InterludeKind, start: Option<Time>, end: Option<Time>) {
        let Standing { agent, inherited, .. } = self.here.standing;
        if !inherited {
            self.activity.interludes.push(Interlude { agent, kind, span: Span::ending_at(start, end) });
        }
    }

    pub fn agents_by_id(&self) -> HashMap<&'a str, AgentNo> {
        self.index.agents.iter().zip(0..).skip(1).map(|(agent, number)| (&*agent.id, number)).collect()
    }

    /// For events that came agent by agent: puts the items in order of time, without reordering any agent's own.
    pub fn finish_interleaved(mut self) -> Activity {
        if self.index.agents.len() > 1 {
            // An item sorts by the earliest time among itself and its agent's later items.
            let mut clocks = vec![None; self.index.agents.len()];
            let latest_first = std::mem::take(&mut self.activity.items).into_iter().rev().map(|item| {
                let clock = &mut clocks[item.agent as usize];
                *clock = Time::earliest(*clock, item.at);
                (*clock, item)
            });
            let mut items: Vec<_> = latest_first.collect();
            items.reverse();
            items.sort_by_key(|(clock, _)| *clock);
            self.activity.items = items.into_iter().map(|(_, item)| item).collect();
        }
        self.activity.returns.sort_by_key(|back| (back.at, back.event));
        self.activity
    }
}

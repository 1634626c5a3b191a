//! Goes through a session's lines in order, and adds them and their calls to its index.

use foldhash::{HashMap, HashSet};

use super::entry::{Fact, Response};
use super::line::Line;
use crate::formats::index::{EventFacts, InTurn, IndexBuilder, Resolved, StartClock};
use crate::formats::shared::providers::maker_of;
use crate::session::{AgentNo, Call, Compaction, Cost, EventNo, Labels, MAIN, Name, Purpose, Span, Text, Time};

/// For each call's key, the position of the session that made the call.
pub type Owners = HashMap<u64, usize>;

pub struct Walk<'a> {
    builder: IndexBuilder,
    owners: &'a Owners,
    agents: Vec<AgentState>,
    /// The branch and the version, as last told.
    labels: Labels,
    counted: HashSet<u64>,
    copied_calls: u64,
    title: Option<Text>,
    first_prompt: Option<Text>,
    first_inherited_prompt: Option<Text>,
    /// For a session none of whose records gives its project's path.
    project_by_key: Option<(u64, Option<Name>)>,
}

#[derive(Clone, Copy, Default)]
struct AgentState {
    clock: StartClock,
    /// The agent's last request failed, and nobody has asked anything since.
    is_retrying: bool,
    /// The person stopped the agent, and it has been given nothing to do since.
    is_stopped: bool,
}

impl<'a> Walk<'a> {
    pub fn new(builder: IndexBuilder, owners: &'a Owners) -> Self {
        Walk {
            agents: vec![AgentState::default(); builder.session.agents.len()],
            builder,
            owners,
            labels: Labels::default(),
            counted: HashSet::default(),
            copied_calls: 0,
            title: None,
            first_prompt: None,
            first_inherited_prompt: None,
            project_by_key: None,
        }
    }

    pub fn add(&mut self, line: &Line<'_>, position: usize, agent: AgentNo) {
        let at = line.at();
        let turn = if line.is_inherited {
            InTurn::None
        } else if agent == MAIN {
            InTurn::OfLine(position)
        } else {
            InTurn::OfSpawn
        };
        let Line { place, is_inherited, is_abandoned, .. } = *line;
        let event = self.builder.add_event(EventFacts { place, at, agent, turn, is_inherited, is_abandoned });
        for call in line.calls() {
            if is_inherited {
                self.add_copy(call);
            } else if self.counted.insert(call.key) {
                self.add_call(call, agent, event, at);
            } else {
                self.copied_calls += 1;
            }
        }
        if !is_inherited {
            self.builder.session.span.include(line.entry.until);
        }
        for fact in line.facts.iter() {
            self.add_fact(fact, line, agent, event);
        }
    }

    /// Returns the session, and how many of its calls are copies of another's.
    pub fn finish(mut self) -> (Resolved, u64) {
        let session = &mut self.builder.session;
        session.title = self.title.or(self.first_prompt).or(self.first_inherited_prompt);
        if session.project.is_none()
            && let Some((key, name)) = self.project_by_key
        {
            session.project = name;
            self.builder.hint_keys.project = Some(key);
        }
        (self.builder.finish(), self.copied_calls)
    }

    fn add_fact(&mut self, fact: &Fact, line: &Line<'_>, agent: AgentNo, event: EventNo) {
        let at = line.at();
        match fact {
            Fact::Title(title) if line.agent.is_none() => self.title = Some(title.clone()),
            Fact::Project(path) => drop(self.builder.session.project.get_or_insert_with(|| path.clone())),
            Fact::Remote(remote) => drop(self.builder.session.remote.get_or_insert_with(|| remote.clone())),
            Fact::ProjectKey(key, name) => {
                self.project_by_key = Some((*key, name.clone()));
            }
            Fact::Branch(branch) => self.labels.branch = Some(branch.clone()),
            Fact::Version(version) => self.labels.version = Some(version.clone()),
            Fact::Prompt(title) => {
                self.agents[agent].clock.saw_input(at);
                self.agents[agent].is_retrying = false;
                self.agents[agent].is_stopped = false;
                let first = if line.is_inherited { &mut self.first_inherited_prompt } else { &mut self.first_prompt };
                if first.is_none() && line.agent.is_none() {
                    first.clone_from(title);
                }
            }
            Fact::Interrupt if line.agent.is_none() => {
                let was_stopped = std::mem::replace(&mut self.agents[agent].is_stopped, true);
                if !was_stopped && !line.is_inherited {
                    self.builder.add_interrupt(event);
                }
            }
            Fact::Input => self.agents[agent].clock.saw_input(line.entry.until),
            Fact::Compaction { tokens_before } if !line.is_inherited => {
                self.builder.add_compaction(Compaction {
                    event,
                    at,
                    tokens_before: *tokens_before,
                    tokens_after: None,
                });
            }
            _ => {}
        }
    }

    /// A copied call counts in the session that made it. If that is not in the input, it is in no total.
    fn add_copy(&mut self, call: &Response) {
        let Some(usage) = call.usage else { return };
        if self.owners.contains_key(&call.key) {
            self.copied_calls += 1;
        } else {
            let inherited = &mut self.builder.session.inherited_tokens;
            *inherited = inherited.saturating_add(usage.total());
        }
    }

    fn add_call(&mut self, call: &Response, agent: AgentNo, event: EventNo, at: Option<Time>) {
        let state = &mut self.agents[agent];
        let end = call.end.or(at);
        let span = match call.start {
            Some(start) => Span::new(Some(start), end),
            None if call.purpose == Purpose::Work => Span::ending_at(state.clock.next_start(), end),
            None => Span::new(end, end),
        };
        let is_resent = state.is_retrying && call.purpose == Purpose::Work;
        if call.purpose == Purpose::Work {
            state.clock.saw_response_end(end);
            state.is_retrying = call.has_failed;
        }
        let model = call.model.clone().unwrap_or_else(|| Labels::UNKNOWN_MODEL.into());
        let provider = maker_of(&model).map(Name::from).or_else(|| call.provider.clone());
        let labels = Labels { model, provider, ..self.labels.clone() };
        let call = Call {
            key: call.key,
            agent,
            event,
            purpose: call.purpose,
            span,
            at: end,
            usage: call.usage.into(),
            context_tokens: call.context_tokens(),
            // These programs write a cost of zero for a model that they cannot price.
            cost: call.cost.filter(|cost| cost.units() > 0.0).map_or(Cost::Unpriced, Cost::Agent),
            incomplete: call.is_incomplete,
            error: call.has_failed,
            resent: is_resent,
            is_unitemised: call.is_unitemised,
            ..Call::default()
        };
        self.builder.add_call(labels, call);
    }
}

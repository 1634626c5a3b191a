//! Links the results of subagents and background jobs with the tool calls that started them.

use foldhash::HashMap;

use super::passage::Entry;
use crate::analysis::trajectory::Trajectory;
use crate::render::write::inert;
use crate::session::{Action, Agent, EventNo, Item, Role, Tool};

/// Work whose result an item brings.
struct Work<'t> {
    starter: Option<&'t Tool>,
    /// The position of the starter's item, if that is shown.
    position: Option<usize>,
    agent: Option<&'t Agent>,
}

#[derive(Default)]
pub struct Delegations<'t> {
    /// By the position of the item that brings the results.
    works: HashMap<usize, Vec<Work<'t>>>,
    /// The positions of those items, by the position of the starter.
    results: HashMap<usize, Vec<usize>>,
}

impl<'t> Delegations<'t> {
    pub fn new(trajectory: &'t Trajectory<'_>, tools: &HashMap<&str, &'t Tool>) -> Self {
        let agents = &trajectory.index.agents;
        let mut returns: HashMap<EventNo, Vec<&Agent>> = HashMap::default();
        for back in &trajectory.activity.returns {
            returns.entry(back.event).or_default().push(&agents[back.agent]);
        }
        let spawned: HashMap<&str, &Agent> =
            agents.iter().filter_map(|agent| Some((agent.spawn_tool.as_deref()?, agent))).collect();
        let own_items = || trajectory.items.iter().zip(0..).filter(|(item, _)| !item.place.is_inherited);
        let calls: HashMap<&str, usize> = own_items().filter_map(|(item, at)| Some((item.tool_id()?, at))).collect();
        let work = |id: Option<&str>, agent: Option<&'t Agent>| Work {
            starter: id.and_then(|id| tools.get(id).copied()),
            position: id.and_then(|id| calls.get(id).copied()),
            agent: agent.or_else(|| spawned.get(id?).copied()),
        };
        let mut delegations = Delegations::default();
        for (item, position) in own_items() {
            let started: Vec<&str> = item.reports.iter().filter_map(|report| report.started_by.as_deref()).collect();
            // An event's returns say whose results it brings, where the item's own wording does not.
            let event = event_of_results(item, tools).filter(|_| started.is_empty());
            let returned = event.and_then(|event| returns.get(&event)).into_iter().flatten();
            let returned = returned.map(|agent| work(agent.spawn_tool.as_deref(), Some(*agent)));
            for work in started.iter().map(|id| work(Some(id), None)).chain(returned) {
                work.position.into_iter().for_each(|at| delegations.results.entry(at).or_default().push(position));
                delegations.works.entry(position).or_default().push(work);
            }
        }
        delegations
    }

    /// The entry with its links. One that brings results is named after the work, and not after the role that it has.
    pub fn linked<'e>(&self, mut entry: Entry<'e>) -> Entry<'e> {
        entry.results = self.results.get(&entry.position).cloned().unwrap_or_default();
        let works = self.works.get(&entry.position).map_or(&[][..], Vec::as_slice);
        entry.starters = works.iter().filter_map(|work| work.position).collect();
        if !entry.item.reports.is_empty() && entry.item.role().is_some() {
            entry.label = if works.iter().any(Work::is_subagent) { "subagent" } else { "background" }.into();
        }
        let names: Vec<String> = works.iter().filter_map(Work::name).collect();
        if !names.is_empty() {
            entry.preview = Some(format!("Result of {}", inert::line(&names.join(", "))));
        }
        entry
    }
}

impl Work<'_> {
    fn is_subagent(&self) -> bool {
        self.agent.is_some() || self.starter.is_some_and(|tool| tool.action == Action::Spawn)
    }

    fn name(&self) -> Option<String> {
        let label = self.agent.filter(|_| self.starter.is_none_or(|tool| tool.action == Action::Spawn));
        label.map(|agent| agent.label.to_string()).or_else(|| self.starter?.preview())
    }
}

/// The event in which results would reach the agent, if the item is a notice or a tool that waits.
fn event_of_results(item: &Item, tools: &HashMap<&str, &Tool>) -> Option<EventNo> {
    match item.tool_id().and_then(|id| tools.get(id)) {
        Some(tool) if tool.action == Action::Wait => Some(item.output()?.event),
        None if item.is_injected() || item.role() == Some(&Role::Agent) => Some(item.place.event),
        _ => None,
    }
}

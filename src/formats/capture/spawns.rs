//! Links the subagents of a capture to the tool calls that started them.

use std::collections::VecDeque;

use foldhash::HashMap;

use super::message::Outcome;
use crate::input::{Json, with_json};
use crate::session::{Agent, AgentNo, MAIN, Name, Time};

/// A tool call that starts a subagent.
pub struct Spawn {
    tool: Name,
    description: Option<Name>,
    kind: Option<Name>,
}

impl Spawn {
    pub fn new(tool: &str, arguments: Json<'_>) -> Spawn {
        let read = |arguments: Json<'_>| {
            let text = |key| arguments.get(key).nonempty().map(Name::from);
            Spawn { tool: tool.into(), description: text("description"), kind: text("subagent_type") }
        };
        arguments.str().map_or_else(|| read(arguments), |text| with_json(text, read))
    }
}

struct Made<'a> {
    spawn: &'a Spawn,
    by: AgentNo,
    /// When the call that asked for it started.
    since: Option<Time>,
    result: Option<&'a Outcome>,
}

/// A session's agents as its requests come in, and its spawns.
pub struct Roster<'a> {
    agents: Vec<Agent>,
    numbers: HashMap<&'a str, AgentNo>,
    /// For each subagent, its first request's time and the first parent that it declared.
    debuts: Vec<(Option<Time>, Option<&'a str>)>,
    spawns: Vec<Made<'a>>,
    spawn_of_tool: HashMap<&'a str, usize>,
}

impl<'a> Roster<'a> {
    pub fn new() -> Self {
        let (numbers, spawns, spawn_of_tool) = Default::default();
        Roster { agents: vec![Agent::main()], numbers, debuts: vec![(None, None)], spawns, spawn_of_tool }
    }

    /// The number of a subagent that makes a request, which adds it if it is new.
    pub fn enter(&mut self, id: &'a str, parent: Option<&'a str>, at: Option<Time>) -> AgentNo {
        let number = *self.numbers.entry(id).or_insert_with(|| {
            let mut agent = Agent::subagent(id.into());
            if id == Agent::UNNAMED {
                agent.label = "subagents (not separated)".into();
            }
            self.agents.push(agent);
            self.debuts.push((at, None));
            self.agents.len() as AgentNo - 1
        });
        let declared = &mut self.debuts[number as usize].1;
        *declared = declared.or(parent);
        number
    }

    pub fn number(&self, id: &str) -> Option<AgentNo> {
        self.numbers.get(id).copied()
    }

    pub fn agent_mut(&mut self, number: AgentNo) -> &mut Agent {
        &mut self.agents[number as usize]
    }

    pub fn add_spawns(&mut self, by: AgentNo, since: Option<Time>, spawns: &'a [Spawn]) {
        for spawn in spawns {
            self.spawn_of_tool.entry(&spawn.tool).or_insert_with(|| {
                self.spawns.push(Made { spawn, by, since, result: None });
                self.spawns.len() - 1
            });
        }
    }

    /// A fork re-sends its parent's results, so only the agent that spawned can answer.
    pub fn add_result(&mut self, agent: AgentNo, outcome: &'a Outcome) {
        let spawn = outcome.result.id.as_deref().and_then(|id| self.spawn_of_tool.get(id));
        if let Some(made) = spawn.map(|at| &mut self.spawns[*at]).filter(|made| made.by == agent) {
            made.result.get_or_insert(outcome);
        }
    }

    pub fn into_agents(self) -> Vec<Agent> {
        let Roster { mut agents, mut numbers, debuts, spawns, .. } = self;
        numbers.remove(Agent::UNNAMED);
        let mut links: Vec<Option<(&Made<'_>, &'static str)>> = vec![None; agents.len()];
        let mut free: HashMap<AgentNo, VecDeque<&Made<'_>>> = HashMap::default();
        for made in &spawns {
            // The subagent's own answer comes first in the result, and can name any agent.
            let named = made.result.iter().flat_map(|outcome| outcome.named_agents.iter().rev());
            match named.filter_map(|id| numbers.get(&**id)).next().map(|child| &mut links[*child]) {
                Some(link @ None) => *link = Some((made, "result")),
                _ => free.entry(made.by).or_default().push_back(made),
            }
        }
        for ((agent, link), (debut, declared)) in agents.iter_mut().zip(links).zip(debuts).skip(1) {
            let parent = declared.and_then(|id| numbers.get(id).copied()).unwrap_or(MAIN);
            let by_order = || {
                let free = free.get_mut(&parent).filter(|_| *agent.id != *Agent::UNNAMED)?;
                (free.front()?.since <= debut).then(|| Some((free.pop_front()?, "order")))?
            };
            agent.parent = Some(parent);
            if let Some((Made { spawn, by, .. }, evidence)) = link.or_else(by_order) {
                (agent.parent, agent.spawn_tool, agent.linked_by) =
                    (Some(*by), Some(spawn.tool.clone()), Some(evidence));
                agent.kind = spawn.kind.clone().or(agent.kind.take());
                agent.label = spawn.description.clone().unwrap_or(agent.label.clone());
            }
        }
        agents
    }
}

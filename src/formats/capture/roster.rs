//! Finds a capture's subagents as their requests come in, and the evidence that links them to their spawns.

use foldhash::HashMap;

use super::sent::SentResult;
use crate::formats::index::{Clue, Links, Spawn, Subagent, Team};
use crate::session::text::prefix;
use crate::session::{Agent, AgentNo, Evidence, Text, Time};

/// A spawn, with its result once that has come.
struct PendingSpawn<'a> {
    spawn: &'a Spawn,
    by: AgentNo,
    result: Option<&'a SentResult>,
}

#[derive(Default)]
pub struct Roster<'a> {
    /// The subagents, in the order of their first requests.
    subagents: Vec<Subagent<'a>>,
    numbers: HashMap<&'a str, AgentNo>,
    links: Links<'a>,
    /// The spawns, by the ids of their tool calls.
    spawns: HashMap<&'a str, PendingSpawn<'a>>,
}

impl<'a> Roster<'a> {
    /// The number of the subagent that makes a request. A new subagent is added.
    pub fn enter(&mut self, id: &'a str, parent: Option<&'a str>, at: Option<Time>) -> AgentNo {
        if !self.numbers.contains_key(id) {
            self.subagents.push(new_subagent(id, at));
            self.numbers.insert(id, AgentNo::at(self.subagents.len()));
        }
        let number = self.numbers[id];
        let subagent = self.subagent_mut(number);
        subagent.parent = subagent.parent.or(parent);
        number
    }

    /// Some agents hand work to a subtask without any tool that says what for.
    pub fn mark_subtask(&mut self, number: AgentNo) {
        let subtask = self.subagent_mut(number);
        subtask.kind = Some("subtask".into());
        subtask.fallback_label = Some(Text::stand_in(&format!("subtask {}", prefix(&subtask.id, 8))));
    }

    fn subagent_mut(&mut self, number: AgentNo) -> &mut Subagent<'a> {
        &mut self.subagents[number.position() - 1]
    }

    pub fn number(&self, id: &str) -> Option<AgentNo> {
        self.numbers.get(id).copied()
    }

    /// Adds the spawns that a call asked for. `since` is when that call started.
    pub fn add_spawns(&mut self, by: AgentNo, since: Option<Time>, spawns: &'a [Spawn]) {
        for spawn in spawns {
            self.links.add_spawn(by, since, spawn);
            self.spawns.entry(&spawn.tool).or_insert(PendingSpawn { spawn, by, result: None });
        }
    }

    /// A fork re-sends its parent's results, so only the agent that spawned can answer.
    pub fn add_result(&mut self, agent: AgentNo, result: &'a SentResult) {
        if let Some(id) = &result.answer.id
            && let Some(pending) = self.spawns.get_mut(&**id)
            && pending.by == agent
        {
            pending.result.get_or_insert(result);
        }
    }

    pub fn into_team(mut self) -> Team {
        for PendingSpawn { spawn, result, .. } in self.spawns.values() {
            // The subagent's own answer comes first in the result, and can name any agent.
            let mut named = result.iter().flat_map(|result| result.named_agents.iter().rev());
            if let Some(child) = named.find(|id| ***id != *Agent::UNNAMED && self.numbers.contains_key(&***id)) {
                self.links.add_claim(child, &spawn.tool, Evidence::Result);
            }
        }
        self.links.into_team(self.subagents)
    }
}

fn new_subagent<'a>(id: &str, first_request: Option<Time>) -> Subagent<'a> {
    let subagent = Subagent { id: id.into(), ..Subagent::default() };
    if id == Agent::UNNAMED {
        // This agent stands for many subagents, so no single spawn belongs to it.
        Subagent { label: Some(Text::stand_in("subagents (not separated)")), ..subagent }
    } else {
        Subagent { clue: Clue::FirstRequest(first_request), ..subagent }
    }
}

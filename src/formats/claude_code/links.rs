//! Links each subagent to the tool call that started it.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};

use super::event::{Evidence, Mark, Meta, Spawn};
use crate::formats::shared::paths::{path_parts};
use crate::session::{Agent, AgentNo, Name, Time};

/// The evidence in one session's lines.
#[derive(Default)]
pub struct Links<'a> {
    spawns: Vec<(AgentNo, &'a Spawn)>,
    spawn_of_tool: HashMap<&'a str, usize>,
    failed: HashSet<&'a str>,
    /// The tool calls that each agent or workflow run is said to come from.
    claims: HashMap<&'a str, Vec<(Evidence, &'a str)>>,
    /// When each subagent got its first prompt, and that prompt's hash.
    briefings: HashMap<AgentNo, (Option<Time>, u64)>,
}

/// What is known of a subagent apart from its lines.
pub struct Subagent<'a> {
    pub id: &'a Name,
    pub path: &'a str,
    pub meta: Option<&'a Meta>,
}

impl<'a> Links<'a> {
    pub fn add(&mut self, agent: AgentNo, at: Option<Time>, mark: &'a Mark) {
        match mark {
            Mark::Spawn(spawn) if !self.spawn_of_tool.contains_key(&*spawn.tool) => {
                self.spawn_of_tool.insert(&spawn.tool, self.spawns.len());
                self.spawns.push((agent, spawn));
            }
            Mark::SpawnFailed(tool) => drop(self.failed.insert(tool)),
            Mark::Link { evidence, child, tool } => self.claims.entry(child).or_default().push((*evidence, tool)),
            Mark::Briefing(prompt) => drop(self.briefings.entry(agent).or_insert((at, *prompt))),
            _ => {}
        }
    }

    pub fn briefing(&self, agent: AgentNo) -> Option<u64> {
        self.briefings.get(&agent).map(|(_, prompt)| *prompt)
    }

    /// The session's agents, and the number of subagents that were started but are not among them.
    pub fn agents(&self, subagents: &[Subagent<'a>]) -> (Vec<Agent>, u32) {
        let mut links: Vec<_> = subagents.iter().map(|subagent| self.declared_link(subagent)).collect();
        let numbers: HashMap<&str, AgentNo> =
            subagents.iter().zip(1..).map(|(subagent, at)| (&**subagent.id, at)).collect();
        let mut taken: HashSet<usize> = links.iter().flatten().map(|(_, spawn)| *spawn).collect();
        // A call that resumes a known subagent starts no other.
        let known_claims = numbers.keys().filter_map(|id| self.claims.get(id)).flatten();
        taken.extend(known_claims.filter_map(|(_, tool)| self.spawn_of_tool.get(tool)));
        self.link_by_prompt(&mut links, &mut taken);
        let is_missing = |(at, (_, spawn)): &(usize, &(AgentNo, &Spawn))| {
            spawn.expects_child && !taken.contains(at) && !self.failed.contains(&*spawn.tool)
        };
        let missing = self.spawns.iter().enumerate().filter(is_missing).count() as u32;
        let agents = subagents.iter().zip(links).map(|(subagent, link)| {
            let mut agent = Agent::subagent(subagent.id.clone());
            let spawn = link.map(|(_, spawn)| self.spawns[spawn]);
            let declared_parent = subagent.meta.and_then(|meta| numbers.get(meta.parent.as_deref()?).copied());
            agent.parent = spawn.map(|(parent, _)| parent).or(declared_parent).or(agent.parent);
            agent.spawn_tool = spawn.map(|(_, spawn)| spawn.tool.clone());
            agent.linked_by = link.map(|(evidence, _)| evidence.name());
            agent.kind = subagent.meta.and_then(|meta| meta.kind.clone()).or_else(|| spawn?.1.kind.clone());
            let description = subagent.meta.and_then(|meta| meta.description.clone());
            agent.label = description.or_else(|| spawn?.1.description.clone()).unwrap_or(agent.label);
            agent
        });
        ([Agent::main()].into_iter().chain(agents).collect(), missing)
    }

    fn declared_link(&self, subagent: &Subagent<'a>) -> Option<(Evidence, usize)> {
        let from_meta = subagent.meta.and_then(|meta| Some((Evidence::Meta, meta.tool.as_deref()?)));
        let run = path_parts(subagent.path).find_map(|part| part.strip_prefix("wf_"));
        let claims =
            [Some(&**subagent.id), run].into_iter().flatten().filter_map(|child| self.claims.get(child)).flatten();
        let candidates = from_meta.into_iter().chain(claims.copied());
        candidates.filter_map(|(evidence, tool)| Some((evidence, *self.spawn_of_tool.get(tool)?))).min()
    }

    /// Pairs the remaining subagents with the remaining calls that have their prompt, in order.
    fn link_by_prompt(&self, links: &mut [Option<(Evidence, usize)>], taken: &mut HashSet<usize>) {
        let mut free: HashMap<u64, VecDeque<usize>> = HashMap::default();
        for (at, (_, spawn)) in self.spawns.iter().enumerate().filter(|(at, _)| !taken.contains(at)) {
            free.entry(spawn.prompt.unwrap_or_default()).or_default().push_back(at);
        }
        let mut briefings: Vec<_> = self.briefings.iter().map(|(agent, (at, prompt))| (*at, *agent, *prompt)).collect();
        briefings.sort_unstable();
        for (_, agent, prompt) in briefings {
            let link = &mut links[agent as usize - 1];
            if link.is_none() {
                *link = free.get_mut(&prompt).and_then(VecDeque::pop_front).map(|spawn| (Evidence::Prompt, spawn));
                taken.extend(link.map(|(_, spawn)| spawn));
            }
        }
    }
}

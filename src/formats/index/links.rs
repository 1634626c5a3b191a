//! Links each subagent to the tool call that started it, and makes the agents a tree.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};

use crate::session::{Agent, AgentNo, Evidence, MAIN, Name, Text, Time};

/// A tool call that may start a subagent.
#[derive(Clone, Default)]
pub struct Spawn {
    pub tool: Name,
    /// The tool always starts exactly one subagent, so if none is found, one is missing from the input.
    pub expects_child: bool,
    pub description: Option<Text>,
    /// The subagent's type.
    pub kind: Option<Name>,
    /// A hash of the prompt that the spawn gives its subagent.
    pub prompt: Option<u64>,
}

/// What a subagent's own records say of it.
#[derive(Default)]
pub struct Subagent<'a> {
    pub id: Name,
    /// Other names by which claims may refer to the subagent.
    pub aliases: Vec<&'a str>,
    /// The id of the subagent's parent.
    pub parent: Option<&'a str>,
    pub label: Option<Text>,
    /// The label to use if the spawn gives no description either.
    pub fallback_label: Option<Text>,
    pub kind: Option<Name>,
    pub clue: Clue,
}

/// What a subagent's spawn can be guessed by, if no record names it.
#[derive(Clone, Copy, Default)]
pub enum Clue {
    #[default]
    None,
    /// A hash of the subagent's first prompt, and when that prompt came.
    Prompt(u64, Option<Time>),
    /// When the subagent made its first request.
    FirstRequest(Option<Time>),
}

/// A session's agents: a tree under the main one, which comes first.
pub struct Team {
    pub(super) agents: Vec<Agent>,
    /// The number of subagents that were started, but have no records in the input.
    pub(super) missing: u32,
}

/// A spawn, and who made it when.
struct SpawnCall {
    spawn: Spawn,
    by: AgentNo,
    at: Option<Time>,
}

/// A position in [`Links::spawns`], and why it is taken to be a subagent's.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Link {
    evidence: Evidence,
    spawn: usize,
}

/// Gathers the evidence in one session's own events.
#[derive(Default)]
pub struct Links<'a> {
    spawns: Vec<SpawnCall>,
    spawn_of_tool: HashMap<Name, usize>,
    failed: HashSet<&'a str>,
    /// For a subagent's id or alias, the tool calls that it is said to come from.
    claims: HashMap<&'a str, Vec<(Evidence, &'a str)>>,
}

impl<'a> Links<'a> {
    /// Adds a spawn. Of several with one tool id the first counts, but any of them can say that it started a child.
    pub fn add_spawn(&mut self, by: AgentNo, at: Option<Time>, spawn: &Spawn) {
        match self.spawn_of_tool.get(&spawn.tool) {
            Some(known) => self.spawns[*known].spawn.expects_child |= spawn.expects_child,
            None => {
                self.spawn_of_tool.insert(spawn.tool.clone(), self.spawns.len());
                self.spawns.push(SpawnCall { spawn: spawn.clone(), by, at });
            }
        }
    }

    /// Notes that a spawn failed, and so may have started no subagent.
    pub fn add_failure(&mut self, tool: &'a str) {
        self.failed.insert(tool);
    }

    /// A record says that the tool call `tool` started `child`.
    pub fn add_claim(&mut self, child: &'a str, tool: &'a str, evidence: Evidence) {
        self.claims.entry(child).or_default().push((evidence, tool));
    }

    /// The subagents are numbered in the order given, after the main agent.
    pub fn into_team(self, subagents: Vec<Subagent<'_>>) -> Team {
        let numbers: HashMap<&str, AgentNo> = subagents.iter().map(|it| &*it.id).zip(AgentNo::subagents()).collect();
        let declared_parents: Vec<AgentNo> = subagents
            .iter()
            .map(|subagent| subagent.parent.and_then(|parent| numbers.get(parent).copied()).unwrap_or(MAIN))
            .collect();
        let mut links: Vec<Option<Link>> = subagents.iter().map(|subagent| self.best_claim(subagent)).collect();
        let mut taken: HashSet<usize> = links.iter().flatten().map(|link| link.spawn).collect();
        // A call that resumes a known subagent starts no other.
        taken.extend(subagents.iter().flat_map(|subagent| self.claims_on(&subagent.id)).map(|link| link.spawn));
        self.link_by_prompt(&subagents, &mut links, &mut taken);
        self.link_by_order(&subagents, &declared_parents, &mut links, &mut taken);

        let mut agents = vec![Agent::main()];
        for ((subagent, link), declared_parent) in subagents.into_iter().zip(links).zip(declared_parents) {
            agents.push(self.agent(subagent, link, declared_parent));
        }
        break_cycles(&mut agents);
        let is_missing = |spawn: &Spawn| spawn.expects_child && !self.failed.contains(&*spawn.tool);
        let missing = self.unclaimed(&taken).filter(|(_, call)| is_missing(&call.spawn)).count();
        Team { agents, missing: missing as u32 }
    }

    fn claims_on(&self, name: &str) -> impl Iterator<Item = Link> {
        let claims = self.claims.get(name).into_iter().flatten();
        claims.filter_map(|&(evidence, tool)| Some(Link { evidence, spawn: *self.spawn_of_tool.get(tool)? }))
    }

    /// The most reliable claim, and of equal ones that on the earliest spawn.
    fn best_claim(&self, subagent: &Subagent<'_>) -> Option<Link> {
        let names = subagent.aliases.iter().copied().chain([&*subagent.id]);
        names.flat_map(|name| self.claims_on(name)).min()
    }

    fn unclaimed(&self, taken: &HashSet<usize>) -> impl Iterator<Item = (usize, &SpawnCall)> {
        self.spawns.iter().enumerate().filter(|(position, _)| !taken.contains(position))
    }

    /// A subagent belongs to an unclaimed spawn that gave its very prompt. Equal prompts pair up in order.
    fn link_by_prompt(&self, subagents: &[Subagent<'_>], links: &mut [Option<Link>], taken: &mut HashSet<usize>) {
        let mut by_prompt: HashMap<Option<u64>, VecDeque<usize>> = HashMap::default();
        for (position, call) in self.unclaimed(taken) {
            by_prompt.entry(call.spawn.prompt).or_default().push_back(position);
        }
        let mut prompted = Vec::new();
        for (child, subagent) in subagents.iter().enumerate() {
            if let (Clue::Prompt(prompt, at), None) = (subagent.clue, links[child]) {
                prompted.push((at, child, prompt));
            }
        }
        prompted.sort_unstable();
        for (_, child, prompt) in prompted {
            if let Some(spawn) = by_prompt.get_mut(&Some(prompt)).and_then(VecDeque::pop_front) {
                links[child] = Some(Link { evidence: Evidence::Prompt, spawn });
                taken.insert(spawn);
            }
        }
    }

    /// With no better evidence, a subagent belongs to its parent's oldest unclaimed spawn, provided that the spawn
    /// came before the subagent's first request.
    fn link_by_order(
        &self,
        subagents: &[Subagent<'_>],
        parents: &[AgentNo],
        links: &mut [Option<Link>],
        taken: &mut HashSet<usize>,
    ) {
        let mut by_agent: HashMap<AgentNo, VecDeque<usize>> = HashMap::default();
        for (position, call) in self.unclaimed(taken) {
            by_agent.entry(call.by).or_default().push_back(position);
        }
        for ((subagent, parent), link) in subagents.iter().zip(parents).zip(links) {
            if let (Clue::FirstRequest(first_request), None) = (subagent.clue, *link)
                && let Some(unclaimed) = by_agent.get_mut(parent)
                && let Some(&spawn) = unclaimed.front()
                && self.spawns[spawn].at <= first_request
            {
                unclaimed.pop_front();
                *link = Some(Link { evidence: Evidence::Order, spawn });
                taken.insert(spawn);
            }
        }
    }

    /// What a subagent says of itself goes before what its spawn says, but its parent is whoever made the spawn.
    fn agent(&self, subagent: Subagent<'_>, link: Option<Link>, declared_parent: AgentNo) -> Agent {
        let call = link.map(|link| &self.spawns[link.spawn]);
        let unlinked = Agent::subagent(subagent.id);
        let label = subagent.label.or_else(|| call?.spawn.description.clone());
        Agent {
            parent: Some(call.map_or(declared_parent, |call| call.by)),
            label: label.or(subagent.fallback_label).unwrap_or(unlinked.label),
            kind: subagent.kind.or_else(|| call?.spawn.kind.clone()),
            spawn_tool: call.map(|call| call.spawn.tool.clone()),
            linked_by: link.map(|link| link.evidence),
            ..unlinked
        }
    }
}

/// Whatever parents the input declared, following them leads to the main agent.
fn break_cycles(agents: &mut [Agent]) {
    let mut reached_from = vec![None; agents.len()];
    for start in AgentNo::all().take(agents.len()) {
        let mut agent = start;
        while reached_from[agent].is_none() {
            reached_from[agent] = Some(start);
            let Some(parent) = agents[agent.position()].parent else { break };
            if reached_from[parent] == Some(start) {
                agents[agent.position()].parent = Some(MAIN);
            }
            agent = parent;
        }
    }
}

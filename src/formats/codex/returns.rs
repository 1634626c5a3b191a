//! Finds when each subagent's results reached another agent.
//!
//! Two things tell of a result: its *completion*, where the subagent's own task ends, and a *report*, where another
//! agent is told of it. A result can have several reports, or none.

use std::collections::BTreeMap;

use foldhash::HashMap;

use crate::formats::activity::Assembler;
use crate::session::{AgentNo, MAIN, Name, Place, Return, SharedSort};

pub struct Returns {
    /// Subagents by thread id and by agent path.
    addresses: HashMap<Name, AgentNo>,
    /// The reports, each with the address of its subagent, whose own lines may come later.
    reports: Vec<(Name, Place)>,
    completions: BTreeMap<AgentNo, Vec<Return>>,
}

impl Returns {
    pub fn new(out: &Assembler<'_>) -> Returns {
        let addresses = out.agents_by_id().into_iter().map(|(id, agent)| (id.into(), agent)).collect();
        Returns { addresses, reports: Vec::new(), completions: BTreeMap::new() }
    }

    pub fn add_address(&mut self, agent_path: Name, agent: AgentNo) {
        self.addresses.insert(agent_path, agent);
    }

    pub fn add_reports(&mut self, addresses: Vec<Name>, here: &Place) {
        if !here.is_inherited {
            self.reports.extend(addresses.into_iter().map(|address| (address, here.clone())));
        }
    }

    /// The agent of the current event has finished a task.
    pub fn add_completion(&mut self, out: &Assembler<'_>) {
        let agent = out.here.agent;
        if agent != MAIN {
            let parent = out.index.agents[agent].parent.unwrap_or(MAIN);
            self.completions.entry(agent).or_default().push(Return { into: parent, ..out.return_from(agent) });
        }
    }

    /// Each completion is one return. A subagent that has no completion returns with its first report.
    pub fn finish(self) -> Vec<Return> {
        let mut reports_by_agent = self.reports_by_agent();
        let mut returns = Vec::new();
        for (agent, completions) in &self.completions {
            let mut reports = reports_by_agent.remove(agent).unwrap_or_default();
            reports.shared_sort_by_key(|report| report.at);
            for (position, completion) in completions.iter().enumerate() {
                let report = first_report_between(&reports, completion, completions.get(position + 1));
                returns.push(report.unwrap_or(*completion));
            }
        }
        returns.extend(reports_by_agent.values().filter_map(|reports| reports.first()));
        returns
    }

    fn reports_by_agent(&self) -> BTreeMap<AgentNo, Vec<Return>> {
        let mut reports: BTreeMap<AgentNo, Vec<Return>> = BTreeMap::new();
        for (address, place) in &self.reports {
            if let Some(&agent) = self.addresses.get(address)
                && agent != place.agent
            {
                reports.entry(agent).or_default().push(Return {
                    agent,
                    into: place.agent,
                    at: place.at,
                    event: place.event,
                });
            }
        }
        reports
    }
}

/// A result arrives with the first report after its completion, unless the next completion comes before that.
fn first_report_between(reports: &[Return], completion: &Return, next: Option<&Return>) -> Option<Return> {
    let earlier = reports.partition_point(|report| report.at < completion.at);
    let report = *reports.get(earlier)?;
    next.is_none_or(|next| report.at < next.at).then_some(report)
}

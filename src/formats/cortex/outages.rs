//! Ends tools and jobs where the model's host became unreachable.
//!
//! A result is seen only when the next request carries it. If the agent was by then dialling the model in vain, the
//! tool had finished, and the wait was the outage's.

use foldhash::HashSet;

use crate::formats::capture::follower::Follower;
use crate::session::{AgentNo, EventNo, Host, HostKind, Name, SessionIndex, SharedSort, Span, Time};

/// An agent's run ends with a call of one of these, so nothing that it asked for with it is ever answered.
const FINAL_TOOLS: [&str; 3] = ["SubagentHandback", "StructuredOutput", "end_subtask"];
const BAD_GATEWAY: u16 = 502;

pub fn end_at_outages(follower: &mut Follower<'_>, model_hosts: &HashSet<&Name>) {
    let index = follower.out.index;
    let activity = &mut follower.out.activity;
    let outages = Outages::new(index, &activity.hosts, model_hosts);
    if outages.failed_dials.is_empty() {
        return;
    }
    let final_tools = activity.tools.iter().filter(|tool| tool.span.lost && FINAL_TOOLS.contains(&&*tool.name));
    let final_responses: HashSet<EventNo> = final_tools.map(|tool| tool.event).collect();
    for tool in &mut activity.tools {
        let progress = follower.progress[tool.agent];
        let asked_at = index.call_at(tool.agent, tool.event).and_then(|call| call.span.start);
        let agent_went_on = final_responses.contains(&tool.event)
            || progress.notified_at > asked_at
            || progress.last_call_start > tool.span.start;
        if tool.span.lost && agent_went_on {
            continue;
        }
        let end = if tool.span.lost { None } else { tool.span.end };
        if let Some(outage) = outages.first(tool.agent, tool.span.start, end) {
            tool.span = Span::new(tool.span.start, Some(outage));
        }
    }
    for job in activity.jobs.iter_mut().filter(|job| job.span.lost) {
        if let Some(outage) = outages.first(job.agent, follower.progress[job.agent].last_call_start, None) {
            job.span = Span::new(job.span.start, Some(outage));
        }
    }
}

struct Outages<'a> {
    index: &'a SessionIndex,
    /// When a connection to a model's host failed, in order.
    failed_dials: Vec<Time>,
    /// The start and the agent of each call that succeeded, in order.
    successes: Vec<(Time, AgentNo)>,
}

impl<'a> Outages<'a> {
    fn new(index: &'a SessionIndex, hosts: &[Host], model_hosts: &HashSet<&Name>) -> Outages<'a> {
        let is_failed_dial = |host: &&Host| {
            host.kind == HostKind::Tunnel && host.status == Some(BAD_GATEWAY) && model_hosts.contains(&host.host)
        };
        let mut failed_dials: Vec<_> = hosts.iter().filter(is_failed_dial).filter_map(|host| host.span.start).collect();
        failed_dials.shared_sort();
        let succeeded = index.calls.iter().filter(|call| call.purpose.is_drawn() && !call.error && !call.span.lost);
        let mut successes: Vec<_> = succeeded.filter_map(|call| Some((call.span.start?, call.agent))).collect();
        successes.shared_sort();
        Outages { index, failed_dials, successes }
    }

    /// The first failed dial between two times after which neither the agent nor a descendant got through.
    fn first(&self, agent: AgentNo, after: Option<Time>, before: Option<Time>) -> Option<Time> {
        let is_before = |at: Time| before.is_none_or(|before| at < before);
        let dials = &self.failed_dials[..self.failed_dials.partition_point(|dial| is_before(*dial))];
        let dials = &dials[dials.partition_point(|dial| Some(*dial) <= after)..];
        let first_dial = *dials.first()?;
        let successes = &self.successes[..self.successes.partition_point(|(at, _)| is_before(*at))];
        let mut since_first_dial = successes.iter().rev().take_while(|(at, _)| *at > first_dial);
        let last_success = since_first_dial.find(|(_, caller)| self.descends(*caller, agent));
        dials.iter().copied().find(|dial| last_success.is_none_or(|(at, _)| dial >= at))
    }

    /// Whether `agent` is `ancestor` or one of its descendants.
    fn descends(&self, agent: AgentNo, ancestor: AgentNo) -> bool {
        std::iter::successors(Some(agent), |child| self.index.agents[*child].parent).any(|it| it == ancestor)
    }
}

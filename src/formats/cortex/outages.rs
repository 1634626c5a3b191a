//! Ends tools and jobs where the model's host became unreachable.
//!
//! A result is seen only when the next request carries it. If the agent was by then dialling the model in vain, the
//! tool had finished, and the wait was the outage's.

use foldhash::HashSet;

use crate::formats::capture::follower::Follower;
use crate::session::{AgentNo, HostKind, Name, SessionIndex, Span, Time, Tool};

/// An agent's run ends with a call of one of these, so nothing that it asked for with it is ever answered.
const FINAL_TOOLS: [&str; 3] = ["SubagentHandback", "StructuredOutput", "end_subtask"];
const BAD_GATEWAY: u16 = 502;

pub fn end_at_outages(follower: &mut Follower<'_>, model_hosts: &HashSet<&Name>) {
    let (index, activity, progress) = (follower.out.index, &mut follower.out.activity, &follower.progress);
    let dials = activity.hosts.iter().filter(|host| host.kind == HostKind::Tunnel && host.status == Some(BAD_GATEWAY));
    let mut dials: Vec<_> =
        dials.filter(|host| model_hosts.contains(&host.host)).flat_map(|host| host.span.start).collect();
    if dials.is_empty() {
        return;
    }
    dials.sort_unstable();
    let successes = index.calls.iter().filter(|call| call.purpose.is_drawn() && !call.error && !call.span.lost);
    let mut successes: Vec<_> = successes.filter_map(|call| Some((call.span.start?, call.agent))).collect();
    successes.sort_unstable();
    let outages = Outages { index, dials, successes };

    let is_final = |tool: &&Tool| tool.span.lost && FINAL_TOOLS.contains(&&*tool.name);
    let final_responses: HashSet<_> = activity.tools.iter().filter(is_final).map(|tool| tool.event).collect();
    for tool in &mut activity.tools {
        let agent = progress[tool.agent];
        let asked_at = index.call_at(tool.agent, tool.event).and_then(|call| call.span.start);
        let was_given_up = final_responses.contains(&tool.event)
            || agent.notified_at > asked_at
            || agent.last_call_start > tool.span.start;
        if !(tool.span.lost && was_given_up) {
            let end = tool.span.end.filter(|_| !tool.span.lost);
            let outage = outages.first(tool.agent, tool.span.start, end);
            tool.span = outage.map_or(tool.span, |at| Span::new(tool.span.start, Some(at)));
        }
    }
    for job in activity.jobs.iter_mut().filter(|job| job.span.lost) {
        let outage = outages.first(job.agent, progress[job.agent].last_call_start, None);
        job.span = outage.map_or(job.span, |at| Span::new(job.span.start, Some(at)));
    }
}

/// Failed dials and the starts of successful calls, both sorted.
struct Outages<'a> {
    index: &'a SessionIndex,
    dials: Vec<Time>,
    successes: Vec<(Time, AgentNo)>,
}

impl Outages<'_> {
    /// The first failed dial between two times after which neither the agent nor a descendant got through.
    fn first(&self, agent: AgentNo, after: Option<Time>, before: Option<Time>) -> Option<Time> {
        let is_before = |at: Time| before.is_none_or(|before| at < before);
        let dials = &self.dials[..self.dials.partition_point(|dial| is_before(*dial))];
        let dials = &dials[dials.partition_point(|dial| Some(*dial) <= after)..];
        let first = *dials.first()?;
        let successes = self.successes[..self.successes.partition_point(|(at, _)| is_before(*at))].iter().rev();
        let ancestry = |from: AgentNo| std::iter::successors(Some(from), |at| self.index.agents[*at].parent);
        let mut successes = successes.take_while(|(at, _)| *at > first);
        let got_through = successes.find(|(_, caller)| ancestry(*caller).any(|ancestor| ancestor == agent));
        dials.iter().copied().find(|dial| got_through.is_none_or(|(at, _)| dial >= at))
    }
}

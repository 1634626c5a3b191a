//! Follows subagents and background jobs through a capture, by Claude Code's markers.

use foldhash::{HashMap, HashSet};

use super::message::{Message, Outcome};
use crate::formats::activity::Assembler;
use crate::formats::activity::ToolCall;
use crate::session::{AgentNo, Job, Name, Return, Span, Time, Awaited};

/// How far an agent has got in handing its result back. It is announced twice, and is one return.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Handback {
    #[default]
    NotCalled,
    Called,
    Delivered,
}

#[derive(Clone, Copy, Default)]
pub struct Progress {
    pub last_call_start: Option<Time>,
    /// When the latest notification about it came.
    pub notified_at: Option<Time>,
    handback: Handback,
}

pub struct Follower<'a> {
    pub out: Assembler<'a>,
    /// By agent.
    pub progress: Vec<Progress>,
    agents: HashMap<&'a str, AgentNo>,
    /// A notice is re-sent with every later request, and by every fork.
    known_notices: HashSet<(usize, u64)>,
    jobs: HashMap<Name, usize>,
    /// Where each spawn's result came that was the subagent's answer, by the spawn's id.
    answers: HashMap<Name, Return>,
}

impl<'a> Follower<'a> {
    pub fn new(out: Assembler<'a>) -> Self {
        let (progress, agents) = (vec![Progress::default(); out.index.agents.len()], out.agents_by_id());
        let (known_notices, jobs, answers) = Default::default();
        Follower { out, progress, agents, known_notices, jobs, answers }
    }

    /// The current event is a request of its agent.
    pub fn call_starts(&mut self) {
        let progress = &mut self.progress[self.out.here.agent];
        (progress.last_call_start, progress.handback) = (self.out.here.at, Handback::NotCalled);
    }

    pub fn tool_call(&mut self, call: &ToolCall) {
        if &*call.name == "SubagentHandback" {
            self.progress[self.out.here.agent].handback = Handback::Called;
        }
        self.out.tool_call(call.clone());
    }

    pub fn tool_result(&mut self, Outcome { result, marks, .. }: &Outcome) {
        if result.id.as_ref().is_some_and(|id| self.out.is_answered(id)) {
            return;
        }
        let tool = self.out.tool_result(result.clone());
        let Some(tool_id) = result.id.clone().filter(|_| !self.out.here.is_inherited) else { return };
        let (here, agent) = (&self.out.here, self.out.here.agent);
        if tool.is_some_and(|tool| self.out.activity.tools[tool].kind == Awaited::Subagent) && !marks.is_launch {
            self.answers.insert(tool_id.clone(), self.out.return_from(agent));
        }
        if let Some(id) = marks.started_job.clone().filter(|id| !self.jobs.contains_key(id)) {
            let job = Job { agent, event: here.event, id, tool_id, kind: Awaited::Work, span: Span::lost(here.at) };
            self.jobs.insert(job.id.clone(), self.out.activity.jobs.len());
            self.out.activity.jobs.push(job);
        }
        if let Some(id) = &marks.stopped_job {
            self.end_job(id);
        }
    }

    fn end_job(&mut self, id: &Name) {
        if let Some(job) = self.jobs.get(id).map(|job| &mut self.out.activity.jobs[*job]).filter(|job| job.span.lost) {
            job.span = Span::new(job.span.start, self.out.here.at);
        }
    }

    /// Reads a message that is new to the current agent. The same words at another `position` are another notice.
    pub fn read_notices(&mut self, position: usize, message: &Message) {
        for notice in &message.notices {
            if !self.known_notices.insert((position, notice.fingerprint)) || self.out.here.is_inherited {
                continue;
            }
            self.end_job(&notice.from);
            let Some(&agent) = self.agents.get(&*notice.from) else { continue };
            let progress = &mut self.progress[agent];
            let is_echo = !notice.is_message && progress.handback == Handback::Delivered;
            if !notice.is_message {
                progress.notified_at = progress.notified_at.max(self.out.here.at);
            } else if progress.handback == Handback::Called {
                progress.handback = Handback::Delivered;
            }
            if !is_echo && agent != self.out.here.agent {
                let back = self.out.return_from(agent);
                self.out.activity.returns.push(back);
            }
        }
    }

    /// A subagent in the foreground sends no notice: its answer is the result of its spawn.
    pub fn add_foreground_returns(&mut self) {
        let returns = &mut self.out.activity.returns;
        let returned: HashSet<_> = returns.iter().map(|back| (back.agent, back.into)).collect();
        for ((agent, progress), number) in self.out.index.agents.iter().zip(&self.progress).zip(0..) {
            let answer = agent.spawn_tool.as_ref().and_then(|tool| self.answers.get(tool));
            let is_return =
                |back: &&Return| back.at > progress.last_call_start && !returned.contains(&(number, back.into));
            returns.extend(answer.filter(is_return).map(|back| Return { agent: number, ..*back }));
        }
        returns.sort_by_key(|back| (back.at, back.event));
    }
}

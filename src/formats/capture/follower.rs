//! Follows subagents and background jobs through a capture, by Claude Code's markers.

use foldhash::{HashMap, HashSet};

use super::message::Message;
use super::sent::SentResult;
use crate::formats::activity::{Assembler, ToolCall};
use crate::formats::agents::claude_code::markers::Notice;
use crate::session::{AgentNo, Awaited, Job, Name, Return, SharedSort, Span, Time};

/// How far an agent has got in handing its result back. A result is announced twice, but counts as one return.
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
    /// When the latest notification about the agent came.
    pub notified_at: Option<Time>,
    handback: Handback,
}

pub struct Follower<'a> {
    pub out: Assembler<'a>,
    /// The progress of each agent, by its number.
    pub progress: Vec<Progress>,
    agents: HashMap<&'a str, AgentNo>,
    /// The position and the fingerprint of each notice so far. A notice is re-sent with every later request, and by
    /// every fork.
    known_notices: HashSet<(usize, u64)>,
    /// The position of each job, by its id.
    jobs: HashMap<Name, usize>,
    /// By the id of each spawn whose result was the subagent's answer: where that result arrived.
    answers: HashMap<Name, Return>,
}

impl<'a> Follower<'a> {
    pub fn new(out: Assembler<'a>) -> Self {
        Follower {
            progress: vec![Progress::default(); out.index.agents.len()],
            agents: out.agents_by_id(),
            out,
            known_notices: HashSet::default(),
            jobs: HashMap::default(),
            answers: HashMap::default(),
        }
    }

    /// The current event is a request of its agent.
    pub fn call_starts(&mut self) {
        let progress = &mut self.progress[self.out.here.agent];
        progress.last_call_start = self.out.here.at;
        progress.handback = Handback::NotCalled;
    }

    pub fn tool_call(&mut self, call: &ToolCall) {
        if &*call.name == "SubagentHandback" {
            self.progress[self.out.here.agent].handback = Handback::Called;
        }
        self.out.tool_call(call.clone());
    }

    pub fn tool_result(&mut self, SentResult { answer, marks, .. }: &SentResult) {
        if answer.id.as_ref().is_some_and(|id| self.out.is_answered(id)) {
            return;
        }
        let tool = self.out.tool_result(answer.clone());
        let Some(tool_id) = &answer.id else { return };
        if self.out.here.is_inherited {
            return;
        }
        let awaited = tool.map(|tool| self.out.activity.tools[tool].action.awaits());
        if awaited == Some(Awaited::Subagent) && !marks.is_launch {
            // The return's `agent` is replaced once the spawn has been matched to its subagent.
            self.answers.insert(tool_id.clone(), self.out.return_from(self.out.here.agent));
        }
        if let Some(id) = &marks.started_job {
            self.start_job(id, tool_id);
        }
        if let Some(id) = &marks.stopped_job {
            self.end_job(id);
        }
    }

    fn start_job(&mut self, id: &Name, tool_id: &Name) {
        if self.jobs.contains_key(id) {
            return;
        }
        let here = &self.out.here;
        self.jobs.insert(id.clone(), self.out.activity.jobs.len());
        self.out.activity.jobs.push(Job {
            agent: here.agent,
            event: here.event,
            id: id.clone(),
            tool_id: tool_id.clone(),
            label: None,
            awaits: Awaited::Work,
            span: Span::lost(here.at),
        });
    }

    fn end_job(&mut self, id: &Name) {
        let Some(&position) = self.jobs.get(id) else { return };
        let job = &mut self.out.activity.jobs[position];
        if job.span.lost {
            job.span = Span::new(job.span.start, self.out.here.at);
        }
    }

    /// Reads a message that is new to the current agent. The same words at another `position` are another notice.
    pub fn read_notices(&mut self, position: usize, message: &Message) {
        for notice in &message.notices {
            let is_new = self.known_notices.insert((position, notice.fingerprint));
            if is_new && !self.out.here.is_inherited {
                self.add_notice(notice);
            }
        }
    }

    fn add_notice(&mut self, notice: &Notice) {
        self.end_job(&notice.from);
        let Some(&agent) = self.agents.get(&*notice.from) else { return };
        let progress = &mut self.progress[agent];
        // The program announces a result that the subagent has already handed back in its own words.
        let is_echo = !notice.is_message && progress.handback == Handback::Delivered;
        if !notice.is_message {
            progress.notified_at = progress.notified_at.max(self.out.here.at);
        } else if progress.handback == Handback::Called {
            progress.handback = Handback::Delivered;
        }
        if !is_echo && agent != self.out.here.agent {
            self.out.activity.returns.push(self.out.return_from(agent));
        }
    }

    /// A subagent in the foreground sends no notice: its answer is the result of its spawn.
    pub fn add_foreground_returns(&mut self) {
        let returns = &mut self.out.activity.returns;
        let returned: HashSet<_> = returns.iter().map(|back| (back.agent, back.into)).collect();
        for (agent, number) in self.out.index.agents.iter().zip(AgentNo::all()) {
            if let Some(answer) = agent.spawn_tool.as_ref().and_then(|tool| self.answers.get(tool))
                && answer.at > self.progress[number].last_call_start
                && !returned.contains(&(number, answer.into))
            {
                returns.push(Return { agent: number, ..*answer });
            }
        }
        returns.shared_sort_by_key(|back| (back.at, back.event));
    }
}

//! What loading a session adds to its index: spans, the conversation, and its events' outlines.

use std::collections::{HashMap, HashSet};

use super::glance::Outlined;
use super::index::SessionIndex;
use super::item::Item;
use super::numbers::{AgentNo, EventNo};
use super::text::Name;
use super::time::{Span, Time};
use super::tool::{Awaited, Tool};

pub struct Session<'a> {
    pub index: &'a SessionIndex,
    pub activity: Activity,
    /// Filled only when outlines were asked for.
    pub outline: Vec<Outlined>,
}

#[derive(Debug, Default)]
pub struct Activity {
    pub tools: Vec<Tool>,
    /// What script tools did on their way. These are not tool calls of the model, and are counted apart.
    pub steps: Vec<Tool>,
    pub returns: Vec<Return>,
    pub jobs: Vec<Job>,
    pub hosts: Vec<Host>,
    pub interludes: Vec<Interlude>,
    /// Filled only when text was asked for.
    pub items: Vec<Item>,
}

impl Activity {
    /// The tools that started jobs, by id.
    pub fn job_starters(&self) -> HashMap<&str, &Tool> {
        let ids: HashSet<&str> = self.jobs.iter().map(|job| &*job.tool_id).collect();
        self.tools.iter().filter(|tool| ids.contains(&*tool.id)).map(|tool| (&*tool.id, tool)).collect()
    }
}

/// A subagent's result reaching another agent.
#[derive(Clone, Copy, Debug)]
pub struct Return {
    pub agent: AgentNo,
    pub into: AgentNo,
    pub at: Option<Time>,
    pub event: EventNo,
}

/// Work that went on in the background after its tool had answered.
#[derive(Clone, Debug)]
pub struct Job {
    pub agent: AgentNo,
    pub event: EventNo,
    pub id: Name,
    pub tool_id: Name,
    /// `Subagent` for a workflow, or a subagent that has no records in the input.
    pub awaits: Awaited,
    pub span: Span,
}

/// One request to a host.
#[derive(Clone, Debug)]
pub struct Host {
    pub event: EventNo,
    pub host: Name,
    pub kind: HostKind,
    pub span: Span,
    pub status: Option<u16>,
    pub error: bool,
}

/// Ordered from the most telling to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum HostKind {
    Llm,
    Mcp,
    Http,
    Tunnel,
}

impl HostKind {
    pub fn name(self) -> &'static str {
        match self {
            HostKind::Llm => "llm",
            HostKind::Mcp => "mcp",
            HostKind::Http => "http",
            HostKind::Tunnel => "tunnel",
        }
    }
}

/// Time spent on requests that a transcript does not record as calls.
#[derive(Clone, Copy, Debug)]
pub struct Interlude {
    pub agent: AgentNo,
    pub kind: InterludeKind,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InterludeKind {
    Retrying,
    Compacting,
}

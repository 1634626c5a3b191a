//! What loading a session adds to its index: spans, the conversation, and its events' outlines.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::event_summary::Outlined;
use super::index::SessionIndex;
use super::intake::Text;
use super::item::Item;
use super::numbers::{AgentNo, EventNo};
use super::text::{Name, headline};
use super::time::{Span, Time};
use super::tool::{Awaited, Tool};
use super::{Addition, Commit, ContextEntry};

pub struct Session<'a> {
    pub index: &'a SessionIndex,
    pub activity: Activity,
    /// Filled only when outlines were asked for.
    pub outline: Vec<Outlined>,
    /// The paths of the files that hold the session's events.
    pub paths: BTreeSet<Name>,
}

impl<'a> Session<'a> {
    pub fn new(index: &'a SessionIndex, activity: Activity) -> Self {
        Session { index, activity, outline: Vec::new(), paths: BTreeSet::new() }
    }
}

/// What a session did besides calling the model. Serialized, this is the `activity` section of a record, which leaves
/// out all that was said.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Activity {
    pub tools: Vec<Tool>,
    /// The tools that script tools ran. The model did not call them itself, but they are the tools that people mean.
    pub steps: Vec<Tool>,
    pub returns: Vec<Return>,
    pub jobs: Vec<Job>,
    pub hosts: Vec<Host>,
    pub interludes: Vec<Interlude>,
    pub failures: Vec<Failure>,
    /// The addresses of pull requests that the program itself links to the session.
    #[serde(skip)]
    pub pull_requests: Vec<Text>,
    /// The addresses of pull requests that commands opened. This and `commits` are filled only when text was asked for.
    #[serde(skip)]
    pub opened_requests: Vec<(EventNo, Text)>,
    #[serde(skip)]
    pub commits: Vec<Commit>,
    /// For each agent, what came into its context, in order. It is measured only when text was asked for.
    pub context: Vec<Vec<ContextEntry>>,
    /// The conversation. It is filled only when text was asked for.
    #[serde(skip)]
    pub items: Vec<Item>,
    /// What else entered the agents' contexts. It is filled only when text was asked for.
    #[serde(skip)]
    pub additions: Vec<Addition>,
}

impl Activity {
    /// Every tool, with a script's steps in its place where they are known.
    pub fn operations(&self) -> impl Iterator<Item = &Tool> {
        let scripts: HashSet<&str> = self.steps.iter().filter_map(|step| step.within.as_deref()).collect();
        self.tools.iter().filter(move |tool| !scripts.contains(&*tool.id)).chain(&self.steps)
    }

    /// The tools of [`Activity::operations`], by the id of the call that the model made, which is also the id of its
    /// item.
    pub fn operations_by_call(&self) -> HashMap<&str, Vec<&Tool>> {
        let mut by_call: HashMap<&str, Vec<&Tool>> = HashMap::default();
        for tool in self.operations() {
            by_call.entry(tool.call_id()).or_default().push(tool);
        }
        by_call
    }

    /// The tools that started jobs, by id.
    pub fn job_starters(&self) -> HashMap<&str, &Tool> {
        let ids: HashSet<&str> = self.jobs.iter().map(|job| &*job.tool_id).collect();
        self.tools.iter().filter(|tool| ids.contains(&*tool.id)).map(|tool| (&*tool.id, tool)).collect()
    }
}

/// A subagent's result reaching another agent.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Return {
    pub agent: AgentNo,
    pub into: AgentNo,
    pub at: Option<Time>,
    pub event: EventNo,
}

/// Work that went on in the background after its tool had answered.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    pub agent: AgentNo,
    pub event: EventNo,
    pub id: Name,
    pub tool_id: Name,
    /// The job's own name, such as a workflow's. Without one, a job is known by its tool's argument.
    pub label: Option<Text>,
    /// `Subagent` for a workflow, or a subagent that has no records in the input.
    pub awaits: Awaited,
    pub span: Span,
}

impl Job {
    pub fn noun(&self) -> &'static str {
        match self.awaits {
            _ if self.label.is_some() => "workflow",
            Awaited::Subagent => "background agent",
            Awaited::Work | Awaited::Person => "background job",
        }
    }

    /// A short description of the job. `starters` is the result of [`Activity::job_starters`].
    pub fn preview(&self, starters: &HashMap<&str, &Tool>) -> Option<String> {
        self.label.as_deref().and_then(headline).or_else(|| starters.get(&*self.tool_id)?.preview())
    }
}

/// One request to a host.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Host {
    pub event: EventNo,
    pub host: Name,
    pub kind: HostKind,
    pub span: Span,
    pub status: Option<u16>,
    pub error: bool,
    #[serde(skip)]
    pub denial: Option<Box<Denial>>,
}

/// A proxy's refusal of a request.
#[derive(Clone, Debug)]
pub struct Denial {
    pub method: Option<Name>,
    pub path: Option<Text>,
    pub reason: Option<Text>,
}

/// A request to the model that failed, whether or not it was tried again.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failure {
    pub agent: AgentNo,
    pub event: EventNo,
    /// From when the request was sent, as far as that is known, to its failure.
    pub span: Span,
    pub status: Option<u16>,
    /// The message, on one short line.
    #[serde(skip)]
    pub message: Option<Text>,
}

/// The kind of a request to a host, ordered from the most telling to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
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

/// Time spent on work that a transcript records neither as a call nor as a tool.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Interlude {
    pub agent: AgentNo,
    pub kind: InterludeKind,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum InterludeKind {
    Retrying,
    Compacting,
    /// The program ran the user's hooks.
    Hooks,
}

//! A session's index: what is known of it without keeping its text.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::agent::Agent;
use super::call::{Call, Cost, Purpose};
use super::intake::Text;
use super::numbers::{AgentNo, EventNo, MAIN, RecordNo, TurnNo};
use super::text::Name;
use super::time::{Span, Time};
use super::usage::Money;
use super::{LimitSign, as_written};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct SessionIndex {
    #[serde(skip)]
    pub record: RecordNo,
    /// The program, such as `claude-code`.
    pub agent: Name,
    pub id: Name,
    #[serde(skip)]
    pub format: &'static str,
    pub title: Option<Text>,
    pub purpose: Purpose,
    pub project: Option<Name>,
    /// The address of the project's repository, where the program records it.
    #[serde(skip)]
    pub remote: Option<Name>,
    /// The session's folder had a branch checked out, and so lies in a repository.
    pub is_on_branch: bool,
    /// What people call the project, whichever checkout of it this is. It is named once all sessions are known.
    pub repo: Option<Name>,
    #[serde(skip)]
    pub checkouts: Option<super::Checkouts>,
    pub device: Option<Name>,
    pub platform: Option<Name>,
    pub folder: Option<Name>,
    pub span: Span,
    /// Traffic that a capture could assign to no session: it counts as usage, not as a session.
    pub catch_all: bool,
    /// A filter on whole sessions, such as `--project`, excludes this one. That is settled before its names are masked.
    pub is_filtered_out: bool,
    /// The source is known to have held more events than the input does.
    pub truncated: bool,
    pub blind_spots: BTreeSet<BlindSpot>,
    /// The session lacks bodies because only the final results of its runs were kept.
    pub has_only_results: bool,
    /// The source counts cache writes without saying how long they were kept.
    pub lacks_cache_lifetimes: bool,
    pub agents: Vec<Agent>,
    pub turns: Vec<Turn>,
    /// The calls that this session owns, in the order of their events.
    pub calls: Vec<Call>,
    pub events: u32,
    pub placements: Placements,
    /// In the order of their events.
    pub compactions: Vec<Compaction>,
    /// The events at which the person stopped the main agent, or `None` if the source cannot tell.
    pub interrupts: Option<Vec<EventNo>>,
    pub limit_signs: Vec<LimitSign>,
    /// The program's subscriptions have five-hour and weekly windows, which the program does not record.
    pub has_unrecorded_windows: bool,
    /// The agent's own running total as it last wrote it, for comparison.
    pub reported_cost: Option<Money>,
    /// Tokens of a copied history whose original is not in the input. They are in no total.
    pub inherited_tokens: u64,
    /// Subagents that were started but have no records in the input.
    pub missing_subagents: u32,
    /// What a reader should know about this session's figures. It is said only where the session is chosen.
    pub notes: Vec<String>,
    /// The command that resumes a session of this program, given the session's id.
    #[serde(skip)]
    pub resume_command: Option<&'static str>,
}

impl SessionIndex {
    /// More calls than this never run between a request and its response.
    const CALLS_SEARCHED: usize = 1000;

    pub fn agent_id(&self, agent: AgentNo) -> &str {
        &self.agents[agent].id
    }

    /// The subagent's type, or `main`.
    pub fn subagent(&self, agent: AgentNo) -> Option<&str> {
        if agent == MAIN { Some("main") } else { self.agents[agent].kind.as_deref() }
    }

    /// The call that an event of `agent` is part of, or follows.
    pub fn call_at(&self, agent: AgentNo, event: EventNo) -> Option<&Call> {
        let earlier = self.calls[..self.calls.partition_point(|call| call.event <= event)].iter().rev();
        earlier.take(Self::CALLS_SEARCHED).find(|call| call.agent == agent && call.purpose.is_drawn())
    }

    /// Whether a call goes on from its agent's previous prompt. Side requests and subagents without ids do not.
    pub fn continues_context(&self, call: &Call) -> bool {
        let has_prompt = call.usage.get().is_some_and(|usage| usage.prompt() > 0);
        has_prompt
            && call.purpose.is_drawn()
            && !call.is_unitemised
            && as_written(self.agent_id(call.agent)) != Agent::UNNAMED
    }

    pub fn lacks(&self, spot: BlindSpot) -> bool {
        self.blind_spots.contains(&spot)
    }

    /// What the source cannot tell, in the words that fit this session.
    pub fn explain(&self, spot: BlindSpot) -> &'static str {
        match spot {
            BlindSpot::Bodies if self.has_only_results => "the calls, tools and conversation behind the final result",
            _ => spot.explanation(),
        }
    }

    pub fn blind_spot_names(&self) -> Vec<&'static str> {
        self.blind_spots.iter().map(|spot| spot.name()).collect()
    }

    /// Whether a call's list price takes cache writes for five-minute ones that may have been dearer one-hour ones.
    pub fn assumes_short_cache_writes(&self, call: &Call) -> bool {
        self.lacks_cache_lifetimes
            && matches!(call.cost, Cost::Listed(_))
            && call.usage.get().is_some_and(|usage| usage.cache_write > 0)
            && as_written(&call.labels.model).to_ascii_lowercase().contains("claude")
    }

    /// Whether durations in this session say anything about where its time went.
    pub fn is_timed(&self) -> bool {
        !self.lacks(BlindSpot::Latency) && !self.lacks(BlindSpot::Times)
    }

    /// How long a span took, if that says anything in this session.
    pub fn measured_ms(&self, span: Span) -> Option<u64> {
        if self.is_timed() { span.duration_ms() } else { None }
    }

    /// How long the session or one of its turns lasted. Without times, its events may all have its start.
    pub fn length_ms(&self, span: Span) -> Option<u64> {
        span.duration_ms().filter(|_| !self.lacks(BlindSpot::Times))
    }

    /// The latest turn that had started by `at`.
    pub fn turn_at(&self, at: Option<Time>) -> Option<TurnNo> {
        TurnNo::new(self.turns.partition_point(|turn| at.is_some() && turn.span.start <= at) as u32)
    }

    pub fn is_abandoned(&self, turn: Option<TurnNo>) -> bool {
        self.turn(turn).is_some_and(|turn| turn.abandoned)
    }

    pub fn turn(&self, number: Option<TurnNo>) -> Option<&Turn> {
        self.turns.get(number?.get() as usize - 1)
    }

    /// The version of the program that made the session's latest call.
    pub fn version(&self) -> Option<&str> {
        let versioned = self.calls.iter().filter(|call| call.labels.version.is_some());
        versioned.max_by_key(|call| call.at)?.labels.version.as_deref()
    }
}

/// One user prompt and the work it caused.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Turn {
    pub span: Span,
    /// The user took the turn back. It was still paid for.
    pub abandoned: bool,
    /// The slash command or skill that the person began the turn with, as `/name`.
    pub skill: Option<Name>,
}

/// An agent's history was replaced by a summary.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Compaction {
    pub event: EventNo,
    pub at: Option<Time>,
    /// The size of the context, where the source or the calls around it tell.
    pub tokens_before: Option<u64>,
    pub tokens_after: Option<u64>,
}

impl Compaction {
    pub fn new(event: EventNo, at: Option<Time>) -> Compaction {
        Compaction { event, at, tokens_before: None, tokens_after: None }
    }
}

/// Something that a source cannot tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum BlindSpot {
    Times,
    Latency,
    Bodies,
    MainAgent,
    SubagentIds,
    Hosts,
    ApiHosts,
    Retries,
}

impl BlindSpot {
    pub fn name(self) -> &'static str {
        match self {
            BlindSpot::Times => "times",
            BlindSpot::Latency => "latency",
            BlindSpot::Bodies => "bodies",
            BlindSpot::MainAgent => "main_agent",
            BlindSpot::SubagentIds => "subagent_ids",
            BlindSpot::Hosts => "hosts",
            BlindSpot::ApiHosts => "api_hosts",
            BlindSpot::Retries => "retries",
        }
    }

    pub fn explanation(self) -> &'static str {
        match self {
            BlindSpot::Times => "the times of its events",
            BlindSpot::Latency => "latency, so how long calls and tools took is unknown",
            BlindSpot::Bodies => {
                "bodies, so no tools (unless exported), jobs, spawn links, returns, retries, turns or text"
            }
            BlindSpot::MainAgent => "the main agent's own records, so only its subagents count",
            BlindSpot::SubagentIds => "subagent ids, so no spawn links or returns",
            BlindSpot::Hosts => "hosts",
            BlindSpot::ApiHosts => "network traffic, except for the web pages that the agent fetched",
            BlindSpot::Retries => "retries",
        }
    }
}

/// Where an event stands in its session.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Placement {
    pub agent: AgentNo,
    pub turn: Option<TurnNo>,
    /// The event is history copied from another session or agent.
    pub is_inherited: bool,
    /// The user went back to before the event, and the conversation went on without it.
    pub is_abandoned: bool,
}

/// The placement of every event, stored only where it changes.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Placements(Vec<(EventNo, Placement)>);

impl Placements {
    /// Events must be added in order.
    pub fn push(&mut self, event: EventNo, placement: Placement) {
        if self.0.last().is_none_or(|(_, last)| *last != placement) {
            self.0.push((event, placement));
        }
    }

    pub fn of(&self, event: EventNo) -> Placement {
        let after = self.0.partition_point(|(first, _)| *first <= event);
        after.checked_sub(1).map(|run| self.0[run].1).unwrap_or_default()
    }
}

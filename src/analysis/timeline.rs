//! A session on a time axis: built whole, then clipped.

use foldhash::HashMap;

use super::states::{self, Life, StateTimes, Stretch};
use super::waits::{self, Wait};
use crate::session::{
    Action, Activity, Agent, AgentNo, Awaited, Call, Compaction, MAIN, Session, SessionIndex, SharedSort, Span, Time,
    Turn, Window,
};

/// A pause between these lengths counts as long if it would take up much of the axis.
const SHORTEST_IDLE_MS: u64 = 2 * 60_000;
const ALWAYS_IDLE_MS: u64 = 30 * 60_000;

/// One end of a clip.
#[derive(Clone, Copy, Debug)]
pub enum Bound {
    At(Time),
    AfterStart { ms: i64 },
    BeforeEnd { ms: i64 },
}

/// The part of a session that a view shows.
#[derive(Clone, Copy, Debug, Default)]
pub struct Clip {
    pub from: Option<Bound>,
    pub to: Option<Bound>,
}

impl Clip {
    pub fn window(self, session: Span) -> Window {
        let resolve = |bound| match bound {
            Bound::At(at) => Some(at),
            Bound::AfterStart { ms } => session.start.map(|start| start.plus_ms(ms)),
            Bound::BeforeEnd { ms } => session.end.map(|end| end.plus_ms(-ms)),
        };
        Window { from: self.from.and_then(resolve), to: self.to.and_then(resolve) }
    }
}

pub struct Timeline<'a> {
    pub index: &'a SessionIndex,
    pub window: Window,
    /// A lane for each agent, by its number. Clipping leaves them whole.
    pub lanes: Vec<Lane<'a>>,
    /// The turns, each with its number.
    pub turns: Vec<(u64, Turn)>,
    pub calls: Vec<&'a Call>,
    pub compactions: Vec<&'a Compaction>,
    /// The main agent's longest waits.
    pub waits: Vec<Wait>,
    pub activity: Activity,
}

pub struct Lane<'a> {
    pub number: AgentNo,
    pub agent: &'a Agent,
    pub spawned_at: Option<Time>,
    /// The agent's last return to its parent, since an agent can be resumed.
    pub returned_at: Option<Time>,
    pub life: Life,
    /// `None` if the session has no times.
    pub time: Option<StateTimes>,
}

impl<'a> Timeline<'a> {
    pub fn new(session: Session<'a>, clip: Clip) -> Timeline<'a> {
        let Session { index, mut activity, .. } = session;
        let window = clip.window(index.span);
        let lives = states::lives(index, &activity);
        let waits = waits::longest(waits::longest_waits(index, &activity, &lives, window));
        let lanes = lanes(index, &activity, lives);
        let mut calls: Vec<_> = index.calls.iter().filter(|call| call.purpose.is_drawn()).collect();
        clip_and_sort(&mut calls, window, |call| call.span);
        clip_and_sort(&mut activity.tools, window, |tool| tool.span);
        clip_and_sort(&mut activity.steps, window, |step| step.span);
        clip_and_sort(&mut activity.jobs, window, |job| job.span);
        clip_and_sort(&mut activity.hosts, window, |host| host.span);
        clip_and_sort(&mut activity.returns, window, |back| Span::new(back.at, back.at));
        clip_and_sort(&mut activity.failures, window, |failure| failure.span);
        let compactions = index.compactions.iter().filter(|compaction| window.contains(compaction.at)).collect();
        let turns = (1..).zip(index.turns.iter().cloned()).filter(|(_, turn)| window.overlaps(turn.span)).collect();
        Timeline { index, window, lanes, turns, calls, compactions, waits, activity }
    }

    /// The stretch of the session that the window shows.
    pub fn shown(&self) -> Option<(Time, Time)> {
        let (start, end) = self.index.span.bounds()?;
        self.window.trim(start, end)
    }

    /// The long stretches of the shown time in which no agent had a call or a tool running, in order.
    pub fn idle_stretches(&self) -> Vec<(Time, Time)> {
        let Some((start, end)) = self.shown() else { return Vec::new() };
        // Without latency a tool's span is only the pause between two calls.
        let tools =
            self.activity.tools.iter().filter(|tool| tool.action.awaits() == Awaited::Work && self.index.is_timed());
        let spans = self.calls.iter().map(|call| call.span).chain(tools.map(|tool| tool.span));
        let mut busy: Vec<_> = spans.filter_map(Span::bounds).chain([(end, end)]).collect();
        busy.shared_sort();
        let mut idle = Vec::new();
        let mut since = start;
        for (from, to) in busy {
            if from.ms_since(since) >= SHORTEST_IDLE_MS {
                idle.push((since, from.min(end)));
            }
            since = since.max(to);
        }
        let active = end.ms_since(start) - idle.iter().map(|(from, to)| to.ms_since(*from)).sum::<u64>();
        idle.retain(|(from, to)| to.ms_since(*from) >= (active / 5).clamp(SHORTEST_IDLE_MS, ALWAYS_IDLE_MS));
        idle
    }

    /// The id of the tool that can have used the network at a time, itself or through its background job. `None` if there
    /// are several, since a proxy does not record who made a request.
    pub fn only_tool_running_at(&self, at: Time) -> Option<&str> {
        let Activity { tools, jobs, .. } = &self.activity;
        let is_running = |span: Span| !span.lost && span.bounds().is_some_and(|(start, end)| start <= at && at <= end);
        let may_connect = |action| matches!(action, Action::Run | Action::Fetch | Action::Script | Action::Other);
        let tools = tools.iter().filter(|tool| may_connect(tool.action) && is_running(tool.span));
        let jobs = jobs.iter().filter(|job| job.awaits == Awaited::Work && is_running(job.span));
        let mut ids = tools.map(|tool| &*tool.id).chain(jobs.map(|job| &*job.tool_id));
        let first = ids.next()?;
        ids.all(|id| id == first).then_some(first)
    }

    /// A lane's stretches, cut to the window.
    pub fn stretches<'l>(&self, lane: &'l Lane<'_>) -> impl Iterator<Item = Stretch> + use<'l> {
        let window = self.window;
        let trim = move |stretch: &Stretch| {
            window.trim(stretch.start, stretch.end).map(|(start, end)| Stretch { start, end, ..*stretch })
        };
        lane.life.stretches.iter().filter_map(trim)
    }

    /// The lanes that the window shows and their ancestors, each before its children, and those by their first activity.
    pub fn tree(&self) -> Vec<Branch<'_, 'a>> {
        let mut is_shown = vec![false; self.lanes.len()];
        for lane in &self.lanes {
            let mut span = lane.life.span;
            span.include(lane.returned_at);
            let mut next = self.window.overlaps(span).then_some(lane.number);
            while let Some(agent) = next
                && !is_shown[agent]
            {
                is_shown[agent] = true;
                next = self.lanes[agent].agent.parent;
            }
        }
        let mut children = vec![Vec::new(); self.lanes.len()];
        for lane in &self.lanes {
            if let Some(parent) = lane.agent.parent {
                children[parent].push(lane);
            }
        }
        let mut pending = vec![Branch { lane: &self.lanes[MAIN], depth: 0, is_last: true }];
        let mut tree = Vec::with_capacity(self.lanes.len());
        while let Some(branch) = pending.pop() {
            let children = &mut children[branch.lane.number];
            children.shared_sort_by_key(|lane| (lane.life.span.start.is_none(), lane.life.span.start));
            children.retain(|lane| is_shown[lane.number]);
            let last_first = children.iter().rev().enumerate();
            pending.extend(last_first.map(|(at, lane)| Branch { lane, depth: branch.depth + 1, is_last: at == 0 }));
            tree.push(branch);
        }
        tree
    }
}

#[derive(Clone, Copy)]
pub struct Branch<'t, 'a> {
    pub lane: &'t Lane<'a>,
    pub depth: usize,
    /// No sibling follows this lane.
    pub is_last: bool,
}

fn clip_and_sort<T>(spans: &mut Vec<T>, window: Window, span: impl Fn(&T) -> Span) {
    spans.retain(|spanned| window.overlaps(span(spanned)));
    spans.shared_sort_by_key(|spanned| span(spanned).start);
}

fn lanes<'a>(index: &'a SessionIndex, activity: &Activity, lives: Vec<Life>) -> Vec<Lane<'a>> {
    let tool_starts: HashMap<&str, Option<Time>> =
        activity.tools.iter().map(|tool| (&*tool.id, tool.span.start)).collect();
    let lanes = index.agents.iter().zip(lives).zip(AgentNo::all()).map(|((agent, life), number)| {
        // A capture often sees the child's first request before the response that asked for it has ended.
        let asked_at = agent.spawn_tool.as_deref().map(|tool| tool_starts.get(tool).copied().flatten());
        let spawned_at = asked_at.and_then(|asked_at| Time::earliest(asked_at, life.span.start));
        let time = index.span.bounds().map(|_| StateTimes::of(life.stretches.iter().copied()));
        Lane { number, agent, spawned_at, returned_at: None, life, time }
    });
    let mut lanes: Vec<_> = lanes.collect();
    for back in &activity.returns {
        let lane = &mut lanes[back.agent];
        if lane.agent.parent == Some(back.into) {
            lane.returned_at = lane.returned_at.max(back.at);
        }
    }
    lanes
}

//! A timeline as Chrome trace events: a process for the session, and a thread for each row of spans.

use foldhash::HashMap;
use serde_json::{Value, json};

use super::spans::{self, SpanKind, agent_name};
use super::tracks::{self, Placed, Track};
use crate::analysis::curves;
use crate::analysis::states::State;
use crate::analysis::timeline::Timeline;
use crate::render::views::envelope::Envelope;
use crate::render::views::session;
use crate::render::views::states::look_of;
use crate::render::write::json::compact;
use crate::session::{AgentNo, Span, Time};

pub fn envelope() -> Envelope {
    Envelope::plain("{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n".to_owned(), ",\n", "\n]}\n")
}

/// A thread, and an instant inside one of its spans.
type Anchor = (usize, Time);

struct Trace {
    pid: usize,
    events: Vec<String>,
    threads: usize,
    arrows: u64,
}

/// `pid` is a number from 1 that no other session in the document has.
pub fn render(timeline: &Timeline<'_>, pid: usize) -> String {
    let index = timeline.index;
    let mut trace = Trace { pid, events: Vec::new(), threads: 0, arrows: 0 };
    let name = format!("{} ({} {})", session::title(index), index.agent, index.id);
    trace.add(json!({"ph": "M", "name": "process_name", "tid": 0, "args": {"name": name}}));
    let rows = spans::rows(timeline);
    let mut lives = HashMap::default();
    let mut tools = HashMap::default();
    let tracks = tracks::place(&rows);
    let track = |track| tracks.get(&track).map_or(&[][..], Vec::as_slice);
    trace.track("turns", track(Track::Turns));
    let mut extents: Vec<Span> = timeline.lanes.iter().map(|lane| lane.life.span).collect();
    // An arrow binds to a span that holds its instant, so an agent's span is widened to hold those of its arrows.
    timeline.activity.returns.iter().for_each(|back| extents[back.into].include(back.at));
    for lane in &timeline.lanes {
        [Some(lane.number), lane.agent.parent]
            .into_iter()
            .flatten()
            .for_each(|agent| extents[agent].include(lane.spawned_at));
    }
    for lane in timeline.tree().into_iter().map(|branch| branch.lane) {
        let agent = lane.number;
        let name = agent_name(index, lane.number);
        if let Some((start, end)) = extents[agent].bounds() {
            let thread = trace.thread(name);
            lives.insert(agent, (thread, start, end));
            trace.span(
                thread,
                name,
                "agent",
                (start, end.plus_ms(1)),
                json!({"agent_id": lane.agent.id, "type": lane.agent.kind}),
            );
            let waits = timeline
                .stretches(lane)
                .filter(|it| matches!(it.state, State::Subagents | State::User | State::Retrying));
            waits.for_each(|wait| {
                trace.span(thread, look_of(wait.state).label, "state", (wait.start, wait.end), json!({}))
            });
        }
        trace.track(&format!("{name}: calls"), track(Track::Calls(agent)));
        let first = trace.track(&format!("{name}: tools"), track(Track::Tools(agent)));
        let lasting = track(Track::Tools(agent))
            .iter()
            .filter(|placed| placed.span.kind == SpanKind::Tool && placed.start < placed.end);
        tools.extend(lasting.filter_map(|placed| Some((placed.span.id?, (first + placed.row, placed.start)))));
    }
    for (track, spans) in &tracks {
        if let Track::Host(_, host) = track {
            trace.track(host, spans);
        }
    }
    trace.marks(timeline, &lives, &tools);
    trace.events.join(",\n")
}

impl Trace {
    fn add(&mut self, mut event: Value) {
        event["pid"] = self.pid.into();
        self.events.push(compact(&event));
    }

    fn thread(&mut self, name: &str) -> usize {
        self.threads += 1;
        self.add(json!({"ph": "M", "name": "thread_name", "tid": self.threads, "args": {"name": name}}));
        self.threads
    }

    fn span(&mut self, thread: usize, name: &str, category: &str, (start, end): (Time, Time), args: Value) {
        let ts = start.micros();
        let dur = end.micros() - start.micros();
        self.add(json!({"ph": "X", "name": name, "cat": category, "ts": ts, "dur": dur, "tid": thread, "args": args}));
    }

    fn instant(&mut self, (thread, at): Anchor, name: &str) {
        self.add(json!({"ph": "i", "s": "t", "name": name, "ts": at.micros(), "tid": thread}));
    }

    /// Adds a thread for each row of a track, and returns the first.
    fn track(&mut self, name: &str, spans: &[Placed<'_, '_>]) -> usize {
        let first = self.threads + 1;
        for row in 1..=tracks::row_count(spans) {
            self.thread(&if row == 1 { name.to_owned() } else { format!("{name} {row}") });
        }
        for &Placed { span, start, end, row } in spans {
            let args = json!({
                "event": span.event, "tool_id": span.id, "preview": span.preview, "status": span.status,
                "error": span.error, "lost": span.span.lost,
                "total_tokens": span.call.and_then(|call| call.usage.get()).map(|usage| usage.total()),
                "cost_usd": span.call.and_then(|call| call.cost.usd()).map(|usd| usd.units()),
            });
            let known = args.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
            self.span(
                first + row,
                &span.name,
                span.kind.name(),
                (start, end),
                known.map(|(key, value)| (key.clone(), value.clone())).collect(),
            );
            if span.error {
                self.instant((first + row, end), span.outcome());
            } else if span.kind == SpanKind::Compaction {
                self.instant((first + row, end), "compaction");
            }
        }
        first
    }

    fn arrow(&mut self, name: &str, from: Anchor, to: Anchor) {
        self.arrows += 1;
        let id = ((self.pid as u64) << 24) + self.arrows;
        self.add(json!({"ph": "s", "id": id, "name": name, "cat": name, "ts": from.1.micros(), "tid": from.0}));
        self.add(json!({"ph": "f", "bp": "e", "id": id, "name": name, "cat": name, "ts": to.1.micros(), "tid": to.0}));
    }

    /// Arrows and counters. `lives` has each agent's thread and span, `tools` each tool's start.
    fn marks(
        &mut self,
        timeline: &Timeline<'_>,
        lives: &HashMap<AgentNo, (usize, Time, Time)>,
        tools: &HashMap<&str, Anchor>,
    ) {
        let within = |agent: AgentNo, at: Option<Time>| {
            lives.get(&agent).zip(at).map(|(&(thread, start, end), at)| (thread, at.clamp(start, end)))
        };
        for lane in timeline.lanes.iter().filter(|lane| timeline.window.contains(lane.spawned_at)) {
            let tool = lane.agent.spawn_tool.as_deref().and_then(|tool| tools.get(tool).copied());
            let tool = tool.filter(|(_, at)| Some(*at) == lane.spawned_at);
            let from = tool.or_else(|| within(lane.agent.parent?, lane.spawned_at));
            if let Some((from, to)) = from.zip(within(lane.number, lane.spawned_at)) {
                self.arrow("spawn", from, to);
            }
        }
        for back in &timeline.activity.returns {
            if let Some((from, to)) =
                within(back.agent, back.at).zip(within(back.into, back.at)).filter(|(from, to)| from.1 <= to.1)
            {
                self.arrow("return", from, to);
            }
        }
        for (at, tokens) in curves::context_sizes(timeline) {
            self.add(json!({"ph": "C", "name": "context", "ts": at.micros(), "args": {"tokens": tokens}}));
        }
        for (at, cost) in curves::running_cost(timeline) {
            self.add(json!({"ph": "C", "name": "cost", "ts": at.micros(), "args": {"usd": cost.units()}}));
        }
    }
}

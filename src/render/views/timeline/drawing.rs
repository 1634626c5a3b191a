//! A timeline as the data that the scripts draw. Times are milliseconds from the session's start.

use std::cmp::Reverse;

use serde::Serialize;

use super::spans::{self, SpanKind, agent_name};
use super::tracks::{self, Placed, Track};
use crate::analysis::curves;
use crate::analysis::filter::project_name;
use crate::analysis::states::Stretch;
use crate::analysis::summary::Spend;
use crate::analysis::timeline::{Branch, Timeline};
use crate::render::views::anchors::{self, Anchors};
use crate::render::views::states::look_of;
use crate::render::views::usage;
use crate::render::write::look::Look;
use crate::render::write::{human, inert};
use crate::session::{AgentNo, Awaited, EventNo, HostKind, SharedSort, Time};

/// More requests than this to one host at once are drawn over each other.
const HOST_ROWS: usize = 3;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Data {
    prefix: String,
    from: i64,
    to: i64,
    is_timed: bool,
    folds: Vec<[i64; 2]>,
    turns: Vec<Span>,
    lanes: Vec<Lane>,
    links: Vec<Link>,
    counters: [Counter; 2],
    event_arguments: String,
}

impl Data {
    /// Whether the chart has anything that a class of its legend stands for.
    pub fn draws(&self, class: &str) -> bool {
        let mut spans = self.lanes.iter().flat_map(|lane| lane.spans.iter().chain(&lane.states));
        let has_link = |kind| self.links.iter().any(|link| link.span.kind == kind);
        match class {
            "idle" => !self.folds.is_empty(),
            "spawned" => has_link("spawn"),
            "returned" => has_link("return"),
            "summary" => spans.any(|span| span.kind == SpanKind::Compaction.name()),
            "failed" => spans.any(|span| matches!(span.outcome, "failed" | "denied")),
            "lost" => spans.any(|span| span.outcome == "lost"),
            hue => spans.any(|span| span.hue == hue),
        }
    }
}

#[derive(Default, Serialize)]
struct Span {
    kind: &'static str,
    hue: &'static str,
    start: i64,
    end: i64,
    label: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    row: Option<usize>,
    /// What is written where the label does not fit.
    #[serde(skip_serializing_if = "Option::is_none")]
    short: Option<String>,
    #[serde(skip_serializing_if = "str::is_empty")]
    outcome: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    event: Option<EventNo>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cost: Option<String>,
    /// The name of the span's place in the conversation.
    #[serde(skip_serializing_if = "Option::is_none")]
    place: Option<String>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Lane {
    label: String,
    depth: usize,
    is_host: bool,
    rows: usize,
    spans: Vec<Span>,
    states: Vec<Span>,
}

/// An arrow from one lane to another.
#[derive(Serialize)]
struct Link {
    from: usize,
    to: usize,
    span: Span,
}

#[derive(Serialize)]
struct Counter {
    label: &'static str,
    points: Vec<(i64, f64, String)>,
}

struct Drawer<'d> {
    timeline: &'d Timeline<'d>,
    anchors: &'d Anchors,
    look: &'d Look,
    origin: Time,
}

/// `None` if the window shows no time.
pub fn data(timeline: &Timeline<'_>, anchors: &Anchors, look: &Look) -> Option<Data> {
    let (from, to) = timeline.shown()?;
    let drawer = Drawer { timeline, anchors, look, origin: timeline.index.span.start? };
    let rows = spans::rows(timeline);
    let tracks = tracks::place(&rows);
    let track = |track| tracks.get(&track).map_or(&[][..], Vec::as_slice);
    let tree = timeline.tree();
    let agents = tree.iter().map(|branch| {
        drawer.agent(branch, track(Track::Calls(branch.lane.number)), track(Track::Tools(branch.lane.number)))
    });
    let mut hosts = Vec::new();
    for (track, requests) in &tracks {
        if let Track::Host(_, host) = track {
            hosts.push(drawer.host(host, requests));
        }
    }
    hosts.shared_sort_by_key(|lane| Reverse(lane.spans.len()));
    Some(Data {
        prefix: anchors.prefix.clone(),
        from: drawer.ms(from),
        to: drawer.ms(to),
        is_timed: timeline.index.is_timed(),
        folds: timeline.idle_stretches().into_iter().map(|(start, end)| [drawer.ms(start), drawer.ms(end)]).collect(),
        turns: track(Track::Turns).iter().map(|turn| drawer.span(turn, 0)).collect(),
        lanes: agents.chain(hosts).collect(),
        links: drawer.links(&tree),
        counters: drawer.counters(),
        event_arguments: look.arguments_for(timeline.index),
    })
}

impl Drawer<'_> {
    fn ms(&self, at: Time) -> i64 {
        at.millis() - self.origin.millis()
    }

    fn span(&self, &Placed { span, start, end, .. }: &Placed<'_, '_>, row: usize) -> Span {
        let hue = match (span.waits_for, span.kind) {
            (Awaited::Subagent, _) => "subagents",
            (Awaited::Person, _) => "user",
            (_, SpanKind::Call) => "model",
            (_, SpanKind::Tool | SpanKind::Step) => "tools",
            (_, SpanKind::Compaction) => "sky",
            (_, SpanKind::Error) => "retrying",
            (_, kind) => kind.name(),
        };
        let of_tool = span.id.and_then(|id| self.anchors.of_tool(id));
        let of_call = span.call.map(|call| self.anchors.of_call(call.event));
        let place = match span.kind {
            // The conversation has no entry for a request to a host. One to a model is the agent's own, and no tool's.
            SpanKind::Host if span.host_kind == Some(HostKind::Llm) => None,
            SpanKind::Host => self.timeline.only_tool_running_at(start).and_then(|id| self.anchors.of_tool(id)),
            _ => of_tool.or(of_call).or(span.turn.map(Anchors::of_turn)).or(span.event.map(anchors::name_of)),
        };
        let file = span.preview.as_deref().filter(|_| span.is_on_file).map(project_name);
        Span {
            kind: span.kind.name(),
            hue,
            start: self.ms(start),
            end: self.ms(end),
            label: inert::line(&span.description()).into_owned(),
            row: Some(row),
            short: file.map(|file| inert::line(file).into_owned()),
            outcome: span.outcome(),
            event: span.event,
            cost: span
                .call
                .filter(|call| call.usage.is_known())
                .map(|call| usage::cost(&Spend::of([call])).for_people(self.look)),
            place,
        }
    }

    fn agent(&self, branch: &Branch<'_, '_>, calls: &[Placed<'_, '_>], tools: &[Placed<'_, '_>]) -> Lane {
        let call_rows = tracks::row_count(calls).max(1);
        let call_spans = calls.iter().map(|call| self.span(call, call.row));
        let state = |Stretch { start, end, state }| {
            let look = look_of(state);
            Span {
                kind: "state",
                hue: look.class,
                start: self.ms(start),
                end: self.ms(end),
                label: look.label.to_owned(),
                ..Span::default()
            }
        };
        Lane {
            label: inert::line(agent_name(self.timeline.index, branch.lane.number)).into_owned(),
            depth: branch.depth,
            is_host: false,
            rows: call_rows + tracks::row_count(tools),
            spans: call_spans.chain(tools.iter().map(|tool| self.span(tool, call_rows + tool.row))).collect(),
            states: self.timeline.stretches(branch.lane).map(state).collect(),
        }
    }

    fn host(&self, host: &str, requests: &[Placed<'_, '_>]) -> Lane {
        Lane {
            label: inert::line(host).into_owned(),
            is_host: true,
            rows: tracks::row_count(requests).min(HOST_ROWS),
            spans: requests.iter().map(|request| self.span(request, request.row % HOST_ROWS)).collect(),
            ..Lane::default()
        }
    }

    fn links(&self, tree: &[Branch<'_, '_>]) -> Vec<Link> {
        let timeline = self.timeline;
        let mut positions = vec![None; timeline.lanes.len()];
        tree.iter().enumerate().for_each(|(position, branch)| positions[branch.lane.number] = Some(position));
        let link = |kind, from: AgentNo, to: AgentNo, at: Option<Time>, known: Span| {
            let at = self.ms(at.filter(|at| timeline.window.contains(Some(*at)))?);
            let verb = if kind == "spawn" { "spawned" } else { "returned to" };
            let label = format!("{} {verb} {}", agent_name(timeline.index, from), agent_name(timeline.index, to));
            let span =
                Span { kind, hue: "faint", start: at, end: at, label: inert::line(&label).into_owned(), ..known };
            Some(Link { from: positions[from]?, to: positions[to]?, span })
        };
        let spawns = timeline.lanes.iter().filter_map(|lane| {
            let place = lane.agent.spawn_tool.as_deref().and_then(|tool| self.anchors.of_tool(tool));
            link("spawn", lane.agent.parent?, lane.number, lane.spawned_at, Span { place, ..Span::default() })
        });
        let returns = timeline.activity.returns.iter().filter_map(|back| {
            let known = Span { event: Some(back.event), place: Some(anchors::name_of(back.event)), ..Span::default() };
            link("return", back.agent, back.into, back.at, known)
        });
        spawns.chain(returns).collect()
    }

    fn counters(&self) -> [Counter; 2] {
        let is_lower_bound = self.timeline.index.calls.iter().any(|call| call.is_unpriced());
        let context = curves::context_sizes(self.timeline).into_iter();
        let context = context.map(|(at, tokens)| (self.ms(at), tokens as f64, human::tokens(tokens)));
        let cost = curves::running_cost(self.timeline).into_iter();
        let cost = cost.map(|(at, usd)| (self.ms(at), usd.units(), human::dollars(usd, is_lower_bound)));
        [
            Counter { label: "context", points: context.collect() },
            Counter { label: "cost so far", points: cost.collect() },
        ]
    }
}

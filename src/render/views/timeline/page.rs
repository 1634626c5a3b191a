//! A timeline as a page: its lanes as data, which `timeline.js` draws.

use std::cmp::Reverse;

use maud::{PreEscaped, html};
use serde_json::{Value, json};

use super::spans::{self, SpanRow, agent_name};
use super::tracks::{self, Placed, Track};
use crate::analysis::curves;
use crate::analysis::states::{State, StateTimes};
use crate::analysis::summary::Spend;
use crate::analysis::timeline::Timeline;
use crate::render::views::envelope::Envelope;
use crate::render::views::states::{self, look_of};
use crate::render::views::{session, usage};
use crate::render::write::block::Block;
use crate::render::write::look::Look;
use crate::render::write::{charts, html, human, inert, json};
use crate::session::{AgentNo, Awaited, MAIN, Time};

const SCRIPT: &str = include_str!("timeline.js");
/// More requests than this to one host at once are drawn over each other.
const HOST_ROWS: usize = 3;

pub fn envelope() -> Envelope {
    Envelope::page("Timelines", &[SCRIPT])
}

pub fn render(timeline: &Timeline<'_>, look: &Look) -> String {
    let index = timeline.index;
    let rows = spans::rows(timeline);
    let main_time = StateTimes::of(timeline.stretches(&timeline.lanes[MAIN]));
    let others = [
        ("job", "background job"),
        ("host", "request to a host"),
        ("failed", "failed"),
        ("lost", "lost"),
        ("link", "spawned, returned"),
    ];
    let page = html! {
        article.timeline {
            (html::blocks(session::heading(index, timeline.window, look), look))
            @if let Some(data) = data(timeline, &rows, look) {
                section.card {
                    div.controls {
                        button data-key="+" aria-label="Zoom in" { "+" }
                        button data-key="-" aria-label="Zoom out" { "−" }
                        button data-key="0" { "All" }
                        output {}
                        span.note { "Scroll or + − to zoom · drag or ← → to pan · click or n p to select" }
                    }
                    div.stage { canvas tabindex="0" role="img" aria-label="Timeline" {} div {} }
                    (charts::legend(State::ALL.map(look_of).iter().map(|state| (state.class, state.label)).chain(others)))
                    div.details aria-live="polite" { "Click a span for its details." }
                    noscript { p { "Drawing the timeline needs scripts." } }
                    // Inside a script element only `<` can end the data early.
                    script type="application/json" { (PreEscaped(json::compact(&data).replace('<', "\\u003c"))) }
                }
            } @else {
                p { (session::nothing_here("spans with times", !timeline.window.is_unbounded())) }
            }
            @if index.is_timed() && main_time.total() > 0 {
                section.card { h2 { "The main agent's time" } (states::band(&main_time)) }
            }
            @if !timeline.waits.is_empty() {
                section.card { h2 { "Longest waits" } (html::blocks([Block::Table(spans::waits(timeline))], look)) }
            }
            (html::blocks(session::caveats(index).into_iter().map(Block::Note), look))
        }
    };
    page.0 + "\n"
}

/// Times are milliseconds from the session's start.
fn data(timeline: &Timeline<'_>, rows: &[SpanRow<'_>], look: &Look) -> Option<Value> {
    let index = timeline.index;
    let (from, to) = timeline.shown()?;
    let tracks = tracks::place(rows);
    let origin = index.span.start?;
    let ms = |at: Time| at.millis() - origin.millis();
    let track = |track| tracks.get(&track).map_or(&[][..], Vec::as_slice);
    let span = |placed: &Placed<'_, '_>, row| {
        let Placed { span, start, end, .. } = *placed;
        let kind = match span.waits_for {
            Awaited::Work => span.kind.name(),
            Awaited::Subagent => "spawn",
            Awaited::Person => "question",
        };
        let cost =
            span.call.filter(|call| call.usage.is_known()).map(|call| usage::cost(&Spend::of([call])).for_people(look));
        json!({
            "start": ms(start), "end": ms(end), "row": row, "kind": kind,
            "label": inert::line(&span.description()), "outcome": span.outcome(), "event": span.event, "cost": cost,
        })
    };
    let tree = timeline.tree();
    let mut places = vec![None; timeline.lanes.len()];
    tree.iter().enumerate().for_each(|(at, branch)| places[branch.lane.number] = Some(at));
    let agents = tree.iter().map(|branch| {
        let calls = track(Track::Calls(branch.lane.number));
        let tools = track(Track::Tools(branch.lane.number));
        let call_rows = tracks::row_count(calls).max(1);
        let spans = calls.iter().map(|call| span(call, call.row)).chain(tools.iter().map(|tool| span(tool, call_rows + tool.row)));
        let states = timeline.stretches(branch.lane).map(|it| {
            json!({"start": ms(it.start), "end": ms(it.end), "kind": look_of(it.state).class, "label": look_of(it.state).label})
        });
        json!({
            "label": inert::line(agent_name(index, branch.lane.number)), "depth": branch.depth,
            "rows": call_rows + tracks::row_count(tools), "spans": Value::from_iter(spans), "states": Value::from_iter(states),
        })
    });
    let mut hosts: Vec<_> = tracks
        .iter()
        .filter_map(|(track, spans)| if let Track::Host(host) = track { Some((host, spans)) } else { None })
        .collect();
    hosts.sort_by_key(|(_, spans)| Reverse(spans.len()));
    let hosts = hosts.into_iter().map(|(host, requests)| {
        let spans = Value::from_iter(requests.iter().map(|request| span(request, request.row % HOST_ROWS)));
        json!({"label": inert::line(host), "isHost": true, "rows": tracks::row_count(requests).min(HOST_ROWS), "spans": spans, "states": []})
    });
    let link = |from: AgentNo, to: AgentNo, at: Option<Time>| {
        Some(json!({"from": places[from]?, "to": places[to]?, "at": ms(at?)}))
    };
    let spawns = timeline.lanes.iter().filter_map(|lane| link(lane.agent.parent?, lane.number, lane.spawned_at));
    let returns = timeline.activity.returns.iter().filter_map(|back| link(back.agent, back.into, back.at));
    let context =
        curves::context_sizes(timeline).into_iter().map(|(at, tokens)| json!([ms(at), tokens, human::tokens(tokens)]));
    let is_lower_bound = index.calls.iter().any(|call| call.is_unpriced());
    let cost = curves::running_cost(timeline)
        .into_iter()
        .map(|(at, usd)| json!([ms(at), usd.units(), human::dollars(usd, is_lower_bound)]));
    Some(json!({
        "from": ms(from), "to": ms(to), "isTimed": index.is_timed(),
        "folds": Value::from_iter(timeline.idle_stretches().into_iter().map(|(start, end)| [ms(start), ms(end)])),
        "turns": Value::from_iter(track(Track::Turns).iter().map(|turn| span(turn, 0))),
        "lanes": Value::from_iter(agents.chain(hosts)),
        "links": Value::from_iter(spawns.chain(returns)),
        "counters": [{"label": "context", "points": Value::from_iter(context)}, {"label": "cost so far", "points": Value::from_iter(cost)}],
        "eventArguments": look.arguments_for(index),
    }))
}

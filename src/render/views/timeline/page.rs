//! A timeline on a page: its controls and tables, around the canvas that the scripts draw.

use maud::{Markup, PreEscaped, html};

use super::{drawing, spans};
use crate::analysis::states::{State, StateTimes};
use crate::analysis::timeline::Timeline;
use crate::analysis::waits::{Wait, WaitKind};
use crate::render::views::anchors::{self, Anchors};
use crate::render::views::states::{self, look_of};
use crate::render::views::{hidden_waits, session};
use crate::render::write::look::Look;
use crate::render::write::{charts, html, json};
use crate::session::MAIN;

const LEGEND: [(&str, &str); 8] = [
    ("job", "background job"),
    ("host", "request to a host"),
    ("summary", "compaction"),
    ("idle", "idle time, drawn short"),
    ("failed", "failed or denied"),
    ("lost", "no result"),
    ("spawned", "spawned"),
    ("returned", "returned"),
];

pub fn render(timeline: &Timeline<'_>, anchors: &Anchors, look: &Look) -> Markup {
    let main_time = StateTimes::of(timeline.stretches(&timeline.lanes[MAIN]));
    let wait_links: Vec<Option<String>> = timeline.waits.iter().map(|wait| link_to(wait, timeline, anchors)).collect();
    html! {
        section.card id=(anchors.id("timeline")) {
            @match drawing::data(timeline, anchors, look) {
                Some(data) => (chart(&data)),
                None => p { (session::nothing_here("spans with times", !timeline.window.is_unbounded())) },
            }
        }
        @if timeline.index.is_timed() && main_time.total() > 0 {
            section.card.waits {
                h2 { "The main agent's time" }
                (states::band(&main_time))
                @if main_time[State::User] > 0 {
                    p.note {
                        "Waiting on you is the time until a person's next prompt or answer, and the recorded waits for "
                        "permission. Other waits for permission count as tool time."
                    }
                }
                @if main_time[State::Unknown] > 0 { p.note { "Unknown is time that the record does not account for." } }
                @if !timeline.waits.is_empty() {
                    @let waits = spans::waits(timeline).linked("What", wait_links);
                    h2 { (spans::WAITS_HEADING) }
                    (html::table(&waits, look))
                    @if let Some(note) = hidden_waits::note(&waits) { p.note { (note) } }
                }
            }
        }
    }
}

fn chart(data: &drawing::Data) -> Markup {
    let states = State::ALL.map(look_of).map(|state| (state.class, state.label));
    let legend = states.into_iter().chain(LEGEND).filter(|(class, _)| data.draws(class));
    html! {
        div.chart {
            div {
                div.controls {
                    button data-key="+" aria-label="Zoom in" { "+" }
                    button data-key="-" aria-label="Zoom out" { "−" }
                    button data-key="0" { "All" }
                    button data-key="p" aria-label="Previous span" { "‹" }
                    button data-key="n" aria-label="Next span" { "›" }
                    output {}
                }
                div.stage { canvas tabindex="0" role="img" aria-label="Timeline. The arrow keys select a span." {} }
                (charts::legend(legend))
            }
            aside.details aria-live="polite" {
                p.note { "Click a span for its command and its output. + − or Ctrl and the wheel zoom. Drag, or Shift and ← →, to pan." }
                p.note { "n and p select the next and the previous span. In the chart, ← → stay in a lane and ↑ ↓ change it. z zooms to the selection, and Escape clears it." }
            }
            noscript { p { "Drawing the timeline needs scripts." } }
            // Inside a script element only `<` can end the data early.
            script type="application/json" { (PreEscaped(json::compact(data).replace('<', "\\u003c"))) }
        }
    }
}

/// Shows the whole of a wait, and selects what began it.
fn link_to(wait: &Wait, timeline: &Timeline<'_>, anchors: &Anchors) -> Option<String> {
    let origin = timeline.index.span.start?;
    let (start, end) = wait.span.bounds()?;
    let margin = end.ms_since(start) / 10;
    let view = format!("view={}-{}", start.ms_since(origin).saturating_sub(margin), end.ms_since(origin) + margin);
    let kind = match wait.kind {
        WaitKind::Subagent | WaitKind::Tool => "tool",
        WaitKind::Job => "job",
        WaitKind::Retry => "error",
    };
    let name = wait.tool_id.as_deref().and_then(|id| anchors.of_tool(id)).or(wait.event.map(anchors::name_of));
    Some(match name {
        Some(name) => format!("{}&{}", anchors.link_to_span(kind, &name), anchors.id(&view)),
        None => anchors.link(&view),
    })
}

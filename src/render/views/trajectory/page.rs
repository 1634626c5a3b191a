//! The conversation on a page. Turns, tool calls and subagents fold without any script.

use maud::{Markup, Render, html};

use super::bodies::Bodies;
use super::passage::{Entry, Passage, passages};
use crate::analysis::trajectory::Trajectory;
use crate::render::views::anchors::{self, Anchors};
use crate::render::views::session;
use crate::render::write::inert;
use crate::render::write::look::Look;
use crate::session::text::{counted, headline};
use crate::session::{ItemKind, MAIN, Outcome, Role, Tool};

/// From this many items on, a browser lays out only the turns that are in view.
const MANY_ITEMS: usize = 2000;

#[derive(Clone, Copy)]
pub struct Manner {
    pub is_full: bool,
    /// The page has a timeline, to which entries lead back.
    pub has_chart: bool,
}

pub fn write(page: &mut String, trajectory: &Trajectory<'_>, anchors: &Anchors, manner: Manner, look: &Look) {
    let passages = passages(trajectory, look);
    let bodies = Bodies::new(trajectory, manner.is_full);
    let class = if trajectory.items.len() > MANY_ITEMS { "conversation long" } else { "conversation" };
    *page += &format!("\n<section class=\"{class}\" id=\"{}\">", anchors.id("conversation"));
    opening(trajectory, &bodies, look).render_to(page);
    let mut in_turn = false;
    for (passage, failures) in passages.iter().zip(hidden_failures(&passages)) {
        match passage {
            Passage::Turn(turn, heading) => {
                *page += if std::mem::replace(&mut in_turn, true) { "</details>\n" } else { "\n" };
                let name = Anchors::of_turn(*turn);
                *page += &format!("<details class=\"card\" id=\"{}\" open>", anchors.id(&name));
                fold_heading(heading, failures).render_to(page);
            }
            Passage::Enter(heading) => {
                *page += "\n<details class=\"stream\">";
                fold_heading(heading, failures).render_to(page);
            }
            Passage::Leave => *page += "</details>",
            Passage::Entry(shown) => entry(shown, &bodies, anchors, manner).render_to(page),
        }
    }
    *page += if in_turn { "</details>" } else { "" };
    html! { @for event in &anchors.last { a id=(anchors.id(&anchors::name_of(*event))) {} } }.render_to(page);
    *page += "</section>";
}

fn opening(trajectory: &Trajectory<'_>, bodies: &Bodies<'_>, look: &Look) -> Markup {
    let failures = trajectory.items.iter().filter(|item| item.outcome() == Outcome::Failed).count();
    html! {
        div.controls {
            h2 { "Conversation" }
            @if failures > 0 {
                output.failures { (counted(failures, "failure")) }
                button data-step="-1" title="Previous failure (F)" { "Previous" }
                button data-step="1" title="Next failure (f)" { "Next" }
            }
        }
        @if trajectory.items.is_empty() { p { (session::nothing_here("items", trajectory.is_partial)) } }
        @if !look.has_text { p.note { "What was said is left out of this page." } }
        @if let Some(notice) = bodies.notice() { p.card.notice { (notice) } }
    }
}

/// For each passage that opens a fold, the failures inside it.
fn hidden_failures(passages: &[Passage<'_>]) -> Vec<usize> {
    let mut counts = vec![0; passages.len()];
    let mut open: Vec<usize> = Vec::new();
    for (position, passage) in passages.iter().enumerate() {
        match passage {
            Passage::Turn(..) => open = vec![position],
            Passage::Enter(_) => open.push(position),
            Passage::Leave => _ = open.pop(),
            Passage::Entry(entry) if entry.item.outcome() == Outcome::Failed => {
                open.iter().for_each(|fold| counts[*fold] += 1)
            }
            Passage::Entry(_) => {}
        }
    }
    counts
}

fn fold_heading(heading: &str, failures: usize) -> Markup {
    html! { summary { (heading) @if failures > 0 { " " span.failures { (counted(failures, "failure")) } } } }
}

fn class_of(Entry { item, is_background, .. }: &Entry<'_>) -> &'static str {
    match item.kind() {
        _ if item.outcome() == Outcome::Failed => "failed",
        _ if item.outcome() == Outcome::Denied => "denied",
        ItemKind::ToolCall | ItemKind::ToolResult => "call",
        _ if *is_background => "quiet",
        _ if item.role() == Some(&Role::User) => "from-user",
        _ => "from-model",
    }
}

fn entry(entry: &Entry<'_>, bodies: &Bodies<'_>, anchors: &Anchors, manner: Manner) -> Markup {
    let own = &anchors.items[entry.position];
    let start = || Some(inert::line(&headline(&inert::without_colors(entry.item.plain_text()?))?).into_owned());
    let preview = if entry.is_background { entry.preview.clone().or_else(start) } else { None };
    let heading = html! {
        b { (entry.label) }
        span.preview.path[entry.tool.is_some_and(Tool::is_on_file)] title=[&preview] { bdi { (preview.as_deref().unwrap_or_default()) } }
        small {
            a href=(anchors.link(&own.name)) { (entry.facts) }
            @if let Some(link) = manner.has_chart.then(|| link_to_chart(entry, anchors)).flatten() {
                a href=(link) title="Show in the timeline" { "↑" span.if-wide { " timeline" } }
            }
        }
    };
    let content = html! {
        div.content {
            @for event in &own.others { a id=(anchors.id(&anchors::name_of(*event))) {} }
            (bodies.of(entry, own.output.map(|event| anchors.id(&anchors::name_of(event)))))
        }
    };
    html! {
        "\n"
        @if entry.is_background {
            details class={ "entry " (class_of(entry)) } id=(anchors.id(&own.name)) { summary { (heading) } (content) }
        } @else {
            div class={ "entry " (class_of(entry)) } id=(anchors.id(&own.name)) { header { (heading) } (content) }
        }
    }
}

fn link_to_chart(Entry { item, tool, position, .. }: &Entry<'_>, anchors: &Anchors) -> Option<String> {
    let name = &anchors.items[*position].name;
    match item.kind() {
        _ if item.place.is_inherited || item.place.is_side => None,
        _ if tool.is_some() => Some(anchors.link_to_span("tool", name)),
        ItemKind::Error => Some(anchors.link_to_span("error", name)),
        _ if item.is_prompt() && item.place.agent == MAIN => {
            Some(anchors.link_to_span("turn", &Anchors::of_turn(item.place.turn?)))
        }
        _ => Some(anchors.link_to_span("call", &anchors.of_call(item.place.call?))),
    }
}

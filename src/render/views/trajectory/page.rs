//! The conversation on a page. Turns, tool calls and subagents fold without any script.

use foldhash::{HashMap, HashSet};
use maud::{Markup, Render, html};

use super::bodies::Bodies;
use super::figures::{Figure, Kind, MANY_TOKENS, placed};
use super::passage::{Entry, Passage, passages};
use crate::analysis::trajectory::Trajectory;
use crate::render::views::anchors::{self, Anchors};
use crate::render::views::session;
use crate::render::write::look::Look;
use crate::render::write::{human, inert};
use crate::session::text::{counted, headline};
use crate::session::{Item, ItemKind, MAIN, Outcome, Role, Tool};

/// From this many items on, a browser lays out only the turns that are in view.
const MANY_ITEMS: usize = 2000;

#[derive(Clone, Copy)]
pub struct Manner<'a> {
    pub is_full: bool,
    /// The page has a timeline, to which entries lead back.
    pub has_chart: bool,
    pub figures: &'a [Figure],
}

/// What writes the entries of one conversation.
struct Entries<'a> {
    items: &'a [Item],
    bodies: Bodies<'a>,
    anchors: &'a Anchors,
    has_chart: bool,
    /// By position, each with whether it is about that very item.
    figures: HashMap<usize, Vec<(&'a Figure, bool)>>,
    /// The positions of the asks and their answers.
    dialogue: HashSet<usize>,
}

pub fn write(page: &mut String, trajectory: &Trajectory<'_>, anchors: &Anchors, manner: Manner<'_>, look: &Look) {
    let passages = passages(trajectory, look);
    let entries = Entries {
        items: &trajectory.items,
        bodies: Bodies::new(trajectory, manner.is_full),
        anchors,
        has_chart: manner.has_chart,
        figures: placed(manner.figures, trajectory, anchors),
        dialogue: trajectory.asks_and_answers(),
    };
    let asks = trajectory.asks();
    let class = if trajectory.items.len() > MANY_ITEMS { "conversation long" } else { "conversation" };
    *page += &format!("\n<section class=\"{class}\" id=\"{}\">", anchors.id("conversation"));
    opening(trajectory, &entries.bodies).render_to(page);
    let mut in_turn = false;
    for (passage, failures) in passages.iter().zip(hidden_failures(&passages)) {
        match passage {
            Passage::Turn(turn, heading) => {
                *page += if std::mem::replace(&mut in_turn, true) { "</details>\n" } else { "\n" };
                let name = Anchors::of_turn(*turn);
                *page += &format!("<details class=\"card\" id=\"{}\" open>", anchors.id(&name));
                fold_heading(heading, failures, asks.get(turn).and_then(|ask| start_of(ask))).render_to(page);
            }
            Passage::Enter(heading) => {
                *page += "\n<details class=\"stream\">";
                fold_heading(heading, failures, None).render_to(page);
            }
            Passage::Leave => *page += "</details>",
            Passage::Entry(entry) => entries.entry(entry).render_to(page),
        }
    }
    *page += if in_turn { "</details>" } else { "" };
    entries.ending().render_to(page);
    *page += "</section>";
}

fn opening(trajectory: &Trajectory<'_>, bodies: &Bodies<'_>) -> Markup {
    let failures = trajectory.items.iter().filter(|item| item.outcome() == Outcome::Failed).count();
    let steps = |noun: &str, back: &str, on: &str| {
        html! { @for (key, way, arrow) in [(back, "Previous", "↑"), (on, "Next", "↓")] {
            button data-press=(key) aria-label={ (way) " " (noun) } title={ (way) " " (noun) " (" (key) ")" } { (arrow) }
        } }
    };
    html! {
        h2 { "Conversation" }
        @if trajectory.items.is_empty() {
            p { (session::nothing_here("items", trajectory.is_partial)) }
        } @else {
            p.note {
                "A tool ✓ succeeded, ✕ failed, ⊘ was denied, or ? its outcome is not recorded."
                span.keys.if-wide {
                    " Keys: " kbd { "j" } " " kbd { "k" } " next and previous turn, " kbd { "f" } " " kbd { "F" }
                    " failure, " kbd { "a" } " asks and answers alone. On an entry, " kbd { "↑" } " " kbd { "↓" }
                    " move and " kbd { "Enter" } " opens."
                }
            }
            div.controls {
                label title="Only the asks and their answers (a)" { input type="checkbox"; " Asks and answers" }
                span { "Turn" (steps("turn", "k", "j")) }
                @if failures > 0 { span { output.failures { (counted(failures, "failure")) } (steps("failure", "F", "f")) } }
            }
        }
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

fn start_of(item: &Item) -> Option<String> {
    Some(inert::line(&headline(&inert::without_colors(item.plain_text()?))?).into_owned())
}

fn fold_heading(heading: &str, failures: usize, ask: Option<String>) -> Markup {
    html! {
        summary {
            (heading)
            @if failures > 0 { " " span.failures { (counted(failures, "failure")) } }
            @if let Some(ask) = ask { " " bdi.ask { (ask) } }
        }
    }
}

fn class_of(Entry { item, is_background, .. }: &Entry<'_>) -> &'static str {
    let is_tool = matches!(item.kind(), ItemKind::ToolCall | ItemKind::ToolResult);
    match item.outcome() {
        Outcome::Failed => "failed",
        Outcome::Denied => "denied",
        Outcome::Succeeded => "call",
        Outcome::Unknown if is_tool => "call unsure",
        Outcome::Unknown if !item.reports.is_empty() => "report",
        Outcome::Unknown if *is_background => "quiet",
        Outcome::Unknown if item.role() == Some(&Role::User) => "from-user",
        Outcome::Unknown => "from-model",
    }
}

impl Entries<'_> {
    fn entry(&self, entry: &Entry<'_>) -> Markup {
        let Entries { anchors, .. } = self;
        let own = &anchors.items[entry.position];
        let preview = if entry.is_background { entry.preview.clone().or_else(|| start_of(entry.item)) } else { None };
        let heading = html! {
            b { (entry.label) }
            span.preview.path[entry.tool.is_some_and(Tool::is_on_file)] title=[&preview] { bdi { (preview.as_deref().unwrap_or_default()) } }
            small {
                (self.badges(entry.position))
                a href=(anchors.link(&own.name)) { (entry.facts) }
                @if let Some(link) = self.has_chart.then(|| link_to_chart(entry, anchors)).flatten() {
                    a href=(link) title="Show in the timeline" { "↑" span.if-wide { " timeline" } }
                }
            }
        };
        let content = html! {
            div.content {
                @for event in &own.others { a id=(anchors.id(&anchors::name_of(*event))) {} }
                (self.sentences(entry.position))
                (self.links("Started at", &entry.starters))
                (self.links("Its result is at", &entry.results))
                (self.bodies.of(entry, own.output.map(|event| anchors.id(&anchors::name_of(event)))))
            }
        };
        let class = html! { "entry " (class_of(entry)) @if self.dialogue.contains(&entry.position) { " said" } };
        html! {
            "\n"
            @if entry.is_background {
                details class=(class) id=(anchors.id(&own.name)) { summary { (heading) } (content) }
            } @else {
                div class=(class) id=(anchors.id(&own.name)) { header { (heading) } (content) }
            }
        }
    }

    /// Where the events lead that no item follows.
    fn ending(&self) -> Markup {
        let places =
            html! { @for event in &self.anchors.last { a id=(self.anchors.id(&anchors::name_of(*event))) {} } };
        if self.figures.contains_key(&self.items.len()) {
            html! { div.entry.quiet { header { b { "After the last entry" } } div.content { (places) (self.sentences(self.items.len())) } } }
        } else {
            places
        }
    }

    fn figures(&self, position: usize) -> &[(&Figure, bool)] {
        self.figures.get(&position).map_or(&[], Vec::as_slice)
    }

    /// What an entry's heading says of its figures, so that they can be found while it is closed.
    fn badges(&self, position: usize) -> Markup {
        let own = || self.figures(position).iter().filter(|(_, is_own)| *is_own).map(|(figure, _)| figure.kind);
        let size = |kind| if let Kind::Result(size) | Kind::Addition(size) = kind { size } else { 0 };
        let added: u64 = own().map(size).sum();
        html! {
            @for kind in own() { @if let Kind::Miss(cost) = kind {
                em.miss { "cache miss" @if let Some(cost) = cost { " " (human::dollars(cost, false)) } }
            } }
            @if added >= MANY_TOKENS { em { "+" (human::tokens(added)) " tokens" } }
        }
    }

    fn sentences(&self, position: usize) -> Markup {
        html! {
            @for (figure, _) in self.figures(position) {
                p.figure.miss[matches!(figure.kind, Kind::Miss(_))].linked[figure.kind == Kind::Linked] { (figure.sentence) }
            }
        }
    }

    fn links(&self, words: &str, positions: &[usize]) -> Markup {
        html! {
            @if !positions.is_empty() {
                p.note { (words) @for position in positions {
                    " " a href=(self.anchors.link(&self.anchors.items[*position].name)) { "#" (self.items[*position].place.event.to_string()) }
                } }
            }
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

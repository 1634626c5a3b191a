//! Spend on a session's page: its charts, and the pieces, tools and cache misses behind them.

use std::cmp::Reverse;

use maud::{Markup, html};

use super::tables::{self, MISSES_NOTE, PIECES_NOTE, Place};
use super::tree::{self, Branch};
use super::{context, page};
use crate::analysis::cache::Miss;
use crate::analysis::examples::SpendExamples;
use crate::analysis::spend::Attribution;
use crate::render::views::anchors::Anchors;
use crate::render::write::look::Look;
use crate::render::write::{html, inert};
use crate::session::{Cause, SharedSort};

/// How many rows a table shows until it is asked for all.
const SHOWN: usize = 5;

pub fn render(
    attribution: &Attribution<'_>,
    examples: &SpendExamples<'_>,
    mut misses: Vec<Miss<'_>>,
    anchors: &Anchors,
    look: &Look,
) -> Markup {
    misses.shared_sort_by_key(|miss| Reverse((miss.wasted, miss.rewritten_tokens)));
    let branches = tree::branches(&attribution.shares, look);
    let link = |names: &[&str]| Some(anchors.link(&name_of(branches.iter().find(|branch| branch.names == names)?)));
    let by_tool = tables::cost_by_tool(&attribution.shares, look);
    let tool_links = by_tool.rows.iter().map(|row| link(&[Cause::ToolResult.name(), row.keys[0].text()?]));
    html! {
        section.card.spend id=(anchors.id("spend")) {
            h2 { "Where the money went" }
            (page::flame(&branches, &link, look))
            (page::legend(&branches))
            @if !branches.is_empty() { p.note { "Each box leads to its costliest pieces." } }
            @for branch in &branches { (pieces(branch, examples, anchors, look)) }
            @if attribution.context.is_empty() {
                p.note { "The main agent made no call whose context is known." }
            } @else {
                h2 { "Context by cause" }
                (context::chart(&attribution.context, &misses, anchors))
            }
            @if !by_tool.rows.is_empty() {
                h2 { "Cost by tool" }
                (html::table(&tables::tools(&by_tool).linked("Tool", tool_links).folded(SHOWN), look))
                p.note { (tables::TOOLS_NOTE) }
            }
        }
        @if !misses.is_empty() {
            section.card id=(anchors.id("misses")) {
                h2 { "Cache misses" }
                (html::table(&tables::misses(&misses, Place::Session(anchors)).folded(SHOWN), look))
                p.note { (MISSES_NOTE) }
            }
        }
    }
}

fn name_of(branch: &Branch<'_>) -> String {
    format!("spend-{}", branch.id)
}

/// The style sheet shows only the section that the address names, for there may be a hundred.
fn pieces(branch: &Branch<'_>, examples: &SpendExamples<'_>, anchors: &Anchors, look: &Look) -> Markup {
    let pieces = examples.pieces(&branch.names);
    html! {
        section.pieces id=(anchors.id(&name_of(branch))) {
            h2 { "Costliest pieces of " (inert::line(&branch.path())) }
            (page::total(branch, look))
            (html::table(&tables::pieces(&pieces, Place::Session(anchors), look), look))
            p.note { (PIECES_NOTE) " " a href=(anchors.link("spend")) { "Close" } }
        }
    }
}

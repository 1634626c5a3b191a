//! spend.html: cost by tool, the costliest pieces of each cause, and the cache misses of each model.

use maud::{Markup, html};

use super::{SHOWN, document, total};
use crate::analysis::cache::CacheUse;
use crate::analysis::dimension::Key;
use crate::analysis::examples::{MISSES_KEPT, PIECES_KEPT};
use crate::analysis::report::{CauseCompared, Report};
use crate::render::views::addresses::SPEND;
use crate::render::views::report::Page;
use crate::render::views::spend;
use crate::render::views::spend::tables::{self, MISSES_NOTE, PIECES_NOTE, Place};
use crate::render::views::spend::tree::{self, Branch};
use crate::render::write::cell::Cell;
use crate::render::write::look::Look;
use crate::render::write::{charts, html, human, inert};
use crate::session::{Cause, Money};

pub const MISSES: &str = "misses";
const BY_TOOL: &str = "by-tool";

pub fn address(id: &str) -> String {
    format!("{SPEND}#{id}")
}

/// The section of a cause, or of a tool or target under it.
pub fn address_of(branches: &[Branch<'_>], names: &[&str]) -> Option<String> {
    branches.iter().find(|branch| branch.names == names).map(|branch| address(&branch.id))
}

/// The section of a cause, unless it cost only in the period before.
pub fn address_of_cause(row: &CauseCompared) -> Option<String> {
    row.cause.filter(|_| row.amount.tokens > 0 || row.amount.cost.is_some()).map(|cause| address(cause.name()))
}

/// The section of a model's misses, if it had any.
pub fn address_of_misses(report: &Report<'_>, model: Key<'_>) -> Option<String> {
    let position = report.cache.rows.iter().position(|row| row.keys[0] == model && row.value.misses() > 0)?;
    Some(address(&misses_id(position)))
}

fn misses_id(position: usize) -> String {
    format!("{MISSES}-{}", position + 1)
}

pub fn render(page: &Page<'_>) -> String {
    let (report, look) = (page.report, page.context.look);
    let branches = tree::branches(&report.shares, look);
    let by_tool = tables::cost_by_tool(&report.shares, look);
    let links = by_tool.rows.iter().map(|row| address_of(&branches, &[Cause::ToolResult.name(), row.keys[0].text()?]));
    let is_priced = branches.iter().any(|branch| branch.amount.cost > Some(Money::default()));
    let content = html! {
        section.card {
            h2 { "By cause" }
            @if branches.is_empty() {
                p.note { "No call recorded its usage." }
            } @else {
                (spend::page::flame(&branches, &|names| address_of(&branches, names), look))
                (spend::page::legend(&branches))
                p.note {
                    "A box's width is its share of the " @if is_priced { "cost" } @else { "tokens" } ". Each box leads to the "
                    (PIECES_KEPT) " costliest pieces in it, such as single replies or tool results."
                }
            }
        }
        @if !by_tool.rows.is_empty() {
            section.card id=(BY_TOOL) {
                h2 { "Cost by tool" }
                (html::table(&tables::tools(&by_tool).linked("Tool", links).folded(2 * SHOWN), look))
                p.note { (tables::TOOLS_NOTE) }
            }
        }
        @for cause in children(&branches, &[]) { (section(cause, &branches, report, look)) }
        (misses(report, look))
    };
    let mut contents = Vec::from_iter((!by_tool.rows.is_empty()).then_some((BY_TOOL, "Cost by tool")));
    contents.push((MISSES, "Cache misses"));
    document(page, SPEND, "Where the money went", &contents, &content, &[charts::SCRIPT])
}

fn children<'b>(branches: &'b [Branch<'b>], parent: &[&str]) -> Vec<&'b Branch<'b>> {
    branches.iter().filter(|branch| branch.parent() == parent).collect()
}

/// Whether the branches under these names are tools, and not targets.
fn is_by_tool(names: &[&str]) -> bool {
    names == [Cause::ToolResult.name()]
}

/// A target's pieces are shown only when its section is the one addressed, for there may be hundreds of targets.
fn section(branch: &Branch<'_>, branches: &[Branch<'_>], report: &Report<'_>, look: &Look) -> Markup {
    let is_cause = branch.names.len() == 1;
    let is_tool = is_by_tool(branch.parent());
    let children = children(branches, &branch.names);
    let name = inert::line(branch.name());
    let pieces = report.spend_examples.pieces(&branch.names);
    html! {
        section.card[is_cause].target[!is_cause && !is_tool] id=(branch.id) {
            @if is_cause {
                h2 { (name) @if let Some(cause) = Cause::named(&name) { " " span.note { (cause.meaning()) } } }
            } @else if is_tool {
                h3 { (name) }
            } @else {
                h4 { a href={ "#" (branch.id) } { (name) } }
            }
            (spend::page::total(branch, look))
            (html::table(&tables::pieces(&pieces, Place::Summary, look).folded(SHOWN), look))
            @if is_cause { p.note { (PIECES_NOTE) } }
            @if !is_by_tool(&branch.names) && !children.is_empty() { p.note.lead { "The files, commands or kinds that cost most in all. Choose one to see its pieces." } }
            @for child in children { (section(child, branches, report, look)) }
        }
    }
}

fn misses(report: &Report<'_>, look: &Look) -> Markup {
    let models = report.cache.rows.iter().enumerate().filter(|(_, row)| row.value.misses() > 0);
    html! {
        section.card id=(MISSES) {
            h2 { "Cache misses" }
            (waste(&report.cache.total.value, look))
            p.note { (MISSES_NOTE) " Up to " (MISSES_KEPT) " misses are listed for each model, the costliest first." }
            @for (position, row) in models {
                @let model = row.keys[0].text().unwrap_or_default();
                @let misses = report.spend_examples.misses(model);
                section id=(misses_id(position)) {
                    h3 { (inert::line(model)) }
                    (waste(&row.value, look))
                    (html::table(&tables::misses(&misses, Place::Summary).folded(2 * SHOWN), look))
                }
            }
        }
    }
}

fn waste(used: &CacheUse, look: &Look) -> Markup {
    let noun = if used.misses() == 1 { "miss" } else { "misses" };
    let wasted = Cell::Dollars(used.wasted(), used.unpriced_misses > 0).for_people(look);
    total(&wasted, &format!("wasted by {} {noun}", human::count(used.misses())))
}

//! The flame graph of spend on a page, and the total that each of its boxes leads to.

use maud::{Markup, html};

use super::tree::Branch;
use crate::analysis::filter::project_name;
use crate::render::write::charts::{self, Frame};
use crate::render::write::look::Look;
use crate::render::write::{human, inert};

/// `link` is given the names of a box and of those above it, from the cause down.
pub fn flame(branches: &[Branch<'_>], link: &dyn Fn(&[&str]) -> Option<String>, look: &Look) -> Markup {
    let drawn = branches.iter().filter(|branch| branch.is_drawn());
    charts::flame(&drawn.map(|branch| frame(branch, link(&branch.names), look)).collect::<Vec<_>>())
}

/// Explains the causes of a flame graph that has no table to do so.
pub fn legend(branches: &[Branch<'_>]) -> Markup {
    let causes = branches.iter().filter(|branch| branch.names.len() == 1).map(Branch::cause);
    charts::legend(causes.map(|cause| (cause.name(), format!("{}: {}", cause.name(), cause.meaning()))))
}

fn frame(branch: &Branch<'_>, link: Option<String>, look: &Look) -> Frame {
    let depth = branch.names.len() - 1;
    let amount = super::cost(branch.amount).for_people(look);
    let meaning = if depth == 0 { format!("\n{}", branch.cause().meaning()) } else { String::new() };
    Frame {
        depth,
        start: branch.start,
        width: branch.share,
        class: branch.cause().name(),
        label: inert::line(project_name(branch.name())).into_owned(),
        tooltip: format!("{}: {amount}, {}{meaning}", inert::line(&branch.path()), human::percent(branch.share)),
        amount,
        link,
    }
}

/// The figure of a box, as the section that it leads to states it.
pub fn total(branch: &Branch<'_>, look: &Look) -> Markup {
    html! {
        p.total {
            b { (super::cost(branch.amount).for_people(look)) } " for " (human::tokens(branch.amount.tokens)) " tokens"
            @if branch.amount.cost.is_some() { ", " (human::percent(branch.share)) " of the whole" }
        }
    }
}

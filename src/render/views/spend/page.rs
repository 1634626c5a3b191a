//! Spend on a page: its flame graph, and a session's context by cause.

use foldhash::HashSet;
use maud::{Markup, html};

use super::chart::total;
use crate::analysis::cache::Miss;
use crate::analysis::dimension::{Dimension, Grouping, Key};
use crate::analysis::filter::project_name;
use crate::analysis::spend::{Amount, ContextSize, Shares};
use crate::analysis::summary::Row;
use crate::render::views::anchors::Anchors;
use crate::render::write::charts::{self, Column, Frame};
use crate::render::write::look::Look;
use crate::render::write::{human, inert};
use crate::session::{Cause, SharedSort};

/// A narrower box would be under a pixel or two wide.
const NARROWEST_FRAME: f64 = 0.002;

const MOST_COLUMNS: usize = 240;

/// The levels of a flame graph. Targets are paths and commands, which are text.
pub fn levels(look: &Look) -> &'static [Dimension] {
    if look.has_text {
        &[Dimension::Cause, Dimension::Tool, Dimension::Target]
    } else {
        &[Dimension::Cause, Dimension::Tool]
    }
}

/// `link` is given the names of a box and of those above it, from the cause down.
pub fn flame(shares: &Shares<'_>, link: &dyn Fn(&[&str]) -> Option<String>, look: &Look) -> Markup {
    let grouped = shares.grouped(&Grouping::new(levels(look), &look.zone));
    let mut graph = Graph { frames: Vec::new(), whole: grouped.total.value, link, look };
    graph.add(grouped.rows.iter().collect(), &[], 0.0);
    charts::flame(&graph.frames)
}

struct Graph<'l> {
    frames: Vec<Frame>,
    whole: Amount,
    link: &'l dyn Fn(&[&str]) -> Option<String>,
    look: &'l Look,
}

impl Graph<'_> {
    /// `rows` are all those under the frames `above`.
    fn add<'r>(&mut self, mut rows: Vec<&Row<'r, Amount>>, above: &[&'r str], mut start: f64) {
        let name_of = |row: &Row<'r, Amount>| row.keys.iter().copied().filter_map(Key::text).nth(above.len());
        rows.shared_sort_by_key(|row| name_of(row).map(Key::Text));
        let mut children = Vec::new();
        for rows in rows.chunk_by(|a, b| name_of(a) == name_of(b)) {
            let mut amount = Amount::default();
            rows.iter().for_each(|row| amount += row.value);
            children
                .extend(name_of(rows[0]).map(|name| (name, amount, amount.share_of(self.whole).unwrap_or(0.0), rows)));
        }
        children.shared_sort_by(|a, b| b.2.total_cmp(&a.2));
        for (name, amount, width, rows) in children.into_iter().filter(|(_, _, width, _)| *width >= NARROWEST_FRAME) {
            let path = [above, &[name]].concat();
            let cost = super::cost(amount).for_people(self.look);
            self.frames.push(Frame {
                depth: above.len(),
                start,
                width,
                class: Cause::ALL.into_iter().map(Cause::name).find(|cause| *cause == path[0]).unwrap_or_default(),
                label: inert::line(project_name(name)).into_owned(),
                amount: cost.clone(),
                tooltip: format!("{}: {cost}, {}", inert::line(&path.join(" › ")), human::percent(width)),
                link: (self.link)(&path),
            });
            self.add(rows.to_vec(), &path, start);
            start += width;
        }
    }
}

/// A column for each call of the main agent, or for the largest of several. Each leads to its place in the conversation.
pub fn context(context: &[ContextSize<'_>], misses: &[Miss<'_>], anchors: &Anchors) -> Markup {
    let missed: HashSet<_> = misses.iter().map(|miss| miss.call.event).collect();
    let per_column = context.len().div_ceil(MOST_COLUMNS).max(1);
    let column = |(position, calls): (usize, &[ContextSize<'_>])| {
        let largest = calls.iter().max_by_key(|call| total(call)).unwrap_or(&calls[0]);
        let parts = Cause::ALL.map(|cause| (cause.name(), largest.sizes[cause as usize]));
        let sizes =
            parts.iter().filter(|(_, size)| *size > 0).map(|(name, size)| format!("\n{name} {}", human::tokens(*size)));
        let is_compacted = calls.iter().any(|call| call.follows_compaction);
        let has_missed = calls.iter().any(|call| missed.contains(&call.call.event));
        let number = position * per_column + 1;
        Column {
            label: number.to_string(),
            tooltip: format!("Call {number}: {} tokens{}", human::tokens(total(largest)), sizes.collect::<String>()),
            link: Some(anchors.link_to_event(largest.call.event)),
            parts: parts.map(|(class, size)| (class, size as f64)).into(),
            mark: is_compacted.then_some('C').or(has_missed.then_some('!')),
        }
    };
    let columns: Vec<Column> = context.chunks(per_column).enumerate().map(column).collect();
    let drawn = Cause::ALL.into_iter().filter(|cause| context.iter().any(|call| call.sizes[*cause as usize] > 0));
    html! {
        (charts::columns("Context by call", &columns, |tokens| human::tokens(tokens as u64)))
        (charts::legend(drawn.map(|cause| (cause.name(), cause.name()))))
        p.note { "Tokens in each call of the main agent. C follows a compaction, and ! is a cache miss." }
    }
}

//! The main agent's context on a page: a column for each call, which leads to what made it grow.

use foldhash::HashSet;
use maud::{Markup, html};

use super::chart::total;
use crate::analysis::cache::Miss;
use crate::analysis::spend::ContextSize;
use crate::render::views::anchors::Anchors;
use crate::render::write::charts::{self, Column};
use crate::render::write::{human, inert};
use crate::session::{Cause, EventNo};

const MOST_COLUMNS: usize = 240;

/// A call with its number.
type Numbered<'c, 'a> = (usize, &'c ContextSize<'a>);

pub fn chart(context: &[ContextSize<'_>], misses: &[Miss<'_>], anchors: &Anchors) -> Markup {
    let missed: HashSet<EventNo> = misses.iter().map(|miss| miss.call.event).collect();
    let per_column = context.len().div_ceil(MOST_COLUMNS).max(1);
    let calls: Vec<Numbered<'_, '_>> = (1..).zip(context).collect();
    // The call after a compaction stands alone, so that its mark is on the smaller context and hides no other step.
    let runs = calls.chunk_by(|(_, call), (_, next)| !call.follows_compaction && !next.follows_compaction);
    let groups = runs.flat_map(|run| run.chunks(per_column));
    let columns: Vec<Column> = groups.map(|calls| column(calls, &missed, anchors)).collect();
    let drawn = Cause::ALL.into_iter().filter(|cause| context.iter().any(|call| call.sizes[*cause as usize] > 0));
    html! {
        (charts::columns("Context by call", &columns, |tokens| human::tokens(tokens as u64)))
        (charts::legend(drawn.map(|cause| (cause.name(), cause.name()))))
        p.note {
            @if per_column > 1 {
                "A column stands for up to " (per_column) " calls of the main agent. It shows the tokens in one of them, "
            } @else {
                "A column shows the tokens in one call of the main agent, "
            }
            "and leads to the entry that added most. C is the first call after a compaction, and ! is a cache miss."
        }
    }
}

fn column(calls: &[Numbered<'_, '_>], missed: &HashSet<EventNo>, anchors: &Anchors) -> Column {
    let added = |(_, call): &&Numbered<'_, '_>| call.largest_addition.as_ref().map(|piece| piece.size);
    let (number, call) = *calls.iter().rev().max_by_key(added).unwrap_or(&calls[0]);
    let parts = Cause::ALL.map(|cause| (cause.name(), call.sizes[cause as usize]));
    let misses: Vec<String> = calls
        .iter()
        .filter(|(_, call)| missed.contains(&call.call.event))
        .map(|(number, _)| format!("Cache miss in call {number}"))
        .collect();
    let mark = call.follows_compaction.then_some('C').or((!misses.is_empty()).then_some('!'));

    let mut lines = vec![format!("Call {number}: {} tokens", human::tokens(total(call)))];
    lines.extend(call.follows_compaction.then(|| "The first after a compaction".to_owned()));
    lines.extend(call.largest_addition.as_ref().map(|piece| {
        let what = piece.label.tool.as_deref().unwrap_or(piece.label.cause.name());
        format!("Largest addition: {}, {} tokens", inert::line(what), human::tokens(piece.size))
    }));
    lines.extend(misses);
    lines.extend(
        parts.iter().filter(|(_, size)| *size > 0).map(|(name, size)| format!("{name} {}", human::tokens(*size))),
    );
    Column {
        label: number.to_string(),
        tooltip: lines.join("\n"),
        link: Some(anchors.link_to_event(call.largest_addition.as_ref().map_or(call.call.event, |piece| piece.event))),
        parts: parts.map(|(class, size)| (class, size as f64)).into(),
        mark,
    }
}

//! Where the money went: `spend`.

pub mod chart;
mod context;
pub mod folded;
pub mod page;
pub mod session;
pub mod tables;
pub mod tree;

use super::listing::{CostRole, Listing};
use super::usage::grouped_listing;
use crate::analysis::dimension::{Dimension, Grouping};
use crate::analysis::spend::{Amount, Piece, Surcharges};
use crate::analysis::summary::Row;
use crate::render::write::block::Block;
use crate::render::write::cell::Cell;
use crate::render::write::human;
use crate::render::write::json::{Node, fields};
use crate::render::write::table::{Columns, Need};
use crate::session::{Cause, Money, SessionIndex};

const ESTIMATE: &str =
    "Each token is charged to what put it there, in every call that sent it. The split is an estimate.";

pub(super) fn cost<'a>(amount: Amount) -> Cell<'a> {
    Cell::Dollars(amount.cost, amount.has_unpriced)
}

/// `chart` is that of a single session's context.
pub fn spend<'a>(
    rows: &'a [Row<'a, Amount>],
    total: &'a Row<'a, Amount>,
    grouping: &'a Grouping<'a>,
    surcharges: Surcharges,
    unpriced_calls: u64,
    chart: Vec<Block<'a>>,
) -> Listing<'a> {
    let cause_at = grouping.dimensions.iter().position(|dimension| *dimension == Dimension::Cause);
    let cause = move |row: &Row<'_, Amount>| Cause::named(row.keys[cause_at?].text()?);
    // With other dimensions a cause fills many rows, and is explained once, under the table.
    let is_by_cause_alone = grouping.dimensions == [Dimension::Cause];
    let meaning = is_by_cause_alone.then_some(("What it is", Need::Always));
    let table = Columns::grouped(rows, grouping)
        .add(None, meaning, move |row| cause(row).map(Cause::meaning))
        .wide()
        .totalled(total)
        .both("tokens", "Tokens", Need::High, |row| Cell::Tokens(row.value.tokens))
        .both("cost_usd", "Cost", Need::Always, |row| cost(row.value))
        .both("share", "Share", Need::Always, |row| Cell::maybe(row.value.share_of(total.value), Cell::Ratio))
        .table();
    let listing = with_surcharges(grouped_listing(table, grouping), surcharges, unpriced_calls);
    let glossary = (!is_by_cause_alone).then(|| (Dimension::Cause.heading(), cause_terms()));
    Listing { cost: CostRole::Answer, glossary, drawings: chart, ..listing }
        .with_note(surcharge_note(surcharges))
        .with_note((!rows.is_empty()).then(|| ESTIMATE.to_owned()))
}

/// What JSON has besides the table.
pub(super) fn with_surcharges(mut listing: Listing<'_>, surcharges: Surcharges, unpriced_calls: u64) -> Listing<'_> {
    let usd = |amount| Cell::Dollars(Some(amount), false);
    let Surcharges { cache_misses, long_context, tier } = surcharges;
    let surcharges = fields!["cache_misses_usd" => usd(cache_misses), "long_context_usd" => usd(long_context), "tier_usd" => usd(tier)];
    listing.fields.push(("surcharges", Node::Object(surcharges)));
    Listing { total_fields: fields!["unpriced_calls" => unpriced_calls], ..listing }
}

/// Each cause's name and meaning.
pub(super) fn cause_terms() -> Vec<(&'static str, &'static str)> {
    Cause::ALL.map(|cause| (cause.name(), cause.meaning())).to_vec()
}

/// A cause in the words of a sentence.
pub(super) fn in_words(cause: &str) -> &str {
    match cause {
        "tool_result" => "tool results",
        "response" => "earlier responses",
        "injected" => "injected text",
        "prompt" => "prompts",
        "summary" => "summaries",
        cause => cause,
    }
}

pub(super) fn surcharge_note(surcharges: Surcharges) -> Option<String> {
    let named = [
        (surcharges.cache_misses, "cache misses"),
        (surcharges.long_context, "long-context rates"),
        (surcharges.tier, "a faster tier"),
    ];
    let paid = named.into_iter().filter(|(amount, _)| *amount > Money::default());
    let paid: Vec<String> =
        paid.map(|(amount, name)| format!("{} for {name}", human::dollars(amount, false))).collect();
    (!paid.is_empty()).then(|| format!("The total includes what was paid extra: {}.", paid.join(", ")))
}

pub fn top<'a>(pieces: &'a [(&'a SessionIndex, Piece)]) -> Listing<'a> {
    let table = Columns::of(pieces)
        .data("agent", |(session, _)| &session.agent)
        .data("session_id", |(session, _)| &session.id)
        .data("agent_id", |(session, piece)| session.agent_id(piece.agent))
        .data("event", |(_, piece)| piece.event)
        .data("cause", |(_, piece)| piece.label.cause.name())
        .data("tool", |(_, piece)| piece.label.tool.as_ref())
        .shown("What", Need::Always, |(_, piece)| piece.label.tool.as_deref().unwrap_or(piece.label.cause.name()))
        .both("target", "Detail", Need::Always, |(_, piece)| {
            Cell::maybe(piece.label.target.as_deref(), |target| Cell::Path(target.into()))
        })
        .both("size_tokens", "Size", Need::Always, |(_, piece)| Cell::Tokens(piece.size))
        .both("calls", "Calls", Need::High, |(_, piece)| piece.calls)
        .both("cost_usd", "Cost", Need::Always, |(_, piece)| cost(piece.amount))
        .shown("Session", Need::Always, |(session, _)| Cell::SessionId(&session.id))
        .shown("Event", Need::Always, |(_, piece)| piece.event)
        .table();
    let note = "Size is in tokens, and Calls are those that carried it. `abyss event N --session ID PATH` opens one.";
    Listing { cost: CostRole::Answer, glossary: Some(("What", cause_terms())), ..Listing::new(table) }
        .with_note((!pieces.is_empty()).then(|| note.to_owned()))
}

//! How well prompts were cached: `cache`.

use super::listing::{CostRole, Listing};
use super::usage::grouped_listing;
use crate::analysis::cache::{CacheUse, Miss, MissCause};
use crate::analysis::dimension::Grouping;
use crate::analysis::summary::Row;
use crate::render::write::cell::Cell;
use crate::render::write::table::{Columns, Need, Table};

pub(super) const CACHE_NOTE: &str = "Cached is the share of prompt tokens that came from the cache. A miss paid again \
    for cached tokens, as after an idle spell, a switch of model, or changed tools or instructions. Extra cost is what \
    the misses cost above a cache read.";

const EXTRA_COST: &str = "Extra cost is what the miss cost above a cache read.";

pub(super) fn cache_table<'a>(
    rows: &'a [Row<'a, CacheUse>],
    total: &'a Row<'a, CacheUse>,
    grouping: &'a Grouping<'a>,
) -> Table<'a> {
    Columns::grouped(rows, grouping)
        .totalled(total)
        .both("calls", "Calls", Need::Low, |row| row.value.calls)
        .both("prompt_tokens", "Prompt", Need::Low, |row| Cell::Tokens(row.value.prompt_tokens))
        .data("cache_read_tokens", |row| row.value.cache_read_tokens)
        .both("hit_ratio", "Cached", Need::Always, |row| Cell::maybe(row.value.hit_ratio(), Cell::Ratio))
        .both("misses", "Misses", Need::Always, |row| row.value.misses())
        .both("idle_misses", "Idle", Need::High, |row| row.value.misses_of(MissCause::Idle))
        .both("model_switch_misses", "Switch", Need::High, |row| row.value.misses_of(MissCause::ModelSwitch))
        .shown("Changed", Need::High, |row| row.value.misses_of(MissCause::Instructions))
        .both("other_misses", "Other", Need::High, |row| row.value.misses_of(MissCause::Other))
        .set_of(4)
        .both("rewritten_tokens", "Rewritten", Need::Medium, |row| Cell::Tokens(row.value.rewritten_tokens))
        .both("wasted_usd", "Extra cost", Need::Always, |row| {
            Cell::Dollars(row.value.wasted(), row.value.unpriced_misses > 0)
        })
        .data("unpriced_misses", |row| row.value.unpriced_misses)
        .data("instruction_misses", |row| row.value.misses_of(MissCause::Instructions))
        .table()
}

pub fn cache<'a>(
    rows: &'a [Row<'a, CacheUse>],
    total: &'a Row<'a, CacheUse>,
    grouping: &'a Grouping<'a>,
) -> Listing<'a> {
    let listing = Listing { cost: CostRole::Detail, ..grouped_listing(cache_table(rows, total, grouping), grouping) };
    listing.with_note((total.value.misses() > 0).then(|| CACHE_NOTE.to_owned()))
}

pub fn misses<'a>(misses: &'a [Miss<'a>]) -> Listing<'a> {
    let table = Columns::of(misses)
        .data("agent", |miss| &miss.session.agent)
        .both("at", "Time", Need::High, |miss| miss.call.at)
        .both("session_id", "Session", Need::Always, |miss| Cell::SessionId(&miss.session.id))
        .data("agent_id", |miss| miss.session.agent_id(miss.call.agent))
        .both("event", "Event", Need::Always, |miss| miss.call.event)
        .both("model", "Model", Need::Low, |miss| &miss.call.labels.model)
        .both("cause", "Cause", Need::Always, |miss| miss.cause.name())
        .both("idle_ms", "Idle", Need::Medium, |miss| Cell::maybe(miss.idle_ms, Cell::Duration))
        .both("rewritten_tokens", "Rewritten", Need::Always, |miss| Cell::Tokens(miss.rewritten_tokens))
        .both("wasted_usd", "Extra cost", Need::Always, |miss| Cell::Dollars(miss.wasted, miss.wasted.is_none()))
        .table();
    let causes = [
        (MissCause::Idle, "the cache expired during a pause"),
        (MissCause::ModelSwitch, "the model changed"),
        (MissCause::Instructions, "the tools or instructions changed"),
        (MissCause::Other, "no cause was found"),
    ];
    let glossary = Some(("Cause", causes.map(|(cause, meaning)| (cause.name(), meaning)).to_vec()));
    Listing { cost: CostRole::Detail, glossary, ..Listing::new(table) }
        .with_note((!misses.is_empty()).then(|| EXTRA_COST.to_owned()))
}

//! How well prompts were cached: `cache`.

use super::listing::Listing;
use super::usage::grouped_listing;
use crate::analysis::cache::CacheUse;
use crate::analysis::dimension::Grouping;
use crate::analysis::summary::Row;
use crate::render::write::cell::Cell;
use crate::render::write::table::{Columns, Need, Table};

pub(super) const CACHE_NOTE: &str = "Misses by likely cause: idle past the cache's lifetime, a switch of model, or \
    other, such as changed tools or instructions. Waste is what the rewritten tokens cost above the read rate.";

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
        .both("hit_ratio", "Hits", Need::Always, |row| Cell::maybe(row.value.hit_ratio(), Cell::Ratio))
        .both("misses", "Misses", Need::Always, |row| row.value.misses())
        .both("idle_misses", "Idle", Need::High, |row| row.value.after_idle)
        .both("model_switch_misses", "Switch", Need::High, |row| row.value.after_model_switch)
        .both("other_misses", "Other", Need::High, |row| row.value.otherwise)
        .both("rewritten_tokens", "Rewritten", Need::Always, |row| Cell::Tokens(row.value.rewritten_tokens))
        .both("wasted_usd", "Waste", Need::Always, |row| {
            Cell::Dollars(row.value.wasted(), row.value.unpriced_misses > 0)
        })
        .data("unpriced_misses", |row| row.value.unpriced_misses)
        .table()
}

pub fn cache<'a>(
    rows: &'a [Row<'a, CacheUse>],
    total: &'a Row<'a, CacheUse>,
    grouping: &'a Grouping<'a>,
) -> Listing<'a> {
    let listing = Listing { shows_cost: true, ..grouped_listing(cache_table(rows, total, grouping), grouping) };
    listing.with_note((total.value.misses() > 0).then(|| CACHE_NOTE.to_owned()))
}

//! The columns of `sessions` that take a session's activity to fill.

use super::listing::Listing;
use crate::analysis::friction::Friction;
use crate::render::write::table::{Columns, Need};

/// Whether `--sort` with this key means one of these columns.
pub fn has_column(key: &str) -> bool {
    listing(&[]).table.order(Some(key), false).is_ok()
}

pub fn listing(rows: &[Friction]) -> Listing<'_> {
    let columns = Columns::of(rows).both("denials", "Denials", Need::High, |row| row.denials).both(
        "failed_tools",
        "Failed tools",
        Need::High,
        |row| row.failed_tools,
    );
    Listing::new(columns.table())
}

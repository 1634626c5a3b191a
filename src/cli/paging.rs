//! Which rows or sessions of a list are shown, and in what order.

use std::num::NonZeroUsize;
use std::ops::Range;

use anyhow::Result;
use clap::Args;

use crate::analysis::summary::Spend;
use crate::render::views;
use crate::render::views::listing::Listing;
use crate::render::write::human;
use crate::session::SessionIndex;

#[derive(Args, Clone)]
#[command(next_help_heading = "Output")]
pub struct Paging {
    /// Order by this column, largest first; cost and tokens are short names
    #[arg(long, value_name = "KEY")]
    pub sort: Option<String>,
    /// Turn the order round
    #[arg(long)]
    reverse: bool,
    /// Show at most this many rows, or sessions [default: all]
    #[arg(long, value_name = "N")]
    limit: Option<NonZeroUsize>,
    /// Which page of --limit rows to show, from 1
    #[arg(long, value_name = "N", requires = "limit")]
    page: Option<NonZeroUsize>,
}

impl Paging {
    /// Shows only the first rows, unless the user has said which to show.
    pub fn or_first(&self, rows: usize) -> Paging {
        let is_unasked = self.sort.is_none() && !self.reverse;
        Paging { limit: self.limit.or(NonZeroUsize::new(rows).filter(|_| is_unasked)), ..self.clone() }
    }

    pub fn shows_all(&self) -> bool {
        self.limit.is_none()
    }

    fn range(&self, rows: usize) -> Range<usize> {
        let limit = self.limit.map_or(rows, usize::from);
        let start = limit.saturating_mul(self.page.map_or(0, |page| page.get() - 1)).min(rows);
        start..start.saturating_add(limit).min(rows)
    }

    /// The positions of the rows to show.
    pub fn rows(&self, listing: &Listing<'_>) -> Result<Vec<usize>> {
        let order = listing.table.order(self.sort.as_deref(), self.reverse)?;
        Ok(order[self.range(order.len())].to_vec())
    }

    pub fn apply<'a>(&self, mut listing: Listing<'a>) -> Result<Listing<'a>> {
        let note = self.note(listing.table.rows);
        let rows = self.rows(&listing)?;
        listing.table = listing.table.select(&rows);
        Ok(listing.with_note(note))
    }

    /// The elements to show of a list in which each is about a session. Its columns are those of `sessions`.
    pub fn of_sessions<'s, T>(&self, list: Vec<T>, session: impl Fn(&T) -> &'s SessionIndex) -> Result<Vec<T>> {
        let spend =
            |session: &SessionIndex| if self.sort.is_some() { Spend::of(&session.calls) } else { Spend::default() };
        let table: Vec<_> = list.iter().map(session).map(|session| (session, spend(session))).collect();
        let rows = self.rows(&views::usage::sessions(&table, table.len()))?;
        let mut list: Vec<Option<T>> = list.into_iter().map(Some).collect();
        Ok(rows.into_iter().filter_map(|row| list[row].take()).collect())
    }

    /// Says which rows are shown, if not all are.
    pub fn note(&self, rows: usize) -> Option<String> {
        let shown = self.range(rows);
        let [first, last, all] = [shown.start + 1, shown.end, rows].map(|number| human::count(number as u64));
        match shown.len() {
            length if length == rows => None,
            0 => Some(format!("This page is past the last of {all} rows.")),
            _ => Some(format!("Showing {first} to {last} of {all}.")),
        }
    }
}

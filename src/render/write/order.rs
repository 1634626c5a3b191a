//! Orders a table's rows by any of its columns.

use std::cmp::Ordering;

use anyhow::{Result, bail};

use super::cell::Cell;
use super::table::{Column, Need, Table};
use crate::session::{SharedSort, as_written};

/// Names that are neither a key nor a heading, each with the columns that it can mean, the likeliest first.
const SHORT_NAMES: [(&str, &[&str]); 13] = [
    ("person", &["folder"]),
    ("cache_rd", &["cache_read_tokens"]),
    ("cache_wr", &["cache_write_tokens"]),
    ("hits", &["hits", "hit_ratio"]),
    ("of", &["target"]),
    ("on_you", &["user_ms"]),
    ("p50", &["p50_ms"]),
    ("peak", &["peak_percent"]),
    ("results", &["result_bytes"]),
    ("waste", &["wasted_usd"]),
    ("rate", &["error_rate"]),
    ("cost", &["cost_usd", "wasted_usd"]),
    ("tokens", &["total_tokens", "prompt_tokens", "size_tokens", "rewritten_tokens"]),
];

#[derive(PartialEq, PartialOrd)]
enum Rank {
    Whole(i128),
    Fraction(f64),
    Text(String),
}

impl Rank {
    fn of(cell: &Cell<'_>) -> Option<Rank> {
        Some(match *cell {
            Cell::Number(number) => Rank::Whole(number.into()),
            Cell::Count(number)
            | Cell::Exception(number)
            | Cell::Tokens(number)
            | Cell::Duration(number)
            | Cell::Bytes(number) => Rank::Whole(number.into()),
            Cell::Dollars(amount, _) => Rank::Whole(amount?.billionths().into()),
            Cell::Time(at) | Cell::Offset(at, _) => Rank::Whole(at.micros().into()),
            Cell::Flag(flag) => Rank::Whole(flag.into()),
            Cell::Ratio(ratio) | Cell::Percent(ratio) | Cell::Change(ratio) => Rank::Fraction(ratio),
            Cell::Said(text) | Cell::Excerpt(_, text) => Rank::Text(text.as_written().to_lowercase()),
            Cell::List(ref names) => {
                Rank::Text(Cell::List(names.iter().map(|name| as_written(name)).collect()).raw_text()?.to_lowercase())
            }
            _ => Rank::Text(as_written(&cell.raw_text()?).to_lowercase()),
        })
    }
}

impl<'a> Table<'a> {
    /// The positions of the rows, largest first or else as they are. Unknown values come last either way.
    pub fn order(&self, key: Option<&str>, is_reversed: bool) -> Result<Vec<usize>> {
        let mut rows: Vec<usize> = (0..self.rows).collect();
        let mut ranks = Vec::new();
        if let Some(key) = key {
            let column = self.column_named(key)?;
            ranks.extend(rows.iter().map(|row| Rank::of(&column.cell(Some(*row)))));
            rows.shared_sort_by(|a, b| ranks[*b].partial_cmp(&ranks[*a]).unwrap_or(Ordering::Equal));
        }
        if is_reversed {
            let known = rows.len() - ranks.iter().filter(|rank| rank.is_none()).count();
            rows[..known].reverse();
        }
        Ok(rows)
    }

    /// Keeps the column that the rows are sorted by, however narrow the terminal is.
    pub fn keep_column(&mut self, name: &str) {
        let Ok(key) = self.column_named(name).map(|column| column.key) else { return };
        let column = self.columns.iter_mut().find(|column| key.is_some() && column.key == key);
        if let Some((_, need)) = column.and_then(|column| column.heading.as_mut()) {
            *need = Need::Always;
        }
    }

    /// Finds a column by its key, a short name, or its heading.
    fn column_named(&self, name: &str) -> Result<&Column<'a>> {
        let word = name.to_lowercase().replace(' ', "_");
        let meant = SHORT_NAMES.iter().filter(|(short, _)| *short == word).flat_map(|(_, keys)| *keys);
        let by_key = [&word.as_str()]
            .into_iter()
            .chain(meant)
            .find_map(|key| self.columns.iter().find(|column| column.key == Some(key)));
        let has_heading = |column: &&Column<'a>| {
            column.heading.is_some_and(|(heading, _)| heading.eq_ignore_ascii_case(&name.replace('_', " ")))
        };
        match by_key.or_else(|| self.columns.iter().find(has_heading)) {
            Some(column) => Ok(column),
            None => bail!(
                "--sort {name} is no column here; there are {}",
                self.data_columns()
                    .map(|(key, _)| if key == "folder" { "person" } else { key })
                    .collect::<Vec<_>>()
                    .join(", ")
            ),
        }
    }
}

//! CSV: the rows' keys as its header, raw numbers, and no total.

use std::borrow::Cow;
use std::io::{self, Write};

use super::cell::Cell;
use super::inert;
use super::table::Table;

pub fn header(table: &Table<'_>) -> String {
    table.data_columns().map(|(key, _)| key).collect::<Vec<_>>().join(",") + "\n"
}

pub fn write_rows(table: &Table<'_>, out: &mut dyn Write) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    for row in 0..table.rows {
        let written = writer.write_record(table.data_columns().map(|(_, column)| field(&column.cell(Some(row)))));
        // The plain conversion would hide a closed pipe.
        written.map_err(|error| match error.into_kind() {
            csv::ErrorKind::Io(error) => error,
            other => io::Error::other(format!("{other:?}")),
        })?;
    }
    writer.flush()
}

fn field(cell: &Cell<'_>) -> String {
    match (cell.raw_text(), cell) {
        (Some(text), _) => defuse(inert::text(&text)),
        (_, Cell::Unknown | Cell::Dollars(None, _)) => String::new(),
        (_, Cell::Dollars(Some(amount), _)) => amount.units().to_string(),
        (_, Cell::Time(at) | Cell::Offset(at, _)) => at.to_string(),
        _ => serde_json::to_string(cell).unwrap_or_default(),
    }
}

/// A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
fn defuse(text: Cow<'_, str>) -> String {
    let is_formula = text.starts_with('\t') || text.trim_start().starts_with(['=', '+', '-', '@']);
    if is_formula { format!("'{text}") } else { text.into_owned() }
}

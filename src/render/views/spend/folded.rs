//! Folded stacks, which inferno and speedscope draw as a flame graph: frames joined by `;`, a space, and a whole number.

use std::io::{self, Write};

use crate::analysis::dimension::{Dimension, Grouping, Key};
use crate::analysis::spend::Amount;
use crate::analysis::summary::Row;
use crate::render::write::inert;

/// The numbers are millionths of a dollar.
pub fn write(rows: &[Row<'_, Amount>], grouping: &Grouping<'_>, out: &mut dyn Write) -> io::Result<()> {
    let mut billionths: u128 = 0;
    for row in rows {
        // Rounding the sum so far, and not each row, keeps the total.
        let before = (billionths + 500) / 1000;
        billionths += u128::from(row.value.cost.unwrap_or_default().billionths());
        let millionths = (billionths + 500) / 1000 - before;
        if millionths > 0 {
            let frames: Vec<String> = frames(&row.keys, grouping).iter().map(|name| frame(name)).collect();
            writeln!(out, "{} {millionths}", frames.join(";"))?;
        }
    }
    Ok(())
}

/// Most causes have no tool and no target, which is no frame rather than an unknown one.
fn frames(keys: &[Key<'_>], grouping: &Grouping<'_>) -> Vec<String> {
    let name = |(key, dimension): (&Key<'_>, &Dimension)| match *key {
        Key::Text(text) | Key::Session(text, _) => Some(text.to_owned()),
        Key::Period(start) => Some(dimension.period_name(start, grouping.zone)),
        Key::Turn(turn) => Some(format!("turn {turn}")),
        Key::Rest(_) | Key::Unknown => (!dimension.divides_calls()).then(|| format!("no {}", dimension.name())),
    };
    let frames: Vec<String> = keys.iter().zip(&grouping.dimensions).filter_map(name).collect();
    if frames.is_empty() { vec!["the rest".to_owned()] } else { frames }
}

/// A semicolon would split the frame, and a number after a space would pass for its count.
fn frame(name: &str) -> String {
    let frame = inert::line(name).replace(';', ",").replace(char::is_whitespace, "_");
    if frame.is_empty() { "_".to_owned() } else { frame }
}

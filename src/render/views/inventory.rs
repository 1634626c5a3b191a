//! What `check` read and what `pack` wrote.

use super::caveats::Caveats;
use super::diagnostics;
use super::listing::Listing;
use crate::pack::{Outcome, Packed};
use crate::render::write::cell::Cell;
use crate::render::write::json::fields;
use crate::render::write::table::{Columns, Need};
use crate::session::text::counted;
use crate::session::{Diagnostics, FormatTally, Name};

const LISTED_FILES: usize = 30;

fn file_lines(files: &[Name]) -> Vec<String> {
    let mut lines: Vec<String> = files.iter().take(LISTED_FILES).map(ToString::to_string).collect();
    if files.len() > LISTED_FILES {
        lines.push(format!("and {} more, which --json lists", files.len() - LISTED_FILES));
    }
    lines
}

fn problem_lines(diagnostics: &Diagnostics) -> Vec<String> {
    let mut lines: Vec<String> = diagnostics.listed_problems().iter().map(ToString::to_string).collect();
    if diagnostics.unlisted_problems() > 0 {
        lines.push(format!("and {}", counted(diagnostics.unlisted_problems(), "more problem")));
    }
    lines
}

/// The diagnostics' maps as lists, for tables to borrow.
pub struct Inventory<'a> {
    diagnostics: &'a Diagnostics,
    formats: Vec<(&'static str, &'a FormatTally)>,
    unknown_types: Vec<(&'static str, &'a str, u64)>,
}

impl<'a> Inventory<'a> {
    pub fn new(diagnostics: &'a Diagnostics) -> Self {
        let formats: Vec<_> = diagnostics.formats.iter().map(|(format, tally)| (*format, tally)).collect();
        let unknown = |&(format, tally): &(_, &'a FormatTally)| {
            tally.unknown_types.iter().map(move |(kind, count)| (format, &**kind, *count))
        };
        Inventory { diagnostics, unknown_types: formats.iter().flat_map(unknown).collect(), formats }
    }

    pub fn listing(&self, caveats: &Caveats) -> Listing<'_> {
        let diagnostics = self.diagnostics;
        let formats = Columns::of(&self.formats)
            .both("format", "Format", Need::Always, |(format, _)| *format)
            .both("files", "Files", Need::Always, |(_, tally)| tally.files)
            .both("sessions", "Sessions", Need::Always, |(_, tally)| tally.sessions)
            .both("records", "Records", Need::Always, |(_, tally)| tally.records)
            .both("duplicate_events", "Copied events", Need::High, |(_, tally)| tally.duplicate_events)
            .both("duplicate_calls", "Copied calls", Need::High, |(_, tally)| tally.duplicate_calls);
        let unknown_types = Columns::of(&self.unknown_types)
            .both("format", "Format", Need::Always, |(format, ..)| *format)
            .both("type", "Type", Need::Always, |(_, kind, _)| *kind)
            .both("records", "Records", Need::Always, |(.., count)| *count);
        let other_files = diagnostics.other_files.iter().map(|path| &**path);
        let verdict = match (diagnostics.damaged_files(), diagnostics.damaged_lines) {
            (0, _) => format!("No damage in {}.", counted(diagnostics.files, "file")),
            (files, lines) => {
                format!("Damaged: {} of {}, {}.", files, counted(diagnostics.files, "file"), counted(lines, "line"))
            }
        };
        let sidecar_files = diagnostics.sidecar_files.iter().map(|path| &**path);
        // Paths and causes are never cut, so these are lines and no tables.
        let lists =
            vec![("Not session data", file_lines(&diagnostics.other_files)), ("Problems", problem_lines(diagnostics))];
        let remarks = diagnostics::unpriced(caveats).into_iter().chain(diagnostics::incomplete(caveats));
        Listing {
            fields: fields![
                "other_files" => Cell::List(other_files.collect()),
                "sidecar_files" => Cell::List(sidecar_files.collect()),
            ],
            appendices: vec![("unknown_types", "Unknown record types, skipped", unknown_types.table())],
            lists,
            notes: remarks.chain(diagnostics::notes(diagnostics, caveats).cloned()).chain([verdict]).collect(),
            ..Listing::new(formats.table())
        }
    }
}

pub fn packed(packed: &Packed) -> Listing<'_> {
    let count = |outcome| move |packed: &Packed| packed.outcomes.get(&outcome).copied().unwrap_or(0);
    let columns = Columns::of(std::slice::from_ref(packed))
        .both("files", "Files", Need::Always, Packed::files)
        .both("added", "Added", Need::Always, count(Outcome::Added))
        .both("grown", "Grown", Need::Always, count(Outcome::Grown))
        .both("rewritten", "Rewritten", Need::Always, count(Outcome::Rewritten))
        .both("unchanged", "Unchanged", Need::Always, count(Outcome::Unchanged))
        .both("failed", "Failed", Need::Always, |packed| packed.problems.len());
    Listing::new(columns.table())
}

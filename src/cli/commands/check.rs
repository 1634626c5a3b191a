use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use clap::Args;

use crate::cli::flags::{Global, Output, Selection};
use crate::cli::invocation::Invocation;
use crate::cli::needs::{FilterUnit, Needs};
use crate::cli::status::{Status, warn};
use crate::pack::is_credentials;
use crate::render::views::inventory::Inventory;
use crate::render::write::format::Format;
use crate::session::Diagnostics;

/// What was read, what was skipped, and why
///
/// Lists damaged files and lines with their causes, and exits with 4 if there is one. Files that are not session data,
/// and records of unknown types, are listed too but are no damage. An agent's credentials file gets a warning.
#[derive(Args)]
#[command(after_help = "\
Examples:
  abyss check archive/
  abyss check --json archive/ | jq .diagnostics.problems")]
pub struct Check {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    output: Output,
}

impl Check {
    pub(super) fn run(&self, global: &Global) -> Result<Status> {
        let (mut invocation, sink) = Invocation::open(
            global,
            &self.selection,
            &self.output,
            Needs { ignores_catalog: true, ..Needs::indexes(FilterUnit::Calls) },
        )?;
        invocation.stream_indexes(&Vec::from_iter(invocation.headers), &mut |_, _| {});
        invocation.is_strict = true;
        invocation.warns = matches!(invocation.format, Format::Jsonl | Format::Csv);
        let warnings = credentials_warnings(&invocation.diagnostics);
        // These warnings are notes in the result too, but a result that goes to a program or a file may never be read.
        if !invocation.warns && (invocation.format == Format::Json || self.output.output.is_some()) {
            warnings.iter().for_each(|warning| warn(warning));
        }
        invocation.diagnostics.notes.extend(warnings);
        invocation.show(Inventory::new(&invocation.diagnostics).listing(&invocation.caveats), sink)
    }
}

fn credentials_warnings(diagnostics: &Diagnostics) -> Vec<String> {
    let damaged = diagnostics.problems.iter().map(|problem| &problem.path);
    let paths = diagnostics.other_files.iter().chain(damaged).map(|path| &**path);
    let found: BTreeSet<&str> = paths.filter(|path| is_credentials(Path::new(path))).collect();
    let warning = |path| {
        format!(
            "Warning: {path} is named like an agent's credentials. Keep it out of archives, and renew them if it was shared."
        )
    };
    found.into_iter().map(warning).collect()
}

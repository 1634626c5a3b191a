use anyhow::Result;
use clap::Args;

use crate::cli::Status;
use crate::cli::flags::{Global, Output, Selection};
use crate::cli::job::{Job, Needs, Scope};
use crate::render::Format;
use crate::render::inventory::Inventory;

/// What was read, what was skipped, and why
///
/// Lists every damaged file and line with its cause, and exits with 4 if there is one. Files that are not session
/// data, and records of unknown types, are listed too but are no damage.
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
        let (mut job, sink) = Job::start(global, &self.selection, &self.output, Needs::indexes(Scope::Calls))?;
        job.is_strict = true;
        job.warns = matches!(job.format, Format::Jsonl | Format::Csv);
        job.list(Inventory::new(&job.archive.diagnostics).listing(), &[], sink)
    }
}

use anyhow::Result;
use clap::Args;

use crate::analysis::report::Activities;
use crate::archive::Derived;
use crate::cli::flags::{Global, Output, format_parser};
use crate::cli::needs::Needs;
use crate::cli::reporting::{self, FORMATS, ReportArgs, Started};
use crate::cli::status::Status;

/// What a period cost, why, and what to change
///
/// With --since, totals stand beside those of the period of equal length before it. CSV and JSONL give the table by
/// day. Over budget, the report is still written and the exit status is 3.
#[derive(Args)]
#[command(mut_arg("format", |format| format.value_parser(format_parser(FORMATS))), after_help = "\
Examples:
  abyss report --since yesterday --until yesterday --budget-usd 200 archive/
  abyss report --since last-month --until last-month --no-text -o month.html archive/")]
pub struct Report {
    #[command(flatten)]
    pub(super) report: ReportArgs,
    #[command(flatten)]
    output: Output,
}

impl Report {
    pub(super) fn run(&self, global: &Global) -> Result<Status> {
        let derived: &[Derived] =
            if self.report.has_clones() { &[Derived::ACTIVITY, Derived::CHANGES] } else { &[Derived::ACTIVITY] };
        let Started { mut invocation, sink, previous, linked } =
            self.report.start(global, &self.output, Needs::deriving(derived))?;
        invocation.has_shown_notes = invocation.is_read_at_once(&sink);
        let brief = reporting::brief(&invocation, previous);
        let purchases = linked.as_ref().map(|linked| linked.purchases(&brief));
        let chosen = brief.sessions_to_read(invocation.sessions);
        let activities =
            invocation.fold_activity(&chosen, &|session| Activities::of(&session, &brief), Activities::merged)?;
        self.report.finish(&invocation, &brief, activities, purchases.as_ref(), sink, |page, sink| {
            sink.write(|out| page.write(invocation.format, out))
        })
    }
}

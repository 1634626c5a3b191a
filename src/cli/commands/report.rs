use anyhow::Result;
use clap::Args;

use crate::analysis::gist::Gist;
use crate::analysis::report::Activities;
use crate::archive::Want;
use crate::cli::flags::{Global, Output, format_parser};
use crate::cli::reporting::{self, FORMATS, ReportArgs};
use crate::cli::status::Status;

/// The nightly report: what it cost, why, and what to change, with a budget gate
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
        let (job, sink, previous) = self.report.start(global, &self.output, Want::Gist(Gist::encode))?;
        let brief = reporting::brief(&job, previous);
        let chosen = brief.sessions_to_load(job.sessions());
        let activities =
            job.fold_gists(&chosen, |gist| Activities::of(&gist.session, &gist.arrivals, &brief), Activities::merged)?;
        self.report.finish(&job, &brief, activities, sink, |page, sink| sink.write(|out| page.write(job.format, out)))
    }
}

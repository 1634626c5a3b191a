use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use crate::analysis::report::Activities;
use crate::analysis::shipping::ship;
use crate::archive::Derived;
use crate::cli::clones::Clones;
use crate::cli::flags::{Global, Output, format_parser};
use crate::cli::needs::Needs;
use crate::cli::reporting::{self, FORMATS, ReportArgs};
use crate::cli::status::Status;
use crate::render::views::report::Purchases;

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
    /// Also say what the period bought in this clone, as `commits` does; repeat it for several
    #[arg(long, value_name = "REPO")]
    git: Vec<PathBuf>,
    #[command(flatten)]
    pub(super) report: ReportArgs,
    #[command(flatten)]
    output: Output,
}

impl Report {
    pub(super) fn run(&self, global: &Global) -> Result<Status> {
        let clones = (!self.git.is_empty()).then(|| Clones::open(&self.git, None)).transpose()?;
        let needs =
            if clones.is_some() { Needs::deriving(&[Derived::ACTIVITY, Derived::CHANGES]) } else { Needs::activity() };
        let (mut invocation, sink, previous) = self.report.start(global, &self.output, needs)?;
        let work = if clones.is_some() { invocation.work()? } else { Vec::new() };
        let repos = clones.map(|clones| clones.link(&mut invocation, &work)).transpose()?;
        let shipping = repos.as_ref().map(|repos| ship(repos, &work, &invocation.filter));
        let brief = reporting::brief(&invocation, previous);
        let purchases = shipping.as_ref().map(|shipping| Purchases::new(shipping, &brief, self.git.len() > 1));
        let chosen = brief.sessions_to_read(invocation.sessions);
        let activities =
            invocation.fold_activity(&chosen, &|session| Activities::of(&session, &brief), Activities::merged)?;
        self.report.finish(&invocation, &brief, activities, purchases.as_ref(), sink, |page, sink| {
            sink.write(|out| page.write(invocation.format, out))
        })
    }
}

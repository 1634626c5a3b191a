use anyhow::Result;
use clap::Args;

use crate::analysis::dimension::{Dimension, Grouping};
use crate::analysis::summary::summarize;
use crate::cli::flags::{Global, Output, Paging, Selection, dimension_parser};
use crate::cli::job::Job;
use crate::cli::needs::{Needs, Scope};
use crate::cli::status::Status;
use crate::render::views;

/// Tokens and cost, grouped
///
/// Every call counts once, in the group of its end. Groups of time sort by time, the others by tokens.
#[derive(Args)]
#[command(after_help = "\
Examples:
  abyss summary archive/
  abyss summary --by day,model --since 7d -z Europe/Berlin archive/
  abyss summary --by folder -o spend.csv archive/")]
pub struct Summary {
    /// What to group by, separated by commas
    #[arg(long, value_name = "DIM", value_delimiter = ',', default_value = "model", value_parser = dimension_parser())]
    by: Vec<Dimension>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    paging: Paging,
}

impl Summary {
    pub(super) fn run(&self, global: &Global) -> Result<Status> {
        let (job, sink) = Job::start(global, &self.selection, &self.output, Needs::indexes(Scope::Calls))?;
        let grouping = Grouping::new(&self.by, &job.look.zone);
        let summary = summarize(job.sessions(), &job.filter, &grouping);
        let listing = views::usage::summary(self.paging.of(&summary.rows), &summary.total, &grouping, &job.caveats);
        job.show(listing.with_note(self.paging.note(summary.rows.len())), sink)
    }
}

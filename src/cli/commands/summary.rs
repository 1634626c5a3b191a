use anyhow::Result;
use clap::Args;

use crate::analysis::dimension::Dimension;
use crate::analysis::summary::summarize;
use crate::cli::flags::{Global, Output, Repricing, Selection, dimension_parser};
use crate::cli::job::Job;
use crate::cli::needs::{Needs, Scope};
use crate::cli::paging::Paging;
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
    repricing: Repricing,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    paging: Paging,
}

impl Summary {
    pub(super) fn run(&self, global: &Global) -> Result<Status> {
        let needs = Needs { as_model: self.repricing.as_model.as_deref(), ..Needs::indexes(Scope::Calls) };
        let (job, sink) = Job::start(global, &self.selection, &self.output, needs)?;
        let grouping = job.grouping(&self.by);
        let summary = summarize(job.sessions(), &job.filter, &grouping);
        let listing = views::usage::summary(&summary.rows, &summary.total, &grouping, &job.caveats);
        job.show(self.paging.apply(listing)?, sink)
    }
}

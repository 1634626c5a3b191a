use anyhow::Result;
use clap::Args;
use foldhash::HashSet;

use crate::analysis::dimension::{Dimension, Grouping};
use crate::analysis::rates;
use crate::analysis::summary::{Groups, add_up};
use crate::cli::flags::{Global, Output, Repricing, Selection, dimension_parser};
use crate::cli::invocation::Invocation;
use crate::cli::needs::{FilterUnit, Needs};
use crate::cli::paging::Paging;
use crate::cli::status::Status;
use crate::render::views;

/// Tokens and cost, by model, person, day and more
///
/// Each call to a model counts once, at the time that it ended. Periods are listed in order, other rows by tokens.
#[derive(Args)]
#[command(after_help = "\
Examples:
  abyss summary archive/
  abyss summary --by day,model --since 7d -z Europe/Berlin archive/
  abyss summary --by month --rates archive/
  abyss summary --by person -o spend.csv archive/")]
pub struct Summary {
    /// What to group by, separated by commas
    #[arg(long, value_name = "DIM", value_delimiter = ',', default_value = "model", value_parser = dimension_parser())]
    by: Vec<Dimension>,
    /// Compare the rows by cost, calls and interrupts per turn and by failing tools, with 95% intervals
    #[arg(long)]
    rates: bool,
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
        if self.rates {
            return self.run_with_rates(global);
        }
        let needs = Needs { as_model: self.repricing.as_model.as_deref(), ..Needs::indexes(FilterUnit::Calls) };
        let (mut invocation, sink) = Invocation::open(global, &self.selection, &self.output, needs)?;
        let mut groups = Groups::default();
        let mut texts = HashSet::default();
        invocation.stream_indexes(&invocation.headers_in(invocation.filter.window), &mut |invocation, sessions| {
            let some = add_up(&sessions, &invocation.filter, &Grouping::new(&self.by, &invocation.look.zone));
            groups = std::mem::take(&mut groups).merged(some.detached(&mut texts));
        });
        let grouping = invocation.grouping(&self.by);
        let summary = groups.by_tokens(&grouping);
        let listing = views::usage::summary(&summary.rows, &summary.total, &grouping, &invocation.caveats);
        invocation.show(self.paging.apply(listing)?, sink)
    }

    /// Rates need each session's tools, so the indexes are held, not streamed.
    fn run_with_rates(&self, global: &Global) -> Result<Status> {
        let needs = Needs { as_model: self.repricing.as_model.as_deref(), ..Needs::activity() };
        let (invocation, sink) = Invocation::start(global, &self.selection, &self.output, needs)?;
        let filter = &invocation.filter;
        let grouping = invocation.grouping(&self.by);
        let chosen: Vec<_> =
            invocation.sessions.iter().filter(|session| filter.calls(session).next().is_some()).collect();
        let samples =
            invocation.fold_activity(&chosen, &|session| rates::sample(&session, filter, &grouping), Groups::merged)?;
        let rates = rates::rates(samples, &grouping);
        let listing = views::rates::rates(&rates, &grouping, &invocation.caveats, &invocation.look);
        invocation.show(self.paging.apply(listing)?, sink)
    }
}

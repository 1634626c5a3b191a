use std::num::NonZeroUsize;

use anyhow::Result;
use clap::Args;

use crate::analysis::cache::{cache_use, misses};
use crate::analysis::dimension::Dimension;
use crate::cli::flags::{Global, Output, Selection, dimension_parser};
use crate::cli::invocation::Invocation;
use crate::cli::needs::{FilterUnit, Needs};
use crate::cli::paging::Paging;
use crate::cli::status::Status;
use crate::render::views;
use crate::render::views::caveats::Topic;

/// How well prompts were cached, and what the misses cost
///
/// A call is a miss if it reads at least 1,024 fewer tokens from the cache than the same agent's previous call left
/// there. A call after a compaction is no miss.
#[derive(Args)]
#[command(after_help = "\
Examples:
  abyss cache archive/
  abyss cache --by session --limit 10 archive/
  abyss cache --top 10 archive/")]
pub struct Cache {
    /// What to group by, separated by commas
    #[arg(long, value_name = "DIM", value_delimiter = ',', default_value = "model", value_parser = dimension_parser())]
    by: Vec<Dimension>,
    /// List the N costliest single misses instead
    #[arg(long, value_name = "N", conflicts_with = "by")]
    top: Option<NonZeroUsize>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    paging: Paging,
}

impl Cache {
    pub(super) fn run(&self, global: &Global) -> Result<Status> {
        let (mut invocation, sink) =
            Invocation::start(global, &self.selection, &self.output, Needs::indexes(FilterUnit::Calls))?;
        if let Some(top) = self.top {
            invocation.topics = Topic::PRICES;
            let mut misses = misses(invocation.sessions, &invocation.filter, &invocation.prices);
            misses.truncate(top.get());
            return invocation.show(views::cache::misses(&misses), sink);
        }
        invocation.topics = &[Topic::Unpriced, Topic::Rates, Topic::MissingSubagents, Topic::Truncation];
        let grouping = invocation.grouping(&self.by);
        let used = cache_use(invocation.sessions, &invocation.filter, &grouping, &invocation.prices);
        let listing = views::cache::cache(&used.rows, &used.total, &grouping);
        invocation.show(self.paging.apply(listing)?, sink)
    }
}

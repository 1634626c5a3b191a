use std::num::NonZeroUsize;

use anyhow::Result;
use clap::Args;

use crate::analysis::dimension::Dimension;
use crate::analysis::tools::ToolUse;
use crate::cli::flags::{Global, Output, Selection, dimensions};
use crate::cli::invocation::Invocation;
use crate::cli::needs::Needs;
use crate::cli::paging::Paging;
use crate::cli::status::Status;
use crate::render::views;
use crate::render::views::caveats::Topic;
use crate::session::{Tool, as_written};

/// Which tools are slow or failing
///
/// Subagents' calls are included. A call that never got a result is counted, but is left out of the times. A target is a
/// command, a file, a host, a skill or a kind of subagent. --by error lists only the calls that failed.
#[derive(Args)]
#[command(after_help = "\
Examples:
  abyss tools --by target --tool Bash --limit 20 archive/
  abyss tools --by error --limit 20 archive/
  abyss tools --slowest 10 --since 7d archive/")]
pub struct Tools {
    /// What to group by besides the tool, separated by commas
    #[arg(long, value_name = "DIM", value_delimiter = ',', value_parser = dimensions(Dimension::all().filter(is_offered)))]
    by: Vec<Dimension>,
    /// Only calls of this tool
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    tool: Vec<String>,
    /// List the N slowest single calls instead
    #[arg(long, value_name = "N", conflicts_with = "by")]
    slowest: Option<NonZeroUsize>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    paging: Paging,
}

fn is_offered(dimension: &Dimension) -> bool {
    !matches!(dimension, Dimension::Cause | Dimension::Tool)
}

impl Tools {
    fn admits(&self, tool: &Tool) -> bool {
        self.tool.is_empty() || self.tool.iter().any(|name| as_written(&tool.name).eq_ignore_ascii_case(name))
    }

    pub(super) fn run(&self, global: &Global) -> Result<Status> {
        let (mut invocation, sink) = Invocation::start(global, &self.selection, &self.output, Needs::activity())?;
        invocation.topics = match self.slowest {
            Some(_) => Topic::TEXT,
            None => &[Topic::MissingSubagents, Topic::Bodies, Topic::Truncation],
        };
        let grouping = invocation.grouping(&self.by);
        let chosen = invocation.whole_sessions();
        let kept = self.slowest.map_or(0, usize::from);
        let tally = |session| ToolUse::among(&session, &|tool| self.admits(tool), &invocation.filter, &grouping, kept);
        let mut used = invocation.fold_activity(&chosen, &tally, ToolUse::merged)?;
        invocation.load_arguments(used.slowest.iter_mut().map(|(session, tool)| (*session, tool)).collect())?;
        let rows = used.take_rows(&grouping);
        let listing = match self.slowest {
            Some(_) => views::tools::slowest(&used.slowest),
            None => views::tools::tools(&rows, &grouping),
        };
        let blind_spots = views::time::blind_spots(chosen.iter().copied());
        invocation.show(self.paging.apply(listing.with_note(blind_spots))?, sink)
    }
}

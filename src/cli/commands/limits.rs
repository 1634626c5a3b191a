use anyhow::Result;
use clap::Args;

use crate::analysis::limits::windows;
use crate::cli::flags::{Global, Output, Selection};
use crate::cli::job::Job;
use crate::cli::needs::{Needs, Reach, Scope};
use crate::cli::paging::Paging;
use crate::cli::status::Status;
use crate::render::views;

/// How close a subscription came to its limits, and when it was stopped
///
/// A row for each five-hour and weekly window, per agent and folder, with all of its usage. Codex records how full each
/// window is. Claude Code records only that it was stopped, so its windows are inferred from activity.
#[derive(Args)]
#[command(after_help = "\
Examples:
  abyss limits --since 7d archive/
  abyss limits --agent codex --json archive/")]
pub struct Limits {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    paging: Paging,
}

impl Limits {
    pub(super) fn run(&self, global: &Global) -> Result<Status> {
        let (job, sink) = Job::start(
            global,
            &self.selection,
            &self.output,
            Needs { reach: Reach::All, ..Needs::indexes(Scope::Calls) },
        )?;
        let windows = windows(job.sessions(), &job.filter);
        job.show(self.paging.apply(views::limits::limits(&windows))?, sink)
    }
}

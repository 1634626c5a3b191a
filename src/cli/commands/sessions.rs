use anyhow::Result;
use clap::Args;

use crate::analysis::summary::Spend;
use crate::cli::flags::{Global, Output, Paging, Selection};
use crate::cli::job::Job;
use crate::cli::needs::{Needs, Scope};
use crate::cli::status::Status;
use crate::render::views;

/// Which sessions there are, latest activity first
///
/// Filters choose whole sessions: the figures cover all of a session, its subagents included.
#[derive(Args)]
#[command(after_help = "\
Examples:
  abyss sessions --limit 20 archive/
  abyss sessions --project shop --since yesterday --json archive/")]
pub struct Sessions {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    paging: Paging,
}

impl Sessions {
    pub(super) fn run(&self, global: &Global) -> Result<Status> {
        let (job, sink) = Job::start(global, &self.selection, &self.output, Needs::indexes(Scope::Sessions))?;
        let chosen = job.filter.whole_sessions(job.sessions());
        let shown = self.paging.of(&chosen).iter().map(|at| &job.sessions()[*at]);
        let rows: Vec<_> = shown.map(|session| (session, Spend::of(&session.calls))).collect();
        job.show(views::usage::sessions(&rows, chosen.len()).with_note(self.paging.note(chosen.len())), sink)
    }
}

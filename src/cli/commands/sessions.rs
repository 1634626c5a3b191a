use anyhow::Result;
use clap::Args;

use crate::analysis::summary::Spend;
use crate::analysis::work_filter::WorkFilter;
use crate::archive::Want;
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
  abyss sessions --project shop --since yesterday --json archive/
  abyss sessions --edited src/login.py --ran 'git push' archive/")]
pub struct Sessions {
    /// Only sessions that changed this file, by the end of its path
    #[arg(long, value_name = "PATH")]
    edited: Vec<String>,
    /// Only sessions that ran a command with this text in it
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    ran: Vec<String>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    paging: Paging,
}

impl Sessions {
    pub(super) fn run(&self, global: &Global) -> Result<Status> {
        let work = WorkFilter { edited: &self.edited, ran: &self.ran };
        let needs = Needs { want: (!work.is_empty()).then_some(Want::Spans), ..Needs::indexes(Scope::Sessions) };
        let (mut job, sink) = Job::start(global, &self.selection, &self.output, needs)?;
        let mut chosen = job.filter.whole_sessions(job.sessions());
        if !work.is_empty() {
            let admitted = job.map(&chosen, |session| work.admits(&session))?;
            chosen =
                chosen.into_iter().zip(admitted).filter(|(_, is_admitted)| *is_admitted).map(|(at, _)| at).collect();
        }
        job.narrow_to(self.paging.of(&chosen));
        let shown = self.paging.of(&chosen).iter().map(|at| &job.sessions()[*at]);
        let rows: Vec<_> = shown.map(|session| (session, Spend::of(&session.calls))).collect();
        job.show(views::usage::sessions(&rows, chosen.len()).with_note(self.paging.note(chosen.len())), sink)
    }
}

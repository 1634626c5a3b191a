use anyhow::Result;
use clap::Args;

use crate::analysis::dimension::Dimension;
use crate::analysis::states::{StateTimes, lives};
use crate::analysis::summary::Groups;
use crate::analysis::time;
use crate::analysis::waits::longest_waits;
use crate::archive::Want;
use crate::cli::flags::{Global, Output, Selection, dimension_parser};
use crate::cli::job::Job;
use crate::cli::needs::{Needs, Scope};
use crate::cli::paging::Paging;
use crate::cli::status::Status;
use crate::render::views;
use crate::session::Session;
use crate::session::text::counted;

/// Where wall time went: model, tools, retries, subagents, or you
///
/// Splits the main agent's time, so the states add up to the sessions' length. For a single session it also names the
/// subagents and tools that the main agent waited on longest.
#[derive(Args)]
#[command(after_help = "\
Examples:
  abyss time --by project archive/
  abyss time session.jsonl.gz")]
pub struct Time {
    /// What to group by, separated by commas
    #[arg(long, value_name = "DIM", value_delimiter = ',', default_value = "agent", value_parser = dimension_parser())]
    by: Vec<Dimension>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    paging: Paging,
}

impl Time {
    pub(super) fn run(&self, global: &Global) -> Result<Status> {
        let (mut job, sink) =
            Job::start(global, &self.selection, &self.output, Needs::loading(Scope::Calls, Want::Spans))?;

        let chosen = job.filter.whole_sessions(job.sessions());
        let is_long = |at: &&usize| time::may_have_undated_time(&job.sessions()[**at], job.filter.window);
        let long_sessions = chosen.iter().filter(is_long).count();
        if self.by.iter().any(|dimension| dimension.is_period()) && long_sessions > 0 {
            job.archive.diagnostics.notes.push(format!(
                "{} lasted over a year, as after a wrong clock; a pause that long is put in no period.",
                counted(long_sessions, "session")
            ));
        }
        let grouping = job.grouping(&self.by);
        let split = |session| {
            let Session { index, activity, .. } = &session;
            let mut waits = Vec::new();
            if chosen.len() == 1 {
                waits = longest_waits(index, activity, &lives(index, activity), job.filter.window);
            }
            (time::split(&session, &job.filter, &grouping), waits)
        };
        let (groups, waits) = job.fold(&chosen, split, |(sum, _), (part, waits)| (Groups::merged(sum, part), waits))?;
        let time = groups.sorted(&grouping, StateTimes::total);
        let listing = views::time::time(&time.rows, &time.total, &grouping, &waits)
            .with_note(views::time::blind_spots(chosen.iter().map(|at| &job.sessions()[*at])));
        job.show(self.paging.apply(listing)?, sink)
    }
}

use anyhow::Result;
use clap::Args;

use crate::analysis::dimension::Dimension;
use crate::analysis::states::{StateTimes, lives};
use crate::analysis::summary::Groups;
use crate::analysis::time;
use crate::analysis::waits::longest_waits;
use crate::cli::flags::{Global, Output, Selection, dimension_parser};
use crate::cli::invocation::Invocation;
use crate::cli::needs::Needs;
use crate::cli::paging::Paging;
use crate::cli::status::Status;
use crate::render::views;
use crate::render::views::caveats::Topic;
use crate::session::text::counted;
use crate::session::{Session, SessionIndex};

/// Where the time went: model, tools, subagents, or waiting on you
///
/// Splits the main agent's time, so the columns add up to the sessions' length. For a single session it also names the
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
        let (mut invocation, sink) =
            Invocation::start(global, &self.selection, &self.output, Needs { titles: true, ..Needs::activity() })?;
        invocation.topics = Topic::TEXT;

        let chosen = invocation.whole_sessions();
        let is_long = |session: &&&SessionIndex| time::may_have_undated_time(session, invocation.filter.window);
        let long_sessions = chosen.iter().filter(is_long).count();
        if self.by.iter().any(|dimension| dimension.is_period()) && long_sessions > 0 {
            invocation.diagnostics.notes.push(format!(
                "{} lasted over a year, as after a wrong clock; a pause that long is put in no period.",
                counted(long_sessions, "session")
            ));
        }
        let grouping = invocation.grouping(&self.by);
        let split = |session: &Session<'static>| time::split(session, &invocation.filter, &grouping);
        let (groups, waits) = if chosen.len() == 1 {
            // Waits are named by their command lines, which only the session's files have.
            let with_waits = |session: Session<'static>| {
                let Session { index, activity, .. } = &session;
                (split(&session), longest_waits(index, activity, &lives(index, activity), invocation.filter.window))
            };
            invocation.map(&chosen, &with_waits)?.pop().unwrap_or_default()
        } else {
            (invocation.fold_activity(&chosen, &|session| split(&session), Groups::merged)?, Vec::new())
        };
        let time = groups.sorted(&grouping, StateTimes::total);
        let listing = views::time::time(&time.rows, &time.total, &grouping, &waits)
            .with_note(views::time::blind_spots(chosen.iter().copied()));
        invocation.show(self.paging.apply(listing)?, sink)
    }
}

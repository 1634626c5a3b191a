use anyhow::Result;
use clap::Args;
use foldhash::HashMap;

use crate::analysis::summary::Spend;
use crate::analysis::work_filter::WorkFilter;
use crate::cli::flags::{Global, Output, Selection};
use crate::cli::invocation::Invocation;
use crate::cli::needs::{FilterUnit, Needs};
use crate::cli::paging::Paging;
use crate::cli::status::Status;
use crate::render::views;
use crate::session::Detail;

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
    /// Only sessions that ran a command with this text in it; the first such command is shown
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
        let needs =
            Needs { loads: (!work.is_empty()).then_some(Detail::Spans), ..Needs::indexes(FilterUnit::Sessions) };
        let (mut invocation, sink) = Invocation::start(global, &self.selection, &self.output, needs)?;
        let mut chosen = invocation.whole_sessions();
        let mut matches = HashMap::default();
        if !work.is_empty() {
            let found = invocation.map(&chosen, &|session| {
                work.admits(&session).then(|| (session.index.record, work.first_run(&session)))
            })?;
            matches.extend(found.into_iter().flatten());
            chosen.retain(|session| matches.contains_key(&session.record));
        }
        let total = chosen.len();
        let shown = self.paging.of_sessions(chosen, |session| *session)?;
        invocation.narrow_to(&shown);
        let ran: Vec<_> = shown.iter().filter_map(|session| matches.remove(&session.record)?).collect();
        let rows: Vec<_> = shown.into_iter().map(|session| (session, Spend::of(&session.calls))).collect();
        let mut listing = views::usage::sessions(&rows, total);
        if !self.ran.is_empty() {
            views::usage::add_commands(&mut listing, &ran);
        }
        invocation.show(listing.with_note(self.paging.note(total)), sink)
    }
}

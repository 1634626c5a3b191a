use anyhow::Result;
use clap::Args;
use foldhash::HashMap;

use crate::analysis::friction::Friction;
use crate::analysis::summary::Spend;
use crate::analysis::work_filter::WorkFilter;
use crate::archive::Derived;
use crate::cli::flags::{Global, Output, Selection};
use crate::cli::invocation::Invocation;
use crate::cli::needs::{FilterUnit, Needs};
use crate::cli::paging::Paging;
use crate::cli::status::Status;
use crate::render::views;
use crate::render::write::format::Format;
use crate::session::{Detail, SessionIndex};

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
        // Tools are counted from activity, which takes longer to get than indexes. People see them only on request.
        let sorts_by_tools = self.paging.sort.as_deref().is_some_and(views::friction::has_column);
        let shows_tools = sorts_by_tools || !matches!(self.output.format(&[])?, Format::Table | Format::Markdown);
        let activity = work.is_empty() && (sorts_by_tools || (shows_tools && self.paging.shows_all()));
        let derived: &[Derived] = if activity { &[Derived::ACTIVITY] } else { &[] };
        let needs = Needs { derived, loads: needs.loads.or(shows_tools.then_some(Detail::Text)), ..needs };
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
        let shown = if sorts_by_tools {
            let order = self.paging.rows(&views::friction::listing(&friction(&invocation, &chosen)?))?;
            order.into_iter().map(|row| chosen[row]).collect()
        } else {
            self.paging.of_sessions(chosen, |session| *session)?
        };
        let friction = if shows_tools { Some(friction(&invocation, &shown)?) } else { None };
        invocation.narrow_to(&shown);
        let ran: Vec<_> = shown.iter().filter_map(|session| matches.remove(&session.record)?).collect();
        let rows: Vec<_> = shown.into_iter().map(|session| (session, Spend::of(&session.calls))).collect();
        let mut listing = views::usage::sessions(&rows, total);
        listing.table.columns.extend(friction.iter().flat_map(|rows| views::friction::listing(rows).table.columns));
        self.paging.sort.iter().for_each(|key| listing.table.keep_column(key));
        if !self.ran.is_empty() {
            views::usage::add_commands(&mut listing, &ran);
        }
        invocation.show(listing.with_note(self.paging.note(total)), sink)
    }
}

fn friction(invocation: &Invocation, sessions: &[&SessionIndex]) -> Result<Vec<Friction>> {
    let joined = |mut all: Vec<Friction>, more| {
        all.extend(more);
        all
    };
    invocation.fold_activity(sessions, &|session| vec![Friction::of(&session)], joined)
}

use anyhow::Result;
use clap::Args;

use crate::analysis::limits::{rank, windows};
use crate::cli::flags::{Global, Output, Selection};
use crate::cli::invocation::Invocation;
use crate::cli::needs::{FilterUnit, Needs};
use crate::cli::paging::Paging;
use crate::cli::status::Status;
use crate::render::views;
use crate::render::write::format::Format;

/// A table is filled up to this length with windows that were not near a limit.
const TABLE_ROWS: usize = 20;

/// How close a subscription came to its limits
///
/// A row for each five-hour and weekly window, per agent and person, with all of its usage. Codex records how full each
/// window is. Claude Code records only that it was stopped and until when, so its other windows are inferred from activity.
///
/// A table shows every window that was hit or 80% full, and then the fullest and costliest, up to 20 rows. With --limit
/// or --sort it draws on all windows, and JSON and CSV have them all, in order of time.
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
        let (mut invocation, sink) =
            Invocation::open(global, &self.selection, &self.output, Needs::indexes(FilterUnit::Calls))?;
        // Any session of an account can have opened a window or hit its limit.
        invocation.read_indexes(&Vec::from_iter(invocation.headers));
        let mut windows = windows(invocation.sessions, &invocation.filter);
        let mut paging = self.paging.clone();
        if matches!(invocation.format, Format::Table | Format::Markdown) {
            rank(&mut windows);
            paging = paging.or_first(windows.iter().filter(|window| window.is_near_or_hit()).count().max(TABLE_ROWS));
        }
        invocation.show(paging.apply(views::limits::limits(&windows))?, sink)
    }
}

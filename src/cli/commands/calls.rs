use anyhow::Result;
use clap::Args;

use crate::analysis::summary::ledger;
use crate::cli::flags::{Global, Output, Selection};
use crate::cli::invocation::Invocation;
use crate::cli::needs::{FilterUnit, Needs};
use crate::cli::paging::Paging;
use crate::cli::status::Status;
use crate::render::views;
use crate::render::views::caveats::Topic;

/// One row for each call to a model, for use in other tools
///
/// A row is identified by call_key and model on every machine, so you can merge lists and add them up elsewhere.
#[derive(Args)]
#[command(after_help = "\
Examples:
  abyss calls --session 7f3a archive/
  abyss calls -o ledger.csv archive/")]
pub struct Calls {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    paging: Paging,
}

impl Calls {
    pub(super) fn run(&self, global: &Global) -> Result<Status> {
        let (mut invocation, sink) =
            Invocation::start(global, &self.selection, &self.output, Needs::indexes(FilterUnit::Calls))?;
        // The table has no total, but the other formats are there to be added up.
        if invocation.is_read_at_once(&sink) {
            invocation.topics = Topic::PRICES;
        }
        let calls = ledger(invocation.sessions, &invocation.filter);
        invocation.show(self.paging.apply(views::usage::calls(&calls))?, sink)
    }
}

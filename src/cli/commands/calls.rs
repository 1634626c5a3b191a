use anyhow::Result;
use clap::Args;

use crate::analysis::summary::ledger;
use crate::cli::flags::{Global, Output, Selection};
use crate::cli::invocation::Invocation;
use crate::cli::needs::{FilterUnit, Needs};
use crate::cli::paging::Paging;
use crate::cli::status::Status;
use crate::render::views;

/// One row per call, each once: the ledger behind every summary
///
/// Rows are unique on call_key and model, on every machine, so ledgers can be merged and summed elsewhere.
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
        let (invocation, sink) =
            Invocation::start(global, &self.selection, &self.output, Needs::indexes(FilterUnit::Calls))?;
        let calls = ledger(invocation.sessions, &invocation.filter);
        invocation.show(self.paging.apply(views::usage::calls(&calls))?, sink)
    }
}

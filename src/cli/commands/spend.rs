use std::num::NonZeroUsize;

use anyhow::Result;
use clap::Args;

use crate::analysis::cache::misses_in;
use crate::analysis::dimension::{Dimension, Grouping};
use crate::analysis::spend::{Attribution, Shares, Surcharges, TopPieces, sessions_with_calls};
use crate::cli::flags::{Global, Output, Repricing, Selection, dimensions, format_parser};
use crate::cli::invocation::Invocation;
use crate::cli::needs::Needs;
use crate::cli::output::Sink;
use crate::cli::paging::Paging;
use crate::cli::status::Status;
use crate::render::views;
use crate::render::views::caveats::Topic;
use crate::render::write::format::Format;
use crate::session::{Session, SessionIndex};

const FORMATS: &[Format] = &[Format::Folded];

/// Where the money went: each token, charged to its cause
///
/// Most of a call's price is for context that was sent before. So a large file that was read early is charged for every
/// call that sent it again. Any grouping adds up to `summary`. For one session, a chart shows how its context grew.
#[derive(Args)]
#[command(mut_arg("format", |format| format.value_parser(format_parser(FORMATS))), after_help = "\
Examples:
  abyss spend archive/
  abyss spend --by cause,tool,target --limit 20 archive/
  abyss spend --top 10 --since 7d archive/
  abyss spend -o spend.folded archive/")]
pub struct Spend {
    /// What to group by, separated by commas [default: cause, and as folded stacks cause,tool,target]
    #[arg(long, value_name = "DIM", value_delimiter = ',', value_parser = dimensions(Dimension::all().filter(|it| *it != Dimension::Error)))]
    by: Vec<Dimension>,
    /// List the N costliest single pieces of context instead
    #[arg(long, value_name = "N", conflicts_with = "by")]
    top: Option<NonZeroUsize>,
    #[command(flatten)]
    repricing: Repricing,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    paging: Paging,
}

impl Spend {
    pub(super) fn run(&self, global: &Global) -> Result<Status> {
        let formats = if self.top.is_some() { &[] } else { FORMATS };
        let as_model = self.repricing.as_model.as_deref();
        let needs = Needs { formats, as_model, ..Needs::activity() };
        let (mut invocation, sink) = Invocation::start(global, &self.selection, &self.output, needs)?;
        if self.top.is_some() {
            invocation.topics = &[Topic::Unpriced, Topic::Rates, Topic::Bodies];
        }
        let chosen = sessions_with_calls(invocation.sessions, &invocation.filter);
        match self.top {
            Some(top) => self.list_pieces(&invocation, &chosen, top.get(), sink),
            None => self.group(&invocation, &chosen, sink),
        }
    }

    fn list_pieces<'a>(
        &self,
        invocation: &'a Invocation,
        chosen: &[&'a SessionIndex],
        top: usize,
        sink: Sink,
    ) -> Result<Status> {
        let grouping = Grouping::new(&[], &invocation.look.zone);
        let costliest = |session: Session<'a>| {
            let attribution = Attribution::new(&session, &invocation.filter, &grouping, &invocation.prices);
            TopPieces::of(attribution.index, attribution.pieces, top)
        };
        let pieces = invocation.fold_activity(chosen, &costliest, TopPieces::merged)?.pieces;
        invocation.show(self.paging.apply(views::spend::top(&pieces))?, sink)
    }

    fn group<'a>(&self, invocation: &'a Invocation, chosen: &[&'a SessionIndex], mut sink: Sink) -> Result<Status> {
        let by = match self.by[..] {
            [] if invocation.format == Format::Folded => &[Dimension::Cause, Dimension::Tool, Dimension::Target],
            [] => &[Dimension::Cause][..],
            _ => &self.by,
        };
        let grouping = invocation.grouping(by);
        let attribute = |session: Session<'a>| {
            let Attribution { index, shares, context, .. } =
                Attribution::new(&session, &invocation.filter, &grouping, &invocation.prices);
            (shares.reduced_to(by), (chosen.len() == 1).then_some((index, context)))
        };
        let (shares, only) =
            invocation.fold_activity(chosen, &attribute, |(sum, _), (part, only)| (Shares::merged(sum, part), only))?;
        let spend = shares.grouped(&grouping);
        let chart = only.map(|(index, context)| {
            views::spend::chart::blocks(
                &context,
                &misses_in(index, &invocation.filter, &invocation.prices),
                &invocation.look,
            )
        });
        let surcharges = Surcharges::of(invocation.sessions, &invocation.filter, &invocation.prices);
        let listing = views::spend::spend(
            &spend.rows,
            &spend.total,
            &grouping,
            surcharges,
            invocation.caveats.unpriced_calls,
            chart.unwrap_or_default(),
        );
        if invocation.format == Format::Folded {
            let rows: Vec<_> = self.paging.rows(&listing)?.into_iter().map(|row| spend.rows[row].clone()).collect();
            sink.write(|out| views::spend::folded::write(&rows, &grouping, out))?;
            return invocation.finish(sink);
        }
        invocation.show(self.paging.apply(listing)?, sink)
    }
}

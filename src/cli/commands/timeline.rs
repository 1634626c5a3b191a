use anyhow::Result;
use clap::Args;

use crate::analysis::timeline;
use crate::cli::flags::{Global, format_parser};
use crate::cli::session_views::{ViewArgs, ViewKind};
use crate::cli::status::Status;
use crate::render::views;
use crate::render::views::session_page::Parts;
use crate::render::write::format::Format;
use crate::session::Detail;

const FORMATS: &[Format] = &[Format::Html, Format::Perfetto];

const KIND: ViewKind = ViewKind {
    command: "timeline",
    detail: Detail::Spans,
    facts: false,
    shows_totals: false,
    formats: FORMATS,
    envelope: views::timeline::envelope,
};

/// When each agent worked or waited, on a time axis
///
/// Shows turns, model calls, tools, subagents, background jobs and network hosts. With --from or --to it shows a part of
/// the session, and whatever reaches into that part keeps its real start and end.
#[derive(Args)]
#[command(mut_arg("format", |format| format.value_parser(format_parser(FORMATS))), after_help = "\
Examples:
  abyss timeline session.jsonl.gz
  abyss timeline session.jsonl.gz --from 10m --to 25m
  abyss timeline session.jsonl.gz -o session.html
  abyss timeline --format jsonl --since 7d archive/")]
pub struct Timeline {
    /// List the spans as a table, instead of drawing them
    #[arg(long)]
    spans: bool,
    #[command(flatten)]
    view: ViewArgs,
}

impl Timeline {
    pub(super) fn run(&self, global: &Global) -> Result<Status> {
        self.view.run(global, &KIND, &|session, canvas| {
            if let Some(page) = canvas.page(Parts::Timeline) {
                return page.render(session);
            }
            views::timeline::render(
                &timeline::Timeline::new(session, canvas.clip),
                self.spans,
                canvas.format,
                canvas.look,
            )
        })
    }
}

use anyhow::Result;
use clap::Args;

use crate::cli::flags::Global;
use crate::cli::session_views::{ViewArgs, ViewKind};
use crate::cli::status::Status;
use crate::render::views;
use crate::session::Detail;

const KIND: ViewKind = ViewKind {
    command: "outline",
    detail: Detail::Outline,
    facts: false,
    shows_totals: false,
    formats: &[],
    envelope: views::outline::envelope,
};

/// A session's events, one to a line
///
/// Token counts are shown as each event records them, so they may repeat. Use `calls` to add them up.
#[derive(Args)]
#[command(after_help = "\
Examples:
  abyss outline session.jsonl.gz --from -5m
  abyss outline --session 7f3a --csv archive/")]
pub struct Outline {
    #[command(flatten)]
    view: ViewArgs,
}

impl Outline {
    pub(super) fn run(&self, global: &Global) -> Result<Status> {
        self.view.run(global, &KIND, &|session, canvas| {
            let window = canvas.clip.window(session.index.span);
            views::outline::render(session, window, canvas.format, canvas.look)
        })
    }
}

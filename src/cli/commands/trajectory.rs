use anyhow::Result;
use clap::Args;

use crate::analysis::trajectory::{self, Choice};
use crate::archive::Want;
use crate::cli::flags::{Global, format_parser, kind_parser};
use crate::cli::session_views::ViewArgs;
use crate::cli::status::Status;
use crate::render::views;
use crate::render::write::format::Format;
use crate::session::{ItemKind, TurnNo};

const FORMATS: &[Format] = &[Format::Html, Format::Atif];

/// The conversation, each piece once, tools paired with their results
///
/// History that is re-sent shows only where it was new. Numbers such as #12 are events, which `abyss event` opens.
#[derive(Args)]
#[command(mut_arg("format", |format| format.value_parser(format_parser(FORMATS))), after_help = "\
Examples:
  abyss trajectory session.jsonl.gz
  abyss trajectory session.jsonl.gz --turn 2 --kind tool_call --full
  abyss trajectory --format atif --out-dir trajectories/ archive/")]
pub struct Trajectory {
    /// Show long output, instructions and reasoning whole
    #[arg(long)]
    full: bool,
    /// Only this turn
    #[arg(long, value_name = "N", value_delimiter = ',')]
    turn: Vec<TurnNo>,
    /// Only items of this kind
    #[arg(long, value_name = "KIND", value_delimiter = ',', value_parser = kind_parser())]
    kind: Vec<ItemKind>,
    #[command(flatten)]
    view: ViewArgs,
}

impl Trajectory {
    pub(super) fn run(&self, global: &Global) -> Result<Status> {
        let choice = Choice { turns: &self.turn, kinds: &self.kind };
        self.view.run(global, Want::Text, FORMATS, views::trajectory::envelope, |session, canvas| {
            let window = canvas.clip.window(session.index.span);
            let trajectory = trajectory::Trajectory::new(session, window, choice);
            views::trajectory::render(&trajectory, self.full, canvas.format, canvas.look)
        })
    }
}

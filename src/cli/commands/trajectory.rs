use anyhow::Result;
use clap::Args;

use crate::analysis::trajectory;
use crate::cli::flags::{Global, Items, format_parser};
use crate::cli::session_views::{ViewArgs, ViewKind};
use crate::cli::status::Status;
use crate::render::views;
use crate::render::views::session_page::{Parts, SessionPage};
use crate::render::write::format::Format;
use crate::session::Detail;
use crate::session::TurnNo;

const FORMATS: &[Format] = &[Format::Html, Format::Atif];

const KIND: ViewKind = ViewKind {
    command: "trajectory",
    detail: Detail::Text,
    facts: false,
    shows_totals: false,
    formats: FORMATS,
    envelope: views::trajectory::envelope,
};

/// The conversation, with each tool call and its result
///
/// Text that was sent again is shown only once. Numbers such as #12 are events, which `abyss event` opens.
#[derive(Args)]
#[command(mut_arg("format", |format| format.value_parser(format_parser(FORMATS))), after_help = "\
Examples:
  abyss trajectory session.jsonl.gz
  abyss trajectory session.jsonl.gz --turn 2 --tool Bash --failed --full
  abyss trajectory --format atif --out-dir trajectories/ archive/")]
pub struct Trajectory {
    /// Show long output, instructions and reasoning whole
    #[arg(long)]
    full: bool,
    /// Only this turn
    #[arg(long, value_name = "N", value_delimiter = ',')]
    turn: Vec<TurnNo>,
    #[command(flatten)]
    items: Items,
    #[command(flatten)]
    view: ViewArgs,
}

impl Trajectory {
    pub(super) fn run(&self, global: &Global) -> Result<Status> {
        let choice = self.items.choice();
        self.view.run(global, &KIND, &|session, canvas| {
            if let Some(page) = canvas.page(Parts::Conversation) {
                return SessionPage { is_full: self.full, turns: &self.turn, choice: choice.clone(), ..page }
                    .render(session);
            }
            let window = canvas.clip.window(session.index.span);
            let trajectory = trajectory::Trajectory::new(session, window, &self.turn, &choice);
            views::trajectory::render(&trajectory, self.full, canvas.format, canvas.look)
        })
    }
}

use anyhow::Result;
use clap::Args;

use crate::analysis::dimension::Grouping;
use crate::analysis::filter::Filter;
use crate::analysis::overview::Overview;
use crate::analysis::spend::Attribution;
use crate::cli::flags::{Global, format_parser};
use crate::cli::session_views::{ViewArgs, ViewKind};
use crate::cli::status::Status;
use crate::render::views;
use crate::render::views::session_page::Parts;
use crate::render::write::format::Format;
use crate::session::Detail;

const FORMATS: &[Format] = &[Format::Html];

const KIND: ViewKind = ViewKind {
    command: "show",
    detail: Detail::Text,
    facts: true,
    shows_totals: true,
    formats: FORMATS,
    envelope: views::overview::envelope,
};

/// What a session did, on one screen
///
/// What was asked and where, the last answer, cost and context by turn, files changed, the commands that failed or took longest,
/// commits, pull requests, and how to resume. Tables list their top rows; --json has them all, and --csv the turns. As a page
/// it also has the timeline, the spend and the conversation.
#[derive(Args)]
#[command(mut_arg("format", |format| format.value_parser(format_parser(FORMATS))), after_help = "\
Examples:
  abyss show session.jsonl.gz
  abyss show --session 7f3a --json archive/
  abyss show --session 7f3a -o session.html archive/")]
pub struct Show {
    #[command(flatten)]
    view: ViewArgs,
}

impl Show {
    pub(super) fn run(&self, global: &Global) -> Result<Status> {
        self.view.run(global, &KIND, &|session, canvas| {
            if let Some(page) = canvas.page(Parts::All) {
                return page.render(session);
            }
            let window = canvas.clip.window(session.index.span);
            let filter = Filter { window, ..Filter::default() };
            let attribution =
                Attribution::new(&session, &filter, &Grouping::new(&[], &canvas.look.zone), canvas.prices);
            let overview =
                Overview::new(session.index, &session.activity, &session.activity.items, window, &attribution.shares);
            views::overview::render(&overview, canvas.format, canvas.look)
        })
    }
}

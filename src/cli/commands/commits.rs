use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::analysis::dimension::Dimension;
use crate::analysis::shipping::Outcome;
use crate::cli::clones::Clones;
use crate::cli::flags::{Global, Output, Selection, dimension_of, dimension_value, named};
use crate::cli::invocation::Invocation;
use crate::cli::needs::Needs;
use crate::cli::paging::Paging;
use crate::cli::sharing;
use crate::cli::status::Status;
use crate::render::views::commits::{Page, Rows};
use crate::render::write::format::Format;

/// A terminal gets this many commits unless asked for more, so that the outcomes above them stay in view.
const COMMITS_ON_SCREEN: usize = 20;

/// Which sessions made each commit, and what never shipped
///
/// Matches the lines that sessions edited with those of a clone's commits, and needs no hooks or trailers. Links and
/// the split of cost are estimates; the outcomes add up to `summary`. The clone is only read.
#[derive(Args)]
#[command(after_help = "\
Examples:
  abyss commits
  abyss commits --git shop --git api --by pull_request archive/
  abyss commits --range main..HEAD --format markdown
  abyss commits --outcome uncommitted --since 7d archive/")]
pub struct Commits {
    /// A clone, or a folder in one; repeat it for several [default: the current folder]
    #[arg(long, value_name = "REPO")]
    git: Vec<PathBuf>,
    /// What to group by: pull_request alone, or the others, separated by commas
    #[arg(long, value_name = "DIM", value_delimiter = ',', value_parser = by_parser())]
    by: Vec<By>,
    /// Only these commits and the calls that led to them, such as main..HEAD
    #[arg(long, value_name = "RANGE")]
    range: Option<String>,
    /// List the sessions behind this outcome instead
    #[arg(long, value_name = "OUTCOME", conflicts_with = "by", value_parser = outcome_parser())]
    outcome: Option<Outcome>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    paging: Paging,
}

#[derive(Clone, Copy, PartialEq)]
enum By {
    PullRequest,
    Calls(Dimension),
}

fn by_parser() -> impl TypedValueParser<Value = By> {
    let of_calls = Dimension::all().filter(|it| !it.divides_calls()).map(dimension_value);
    PossibleValuesParser::new(["pull_request".into()].into_iter().chain(of_calls))
        .map(|word| dimension_of(&word).map_or(By::PullRequest, By::Calls))
}

fn outcome_parser() -> impl TypedValueParser<Value = Outcome> {
    named(Outcome::ALL.map(Outcome::name).to_vec(), || Outcome::ALL.map(|it| (it.name(), it)).to_vec())
}

impl Commits {
    pub(super) fn run(&self, global: &Global) -> Result<Status> {
        let dimensions = self.dimensions()?;
        let clones = Clones::open(&self.git, self.range.as_deref())?;
        let needs = Needs { titles: self.outcome.is_some(), ..Needs::changes() };
        let (mut invocation, mut sink) = Invocation::open(global, &self.selection, &self.output, needs)?;
        invocation.read_all_indexes();
        let linked = clones.link(&mut invocation)?;
        let shipping = linked.ship(&invocation.filter);

        let grouping = invocation.grouping(&dimensions);
        let rows = match (self.outcome, &self.by[..]) {
            (Some(outcome), _) => Rows::Sessions(outcome, shipping.sessions_behind(outcome)),
            (None, []) => Rows::Commits,
            (None, [By::PullRequest, ..]) => Rows::Requests,
            (None, _) => Rows::Groups(&grouping, shipping.groups(&grouping).into()),
        };
        let is_on_screen = sink.is_terminal && invocation.format == Format::Table;
        let is_long = matches!(rows, Rows::Commits) && self.range.is_none();
        let paging =
            if is_on_screen && is_long { self.paging.or_first(COMMITS_ON_SCREEN) } else { self.paging.clone() };
        let range = self.range.as_deref().map(|range| sharing::mask().text(range));
        let context = invocation.context();
        let page = Page::new(&shipping, rows, range.as_deref(), linked.names_repos, &context);
        let mut listing = page.listing();
        self.paging.sort.iter().for_each(|key| listing.table.keep_column(key));
        let shown = paging.rows(&listing)?;
        let note = paging.note(listing.table.rows);
        let more = if self.paging.shows_all() { " --limit N shows more." } else { "" };
        let listing = listing.with_note(note.map(|note| note + more));
        sink.write(|out| page.write(listing, &shown, invocation.format, out))?;
        invocation.finish(sink)
    }

    fn dimensions(&self) -> Result<Vec<Dimension>> {
        let of_calls = |by: &By| if let By::Calls(dimension) = by { Some(*dimension) } else { None };
        let dimensions: Vec<Dimension> = self.by.iter().filter_map(of_calls).collect();
        ensure!(
            dimensions.is_empty() || !self.by.contains(&By::PullRequest),
            "--by pull_request goes with no other dimension; narrow it with a filter, such as --person"
        );
        Ok(dimensions)
    }
}

//! What `report` and `site` share: the clones, the budget, the period before, and the exit status.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::clones::{Clones, LinkedWork};
use super::flags::{Global, Output, Selection};
use super::invocation::Invocation;
use super::needs::Needs;
use super::output::Sink;
use super::sharing;
use super::status::{Status, warn};
use super::when::Clock;
use crate::analysis::dimension::Dimension;
use crate::analysis::report::{Activities, Brief, Budget, BudgetStatus, Report, last_activity, previous_period};
use crate::render::views;
use crate::render::views::report::{Page, Purchases};
use crate::render::write::format::Format;
use crate::session::{Money, Window};

pub const FORMATS: &[Format] = &[Format::Html];

#[derive(Args)]
pub struct ReportArgs {
    /// Also say what the period bought in this clone, as `commits` does; repeat it for several
    #[arg(long, value_name = "REPO")]
    git: Vec<PathBuf>,
    /// Exit with 3 if the window cost more than this many US dollars
    #[arg(long, value_name = "USD", value_parser = dollars)]
    budget_usd: Option<Money>,
    /// Exit with 3 if the window used more than this many tokens
    #[arg(long, value_name = "TOKENS")]
    budget_tokens: Option<u64>,
    /// Leave out titles, paths and all that was said, for results that are shared
    #[arg(long)]
    pub no_text: bool,
    #[command(flatten)]
    selection: Selection,
}

fn dollars(text: &str) -> Result<Money, &'static str> {
    let amount = text.parse::<f64>().ok().filter(|amount| amount.is_finite() && *amount >= 0.0);
    amount.map(Money::from_units).ok_or("not an amount such as 200 or 12.50")
}

pub struct Started {
    pub invocation: Invocation,
    pub sink: Sink,
    /// The period that the window is compared with.
    pub previous: Option<Window>,
    pub linked: Option<LinkedWork>,
}

impl ReportArgs {
    /// The command's needs must then include the sessions' changes.
    pub fn has_clones(&self) -> bool {
        !self.git.is_empty()
    }

    /// Opens the clones and the input, reads the indexes, and links the two.
    pub fn start(&self, global: &Global, output: &Output, needs: Needs<'_>) -> Result<Started> {
        let clones = self.has_clones().then(|| Clones::open(&self.git, None)).transpose()?;
        let clock = Clock::new(global)?;
        let input = &self.selection.input;
        let window = clock.selected_window(&self.selection)?;
        // An open window from a fixed time ends with the archive, so that the same input always gives the same report.
        let since = input.since.as_deref().or(self.selection.from.as_deref());
        let now = (global.now.is_some() || since.is_some_and(|since| clock.is_relative(since)))
            .then(|| clock.now.timestamp().into());
        let needs = Needs { formats: FORMATS, titles: true, ..needs };
        let (mut invocation, sink) = Invocation::open_in(window, &clock, global, input, output, needs)?;
        let latest = invocation.headers.iter().filter_map(|header| header.span.end).max();
        let bounds = window.from.zip(window.to.or(now).or(latest)).filter(|(from, to)| from < to);
        let previous = bounds.map(|(from, to)| previous_period(from, to, clock.zone()));
        let both_periods = Window { from: previous.and_then(|previous| previous.from).or(window.from), ..window };
        if clones.is_some() {
            invocation.read_all_indexes();
        } else {
            invocation.read_indexes(&invocation.headers_in(both_periods));
        }
        let linked = clones.map(|clones| clones.link(&mut invocation)).transpose()?;
        Ok(Started { invocation, sink, previous, linked })
    }

    /// Makes the report, has it written, and ends the invocation.
    pub fn finish<'a>(
        &self,
        invocation: &'a Invocation,
        brief: &'a Brief<'a>,
        activities: Activities<'a>,
        purchases: Option<&Purchases<'_>>,
        mut sink: Sink,
        write: impl FnOnce(&Page<'_>, &mut Sink) -> Result<()>,
    ) -> Result<Status> {
        let mut report = Report::new(
            invocation.sessions,
            activities,
            brief,
            Budget { usd: self.budget_usd, tokens: self.budget_tokens },
        );
        if invocation.look.has_text {
            invocation.load_arguments(report.quoted_tools())?;
        }
        let blind_spots = views::time::blind_spots(
            invocation.sessions.iter().filter(|session| invocation.filter.admits_whole(session)),
        );
        let page = Page { report: &report, purchases, blind_spots, context: &invocation.context() };
        write(&page, &mut sink)?;
        let is_verdict_in_view = invocation.format == Format::Table && !sink.is_file;
        let status = invocation.finish(sink)?;
        if !matches!(page.budget_status(), None | Some(BudgetStatus::Within)) && !is_verdict_in_view {
            page.verdict().iter().for_each(|verdict| warn(verdict));
        }
        Ok(status.max(if report.is_over_budget() { Status::OverBudget } else { Status::Done }))
    }
}

pub fn brief(invocation: &Invocation, previous: Option<Window>) -> Brief<'_> {
    let stack = if invocation.format == Format::Html {
        views::spend::tree::levels(&invocation.look)
    } else {
        &[Dimension::Cause]
    };
    let mut last_active = last_activity(invocation.headers);
    last_active.iter_mut().for_each(|(folder, _)| sharing::mask().name(folder));
    let brief = Brief::new(&invocation.filter, previous, &invocation.prices, &invocation.look.zone, stack, last_active);
    Brief { keeps_examples: invocation.site.is_some(), ..brief }
}

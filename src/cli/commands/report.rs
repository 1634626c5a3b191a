use anyhow::Result;
use clap::Args;

use crate::analysis::report::{self, Activities, Budget, BudgetStatus, Groupings, previous_period};
use crate::archive::Want;
use crate::cli::flags::{Global, Output, Selection, format_parser};
use crate::cli::job::Job;
use crate::cli::needs::{Needs, Scope};
use crate::cli::status::{Status, warn};
use crate::cli::when::Clock;
use crate::render::views;
use crate::render::write::format::Format;
use crate::session::Money;

const FORMATS: &[Format] = &[Format::Html];

/// The nightly report, with the previous period and a budget gate
///
/// With --since, totals stand beside those of the period of equal length before it. CSV and JSONL give the table by
/// day. Over budget, the report is still written and the exit status is 3.
#[derive(Args)]
#[command(mut_arg("format", |format| format.value_parser(format_parser(FORMATS))), after_help = "\
Examples:
  abyss report --since yesterday --until yesterday --budget-usd 200 archive/
  abyss report --since 7d --no-text -o week.html archive/")]
pub struct Report {
    /// Exit with 3 if the window cost more than this many US dollars
    #[arg(long, value_name = "USD", value_parser = dollars)]
    budget_usd: Option<Money>,
    /// Exit with 3 if the window used more than this many tokens
    #[arg(long, value_name = "TOKENS")]
    budget_tokens: Option<u64>,
    /// Leave out titles and previews, for reports that are shared
    #[arg(long)]
    no_text: bool,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    output: Output,
}

fn dollars(text: &str) -> Result<Money, &'static str> {
    let amount = text.parse::<f64>().ok().filter(|amount| amount.is_finite() && *amount >= 0.0);
    amount.map(Money::from_units).ok_or("not an amount such as 200 or 12.50")
}

impl Report {
    pub(super) fn run(&self, global: &Global) -> Result<Status> {
        let clock = Clock::new(global)?;
        let input = &self.selection.input;
        let needs = Needs { formats: FORMATS, ..Needs::loading(Scope::Calls, Want::Spans) };
        let (job, mut sink) =
            Job::start_in(clock.selected_window(&self.selection)?, &clock, global, input, &self.output, needs)?;
        let window = job.filter.window;
        let by = Groupings::new(&job.look.zone);
        let chosen = job.filter.whole_sessions(job.sessions());
        let analyse = |session| Activities::of(&session, &job.filter, &by);
        let activities = job.fold(&chosen, analyse, Activities::merged)?;
        // An open window from a fixed time ends with the archive, so that the same input always gives the same report.
        let since = input.since.as_deref().or(self.selection.from.as_deref());
        let now = (global.now.is_some() || since.is_some_and(|since| clock.is_relative(since)))
            .then(|| clock.now.timestamp().into());
        let end = window.to.or(now).or_else(|| job.sessions().iter().filter_map(|session| session.span.end).max());
        let previous = window
            .from
            .zip(end)
            .filter(|(from, to)| from < to)
            .map(|(from, to)| previous_period(from, to, &job.look.zone));
        let budget = Budget { usd: self.budget_usd, tokens: self.budget_tokens };
        let report = report::Report::new(job.sessions(), activities, (&job.filter, previous), &by, &job.prices, budget);
        let blind_spots = views::time::blind_spots(chosen.iter().map(|at| &job.sessions()[*at]));
        let page =
            views::report::Page { report: &report, has_text: !self.no_text, blind_spots, context: &job.context() };
        sink.write(|out| page.write(job.format, out))?;
        let status = job.finish(sink)?;
        let is_all_clear = matches!(page.budget_status(), None | Some(BudgetStatus::Within));
        if !is_all_clear && (self.output.output.is_some() || job.format != Format::Table) {
            page.verdict().iter().for_each(|verdict| warn(verdict));
        }
        Ok(status.max(if report.is_over_budget() { Status::OverBudget } else { Status::Done }))
    }
}

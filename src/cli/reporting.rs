//! What `report` and `site` share: the budget, the period before, and the exit status.

use anyhow::Result;
use clap::Args;

use super::flags::{Global, Output, Selection};
use super::job::Job;
use super::needs::{Needs, Reach, Scope};
use super::output::Sink;
use super::status::{Status, warn};
use super::when::Clock;
use crate::analysis::dimension::Dimension;
use crate::analysis::report::{Activities, Brief, Budget, BudgetStatus, Report, previous_period};
use crate::archive::Want;
use crate::render::views;
use crate::render::views::report::Page;
use crate::render::write::format::Format;
use crate::session::{Money, Time, Window};

pub const FORMATS: &[Format] = &[Format::Html];

#[derive(Args)]
pub struct ReportArgs {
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

impl ReportArgs {
    /// Also returns the period that the window is compared with.
    pub fn start(&self, global: &Global, output: &Output, want: Want) -> Result<(Job, Sink, Option<Window>)> {
        let clock = Clock::new(global)?;
        let input = &self.selection.input;
        let window = clock.selected_window(&self.selection)?;
        // An open window from a fixed time ends with the archive, so that the same input always gives the same report.
        let since = input.since.as_deref().or(self.selection.from.as_deref());
        let now = (global.now.is_some() || since.is_some_and(|since| clock.is_relative(since)))
            .then(|| clock.now.timestamp().into());
        let previous = |latest: Option<Time>| {
            let (from, to) = window.from.zip(window.to.or(now).or(latest))?;
            (from < to).then(|| previous_period(from, to, clock.zone()))
        };
        let needs = Needs {
            formats: FORMATS,
            reach: Reach::Since(&|latest| previous(latest)?.from),
            ..Needs::loading(Scope::Calls, want)
        };
        let (job, sink) = Job::start_in(window, &clock, global, input, output, needs)?;
        let previous = previous(job.sessions().iter().filter_map(|session| session.span.end).max());
        Ok((job, sink, previous))
    }

    /// Makes the report, has it written, and ends the job.
    pub fn finish<'a>(
        &self,
        job: &'a Job,
        brief: &'a Brief<'a>,
        activities: Activities<'a>,
        mut sink: Sink,
        write: impl FnOnce(&Page<'_>, &mut Sink) -> Result<()>,
    ) -> Result<Status> {
        let report =
            Report::new(job.sessions(), activities, brief, Budget { usd: self.budget_usd, tokens: self.budget_tokens });
        let blind_spots =
            views::time::blind_spots(job.sessions().iter().filter(|session| job.filter.admits_whole(session)));
        let page = Page { report: &report, blind_spots, context: &job.context() };
        write(&page, &mut sink)?;
        let is_verdict_in_view = job.format == Format::Table && !sink.is_file;
        let status = job.finish(sink)?;
        if !matches!(page.budget_status(), None | Some(BudgetStatus::Within)) && !is_verdict_in_view {
            page.verdict().iter().for_each(|verdict| warn(verdict));
        }
        Ok(status.max(if report.is_over_budget() { Status::OverBudget } else { Status::Done }))
    }
}

pub fn brief(job: &Job, previous: Option<Window>) -> Brief<'_> {
    let stack = if job.format == Format::Html { views::spend::page::levels(&job.look) } else { &[Dimension::Cause] };
    Brief::new(&job.filter, previous, &job.prices, &job.look.zone, stack)
}

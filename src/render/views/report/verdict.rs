//! A budget's status in words.

use crate::analysis::report::{BudgetStatus, Report, has_data};
use crate::render::views::caveats::unpriced_usage;
use crate::render::views::context::Context;
use crate::render::views::diagnostics::undated_amount;
use crate::render::write::human;
use crate::session::text::counted;

pub fn sentences(status: BudgetStatus, report: &Report<'_>, context: &Context<'_>) -> String {
    let opening = match status {
        BudgetStatus::Over => "Over budget",
        BudgetStatus::Within => "Within budget",
        BudgetStatus::Unknown => "Budget status unknown",
    };
    let figures = if has_data(&report.total.spend) { figures(report) } else { "the window has no usage".to_owned() };
    let gaps = gaps(status, report, context);
    if gaps.is_empty() {
        format!("{opening}: {figures}.")
    } else {
        format!("{opening}: {figures}. This rests on a lower bound, with {}.", gaps.join(" and "))
    }
}

/// For each budget, what was used of it and by how much it was missed or kept.
fn figures(report: &Report<'_>) -> String {
    let spend = &report.total.spend;
    let side = |is_over: bool| if is_over { "over" } else { "under" };
    let mut figures = Vec::new();
    if let Some(usd) = report.budget.usd {
        let cost = spend.cost.unwrap_or_default();
        let spent = human::dollars(cost, spend.unpriced_calls > 0);
        let margin = human::dollars(cost.max(usd).saturating_sub(cost.min(usd)), false);
        figures.push(format!("{spent} of {}, {margin} {}", human::dollars(usd, false), side(cost > usd)));
    }
    if let Some(tokens) = report.budget.tokens {
        let budget = human::count(tokens);
        figures.push(match spend.usage.map(|usage| usage.total()) {
            Some(used) => format!(
                "{} of {budget} tokens, {} {}",
                human::count(used),
                human::count(used.abs_diff(tokens)),
                side(used > tokens)
            ),
            None => format!("an unknown number of {budget} tokens"),
        });
    }
    figures.join("; ")
}

/// What the figures leave out.
fn gaps(status: BudgetStatus, report: &Report<'_>, context: &Context<'_>) -> Vec<String> {
    let diagnostics = context.diagnostics;
    let unpriced_calls = report.total.spend.unpriced_calls;
    let damaged_files = diagnostics.damaged_files();
    let mut gaps = Vec::new();
    if report.budget.usd.is_some() && unpriced_calls > 0 {
        gaps.extend(unpriced_usage(unpriced_calls, context.caveats.unpriced_remainders));
    }
    if report.calls_without_usage > 0 {
        gaps.push(format!("{} without usage", counted(report.calls_without_usage, "call")));
    }
    let undercount = report.undercount;
    if report.is_undercounted() || (status == BudgetStatus::Unknown && undercount.output_tokens > 0) {
        let tokens = human::count(undercount.output_tokens);
        let cost = undercount.known_cost().map(|cost| format!(" ({})", human::dollars(cost, false)));
        gaps.push(format!("an estimated {tokens} output tokens{} not counted", cost.unwrap_or_default()));
    }
    if diagnostics.undated.sessions > 0 {
        gaps.push(format!("{} left out for lack of a time", undated_amount(diagnostics.undated)));
    }
    if damaged_files > 0 {
        gaps.push(counted(damaged_files, "damaged or unreadable file"));
    }
    gaps
}

//! A budget's status in words.

use crate::analysis::report::{BudgetStatus, Report, has_data};
use crate::render::write::human;
use crate::session::Diagnostics;
use crate::session::text::counted;

pub fn sentences(status: BudgetStatus, report: &Report<'_>, diagnostics: &Diagnostics) -> String {
    let opening = match status {
        BudgetStatus::Over => "Over budget",
        BudgetStatus::Within => "Within budget",
        BudgetStatus::Unknown => "Budget status unknown",
    };
    let figures = if has_data(&report.total.spend) { figures(report) } else { "the window has no usage".to_owned() };
    let gaps = gaps(report, diagnostics);
    if gaps.is_empty() {
        format!("{opening}: {figures}.")
    } else {
        format!("{opening}: {figures}. This rests on a lower bound, with {}.", gaps.join(" and "))
    }
}

fn figures(report: &Report<'_>) -> String {
    let spend = &report.total.spend;
    let mut figures = Vec::new();
    if let Some(usd) = report.budget.usd {
        let spent = human::dollars(spend.cost.unwrap_or_default(), spend.unpriced_calls > 0);
        figures.push(format!("{spent} of {}", human::dollars(usd, false)));
    }
    if let Some(tokens) = report.budget.tokens {
        let used = spend.usage.map_or("an unknown number".to_owned(), |usage| human::count(usage.total()));
        figures.push(format!("{used} of {} tokens", human::count(tokens)));
    }
    figures.join(", ")
}

/// What the figures leave out.
fn gaps(report: &Report<'_>, diagnostics: &Diagnostics) -> Vec<String> {
    let unpriced_calls = report.total.spend.unpriced_calls;
    let damaged_files = diagnostics.damaged_files();
    let mut gaps = Vec::new();
    if report.budget.usd.is_some() && unpriced_calls > 0 {
        gaps.push(counted(unpriced_calls, "unpriced call"));
    }
    if report.calls_without_usage > 0 {
        gaps.push(format!("{} without usage", counted(report.calls_without_usage, "call")));
    }
    if damaged_files > 0 {
        gaps.push(counted(damaged_files, "damaged or unreadable file"));
    }
    gaps
}

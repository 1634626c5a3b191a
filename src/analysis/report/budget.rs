//! Whether a budget held, and whether that can be known.

use super::Report;
use crate::analysis::filter::Filter;
use crate::analysis::summary::Spend;
use crate::session::{Diagnostics, Money, Problem, ProblemKind, SessionIndex, Undated};

#[derive(Clone, Copy, Default)]
pub struct Budget {
    pub usd: Option<Money>,
    pub tokens: Option<u64>,
}

impl Budget {
    pub fn is_set(self) -> bool {
        self.usd.is_some() || self.tokens.is_some()
    }

    pub fn is_exceeded_by(self, spend: &Spend) -> bool {
        self.usd.is_some_and(|usd| spend.cost > Some(usd)) || self.tokens.is_some_and(|tokens| spend.tokens() > tokens)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BudgetStatus {
    Over,
    Within,
    /// What was counted is within the budget, but more may have been spent.
    Unknown,
}

impl BudgetStatus {
    pub fn name(self) -> &'static str {
        match self {
            BudgetStatus::Over => "over",
            BudgetStatus::Within => "within",
            BudgetStatus::Unknown => "unknown",
        }
    }

    /// The status once the damage to the input is taken into account.
    pub fn given(self, diagnostics: &Diagnostics) -> BudgetStatus {
        if self == BudgetStatus::Within && has_unread_data(diagnostics) { BudgetStatus::Unknown } else { self }
    }
}

/// Whether an unknown amount of session data was lost. A bad line hides one call at most, and most archives have one.
fn has_unread_data(diagnostics: &Diagnostics) -> bool {
    let is_bad_line = |problem: &Problem| {
        problem.spoils_line && matches!(problem.kind, ProblemKind::Malformed | ProblemKind::BadValue)
    };
    !diagnostics.damage().all(is_bad_line)
}

/// Whether anything at all was counted. The number of calls cannot tell, since not all usage is itemised.
pub fn has_data(spend: &Spend) -> bool {
    spend.usage.is_some() || spend.cost.is_some()
}

impl Report<'_> {
    pub fn is_over_budget(&self) -> bool {
        self.budget.is_exceeded_by(&self.total.spend)
    }

    /// Whether the budget held, or `None` without a budget. This goes by the calls alone, the `undated` ones that the
    /// window left out included; [`BudgetStatus::given`] adds what could not be read.
    pub fn budget_status(&self, undated: Undated) -> Option<BudgetStatus> {
        if !self.budget.is_set() {
            return None;
        }
        let spend = &self.total.spend;
        let lacks_prices = self.budget.usd.is_some() && (spend.unpriced_calls > 0 || undated.has_unpriced_calls);
        let lacks_tokens = self.budget.tokens.is_some() && spend.usage.is_none();
        Some(if self.is_over_budget() {
            BudgetStatus::Over
        } else if !has_data(spend) || lacks_prices || lacks_tokens || self.could_uncounted_usage_exceed_budget(undated)
        {
            BudgetStatus::Unknown
        } else {
            BudgetStatus::Within
        })
    }

    /// Most archives have a few calls without usage. They cast doubt only if, at the average of the other calls and
    /// with the undated usage and the output that is estimated to be missing, they would use up the rest of the budget.
    fn could_uncounted_usage_exceed_budget(&self, undated: Undated) -> bool {
        if self.calls_without_usage == 0 && self.undercount.output_tokens == 0 && undated.sessions == 0 {
            return false;
        }
        let spend = &self.total.spend;
        let scale = 1.0 + self.calls_without_usage as f64 / spend.calls.max(1) as f64;
        let likely_usd =
            spend.cost.unwrap_or_default().units() * scale + self.undercount.cost.units() + undated.cost.units();
        let likely_tokens =
            spend.tokens() as f64 * scale + self.undercount.output_tokens as f64 + undated.tokens as f64;
        self.budget.usd.is_some_and(|usd| likely_usd > usd.units())
            || self.budget.tokens.is_some_and(|tokens| likely_tokens > tokens as f64)
    }
}

pub(super) fn count_calls_without_usage(sessions: &[SessionIndex], filter: &Filter) -> u64 {
    let calls = sessions.iter().flat_map(|session| filter.calls(session));
    calls.filter(|call| !call.error && !call.usage.is_known() && call.cost.usd().is_none()).count() as u64
}

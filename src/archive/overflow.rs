//! Reports figures that are too large to be held, which would otherwise pass for exact.
//!
//! Every sum in a result is part of the sum over all sessions in focus. So if that one fits, all of them do.

use super::open::Archive;
use crate::session::{Money, Problem, ProblemKind, SessionIndex, Usage};

#[derive(Default)]
struct GrandTotal {
    usage: Usage,
    usd: Money,
    /// All other currencies as one, which is at least as much as any of them.
    other_money: Money,
    has_saturated_part: bool,
}

impl GrandTotal {
    fn add(&mut self, session: &SessionIndex) {
        self.has_saturated_part |= session.reported_cost.is_some_and(Money::is_saturated);
        for call in &session.calls {
            self.has_saturated_part |= call.usage.is_saturated();
            self.usage += call.usage.get().unwrap_or_default();
            self.usd += call.cost.usd().unwrap_or_default();
            if let Some((_, amount)) = call.other_cost.as_deref() {
                self.other_money += *amount;
            }
        }
    }

    fn is_saturated(&self) -> bool {
        self.has_saturated_part
            || self.usage.is_saturated()
            || self.usd.is_saturated()
            || self.other_money.is_saturated()
    }
}

impl Archive {
    /// Names the session at which tokens or money first become too large. The calls must have been priced.
    pub fn report_overflow(&mut self) {
        let mut total = GrandTotal::default();
        for (session, runs) in self.sessions.iter().zip(&self.places) {
            total.add(session);
            if total.is_saturated()
                && let Some(run) = runs.first()
            {
                let path = &self.origins[run.fragment as usize].path(&self.files);
                let message =
                    format!("tokens or cost overflow at session {}; the largest figures are lower bounds", session.id);
                self.diagnostics.problems.insert(0, Problem::in_file(path, ProblemKind::BadValue, message));
                return;
            }
        }
    }
}

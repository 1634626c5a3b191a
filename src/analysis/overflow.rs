//! Reports figures that are too large to be held, which would otherwise pass for exact.
//!
//! Every sum in a result is part of the sum over all sessions that are read. So if that one fits, all of them do.

use crate::session::{Money, Name, Problem, ProblemKind, SessionIndex, Usage};

#[derive(Default)]
pub struct GrandTotal {
    usage: Usage,
    usd: Money,
    /// All other currencies as one, which is at least as much as any of them.
    other_money: Money,
    has_saturated_part: bool,
}

impl GrandTotal {
    /// Adds priced sessions. Returns the one at which tokens or money first become too large, if it is among them.
    pub fn add<'s>(&mut self, sessions: &'s [SessionIndex]) -> Option<&'s SessionIndex> {
        if self.is_saturated() {
            return None;
        }
        sessions.iter().find(|session| {
            self.add_session(session);
            self.is_saturated()
        })
    }

    pub fn problem(session: &SessionIndex, path: &Name) -> Problem {
        let message =
            format!("tokens or cost overflow at session {}; the largest figures are lower bounds", session.id);
        Problem::in_file(path, ProblemKind::BadValue, message)
    }

    fn add_session(&mut self, session: &SessionIndex) {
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

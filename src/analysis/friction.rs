//! How many of a session's tools failed or were refused.

use crate::session::{BlindSpot, Outcome, Session};

/// A count is `None` where the source cannot tell.
#[derive(Clone, Copy, Default)]
pub struct Friction {
    pub denials: Option<u64>,
    pub failed_tools: Option<u64>,
}

impl Friction {
    pub fn of(session: &Session<'_>) -> Friction {
        let ended = session.activity.operations().filter(|tool| !tool.span.lost || tool.outcome != Outcome::Unknown);
        let outcomes: Vec<Outcome> = ended.map(|tool| tool.outcome).collect();
        if outcomes.is_empty() && session.index.lacks(BlindSpot::Bodies) {
            return Friction::default();
        }
        let count = |wanted| outcomes.iter().filter(|outcome| **outcome == wanted).count() as u64;
        let tells_failures = outcomes.is_empty() || outcomes.iter().any(|outcome| *outcome != Outcome::Unknown);
        Friction { denials: Some(count(Outcome::Denied)), failed_tools: tells_failures.then(|| count(Outcome::Failed)) }
    }
}

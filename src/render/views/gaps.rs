//! What the sources of some sessions cannot show, said once for all of them.

use std::collections::BTreeMap;

use crate::session::text::counted;
use crate::session::{BlindSpot, SessionIndex};

#[derive(Default)]
pub struct Gaps {
    sessions: usize,
    /// Each blind spot with its explanation, and the number of sessions that have it.
    blind_spots: BTreeMap<(BlindSpot, &'static str), usize>,
    pub(super) truncated_sessions: usize,
    missing_subagents: u64,
}

/// Whether a blind spot hides some of the conversation.
pub(super) fn hides_text(spot: BlindSpot) -> bool {
    matches!(spot, BlindSpot::Bodies | BlindSpot::MainAgent | BlindSpot::SubagentIds)
}

impl Gaps {
    pub(super) fn of(session: &SessionIndex) -> Gaps {
        let mut gaps = Gaps::default();
        gaps.add(session);
        gaps
    }

    pub(super) fn add(&mut self, session: &SessionIndex) {
        self.sessions += 1;
        for &spot in &session.blind_spots {
            *self.blind_spots.entry((spot, session.explain(spot))).or_default() += 1;
        }
        self.truncated_sessions += usize::from(session.truncated);
        self.missing_subagents += u64::from(session.missing_subagents);
    }

    pub(super) fn sentences(&self, matters: fn(BlindSpot) -> bool) -> Vec<String> {
        let is_alone = self.sessions == 1;
        let spots = self.blind_spots.iter().filter(|((spot, _), _)| matters(*spot));
        let spots: Vec<String> = spots
            .map(|((_, what), sessions)| match is_alone {
                true => (*what).to_owned(),
                false => format!("{what} ({})", counted(*sessions, "session")),
            })
            .collect();
        let truncated = if is_alone { "this session".to_owned() } else { counted(self.truncated_sessions, "session") };
        let sentences = [
            (!spots.is_empty()).then(|| format!("Not recorded: {}.", spots.join("; "))),
            (self.truncated_sessions > 0).then(|| format!("Earlier events of {truncated} are not in the input.")),
            (self.missing_subagents > 0)
                .then(|| format!("Started, but not in the input: {}.", counted(self.missing_subagents, "subagent"))),
        ];
        sentences.into_iter().flatten().collect()
    }
}

//! What a reader should know about the calls and sessions that the filters chose.

use std::collections::{BTreeMap, BTreeSet};

use super::gaps::Gaps;
use crate::analysis::summary::Spend;
use crate::analysis::undercount::Undercount;
use crate::render::write::human;
use crate::session::text::{counted, prefix};
use crate::session::{BlindSpot, Call, Cost, Name, SessionIndex, sorted_names};

const SHORT_CACHE_WRITES: &str = "Captures do not tell one-hour cache writes from five-minute ones. Claude's were \
    priced as five-minute writes, so their sessions' cost may be about 15% low.";

/// What a note is about. A result gets only the notes that bear on it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Topic {
    /// Calls that have no price.
    Unpriced,
    /// How the others were priced.
    Rates,
    /// Usage that a total includes or lacks.
    Totals,
    MissingSubagents,
    /// Sessions without their text and tools.
    Bodies,
    /// Sessions without their earlier events.
    Truncation,
}

impl Topic {
    pub const ALL: &[Topic] =
        &[Topic::Unpriced, Topic::Rates, Topic::Totals, Topic::MissingSubagents, Topic::Bodies, Topic::Truncation];
    /// For a result with costs, and no total.
    pub const PRICES: &[Topic] = &[Topic::Unpriced, Topic::Rates];
    /// For a result that is about what was said or done.
    pub const TEXT: &[Topic] = &[Topic::Bodies, Topic::Truncation];
}

/// What is missing from some calls and sessions.
#[derive(Default)]
pub struct Caveats {
    /// The number of calls, with usage or without.
    pub calls: u64,
    /// Calls without usage, and those whose usage is a lower bound.
    pub incomplete_calls: u64,
    pub undercount: Undercount,
    pub unpriced_calls: u64,
    /// Those of the unpriced calls that only stand for an agent's own total, and that no table counts as calls.
    pub unpriced_remainders: u64,
    pub unpriced_models: BTreeSet<Name>,
    pub gaps: Gaps,
    pub notes: Vec<(Topic, String)>,
}

/// Gathers caveats one session at a time.
#[derive(Default)]
pub struct CaveatTally {
    counts: Caveats,
    unitemised: Spend,
    priced_by_agent: BTreeSet<Name>,
    assumes_short_writes: bool,
    /// Subagents without records: those in no total, and those in their agent's own.
    uncounted_subagents: u64,
    unitemised_subagents: u64,
    inherited_tokens: u64,
    /// The sessions' own notes, each with the id of the first session that has it and the number of those that do.
    noted: BTreeMap<String, (Name, usize)>,
    captures_without_bodies: usize,
    results_without_calls: usize,
}

/// Names unpriced usage. Of the `calls`, the `remainders` only stand for an agent's own total, and are not called calls.
pub fn unpriced_usage(calls: u64, remainders: u64) -> Vec<String> {
    let calls = calls.saturating_sub(remainders);
    let remainders = (remainders > 0).then(|| "unpriced usage that is not itemised".to_owned());
    (calls > 0).then(|| counted(calls, "unpriced call")).into_iter().chain(remainders).collect()
}

impl Caveats {
    pub fn of_sessions(sessions: &[&SessionIndex]) -> Caveats {
        let mut tally = CaveatTally::default();
        for session in sessions {
            tally.add_calls(session, &mut session.calls.iter());
            tally.add_session(session);
        }
        tally.of_figures()
    }
}

impl CaveatTally {
    pub fn add_calls(&mut self, session: &SessionIndex, calls: &mut dyn Iterator<Item = &Call>) {
        for call in calls {
            self.assumes_short_writes |= session.assumes_short_cache_writes(call);
            self.counts.calls += u64::from(!call.is_unitemised);
            self.counts.incomplete_calls +=
                u64::from((call.incomplete || !call.usage.is_known()) && !call.has_remainder);
            self.counts.undercount.add(call);
            if call.is_unpriced() {
                self.counts.unpriced_calls += 1;
                self.counts.unpriced_remainders += u64::from(call.is_unitemised);
                self.counts.unpriced_models.insert(call.labels.model.clone());
            }
            if call.is_unitemised {
                self.unitemised += Spend::of([call]);
            }
            if matches!(call.cost, Cost::Agent(_)) {
                self.priced_by_agent.insert(call.labels.model.clone());
            }
        }
    }

    pub fn add_session(&mut self, session: &SessionIndex) {
        if session.calls.iter().any(|call| call.is_unitemised) {
            self.unitemised_subagents += u64::from(session.missing_subagents);
        } else {
            self.uncounted_subagents += u64::from(session.missing_subagents);
        }
        self.inherited_tokens = self.inherited_tokens.saturating_add(session.inherited_tokens);
        for note in BTreeSet::from_iter(&session.notes) {
            self.noted.entry(note.clone()).or_insert_with(|| (session.id.clone(), 0)).1 += 1;
        }
        self.captures_without_bodies += usize::from(session.lacks(BlindSpot::Bodies) && !session.has_only_results);
        self.results_without_calls += usize::from(session.has_only_results);
        self.counts.gaps.add(session);
    }

    /// The caveats for a result that shows figures.
    pub fn of_figures(self) -> Caveats {
        Caveats { notes: [self.notes_on_calls(), self.notes_on_totals(), self.notes_on_text()].concat(), ..self.counts }
    }

    /// The caveats for a result that is about what was said, and shows no figures.
    pub fn of_text(self) -> Caveats {
        Caveats { notes: self.notes_on_text(), ..self.counts }
    }

    fn notes_on_calls(&self) -> Vec<(Topic, String)> {
        let mut notes = Vec::new();
        if self.unitemised.tokens() > 0 {
            let tokens = human::count(self.unitemised.tokens());
            let is_partial = self.unitemised.unpriced_calls > 0;
            let cost = self.unitemised.cost.map(|cost| format!(" ({})", human::dollars(cost, is_partial)));
            notes.push((Topic::Totals, format!(
                "Includes {tokens} tokens{} that are not itemised: only the agent's own total has them, so tools that add up calls show less.",
                cost.unwrap_or_default()
            )));
        }
        if !self.priced_by_agent.is_empty() {
            let models = sorted_names(self.priced_by_agent.iter().map(|model| &**model)).join(", ");
            notes.push((Topic::Rates, format!("No list price for {models}: the agent's own cost was used.")));
        }
        notes.extend(self.assumes_short_writes.then(|| (Topic::Rates, SHORT_CACHE_WRITES.to_owned())));
        notes
    }

    fn notes_on_totals(&self) -> Vec<(Topic, String)> {
        let mut notes = Vec::new();
        for (opening, count) in [("Not counted", self.uncounted_subagents), ("Not itemised", self.unitemised_subagents)]
        {
            if count > 0 {
                let subagents = counted(count, "subagent");
                notes.push((
                    Topic::MissingSubagents,
                    format!("{opening}: {subagents} whose records are not in the input."),
                ));
            }
        }
        if self.inherited_tokens > 0 {
            let tokens = counted(self.inherited_tokens, "token");
            notes.push((
                Topic::Totals,
                format!("Not counted: {tokens} inherited from a parent that is not in the input."),
            ));
        }
        let noted =
            sorted_names(self.noted.keys().map(String::as_str)).into_iter().map(|note| (note, &self.noted[note]));
        notes.extend(noted.map(|(note, (id, sessions))| match sessions {
            1 => (Topic::Totals, format!("{note} (session {}).", prefix(id, 16))),
            _ => (Topic::Totals, format!("{note} ({}).", counted(*sessions, "session"))),
        }));
        notes
    }

    fn notes_on_text(&self) -> Vec<(Topic, String)> {
        let captured = format!("captured without {}", BlindSpot::Bodies.explanation());
        let kinds = [
            (Topic::Bodies, self.captures_without_bodies, captured.as_str()),
            (Topic::Bodies, self.results_without_calls, "had only a final result, so no calls, tools or conversation"),
            (Topic::Truncation, self.counts.gaps.truncated_sessions, "had more events than the input holds"),
        ];
        let found = kinds.into_iter().filter(|(_, sessions, _)| *sessions > 0);
        found.map(|(topic, sessions, what)| (topic, format!("{} {what}.", counted(sessions, "session")))).collect()
    }
}

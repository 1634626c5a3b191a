//! What a reader should know about the calls and sessions that the filters chose.

use std::collections::{BTreeMap, BTreeSet};

use crate::analysis::summary::Spend;
use crate::analysis::undercount::Undercount;
use crate::render::write::human;
use crate::session::text::{counted, prefix};
use crate::session::{BlindSpot, Call, Cost, Name, SessionIndex};

const SHORT_CACHE_WRITES: &str = "Captures do not tell one-hour cache writes from five-minute ones. Claude's were \
    priced as five-minute writes, so their sessions' cost may be about 15% low.";

/// What is missing from some calls and sessions.
#[derive(Default)]
pub struct Caveats {
    /// Those with usage, and those without.
    pub calls: u64,
    /// Calls without usage, and those whose usage is a lower bound.
    pub incomplete_calls: u64,
    pub undercount: Undercount,
    pub unpriced_calls: u64,
    pub unpriced_models: BTreeSet<Name>,
    pub notes: Vec<String>,
}

impl Caveats {
    /// For a result that is about some of the sessions' calls. `sessions` are those that have any.
    pub fn of_calls<'a>(
        calls: impl Iterator<Item = (&'a SessionIndex, &'a Call)>,
        sessions: &[&SessionIndex],
    ) -> Caveats {
        let mut caveats = assess_calls(calls);
        caveats.notes.extend(notes_on_totals(sessions));
        caveats.notes.extend(notes_on_text(sessions));
        caveats
    }

    pub fn of_sessions(sessions: &[&SessionIndex]) -> Caveats {
        let calls = sessions.iter().flat_map(|session| session.calls.iter().map(move |call| (*session, call)));
        Caveats::of_calls(calls, sessions)
    }

    /// For a result that is about what was said, and shows no figures.
    pub fn of_text(sessions: &[&SessionIndex]) -> Caveats {
        Caveats { notes: notes_on_text(sessions), ..Caveats::of_sessions(sessions) }
    }
}

fn assess_calls<'a>(calls: impl Iterator<Item = (&'a SessionIndex, &'a Call)>) -> Caveats {
    let mut caveats = Caveats::default();
    let mut assumes_short_writes = false;
    let mut unitemised = Spend::default();
    let mut priced_by_agent = BTreeSet::new();
    for (session, call) in calls {
        assumes_short_writes |= session.assumes_short_cache_writes(call);
        caveats.calls += u64::from(!call.is_unitemised);
        caveats.incomplete_calls += u64::from(call.incomplete || !call.usage.is_known());
        caveats.undercount.add(call);
        if call.is_unpriced() {
            caveats.unpriced_calls += 1;
            caveats.unpriced_models.insert(call.labels.model.clone());
        }
        if call.is_unitemised {
            unitemised += Spend::of([call]);
        }
        if matches!(call.cost, Cost::Agent(_)) {
            priced_by_agent.insert(&*call.labels.model);
        }
    }
    if unitemised.tokens() > 0 {
        let tokens = human::count(unitemised.tokens());
        let cost = unitemised.cost.map(|cost| format!(" ({})", human::dollars(cost, unitemised.unpriced_calls > 0)));
        caveats.notes.push(format!(
            "Includes {tokens} tokens{} that are not itemised: only the agent's own total has them, so tools that add up calls show less.",
            cost.unwrap_or_default()
        ));
    }
    if !priced_by_agent.is_empty() {
        let models = Vec::from_iter(priced_by_agent).join(", ");
        caveats.notes.push(format!("No list price for {models}: the agent's own cost was used."));
    }
    if assumes_short_writes {
        caveats.notes.push(SHORT_CACHE_WRITES.to_owned());
    }
    caveats
}

fn notes_on_totals(sessions: &[&SessionIndex]) -> Vec<String> {
    let sum =
        |count: fn(&SessionIndex) -> u64| sessions.iter().map(|session| count(session)).fold(0, u64::saturating_add);
    let mut notes = Vec::new();
    let missing = sum(|session| if has_unitemised_usage(session) { 0 } else { session.missing_subagents.into() });
    if missing > 0 {
        notes.push(format!("Not counted: {} whose records are not in the input.", counted(missing, "subagent")));
    }
    let in_totals = sum(|session| if has_unitemised_usage(session) { session.missing_subagents.into() } else { 0 });
    if in_totals > 0 {
        notes.push(format!("Not itemised: {} whose records are not in the input.", counted(in_totals, "subagent")));
    }
    let inherited = sum(|session| session.inherited_tokens);
    if inherited > 0 {
        notes.push(format!(
            "Not counted: {} inherited from a parent that is not in the input.",
            counted(inherited, "token")
        ));
    }
    let mut noted: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for session in sessions {
        for note in &session.notes {
            noted.entry(note).or_default().insert(&session.id);
        }
    }
    for (note, ids) in noted {
        notes.push(match ids.first() {
            Some(id) if ids.len() == 1 => format!("{note} (session {}).", prefix(id, 16)),
            _ => format!("{note} ({}).", counted(ids.len(), "session")),
        });
    }
    notes
}

fn notes_on_text(sessions: &[&SessionIndex]) -> Vec<String> {
    let mut notes = Vec::new();
    let bodiless = sessions.iter().filter(|session| session.lacks(BlindSpot::Bodies)).count();
    if bodiless > 0 {
        notes.push(format!("{} captured without {}.", counted(bodiless, "session"), BlindSpot::Bodies.explanation()));
    }
    let truncated = sessions.iter().filter(|session| session.truncated).count();
    if truncated > 0 {
        notes.push(format!("{} had more events than the input holds.", counted(truncated, "session")));
    }
    notes
}

fn has_unitemised_usage(session: &SessionIndex) -> bool {
    session.calls.iter().any(|call| call.is_unitemised)
}

//! What a reader should know about the calls and sessions that the filters chose.

use std::collections::BTreeSet;

use super::needs::Scope;
use crate::analysis::filter::Filter;
use crate::analysis::summary::Spend;
use crate::archive::Archive;
use crate::render::write::human;
use crate::session::text::counted;
use crate::session::{BlindSpot, Call, Cost, Diagnostics, SessionIndex};

const SHORT_CACHE_WRITES: &str = "Captures do not tell one-hour cache writes from five-minute ones. Claude's were \
    priced as five-minute writes, so their sessions' cost may be about 15% low.";

/// Adds to the diagnostics what is missing from the chosen calls and sessions.
pub fn assess(archive: &mut Archive, filter: &Filter, scope: Scope) {
    let Archive { sessions, diagnostics, .. } = archive;
    let chosen: Vec<&SessionIndex> = filter.whole_sessions(sessions).into_iter().map(|at| &sessions[at]).collect();
    match scope {
        Scope::Calls => assess_calls(sessions.iter().flat_map(|session| filter.calls(session)), diagnostics),
        Scope::Sessions => assess_calls(chosen.iter().flat_map(|session| &session.calls), diagnostics),
    }
    diagnostics.notes.extend(notes_on_sessions(&chosen));
    let may_be_low = |session: &SessionIndex| match scope {
        Scope::Calls => filter.calls(session).any(|call| session.assumes_short_cache_writes(call)),
        Scope::Sessions => session.calls.iter().any(|call| session.assumes_short_cache_writes(call)),
    };
    if chosen.into_iter().any(may_be_low) {
        diagnostics.notes.push(SHORT_CACHE_WRITES.to_owned());
    }
}

fn assess_calls<'a>(calls: impl Iterator<Item = &'a Call>, diagnostics: &mut Diagnostics) {
    let mut unitemised = Spend::default();
    let mut priced_by_agent = BTreeSet::new();
    for call in calls {
        diagnostics.incomplete_calls += u64::from(call.incomplete || !call.usage.is_known());
        if call.is_unpriced() {
            diagnostics.unpriced_calls += 1;
            diagnostics.unpriced_models.insert(call.labels.model.clone());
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
        diagnostics.notes.push(format!(
            "Includes {tokens} tokens{} that are not itemised: only the agent's own total has them, so tools that add up calls show less.",
            cost.unwrap_or_default()
        ));
    }
    if !priced_by_agent.is_empty() {
        let models = Vec::from_iter(priced_by_agent).join(", ");
        diagnostics.notes.push(format!("No list price for {models}: the agent's own cost was used."));
    }
}

fn notes_on_sessions(sessions: &[&SessionIndex]) -> Vec<String> {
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
    let bodiless = sum(|session| session.lacks(BlindSpot::Bodies).into());
    if bodiless > 0 {
        notes.push(format!("{} captured without {}.", counted(bodiless, "session"), BlindSpot::Bodies.explanation()));
    }
    let truncated = sum(|session| session.truncated.into());
    if truncated > 0 {
        notes.push(format!("{} had more events than the input holds.", counted(truncated, "session")));
    }
    notes
}

fn has_unitemised_usage(session: &SessionIndex) -> bool {
    session.calls.iter().any(|call| call.is_unitemised)
}

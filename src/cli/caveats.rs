//! What a reader should know about the calls and sessions that the filters chose.

use crate::analysis::filter::Filter;
use crate::archive::Archive;
use crate::session::text::counted;
use crate::session::{Call, Gap, SessionIndex};

/// What a command's filters choose.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Calls,
    Sessions,
}

/// Adds to the diagnostics what is missing from the chosen calls and sessions.
pub fn assess(archive: &mut Archive, filter: &Filter, scope: Scope) {
    let Archive { sessions, diagnostics, .. } = archive;
    let chosen: Vec<&SessionIndex> = filter.whole_sessions(sessions).into_iter().map(|at| &sessions[at]).collect();
    let mut tally = |call: &Call| {
        diagnostics.incomplete_calls += u64::from(call.incomplete || !call.usage.is_known());
        if call.is_unpriced() {
            diagnostics.unpriced_calls += 1;
            diagnostics.unpriced_models.insert(call.labels.model.clone());
        }
    };
    match scope {
        Scope::Calls => sessions.iter().flat_map(|session| filter.calls(session)).for_each(&mut tally),
        Scope::Sessions => chosen.iter().flat_map(|session| &session.calls).for_each(&mut tally),
    }
    let sum = |count: fn(&SessionIndex) -> u64| {
        Some(chosen.iter().map(|session| count(session)).sum::<u64>()).filter(|sum| *sum > 0)
    };
    let notes = [
        sum(|session| session.missing_subagents.into())
            .map(|count| format!("Not counted: {} whose records are not in the input.", counted(count, "subagent"))),
        sum(|session| session.inherited_tokens).map(|count| {
            format!("Not counted: {} inherited from a parent that is not in the input.", counted(count, "token"))
        }),
        sum(|session| session.lacks(Gap::Bodies).into())
            .map(|count| format!("{} captured without {}.", counted(count, "session"), Gap::Bodies.explanation())),
        sum(|session| session.truncated.into())
            .map(|count| format!("{} had more events than the input holds.", counted(count, "session"))),
    ];
    diagnostics.notes.extend(notes.into_iter().flatten());
}

//! Has each reader turn its events into sessions, and keeps one of a session that several formats hold.

use rayon::prelude::*;

use super::origin::{Kept, Origin};
use super::problems::Problems;
use crate::formats::{Events, FORMATS, Findings, Resolved, Run};
use crate::session::{Diagnostics, SessionIndex};

/// Returns the sessions, the places of their events, and the events too if it `keeps` them.
pub fn resolve(
    origins: &[Origin],
    events: Vec<Box<dyn Events>>,
    keeps: bool,
    diagnostics: &mut Diagnostics,
    problems: &mut Problems,
) -> (Vec<SessionIndex>, Vec<Vec<Run>>, Kept) {
    let mut by_format: Vec<Kept> = FORMATS.iter().map(|_| Vec::new()).collect();
    events.into_iter().enumerate().for_each(|(at, events)| by_format[origins[at].format].push((at, events)));
    let resolved = FORMATS.par_iter().zip(&mut by_format).map(|(format, own)| {
        let files = own.iter().map(|(at, events)| (&origins[*at].path, origins[*at].folder.as_ref(), &**events));
        let mut findings = Findings::default();
        let among_all = |run: Run| Run { fragment: own[run.fragment as usize].0 as u32, ..run };
        let place = |Resolved { index, events }| (index, events.runs.into_iter().map(among_all).collect::<Vec<_>>());
        let found: Vec<_> = format.resolve(&files.collect::<Vec<_>>(), &mut findings).into_iter().map(place).collect();
        if !keeps {
            // The formats that take longer can use the room, and need not wait for it.
            let used = std::mem::take(own);
            rayon::spawn(move || drop(used));
        }
        (found, findings)
    });
    let mut sessions = Vec::new();
    for ((found, findings), format) in resolved.collect::<Vec<_>>().into_iter().zip(FORMATS) {
        if let Some(tally) = diagnostics.formats.get_mut(format.name()) {
            (tally.duplicate_events, tally.duplicate_calls) = (findings.duplicate_events, findings.duplicate_calls);
            tally.sessions = found.iter().filter(|(index, _)| !index.catch_all).count() as u64;
        }
        problems.extend(findings.problems);
        diagnostics.notes.extend(findings.notes);
        sessions.extend(found);
    }
    // The sort is stable, so the earlier format's copy of a session comes first.
    sessions.sort_by(|(a, _), (b, _)| (&a.agent, &a.id).cmp(&(&b.agent, &b.id)));
    for holders in sessions.chunk_by_mut(|(a, _), (b, _)| is_same_session(a, b)) {
        let [(kept, _), copies @ ..] = holders else { continue };
        for (copy, _) in copies {
            let used = kept.format;
            let other = copy.format;
            kept.notes.push(format!("Held both as {used} and as {other}, and counted once, from {used}; --input-format {other} reads the other"));
            diagnostics.formats.entry(other).or_default().duplicate_calls +=
                copy.calls.iter().filter(|call| call.usage.is_known()).count() as u64;
        }
    }
    sessions.dedup_by(|(a, _), (b, _)| is_same_session(a, b));
    let (sessions, places) = sessions.into_iter().map(|(index, runs)| (*index, runs)).unzip();
    (sessions, places, by_format.into_iter().flatten().collect())
}

fn is_same_session(a: &SessionIndex, b: &SessionIndex) -> bool {
    a.agent == b.agent && a.id == b.id
}

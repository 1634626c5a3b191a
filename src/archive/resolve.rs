//! Has each reader turn its events into sessions, and keeps one of a session that several formats hold.

use rayon::prelude::*;

use super::{Origin, Run};
use crate::formats::{EventRef, Events, FORMATS, Findings, Resolved};
use crate::session::text::counted;
use crate::session::{Diagnostics, SessionIndex};

pub fn resolve(
    origins: &[Origin],
    events: &[Box<dyn Events>],
    needs_places: bool,
    diagnostics: &mut Diagnostics,
) -> (Vec<SessionIndex>, Vec<Vec<Run>>) {
    let by_format = FORMATS.par_iter().enumerate().map(|(number, format)| {
        let own: Vec<usize> = (0..origins.len()).filter(|origin| origins[*origin].format == number).collect();
        let files: Vec<_> =
            own.iter().map(|&at| (&origins[at].path, origins[at].folder.as_ref(), &*events[at])).collect();
        let mut findings = Findings::default();
        let place = |Resolved { index, events }| (index, if needs_places { runs(&events, &own) } else { Vec::new() });
        (format.resolve(&files, &mut findings).into_iter().map(place).collect::<Vec<_>>(), findings)
    });
    let mut sessions = Vec::new();
    for ((found, findings), format) in by_format.collect::<Vec<_>>().into_iter().zip(FORMATS) {
        if let Some(tally) = diagnostics.formats.get_mut(format.name()) {
            (tally.duplicate_events, tally.duplicate_calls) = (findings.duplicate_events, findings.duplicate_calls);
            tally.sessions = found.iter().filter(|(index, _)| !index.catch_all).count() as u64;
        }
        diagnostics.problems.extend(findings.problems);
        diagnostics.notes.extend(findings.notes);
        sessions.extend(found);
    }
    // The sort is stable, so the earlier format's copy of a session comes first.
    sessions.sort_by(|(a, _), (b, _)| (&a.agent, &a.id).cmp(&(&b.agent, &b.id)));
    let mut set_aside = std::collections::BTreeMap::new();
    sessions.dedup_by(|(copy, _), (kept, _)| {
        let is_copy = (&copy.agent, &copy.id) == (&kept.agent, &kept.id);
        if is_copy {
            *set_aside.entry((kept.format, copy.format)).or_insert(0u64) += 1;
            diagnostics.formats.entry(copy.format).or_default().duplicate_calls +=
                copy.calls.iter().filter(|call| call.usage.is_some()).count() as u64;
        }
        is_copy
    });
    for ((kept, copy), count) in set_aside {
        let count = counted(count, "session");
        diagnostics.notes.push(format!("{count} held both as {kept} and as {copy} counted once, from {kept}; --input-format {copy} reads the other."));
    }
    sessions.into_iter().unzip()
}

fn runs(events: &[EventRef], origins: &[usize]) -> Vec<Run> {
    let adjoining = events.chunk_by(|a, b| a.fragment == b.fragment && a.index + 1 == b.index);
    adjoining
        .map(|run| Run {
            origin: origins[run[0].fragment as usize] as u32,
            first: run[0].index,
            length: run.len() as u32,
        })
        .collect()
}

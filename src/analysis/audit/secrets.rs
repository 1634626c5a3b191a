//! Merges the secrets of all sessions into one row for each distinct value.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use foldhash::HashMap;

use crate::analysis::filter::Filter;
use crate::session::{EventNo, Identity, Name, SecretSource, SessionIndex, Severity, SharedSort, Sighting, Time};

pub struct SecretRow<'a> {
    pub kind: Name,
    pub fingerprint: Option<String>,
    /// `SESSION_ID:EVENT`, which names a value that has no fingerprint and tells nothing about it.
    pub place: String,
    pub name: Option<Name>,
    pub source: SecretSource,
    pub severity: Severity,
    pub first_seen: Option<Time>,
    pub last_seen: Option<Time>,
    pub count: u64,
    pub sessions: usize,
    /// The session and the event in which the value first appeared.
    pub session: &'a SessionIndex,
    pub event: EventNo,
}

type Seen<'a> = (&'a SessionIndex, Sighting);

/// The secrets that first appeared in the filter's window, the worst and then the latest first.
///
/// `sessions` must include those outside the window, or an old secret would pass for a new one. `all` also lists the
/// values that do not look like real secrets.
pub fn merge<'a>(
    sessions: impl IntoIterator<Item = (&'a SessionIndex, Vec<Sighting>)>,
    filter: &Filter,
    all: bool,
) -> Vec<SecretRow<'a>> {
    let mut values: Vec<Vec<Seen<'a>>> = Vec::new();
    let mut positions = HashMap::default();
    for (session, sightings) in sessions {
        for sighting in sightings {
            // Short values have no hash to compare. Merging them by name could hide a new one behind an old one.
            let scope = matches!(sighting.identity, Identity::Short(_)).then_some(session.record);
            let position = *positions.entry((sighting.identity, scope)).or_insert(values.len());
            values.resize_with(values.len().max(position + 1), Vec::new);
            values[position].push((session, sighting));
        }
    }
    values.retain(|seen| all || seen.iter().any(|(_, sighting)| sighting.is_likely));
    values.retain(|seen| seen.iter().any(|(session, _)| is_chosen(session, filter)));
    let mut rows: Vec<SecretRow<'a>> = values.into_iter().map(row).collect();
    rows.retain(|row| filter.window.contains(row.first_seen));
    rows.shared_sort_by_key(|row| (Reverse((row.severity, row.first_seen)), row.session.record, row.event));
    rows
}

fn is_chosen(session: &SessionIndex, filter: &Filter) -> bool {
    filter.admits(session)
        && (filter.admits_model(None) || session.calls.iter().any(|call| filter.admits_model(Some(call))))
}

fn row(mut seen: Vec<Seen<'_>>) -> SecretRow<'_> {
    seen.shared_sort_by_key(|(session, it)| (it.first_seen.is_none(), it.first_seen, it.is_inherited, session.record));
    let (session, first) = &seen[0];
    // A copy of history is no new appearance, so it counts only if the original is not in the input.
    let own = seen.iter().filter(|(_, it)| !it.is_inherited);
    let counted: Vec<&Seen<'_>> = first.is_inherited.then_some(&seen[0]).into_iter().chain(own).collect();
    SecretRow {
        kind: first.kind.clone(),
        fingerprint: first.identity.fingerprint(),
        place: format!("{}:{}", &*session.id, first.event),
        name: seen.iter().find_map(|(_, it)| it.name.clone()),
        source: first.source,
        // A model mostly makes up the keys that it is the first to write.
        severity: if first.source == SecretSource::Model { Severity::Low } else { Severity::High },
        first_seen: first.first_seen,
        last_seen: counted.iter().filter_map(|(_, it)| it.last_seen).max(),
        count: counted.iter().map(|(_, it)| it.count).sum(),
        sessions: counted.iter().map(|(session, _)| session.record).collect::<BTreeSet<_>>().len(),
        session,
        event: first.event,
    }
}

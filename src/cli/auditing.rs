//! The steps of an audit, which `audit` and `site` share.

use std::sync::Mutex;

use anyhow::Result;
use foldhash::{HashMap, HashSet};

use super::invocation::Invocation;
use super::sharing;
use crate::analysis::audit::secrets::{self, SecretRow};
use crate::analysis::audit::{self, Coverage, Found, Row};
use crate::facts;
use crate::session::{Activity, Header, Identity, RecordNo, RiskKind, Risks, SessionIndex, Sighting, lock};

/// What an audit looks for.
pub struct Scope<'a> {
    pub actions: &'a [RiskKind],
    pub secrets: bool,
    /// Also the secrets that look like placeholders or plain words.
    pub unlikely_secrets: bool,
}

impl Scope<'_> {
    pub const USUAL: Scope<'static> = Scope { actions: &RiskKind::ALL, secrets: true, unlikely_secrets: false };
}

pub struct Auditor<'a> {
    invocation: &'a Invocation,
    scope: Scope<'a>,
    /// The sessions that the filters choose from.
    chosen: HashSet<RecordNo>,
    examined: Mutex<HashMap<RecordNo, (Risks, Vec<Row<'static>>)>>,
}

type Seen = (&'static SessionIndex, Vec<Sighting>);

impl<'a> Auditor<'a> {
    pub fn new(invocation: &'a Invocation, scope: Scope<'a>) -> Self {
        let chosen = invocation.headers_in(invocation.filter.window).iter().map(|header| header.record).collect();
        Auditor { invocation, scope, chosen, examined: Mutex::default() }
    }

    /// Examines a session that is loaded anyway, which spares loading it again. The activity is as it was written.
    pub fn examine(&self, session: &'static SessionIndex, activity: &Activity) {
        if self.chosen.contains(&session.record) {
            let mut risks = facts::examine(session, activity);
            sharing::mask().sightings(&mut risks.sightings);
            let is_flagged = Coverage::default().add(session, &risks, &self.invocation.filter);
            let rows = if is_flagged { self.rows(session, activity) } else { Vec::new() };
            lock(&self.examined).insert(session.record, (risks, rows));
        }
    }

    fn rows(&self, session: &'static SessionIndex, activity: &Activity) -> Vec<Row<'static>> {
        audit::rows(session, activity, &self.invocation.filter, sharing::mask())
    }

    /// Of the sessions that have not been examined, the stored sections tell which must be loaded.
    pub fn finish(self) -> Result<Found<'static>> {
        let invocation = self.invocation;
        let mut examined = std::mem::take(&mut *lock(&self.examined));
        let sessions = Vec::from_iter(invocation.sessions.iter().filter(|it| self.chosen.contains(&it.record)));
        let others = Vec::from_iter(sessions.iter().map(|it| it.record).filter(|it| !examined.contains_key(it)));
        let mut stored: HashMap<RecordNo, Risks> = others.iter().copied().zip(invocation.risks(&others)?).collect();

        let mut coverage = Coverage::default();
        let (mut rows, mut to_load, mut seen) = (Vec::new(), Vec::new(), Vec::new());
        for session in sessions {
            let (risks, own_rows) = examined.remove(&session.record).unzip();
            let risks = risks.or_else(|| stored.remove(&session.record)).unwrap_or_default();
            let is_flagged = coverage.add(session, &risks, &invocation.filter) && !self.scope.actions.is_empty();
            to_load.extend((is_flagged && own_rows.is_none()).then_some(session));
            rows.extend(own_rows.into_iter().flatten());
            seen.push((session, risks.sightings));
        }
        let loaded = invocation.map_as_written(&to_load, &|session, activity| self.rows(session, activity))?;
        rows.extend(loaded.into_iter().flatten());
        rows.retain(|row| self.scope.actions.contains(&row.kind));
        audit::sort_worst_first(&mut rows);
        let secrets = if self.scope.secrets { self.secrets(seen)? } else { Vec::new() };
        Ok(Found { rows, secrets, coverage })
    }

    /// A value that looks new may have appeared in a session that was not chosen. Only then are those sessions read.
    fn secrets(&self, mut seen: Vec<Seen>) -> Result<Vec<SecretRow<'static>>> {
        let (invocation, all) = (self.invocation, self.scope.unlikely_secrets);
        let sightings = seen.iter().flat_map(|(_, sightings)| sightings);
        let listed = sightings.filter(|it| (all || it.is_likely) && invocation.filter.window.contains(it.first_seen));
        let new: HashSet<Identity> = listed.map(|it| it.identity).filter(|it| it.fingerprint().is_some()).collect();
        if !new.is_empty() {
            let mut others: Vec<&Header> =
                invocation.headers.iter().filter(|it| !self.chosen.contains(&it.record)).collect();
            let records = Vec::from_iter(others.iter().map(|header| header.record));
            let mut stored: HashMap<RecordNo, Risks> =
                records.iter().copied().zip(invocation.risks(&records)?).collect();
            stored.values_mut().for_each(|risks| risks.sightings.retain(|it| new.contains(&it.identity)));
            others.retain(|header| !stored[&header.record].sightings.is_empty());
            let others: &'static [SessionIndex] = invocation.indexes_apart(&others).leak();
            seen.extend(others.iter().filter_map(|it| Some((it, stored.remove(&it.record)?.sightings))));
        }
        Ok(secrets::merge(seen, &invocation.filter, all))
    }
}

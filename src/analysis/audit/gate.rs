//! Decides whether an audit fails a job.

use std::collections::BTreeSet;

use super::Row;
use super::secrets::SecretRow;
use crate::session::{Severity, as_written};

/// A row or a secret, as the gate sees it.
pub struct Entry<'a> {
    /// What `--allow` takes: a tool's id, a fingerprint, or the place of a secret that is too short to have one.
    pub id: Option<&'a str>,
    pub severity: Severity,
    pub is_refused: bool,
}

impl<'a> Entry<'a> {
    pub fn of_row(row: &'a Row<'_>) -> Entry<'a> {
        let id = Some(&*row.tool_id).filter(|id| !id.is_empty());
        Entry { id, severity: row.severity, is_refused: row.is_refused() }
    }

    pub fn of_secret(secret: &'a SecretRow<'_>) -> Entry<'a> {
        let id = secret.fingerprint.as_deref().unwrap_or(&secret.place);
        Entry { id: Some(id), severity: secret.severity, is_refused: false }
    }

    fn is_named(&self, wanted: &str) -> bool {
        // A mask can change the session's id within a place.
        let is_place = |(session, event): (&str, &str)| format!("{}:{event}", as_written(session)) == wanted;
        self.id.is_some_and(|id| id == wanted || as_written(id) == wanted || id.rsplit_once(':').is_some_and(is_place))
    }
}

pub struct Gate<'a> {
    pub threshold: Severity,
    /// How many rows and secrets fail it.
    pub failures: usize,
    /// Their ids.
    pub ids: BTreeSet<&'a str>,
}

impl<'a> Gate<'a> {
    pub fn new(threshold: Severity, entries: &[Entry<'a>], allowed: &[String]) -> Gate<'a> {
        let failing = || {
            let counted = entries.iter().filter(|entry| entry.severity >= threshold && !entry.is_refused);
            counted.filter(|entry| !allowed.iter().any(|id| entry.is_named(id)))
        };
        Gate { threshold, failures: failing().count(), ids: failing().filter_map(|entry| entry.id).collect() }
    }
}

/// The allowed ids that no entry has.
pub fn unmatched<'i>(entries: &[Entry<'_>], allowed: &'i [String]) -> impl Iterator<Item = &'i String> {
    allowed.iter().filter(|id| !entries.iter().any(|entry| entry.is_named(id)))
}

//! Decides whether an audit fails a job.

use std::collections::BTreeSet;

use super::Row;
use super::secrets::SecretRow;
use crate::session::{Severity, as_written};

/// A row or a secret, as the gate sees it.
pub struct Entry<'a> {
    /// What `--allow` takes: a tool's id, or a fingerprint. A short secret has none.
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
        Entry { id: secret.fingerprint.as_deref(), severity: secret.severity, is_refused: false }
    }

    fn is_named(&self, wanted: &str) -> bool {
        self.id.is_some_and(|id| id == wanted || as_written(id) == wanted)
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

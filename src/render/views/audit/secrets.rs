//! The secrets that an audit found, without their values.

use crate::analysis::audit::secrets::SecretRow;
use crate::render::write::cell::Cell;
use crate::render::write::look::Look;
use crate::render::write::table::{Columns, Need, Table};

pub fn table<'a>(rows: &'a [SecretRow<'a>], look: &'a Look) -> Table<'a> {
    columns(rows).shown(super::OPEN_WITH, Need::Always, move |row| opening_command(row, look)).table()
}

pub(super) fn columns<'a>(rows: &'a [SecretRow<'a>]) -> Columns<'a, SecretRow<'a>> {
    Columns::of(rows)
        .shown("Severity", Need::High, |row| row.severity.name())
        .both("kind", "Kind", Need::Always, |row| &row.kind)
        .both("fingerprint", "Fingerprint", Need::Always, |row| row.fingerprint.as_deref())
        .both("name", "Name", Need::High, |row| row.name.as_ref())
        .both("source", "Source", Need::High, |row| row.source.name())
        .both("first_seen", "First seen", Need::High, |row| row.first_seen)
        .both("last_seen", "Last seen", Need::Low, |row| row.last_seen)
        .both("count", "Count", Need::Medium, |row| row.count)
        .both("sessions", "Sessions", Need::Low, |row| row.sessions)
        .data("session_id", |row| Cell::SessionId(&row.session.id))
        .data("event", |row| row.event)
}

/// The command that opens the event in which a secret first appeared, with the secret masked.
fn opening_command(row: &SecretRow<'_>, look: &Look) -> String {
    format!("abyss event {} --redact {}", row.event, look.arguments_for(row.session))
}

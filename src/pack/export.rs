//! Packs an agent's database as a file for each session. The database itself is never copied, since its other tables
//! hold credentials.

use std::io::{self, Cursor};
use std::path::Path;

use xxhash_rust::xxh3::xxh3_64;

use super::versions::{Outcome, store};
use crate::formats::FORMATS;
use crate::input::{self, Database, Fault, Schema};
use crate::session::text::prefix;

fn schema_of(database: &Database) -> Option<&'static Schema> {
    FORMATS.iter().filter_map(|format| format.info().schema).find(|schema| database.has(schema))
}

/// Whether the file is an agent's database, or one that cannot be shown to be another.
pub fn is_exported(path: &Path) -> bool {
    input::is_database(path) && Database::open(path).map_or(true, |database| schema_of(&database).is_some())
}

/// Whether the file is the log or the journal of an agent's database.
pub fn is_beside_exported(path: &Path) -> bool {
    let name = path.to_string_lossy();
    ["-wal", "-shm", "-journal"]
        .iter()
        .filter_map(|ending| name.strip_suffix(ending))
        .any(|name| is_exported(Path::new(name)))
}

/// `target` is where the database itself would go. The outcomes are those of its sessions.
pub fn export(path: &Path, target: &Path, archive: &Path) -> Vec<io::Result<Outcome>> {
    let mut outcomes = Vec::new();
    let mut export_all = || -> Result<(), Fault> {
        let database = Database::open(path)?;
        let Some(schema) = schema_of(&database) else { return Ok(()) };
        let (mut database, sessions) = database.undisturbed(|database| database.sessions(schema))?;
        for session in sessions? {
            let rows;
            (database, rows) = database.undisturbed(|database| {
                let mut rows = Vec::new();
                database.write_rows(schema, Some(&session), &mut rows).map(|()| rows)
            })?;
            let target = target.with_extension("sessions").join(file_name(&session));
            outcomes.push(rows.map_err(io::Error::other).and_then(|rows| store(Cursor::new(rows), &target, archive)));
        }
        Ok(())
    };
    if let Err(fault) = export_all() {
        outcomes.push(Err(io::Error::other(fault)));
    }
    outcomes
}

fn file_name(session: &str) -> String {
    let tame = prefix(session, 80).replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-");
    if tame == session { format!("{tame}.jsonl") } else { format!("{tame}-{:016x}.jsonl", xxh3_64(session.as_bytes())) }
}

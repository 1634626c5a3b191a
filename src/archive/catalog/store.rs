//! The catalog's file: an SQLite database of opaque values, which gives it transactions and locks.
//!
//! A *scope* is the groups that one run made of one list of paths. They share nothing with one another, and a scope is
//! changed only by a run that saw it as it is, so that stays true.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rusqlite::{Connection, ErrorCode, OptionalExtension, Transaction, TransactionBehavior, params};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::archive::scan::saved_output;
use crate::input::Checksum;

/// SQLite's header has room for a program's mark.
const MARK: [u8; 4] = *b"abys";
const MARK_AT: usize = 68;
const PATIENCE: Duration = Duration::from_secs(20);

const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS build (hash INTEGER);
    CREATE TABLE IF NOT EXISTS scopes (id INTEGER PRIMARY KEY, version INTEGER, roots TEXT);
    CREATE TABLE IF NOT EXISTS covers (id INTEGER PRIMARY KEY, scope INTEGER, value BLOB);
    CREATE TABLE IF NOT EXISTS ties (id INTEGER PRIMARY KEY, scope INTEGER, value BLOB);
    CREATE TABLE IF NOT EXISTS bodies (id INTEGER PRIMARY KEY, scope INTEGER, value BLOB);";

/// The parts of a group are read at different times, so each has a table.
#[derive(Clone, Copy)]
pub enum Part {
    Cover,
    Ties,
    Body,
}

impl Part {
    const ALL: [Part; 3] = [Part::Cover, Part::Ties, Part::Body];

    fn table(self) -> &'static str {
        ["covers", "ties", "bodies"][self as usize]
    }
}

pub struct Store {
    connection: Connection,
    scope: i64,
    /// Of the scope, as it was read.
    version: Option<i64>,
}

/// Fails if there is a file at `path` that is no catalog. An empty one holds nothing that could be lost.
pub fn refuse_other_file(path: &Path) -> Result<()> {
    let refusal = || format!("refusing to replace {}: it is not a catalog; name another file", path.display());
    let [journal, real_path] = files(path);
    // SQLite deletes whatever has its journal's name. Its own starts with one of these bytes.
    let mut start = [0];
    let is_other =
        File::open(&journal).and_then(|mut file| file.read_exact(&mut start)).is_ok() && !matches!(start, [0 | 0xd9]);
    ensure!(!is_other, "refusing to replace {}: it is not a catalog's journal; name another file", journal.display());
    let Ok(metadata) = fs::metadata(path) else { return Ok(()) };
    ensure!(
        metadata.is_file() && (metadata.len() > 0 || saved_output(&real_path.to_string_lossy()).is_none()),
        refusal()
    );
    let mut header = Vec::new();
    // One that cannot be read cannot be opened as a catalog either, which gets a note.
    if File::open(path).and_then(|file| file.take(100).read_to_end(&mut header)).is_ok() {
        ensure!(header.is_empty() || header.get(MARK_AT..MARK_AT + MARK.len()) == Some(&MARK), refusal());
    }
    Ok(())
}

/// The files that it consists of.
pub fn files(path: &Path) -> [PathBuf; 2] {
    let path = fs::canonicalize(path).unwrap_or(path.to_owned());
    let mut journal = path.clone().into_os_string();
    journal.push("-journal");
    [journal.into(), path]
}

pub fn remove(path: &Path) {
    files(path).iter().for_each(|file| drop(fs::remove_file(file)));
}

/// Whether a new catalog would not fail in the same way.
pub fn is_damage(error: &anyhow::Error) -> bool {
    use ErrorCode::{CannotOpen, DatabaseBusy, DatabaseLocked, DiskFull, PermissionDenied, ReadOnly, SystemIoFailure};
    let code = error.downcast_ref().and_then(rusqlite::Error::sqlite_error_code);
    let is_refusal = matches!(
        code,
        Some(CannotOpen | DatabaseBusy | DatabaseLocked | DiskFull | PermissionDenied | ReadOnly | SystemIoFailure)
    );
    !is_refusal && !error.is::<io::Error>()
}

/// It holds titles, so it is for its owner alone.
fn create_privately(path: &Path) -> io::Result<()> {
    if fs::metadata(path).is_ok_and(|metadata| metadata.len() > 0) {
        return Ok(());
    }
    path.parent().map(fs::create_dir_all).transpose()?;
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let _file = options.create(true).append(true).open(path)?;
    #[cfg(unix)]
    _file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
    Ok(())
}

/// The checksum at a value's end also covers its place, since SQLite notices only damage to its own structure.
fn seal(value: &[u8], part: Part, row: i64) -> [u8; 8] {
    xxh3_64_with_seed(value, (row as u64) << 2 | part as u64).to_le_bytes()
}

fn unsealed(sealed: &[u8], part: Part, row: i64) -> Result<&[u8]> {
    let value = sealed.split_last_chunk().filter(|(value, found)| seal(value, part, row) == **found);
    Ok(value.context("it is damaged")?.0)
}

impl Store {
    /// Until [`Store::update`], all reads see one state.
    pub fn open(path: &Path, scope: i64) -> Result<Store> {
        create_privately(path)?;
        let mut connection = Connection::open(std::path::absolute(path)?)?;
        connection.busy_timeout(PATIENCE)?;
        // Any change to the program may change what it learns of a file.
        let build = Checksum::of(&std::env::current_exe()?)?.hash as i64;
        if connection.pragma_query_value(None, "application_id", |row| row.get::<_, i32>(0))? == 0 {
            let setup = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            setup.pragma_update(None, "application_id", i32::from_be_bytes(MARK))?;
            setup.execute_batch(SCHEMA)?;
            setup.execute("INSERT INTO build VALUES (?)", [build])?;
            setup.commit()?;
        }
        connection.execute_batch("BEGIN")?;
        ensure!(
            connection.query_row("SELECT hash FROM build", [], |row| row.get::<_, i64>(0))? == build,
            "it is from another build of abyss"
        );
        let version = version_of(&connection, scope)?;
        Ok(Store { connection, scope, version })
    }

    pub fn each(&self, part: Part, mut visit: impl FnMut(i64, &[u8]) -> Result<()>) -> Result<()> {
        let mut statement =
            self.connection.prepare(&format!("SELECT id, value FROM {} WHERE scope = ?", part.table()))?;
        let mut rows = statement.query([self.scope])?;
        while let Some(found) = rows.next()? {
            let row = found.get(0)?;
            visit(row, unsealed(found.get_ref(1)?.as_blob()?, part, row)?)?;
        }
        Ok(())
    }

    pub fn body(&self, row: i64) -> Result<Vec<u8>> {
        let sealed: Vec<u8> =
            self.connection.query_row("SELECT value FROM bodies WHERE id = ?", [row], |found| found.get(0))?;
        Ok(unsealed(&sealed, Part::Body, row)?.to_vec())
    }

    /// Makes all of a change or none of it. If another run has changed the scope meanwhile, that run's change stands.
    pub fn update(mut self, roots: &[PathBuf], change: impl FnOnce(&mut Update<'_>) -> Result<()>) -> Result<()> {
        self.connection.execute_batch("COMMIT")?;
        let transaction = self.connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        if version_of(&transaction, self.scope)? != self.version {
            return Ok(());
        }
        let last_row = transaction.query_row("SELECT coalesce(max(id), 0) FROM covers", [], |row| row.get(0))?;
        let mut update = Update { transaction, scope: self.scope, last_row };
        update.drop_scopes_without_roots()?;
        change(&mut update)?;
        let roots: Vec<String> = roots.iter().map(|root| root.to_string_lossy().into_owned()).collect();
        let scope = params![self.scope, self.version.unwrap_or(0).wrapping_add(1), serde_json::to_string(&roots)?];
        update.transaction.execute("REPLACE INTO scopes VALUES (?, ?, ?)", scope)?;
        Ok(update.transaction.commit()?)
    }
}

fn version_of(connection: &Connection, scope: i64) -> Result<Option<i64>> {
    Ok(connection.query_row("SELECT version FROM scopes WHERE id = ?", [scope], |row| row.get(0)).optional()?)
}

pub struct Update<'s> {
    transaction: Transaction<'s>,
    scope: i64,
    last_row: i64,
}

impl Update<'_> {
    pub fn new_row(&mut self) -> i64 {
        self.last_row += 1;
        self.last_row
    }

    pub fn put(&self, part: Part, row: i64, value: &[u8]) -> Result<()> {
        let sealed = [value, &seal(value, part, row)].concat();
        self.transaction
            .execute(&format!("REPLACE INTO {} VALUES (?, ?, ?)", part.table()), params![row, self.scope, sealed])?;
        Ok(())
    }

    pub fn delete(&self, row: i64) -> Result<()> {
        self.delete_where("id", row)
    }

    fn delete_where(&self, column: &str, value: i64) -> Result<()> {
        for part in Part::ALL {
            self.transaction.execute(&format!("DELETE FROM {} WHERE {column} = ?", part.table()), [value])?;
        }
        Ok(())
    }

    /// Those of an archive that was moved or removed.
    fn drop_scopes_without_roots(&self) -> Result<()> {
        let mut statement = self.transaction.prepare("SELECT id, roots FROM scopes WHERE id != ?")?;
        let others = statement.query_map([self.scope], |row| Ok((row.get(0)?, row.get(1)?)))?;
        for (scope, roots) in others.collect::<Result<Vec<(i64, String)>, _>>()? {
            if !serde_json::from_str::<Vec<PathBuf>>(&roots)?.iter().all(|root| root.exists()) {
                self.delete_where("scope", scope)?;
                self.transaction.execute("DELETE FROM scopes WHERE id = ?", [scope])?;
            }
        }
        Ok(())
    }
}

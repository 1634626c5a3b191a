//! An SQLite database as one more container: its rows become lines of JSON.
//!
//! A database is read in one transaction, with its write-ahead log, and no file beside it is made or changed. One
//! that no program has open cannot be locked without making files, so it is read again if a writer has come meanwhile.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rusqlite::config::DbConfig;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, ErrorCode, OpenFlags, Row};

use super::fault::Fault;
use crate::session::ProblemKind;

const MAGIC: &[u8] = b"SQLite format 3\0";
/// This byte of the header is 2 in a database that uses a write-ahead log.
const JOURNAL_MODE_AT: usize = 18;
const PATIENCE: Duration = Duration::from_secs(3);

/// The sizes and times of a database and of its log.
type State = [Option<(u64, SystemTime)>; 2];

/// The tables of one program that hold its sessions. No other table or column is ever read.
pub struct Schema {
    /// A database is this program's if it has all the tables of one of these lists.
    pub marks: &'static [&'static [&'static str]],
    /// The name of the columns that hold JSON.
    pub json_column: &'static str,
    pub tables: &'static [Table],
}

pub struct Table {
    pub name: &'static str,
    /// The column that says which session a row is of.
    pub session_column: &'static str,
    /// The columns to read, of which the first identifies a row. Columns that a database lacks are left out.
    pub columns: &'static [&'static str],
}

pub struct Database {
    connection: Connection,
    tables: BTreeSet<String>,
    /// Whether another program may be writing to the database.
    pub(super) is_live: bool,
    path: PathBuf,
    /// The files' state when the database was opened, if no lock keeps a writer from changing what is read.
    unlocked_state: Option<State>,
}

pub(super) fn is_database_head(head: &[u8]) -> bool {
    head.starts_with(MAGIC)
}

/// Whether a file starts like a write-ahead log. A log's pages are read through its database.
pub(super) fn is_log_head(head: &[u8]) -> bool {
    matches!(head, [0x37, 0x7f, 0x06, 0x82 | 0x83, ..])
}

pub(super) fn is_log_index(path: &Path) -> bool {
    is_beside(path, "-shm")
}

/// Whether a file is a database's log or journal, which a writer removes once the database has all its content.
pub(super) fn is_working_file(path: &Path) -> bool {
    is_beside(path, "-wal") || is_beside(path, "-journal")
}

fn is_beside(path: &Path, ending: &str) -> bool {
    path.to_str().and_then(|path| path.strip_suffix(ending)).is_some_and(|database| Path::new(database).is_file())
}

fn header(path: &Path) -> io::Result<[u8; 20]> {
    let mut header = [0; 20];
    File::open(path)?.read_exact(&mut header)?;
    Ok(header)
}

pub fn is_database(path: &Path) -> bool {
    path.is_file() && header(path).is_ok_and(|header| is_database_head(&header))
}

/// The write-ahead log, which has the newest rows.
pub fn log_of(database: &Path) -> PathBuf {
    beside(database, "-wal")
}

fn beside(database: &Path, ending: &str) -> PathBuf {
    let mut name = database.as_os_str().to_owned();
    name.push(ending);
    name.into()
}

fn state_of(database: &Path) -> State {
    let state = |path: &Path| fs::metadata(path).and_then(|file| Ok((file.len(), file.modified()?))).ok();
    [state(database), state(&log_of(database))]
}

pub(super) fn disturbance() -> Fault {
    Fault::in_stream(ProblemKind::Changed, "the database kept changing while it was being read; try again")
}

impl Database {
    /// How often a database is read before giving up. If a writer keeps it open, the second read can take a lock.
    pub const ATTEMPTS: usize = 4;

    pub fn open(path: &Path) -> Result<Database, Fault> {
        let path = fs::canonicalize(path)?;
        for _ in 0..Database::ATTEMPTS {
            let state = state_of(&path);
            match Database::open_in(&path, state) {
                Err(_) if state_of(&path) != state => {}
                opened => return opened,
            }
        }
        Err(disturbance())
    }

    /// Whether a writer may have spoilt what was read.
    pub(super) fn is_disturbed(&self) -> bool {
        self.unlocked_state.is_some_and(|state| state != state_of(&self.path))
    }

    /// What `read` makes of the database while no writer disturbs it, and the database for the next read.
    pub fn undisturbed<T>(mut self, read: impl Fn(&Database) -> T) -> Result<(Database, T), Fault> {
        for _ in 0..Database::ATTEMPTS {
            let outcome = read(&self);
            if !self.is_disturbed() {
                return Ok((self, outcome));
            }
            // The old connection is closed first, because closing it later would release the locks of the new one.
            drop(self.connection);
            self = Database::open(&self.path)?;
        }
        Err(disturbance())
    }

    fn open_in(path: &Path, state: State) -> Result<Database, Fault> {
        let uses_log = header(path)?[JOURNAL_MODE_AT] == 2;
        let has_log = log_of(path).exists();
        let has_log_index = beside(path, "-shm").exists();
        // By default even a reader of SQLite creates a log and the log's index, and writes to the index.
        let keeps_index_in_memory = uses_log && has_log && !has_log_index;
        let options = match (uses_log, has_log) {
            _ if keeps_index_in_memory && cfg!(windows) => "vfs=win32-none",
            _ if keeps_index_in_memory => "vfs=unix-none",
            (true, false) => "immutable=1",
            _ => "readonly_shm=1",
        };
        let escaped = path.to_string_lossy().replace('%', "%25").replace('?', "%3f").replace('#', "%23");
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(format!("file:{escaped}?{options}"), flags)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        connection.busy_timeout(PATIENCE)?;
        if keeps_index_in_memory {
            connection.pragma_update(None, "locking_mode", "exclusive")?;
        }
        connection.execute_batch("BEGIN")?;
        let tables = strings(&connection, "SELECT name FROM sqlite_master WHERE type = 'table'")?;
        let is_live = uses_log && has_log && has_log_index;
        let unlocked_state = (uses_log && !is_live).then_some(state);
        Ok(Database { connection, tables, is_live, path: path.to_owned(), unlocked_state })
    }

    pub fn has(&self, schema: &Schema) -> bool {
        schema.marks.iter().any(|marks| marks.iter().all(|table| self.tables.contains(*table)))
    }

    /// The schema's tables that this database has, each with the columns that the database has.
    fn tables_of(&self, schema: &Schema) -> Result<Vec<(&'static Table, Vec<&'static str>)>, Fault> {
        let mut tables = Vec::new();
        for table in schema.tables.iter().filter(|table| self.tables.contains(table.name)) {
            let present = strings(&self.connection, &format!("SELECT name FROM pragma_table_info('{}')", table.name))?;
            if present.contains(table.session_column) {
                tables
                    .push((table, table.columns.iter().copied().filter(|column| present.contains(*column)).collect()));
            }
        }
        Ok(tables)
    }

    pub fn sessions(&self, schema: &Schema) -> Result<BTreeSet<String>, Fault> {
        let mut sessions = BTreeSet::new();
        for (Table { name, session_column: column, .. }, _) in self.tables_of(schema)? {
            let query = format!("SELECT DISTINCT {column} FROM {name} WHERE typeof({column}) = 'text'");
            sessions.extend(strings(&self.connection, &query)?);
        }
        Ok(sessions)
    }

    /// Writes the rows of one session in a fixed order, or else all rows. A corrupt table costs only itself.
    pub fn write_rows(&self, schema: &Schema, session: Option<&str>, out: &mut dyn Write) -> Result<(), Fault> {
        let mut outcome = Ok(());
        for (table, columns) in self.tables_of(schema)? {
            let mut query = format!("SELECT {} FROM {}", columns.join(", "), table.name);
            if session.is_some() {
                query += &format!(" WHERE {} = ? ORDER BY 1", table.session_column);
            }
            let mut write_table = || -> Result<(), Fault> {
                let mut statement = self.connection.prepare(&query)?;
                let mut rows = statement.query(rusqlite::params_from_iter(session))?;
                while let Some(row) = rows.next()? {
                    write_row(row, table.name, &columns, schema.json_column, out)?;
                }
                Ok(())
            };
            outcome = outcome.and(write_table());
        }
        outcome
    }
}

fn strings(connection: &Connection, query: &str) -> rusqlite::Result<BTreeSet<String>> {
    connection.prepare(query)?.query_map([], |row| row.get(0))?.collect()
}

fn write_row(
    row: &Row<'_>,
    table: &str,
    columns: &[&str],
    json_column: &str,
    out: &mut dyn Write,
) -> Result<(), Fault> {
    write!(out, "{{\"table\":\"{table}\"")?;
    for (position, column) in columns.iter().enumerate() {
        write!(out, ",\"{column}\":")?;
        match row.get_ref(position)? {
            ValueRef::Integer(number) => write!(out, "{number}")?,
            ValueRef::Real(number) if number.is_finite() => write!(out, "{number}")?,
            ValueRef::Null | ValueRef::Real(_) => out.write_all(b"null")?,
            ValueRef::Text(json) | ValueRef::Blob(json) if *column == json_column => write_on_one_line(json, out)?,
            ValueRef::Text(text) | ValueRef::Blob(text) => {
                serde_json::to_writer(&mut *out, &String::from_utf8_lossy(text)).map_err(io::Error::from)?;
            }
        }
    }
    Ok(out.write_all(b"}\n")?)
}

/// Writes JSON without its line breaks, which is safe because they can only be spacing.
fn write_on_one_line(json: &[u8], out: &mut dyn Write) -> io::Result<()> {
    let mut start = 0;
    for end in memchr::memchr_iter(b'\n', json).chain([json.len()]) {
        out.write_all(&json[start..end])?;
        start = end + 1;
    }
    Ok(())
}

impl From<rusqlite::Error> for Fault {
    fn from(error: rusqlite::Error) -> Fault {
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => {
                Fault::in_stream(ProblemKind::Unreadable, "the database is locked by another program; try again later")
            }
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
                Fault::in_stream(ProblemKind::Corrupt, format!("the database is corrupt ({error})"))
            }
            _ => Fault::in_stream(ProblemKind::Unreadable, format!("the database cannot be read ({error})")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::input::{find, read};

    #[test]
    fn a_log_that_its_writer_removes_is_no_loss() {
        let folder = tempfile::tempdir().unwrap();
        let writer = Connection::open(folder.path().join("a.db")).unwrap();
        writer.execute_batch("PRAGMA journal_mode = wal; CREATE TABLE t (a)").unwrap();
        let (files, _) = find(&[folder.path().to_owned()], |_| Vec::new()).unwrap();
        drop(writer);
        let log = files.iter().find(|file| file.path.ends_with("a.db-wal")).unwrap();
        let mut texts = Vec::new();
        read(log, &mut |text| texts.push(text.whole().ok()));
        assert!(!log.path.exists() && texts == [Some(String::new())]);
    }

    #[test]
    fn a_read_that_a_writer_disturbs_is_repeated() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.db");
        let write = |sql| Connection::open(&path).unwrap().execute_batch(sql).unwrap();
        write("PRAGMA journal_mode = wal; CREATE TABLE pad AS SELECT zeroblob(99999); CREATE TABLE t AS SELECT 'kept'");
        let database = Database::open(&path).unwrap();
        write("DROP TABLE pad; VACUUM");
        let read = |database: &Database| strings(&database.connection, "SELECT * FROM t");
        assert!(read(&database).is_err());
        assert_eq!(database.undisturbed(read).unwrap().1.unwrap(), BTreeSet::from(["kept".to_owned()]));
    }
}

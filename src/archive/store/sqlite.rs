//! The catalog's file: an SQLite database of opaque values, which gives it transactions and locks.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use rusqlite::{Connection, ErrorCode, OptionalExtension, Transaction, TransactionBehavior, params};
use xxhash_rust::xxh3::xxh3_64_with_seed;
use zstd::bulk::{Compressor, Decompressor};

use super::{Bytes, Key};
use crate::archive::record::Section;
use crate::formats::saved_output;
use crate::input::Checksum;

/// SQLite's header has room for a program's mark.
const MARK: [u8; 4] = *b"abys";
const MARK_AT: usize = 68;
const PATIENCE: Duration = Duration::from_secs(20);

/// A group's row is never used again, so a run that still refers to a deleted group cannot be given another's values.
const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS build (hash INTEGER, last_row INTEGER);
    CREATE TABLE IF NOT EXISTS parts (id INTEGER PRIMARY KEY, value BLOB);";

/// A value's id is its kind, its group's row and its session's position, so values of one kind lie together.
const KIND_SHIFT: u32 = 58;
const ROW_SHIFT: u32 = 24;
const KINDS: i64 = 16;

/// A group's number in the catalog.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Row(std::num::NonZeroU32);

/// The values that a group has once. Its sessions' sections are the further kinds.
#[derive(Clone, Copy)]
pub enum Part {
    Listing,
    Ties,
    Header,
}

fn id(kind: i64, (Row(row), position): Key) -> i64 {
    kind << KIND_SHIFT | i64::from(row.get()) << ROW_SHIFT | position as i64
}

fn section_id(section: Section, key: Key) -> i64 {
    id(Part::Header as i64 + 1 + section as i64, key)
}

pub struct Database {
    connection: Connection,
    /// The highest row that had been given out when the catalog was opened.
    last_row: u32,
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

/// The checksum at a value's end also covers its id, since SQLite notices only damage to its own structure.
fn seal(value: &[u8], id: i64) -> [u8; 8] {
    xxh3_64_with_seed(value, id as u64).to_le_bytes()
}

fn unsealed(sealed: &[u8], id: i64) -> Result<&[u8]> {
    let value = sealed.split_last_chunk().filter(|(value, found)| seal(value, id) == **found);
    Ok(value.context("it is damaged")?.0)
}

/// Compresses sections, in parallel.
pub fn pack_all(sections: &[&[u8]]) -> Vec<Vec<u8>> {
    let pack =
        |compressor: &mut Compressor<'_>, bytes: &&[u8]| compressor.compress(bytes).expect("memory takes any write");
    sections.par_iter().with_min_len(64).map_init(Compressor::default, pack).collect()
}

pub fn unpack_all(packed: Vec<Option<Vec<u8>>>) -> Vec<Option<Bytes>> {
    let unpack = |decompressor: &mut Decompressor<'_>, packed: Option<Vec<u8>>| {
        let packed = packed?;
        let size = zstd::zstd_safe::get_frame_content_size(&packed).ok()??;
        Some(decompressor.decompress(&packed, size as usize).ok()?.into())
    };
    packed.into_par_iter().with_min_len(64).map_init(Decompressor::default, unpack).collect()
}

impl Database {
    /// Until [`Database::end_snapshot`], all reads see one state.
    pub fn open(path: &Path) -> Result<Database> {
        create_privately(path)?;
        let mut connection = Connection::open(std::path::absolute(path)?)?;
        connection.busy_timeout(PATIENCE)?;
        // What is deleted is overwritten, so that no title outlives its file.
        connection.pragma_update(None, "secure_delete", true)?;
        // Any change to the program may change what it learns of a file.
        let build = Checksum::of(&std::env::current_exe()?)?.hash as i64;
        if connection.pragma_query_value(None, "application_id", |row| row.get::<_, i32>(0))? == 0 {
            let setup = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            setup.pragma_update(None, "application_id", i32::from_be_bytes(MARK))?;
            setup.execute_batch(SCHEMA)?;
            setup.execute("INSERT INTO build SELECT ?, 0 WHERE NOT EXISTS (SELECT * FROM build)", [build])?;
            setup.commit()?;
        }
        connection.execute_batch("BEGIN")?;
        let made_by: i64 = connection.query_row("SELECT hash FROM build", [], |row| row.get(0))?;
        ensure!(made_by == build, "it is from another build of abyss");
        Ok(Database { last_row: last_row(&connection)?, connection })
    }

    /// Lets other runs write. From here on a section may be gone when it is asked for.
    pub fn end_snapshot(&self) -> Result<()> {
        Ok(self.connection.execute_batch("COMMIT")?)
    }

    /// Visits one part of every group.
    pub fn each(&self, part: Part, visit: &mut dyn FnMut(Row, &[u8])) -> Result<()> {
        let mut statement = self.connection.prepare("SELECT id, value FROM parts WHERE id >= ? AND id < ?")?;
        let mut rows = statement.query([part as i64, part as i64 + 1].map(|kind| kind << KIND_SHIFT))?;
        while let Some(found) = rows.next()? {
            let id: i64 = found.get(0)?;
            let value = unsealed(found.get_ref(1)?.as_blob()?, id)?;
            visit(Row(((id >> ROW_SHIFT) as u32).try_into()?), value);
        }
        Ok(())
    }

    pub fn header(&self, row: Row) -> Result<Bytes> {
        Ok(get(&self.connection, id(Part::Header as i64, (row, 0)))?.context("it is damaged")?.into())
    }

    /// One section of each record, still compressed.
    pub fn sections(&mut self, section: Section, keys: &[Key]) -> Result<Vec<Option<Vec<u8>>>> {
        let transaction = self.connection.transaction()?;
        // In the order of the file, each of its pages is read once.
        let mut ids: Vec<(i64, usize)> = keys.iter().map(|key| section_id(section, *key)).zip(0..).collect();
        ids.sort_unstable();
        let mut found = vec![None; keys.len()];
        for (id, position) in ids {
            found[position] = get(&transaction, id)?;
        }
        Ok(found)
    }

    /// Makes all of a change or none of it.
    pub fn write(&mut self, change: &mut dyn FnMut(&Writer<'_>) -> Result<()>) -> Result<()> {
        let transaction = self.connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let writer = Writer { is_overtaken: last_row(&transaction)? != self.last_row, transaction };
        change(&writer)?;
        Ok(writer.transaction.commit()?)
    }
}

fn last_row(connection: &Connection) -> Result<u32> {
    Ok(connection.query_row("SELECT last_row FROM build", [], |row| row.get(0))?)
}

fn get(connection: &Connection, id: i64) -> Result<Option<Vec<u8>>> {
    let sealed: Option<Vec<u8>> = connection
        .prepare_cached("SELECT value FROM parts WHERE id = ?")?
        .query_row([id], |row| row.get(0))
        .optional()?;
    sealed.map(|sealed| Ok(unsealed(&sealed, id)?.to_vec())).transpose()
}

pub struct Writer<'c> {
    transaction: Transaction<'c>,
    /// Groups have been added since the catalog was opened.
    pub is_overtaken: bool,
}

impl Writer<'_> {
    pub fn add_group(&self, listing: &[u8], ties: &[u8], header: &[u8]) -> Result<Row> {
        let next = "UPDATE build SET last_row = last_row + 1 RETURNING last_row";
        let row = Row(self.transaction.prepare_cached(next)?.query_row([], |row| row.get::<_, u32>(0))?.try_into()?);
        for (part, value) in [(Part::Listing, listing), (Part::Ties, ties), (Part::Header, header)] {
            let id = id(part as i64, (row, 0));
            self.transaction
                .prepare_cached("INSERT INTO parts VALUES (?, ?)")?
                .execute(params![id, [value, &seal(value, id)].concat()])?;
        }
        Ok(row)
    }

    pub fn relist(&self, row: Row, listing: &[u8]) -> Result<()> {
        self.put(row, id(Part::Listing as i64, (row, 0)), listing)
    }

    pub fn put_section(&self, section: Section, key: Key, packed: &[u8]) -> Result<()> {
        self.put(key.0, section_id(section, key), packed)
    }

    /// Does nothing if another run has deleted the group.
    fn put(&self, row: Row, own_id: i64, value: &[u8]) -> Result<()> {
        let values = params![own_id, [value, &seal(value, own_id)].concat(), id(Part::Header as i64, (row, 0))];
        self.transaction
            .prepare_cached("REPLACE INTO parts SELECT ?, ? WHERE EXISTS (SELECT 1 FROM parts WHERE id = ?)")?
            .execute(values)?;
        Ok(())
    }

    pub fn delete(&self, row: Row) -> Result<()> {
        let mut statement = self.transaction.prepare_cached("DELETE FROM parts WHERE id >= ?1 AND id < ?1 + ?2")?;
        for kind in 0..KINDS {
            statement.execute([id(kind, (row, 0)), 1 << ROW_SHIFT])?;
        }
        Ok(())
    }
}

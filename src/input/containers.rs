//! Unwraps a file, by its content, down to the texts inside: through compression and tar, in any nesting.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read};
use std::path::{Component, Path, PathBuf};

use super::database::{is_database_head, is_log_head, is_log_index, is_working_file};
use super::decompress::{Compression, Decompressor};
use super::fault::Fault;
use super::mapped::MappedContent;
use super::read_ahead::read_ahead;
use super::text::{Content, Text};
use super::walk::InputFile;
use super::whole_gzip;
use crate::session::ProblemKind;

/// The number of bytes that are peeked at, which is enough to reach the magic of a tar header.
const HEAD_BYTES: usize = 512;
/// Below this size, reading a file costs less than mapping it or starting a thread for it.
const SMALL_FILE_BYTES: u64 = 1 << 20;
const TAR_BLOCK_BYTES: u64 = 512;
/// The limit on nested compression and tar files, since a file can be made to decompress to itself.
const MAX_LAYERS: usize = 8;

type Visit<'v> = &'v mut dyn FnMut(Text<'_>);

pub fn is_compressed(head: &[u8]) -> bool {
    Compression::of(head).is_some()
}

/// Hands each text in `file` to `visit`.
pub fn read(file: &InputFile, visit: Visit<'_>) {
    let Err(error) = open(file, visit) else { return };
    if error.kind() == io::ErrorKind::NotFound && is_working_file(&file.path) {
        visit(Text { member: None, content: Content::Bytes(&mut io::empty()) });
    } else {
        visit(Text { member: None, content: Content::Refused(error.into()) });
    }
}

fn open(file: &InputFile, visit: Visit<'_>) -> io::Result<()> {
    let has_snapshot = file.snapshot.lock().is_ok_and(|snapshot| snapshot.is_some());
    if let Some(bytes) = &file.held {
        from_memory(bytes, visit);
    } else if has_snapshot {
        visit(Text { member: None, content: Content::Database(file) });
    } else if file.is_pipe {
        unwrap(&mut file.open_pipe()?, None, 0, visit);
    } else if is_log_index(&file.path) {
        // The index of a write-ahead log is not opened, because closing it would release this process's locks on its
        // database.
        visit(Text { member: None, content: Content::Bytes(&mut io::empty()) });
    } else {
        let mut opened = Peeked::new(File::open(&file.path)?);
        match Compression::of(opened.head()) {
            None if is_database_head(opened.head()) => {
                // Closing any handle of a file gives up the process's locks on it.
                drop(opened);
                visit(Text { member: None, content: Content::Database(file) });
            }
            // Plain files may be live and rewritten, so only compressed ones are mapped.
            None => unwrap(&mut opened, None, 0, visit),
            Some(_) if file.size <= SMALL_FILE_BYTES => {
                let mut bytes = Vec::with_capacity(file.size as usize + 1);
                opened.read_to_end(&mut bytes)?;
                from_memory(&bytes, visit);
            }
            Some(compression) => {
                let mut bytes = StopOnFailure(Some(MappedContent::new(opened.rest, compression)?));
                if rayon::current_num_threads() > 1 {
                    read_ahead(bytes, |bytes| unwrap(bytes, None, 1, visit));
                } else {
                    unwrap(&mut bytes, None, 1, visit);
                }
            }
        }
    }
    Ok(())
}

fn from_memory(mut bytes: &[u8], visit: Visit<'_>) {
    match Compression::of(bytes) {
        Some(_) if whole_gzip::inflate(bytes, |mut content| unwrap(&mut content, None, 1, visit)) => {}
        Some(compression) => unwrap(&mut Decompressor::new(bytes, compression), None, 1, visit),
        None => unwrap(&mut bytes, None, 0, visit),
    }
}

fn unwrap(bytes: &mut dyn Read, member: Option<&Path>, layers: usize, visit: Visit<'_>) {
    let mut bytes = Peeked::new(StopOnFailure(Some(bytes)));
    let mut refuse =
        |kind, message: String| visit(Text { member, content: Content::Refused(Fault::in_stream(kind, message)) });
    if layers > MAX_LAYERS {
        refuse(ProblemKind::OverLimit, format!("packed more than {MAX_LAYERS} layers deep; unpack it first"));
    } else if is_database_head(bytes.head()) {
        let message = "an SQLite database is read only as a plain file; unpack it, together with its -wal file";
        refuse(ProblemKind::Unsupported, message.to_owned());
    } else if is_log_head(bytes.head()) {
        visit(Text { member, content: Content::Bytes(&mut io::empty()) });
    } else if let Some((name, command)) = foreign_container(bytes.head()) {
        refuse(ProblemKind::Unsupported, format!("{name} files are not read; unpack it with `{command}` first"));
    } else if let Some(compression) = Compression::of(bytes.head()) {
        let buffered = BufReader::with_capacity(SMALL_FILE_BYTES as usize / 4, bytes);
        unwrap(&mut Decompressor::new(buffered, compression), member, layers + 1, visit);
    } else if bytes.head().get(257..263).is_some_and(|magic| magic == b"ustar\0" || magic == b"ustar ") {
        if let Err(fault) = unwrap_tar(&mut bytes, member, layers, visit) {
            visit(Text { member, content: Content::Refused(fault) });
        }
    } else {
        visit(Text { member, content: Content::Bytes(&mut bytes) });
    }
}

fn unwrap_tar(bytes: &mut dyn Read, outer: Option<&Path>, layers: usize, visit: Visit<'_>) -> Result<(), Fault> {
    let mut bytes = Counted { bytes, count: 0, has_ended: false };
    let truncated = || Fault::in_stream(ProblemKind::Truncated, "tar file ends early; any later members are lost");
    match unwrap_members(&mut bytes, outer, layers, visit).map_err(io::Error::downcast::<Fault>) {
        // Two blocks of zeros close a tar file, and nothing else shows that one was not cut between its members.
        Ok(members_end) if bytes.count.saturating_sub(members_end) >= 2 * TAR_BLOCK_BYTES => Ok(()),
        Ok(_) => Err(truncated()),
        Err(Ok(fault)) => Err(fault),
        Err(Err(_)) if bytes.has_ended => Err(truncated()),
        Err(Err(error)) => {
            Err(Fault::in_stream(ProblemKind::Corrupt, format!("tar file is corrupt ({error}); the rest is lost")))
        }
    }
}

/// Returns where the last member ends.
fn unwrap_members(bytes: &mut dyn Read, outer: Option<&Path>, layers: usize, visit: Visit<'_>) -> io::Result<u64> {
    let mut members_end = 0;
    let mut archive = tar::Archive::new(bytes);
    // Reading past the end marker finds tar files joined by `cat`, and reaches the checksum of the compression.
    archive.set_ignore_zeros(true);
    for entry in archive.entries()? {
        let mut entry = entry?;
        let is_sparse = entry.header().entry_type().is_gnu_sparse();
        let stored_bytes = if is_sparse { entry.header().entry_size()? } else { entry.size() };
        let padded_bytes = stored_bytes.div_ceil(TAR_BLOCK_BYTES).saturating_mul(TAR_BLOCK_BYTES);
        members_end = entry.raw_file_position().saturating_add(padded_bytes);
        if entry.header().entry_type().is_file() {
            let inner: PathBuf =
                entry.path()?.components().filter(|part| matches!(part, Component::Normal(_))).collect();
            unwrap(&mut entry, Some(&outer.unwrap_or(Path::new("")).join(inner)), layers + 1, visit);
        }
    }
    Ok(members_end)
}

/// The name of a container that is not read, and the command that unpacks it.
fn foreign_container(head: &[u8]) -> Option<(&'static str, &'static str)> {
    match head {
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Some(("zip", "unzip")),
        [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some(("xz", "xz -d")),
        [b'B', b'Z', b'h', b'1'..=b'9', ..] => Some(("bzip2", "bzip2 -d")),
        [b'7', b'z', 0xbc, 0xaf, ..] => Some(("7z", "7z x")),
        [0x04, 0x22, 0x4d, 0x18, ..] => Some(("lz4", "lz4 -d")),
        _ => None,
    }
}

/// A stream whose first bytes can be looked at before it is read.
struct Peeked<R> {
    head: Cursor<Vec<u8>>,
    /// An error met while peeking, which is returned once the head has been read.
    error: Option<io::Error>,
    rest: R,
}

impl<R: Read> Peeked<R> {
    fn new(mut rest: R) -> Self {
        let mut head = Vec::with_capacity(HEAD_BYTES);
        let error = (&mut rest).take(HEAD_BYTES as u64).read_to_end(&mut head).err();
        Peeked { head: Cursor::new(head), error, rest }
    }

    fn head(&self) -> &[u8] {
        self.head.get_ref()
    }
}

impl<R: Read> Read for Peeked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.head.read(buffer)? {
            0 => self.error.take().map_or_else(|| self.rest.read(buffer), Err),
            amount => Ok(amount),
        }
    }
}

/// A stream that knows how far it has been read.
struct Counted<'a> {
    bytes: &'a mut dyn Read,
    count: u64,
    has_ended: bool,
}

impl Read for Counted<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let amount = self.bytes.read(buffer)?;
        self.count += amount as u64;
        self.has_ended |= amount == 0 && !buffer.is_empty();
        Ok(amount)
    }
}

/// Ends a stream after an error of the system, which would come again for ever. Reading goes on after a [`Fault`].
struct StopOnFailure<R>(Option<R>);

impl<R: Read> Read for StopOnFailure<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.0.as_mut().map_or(Ok(0), |bytes| bytes.read(buffer));
        if let Err(error) = &read
            && error.kind() != io::ErrorKind::Interrupted
            && !error.get_ref().is_some_and(|cause| cause.is::<Fault>())
        {
            self.0 = None;
        }
        read
    }
}

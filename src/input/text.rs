//! The text of one file, of one member of a tar file or of a database, on its way to records.

use std::io::{self, BufWriter, Read, Write};
use std::path::Path;
use std::sync::atomic::Ordering;
use std::thread;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::database::{Database, disturbance};
use super::fault::Fault;
use super::limits::MAX_RECORD_BYTES;
use super::lines;
use super::records::Visitor;
use super::walk::InputFile;
use crate::session::lock;

/// The most that is read of a sidecar that is not JSON. Such a file is a few lines long.
const PLAIN_TEXT_BYTES: u64 = 64 << 10;
const PIPE_BYTES: usize = 64 << 10;

pub struct Text<'a> {
    /// The text's path inside its tar file, if it is a member of one.
    pub member: Option<&'a Path>,
    pub(super) content: Content<'a>,
}

pub(super) enum Content<'a> {
    Bytes(&'a mut dyn Read),
    Database(&'a InputFile),
    Refused(Fault),
}

impl Text<'_> {
    pub fn records(self, visitor: &mut dyn Visitor) {
        let read = match self.content {
            Content::Bytes(bytes) => split_bytes(bytes, visitor),
            Content::Database(file) => split_rows(file, visitor),
            Content::Refused(fault) => Err(fault),
        };
        if let Err(fault) = read {
            visitor.fault(fault, &[]);
        }
    }

    /// The whole content, as plain text.
    pub fn whole(self) -> Result<String, Fault> {
        match self.content {
            Content::Bytes(bytes) => lossy(bytes, MAX_RECORD_BYTES as u64),
            Content::Database(_) => Ok(String::new()),
            Content::Refused(fault) => Err(fault),
        }
    }
}

fn lossy(text: &mut dyn Read, most_bytes: u64) -> Result<String, Fault> {
    let mut bytes = Vec::new();
    text.take(most_bytes).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn split_bytes(bytes: &mut dyn Read, visitor: &mut dyn Visitor) -> Result<(), Fault> {
    let mut text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
    if visitor.takes_plain_text() {
        let record = serde_json::json!({"text": lossy(&mut text, PLAIN_TEXT_BYTES)?});
        lines::split(&mut record.to_string().as_bytes(), visitor);
    } else {
        lines::split(&mut text, visitor);
    }
    Ok(())
}

/// One thread selects the rows while this one parses them.
fn split_rows(file: &InputFile, visitor: &mut dyn Visitor) -> Result<(), Fault> {
    let mut snapshot = lock(&file.snapshot);
    let mut database = snapshot.take().map_or_else(|| Database::open(&file.path).map(Box::new), Ok)?;
    let Some(schema) = visitor.schemas().into_iter().find(|schema| database.has(schema)) else { return Ok(()) };
    let (mut rows, pipe) = io::pipe()?;
    let selecting = &mut *database;
    let outcome = thread::scope(|scope| {
        let selector = thread::Builder::new().spawn_scoped(scope, move || {
            let mut out = BufWriter::with_capacity(PIPE_BYTES, pipe);
            let written = selecting.write_rows(schema, None, &mut out);
            out.flush()?;
            written
        })?;
        lines::split(&mut rows, visitor);
        io::copy(&mut rows, &mut io::sink())?;
        selector.join().expect("selecting rows does not panic")
    });
    if database.is_disturbed() {
        file.is_disturbed.store(true, Ordering::Relaxed);
        return Err(disturbance());
    }
    // Events are found again by their position, so every later read must see the very same rows.
    *snapshot = database.is_live.then_some(database);
    outcome
}

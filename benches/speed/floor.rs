//! The least that any reader of the same files must do.

use std::cmp::Reverse;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use flate2::bufread::MultiGzDecoder;
use rayon::prelude::*;
use walkdir::WalkDir;

const BLOCK_BYTES: usize = 128 << 10;

/// The files under a path, each with its size, by name.
pub fn files(path: &Path) -> Result<Vec<(PathBuf, u64)>> {
    let mut files = Vec::new();
    for entry in WalkDir::new(path).sort_by_file_name() {
        let entry = entry?;
        if entry.file_type().is_file() {
            files.push((entry.path().to_owned(), entry.metadata()?.len()));
        }
    }
    Ok(files)
}

/// The main transcript of median size among those that have no subagents' folder.
pub fn median_transcript(folder: &Path) -> Result<PathBuf> {
    let mut files = files(&folder.join(".claude"))?;
    files.retain(|(path, _)| {
        let stem = path.to_str().and_then(|path| path.strip_suffix(".jsonl.gz"));
        stem.is_some_and(|stem| !stem.contains("agent-") && !Path::new(stem).exists())
    });
    files.sort_by_key(|(_, size)| *size);
    Ok(files.get(files.len() / 2).context("the corpus has no session without subagents")?.0.clone())
}

fn text(path: &Path) -> Result<Box<dyn BufRead>> {
    let file = BufReader::with_capacity(BLOCK_BYTES, File::open(path)?);
    Ok(match path.extension().and_then(|extension| extension.to_str()) {
        Some("gz") => Box::new(BufReader::with_capacity(BLOCK_BYTES, MultiGzDecoder::new(file))),
        Some("zst") => Box::new(BufReader::with_capacity(BLOCK_BYTES, zstd::Decoder::with_buffer(file)?)),
        _ => Box::new(file),
    })
}

pub fn inflate_file(path: &Path) -> Result<()> {
    let mut text = text(path)?;
    while let length @ 1.. = text.fill_buf()?.len() {
        text.consume(length);
    }
    Ok(())
}

/// Decompresses every file on all cores, the largest first, and throws the bytes away.
pub fn inflate(path: &Path) -> Result<()> {
    let mut files = files(path)?;
    files.sort_by_key(|(_, size)| Reverse(*size));
    files.iter().par_bridge().try_for_each(|(path, _)| inflate_file(path))
}

/// Decompresses every file and parses each line to simd-json's tape, with all buffers reused.
pub fn parse(path: &Path) -> Result<()> {
    files(path)?.par_iter().try_for_each(|(path, _)| {
        let (mut text, mut line) = (text(path)?, Vec::new());
        let (mut buffers, mut spare) = (simd_json::Buffers::default(), simd_json::Tape::null());
        while text.read_until(b'\n', &mut line)? > 0 {
            let mut tape = spare.reset();
            simd_json::fill_tape(&mut line, &mut buffers, &mut tape).map_err(io::Error::other)?;
            spare = tape.reset();
            line.clear();
        }
        Ok(())
    })
}

/// Selects every session, message and part of an OpenCode database, and throws them away.
pub fn select(path: &Path) -> Result<()> {
    let database = rusqlite::Connection::open(path)?;
    for table in ["session", "message", "part"] {
        let mut statement = database.prepare(&format!("SELECT * FROM {table}"))?;
        let columns = statement.column_count();
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            for column in 0..columns {
                std::hint::black_box(row.get::<_, rusqlite::types::Value>(column)?);
            }
        }
    }
    Ok(())
}

/// Asks for the size and the times of every file, on all cores.
pub fn list(folder: &Path) -> Result<()> {
    let mut folders = Vec::new();
    for entry in folder.read_dir()? {
        let entry = entry?;
        if entry.metadata()?.is_dir() {
            folders.push(entry.path());
        }
    }
    folders.par_iter().try_for_each(|folder| list(folder))
}

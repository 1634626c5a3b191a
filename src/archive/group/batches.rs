//! Cuts the files into batches, whose events are in memory together.
//!
//! Files that share something but lie in two batches are read again, so paths are used to guess which belong together.
//! A wrong guess costs time, and changes no result.

use std::path::is_separator;

use crate::archive::FileNo;
use crate::input::InputFile;

/// The size of a batch, in bytes of text. Once it has `ENOUGH_BYTES`, it ends with the current project's folder. Once
/// it has `TOO_MANY_BYTES`, it ends with the current session.
const ENOUGH_BYTES: u64 = 8 << 20;
const TOO_MANY_BYTES: u64 = 64 << 20;
const USUAL_COMPRESSION: u64 = 4;
/// A name with this many hex digits holds a UUID or a hash.
const ID_DIGITS: usize = 32;

/// The folder and the name that a file shares with the rest of its session, and with its copies in backups.
fn likely_session(file: &InputFile) -> (&[u8], &[u8]) {
    let parts: Vec<&[u8]> =
        file.path.as_os_str().as_encoded_bytes().split(|byte| is_separator(char::from(*byte))).collect();
    let has_id = |part: &&[u8]| part.iter().filter(|byte| byte.is_ascii_hexdigit()).count() >= ID_DIGITS;
    let session = parts.iter().rposition(has_id).unwrap_or(parts.len().saturating_sub(1));
    let part = |position: Option<usize>| position.and_then(|position| parts.get(position).copied()).unwrap_or_default();
    (part(session.checked_sub(1)), part(Some(session)).split(|byte| *byte == b'.').next().unwrap_or_default())
}

fn text_bytes(file: &InputFile) -> u64 {
    let is_plain = file.path.extension().is_some_and(|extension| extension == "jsonl" || extension == "json");
    file.size.saturating_mul(if is_plain { 1 } else { USUAL_COMPRESSION })
}

/// Whether a batch is small enough to be held with all its text.
pub fn fits_with_text(files: &[InputFile], batch: &[FileNo]) -> bool {
    batch.iter().map(|file| text_bytes(&files[*file])).fold(0, u64::saturating_add) <= 2 * TOO_MANY_BYTES
}

/// The batch with the largest file comes first, so that none is left to run alone.
pub fn batches(files: &[InputFile], chosen: &[FileNo]) -> Vec<Vec<FileNo>> {
    let mut sorted: Vec<_> = chosen.iter().map(|file| (likely_session(&files[*file]), *file)).collect();
    sorted.sort_unstable();
    let mut batches: Vec<Vec<FileNo>> = Vec::new();
    let mut bytes = u64::MAX;
    for project in sorted.chunk_by(|(a, _), (b, _)| a.0 == b.0) {
        for (position, session) in project.chunk_by(|(a, _), (b, _)| a == b).enumerate() {
            if bytes >= if position == 0 { ENOUGH_BYTES } else { TOO_MANY_BYTES } {
                batches.push(Vec::new());
                bytes = 0;
            }
            let last = batches.len() - 1;
            batches[last].extend(session.iter().map(|(_, file)| *file));
            bytes = session.iter().fold(bytes, |sum, (_, file)| sum.saturating_add(text_bytes(&files[*file])));
        }
    }
    batches.sort_by_cached_key(|batch| std::cmp::Reverse(batch.iter().map(|file| files[*file].size).max()));
    batches
}

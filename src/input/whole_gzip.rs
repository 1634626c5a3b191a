//! Inflates a small, sound gzip file in one go, which libdeflate does much faster than any streaming decoder.

use std::cell::Cell;

use memchr::memmem;

/// The largest content that is inflated in one go. Every thread can hold this much at once.
const MAX_INFLATED_BYTES: usize = 4 << 20;
/// The flag of a header that has a checksum of its own, which libdeflate would not verify.
const HEADER_CHECKSUM: u8 = 2;
/// A buffer is replaced once it is this much larger than the files that come.
const SLACK_BYTES: usize = 512 << 10;

thread_local! {
    static BUFFER: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

/// Runs `consume` on the content of `file` if that is exactly one undamaged member, and returns whether it did.
/// Anything else is for the streaming decoder.
pub fn inflate(file: &[u8], consume: impl FnOnce(&[u8])) -> bool {
    let Some(size) = size_of_sole_member(file).filter(|size| *size <= MAX_INFLATED_BYTES) else { return false };
    let mut buffer = BUFFER.take();
    if !(size..size + SLACK_BYTES).contains(&buffer.len()) {
        drop(buffer);
        buffer = vec![0; size];
    }
    let is_sound = libdeflater::Decompressor::new().gzip_decompress(file, &mut buffer[..size]) == Ok(size);
    if is_sound {
        consume(&buffer[..size]);
    }
    BUFFER.set(buffer);
    is_sound
}

/// libdeflate stops after the first member and does not say where. A member ends with its size, so if the first has
/// the size that the file ends with, and those bytes occur nowhere else, nothing follows it.
fn size_of_sole_member(file: &[u8]) -> Option<usize> {
    let ([0x1f, 0x8b, _, flags, ..], Some(size)) = (file, file.last_chunk::<4>()) else { return None };
    let is_sole = memmem::find(file, size) == Some(file.len() - size.len());
    (is_sole && flags & HEADER_CHECKSUM == 0).then_some(u32::from_le_bytes(*size) as usize)
}

//! Splits a text into lines, in blocks small enough to stay in the processor's cache.

use std::cell::Cell;
use std::io::{ErrorKind, Read};

use memchr::memchr2;

use super::limits::{MAX_RECORD_BYTES, reserve_for_record};
use super::memory_budget;
use super::records::{Ending, Framer, Visitor};

const BLOCK_BYTES: usize = 128 << 10;
/// A buffer that a long line grew beyond this is not kept for the next file.
const KEPT_BYTES: usize = 512 << 10;
/// Parsing takes up to twenty times the size of a record, so the visitor is asked before a larger one is gathered.
const LARGE_RECORD_BYTES: usize = 512 << 10;

thread_local! {
    static BUFFER: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

pub fn split(text: &mut dyn Read, visitor: &mut dyn Visitor) {
    // The turn is declared first, so that it is dropped after the buffers have been freed.
    let mut turn = None;
    let mut buffer = BUFFER.take();
    let mut framer = Framer::new(visitor);
    // The unfinished line is `buffer[..held]`.
    let mut held = 0;
    let mut has_asked = false;
    loop {
        if !has_asked && framer.unclosed_text().len() + held > LARGE_RECORD_BYTES {
            has_asked = true;
            if framer.is_passed_by(&buffer[..held], text) {
                return;
            }
        }
        if turn.is_none() && framer.unclosed_text().len() + held > memory_budget::LARGE_BYTES {
            turn = memory_budget::take_turn();
        }
        if held > MAX_RECORD_BYTES {
            framer.refuse_line(&buffer[..held]);
            held = 0;
        }
        if buffer.len() < held + BLOCK_BYTES {
            reserve_for_record(&mut buffer, BLOCK_BYTES);
            buffer.resize(held + BLOCK_BYTES, 0);
        }
        let end = match text.read(&mut buffer[held..held + BLOCK_BYTES]) {
            Ok(0) => break,
            Ok(amount) => held + amount,
            Err(error) if error.kind() == ErrorKind::Interrupted => continue,
            Err(error) => {
                framer.stream_broke(&buffer[..held], error.into());
                held = 0;
                continue;
            }
        };
        let mut start = 0;
        let mut searched = held;
        // A crash leaves runs of NUL bytes before, after or in place of a record, so they end a line too.
        while let Some(found) = memchr2(b'\n', 0, &buffer[searched..end]) {
            let stop = searched + found;
            let ending = if buffer[stop] == 0 { Ending::Nul } else { Ending::Newline };
            framer.line(&buffer[start..stop], ending);
            start = stop + buffer[stop..end].iter().take_while(|byte| **byte == 0).count().max(1);
            searched = start;
        }
        if start > 0 {
            buffer.copy_within(start..end, 0);
        }
        held = end - start;
    }
    framer.line(&buffer[..held], Ending::End);
    if buffer.len() <= KEPT_BYTES {
        BUFFER.set(buffer);
    }
}

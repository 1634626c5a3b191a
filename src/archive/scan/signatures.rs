//! Looks for the words that mark a format, in text that is not parsed.

use std::io::Read;

use memchr::memmem;

use crate::formats::FORMATS;

const BLOCK_BYTES: u64 = 128 << 10;
/// Blocks overlap by more than the longest word, so that none is missed where two blocks meet.
const OVERLAP_BYTES: usize = 64;

pub struct Signatures {
    /// For each signature, its words that have not been seen yet.
    missing: Vec<Vec<&'static str>>,
}

impl Signatures {
    pub fn new() -> Signatures {
        Signatures::of(false)
    }

    /// Those of the formats that a job's log can hold.
    pub fn of_printed_formats() -> Signatures {
        Signatures::of(true)
    }

    fn of(only_printed: bool) -> Signatures {
        let formats = FORMATS.iter().map(|format| format.info()).filter(|info| info.is_printed || !only_printed);
        let signatures = formats.flat_map(|info| info.signatures);
        Signatures { missing: signatures.map(|signature| signature.split(' ').collect()).collect() }
    }

    /// Whether `text`, with all that was shown before it, holds a signature.
    pub fn found_in(&mut self, text: &[u8]) -> bool {
        for words in &mut self.missing {
            words.retain(|word| memmem::find(text, word.as_bytes()).is_none());
        }
        self.missing.iter().any(Vec::is_empty)
    }

    /// Like `found_in`, for the `rest` of a text, whose `start` was the last thing shown.
    pub fn found_in_rest(&mut self, start: &[u8], rest: &mut dyn Read) -> bool {
        let mut block = start[start.len().saturating_sub(OVERLAP_BYTES)..].to_vec();
        loop {
            // A stream goes on after damage, and one that fails for good ends with the next read.
            let read = rest.take(BLOCK_BYTES).read_to_end(&mut block);
            if self.found_in(&block) {
                return true;
            }
            if matches!(read, Ok(0)) {
                return false;
            }
            block.drain(..block.len().saturating_sub(OVERLAP_BYTES));
        }
    }
}

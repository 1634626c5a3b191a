//! Leaves the insides of long strings out of a record, since most of a transcript is text that an index never reads.
//!
//! Only bytes that are sure to be valid inside a string are left out, and [`GAP`] stands in for them, which is invalid
//! anywhere else. So if the skimmed record parses, the whole one does too, to the same values but for those strings.

use fearless_simd::{Level, dispatch};

/// The character DEL.
pub const GAP: u8 = 0x7f;
/// A shorter record is mostly keys and ids.
pub const MIN_RECORD_BYTES: usize = 1200;

const BLOCK: usize = 64;
/// The longest escape, `\u0000`, less its backslash.
const ESCAPE_TAIL: usize = 5;

/// Appends `raw` to `skimmed`, and returns whether anything was left out.
pub fn skim(raw: &[u8], skimmed: &mut Vec<u8>) -> bool {
    dispatch!(Level::new(), _ => skim_inlined(raw, skimmed))
}

/// It is compiled once for each width of vector, and the processor's own is chosen at run time.
#[inline(always)]
fn skim_inlined(raw: &[u8], skimmed: &mut Vec<u8>) -> bool {
    let can_cut = |at: &usize| !is_continuation(raw[*at]) && !raw[at - ESCAPE_TAIL..*at].contains(&b'\\');
    let mut copied = 0;
    let mut end = ESCAPE_TAIL;
    while end < raw.len() {
        let start = end;
        while let Some(block) = raw[end - 2..].first_chunk()
            && is_text_block(block)
        {
            end += BLOCK;
        }
        if end - start >= 2 * BLOCK
            && let Some(from) = (start..start + BLOCK).find(can_cut)
            && let Some(to) = (end - BLOCK..end).rfind(can_cut)
        {
            skimmed.extend_from_slice(&raw[copied..from]);
            skimmed.push(GAP);
            copied = to;
        }
        end += BLOCK;
    }
    skimmed.extend_from_slice(&raw[copied..]);
    copied > 0
}

fn is_continuation(byte: u8) -> bool {
    byte & 0xc0 == 0x80
}

/// Whether a block, given with the two bytes before it, surely neither ends a string nor spoils it.
///
/// It has no branches, so that it compiles to vector instructions.
#[inline(always)]
fn is_text_block(bytes: &[u8; BLOCK + 2]) -> bool {
    let mut doubts = 0;
    for at in 0..BLOCK {
        let is_after_escape = bytes[at] == b'\\';
        let is_escaped = bytes[at + 1] == b'\\';
        let byte = bytes[at + 2];
        let is_quote = byte == b'"';
        let is_usual_escape =
            (byte == b'n') | (byte == b't') | (byte == b'r') | (byte == b'\\') | (is_quote & !is_after_escape);
        doubts |= u8::from((byte < b' ') | (is_escaped & !is_usual_escape) | (!is_escaped & is_quote));
    }
    doubts == 0
}

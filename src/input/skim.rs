//! Leaves the insides of long strings out of a record, since most of a transcript is text that an index never reads.
//!
//! Only bytes that are sure to be valid inside a string are left out, and [`GAP`] stands in for them, which is invalid
//! anywhere else. So if the skimmed record parses, the whole one does too, to the same values but for those strings.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

/// The character DEL, which stands in for the bytes that are left out.
pub const GAP: u8 = 0x7f;
/// A record shorter than this is not skimmed, since it is mostly keys and ids.
pub const MIN_RECORD_BYTES: usize = 1200;
/// A text shorter than this is kept whole. It may be a path or a prompt, and looking at a text with a gap costs a
/// second read.
const MIN_TEXT_BYTES: usize = 192;

const BLOCK: usize = 64;
/// The longest escape, `\u0000`, less its backslash.
const ESCAPE_TAIL: usize = 5;

/// Where the text goes on after a gap.
pub struct Seam {
    pub in_skimmed: usize,
    pub in_raw: usize,
}

/// Writes `raw` to `skimmed`, with a seam for each gap. Both lists start empty.
pub fn skim(raw: &[u8], skimmed: &mut Vec<u8>, seams: &mut Vec<Seam>) {
    dispatch!(Level::new(), simd => skim_with(simd, raw, skimmed, seams))
}

/// The body of [`skim`], which is compiled once for each width of vector. The processor's width is chosen at run time.
#[inline(always)]
fn skim_with<S: Simd>(simd: S, raw: &[u8], skimmed: &mut Vec<u8>, seams: &mut Vec<Seam>) {
    let can_cut = |at: &usize| !is_continuation(raw[*at]) && !raw[at - ESCAPE_TAIL..*at].contains(&b'\\');
    let mut copied = 0;
    let mut leave_out = |text: Range<usize>| {
        if text.len() >= MIN_TEXT_BYTES
            && let Some(from) = text.clone().find(can_cut)
            && let Some(to) = text.clone().rfind(can_cut)
        {
            skimmed.extend_from_slice(&raw[copied..from]);
            skimmed.push(GAP);
            seams.push(Seam { in_skimmed: skimmed.len(), in_raw: to });
            copied = to;
        }
    };
    let mut text_start = ESCAPE_TAIL;
    let mut at = ESCAPE_TAIL;
    while let Some(block) = raw.get(at - 2..).and_then(<[u8]>::first_chunk) {
        let doubts = doubts(simd, block);
        if doubts != 0 {
            leave_out(text_start..at + doubts.trailing_zeros() as usize);
            text_start = at + BLOCK - doubts.leading_zeros() as usize;
        }
        at += BLOCK;
    }
    leave_out(text_start..at);
    skimmed.extend_from_slice(&raw[copied..]);
}

fn is_continuation(byte: u8) -> bool {
    byte & 0xc0 == 0x80
}

/// A bit for each byte of a block that may end a string or spoil it. The block comes with the two bytes before it.
#[inline(always)]
fn doubts<S: Simd>(simd: S, bytes: &[u8; BLOCK + 2]) -> u64 {
    let is_after_escape = u8x64::from_slice(simd, &bytes[..BLOCK]).simd_eq(b'\\');
    let is_escaped = u8x64::from_slice(simd, &bytes[1..=BLOCK]).simd_eq(b'\\');
    let byte = u8x64::from_slice(simd, &bytes[2..]);
    let is_quote = byte.simd_eq(b'"');
    let is_usual_escape = byte.simd_eq(b'n')
        | byte.simd_eq(b't')
        | byte.simd_eq(b'r')
        | byte.simd_eq(b'\\')
        | (is_quote & !is_after_escape);
    (byte.simd_lt(b' ') | (is_escaped & !is_usual_escape) | (!is_escaped & is_quote)).to_bitmask()
}

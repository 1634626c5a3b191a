//! The run's mask, which even an error message must pass, and the count of its markers in the output.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::{Mutex, OnceLock};

use memchr::memmem;

use super::flags::Global;
use crate::session::{MARKER, Mask, lock};

/// No marker is this long.
const MARKER_BYTES: usize = 32;

static MASK: OnceLock<Mask> = OnceLock::new();
static PATTERNS: OnceLock<Vec<String>> = OnceLock::new();
static MARKERS: Mutex<BTreeMap<String, u64>> = Mutex::new(BTreeMap::new());

pub fn set_mask(global: &Global, withholds_text: bool) {
    PATTERNS.get_or_init(|| global.redact_pattern.iter().map(ToString::to_string).collect());
    if global.redact || !global.redact_pattern.is_empty() || withholds_text {
        MASK.get_or_init(|| Mask::new(&global.redact_pattern, withholds_text));
    }
}

pub fn mask() -> &'static Mask {
    MASK.get_or_init(Mask::default)
}

/// The user's own patterns, which tell one mask from another.
pub fn patterns() -> &'static [String] {
    PATTERNS.get().map_or(&[], Vec::as_slice)
}

pub fn summary() -> String {
    let counts: Vec<String> = lock(&MARKERS).iter().map(|(kind, count)| format!("{count} {kind}")).collect();
    let counts = if counts.is_empty() { "nothing".to_owned() } else { counts.join(", ") };
    format!("Redacted: {counts}. Patterns cannot catch everything; read before you share.")
}

/// Counts the markers in what passes through.
pub struct Counting<W> {
    out: W,
    /// The end of what has been written, in which a marker may have begun.
    unread: Vec<u8>,
}

impl<W> Counting<W> {
    pub fn new(out: W) -> Self {
        Counting { out, unread: Vec::new() }
    }

    fn count_before(&mut self, end: usize) {
        for start in memmem::find_iter(&self.unread, MARKER).take_while(|start| *start < end) {
            let rest = self.unread[start + MARKER.len()..].iter().take(MARKER_BYTES - MARKER.len());
            let kind: String =
                rest.map(|byte| char::from(*byte)).take_while(|c| c.is_ascii_lowercase() || *c == '-').collect();
            // A marker that a narrow table has cut short is not counted, since its kind is incomplete.
            if matches!(self.unread.get(start + MARKER.len() + kind.len()), Some(b']' | b'\\')) {
                *lock(&MARKERS).entry(kind).or_default() += 1;
            }
        }
        self.unread.drain(..end);
    }
}

impl<W: Write> Write for Counting<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.out.write(bytes)?;
        self.unread.extend(&bytes[..written]);
        self.count_before(self.unread.len().saturating_sub(MARKER_BYTES));
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.count_before(self.unread.len());
        self.out.flush()
    }
}

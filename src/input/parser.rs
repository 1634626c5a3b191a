//! Turns the bytes of one record into [`Json`], with buffers that are reused.

use std::cell::{Cell, OnceCell};
use std::ptr;
use std::sync::LazyLock;

use encoding_rs::UTF_8;
use memchr::memchr;
use regex::{Captures, Regex};
use serde::Deserialize;
use serde_bytes::ByteBuf;
use simd_json::{Buffers, INPUT_PADDING, Node, Tape};

use super::json::Json;
use super::limits::MAX_DEPTH;
use super::skim::{self, GAP, Seam};

/// Looks into JSON that a record holds in a string. Text that is not JSON reads as nothing.
pub fn with_json<T>(text: &str, look: impl FnOnce(Json<'_>) -> T) -> T {
    let mut look = Some(look);
    let mut seen = None;
    if text.trim_start().starts_with(['{', '[']) {
        Parser::default().parse(text.as_bytes(), false, |json| seen = look.take().map(|look| look(json))).ok();
    }
    seen.or_else(|| look.map(|look| look(Json::default()))).expect("looked exactly once")
}

/// What parsing allocates, reused from record to record and from file to file.
struct Scratch {
    text: Vec<u8>,
    seams: Vec<Seam>,
    buffers: Buffers,
    tape: Tape<'static>,
}

/// Buffers that a long record grew beyond this are not kept for the next file.
const KEPT_BYTES: usize = 256 << 10;

thread_local! {
    static SPARE: Cell<Vec<Scratch>> = const { Cell::new(Vec::new()) };
}

#[derive(Default)]
pub(super) struct Parser(Option<Scratch>);

impl Parser {
    /// Parses one record. `skims` changes only the speed: skimming pays where few of the long strings are looked at.
    pub fn parse(&mut self, raw: &[u8], skims: bool, mut visit: impl FnMut(Json<'_>)) -> simd_json::Result<()> {
        let scratch = self.0.get_or_insert_with(|| {
            let mut spare = SPARE.take();
            let scratch = spare.pop();
            SPARE.set(spare);
            scratch.unwrap_or_else(|| Scratch {
                text: Vec::new(),
                seams: Vec::new(),
                buffers: Buffers::with_max_depth(0, MAX_DEPTH),
                tape: Tape::null(),
            })
        });
        if skims && raw.len() >= skim::MIN_RECORD_BYTES && scratch.parse(raw, true, &mut visit).is_ok() {
            return Ok(());
        }
        scratch.parse(raw, false, &mut visit).or_else(|error| match repair(raw) {
            Some(repaired) => scratch.parse(repaired.as_bytes(), false, &mut visit),
            None => Err(error),
        })
    }
}

impl Drop for Parser {
    fn drop(&mut self) {
        let mut spare = SPARE.take();
        spare.extend(self.0.take().filter(|scratch| scratch.text.capacity() <= KEPT_BYTES));
        SPARE.set(spare);
    }
}

impl Scratch {
    fn parse(&mut self, raw: &[u8], skims: bool, visit: &mut impl FnMut(Json<'_>)) -> simd_json::Result<()> {
        // Strings are unescaped in place, so the parser gets a copy.
        self.text.clear();
        self.seams.clear();
        if skims {
            skim::skim(raw, &mut self.text, &mut self.seams);
        } else {
            self.text.reserve(raw.len() + INPUT_PADDING);
            self.text.extend_from_slice(raw);
        }
        let length = self.text.len();
        self.text.extend_from_slice(&[0; INPUT_PADDING]);
        let start = self.text.as_ptr().addr();
        let mut tape = std::mem::replace(&mut self.tape, Tape(Vec::new())).reset();
        let parsed = simd_json::fill_tape_padded(&mut self.text, length, &mut self.buffers, &mut tape);
        if parsed.is_ok() {
            let skimmed = Skimmed { raw, nodes: &tape.0, start, seams: &self.seams, strings: OnceCell::new() };
            visit(Json { nodes: &tape.0, skimmed: (!self.seams.is_empty()).then_some(&skimmed) });
        }
        self.tape = tape.reset();
        parsed
    }
}

/// A record that was parsed with gaps in its long strings. A string that a reader looks at is read again, whole.
pub(super) struct Skimmed<'a> {
    raw: &'a [u8],
    nodes: &'a [Node<'a>],
    /// The address of the skimmed text. Strings are unescaped in place, so each still starts where it did.
    start: usize,
    seams: &'a [Seam],
    /// The whole strings that have been read again, with a cell for each node.
    strings: OnceCell<Box<[OnceCell<Box<str>>]>>,
}

impl Skimmed<'_> {
    /// All of the string that `node` gives as `text`.
    pub fn whole<'s>(&'s self, node: &Node<'_>, text: &'s str) -> &'s str {
        if memchr(GAP, text.as_bytes()).is_none() {
            return text;
        }
        let strings = self.strings.get_or_init(|| vec![OnceCell::new(); self.nodes.len()].into());
        let position = (ptr::from_ref(node).addr() - self.nodes.as_ptr().addr()) / size_of::<Node<'_>>();
        strings[position].get_or_init(|| self.read_again(text))
    }

    fn read_again(&self, text: &str) -> Box<str> {
        let quote = text.as_ptr().addr() - self.start - 1;
        let earlier = &self.seams[..self.seams.partition_point(|seam| seam.in_skimmed <= quote)];
        let left_out = earlier.last().map_or(0, |seam| seam.in_raw - seam.in_skimmed);
        let mut rest = serde_json::Deserializer::from_slice(&self.raw[quote + left_out..]);
        let bytes = ByteBuf::deserialize(&mut rest);
        debug_assert!(bytes.is_ok(), "only what is valid in a string is left out");
        UTF_8.decode_without_bom_handling(bytes.as_ref().map_or(text.as_bytes(), |bytes| bytes)).0.into()
    }
}

/// Replaces invalid UTF-8 and lone surrogates, which agents write when they cut text inside a character.
fn repair(raw: &[u8]) -> Option<String> {
    // Escaped backslashes and whole pairs are matched only to step over them.
    static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\\\\|\\u(?i-u:d[89ab][0-9a-f]{2})\\u(?i-u:d[c-f][0-9a-f]{2})|\\u(?i-u:d[89a-f][0-9a-f]{2})")
            .expect("a valid pattern")
    });
    let text = String::from_utf8_lossy(raw);
    let keep_or_replace =
        |found: &Captures<'_>| if found[0].len() == 6 { "\u{fffd}".to_owned() } else { found[0].to_owned() };
    let repaired = ESCAPES.replace_all(&text, keep_or_replace);
    (repaired.as_bytes() != raw).then(|| repaired.into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// All that a reader could see of a record, and whether it was skimmed.
    fn read(raw: &[u8], skims: bool) -> (Option<(String, u64)>, bool) {
        let mut seen = None;
        let mut has_gaps = false;
        let look = |json: Json<'_>| {
            (seen, has_gaps) = (Some((json.to_text().into_owned(), json.fingerprint(0))), json.skimmed.is_some());
        };
        Parser::default().parse(raw, skims, look).ok();
        (seen, has_gaps)
    }

    #[test]
    fn skimming_changes_neither_a_record_nor_whether_it_is_valid() {
        let in_string = r#"\n \t \r \" \\ \\\" \\n \/ \u00e9 \ud83d\ude00 é 缓 😀"#.split(' ');
        let valid: Vec<_> =
            in_string.chain(["\x7f", r#"","key":""#, r#"","key":[1],"":""#]).map(str::as_bytes).collect();
        let spoiling: [&[u8]; 9] = [b"\\ud83d", b"\"", b"\\", b"\\x", b"\\u12", b"\t", b"\x01", b"\xff", b"\xe7\xbc"];
        let mut random = fastrand::Rng::with_seed(7);
        let mut skimmed = 0;
        let mut refused = 0;
        for _ in 0..2000 {
            let mut raw = b"{\"text\":\"".to_vec();
            while raw.len() < 2 * skim::MIN_RECORD_BYTES {
                raw.extend(std::iter::repeat_n(b'a', random.usize(..150) * random.usize(..3)));
                raw.extend(
                    if random.u8(..40) == 0 { random.choice(spoiling) } else { random.choice(&valid).copied() }
                        .unwrap(),
                );
            }
            raw.extend(b"\"}");
            let (whole, _) = read(&raw, false);
            let (seen, has_gaps) = read(&raw, true);
            assert_eq!(seen, whole, "{}", raw.escape_ascii());
            (skimmed, refused) = (skimmed + u32::from(has_gaps), refused + u32::from(whole.is_none()));
        }
        assert!(skimmed > 300 && refused > 300, "{skimmed} were skimmed and {refused} refused");
    }

    #[test]
    fn a_long_run_outside_any_string_is_not_left_out() {
        let numbers = format!("{{\"list\":[{}1],\"after\":2}}", "12,".repeat(1000));
        assert_eq!(read(numbers.as_bytes(), true).0.unwrap().0, numbers);
    }
}

//! Parsed JSON, borrowed from simd-json's tape.
//!
//! Agents change the types of their fields between versions, so nothing here fails on an unexpected one: a missing
//! key, a null and a value of another type all read as nothing, and the rest of the record still counts.

use std::borrow::Cow;
use std::cell::Cell;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::{Serialize, Serializer};
use simd_json::{Buffers, INPUT_PADDING, Node, StaticNode, Tape};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::MAX_DEPTH;

/// One value, or nothing.
#[derive(Clone, Copy, Default)]
pub struct Json<'a>(&'a [Node<'a>]);

impl<'a> Json<'a> {
    /// Splits the first value off a run of nodes.
    #[inline]
    fn split_first(nodes: &mut &'a [Node<'a>]) -> Option<Json<'a>> {
        let length = match nodes.first()? {
            Node::Object { count, .. } | Node::Array { count, .. } => count + 1,
            Node::String(_) | Node::Static(_) => 1,
        };
        nodes.split_off(..length).map(Json)
    }

    #[inline]
    pub fn entries(self) -> impl Iterator<Item = (&'a str, Json<'a>)> {
        let mut nodes = if self.is_object() { &self.0[1..] } else { &[] };
        std::iter::from_fn(move || {
            let Node::String(key) = nodes.split_off_first()? else { return None };
            Some((*key, Json::split_first(&mut nodes)?))
        })
    }

    #[inline]
    pub fn items(self) -> impl Iterator<Item = Json<'a>> + Clone {
        let mut nodes = if self.is_array() { &self.0[1..] } else { &[] };
        std::iter::from_fn(move || Json::split_first(&mut nodes))
    }

    #[inline]
    pub fn get(self, key: &str) -> Json<'a> {
        self.entries().find(|(name, _)| *name == key).map(|(_, value)| value).unwrap_or_default()
    }

    /// The number of an array's items.
    pub fn len(self) -> usize {
        if let Some(Node::Array { len, .. }) = self.0.first() { *len } else { 0 }
    }

    /// This value, or `other` if it is absent or null.
    pub fn or(self, other: Json<'a>) -> Json<'a> {
        if self.is_some() { self } else { other }
    }

    /// Whether the key is there at all, even with a null.
    pub fn exists(self) -> bool {
        !self.0.is_empty()
    }

    pub fn is_some(self) -> bool {
        !matches!(self.0.first(), None | Some(Node::Static(StaticNode::Null)))
    }

    pub fn is_object(self) -> bool {
        matches!(self.0.first(), Some(Node::Object { .. }))
    }

    pub fn is_array(self) -> bool {
        matches!(self.0.first(), Some(Node::Array { .. }))
    }

    pub fn is_true(self) -> bool {
        self.bool() == Some(true)
    }

    /// Whether this is the very value `other`, and not just an equal one.
    pub fn is(self, other: Json<'_>) -> bool {
        std::ptr::addr_eq(self.0, other.0)
    }

    pub fn bool(self) -> Option<bool> {
        if let [Node::Static(StaticNode::Bool(value))] = self.0 { Some(*value) } else { None }
    }

    #[inline]
    pub fn str(self) -> Option<&'a str> {
        if let [Node::String(text)] = self.0 { Some(text) } else { None }
    }

    /// The string, or an empty one.
    #[inline]
    pub fn text(self) -> &'a str {
        self.str().unwrap_or_default()
    }

    pub fn nonempty(self) -> Option<&'a str> {
        self.str().filter(|text| !text.is_empty())
    }

    pub fn float(self) -> Option<f64> {
        match self.0 {
            [Node::Static(StaticNode::F64(number))] => Some(*number),
            [Node::Static(StaticNode::I64(number))] => Some(*number as f64),
            [Node::Static(StaticNode::U64(number))] => Some(*number as f64),
            _ => None,
        }
    }

    /// A whole number, also when a tool has rewritten it as `12.0`.
    #[inline]
    pub fn int(self) -> Option<i64> {
        match self.0 {
            [Node::Static(StaticNode::I64(number))] => Some(*number),
            [Node::Static(StaticNode::U64(number))] => i64::try_from(*number).ok(),
            _ => self.float().filter(|number| number.fract() == 0.0 && number.abs() < 9e15).map(|number| number as i64),
        }
    }

    /// A string as it is, and any other value as compact JSON.
    pub fn to_text(self) -> Cow<'a, str> {
        self.str().map_or_else(|| Cow::Owned(serde_json::to_string(&self).unwrap_or_default()), Cow::Borrowed)
    }

    /// A hash that spacing, escaping and the order of keys do not change.
    pub fn fingerprint(self, seed: u64) -> u64 {
        match self.0.first() {
            Some(Node::Object { .. }) => self.entries().fold(seed, |sum, (key, value)| {
                sum.wrapping_add(value.fingerprint(xxh3_64_with_seed(key.as_bytes(), seed)))
            }),
            Some(Node::Array { .. }) => self.items().fold(seed, |seed, item| item.fingerprint(seed)),
            Some(Node::String(text)) => xxh3_64_with_seed(text.as_bytes(), seed),
            _ => {
                let number = self.float().or(self.bool().map(f64::from)).unwrap_or(f64::NAN);
                xxh3_64_with_seed(&number.to_le_bytes(), seed)
            }
        }
    }
}

/// Binds several keys of an object in one pass over it: `fields!(json; kind = "type", id = "uuid");`.
macro_rules! fields {
    ($json:expr; $($name:ident = $key:literal),+ $(,)?) => {
        $(let mut $name = $crate::input::Json::default();)+
        for (key, value) in $json.entries() {
            match key {
                $($key => $name = value,)+
                _ => {}
            }
        }
    };
}
pub(crate) use fields;

impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.first() {
            Some(Node::Object { .. }) => serializer.collect_map(self.entries()),
            Some(Node::Array { .. }) => serializer.collect_seq(self.items()),
            Some(Node::String(text)) => serializer.serialize_str(text),
            Some(Node::Static(StaticNode::Bool(value))) => serializer.serialize_bool(*value),
            Some(Node::Static(StaticNode::I64(number))) => serializer.serialize_i64(*number),
            Some(Node::Static(StaticNode::U64(number))) => serializer.serialize_u64(*number),
            Some(Node::Static(StaticNode::F64(number))) => serializer.serialize_f64(*number),
            Some(Node::Static(StaticNode::Null)) | None => serializer.serialize_unit(),
        }
    }
}

/// Looks into JSON that a record holds in a string. Text that is not JSON reads as nothing.
pub fn with_json<T>(text: &str, look: impl FnOnce(Json<'_>) -> T) -> T {
    let (mut look, mut seen) = (Some(look), None);
    if text.trim_start().starts_with(['{', '[']) {
        Parser::default().parse(text.as_bytes(), |json| seen = look.take().map(|look| look(json))).ok();
    }
    seen.or_else(|| look.map(|look| look(Json::default()))).expect("looked exactly once")
}

/// What parsing allocates, reused from record to record and from file to file.
struct Scratch {
    text: Vec<u8>,
    buffers: Buffers,
    tape: Tape<'static>,
}

/// Buffers that a long record grew beyond this are not kept for the next file.
const KEPT_BYTES: usize = 2 << 20;

thread_local! {
    static SPARE: Cell<Vec<Scratch>> = const { Cell::new(Vec::new()) };
}

#[derive(Default)]
pub(super) struct Parser(Option<Scratch>);

impl Parser {
    pub fn parse(&mut self, raw: &[u8], mut visit: impl FnMut(Json<'_>)) -> simd_json::Result<()> {
        let scratch = self.0.get_or_insert_with(|| {
            let mut spare = SPARE.take();
            let scratch = spare.pop();
            SPARE.set(spare);
            scratch.unwrap_or_else(|| Scratch {
                text: Vec::new(),
                buffers: Buffers::with_max_depth(0, MAX_DEPTH),
                tape: Tape::null(),
            })
        });
        scratch.parse(raw, &mut visit).or_else(|error| match repair(raw) {
            Some(repaired) => scratch.parse(repaired.as_bytes(), &mut visit),
            None => Err(error),
        })
    }
}

impl Drop for Parser {
    fn drop(&mut self) {
        let mut spare = SPARE.take();
        spare.extend(self.0.take().filter(|scratch| scratch.text.len() <= KEPT_BYTES));
        SPARE.set(spare);
    }
}

impl Scratch {
    fn parse(&mut self, raw: &[u8], visit: &mut impl FnMut(Json<'_>)) -> simd_json::Result<()> {
        // Strings are unescaped in place, so the parser gets a copy.
        let padded = raw.len() + INPUT_PADDING;
        if self.text.len() < padded {
            self.text.resize(padded, 0);
        }
        self.text[..raw.len()].copy_from_slice(raw);
        let mut tape = std::mem::replace(&mut self.tape, Tape(Vec::new())).reset();
        let parsed = simd_json::fill_tape_padded(&mut self.text[..padded], raw.len(), &mut self.buffers, &mut tape);
        if parsed.is_ok() {
            visit(Json(&tape.0));
        }
        self.tape = tape.reset();
        parsed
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

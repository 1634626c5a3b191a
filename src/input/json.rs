//! Parsed JSON, borrowed from simd-json's tape.
//!
//! Agents change the types of their fields between versions, so nothing here fails on an unexpected one: a missing
//! key, a null and a value of another type all read as nothing, and the rest of the record still counts.

use std::borrow::Cow;

use serde::{Serialize, Serializer};
use simd_json::{Node, StaticNode};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::parser::Skimmed;

/// One value, or nothing.
#[derive(Clone, Copy, Default)]
pub struct Json<'a> {
    pub(super) nodes: &'a [Node<'a>],
    /// Where to find the value's whole strings, if its record was skimmed.
    pub(super) skimmed: Option<&'a Skimmed<'a>>,
}

impl<'a> Json<'a> {
    /// Splits the first value off a run of nodes of the same record.
    #[inline]
    fn split_first(self, nodes: &mut &'a [Node<'a>]) -> Option<Json<'a>> {
        let length = match nodes.first()? {
            Node::Object { count, .. } | Node::Array { count, .. } => count + 1,
            Node::String(_) | Node::Static(_) => 1,
        };
        Some(Json { nodes: nodes.split_off(..length)?, ..self })
    }

    /// An object's keys and values. In a skimmed record, a key that is far longer than any name may have a gap.
    #[inline]
    pub fn entries(self) -> impl Iterator<Item = (&'a str, Json<'a>)> {
        let mut nodes = if self.is_object() { &self.nodes[1..] } else { &[] };
        std::iter::from_fn(move || {
            let Node::String(key) = nodes.split_off_first()? else { return None };
            Some((*key, self.split_first(&mut nodes)?))
        })
    }

    fn whole_entries(self) -> impl Iterator<Item = (&'a str, Json<'a>)> {
        let mut nodes = if self.is_object() { &self.nodes[1..] } else { &[] };
        std::iter::from_fn(move || Some((self.split_first(&mut nodes)?.text(), self.split_first(&mut nodes)?)))
    }

    #[inline]
    pub fn items(self) -> impl Iterator<Item = Json<'a>> + Clone {
        let mut nodes = if self.is_array() { &self.nodes[1..] } else { &[] };
        std::iter::from_fn(move || self.split_first(&mut nodes))
    }

    #[inline]
    pub fn get(self, key: &str) -> Json<'a> {
        self.entries().find(|(name, _)| *name == key).map(|(_, value)| value).unwrap_or_default()
    }

    /// The number of an array's items.
    pub fn len(self) -> usize {
        if let Some(Node::Array { len, .. }) = self.nodes.first() { *len } else { 0 }
    }

    /// This value, or `other` if it is absent or null.
    pub fn or(self, other: Json<'a>) -> Json<'a> {
        if self.is_some() { self } else { other }
    }

    /// Whether the key is there at all, even with a null.
    pub fn exists(self) -> bool {
        !self.nodes.is_empty()
    }

    pub fn is_some(self) -> bool {
        !matches!(self.nodes.first(), None | Some(Node::Static(StaticNode::Null)))
    }

    pub fn is_object(self) -> bool {
        matches!(self.nodes.first(), Some(Node::Object { .. }))
    }

    pub fn is_array(self) -> bool {
        matches!(self.nodes.first(), Some(Node::Array { .. }))
    }

    pub fn is_true(self) -> bool {
        self.bool() == Some(true)
    }

    /// Whether this is the very value `other`, and not just an equal one.
    pub fn is(self, other: Json<'_>) -> bool {
        std::ptr::addr_eq(self.nodes, other.nodes)
    }

    pub fn bool(self) -> Option<bool> {
        if let [Node::Static(StaticNode::Bool(value))] = self.nodes { Some(*value) } else { None }
    }

    #[inline]
    pub fn str(self) -> Option<&'a str> {
        let [node @ Node::String(text)] = self.nodes else { return None };
        Some(self.skimmed.map_or(text, |skimmed| skimmed.whole(node, text)))
    }

    /// The string, or an empty one.
    #[inline]
    pub fn text(self) -> &'a str {
        self.str().unwrap_or_default()
    }

    pub fn nonempty(self) -> Option<&'a str> {
        self.str().filter(|text| !text.is_empty())
    }

    /// A number, also when a tool has put it in quotes.
    pub fn float(self) -> Option<f64> {
        match self.nodes {
            [Node::Static(StaticNode::F64(number))] => Some(*number),
            [Node::Static(StaticNode::I64(number))] => Some(*number as f64),
            [Node::Static(StaticNode::U64(number))] => Some(*number as f64),
            _ => self.str()?.parse().ok().filter(|number: &f64| number.is_finite()),
        }
    }

    /// A whole number, also when a tool has rewritten it as `12.0`.
    #[inline]
    pub fn int(self) -> Option<i64> {
        match self.nodes {
            [Node::Static(StaticNode::I64(number))] => Some(*number),
            [Node::Static(StaticNode::U64(number))] => i64::try_from(*number).ok(),
            _ => self.float().filter(|number| number.fract() == 0.0 && number.abs() < 9e15).map(|number| number as i64),
        }
    }

    /// A string as it is, and any other value as compact JSON.
    pub fn to_text(self) -> Cow<'a, str> {
        self.str().map_or_else(|| Cow::Owned(serde_json::to_string(&self).unwrap_or_default()), Cow::Borrowed)
    }

    /// The total size of the strings in this value.
    pub fn text_bytes(self) -> u64 {
        match self.nodes.first() {
            Some(Node::Object { .. }) => self.entries().map(|(_, value)| value.text_bytes()).sum(),
            Some(Node::Array { .. }) => self.items().map(Json::text_bytes).sum(),
            _ => self.text().len() as u64,
        }
    }

    /// A hash that spacing, escaping and the order of keys do not change.
    pub fn fingerprint(self, seed: u64) -> u64 {
        match self.nodes.first() {
            Some(Node::Object { .. }) => self.whole_entries().fold(seed, |sum, (key, value)| {
                sum.wrapping_add(value.fingerprint(xxh3_64_with_seed(key.as_bytes(), seed)))
            }),
            Some(Node::Array { .. }) => self.items().fold(seed, |seed, item| item.fingerprint(seed)),
            Some(Node::String(_)) => xxh3_64_with_seed(self.text().as_bytes(), seed),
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
        match self.nodes.first() {
            Some(Node::Object { .. }) => serializer.collect_map(self.whole_entries()),
            Some(Node::Array { .. }) => serializer.collect_seq(self.items()),
            Some(Node::String(_)) => serializer.serialize_str(self.text()),
            Some(Node::Static(StaticNode::Bool(value))) => serializer.serialize_bool(*value),
            Some(Node::Static(StaticNode::I64(number))) => serializer.serialize_i64(*number),
            Some(Node::Static(StaticNode::U64(number))) => serializer.serialize_u64(*number),
            Some(Node::Static(StaticNode::F64(number))) => serializer.serialize_f64(*number),
            Some(Node::Static(StaticNode::Null)) | None => serializer.serialize_unit(),
        }
    }
}

//! The string table of an archive segment. Long strings are defined once, and events refer to them by key.

use foldhash::HashMap;
use serde_json::Value;

use crate::formats::shared::hash::{hash, hash_with};
use crate::input::Json;

/// For each list of references: the section of the event, the list in it, and the field that was moved out.
const PLACES: [(&str, [&str; 3]); 6] = [
    ("m", ["inference", "messages", "content"]),
    ("td", ["inference", "tools", "description"]),
    ("tp", ["inference", "tools", "parameters"]),
    ("tr", ["inference", "toolResults", "content"]),
    ("ta", ["inference", "historyToolCalls", "arguments"]),
    ("ap", ["a2a", "parts", "content"]),
];

/// A segment's strings, by the hashes of their keys.
#[derive(Default)]
pub struct Strings(HashMap<u64, Box<str>>);

/// A string that is either in its event or in the table.
#[derive(Clone, Copy)]
pub struct Stored<'a> {
    pub inline: Json<'a>,
    pub key: Json<'a>,
}

impl Stored<'_> {
    /// A hash of the string. Equal keys mean equal text, so a string in the table need not be looked at.
    #[inline]
    pub fn spelling(self, seed: u64) -> u64 {
        self.key.str().map_or_else(|| hash_with(seed, self.inline.text()), |key| hash_with(!seed, key))
    }
}

/// The elements of a list, each with the reference at its position.
pub fn with_keys<'a>(list: Json<'a>, keys: Json<'a>) -> impl Iterator<Item = (Json<'a>, Json<'a>)> {
    list.items().zip(keys.items().chain(std::iter::repeat(Json::default())))
}

impl Strings {
    pub fn define(&mut self, key: &str, text: &str) {
        self.0.insert(hash(key), text.into());
    }

    /// The text, or `None` if its key was never defined.
    pub fn text<'a>(&'a self, stored: Stored<'a>) -> Option<&'a str> {
        stored.key.str().map_or(Some(stored.inline.text()), |key| self.0.get(&hash(key)).map(|text| &**text))
    }

    /// The event of a record, with its strings back in place.
    pub fn restore(&self, record: Json<'_>) -> String {
        let mut event = serde_json::to_value(record.get("e")).unwrap_or_default();
        let references = record.get("r");
        let mut put = |pointer: &str, field: &str, key: Json<'_>| {
            if let (Some(Value::Object(holder)), Some(text)) =
                (event.pointer_mut(pointer), self.0.get(&hash(key.text())))
            {
                let parsed = (field == "parameters").then(|| serde_json::from_str(text).ok()).flatten();
                holder.insert(field.to_owned(), parsed.unwrap_or_else(|| (**text).into()));
            }
        };
        put("/inference", "completion", references.get("c"));
        for (name, [section, list, field]) in PLACES {
            for (at, key) in references.get(name).items().enumerate() {
                put(&format!("/{section}/{list}/{at}"), field, key);
            }
        }
        event.to_string()
    }
}

/// Whether a record has more references to messages or results than it has of those.
pub fn has_stray_references(inference: Json<'_>, references: Json<'_>) -> bool {
    let is_stray = |keys, list| references.get(keys).len() > inference.get(list).len();
    is_stray("m", "messages") || is_stray("tr", "toolResults")
}

//! Replaces secrets by markers of their kind, so that a result can be shared.
//!
//! Nothing is cut before it has been here, since half a key matches no pattern. `rules` says what a secret looks like,
//! and `parts` visits every string of the model.

mod parts;
mod rules;
mod withheld;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use regex::Regex;
use rules::Rule;
use serde_json::Value;

/// How every marker starts, after its bracket.
pub const MARKER: &str = "redacted:";

/// The default masks nothing.
#[derive(Default)]
pub struct Mask {
    rules: Vec<Rule>,
    known_homes: OnceLock<Option<Rule>>,
    /// Titles, paths and quoted values are left out altogether.
    pub withholds_text: bool,
}

impl Mask {
    /// The built-in rules, and a team's own patterns.
    pub fn new(patterns: &[Regex], withholds_text: bool) -> Mask {
        let own = patterns.iter().map(|pattern| Rule::whole("custom", pattern.clone()));
        Mask { rules: rules::built_in().into_iter().chain(own).collect(), withholds_text, ..Mask::default() }
    }

    pub fn is_on(&self) -> bool {
        !self.rules.is_empty()
    }

    /// In its dashed form the home of `ana.berg` looks like a folder `berg` of `ana`. Only its path tells otherwise.
    pub fn learn_homes<'p>(&self, paths: impl Iterator<Item = &'p str>) {
        if self.is_on() {
            self.known_homes.get_or_init(|| rules::dashed_homes(paths));
        }
    }

    pub fn text<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let mut found: Vec<(Range<usize>, &str)> = Vec::new();
        for rule in self.rules.iter().chain(self.known_homes.get().into_iter().flatten()) {
            found.extend(rule.secrets_in(text).into_iter().map(|range| (range, rule.kind)));
        }
        if found.is_empty() {
            return Cow::Borrowed(text);
        }
        // Secrets that overlap become one marker, of the kind that starts first.
        found.sort_by_key(|(range, _)| range.start);
        let mut masked = String::with_capacity(text.len());
        let mut end = 0;
        for (range, kind) in found {
            if range.start >= end {
                masked.extend([&text[end..range.start], "[", MARKER, kind, "]"]);
            }
            end = end.max(range.end);
        }
        Cow::Owned(masked + &text[end..])
    }

    /// A record, which stays valid JSON, and stays as it was written if it holds no secret.
    pub fn record(&self, text: String) -> String {
        let Some(record) = self.is_on().then(|| serde_json::from_str::<Value>(&text).ok()).flatten() else {
            return self.text(&text).into_owned();
        };
        let masked = self.value("", &record);
        if masked == record { self.text(&text).into_owned() } else { masked.to_string() }
    }

    /// A string can be a secret by the name that it stands under.
    fn value(&self, name: &str, value: &Value) -> Value {
        match value {
            Value::String(text) => {
                let opening = format!("{name}: \"");
                let named = format!("{opening}{text}");
                self.text(&named).strip_prefix(&opening).map_or_else(|| self.text(text).into(), Value::from)
            }
            Value::Array(items) => items.iter().map(|item| self.value(name, item)).collect(),
            Value::Object(fields) => {
                fields.iter().map(|(key, value)| (self.text(key), self.value(key, value))).collect()
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => value.clone(),
        }
    }
}

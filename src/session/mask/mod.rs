//! Replaces secrets by markers of their kind, so that a result can be shared.
//!
//! Nothing is cut before it has been here, since half a key matches no pattern. `rules` says what a secret looks like,
//! `tags` keeps masked names apart, and `parts` visits every string of the model.
//!
//! A mask changes what is shown and nothing else. Whatever counts, chooses or sorts goes by [`as_written`] for a name,
//! and by `Text::as_written` for a text.

mod originals;
mod parts;
mod rules;
mod tags;
mod withheld;

use std::borrow::Cow;
use std::cell::RefCell;
use std::sync::{LazyLock, OnceLock};

use foldhash::HashSet;
pub use originals::{as_written, sorted_names, stand_for};
use regex::Regex;
use rules::{Rule, Scanner, Secret};
use serde_json::Value;
use tags::Tags;

use super::{Header, SharedSort};

/// How every marker starts, after its bracket.
pub const MARKER: &str = "redacted:";

/// Each thread remembers this many labels that needed no mask, of up to this many bytes.
const MOST_REMEMBERED: usize = 10_000;
const LONGEST_REMEMBERED: usize = 200;

static CREDENTIALS: LazyLock<Scanner> = LazyLock::new(|| Scanner::new(rules::secrets()));

/// Whether the built-in rules find a credential in a text.
pub fn holds_secret(text: &str) -> bool {
    !CREDENTIALS.find(text).is_empty()
}

/// The credentials that the built-in rules find in a text, in its order.
pub fn find_secrets(text: &str) -> Vec<Secret> {
    CREDENTIALS.find(text)
}

/// The text with `stand_in` in place of each credential that the built-in rules find.
pub fn without_secrets(text: &str, stand_in: &str) -> String {
    let mut clean = String::with_capacity(text.len());
    let mut end = 0;
    for Secret { range, .. } in CREDENTIALS.find(text) {
        clean.extend([&text[end..range.start], stand_in]);
        end = range.end;
    }
    clean + &text[end..]
}

/// The default masks nothing.
#[derive(Default)]
pub struct Mask {
    scanner: Option<Scanner>,
    learnt: OnceLock<Learnt>,
    /// Titles, paths and quoted values are left out altogether.
    pub withholds_text: bool,
}

/// What the sessions' names have taught.
struct Learnt {
    /// With a rule for their homes, too.
    scanner: Scanner,
    tags: Tags,
}

impl Mask {
    /// The built-in rules, and a team's own patterns.
    pub fn new(patterns: &[Regex], withholds_text: bool) -> Mask {
        let own = patterns.iter().map(|pattern| Rule::whole("custom", pattern.clone()));
        let scanner = Scanner::new(rules::secrets().chain(rules::people()).chain(own));
        Mask { scanner: Some(scanner), withholds_text, learnt: OnceLock::new() }
    }

    pub fn is_on(&self) -> bool {
        self.scanner.is_some()
    }

    /// Comes before any session is masked. The oldest go first, so that numbers last as an archive grows.
    pub fn learn(&self, sessions: &[Header]) {
        let Some(scanner) = &self.scanner else { return };
        let scanner = scanner.with(rules::homes_of(sessions.iter().filter_map(|session| session.project.as_deref())));
        let mut oldest_first: Vec<&Header> = sessions.iter().collect();
        oldest_first.shared_sort_by_key(|session| session.span.start);
        let mut tags = Tags::default();
        let mut seen = HashSet::default();
        for name in oldest_first.into_iter().flat_map(parts::names).filter(|name| seen.insert(*name)) {
            scanner.find(name).into_iter().for_each(|secret| tags.learn(secret.kind, &name[secret.range]));
        }
        self.learnt.get_or_init(|| Learnt { scanner, tags });
    }

    pub fn text<'t>(&self, text: &'t str) -> Cow<'t, str> {
        self.replace(text, |tags, kind, value| tags.number(kind, value))
    }

    /// A text's lines, masked as a whole, since one line of a private key matches no pattern. Each line of a secret
    /// gets a marker, so that all lines keep their numbers.
    pub fn lines(&self, text: &str) -> Vec<String> {
        let scanner = self.learnt.get().map(|learnt| &learnt.scanner).or(self.scanner.as_ref());
        let mut masked = String::with_capacity(text.len());
        let mut end = 0;
        for Secret { kind, range } in scanner.map(|scanner| scanner.find(text)).unwrap_or_default() {
            let markers = vec![format!("[{MARKER}{kind}]"); text[range.clone()].split('\n').count()];
            masked.extend([&text[end..range.start], &markers.join("\n")]);
            end = range.end;
        }
        (masked + &text[end..]).lines().map(str::to_owned).collect()
    }

    /// A text without credentials, even if this mask is off. It also loses those that only `sources` show to be such.
    pub fn excerpt(&self, text: &str, sources: &mut dyn Iterator<Item = &str>) -> String {
        let mut secrets = CREDENTIALS.find(text);
        for source in sources {
            for Secret { kind, range } in CREDENTIALS.find(source) {
                let places = text.match_indices(&source[range]);
                secrets.extend(places.map(|(start, value)| Secret { kind, range: start..start + value.len() }));
            }
        }
        secrets.shared_sort_by_key(|secret| secret.range.start);
        let mut masked = String::with_capacity(text.len());
        let mut end = 0;
        for Secret { kind, range } in secrets {
            if range.start >= end {
                masked.extend([&text[end..range.start], "[", MARKER, kind, "]"]);
            }
            end = end.max(range.end);
        }
        self.text(&(masked + &text[end..])).into_owned()
    }

    /// For text that rows are grouped or compared by: what differs before still differs after.
    pub fn label<'t>(&self, text: &'t str) -> Cow<'t, str> {
        // The same names and paths come up again and again, and a run has only one mask.
        thread_local!(static CLEAN: RefCell<HashSet<Box<str>>> = RefCell::default());
        if !self.is_on() || CLEAN.with_borrow(|clean| clean.contains(text)) {
            return Cow::Borrowed(text);
        }
        let masked =
            self.replace(text, |tags, kind, value| tags.number(kind, value).or_else(|| Some(tags::hash(value))));
        if matches!(masked, Cow::Borrowed(_)) && text.len() <= LONGEST_REMEMBERED && self.learnt.get().is_some() {
            CLEAN.with_borrow_mut(|clean| clean.len() < MOST_REMEMBERED && clean.insert(text.into()));
        }
        masked
    }

    fn replace<'t>(&self, text: &'t str, tag: fn(&Tags, &'static str, &str) -> Option<String>) -> Cow<'t, str> {
        let learnt = self.learnt.get();
        let scanner = learnt.map(|learnt| &learnt.scanner).or(self.scanner.as_ref());
        let secrets = scanner.map(|scanner| scanner.find(text)).unwrap_or_default();
        if secrets.is_empty() {
            return Cow::Borrowed(text);
        }
        let mut masked = String::with_capacity(text.len());
        let mut end = 0;
        for Secret { kind, range } in secrets {
            masked.extend([&text[end..range.start], "[", MARKER, kind, "]"]);
            end = range.end;
            masked.extend(learnt.and_then(|learnt| tag(&learnt.tags, kind, &text[range])));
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
                let named = format!("{opening}{text}\"");
                let masked = self.text(&named);
                let inside = masked.strip_prefix(&opening).and_then(|rest| rest.strip_suffix('"'));
                // The added quotes can change how those in the text pair up, so it is also masked by itself.
                self.text(inside.unwrap_or(text)).into()
            }
            Value::Array(items) => items.iter().map(|item| self.value(name, item)).collect(),
            Value::Object(fields) => {
                fields.iter().map(|(key, value)| (self.text(key), self.value(key, value))).collect()
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => value.clone(),
        }
    }
}

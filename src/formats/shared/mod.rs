//! Logic that more than one format needs.

pub mod assembler;
pub mod markers;
pub mod providers;
pub mod tools;

use std::env;
use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashSet;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Remarks;
use crate::input::Json;
use crate::session::text::prefix;
use crate::session::{Glance, Labels, Name, ProblemKind, Usage};

/// The length of an outline's preview, in characters.
pub const PREVIEW_CHARS: usize = 200;

/// A hash that is the same on every machine and in every version, for call keys are made of it.
#[inline]
pub fn hash(text: &str) -> u64 {
    hash_with(0, text)
}

#[inline]
pub fn hash_with(seed: u64, text: &str) -> u64 {
    xxh3_64_with_seed(text.as_bytes(), seed)
}

pub fn mix(seed: u64, value: u64) -> u64 {
    xxh3_64_with_seed(&value.to_le_bytes(), seed)
}

/// A searcher for fixed words that is built only once, as building it takes longer than most searches.
macro_rules! finder {
    ($words:expr) => {{
        static FINDER: std::sync::LazyLock<memchr::memmem::Finder<'static>> =
            std::sync::LazyLock::new(|| memchr::memmem::Finder::new($words));
        &*FINDER
    }};
}
pub(crate) use finder;

/// Hands out one shared copy of each distinct string.
#[derive(Default)]
pub struct Names(HashSet<Name>);

impl Names {
    pub fn of(&mut self, text: &str) -> Name {
        self.0.get(text).cloned().unwrap_or_else(|| {
            let name = Name::from(text);
            self.0.insert(name.clone());
            name
        })
    }

    pub fn maybe(&mut self, text: Option<&str>) -> Option<Name> {
        text.map(|text| self.of(text))
    }
}

/// Hands out one shared copy of each distinct value.
pub struct Interned<T>(HashSet<Arc<T>>);

pub type SharedLabels = Interned<Labels>;

impl<T> Default for Interned<T> {
    fn default() -> Self {
        Interned(HashSet::default())
    }
}

impl<T: Eq + std::hash::Hash> Interned<T> {
    pub fn of(&mut self, value: T) -> Arc<T> {
        self.0.get(&value).cloned().unwrap_or_else(|| {
            let shared = Arc::new(value);
            self.0.insert(shared.clone());
            shared
        })
    }
}

/// Joins pieces of text with line breaks, leaving out the empty ones.
pub fn join_texts<S: AsRef<str>>(texts: impl Iterator<Item = S>) -> String {
    let mut joined = String::new();
    for text in texts.filter(|text| !text.as_ref().is_empty()) {
        if !joined.is_empty() {
            joined.push('\n');
        }
        joined.push_str(text.as_ref());
    }
    joined
}

/// A glance that previews the start of `text`.
pub fn glance_at(text: &str) -> Glance {
    let preview = (!text.is_empty()).then(|| prefix(text, PREVIEW_CHARS).to_owned());
    Glance { text_chars: text.chars().count() as u64, preview, ..Glance::default() }
}

/// The parts of a path, last first, whichever system wrote it.
pub fn path_parts(path: &str) -> impl Iterator<Item = &str> {
    path.rsplit(['/', '\\'])
}

/// A file's name up to its first dot.
pub fn file_stem(path: &str) -> &str {
    path_parts(path).next().and_then(|name| name.split('.').next()).unwrap_or_default()
}

/// The folders that a comma-separated environment variable lists, if it is set.
pub fn folders_in(variable: &str) -> Option<Vec<PathBuf>> {
    let list = env::var(variable).ok().filter(|list| !list.trim().is_empty())?;
    Some(list.split(',').map(str::trim).filter(|folder| !folder.is_empty()).map(PathBuf::from).collect())
}

pub fn in_home(folder: &str) -> Vec<PathBuf> {
    env::home_dir().map(|home| home.join(folder)).into_iter().collect()
}

/// A source's own total counts only where it gives no counters. One that contradicts them is reported.
pub fn check_total(mut usage: Usage, name: &str, total: Json<'_>, remarks: &mut Remarks) -> Usage {
    match (remarks.counter(name, total), usage.total()) {
        (total, 0) => usage.unsplit = total,
        (total, sum) if total != sum && total > 0 => {
            let message = format!("{name} is {total}, but the counters add up to {sum}; counted those");
            remarks.problem(ProblemKind::Inconsistent, message);
        }
        _ => {}
    }
    usage
}

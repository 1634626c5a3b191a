//! What each masked name stands for, so that a mask changes no price, choice or order.
//!
//! Names travel through rows and cells as plain `&str`, so they cannot carry their originals as a `Text` does.

use std::sync::{LazyLock, PoisonError, RwLock};

use foldhash::HashMap;

use super::tags;
use crate::session::{Name, SharedSort};

/// By masked name. Entries last until the process ends.
static ORIGINALS: LazyLock<RwLock<HashMap<Name, &'static str>>> = LazyLock::new(RwLock::default);

fn original_of(masked: &str) -> Option<&'static str> {
    ORIGINALS.read().unwrap_or_else(PoisonError::into_inner).get(masked).copied()
}

/// A name, id or target as it was before any mask. Look up, compare and sort by it, and never show it.
pub fn as_written(name: &str) -> &str {
    // Every masked name has a marker, or is like `(folder 1)`.
    if name.contains(['[', '(']) { original_of(name).unwrap_or(name) } else { name }
}

/// Distinct names, in the order that they have without a mask.
pub fn sorted_names<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let mut names = Vec::from_iter(std::collections::BTreeSet::from_iter(names));
    names.shared_sort_by_key(|name| as_written(name));
    names
}

/// Makes `masked` stand for `name`. If it already stands for another, it gets a longer tag, so that the two stay apart.
pub fn stand_for(mut masked: String, name: &str) -> Name {
    let original = as_written(name);
    loop {
        let known = original_of(&masked).unwrap_or_else(|| {
            let mut originals = ORIGINALS.write().unwrap_or_else(PoisonError::into_inner);
            originals.entry(masked.as_str().into()).or_insert_with(|| original.to_owned().leak())
        });
        if known == original {
            return masked.into();
        }
        masked += &tags::hash(original);
    }
}

//! One shared copy of each distinct value.

use std::sync::Arc;

use foldhash::HashSet;

use crate::session::Name;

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

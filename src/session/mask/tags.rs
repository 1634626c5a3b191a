//! What follows a marker, so that names which differ only in a masked part stay apart.

use std::sync::LazyLock;
use std::{env, fs};

use foldhash::HashMap;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// The masked parts of the sessions' own names are numbered, since a number tells nothing of what it stands for.
#[derive(Default)]
pub struct Tags {
    numbers: HashMap<Series, HashMap<String, usize>>,
}

/// A kind, and whether the value is in dashed form. A home has both forms, and is not therefore two homes.
type Series = (&'static str, bool);

fn series(kind: &'static str, value: &str) -> Series {
    (kind, kind == "home" && value.starts_with('-'))
}

impl Tags {
    pub fn learn(&mut self, kind: &'static str, value: &str) {
        let numbers = self.numbers.entry(series(kind, value)).or_default();
        let next = numbers.len() + 1;
        numbers.entry(value.to_owned()).or_insert(next);
    }

    /// For a value that was learnt. The only one of its kind needs no number.
    pub fn number(&self, kind: &'static str, value: &str) -> Option<String> {
        let numbers = self.numbers.get(&series(kind, value))?;
        numbers.get(value).map(|number| if numbers.len() > 1 { format!("~{number}") } else { String::new() })
    }
}

/// The tag of a value that was not learnt. Those turn up as sessions are loaded, in no fixed order, so they cannot be
/// numbered.
pub fn hash(value: &str) -> String {
    format!("~{:08x}", salted(value) >> 32)
}

/// Without a salt that readers cannot know, a hash would confirm a guess at a name or a password. The moment at which
/// this program was installed is such a salt, and is the same from run to run.
pub fn salted(value: &str) -> u64 {
    static SALT: LazyLock<u64> = LazyLock::new(|| {
        let installed =
            env::current_exe().and_then(fs::metadata).map(|file| (file.created().ok(), file.modified().ok()));
        xxh3_64(format!("{installed:?}").as_bytes())
    });
    xxh3_64_with_seed(value.as_bytes(), *SALT)
}

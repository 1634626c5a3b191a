//! What connects a file to others. Only files that share a key are resolved together, so memory holds few events at a
//! time, and a catalog knows which old files a new one bears on.

use serde::{Deserialize, Serialize};

use super::shared::hash::{hash, hash_with};
use crate::session::Text;

#[derive(Default)]
pub struct Ties {
    pub keys: Vec<u64>,
    pub hints: Vec<Hint>,
}

/// A title or a project that a file gives to a session of another. It joins no files, for one list can name thousands.
#[derive(Serialize, Deserialize)]
pub struct Hint {
    pub key: u64,
    pub text: Text,
}

/// The keys of the hints that a session would take in place of its own title or project.
#[derive(Default)]
pub struct HintKeys {
    /// The keys for a title, best first. The first key that has a hint counts.
    pub title: Vec<u64>,
    pub project: Option<u64>,
}

impl Ties {
    pub fn add(&mut self, key: u64) {
        if self.keys.last() != Some(&key) {
            self.keys.push(key);
        }
    }

    /// Ties the file to a session. The key is the same in every format, since a transcript and a capture can hold one
    /// session.
    pub fn add_session(&mut self, id: &str) {
        self.add(hash(id));
    }

    /// Ties the file by a name that means something only within a folder. `folder` is the last part of the path, which
    /// survives a move.
    pub fn add_in_folder(&mut self, folder: &str, name: &str) {
        self.add(hash_with(hash(folder), name));
    }

    pub fn hint(&mut self, key: u64, text: &Text) {
        self.hints.push(Hint { key, text: text.clone() });
    }
}

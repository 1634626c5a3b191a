//! Where events came from, by which the second pass finds them again.

use serde::{Deserialize, Serialize};

use super::dispatch::Digest;
use super::sieve::WordSet;
use crate::formats::Events;
use crate::input::InputFile;
use crate::session::Name;

/// Events by the position of their origin.
pub type Kept = Vec<(usize, Box<dyn Events>)>;

/// A file, and which of its texts is meant: a tar file has several.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct TextPlace {
    pub file: usize,
    pub text: usize,
}

/// The events of one format in one text.
#[derive(Serialize, Deserialize)]
pub struct Origin {
    pub file: usize,
    /// Which of the file's texts it is in.
    pub text: usize,
    pub format: usize,
    /// Its path, if it lies in a tar file.
    pub member_path: Option<Name>,
    pub digest: Digest,
    /// The sieve's words that may be in the text, if it was scanned with one.
    #[serde(skip)]
    pub words: Option<WordSet>,
}

impl Origin {
    pub fn path(&self, files: &[InputFile]) -> Name {
        self.member_path.clone().unwrap_or_else(|| files[self.file].name())
    }
}

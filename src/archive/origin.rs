//! Where events came from, by which the second pass finds them again.

use super::dispatch::Digest;
use super::sieve::WordSet;
use crate::formats::Events;
use crate::session::Name;

/// Events by the position of their origin.
pub type Kept = Vec<(usize, Box<dyn Events>)>;

/// A file, and which of its texts is meant: a tar file has several.
#[derive(Clone, Copy)]
pub struct TextPlace {
    pub file: usize,
    pub text: usize,
}

/// The events of one format in one text.
pub struct Origin {
    pub file: usize,
    /// Which of the file's texts it is in.
    pub text: usize,
    pub format: usize,
    pub path: Name,
    pub folder: Option<Name>,
    pub digest: Digest,
    /// The sieve's words that may be in the text.
    pub words: WordSet,
}

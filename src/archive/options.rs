//! How an archive is to be read.

use std::path::Path;

use super::sieve::Sieve;
use crate::session::{Detail, Mask, Session, Time, Window};

pub type MakeGist = fn(Session<'_>) -> Box<[u8]>;

/// What a loaded session is to hold.
#[derive(Clone, Copy)]
pub enum Want {
    Spans,
    Text,
    /// Its text, of which only what this function makes is needed. The first pass may make that already.
    Gist(MakeGist),

    Outline,
}

impl Want {
    /// How much the readers must keep of each event, if the session is built from what they keep.
    pub(super) fn detail(self) -> Option<Detail> {
        match self {
            Want::Spans => Some(Detail::Spans),
            Want::Text | Want::Gist(_) => Some(Detail::Text),
            Want::Outline => None,
        }
    }
}

pub struct Options<'a> {
    /// Read only the format of this name.
    pub format: Option<&'a str>,
    /// What sessions will be loaded with, or `None` if the indexes are all that is wanted.
    pub want: Option<Want>,
    /// The words that `Archive::may_hold` will be asked about.
    pub sieve: Option<&'a Sieve>,
    pub focus: Focus<'a>,
    /// The file in which what is learnt is kept for later runs.
    pub catalog: Option<&'a Path>,
    pub mask: &'static Mask,
    pub progress: &'a dyn Progress,
}

/// The sessions that a question can be about. Of the others, only enough is kept to name repositories and filters' values.
#[derive(Clone, Copy)]
pub struct Focus<'a> {
    /// It is given the end of the input's latest session.
    pub window: &'a (dyn Fn(Option<Time>) -> Window + Sync),
    /// The starts of ids. With none, any session.
    pub sessions: &'a [String],
}

/// Hears how far a pass has got, in bytes on disk.
pub trait Progress: Sync {
    fn start(&self, pass: &'static str, bytes: u64);
    fn advance(&self, bytes: u64);
}

/// What the first pass keeps besides indexes, to spare the second.
#[derive(Clone, Copy)]
pub(super) enum Keep {
    Indexes,
    Events(Detail),
    Gists(MakeGist),
}

impl Keep {
    pub fn detail(self) -> Detail {
        match self {
            Keep::Indexes => Detail::Index,
            Keep::Events(detail) => detail,
            Keep::Gists(_) => Detail::Text,
        }
    }
}

//! A group: files that share something, and all that the first pass learnt from them.
//!
//! It is held encoded, which takes a fraction of the room and is what a catalog stores. Every run decodes its `Head`,
//! and its `Body` only if the question is about one of its sessions. Within both, files are numbered as its members.

use serde::{Deserialize, Serialize};

use super::gists::Gists;
use super::origin::{Origin, TextPlace};
use super::problems::Problems;
use super::sieve::WordSet;
use super::stored_session::{SessionBody, SessionHead};
use crate::formats::{Events, Hint};
use crate::input::Checksum;
use crate::session::{FormatTally, Name, Time};

pub struct Group {
    /// In the order of their paths.
    pub members: Box<[Member]>,
    pub cover: Cover,
    /// Empty in a group from a catalog, until it is needed.
    pub ties: Box<[u64]>,
    pub body: Stored,
    pub unstored: Option<Box<Unstored>>,
}

pub struct Member {
    /// Its position among all files.
    pub file: usize,
    pub checksum: Option<Checksum>,
}

/// What must be known of every group before any is unpacked.
#[derive(Serialize, Deserialize)]
pub struct Cover {
    /// Each with its member.
    pub hints: Box<[(usize, Hint)]>,
    pub latest: Option<Time>,
    pub sessions: usize,
    #[serde(with = "serde_bytes")]
    pub head: Box<[u8]>,
}

pub enum Stored {
    Here(Box<[u8]>),
    InCatalog { row: i64 },
}

/// What only this run can use. The first two lists have an element for each origin, or none.
#[derive(Default)]
pub struct Unstored {
    pub words: Vec<Option<WordSet>>,
    pub events: Vec<Box<dyn Events>>,
    pub gists: Gists,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Head<'a> {
    pub texts: u64,
    /// By the position of their format.
    pub tallies: Vec<(usize, FormatTally)>,
    /// Each with its member.
    pub other_files: Vec<(usize, Name)>,
    pub sidecar_files: Vec<(usize, Name)>,
    pub problems: Problems,
    pub notes: Vec<String>,
    #[serde(borrow)]
    pub sessions: Vec<SessionHead<'a>>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Body<'a> {
    pub origins: Vec<Origin>,
    /// Each with its session's id and its name.
    pub saved: Vec<(Name, Name, TextPlace)>,
    /// One for each session of the head.
    #[serde(borrow)]
    pub sessions: Vec<SessionBody<'a>>,
}

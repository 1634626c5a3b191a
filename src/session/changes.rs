//! What a session changed, in the form in which it is compared with a repository's history: hashes and no text.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::intake::Text;
use super::numbers::{AgentNo, EventNo};
use super::time::Time;

/// A line with fewer letters, digits and underscores than this, such as `}` or `end`, matches anything.
const FEWEST_LETTERS: usize = 4;

/// The `changes` section of a record. Each list is in the order of the session's events.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Changes {
    pub edits: Vec<FileEdit>,
    pub commits: Vec<CommitCommand>,
    /// The addresses of the pull requests that commands opened.
    pub requests: Vec<(EventNo, Text)>,
}

/// A change to one file that took effect.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FileEdit {
    pub agent: AgentNo,
    /// The event that asks for the tool, and when the tool started.
    pub event: EventNo,
    pub at: Option<Time>,
    /// Absolute, if that can be worked out.
    pub path: Text,
    /// Both lists are empty if the source has no text for the change.
    pub added: Vec<LineHash>,
    pub removed: Vec<LineHash>,
}

/// A command that set out to commit.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CommitCommand {
    pub agent: AgentNo,
    pub event: EventNo,
    pub at: Option<Time>,
    /// Where git ran.
    pub folder: Option<Text>,
    /// As git printed it, so usually short.
    pub hash: Option<Text>,
    /// What the commit's subject may be, by the command and its output.
    pub subjects: Vec<SubjectHash>,
    pub is_amend: bool,
    pub has_taken_effect: bool,
}

/// A line without its white space, so that a formatter neither hides nor writes one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct LineHash(#[serde(with = "postcard::fixint::le")] u32);

impl LineHash {
    /// `None` for a line that is too short to tell anything.
    pub fn of(line: &[u8]) -> Option<LineHash> {
        LineHash::with_buffer(line, &mut Vec::with_capacity(line.len()))
    }

    /// The hashes of a text's lines, in order.
    pub fn all(text: &[u8]) -> impl Iterator<Item = LineHash> {
        let mut buffer = Vec::new();
        text.split(|byte| *byte == b'\n').filter_map(move |line| LineHash::with_buffer(line, &mut buffer))
    }

    fn with_buffer(line: &[u8], buffer: &mut Vec<u8>) -> Option<LineHash> {
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
        buffer.clear();
        buffer.extend(line.iter().filter(|byte| !byte.is_ascii_whitespace()));
        // A character outside ASCII counts as a letter, by its first byte. That needs no valid UTF-8.
        let mut letters = buffer.iter().filter(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | 0xC0..));
        letters.nth(FEWEST_LETTERS - 1).map(|_| LineHash(xxh3_64(buffer) as u32))
    }
}

/// The lines that `after` has more of than `before`, and those that it has fewer of. Each list is in its text's order.
pub fn changed_lines(before: &[u8], after: &[u8]) -> (Vec<LineHash>, Vec<LineHash>) {
    changed_hashes(LineHash::all(before).collect(), LineHash::all(after))
}

/// Like [`changed_lines`], for texts that are hashed already.
pub fn changed_hashes(before: Vec<LineHash>, after: impl Iterator<Item = LineHash>) -> (Vec<LineHash>, Vec<LineHash>) {
    let mut removed = before;
    let mut unmatched: HashMap<LineHash, usize> = HashMap::default();
    removed.iter().for_each(|line| *unmatched.entry(*line).or_default() += 1);
    let mut take = |line: &LineHash| unmatched.get_mut(line).filter(|left| **left > 0).map(|left| *left -= 1).is_some();
    let added = after.filter(|line| !take(line)).collect();
    removed.retain(take);
    (added, removed)
}

/// The letters and digits of a commit's subject, which quoting in a shell does not change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SubjectHash(#[serde(with = "postcard::fixint::le")] u64);

impl SubjectHash {
    pub fn of(subject: &str) -> Option<SubjectHash> {
        let letters: String = subject.chars().filter(|letter| letter.is_alphanumeric()).collect();
        (!letters.is_empty()).then(|| SubjectHash(xxh3_64(letters.as_bytes())))
    }
}

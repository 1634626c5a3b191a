//! What is read from a clone, as plain values.

use foldhash::HashSet;

use crate::session::{LineHash, Name, Text, Time, position_type};

position_type! {
    /// A commit's position in its history.
    CommitNo of Commit
}

impl std::ops::Index<CommitNo> for Vec<Commit> {
    type Output = Commit;

    fn index(&self, number: CommitNo) -> &Commit {
        &self[number.position()]
    }
}

#[derive(Default)]
pub struct History {
    /// Parents come before their children, and otherwise the oldest first.
    pub commits: Vec<Commit>,
    /// The newest commit of the default branch. An empty repository has none.
    pub tip: Option<CommitNo>,
    /// Every path that the tip has, or that a commit of the period changed, even if its lines were left out.
    pub paths: HashSet<Name>,
    /// What this clone cannot tell, in sentences for the user.
    pub notes: Vec<String>,
}

pub struct Commit {
    /// The full hash.
    pub id: Name,
    pub parents: Vec<CommitNo>,
    pub subject: Text,
    pub authored_at: Time,
    pub committed_at: Time,
    pub is_on_default: bool,
    /// Empty for a merge. `None` if the commit lies before the period, or if none of its files could be read.
    pub files: Option<Vec<FileChange>>,
    /// Files that are too large, or that the clone lacks.
    pub unread_files: u32,
}

/// A file whose lines are left out or unread is listed without any.
pub struct FileChange {
    pub path: Name,
    /// The path before a rename.
    pub old_path: Option<Name>,
    pub added: Vec<LineHash>,
    pub removed: Vec<LineHash>,
}

pub struct Blame {
    /// The file's path in the repository.
    pub path: Name,
    /// The whole file in `HEAD`.
    pub text: String,
    /// The working file differs from `text`.
    pub has_changed: bool,
    pub lines: Vec<BlamedLine>,
    /// What this clone cannot tell, in sentences for the user.
    pub notes: Vec<String>,
}

pub struct BlamedLine {
    /// From 1.
    pub line: u32,
    pub text: String,
    /// The id of the commit that last changed the line. `None` if a shallow or partial clone cannot tell.
    pub commit: Option<Name>,
    /// The file's path in that commit.
    pub path: Name,
}

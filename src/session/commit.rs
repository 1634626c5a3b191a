//! A command that set out to make a commit.

use super::intake::Text;
use super::numbers::EventNo;
use super::time::Time;

/// A command that made several commits, as `git cherry-pick` can, gives one of these for each.
#[derive(Clone, Debug)]
pub struct Commit {
    /// The event that asks for the command, and its time.
    pub event: EventNo,
    pub at: Option<Time>,
    /// Where git ran, after any `cd` or `-C`.
    pub folder: Option<Text>,
    pub subject: Option<Text>,
    /// If the subject is unknown, that of the newest commit in a log that the same call printed.
    pub logged_subject: Option<Text>,
    /// The hash and the branch are known only if they were printed.
    pub hash: Option<Text>,
    pub branch: Option<Text>,
    /// The commit replaces the one before it.
    pub is_amend: bool,
    pub has_taken_effect: bool,
}

//! What sessions tell of work that no clone has, which is the evidence behind `not_in_clone`.

use foldhash::{HashMap, HashSet};

use super::homes::Anchor;
use super::link::Work;
use super::requests::Requests;
use crate::session::{CommitCommand, RecordNo, Text};

/// It describes the whole session, whichever calls the filters choose.
pub struct Missing<'a> {
    /// The commands that made the commits, the earliest first.
    pub commits: Vec<&'a CommitCommand>,
    /// The addresses of the pull requests that the session opened, and of which no clone has a commit.
    pub requests: Vec<&'a Text>,
}

/// For each session that made a commit that no clone has.
pub(super) fn by_session<'a>(
    work: &'a [Work<'a>],
    anchors: &[Vec<Anchor>],
    known: &Requests<'_>,
) -> HashMap<RecordNo, Missing<'a>> {
    let sessions = work.iter().zip(anchors).filter_map(|(Work { session, changes }, anchors)| {
        let commits = Vec::from_iter(anchors.iter().filter_map(|it| Some(&changes.commits[it.missing_commit?])));
        let mut seen = HashSet::default();
        let requests = changes.requests.iter().map(|(_, url)| url);
        let requests = requests.filter(|url| seen.insert(url.as_written()) && !known.has_commits_of(url));
        (!commits.is_empty()).then(|| (session.record, Missing { commits, requests: requests.collect() }))
    });
    sessions.collect()
}

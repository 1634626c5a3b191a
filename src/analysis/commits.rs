//! The commits and pull requests that a session leaves behind.

use foldhash::HashSet;

use crate::session::{Activity, Commit, EventNo, Text};

pub struct PullRequest<'a> {
    pub url: &'a Text,
    pub event: Option<EventNo>,
}

/// The commits that were made, in order. One that was amended appears once, in its last form.
pub fn commits<'a>(attempts: impl Iterator<Item = &'a Commit>) -> Vec<Commit> {
    let mut commits: Vec<Commit> = Vec::new();
    for commit in attempts.filter(|commit| commit.has_taken_effect) {
        let is_amended = |earlier: &&mut Commit| {
            let is_elsewhere = earlier.branch.is_some() && commit.branch.is_some() && earlier.branch != commit.branch;
            earlier.folder == commit.folder && !is_elsewhere
        };
        match commit.is_amend.then(|| commits.iter_mut().rfind(is_amended)).flatten() {
            Some(earlier) => {
                let subject = commit.subject.clone().or(earlier.subject.take());
                let branch = commit.branch.clone().or(earlier.branch.take());
                *earlier = Commit { subject, branch, ..commit.clone() };
            }
            None => commits.push(commit.clone()),
        }
    }
    commits
}

/// The pull requests that a command opened, and those that the program itself links to the session.
pub fn pull_requests(activity: &Activity) -> Vec<PullRequest<'_>> {
    let opened = activity.opened_requests.iter().map(|(event, url)| PullRequest { url, event: Some(*event) });
    let linked = activity.pull_requests.iter().map(|url| PullRequest { url, event: None });
    let mut seen = HashSet::default();
    opened.chain(linked).filter(|request| seen.insert(request.url)).collect()
}

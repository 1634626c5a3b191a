//! The commits of a clone's branches, and which of them are on the default branch.

use std::ffi::OsStr;

use anyhow::Result;
use foldhash::HashMap;

use super::model::{Commit, CommitNo, History};
use super::program::Git;
use crate::session::{Detail, Intake, Time};

/// The first of these that exists is the default branch. The last two serve a bare repository whose `HEAD` names a
/// branch that was never pushed.
const DEFAULT_BRANCHES: [&str; 4] = ["refs/remotes/origin/HEAD", "HEAD", "refs/heads/main", "refs/heads/master"];

/// Stashes, notes and tags are not asked for. The `HEAD` of an empty repository is missing.
const LIST: &str = "rev-list --ignore-missing --date-order --reverse --parents --encoding=UTF-8 \
                    --format=%at:%ct:%s --branches --remotes HEAD --";

/// A history without changes or paths.
pub fn read(git: &Git, name: &str) -> Result<History> {
    let listing = git.run(LIST, &[])?.or_fail(|cause| format!("cannot read the history of {name}: {cause}"))?;
    let mut commits = parse(&String::from_utf8_lossy(&listing));
    let tip = default_tip(git)?.and_then(|id| commits.iter().rposition(|commit| *commit.id == id));
    let Some(tip) = tip else {
        let note = format!("{name} has no default branch, so nothing counts as shipped: check one out");
        return Ok(History {
            notes: Vec::from_iter((!commits.is_empty()).then_some(note)),
            commits,
            ..History::default()
        });
    };
    commits[tip].is_on_default = true;
    for child in (0..=tip).rev() {
        let (earlier, later) = commits.split_at_mut(child);
        for parent in &later[0].parents {
            earlier[parent.position()].is_on_default |= later[0].is_on_default;
        }
    }
    let commits = without_unrelated(commits);
    let tip = commits.iter().rposition(|commit| commit.is_on_default).map(CommitNo::at);
    Ok(History { commits, tip, ..History::default() })
}

fn default_tip(git: &Git) -> Result<Option<String>> {
    for branch in DEFAULT_BRANCHES {
        let printed = git.run("rev-parse --verify --quiet", &[OsStr::new(&format!("{branch}^{{commit}}"))])?;
        if printed.failure.is_none() {
            return Ok(Some(String::from_utf8_lossy(&printed.bytes).trim().to_owned()));
        }
    }
    Ok(None)
}

/// Each commit has two lines: `commit ID PARENT…`, and its times and subject.
fn parse(listing: &str) -> Vec<Commit> {
    let mut numbers: HashMap<&str, CommitNo> = HashMap::default();
    let mut commits = Vec::new();
    let mut lines = listing.split('\n');
    while let Some((ids, details)) = lines.next().zip(lines.next()) {
        let (mut ids, mut details) = (ids.split(' ').skip(1), details.splitn(3, ':'));
        let id = ids.next().unwrap_or_default();
        let mut time = || {
            let seconds = details.next().and_then(|seconds| seconds.parse::<i64>().ok()).unwrap_or(0);
            Time::from_millis(seconds.saturating_mul(1000))
        };
        commits.push(Commit {
            id: id.into(),
            parents: ids.filter_map(|parent| numbers.get(parent).copied()).collect(),
            authored_at: time(),
            committed_at: time(),
            subject: Intake::new(Detail::Text).whole(details.next().unwrap_or_default()),
            is_on_default: false,
            files: None,
            unread_files: 0,
        });
        numbers.insert(id, CommitNo::at(commits.len() - 1));
    }
    commits
}

/// Drops the branches that share no history with the default one. They hold a site, or the transcripts themselves.
fn without_unrelated(commits: Vec<Commit>) -> Vec<Commit> {
    let mut is_kept: Vec<bool> = Vec::with_capacity(commits.len());
    for commit in &commits {
        is_kept.push(commit.is_on_default || commit.parents.iter().any(|parent| is_kept[parent.position()]));
    }
    // A branch may have merged an unrelated history in.
    for (child, commit) in commits.iter().enumerate().rev() {
        for parent in &commit.parents {
            is_kept[parent.position()] |= is_kept[child];
        }
    }
    let mut numbers = Vec::with_capacity(commits.len());
    let mut kept = Vec::new();
    for (mut commit, is_kept) in commits.into_iter().zip(is_kept) {
        numbers.push(CommitNo::at(kept.len()));
        if is_kept {
            commit.parents.iter_mut().for_each(|parent| *parent = numbers[parent.position()]);
            kept.push(commit);
        }
    }
    kept
}

//! Finds the commits off the default branch whose change has landed in another commit, so that it is paid for once.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};

use super::commands::authorship;
use super::{CommitLinks, EditRef, MatchedLine};
use crate::git::{Commit, CommitNo, History};

/// Sets `landed_as` in each copy.
pub fn find(history: &History, links: &mut [CommitLinks]) {
    let numbered = || CommitNo::all(history.commits.len()).zip(&history.commits);
    let mut homes: HashMap<EditRef, CommitNo> = HashMap::default();
    let mut by_authorship = HashMap::default();
    for (number, commit) in numbered().filter(|(_, commit)| commit.is_on_default) {
        by_authorship.entry(authorship(commit)).or_insert(number);
        for line in &links[number.position()].lines {
            homes.entry(line.edit).or_insert(number);
        }
    }
    // For each commit, the squash that one of its children went into.
    let mut squashes: Vec<Option<CommitNo>> = vec![None; links.len()];
    let mut landed_paths: HashMap<CommitNo, HashSet<&str>> = HashMap::default();
    for (position, commit) in history.commits.iter().enumerate().rev().filter(|(_, commit)| !commit.is_on_default) {
        let mut shares_a_file = |landed: &CommitNo| {
            let landed = landed_paths.entry(*landed).or_insert_with(|| paths(&history.commits[*landed]).collect());
            paths(commit).any(|path| landed.contains(path))
        };
        // A rebase or a cherry-pick takes a commit alone, and says nothing of its parents.
        let same = authorship(commit).and_then(|authorship| by_authorship.get(&Some(authorship)).copied());
        if let Some(same) = same.filter(|same| paths(commit).next().is_none() || shares_a_file(same)) {
            links[position].landed_as = Some(same);
            continue;
        }
        // What a later commit of the branch overwrote has no line in the squash, and neither has a merge.
        let with_child = squashes[position].filter(|squash| commit.parents.len() > 1 || shares_a_file(squash));
        let landed = by_lines(&links[position].lines, &homes).or(with_child);
        links[position].landed_as = landed;
        for parent in &commit.parents {
            squashes[parent.position()] = squashes[parent.position()].or(landed);
        }
    }
}

/// If half of the lines are from edits that have landed, the commit in which most of them did.
fn by_lines(lines: &[MatchedLine], homes: &HashMap<EditRef, CommitNo>) -> Option<CommitNo> {
    let mut counts: HashMap<CommitNo, usize> = HashMap::default();
    for home in lines.iter().filter_map(|line| homes.get(&line.edit)) {
        *counts.entry(*home).or_default() += 1;
    }
    let has_landed = 2 * counts.values().sum::<usize>() >= lines.len();
    let (home, _) = counts.into_iter().max_by_key(|(home, count)| (*count, Reverse(*home)))?;
    has_landed.then_some(home)
}

fn paths(commit: &Commit) -> impl Iterator<Item = &str> {
    commit.files.iter().flatten().flat_map(|file| file.old_path.as_deref().into_iter().chain([&*file.path]))
}

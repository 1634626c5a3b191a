//! Finds the files that a commit renamed and also changed. A moved line is not a written one.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};

use super::model::FileChange;
use crate::session::{LineHash, SharedSort, changed_hashes};

/// A line that more deleted files have, such as a licence, points to none of them. The limit also keeps the work linear
/// when a whole tree moves.
const MOST_HOLDERS: usize = 32;

/// How many deleted files a new one is compared with in full.
const MOST_CANDIDATES: usize = 4;

/// Joins each new file that has half of its lines from a deleted one with that file. Both are positions in `files`.
pub fn join(files: &mut Vec<FileChange>, new: &[usize], deleted: &[usize]) {
    if new.is_empty() || deleted.is_empty() {
        return;
    }
    let mut renamed: HashSet<usize> = HashSet::default();
    for (_, to, from) in candidates(files, new, deleted) {
        if files[to].old_path.is_some() || renamed.contains(&from) {
            continue;
        }
        let (added, removed) = changed_hashes(files[from].removed.clone(), files[to].added.iter().copied());
        if added.len() * 2 <= files[to].added.len() {
            let (path, old_path) = (files[to].path.clone(), Some(files[from].path.clone()));
            files[to] = FileChange { path, old_path, added, removed };
            renamed.insert(from);
        }
    }
    let mut positions = 0..;
    files.retain(|_| positions.next().is_some_and(|position| !renamed.contains(&position)));
}

/// Pairs of a new and a deleted file, with the most lines in common first.
fn candidates(files: &[FileChange], new: &[usize], deleted: &[usize]) -> Vec<(Reverse<u32>, usize, usize)> {
    let mut holders: HashMap<LineHash, Vec<usize>> = HashMap::default();
    for &from in deleted {
        for line in &files[from].removed {
            let holders = holders.entry(*line).or_default();
            if holders.last() != Some(&from) {
                holders.push(from);
            }
        }
    }
    holders.retain(|_, holders| holders.len() <= MOST_HOLDERS);
    let mut pairs = Vec::new();
    for &to in new {
        let mut shared: HashMap<usize, u32> = HashMap::default();
        for from in files[to].added.iter().filter_map(|line| holders.get(line)).flatten() {
            *shared.entry(*from).or_default() += 1;
        }
        let mut own: Vec<_> = shared.into_iter().map(|(from, count)| (Reverse(count), to, from)).collect();
        own.shared_sort();
        pairs.extend(own.into_iter().take(MOST_CANDIDATES));
    }
    pairs.shared_sort();
    pairs
}

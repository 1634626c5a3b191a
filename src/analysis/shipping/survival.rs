//! Which of the lines that agents shipped are still in their file at the tip of the default branch.

use foldhash::{HashMap, HashSet};

use super::Linked;
use super::link::{Links, MatchedLine};
use crate::git::{FileChange, History};
use crate::session::{LineHash, Name};

/// Visits the commits of the default branch, the newest first, with the path that each of their files has at the tip.
fn walk_back<'a>(history: &'a History, mut visit: impl FnMut(usize, &'a [FileChange], &[&'a Name])) {
    let mut renamed: HashMap<&Name, &Name> = HashMap::default();
    for (position, commit) in history.commits.iter().enumerate().rev().filter(|(_, commit)| commit.is_on_default) {
        let files = commit.files.as_deref().unwrap_or_default();
        let paths: Vec<&Name> = files.iter().map(|file| *renamed.get(&file.path).unwrap_or(&&file.path)).collect();
        visit(position, files, &paths);
        renamed.extend(files.iter().zip(paths).filter_map(|(file, path)| Some((file.old_path.as_ref()?, path))));
    }
}

/// The files whose lines at the tip decide what survives.
pub fn paths_at_tip(history: &History, links: &Links) -> Vec<Name> {
    let mut seen = HashSet::default();
    let mut wanted = Vec::new();
    walk_back(history, |commit, _, paths| {
        let added = links.commits[commit].lines.iter().filter(|line| line.is_added);
        wanted.extend(added.map(|line| paths[line.file]).filter(|path| seen.insert(*path)).cloned());
    });
    wanted
}

/// For each commit of the default branch, whether each of its matched lines is an added one that survives.
/// That is unknown if the file cannot be read at the tip.
/// A line at the tip is credited once, to the newest commit that added it, whoever wrote that commit.
pub(super) fn survivors(repo: &Linked) -> Vec<Vec<Option<bool>>> {
    let mut unclaimed: HashMap<&Name, HashMap<LineHash, usize>> = HashMap::default();
    for (path, lines) in &repo.tip_lines {
        let counts = unclaimed.entry(path).or_default();
        lines.iter().for_each(|line| *counts.entry(*line).or_default() += 1);
    }
    let mut survivors = vec![Vec::new(); repo.history.commits.len()];
    walk_back(&repo.history, |commit, files, paths| {
        let mut claimed: HashMap<(usize, LineHash), usize> = HashMap::default();
        for (number, file) in files.iter().enumerate() {
            let Some(counts) = unclaimed.get_mut(paths[number]) else { continue };
            for line in file.added.iter().filter(|line| take(counts.get_mut(line))) {
                *claimed.entry((number, *line)).or_default() += 1;
            }
        }
        let survives = |line: &MatchedLine| match line.is_added {
            true => unclaimed.contains_key(paths[line.file]).then(|| take(claimed.get_mut(&(line.file, line.hash)))),
            false => Some(false),
        };
        survivors[commit] = repo.links.commits[commit].lines.iter().map(survives).collect();
    });
    survivors
}

/// Adds to a count of surviving lines. One unknown part makes it unknown, since the rest would pass for lost.
pub(super) fn add_surviving(sum: &mut Option<u64>, part: Option<u64>) {
    *sum = sum.zip(part).map(|(sum, part)| sum + part);
}

/// Takes one from a count, if any is left.
fn take(count: Option<&mut usize>) -> bool {
    count.filter(|count| **count > 0).map(|count| *count -= 1).is_some()
}

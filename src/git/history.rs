//! A clone's history with the lines that each commit changed, and the lines that are left at its tip.

use anyhow::Result;
use foldhash::{HashMap, HashSet};

use super::diffs::{self, Entry};
use super::graph;
use super::model::{Commit, History};
use super::objects::{self, Blobs};
use super::repository::Repository;
use crate::session::text::counted;
use crate::session::{LineHash, Name, Time};

impl Repository {
    /// Every commit, with the changes of those that were committed from `since` on.
    pub fn history(&self, since: Option<Time>) -> Result<History> {
        self.read_history(since, None)
    }

    /// Like `history`, but with only the changes that decide the links of the commits with these ids.
    pub fn history_behind(&self, since: Option<Time>, ids: &HashSet<Name>) -> Result<History> {
        self.read_history(since, Some(ids))
    }

    fn read_history(&self, since: Option<Time>, wanted: Option<&HashSet<Name>>) -> Result<History> {
        let mut history = graph::read(&self.git, &self.name)?;
        history.paths.extend(self.files_at_tip(&history)?.into_iter().flatten().map(|(path, _)| path));
        let History { commits, paths, notes, .. } = &mut history;

        let mut recent: Vec<&mut Commit> =
            commits.iter_mut().filter(|commit| Some(commit.committed_at) >= since).collect();
        for merge in recent.extract_if(.., |commit| commit.parents.len() > 1) {
            merge.files = Some(Vec::new());
        }
        // The commit at which a shallow clone ends would seem to add every file.
        let roots: Vec<Name> =
            recent.iter().filter(|commit| commit.parents.is_empty()).map(|root| root.id.clone()).collect();
        let cut_off = objects::cut_off(&self.git, &roots.iter().map(|id| &**id).collect::<Vec<_>>())?;
        recent.retain(|commit| !cut_off.contains(&*commit.id));
        if !cut_off.is_empty() {
            notes.push(format!(
                "{} is a shallow clone: the lines of {} at its start are unknown, and so is all earlier work; \
                 `git fetch --unshallow` gets them",
                self.name,
                counted(cut_off.len(), "commit")
            ));
        }

        let mut entries =
            diffs::entries(&self.git, &recent.iter().map(|commit| &*commit.id).collect::<Vec<_>>(), paths)?;
        let without_trees = entries.iter().filter(|entries| entries.is_none()).count();
        if let Some(wanted) = wanted {
            keep_leading_to(&mut entries, |at| wanted.contains(&recent[at].id));
        }
        let mut blobs = Blobs::new(&self.git, entries.iter().flatten().flat_map(|entries| diffs::blob_ids(entries)))?;
        for (commit, entries) in recent.into_iter().zip(&entries) {
            if let Some(entries) = entries {
                (commit.files, commit.unread_files) = diffs::changes(entries, &mut blobs)?;
            }
        }
        for (count, noun, what) in [(without_trees, "commit", "the files of "), (blobs.missing, "file version", "")] {
            if count > 0 {
                notes.push(format!(
                    "{} is a partial or damaged clone: it lacks {what}{}, whose lines are unknown; use a full clone",
                    self.name,
                    counted(count, noun)
                ));
            }
        }
        Ok(history)
    }

    /// The lines that these files have on the default branch. A file that is gone has an empty list, and one that
    /// cannot be read has no entry.
    pub fn lines_at_tip(
        &self,
        history: &History,
        paths: impl IntoIterator<Item = Name>,
    ) -> Result<HashMap<Name, Vec<LineHash>>> {
        let Some(mut files) = self.files_at_tip(history)? else { return Ok(HashMap::default()) };
        let mut lines: HashMap<Name, Vec<LineHash>> = paths.into_iter().map(|path| (path, Vec::new())).collect();
        files.retain(|(path, _)| lines.remove(path).is_some());
        let mut blobs = Blobs::new(&self.git, files.iter().map(|(_, id)| &**id))?;
        for (path, id) in &files {
            lines.extend(blobs.take(id)?.map(|blob| (path.clone(), blob.to_vec())));
        }
        Ok(lines)
    }

    fn files_at_tip(&self, history: &History) -> Result<Option<Vec<(Name, Name)>>> {
        history.tip.map_or(Ok(None), |tip| objects::files_of(&self.git, &history.commits[tip].id))
    }
}

/// Keeps the wanted commits whole, and of each earlier commit the files that a wanted one changes again. A line that
/// such a commit has brought in is no longer its edit's to give.
fn keep_leading_to(commits: &mut [Option<Vec<Entry>>], is_wanted: impl Fn(usize) -> bool) {
    let mut paths: HashSet<Name> = HashSet::default();
    for (at, commit) in commits.iter_mut().enumerate().rev() {
        let Some(entries) = commit else { continue };
        // A new file may be a renamed one, which only the deleted files can tell.
        let adds_one = entries.iter().any(|entry| entry.is_new() && paths.contains(&entry.path));
        if !is_wanted(at) {
            entries.retain(|entry| paths.contains(&entry.path) || (adds_one && entry.is_deleted()));
        }
        paths.extend(entries.iter().flat_map(|entry| entry.old_path.iter().chain([&entry.path])).cloned());
        commit.take_if(|entries| entries.is_empty());
    }
}

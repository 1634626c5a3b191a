//! Reads files, and makes groups of them that share nothing with one another.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::batches::{batches, fits_with_text};
use super::components::{components, gather};
use super::group::Group;
use super::options::{Keep, Options};
use super::resolve::resolve;
use super::scan::{ScannedFile, scan};
use crate::input::InputFile;

pub struct Survey<'a> {
    pub files: &'a [InputFile],
    pub keep: Keep,
    pub options: &'a Options<'a>,
}

impl Survey<'_> {
    pub fn of_all(&self) -> Vec<Group> {
        let all: Vec<usize> = (0..self.files.len()).collect();
        self.join(self.read(&all))
    }

    /// Two of the groups can still share something, if their files were in different batches.
    pub fn read(&self, chosen: &[usize]) -> Vec<Group> {
        let is_one_batch =
            matches!(self.keep, Keep::Events(_)) || self.files.iter().any(|file| !file.can_be_read_again());
        self.read_batches(if is_one_batch { vec![chosen.to_vec()] } else { batches(self.files, chosen) })
    }

    /// Reads the files of groups that share something again, together.
    pub fn join(&self, groups: Vec<Group>) -> Vec<Group> {
        let sets = components(groups.iter().map(|group| &*group.ties));
        if sets.len() == groups.len() {
            return groups;
        }
        let mut apart = Vec::with_capacity(sets.len());
        let mut again = Vec::new();
        for set in gather(groups, sets) {
            if set.len() == 1 {
                apart.extend(set);
            } else {
                again.push(set.iter().flat_map(|group| &group.members).map(|member| member.file).collect());
            }
        }
        apart.extend(self.read_batches(again));
        apart
    }

    fn read_batches(&self, batches: Vec<Vec<usize>>) -> Vec<Group> {
        self.options.progress.start("scanning", batches.iter().flatten().map(|file| self.files[*file].size).sum());
        let groups: Vec<Vec<Group>> = batches.into_iter().par_bridge().map(|batch| self.read_batch(batch)).collect();
        let mut all = Vec::with_capacity(groups.iter().map(Vec::len).sum());
        groups.into_iter().for_each(|some| all.extend(some));
        all
    }

    fn read_batch(&self, mut batch: Vec<usize>) -> Vec<Group> {
        batch.sort_unstable_by_key(|file| Reverse(self.files[*file].size));
        let is_too_large = matches!(self.keep, Keep::Gists(_)) && !fits_with_text(self.files, &batch);
        let keep = if is_too_large { Keep::Indexes } else { self.keep };
        let scanned = batch.into_iter().par_bridge().map(|file| scan(self.files, file, keep.detail(), self.options));
        let mut scanned: Vec<ScannedFile> = scanned.collect();
        scanned.sort_unstable_by_key(|scanned| scanned.file);
        let sets = components(scanned.iter().map(|scanned| &*scanned.ties.keys));
        gather(scanned, sets).into_par_iter().map(|set| resolve(set, keep, self.options)).collect()
    }
}

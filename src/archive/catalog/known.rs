//! Compares the groups of a catalog with the files as they are now.

use anyhow::{Result, ensure};
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::store::{Part, Store};
use crate::archive::encoding::encode;
use crate::archive::group::{Cover, Group, Member, Stored};
use crate::input::{Checksum, InputFile, Stamp};

/// This many are compared with their files at once, on all threads.
const COVERS_AT_ONCE: usize = 2048;

/// A member as it was when it was read.
#[derive(Serialize, Deserialize)]
struct Seen {
    key: u64,
    size: u64,
    stamp: Option<Stamp>,
    checksum: Checksum,
}

/// Readers go by a file's path, and its calls carry its folder, so with another of either it is another file.
fn key_of(file: &InputFile) -> u64 {
    xxh3_64_with_seed(
        file.path.as_os_str().as_encoded_bytes(),
        xxh3_64(file.folder.as_deref().unwrap_or_default().as_bytes()),
    )
}

/// `None` if one of its files is not to be relied on.
pub fn encode_cover(group: &Group, files: &[InputFile]) -> Option<Box<[u8]>> {
    let seen = |member: &Member| {
        let file = &files[member.file];
        Some(Seen { key: key_of(file), size: file.size, stamp: file.stamp, checksum: member.checksum? })
    };
    let members: Vec<Seen> = group.members.iter().map(seen).collect::<Option<_>>()?;
    Some(encode(&(members, &group.cover)))
}

pub fn row_of(group: &Group) -> Option<i64> {
    if let Stored::InCatalog { row } = group.body { Some(row) } else { None }
}

enum State {
    Untouched(Group),
    Restamped(Group),
    Outdated,
}

fn compare(row: i64, cover: &[u8], files: &[InputFile], positions: &HashMap<u64, usize>) -> Result<State> {
    let (seen, cover): (Vec<Seen>, Cover) = postcard::from_bytes(cover)?;
    let present = |seen: &Seen| {
        let file = *positions.get(&seen.key)?;
        let may_be_the_same = files[file].size == seen.size && seen.checksum.tells_all(&files[file].path);
        may_be_the_same.then_some(Member { file, checksum: Some(seen.checksum) })
    };
    let Some(members) = seen.iter().map(present).collect() else { return Ok(State::Outdated) };
    let group = Group { members, cover, ties: Box::default(), body: Stored::InCatalog { row }, unstored: None };
    let has_same_stamp =
        |(seen, member): (&Seen, &Member)| seen.stamp.is_some() && seen.stamp == files[member.file].stamp;
    let has_same_bytes = |member: &Member| Checksum::of(&files[member.file].path).ok() == member.checksum;
    Ok(if seen.iter().zip(&group.members).all(has_same_stamp) {
        State::Untouched(group)
    } else if group.members.iter().all(has_same_bytes) {
        State::Restamped(group)
    } else {
        State::Outdated
    })
}

#[derive(Default)]
pub struct Known {
    /// Those whose files are all there, and as they were.
    pub groups: Vec<Group>,
    /// The rows of those among them whose files have only new stamps, as after a fresh checkout.
    pub restamped: HashSet<i64>,
    /// The rows of all others.
    pub outdated: Vec<i64>,
}

impl Known {
    pub fn read(store: &Store, files: &[InputFile]) -> Result<Known> {
        let positions: HashMap<u64, usize> =
            files.par_iter().map(key_of).collect::<Vec<_>>().into_iter().zip(0..).collect();
        let mut known = Known::default();
        let mut covers = Vec::new();
        store.each(Part::Cover, |row, value| {
            covers.push((row, value.to_vec()));
            if covers.len() == COVERS_AT_ONCE {
                known.add(std::mem::take(&mut covers), files, &positions)?;
            }
            Ok(())
        })?;
        known.add(covers, files, &positions)?;
        Ok(known)
    }

    /// `positions` are those of `files`, by their keys.
    fn add(&mut self, covers: Vec<(i64, Vec<u8>)>, files: &[InputFile], positions: &HashMap<u64, usize>) -> Result<()> {
        let compared = covers.par_iter().map(|(row, cover)| compare(*row, cover, files, positions));
        for (state, (row, _)) in compared.collect::<Vec<_>>().into_iter().zip(&covers) {
            match state? {
                State::Untouched(group) => self.groups.push(group),
                State::Restamped(group) => {
                    self.restamped.insert(*row);
                    self.groups.push(group);
                }
                State::Outdated => self.outdated.push(*row),
            }
        }
        Ok(())
    }

    /// The positions of the files that are in none of the groups.
    pub fn unknown_files(&self, files: usize) -> Vec<usize> {
        let mut is_known = vec![false; files];
        self.groups.iter().flat_map(|group| &group.members).for_each(|member| is_known[member.file] = true);
        (0..files).filter(|file| !is_known[*file]).collect()
    }

    /// Takes out the groups that share something with fresh ones, each with what it shares.
    pub fn take_tied(&mut self, fresh: &[Group], store: &Store) -> Result<Vec<Group>> {
        if self.groups.is_empty() || fresh.iter().all(|group| group.ties.is_empty()) {
            return Ok(Vec::new());
        }
        let fresh_keys: HashSet<u64> = fresh.iter().flat_map(|group| &group.ties).copied().collect();
        let mut unchecked: HashMap<i64, &mut Group> =
            self.groups.iter_mut().filter_map(|group| Some((row_of(group)?, group))).collect();
        store.each(Part::Ties, |row, value| {
            if let Some(group) = unchecked.remove(&row) {
                let keys = value.as_chunks().0.iter().copied().map(u64::from_le_bytes);
                group.ties = keys.filter(|key| fresh_keys.contains(key)).collect();
            }
            Ok(())
        })?;
        ensure!(unchecked.is_empty(), "it is damaged");
        let tied: Vec<Group> = self.groups.extract_if(.., |group| !group.ties.is_empty()).collect();
        self.outdated.extend(tied.iter().filter_map(row_of));
        Ok(tied)
    }
}

//! Keeps groups between runs, so that only new and changed files are read, and those that share something with them.
//!
//! A stored group is the very bytes that reading its files would give, so a catalog cannot change an answer.

mod known;
mod store;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use known::{Known, encode_cover, row_of};
use rayon::prelude::*;
pub use store::refuse_other_file;
use store::{Part, Store, Update};
use xxhash_rust::xxh3::xxh3_64;
use zstd::bulk::{Compressor, Decompressor};

use super::assembly::{Assembled, Assembly};
use super::group::{Group, Stored};
use super::identity::FileId;
use super::survey::Survey;
use crate::input::InputFile;

/// This many bodies are compressed at once, on all threads.
const BODIES_AT_ONCE: usize = 512;

pub struct Catalog<'a> {
    pub path: &'a Path,
    /// The paths that the user named.
    pub roots: &'a [PathBuf],
    /// What went wrong with it. They are no part of any result.
    pub notes: Vec<String>,
}

/// A catalog can lie inside the archive, and is no part of it.
pub fn leave_out(catalog: &Path, files: &mut Vec<InputFile>) {
    for own in store::files(catalog) {
        let name = own.file_name().unwrap_or_default().as_encoded_bytes();
        let has_name = |file: &InputFile| file.path.as_os_str().as_encoded_bytes().ends_with(name);
        files.retain(|file| !has_name(file) || FileId::of(&file.path) != FileId::of(&own));
    }
}

impl Catalog<'_> {
    /// `None` if not even a new one can be used.
    pub fn assemble(&mut self, survey: &Survey<'_>) -> Option<Assembled> {
        let mut outcome = self.try_to_assemble(survey);
        if let Err(error) = &outcome
            && store::is_damage(error)
        {
            self.note("is being rebuilt", error);
            store::remove(self.path);
            outcome = self.try_to_assemble(survey);
        }
        outcome.inspect_err(|error| self.note("was not used", error)).ok()
    }

    fn note(&mut self, what: &str, error: &anyhow::Error) {
        self.notes.push(format!("The catalog {} {what}: {error}.", self.path.display()));
    }

    fn scope(&self, survey: &Survey<'_>) -> i64 {
        let roots: BTreeSet<PathBuf> = self.roots.iter().map(|root| root.components().collect()).collect();
        xxh3_64(format!("{roots:?} {:?}", survey.options.format).as_bytes()) as i64
    }

    fn try_to_assemble(&mut self, survey: &Survey<'_>) -> Result<Assembled> {
        let files = survey.files;
        let store = Store::open(self.path, self.scope(survey))?;
        let mut known = Known::read(&store, files)?;
        let mut fresh = survey.read(&known.unknown_files(files.len()));
        let tied = known.take_tied(&fresh, &store)?;
        fresh.extend(tied);
        let fresh = survey.join(fresh);

        let mut assembly = Assembly::new(known.groups.iter().chain(&fresh), &survey.options.focus);
        let restamped =
            known.groups.iter().filter(|group| row_of(group).is_some_and(|row| known.restamped.contains(&row)));
        let covers: Vec<(i64, Box<[u8]>)> =
            restamped.filter_map(|group| row_of(group).zip(encode_cover(group, files))).collect();
        let mut decompressor = Decompressor::new()?;
        assembly.add(known.groups, |row| decompress(&store.body(row)?, &mut decompressor))?;

        let storable: Vec<&Group> =
            fresh.iter().filter(|group| group.members.iter().all(|member| member.checksum.is_some())).collect();
        if !(storable.is_empty() && covers.is_empty() && known.outdated.is_empty()) {
            let roots: Vec<PathBuf> = self.roots.iter().filter_map(|root| std::path::absolute(root).ok()).collect();
            let updated = store.update(&roots, |update| {
                known.outdated.iter().try_for_each(|row| update.delete(*row))?;
                covers.iter().try_for_each(|(row, cover)| update.put(Part::Cover, *row, cover))?;
                storable.chunks(BODIES_AT_ONCE).try_for_each(|groups| insert(groups, files, update))
            });
            if let Err(error) = updated {
                self.note("was not updated", &error);
                if store::is_damage(&error) {
                    store::remove(self.path);
                }
            }
        }
        assembly.add_fresh(fresh)?;
        Ok(assembly.finish())
    }
}

fn insert(groups: &[&Group], files: &[InputFile], update: &mut Update<'_>) -> Result<()> {
    let compress = |compressor: &mut Compressor<'_>, group: &&Group| match &group.body {
        Stored::Here(body) => compressor.compress(body),
        Stored::InCatalog { .. } => unreachable!("a fresh group has its body"),
    };
    let bodies: Vec<Vec<u8>> = groups.par_iter().map_init(Compressor::default, compress).collect::<Result<_, _>>()?;
    for (group, body) in groups.iter().zip(bodies) {
        let Some(cover) = encode_cover(group, files) else { continue };
        let row = update.new_row();
        update.put(Part::Cover, row, &cover)?;
        update.put(Part::Ties, row, &group.ties.iter().flat_map(|key| key.to_le_bytes()).collect::<Vec<u8>>())?;
        update.put(Part::Body, row, &body)?;
    }
    Ok(())
}

fn decompress(body: &[u8], decompressor: &mut Decompressor<'_>) -> Result<Vec<u8>> {
    let size = zstd::zstd_safe::get_frame_content_size(body).ok().flatten().unwrap_or(0);
    Ok(decompressor.decompress(body, size as usize)?)
}

//! The catalog keeps groups between runs. It knows a file by its name and its bytes, wherever the file now lies.
//!
//! No two stored groups share a tie: storing a group removes those that it shares one with. So whichever stored groups
//! a run finds its files in, they can be used side by side.

use std::collections::BTreeSet;
use std::fs;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf, is_separator};

use anyhow::Result;
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use super::sqlite::{self, Database, Part, Row};
use super::{Bytes, Key, decode, encode};
use crate::archive::FileNo;
use crate::archive::group::{Members, ScannedGroup};
use crate::archive::record::Section;
use crate::files::identity::FileId;
use crate::formats::{self, FORMATS, FormatNo};
use crate::input::{Checksum, InputFile, Stamp};
use crate::session::holds_secret;

/// New groups are compressed in parallel, this many at a time.
const GROUPS_AT_ONCE: usize = 256;

/// A stored group that holds for some of this run's files.
pub type Match = (Row, Box<[FileNo]>);

/// The files of a stored group, as they were last seen.
#[derive(Serialize, Deserialize)]
struct Listing {
    formats: Vec<FormatNo>,
    /// See [`layout`].
    layout: u64,
    members: Vec<Seen>,
}

#[derive(Serialize, Deserialize)]
struct Seen {
    /// See [`key_of`].
    key: u64,
    size: u64,
    stamp: Option<Stamp>,
    checksum: Checksum,
    /// Absolute, and `None` if it holds a secret. It serves only to notice that the file is gone.
    path: Option<Box<str>>,
}

impl Seen {
    /// The same for files that are scanned alike.
    fn content(&self) -> u64 {
        self.key ^ self.checksum.hash
    }
}

pub struct Catalog {
    pub path: PathBuf,
    database: Database,
    /// The rows that no longer hold.
    outdated: Vec<Row>,
    /// The new listings of groups whose files have moved or have new stamps.
    relisted: Vec<(Row, Bytes)>,
}

impl Catalog {
    /// Refuses a file that is no catalog. A catalog can lie inside the archive, so it is taken out of `files`.
    pub fn set_apart(path: &Path, files: &mut Vec<InputFile>) -> Result<()> {
        sqlite::refuse_other_file(path)?;
        for own in sqlite::files(path) {
            let name = own.file_name().unwrap_or_default().as_encoded_bytes();
            let has_name = |file: &InputFile| file.path.as_os_str().as_encoded_bytes().ends_with(name);
            files.retain(|file| !has_name(file) || FileId::of(&file.path) != FileId::of(&own));
        }
        Ok(())
    }

    pub(super) fn open(path: &Path) -> Result<Catalog> {
        Ok(Catalog {
            path: path.to_owned(),
            database: Database::open(path)?,
            outdated: Vec::new(),
            relisted: Vec::new(),
        })
    }

    /// The stored groups whose files are all among `files`, and the files that are in none of those.
    pub fn match_files(&mut self, files: &[InputFile], format: Option<&str>) -> Result<(Vec<Match>, Vec<FileNo>)> {
        let mut unmatched = self.recognise(files, format)?;
        let mut matches = Vec::new();
        let mut others = Vec::new();
        let here = std::env::current_dir()?;
        self.database.each(Part::Listing, &mut |row, bytes| {
            let stored: Listing = decode(bytes);
            let Some(members) = take_members(&stored, &mut unmatched, files) else { return others.push((row, stored)) };
            let is_as_seen = |(seen, file): (&Seen, &FileNo)| {
                // Comparing bytes is much faster than comparing the parts of paths, and nearly always enough.
                let now = here.join(&files[*file].path);
                let is_in_place = |path: &str| now.as_os_str() == path || now == Path::new(path);
                seen.stamp == files[*file].stamp && seen.path.as_deref().is_none_or(is_in_place)
            };
            if !stored.members.iter().zip(&members).all(is_as_seen) {
                let checksums = Vec::from_iter(stored.members.iter().map(|seen| seen.checksum));
                let listing = listing(Members { files, members: &members }, &checksums, &stored.formats, format, &here);
                self.relisted.push((row, listing));
            }
            matches.push((row, members));
        })?;
        let mut is_matched = vec![false; files.len()];
        matches.iter().flat_map(|(_, members)| members).for_each(|file| is_matched[file.position()] = true);
        let unknown: Vec<FileNo> = FileNo::all(files.len()).filter(|file| !is_matched[file.position()]).collect();

        // Another list of paths may still need a group, unless one of its files is gone or is about to be scanned anew.
        let unknown_stamps: HashSet<Stamp> = unknown.iter().filter_map(|file| files[*file].stamp).collect();
        // A file that has only just changed has no stamp.
        let unstamped = unknown.iter().map(|file| &files[*file]).filter(|file| file.stamp.is_none());
        let unstamped: HashSet<FileId> = unstamped.filter_map(|file| FileId::of(&file.path)).collect();
        let is_there = |seen: &Seen| {
            let Some(path) = seen.path.as_deref().map(Path::new) else { return false };
            let Some(now) = fs::metadata(path).ok().filter(|now| now.len() == seen.size) else { return false };
            let is_unknown = Stamp::of(&now).is_some_and(|stamp| unknown_stamps.contains(&stamp))
                || (!unstamped.is_empty() && FileId::of(path).is_some_and(|id| unstamped.contains(&id)));
            !is_unknown
        };
        let is_outdated = |(_, stored): &&(Row, Listing)| !stored.members.iter().all(is_there);
        self.outdated = others.par_iter().filter(is_outdated).map(|(row, _)| *row).collect();
        Ok((matches, unknown))
    }

    /// The files that the catalog may know, by their key and checksum. One whose stamp it has is not even opened.
    fn recognise(&self, files: &[InputFile], format: Option<&str>) -> Result<BTreeSet<(u64, FileNo)>> {
        let mut keys = HashSet::default();
        let mut checksums = HashMap::default();
        self.database.each(Part::Listing, &mut |_, bytes| {
            for seen in decode::<Listing>(bytes).members {
                keys.insert(seen.key);
                checksums.extend(seen.stamp.map(|stamp| ((seen.key, stamp), seen.checksum)));
            }
        })?;
        let recognise = |(position, file): (usize, &InputFile)| {
            let key = *keys.get(&key_of(file, format))?;
            let by_stamp = file.stamp.and_then(|stamp| checksums.get(&(key, stamp)).copied());
            let checksum = by_stamp.or_else(|| Checksum::of(&file.path).ok())?;
            checksum.tells_all(&file.path).then_some((key ^ checksum.hash, FileNo::at(position)))
        };
        Ok(BTreeSet::from_iter(files.par_iter().enumerate().filter_map(recognise).collect::<Vec<_>>()))
    }

    /// Takes the groups that share a tie with a scanned one out of `matches`, and returns them with the ties they share.
    pub fn take_tied(&mut self, matches: &mut Vec<Match>, scanned: &[ScannedGroup]) -> Result<Vec<ScannedGroup>> {
        let new_ties: HashSet<u64> = scanned.iter().flat_map(|group| &group.ties).copied().collect();
        let mut shared: HashMap<Row, Box<[u64]>> = HashMap::default();
        if !new_ties.is_empty() {
            self.database.each(Part::Ties, &mut |row, bytes| {
                let ties = bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes);
                let ties: Box<[u64]> = ties.filter(|tie| new_ties.contains(tie)).collect();
                shared.extend((!ties.is_empty()).then_some((row, ties)));
            })?;
        }
        self.outdated.extend(shared.keys());
        let tied = matches.extract_if(.., |(row, _)| shared.contains_key(row));
        Ok(tied
            .map(|(row, members)| ScannedGroup { members, ties: shared[&row].clone(), ..Default::default() })
            .collect())
    }

    pub fn header(&self, row: Row) -> Result<Bytes> {
        self.database.header(row)
    }

    pub(super) fn sections(&mut self, section: Section, keys: &[Key]) -> Result<Vec<Option<Vec<u8>>>> {
        self.database.sections(section, keys)
    }

    pub(super) fn save_sections(&mut self, section: Section, keys: &[Key], packed: &[Vec<u8>]) -> Result<()> {
        self.database.write(&mut |writer| {
            keys.iter().zip(packed).try_for_each(|(key, packed)| writer.put_section(section, *key, packed))
        })
    }

    /// Makes all of the change or none of it. If another run has added groups meanwhile, these are not added.
    pub(super) fn save_groups(
        &mut self,
        groups: &[ScannedGroup],
        files: &[InputFile],
        format: Option<&str>,
    ) -> Result<Vec<Option<Row>>> {
        let mut rows = vec![None; groups.len()];
        let is_storable =
            |position: &usize| groups[*position].checksums.is_some() && groups[*position].header.is_storable;
        let storable: Vec<usize> = (0..groups.len()).filter(is_storable).collect();
        self.database.end_snapshot()?;
        if storable.is_empty() && self.outdated.is_empty() && self.relisted.is_empty() {
            return Ok(rows);
        }
        let here = std::env::current_dir()?;
        self.database.write(&mut |writer| {
            self.relisted.iter().try_for_each(|(row, listing)| writer.relist(*row, listing))?;
            self.outdated.iter().try_for_each(|row| writer.delete(*row))?;
            for some in storable.chunks(GROUPS_AT_ONCE).take_while(|_| !writer.is_overtaken) {
                let sections = |position: &usize| {
                    let sessions = groups[*position].sessions.iter().enumerate();
                    let all =
                        sessions.flat_map(|(session, it)| it.sections.iter().map(move |section| (session, section)));
                    all.filter(|(_, (_, encoded))| encoded.is_storable)
                };
                let bytes = Vec::from_iter(some.iter().flat_map(sections).map(|(_, (_, encoded))| &*encoded.bytes));
                let mut packed = sqlite::pack_all(&bytes).into_iter();
                for position in some {
                    let ScannedGroup { members, checksums, formats, ties, header, .. } = &groups[*position];
                    let checksums = checksums.as_deref().unwrap_or_default();
                    let listing = listing(Members { files, members }, checksums, formats, format, &here);
                    let ties: Vec<u8> = ties.iter().flat_map(|tie| tie.to_le_bytes()).collect();
                    let row = writer.add_group(&listing, &ties, &header.bytes)?;
                    rows[*position] = Some(row);
                    for ((session, (section, _)), packed) in sections(position).zip(&mut packed) {
                        writer.put_section(*section, (row, session), &packed)?;
                    }
                }
            }
            Ok(())
        })?;
        Ok(rows)
    }
}

/// Finds a file for each member of a stored group, and takes those out of `unmatched`, or else takes none.
///
/// Small files can be the same in many groups. So the largest member is found first, and the others nearest to it.
fn take_members(
    stored: &Listing,
    unmatched: &mut BTreeSet<(u64, FileNo)>,
    files: &[InputFile],
) -> Option<Box<[FileNo]>> {
    let largest = stored.members.iter().max_by_key(|seen| seen.size)?.content();
    let mut from = FileNo::at(0);
    loop {
        let (_, anchor) = *unmatched.range((largest, from)..).next().filter(|(content, _)| *content == largest)?;
        let take_nearest = |seen: &Seen| {
            let at = (seen.content(), anchor);
            let neighbours = unmatched.range(at..).next().into_iter().chain(unmatched.range(..at).next_back());
            let alike = neighbours.filter(|(content, _)| *content == seen.content());
            let nearest = *alike.min_by_key(|(_, file)| file.position().abs_diff(anchor.position()))?;
            unmatched.take(&nearest)
        };
        let mut taken: Vec<(u64, FileNo)> = stored.members.iter().map_while(take_nearest).collect();
        taken.sort_unstable_by_key(|(_, file)| *file);
        let members: Box<[FileNo]> = taken.iter().map(|(_, file)| *file).collect();
        let is_whole = taken.iter().map(|(content, _)| *content).eq(stored.members.iter().map(Seen::content));
        if is_whole && layout(Members { files, members: &members }, &stored.formats) == stored.layout {
            return Some(members);
        }
        unmatched.extend(taken);
        from = FileNo::at(anchor.position() + 1);
    }
}

fn listing(
    members: Members<'_>,
    checksums: &[Checksum],
    formats: &[FormatNo],
    format: Option<&str>,
    here: &Path,
) -> Bytes {
    let seen = |(file, checksum): (&InputFile, &Checksum)| Seen {
        key: key_of(file, format),
        size: file.size,
        stamp: file.stamp,
        checksum: *checksum,
        path: Some(Box::<str>::from(here.join(&file.path).to_string_lossy())).filter(|path| !holds_secret(path)),
    };
    let seen = members.iter().zip(checksums).map(seen).collect();
    encode(&Listing { formats: formats.to_vec(), layout: layout(members, formats), members: seen }, false).bytes
}

/// A hash of all that decides how a file is scanned, besides its bytes. `format` is the only one that is read.
fn key_of(file: &InputFile, format: Option<&str>) -> u64 {
    let mut hasher = Xxh3Default::new();
    (file.path.file_name(), file.size, format, formats::role_of(&file.path.to_string_lossy())).hash(&mut hasher);
    hasher.finish()
}

/// A hash of what readers can tell from a group's paths: how they lie to one another, and the folders that name things.
fn layout(members: Members<'_>, formats: &[FormatNo]) -> u64 {
    let root = members.root().len();
    let mut text = String::new();
    for path in members.iter().map(InputFile::name) {
        text.extend([path.get(root..).unwrap_or_default(), "\0"]);
        // A tar file is itself the folder of its texts, so the name of the folder that holds it tells nothing.
        let name = path.rsplit(is_separator).next().unwrap_or_default();
        let is_tar = name.split('.').skip(1).any(|extension| matches!(extension, "tar" | "tgz" | "tzst"));
        let path = if is_tar { format!("{path}/-").into() } else { path };
        text.extend(formats.iter().flat_map(|format| [(FORMATS[*format].info().telling_folders)(&path), "\0"]));
    }
    xxh3_64(text.as_bytes())
}

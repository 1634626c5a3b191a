//! Reads single objects: blobs, commits and the listings of trees.

use std::ffi::OsStr;
use std::io::{self, BufRead, Read};
use std::rc::Rc;

use anyhow::Result;
use foldhash::{HashMap, HashSet};

use super::program::{Answers, Batch, Git};
use crate::session::{LineHash, Name};

/// A larger file is data or generated.
pub const LARGEST_BLOB: u64 = 1 << 20;

/// Git too takes a file for binary if it has a zero byte this near its start.
const SNIFFED_BYTES: usize = 8000;

const SIZES: &str = "cat-file --batch-check --buffer";
const CONTENTS: &str = "cat-file --batch --buffer";

pub type Lines = Rc<[LineHash]>;

/// The lines of many blobs. Each is read and hashed once, and is kept only until its last use.
pub struct Blobs<'i> {
    batch: Batch,
    /// How often each blob that can be read will still be asked for.
    uses: HashMap<&'i str, u32>,
    kept: HashMap<&'i str, Option<Lines>>,
    /// How many of the blobs the clone lacks, or has only damaged.
    pub missing: usize,
}

impl<'i> Blobs<'i> {
    /// `ids` are all the blobs that `take` will be given, in that order and as often.
    pub fn new(git: &Git, ids: impl IntoIterator<Item = &'i str>) -> Result<Blobs<'i>> {
        let mut uses: HashMap<&str, u32> = HashMap::default();
        let is_first_use = |id: &&'i str| *uses.entry(id).and_modify(|count| *count += 1).or_insert(1) == 1;
        let mut distinct: Vec<&str> = ids.into_iter().filter(is_first_use).collect();
        let mut sizes = git.batch(SIZES, distinct.iter().copied());
        let mut missing = 0;
        for id in &distinct {
            match sizes.answer(read_size)?.flatten() {
                Some(..=LARGEST_BLOB) => continue,
                Some(_) => {}
                None => missing += 1,
            }
            uses.remove(id);
        }
        distinct.retain(|id| uses.contains_key(id));
        Ok(Blobs { batch: git.batch(CONTENTS, distinct), uses, kept: HashMap::default(), missing })
    }

    /// `None` for a blob that is missing or too large.
    pub fn take(&mut self, id: &'i str) -> Result<Option<Lines>> {
        let Some(uses) = self.uses.get_mut(id) else { return Ok(None) };
        *uses -= 1;
        let lines = match self.kept.remove(id) {
            Some(lines) => lines,
            None => {
                let content = self.batch.answer(read_content)?.flatten();
                self.missing += usize::from(content.is_none());
                content.map(|text| if is_binary(&text) { Lines::default() } else { LineHash::all(&text).collect() })
            }
        };
        if *uses > 0 {
            self.kept.insert(id, lines.clone());
        }
        Ok(lines)
    }
}

pub fn is_binary(content: &[u8]) -> bool {
    content.iter().take(SNIFFED_BYTES).any(|byte| *byte == 0)
}

/// One object, whatever its size. `None` if the clone lacks it.
pub fn content(git: &Git, id: &str) -> Result<Option<Vec<u8>>> {
    Ok(git.batch(CONTENTS, [id]).answer(read_content)?.flatten())
}

/// Of commits for which git shows no parent, those that do have one: a shallow clone ends there.
pub fn cut_off<'i>(git: &Git, roots: &[&'i str]) -> Result<HashSet<&'i str>> {
    let mut batch = git.batch(CONTENTS, roots.iter().copied());
    let mut cut = HashSet::default();
    for id in roots {
        let commit = batch.answer(read_content)?.flatten().unwrap_or_default();
        // The parents follow the tree, which is on the first line.
        if commit.split(|byte| *byte == b'\n').nth(1).is_some_and(|line| line.starts_with(b"parent ")) {
            cut.insert(*id);
        }
    }
    Ok(cut)
}

/// Reads `ID TYPE SIZE`, or `ID missing`.
fn read_size(answers: &mut Answers) -> io::Result<Option<u64>> {
    let line = read_field(answers, b'\n')?;
    Ok(line.split(' ').nth(2).and_then(|size| size.parse().ok()))
}

fn read_content(answers: &mut Answers) -> io::Result<Option<Vec<u8>>> {
    let Some(size) = read_size(answers)? else { return Ok(None) };
    let mut content = Vec::with_capacity(size.min(LARGEST_BLOB) as usize);
    answers.take(size).read_to_end(&mut content)?;
    read_field(answers, b'\n')?;
    Ok(Some(content))
}

/// The text up to a delimiter, which must come. Bytes that are not UTF-8 are replaced, as they are in a transcript.
pub fn read_field(answers: &mut Answers, delimiter: u8) -> io::Result<String> {
    let mut field = Vec::new();
    answers.read_until(delimiter, &mut field)?;
    field.pop_if(|last| *last == delimiter).ok_or(io::ErrorKind::UnexpectedEof)?;
    Ok(String::from_utf8_lossy(&field).into_owned())
}

/// The path and the id of each blob in what `ls-tree -z` prints.
pub fn listed_blobs(listing: &[u8]) -> Vec<(Name, Name)> {
    let blob = |entry: &str| {
        let (head, path) = entry.split_once('\t')?;
        Some((path.into(), head.split_once(" blob ")?.1.into()))
    };
    String::from_utf8_lossy(listing).split('\0').filter_map(blob).collect()
}

/// The path and the id of each file of a commit. `None` if the clone lacks one of its trees.
pub fn files_of(git: &Git, commit: &str) -> Result<Option<Vec<(Name, Name)>>> {
    let printed = git.run("ls-tree -r -z --full-tree", &[OsStr::new(commit)])?;
    Ok(printed.failure.is_none().then(|| listed_blobs(&printed.bytes)))
}

//! The commit behind each line of a file. It is the file of `HEAD`: blaming the working copy would run the clone's filters.

use std::ffi::OsStr;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use foldhash::HashSet;

use super::model::{Blame, BlamedLine};
use super::objects;
use super::program::Git;
use super::repository::{Repository, split_at_folder};
use crate::session::Name;
use crate::session::text::counted;

/// The incremental form prints lines as they are found, so a partial clone gives those that it can before it fails.
const BLAME: &str = "blame --incremental --no-textconv --no-ignore-revs-file --no-progress --no-root";

impl Repository {
    /// `file` is a path as the user gave it. `lines` are the first and the last, which is by default the file's last.
    pub fn blame(&self, file: &Path, lines: Option<(u32, Option<u32>)>) -> Result<Blame> {
        let (folder, below) = split_at_folder(file);
        let git = Git::at(folder);
        let (path, content) =
            self.committed(&git, below).with_context(|| format!("cannot blame {}", file.display()))?;
        let text = String::from_utf8_lossy(&content);
        let count = text.lines().count() as u32;
        let (first, last) = lines.map_or((1, count), |(first, last)| (first, last.unwrap_or(count.max(first))));
        if lines.is_some() {
            ensure!(first > 0, "{}: lines are counted from 1", file.display());
            ensure!(first <= last, "{}: line {first} comes after line {last}", file.display());
            ensure!(last <= count, "{} has only {} in HEAD, so no line {last}", file.display(), counted(count, "line"));
        }
        let unknown =
            |(line, text): (u32, &str)| BlamedLine { line, text: text.into(), commit: None, path: path.clone() };
        let mut lines: Vec<BlamedLine> = (1..=last).zip(text.lines()).skip(first as usize - 1).map(unknown).collect();
        let mut notes = if lines.is_empty() { Vec::new() } else { self.find_commits(&git, below, &mut lines)? };
        let has_changed = has_changed(file, &text);
        if has_changed {
            notes
                .push(format!("{} has uncommitted changes: lines and their numbers are those of HEAD", file.display()));
        }
        Ok(Blame { path, text: text.into_owned(), has_changed, lines, notes })
    }

    /// The file's path in the repository, and its content in `HEAD`.
    fn committed(&self, git: &Git, file: &Path) -> Result<(Name, Vec<u8>)> {
        ensure!(git.line("rev-parse --verify --quiet HEAD")?.is_some(), "{} has no commits on this branch", self.name);
        let listing = git.run("ls-tree -z --full-name HEAD --", &[file.as_os_str()])?.or_fail(str::to_owned)?;
        let is_file = |(path, _): &(Name, Name)| {
            file.file_name().is_some_and(|name| path.rsplit('/').next() == Some(&name.to_string_lossy()))
        };
        let Some((path, id)) = objects::listed_blobs(&listing).pop().filter(is_file) else {
            ensure!(listing.is_empty(), "it is a folder");
            bail!("{} has no such file in HEAD", self.name);
        };
        let content = objects::content(git, &id)?;
        let content = content.with_context(|| format!("{} is a partial clone that lacks its content", self.name))?;
        ensure!(!objects::is_binary(&content), "it is a binary file");
        Ok((path, content))
    }

    /// Fills in the commits of consecutive lines, and gives notes on those that stay unknown.
    fn find_commits(&self, git: &Git, file: &Path, lines: &mut [BlamedLine]) -> Result<Vec<String>> {
        let first = lines[0].line as usize;
        let range = format!("-L{first},+{}", lines.len());
        let printed = git.run(BLAME, &[OsStr::new(&range), OsStr::new("HEAD"), OsStr::new("--"), file.as_os_str()])?;
        let listing = String::from_utf8_lossy(&printed.bytes);
        let (runs, roots) = parse(&listing);
        // Git gives the commit at which a shallow clone ends all lines that are older.
        let cut_off = objects::cut_off(git, &roots)?;
        for run in runs.iter().filter(|run| !cut_off.contains(run.commit)) {
            let commit = Name::from(run.commit);
            for line in lines.iter_mut().skip(run.first.saturating_sub(first)).take(run.count) {
                (line.commit, line.path) = (Some(commit.clone()), run.path.clone());
            }
        }
        let unknown = lines.iter().filter(|line| line.commit.is_none()).count();
        let (name, count) = (&self.name, counted(unknown, "line"));
        let note = match printed.failure {
            Some(cause) => format!("{name} is a partial or damaged clone: the commit of {count} is unknown ({cause})"),
            None => {
                format!("{name} is a shallow clone: the commit of {count} is unknown; `git fetch --unshallow` gets it")
            }
        };
        Ok(Vec::from_iter((unknown > 0).then_some(note)))
    }
}

/// A checkout may have other line endings than its commit.
fn has_changed(file: &Path, committed: &str) -> bool {
    let is_regular = file.symlink_metadata().is_ok_and(|metadata| metadata.is_file());
    is_regular && std::fs::read(file).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).lines().ne(committed.lines()))
}

/// Neighbouring lines from one commit.
struct Run<'l> {
    commit: &'l str,
    first: usize,
    count: usize,
    path: Name,
}

/// The runs, and those of their commits for which git knows no parent. A run starts with `ID OLD_LINE LINE COUNT`, and
/// ends with `filename PATH`.
fn parse(listing: &str) -> (Vec<Run<'_>>, Vec<&str>) {
    let (mut runs, mut roots) = (Vec::new(), HashSet::default());
    let mut lines = listing.split('\n');
    while let Some(head) = lines.next() {
        let [commit, _, first, count] = head.split(' ').collect::<Vec<_>>()[..] else { break };
        let (Ok(first), Ok(count)) = (first.parse(), count.parse()) else { break };
        for line in lines.by_ref() {
            if line == "boundary" {
                roots.insert(commit);
            } else if let Some(path) = line.strip_prefix("filename ") {
                runs.push(Run { commit, first, count, path: unquote(path) });
                break;
            }
        }
    }
    (runs, roots.into_iter().collect())
}

/// Git quotes an unusual path as C does, with octal numbers for bytes.
fn unquote(path: &str) -> Name {
    let Some(quoted) = path.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) else { return path.into() };
    let (mut bytes, mut plain) = (quoted.bytes(), Vec::new());
    while let Some(byte) = bytes.next() {
        plain.push(match if byte == b'\\' { bytes.next() } else { None } {
            None => byte,
            Some(digit @ b'0'..=b'3') => bytes.by_ref().take(2).fold(digit & 7, |sum, digit| (sum << 3) | (digit & 7)),
            // These stand for the control characters 7 to 13.
            Some(letter) => b"abtnvfr".iter().position(|known| *known == letter).map_or(letter, |at| at as u8 + 7),
        });
    }
    String::from_utf8_lossy(&plain).into()
}

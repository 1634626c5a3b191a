//! Finds the files under the paths that the user named.

use std::fs::{self, DirEntry, File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::database::Database;
use super::stamp::Stamp;
use crate::session::{Name, Problem, ProblemKind, SharedSort, lock};

/// How the files that abyss has not finished writing are named. They are never input.
pub const TEMPORARY_PREFIX: &str = ".abyss-";
const STDIN: &str = "-";

pub struct InputFile {
    pub path: PathBuf,
    /// The first folder under the path that the user named.
    pub folder: Option<Name>,
    pub size: u64,
    /// The file's stamp at the time when it was listed.
    pub stamp: Option<Stamp>,
    /// Standard input or a named pipe, which can be read only once.
    pub is_pipe: bool,
    /// The file is a link, or lies behind a link below the path that the user named.
    pub is_linked: bool,
    /// The file is a database that was written to during a read that held no lock.
    pub(super) is_disturbed: AtomicBool,
    pub(super) held: Option<Box<[u8]>>,
    /// For a database that is in use: the database as it was when it was first read.
    pub(super) snapshot: Mutex<Option<Box<Database>>>,
}

impl InputFile {
    fn new(path: PathBuf, folder: Option<Name>, size: u64) -> InputFile {
        InputFile {
            path,
            folder,
            size,
            stamp: None,
            is_pipe: false,
            is_linked: false,
            is_disturbed: AtomicBool::new(false),
            held: None,
            snapshot: Mutex::default(),
        }
    }

    fn listed(path: &Path, folder: Option<Name>, metadata: &Metadata) -> InputFile {
        // A copy of the path has no spare capacity, which would add up over the files of a large archive.
        InputFile { stamp: Stamp::of(metadata), ..InputFile::new(path.to_owned(), folder, metadata.len()) }
    }

    /// A file that is read from memory.
    pub fn of_bytes(path: PathBuf, bytes: Vec<u8>) -> InputFile {
        let size = bytes.len() as u64;
        InputFile { held: Some(bytes.into()), ..InputFile::new(path, None, size) }
    }

    /// The path as messages show it.
    pub fn name(&self) -> Name {
        if self.path == Path::new(STDIN) { "(stdin)".into() } else { self.path.to_string_lossy().into() }
    }

    pub fn can_be_read_again(&self) -> bool {
        !self.is_pipe || self.held.is_some()
    }

    /// Whether a writer spoilt the last read of the file, so that another read may succeed. Asking clears the flag.
    pub fn take_disturbance(&self) -> bool {
        self.is_disturbed.swap(false, Ordering::Relaxed)
    }

    /// Keeps a pipe's bytes as they came, so that it can be read again.
    pub fn hold(&mut self) -> io::Result<()> {
        if self.is_pipe {
            let mut bytes = Vec::new();
            self.open_pipe()?.read_to_end(&mut bytes)?;
            self.size = bytes.len() as u64;
            self.held = Some(bytes.into());
        }
        Ok(())
    }

    pub(super) fn open_pipe(&self) -> io::Result<Box<dyn Read>> {
        Ok(if self.path == Path::new(STDIN) { Box::new(io::stdin()) } else { Box::new(File::open(&self.path)?) })
    }
}

/// Lists the files under `paths`, sorted and each once. `companions` names what a file named directly brings along.
pub fn find(paths: &[PathBuf], companions: impl Fn(&Path) -> Vec<PathBuf>) -> Result<(Vec<InputFile>, Vec<Problem>)> {
    let walk = Walk::default();
    let mut files = Vec::new();
    for path in paths {
        if path == Path::new(STDIN) {
            files.push(InputFile { is_pipe: true, ..InputFile::new(path.clone(), None, 0) });
            continue;
        }
        let metadata = match fs::metadata(path) {
            Err(cause) if path.is_symlink() => {
                walk.report(path, &cause);
                continue;
            }
            metadata => metadata.with_context(|| path.display().to_string())?,
        };
        if metadata.is_dir() {
            files.extend(walk.enter(path, Place { depth: 0, folder: None, names_folders: true, is_linked: false }));
        } else {
            let is_linked = metadata.is_file() && path.is_symlink();
            files.push(InputFile {
                is_pipe: !metadata.is_file(),
                is_linked,
                ..InputFile::listed(path, None, &metadata)
            });
            for companion in companions(path).into_iter().filter(|companion| may_exist(companion)) {
                let is_linked = companion.ancestors().take_while(|part| !path.starts_with(part)).any(Path::is_symlink);
                let place = Place { depth: 0, folder: None, names_folders: false, is_linked };
                files.extend(walk.visit(fs::metadata(&companion), &companion, place));
            }
        }
    }
    let mut problems = std::mem::take(&mut *lock(&walk.problems));
    // If a file was reached in two ways, the way that has a `folder` wins, whichever was named first.
    files.par_sort_unstable_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()).then_with(|| b.folder.cmp(&a.folder)));
    files.dedup_by(|copy, kept| {
        let is_same = copy.path.as_os_str() == kept.path.as_os_str();
        kept.is_linked |= is_same && copy.is_linked;
        is_same
    });
    problems.shared_sort();
    problems.dedup();
    Ok((files, problems))
}

/// A path behind a closed folder, or behind a link that leads nowhere, is not known to be absent.
fn may_exist(path: &Path) -> bool {
    fs::symlink_metadata(path).map_or_else(|cause| cause.kind() == io::ErrorKind::PermissionDenied, |_| true)
}

/// Links that lead only to one another hide nothing.
fn is_link_loop(cause: &io::Error) -> bool {
    #[cfg(unix)]
    let code = libc::ELOOP;
    // Windows calls it ERROR_CANT_RESOLVE_FILENAME.
    #[cfg(not(unix))]
    let code = 1921;
    cause.raw_os_error() == Some(code)
}

/// A walk that lists folders in parallel, since listing them one by one is slow for an archive of many small files.
#[derive(Default)]
struct Walk {
    problems: Mutex<Vec<Problem>>,
}

/// Where under a named path the walk is.
#[derive(Clone, Copy)]
struct Place<'a> {
    depth: usize,
    folder: Option<&'a Name>,
    names_folders: bool,
    is_linked: bool,
}

impl Walk {
    fn report(&self, path: &Path, cause: &io::Error) {
        let message = match fs::read_link(path) {
            _ if is_link_loop(cause) => return,
            Ok(target) => format!("link to {} cannot be followed: {cause}", target.display()),
            // The file was removed after its folder was listed.
            Err(_) if cause.kind() == io::ErrorKind::NotFound => return,
            Err(_) => format!("cannot be read: {cause}"),
        };
        let problem = Problem::in_file(&path.to_string_lossy().into(), ProblemKind::Unreadable, message);
        lock(&self.problems).push(problem);
    }

    /// The files come sorted, since many short lists are sorted much faster than one long one.
    fn enter(&self, path: &Path, place: Place<'_>) -> Vec<InputFile> {
        let is_input =
            |entry: &DirEntry| !entry.file_name().as_encoded_bytes().starts_with(TEMPORARY_PREFIX.as_bytes());
        let listed = fs::read_dir(path).and_then(|entries| {
            let entries = entries.filter(|entry| entry.as_ref().map_or(true, is_input));
            entries.map(|entry| entry.map(|entry| (entry.metadata(), entry.path()))).collect::<io::Result<Vec<_>>>()
        });
        let entries = listed.inspect_err(|cause| self.report(path, cause)).unwrap_or_default();
        let place = Place { depth: place.depth + 1, ..place };
        let mut lists: Vec<Vec<InputFile>> =
            entries.into_par_iter().map(|(metadata, path)| self.visit(metadata, &path, place)).collect();
        lists.retain(|list| !list.is_empty());
        lists.sort_unstable_by(|a, b| a[0].path.as_os_str().cmp(b[0].path.as_os_str()));
        let mut files = Vec::with_capacity(lists.iter().map(Vec::len).sum());
        lists.into_iter().for_each(|list| files.extend(list));
        files
    }

    fn visit(&self, metadata: io::Result<Metadata>, path: &Path, place: Place<'_>) -> Vec<InputFile> {
        match metadata.inspect_err(|cause| self.report(path, cause)) {
            Ok(metadata) if metadata.is_symlink() => {
                let target = fs::canonicalize(path).ok();
                let mut walked = path.ancestors().skip(1).take(place.depth);
                let leads_back = walked.any(|folder| target.is_some() && fs::canonicalize(folder).ok() == target);
                if leads_back {
                    Vec::new()
                } else {
                    self.visit(fs::metadata(path), path, Place { is_linked: true, ..place })
                }
            }
            Ok(metadata) if metadata.is_dir() => {
                let name = if place.names_folders && place.depth == 1 { path.file_name() } else { None };
                let name = name.map(|name| Name::from(name.to_string_lossy()));
                self.enter(path, Place { folder: name.as_ref().or(place.folder), ..place })
            }
            Ok(metadata) if metadata.is_file() => vec![InputFile {
                is_linked: place.is_linked,
                ..InputFile::listed(path, place.folder.cloned(), &metadata)
            }],
            // Opening a pipe or a socket that lies in a folder could block for ever.
            _ => Vec::new(),
        }
    }
}

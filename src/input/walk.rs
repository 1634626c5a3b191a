//! Finds the files under the paths that the user named.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result};
use rayon::prelude::*;
use walkdir::WalkDir;

use super::TEMPORARY_PREFIX;
use crate::session::{Name, Problem, ProblemKind};

const STDIN: &str = "-";

pub struct InputFile {
    pub path: PathBuf,
    /// The first folder under the path that the user named.
    pub folder: Option<Name>,
    pub size: u64,
    /// Standard input or a named pipe, which can be read only once.
    pub(super) is_pipe: bool,
    pub(super) held: OnceLock<Vec<u8>>,
}

impl InputFile {
    fn new(path: PathBuf, folder: Option<Name>, is_pipe: bool) -> InputFile {
        InputFile { path, folder, size: 0, is_pipe, held: OnceLock::new() }
    }

    /// The path as messages show it.
    pub fn name(&self) -> Name {
        if self.path == Path::new(STDIN) { "(stdin)".into() } else { self.path.to_string_lossy().into() }
    }

    /// Keeps a pipe's bytes as they came, so that it can be read again.
    pub fn hold(&mut self) -> io::Result<()> {
        if self.is_pipe {
            let mut bytes = Vec::new();
            self.open_pipe()?.read_to_end(&mut bytes)?;
            self.size = bytes.len() as u64;
            self.held = OnceLock::from(bytes);
        }
        Ok(())
    }

    pub(super) fn open_pipe(&self) -> io::Result<Box<dyn Read>> {
        Ok(if self.path == Path::new(STDIN) { Box::new(io::stdin()) } else { Box::new(File::open(&self.path)?) })
    }
}

/// Lists the files under `paths`, sorted and each once. `companions` names what a file named directly brings along.
pub fn find(paths: &[PathBuf], companions: impl Fn(&Path) -> Vec<PathBuf>) -> Result<(Vec<InputFile>, Vec<Problem>)> {
    let (mut files, mut problems) = (Vec::new(), Vec::new());
    for path in paths {
        if path == Path::new(STDIN) {
            files.push(InputFile::new(path.clone(), None, true));
            continue;
        }
        let metadata = fs::metadata(path).with_context(|| path.display().to_string())?;
        if metadata.is_dir() {
            walk(path, true, &mut files, &mut problems);
        } else {
            files.push(InputFile::new(path.clone(), None, !metadata.is_file()));
            for companion in companions(path).iter().filter(|companion| companion.exists()) {
                walk(companion, false, &mut files, &mut problems);
            }
        }
    }
    // Of two ways to reach a file the one with a folder wins, whichever was named first.
    files.par_sort_unstable_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()).then_with(|| b.folder.cmp(&a.folder)));
    files.dedup_by(|a, b| a.path.as_os_str() == b.path.as_os_str());
    files.par_iter_mut().for_each(|file| file.size = fs::metadata(&file.path).map_or(0, |metadata| metadata.len()));
    Ok((files, problems))
}

fn walk(root: &Path, names_folders: bool, files: &mut Vec<InputFile>, problems: &mut Vec<Problem>) {
    let mut folder = None;
    for entry in WalkDir::new(root).follow_links(true) {
        match entry {
            Ok(entry) => {
                if entry.depth() == 1 && names_folders {
                    folder = entry.file_type().is_dir().then(|| Name::from(entry.file_name().to_string_lossy()));
                }
                // Opening a pipe or a socket that lies in a folder could block for ever.
                if entry.file_type().is_file()
                    && !entry.file_name().as_encoded_bytes().starts_with(TEMPORARY_PREFIX.as_bytes())
                {
                    files.push(InputFile::new(entry.into_path(), folder.clone(), false));
                }
            }
            Err(error) => {
                let path = error.path().unwrap_or(root);
                let leads_nowhere = path.is_symlink() && !path.exists();
                let vanished = error.io_error().is_some_and(|cause| cause.kind() == io::ErrorKind::NotFound);
                if let Some(cause) = error.io_error().filter(|_| !leads_nowhere && !vanished) {
                    let message = format!("cannot be read: {cause}");
                    problems.push(Problem::in_file(&path.to_string_lossy().into(), ProblemKind::Unreadable, message));
                }
            }
        }
    }
}

//! Tells whether two paths lead to one file, through any link or spelling.

use std::fs;
use std::path::Path;

#[derive(PartialEq, Eq, Hash)]
pub struct FileId(#[cfg(unix)] (u64, u64), #[cfg(not(unix))] std::path::PathBuf);

#[cfg(unix)]
impl FileId {
    /// The identity of the file at `path`, or `None` for anything but a regular file.
    pub fn of(path: &Path) -> Option<FileId> {
        FileId::from_metadata(&fs::metadata(path).ok()?)
    }

    /// The file that standard input was redirected from.
    pub fn of_stdin() -> Option<FileId> {
        use std::os::fd::AsFd;
        let stdin = fs::File::from(std::io::stdin().as_fd().try_clone_to_owned().ok()?);
        FileId::from_metadata(&stdin.metadata().ok()?)
    }

    fn from_metadata(metadata: &fs::Metadata) -> Option<FileId> {
        use std::os::unix::fs::MetadataExt;
        metadata.is_file().then(|| FileId((metadata.dev(), metadata.ino())))
    }
}

#[cfg(not(unix))]
impl FileId {
    pub fn of(path: &Path) -> Option<FileId> {
        fs::canonicalize(path).ok().filter(|path| path.is_file()).map(FileId)
    }

    pub fn of_stdin() -> Option<FileId> {
        None
    }
}

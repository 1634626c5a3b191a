//! Tells whether a file is as it was, mostly without opening it.

use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::num::NonZeroU64;
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use super::database::{is_database_head, is_log_index, log_of};

/// A file system's clock moves in steps, and a second change within one step leaves no trace.
const FINE_STEP: Duration = Duration::from_millis(20);
const COARSE_STEP: Duration = Duration::from_secs(2);

/// A hash of a file's size, times and identity.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamp(NonZeroU64);

impl Stamp {
    /// `None` for a file that has changed so lately that it could change again unseen.
    pub fn of(metadata: &Metadata) -> Option<Stamp> {
        let since_epoch = |time: SystemTime| time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        let modified = since_epoch(metadata.modified().ok()?);
        let (changed, identity) = change_and_identity(metadata).unwrap_or((modified, 0));
        let step = if changed.subsec_nanos() == 0 { COARSE_STEP } else { FINE_STEP };
        if since_epoch(SystemTime::now()).abs_diff(changed) < step {
            return None;
        }
        let parts = [metadata.len(), identity, modified.as_nanos() as u64, changed.as_nanos() as u64];
        NonZeroU64::new(xxh3_64(parts.map(u64::to_le_bytes).as_flattened())).map(Stamp)
    }
}

/// The time of a file's last change, and its identity. Unlike the time of modification, this time cannot be set back.
#[cfg(unix)]
fn change_and_identity(metadata: &Metadata) -> Option<(Duration, u64)> {
    use std::os::unix::fs::MetadataExt;
    Some((Duration::new(metadata.ctime().try_into().ok()?, metadata.ctime_nsec().try_into().ok()?), metadata.ino()))
}

#[cfg(not(unix))]
fn change_and_identity(_metadata: &Metadata) -> Option<(Duration, u64)> {
    None
}

/// A checksum of a file's bytes as they lie on disk. Computing it is far cheaper than parsing the file.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checksum {
    pub hash: u64,
    pub is_database: bool,
}

impl Checksum {
    pub fn of(path: &Path) -> io::Result<Checksum> {
        // The index of a write-ahead log is never read, and closing it would release this process's locks on its
        // database.
        if is_log_index(path) {
            return Ok(Checksum { hash: 0, is_database: false });
        }
        let mut file = File::open(path)?;
        let mut hasher = Xxh3Default::new();
        let mut block = [0; 64 << 10];
        let mut length = file.read(&mut block)?;
        let is_database = is_database_head(&block[..length]);
        while length > 0 {
            hasher.update(&block[..length]);
            length = file.read(&mut block)?;
        }
        Ok(Checksum { hash: hasher.digest(), is_database })
    }

    /// Whether the checksum covers all of the file's content. A database with a log has rows outside its own file.
    pub fn tells_all(self, path: &Path) -> bool {
        !self.is_database || fs::canonicalize(path).is_ok_and(|path| !log_of(&path).exists())
    }
}

//! What a command asks of the archive when it opens it.

use std::path::Path;

use super::{Derived, Prefilter};
use crate::session::Detail;

/// Apart from `format`, a request changes only how much the scan prepares. Whatever turns out to be missing is made
/// when it is asked for.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// Read only the format of this name.
    pub format: Option<&'a str>,
    /// The file in which records are kept for later runs.
    pub catalog: Option<&'a Path>,
    /// Titles will be asked for.
    pub titles: bool,
    /// These sections will be asked for. A session that is read for one of them gets all.
    pub derived: &'static [Derived],
    /// Nearly every session will be asked about, so the scan should read their text and make those sections.
    pub derives_in_scan: bool,
    /// Sessions may be loaded, with this much detail.
    pub loads: Option<Detail>,
    /// The words that `Archive::may_match` is about.
    pub prefilter: Option<&'a Prefilter>,
    pub progress: &'a dyn Progress,
}

/// Hears how far the reading has got, in bytes on disk.
pub trait Progress: Sync {
    fn start(&self, stage: &'static str, bytes: u64);
    fn advance(&self, bytes: u64);
}

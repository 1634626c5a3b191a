//! Runs the readers over many files, and hands out sessions.
//!
//! There are two passes, so that memory stays bounded. [`Archive::open`] scans every file and keeps only indexes.
//! [`Archive::load`] then reads the files of chosen sessions again, and drops each session once it is used.

mod dispatch;
pub mod draft;
pub mod identity;
mod load;
mod open;
mod options;
mod origin;
mod overflow;
pub mod pack;
mod problems;
mod resolve;
mod saved;
mod scan;
mod sieve;
mod signatures;
mod verdict;

pub use open::{Archive, default_folders, format_names};
pub use options::{Options, Progress, Want};
pub use sieve::Sieve;

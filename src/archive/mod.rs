//! Runs the readers over many files, and hands out sessions.
//!
//! There are two passes, so that memory stays bounded. [`Archive::open`] keeps only indexes: `survey` scans the files
//! in `batches`, and has `resolve` reduce each set of files that share something to a `group`. The `catalog` stores
//! groups between runs, and `assembly` unpacks those that the question is about. [`Archive::load`] then reads the files
//! of chosen sessions again, and drops each session once it is used.

mod assembly;
mod batches;
mod catalog;
mod components;
mod dispatch;
pub mod draft;
mod encoding;
mod gists;
mod group;
pub mod identity;
mod links;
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
mod stored_session;
mod survey;
mod verdict;

pub use open::{Archive, default_folders, format_names};
pub use options::{Focus, Options, Progress, Want};
pub use scan::saved_output;
pub use sieve::Sieve;

//! From paths to JSON records. Nothing here knows what a record means.
//!
//! [`find`] lists files, [`read`] unwraps each into its texts (several for a tar file), and `Text::records` splits
//! one of those into records. Damage at any level is a [`Fault`], after which reading goes on.

mod brackets;
mod bus_error;
mod containers;
mod database;
mod decompress;
mod fault;
mod json;
mod limits;
mod lines;
mod log_prefix;
mod mapped;
mod memory_budget;
mod parser;
mod read_ahead;
mod records;
mod skim;
mod stamp;
mod text;
mod walk;
mod whole_gzip;

pub use containers::{is_compressed, read};
pub use database::{Database, Schema, Table, is_database};
pub use fault::Fault;
pub use json::Json;
pub(crate) use json::fields;
pub use log_prefix::starts_like_record;
pub use parser::with_json;
pub use records::{Record, Visitor};
pub use stamp::{Checksum, Stamp};
pub use text::Text;
pub use walk::{InputFile, TEMPORARY_PREFIX, find};

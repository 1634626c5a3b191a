//! From paths to JSON records. Nothing here knows what a record means.
//!
//! [`find`] lists files, [`read`] unwraps each into its texts (several for a tar file), and [`Text::records`] splits
//! one of those into records. Damage at any level is a [`Fault`], after which reading goes on.

mod brackets;
mod bus_error;
mod containers;
mod decompress;
mod json;
mod lines;
mod mapped;
mod parser;
mod read_ahead;
mod records;
mod skim;
mod walk;
mod whole_gzip;

pub use containers::{is_compressed, read};
pub use json::Json;
pub(crate) use json::fields;
pub use parser::with_json;
pub use records::{Record, Visitor};
pub use walk::{InputFile, find};

use crate::session::ProblemKind;

/// The largest record that is read. Real lines reach a sixth of this.
pub const MAX_RECORD_BYTES: usize = 256 << 20;
/// The deepest nesting of arrays and objects that is read.
pub const MAX_DEPTH: usize = 1024;

/// How the files that abyss has not finished writing are named. They are never input.
pub const TEMPORARY_PREFIX: &str = ".abyss-";

/// Something that could not be read.
#[derive(Clone, Debug)]
pub struct Fault {
    pub kind: ProblemKind,
    pub message: String,
    pub line: Option<u32>,
    /// The line itself is at fault.
    pub spoils_line: bool,
    /// The fault lies below the text, in the file or its compression.
    pub in_stream: bool,
    /// A zstd frame was never closed, as in a file that is still being written.
    pub open_frame: bool,
}

impl Fault {
    fn in_stream(kind: ProblemKind, message: impl Into<String>) -> Fault {
        Fault { kind, message: message.into(), line: None, spoils_line: false, in_stream: true, open_frame: false }
    }

    fn in_line(line: u32, kind: ProblemKind, message: impl Into<String>) -> Fault {
        Fault { line: Some(line), spoils_line: true, in_stream: false, ..Fault::in_stream(kind, message) }
    }
}

impl std::fmt::Display for Fault {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Fault {}

impl From<std::io::Error> for Fault {
    fn from(error: std::io::Error) -> Fault {
        error
            .downcast::<Fault>()
            .unwrap_or_else(|error| Fault::in_stream(ProblemKind::Unreadable, format!("cannot be read: {error}")))
    }
}

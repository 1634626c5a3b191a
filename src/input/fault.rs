//! Something that could not be read.

use crate::session::ProblemKind;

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
    /// The text at fault stood behind a CI runner's prefix.
    pub has_prefix: bool,
}

impl Fault {
    pub(super) fn in_stream(kind: ProblemKind, message: impl Into<String>) -> Fault {
        Fault {
            kind,
            message: message.into(),
            line: None,
            spoils_line: false,
            in_stream: true,
            open_frame: false,
            has_prefix: false,
        }
    }

    pub fn no_record(line: u32) -> Fault {
        Fault::in_line(line, ProblemKind::Malformed, "not a JSON record")
    }

    pub(super) fn in_line(line: u32, kind: ProblemKind, message: impl Into<String>) -> Fault {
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

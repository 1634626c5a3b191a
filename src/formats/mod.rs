//! One reader per format, behind one trait. Vendors' field names appear nowhere else.
//!
//! The readers stand on a common middle: `index` makes a session's index, `activity` its tools and items, and
//! `outline` the outline of an event. `agents` holds what is known of each program, for its own files and for captures.
//! `simple` is a whole reader, for formats that need no tuned scan of their own.

mod abyss_events;
mod activity;
mod agents;
mod capture;
mod claude_code;
mod codex;
mod copilot_cli;
mod cortex;
mod files;
mod gemini_cli;
mod index;
mod info;
mod opencode;
mod outline;
mod pi;
mod places;
mod reader;
mod registry;
mod remarks;
mod shared;
mod simple;
mod ties;

pub use agents::codex::ENCRYPTED;
pub use agents::resume_command;
pub use files::{
    companions, default_folders, expects_transcript, format_names, is_plain_text, is_ruled_out, role_of, saved_output,
};
pub use index::Resolved;
pub use places::EventRange;
pub use reader::{Claim, ResolveReport};
pub use registry::{AnyEvent, Events, FORMATS, FormatNo, ScannedEvent, Scanner};
pub use remarks::Remarks;
pub use shared::intern::{Interned, Names};
pub use ties::{Hint, Ties};

/// Shown for a failure that has no message of its own.
pub(crate) const REQUEST_FAILED: &str = "The request failed.";

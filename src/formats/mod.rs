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
mod gemini_cli;
mod index;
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
pub use index::Resolved;
pub use places::Run;
pub use reader::{Claim, Findings};
pub use registry::{AnyEvent, Events, FORMATS, ScannedEvent, Scanner};
pub use remarks::Remarks;
pub use shared::intern::Names;
pub use ties::{Hint, Ties};

/// Shown for a failure that has no message of its own.
pub(crate) const REQUEST_FAILED: &str = "The request failed.";

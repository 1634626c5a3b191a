//! One reader per format, behind one trait. Vendors' field names appear nowhere else.
//!
//! The readers stand on a common middle: `index` makes a session's index, `activity` its tools and items, and
//! `outline` the outline of an event. `agents` holds what is known of each program, for its own files and for captures.

mod abyss_events;
mod activity;
mod agents;
mod capture;
mod claude_code;
mod codex;
mod cortex;
mod index;
mod outline;
mod places;
mod reader;
mod registry;
mod remarks;
mod shared;

pub use agents::codex::ENCRYPTED;
pub use index::Resolved;
pub use places::Run;
pub use reader::{Claim, Findings};
pub use registry::{AnyEvent, Events, FORMATS, ScannedEvent, Scanner};
pub use remarks::Remarks;

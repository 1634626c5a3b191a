//! An event as an outline shows it.

use super::intake::Text;
use super::numbers::EventNo;
use super::text::Name;
use super::time::Time;

/// An event without its body.
#[derive(Clone, Debug, Default)]
pub struct EventSummary {
    pub at: Option<Time>,
    pub kind: String,
    pub model: Option<Name>,
    pub text_chars: u64,
    /// A reader gives the whole text, which a mask then cuts.
    pub preview: Option<Text>,
    /// The preview keeps the end of the text, since that is where a request has its new part.
    pub previews_end: bool,
    pub attachments: u64,
    pub counters: Counters,
}

/// Token counters exactly as an event gives them, whether or not they count towards a total.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counters {
    pub input: Option<i64>,
    pub cache_read: Option<i64>,
    pub cache_write: Option<i64>,
    pub output: Option<i64>,
    pub reasoning: Option<i64>,
    pub total: Option<i64>,
}

/// A summary at an event, and where the event is.
#[derive(Clone, Debug)]
pub struct Outlined {
    pub event: EventNo,
    pub path: Name,
    pub line: u32,
    pub summary: EventSummary,
}

//! An event without its body, made in the same way from every format's records.

use super::remarks::plausible_time;
use crate::input::Json;
use crate::session::{Counters, EventSummary, Intake};

/// Where a record keeps what an outline shows. A reader only points at the values.
#[derive(Default)]
pub struct Outline<'a> {
    pub time: Json<'a>,
    /// The record's type and subtypes, the most general first. Values that are not strings are left out.
    pub kinds: Vec<Json<'a>>,
    pub model: Json<'a>,
    /// The text that is previewed.
    pub text: Option<String>,
    /// Whether the end of the text is previewed. What is new in a request is at its end.
    pub previews_end: bool,
    /// The length of all the event's text, where that is not the length of `text`.
    pub text_chars: Option<u64>,
    pub attachments: u64,
    pub input_tokens: Json<'a>,
    pub cache_read_tokens: Json<'a>,
    pub cache_write_tokens: Json<'a>,
    pub output_tokens: Json<'a>,
    pub reasoning_tokens: Json<'a>,
    pub total_tokens: Json<'a>,
}

impl Outline<'_> {
    pub(super) fn into_summary(self, intake: Intake) -> EventSummary {
        let text = self.text.as_deref();
        EventSummary {
            at: plausible_time(self.time),
            kind: self.kinds.iter().filter_map(|kind| kind.nonempty()).collect::<Vec<_>>().join("/"),
            model: self.model.nonempty().map(Into::into),
            text_chars: self.text_chars.unwrap_or_else(|| text.map_or(0, |text| text.chars().count() as u64)),
            preview: text.map(|text| intake.whole(text)),
            previews_end: self.previews_end,
            attachments: self.attachments,
            counters: Counters {
                input: self.input_tokens.int(),
                cache_read: self.cache_read_tokens.int(),
                cache_write: self.cache_write_tokens.int(),
                output: self.output_tokens.int(),
                reasoning: self.reasoning_tokens.int(),
                total: self.total_tokens.int(),
            },
        }
    }
}

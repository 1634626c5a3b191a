//! The one door through which text from a session enters the model.
//!
//! Readers hand over text whole and never cut it themselves, so whatever must be done to all of a text before any of
//! it is lost can be done here. Hashes and call keys are made of the text as it came, before it gets here.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use serde::Serialize;

use super::text::{headline, prefix, suffix};

/// The length of an outline's preview, in characters.
const PREVIEW_CHARS: usize = 200;
/// The length of a value that a message quotes.
const QUOTED_CHARS: usize = 60;

/// What a person, a model or a tool wrote. Only [`Intake`] makes one from a record.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Text(Arc<str>);

impl Text {
    /// Words of abyss's own that stand where a session's would, such as the label of an agent that has none.
    pub fn stand_in(words: &str) -> Text {
        Text(words.into())
    }

    pub fn join(texts: &[Text], separator: &str) -> Text {
        match texts {
            [only] => only.clone(),
            _ => Text(texts.iter().map(|text| &**text).collect::<Vec<_>>().join(separator).into()),
        }
    }

    pub fn trimmed(&self) -> Text {
        Text(self.trim().into())
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self)
    }
}

/// How much of a session is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    /// What indexes need: no text beyond titles and labels.
    Index,
    /// What timelines need as well: tools with their targets, and markers.
    Spans,
    /// The whole conversation.
    Text,
}

/// Takes in text, and knows how much of it to keep.
#[derive(Clone, Copy, Debug)]
pub struct Intake {
    detail: Detail,
}

impl Intake {
    pub fn new(detail: Detail) -> Intake {
        Intake { detail }
    }

    pub fn wants_spans(self) -> bool {
        self.detail >= Detail::Spans
    }

    pub fn wants_bodies(self) -> bool {
        self.detail == Detail::Text
    }

    /// Text that is always kept whole, such as a tool's target or a subagent's label.
    pub fn whole(self, raw: &str) -> Text {
        Text(raw.into())
    }

    /// A message, or a tool's input or output, if the conversation is wanted.
    pub fn body(self, raw: &str) -> Option<Text> {
        self.wants_bodies().then(|| self.whole(raw))
    }

    /// The text on one short line, or `None` if it is blank.
    pub fn title(self, raw: &str) -> Option<Text> {
        headline(raw).map(|line| Text(line.into()))
    }

    /// The start of an event's text, for its outline.
    pub fn start(self, raw: &str) -> Text {
        Text(prefix(raw, PREVIEW_CHARS).into())
    }

    /// The end of an event's text, for its outline.
    pub fn end(self, raw: &str) -> Text {
        Text(suffix(raw, PREVIEW_CHARS).into())
    }

    /// A value that a message about its record quotes.
    pub fn quoted(self, raw: &str) -> Text {
        Text(prefix(raw, QUOTED_CHARS).into())
    }
}

//! The one door through which text from a session enters the model.
//!
//! Readers hand over text whole and never cut it themselves. What is kept here is enough for a mask to know any secret
//! in it, and the mask makes the last cut. Hashes and call keys are made of the text as it came, before it gets here.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::text::prefix;

/// How many characters of a title's text are kept, not counting white space. This is far more than is shown, and the
/// last word is kept whole.
const OPENING_CHARS: usize = 200;
const LONGEST_WORD: usize = 2000;

/// The length of a value that a message quotes.
const QUOTED_CHARS: usize = 60;

/// What a person, a model or a tool wrote. Only [`Intake`] makes one from a record.
///
/// A masked text reads as its masked form, and compares as it was written.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Text {
    shown: Arc<str>,
    #[serde(skip)]
    unmasked: Option<Arc<Text>>,
}

impl Text {
    fn new(text: &str) -> Text {
        Text { shown: text.into(), unmasked: None }
    }

    /// Words of abyss's own that stand where a session's would, such as the label of an agent that has none.
    pub fn stand_in(words: &str) -> Text {
        Text::new(words)
    }

    pub(super) fn shown_as(&self, masked: Arc<str>) -> Text {
        Text { shown: masked, unmasked: Some(Arc::new(self.as_written().clone())) }
    }

    /// The text before any mask. Measure and match it, and never show it.
    pub fn as_written(&self) -> &Text {
        self.unmasked.as_deref().unwrap_or(self)
    }

    pub fn join(texts: &[Text], separator: &str) -> Text {
        match texts {
            [only] => only.clone(),
            _ => Text::new(&texts.iter().map(|text| &**text).collect::<Vec<_>>().join(separator)),
        }
    }

    pub fn part(&self, choose: impl FnOnce(&str) -> Option<&str>) -> Option<Text> {
        choose(self).filter(|part| !part.is_empty()).map(Text::new)
    }

    pub fn trimmed(&self) -> Text {
        Text::new(self.trim())
    }
}

impl PartialEq for Text {
    fn eq(&self, other: &Text) -> bool {
        self.as_written().shown == other.as_written().shown
    }
}

impl Eq for Text {}

impl Ord for Text {
    fn cmp(&self, other: &Text) -> Ordering {
        self.as_written().shown.cmp(&other.as_written().shown)
    }
}

impl PartialOrd for Text {
    fn partial_cmp(&self, other: &Text) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Text {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_written().shown.hash(state);
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.shown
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
    /// A summary of each event, in place of the spans and the conversation.
    Outline,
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
        self.detail >= Detail::Text
    }

    /// Text that is always kept whole, such as a tool's target or a subagent's label.
    pub fn whole(self, raw: &str) -> Text {
        Text::new(raw)
    }

    /// A message, or a tool's input or output, if the conversation is wanted.
    pub fn body(self, raw: &str) -> Option<Text> {
        self.wants_bodies().then(|| self.whole(raw))
    }

    /// The start of a text that is to be shown on one short line, or `None` if it is blank.
    pub fn title(self, raw: &str) -> Option<Text> {
        let raw = raw.trim();
        if raw.len() <= OPENING_CHARS {
            return (!raw.is_empty()).then(|| self.whole(raw));
        }
        let mut printed = raw.char_indices().filter(|(_, c)| !c.is_whitespace());
        let enough = printed.nth(OPENING_CHARS).map_or(raw.len(), |(at, _)| at);
        let rest_of_word = prefix(&raw[enough..], LONGEST_WORD).split(char::is_whitespace).next().unwrap_or_default();
        Some(self.whole(&raw[..enough + rest_of_word.len()]))
    }

    /// A value that a message about its record quotes. A long one is not cut, since its start may be that of a secret.
    pub fn quoted(self, raw: &str) -> Text {
        Text::new(if prefix(raw, QUOTED_CHARS).len() == raw.len() { raw } else { "(a long value)" })
    }
}

//! As much of an item's texts as a transcript shows.

use std::borrow::Cow;

use super::passage::{Entry, placeholder};
use crate::analysis::trajectory::unescaped;
use crate::render::write::{human, inert};
use crate::session::text::{counted, prefix};
use crate::session::{ItemKind, Text};

pub struct Body<'t> {
    pub text: Cow<'t, str>,
    pub is_code: bool,
    /// The size of the whole, if this is only its start.
    pub size: Option<String>,
}

/// How much of a long text is shown.
#[derive(Clone, Copy)]
pub struct Excerpt {
    pub lines: usize,
    pub chars: usize,
    /// Whether a tool's input is shown besides its preview.
    pub has_input: bool,
    /// Whether text is shown with the wrapper that the program put around it.
    pub has_wrappers: bool,
}

impl Excerpt {
    pub const ALL: Excerpt = Excerpt { lines: usize::MAX, chars: usize::MAX, has_input: true, has_wrappers: true };

    pub fn bodies<'t>(self, entry: &Entry<'t>) -> Vec<Body<'t>> {
        let item = entry.item;
        let is_call = item.kind() == ItemKind::ToolCall;
        let of_text = if entry.is_background { self } else { Excerpt::ALL };
        let shown = |whole: &'t Text| if self.has_wrappers { whole } else { item.plain.as_ref().unwrap_or(whole) };
        let mut bodies = Vec::from_iter(item.said().map(|text| of_text.of(shown(text), Cow::from, false)));
        if self.has_input || !is_call {
            let read = |input| if is_call { unescaped(input) } else { Cow::from(input) };
            bodies.extend(item.given().map(|input| self.of(input, read, is_call)));
        }
        let is_code = item.kind() != ItemKind::Compaction;
        bodies.extend(item.output().map(|output| self.of(shown(&output.text), Cow::from, is_code)));
        bodies.extend(placeholder(item.attachments).map(|text| Body { text: text.into(), is_code: false, size: None }));
        bodies.retain(|body| !body.text.is_empty());
        bodies
    }

    /// `read` gives the form in which people read the text.
    fn of<'t>(self, source: &'t Text, read: impl Fn(&'t str) -> Cow<'t, str>, is_code: bool) -> Body<'t> {
        let text = read(source);
        let whole = trimmed(&text);
        let head = prefix(whole, self.chars);
        let shown = &head[..head.match_indices('\n').nth(self.lines - 1).map_or(head.len(), |(end, _)| end)];
        let size = || {
            let text = read(source.as_written());
            format!("… {}, {} in all", counted(trimmed(&text).lines().count(), "line"), human::bytes(text.len() as u64))
        };
        Body { size: (shown.len() < whole.len()).then(size), text: inert::text(shown).into_owned().into(), is_code }
    }
}

fn trimmed(text: &str) -> &str {
    text.trim_matches(['\n', '\r']).trim_end()
}

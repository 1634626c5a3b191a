//! As much of an item's texts as a transcript shows.

use std::borrow::Cow;

use super::folding::reason_line;
use super::passage::{Entry, placeholder};
use crate::render::write::{human, inert};
use crate::session::text::unescaped;
use crate::session::text::{counted, prefix};
use crate::session::{Action, ItemKind, Outcome, Text};

pub struct Body<'t> {
    pub text: Cow<'t, str>,
    pub is_code: bool,
    /// The size of the whole, if this is only a part.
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
        let mut bodies = Vec::from_iter(item.said().map(|text| of_text.of(shown(text), Cow::from, false, false)));
        if self.has_input || !is_call {
            let read = |input| if is_call { unescaped(input) } else { Cow::from(input) };
            bodies.extend(item.given().map(|input| self.of(input, read, is_call, false)));
        }
        let is_run = entry.tool.is_some_and(|tool| matches!(tool.action, Action::Run | Action::Script));
        let is_failed_run = is_run && item.outcome() == Outcome::Failed;
        let is_code = item.kind() != ItemKind::Compaction && (self.has_wrappers || item.reports.is_empty());
        bodies.extend(item.output().map(|output| self.of(shown(&output.text), Cow::from, is_code, is_failed_run)));
        bodies.extend(placeholder(item.attachments).map(|text| Body { text: text.into(), is_code: false, size: None }));
        bodies.retain(|body| !body.text.is_empty());
        bodies
    }

    /// `read` gives the form in which people read the text.
    fn of<'t>(
        self,
        source: &'t Text,
        read: impl Fn(&'t str) -> Cow<'t, str>,
        is_code: bool,
        is_failed_run: bool,
    ) -> Body<'t> {
        let text = read(source);
        let whole = trimmed(&text);
        let skipped = if is_failed_run { self.before_reason(whole) } else { 0 };
        let shown = self.start_of(&whole[skipped..]);
        let size = || {
            let text = read(source.as_written());
            format!("… {}, {} in all", counted(trimmed(&text).lines().count(), "line"), human::bytes(text.len() as u64))
        };
        let text = format!("{}{}", if skipped > 0 { "…\n" } else { "" }, inert::text(shown));
        Body { size: (shown.len() < whole.len()).then(size), text: text.into(), is_code }
    }

    fn start_of(self, text: &str) -> &str {
        let head = prefix(text, self.chars);
        &head[..head.match_indices('\n').nth(self.lines - 1).map_or(head.len(), |(end, _)| end)]
    }

    /// The bytes to skip so that the excerpt of a failed command says why. Tests that passed are often printed first.
    fn before_reason(self, output: &str) -> usize {
        let start = self.start_of(output);
        let Some(line) = (start.len() < output.len()).then(|| reason_line(output)).flatten() else { return 0 };
        let before: usize = output.split_inclusive('\n').take(line).map(str::len).sum();
        let length = output[before..].lines().next().map_or(0, str::len);
        if before + length <= start.len() { 0 } else { before }
    }
}

fn trimmed(text: &str) -> &str {
    text.trim_matches(['\n', '\r']).trim_end()
}

//! As much of an item's texts as a transcript shows.

use std::borrow::Cow;

use super::passage::{Entry, placeholder};
use crate::analysis::trajectory::unescaped;
use crate::render::write::{human, inert};
use crate::session::ItemKind;
use crate::session::text::{counted, prefix};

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
        let shown = |whole: &'t str| if self.has_wrappers { whole } else { item.plain.as_deref().unwrap_or(whole) };
        let mut bodies = Vec::from_iter(item.text().map(|text| of_text.of(shown(text).into(), false)));
        if self.has_input || !is_call {
            bodies.extend(
                item.input().map(|input| self.of(if is_call { unescaped(input) } else { input.into() }, is_call)),
            );
        }
        bodies.extend(
            item.output_text().map(|output| self.of(shown(output).into(), item.kind() != ItemKind::Compaction)),
        );
        bodies.extend(placeholder(item.attachments).map(|text| Excerpt::ALL.of(text.into(), false)));
        bodies.retain(|body| !body.text.is_empty());
        bodies
    }

    fn of<'t>(self, text: Cow<'t, str>, is_code: bool) -> Body<'t> {
        let whole = text.trim_matches(['\n', '\r']).trim_end();
        let head = prefix(whole, self.chars);
        let shown = &head[..head.match_indices('\n').nth(self.lines - 1).map_or(head.len(), |(end, _)| end)];
        let size =
            || format!("… {}, {} in all", counted(whole.lines().count(), "line"), human::bytes(text.len() as u64));
        Body { size: (shown.len() < whole.len()).then(size), text: inert::text(shown).into_owned().into(), is_code }
    }
}

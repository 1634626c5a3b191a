//! Makes a flagged command fit to show, with or without `--redact`.

use crate::session::text::prefix;
use crate::session::{Activity, Mask, Tool};

const COMMAND_CHARS: usize = 200;
/// A shorter word of a command is not looked for in the rest of the session.
const SHORTEST_WORD: usize = 8;

/// A value may show itself as a secret only where it was set or printed, so the texts that share a word with the
/// command are searched too. The cut comes last, since half a key matches no pattern.
pub(super) fn shown(command: &str, tool: &Tool, activity: &Activity, mask: &Mask) -> String {
    let may_be_secret = |word: &&str| word.len() >= SHORTEST_WORD && !word.bytes().all(|it| it.is_ascii_lowercase());
    let words: Vec<&str> = command.split(|c: char| !c.is_ascii_alphanumeric()).filter(may_be_secret).collect();
    let texts = activity.items.iter().flat_map(|item| [item.text(), item.output_text()]).flatten();
    let texts = texts.chain(activity.operations().filter_map(|tool| tool.argument.as_deref()));
    let related = texts.filter(|text| words.iter().any(|word| text.contains(word)));
    let masked = mask.excerpt(command, &mut tool.argument.as_deref().into_iter().chain(related));
    if masked.chars().count() <= COMMAND_CHARS { masked } else { format!("{}…", prefix(&masked, COMMAND_CHARS - 1)) }
}

//! Names, and short forms of long text.

use std::borrow::Cow;
use std::ops::Range;

use super::MARKER;

/// An identifier that many values share: an id, a model, a path. What was said is a `Text`.
pub type Name = std::sync::Arc<str>;

/// The length of a title or a tool's preview, in characters.
const HEADLINE_CHARS: usize = 80;

/// The first `chars` characters.
pub fn prefix(text: &str, chars: usize) -> &str {
    if text.len() <= chars {
        return text;
    }
    text.char_indices().nth(chars).map_or(text, |(end, _)| &text[..end])
}

/// The last `chars` characters.
pub fn suffix(text: &str, chars: usize) -> &str {
    let start = text.char_indices().rev().take(chars).last().map_or(text.len(), |(start, _)| start);
    &text[start..]
}

/// The text on one line of at most 80 characters, or `None` if it is blank.
pub fn headline(text: &str) -> Option<String> {
    let mut line = String::with_capacity(text.len().min(HEADLINE_CHARS + 16));
    let mut chars = 0;
    for word in text.split_whitespace() {
        let space = if line.is_empty() { "" } else { " " };
        // A marker that straddles the cut must be whole to be recognised.
        let word = prefix(word, 2 * HEADLINE_CHARS);
        line.extend([space, word]);
        chars += space.len() + word.chars().count();
        if chars > HEADLINE_CHARS {
            let cut = prefix(&line, HEADLINE_CHARS - 1).len();
            line.truncate(marker_around(&line, cut).map_or(cut, |marker| marker.start));
            line.push('…');
            break;
        }
    }
    (!line.is_empty()).then_some(line)
}

/// Like [`headline`], but for a path, which is cut at its start.
pub fn path_headline(path: &str) -> Option<String> {
    if path.chars().count() <= HEADLINE_CHARS {
        return headline(path);
    }
    let cut = path.len() - suffix(path, HEADLINE_CHARS - 1).len();
    headline(&format!("…{}", &path[marker_around(path, cut).map_or(cut, |marker| marker.end)..]))
}

/// A command without a leading `cd DIR &&`, which would fill a narrow cell and say little.
pub fn without_cd(command: &str) -> &str {
    let rest = || {
        let (folder, rest) = command.trim_start().strip_prefix("cd ")?.split_once("&&")?;
        let folder = folder.trim();
        let is_quoted_by =
            |quote: char| folder.split(quote).count() == 3 && folder.starts_with(quote) && folder.ends_with(quote);
        let is_one_word = !folder.replace("\\ ", "").contains([' ', '\n', ';', '|', '"', '\'']);
        Some(rest.trim_start())
            .filter(|rest| !rest.is_empty() && (is_one_word || is_quoted_by('"') || is_quoted_by('\'')))
    };
    rest().unwrap_or(command)
}

/// The bytes of the mask's marker that a cut at `at` would split. Half a marker reads as part of the text.
fn marker_around(text: &str, at: usize) -> Option<Range<usize>> {
    let start = text[..at].rfind('[')?;
    let rest = text[start + 1..].strip_prefix(MARKER)?.trim_start_matches(|c: char| c.is_ascii_lowercase() || c == '-');
    let end = text.len() - rest.strip_prefix(']')?.len();
    (at < end).then_some(start..end)
}

/// `1,204,331`
pub fn count(number: u64) -> String {
    let digits = number.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// "1 call", "1,200 calls".
pub fn counted(number: impl TryInto<u64>, noun: &str) -> String {
    let number = number.try_into().unwrap_or(u64::MAX);
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

/// A tool's input as people read it: if it is JSON, with its escapes undone.
pub fn unescaped(input: &str) -> Cow<'_, str> {
    if !input.starts_with(['{', '[']) || !input.contains('\\') {
        return Cow::Borrowed(input);
    }
    let mut text = String::with_capacity(input.len());
    let mut rest = input;
    while let Some(at) = rest.find('\\') {
        text += &rest[..at];
        rest = &rest[at..];
        let coded =
            |length| Some((serde_json::from_str::<char>(&format!("\"{}\"", rest.get(..length)?)).ok()?, length));
        let (c, length) = match rest.as_bytes().get(1) {
            Some(b'n') => ('\n', 2),
            Some(c @ (b'"' | b'\\' | b'/')) => (char::from(*c), 2),
            _ => [2, 6, 12].into_iter().find_map(coded).unwrap_or(('\\', 1)),
        };
        text.push(c);
        rest = &rest[length..];
    }
    Cow::Owned(text + rest)
}

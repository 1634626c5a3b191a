//! Short forms of long text.

/// The length of a title or a tool's preview, in characters.
const HEADLINE_CHARS: usize = 80;

/// The first `chars` characters.
pub fn prefix(text: &str, chars: usize) -> &str {
    text.char_indices().nth(chars).map_or(text, |(end, _)| &text[..end])
}

/// The last `chars` characters.
pub fn suffix(text: &str, chars: usize) -> &str {
    let start = text.char_indices().rev().take(chars).last().map_or(text.len(), |(start, _)| start);
    &text[start..]
}

/// The text on one line of at most 80 characters, or `None` if it is blank.
pub fn headline(text: &str) -> Option<String> {
    let spaced = text.split_whitespace().flat_map(|word| [' '].into_iter().chain(word.chars())).skip(1);
    let mut line: String = spaced.take(HEADLINE_CHARS + 1).collect();
    if line.chars().count() > HEADLINE_CHARS {
        line = format!("{}…", prefix(&line, HEADLINE_CHARS - 1));
    }
    (!line.is_empty()).then_some(line)
}

/// "1 call", "2 calls".
pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    match count.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        count => format!("{count} {noun}s"),
    }
}

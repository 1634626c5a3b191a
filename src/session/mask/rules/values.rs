//! Where a value ends, and what it looks like.

use std::ops::Range;

/// Words that follow the name of a secret in code, help texts and prose, and are not its value.
const NOT_VALUES: &str = "true false null nil none undefined yes no str string text bytes int integer number bool boolean \
    any object varchar optional required unknown missing empty hidden masked redacted set unset read write inherit include \
    omit same-origin value flag flags option options argument parameter the a an and or of is to for from with in on if \
    not when that which was must will your";

pub fn is_among(words: &str, word: &str) -> bool {
    words.split_whitespace().any(|listed| listed == word)
}

pub fn is_plain_word(value: &str) -> bool {
    NOT_VALUES.split_whitespace().any(|word| word.eq_ignore_ascii_case(value))
}

/// Whether a match goes on from a word, which an escape for a line break, a colour or a URL is not.
pub fn is_inside_word(before: &str) -> bool {
    let escapes = ["\\n", "\\t", "\\r", "%20", "%22", "%3A", "%3D"];
    let is_colour = || {
        let code = before.strip_suffix('m').map(|rest| rest.trim_end_matches(|c: char| c.is_ascii_digit() || c == ';'));
        code.is_some_and(|code| code.ends_with('['))
    };
    before.ends_with(|c: char| c.is_ascii_alphanumeric())
        && !escapes.iter().any(|escape| before.ends_with(escape))
        && !is_colour()
}

/// Names in code rarely mix digits or several changes of case into a long word.
pub fn looks_random(value: &str) -> bool {
    let capitals = value.chars().filter(char::is_ascii_uppercase).count();
    let has_lower_case = value.contains(|c: char| c.is_ascii_lowercase());
    let has_digit = value.contains(|c: char| c.is_ascii_digit());
    (has_digit && (has_lower_case || capitals > 0)) || (has_lower_case && capitals * 3 > value.len())
}

/// A value that is filled in later, or was masked already.
pub fn is_placeholder(value: &str) -> bool {
    value.starts_with(['$', '{', '<', '%', '*', '[', '(', '…', '=']) || value.starts_with("...")
}

/// A word of a shell command, without its quotes.
pub struct Word {
    pub range: Range<usize>,
    pub quote: Option<char>,
}

pub fn word_at(text: &str, start: usize) -> Word {
    let escapes = text[start..].len() - text[start..].trim_start_matches('\\').len();
    let quote = text[start + escapes..].chars().next().filter(|c| matches!(c, '"' | '\''));
    let Some(quote) = quote else { return Word { range: start..start + bare_length(&text[start..]), quote: None } };
    let start = start + escapes + 1;
    let length = quoted_length(&text[start..], quote, escapes).unwrap_or_else(|| bare_length(&text[start..]));
    Word { range: start..start + length, quote: Some(quote) }
}

/// Up to the quote that is escaped just as the opening one was, if the line has one.
fn quoted_length(text: &str, quote: char, escapes: usize) -> Option<usize> {
    let mut backslashes = 0;
    for (at, c) in text.char_indices() {
        let ends_json_string = c == '"' && backslashes == 0 && text[at + 1..].starts_with([',', '}', ']']);
        if c == quote && (quote == '\'' || backslashes % (2 * escapes + 2) == escapes) {
            return Some(at - escapes.min(backslashes));
        } else if c == '\n' || ends_json_string {
            break;
        }
        backslashes = if c == '\\' { backslashes + 1 } else { 0 };
    }
    None
}

fn bare_length(text: &str) -> usize {
    let mut previous = ' ';
    let ends_word = |&(at, c): &(usize, char)| {
        let is_escaped = std::mem::replace(&mut previous, c) == '\\';
        match c {
            '\\' => !text[at..].trim_start_matches('\\').starts_with(['$', '!', '&', ';', '|', '#', '*', '(', ')']),
            ';' | '|' | '&' => !is_escaped,
            _ => c.is_whitespace() || matches!(c, '"' | '\'' | '`'),
        }
    };
    let word = &text[..text.char_indices().find(ends_word).map_or(text.len(), |(at, _)| at)];
    if word.contains('(') || word.ends_with("\\)") { word.len() } else { word.trim_end_matches(')').len() }
}

//! Takes off what a CI runner puts around each line of a job's log. The time in it is when the runner got the line,
//! which can be long after the work was done, so it dates nothing.

use std::borrow::Cow;
use std::sync::LazyLock;

use memchr::memchr;
use regex::bytes::Regex;

/// No prefix is longer, and a long line must not be searched to its end.
const PREFIX_BYTES: usize = 1024;

static PREFIX: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x-u) ^
        (?: [^\t]+ \t [^\t]* \t )?                  # The job and the step, from `gh run view --log`.
        (?: \xEF\xBB\xBF )?
        (?: \[? \d{4}-\d\d-\d\dT[\d:.]+ (?: Z | [+-][\d:]+ ) \]? \x20?
            (?: [[:xdigit:]]{2} [OE] \x20 )? )?     # GitLab adds the number of the stream.
        (?: \^\[ \[ [\d;]* [mK] )*                  # `gh` spells a colour code's escape character as ^[.
    ";
    Regex::new(pattern).expect("the pattern is valid")
});
static COLOUR: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?-u)\x1B\[[\d;]*[mK]").expect("the pattern is valid"));

/// What the program printed, if the line has a prefix or colour codes.
pub fn strip(line: &[u8]) -> Option<Cow<'_, [u8]>> {
    // This is how the lines of JSON start, and they must not pay for the search.
    if matches!(line, [] | [b' ' | b'\t' | b'\r' | b'}' | b']', ..] | [b'{' | b'[', b'"' | b'{' | b'\r', ..] | [_]) {
        return None;
    }
    let prefix = |text: &[u8]| PREFIX.find(&text[..text.len().min(PREFIX_BYTES)]).map_or(0, |found| found.end());
    let after_prefix = |text: &[u8]| if text.starts_with(b"{") { 0 } else { prefix(text) };
    let printed = if memchr(0x1B, line).is_some() {
        let mut plain = COLOUR.replace_all(line, &b""[..]).into_owned();
        plain.drain(..after_prefix(&plain));
        Cow::Owned(plain)
    } else {
        Cow::Borrowed(&line[after_prefix(line)..])
    };
    // A byte order mark alone is no runner's doing.
    let bare = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
    (printed.len() < bare.len()).then_some(printed)
}

/// Whether a text starts as a record or a list of records does, and not as `[INFO] ...` or a shell's `{ ...; }`.
pub fn starts_like_record(text: &[u8]) -> bool {
    let mut marks = text.iter().filter(|byte| !byte.is_ascii_whitespace());
    matches!(
        (marks.next(), marks.next(), marks.next()),
        (Some(b'{'), Some(b'"') | None, _) | (Some(b'['), None, _) | (Some(b'['), Some(b'{'), Some(b'"') | None)
    )
}

//! Tells likely secrets from the rest of what a mask hides, and finds their names.

pub const PRIVATE_KEY: &str = "private-key";
/// The kind of a token that is known by its provider's shape.
const PROVIDER_KEY: &str = "key";

/// A shorter value gets no hash, and is too short to look random.
pub const LONG_CHARS: usize = 16;
const LONGEST_NAME: usize = 64;
/// A run of base64 this long is a line of a private key, and not a word beside it.
const KEY_LINE_CHARS: usize = 40;

/// Too long to turn up in a random value by chance.
const PLACEHOLDERS: &str =
    "redacted example dummy sample placeholder changeme change-me change_me replace notreal 12345678 abcdefgh";
/// A long random value holds one of these now and then, so there they count only as the start or the end of a word.
const SHORT_PLACEHOLDERS: &str = "test Test TEST fake Fake FAKE mock Mock MOCK your Your YOUR xxx XXX ...";
const LONGEST_WITHOUT_CHANCE_WORDS: usize = 64;

pub fn is_likely(kind: &str, value: &str) -> bool {
    !is_placeholder(value)
        && match kind {
            PRIVATE_KEY => value.lines().any(|line| !line.starts_with('-') && looks_random(line)),
            PROVIDER_KEY => true,
            _ => looks_random(value) && !is_plain_link(value),
        }
}

/// An address without a login or a query. The hash of a commit can make one look random.
fn is_plain_link(value: &str) -> bool {
    value.split_once("://").is_some_and(|(_, address)| !address.contains(['@', '=']))
}

fn is_placeholder(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let has_short = |placeholder: &str| {
        let mut words = value.split(['-', '_', '.', ' ', ':']);
        (value.len() <= LONGEST_WITHOUT_CHANCE_WORDS && value.contains(placeholder))
            || words.any(|word| word.starts_with(placeholder) || word.ends_with(placeholder))
    };
    let repeats = value.as_bytes().windows(2).filter(|pair| pair[0] == pair[1]).count();
    PLACEHOLDERS.split(' ').any(|placeholder| lower.contains(placeholder))
        || SHORT_PLACEHOLDERS.split(' ').any(has_short)
        || repeats * 2 > value.len()
}

/// Whether a value is long, mixes letters with digits or capitals, and is neither code nor mostly words.
fn looks_random(value: &str) -> bool {
    let count = |is_of_class: fn(&u8) -> bool| value.bytes().filter(is_of_class).count();
    let (small, capitals) = (count(u8::is_ascii_lowercase), count(u8::is_ascii_uppercase));
    let is_mixed = (count(u8::is_ascii_digit) > 0 && small + capitals > 0) || small.min(capitals) * 4 > value.len();
    // Only a list of cookies has spaces.
    let is_code_or_prose = value.replace("; ", ";").contains(char::is_whitespace) || value.contains("${");
    let in_words = |is_letter: fn(&char) -> bool| {
        value.split(|c| !is_letter(&c)).filter(|letters| is_word(letters)).map(str::len).sum::<usize>()
    };
    let in_words = in_words(char::is_ascii_lowercase) + in_words(char::is_ascii_uppercase);
    value.chars().count() >= LONG_CHARS && is_mixed && !is_code_or_prose && in_words * 2 < value.len()
}

/// Whether some letters can be pronounced, hold none that is rare in words, and are not just hex digits.
fn is_word(letters: &str) -> bool {
    let consonants = || letters.split(|c| "aeiouyAEIOUY".contains(c)).map(str::len);
    letters.len() >= 4
        && consonants().sum::<usize>() * 4 <= letters.len() * 3
        && !letters.contains(['j', 'q', 'x', 'z', 'J', 'Q', 'X', 'Z'])
        && consonants().all(|run| run <= 3)
        && !letters.bytes().all(|letter| letter.is_ascii_hexdigit())
}

/// A private key as its own file has it, without the line numbers, indentation or escapes that it was shown with.
pub fn bare_private_key(shown: &str) -> String {
    let shown = shown.replace("\\n", "\n").replace("\\r", "").replace("\\t", " ").replace('\\', "");
    let mut parts = shown.split("-----").skip(1);
    let (begin, body) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    let end = parts.next().filter(|end| end.starts_with("END"));
    let is_base64 = |c: char| c.is_ascii_alphanumeric() || "+/=".contains(c);
    let words: Vec<&str> = body.split(|c| !is_base64(c)).filter(|word| !word.is_empty()).collect();
    let is_full = |word: &&str| word.len() >= KEY_LINE_CHARS;
    // The last line can be short. A line number beside it has only digits.
    let after_full = words.iter().rposition(is_full).filter(|_| end.is_some()).map_or(&[][..], |at| &words[at + 1..]);
    let last = after_full.iter().copied().find(|word| word.contains(|c: char| !c.is_ascii_digit()));
    let mut lines = vec![format!("-----{begin}-----")];
    lines.extend(words.iter().copied().filter(is_full).chain(last).map(str::to_owned));
    lines.extend(end.map(|end| format!("-----{end}-----")));
    lines.join("\n")
}

/// The variable, key or header that the text before a value ends in. It is left out if it would give the value away.
pub fn name_ending<'t>(before: &'t str, value: &str) -> Option<&'t str> {
    let is_padding = |c: char| " \t\"'`\\]".contains(c);
    let schemes = ["Bearer ", "bearer ", "Basic ", "token "];
    let before = schemes.iter().find_map(|scheme| before.strip_suffix(scheme)).unwrap_or(before);
    // In `ana:password`, what stands before the colon is a user.
    if before.ends_with(':') {
        return None;
    }
    let joint = before.trim_end_matches(is_padding);
    let named = [":=", "=>", "=", ":"].iter().find_map(|sign| joint.strip_suffix(sign))?.trim_end_matches(is_padding);
    let lead = named.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "_-".contains(c));
    // The letter of an escape such as `\n` is no part of the name.
    let name = named.get(lead.len() + usize::from(lead.ends_with('\\'))..)?;
    let (lower_name, lower_value) = (name.to_ascii_lowercase(), value.to_ascii_lowercase());
    let is_name = name.len() <= LONGEST_NAME && name.contains(|c: char| c.is_ascii_alphabetic()) && !looks_random(name);
    (is_name && !lower_name.contains(&lower_value)).then_some(name)
}

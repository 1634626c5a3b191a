//! Text that a terminal only prints, whatever a session put into it.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

/// Line breaks and tabs stay; other controls become visible.
pub fn text(text: &str) -> Cow<'_, str> {
    let is_replaced = |c: char| is_active(c) && c != '\n' && c != '\t';
    if !text.contains(is_replaced) {
        return Cow::Borrowed(text);
    }
    text.replace("\r\n", "\n").chars().map(|c| if is_replaced(c) { picture(c) } else { c }).collect()
}

/// Like [`text`], but on one line.
pub fn line(line: &str) -> Cow<'_, str> {
    if line.contains(is_active) { Cow::Owned(text(line).replace(['\n', '\t'], " ")) } else { Cow::Borrowed(line) }
}

/// Whether a terminal would act on the character, or reorder the text around it.
fn is_active(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{2028}' | '\u{2029}')
}

/// Unicode has a picture for each ASCII control.
fn picture(c: char) -> char {
    const FIRST_PICTURE: u32 = 0x2400;
    match char::from_u32(FIRST_PICTURE + c as u32) {
        Some(picture) if c < ' ' => picture,
        _ => char::REPLACEMENT_CHARACTER,
    }
}

/// Text as a terminal would have shown it, but for its colours.
pub fn without_colors(coloured: &str) -> Cow<'_, str> {
    static SEQUENCE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\x1b(?:\[[0-9;:?]*[A-Za-z]|\(B)").expect("a valid pattern"));
    match SEQUENCE.replace_all(coloured, "") {
        Cow::Borrowed(plain) => text(plain),
        Cow::Owned(plain) => text(&plain).into_owned().into(),
    }
}

//! Runs tree-sitter, within limits.

use std::cell::{Cell, RefCell};

use tree_sitter::{ParseOptions, ParseState, Parser, Tree};

/// The parser is handed the text in pieces of this size, so that what it reads again can be counted.
const PIECE_BYTES: usize = 256;

/// How often the parser may read the text. Some broken input makes it read to the end from every token.
const MAX_READINGS: usize = 64;

/// A pipeline that ends in an error takes quadratic time and memory. So the parser sees later pipes as `;`.
const MAX_PIPES: usize = 256;

thread_local! {
    static PARSER: RefCell<Parser> = RefCell::new({
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_bash::LANGUAGE.into()).expect("the grammar fits the library");
        parser
    });
}

/// `None` if the text takes more than linear work.
pub fn parse(text: &str) -> Option<Tree> {
    let bytes = defused(text);
    let pieces_left = Cell::new(MAX_READINGS * (bytes.len() / PIECE_BYTES + 64));
    let mut read = |at: usize, _| {
        pieces_left.set(pieces_left.get().saturating_sub(1));
        let rest = bytes.get(at..).filter(|_| pieces_left.get() > 0).unwrap_or_default();
        &rest[..rest.len().min(PIECE_BYTES)]
    };
    let mut is_spent = |_: &ParseState| pieces_left.get() == 0;
    PARSER.with_borrow_mut(|parser| {
        parser.reset();
        let options = ParseOptions::new().progress_callback(&mut is_spent);
        parser.parse_with_options(&mut read, None, Some(options)).filter(|_| pieces_left.get() > 0)
    })
}

/// The text, at the same positions, without what the grammar cannot bear. Words are taken from the text itself.
fn defused(text: &str) -> Vec<u8> {
    // The grammar's scanner passes characters to C's `isdigit`, which may crash beyond ASCII. To a shell they are all
    // parts of words.
    let mut bytes: Vec<u8> = text.bytes().map(|byte| if byte.is_ascii() && byte != 0 { byte } else { b'x' }).collect();
    // The scanner also drops a lone `-` before some tokens, as in `git commit -F - <<EOF`. A `+` is valid wherever
    // that is, in arithmetic too.
    for at in memchr::memchr_iter(b'-', text.as_bytes()) {
        let ends_word = |at: usize| bytes.get(at).is_none_or(|byte| b" \t\n;|(".contains(byte));
        if ends_word(at.wrapping_sub(1)) && (ends_word(at + 1) || bytes[at + 1] == b'<') {
            bytes[at] = b'+';
        }
    }
    let is_bar = |at: usize| text.as_bytes().get(at) == Some(&b'|');
    let pipes = memchr::memchr_iter(b'|', text.as_bytes()).filter(|at| !is_bar(at + 1) && !is_bar(at.wrapping_sub(1)));
    for at in pipes.skip(MAX_PIPES) {
        bytes[at] = b';';
        if let Some(next @ b'&') = bytes.get_mut(at + 1) {
            *next = b' ';
        }
    }
    bytes
}

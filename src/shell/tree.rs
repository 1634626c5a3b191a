//! Runs tree-sitter, within limits.

use std::cell::{Cell, RefCell};

use tree_sitter::{ParseOptions, ParseState, Parser, Tree};

/// The parser is handed the text in pieces of this size, so that what it reads again can be counted.
const PIECE_BYTES: usize = 256;

/// How often the parser may read the text. Some broken input makes it read to the end from every token.
const MAX_READINGS: usize = 64;

thread_local! {
    static PARSER: RefCell<Parser> = RefCell::new({
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_bash::LANGUAGE.into()).expect("the grammar fits the library");
        parser
    });
}

/// `None` if the text takes more than linear work.
pub fn parse(text: &str) -> Option<Tree> {
    // The grammar's scanner passes characters to C's `isdigit`, which may crash beyond ASCII. To a shell they are all
    // parts of words, and the tree holds only positions.
    let mut bytes: Vec<u8> = text.bytes().map(|byte| if byte.is_ascii() && byte != 0 { byte } else { b'x' }).collect();
    // The scanner also drops a lone `-` before a here-document, as in `git commit -F - <<EOF`.
    for arrow in memchr::memmem::find_iter(text.as_bytes(), "<<") {
        if let Some(before) = text[..arrow].trim_end_matches([' ', '\t']).strip_suffix(" -") {
            bytes[before.len() + 1] = b'x';
        }
    }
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

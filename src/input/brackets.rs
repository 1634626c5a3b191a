//! Follows the brackets of JSON text without parsing it, to find where a value ends.

use std::ops::Range;

use memchr::memchr2;

use super::limits::MAX_DEPTH;

#[derive(Default)]
pub struct Brackets {
    open: Vec<u8>,
    /// The last byte that was not white space.
    previous: u8,
    /// The number of bytes fed so far.
    fed: usize,
    element_start: usize,
    /// The complete objects in the outermost arrays, which can be saved when the whole is damaged.
    pub elements: Vec<Range<usize>>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Progress {
    /// The value ends after this many bytes of the line.
    Closed(usize),
    Open,
    /// No valid JSON goes on like this.
    Broken,
    TooDeep,
}

impl Brackets {
    /// Feeds one line, without its line break.
    pub fn feed(&mut self, line: &[u8]) -> Progress {
        let mut at = 0;
        while let Some(&byte) = line.get(at) {
            match byte {
                b'"' => match closing_quote(line, at + 1) {
                    Some(quote) => at = quote,
                    None => return Progress::Broken,
                },
                b'{' | b'[' => {
                    if !matches!(
                        (self.open.last(), self.previous),
                        (None, _) | (Some(b'{'), b':') | (Some(b'['), b'[' | b',')
                    ) {
                        return Progress::Broken;
                    }
                    if self.is_in_outermost_array() {
                        self.element_start = self.fed + at;
                    }
                    self.open.push(byte);
                    if self.open.len() > MAX_DEPTH {
                        return Progress::TooDeep;
                    }
                }
                b'}' | b']' => {
                    if !matches!((self.open.pop(), byte), (Some(b'{'), b'}') | (Some(b'['), b']')) {
                        return Progress::Broken;
                    }
                    if self.open.is_empty() {
                        return Progress::Closed(at + 1);
                    }
                    if byte == b'}' && self.is_in_outermost_array() {
                        self.elements.push(self.element_start..self.fed + at + 1);
                    }
                }
                _ => {}
            }
            if !byte.is_ascii_whitespace() {
                self.previous = byte;
            }
            at += 1;
        }
        self.fed += line.len() + 1;
        Progress::Open
    }

    fn is_in_outermost_array(&self) -> bool {
        matches!(self.open[..], [b'['] | [b'{', b'['])
    }
}

fn closing_quote(line: &[u8], mut at: usize) -> Option<usize> {
    loop {
        at += memchr2(b'"', b'\\', line.get(at..)?)?;
        if line[at] == b'"' {
            return Some(at);
        }
        at += 2;
    }
}

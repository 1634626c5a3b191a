//! Tells during the scan which files cannot hold some words, so that a search need not load them.
//!
//! It searches the JSON as written, so it looks only for runs of letters and digits, which nothing but a `\u` escape
//! can disguise. A file that it lets through may still lack the words; a file that it holds back never has them.

use memchr::memmem;
use regex::bytes::{Regex, RegexBuilder};

use crate::formats::{ENCRYPTED, REQUEST_FAILED};
use crate::input::Record;

pub struct Prefilter(Vec<Word>);

struct Word {
    spelled: Regex,
    /// Matches any one character of the word, in any case.
    letter: Regex,
    has_surrogates: bool,
}

/// Which of a prefilter's words may be in a text, a bit for each.
#[derive(Clone, Copy, Default)]
pub struct WordSet(u64);

impl WordSet {
    pub fn union(self, other: WordSet) -> WordSet {
        WordSet(self.0 | other.0)
    }
}

impl Prefilter {
    /// A prefilter for texts that must hold all of `phrases`, in any letter case.
    pub fn new(phrases: &[String]) -> Prefilter {
        let words = phrases.iter().filter_map(|phrase| {
            // Numbers are spelled anew when a tool's input becomes text.
            let is_safe = |word: &&str| word.contains(|c: char| !c.is_ascii_digit() && !matches!(c, 'e' | 'E'));
            Word::new(phrase.split(|c: char| !c.is_alphanumeric()).filter(is_safe).max_by_key(|word| word.len())?)
        });
        // Readers write these texts themselves, so no file has their words.
        let is_stand_in =
            |word: &Word| [ENCRYPTED, REQUEST_FAILED].iter().any(|text| word.spelled.is_match(text.as_bytes()));
        Prefilter(words.filter(|word| !is_stand_in(word)).take(u64::BITS as usize).collect())
    }

    pub(super) fn note_words(&self, record: &Record<'_>, words: &mut WordSet) {
        for (bit, word) in self.0.iter().enumerate() {
            if words.0 >> bit & 1 == 0 && record.is_first && word.may_be_in(record.raw) {
                words.0 |= 1 << bit;
            }
        }
    }

    pub fn has_all(&self, words: WordSet) -> bool {
        words.0.count_ones() as usize == self.0.len()
    }
}

impl Word {
    fn new(word: &str) -> Option<Word> {
        let any_case = |pattern: &str| RegexBuilder::new(pattern).case_insensitive(true).build().ok();
        // An escaped backslash can start an escape in JSON that a string holds.
        let letter = any_case(&format!(r"[{word}\\]"))?;
        Some(Word { spelled: any_case(word)?, letter, has_surrogates: word.chars().any(|c| c.len_utf16() > 1) })
    }

    fn may_be_in(&self, raw: &[u8]) -> bool {
        let hides_letter = |at: usize| {
            let digits = raw.get(at + 2..at + 6).and_then(|digits| std::str::from_utf8(digits).ok());
            let Some(unit) = digits.and_then(|digits| u32::from_str_radix(digits, 16).ok()) else { return false };
            char::from_u32(unit)
                .map_or(self.has_surrogates, |c| self.letter.is_match(c.encode_utf8(&mut [0; 4]).as_bytes()))
        };
        self.spelled.is_match(raw) || memmem::find_iter(raw, br"\u").any(hides_letter)
    }
}

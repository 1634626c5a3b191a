//! A command's words as options and operands, in whatever order and spelling they were given.
//!
//! Lists of options are separated by spaces: `"-f --force"`.

use crate::shell::Word;

#[derive(Default)]
pub struct Arguments<'a> {
    options: Vec<Flag<'a>>,
    pub operands: Vec<&'a Word>,
    /// How many operands stand before `--`, if that was given.
    pub separator: Option<usize>,
    takes_abbreviations: bool,
}

struct Flag<'a> {
    /// Without its dashes.
    name: &'a str,
    is_long: bool,
    value: Option<&'a str>,
}

impl<'a> Arguments<'a> {
    /// `valued` lists the options that take a value, with `-u?` for one whose value can only be attached.
    /// `-abc` is three options, and `-chdir=x` is `--chdir=x`.
    pub fn read(words: &'a [Word], valued: &str) -> Self {
        Arguments::default().with(words, valued)
    }

    /// For a program that, like git, takes the start of a long option for the whole.
    pub fn read_abbreviated(words: &'a [Word], valued: &str) -> Self {
        Arguments { takes_abbreviations: true, ..Arguments::default() }.with(words, valued)
    }

    fn with(mut self, words: &'a [Word], valued: &str) -> Self {
        let mut words = words.iter();
        while let Some(word) = words.next() {
            let text = &*word.text;
            if self.separator.is_some() || !text.starts_with('-') || text == "-" {
                self.operands.push(word);
            } else if text == "--" {
                self.separator = Some(self.operands.len());
            } else {
                self.add_options(text, valued, || words.next().map(|word| &*word.text));
            }
        }
        self
    }

    fn add_options(&mut self, text: &'a str, valued: &str, mut next_word: impl FnMut() -> Option<&'a str>) {
        let body = text.trim_start_matches('-');
        let first = Flag { name: body.get(..1).unwrap_or_default(), is_long: false, value: None };
        if text.starts_with("--") || (body.contains('=') && !self.is_among(&first, valued)) {
            let (name, value) = body.split_once('=').map_or((body, None), |(name, value)| (name, Some(value)));
            let flag = Flag { name, is_long: true, value };
            let value = if value.is_none() && self.is_among(&flag, valued) { next_word() } else { value };
            self.options.push(Flag { value, ..flag });
            return;
        }
        for (at, letter) in body.char_indices() {
            let (name, rest) = body[at..].split_at(letter.len_utf8());
            let flag = Flag { name, is_long: false, value: None };
            if self.is_among(&flag, valued) {
                let value = if rest.is_empty() { next_word() } else { Some(rest.trim_start_matches('=')) };
                self.options.push(Flag { value, ..flag });
                return;
            }
            self.options.push(flag);
            if valued.split(' ').any(|it| it.strip_prefix('-').and_then(|it| it.strip_suffix('?')) == Some(name)) {
                return;
            }
        }
    }

    fn is_among(&self, flag: &Flag, names: &str) -> bool {
        names.split(' ').any(|name| match name.strip_prefix("--") {
            Some(name) if self.takes_abbreviations && flag.name.len() > 1 => {
                flag.is_long && name.starts_with(flag.name)
            }
            Some(name) => flag.is_long && name == flag.name,
            None => !flag.is_long && name.strip_prefix('-') == Some(flag.name),
        })
    }

    /// Whether any of these options was given, and not switched off as in `--admin=false`.
    pub fn has(&self, names: &str) -> bool {
        self.options.iter().any(|flag| self.is_among(flag, names) && !(flag.is_long && flag.value == Some("false")))
    }

    /// The values given to any of these options.
    pub fn values(&self, names: &str) -> impl Iterator<Item = &'a str> {
        self.options.iter().filter(move |flag| self.is_among(flag, names)).filter_map(|flag| flag.value)
    }

    /// The text of an operand. Empty if there are too few.
    pub fn operand(&self, position: usize) -> &'a str {
        self.operands.get(position).map_or("", |word| &word.text)
    }

    /// Whether the operands start with these words: `"pr merge"`.
    pub fn starts_with(&self, subcommand: &str) -> bool {
        subcommand.split(' ').enumerate().all(|(position, word)| self.operand(position) == word)
    }
}

//! Puts the parts of words together into the words, assignments and redirections of one command.

use std::ops::Range;
use std::sync::Arc;

use super::paths::has_drive;
use super::token::{Part, Purpose};
use super::{Redirection, Variable, Word};

/// Stands for the output of a substitution. A script that holds it can be read again.
pub const UNKNOWN_OUTPUT: &str = "$(…)";

/// A command that is still being read.
#[derive(Default)]
pub struct Draft {
    pub purpose: Purpose,
    pub words: Vec<Word>,
    pub variables: Vec<Arc<Variable>>,
    pub redirections: Vec<Redirection>,
    pub document: Option<Word>,
    /// The commands that stand directly in its substitutions.
    pub substituted: Vec<usize>,
    pub range: Option<Range<usize>>,
    word: Option<Word>,
    word_end: usize,
    /// The word being read starts with `NAME=`.
    is_assignment: bool,
    /// The operator that waits for its target.
    operator: Option<String>,
}

impl Draft {
    /// The word that the part at `range` belongs to.
    pub fn word_at(&mut self, script: &str, range: &Range<usize>) -> &mut Word {
        if range.start > self.word_end && script.get(self.word_end..range.start) != Some("\\\n") {
            self.end_word();
        }
        self.word_end = range.end;
        if !self.operator.as_deref().is_some_and(is_document) {
            self.cover(range);
        }
        self.word.get_or_insert_with(|| Word { is_bare: true, ..Word::default() })
    }

    fn cover(&mut self, range: &Range<usize>) {
        let whole = self.range.get_or_insert(range.clone());
        whole.end = whole.end.max(range.end);
    }

    /// Adds a part that holds no variable. `home` is what `~` stands for.
    pub fn add_text(&mut self, script: &str, part: Part, range: &Range<usize>, home: &str) {
        let mut text = script.get(range.clone()).unwrap_or_default();
        self.word_at(script, range);
        let is_windows = self.is_windows_path(text);
        let word = self.word.get_or_insert_default();
        let is_before_value = word.is_bare && text.contains('=') && !word.text.contains('=');
        let may_name_home = word.is_bare && (word.text.is_empty() || word.text.ends_with('='));
        word.is_bare &= part == Part::Bare;
        match part {
            Part::Bare if is_windows => word.text.push_str(&text.replace('\\', "/")),
            Part::Bare => {
                let (name, value) = text.split_at(text.find("=~").map_or(0, |at| at + 1));
                if (may_name_home || !name.is_empty()) && (value == "~" || value.starts_with("~/")) {
                    word.text.extend([name, home]);
                    text = &value[1..];
                }
                unescape(text, |_| true, &mut word.text);
                self.is_assignment |= is_before_value && assignment(&word.text).is_some();
            }
            Part::DoubleQuoted => unescape(text, |next| "$`\"\\".contains(next), &mut word.text),
            Part::Document => unescape(text, |next| "$`\\".contains(next), &mut word.text),
            Part::SingleQuoted => word.text.push_str(text.get(1..text.len().saturating_sub(1)).unwrap_or_default()),
            Part::Escaped => decode(text.get(2..text.len().saturating_sub(1)).unwrap_or_default(), &mut word.text),
            Part::Verbatim => word.text.push_str(text),
            Part::Mark => {}
            Part::Unknown | Part::Variable { .. } => {
                word.text.push_str(UNKNOWN_OUTPUT);
                word.is_partial = true;
            }
        }
    }

    /// Whether `\` in this bare text separates folders, as it does after a drive and in PowerShell's `Verb-Noun`.
    fn is_windows_path(&self, text: &str) -> bool {
        let is_capital = |part: &str| part.starts_with(|it: char| it.is_ascii_uppercase());
        let is_cmdlet = |word: &Word| word.text.split_once('-').is_some_and(|it| is_capital(it.0) && is_capital(it.1));
        let is_script = || text.starts_with(".\\") && text.ends_with(".ps1");
        text.contains('\\') && (has_drive(text) || is_script() || self.words.first().is_some_and(is_cmdlet))
    }

    /// Adds the value of a variable or a substitution. Outside quotes, white space in it starts a new word.
    pub fn add_value(&mut self, script: &str, range: &Range<usize>, value: Word, is_quoted: bool) {
        let word = self.word_at(script, range);
        word.is_bare = false;
        word.is_partial |= value.is_partial;
        word.outer_variables.extend(value.outer_variables);
        word.substitutions.extend(value.substitutions);
        let is_whole = is_quoted || value.is_partial || self.is_assignment || self.operator.is_some();
        for (position, field) in value.text.split(|it: char| !is_whole && it.is_ascii_whitespace()).enumerate() {
            if position > 0 && self.word.as_ref().is_some_and(|word| !word.text.is_empty()) {
                self.end_word();
            }
            self.word.get_or_insert_default().text.push_str(field);
        }
    }

    pub fn redirect(&mut self, script: &str, range: &Range<usize>) {
        self.end_word();
        self.cover(range);
        let operator = script.get(range.clone()).unwrap_or_default();
        // Closing a descriptor takes no target.
        self.operator = (!operator.ends_with("&-")).then(|| operator.to_owned());
    }

    pub fn end_word(&mut self) {
        let Some(mut word) = self.word.take() else { return };
        let is_assignment = std::mem::take(&mut self.is_assignment);
        match self.operator.take() {
            Some(operator) if operator.contains("<<") => {
                if operator.contains("<<-") {
                    word.text = word.text.split_inclusive('\n').map(|line| line.trim_start_matches('\t')).collect();
                }
                self.document = Some(word);
            }
            Some(operator) => self.redirections.push(Redirection { operator, target: word }),
            None if is_assignment && self.words.is_empty() => self.variables.extend(variable(&word)),
            None => self.words.push(word),
        }
    }
}

fn is_document(operator: &str) -> bool {
    let operator = operator.trim_start_matches(|it: char| it.is_ascii_digit());
    operator.starts_with("<<") && !operator.starts_with("<<<")
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_ascii_digit())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// The name and the value of `NAME=value` or `NAME+=value`.
fn assignment(text: &str) -> Option<(&str, &str)> {
    text.split_once('=').filter(|(name, _)| is_name(name.strip_suffix('+').unwrap_or(name)))
}

/// The variable that a word sets. Appending gives a value of which only the end is known.
pub fn variable(word: &Word) -> Option<Arc<Variable>> {
    let (name, text) = assignment(&word.text)?;
    let value = Word { text: text.into(), is_partial: word.is_partial || name.ends_with('+'), ..word.clone() };
    Some(Arc::new(Variable { name: name.trim_end_matches('+').into(), value }))
}

fn unescape(mut text: &str, is_escapable: fn(char) -> bool, out: &mut String) {
    while let Some((before, after)) = text.split_once('\\') {
        out.push_str(before);
        let mut rest = after.chars();
        match rest.next() {
            Some('\n') => {}
            Some(next) if is_escapable(next) => out.push(next),
            next => out.extend(['\\'].into_iter().chain(next)),
        }
        text = rest.as_str();
    }
    out.push_str(text);
}

/// The inside of `$'…'`. Escapes by number stay as they were written.
fn decode(text: &str, out: &mut String) {
    let mut chars = text.chars();
    while let Some(char) = chars.next() {
        match (char == '\\').then(|| chars.next()).flatten() {
            None => out.push(char),
            Some('n') => out.push('\n'),
            Some('t') => out.push('\t'),
            Some('r') => out.push('\r'),
            Some(next @ ('\\' | '\'' | '"')) => out.push(next),
            Some(next) => out.extend([char, next]),
        }
    }
}

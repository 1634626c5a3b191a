//! What a mask looks for. A cue says that a rule is worth trying, its pattern finds candidates, and its check tells them
//! from ordinary code. Each rule has an example, which the tests hold it to.
//!
//! A tool's input is JSON, so the rules allow for escaped quotes and line breaks, and never take half an escape.

mod commands;
mod headers;
mod keys;
mod people;
#[cfg(test)]
mod tests;
mod values;
mod variables;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
pub use people::{homes_of, people};
use regex::{Captures, Regex, RegexBuilder};

/// In bytes. Trying a longer candidate again at each word would take quadratic time.
const LONGEST_RETRIED: usize = 200;

/// The rules for credentials, as opposed to those for `people`.
pub fn secrets() -> impl Iterator<Item = Rule> {
    keys::rules().chain(commands::rules()).chain(headers::rules()).chain(variables::rules())
}

/// The secret that a match stands for, given the whole text.
type Check = fn(&Captures<'_>, &str) -> Option<Range<usize>>;

#[derive(Clone)]
pub struct Rule {
    kind: &'static str,
    /// Comma-separated words, one of which is in every match, in either case. A rule without any is always tried.
    cues: &'static str,
    pattern: Cow<'static, str>,
    /// Compiled when a cue first turns up, which for most rules is never.
    compiled: OnceLock<Regex>,
    check: Check,
    /// The secret stands between « and ».
    #[cfg_attr(not(test), expect(dead_code, reason = "it documents the rule, and the tests read it"))]
    example: &'static str,
}

impl Rule {
    fn new(
        kind: &'static str,
        cues: &'static str,
        pattern: impl Into<Cow<'static, str>>,
        check: Check,
        example: &'static str,
    ) -> Rule {
        Rule { kind, cues, pattern: pattern.into(), compiled: OnceLock::new(), check, example }
    }

    /// Takes all that `pattern` matches.
    pub fn whole(kind: &'static str, pattern: Regex) -> Rule {
        Rule { compiled: pattern.into(), ..Rule::new(kind, "", "", whole, "") }
    }

    fn find_in(&self, text: &str, secrets: &mut Vec<Secret>) {
        // The pattern of known homes grows with the team.
        let compile = || RegexBuilder::new(&self.pattern).size_limit(usize::MAX).build().expect("a valid pattern");
        let pattern = self.compiled.get_or_init(compile);
        let mut from = 0;
        while let Some(found) = pattern.captures_at(text, from) {
            let secret = (self.check)(&found, text).filter(|secret| !secret.is_empty());
            let candidate = found.get_match();
            // A custom pattern can match nothing at all.
            let Some(first) = text[candidate.start()..].chars().next() else { break };
            // A candidate that is turned down can still hold a secret, from its next word on.
            let next_word = || {
                let mut rest = candidate.as_str().char_indices().skip(1);
                let next = rest.find(|(_, c)| !c.is_alphanumeric()).filter(|_| candidate.len() <= LONGEST_RETRIED);
                candidate.start() + next.map_or(candidate.len(), |(at, _)| at)
            };
            let end = secret.as_ref().map_or_else(next_word, |secret| secret.end);
            from = end.max(candidate.start() + first.len_utf8());
            secrets.extend(secret.map(|range| Secret { kind: self.kind, range }));
        }
    }
}

fn whole(found: &Captures<'_>, _: &str) -> Option<Range<usize>> {
    Some(found.get_match().range())
}

pub struct Secret {
    pub kind: &'static str,
    /// In bytes.
    pub range: Range<usize>,
}

/// A set of rules. One pass over a text finds all their cues, and a text without any costs no more than that.
pub struct Scanner {
    rules: Vec<Rule>,
    cues: AhoCorasick,
    rule_of_cue: Vec<usize>,
    without_cues: Vec<usize>,
}

impl Scanner {
    pub fn new(rules: impl Iterator<Item = Rule>) -> Scanner {
        let rules: Vec<Rule> = rules.collect();
        let cues_of = |at: usize| rules[at].cues.split_terminator(',').map(move |cue| (cue, at));
        let (cues, rule_of_cue): (Vec<&str>, Vec<usize>) = (0..rules.len()).flat_map(cues_of).unzip();
        let cues = AhoCorasick::builder().ascii_case_insensitive(true).kind(Some(AhoCorasickKind::DFA)).build(cues);
        let without_cues = (0..rules.len()).filter(|at| rules[*at].cues.is_empty()).collect();
        Scanner { rules, cues: cues.expect("few and short cues"), rule_of_cue, without_cues }
    }

    pub fn with(&self, rule: Option<Rule>) -> Scanner {
        Scanner::new(self.rules.iter().cloned().chain(rule))
    }

    /// In the order of the text. Secrets that overlap are one, of the kind that starts first.
    pub fn find(&self, text: &str) -> Vec<Secret> {
        let mut cued = self.without_cues.clone();
        for cue in self.cues.find_overlapping_iter(text) {
            let rule = self.rule_of_cue[cue.pattern()];
            if let Err(at) = cued.binary_search(&rule) {
                cued.insert(at, rule);
            }
        }
        let mut secrets = Vec::new();
        cued.into_iter().for_each(|rule| self.rules[rule].find_in(text, &mut secrets));
        secrets.sort_by_key(|secret| secret.range.start);
        secrets.dedup_by(|next, earlier| {
            let overlaps = next.range.start < earlier.range.end;
            if overlaps {
                earlier.range.end = earlier.range.end.max(next.range.end);
            }
            overlaps
        });
        secrets
    }
}

//! Finds the items of a trajectory that hold all of some terms.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::ops::Range;

use anyhow::{Context, Result, ensure};
use regex::{Regex, RegexBuilder};

use super::trajectory::unescaped;
use crate::session::text::{prefix, suffix};
use crate::session::{EventNo, Item, ItemKind, Session, SessionIndex, Time, TurnNo};

const MATCHES_SHOWN: usize = 3;
const CHARS_BEFORE: usize = 40;
const FRAGMENT_CHARS: usize = 160;

// BM25's constants. The typical length is fixed and terms weigh the same, so that a score depends on its item alone,
// and not on which other sessions were loaded.
const SATURATION: f64 = 1.2;
const LENGTH_WEIGHT: f64 = 0.75;
const TYPICAL_BYTES: f64 = 500.0;
/// More occurrences than this hardly change a score.
const COUNTED: usize = 20;

pub struct Query {
    /// The words and phrases, or none for a regular expression.
    pub phrases: Vec<String>,
    terms: Vec<Regex>,
    kinds: Vec<ItemKind>,
}

pub struct Hit<'a> {
    pub session: &'a SessionIndex,
    pub score: f64,
    pub match_count: usize,
    /// The strongest first.
    pub matches: Vec<Match>,
}

pub struct Match {
    pub event: EventNo,
    pub turn: Option<TurnNo>,
    pub kind: ItemKind,
    pub at: Option<Time>,
    /// Its text around the first term, and where the terms are in that.
    pub fragment: String,
    pub highlights: Vec<Range<usize>>,
}

impl Query {
    pub fn new(text: &str, is_regex: bool, kinds: &[ItemKind]) -> Result<Query> {
        let quoted = text.split('"').enumerate().filter(|_| !is_regex);
        // A last quote without a partner is no phrase's start.
        let is_phrase = |at: usize| at % 2 == 1 && at < text.matches('"').count();
        let phrases =
            quoted.flat_map(|(at, part)| if is_phrase(at) { vec![part] } else { part.split_whitespace().collect() });
        let phrases: Vec<String> = phrases.filter(|phrase| !phrase.trim().is_empty()).map(str::to_owned).collect();
        let patterns =
            if is_regex { vec![text.to_owned()] } else { phrases.iter().map(|phrase| regex::escape(phrase)).collect() };
        ensure!(patterns.iter().any(|pattern| !pattern.is_empty()), "there is nothing to search for");
        let compile = |pattern: &String| RegexBuilder::new(pattern).case_insensitive(true).multi_line(true).build();
        let terms = patterns.iter().map(compile).collect::<Result<_, _>>().context("cannot search for this")?;
        Ok(Query { phrases, terms, kinds: kinds.to_vec() })
    }

    pub fn search<'a>(&self, session: Session<'a>) -> Option<Hit<'a>> {
        let own = session.activity.items.iter().filter(|item| !item.place.is_inherited);
        let mut scored: Vec<(f64, &Item)> = own.filter_map(|item| Some((self.score(item)?, item))).collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        Some(Hit {
            session: session.index,
            score: scored.first()?.0,
            match_count: scored.len(),
            matches: scored.iter().take(MATCHES_SHOWN).filter_map(|(_, item)| self.excerpt(item)).collect(),
        })
    }

    /// The kind under which an item is searched. A paired call is also a result, of which only the output counts.
    fn kind(&self, item: &Item) -> Option<ItemKind> {
        let as_result = (item.kind() == ItemKind::ToolCall).then_some(ItemKind::ToolResult);
        [item.kind()].into_iter().chain(as_result).find(|kind| self.kinds.is_empty() || self.kinds.contains(kind))
    }

    /// An item's text, input, output and name.
    fn texts<'i>(&self, item: &'i Item) -> [Option<Cow<'i, str>>; 4] {
        let kind = self.kind(item);
        let output = item.output_text().map(Cow::Borrowed);
        if kind == Some(item.kind()) {
            [item.text().map(Cow::Borrowed), item.input().map(unescaped), output, item.tool_name().map(Cow::Borrowed)]
        } else if kind.is_some() {
            [None, None, output, None]
        } else {
            Default::default()
        }
    }

    fn score(&self, item: &Item) -> Option<f64> {
        let texts = self.texts(item);
        let length = texts.iter().flatten().map(|text| text.len()).sum::<usize>() as f64;
        let damping = SATURATION * (1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * length / TYPICAL_BYTES);
        let weigh = |term: &Regex| {
            let count = texts.iter().flatten().flat_map(|text| term.find_iter(text)).take(COUNTED).count() as f64;
            (count > 0.0).then(|| count * (SATURATION + 1.0) / (count + damping))
        };
        self.terms.iter().map(weigh).sum()
    }

    fn excerpt(&self, item: &Item) -> Option<Match> {
        const OUTPUT: usize = 2;
        let texts = self.texts(item);
        let found = texts.iter().enumerate().filter_map(|(field, text)| {
            let text = text.as_deref()?;
            let starts: Vec<_> = self.terms.iter().filter_map(|term| Some(term.find(text)?.start())).collect();
            Some((Reverse(starts.len()), field, text, *starts.iter().min()?))
        });
        // The first of the texts that hold the most terms.
        let (_, field, text, start) = found.min()?;
        let from = start - suffix(&text[..start], CHARS_BEFORE).len();
        let shown = prefix(&text[from..], FRAGMENT_CHARS);
        let opening = if from > 0 { "…" } else { "" };
        let closing = if from + shown.len() < text.len() { "…" } else { "" };
        let fragment = format!("{opening}{}{closing}", shown.split_whitespace().collect::<Vec<_>>().join(" "));
        let mut highlights: Vec<_> =
            self.terms.iter().flat_map(|term| term.find_iter(&fragment)).map(|hit| hit.range()).collect();
        highlights.sort_unstable_by_key(|range| range.start);
        highlights.dedup_by(|next, kept| (next.start <= kept.end).then(|| kept.end = kept.end.max(next.end)).is_some());
        let event = item.output().map(|output| output.event).filter(|_| field == OUTPUT).unwrap_or(item.place.event);
        Some(Match { event, turn: item.place.turn, kind: self.kind(item)?, at: item.place.at, fragment, highlights })
    }
}

//! Finds the items of a trajectory that hold all of some terms.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::ops::Range;

use anyhow::{Context, Result, ensure};
use foldhash::HashMap;
use regex::{Regex, RegexBuilder};

use super::arguments;
use super::choice::Choice;
use crate::session::text::{prefix, suffix, unescaped};
use crate::session::{EventNo, Item, ItemKind, Session, SessionIndex, SharedSort, Time, Tool, TurnNo};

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
    scope: Scope,
}

/// Where to search, and how much to keep of what is found.
pub struct Scope {
    pub choice: Choice,
    /// `None` is all of an item.
    pub only: Option<Field>,
    pub most_matches: usize,
}

/// The parts of an item that are searched. Of two that hold as many terms, the earlier is shown.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Field {
    Text,
    Input,
    Output,
    Name,
}

pub struct Hit<'a> {
    pub session: &'a SessionIndex,
    pub score: f64,
    pub match_count: usize,
    /// The matches, the strongest first.
    pub matches: Vec<Match>,
}

pub struct Match {
    pub event: EventNo,
    pub turn: Option<TurnNo>,
    pub kind: ItemKind,
    pub at: Option<Time>,
    /// For a tool call: its command or path, or else its name. `None` if the fragment is of that.
    pub subject: Option<Subject>,
    /// The item's text around the first term, and where the terms are in that.
    pub fragment: String,
    pub highlights: Vec<Range<usize>>,
}

pub enum Subject {
    Path(String),
    Other(String),
}

impl Query {
    pub fn new(text: &str, is_regex: bool, scope: Scope) -> Result<Query> {
        let phrases = if is_regex { Vec::new() } else { phrases(text) };
        let patterns =
            if is_regex { vec![text.to_owned()] } else { phrases.iter().map(|phrase| regex::escape(phrase)).collect() };
        ensure!(patterns.iter().any(|pattern| !pattern.is_empty()), "there is nothing to search for");
        let compile = |pattern: &String| RegexBuilder::new(pattern).case_insensitive(true).multi_line(true).build();
        let terms = patterns.iter().map(compile).collect::<Result<_, _>>().context("cannot search for this")?;
        Ok(Query { phrases, terms, scope })
    }

    pub fn search<'a>(&self, mut session: Session<'a>) -> Option<Hit<'a>> {
        let items = self.scope.choice.take_by_tool(&mut session.activity);
        let own = items.iter().filter(|item| !item.place.is_inherited);
        let mut scored: Vec<(f64, &Item)> = own.filter_map(|item| Some((self.score(item)?, item))).collect();
        scored.shared_sort_by(|a, b| b.0.total_cmp(&a.0));
        let best = scored.first()?.0;
        let tools: HashMap<&str, &Tool> = session.activity.tools.iter().map(|tool| (&*tool.id, tool)).collect();
        let excerpt = |item: &Item| self.excerpt(item, item.tool_id().and_then(|id| tools.get(id).copied()));
        Some(Hit {
            session: session.index,
            score: best,
            match_count: scored.len(),
            matches: scored.iter().take(self.scope.most_matches).filter_map(|(_, item)| excerpt(item)).collect(),
        })
    }

    /// The kind under which an item is searched. A paired call is also a result, of which only the output counts.
    fn kind(&self, item: &Item) -> Option<ItemKind> {
        let as_result = (item.kind() == ItemKind::ToolCall).then_some(ItemKind::ToolResult);
        [item.kind()].into_iter().chain(as_result).find(|kind| self.scope.choice.has_kind(*kind))
    }

    fn texts<'i>(&self, item: &'i Item) -> Vec<(Field, Cow<'i, str>)> {
        let Some(kind) = self.kind(item) else { return Vec::new() };
        let is_wanted = |field: &Field| {
            (kind == item.kind() || *field == Field::Output) && self.scope.only.is_none_or(|only| only == *field)
        };
        let text = |field| match field {
            Field::Text => item.text().map(Cow::Borrowed),
            Field::Input => item.input().map(unescaped),
            Field::Output => item.output_text().map(Cow::Borrowed),
            Field::Name => item.tool_name().map(Cow::Borrowed),
        };
        let fields = [Field::Text, Field::Input, Field::Output, Field::Name].into_iter().filter(is_wanted);
        fields.filter_map(|field| Some((field, text(field)?))).collect()
    }

    fn score(&self, item: &Item) -> Option<f64> {
        let texts = self.texts(item);
        let length = texts.iter().map(|(_, text)| text.len()).sum::<usize>() as f64;
        let damping = SATURATION * (1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * length / TYPICAL_BYTES);
        let weigh = |term: &Regex| {
            let count = texts.iter().flat_map(|(_, text)| term.find_iter(text)).take(COUNTED).count() as f64;
            (count > 0.0).then(|| count * (SATURATION + 1.0) / (count + damping))
        };
        self.terms.iter().map(weigh).sum()
    }

    fn terms_in(&self, text: &str) -> usize {
        self.terms.iter().filter(|term| term.is_match(text)).count()
    }

    fn excerpt(&self, item: &Item, tool: Option<&Tool>) -> Option<Match> {
        let texts = self.texts(item);
        let (field, raw) = texts.iter().min_by_key(|(field, text)| (Reverse(self.terms_in(text)), *field))?;
        let main = tool.and_then(|tool| tool.argument.as_deref());
        let arguments = item.input().filter(|_| *field == Field::Input).map(arguments::listed).unwrap_or_default();
        // The raw text is the last resort, for a term that is found only in its syntax.
        let readable: Vec<&str> = match field {
            Field::Input => main.into_iter().chain(arguments.iter().map(String::as_str)).collect(),
            Field::Output => item.plain.as_deref().into_iter().collect(),
            Field::Text | Field::Name => Vec::new(),
        };
        let matching = readable.into_iter().filter(|text| self.terms_in(text) > 0);
        let text = matching.min_by_key(|text| Reverse(self.terms_in(text))).unwrap_or(raw);
        let first_term = self.terms.iter().filter_map(|term| Some(term.find(text)?.start())).min()?;
        let fragment = fragment(text, first_term);
        let subject = match tool.and_then(|tool| Some((tool.is_on_file(), tool.preview()?))) {
            Some(_) if main == Some(text) => None,
            Some((true, path)) => Some(Subject::Path(path)),
            Some((false, command)) => Some(Subject::Other(command)),
            None => item.tool_name().filter(|name| *name != text).map(|name| Subject::Other(name.to_owned())),
        };
        let event = match item.output() {
            Some(output) if *field == Field::Output => output.event,
            _ => item.place.event,
        };
        let highlights = self.highlights(&fragment);
        let (turn, at) = (item.place.turn, item.place.at);
        Some(Match { event, turn, kind: self.kind(item)?, at, subject, fragment, highlights })
    }

    /// Where the terms are, in order and without overlap.
    fn highlights(&self, fragment: &str) -> Vec<Range<usize>> {
        let mut found: Vec<_> =
            self.terms.iter().flat_map(|term| term.find_iter(fragment)).map(|hit| hit.range()).collect();
        found.sort_unstable_by_key(|range| range.start);
        let mut merged: Vec<Range<usize>> = Vec::new();
        for range in found {
            match merged.last_mut() {
                Some(last) if range.start <= last.end => last.end = last.end.max(range.end),
                _ => merged.push(range),
            }
        }
        merged
    }
}

/// The words of a query, and what stands between pairs of quotes.
fn phrases(query: &str) -> Vec<String> {
    let quotes = query.matches('"').count();
    let mut phrases = Vec::new();
    for (position, part) in query.split('"').enumerate() {
        // A last quote without a partner starts no phrase.
        let is_quoted = position % 2 == 1 && position < quotes;
        if !is_quoted {
            phrases.extend(part.split_whitespace().map(str::to_owned));
        } else if !part.trim().is_empty() {
            phrases.push(part.to_owned());
        }
    }
    phrases
}

/// The text around a position, on one line.
fn fragment(text: &str, position: usize) -> String {
    let from = position - suffix(&text[..position], CHARS_BEFORE).len();
    let shown = prefix(&text[from..], FRAGMENT_CHARS);
    let opening = if from > 0 { "…" } else { "" };
    let closing = if from + shown.len() < text.len() { "…" } else { "" };
    format!("{opening}{}{closing}", shown.split_whitespace().collect::<Vec<_>>().join(" "))
}

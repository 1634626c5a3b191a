//! Turns lines into JSON records.
//!
//! Nearly every line is one record. The rest of this file is for those that are not: indented JSON, values joined
//! without a line break, server-sent events, the lines of a CI job's log, and damage, which must cost no more than the
//! record it is in.

use std::io::Read;

use super::brackets::{Brackets, Progress};
use super::database::Schema;
use super::fault::Fault;
use super::json::Json;
use super::limits::{MAX_DEPTH, MAX_RECORD_BYTES, reserve_for_record};
use super::log_prefix::{self, starts_like_record};
use super::memory_budget::{self, Fit};
use super::parser::Parser;
use crate::session::text::counted;
use crate::session::{Name, Problem, ProblemKind};

/// How much of a cut record is shown to the visitor, which is enough to tell what the record was.
const SHOWN_BYTES: usize = 64 << 10;

pub struct Record<'a> {
    pub json: Json<'a>,
    /// The text that holds the record.
    pub raw: &'a [u8],
    pub line: u32,
    /// The record is all of `raw`, and not an element of an array.
    pub is_whole: bool,
    /// No earlier record had the same `raw`.
    pub is_first: bool,
    /// The record was found inside damaged text, so it may not be a real record.
    pub is_salvaged: bool,
    /// `json` has only the starts of its long strings, for lack of memory.
    pub is_shortened: bool,
    /// The record stood behind a CI runner's prefix, which is no part of `raw`.
    pub has_prefix: bool,
}

impl Record<'_> {
    /// The problem to report if the record was shortened, for a command that shows or searches text.
    pub fn shortening(&self, path: &Name) -> Option<Problem> {
        let message = "record is too large for the memory that this process may use; its long texts are cut";
        self.is_shortened.then(|| Problem::in_line(path, self.line, ProblemKind::OverLimit, message))
    }
}

pub trait Visitor {
    /// Whether most long strings of the next record will go unread. It is a hint, for speed alone.
    fn skims(&self) -> bool;
    /// Whether the text is no JSON, and is wanted as the one record `{"text": ...}`.
    fn takes_plain_text(&self) -> bool;

    /// The tables to read, if the text is a database.
    fn schemas(&self) -> Vec<&'static Schema>;

    fn record(&mut self, record: &Record<'_>);
    /// `text` is what could not be read, if there is any to show.
    fn fault(&mut self, fault: Fault, text: &[u8]);
    /// Asked once, when a record first grows large: whether the rest of the text can go unparsed. The visitor gets the
    /// `start` of that record, and may read the `rest` of the text only if it answers yes.
    fn passes_by(&mut self, start: &[u8], rest: &mut dyn Read) -> bool;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Newline,
    Nul,
    End,
}

/// A value that its first line did not close.
struct Unclosed {
    text: Vec<u8>,
    line: u32,
    brackets: Brackets,
    is_indented: bool,
}

pub struct Framer<'v> {
    visitor: &'v mut dyn Visitor,
    parser: Parser,
    line: u32,
    records: u64,
    unclosed: Option<Unclosed>,
    /// The rest of this line belongs to a record that was refused.
    skips_line: bool,
    /// The indented lines that follow belong to a record that was given up.
    skips_indented: bool,
    is_event_stream: bool,
    /// The value that is being read began behind a CI runner's prefix.
    has_prefix: bool,
    last_nul_line: u32,
    /// A break in the stream, which is the real cause of any fault in the line it cut.
    broken_stream: Option<Fault>,
}

impl<'v> Framer<'v> {
    pub fn new(visitor: &'v mut dyn Visitor) -> Self {
        Framer {
            visitor,
            parser: Parser::default(),
            line: 1,
            records: 0,
            unclosed: None,
            skips_line: false,
            skips_indented: false,
            is_event_stream: false,
            has_prefix: false,
            last_nul_line: 0,
            broken_stream: None,
        }
    }

    pub fn line(&mut self, text: &[u8], ending: Ending) {
        if text.len() > MAX_RECORD_BYTES {
            self.refuse_line(text);
        }
        if !std::mem::take(&mut self.skips_line) {
            let goes_on = self.has_prefix && self.unclosed.is_some();
            let printed = log_prefix::strip(text).filter(|printed| goes_on || starts_like_record(printed));
            let mut rest = printed.as_deref().unwrap_or(text);
            while !rest.is_empty() {
                rest = match self.unclosed.take() {
                    Some(unclosed) => self.go_on(unclosed, rest, ending),
                    None => {
                        self.has_prefix = printed.is_some();
                        self.begin(rest, ending)
                    }
                };
            }
        }
        if ending != Ending::Newline
            && let Some(unclosed) = self.unclosed.take()
        {
            self.give_up(&unclosed, incomplete(ending));
        }
        match ending {
            Ending::Newline => self.line = self.line.saturating_add(1),
            Ending::Nul if self.last_nul_line != self.line => {
                self.last_nul_line = self.line;
                self.report(self.line, (ProblemKind::Corrupt, "NUL bytes, as a crash leaves them".to_owned()), &[]);
            }
            Ending::Nul | Ending::End => {}
        }
    }

    /// The earlier lines of the record that is being read.
    pub fn unclosed_text(&self) -> &[u8] {
        self.unclosed.as_ref().map_or(&[], |unclosed| &unclosed.text)
    }

    /// Whether the visitor does without the record that is being read, and without all that follows it.
    pub fn is_passed_by(&mut self, unfinished_line: &[u8], rest: &mut dyn Read) -> bool {
        let start = [self.unclosed_text(), unfinished_line].concat();
        self.visitor.passes_by(&start, rest)
    }

    /// Refuses a line that has grown past the limit, of which `start` is what has come so far.
    pub fn refuse_line(&mut self, start: &[u8]) {
        if !std::mem::replace(&mut self.skips_line, true) {
            self.report(self.line, too_large(), start);
        }
    }

    pub fn stream_broke(&mut self, unfinished_line: &[u8], fault: Fault) {
        self.broken_stream = Some(Fault { line: Some(self.line), ..fault });
        let first_lines = self.unclosed_text();
        let first_lines = first_lines[..first_lines.len().min(SHOWN_BYTES)].to_vec();
        self.line(unfinished_line, Ending::End);
        if let Some(mut fault) = self.broken_stream.take() {
            fault.message = format!("{}; kept {} before it", fault.message, counted(self.records, "record"));
            self.visitor.fault(fault, if first_lines.is_empty() { unfinished_line } else { &first_lines });
        }
    }

    /// Reads the value that `text` starts with, and returns what follows it.
    fn begin<'t>(&mut self, text: &'t [u8], ending: Ending) -> &'t [u8] {
        self.skips_indented &= !matches!(text[0], b'{' | b'[');
        // Files joined by `cat` bring their byte order marks along.
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).trim_ascii();
        if text.is_empty() || self.skips_indented {
            return &[];
        }
        if !matches!(text[0], b'{' | b'[') {
            return self.event_stream_data(text).unwrap_or_else(|| {
                let Fault { kind, message, .. } = Fault::no_record(self.line);
                self.report(self.line, (kind, message), text);
                &[]
            });
        }
        if matches!(text.last(), Some(b'}' | b']')) && self.deliver(text, self.line, false).is_ok() {
            return &[];
        }
        let mut brackets = Brackets::default();
        let cause = match brackets.feed(text) {
            Progress::Open => {
                self.unclosed = Some(Unclosed { text: text.to_vec(), line: self.line, brackets, is_indented: false });
                return &[];
            }
            Progress::Closed(end) => match self.deliver(&text[..end], self.line, false) {
                Ok(()) => return &text[end..],
                Err(cause) => cause,
            },
            Progress::Broken => incomplete(ending),
            Progress::TooDeep => too_deep(),
        };
        self.salvage(text, self.line, &brackets);
        self.report(self.line, cause, text);
        &[]
    }

    /// Adds a line to an unclosed value, and returns the part of it that lies outside the value.
    fn go_on<'t>(&mut self, mut unclosed: Unclosed, text: &'t [u8], ending: Ending) -> &'t [u8] {
        let starts_record = matches!(text[0], b'{' | b'[');
        let progress =
            if starts_record && unclosed.is_indented { Progress::Broken } else { unclosed.brackets.feed(text) };
        if progress == Progress::Broken && (starts_record || unclosed.line + 1 == self.line && ending != Ending::End) {
            self.give_up(&unclosed, incomplete(Ending::Newline));
            self.skips_indented = unclosed.text.len() == 1;
            return text;
        }
        let end = if let Progress::Closed(end) = progress { end } else { text.len() };
        unclosed.is_indented |= matches!(text[0], b' ' | b'\t');
        reserve_for_record(&mut unclosed.text, end + 1);
        unclosed.text.push(b'\n');
        unclosed.text.extend_from_slice(&text[..end]);
        let cause = match progress {
            _ if unclosed.text.len() > MAX_RECORD_BYTES => too_large(),
            Progress::Open => {
                self.unclosed = Some(unclosed);
                return &[];
            }
            Progress::Closed(_) => match self.deliver(&unclosed.text, unclosed.line, false) {
                Ok(()) => return &text[end..],
                Err(cause) => cause,
            },
            Progress::Broken => incomplete(ending),
            Progress::TooDeep => too_deep(),
        };
        self.give_up(&unclosed, cause);
        self.skips_indented = unclosed.is_indented;
        &[]
    }

    fn give_up(&mut self, unclosed: &Unclosed, cause: Cause) {
        self.salvage(&unclosed.text, unclosed.line, &unclosed.brackets);
        self.report(unclosed.line, cause, &unclosed.text);
        // A line that was cut just before a value has swallowed the next line as that value.
        for (text, line) in unclosed.text.split(|byte| *byte == b'\n').zip(unclosed.line..).skip(1) {
            if text.starts_with(b"{") {
                self.deliver(text.trim_ascii().strip_suffix(b",").unwrap_or(text), line, true).ok();
            }
        }
    }

    /// Delivers the complete elements of a damaged array, but for those on lines of their own.
    fn salvage(&mut self, text: &[u8], line: u32, brackets: &Brackets) {
        for range in brackets.elements.iter().filter(|range| text.get(range.start - 1) != Some(&b'\n')) {
            if let Some(element) = text.get(range.clone()) {
                self.deliver(element, line, true).ok();
            }
        }
    }

    /// If the line belongs to a stream of server-sent events, the JSON on it.
    fn event_stream_data<'t>(&mut self, text: &'t [u8]) -> Option<&'t [u8]> {
        self.is_event_stream |= text.starts_with(b"event:") || text.starts_with(b": ") && self.records == 0;
        let is_framing = [&b":"[..], b"event:", b"id:", b"retry:"].iter().any(|field| text.starts_with(field));
        match text.strip_prefix(b"data:") {
            Some(data) if self.is_event_stream || self.records == 0 => {
                self.is_event_stream = true;
                Some(data)
            }
            _ => (self.is_event_stream && is_framing).then_some(&[]),
        }
    }

    fn deliver(&mut self, raw: &[u8], line: u32, is_salvaged: bool) -> Result<(), Cause> {
        let shortened = match memory_budget::fit(raw) {
            Fit::Whole => None,
            Fit::Shortened(shortened) => Some(shortened),
            Fit::TooLarge { needed_bytes } => {
                let message =
                    format!("record needs about {} MiB of memory, more than this process may use", needed_bytes >> 20);
                return Err((ProblemKind::OverLimit, message));
            }
        };
        let is_shortened = shortened.is_some();
        let has_prefix = self.has_prefix;
        let visitor = &mut self.visitor;
        let records = &mut self.records;
        let before = *records;
        let skims = visitor.skims();
        let mut visit = |json: Json<'_>, is_whole| {
            let is_first = *records == before;
            *records += 1;
            visitor.record(&Record { json, raw, line, is_whole, is_first, is_salvaged, is_shortened, has_prefix });
        };
        let parsed = self.parser.parse(shortened.as_deref().unwrap_or(raw), skims, |json| {
            if json.is_array() { json.items().for_each(|item| visit(item, false)) } else { visit(json, true) }
        });
        parsed.map_err(|error| match error.error() {
            simd_json::ErrorType::DepthLimitExceeded => too_deep(),
            _ => {
                let place = match raw.iter().take(error.index()).filter(|byte| **byte == b'\n').count() {
                    0 => format!("byte {}", error.index() + 1),
                    lines => format!("line {}", line as usize + lines),
                };
                (ProblemKind::Malformed, format!("not valid JSON, near {place}"))
            }
        })
    }

    fn report(&mut self, line: u32, (kind, message): Cause, text: &[u8]) {
        match &mut self.broken_stream {
            Some(fault) => fault.spoils_line = true,
            None => {
                self.visitor.fault(Fault { has_prefix: self.has_prefix, ..Fault::in_line(line, kind, message) }, text)
            }
        }
    }
}

type Cause = (ProblemKind, String);

fn incomplete(ending: Ending) -> Cause {
    match ending {
        Ending::End => (ProblemKind::Truncated, "truncated: the file ends inside this record".to_owned()),
        Ending::Newline | Ending::Nul => {
            (ProblemKind::Malformed, "not valid JSON: the record is cut or garbled".to_owned())
        }
    }
}

fn too_large() -> Cause {
    (ProblemKind::OverLimit, format!("record is larger than the limit of {} MiB", MAX_RECORD_BYTES >> 20))
}

fn too_deep() -> Cause {
    (ProblemKind::OverLimit, format!("record is nested deeper than the limit of {MAX_DEPTH} levels"))
}

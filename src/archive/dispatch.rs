//! Hands each record of a text to the reader that it belongs to. Both passes do this in the same way.

use memchr::memmem;

use super::sieve::{Caught, Sieve};
use crate::formats::{Claim, Detail, Events, FORMATS, Remarks, Scanner, Sighting};
use crate::input::{Fault, Json, Record, Visitor};
use crate::session::{FormatTally, Name, Problem, ProblemKind};

/// A file that is not known to be session data can have a fault in every line.
const MAX_UNCLAIMED_PROBLEMS: usize = 10_000;

/// Tells whether a second reading of some events found them as they were.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Digest {
    pub events: u32,
    lengths: u64,
}

/// One reader at work on the text.
struct Lane {
    scanner: Box<dyn Scanner>,
    claim: Claim,
    digest: Digest,
    tally: FormatTally,
}

/// What one format found in the text.
pub struct Yield {
    pub format: usize,
    pub events: Box<dyn Events>,
    pub digest: Digest,
    /// `None` if its records alone do not make the text session data.
    pub tally: Option<FormatTally>,
}

/// Is told of each event: its format, the digest up to and including it, and its record.
pub type Observer<'o> = &'o mut dyn FnMut(usize, Digest, &Record<'_>, &mut dyn Sighting);

pub struct Dispatcher<'a> {
    path: &'a Name,
    detail: Detail,
    observer: Observer<'a>,
    pub sieve: Option<&'a Sieve>,
    pub caught: Caught,
    lanes: Vec<Option<Lane>>,
    current: Option<usize>,
    remarks: Remarks,
    problems: Vec<Problem>,
    /// The problem of an unfinished zstd frame, which some files are meant to have.
    open_frame: Option<Problem>,
    unsupported: Option<&'static str>,
    has_records: bool,
    /// Something that could not be read may well have been session data.
    is_suspect: bool,
    has_foreign_text: bool,
}

impl<'a> Dispatcher<'a> {
    pub fn new(path: &'a Name, detail: Detail, observer: Observer<'a>) -> Self {
        Dispatcher {
            path,
            detail,
            observer,
            sieve: None,
            caught: Caught::default(),
            lanes: FORMATS.iter().map(|_| None).collect(),
            current: None,
            remarks: Remarks::default(),
            problems: Vec::new(),
            open_frame: None,
            unsupported: None,
            has_records: false,
            is_suspect: false,
            has_foreign_text: false,
        }
    }

    /// Formats can alternate within a text that was joined by `cat`. A record that none claims stays with the last.
    fn route(&mut self, record: Json<'_>) -> Option<(usize, Claim)> {
        if let Some(format) = self.current.filter(|format| FORMATS[*format].claim(record, self.path) == Claim::Yes) {
            return Some((format, Claim::Yes));
        }
        let claims = FORMATS.iter().enumerate().rev().map(|(at, format)| (at, format.claim(record, self.path)));
        match claims.max_by_key(|(_, claim)| *claim)? {
            (_, Claim::Unsupported(what)) if self.current.is_none() => {
                self.unsupported = Some(what);
                None
            }
            (_, Claim::No | Claim::Unsupported(_)) => self.current.map(|format| (format, Claim::No)),
            claimed => Some(claimed),
        }
    }

    fn is_session_data(&self) -> bool {
        self.lanes.iter().flatten().any(|lane| lane.claim == Claim::Yes)
    }

    /// What the readers found, and the problems that matter: none of a file that is plainly something else.
    pub fn finish(mut self) -> (Vec<Yield>, Vec<Problem>) {
        let may_be_open = self.lanes.iter().flatten().any(|lane| lane.scanner.may_be_open());
        self.problems.extend(self.open_frame.take().filter(|_| !may_be_open));
        // A crash can leave nothing but NUL bytes. Binary files have them too, among other things.
        self.is_suspect |= self.path.contains(".jsonl") && !self.has_foreign_text && !self.has_records;
        let has_bookkeeping = self.current.is_some();
        if !self.is_session_data() && !(self.is_suspect && (has_bookkeeping || !self.has_records)) {
            self.problems.retain(|problem| problem.kind == ProblemKind::Unsupported);
            let named = self.unsupported.map(|what| format!("{what} is not read; give the agent's own session files"));
            self.problems.extend(named.map(|message| Problem::in_file(self.path, ProblemKind::Unsupported, message)));
        }
        let mut yields = Vec::with_capacity(self.lanes.iter().flatten().count());
        yields.extend(self.lanes.into_iter().enumerate().filter_map(|(format, lane)| {
            let Lane { scanner, claim, digest, tally } = lane?;
            Some(Yield { format, events: scanner.finish(), digest, tally: (claim == Claim::Yes).then_some(tally) })
        }));
        (yields, self.problems)
    }
}

impl Visitor for Dispatcher<'_> {
    fn skims(&self) -> bool {
        self.detail == Detail::Index && self.current.is_none_or(|format| !FORMATS[format].resends_history())
    }

    fn record(&mut self, record: &Record<'_>) {
        self.has_records |= !record.is_salvaged;
        if let Some(sieve) = self.sieve {
            sieve.shake(record, &mut self.caught);
        }
        let Some((format, claim)) =
            self.route(record.json).filter(|(_, claim)| *claim != Claim::No || !record.is_salvaged)
        else {
            return;
        };
        self.current = Some(format);
        let lane = self.lanes[format].get_or_insert_with(|| Lane {
            scanner: FORMATS[format].scanner(self.path, self.detail),
            claim,
            digest: Digest::default(),
            tally: FormatTally::default(),
        });
        lane.claim = lane.claim.max(claim);
        lane.tally.records += 1;
        lane.scanner.scan(record.json, &mut self.remarks, &mut |event| {
            lane.digest.events += 1;
            lane.digest.lengths = lane.digest.lengths.wrapping_mul(31).wrapping_add(record.raw.len() as u64);
            (self.observer)(format, lane.digest, record, event);
        });
        if let Some(kind) = self.remarks.unknown_type.take() {
            *lane.tally.unknown_types.entry(kind).or_default() += 1;
        }
        for (kind, message) in self.remarks.problems.drain(..) {
            self.problems.push(Problem::in_line(self.path, record.line, kind, message));
        }
    }

    fn fault(&mut self, fault: Fault, text: &[u8]) {
        let Fault { kind, message, line, spoils_line, in_stream, open_frame } = fault;
        if !self.is_session_data() {
            let head = &text[..text.len().min(64 << 10)];
            let is_json = matches!(head.trim_ascii_start().first(), Some(b'{' | b'['));
            let mut telltales = FORMATS.iter().flat_map(|format| format.telltales());
            self.has_foreign_text |= !is_json && !head.is_empty();
            self.is_suspect |= self.current.is_some()
                || (is_json
                    && (kind == ProblemKind::OverLimit
                        || telltales.any(|key| memmem::find(head, key.as_bytes()).is_some())))
                || ((in_stream || is_json && self.path.contains(".jsonl")) && !self.has_foreign_text);
            if self.problems.len() >= MAX_UNCLAIMED_PROBLEMS {
                return;
            }
        }
        let problem = Problem { path: self.path.clone(), line, kind, message, spoils_line };
        if open_frame && !spoils_line { self.open_frame = Some(problem) } else { self.problems.push(problem) }
    }
}

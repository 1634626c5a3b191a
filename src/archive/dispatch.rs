//! Hands each record of a text to the reader that it belongs to. Both passes do this in the same way.

use std::io::Read;

use super::problems::{Problems, TextProblems};
use super::sieve::{Caught, Sieve};
use super::signatures::Signatures;
use super::verdict::{Evidence, Verdict};
use crate::formats::{Claim, Events, FORMATS, Remarks, Scanner, Sighting};
use crate::input::{Fault, Json, Record, Visitor};
use crate::session::{FormatTally, Intake, Name, Problem};

/// No transcript begins with this many records that only resemble its own, and another program's must not fill memory.
const MAX_WEAK_RECORDS: u64 = 10_000;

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
    pub tally: FormatTally,
}

/// What became of a text. Only session data and sidecars have yields.
pub struct Outcome {
    pub verdict: Verdict,
    pub yields: Vec<Yield>,
    pub problems: Problems,
}

/// Whether a text may go unparsed, from its first large record on, if it has no signature there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shortcut {
    Forbidden,
    Allowed,
    /// It was taken, and a signature came later. The text must be read again without it.
    Failed,
}

/// Is told of each event: its format, the digest up to and including it, and its record.
pub type Observer<'o> = &'o mut dyn FnMut(usize, Digest, &Record<'_>, &mut dyn Sighting);

pub struct Dispatcher<'a> {
    path: &'a Name,
    intake: Intake,
    observer: Observer<'a>,
    pub sieve: Option<&'a Sieve>,
    pub caught: Caught,
    pub shortcut: Shortcut,
    lanes: Vec<Option<Lane>>,
    current: Option<usize>,
    remarks: Remarks,
    problems: TextProblems,
    /// The problem of an unfinished zstd frame, which some files are meant to have.
    open_frame: Option<Problem>,
    evidence: Evidence<'a>,
}

impl<'a> Dispatcher<'a> {
    pub fn new(path: &'a Name, intake: Intake, observer: Observer<'a>) -> Self {
        Dispatcher {
            path,
            intake,
            observer,
            sieve: None,
            caught: Caught::default(),
            shortcut: Shortcut::Forbidden,
            lanes: FORMATS.iter().map(|_| None).collect(),
            current: None,
            remarks: Remarks::new(intake),
            problems: TextProblems::default(),
            open_frame: None,
            evidence: Evidence::new(path),
        }
    }

    /// The format with the strongest claim on a record. Formats can alternate within a text that was joined by `cat`.
    fn strongest_claim(&self, record: Json<'_>) -> (usize, Claim) {
        if let Some(format) = self.current.filter(|format| FORMATS[*format].claim(record, self.path) == Claim::Yes) {
            return (format, Claim::Yes);
        }
        let claims = FORMATS.iter().enumerate().rev().map(|(at, format)| (at, format.claim(record, self.path)));
        claims.max_by_key(|(_, claim)| *claim).expect("there are formats")
    }

    /// The reader that gets a record, and its claim. A record that none claims stays with the last.
    fn route(&mut self, record: &Record<'_>) -> Option<(usize, Claim)> {
        let (format, claim) = self.strongest_claim(record.json);
        self.evidence.saw_record(claim, record.is_salvaged);
        let (format, claim) = match claim {
            Claim::No | Claim::Unsupported(_) if record.is_salvaged => return None,
            Claim::No | Claim::Unsupported(_) => (self.current?, Claim::No),
            Claim::Weak | Claim::Maybe | Claim::Yes => (format, claim),
        };
        let is_full = |lane: &Lane| lane.claim.max(claim) <= Claim::Weak && lane.tally.records >= MAX_WEAK_RECORDS;
        if self.lanes[format].as_ref().is_some_and(is_full) {
            return None;
        }
        Some((format, claim))
    }

    pub fn finish(mut self) -> Outcome {
        let may_be_open = self.lanes.iter().flatten().any(|lane| lane.scanner.may_be_open());
        if !may_be_open && let Some(problem) = self.open_frame {
            self.problems.push(problem);
        }
        let (verdict, problems) = self.evidence.judge(self.problems);
        let mut yields = Vec::with_capacity(self.lanes.iter().flatten().count());
        for (format, lane) in self.lanes.into_iter().enumerate() {
            if let Some(Lane { scanner, claim: Claim::Maybe | Claim::Yes, digest, tally }) = lane {
                yields.push(Yield { format, events: scanner.finish(), digest, tally });
            }
        }
        Outcome { verdict, yields, problems }
    }
}

impl Visitor for Dispatcher<'_> {
    fn skims(&self) -> bool {
        !self.intake.wants_spans() && self.current.is_none_or(|format| !FORMATS[format].resends_history())
    }

    fn record(&mut self, record: &Record<'_>) {
        if let Some(sieve) = self.sieve {
            sieve.shake(record, &mut self.caught);
        }
        let Some((format, claim)) = self.route(record) else { return };
        self.current = Some(format);
        let lane = self.lanes[format].get_or_insert_with(|| Lane {
            scanner: FORMATS[format].scanner(self.path, self.intake),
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
        self.evidence.saw_fault(&fault, text);
        let Fault { kind, message, line, spoils_line, open_frame, .. } = fault;
        let problem = Problem { path: self.path.clone(), line, kind, message, spoils_line };
        if open_frame && !spoils_line { self.open_frame = Some(problem) } else { self.problems.push(problem) }
    }

    fn passes_by(&mut self, start: &[u8], rest: &mut dyn Read) -> bool {
        if self.shortcut != Shortcut::Allowed || self.evidence.is_claimed() {
            return false;
        }
        let mut signatures = Signatures::new();
        if signatures.found_in(start) {
            return false;
        }
        if signatures.found_in_rest(start, rest) {
            self.shortcut = Shortcut::Failed;
        }
        self.evidence.passed_by();
        true
    }
}

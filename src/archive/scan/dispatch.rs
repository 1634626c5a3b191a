//! Hands each record of a text to the reader that it belongs to. Scanning and loading do this in the same way.

use std::io::Read;

use serde::{Deserialize, Serialize};

use super::job_log;
use super::prefilter::{Prefilter, WordSet};
use super::problems::{Problems, TextProblems};
use super::signatures::Signatures;
use super::verdict::{Evidence, Verdict};
use crate::formats::{Claim, Events, FORMATS, FormatNo, Remarks, ScannedEvent, Scanner, is_plain_text};
use crate::input::{Fault, Json, Record, Schema, Visitor};
use crate::session::{FormatTally, Intake, Name, Problem};

/// No transcript begins with this many records that only resemble its own, and another program's must not fill memory.
const MAX_WEAK_RECORDS: u64 = 10_000;

/// Tells whether a second reading of some events found them as they were.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Digest {
    pub events: u32,
    lengths: u64,
}

/// One reader at work on the text.
struct ActiveReader {
    scanner: Box<dyn Scanner>,
    claim: Claim,
    digest: Digest,
    tally: FormatTally,
}

/// What one format found in the text.
pub struct Scanned {
    pub format: FormatNo,
    pub events: Box<dyn Events>,
    pub digest: Digest,
    pub tally: FormatTally,
}

/// What became of a text. Only session data and sidecars yield events.
pub struct ScanResult {
    pub verdict: Verdict,
    pub scanned: Vec<Scanned>,
    pub problems: Problems,
}

/// Whether a text may go unparsed, from its first large record on, if it has no signature there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shortcut {
    Forbidden,
    Allowed,
    /// The shortcut was taken, and a signature came later. The text must be read again without it.
    Failed,
}

/// A callback that is told of each event: its format, the digest up to and including it, and its record.
pub type Observer<'o> = &'o mut dyn FnMut(FormatNo, Digest, &Record<'_>, &mut dyn ScannedEvent);

pub struct Dispatcher<'a> {
    path: &'a Name,
    intake: Intake,
    observer: Observer<'a>,
    pub prefilter: Option<&'a Prefilter>,
    pub words: WordSet,
    pub shortcut: Shortcut,
    readers: Vec<Option<ActiveReader>>,
    current: Option<FormatNo>,
    remarks: Remarks,
    problems: TextProblems,
    /// The problems that remain if the text proves to be a job's log, where other lines are no damage.
    log_problems: TextProblems,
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
            prefilter: None,
            words: WordSet::default(),
            shortcut: Shortcut::Forbidden,
            readers: FORMATS.iter().map(|_| None).collect(),
            current: None,
            remarks: Remarks::new(intake),
            problems: TextProblems::default(),
            log_problems: TextProblems::default(),
            open_frame: None,
            evidence: Evidence::new(path),
        }
    }

    /// The format with the strongest claim on a record. Formats can alternate within a text that was joined by `cat`.
    fn strongest_claim(&self, record: Json<'_>) -> (FormatNo, Claim) {
        if let Some(format) = self.current.filter(|format| FORMATS[*format].claim(record, self.path) == Claim::Yes) {
            return (format, Claim::Yes);
        }
        let claims =
            FORMATS.iter().enumerate().rev().map(|(at, format)| (FormatNo::at(at), format.claim(record, self.path)));
        claims.max_by_key(|(_, claim)| *claim).expect("there are formats")
    }

    /// The reader that gets a record, and its claim. A record that none claims stays with the last.
    fn route(&mut self, record: &Record<'_>) -> Option<(FormatNo, Claim)> {
        let (format, claim) = self.strongest_claim(record.json);
        let is_unclaimed = claim < Claim::Weak;
        let reader = if is_unclaimed { self.current } else { Some(format) };
        let is_printed = reader.is_some_and(|format| FORMATS[format].info().is_printed);
        if record.has_prefix && !is_printed {
            self.evidence.saw_plain_text();
            if record.is_first {
                self.problems.push(self.problem(Fault::no_record(record.line)));
            }
            return None;
        }
        self.evidence.saw_record(claim, record.is_salvaged);
        // The other steps of a job print JSON too.
        if is_printed && is_unclaimed && record.json.get("type").str().is_none() {
            return None;
        }
        let (format, claim) = match claim {
            Claim::No | Claim::Unsupported(_) if record.is_salvaged => return None,
            Claim::No | Claim::Unsupported(_) => (self.current?, Claim::No),
            Claim::Weak | Claim::Maybe | Claim::Yes => (format, claim),
        };
        let is_full =
            |reader: &ActiveReader| reader.claim.max(claim) <= Claim::Weak && reader.tally.records >= MAX_WEAK_RECORDS;
        if self.readers[format.position()].as_ref().is_some_and(is_full) {
            return None;
        }
        Some((format, claim))
    }

    fn problem(&self, Fault { kind, message, line, spoils_line, .. }: Fault) -> Problem {
        Problem { path: self.path.clone(), line, kind, message, spoils_line }
    }

    /// Whether the text holds sessions, and all of them are in formats that programs print.
    fn is_job_log(&self) -> bool {
        let readers = FORMATS.iter().zip(&self.readers);
        let mut sure = readers.filter(|(_, it)| it.as_ref().is_some_and(|it| it.claim == Claim::Yes)).peekable();
        sure.peek().is_some() && sure.all(|(format, _)| format.info().is_printed)
    }

    pub fn finish(mut self) -> ScanResult {
        if self.is_job_log() {
            self.problems = std::mem::take(&mut self.log_problems);
        }
        let may_be_open = self.readers.iter().flatten().any(|reader| reader.scanner.may_be_open());
        if !may_be_open && let Some(problem) = self.open_frame {
            self.problems.push(problem);
        }
        let (verdict, problems) = self.evidence.judge(self.problems);
        let mut scanned = Vec::with_capacity(self.readers.iter().flatten().count());
        for (format, reader) in FormatNo::all(FORMATS.len()).zip(self.readers) {
            if let Some(ActiveReader { scanner, claim: Claim::Maybe | Claim::Yes, digest, tally }) = reader {
                scanned.push(Scanned { format, events: scanner.finish(), digest, tally });
            }
        }
        ScanResult { verdict, scanned, problems }
    }
}

impl Visitor for Dispatcher<'_> {
    fn skims(&self) -> bool {
        !self.intake.wants_spans() && self.current.is_none_or(|format| !FORMATS[format].info().resends_history)
    }

    fn takes_plain_text(&self) -> bool {
        is_plain_text(self.path)
    }

    fn schemas(&self) -> Vec<&'static Schema> {
        FORMATS.iter().filter_map(|format| format.info().schema).collect()
    }

    fn record(&mut self, record: &Record<'_>) {
        if let Some(prefilter) = self.prefilter {
            prefilter.note_words(record, &mut self.words);
        }
        let Some((format, claim)) = self.route(record) else { return };
        self.current = Some(format);
        let reader = self.readers[format.position()].get_or_insert_with(|| ActiveReader {
            scanner: FORMATS[format].scanner(self.path, self.intake),
            claim,
            digest: Digest::default(),
            tally: FormatTally::default(),
        });
        reader.claim = reader.claim.max(claim);
        reader.tally.records += 1;
        reader.scanner.scan(record.json, &mut self.remarks, &mut |event| {
            reader.digest.events += 1;
            reader.digest.lengths = reader.digest.lengths.wrapping_mul(31).wrapping_add(record.raw.len() as u64);
            (self.observer)(format, reader.digest, record, event);
        });
        if let Some(kind) = self.remarks.unknown_type.take() {
            *reader.tally.unknown_types.entry(kind).or_default() += 1;
        }
        let shortening = self.intake.wants_spans().then(|| record.shortening(self.path)).flatten();
        let remarked = self.remarks.problems.drain(..);
        let remarked = remarked.map(|(kind, message)| Problem::in_line(self.path, record.line, kind, message));
        for problem in shortening.into_iter().chain(remarked) {
            self.log_problems.push(problem.clone());
            self.problems.push(problem);
        }
    }

    fn fault(&mut self, fault: Fault, text: &[u8]) {
        self.evidence.saw_fault(&fault, text);
        if fault.open_frame && !fault.spoils_line {
            self.open_frame = Some(self.problem(fault));
            return;
        }
        if job_log::is_damage(&fault, text) {
            self.log_problems.push(self.problem(fault.clone()));
        }
        self.problems.push(self.problem(fault));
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

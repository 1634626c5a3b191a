//! Decides what a file is. Counting and `check` both follow this one verdict.

use super::problems::{Problems, TextProblems};
use super::signatures::Signatures;
use crate::formats::{Claim, expects_transcript};
use crate::input::{Fault, starts_like_record};
use crate::session::{Name, Problem, ProblemKind};

/// How much of something unreadable is searched for signatures.
const HEAD_BYTES: usize = 64 << 10;
/// A record that was cut before this may not have reached its signature.
const TELLING_BYTES: usize = 4 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The text counts, and any damage in it is reported.
    SessionData,
    /// The text holds no session, but what it tells about one counts, such as a title.
    Sidecar,
    /// The text may have been session data, and none of it can be read.
    Damaged,
    /// The text is named as something that abyss does not read. That is no damage.
    Unsupported,
    /// The text is something else. It adds nothing, and nothing in it is damage.
    Foreign,
}

/// What has been seen of a text.
pub struct Evidence<'a> {
    path: &'a Name,
    /// The strongest claim that a reader has made on one of its records.
    claim: Claim,
    /// Why the container that it is in cannot be opened.
    refusal: Option<String>,
    has_records: bool,
    /// Some of the text is neither a record nor a hole of NUL bytes.
    has_other_text: bool,
    /// Some of that other text does not even start like JSON.
    has_plain_text: bool,
    /// Something that could not be read may well have been session data.
    is_suspect: bool,
}

impl<'a> Evidence<'a> {
    pub fn new(path: &'a Name) -> Self {
        Evidence {
            path,
            claim: Claim::No,
            refusal: None,
            has_records: false,
            has_other_text: false,
            has_plain_text: false,
            is_suspect: false,
        }
    }

    /// Whether the text is known to be session data or a sidecar.
    pub fn is_claimed(&self) -> bool {
        self.claim >= Claim::Maybe
    }

    pub fn saw_record(&mut self, claim: Claim, is_salvaged: bool) {
        self.claim = self.claim.max(claim);
        self.has_records |= !is_salvaged;
    }

    /// Notes that the rest of the text has no signature, and went unparsed.
    pub fn passed_by(&mut self) {
        self.has_other_text = true;
    }

    pub fn saw_plain_text(&mut self) {
        self.has_other_text = true;
        self.has_plain_text = true;
    }

    /// `text` is what could not be read.
    pub fn saw_fault(&mut self, fault: &Fault, text: &[u8]) {
        if self.is_claimed() {
            return;
        }
        if fault.kind == ProblemKind::Unsupported {
            self.refusal = Some(fault.message.clone());
        } else if text.is_empty() {
            self.is_suspect |= fault.in_stream && !self.has_other_text;
        } else if fault.has_prefix || !starts_like_json(text) {
            self.saw_plain_text();
            let head = &text[..text.len().min(HEAD_BYTES)];
            self.is_suspect |=
                fault.has_prefix && starts_like_record(text) && Signatures::of_printed_formats().found_in(head);
        } else {
            self.has_other_text = true;
            if !self.is_suspect && !self.has_records {
                let is_too_short_to_tell = text.len() < TELLING_BYTES && self.is_jsonl() && !self.has_plain_text;
                self.is_suspect =
                    is_too_short_to_tell || Signatures::new().found_in(&text[..text.len().min(HEAD_BYTES)]);
            }
        }
    }

    /// The verdict, and what is to be reported, given the problems that were `found` in reading.
    pub fn judge(self, found: TextProblems) -> (Verdict, Problems) {
        // A crash can leave nothing but NUL bytes. Binary files have them too, among other things.
        let is_blanked = self.is_jsonl() && !self.has_other_text;
        let is_lost = !self.has_records && found.has_damage() && (self.is_suspect || is_blanked);
        match (self.claim, &self.refusal) {
            (Claim::Yes, _) => (Verdict::SessionData, found.finish()),
            (Claim::Maybe, _) => (Verdict::Sidecar, found.finish()),
            _ if is_lost => (Verdict::Damaged, found.finish()),
            (_, Some(refusal)) => self.unsupported(refusal),
            (Claim::Unsupported(what), _) => {
                self.unsupported(&format!("{what} is not read; give the agent's own session files"))
            }
            _ if expects_transcript(self.path) => self.missing_transcript(),
            _ => (Verdict::Foreign, Problems::default()),
        }
    }

    /// The verdict on a file that should be a transcript, and holds no trace of one.
    fn missing_transcript(&self) -> (Verdict, Problems) {
        if self.has_records {
            self.unsupported("is named like a transcript, but its records are in no format that abyss reads")
        } else if self.has_other_text {
            let message = "is named like a transcript, but holds nothing that can be read";
            (Verdict::Damaged, self.only(ProblemKind::Corrupt, message))
        } else {
            // Claude Code leaves many empty files, of sessions in which nothing was said.
            (Verdict::Foreign, Problems::default())
        }
    }

    fn unsupported(&self, message: &str) -> (Verdict, Problems) {
        (Verdict::Unsupported, self.only(ProblemKind::Unsupported, message))
    }

    fn only(&self, kind: ProblemKind, message: &str) -> Problems {
        let mut problems = Problems::default();
        problems.extend(vec![Problem::in_file(self.path, kind, message)]);
        problems
    }

    fn is_jsonl(&self) -> bool {
        self.path.contains(".jsonl")
    }
}

fn starts_like_json(text: &[u8]) -> bool {
    matches!(text.trim_ascii_start().first(), Some(b'{' | b'['))
}

//! A message, reduced once however often it is re-sent.

use std::ops::Range;

use foldhash::HashMap;
use memchr::memmem::Finder;

use crate::formats::agents::claude_code::markers::{self, Notice};
use crate::formats::agents::claude_code::prompts::{self, Cue};
use crate::formats::agents::codex;
use crate::formats::shared::hash::{hash, hash_with};
use crate::formats::shared::strings::finder;
use crate::session::{Intake, Name, Role, Text};

pub struct Message {
    pub role: Role,
    /// A hash of the message's role and text, without the lines that change with every request.
    pub hash: u64,
    pub id: Option<u64>,
    pub is_empty: bool,
    /// The title that the message would give its session, if a person wrote it.
    pub title: Option<Text>,
    pub cue: Cue,
    pub skill: Option<Name>,
    /// The message says that the person stopped the agent.
    pub is_interrupt: bool,
    /// The message is what a built-in command printed.
    pub is_command_output: bool,
    pub notices: Vec<Notice>,
    /// The text, if it is wanted. It is split around the lines that change, so that all requests can share the rest.
    parts: Vec<Text>,
}

impl Message {
    /// The text as it was sent, or none if it was not kept.
    pub fn text(&self) -> Text {
        Text::join(&self.parts, "")
    }

    /// Messages with different ids are different, whatever they say.
    pub fn matches(&self, other: &Message) -> bool {
        self.hash == other.hash && self.id.zip(other.id).is_none_or(|(ours, theirs)| ours == theirs)
    }
}

/// Makes the messages of one file.
pub struct MessageMaker {
    intake: Intake,
    /// The parts of instructions that stay the same, by their hashes.
    steady_parts: HashMap<u64, Text>,
}

impl MessageMaker {
    pub fn new(intake: Intake) -> MessageMaker {
        MessageMaker { intake, steady_parts: HashMap::default() }
    }

    pub fn message(&mut self, role: &str, text: &str) -> Message {
        let passing = if is_instruction(role) { per_request_lines(text) } else { Vec::new() };
        let stripped = (!passing.is_empty()).then(|| without(text, &passing));
        let steady = stripped.as_deref().map_or(text, str::trim);
        let has_notices = self.intake.wants_spans() && role != "assistant";
        let from_user = if role == "user" { text } else { "" };
        Message {
            role: Role::named(role),
            hash: hash_with(hash(role), steady),
            id: None,
            is_empty: steady.is_empty(),
            title: None,
            cue: Cue::None,
            skill: prompts::skill(from_user).or_else(|| codex::skill(from_user)),
            is_interrupt: prompts::is_interruption(from_user) || codex::is_interruption(from_user),
            is_command_output: prompts::is_command_output(from_user),
            notices: if has_notices { markers::notices(text) } else { Vec::new() },
            parts: if self.intake.wants_bodies() { self.parts(text, &passing) } else { Vec::new() },
        }
    }

    fn parts(&mut self, text: &str, passing: &[Range<usize>]) -> Vec<Text> {
        if passing.is_empty() {
            return vec![self.intake.whole(text)];
        }
        let mut parts = Vec::new();
        let mut start = 0;
        for line in passing {
            parts.push(self.steady_part(&text[start..line.start]));
            parts.push(self.intake.whole(&text[line.clone()]));
            start = line.end;
        }
        parts.push(self.steady_part(&text[start..]));
        parts
    }

    fn steady_part(&mut self, text: &str) -> Text {
        self.steady_parts.entry(hash(text)).or_insert_with(|| self.intake.whole(text)).clone()
    }
}

pub fn is_instruction(role: &str) -> bool {
    matches!(role, "system" | "developer")
}

fn without(text: &str, lines: &[Range<usize>]) -> String {
    let mut rest = text.to_owned();
    for line in lines.iter().rev() {
        rest.replace_range(line.clone(), "");
    }
    rest
}

/// Where Claude Code's billing header and its count of tokens left stand, in order and with their line breaks.
fn per_request_lines(text: &str) -> Vec<Range<usize>> {
    let mut lines = lines_starting(text, finder!("x-anthropic-billing-header:"));
    let counts = lines_starting(text, finder!("<total_tokens>"));
    lines.extend(counts.into_iter().filter(|line| text[line.clone()].trim_end().ends_with("</total_tokens>")));
    lines.sort_unstable_by_key(|line| line.start);
    lines
}

fn lines_starting(text: &str, opening: &Finder<'_>) -> Vec<Range<usize>> {
    let starts = opening.find_iter(text.as_bytes()).filter(|at| *at == 0 || text[..*at].ends_with('\n'));
    starts.map(|start| start..text[start..].find('\n').map_or(text.len(), |length| start + length + 1)).collect()
}

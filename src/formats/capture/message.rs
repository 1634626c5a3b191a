//! A message or a tool's result, reduced once however often it is re-sent.

use std::ops::Range;

use memchr::memmem::Finder;

use crate::session::{Intake};
use crate::formats::agents::claude_code::markers::{self, Notice, ResultMarks};
use crate::formats::activity::Answer;
use crate::formats::shared::intern::{Names};
use crate::formats::shared::strings::{finder};
use crate::formats::shared::hash::{hash, hash_with};
use crate::session::Name;

pub struct Message {
    pub role: Name,
    /// Of its role and its text, without the lines that change with every request.
    pub hash: u64,
    pub id: Option<u64>,
    pub is_empty: bool,
    /// The title that it would give its session, if a person wrote it.
    pub title: Option<String>,
    pub cue: Cue,
    pub notices: Vec<Notice>,
    /// The text without those lines, which lets all requests share it.
    steady_text: Option<Name>,
    /// Those lines, each with its place in the whole text.
    passing_lines: Vec<(usize, Box<str>)>,
}

/// What a message's wording says of the request that ends with it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Cue {
    #[default]
    None,
    /// The program asks for a label or a recap, beside the agent's work.
    Aside,
    /// The program asks what the user might type next.
    Suggestion,
    /// It stands in for a history that was compacted.
    Summary,
}

impl Message {
    pub fn new(role: &str, text: &str, names: &mut Names, intake: Intake) -> Message {
        let passing = if is_instruction(role) { per_request_lines(text) } else { Vec::new() };
        let mut steady = std::borrow::Cow::Borrowed(text);
        passing.iter().rev().for_each(|line| steady.to_mut().replace_range(line.clone(), ""));
        let is_shared = !passing.is_empty();
        let keeps_text = intake.wants_bodies();
        Message {
            role: names.of(role),
            hash: hash_with(hash(role), if is_shared { steady.trim() } else { &steady }),
            id: None,
            is_empty: steady.is_empty() || (is_shared && steady.trim().is_empty()),
            title: None,
            cue: Cue::None,
            notices: if intake.wants_spans() && role != "assistant" { markers::notices(text) } else { Vec::new() },
            steady_text: keeps_text.then(|| if is_shared { names.of(&steady) } else { Name::from(&*steady) }),
            passing_lines: passing.into_iter().filter(|_| keeps_text).map(|at| (at.start, text[at].into())).collect(),
        }
    }

    /// The text as it was sent, if it was kept.
    pub fn text(&self) -> Option<Name> {
        let steady = self.steady_text.as_ref()?;
        if self.passing_lines.is_empty() {
            return Some(steady.clone());
        }
        let mut text = steady.to_string();
        self.passing_lines.iter().for_each(|(at, line)| text.insert_str(*at, line));
        Some(text.into())
    }

    /// Messages with different ids are different, whatever they say.
    pub fn matches(&self, other: &Message) -> bool {
        self.hash == other.hash && self.id.zip(other.id).is_none_or(|(ours, theirs)| ours == theirs)
    }

    pub fn is_from(&self, role: &str) -> bool {
        *self.role == *role
    }
}

pub fn is_instruction(role: &str) -> bool {
    matches!(role, "system" | "developer")
}

/// Where Claude Code's billing header and its count of tokens left stand, in order and with their line breaks.
fn per_request_lines(text: &str) -> Vec<Range<usize>> {
    let lines_with = |start: &'static Finder<'_>, end: &'static str| {
        let starts = start.find_iter(text.as_bytes()).filter(|at| *at == 0 || text[..*at].ends_with('\n'));
        let lines = starts.map(|at| at..text[at..].find('\n').map_or(text.len(), |length| at + length + 1));
        lines.filter(move |line| text[line.clone()].trim_end().ends_with(end))
    };
    let billing = lines_with(finder!("x-anthropic-billing-header:"), "");
    let mut lines: Vec<_> = billing.chain(lines_with(finder!("<total_tokens>"), "</total_tokens>")).collect();
    lines.sort_unstable_by_key(|line| line.start);
    lines
}

/// A tool's result, and what it announces.
pub struct Outcome {
    /// Of the call that it answers.
    pub key: u64,
    pub result: Answer,
    pub marks: ResultMarks,
    pub named_agents: Vec<Name>,
}

impl Outcome {
    pub fn new(id: Option<&str>, output: &str, error: Option<bool>, intake: Intake) -> Outcome {
        Outcome {
            key: hash(id.unwrap_or(output)),
            result: Answer::new(id, output, error, intake),
            marks: ResultMarks::of(output),
            named_agents: markers::named_agents(output).map(Name::from).collect(),
        }
    }
}

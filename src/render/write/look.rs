//! What output for people depends on: the zone, the screen, and how short a session's id may be.

use anstyle::Style;
use jiff::tz::TimeZone;

use super::inert;
use crate::session::text::{prefix, suffix};
use crate::session::{Mask, Name, SessionIndex, SharedSort, as_written};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();

/// How output for people looks.
pub struct Look {
    pub zone: TimeZone,
    pub width: usize,
    pub has_color: bool,
    /// Whether what was said and done in sessions is shown.
    pub has_text: bool,
    /// Whether secrets and personal details are replaced by markers.
    pub is_redacted: bool,
    /// The paths that the user named.
    pub paths: Vec<String>,
    /// Every session's id and agent as they were written, sorted.
    sessions: Vec<(Name, Name)>,
}

impl Look {
    const SHORT_ID_CHARS: usize = 8;

    pub fn new(zone: TimeZone, width: usize, has_color: bool, mut sessions: Vec<(Name, Name)>) -> Look {
        // The sessions come sorted by agent and id, and this sort only merges such runs.
        sessions.shared_sort();
        Look { zone, width, has_color, has_text: true, is_redacted: false, paths: Vec::new(), sessions }
    }

    /// The shortest prefix of a long id that `--session` accepts. If that is masked, the tag that the id ends in.
    pub fn short_id<'a>(&self, id: &'a str) -> &'a str {
        let short = self.shortest_prefix(as_written(id));
        if id.starts_with(short) { &id[..short.len()] } else { suffix(id, Mask::ID_TAG_CHARS) }
    }

    /// The number of sessions whose ids sort before this one.
    fn position_of(&self, id: &str) -> usize {
        self.sessions.partition_point(|(other, _)| **other < *id)
    }

    fn shortest_prefix<'a>(&self, id: &'a str) -> &'a str {
        let (before, rest) = self.sessions.split_at(self.position_of(id));
        let neighbours = before.last().into_iter().chain(rest.iter().find(|(other, _)| **other != *id));
        let shared_chars = |other: &str| other.chars().zip(id.chars()).take_while(|(a, b)| a == b).count();
        let shared = neighbours.map(|(other, _)| shared_chars(other)).max();
        let length = shared.map_or(0, |shared| shared + 1).max(Self::SHORT_ID_CHARS);
        if id.len() <= 2 * Self::SHORT_ID_CHARS { id } else { prefix(id, length) }
    }

    /// A number from 1 that no other session of the input has.
    pub fn number_of(&self, session: &SessionIndex) -> usize {
        self.sessions
            .partition_point(|(id, agent)| (&**id, &**agent) <= (as_written(&session.id), as_written(&session.agent)))
    }

    /// The arguments that choose a session from the same input, quoted for a shell.
    pub fn arguments_for(&self, session: &SessionIndex) -> String {
        let id = as_written(&session.id);
        let shares_id = self.sessions.get(self.position_of(id) + 1).is_some_and(|(next, _)| **next == *id);
        let mut words = Vec::new();
        if shares_id {
            words.extend(["--agent", &session.agent]);
        }
        words.extend(["--session", self.short_id(&session.id)]);
        words.extend(self.paths.iter().map(String::as_str));
        words.into_iter().map(shell_quoted).collect::<Vec<_>>().join(" ")
    }

    /// What a page tells a reader who does not know how it was made.
    pub fn mask_note(&self) -> Option<&'static str> {
        if self.has_text {
            self.is_redacted
                .then_some("Secrets and personal details that matched a pattern are masked. No figure is changed.")
        } else {
            Some(
                "Text is withheld: titles, prompts, replies, commands, output, errors, branches and paths. No figure is changed.",
            )
        }
    }

    pub fn paint(&self, style: Style, text: &str) -> String {
        if self.has_color && !text.is_empty() { format!("{style}{text}{style:#}") } else { text.to_owned() }
    }
}

pub fn shell_quoted(word: &str) -> String {
    let is_plain = !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./".contains(c));
    if is_plain { word.to_owned() } else { format!("'{}'", inert::line(word).replace('\'', r"'\''")) }
}

//! The session and the edit behind each line of a file.

pub mod prompts;

use foldhash::HashMap;

use super::filter::Filter;
use super::shipping::link::{CommitLinks, EditRef, Links, Work};
use crate::git::{Blame, BlamedLine, Commit, History};
use crate::session::{FileEdit, LineHash, SessionIndex, TurnNo};

pub struct Line<'a> {
    pub blamed: &'a BlamedLine,
    /// `None` if a shallow or partial clone cannot tell.
    pub commit: Option<&'a Commit>,
    /// The commit's sessions, strongest first.
    pub sessions: Vec<&'a SessionIndex>,
    pub author: Option<Author<'a>>,
    /// The line is too short to be compared with any edit.
    pub is_short: bool,
}

/// The edit that wrote a line.
#[derive(Clone, Copy)]
pub struct Author<'a> {
    pub session: &'a SessionIndex,
    pub edit: &'a FileEdit,
}

impl Author<'_> {
    pub fn turn(&self) -> Option<TurnNo> {
        self.session.placements.of(self.edit.event).turn
    }

    fn is_same_event(&self, other: &Author<'_>) -> bool {
        (self.session.record, self.edit.event) == (other.session.record, other.edit.event)
    }
}

impl<'a> Line<'a> {
    /// The session of the line's edit, or else the first of its commit.
    pub fn session(&self) -> Option<&'a SessionIndex> {
        self.author.map(|author| author.session).or(self.sessions.first().copied())
    }

    pub fn evidence(&self) -> Option<&'static str> {
        self.session().map(|_| if self.author.is_some() { "edit" } else { "commit" })
    }

    /// Whether the filters choose the line's edit, or for a line without one, a session of its commit.
    pub fn is_chosen(&self, filter: &Filter) -> bool {
        match self.author {
            Some(author) => filter.admits_whole(author.session) && filter.window.contains(author.edit.at),
            None => self.sessions.iter().any(|session| filter.admits_whole(session)),
        }
    }
}

/// The edits that a commit's added lines were matched with, by path and line.
type Matches<'a> = HashMap<(&'a str, LineHash), Vec<EditRef>>;

fn matches<'a>(commit: &'a Commit, links: &CommitLinks) -> Matches<'a> {
    let files = commit.files.as_deref().unwrap_or_default();
    let mut matches = Matches::default();
    for line in links.lines.iter().filter(|line| line.is_added) {
        matches.entry((&files[line.file].path, line.hash)).or_default().push(line.edit);
    }
    matches
}

pub fn trace<'a>(file: &'a Blame, history: &'a History, links: &Links, work: &'a [Work<'_>]) -> Vec<Line<'a>> {
    let positions: HashMap<&str, usize> = history.commits.iter().zip(0..).map(|(it, at)| (&*it.id, at)).collect();
    let author = |edit: &EditRef| {
        let work = &work[edit.session];
        Author { session: work.session, edit: &work.changes.edits[edit.edit] }
    };
    let numbered = (1..).zip(file.text.lines());
    let telling = Vec::from_iter(numbered.filter_map(|(number, text)| Some((number, LineHash::of(text.as_bytes())?))));
    let mut matches_by_commit: HashMap<usize, Matches<'_>> = HashMap::default();
    let mut lines: Vec<Line<'a>> = Vec::with_capacity(file.lines.len());
    for blamed in &file.lines {
        let hash = LineHash::of(blamed.text.as_bytes());
        let mut line = Line { blamed, commit: None, sessions: Vec::new(), author: None, is_short: hash.is_none() };
        if let Some(&at) = blamed.commit.as_deref().and_then(|id| positions.get(id)) {
            let (commit, links) = (&history.commits[at], &links.commits[at]);
            let matches = matches_by_commit.entry(at).or_insert_with(|| matches(commit, links));
            let edits = hash.and_then(|hash| matches.get(&(&*blamed.path, hash))).map_or(&[][..], Vec::as_slice);
            // Where the commit has a text from several edits, the one that wrote the lines around it is the likeliest.
            let around = neighbours(&telling, blamed.line);
            let fit = |author: &Author<'_>| around.iter().filter(|(_, hash)| author.edit.added.contains(hash)).count();
            line.author = edits.iter().map(author).rev().max_by_key(fit);
            line.sessions = links.sessions.iter().map(|link| work[link.session].session).collect();
            line.commit = Some(commit);
        }
        lines.push(line);
    }
    lines
}

/// A line and the nearest two on each side, among those that are long enough to match.
fn neighbours(telling: &[(u32, LineHash)], line: u32) -> &[(u32, LineHash)] {
    let at = telling.partition_point(|(number, _)| *number < line);
    &telling[at.saturating_sub(2)..telling.len().min(at + 3)]
}

/// Runs of lines from one commit and one edit. A short line stays with its neighbours, or every `}` would end a run.
pub fn groups<'l, 'a>(lines: &'l [Line<'a>]) -> Vec<&'l [Line<'a>]> {
    let follows = |a: &Line<'_>, b: &Line<'_>| a.blamed.commit == b.blamed.commit && a.blamed.line + 1 == b.blamed.line;
    let is_alike = |a: &Line<'_>, b: &Line<'_>| match (a.author, b.author) {
        (Some(a), Some(b)) => a.is_same_event(&b),
        (a, b) => a.is_none() && b.is_none(),
    };
    let mut groups = Vec::new();
    for mut rest in lines.chunk_by(follows) {
        while !rest.is_empty() {
            let mut telling = rest.iter().enumerate().filter(|(_, line)| !line.is_short);
            let other = telling.next().and_then(|(_, first)| telling.find(|(_, line)| !is_alike(first, line)));
            let (group, after) = rest.split_at(other.map_or(rest.len(), |(at, _)| at));
            groups.push(group);
            rest = after;
        }
    }
    groups
}

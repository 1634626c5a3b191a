//! Finds the commit that each commit command made: by the hash that it printed, or else by its subject and time.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::{CLOCK_SLACK_MS, Committed, Work, identity, squashed_title, subject_hash};
use crate::git::{Commit, CommitNo, History};
use crate::session::{CommitCommand, SubjectHash, Time};

/// How long after a command's start git may make the commit, since hooks, tests and approval can come first.
const COMMAND_MS: i64 = 10 * 60 * 1000;

/// How long after a commit its squash is still known by its subject alone.
const REVIEW_MS: i64 = 30 * 24 * 60 * 60 * 1000;

/// A title with fewer words, such as `Update the README`, is written by many people.
const FEWEST_TITLE_WORDS: usize = 4;

/// A session's number, and a position in its `changes.commits`.
type CommandRef = (usize, usize);

/// What a rebase or a cherry-pick keeps of a commit: its subject and its author time.
type Authorship = (SubjectHash, Time);

/// The commits of each authorship, the oldest first.
type Versions = BTreeMap<Authorship, Vec<CommitNo>>;

pub struct Runs {
    /// By session and commit command.
    pub commits: Vec<Vec<Option<CommitNo>>>,
    sessions: Vec<Vec<(usize, Committed)>>,
    /// The commands whose commits are not on the default branch, by each subject and the command's time.
    unlanded: BTreeMap<Authorship, CommandRef>,
}

impl Runs {
    pub fn find(history: &History, work: &[Work]) -> Runs {
        let mut runs = Runs {
            commits: work.iter().map(|work| vec![None; work.changes.commits.len()]).collect(),
            sessions: vec![Vec::new(); history.commits.len()],
            unlanded: BTreeMap::new(),
        };
        let mut versions = Versions::new();
        let mut ids: BTreeMap<&str, CommitNo> = BTreeMap::new();
        for (number, commit) in CommitNo::all(history.commits.len()).zip(&history.commits) {
            ids.insert(&commit.id, number);
            if let Some(authorship) = authorship(commit) {
                versions.entry(authorship).or_default().push(number);
            }
        }
        let mut claims: HashMap<Authorship, Vec<(CommandRef, &CommitCommand)>> = HashMap::default();
        for (reference, command) in all_commands(work) {
            let printed = command.hash.as_ref().and_then(|hash| with_hash(&ids, hash.as_written()));
            runs.commits[reference.0][reference.1] = printed;
            let made = match printed {
                Some(commit) => {
                    runs.sessions[commit.position()].push((reference.0, Committed::Hash));
                    authorship(&history.commits[commit])
                }
                None => with_subject(history, &versions, command),
            };
            if let Some(made) = made {
                claims.entry(made).or_default().push((reference, command));
            }
        }
        for (made, claims) in claims {
            runs.settle(history, work, &versions[&made], &claims);
        }
        for (reference, command) in all_commands(work).filter(|(_, command)| command.has_taken_effect) {
            let made = runs.commits[reference.0][reference.1];
            if let Some(at) = command.at.filter(|_| made.is_none_or(|made| !history.commits[made].is_on_default)) {
                runs.unlanded.extend(command.subjects.iter().map(|subject| ((*subject, at), reference)));
            }
        }
        runs
    }

    /// Gives the versions of one commit to the commands that claim it.
    ///
    /// Only one session made the commit, though several may have written `Fix tests` within minutes. Others can
    /// have amended or picked it later.
    fn settle(
        &mut self,
        history: &History,
        work: &[Work],
        versions: &[CommitNo],
        claims: &[(CommandRef, &CommitCommand)],
    ) {
        let authored = history.commits[versions[0]].authored_at;
        let is_later = |command: &CommitCommand| command.at > Some(authored.plus_ms(CLOCK_SLACK_MS));
        let maker = claims.iter().filter(|(_, command)| !is_later(command)).max_by_key(|((session, at), command)| {
            (self.commits[*session][*at].is_some(), command.has_taken_effect, command.at, identity(&work[*session]))
        });
        let maker = maker.map(|((session, _), _)| *session);
        for &((session, position), command) in claims {
            if !is_later(command) && maker != Some(session) {
                continue;
            }
            let holds_it = |version: &CommitNo| !is_later(command) || follows(&history.commits[*version], command);
            let held: Vec<CommitNo> = versions.iter().copied().filter(holds_it).collect();
            held.iter().for_each(|version| self.sessions[version.position()].push((session, Committed::Subject)));
            let landed = held.iter().find(|version| history.commits[**version].is_on_default);
            let made = &mut self.commits[session][position];
            *made = made.or(landed.or(held.first()).copied());
        }
    }

    /// A session can appear more than once.
    pub fn sessions_of(&self, commit: CommitNo) -> &[(usize, Committed)] {
        &self.sessions[commit.position()]
    }

    /// The session whose commit a squash is named after. A squash has a new author time, so this is weaker than
    /// lines, and is for changes that no edit shows, such as a script's.
    pub fn claim_squash(&mut self, number: CommitNo, commit: &Commit) -> Option<usize> {
        let title = squashed_title(commit).filter(|title| title.split_whitespace().count() >= FEWEST_TITLE_WORDS)?;
        let subject = SubjectHash::of(title)?;
        let period = (subject, commit.authored_at.plus_ms(-REVIEW_MS))..=(subject, commit.authored_at);
        let latest = *self.unlanded.range(period).next_back()?.0;
        let (session, position) = self.unlanded.remove(&latest)?;
        self.commits[session][position].get_or_insert(number);
        Some(session)
    }
}

pub fn authorship(commit: &Commit) -> Option<Authorship> {
    Some((subject_hash(commit)?, commit.authored_at))
}

fn all_commands<'w>(work: &'w [Work]) -> impl Iterator<Item = (CommandRef, &'w CommitCommand)> {
    work.iter().enumerate().flat_map(|(session, work)| {
        work.changes.commits.iter().enumerate().map(move |(position, command)| ((session, position), command))
    })
}

/// The only commit whose id starts with `hash`.
fn with_hash(ids: &BTreeMap<&str, CommitNo>, hash: &str) -> Option<CommitNo> {
    let mut found = ids.range(hash..).take_while(|(id, _)| id.starts_with(hash)).map(|(_, commit)| *commit);
    found.next().filter(|_| found.next().is_none())
}

/// The first commit with one of the command's subjects that was authored soon after it. An amend keeps the author
/// time, so its commit is the last one that was authored before it and committed after it.
fn with_subject(history: &History, versions: &Versions, command: &CommitCommand) -> Option<Authorship> {
    let at = command.at?;
    let between = |subject: SubjectHash, from: Time, to: Time| versions.range((subject, from)..=(subject, to));
    let first_from = |from: Time| {
        let found = command.subjects.iter().filter_map(|it| between(*it, from, at.plus_ms(COMMAND_MS)).next());
        found.map(|(made, _)| *made).min_by_key(|(_, authored)| *authored)
    };
    let amended = |subject: &SubjectHash| {
        let (made, versions) = between(*subject, Time::from_micros(0), at).next_back()?;
        versions.iter().any(|version| follows(&history.commits[*version], command)).then_some(*made)
    };
    let amended = || command.subjects.iter().filter(|_| command.is_amend && command.has_taken_effect).find_map(amended);
    // The slack comes second, or a command would take the commit of the one just before it.
    let same_second = Time::from_millis(at.millis() / 1000 * 1000);
    first_from(same_second).or_else(|| first_from(at.plus_ms(-CLOCK_SLACK_MS))).or_else(amended)
}

fn follows(commit: &Commit, command: &CommitCommand) -> bool {
    command.at <= Some(commit.committed_at.plus_ms(CLOCK_SLACK_MS))
}

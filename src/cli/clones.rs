//! Opens clones, reads their histories, and links them to the sessions.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use foldhash::HashSet;

use super::invocation::Invocation;
use super::sharing;
use crate::analysis::filter::Filter;
use crate::analysis::report::Brief;
use crate::analysis::shipping::link::{Work, link};
use crate::analysis::shipping::{Linked, Shipping, Trails, paths_at_tip, ship};
use crate::git::{History, Repository};
use crate::render::views::report::Purchases;
use crate::session::text::counted;
use crate::session::{Name, Time};

/// The clones that a command was given, each with its commits in `--range`.
pub struct Clones(Vec<(Repository, Option<HashSet<Name>>)>);

impl Clones {
    /// Comes before the sessions are read, so that a wrong path or range costs no time. No path means the current folder.
    pub fn open(paths: &[PathBuf], range: Option<&str>) -> Result<Clones> {
        let repositories = match paths {
            [] => vec![
                Repository::open(Path::new("."))
                    .context("without --git REPO, the current folder must be in a clone")?,
            ],
            _ => paths.iter().map(|path| Repository::open(path)).collect::<Result<_>>()?,
        };
        let with_range = |repository: Repository| {
            let range = range.map(|range| repository.range(range)).transpose()?;
            Ok((repository, range))
        };
        repositories.into_iter().map(with_range).collect::<Result<_>>().map(Clones)
    }

    /// The invocation must have read all indexes.
    pub fn link(self, invocation: &mut Invocation) -> Result<LinkedWork> {
        let work = invocation.work()?;
        let names_repos = self.0.len() > 1;
        let mut all: Vec<Linked> = Vec::new();
        for (repository, range) in self.0 {
            let history = read_history(&work, &|since| repository.history(since))?;
            if all.iter().any(|earlier| holds_all_of(&earlier.history, &history)) {
                continue;
            }
            let name = distinct_name(&repository.name, &all);
            let links = link(&history, &work);
            let tip_lines = repository.lines_at_tip(&history, paths_at_tip(&history, &links))?;
            let mut web_address = repository.web_address.clone();
            web_address.iter_mut().for_each(|address| sharing::mask().name(address));
            let linked = Linked { name, web_address, history, links, tip_lines, range };
            invocation.diagnostics.notes.extend(linked.history.notes.iter().cloned());
            invocation.diagnostics.notes.extend(all.iter().filter_map(|earlier| overlap_note(earlier, &linked)));
            all.push(linked);
        }
        Ok(LinkedWork { work, repos: all, names_repos })
    }
}

/// All sessions, linked with the clones.
pub struct LinkedWork {
    work: Vec<Work<'static>>,
    repos: Vec<Linked>,
    /// Several clones were given, so rows say which one they are of.
    pub names_repos: bool,
}

impl LinkedWork {
    pub fn ship(&self, filter: &Filter) -> Shipping<'_> {
        ship(&self.repos, &self.work, filter)
    }

    pub fn purchases<'a>(&'a self, brief: &Brief<'a>) -> Purchases<'a> {
        Purchases::new(self.ship(brief.filter), brief, self.names_repos)
    }

    pub fn trails(&self) -> Trails<'_> {
        Trails::new(&self.repos, &self.work)
    }
}

impl Invocation {
    /// Reads every index, whatever the filters choose, since a commit would otherwise go to a session that did not
    /// make it.
    pub fn read_all_indexes(&mut self) {
        self.read_indexes(&Vec::from_iter(self.headers));
    }

    /// The sessions that have been read, each with its edits and commit commands.
    pub fn work(&self) -> Result<Vec<Work<'static>>> {
        let changes = self.changes(&Vec::from_iter(self.sessions))?;
        Ok(self.sessions.iter().zip(changes).map(|(session, changes)| Work { session, changes }).collect())
    }
}

/// The history with the changes from the first session on, and with its subjects and notes masked.
pub fn read_history(work: &[Work<'_>], read: &dyn Fn(Option<Time>) -> Result<History>) -> Result<History> {
    // The edits of a session without times can be in any commit.
    let bears_on_start = |work: &&Work<'_>| work.session.span.start.is_some() || !work.changes.edits.is_empty();
    let mut history = read(work.iter().filter(bears_on_start).map(|work| work.session.span.start).min().flatten())?;
    let mask = sharing::mask();
    history.commits.iter_mut().for_each(|commit| mask.whole(&mut commit.subject));
    history.notes.iter_mut().for_each(|note| *note = mask.text(note).into_owned());
    Ok(history)
}

/// Whether a second clone adds nothing to the first, as one of its worktrees does.
fn holds_all_of(first: &History, second: &History) -> bool {
    let ids: HashSet<&Name> = first.commits.iter().map(|commit| &commit.id).collect();
    !second.commits.is_empty() && second.commits.iter().all(|commit| ids.contains(&commit.id))
}

fn overlap_note(first: &Linked, second: &Linked) -> Option<String> {
    let read = first.history.commits.iter().filter(|commit| commit.files.is_some());
    let ids: HashSet<&Name> = read.map(|commit| &commit.id).collect();
    let shared = second.history.commits.iter().filter(|commit| ids.contains(&commit.id)).count();
    (shared > 0).then(|| {
        format!(
            "{} and {} share {}. Each lists them and counts their lines, but their cost counts once.",
            first.name,
            second.name,
            counted(shared, "commit")
        )
    })
}

/// The masked name, with a number if an earlier clone has it too.
fn distinct_name(name: &Name, earlier: &[Linked]) -> Name {
    let mut name = name.clone();
    sharing::mask().name(&mut name);
    let (mut distinct, mut number) = (name.clone(), 1);
    while earlier.iter().any(|linked| linked.name == distinct) {
        number += 1;
        distinct = format!("{name} ({number})").into();
    }
    distinct
}

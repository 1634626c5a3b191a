//! Where each edit and each commit command of a session went.

use foldhash::{HashMap, HashSet};

use super::Linked;
use super::link::CLOCK_SLACK_MS;
use super::link::Work;
use super::order::{Moment, Order};
use super::outcome::{CommitRef, Destination, Outcome};
use crate::git::CommitNo;
use crate::session::{CommitCommand, Time};

/// An edit or a commit command, which draws the calls before it to its destination.
pub struct Anchor {
    pub moment: Moment,
    pub to: Destination,
    /// For a command whose commit no clone has, its position among the session's commit commands.
    pub missing_commit: Option<usize>,
}

/// Each session's anchors, the earliest first.
pub fn anchors(repos: &[Linked], work: &[Work<'_>]) -> Vec<Vec<Anchor>> {
    let homes = Homes::new(repos, work);
    (0..work.len()).map(|session| homes.anchors(session)).collect()
}

/// The commit that pays for `commit`: itself, or the one that it landed as, so that a change is paid for once.
fn destination(repos: &[Linked], repo: usize, commit: CommitNo) -> Destination {
    let commit = repos[repo].links.commits[commit.position()].landed_as.unwrap_or(commit);
    let is_shipped = repos[repo].history.commits[commit].is_on_default;
    let outcome = if is_shipped { Outcome::Shipped } else { Outcome::Unmerged };
    Destination { outcome, commit: Some(CommitRef { repo, commit }) }
}

/// A session, a repository, and a path in it.
type SessionFile<'a> = (usize, usize, &'a str);

struct Homes<'a> {
    repos: &'a [Linked],
    work: &'a [Work<'a>],
    /// For each edit of each session, the first commit on a default branch with its lines, or else the first elsewhere.
    by_lines: Vec<Vec<Option<Destination>>>,
    /// A session's commits of a file, each with the time up to which it holds the session's work, in order of time.
    file_commits: HashMap<SessionFile<'a>, Vec<(Time, Destination)>>,
    /// The latest such time of each session.
    last_commits: Vec<Option<Time>>,
}

impl<'a> Homes<'a> {
    fn new(repos: &'a [Linked], work: &'a [Work<'a>]) -> Self {
        let mut homes = Homes {
            repos,
            work,
            by_lines: work.iter().map(|work| vec![None; work.changes.edits.len()]).collect(),
            file_commits: HashMap::default(),
            last_commits: vec![None; work.len()],
        };
        for is_on_default in [true, false] {
            for (repo, linked) in repos.iter().enumerate() {
                let commits = CommitNo::all(linked.history.commits.len());
                for commit in commits.filter(|commit| linked.history.commits[*commit].is_on_default == is_on_default) {
                    homes.add_commit(repo, commit);
                }
            }
        }
        // The sort is stable, so a commit on the default branch stays before its twin from before a rebase.
        homes.file_commits.values_mut().for_each(|commits| commits.sort_by_key(|(at, _)| *at));
        homes
    }

    fn add_commit(&mut self, repo: usize, number: CommitNo) {
        let linked = &self.repos[repo];
        let (commit, links) = (&linked.history.commits[number], &linked.links.commits[number.position()]);
        let to = destination(self.repos, repo, number);
        // A rebase moves the committer time past later work, and an amend keeps the author time from before its own.
        let mut held_until = commit.authored_at;
        for line in &links.lines {
            self.by_lines[line.edit.session][line.edit.edit].get_or_insert(to);
            let edited_at = self.work[line.edit.session].changes.edits[line.edit.edit].at;
            held_until = held_until.max(edited_at.unwrap_or(held_until));
        }
        let held_until = held_until.plus_ms(CLOCK_SLACK_MS);
        for session in links.sessions.iter().map(|link| link.session) {
            self.last_commits[session] = self.last_commits[session].max(Some(held_until));
            let files = commit.files.iter().flatten();
            for path in files.flat_map(|file| [Some(&file.path), file.old_path.as_ref()]).flatten() {
                self.file_commits.entry((session, repo, path)).or_default().push((held_until, to));
            }
        }
    }

    /// The file that an edit changed, in each repository that has it.
    fn files(&self, session: usize, edit: usize) -> impl Iterator<Item = SessionFile<'a>> {
        let repos = self.repos.iter().enumerate();
        repos
            .filter_map(move |(repo, linked)| Some((session, repo, linked.links.edit_paths[session][edit].as_deref()?)))
    }

    /// Each edit's home. One that was overwritten goes to its session's next commit of that file.
    fn of_edits(&self, session: usize, in_order: &[(Moment, usize)]) -> Vec<Option<Destination>> {
        let mut homes = self.by_lines[session].clone();
        let mut next_homes: HashMap<&str, Destination> = HashMap::default();
        for &(_, number) in in_order.iter().rev() {
            let edit = &self.work[session].changes.edits[number];
            let path: &str = edit.path.as_written();
            let next_commit = |file| {
                let (commits, at) = (self.file_commits.get(&file)?, edit.at?);
                commits.get(commits.partition_point(|(held_until, _)| *held_until < at))
            };
            homes[number] = homes[number]
                .or_else(|| Some(self.files(session, number).filter_map(next_commit).min_by_key(|(at, _)| *at)?.1))
                .or_else(|| next_homes.get(path).copied());
            next_homes.extend(homes[number].map(|home| (path, home)));
        }
        homes
    }

    fn of_command(&self, session: usize, command: usize) -> Option<Destination> {
        let made =
            self.repos.iter().enumerate().filter_map(|(repo, linked)| {
                Some(destination(self.repos, repo, linked.links.commands[session][command]?))
            });
        made.min_by_key(|to| to.outcome)
    }

    /// The folders in which the session had a repository checked out.
    fn checkouts(&self, session: usize) -> HashSet<&'a str> {
        let Work { session: index, changes } = &self.work[session];
        let roots = changes.edits.iter().enumerate().flat_map(|(number, edit)| {
            let path: &str = edit.path.as_written();
            self.files(session, number).filter_map(|(.., inner)| path.get(..path.len().checked_sub(inner.len())?))
        });
        // Without text, the project goes by the name of its repository, so it cannot serve as a path.
        let project = index.checkouts.as_ref().map(|checkouts| &*checkouts.working_folder);
        roots.chain(project).map(|root| root.trim_end_matches(['/', '\\'])).filter(|root| !root.is_empty()).collect()
    }

    /// The session's edits, without its plans and notes, which would make planning look like waste. Those are the edits
    /// outside the checkout, and of files that git never had although the session committed later.
    fn edit_anchors(&self, session: usize, order: &Order<'_>) -> Vec<Anchor> {
        let changes = &self.work[session].changes;
        let in_order = order.sorted(changes.edits.iter().map(|edit| edit.event));
        let homes = self.of_edits(session, &in_order);
        let checkouts = self.checkouts(session);
        let last_edit = in_order.iter().rfind(|(_, number)| homes[*number].is_some()).map(|(moment, _)| *moment);
        let commands = changes.commits.iter().filter(|command| has_committed(command));
        let last_committed = commands.map(|command| order.of_event(command.event)).chain(last_edit).max();
        let anchors = in_order.iter().filter_map(|&(moment, number)| {
            let (edit, home) = (&changes.edits[number], homes[number]);
            let commits_later =
                Some(moment) <= last_committed || edit.at.is_some_and(|at| Some(at) <= self.last_commits[session]);
            let is_work = home.is_some()
                || self.files(session, number).next().is_some()
                || (!commits_later && is_inside(edit.path.as_written(), &checkouts));
            is_work.then(|| Anchor { moment, to: home.unwrap_or(Outcome::Uncommitted.into()), missing_commit: None })
        });
        anchors.collect()
    }

    fn anchors(&self, session: usize) -> Vec<Anchor> {
        let (order, commands) = (Order::new(self.work[session].session), &self.work[session].changes.commits);
        let mut edits = self.edit_anchors(session, &order).into_iter().peekable();
        let mut anchors: Vec<Anchor> = Vec::new();
        // The position of the first anchor after the previous commit.
        let mut since = 0;
        for (moment, number) in order.sorted(commands.iter().map(|command| command.event)) {
            anchors.extend(std::iter::from_fn(|| edits.next_if(|edit| edit.moment <= moment)));
            let (command, made) = (&commands[number], self.of_command(session, number));
            if made.is_none() && !has_committed(command) {
                continue;
            }
            let (earlier, recent) = anchors.split_at_mut(since);
            // A commit that the clone lacks may have been squashed or reworded, and then its edits are still found.
            let amended = earlier.last().filter(|_| command.is_amend);
            let found = amended.into_iter().chain(&*recent).map(|anchor| anchor.to).rfind(|to| to.commit.is_some());
            let to = made.or(found).unwrap_or(Outcome::NotInClone.into());
            let missing_commit = (to.outcome == Outcome::NotInClone).then_some(number);
            if missing_commit.is_some() {
                recent.iter_mut().for_each(|edit| edit.to = to);
            }
            anchors.push(Anchor { moment, to, missing_commit });
            since = anchors.len();
        }
        anchors.extend(edits);
        anchors
    }
}

/// A command that failed may have committed first.
fn has_committed(command: &CommitCommand) -> bool {
    command.has_taken_effect || command.hash.is_some()
}

/// A relative path starts in the checkout. If no checkout is known, nothing shows a path to be outside it.
fn is_inside(path: &str, checkouts: &HashSet<&str>) -> bool {
    let is_relative = !path.starts_with(['/', '\\', '~']) && !path.starts_with("..") && path.get(1..2) != Some(":");
    is_relative
        || checkouts.is_empty()
        || path.match_indices(['/', '\\']).any(|(end, _)| checkouts.contains(&path[..end]))
}

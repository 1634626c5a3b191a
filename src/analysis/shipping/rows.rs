//! A row for each chosen commit, with its sessions, lines and cost.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashMap;

use super::Linked;
use super::cost::Charge;
use super::link::{CommitLinks, Committed, Work};
use super::outcome::CommitRef;
use super::requests::Requests;
use super::survival::{add_surviving, survivors};
use crate::analysis::dimension::Subject;
use crate::analysis::filter::Filter;
use crate::analysis::summary::Spend;
use crate::git::{Commit, CommitNo};
use crate::session::{Money, SessionIndex, SharedSort, Window, as_written};

/// A filter chooses the calls whose cost a row has. The row's lines and sessions are those of the whole commit.
pub struct CommitRow<'a> {
    pub at: CommitRef,
    pub repo: &'a Linked,
    pub commit: &'a Commit,
    /// The commit of which this is a copy, and which has its cost.
    pub landed_as: Option<&'a Commit>,
    pub pull_request: Option<u64>,
    /// The counts of lines are unknown if no file could be read.
    pub added_lines: Option<u64>,
    /// A lower bound.
    pub agent_lines: Option<u64>,
    /// Unknown off the default branch, and if one of the files cannot be read at the tip.
    pub surviving_lines: Option<u64>,
    /// The sum over `sessions`. Without a session the cost is unknown.
    pub spend: Spend,
    /// The strongest first. Sessions that are linked only to a copy of the commit come last, with no lines.
    pub sessions: Vec<CommitSession<'a>>,
}

pub struct CommitSession<'a> {
    pub session: &'a SessionIndex,
    pub added_lines: u64,
    pub removed_lines: u64,
    pub committed: Option<Committed>,
    pub spend: Spend,
}

/// The lines that a chosen edit added to a commit on the default branch.
pub(super) struct ShippedEdit<'a> {
    pub by: Subject<'a>,
    pub lines: u64,
    pub surviving_lines: Option<u64>,
}

pub(super) fn rows<'a>(
    repos: &'a [Linked],
    work: &[Work<'a>],
    charges: &[Charge<'a>],
    requests: &Requests<'_>,
    filter: &Filter,
) -> (Vec<CommitRow<'a>>, Vec<ShippedEdit<'a>>) {
    let mut paid: HashMap<CommitRef, BTreeMap<usize, Spend>> = HashMap::default();
    for charge in charges {
        if let Some(commit) = charge.to.commit {
            *paid.entry(commit).or_default().entry(charge.session_no).or_default() += Spend::of([charge.call]);
        }
    }
    let chooser = Chooser::new(work, filter);
    let is_priced: Vec<bool> =
        work.iter().map(|work| work.session.calls.iter().any(|call| call.cost.usd().is_some())).collect();
    let (mut rows, mut edits) = (Vec::new(), Vec::new());
    for (repo_no, repo) in repos.iter().enumerate() {
        let survivors = survivors(repo);
        for number in CommitNo::all(repo.history.commits.len()) {
            let at = CommitRef { repo: repo_no, commit: number };
            let (commit, links) = (&repo.history.commits[number], &repo.links.commits[number.position()]);
            let paid = paid.remove(&at).unwrap_or_default();
            if paid.is_empty() && !chooser.wants(repo, commit, links) {
                continue;
            }
            let survivors = &survivors[number.position()];
            edits.extend(shipped_edits(work, links, survivors, filter));
            let sessions = sessions(work, links, paid, &is_priced);
            let mut spend = Spend::default();
            sessions.iter().for_each(|session| spend += session.spend.clone());
            if spend.unpriced_calls > 0 && spend.cost == Some(Money::default()) {
                spend.cost = None;
            }
            let files = commit.files.as_ref();
            rows.push(CommitRow {
                at,
                repo,
                commit,
                landed_as: links.landed_as.map(|landed| &repo.history.commits[landed]),
                pull_request: requests.number(at),
                added_lines: files.map(|files| files.iter().map(|file| file.added.len() as u64).sum()),
                agent_lines: files.map(|_| links.lines.iter().filter(|line| line.is_added).count() as u64),
                surviving_lines: files
                    .filter(|_| commit.is_on_default)
                    .and_then(|_| survivors.iter().map(|survives| survives.map(u64::from)).sum()),
                spend,
                sessions,
            });
        }
    }
    rows.shared_sort_by_key(|row| (Reverse(row.commit.committed_at), row.at.repo, Reverse(row.at.commit)));
    (rows, edits)
}

/// Chooses among the commits that no chosen call led to.
struct Chooser {
    window: Window,
    /// From the first session on. Older commits say nothing about the sessions.
    period: Window,
    /// Which sessions the filters other than the window let through, if there are any such filters.
    sessions: Option<Vec<bool>>,
}

impl Chooser {
    fn new(work: &[Work<'_>], filter: &Filter) -> Chooser {
        let at_any_time = Filter { window: Window::default(), ..filter.clone() };
        let admits = |work: &Work<'_>| match work.session.calls.is_empty() {
            true => at_any_time.admits_whole(work.session),
            false => at_any_time.calls(work.session).next().is_some(),
        };
        Chooser {
            window: filter.window,
            period: Window { from: work.iter().filter_map(|work| work.session.span.start).min(), to: None },
            sessions: (!filter.named().is_empty()).then(|| work.iter().map(admits).collect()),
        }
    }

    fn wants(&self, repo: &Linked, commit: &Commit, links: &CommitLinks) -> bool {
        let at = Some(commit.committed_at);
        let is_linked = !links.sessions.is_empty();
        let is_in_range = match &repo.range {
            Some(range) => range.contains(&commit.id),
            None => is_linked || self.period.contains(at),
        };
        let has_session = match &self.sessions {
            Some(admitted) => links.sessions.iter().any(|link| admitted[link.session]),
            // A merge has no lines of its own, so without a session there is nothing to say about it.
            None => is_linked || commit.parents.len() < 2,
        };
        is_in_range && has_session && self.window.contains(at)
    }
}

fn sessions<'a>(
    work: &[Work<'a>],
    links: &CommitLinks,
    mut paid: BTreeMap<usize, Spend>,
    is_priced: &[bool],
) -> Vec<CommitSession<'a>> {
    let linked = links.sessions.iter().map(|link| {
        // A session's calls can all have gone elsewhere. That costs nothing here, unless its cost is unknown anyway.
        let is_free = is_priced[link.session] || links.landed_as.is_some();
        let nothing = Spend { cost: is_free.then(Money::default), ..Spend::default() };
        CommitSession {
            session: work[link.session].session,
            added_lines: link.added_lines,
            removed_lines: link.removed_lines,
            committed: link.committed,
            spend: paid.remove(&link.session).unwrap_or(nothing),
        }
    });
    let mut sessions: Vec<_> = linked.collect();
    let first_unlinked = sessions.len();
    sessions.extend(paid.into_iter().map(|(session, spend)| CommitSession {
        session: work[session].session,
        added_lines: 0,
        removed_lines: 0,
        committed: None,
        spend,
    }));
    sessions[first_unlinked..].shared_sort_by_key(|row| (Reverse(row.spend.cost), as_written(&row.session.id)));
    sessions
}

/// `survivors` is empty off the default branch, and so is the result.
fn shipped_edits<'a>(
    work: &[Work<'a>],
    links: &CommitLinks,
    survivors: &[Option<bool>],
    filter: &Filter,
) -> Vec<ShippedEdit<'a>> {
    let mut counts: HashMap<(usize, usize), (u64, Option<u64>)> = HashMap::default();
    for (line, survives) in links.lines.iter().zip(survivors).filter(|(line, _)| line.is_added) {
        let (lines, surviving_lines) = counts.entry((line.edit.session, line.edit.edit)).or_insert((0, Some(0)));
        *lines += 1;
        add_surviving(surviving_lines, survives.map(u64::from));
    }
    let edits = counts.into_iter().filter_map(|((session, edit), (lines, surviving_lines))| {
        let (session, edit) = (work[session].session, &work[session].changes.edits[edit]);
        let call = session.call_at(edit.agent, edit.event).filter(|call| filter.admits_call(call))?;
        filter.admits(session).then(|| ShippedEdit { by: Subject::call(session, call), lines, surviving_lines })
    });
    edits.collect()
}

//! What one session bought, on its page in a site.

use maud::{Markup, html};

use super::page::{CommitPages, ROWS, SESSION_SECTION, commit_address, commit_id};
use super::tables::{self, short_hash};
use crate::analysis::shipping::{CommitRow, CommitSession};
use crate::render::views::anchors::Anchors;
use crate::render::views::usage::cost;
use crate::render::write::cell::Cell;
use crate::render::write::table::{Columns, Need};
use crate::render::write::{html, human};
use crate::session::{Commit, CommitCommand, EventNo, SessionIndex, SharedSort, Text, Time};

/// A commit that is linked with the session, or else one that only the session tells of.
struct Line<'a> {
    linked: Option<(&'a CommitRow<'a>, &'a CommitSession<'a>)>,
    hash: Option<&'a str>,
    subject: Option<&'a Text>,
    branch: Option<&'a Text>,
    at: Option<Time>,
    event: Option<EventNo>,
}

impl CommitPages<'_> {
    /// `printed` are the commits that the session's own commands made. Each commit is listed once.
    pub fn of_session(&self, index: &SessionIndex, printed: &[Commit], anchors: &Anchors) -> Markup {
        let lines = self.lines(index, printed);
        let rows = || lines.iter().map(|line| line.linked.map(|(row, _)| row));
        let names_repos = self.purchases.names_repos;
        let table = Columns::of(&lines)
            .shown("Commit", Need::Always, |line| line.hash)
            .shown("Repo", Need::Medium, |line| line.linked.filter(|_| names_repos).map(|(row, _)| &row.repo.name))
            .shown("Subject", Need::High, |line| line.subject.filter(|_| self.look.has_text))
            .shown("Branch", Need::Low, |line| line.branch)
            .shown("Outcome", Need::High, |line| line.linked.map(|(row, _)| tables::outcome_of(row)))
            .shown("PR", Need::Low, |line| tables::request(line.linked.and_then(|(row, _)| row.pull_request)))
            .shown("Event", Need::High, |line| line.event)
            .shown("Lines", Need::Medium, |line| line.linked.map(|(_, part)| part.added_lines))
            .shown("Cost", Need::High, |line| Cell::maybe(line.linked, |(_, part)| cost(&part.spend)))
            .shown("Whole commit", Need::Low, |line| Cell::maybe(line.linked, |(row, _)| cost(&row.spend)))
            .table()
            .linked("Commit", rows().map(|row| row.map(commit_address)))
            .linked("Event", lines.iter().map(|line| line.event.map(|event| anchors.link_to_event(event))))
            .anchored(rows().map(|row| row.map(commit_id)));
        html! {
            section.card id=(anchors.id(SESSION_SECTION)) {
                h2 { "What it bought" }
                p.total { (self.outcomes_of(index)) }
                @if lines.is_empty() { p.note { "No commit was found." } } @else {
                    (html::table(&table.folded(ROWS), self.look))
                    p.note {
                        "Lines and Cost are what this session added to the commit and spent on it."
                        @if rows().any(|row| row.is_none()) {
                            " A commit without a link was made here, but is not in the clone or lies outside this site."
                        }
                    }
                }
            }
        }
    }

    /// The session's cost by outcome, in the site's period.
    fn outcomes_of(&self, index: &SessionIndex) -> String {
        let parts = self.behind.iter().map(|(outcome, sessions)| {
            let row = sessions.iter().find(|row| row.session.record == index.record)?;
            Some(format!("{} {}", outcome.name(), cost(&row.spend).for_people(self.look)))
        });
        let parts = Some(human::facts(parts)).filter(|parts| !parts.is_empty()).unwrap_or("no calls".to_owned());
        match human::window(self.filter.window, &self.look.zone) {
            Some(window) => format!("{window}: {parts}"),
            None => parts,
        }
    }

    /// The oldest first.
    fn lines<'l>(&'l self, index: &SessionIndex, printed: &'l [Commit]) -> Vec<Line<'l>> {
        let mut unlinked: Vec<&Commit> = printed.iter().collect();
        let mut lines = Vec::new();
        for row in self.commits_of.get(&index.record).into_iter().flatten().rev().map(|at| &self.shipping.rows[*at]) {
            let trail = self.trails.of(row, index);
            let is_made = |commit: &Commit| trail.iter().flat_map(|it| &it.commands).any(|it| is_same(it, commit));
            unlinked.retain(|commit| !is_made(commit));
            lines.push(Line {
                linked: row.sessions.iter().find(|part| part.session.record == index.record).map(|part| (row, part)),
                hash: Some(short_hash(row.commit)),
                subject: Some(&row.commit.subject),
                branch: printed.iter().find(|commit| is_made(commit)).and_then(|commit| commit.branch.as_ref()),
                at: Some(row.commit.committed_at),
                event: trail.and_then(|trail| trail.main_event()),
            });
        }
        lines.extend(unlinked.into_iter().map(|commit| Line {
            linked: None,
            hash: commit.hash.as_deref(),
            subject: commit.subject.as_ref(),
            branch: commit.branch.as_ref(),
            at: commit.at,
            event: Some(commit.event),
        }));
        lines.shared_sort_by_key(|line| line.at);
        lines
    }
}

/// One command can make several commits, which their hashes tell apart.
fn is_same(command: &CommitCommand, commit: &Commit) -> bool {
    command.event == commit.event
        && command.hash.as_ref().map(Text::as_written) == commit.hash.as_ref().map(Text::as_written)
}

//! The tables of outcomes, commits, pull requests, groups and sessions.

use std::cmp::Reverse;

use super::words;
use crate::analysis::dimension::Grouping;
use crate::analysis::shipping::link::Committed;
use crate::analysis::shipping::{Bought, CommitRow, Outcome, RequestRow, SessionRow, Shipping};
use crate::analysis::summary::{Grouped, Spend};
use crate::git::Commit;
use crate::render::views::usage::cost;
use crate::render::write::cell::Cell;
use crate::render::write::json::{Fields, Node, fields};
use crate::render::write::look::Look;
use crate::render::write::table::{Columns, Need, Table};
use crate::session::SharedSort;
use crate::session::text::prefix;

const SHORT_HASH: usize = 8;

/// Where a table of commits stands, which decides the columns that people get.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    Full,
    /// A report, which has little room.
    Report,
    /// A comment on an open pull request, where nothing can be said yet of merging.
    Comment,
    /// A site's page, which has a table for each outcome, and each commit's sessions under it.
    Page,
}

pub struct OutcomeLine {
    /// `None` for the total.
    pub outcome: Option<Outcome>,
    pub spend: Spend,
    pub share: Option<f64>,
}

impl OutcomeLine {
    /// People are spared the outcomes that nothing had.
    fn has_calls(&self) -> bool {
        self.spend.usage.is_some() || self.spend.cost.is_some_and(|cost| cost.billionths() > 0)
    }
}

pub struct Outcomes {
    lines: Vec<OutcomeLine>,
    total: OutcomeLine,
}

impl Outcomes {
    pub fn of(shipping: &Shipping<'_>) -> Self {
        let rows = shipping.outcomes.iter();
        let share = rows.clone().any(|row| row.share.is_some()).then_some(1.0);
        let lines =
            rows.map(|row| OutcomeLine { outcome: Some(row.outcome), spend: row.spend.clone(), share: row.share });
        Outcomes { lines: lines.collect(), total: OutcomeLine { outcome: None, spend: shipping.total.clone(), share } }
    }

    pub fn table(&self) -> Table<'_> {
        Columns::of(&self.lines)
            .both("outcome", "Outcome", Need::Always, |line| line.outcome.map(Outcome::name))
            .shown("The calls led to", Need::Always, |line| line.outcome.map(words::meaning))
            .totalled(&self.total)
            .both("calls", "Calls", Need::High, |line| line.spend.calls)
            .both("cost_usd", "Cost", Need::Always, |line| cost(&line.spend))
            .both("share", "Share", Need::Always, |line| Cell::maybe(line.share, Cell::Ratio))
            .table()
    }

    pub fn with_calls(&self) -> Table<'_> {
        self.table().select(&Vec::from_iter((0..self.lines.len()).filter(|row| self.lines[*row].has_calls())))
    }

    /// The rows of [`Outcomes::with_calls`].
    pub(super) fn lines_with_calls(&self) -> impl Iterator<Item = (Outcome, &OutcomeLine)> + Clone {
        self.lines.iter().filter(|line| line.has_calls()).filter_map(|line| Some((line.outcome?, line)))
    }
}

pub(super) fn total<'a>(spend: &Spend) -> Fields<'a> {
    fields!["calls" => spend.calls, "cost_usd" => cost(spend), "unpriced_calls" => spend.unpriced_calls]
}

/// The positions of the rows. Those of unknown cost come last, and equals keep their order.
pub fn costliest_first<T>(rows: &[T], spend: fn(&T) -> &Spend) -> Vec<usize> {
    let mut positions = Vec::from_iter(0..rows.len());
    positions.shared_sort_by_key(|row| Reverse(spend(&rows[*row]).cost));
    positions
}

pub(super) fn short_hash(commit: &Commit) -> &str {
    prefix(&commit.id, SHORT_HASH)
}

fn share<'a>(part: Option<u64>, whole: Option<u64>) -> Cell<'a> {
    let both = part.zip(whole.filter(|whole| *whole > 0));
    Cell::maybe(both, |(part, whole)| Cell::Ratio(part as f64 / whole as f64))
}

pub(super) fn request<'a>(number: Option<u64>) -> Cell<'a> {
    Cell::maybe(number.and_then(|number| number.try_into().ok()), Cell::Number)
}

fn outcome(is_shipped: bool) -> &'static str {
    if is_shipped { Outcome::Shipped.name() } else { Outcome::Unmerged.name() }
}

pub(super) fn outcome_of(row: &CommitRow<'_>) -> &'static str {
    row.landed_as.map_or(outcome(row.commit.is_on_default), |_| "copy")
}

pub fn commits<'a>(rows: &'a [CommitRow<'a>], layout: Layout, names_repos: bool, look: &'a Look) -> Table<'a> {
    use Layout::{Comment, Page, Report};
    let except = |layouts: &[Layout], heading, need| (!layouts.contains(&layout)).then_some((heading, need));
    let first_session = |row: &'a CommitRow<'a>| {
        let (first, others) = row.sessions.split_first()?;
        let id = look.short_id(&first.session.id);
        Some(if others.is_empty() { id.to_owned() } else { format!("{id} +{}", others.len()) })
    };
    let subject_need = if look.has_text { Need::Always } else { Need::Low };
    Columns::of(rows)
        .data("commit", |row| &row.commit.id)
        .shown("Commit", Need::Always, |row| short_hash(row.commit))
        .add(None, names_repos.then_some(("Repo", Need::Always)), |row| &row.repo.name)
        .both("subject", "Subject", subject_need, |row| look.has_text.then_some(&row.commit.subject))
        .data("authored_at", |row| row.commit.authored_at)
        .add(Some("committed_at"), except(&[Report, Comment], "Committed", Need::Medium), |row| row.commit.committed_at)
        .data("shipped", |row| row.commit.is_on_default)
        .data("landed_as", |row| row.landed_as.map(|commit| &commit.id))
        .add(None, except(&[Comment, Page], "Outcome", Need::Always), |row| Cell::from(outcome_of(row)))
        .add(Some("pull_request"), except(&[Comment], "PR", Need::Low), |row| request(row.pull_request))
        .add(None, except(&[Page], "Sessions", Need::Always), first_session)
        .add(Some("added_lines"), except(&[Report], "Added", Need::High), |row| row.added_lines)
        .data("agent_lines", |row| row.agent_lines)
        // Without a session nothing is known of who wrote the lines, so the share is not shown as zero.
        .shown("Agent", Need::Always, |row| {
            share(row.agent_lines.filter(|_| !row.sessions.is_empty()), row.added_lines)
        })
        .data("surviving_lines", |row| row.surviving_lines)
        .add(None, except(&[Comment], "Survives", Need::Always), |row| share(row.surviving_lines, row.agent_lines))
        .both("unread_files", "Unread", Need::Low, |row| Cell::Exception(row.commit.unread_files.into()))
        .both("cost_usd", "Cost", Need::Always, |row| cost(&row.spend))
        .data("unpriced_calls", |row| row.spend.unpriced_calls)
        .data("sessions", |row| Cell::List(row.sessions.iter().map(|it| &*it.session.id).collect()))
        .add(names_repos.then_some("repo"), None, |row| &row.repo.name)
        .table()
}

/// A row of [`commits`] for JSON, which has room for more than the ids of its sessions.
pub fn commit_node<'a>(mut fields: Fields<'a>, row: &'a CommitRow<'a>) -> Node<'a> {
    let sessions = Columns::of(&row.sessions)
        .data("agent", |it| &it.session.agent)
        .data("session_id", |it| &it.session.id)
        .data("added_lines", |it| it.added_lines)
        .data("removed_lines", |it| it.removed_lines)
        .data("committed", |it| it.committed.map(Committed::name))
        .data("cost_usd", |it| cost(&it.spend));
    if let Some((_, node)) = fields.iter_mut().find(|(key, _)| *key == "sessions") {
        *node = Node::Rows(sessions.table());
    }
    Node::Object(fields)
}

pub fn requests<'a>(rows: &'a [RequestRow<'a>], names_repos: bool, look: &'a Look) -> Table<'a> {
    Columns::of(rows)
        .add(None, names_repos.then_some(("Repo", Need::Always)), |row| &row.repo.name)
        .both("number", "PR", Need::Always, |row| request(Some(row.number)))
        .data("url", |row| row.url)
        .shown("Subject", Need::High, |row| look.has_text.then_some(&row.first_commit.subject))
        .data("shipped", |row| row.is_shipped)
        .shown("Outcome", Need::Always, |row| outcome(row.is_shipped))
        .both("commits", "Commits", Need::Medium, |row| row.commits.len())
        .both("added_lines", "Added", Need::Medium, |row| row.added_lines)
        .data("agent_lines", |row| row.agent_lines)
        .shown("Agent", Need::Always, |row| share(row.agent_lines.filter(|lines| *lines > 0), row.added_lines))
        .shown("Survives", Need::High, |row| share(row.surviving_lines, row.agent_lines))
        .both("cost_usd", "Cost", Need::Always, |row| cost(&row.spend))
        .add(names_repos.then_some("repo"), None, |row| &row.repo.name)
        .table()
}

pub fn shipped_cost<'a>(bought: &Bought) -> Cell<'a> {
    Cell::Dollars(bought.shipped_cost(), bought.shipped.unpriced_calls > 0)
}

pub fn groups<'a>(groups: &'a Grouped<'a, Bought>, grouping: &'a Grouping<'a>) -> Table<'a> {
    Columns::grouped(&groups.rows, grouping)
        .totalled(&groups.total)
        .both("calls", "Calls", Need::Low, |row| row.value.spend.calls)
        .both("cost_usd", "Cost", Need::Always, |row| cost(&row.value.spend))
        .data("unpriced_calls", |row| row.value.spend.unpriced_calls)
        .both("shipped_cost_usd", "Shipped", Need::High, |row| shipped_cost(&row.value))
        .both("shipped_share", "Share", Need::High, |row| Cell::maybe(row.value.shipped_share(), Cell::Ratio))
        .both("shipped_commits", "Commits", Need::Always, |row| row.value.shipped_commits)
        .both("cost_per_commit_usd", "Per commit", Need::Always, |row| {
            Cell::Dollars(row.value.cost_per_commit(), row.value.shipped.unpriced_calls > 0)
        })
        .both("agent_lines", "Agent lines", Need::Medium, |row| row.value.agent_lines)
        .data("surviving_lines", |row| row.value.surviving_lines)
        .shown("Survives", Need::Medium, |row| share(row.value.surviving_lines, Some(row.value.agent_lines)))
        .table()
}

pub(super) fn sessions<'a>(rows: &'a [SessionRow<'a>], look: &Look) -> Table<'a> {
    let title_need = if look.has_text { Need::Always } else { Need::Low };
    Columns::of(rows)
        .both("agent", "Agent", Need::Low, |row| &row.session.agent)
        .both("session_id", "Session", Need::Always, |row| Cell::SessionId(&row.session.id))
        .both("title", "Title", title_need, |row| row.session.title.as_ref())
        .both("repo", "Repo", Need::Low, |row| row.session.repo.as_ref())
        .both("folder", "Person", Need::Medium, |row| row.session.folder.as_ref())
        .both("end", "Last call", Need::High, |row| row.last_at)
        .both("event", "Event", Need::High, |row| row.first_event)
        .both("calls", "Calls", Need::Medium, |row| row.spend.calls)
        .both("cost_usd", "Cost", Need::Always, |row| cost(&row.spend))
        .data("unpriced_calls", |row| row.spend.unpriced_calls)
        .table()
}

//! A site's page of commits: the pull requests, and a section for each outcome with the work behind it.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use maud::{Markup, html};

use super::tables::{self, Layout, short_hash};
use super::{forge, outcomes, words};
use crate::analysis::filter::Filter;
use crate::analysis::shipping::{
    CommitRow, CommitSession, EditedFile, Outcome, RequestRow, SessionRow, Shipping, Trail, Trails,
};
use crate::analysis::summary::Spend;
use crate::render::views::addresses::{self, COMMITS};
use crate::render::views::context::Context;
use crate::render::views::report::Purchases;
use crate::render::views::usage::cost;
use crate::render::write::look::Look;
use crate::render::write::{charts, html, inert};
use crate::session::text::counted;
use crate::session::text::prefix;
use crate::session::{EventNo, RecordNo, SessionIndex};

/// A table shows this many rows until it is asked for all.
pub(super) const ROWS: usize = 15;
/// Enough to tell the commits of the largest repositories apart.
const ID_HASH: usize = 12;
/// The id of the section about commits on a session's page.
pub const SESSION_SECTION: &str = "commits";

/// What a site says about commits, on their own page and on those of their sessions.
pub struct CommitPages<'a> {
    pub(super) shipping: &'a Shipping<'a>,
    pub(super) purchases: &'a Purchases<'a>,
    pub(super) trails: Trails<'a>,
    pub(super) filter: &'a Filter,
    pub(super) look: &'a Look,
    /// The positions of each session's commits among the rows.
    pub(super) commits_of: HashMap<RecordNo, Vec<usize>>,
    /// The sessions behind each outcome.
    pub(super) behind: BTreeMap<Outcome, Vec<SessionRow<'a>>>,
}

/// The id of a commit's row, which is the same on the page of commits and on a session's page.
pub fn commit_id(row: &CommitRow<'_>) -> String {
    in_repo(format!("commit-{}", prefix(&row.commit.id, ID_HASH)), row.at.repo)
}

pub fn commit_address(row: &CommitRow<'_>) -> String {
    format!("{COMMITS}#{}", commit_id(row))
}

/// A copy is no part of a request, which may then have no row.
pub(super) fn request_id(row: &CommitRow<'_>) -> Option<String> {
    Some(in_repo(format!("pr-{}", row.pull_request.filter(|_| row.landed_as.is_none())?), row.at.repo))
}

/// Leads to the request at this position among the requests.
pub fn request_address(shipping: &Shipping<'_>, request: usize) -> Option<String> {
    Some(format!("{COMMITS}#{}", request_id(&shipping.rows[shipping.pull_requests[request].commits[0]])?))
}

fn in_repo(id: String, repo: usize) -> String {
    if repo == 0 { id } else { format!("{id}-{repo}") }
}

fn listed(count: usize, noun: &str) -> String {
    counted(count, noun) + if count > 1 { ", the costliest first" } else { "" }
}

fn link(address: Option<String>, text: &str) -> Markup {
    html! { @match address { Some(address) => a href=(address) { (inert::line(text)) }, None => (inert::line(text)) } }
}

impl<'a> CommitPages<'a> {
    pub fn new(purchases: &'a Purchases<'a>, trails: Trails<'a>, filter: &'a Filter, look: &'a Look) -> Self {
        let shipping = &purchases.shipping;
        let mut commits_of: HashMap<RecordNo, Vec<usize>> = HashMap::default();
        for (position, row) in shipping.rows.iter().enumerate() {
            row.sessions.iter().for_each(|it| commits_of.entry(it.session.record).or_default().push(position));
        }
        let behind = Outcome::ALL.map(|outcome| (outcome, shipping.sessions_behind(outcome))).into();
        CommitPages { shipping, purchases, trails, filter, look, commits_of, behind }
    }

    pub fn render(&self, context: &Context<'_>) -> String {
        let (shipping, outcomes) = (self.shipping, &self.purchases.outcomes);
        let without_session = self.positions(|row| row.landed_as.is_none() && row.sessions.is_empty());
        let of_branches = words::by_branch(without_session.iter().map(|row| &shipping.rows[*row]));
        let copies = self.positions(|row| row.landed_as.is_some());
        let content = html! {
            section.card #outcomes {
                h2 { "What the money bought" }
                @if shipping.charges.is_empty() { p { "No call matches." } } @else {
                    (outcomes::chart(outcomes, context))
                    (html::table(&outcomes::table(outcomes, context), self.look))
                }
                @if let Some(sentence) = words::shipped(&shipping.rows) { p { (sentence) } }
                @if let Some(note) = words::outcomes(shipping) { p.note { (note) } }
            }
            @if !shipping.pull_requests.is_empty() { (self.requests()) }
            @for row in &shipping.outcomes { (self.outcome(row.outcome, &row.spend)) }
            (self.other_commits("without-session", "Commits without a session", &without_session, &of_branches, words::NO_SESSION))
            (self.other_commits("copies", "Copies", &copies, &counted(copies.len(), "commit"), words::COPY))
        };
        context.summary_page(COMMITS, "Commits", &content, &[charts::SCRIPT])
    }

    /// The costliest first, and else the newest.
    fn positions(&self, is_wanted: impl Fn(&CommitRow<'_>) -> bool) -> Vec<usize> {
        let rows = &self.shipping.rows;
        tables::costliest_first(rows, |row| &row.spend).into_iter().filter(|row| is_wanted(&rows[*row])).collect()
    }

    fn requests(&self) -> Markup {
        let (requests, commits) = (&self.shipping.pull_requests, &self.shipping.rows);
        let order = tables::costliest_first(requests, |request| &request.spend);
        let ordered = || order.iter().map(|position| &requests[*position]);
        let table = tables::requests(requests, self.purchases.names_repos, self.look)
            .select(&order)
            .linked("PR", ordered().map(|request| forge::request(request, self.look)))
            .detailed(ordered().map(|request| Some(self.behind_request(request))))
            .anchored(ordered().map(|request| request_id(&commits[request.commits[0]])));
        html! {
            section.card #requests {
                h2 { "Pull requests" }
                p.total { (listed(requests.len(), "pull request")) }
                (html::table(&table.folded(ROWS), self.look))
                p.note { (words::requests(&self.shipping.rows)) }
            }
        }
    }

    fn behind_request(&self, request: &RequestRow<'_>) -> Markup {
        let rows = Vec::from_iter(request.commits.iter().map(|row| &self.shipping.rows[*row]));
        let mut seen = HashSet::default();
        let sessions = rows.iter().flat_map(|row| &row.sessions).map(|it| it.session);
        let sessions: Vec<&SessionIndex> = sessions.filter(|session| seen.insert(session.record)).collect();
        html! {
            details {
                summary { (counted(rows.len(), "commit")) ", " @if sessions.is_empty() { "no session found" } @else { (counted(sessions.len(), "session")) } }
                ul {
                    @for row in rows { li {
                        a href={ "#" (commit_id(row)) } { (short_hash(row.commit)) }
                        @if self.look.has_text { " " (inert::line(&row.commit.subject)) }
                        @if !row.sessions.is_empty() { " · " (cost(&row.spend).for_people(self.look)) }
                    } }
                    @for session in sessions { li { (self.session(session, SESSION_SECTION)) } }
                }
            }
        }
    }

    /// The commits or the sessions that an outcome's cost went to.
    fn outcome(&self, outcome: Outcome, spend: &Spend) -> Markup {
        let has_commits = matches!(outcome, Outcome::Shipped | Outcome::Unmerged);
        let commits = self.positions(|row| tables::outcome_of(row) == outcome.name() && !row.sessions.is_empty());
        let sessions = &self.behind[&outcome];
        let (count, noun) = if has_commits { (commits.len(), "commit") } else { (sessions.len(), "session") };
        html! {
            @if !commits.is_empty() || !sessions.is_empty() { section.card id=(outcome.name()) {
                h2 { (words::heading(outcome)) }
                p.total { (cost(spend).for_people(self.look)) " in " (counted(spend.calls, "call")) ", " (listed(count, noun)) }
                @if outcome == Outcome::NotInClone { p { (words::NOT_IN_CLONE) } }
                @if has_commits {
                    (self.commits(&commits))
                    p.note { (words::SHARES) " " (words::EDITS) }
                } @else {
                    (self.sessions(outcome, sessions))
                    p.note { "The figures cover only the calls with this outcome, and Event leads to the first." }
                }
            } }
        }
    }

    fn other_commits(&self, id: &str, heading: &str, positions: &[usize], total: &str, note: &str) -> Markup {
        html! {
            @if !positions.is_empty() { section.card id=(id) {
                h2 { (heading) }
                p.total { (total) }
                (self.commits(positions))
                p.note { (note) }
            } }
        }
    }

    fn commits(&self, positions: &[usize]) -> Markup {
        let rows = || positions.iter().map(|position| &self.shipping.rows[*position]);
        let table = tables::commits(&self.shipping.rows, Layout::Page, self.purchases.names_repos, self.look)
            .select(positions)
            .linked("Commit", rows().map(|row| forge::commit(row, self.look)))
            .linked("PR", rows().map(|row| Some(format!("#{}", request_id(row)?))))
            .anchored(rows().map(|row| Some(commit_id(row))))
            .detailed(rows().map(|row| self.behind_commit(row)));
        html::table(&table.folded(ROWS), self.look)
    }

    fn behind_commit(&self, row: &CommitRow<'_>) -> Option<Markup> {
        let behind = html! {
            @if let Some(landed) = row.landed_as { div { "Landed as " (short_hash(landed)) } }
            @if row.sessions.is_empty() && !row.commit.is_on_default && row.landed_as.is_none() { div { "Unmerged" } }
            @for part in &row.sessions { (self.part(row, part)) }
        };
        (!behind.0.is_empty()).then_some(behind)
    }

    /// One session's part in a commit.
    fn part(&self, row: &CommitRow<'_>, CommitSession { session, spend, .. }: &CommitSession<'_>) -> Markup {
        let page = addresses::session_if_written(session, self.filter, None);
        let trail = self.trails.of(row, session).filter(|_| page.is_some());
        html! {
            div {
                (self.session(session, &commit_id(row)))
                @if page.is_none() { " · outside this site" }
                @else if row.landed_as.is_none() { " · " (cost(spend).for_people(self.look)) }
                @if let Some(trail) = trail { (self.events(session, trail)) }
            }
        }
    }

    fn events(&self, session: &SessionIndex, trail: &Trail<'_>) -> Markup {
        let page = addresses::session(session, None).unwrap_or_default();
        let event = |event: EventNo, text: &str| link(Some(addresses::event_on(&page, event)), text);
        let edits: usize = trail.files().map(|file| file.edits.len()).sum();
        let name = |(number, file): (usize, &EditedFile<'_>)| match self.look.has_text {
            true => file.path.to_owned(),
            false => format!("file {}", number + 1),
        };
        html! {
            @if let Some(command) = trail.commands.last() { " · " (event(command.event, "commit command")) }
            @if edits > 0 { " · " details {
                summary { (counted(edits, "edit")) " of " (counted(trail.files().len(), "file")) }
                ul { @for (number, file) in trail.files().enumerate() { li {
                    (inert::line(&name((number, file)))) ":"
                    @for edit in &file.edits { " " (event(*edit, &edit.to_string())) }
                } } }
            } }
        }
    }

    /// A session's title, which leads to a place on its page if it has one.
    fn session(&self, session: &SessionIndex, place: &str) -> Markup {
        let title = session.title.as_ref().map(|title| format!(": {}", &**title)).unwrap_or_default();
        let name = format!("Session {}{title}", self.look.short_id(&session.id));
        link(self.address(session, place), &name)
    }

    fn address(&self, session: &SessionIndex, place: &str) -> Option<String> {
        Some(format!("{}#{place}", addresses::session_if_written(session, self.filter, None)?))
    }

    fn sessions(&self, outcome: Outcome, rows: &[SessionRow<'_>]) -> Markup {
        let missing = |row: &SessionRow<'_>| {
            let missing = self.shipping.missing.get(&row.session.record).filter(|_| outcome == Outcome::NotInClone)?;
            Some(html! { @for line in words::missing(missing, self.look) { div { (inert::line(&line)) } } })
        };
        let first =
            |row: &SessionRow<'_>| addresses::session_if_written(row.session, self.filter, Some(row.first_event));
        let table = tables::sessions(rows, self.look)
            .linked("Session", rows.iter().map(|row| self.address(row.session, SESSION_SECTION)))
            .linked("Event", rows.iter().map(first))
            .detailed(rows.iter().map(missing));
        html::table(&table.folded(ROWS), self.look)
    }
}

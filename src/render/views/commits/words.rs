//! The sentences around the tables. They claim no more than a match of lines can show.

use std::collections::BTreeSet;

use super::tables::short_hash;
use crate::analysis::shipping::{CommitRow, Missing, Outcome, OutcomeRow, Shipping, Tally};
use crate::analysis::summary::Spend;
use crate::render::views::caveats::unpriced_usage;
use crate::render::views::context::Context;
use crate::render::views::usage::cost;
use crate::render::write::human;
use crate::render::write::look::Look;
use crate::session::text::counted;
use crate::session::{CommitCommand, Text};

pub const SHARES: &str = "Agent is the share of added lines that match an edit, a lower bound. Survives is the share \
    of those that the default branch still has.";

pub(super) const AGENT_SHARE: &str = "Agent is the share of added lines that match an edit, a lower bound.";

pub(super) const NO_SESSION: &str = "A commit without a session may still be an agent's, and its cost is unknown.";

pub(super) const COPY: &str = "A copy was rebased or squashed, and its cost is with the commit that landed.";

pub(super) const EDITS: &str =
    "Under each commit stand its sessions, with their part of its cost, and their edits by event.";

pub const TITLES: &str = "A request goes by the subject of its first commit.";

pub(super) const GROUPS: &str = "Cost is that of all of a row's calls, and Shipped the part that led to a commit on \
    the default branch, at any time. Per commit is Shipped over Commits. A commit that several rows paid for counts in \
    each, and once in the total. Agent lines are a lower bound.";

pub(super) const NOT_IN_CLONE: &str = "This work was committed, but in another repository, which a further --git adds, \
    or on a branch that was never pushed, not fetched, or deleted.";

/// The number of hashes that are named for each folder.
const LISTED_HASHES: usize = 5;

pub(super) const SESSIONS: &str =
    "The figures cover only the calls with this outcome. `abyss event N --session ID PATH` opens the first.";

pub(super) fn meaning(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Shipped => "a commit on the default branch",
        Outcome::Unmerged => "a commit only on other branches",
        Outcome::NotInClone => "a commit elsewhere, or not pushed",
        Outcome::Uncommitted => "edits with no commit found",
        Outcome::AfterEdits => "nothing after the last edit or commit",
        Outcome::NoEdits => "no edit: a question, a review",
        Outcome::OtherRepo => "nothing here: another repository",
    }
}

/// The heading of an outcome's section on a page.
pub(super) fn heading(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Shipped => "Shipped: commits on the default branch",
        Outcome::Unmerged => "Unmerged: commits only on other branches",
        Outcome::NotInClone => "Not in the clone: commits made elsewhere, or not pushed",
        Outcome::Uncommitted => "Uncommitted: edits with no commit found",
        Outcome::AfterEdits => "After edits: turns after a session's last edit or commit",
        Outcome::NoEdits => "No edits: questions and reviews",
        Outcome::OtherRepo => "Other repositories",
    }
}

/// How to read these commits, after `opening`.
pub(super) fn commits(opening: &str, rows: &[CommitRow<'_>]) -> String {
    let no_session = rows.iter().any(|row| row.sessions.is_empty()).then_some(NO_SESSION);
    let copy = rows.iter().any(|row| row.landed_as.is_some()).then_some(COPY);
    Vec::from_iter([opening].into_iter().chain(no_session).chain(copy)).join(" ")
}

fn added_lines(tally: &Tally) -> String {
    format!("{} added {}", human::count(tally.added_lines), if tally.added_lines == 1 { "line" } else { "lines" })
}

fn percent(part: u64, whole: u64) -> String {
    human::percent(part as f64 / whole as f64)
}

/// What the commits on the default branch come to, if any has a session.
pub fn shipped(rows: &[CommitRow<'_>]) -> Option<String> {
    let tally = Tally::of(rows.iter().filter(|row| row.commit.is_on_default));
    if tally.linked_commits == 0 {
        return None;
    }
    let mut text = format!(
        "Sessions were found for {} of {}",
        human::count(tally.linked_commits),
        counted(tally.commits, "shipped commit")
    );
    if let Some(median) = tally.median_cost {
        text += &format!(", at a median of {}", human::dollars(median, tally.has_unpriced_calls));
    }
    text += ".";
    if tally.agent_lines > 0 {
        let survival = |lines| format!(", and {} of what they wrote survives", percent(lines, tally.agent_lines));
        text += &format!(
            " Agents wrote at least {} of the {}{}.",
            percent(tally.agent_lines, tally.added_lines),
            added_lines(&tally),
            tally.surviving_lines.map(survival).unwrap_or_default()
        );
    }
    Some(text)
}

/// What the commits of a range come to, and where the cost of those that have landed is.
pub(super) fn range(shipping: &Shipping<'_>) -> String {
    let tally = Tally::of(shipping.rows.iter().filter(|row| row.landed_as.is_none()));
    let landed = shipping.rows.iter().filter_map(|row| row.landed_as);
    let ids = BTreeSet::from_iter(landed.clone().map(short_hash));
    let copies = (!ids.is_empty()).then(|| {
        let ids = Vec::from_iter(ids).join(", ");
        format!("{} already landed as {ids}, where the cost is counted.", counted(landed.count(), "commit"))
    });
    let own = (tally.commits > 0).then(|| paid_for(&tally, &shipping.total));
    Vec::from_iter(own.into_iter().chain(copies)).join(" ")
}

fn paid_for(tally: &Tally, total: &Spend) -> String {
    let commits = counted(tally.commits, "commit");
    if tally.linked_commits == 0 {
        return format!("No session was found for the {commits}, so the cost is unknown.");
    }
    let cost = total.cost.map(|cost| format!("About {}", human::dollars(cost, total.unpriced_calls > 0)));
    let mut text = format!(
        "{}, for {} in {} behind {} of {commits}.",
        cost.unwrap_or("An unknown amount".to_owned()),
        counted(total.calls, "call"),
        counted(tally.sessions, "agent session"),
        human::count(tally.linked_commits)
    );
    if tally.agent_lines > 0 {
        let lines = added_lines(tally);
        text += &format!(" Agents wrote at least {} of the {lines}.", percent(tally.agent_lines, tally.added_lines));
    }
    text
}

pub(super) fn requests(rows: &[CommitRow<'_>]) -> String {
    format!("{}{TITLES} Agent lines are a lower bound.", outside_requests(rows))
}

/// A sentence and a space, or nothing if every commit is in a request.
pub fn outside_requests(rows: &[CommitRow<'_>]) -> String {
    let outside = rows.iter().filter(|row| row.pull_request.is_none() && row.landed_as.is_none());
    let mut spend = Spend::default();
    outside.clone().for_each(|row| spend += row.spend.clone());
    let cost = spend.cost.map(|cost| format!(" ({})", human::dollars(cost, spend.unpriced_calls > 0)));
    match outside.count() {
        0 => String::new(),
        commits => format!("In no known request: {}{}. ", counted(commits, "commit"), cost.unwrap_or_default()),
    }
}

/// How many of these commits shipped, since the sentence about shipped commits counts only those.
pub(super) fn by_branch<'r>(rows: impl ExactSizeIterator<Item = &'r CommitRow<'r>>) -> String {
    let all = rows.len();
    let shipped = rows.filter(|row| row.commit.is_on_default).count();
    let commits = counted(all, "commit");
    if shipped == all {
        return commits;
    }
    let [shipped, others] = [shipped, all - shipped].map(|count| human::count(count as u64));
    format!("{commits}: {shipped} shipped, and {others} only on other branches")
}

/// A line for each folder in which a session made missing commits, and for each pull request that may hold them.
pub(super) fn missing(missing: &Missing<'_>, look: &Look) -> Vec<String> {
    if !look.has_text {
        return vec![counted(missing.commits.len(), "commit")];
    }
    let mut by_folder: Vec<Vec<&CommitCommand>> = Vec::new();
    for &command in &missing.commits {
        let folder = command.folder.as_ref().map(Text::as_written);
        match by_folder.iter_mut().find(|others| others[0].folder.as_ref().map(Text::as_written) == folder) {
            Some(others) => others.push(command),
            None => by_folder.push(vec![command]),
        }
    }
    let commits = by_folder.iter().map(|commands| {
        let mut text = counted(commands.len(), "commit");
        text.extend(commands[0].folder.as_deref().map(|folder| format!(" in {folder}")));
        let hashes = Vec::from_iter(commands.iter().filter_map(|it| it.hash.as_deref()).take(LISTED_HASHES));
        let more = if hashes.len() < commands.len() { ", …" } else { "" };
        if hashes.is_empty() { text } else { format!("{text} ({}{more})", hashes.join(", ")) }
    });
    let requests = missing.requests.iter().map(|url| format!("opened {}", &***url));
    commits.chain(requests).collect()
}

/// What one outcome comes to, in place of the table of all.
pub(super) fn one_outcome(row: &OutcomeRow, look: &Look) -> String {
    let share = row.share.map(|share| format!(", {} of the total", human::percent(share))).unwrap_or_default();
    let (calls, cost) = (counted(row.spend.calls, "call"), cost(&row.spend).for_people(look));
    format!("{calls} ({cost}{share}) led to {}.", meaning(row.outcome))
}

/// How to read the outcomes.
pub fn outcomes(shipping: &Shipping<'_>) -> Option<String> {
    caveat(shipping, true)
}

/// How to read a result, which `shows_unshipped` cost or not.
pub(super) fn caveat(shipping: &Shipping<'_>, shows_unshipped: bool) -> Option<String> {
    let is_elsewhere = |outcome| outcome == Outcome::OtherRepo;
    let mut outcomes = shipping.charges.iter().map(|charge| charge.to.outcome).peekable();
    outcomes.peek()?;
    let note = if outcomes.clone().all(is_elsewhere) {
        "None of these sessions matches a commit. If their work is in another clone, name it with --git."
    } else if !shows_unshipped || outcomes.all(|outcome| outcome == Outcome::Shipped) {
        "The split of cost is an estimate; the total is exact."
    } else {
        "Unshipped is not wasted: it includes reviews, questions and work in progress. The split of cost is an \
         estimate; the total is exact."
    };
    Some(note.to_owned())
}

/// What makes the figures too low, without the paths that the warnings name.
pub(super) fn gaps(rows: &[CommitRow<'_>], context: &Context<'_>) -> Vec<String> {
    let damaged = context.diagnostics.damaged_files();
    let unpriced = unpriced_usage(context.caveats.unpriced_calls, context.caveats.unpriced_remainders);
    let gaps = (damaged > 0).then(|| counted(damaged, "damaged file")).into_iter().chain(unpriced);
    let gaps = gaps.map(|gap| format!("The input has {gap}, so the cost may be too low."));
    let unread = rows.iter().filter(|row| row.added_lines.is_none() || row.commit.unread_files > 0).count();
    let unread = (unread > 0).then(|| format!("The lines of {} are not all known.", counted(unread, "commit")));
    gaps.chain(unread).collect()
}

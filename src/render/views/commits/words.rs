//! The sentences around the tables. They claim no more than a match of lines can show.

use std::collections::BTreeSet;

use super::tables::short_hash;
use crate::analysis::shipping::{CommitRow, Outcome, Shipping, Tally};
use crate::analysis::summary::Spend;
use crate::render::views::context::Context;
use crate::render::write::human;
use crate::session::text::counted;

pub const SHARES: &str = "Agent is the share of added lines that match an edit, a lower bound. Survives is the share \
    of those that the default branch still has.";

pub(super) const AGENT_SHARE: &str = "Agent is the share of added lines that match an edit, a lower bound.";

pub(super) const NO_SESSION: &str = "A commit without a session may still be an agent's, and its cost is unknown.";

pub(super) const COPY: &str = "A copy was rebased or squashed, and its cost is with the commit that landed.";

pub(super) const EDITS: &str =
    "Under each commit stand its sessions, with their part of its cost, and their edits by event.";

pub(super) const GROUPS: &str = "Rows hold calls, as in summary. Per commit is the shipped cost over the shipped \
    commits. A commit that several rows paid for counts in each, and once in the total. Agent lines are a lower bound.";

pub(super) const SESSIONS: &str =
    "The figures cover only the calls with this outcome. `abyss event N --session ID PATH` opens the first.";

pub(super) fn meaning(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Shipped => "a commit on the default branch",
        Outcome::Unmerged => "a commit only on other branches",
        Outcome::NotInClone => "a commit that the clone lacks",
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
        Outcome::NotInClone => "Not in the clone: commits that were made, and that the clone lacks",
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
    let outside = rows.iter().filter(|row| row.pull_request.is_none() && row.landed_as.is_none());
    let mut spend = Spend::default();
    outside.clone().for_each(|row| spend += row.spend.clone());
    let cost = spend.cost.map(|cost| format!(" ({})", human::dollars(cost, spend.unpriced_calls > 0)));
    let rest = match outside.count() {
        0 => String::new(),
        commits => format!("In no known request: {}{}. ", counted(commits, "commit"), cost.unwrap_or_default()),
    };
    format!("{rest}A request goes by the subject of its first commit. Agent lines are a lower bound.")
}

/// How to read the outcomes.
pub fn outcomes(shipping: &Shipping<'_>) -> Option<String> {
    let is_elsewhere = |outcome| outcome == Outcome::OtherRepo;
    let mut outcomes = shipping.charges.iter().map(|charge| charge.to.outcome).peekable();
    outcomes.peek()?;
    let note = if outcomes.clone().all(is_elsewhere) {
        "None of these sessions matches a commit. If their work is in another clone, name it with --git."
    } else if outcomes.all(|outcome| outcome == Outcome::Shipped) {
        "The split of cost is an estimate; the total is exact."
    } else {
        "Unshipped is not wasted: it includes reviews, questions and work in progress. The split of cost is an \
         estimate; the total is exact."
    };
    Some(note.to_owned())
}

/// What makes the figures too low, without the paths that the warnings name.
pub(super) fn gaps(rows: &[CommitRow<'_>], context: &Context<'_>) -> Vec<String> {
    let counts =
        [(context.diagnostics.damaged_files(), "damaged file"), (context.caveats.unpriced_calls, "unpriced call")];
    let gaps = counts.into_iter().filter(|(count, _)| *count > 0);
    let gaps = gaps.map(|(count, noun)| format!("The input has {}, so the cost may be too low.", counted(count, noun)));
    let unread = rows.iter().filter(|row| row.added_lines.is_none() || row.commit.unread_files > 0).count();
    let unread = (unread > 0).then(|| format!("The lines of {} are not all known.", counted(unread, "commit")));
    gaps.chain(unread).collect()
}

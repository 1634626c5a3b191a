//! What a call can lead to.

use super::cost::Charge;
use crate::analysis::summary::Spend;
use crate::git::CommitNo;
use crate::session::Money;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    /// A commit on the default branch.
    Shipped,
    /// A commit that only other branches have.
    Unmerged,
    /// A commit that was made, but that no clone has.
    NotInClone,
    /// Edits for which no commit was found.
    Uncommitted,
    /// Nothing more, in turns after the session's last edit or commit.
    AfterEdits,
    /// Nothing, in a session without edits.
    NoEdits,
    /// Nothing here, in a repository none of whose sessions has a link.
    OtherRepo,
}

impl Outcome {
    pub const ALL: [Outcome; 7] = [
        Outcome::Shipped,
        Outcome::Unmerged,
        Outcome::NotInClone,
        Outcome::Uncommitted,
        Outcome::AfterEdits,
        Outcome::NoEdits,
        Outcome::OtherRepo,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Outcome::Shipped => "shipped",
            Outcome::Unmerged => "unmerged",
            Outcome::NotInClone => "not_in_clone",
            Outcome::Uncommitted => "uncommitted",
            Outcome::AfterEdits => "after_edits",
            Outcome::NoEdits => "no_edits",
            Outcome::OtherRepo => "other_repo",
        }
    }
}

/// A commit, and the position of its repository among those that were linked.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct CommitRef {
    pub repo: usize,
    pub commit: CommitNo,
}

#[derive(Clone, Copy)]
pub struct Destination {
    pub outcome: Outcome,
    /// Only `Shipped` and `Unmerged` have one.
    pub commit: Option<CommitRef>,
}

impl From<Outcome> for Destination {
    fn from(outcome: Outcome) -> Destination {
        Destination { outcome, commit: None }
    }
}

pub struct OutcomeRow {
    pub outcome: Outcome,
    /// The cost is zero if no call led here, and unknown if none of those that did has a price.
    pub spend: Spend,
    /// Of the total cost.
    pub share: Option<f64>,
}

pub(super) fn rows(charges: &[Charge<'_>], total: &Spend) -> Vec<OutcomeRow> {
    let row = |outcome| {
        let spend = spend_on(outcome, charges);
        let share = spend.cost.zip(total.cost.filter(|total| total.billionths() > 0));
        OutcomeRow { outcome, share: share.map(|(cost, total)| cost.units() / total.units()), spend }
    };
    Outcome::ALL.into_iter().map(row).collect()
}

fn spend_on(outcome: Outcome, charges: &[Charge<'_>]) -> Spend {
    let mut calls = charges.iter().filter(|charge| charge.to.outcome == outcome).map(|charge| charge.call).peekable();
    match calls.peek() {
        Some(_) => Spend::of(calls),
        None => Spend { cost: Some(Money::default()), ..Spend::default() },
    }
}

//! The chosen calls, added up by a dimension or by session.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};

use super::Shipping;
use super::outcome::{CommitRef, Outcome};
use super::survival::add_surviving;
use crate::analysis::dimension::{Grouping, Key, Subject};
use crate::analysis::summary::{Grouped, Row, Spend};
use crate::session::{EventNo, Money, SessionIndex, SharedSort, Time, as_written};

/// What some calls cost, and what they shipped.
#[derive(Clone, Default)]
pub struct Bought {
    /// As in `summary`.
    pub spend: Spend,
    /// The part of `spend` that led to a commit on the default branch.
    pub shipped: Spend,
    /// Those commits. One that several groups paid for counts in each of them, and once in the total.
    pub shipped_commits: u64,
    /// The lines that these calls' edits added to the default branch.
    pub agent_lines: u64,
    pub surviving_lines: Option<u64>,
}

impl Bought {
    /// Zero if nothing shipped, and unknown if what shipped has no price.
    pub fn shipped_cost(&self) -> Option<Money> {
        if self.shipped_commits == 0 { self.spend.cost.map(|_| Money::default()) } else { self.shipped.cost }
    }

    pub fn shipped_share(&self) -> Option<f64> {
        let cost = self.spend.cost.filter(|cost| cost.billionths() > 0)?;
        Some(self.shipped_cost()?.units() / cost.units())
    }

    /// The mean cost of a shipped commit. Calls that led to something else are no part of it.
    pub fn cost_per_commit(&self) -> Option<Money> {
        self.shipped.cost?.billionths().checked_div(self.shipped_commits).map(Money::from_billionths)
    }
}

/// The calls of one session that have one outcome.
pub struct SessionRow<'a> {
    pub session: &'a SessionIndex,
    pub spend: Spend,
    /// Where the first of these calls is in the session.
    pub first_event: EventNo,
    pub last_at: Option<Time>,
}

impl<'a> Shipping<'a> {
    /// Calls are grouped as `summary` groups them, so a week holds the calls made in it, whenever they shipped.
    pub fn groups(&self, grouping: &Grouping<'_>) -> Grouped<'a, Bought> {
        let keyer = grouping.keyer();
        let mut sums: HashMap<Vec<Key<'a>>, Sum> = HashMap::default();
        let mut total = Sum::default();
        for charge in &self.charges {
            let keys = keyer.keys(Subject::call(charge.session, charge.call)).collect();
            for sum in [sums.entry(keys).or_default(), &mut total] {
                sum.bought.spend += Spend::of([charge.call]);
                if charge.to.outcome == Outcome::Shipped {
                    sum.bought.shipped += Spend::of([charge.call]);
                    sum.commits.extend(charge.to.commit);
                }
            }
        }
        for edit in &self.shipped_edits {
            for sum in [sums.entry(keyer.keys(edit.by).collect()).or_default(), &mut total] {
                sum.bought.agent_lines += edit.lines;
                add_surviving(&mut sum.bought.surviving_lines, edit.surviving_lines);
            }
        }
        let mut rows: Vec<_> = sums.into_iter().map(|(keys, sum)| Row { keys, value: sum.finish() }).collect();
        rows.shared_sort_by(|a, b| grouping.compare(&a.keys, &b.keys, a.value.spend.cost.cmp(&b.value.spend.cost)));
        Grouped { rows, total: Row { keys: Vec::new(), value: total.finish() } }
    }

    /// The sessions with calls that had this outcome, the dearest first. They add up to the outcome.
    pub fn sessions_behind(&self, outcome: Outcome) -> Vec<SessionRow<'a>> {
        let sessions = self.charges.chunk_by(|a, b| a.session_no == b.session_no).filter_map(|charges| {
            let calls = charges.iter().filter(|charge| charge.to.outcome == outcome).map(|charge| charge.call);
            Some(SessionRow {
                session: charges[0].session,
                first_event: calls.clone().next()?.event,
                last_at: calls.clone().filter_map(|call| call.at).max(),
                spend: Spend::of(calls),
            })
        });
        let mut rows: Vec<_> = sessions.collect();
        rows.shared_sort_by_key(|row| (Reverse(row.spend.cost), as_written(&row.session.id)));
        rows
    }
}

struct Sum {
    bought: Bought,
    commits: HashSet<CommitRef>,
}

impl Default for Sum {
    fn default() -> Sum {
        Sum { bought: Bought { surviving_lines: Some(0), ..Bought::default() }, commits: HashSet::default() }
    }
}

impl Sum {
    fn finish(self) -> Bought {
        Bought { shipped_commits: self.commits.len() as u64, ..self.bought }
    }
}

//! What some commits come to, for the sentence above their table.

use foldhash::HashSet;

use super::rows::CommitRow;
use super::survival::add_surviving;
use crate::session::Money;

#[derive(Default)]
pub struct Tally {
    pub commits: u64,
    /// The commits that have a session.
    pub linked_commits: u64,
    pub sessions: u64,
    pub added_lines: u64,
    pub agent_lines: u64,
    pub surviving_lines: Option<u64>,
    /// Of the commits whose cost is known.
    pub median_cost: Option<Money>,
    pub has_unpriced_calls: bool,
}

impl Tally {
    pub fn of<'r, 'a: 'r>(rows: impl Iterator<Item = &'r CommitRow<'a>>) -> Tally {
        let mut tally = Tally { surviving_lines: Some(0), ..Tally::default() };
        let (mut sessions, mut costs) = (HashSet::default(), Vec::new());
        for row in rows {
            tally.commits += 1;
            tally.linked_commits += u64::from(!row.sessions.is_empty());
            tally.added_lines += row.added_lines.unwrap_or_default();
            tally.agent_lines += row.agent_lines.unwrap_or_default();
            add_surviving(&mut tally.surviving_lines, row.agent_lines.map_or(Some(0), |_| row.surviving_lines));
            tally.has_unpriced_calls |= row.spend.unpriced_calls > 0;
            sessions.extend(row.sessions.iter().map(|it| it.session.record));
            costs.extend(row.spend.cost.map(Money::billionths));
        }
        costs.sort_unstable();
        let middle = costs.len().checked_sub(1).map(|last| costs[last / 2].midpoint(costs[costs.len() / 2]));
        Tally { sessions: sessions.len() as u64, median_cost: middle.map(Money::from_billionths), ..tally }
    }
}

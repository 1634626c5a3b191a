//! What was spent by one dimension, beside the period before.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::AddAssign;

use super::Brief;

use crate::analysis::dimension::{Dimension, Grouping, Key};
use crate::analysis::filter::Filter;
use crate::analysis::summary::{Grouped, Row, Spend, Totals, add_known, summarize};
use crate::session::{Header, Money, Name, SessionIndex, SharedSort, Time, as_written};

/// People get this many rows, and one for the rest.
pub const TOP_ROWS: usize = 8;

/// A month is shown day by day, even where there is no room for all rows.
const TOP_DAYS: usize = 31;

const CHANGES: usize = 3;

#[derive(Clone, Default)]
pub struct Compared {
    pub totals: Totals,
    /// `None` without a previous period.
    pub previous: Option<Spend>,
    /// When a folder was last active, in the window or out of it.
    pub last_active: Option<Time>,
}

impl AddAssign for Compared {
    fn add_assign(&mut self, other: Compared) {
        self.totals += other.totals;
        add_known(&mut self.previous, other.previous);
    }
}

impl Compared {
    fn costs(&self) -> (Money, Money) {
        (
            self.totals.spend.cost.unwrap_or_default(),
            self.previous.as_ref().and_then(|spend| spend.cost).unwrap_or_default(),
        )
    }
}

/// How much something cost in the window and in the previous period.
#[derive(Clone, Copy)]
pub struct Change<'a> {
    pub dimension: Dimension,
    pub name: &'a str,
    pub cost: Money,
    pub previous_cost: Money,
}

impl Change<'_> {
    pub fn size(&self) -> u64 {
        self.cost.billionths().abs_diff(self.previous_cost.billionths())
    }
}

pub struct Breakdown<'a> {
    pub grouping: Grouping<'a>,
    /// All rows, as `summary` orders them, and then those that spent only in the previous period.
    pub all: Grouped<'a, Compared>,
    /// All rows for people: the costliest first, or days in their order.
    pub ranked: Vec<Row<'a, Compared>>,
    /// The costliest of those, and one row for the rest.
    pub top: Vec<Row<'a, Compared>>,
}

impl<'a> Breakdown<'a> {
    pub fn new(
        sessions: &'a [SessionIndex],
        dimension: Dimension,
        earlier: Option<&Filter>,
        brief: &'a Brief<'a>,
    ) -> Self {
        let Brief { filter, zone, .. } = *brief;
        let grouping = Grouping::new(&[dimension], zone);
        let before = earlier.map(|earlier| summarize(sessions, earlier, &grouping));
        let mut all = compare(summarize(sessions, filter, &grouping), before);
        if dimension == Dimension::Person {
            add_last_activity(&mut all, brief);
        }
        let mut ranked = costliest_first(&all.rows);
        let mut top = cut(&ranked, if dimension == Dimension::Day { TOP_DAYS } else { TOP_ROWS });
        if dimension == Dimension::Day {
            ranked.shared_sort_by_key(|row| row.keys[0]);
            top.shared_sort_by_key(|row| row.keys[0]);
        }
        Breakdown { grouping, all, ranked, top }
    }

    pub fn dimension(&self) -> Dimension {
        self.grouping.dimensions[0]
    }

    pub fn largest_changes(&self) -> Vec<Change<'a>> {
        let change = |row: &Row<'a, Compared>| {
            row.value.previous.as_ref()?;
            let (cost, previous_cost) = row.value.costs();
            Some(Change { dimension: self.dimension(), name: row.keys[0].text()?, cost, previous_cost })
        };
        largest(self.all.rows.iter().filter_map(change).collect())
    }
}

pub fn largest(mut changes: Vec<Change<'_>>) -> Vec<Change<'_>> {
    changes.retain(|change| change.size() > 0);
    changes.shared_sort_by_key(|change| (Reverse(change.size()), as_written(change.name)));
    changes.truncate(CHANGES);
    changes
}

fn compare<'a>(now: Grouped<'a, Totals>, before: Option<Grouped<'a, Totals>>) -> Grouped<'a, Compared> {
    let previous_total = before.as_ref().map(|before| before.total.value.spend.clone());
    let mut earlier: BTreeMap<Vec<Key<'a>>, Spend> =
        before.into_iter().flat_map(|before| before.rows).map(|row| (row.keys, row.value.spend)).collect();
    let row = |keys, totals, previous| Row { keys, value: Compared { totals, previous, last_active: None } };
    let mut rows = Vec::new();
    for Row { keys, value } in now.rows {
        let previous = previous_total.is_some().then(|| earlier.remove(&keys).unwrap_or_default());
        rows.push(row(keys, value, previous));
    }
    rows.extend(earlier.into_iter().map(|(keys, spend)| row(keys, Totals::default(), Some(spend))));
    Grouped { rows, total: row(Vec::new(), now.total.value, previous_total) }
}

/// When each folder was last active, among the sessions that the filters let through.
pub fn last_activity(headers: &[Header]) -> Vec<(Name, Option<Time>)> {
    let mut latest: BTreeMap<&Name, Option<Time>> = BTreeMap::new();
    for header in headers.iter().filter(|header| !header.is_filtered_out) {
        if let Some(folder) = &header.folder {
            let at = latest.entry(folder).or_default();
            *at = header.span.end.or(header.span.start).max(*at);
        }
    }
    latest.into_iter().map(|(folder, at)| (folder.clone(), at)).collect()
}

/// A folder that has gone silent has spent nothing, and gets a row for just that reason.
fn add_last_activity<'a>(folders: &mut Grouped<'a, Compared>, Brief { last_active, filter, .. }: &'a Brief<'a>) {
    let mut latest: BTreeMap<Key<'a>, Option<Time>> =
        last_active.iter().map(|(folder, at)| (Key::Text(folder), *at)).collect();
    for row in &mut folders.rows {
        row.value.last_active = latest.remove(&row.keys[0]).flatten();
    }
    let previous = folders.total.value.previous.as_ref().map(|_| Spend::default());
    let silent = |(folder, last_active)| Row {
        keys: vec![folder],
        value: Compared { last_active, previous: previous.clone(), ..Compared::default() },
    };
    folders.rows.extend(latest.into_iter().filter(|(_, at)| at.is_some() && *at < filter.window.from).map(silent));
}

fn costliest_first<'a>(rows: &[Row<'a, Compared>]) -> Vec<Row<'a, Compared>> {
    let mut rows = rows.to_vec();
    rows.shared_sort_by_key(|row| {
        Reverse((row.value.costs().0, row.value.totals.spend.tokens(), row.value.costs().1, row.value.last_active))
    });
    rows
}

/// The first `count` rows, and one for the rest.
fn cut<'a>(rows: &[Row<'a, Compared>], count: usize) -> Vec<Row<'a, Compared>> {
    if rows.len() <= count + 1 {
        return rows.to_vec();
    }
    let (first, rest) = rows.split_at(count);
    [first, &[as_one(rest.to_vec())]].concat()
}

fn as_one<'a>(rows: Vec<Row<'a, Compared>>) -> Row<'a, Compared> {
    let mut sum = Row { keys: vec![Key::Rest(rows.len())], value: Compared::default() };
    rows.into_iter().for_each(|row| sum.value += row.value);
    sum
}

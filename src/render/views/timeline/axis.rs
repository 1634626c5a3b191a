//! The columns of a drawn timeline: each a slice of time, or a long idle stretch folded into one.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use crate::session::{SharedSort, Time};

/// Steps between labels, in seconds.
const STEPS: [u64; 18] =
    [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200, 86_400];
const COLUMNS_PER_LABEL: u64 = 8;

#[derive(Clone, Copy)]
pub struct Slice {
    pub start: Time,
    pub end: Time,
    pub is_fold: bool,
}

pub struct Axis {
    pub slices: Vec<Slice>,
    ms_per_column: u64,
}

impl Axis {
    pub fn new((start, end): (Time, Time), mut idle: Vec<(Time, Time)>, width: usize) -> Axis {
        idle.shared_sort_by_key(|(from, to)| Reverse(to.ms_since(*from)));
        idle.truncate(width / 3);
        idle.shared_sort();
        let starts = [start].into_iter().chain(idle.iter().map(|(_, to)| *to));
        let pieces: Vec<_> = starts.zip(idle.iter().map(|(from, _)| *from).chain([end])).collect();
        let active_ms = pieces.iter().map(|(from, to)| to.ms_since(*from)).sum::<u64>().max(1);
        // Each piece gets one column, and a share of those that are left.
        let spare = width.saturating_sub(idle.len() + pieces.len()) as u64;
        let mut slices = Vec::new();
        let mut passed_ms = 0;
        for (at, (from, to)) in pieces.into_iter().enumerate() {
            let length = to.ms_since(from);
            let given = passed_ms * spare / active_ms;
            passed_ms += length;
            let is_empty_end = length == 0 && !idle.is_empty() && (from == start || to == end);
            let columns = u64::from(!is_empty_end) + passed_ms * spare / active_ms - given;
            let edge = |column| if column == columns { to } else { from.plus_ms((length * column / columns) as i64) };
            slices.extend((0..columns).map(|column| Slice {
                start: edge(column),
                end: edge(column + 1),
                is_fold: false,
            }));
            slices.extend(idle.get(at).map(|&(start, end)| Slice { start, end, is_fold: true }));
        }
        Axis { slices, ms_per_column: active_ms / spare.max(1) }
    }

    /// The column of an instant. One on the edge of a fold belongs to the work beside it.
    pub fn column(&self, at: Time) -> usize {
        let begun = self.slices.partition_point(|slice| slice.start < at || (slice.start == at && !slice.is_fold));
        begun.saturating_sub(1)
    }

    pub fn columns(&self, start: Time, end: Time) -> RangeInclusive<usize> {
        let first = self.column(start);
        first..=self.slices.partition_point(|slice| slice.start < end).saturating_sub(1).max(first)
    }

    /// Round offsets from `origin`, and the offset at which work goes on after each fold, with their columns.
    pub fn labels(&self, origin: Time) -> Vec<(usize, String)> {
        let least = (self.ms_per_column * COLUMNS_PER_LABEL).div_ceil(1000);
        let step = STEPS.into_iter().find(|step| *step >= least).unwrap_or(least.next_multiple_of(86_400));
        let label = |(column, slice): (usize, &Slice)| {
            if slice.is_fold && column > 0 {
                return None;
            }
            let start_ms = slice.start.ms_since(origin);
            let end_ms = slice.end.ms_since(origin);
            let round_ms = start_ms.next_multiple_of(step * 1000);
            let resumes = column == 0 || self.slices[column - 1].is_fold;
            let unit = if step >= 60 || start_ms >= 3_600_000 { 60 } else { 1 };
            let seconds =
                (round_ms < end_ms).then_some(round_ms / 1000).or(resumes.then_some(start_ms / 1000 / unit * unit));
            Some((column, offset(seconds?)))
        };
        self.slices.iter().enumerate().filter_map(label).collect()
    }
}

/// An offset as `--from` takes it: `90s` is `1m30s`.
fn offset(seconds: u64) -> String {
    let parts = [(seconds / 86_400, 'd'), (seconds / 3600 % 24, 'h'), (seconds / 60 % 60, 'm'), (seconds % 60, 's')];
    let text: String =
        parts.iter().filter(|(count, _)| *count > 0).map(|(count, unit)| format!("{count}{unit}")).collect();
    if text.is_empty() { "0".to_owned() } else { text }
}

/// A length in its largest unit alone.
pub fn rough(ms: u64) -> String {
    let units = [(172_800_000, 86_400_000, 'd'), (5_400_000, 3_600_000, 'h')];
    let (_, size, unit) = units.into_iter().find(|(from, ..)| ms >= *from).unwrap_or((0, 60_000, 'm'));
    format!("{}{unit}", (ms + size / 2) / size)
}

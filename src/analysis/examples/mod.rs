//! The single events behind a report's sums, for a site to lead to.
//!
//! Which sums a page will show is not known until all sessions are in, so each smallest group keeps its first few
//! examples. Those of a larger group are the first few of its parts'.

mod runs;
mod spend;

use std::cmp::Ordering;
use std::hash::Hash;

use foldhash::HashMap;
pub use runs::{FAILURES_KEPT, LONGEST_KEPT, Run, RunExamples, RunKind};
pub use spend::{MISSES_KEPT, PIECES_KEPT, PieceExample, SpendExamples};

use crate::session::{SessionIndex, as_written};

trait Example: Clone {
    /// How many a group keeps.
    const KEPT: usize;

    /// The example to show first is the lesser. No two different ones are equal, so the choice is the same in
    /// whatever order they come.
    fn compare(&self, other: &Self) -> Ordering;
}

/// The first few examples of each group.
struct Kept<K, T>(HashMap<K, Vec<T>>);

impl<K, T> Default for Kept<K, T> {
    fn default() -> Self {
        Kept(HashMap::default())
    }
}

impl<K: Clone + Eq + Hash, T: Example> Kept<K, T> {
    fn add(&mut self, group: K, example: T) {
        // Most groups, such as those of one file, never get a second example.
        keep(self.0.entry(group).or_insert_with(|| Vec::with_capacity(1)), example);
    }

    fn merge(&mut self, other: Self) {
        for (group, examples) in other.0 {
            examples.into_iter().for_each(|example| self.add(group.clone(), example));
        }
    }

    /// The first few of all the groups that `is_wanted` accepts.
    fn among(&self, is_wanted: impl Fn(&K) -> bool) -> Vec<T> {
        let mut first = Vec::new();
        let wanted = self.0.iter().filter(|(group, _)| is_wanted(group)).flat_map(|(_, kept)| kept);
        wanted.for_each(|example| keep(&mut first, example.clone()));
        first
    }
}

/// Puts an example in its place among the `kept`, if it is one of the first few.
fn keep<T: Example>(kept: &mut Vec<T>, example: T) {
    let place = kept.partition_point(|other| other.compare(&example).is_le());
    if place < T::KEPT {
        kept.truncate(T::KEPT - 1);
        kept.insert(place, example);
    }
}

/// Sessions in an order that no mask changes.
fn compare_sessions(a: &SessionIndex, b: &SessionIndex) -> Ordering {
    (as_written(&a.id), as_written(&a.agent)).cmp(&(as_written(&b.id), as_written(&b.agent)))
}

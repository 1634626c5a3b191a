//! A stable sort that is compiled once.
//!
//! The standard sorts are compiled anew for each type and closure, and every copy adds to the build time. Use them for
//! lists with an entry for each event, record or file, and this sort for all others.

use std::cmp::Ordering;

/// The slice's stable sorts, with the same results, at the price of an indirect call for each comparison.
pub trait SharedSort<T> {
    fn shared_sort_by(&mut self, compare: impl Fn(&T, &T) -> Ordering);

    fn shared_sort_by_key<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        self.shared_sort_by(|a, b| key(a).cmp(&key(b)));
    }

    fn shared_sort(&mut self)
    where
        T: Ord,
    {
        self.shared_sort_by(T::cmp);
    }
}

impl<T> SharedSort<T> for [T] {
    fn shared_sort_by(&mut self, compare: impl Fn(&T, &T) -> Ordering) {
        let swaps = sorting_swaps(self.len(), &|a, b| compare(&self[a], &self[b]));
        for (position, other) in swaps.into_iter().enumerate() {
            self.swap(position, other);
        }
    }
}

/// For each position of a list in turn, the position to swap it with so that the list ends up sorted.
#[inline(never)]
fn sorting_swaps(length: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut sources: Vec<usize> = (0..length).collect();
    sources.sort_by(|a, b| compare(*a, *b));
    for position in 0..length {
        // An element that began before this position has been swapped away since, so follow it.
        let mut source = sources[position];
        while source < position {
            source = sources[source];
        }
        sources[position] = source;
    }
    sources
}

#[cfg(test)]
mod tests {
    use super::SharedSort;

    #[test]
    fn every_short_list_is_sorted_as_by_the_standard_stable_sort() {
        for length in 0..=6 {
            for digits in 0..4_u32.pow(length) {
                let mut list: Vec<_> = (0..length).map(|place| (digits / 4_u32.pow(place) % 4, place)).collect();
                let mut expected = list.clone();
                expected.sort_by_key(|(key, _)| *key);
                list.shared_sort_by_key(|(key, _)| *key);
                assert_eq!(list, expected);
            }
        }
    }
}

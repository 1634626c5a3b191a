//! Finds the sets of things that keys connect, directly or through others.

/// Returns the connected sets, each as a sorted list of positions in `keys`. The sets are ordered by their first
/// position.
pub fn components(keys: &mut dyn ExactSizeIterator<Item = &[u64]>) -> Vec<Vec<usize>> {
    let mut leaders: Vec<usize> = (0..keys.len()).collect();
    let mut holders: Vec<(u64, usize)> =
        keys.enumerate().flat_map(|(thing, keys)| keys.iter().map(move |key| (*key, thing))).collect();
    holders.sort_unstable();
    for pair in holders.windows(2).filter(|pair| pair[0].0 == pair[1].0) {
        let one = leader_of(pair[0].1, &mut leaders);
        let other = leader_of(pair[1].1, &mut leaders);
        leaders[one.max(other)] = one.min(other);
    }
    let mut sets = vec![Vec::new(); leaders.len()];
    for thing in 0..leaders.len() {
        sets[leader_of(thing, &mut leaders)].push(thing);
    }
    sets.retain(|set| !set.is_empty());
    sets
}

fn leader_of(mut thing: usize, leaders: &mut [usize]) -> usize {
    while leaders[thing] != thing {
        leaders[thing] = leaders[leaders[thing]];
        thing = leaders[thing];
    }
    thing
}

/// Moves things into their sets.
pub fn gather<T>(things: Vec<T>, sets: Vec<Vec<usize>>) -> Vec<Vec<T>> {
    let mut things: Vec<Option<T>> = things.into_iter().map(Some).collect();
    sets.into_iter().map(|set| set.into_iter().filter_map(|thing| things[thing].take()).collect()).collect()
}

//! Lists that thousands of requests re-send with a little more at the end, stored once.

use std::sync::Arc;

use foldhash::HashMap;

const CHUNK_ITEMS: usize = 32;
/// A pool forgets everything beyond this many items, so that it does not keep a whole file's text alive.
const POOLED_ITEMS: usize = 1 << 16;

struct Chunk<T> {
    key: u64,
    items: Box<[Arc<T>]>,
}

/// A list that shares its items, and whole runs of them, with the others from its [`Pool`].
pub struct Sequence<T>(Box<[Arc<Chunk<T>>]>);

impl<T> Default for Sequence<T> {
    fn default() -> Self {
        Sequence(Box::default())
    }
}

impl<T> Sequence<T> {
    pub fn len(&self) -> usize {
        self.0.last().map_or(0, |last| (self.0.len() - 1) * CHUNK_ITEMS + last.items.len())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, at: usize) -> Option<&T> {
        self.0.get(at / CHUNK_ITEMS)?.items.get(at % CHUNK_ITEMS).map(|item| &**item)
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &T> + Clone {
        self.0.iter().flat_map(|chunk| &chunk.items).map(|item| &**item)
    }

    /// The items from a position on, each with its position.
    pub fn tail(&self, from: usize) -> impl DoubleEndedIterator<Item = (usize, &T)> + Clone {
        (from..self.len()).filter_map(|at| Some((at, self.get(at)?)))
    }

    /// How many leading items are `same` in both.
    pub fn shared_with(&self, other: &Self, same: impl Fn(&T, &T) -> bool) -> usize {
        let mut shared = 0;
        for (ours, theirs) in self.0.iter().zip(&other.0) {
            let pairs = ours.items.iter().zip(&theirs.items);
            let equal =
                if ours.key == theirs.key { pairs.len() } else { pairs.take_while(|(a, b)| same(a, b)).count() };
            shared += equal;
            if equal < CHUNK_ITEMS {
                break;
            }
        }
        shared
    }
}

/// Makes sequences, and builds only the items that it has not met before.
pub struct Pool<T> {
    items: HashMap<u64, Arc<T>>,
    chunks: HashMap<u64, Arc<Chunk<T>>>,
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Pool { items: HashMap::default(), chunks: HashMap::default() }
    }
}

impl<T> Pool<T> {
    /// Each source comes with a hash of all that `make` reads from it.
    pub fn sequence<S>(
        &mut self,
        sources: impl Iterator<Item = (u64, S)>,
        mut make: impl FnMut(S) -> T,
    ) -> Sequence<T> {
        if self.items.len() > POOLED_ITEMS {
            *self = Pool::default();
        }
        let mut sources = sources.fuse();
        let mut run = Vec::with_capacity(CHUNK_ITEMS);
        let mut chunks = Vec::new();
        loop {
            run.clear();
            run.extend(sources.by_ref().take(CHUNK_ITEMS));
            if run.is_empty() {
                return Sequence(chunks.into());
            }
            chunks.push(self.chunk(&mut run, &mut make));
        }
    }

    fn chunk<S>(&mut self, run: &mut Vec<(u64, S)>, make: &mut impl FnMut(S) -> T) -> Arc<Chunk<T>> {
        let key = run.iter().fold(run.len() as u64, |key, (item, _)| chain(key, *item));
        if let Some(known) = self.chunks.get(&key) {
            return known.clone();
        }
        let pooled = |(key, source)| self.items.entry(key).or_insert_with(|| Arc::new(make(source))).clone();
        let chunk = Arc::new(Chunk { key, items: run.drain(..).map(pooled).collect() });
        // An unfinished run is longer in the next request, so it is not worth keeping.
        if chunk.items.len() == CHUNK_ITEMS {
            self.chunks.insert(key, chunk.clone());
        }
        chunk
    }
}

/// Extends the hash of a list by an item's, which must itself be well mixed.
#[inline]
pub fn chain(list: u64, item: u64) -> u64 {
    (list.rotate_left(23) ^ item).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

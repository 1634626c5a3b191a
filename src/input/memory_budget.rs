//! Fits a very large record into a process whose memory is capped, or refuses it.
//!
//! The decision goes by the record and the cap alone, so that every read of a file finds the same events.

use std::ops::Range;
use std::sync::{LazyLock, Mutex, MutexGuard};

use super::limits::MAX_RECORD_BYTES;
use crate::session::lock;

/// A record up to this size fits under any cap that abyss can run under.
pub const LARGE_BYTES: usize = 4 << 20;
/// The memory set aside for the program itself, its threads and its indexes.
const BASE_BYTES: usize = 200 << 20;
/// How many copies of a record's text can exist as it is parsed, kept, masked and written.
const COPIES: usize = 14;
/// The memory for one parsed value, which is a node in a list that grows by doubling.
const BYTES_PER_VALUE: usize = 100;
const KEPT_STRING_BYTES: usize = 64 << 10;

/// The memory that one record may take, or `None` if nothing caps the process.
static BUDGET: LazyLock<Option<usize>> = LazyLock::new(|| {
    let cap = cap()?;
    Some(cap.saturating_sub(BASE_BYTES + MAX_RECORD_BYTES).max(cap / 4))
});

/// The least of what `ulimit` and a container allow.
#[cfg(target_os = "linux")]
fn cap() -> Option<usize> {
    use rustix::process::{Resource, getrlimit};
    let of_process = [Resource::As, Resource::Data].map(|resource| getrlimit(resource).current);
    let of_container =
        std::fs::read_to_string("/sys/fs/cgroup/memory.max").ok().and_then(|bytes| bytes.trim().parse().ok());
    of_process.into_iter().chain([of_container]).flatten().min()?.try_into().ok()
}

#[cfg(not(target_os = "linux"))]
fn cap() -> Option<usize> {
    None
}

/// Under a tight cap, only one thread at a time holds a large record.
pub fn take_turn() -> Option<MutexGuard<'static, ()>> {
    static TURN: Mutex<()> = Mutex::new(());
    let is_tight = BUDGET.is_some_and(|budget| budget < COPIES * MAX_RECORD_BYTES);
    is_tight.then(|| lock(&TURN))
}

pub enum Fit {
    Whole,
    /// The record fits only with its long strings cut, which changes no count of tokens.
    Shortened(Vec<u8>),
    TooLarge {
        needed_bytes: usize,
    },
}

pub fn fit(record: &[u8]) -> Fit {
    let budget = if record.len() > LARGE_BYTES { *BUDGET } else { None };
    let Some(budget) = budget.filter(|budget| record.len() * BYTES_PER_VALUE > *budget) else { return Fit::Whole };
    let (values, cuts) = measure(record);
    let needed = |bytes: usize| bytes * COPIES + values * BYTES_PER_VALUE;
    let shortest = record.len() - cuts.iter().map(Range::len).sum::<usize>();
    if needed(record.len()) <= budget {
        return Fit::Whole;
    }
    if needed(shortest) > budget {
        return Fit::TooLarge { needed_bytes: needed(shortest) };
    }
    let mut shortened = Vec::with_capacity(shortest);
    let mut start = 0;
    for cut in cuts {
        shortened.extend([&record[start..cut.start], "…".as_bytes()].into_iter().flatten());
        start = cut.end;
    }
    shortened.extend(&record[start..]);
    Fit::Shortened(shortened)
}

/// About how many values a record has, and the parts of its long strings that can be cut off.
fn measure(record: &[u8]) -> (usize, Vec<Range<usize>>) {
    let mut values = 0;
    let mut cuts = Vec::new();
    let mut position = 0;
    while let Some(byte) = record.get(position) {
        position += 1;
        match byte {
            b',' | b':' | b'[' | b'{' => values += 1,
            b'"' => {
                let cut = advance_in_string(record, position, position + KEPT_STRING_BYTES);
                let end = advance_in_string(record, cut, usize::MAX);
                cuts.extend((cut < end).then_some(cut..end));
                position = end + 1;
            }
            _ => {}
        }
    }
    (values, cuts)
}

/// Moves to the string's closing quote, or to the first place from `enough` on that splits no character and no escape.
fn advance_in_string(record: &[u8], mut position: usize, enough: usize) -> usize {
    loop {
        position += match record.get(position..).unwrap_or_default() {
            [] | [b'"', ..] => return position.min(record.len()),
            [0x80..0xc0, ..] => 1,
            _ if position >= enough => return position,
            [b'\\', b'u', ..] => 6,
            [b'\\', ..] => 2,
            _ => 1,
        };
    }
}

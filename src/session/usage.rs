//! Tokens and money.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

/// Token counts. Input, cache reads, cache writes and output are disjoint.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Usage {
    pub input: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    /// The part of `cache_write` that is kept for an hour.
    pub cache_write_1h: u64,
    pub output: u64,
    /// A part of `output`.
    pub reasoning: u64,
    /// Tokens of a source that gives a total and no counters.
    pub unsplit: u64,
}

impl Usage {
    pub fn prompt(&self) -> u64 {
        self.input.saturating_add(self.cache_read).saturating_add(self.cache_write)
    }

    pub fn total(&self) -> u64 {
        self.prompt().saturating_add(self.output).saturating_add(self.unsplit)
    }

    /// What the usage costs in units of one input token, at the ratios that most price lists keep to.
    pub fn usual_weight(&self) -> f64 {
        let short_writes = self.cache_write.saturating_sub(self.cache_write_1h);
        self.input as f64
            + self.cache_read as f64 * 0.1
            + short_writes as f64 * 1.25
            + self.cache_write_1h as f64 * 2.0
            + self.output as f64 * 5.0
    }

    /// What is left of each counter, and never less than nothing.
    pub fn less(self, other: Usage) -> Usage {
        Usage {
            input: self.input.saturating_sub(other.input),
            cache_read: self.cache_read.saturating_sub(other.cache_read),
            cache_write: self.cache_write.saturating_sub(other.cache_write),
            cache_write_1h: self.cache_write_1h.saturating_sub(other.cache_write_1h),
            output: self.output.saturating_sub(other.output),
            reasoning: self.reasoning.saturating_sub(other.reasoning),
            unsplit: self.unsplit.saturating_sub(other.unsplit),
        }
    }

    /// Whether a sum has stopped at the largest number that it can hold.
    pub fn is_saturated(&self) -> bool {
        self.total() == u64::MAX
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Usage) {
        self.input = self.input.saturating_add(other.input);
        self.cache_read = self.cache_read.saturating_add(other.cache_read);
        self.cache_write = self.cache_write.saturating_add(other.cache_write);
        self.cache_write_1h = self.cache_write_1h.saturating_add(other.cache_write_1h);
        self.output = self.output.saturating_add(other.output);
        self.reasoning = self.reasoning.saturating_add(other.reasoning);
        self.unsplit = self.unsplit.saturating_add(other.unsplit);
    }
}

/// The usage of one call, if it has any, in few bytes, since an archive has millions of calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Option<Usage>", into = "Option<Usage>")]
pub struct PackedUsage(Option<[[u8; 5]; 7]>);

impl PackedUsage {
    /// Five bytes hold more than the largest counter that a reader accepts.
    const MAX_COUNT: u64 = (1 << 40) - 1;

    #[inline]
    pub fn get(self) -> Option<Usage> {
        let counts = self.0?.map(|[a, b, c, d, e]| u64::from_le_bytes([a, b, c, d, e, 0, 0, 0]));
        let [input, cache_read, cache_write, cache_write_1h, output, reasoning, unsplit] = counts;
        Some(Usage { input, cache_read, cache_write, cache_write_1h, output, reasoning, unsplit })
    }

    pub fn is_known(self) -> bool {
        self.0.is_some()
    }

    /// Whether a counter was too large to be held, as the sum of a response's parts can be.
    pub fn is_saturated(self) -> bool {
        self.0.is_some_and(|counts| counts.contains(&[u8::MAX; 5]))
    }
}

impl From<PackedUsage> for Option<Usage> {
    fn from(packed: PackedUsage) -> Self {
        packed.get()
    }
}

impl From<Option<Usage>> for PackedUsage {
    fn from(usage: Option<Usage>) -> PackedUsage {
        PackedUsage(usage.map(
            |Usage { input, cache_read, cache_write, cache_write_1h, output, reasoning, unsplit }| {
                [input, cache_read, cache_write, cache_write_1h, output, reasoning, unsplit].map(|count| {
                    let [a, b, c, d, e, ..] = count.min(Self::MAX_COUNT).to_le_bytes();
                    [a, b, c, d, e]
                })
            },
        ))
    }
}

/// An amount in billionths of a currency's unit. Being an integer, a sum does not depend on its order.
/// It is packed, since every call holds one beside a tag.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[repr(Rust, packed)]
pub struct Money(u64);

impl Money {
    pub fn from_units(units: f64) -> Money {
        Money((units * 1e9).round() as u64)
    }

    pub fn from_billionths(billionths: u64) -> Money {
        Money(billionths)
    }

    pub fn billionths(self) -> u64 {
        self.0
    }

    pub fn saturating_sub(self, other: Money) -> Money {
        Money(self.0.saturating_sub(other.0))
    }

    /// Whether a sum has stopped at the largest amount that it can hold, about 18 billion units.
    pub fn is_saturated(self) -> bool {
        self.0 == u64::MAX
    }

    pub fn units(self) -> f64 {
        self.0 as f64 / 1e9
    }
}

impl AddAssign for Money {
    fn add_assign(&mut self, other: Money) {
        self.0 = self.0.saturating_add(other.0);
    }
}
